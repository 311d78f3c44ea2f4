//! Walks the watched folders and keeps a watch on each. A watch on a file would end when the file is replaced.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use notify::{ErrorKind, EventKindMask, PathOp, Watcher};

use super::inbox::Inbox;
use crate::config::Config;
use crate::ops::discover::{self, Found};
use crate::store::{is_on_shared_file_system, read};

/// What appears in a folder just before its watch begins sends no event, so new watches call for another walk.
const MOST_WALKS: usize = 4;

pub struct Sighting {
    pub path: PathBuf,
    pub found: Found,
    pub version: u64,
    pub modified: Option<SystemTime>,
}

pub struct FolderScan {
    pub files: Vec<Sighting>,
    /// The folders and links that the files were reached through, or will be.
    pub landmarks: BTreeSet<PathBuf>,
    pub passed_over: BTreeMap<PathBuf, String>,
    pub unmatched: Vec<String>,
    /// Why some folders or files must be polled.
    pub polling: Option<String>,
    /// Folders were still coming or going when it ended.
    pub is_unsettled: bool,
}

#[derive(Clone, Copy)]
struct WatchedFolder {
    /// Device and inode, which tell when another folder has taken its name.
    identity: (u64, u64),
    is_shared: bool,
}

pub struct Scanner {
    inbox: Arc<Inbox>,
    watcher: Option<Box<dyn Watcher + Send>>,
    watched: HashMap<PathBuf, WatchedFolder>,
}

impl Scanner {
    pub fn new(inbox: Arc<Inbox>) -> Self {
        Self { inbox, watcher: None, watched: HashMap::new() }
    }

    /// Blocks.
    pub fn scan(&mut self, config: &Config) -> FolderScan {
        let mut walks = 0;
        loop {
            let mut survey = discover::survey(config);
            let (is_unsettled, polling) = if config.daemon.events {
                self.watch(&survey.folders)
            } else {
                (self.watcher, self.watched) = Default::default();
                (false, Some("events = false".to_owned()))
            };
            walks += 1;
            if !is_unsettled || walks == MOST_WALKS {
                survey.folders.append(&mut survey.turning_points);
                let files: Vec<Sighting> = survey.files.into_iter().map(sighting).collect();
                return FolderScan {
                    polling: polling.or_else(|| mounted_alone(files.iter().map(|file| file.path.as_path()))),
                    files,
                    landmarks: survey.folders,
                    passed_over: survey.passed_over,
                    unmatched: survey.unmatched,
                    is_unsettled,
                };
            }
        }
    }

    /// Returns whether the walk is out of date, and why some folder will send no events.
    fn watch(&mut self, wanted: &BTreeSet<PathBuf>) -> (bool, Option<String>) {
        let watcher = match self.watcher.take().map_or_else(|| self.start_watcher(), Ok) {
            Ok(watcher) => self.watcher.insert(watcher),
            Err(error) => {
                let why = format!("the system gave no watcher ({error}); raise fs.inotify.max_user_instances");
                return (false, Some(why));
            }
        };
        // A removed folder loses its watch, and its successor may get its inode.
        let live = watcher.watched_paths().ok();
        let live: Option<HashSet<PathBuf>> = live.map(|all| all.into_iter().map(|watched| watched.path).collect());
        let is_stale = |path: &PathBuf, folder: &mut WatchedFolder| {
            !wanted.contains(path)
                || live.as_ref().is_some_and(|live| !live.contains(path))
                || identity(path) != Some(folder.identity)
        };
        for (path, _) in self.watched.extract_if(is_stale) {
            let _ = watcher.unwatch(&path);
        }

        let new = wanted.iter().filter(|path| !self.watched.contains_key(*path)).filter_map(|path| {
            Some((
                path.as_path(),
                WatchedFolder { identity: identity(path)?, is_shared: is_on_shared_file_system(path) },
            ))
        });
        let mut new: BTreeMap<&Path, WatchedFolder> = new.collect();
        let refusal = add_watches(watcher.as_mut(), &mut new);
        let has_new = !new.is_empty();
        self.watched.extend(new.into_iter().map(|(path, folder)| (path.to_owned(), folder)));
        // A folder that left since the walk sends no word of it, and the one above it may have no watch yet.
        let has_vanished = refusal.is_none()
            && wanted.iter().any(|path| !self.watched.contains_key(path) && path.try_exists().is_ok());
        let shared = || self.watched.iter().filter(|(_, folder)| folder.is_shared).map(|(path, _)| path).min();
        let polling = refusal.or_else(|| shared().map(|path| format!("{} is on a shared file system", path.display())));
        (has_new || has_vanished, polling)
    }

