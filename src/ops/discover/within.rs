//! What a pattern names in one folder, found without a look at the rest of the disk.

use std::fs::FileType;
use std::path::{Path, PathBuf};

use super::steps::{Places, Steps};
use crate::config::pattern::RootedGlob;

/// As the pattern names them, so some may be links, or lie behind one.
pub fn files_within(pattern: &RootedGlob, folder: &Path, may_enter: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let meets = |root: &&PathBuf| folder.starts_with(root) || root.starts_with(folder);
    let Some(root) = [&pattern.real_root, &pattern.root].into_iter().find(meets) else { return Vec::new() };
    let steps = Steps::of(pattern);
    let mut pending = vec![match folder.strip_prefix(root) {
        Ok(way) => (folder.to_owned(), way.iter().fold(steps.start(), |at, name| steps.enter(&at, name, false))),
        Err(_) => (root.clone(), steps.start()),
    }];
    let mut files = Vec::new();
    while let Some((folder, places)) = pending.pop() {
        if places.is_empty() || !may_enter(&folder) {
            continue;
        }
        for (path, kind) in entries(&folder, &steps, &places) {
            let name = path.file_name().unwrap_or_default();
            if kind.is_dir() || kind.is_symlink() {
                pending.push((path.clone(), steps.enter(&places, name, kind.is_symlink())));
            }
            if steps.ends_with(&places, name) && path.is_file() {
                files.push(path);
            }
        }
    }
    files.sort();
    files
}

fn entries(folder: &Path, steps: &Steps, places: &Places) -> Vec<(PathBuf, FileType)> {
    match steps.only_name(places).map(|name| folder.join(name)) {
        Some(path) => Vec::from_iter(path.symlink_metadata().map(|found| (path, found.file_type()))),
        None => {
            let listed = folder.read_dir().into_iter().flatten().flatten();
            listed.filter_map(|entry| Some((entry.path(), entry.file_type().ok()?))).collect()
        }
    }
}
