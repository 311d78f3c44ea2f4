//! The small files that memcondense makes for other programs to read: its configuration, unit, metrics and
//! git attributes.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use tempfile::NamedTempFile;

use super::disk::make_folder;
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
