//! The project that a file belongs to, whose root is where its agent runs commands.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::file;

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
        None if folders().any(is_a_tools) => Some(name_from_anywhere(file, home.as_deref())),
        None => file.parent().and_then(from),
    };
    name.unwrap_or_else(|| file.to_owned())
}

pub fn name_from_anywhere(file: &Path, home: Option<&Path>) -> PathBuf {
    let below_home = home.and_then(|home| file.strip_prefix(home.canonicalize().ok()?).ok());
    below_home.map_or_else(|| file.to_owned(), |rest| Path::new("~").join(rest))
}

/// The root of the repository's first worktree, which all its worktrees share. Outside a repository, the folder itself.
pub fn main_root(folder: &Path) -> PathBuf {
    let root = folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(folder);
    let line_of = |file: PathBuf| file.is_file().then(|| file::read(&file, 1 << 20).ok()).flatten();
    // Hosts read these files themselves, and git is not asked, so that we come to the same answer.
    let first_worktree = || {
        let own = root.join(line_of(root.join(".git"))?.strip_prefix("gitdir:")?.trim());
        // A download can hold a `.git` file too, but no repository names that folder as its worktree.
        own.join(line_of(own.join("gitdir"))?.trim()).parent()?.canonicalize().ok().filter(|named| named == root)?;
        let common = own.join(line_of(own.join("commondir"))?.trim()).canonicalize().ok()?;
        Some(if common.ends_with(".git") { common.parent()?.to_owned() } else { common })
    };
    first_worktree().unwrap_or_else(|| root.to_owned())
}

/// A folder's path as one name. A long one is cut, and ends in a hash of the whole.
pub fn dashed(folder: &Path) -> String {
    const LONGEST: usize = 200;
    let units: Vec<u16> = folder.to_string_lossy().encode_utf16().collect();
    let plain = |&unit: &u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    let name: String = units.iter().take(LONGEST).map(plain).collect();
    if units.len() <= LONGEST {
        return name;
    }
    let hash = units.iter().fold(0_i32, |hash, &unit| hash.wrapping_mul(31).wrapping_add(unit.into())).unsigned_abs();
    let places = std::iter::successors(Some(hash), |rest| Some(rest / 36).filter(|&rest| rest > 0));
    let digits: Vec<char> = places.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("{name}-{}", String::from_iter(digits.iter().rev()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_named_as_claude_code_names_it() {
        assert_eq!(dashed(Path::new("/code/é😀.shop_1")), "-code-----shop-1");
        let long = format!("/code/{}", "x".repeat(220));
        assert_eq!(dashed(Path::new(&long)), format!("-code-{}-6tl8r7", "x".repeat(194)));
    }
}
