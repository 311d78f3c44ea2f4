//! The project that a file belongs to, whose root is where its agent runs commands.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// In a repository it starts from the root, and is the same in every clone. Otherwise the file's own folder is taken for
/// the root, unless a tool keeps it: then the name is one that works from anywhere.
pub fn name_in_commands(file: &Path, home: Option<&Path>, loaded_folders: &[String]) -> PathBuf {
    let home = home.and_then(|home| home.canonicalize().ok());
    let is_home = |folder: &Path| home.as_deref() == Some(folder);
    let is_hidden = |folder: &Path| folder.file_name().is_some_and(|name| name.as_bytes().starts_with(b"."));
    let folders = || file.ancestors().skip(1).take_while(|folder| !is_home(folder));
    // People keep their home folder and their tools' settings in git too, but no agent works there.
    let holds_settings = |folder: &Path| is_hidden(folder) && folder.parent().is_some_and(is_home);
    let root = folders().find(|folder| folder.join(".git").exists() && !holds_settings(folder));
    let is_a_tools = |folder: &Path| is_hidden(folder) || loaded_folders.iter().any(|name| folder.ends_with(name));
    let from = |folder: &Path| file.strip_prefix(folder).ok().map(Path::to_owned);
    let name = match root {
        Some(root) => from(root),
        None if folders().any(is_a_tools) => home.as_deref().and_then(from).map(|rest| Path::new("~").join(rest)),
        None => file.parent().and_then(from),
    };
    name.unwrap_or_else(|| file.to_owned())
}
