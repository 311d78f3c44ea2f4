//! Looking at the files around a memory file.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::config::Config;
use crate::store::read::{self, Unreadable};
use crate::text::decode::{self, NotText};

const DEEPEST: usize = 6;
/// An index may lie in a home folder, which is not worth crawling.
const MOST_ENTRIES: usize = 100_000;

#[derive(Debug, thiserror::Error)]
pub enum NotLoaded {
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
    #[error(transparent)]
    NotText(#[from] NotText),
}

pub fn text_of(path: &Path, config: &Config) -> Result<String, NotLoaded> {
    Ok(decode::decode(&read::read(path, config.max_file_size.amount)?)?.into_owned())
}

pub fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

/// In order of name, without what is hidden.
pub fn files_below(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_entered = |entry: &walkdir::DirEntry| {
        let name = entry.file_name();
        entry.depth() == 0 || !name.as_encoded_bytes().starts_with(b".") && name != "node_modules" && name != "target"
    };
    let walk = WalkDir::new(folder).follow_links(true).max_depth(DEEPEST).sort_by_file_name();
    let entries = walk.into_iter().filter_entry(is_entered).take(MOST_ENTRIES).flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

/// From this folder up to its repository's root. Outside a repository, only itself.
pub fn up_to_the_root(folder: &Path) -> Vec<&Path> {
    let root = folder.ancestors().position(|above| above.join(".git").exists()).unwrap_or(0);
    folder.ancestors().take(root + 1).collect()
}
