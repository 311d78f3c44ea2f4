//! What `config/hosts.toml` says of each host, and the filling in of its paths.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use serde::Deserialize;

const BUNDLED: &str = include_str!("../../config/hosts.toml");

/// Each key is explained in `config/hosts.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Description {
    pub name: String,
    pub title: String,
    pub usual_folder: String,
    pub folder: Vec<String>,
    pub settings: Vec<Vec<String>>,
    pub projects: Vec<String>,
    pub memory: Vec<Vec<String>>,
    pub moved: BTreeMap<String, Vec<String>>,
    pub agent_folder: Option<String>,
    pub hooks: Option<Hooks>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hooks {
    pub mcp_client: String,
    pub project_variable: Option<String>,
    pub from_transcript: Option<PathBuf>,
    pub off_variable: Option<String>,
    pub on_setting: Option<String>,
}

pub static DESCRIPTIONS: LazyLock<Vec<Description>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Bundled {
        host: Vec<Description>,
    }
    toml::from_str::<Bundled>(BUNDLED).expect("config/hosts.toml is valid").host
});

/// The variables that move some host's files.
pub fn variable_names() -> BTreeSet<&'static str> {
    let uses = BUNDLED.lines().filter(|line| !line.starts_with('#')).flat_map(|line| line.split("{$").skip(1));
    uses.filter_map(|rest| Some(rest.split_once('}')?.0)).collect()
}

/// One for each choice of values, and none if a name has no value. What does not start at `/` or `~` is left out.
pub fn filled(template: &str, home: Option<&Path>, values: impl Fn(&str) -> Vec<OsString>) -> Vec<PathBuf> {
    let mut pieces = template.split('{');
    let mut paths = vec![OsString::from(pieces.next().unwrap_or_default())];
    for (name, after) in pieces.filter_map(|piece| piece.split_once('}')) {
        let values = if paths.is_empty() { Vec::new() } else { values(name) };
        let longer = |path: &OsString, value: &OsString| OsString::from_iter([path.as_os_str(), value, after.as_ref()]);
        paths = paths.iter().flat_map(|path| values.iter().map(move |value| longer(path, value))).collect();
    }
    paths.iter().filter_map(|path| from_home(Path::new(path), home)).collect()
}

pub fn from_home(path: &Path, home: Option<&Path>) -> Option<PathBuf> {
    match path.strip_prefix("~") {
        Ok(rest) => Some(without_dots(&home?.join(rest))),
        Err(_) => path.is_absolute().then(|| without_dots(path)),
    }
}

pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
