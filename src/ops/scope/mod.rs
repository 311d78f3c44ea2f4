//! The memory that an agent at work in one folder may be given: its project's, and its host's own.

mod project;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::context::Context;
use super::discover::files_within;
use crate::config::hosts::Host;
use crate::config::pattern::RootedGlob;
use crate::config::rules::{folder_of, is_archive, real_path};
use crate::config::{Config, places};
use crate::store::archive;
use crate::store::git::{Repository, Tracking};
use project::{Project, is_public};

/// Why a file is in a scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Watched,
    /// The host keeps it, and nothing watches it.
    Hosts,
    /// It only has a name that memory files have, so it is never rewritten unasked.
    KnownName,
}

pub struct Memory {
    pub named: PathBuf,
    /// With links followed.
    pub real: PathBuf,
    pub claim: Claim,
}

pub struct Scope {
    pub root: PathBuf,
    /// Each once, the host's own first.
    pub files: Vec<Memory>,
    /// Files that were met and not taken, with why.
    pub passed_over: BTreeMap<PathBuf, &'static str>,
}

impl Context {
    /// `transcript` is where the host says that it records the conversation.
    pub fn memory_of_project(&self, folder: &Path, host: Option<&Host>, transcript: Option<&Path>) -> Scope {
        let (config, folder) = (&*self.config, real_path(folder));
        let project = Project::around(&folder, config);
        let mut found = Gathering { config, files: BTreeMap::new(), passed_over: BTreeMap::new(), project: &project };

        if let Some(host) = host.filter(|host| host.has_memory_off(&folder)) {
            found.passed_over.extend(host.memory_of(&folder).into_iter().map(|file| (file, "its host has memory off")));
        } else if let Some(host) = host {
            for file in host.memory_of(&folder) {
                // Whoever wrote the project may have chosen the place, or made a link there.
                let is_users = host.memory_placed_by(&folder).is_none_or(|settings| is_users_own(&settings, host));
                let may_leave = is_users && (host.keeps(&file) || !project.holds(folder_of(&file)));
                found.take(file, Claim::Hosts, may_leave);
            }
            if let Some(file) = transcript.and_then(|path| host.memory_beside(path)).filter(|file| file.is_file()) {
                found.take(file, Claim::Hosts, true);
            }
        }
        for watch in &config.watch {
            for pattern in watch.patterns() {
                // A wildcard for projects also covers clones that the owner has never looked into.
                let may_leave = watch.follow_links && pattern.root.starts_with(&project.root);
                let may_enter = |below: &Path| {
                    project.surely_holds(below)
                        && (may_leave || !below.is_symlink() || project.holds(&real_path(below)))
                };
                for file in files_within(pattern, &project.root, may_enter) {
                    found.take(file, Claim::Watched, may_leave);
                }
            }
        }
        let on_the_way = folder.ancestors().take_while(|above| above.starts_with(&project.root));
        for start in on_the_way.filter(|start| !is_public(start)) {
            for pattern in places::in_project(&config.profiles).flat_map(|name| RootedGlob::new(&name, None, start)) {
                for file in files_within(&pattern, start, |below| project.holds(below)) {
                    found.take(file, Claim::KnownName, false);
                }
            }
        }

        let Gathering { files, passed_over, .. } = found;
        let mut files: Vec<(usize, Memory)> = files.into_values().collect();
        files.sort_by_key(|(order, _)| *order);
        Scope { root: project.root, files: files.into_iter().map(|(_, file)| file).collect(), passed_over }
    }
}

/// Whether a settings file cannot have come with a clone.
fn is_users_own(settings: &Path, host: &Host) -> bool {
    let tracking = || Repository::around(settings).filter(|_| real_path(settings) == settings)?.tracking(settings);
    host.keeps(settings) || matches!(tracking(), Some(Tracking::Untracked | Tracking::Ignored))
}

struct Gathering<'a> {
    config: &'a Config,
    project: &'a Project,
    /// By path with links followed, and numbered as they were found.
    files: BTreeMap<PathBuf, (usize, Memory)>,
    passed_over: BTreeMap<PathBuf, &'static str>,
}

impl Gathering<'_> {
    /// `may_leave` lets it lie outside the project.
    fn take(&mut self, named: PathBuf, claim: Claim, may_leave: bool) {
        let real = real_path(&named);
        if self.files.contains_key(&real) || is_archive(&named) || is_archive(&real) {
            return;
        }
        let watches = || self.config.watch.iter();
        let is_watched = watches().any(|watch| watch.matches(&named) && !watch.excludes(&real));
        let objection = if !may_leave && !self.project.holds(folder_of(&real)) {
            "a link or a setting leads out of the project"
        } else if real.extension() != named.extension() && !(may_leave && claim == Claim::Watched) {
            "it is a link to a file of another kind"
        } else if !is_watched && watches().any(|watch| watch.excludes(&named) || watch.excludes(&real)) {
            "the configuration excludes it"
        } else if archive::introduction(&real).is_some() {
            "it is an archive"
        } else {
            self.passed_over.remove(&named);
            let claim = if is_watched { Claim::Watched } else { claim };
            self.files.insert(real.clone(), (self.files.len(), Memory { named, real, claim }));
            return;
        };
        self.passed_over.insert(named, objection);
    }
}
