//! The sum of the files that a host loads along with one: its start-up files, or a whole folder.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::imports::Following;
use super::{around, cut};
use crate::config::Config;
use crate::config::project::dashed;
use crate::config::rules::{Rules, folder_of, real_path};
use crate::config::setting::Setting;
use crate::config::start_up::{Above, StartUp};
use crate::memory::layout;
use crate::store::state::lossy;
use crate::text::size::{Budget, Size, Unit};

/// Files that the agent is given together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Total {
    /// What they are, in words.
    pub title: String,
    /// The project's folder, or the one that is loaded whole.
    #[serde(serialize_with = "lossy")]
    pub folder: PathBuf,
    /// What the files come to, each after its own cut.
    pub used: usize,
    /// The most that the host loads in all, if it has such a limit.
    pub limit: Option<usize>,
    /// Of every number here.
    pub unit: Unit,
    /// The largest first.
    pub files: Vec<Loaded>,
}

/// One file of a [`Total`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Loaded {
    /// As the host names it.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// Of the whole file.
    pub size: usize,
    /// How much of it the host loads, if not all.
    pub cut_at: Option<usize>,
}

/// Each total is worked out once, however many watched files are in it.
pub struct Totals<'a> {
    config: &'a Config,
    known: HashMap<(String, PathBuf, &'static str), Total>,
}

impl<'a> Totals<'a> {
    pub fn new(config: &'a Config) -> Self {
        Self { config, known: HashMap::new() }
    }

    /// `None` for a file that is loaded alone.
    pub fn around(&mut self, rules: &Rules) -> Option<Total> {
        let (config, folder, unit) = (self.config, folder_of(&rules.named), rules.budget.size.unit);
        let total = if let Some(host) = config.profiles.start_up_of(&rules.known_as) {
            let is_own = host.own_folder.as_ref().is_some_and(|own| folder.ends_with(own));
            let project = if is_own { folder_of(folder) } else { folder };
            let title = format!("{}'s start-up files", host.host.as_ref().unwrap_or(&host.name));
            let limit = host.budget.map(|usual| as_set(usual, host.budget_setting.as_ref(), config, project));
            self.once(title, project, limit, unit, |unit| start_up_files(config, host, project, unit))
        } else if let Some(whole) = config.profiles.loaded_folder_of(&rules.named) {
            let files = |unit| measured(config, around::files_below(whole), unit);
            self.once("Files loaded on every task".to_owned(), whole, None, unit, files)
        } else {
            let chain = cut::chain(rules);
            chain.first()?;
            let title = "Instruction files loaded".to_owned();
            self.once(title, folder, Some(rules.profile.budget), unit, |unit| measured(config, chain, unit))
        };
        let is_notable = total.files.len() > 1 || total.files.iter().any(|file| file.path != rules.named);
        is_notable.then(|| total.clone())
    }

    fn once(
        &mut self,
        title: String,
        folder: &Path,
        limit: Option<Size>,
        unit: Unit,
        files: impl FnOnce(Unit) -> Vec<Loaded>,
    ) -> &Total {
        let unit = limit.map_or(unit, |limit| limit.unit);
        self.known.entry((title.clone(), folder.to_owned(), unit.name())).or_insert_with(|| {
            let mut files = files(unit);
            files.sort_by_key(|file| std::cmp::Reverse(file.size));
            let used = files.iter().map(|file| file.cut_at.unwrap_or(file.size)).sum();
            Total { title, folder: folder.to_owned(), used, limit: limit.map(|limit| limit.amount), unit, files }
        })
    }
}

fn as_set(usual: Size, setting: Option<&Setting>, config: &Config, folder: &Path) -> Size {
    setting.map_or(usual, |setting| setting.applied_to(usual, config.hosts(), folder))
}

/// Those that are text.
fn measured(config: &Config, files: impl IntoIterator<Item = PathBuf>, unit: Unit) -> Vec<Loaded> {
    let whole =
        |path: PathBuf| Some(Loaded { size: unit.measure(&around::text_of(&path, config).ok()?), path, cut_at: None });
    files.into_iter().filter_map(whole).collect()
}

fn start_up_files(config: &Config, host: &StartUp, project: &Path, unit: Unit) -> Vec<Loaded> {
    let mut following = host.imports.map(|imports| Following::new(config, imports, unit));
    let (mut files, mut met) = (Vec::new(), HashSet::new());
    for (path, is_from_a_folder) in candidates(config, host, project) {
        let is_new = met.insert(real_path(&path)) && !following.as_ref().is_some_and(|from| from.has_loaded(&path));
        let Some(text) = is_new.then(|| around::text_of(&path, config).ok()).flatten() else { continue };
        if is_from_a_folder && host.unless_declared.as_ref().is_some_and(|key| layout::declared(&text, key).is_some()) {
            continue;
        }
        let imports = following.as_mut().map(|following| following.imports_of(&path, &text)).unwrap_or_default();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let of_any = host.cut_at.get("*").map(|&usual| as_set(usual, host.cut_at_setting.as_ref(), config, project));
        let caps = host.cut_at.get(&*name).copied().into_iter().chain(of_any.filter(|_| host.cut_at_setting.is_some()));
        let cap = caps.min_by_key(|cap| cap.amount).or(of_any).filter(|cap| !cap.holds(&text));
        let cut_at = cap.map(|size| unit.measure(&text[..cut::longest_head(&text, Budget { size, max_lines: None })]));
        files.push(Loaded { size: unit.measure(&text), path, cut_at });
        files.extend(imports.into_iter().filter_map(|to| Some(Loaded { size: to.size?, path: to.path, cut_at: None })));
    }
    files
}

/// Where the host looks, in its order, and whether it found the name by listing a folder.
fn candidates(config: &Config, host: &StartUp, project: &Path) -> Vec<(PathBuf, bool)> {
    let folders = match host.above {
        Above::None => vec![project],
        Above::Repository => around::up_to_the_root(project),
        Above::All => project.ancestors().collect(),
    };
    let in_home = host
        .home_files
        .iter()
        .flat_map(|name| in_home(config, host, name, project).into_iter().map(move |path| (name, path)));
    let in_folders =
        folders.into_iter().rev().flat_map(|folder| host.files.iter().map(move |name| (name, folder.join(name))));
    let mut found = Vec::new();
    for (name, path) in in_home.chain(in_folders) {
        if name.ends_with('/') {
            found.extend(around::files_below(&path).filter(|file| around::is_markdown(file)).map(|file| (file, true)));
        } else {
            found.push((path, false));
        }
    }
    found
}

/// One of `home_files`, where its host really keeps it.
fn in_home(config: &Config, host: &StartUp, name: &str, project: &Path) -> Vec<PathBuf> {
    if name == "{memory}" {
        return config.host(&host.name).map(|host| host.memory_of(project)).unwrap_or_default();
    }
    let name = PathBuf::from(name.replace("{project}", &dashed(project)));
    let moved = config.hosts().iter().find_map(|host| host.place_of(&name));
    Vec::from_iter(moved.or_else(|| Some(config.folders.home.as_ref()?.join(name))))
}
