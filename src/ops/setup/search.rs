//! Finding the memory files of every known host, and the folders that hold projects.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use glob::Pattern;

use super::table::WatchTable;
use crate::config::pattern::Glob;
use crate::config::places::{self, HOME_FOLDERS};
use crate::config::watch::Place;
use crate::config::{Config, ConfigError};
use crate::ops::discover;

/// They hold other people's projects.
const DEPENDENCIES: [&str; 6] = [".venv", "site-packages", "vendor", ".cache", ".cargo/registry", ".cargo/git"];
const REPOSITORY_MARK: &str = ".git/HEAD";

/// What `config` lacks to watch the files in the hosts' usual places and anywhere under `folders`, and those that an
/// installed host or a later project has yet to make. No pattern has `**`, so the daemon crawls no tree.
pub fn missing(config: &Config, folders: &[PathBuf]) -> Result<WatchTable, ConfigError> {
    let home = config.folders.home.as_deref();
    let (marks, files): (Vec<_>, _) =
        candidates(config, folders)?.into_iter().partition(|file| file.ends_with(REPOSITORY_MARK));
    let is_excluded = |path: &Path| config.watch.iter().any(|watch| watch.excludes(path));
    // A new table must not bring back what the owner has shut out.
    let exclude = config.watch.iter().flat_map(|watch| watch.exclude.clone()).collect();
    let mut table = WatchTable { exclude, ..WatchTable::default() };

    for folder in folders.iter().map(PathBuf::as_path).chain(groups(&marks, folders)) {
        let later = folder.join("later/MEMORY.md");
        if !is_excluded(folder) && !all_places(config).any(|place| place.holds_projects && place.matches(&later)) {
            table.projects.insert(Some(written(folder, home)).filter(|text| !text.is_empty()).unwrap_or("/".into()));
        }
    }
    let projects = (!table.projects.is_empty()).then(|| parsed(&table.text(), config)).transpose()?;
    let is_settled = |path: &Path| {
        is_excluded(path) || projects.iter().chain([config]).flat_map(all_places).any(|place| place.matches(path))
    };

    let mut moved = Vec::new();
    for (host, pattern) in places::in_home(&config.profiles) {
        let elsewhere = places::moved(&pattern, &config.profiles, config.hosts());
        let is_installed = |home: &Path| home.join(host).is_dir() || !elsewhere.is_empty();
        // A wildcard matches itself, so the pattern can stand for the files that it names.
        let is_lacking = |home: &Path| is_installed(home) && !is_settled(&home.join(&pattern["~/".len()..]));
        if home.is_some_and(is_lacking) && !all_places(config).any(|place| place.written == pattern) {
            table.paths.insert(pattern);
        }
        moved.extend(elsewhere);
    }
    let globs = |ending: &str| Some((glob(&format!("**/{ending}"))?, glob(ending.rsplit("**/").next()?)?));
    let kinds: Vec<(Glob, Glob)> = places::endings(&config.profiles).filter_map(globs).collect();
    for file in files.iter().filter(|file| !moved.iter().any(|pattern| pattern.matches(file))) {
        if let Some((_, end)) = kinds.iter().find(|(whole, _)| whole.matches_any_case(file) && !is_settled(file)) {
            table.paths.insert(pattern_for(file, end, home));
        }
    }
    Ok(table)
}

/// Those that `config` lists under `projects`, by name and not by a wildcard, and that exist.
pub fn project_folders(config: &Config) -> impl Iterator<Item = PathBuf> {
    let is_named = |place: &&Place| place.holds_projects && !place.written.contains(['*', '?', '[']);
    all_places(config).filter(is_named).filter_map(|place| place.patterns.first()?.root.canonicalize().ok())
}

fn all_places(config: &Config) -> impl Iterator<Item = &Place> {
    config.watch.iter().flat_map(|watch| &watch.places)
}

fn parsed(table: &str, config: &Config) -> Result<Config, ConfigError> {
    Config::parse(table, None, config.folders.clone())
}

/// Every file that could be a memory file or mark a repository.
fn candidates(config: &Config, folders: &[PathBuf]) -> Result<Vec<PathBuf>, ConfigError> {
    let mut table = WatchTable { exclude: DEPENDENCIES.map(str::to_owned).into(), ..WatchTable::default() };
    for ending in places::endings(&config.profiles).filter(|_| config.folders.home.is_some()) {
        table.paths.insert(format!("~/{ending}"));
        if !ending.contains('/') {
            table.paths.extend(HOME_FOLDERS.map(|folder| format!("~/{folder}/{ending}")));
        }
    }
    for folder in folders {
        let anywhere = |name| format!("{}/**/{name}", written(folder, None));
        table.paths.extend(["*.[mM][dD]", "*.txt", REPOSITORY_MARK].map(anywhere));
    }
    if table.is_empty() {
        return Ok(Vec::new());
    }
    Ok(discover::watched_files(&parsed(&(table.text() + "follow_links = true\n"), config)?))
}

/// Folders further down that hold repositories, as `~/code/work` does. A clone inside another is a dependency.
fn groups<'a>(marks: &'a [PathBuf], folders: &[PathBuf]) -> BTreeSet<&'a Path> {
    let roots: BTreeSet<&Path> = marks.iter().filter_map(|mark| mark.parent()?.parent()).collect();
    let is_in_sight = |below: &Path| !below.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_group = |group: &&Path| {
        folders.iter().any(|folder| group.strip_prefix(folder).is_ok_and(is_in_sight))
            && !group.ancestors().any(|above| roots.contains(above))
    };
    roots.iter().filter_map(|root| root.parent()).filter(is_group).collect()
}

pub(super) fn glob(text: &str) -> Option<Glob> {
    text.to_owned().try_into().ok()
}

/// With the host's own wildcards where it has any, so that a project's next agent is watched too.
fn pattern_for(file: &Path, end: &Glob, home: Option<&Path>) -> String {
    let start = file.ancestors().find(|start| file.strip_prefix(start).is_ok_and(|rest| end.matches(rest)));
    match start.filter(|_| end.as_str().contains("*/") || end.as_str().ends_with("*.md")) {
        Some(start) => format!("{}/{}", written(start, home), end.as_str()),
        None => written(file, home),
    }
}

/// A pattern for just this path. A byte that is not UTF-8 can be matched but not spelt.
fn written(path: &Path, home: Option<&Path>) -> String {
    let from_home = home.and_then(|home| path.strip_prefix(home).ok()).map(|rest| Path::new("~").join(rest));
    let text = Pattern::escape(&from_home.as_deref().unwrap_or(path).to_string_lossy());
    text.replace(char::REPLACEMENT_CHARACTER, "?").trim_end_matches('/').to_owned()
}
