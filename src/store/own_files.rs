//! The small files that memcondense makes for other programs to read: its configuration, its unit and its metrics.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::NamedTempFile;

use super::{Doing, WriteError};

/// Fails if anything has that name already.
pub fn create(path: &Path, text: &str) -> Result<(), WriteError> {
    staged(path, text)?.persist_noclobber(path).map(drop).map_err(|refused| refused.error).doing("write", path)
}

/// A reader sees the old content or the new, never a part.
pub fn replace(path: &Path, text: &str) -> Result<(), WriteError> {
    staged(path, text)?.persist(path).map(drop).map_err(|refused| refused.error).doing("write", path)
}

fn staged(path: &Path, text: &str) -> Result<NamedTempFile, WriteError> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).doing("make the folder", folder)?;
    let mut file =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o644)).tempfile_in(folder).doing("write", path)?;
    file.write_all(text.as_bytes()).and_then(|()| file.as_file().sync_data()).doing("write", path)?;
    Ok(file)
}
