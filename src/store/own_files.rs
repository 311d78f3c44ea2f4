//! The small files that memcondense makes for other programs to read: its configuration, unit, metrics and
//! git attributes, and its entries in hosts' settings.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use tempfile::NamedTempFile;

use super::disk::{heir_of, make_folder, make_private_folder};
use super::error::{Doing, WriteError};
use super::read::open_without_blocking;
use crate::config::rules::folder_of;

/// Fails if anything has that name already.
pub fn create(path: &Path, text: &str) -> Result<(), WriteError> {
    staged(path, text)?.persist_noclobber(path).map(drop).map_err(|refused| refused.error).doing("write", path)
}

/// A reader sees the old content or the new, never a part.
pub fn replace(path: &Path, text: &str) -> Result<(), WriteError> {
    staged(path, text)?.persist(path).map(drop).map_err(|refused| refused.error).doing("write", path)
}

/// As `create`, for its owner alone.
pub fn create_privately(path: &Path, text: &str) -> Result<(), WriteError> {
    let created = staged_privately(path, text).and_then(|file| Ok(file.persist_noclobber(path)?));
    created.map(drop).doing("write", path)
}

/// As `replace`, for its owner alone.
pub fn replace_privately(path: &Path, text: &str) -> Result<(), WriteError> {
    staged_privately(path, text).and_then(|file| Ok(file.persist(path)?)).map(drop).doing("write", path)
}

/// For a file that its owner edits too, and that must still hold `old`. A link to it, its owner and its mode stay.
pub fn amend(path: &Path, old: &[u8], new: &[u8]) -> Result<(), WriteError> {
    let amended = || {
        let real = path.canonicalize()?;
        let found = open_without_blocking(File::options().write(true), 0, &real)?.metadata()?;
        let mut file = NamedTempFile::new_in(folder_of(&real))?;
        file.write_all(new)?;
        // Only root can give a file away, and nobody else needs to.
        let _ = fchown(&file, Some(found.uid()), Some(found.gid()));
        file.as_file().set_permissions(found.permissions())?;
        file.as_file().sync_data()?;
        if fs::read(&real)? != old {
            return Err(io::Error::other("it was edited meanwhile"));
        }
        file.persist(real).map(drop).map_err(|refused| refused.error)
    };
    amended().doing("write", path)
}

pub fn remove(path: &Path) -> Result<(), WriteError> {
    fs::remove_file(path).doing("remove", path)
}

/// For a file that has other lines in it, or may have. A link is not followed.
pub fn append(path: &Path, text: &[u8]) -> Result<(), WriteError> {
    make_folder(folder_of(path), 0o777).doing("make the folder of", path)?;
    let file = open_without_blocking(File::options().append(true).create(true), libc::O_NOFOLLOW, path);
    file.and_then(|mut file| file.write_all(text)).doing("write", path)
}

/// As `append`, to a file that only its owner may read from then on.
pub fn append_privately(path: &Path, text: &str) -> Result<(), WriteError> {
    make_folder(folder_of(path), 0o777).doing("make the folder of", path)?;
    let file = open_without_blocking(File::options().append(true).create(true).mode(0o600), libc::O_NOFOLLOW, path);
    let mut file = file.doing("write", path)?;
    file.set_permissions(Permissions::from_mode(0o600))
        .and_then(|()| file.write_all(text.as_bytes()))
        .doing("write", path)
}

fn staged(path: &Path, text: &str) -> Result<NamedTempFile, WriteError> {
    let folder = folder_of(path);
    fs::create_dir_all(folder).doing("make the folder", folder)?;
    let mut file =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o644)).tempfile_in(folder).doing("write", path)?;
    file.write_all(text.as_bytes()).and_then(|()| file.as_file().sync_data()).doing("write", path)?;
    Ok(file)
}

fn staged_privately(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    make_private_folder(folder_of(path))?;
    let mut file = NamedTempFile::new_in(folder_of(path))?;
    let _ = fchown(&file, heir_of(path), None);
    file.write_all(text.as_bytes()).and_then(|()| file.as_file().sync_data()).map(|()| file)
}
