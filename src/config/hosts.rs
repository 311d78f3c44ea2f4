//! The programs that agents run in, and where their own variables and settings put their files.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use serde_json::Value;

use super::folders::Folders;
use super::host_data::{DESCRIPTIONS, Description, Hooks, filled, from_home, without_dots};
use super::host_settings::SettingsFiles;
use super::project;

/// It need not be installed.
#[derive(Debug)]
pub struct Host {
    /// As commands and the configuration name it.
    pub name: String,
    /// As people do.
    pub title: String,
    /// Where it keeps its settings, after its variables.
    pub folder: PathBuf,
    description: &'static Description,
    home: Option<PathBuf>,
    /// The environment's values, and then the configuration's.
    variables: [BTreeMap<String, String>; 2],
    settings: SettingsFiles,
    moved_by_user: OnceLock<BTreeSet<Move>>,
    moved_by_listed_projects: OnceLock<BTreeSet<Move>>,
    /// By the projects that `memory_of` was asked about, which the host may not have listed yet.
    moved_by_visited_projects: Mutex<BTreeSet<Move>>,
}

/// A folder that holds what is usually somewhere else.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Move {
    /// From the home folder. It may have wildcards.
    pub usual: &'static str,
    pub to: PathBuf,
    /// `to` with its links followed.
    real: PathBuf,
}

/// What a path may depend on, besides the user.
#[derive(Clone, Copy, Default)]
struct Scope<'a> {
    project: Option<&'a Path>,
    memory: Option<&'a Path>,
}

impl PartialEq for Host {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.home, &self.variables) == (&other.name, &other.home, &other.variables)
    }
}

