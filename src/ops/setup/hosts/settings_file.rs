//! A host's settings file on disk. Errors are in words that can follow "because".

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{Access, access};

use crate::store::read::{self, Unreadable};
use crate::text::decode::{NotText, decode};

/// Claude Code has kept whole histories in one.
const LARGEST: usize = 64 << 20;

/// `None` if nothing has that name.
pub fn read(path: &Path) -> Result<Option<String>, String> {
    let bytes = match read::read(path, LARGEST) {
        Ok(bytes) => bytes,
        Err(Unreadable::Missing) if path.is_symlink() => return Err("it is a link to nothing".to_owned()),
        Err(Unreadable::Missing) => return Ok(None),
        Err(Unreadable::NotRegular(kind)) => return Err(format!("it is {kind}")),
        Err(Unreadable::TooLarge { .. }) => return Err("it is over 64 MiB".to_owned()),
        Err(Unreadable::Io(error)) => return Err(format!("it cannot be read ({error})")),
    };
    if let Err(NotText::Wide(encoding)) = decode(&bytes) {
        return Err(format!("it is {encoding} text, not UTF-8"));
    }
    String::from_utf8(bytes).map(Some).map_err(|_| "it is not UTF-8".to_owned())
}

/// Whether a new file can take its place with no harm done.
pub fn check_replaceable(path: &Path) -> Result<(), String> {
    match path.metadata() {
        Ok(found) if found.permissions().readonly() || access(path, Access::WRITE_OK).is_err() => {
            Err("it is read-only".to_owned())
        }
        Ok(found) if found.nlink() > 1 => Err("it has a hard link, which an edit would part from it".to_owned()),
        _ => Ok(()),
    }
}
