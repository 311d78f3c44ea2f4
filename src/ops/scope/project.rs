//! Where a project begins and ends.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::config::places::HOME_FOLDERS;
use crate::config::rules::real_path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Repository,
    /// Nothing says whether its subfolders are parts of it or projects of their own.
    Folder,
    /// What lies below it belongs to many projects, as in the home folder.
    Common,
}

pub struct Project {
    /// With links followed.
    pub root: PathBuf,
    pub kind: Kind,
    /// The home folder and the hosts' own. People keep them in git too, but they are no project and no part of one.
    common: Vec<PathBuf>,
}

/// Any user can put files there, as in `/tmp`.
pub fn is_public(folder: &Path) -> bool {
    folder.metadata().is_ok_and(|found| found.mode() & 0o1002 == 0o1002)
}

/// In a worktree or a submodule the mark is a file.
fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

impl Project {
    /// `folder` has had its links followed.
    pub fn around(folder: &Path, config: &Config) -> Self {
        let home = config.folders.home.iter();
        let usual = home.clone().flat_map(|home| HOME_FOLDERS.map(|name| home.join(name)));
        let moved = config.hosts().iter().map(|host| host.folder.clone());
        let common: Vec<PathBuf> = home.cloned().chain(usual).chain(moved).map(|path| real_path(&path)).collect();
        let is_common = |path: &Path| path.parent().is_none() || is_public(path) || common.iter().any(|it| it == path);
        let (root, kind) = match folder.ancestors().take_while(|above| !is_common(above)).find(|it| is_repository(it)) {
            Some(root) => (root, Kind::Repository),
            None => (folder, if is_common(folder) { Kind::Common } else { Kind::Folder }),
        };
        Self { root: root.to_owned(), kind, common }
    }

    /// Whether a folder is the root, or lies below it and in no other project. No link is followed.
    pub fn holds(&self, folder: &Path) -> bool {
        let is_another = |below: &Path| {
            self.kind == Kind::Common || is_repository(below) || self.common.iter().any(|common| common == below)
        };
        folder.starts_with(&self.root) && !folder.ancestors().take_while(|part| *part != self.root).any(is_another)
    }

    /// As `holds`, but outside git a subfolder must be hidden, as tools' folders are and projects are not.
    pub fn surely_holds(&self, folder: &Path) -> bool {
        let first = folder.strip_prefix(&self.root).ok().and_then(|below| below.iter().next());
        let is_hidden = first.is_none_or(|name| name.as_encoded_bytes().starts_with(b"."));
        (self.kind == Kind::Repository || is_hidden) && self.holds(folder)
    }
}