impl Host {
    /// Reads no file. With no home folder, only those that a variable places.
    pub(super) fn all(folders: &Folders, recorded: &BTreeMap<String, String>) -> Vec<Self> {
        let placed = |description: &'static Description| {
            let host = Self {
                name: description.name.clone(),
                title: description.title.clone(),
                folder: PathBuf::new(),
                description,
                home: folders.home.clone(),
                variables: [folders.host_variables.clone(), recorded.clone()],
                settings: SettingsFiles::default(),
                moved_by_user: OnceLock::new(),
                moved_by_listed_projects: OnceLock::new(),
                moved_by_visited_projects: Mutex::default(),
            };
            Some(Self { folder: host.first(&description.folder, Scope::default())?, ..host })
        };
        DESCRIPTIONS.iter().filter_map(placed).collect()
    }

    /// Its own memory files for this user and this project, as far as they exist.
    pub fn memory_of(&self, project: &Path) -> Vec<PathBuf> {
        let project = project.canonicalize().unwrap_or_else(|_| project.to_owned());
        let scope = Scope { project: Some(&project), memory: None };
        self.moved_by_visited_projects.lock().unwrap_or_else(PoisonError::into_inner).extend(self.moves_in(scope));
        let files = self.description.memory.iter().filter_map(|choices| self.first(choices, scope));
        // In one agent's own folder, the default agent's memory is another's.
        let is_an_agents = self.description.agent_folder.is_some() && self.is_a_memory_folder(&project);
        let own = |file: PathBuf| if is_an_agents { project.join(file.file_name().unwrap_or_default()) } else { file };
        files.map(own).filter(|file| file.is_file()).collect()
    }

    /// Whether the user has told the host that started this process to do without its own memory in this project.
    pub fn has_memory_off(&self, project: &Path) -> bool {
        let Some(hooks) = self.hooks() else { return false };
        let variable = hooks.off_variable.as_ref().and_then(|name| std::env::var(name).ok()).unwrap_or_default();
        let setting = |key: &String| self.setting(key, Scope { project: Some(project), memory: None });
        match variable.trim().to_lowercase().as_str() {
            "1" | "true" | "yes" | "on" => true,
            "0" | "false" | "no" | "off" => false,
            _ => hooks.on_setting.iter().flat_map(setting).any(|value| value == false),
        }
    }

    pub fn hooks(&self) -> Option<&'static Hooks> {
        self.description.hooks.as_ref()
    }

    /// Whether a path is in its folder.
    pub fn keeps(&self, path: &Path) -> bool {
        let path = without_dots(path);
        path.starts_with(&self.folder) || self.folder.canonicalize().is_ok_and(|real| path.starts_with(real))
    }

    /// The memory file that it keeps with this transcript, which need not exist.
    pub fn memory_beside(&self, transcript: &Path) -> Option<PathBuf> {
        let file = without_dots(&transcript.parent()?.join(self.hooks()?.from_transcript.as_ref()?));
        self.keeps(&file).then_some(file)
    }

    /// The settings file that says where this project's memory is, if one does.
    pub fn memory_placed_by(&self, project: &Path) -> Option<PathBuf> {
        let scope = Scope { project: Some(project), memory: None };
        let templates = self.description.memory.iter().flatten();
        let keys: Vec<&str> =
            templates.filter_map(|memory| Some(memory.strip_prefix("{.")?.split_once('}')?.0)).collect();
        let mut files = self.description.settings.iter().filter_map(|choices| self.first(choices, scope));
        files.find(|file| keys.iter().any(|key| !self.settings.values(file, key).is_empty()))
    }

    /// Where its memory files are, or will be, outside any project.
    pub fn usual_memory(&self) -> Vec<PathBuf> {
        self.description.memory.iter().filter_map(|choices| self.path(choices)).collect()
    }

    /// The first of these paths that can be filled in.
    pub fn path(&self, templates: &[String]) -> Option<PathBuf> {
        self.first(templates, Scope::default())
    }

    /// The name of its folder in the home folder, unless that is moved.
    pub fn usual_folder(&self) -> &'static str {
        &self.description.usual_folder
    }

    /// Wherever the user or a project has moved some of its files.
    pub fn moves(&self) -> impl Iterator<Item = &Move> {
        self.moved_by_user().union(self.moved_by_listed_projects())
    }

    /// Where a path from the home folder really is, if it is in the host's folder.
    pub fn place_of(&self, usual: &Path) -> Option<PathBuf> {
        Some(self.folder.join(usual.strip_prefix(self.usual_folder()).ok()?))
    }

    /// What a file that the user has moved would be called in its usual place.
    pub(super) fn usual_names(&self, file: &Path) -> Vec<PathBuf> {
        self.renamed(file, self.moved_by_user())
    }

    /// The same for a file that a project has moved, which takes longer to find out.
    pub(super) fn usual_names_by_project(&self, names: &[&Path]) -> Vec<PathBuf> {
        let file = names[0];
        let renamed = |moves: &BTreeSet<Move>| Vec::from_iter(names.iter().flat_map(|name| self.renamed(name, moves)));
        let mut templates = self.description.memory.iter().flatten();
        if !self.has_project_settings() || !templates.any(|memory| Path::new(memory).file_name() == file.file_name()) {
            return Vec::new();
        }
        let mut near = self.moved_by_visited_projects.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let above = file.ancestors().skip(1).filter(|folder| folder.join(self.usual_folder()).is_dir());
        near.extend(above.flat_map(|project| self.moves_in(Scope { project: Some(project), memory: None })));
        let usual = renamed(&near);
        if usual.is_empty() { renamed(self.moved_by_listed_projects()) } else { usual }
    }

    /// The first of these settings that is a number above zero, for the files in the folder `memory`.
    pub fn limit(&self, keys: &[String], memory: &Path) -> Option<usize> {
        let scope = Scope { project: None, memory: Some(memory) };
        let values = keys.iter().flat_map(|key| match key.split_once(".*.") {
            Some((agents, key)) => self.agent_of(memory, agents, scope).and_then(|it| it.get(key).cloned()),
            None => self.setting(key, scope).pop(),
        });
        let number = |value: Value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        values.filter_map(number).find(|&amount| amount >= 1.0).map(|amount| amount.min(u32::MAX.into()) as usize)
    }

    /// Whether a setting that was read has another value now.
    pub(super) fn has_changed(&self) -> bool {
        self.settings.have_changed()
    }

    /// An agent that names no folder has one that ends in its own name.
    fn agent_of(&self, memory: &Path, agents: &str, scope: Scope) -> Option<Value> {
        let (key, last) = (self.description.agent_folder.as_ref()?, memory.file_name()?.to_str()?);
        let names = self.setting(&format!("{agents}.#"), scope);
        let is_here =
            |(place, agent): &(usize, Value)| match agent.get(key).and_then(Value::as_str) {
                Some(folder) => from_home(Path::new(folder), self.home.as_deref()).is_some_and(|folder| {
                    folder.canonicalize().ok().is_some_and(|it| memory.canonicalize().ok() == Some(it))
                }),
                None => names.get(*place).or(agent.get("id")).and_then(Value::as_str).is_some_and(|name| {
                    last == name || last == format!("{key}-{name}") || last == key && name == "main"
                }),
            };
        self.setting(&format!("{agents}.*"), scope).into_iter().enumerate().find(is_here).map(|(_, agent)| agent)
    }

    fn is_a_memory_folder(&self, folder: &Path) -> bool {
        folder.parent() == self.folder.canonicalize().ok().as_deref()
            || self.moved_by_user().iter().any(|moved| moved.real == folder && moved.usual != self.usual_folder())
    }

    fn renamed(&self, file: &Path, moves: &BTreeSet<Move>) -> Vec<PathBuf> {
        let usual = |moved: &Move| {
            let rest = file.strip_prefix(&moved.to).or_else(|_| file.strip_prefix(&moved.real)).ok()?;
            Some(self.home.as_deref().unwrap_or(Path::new("/")).join(moved.usual).join(rest))
        };
        moves.iter().filter_map(usual).collect()
    }

    fn moved_by_user(&self) -> &BTreeSet<Move> {
        self.moved_by_user.get_or_init(|| self.moves_in(Scope::default()))
    }

    fn moved_by_listed_projects(&self) -> &BTreeSet<Move> {
        self.moved_by_listed_projects.get_or_init(|| {
            let list = self.first(&self.description.projects, Scope::default()).filter(|_| self.has_project_settings());
            let Some(list) = list else { return BTreeSet::new() };
            let listed = self.settings.values(&list, "projects.#");
            let projects = listed.iter().filter_map(Value::as_str).map(PathBuf::from).chain(std::env::current_dir());
            projects.flat_map(|project| self.moves_in(Scope { project: Some(&project), memory: None })).collect()
        })
    }

    fn has_project_settings(&self) -> bool {
        self.description.settings.iter().flatten().any(|file| file.contains("{project}"))
    }

    fn moves_in(&self, scope: Scope) -> BTreeSet<Move> {
        let description = self.description;
        let mut moves = BTreeSet::new();
        for (usual, templates) in description.moved.iter().chain([(&description.usual_folder, &description.folder)]) {
            let places = templates.iter().flat_map(|template| self.paths(template, scope));
            for to in places.filter(|to| self.home.as_ref().is_none_or(|home| *to != home.join(usual))) {
                moves.insert(Move { usual, real: to.canonicalize().unwrap_or_else(|_| to.clone()), to });
            }
        }
        moves
    }

    /// From the strongest file that has it.
    fn setting(&self, key: &str, scope: Scope) -> Vec<Value> {
        let files = self.description.settings.iter().filter_map(|choices| self.first(choices, scope));
        files.map(|file| self.settings.values(&file, key)).find(|values| !values.is_empty()).unwrap_or_default()
    }

    fn first(&self, templates: &[String], scope: Scope) -> Option<PathBuf> {
        templates.iter().find_map(|template| self.paths(template, scope).into_iter().next())
    }

    fn paths(&self, template: &str, scope: Scope) -> Vec<PathBuf> {
        filled(template, self.home.as_deref(), |name| {
            let texts: Vec<Value> = match name.split_at_checked(1) {
                Some(("$", variable)) => {
                    self.variables.iter().filter_map(|set| Some(set.get(variable)?.as_str().into())).collect()
                }
                Some((".", key)) => self.setting(key, scope),
                _ => return self.place(name, scope).into_iter().collect(),
            };
            // OpenClaw calls having no profile "default".
            let is_set = |text: &&str| !text.is_empty() && *text != "default";
            texts.iter().filter_map(Value::as_str).map(str::trim).filter(is_set).map(OsString::from).collect()
        })
    }

    fn place(&self, name: &str, scope: Scope) -> Option<OsString> {
        Some(match name {
            "folder" => self.folder.clone().into(),
            "memory" => scope.memory?.into(),
            "project" => scope.project?.into(),
            "repository" => project::main_root(scope.project?).into(),
            "dashed" => project::dashed(&project::main_root(scope.project?)).into(),
            "id" => {
                let list = self.first(&self.description.projects, scope)?;
                self.settings.values(&list, "projects").first()?.get(scope.project?.to_str()?)?.as_str()?.into()
            }
            _ => return None,
        })
    }
}