    fn start_watcher(&self) -> notify::Result<Box<dyn Watcher + Send>> {
        let (inbox, settings) = (self.inbox.clone(), notify::Config::default().with_event_kinds(EventKindMask::CORE));
        Ok(Box::new(notify::RecommendedWatcher::new(move |event| inbox.deliver(event), settings)?))
    }
}

/// Leaves in `folders` those that got a watch, and returns why any other did not.
fn add_watches(watcher: &mut dyn Watcher, folders: &mut BTreeMap<&Path, WatchedFolder>) -> Option<String> {
    let mut refusal = None;
    let mut operations: Vec<PathOp> = folders.keys().map(|path| PathOp::watch_non_recursive(*path)).collect();
    while let Err(failed) = watcher.update_paths(operations) {
        let Some(origin) = &failed.origin else {
            folders.clear();
            return Some(format!("the watcher failed: {}", failed.source));
        };
        folders.remove(origin.as_path());
        match failed.source.kind {
            ErrorKind::PathNotFound => {}
            ErrorKind::MaxFilesWatch => {
                failed.remaining.iter().for_each(|operation| _ = folders.remove(operation.as_path()));
                return Some("the system has run out of watches; raise fs.inotify.max_user_watches".to_owned());
            }
            _ => refusal = Some(format!("a folder cannot be watched: {}", failed.source)),
        }
        operations = failed.remaining;
    }
    refusal
}

/// A file's events go to the folder that it was mounted from, which has no watch.
fn mounted_alone<'a>(files: impl IntoIterator<Item = &'a Path>) -> Option<String> {
    files.into_iter().find(|file| is_mount_root(file)).map(|file| format!("{} is mounted on its own", file.display()))
}

fn is_mount_root(path: &Path) -> bool {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};

        if let Ok(found) = statx(CWD, path, AtFlags::empty(), StatxFlags::empty())
            && found.stx_attributes_mask.contains(StatxAttributes::MOUNT_ROOT)
        {
            return found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT);
        }
    }
    // Before Linux 5.8, only a mount from another file system can be told.
    identity(path).zip(path.parent().and_then(identity)).is_some_and(|(own, folder)| own.0 != folder.0)
}

fn identity(folder: &Path) -> Option<(u64, u64)> {
    folder.metadata().ok().map(|found| (found.dev(), found.ino()))
}

fn sighting((path, found): (PathBuf, Found)) -> Sighting {
    let modified = path.metadata().and_then(|metadata| metadata.modified()).ok();
    Sighting { version: read::version(&path), modified, found, path }
}

#[cfg(test)]
mod tests {
    use notify::{EventHandler, RecursiveMode, WatcherKind};

    use super::*;

    /// A system with this many watches left.
    struct Scarce(usize);

    impl Watcher for Scarce {
        fn new<F: EventHandler>(_: F, _: notify::Config) -> notify::Result<Self> {
            Ok(Self(0))
        }

        fn watch(&mut self, _: &Path, _: RecursiveMode) -> notify::Result<()> {
            self.0 = self.0.checked_sub(1).ok_or_else(|| notify::Error::new(ErrorKind::MaxFilesWatch))?;
            Ok(())
        }

        fn unwatch(&mut self, _: &Path) -> notify::Result<()> {
            self.0 += 1;
            Ok(())
        }

        fn kind() -> WatcherKind {
            WatcherKind::NullWatcher
        }
    }

    #[test]
    fn folders_are_polled_only_while_watches_are_short() {
        let root = tempfile::tempdir().unwrap();
        let mut wanted: BTreeSet<PathBuf> = ["a", "b", "c", "d"].map(|name| root.path().join(name)).into();
        wanted.iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
        let mut scanner = Scanner { watcher: Some(Box::new(Scarce(2))), ..Scanner::new(Arc::default()) };
        for expects_new in [true, false] {
            let (is_unsettled, polling) = scanner.watch(&wanted);
            assert!(is_unsettled == expects_new && polling.unwrap().contains("max_user_watches"));
        }
        wanted = wanted.into_iter().skip(2).collect();
        assert_eq!(scanner.watch(&wanted), (true, None));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn only_the_root_of_a_mount_is_polled() {
        let plain = tempfile::NamedTempFile::new().unwrap();
        assert_eq!(mounted_alone([plain.path(), Path::new("/proc/version"), Path::new("/no/such/file")]), None);
        assert_eq!(mounted_alone([plain.path(), Path::new("/proc")]).as_deref(), Some("/proc is mounted on its own"));
    }

    #[test]
    fn a_folder_that_left_since_the_walk_calls_for_another() {
        let root = tempfile::tempdir().unwrap();
        let mut scanner = Scanner::new(Arc::default());
        assert_eq!(scanner.watch(&[root.path().join("gone")].into()), (true, None));
        let present = [root.path().to_owned()].into();
        assert_eq!([scanner.watch(&present), scanner.watch(&present)], [(true, None), (false, None)]);
    }
}
