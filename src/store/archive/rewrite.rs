//! Taking text out of an archive, which only `forget` does.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use rustix::fs::{Access, access};

use super::access::open_to_read;
use super::locate::Archive;
use crate::config::rules::folder_of;
use crate::store::disk::{lock_soon, put_in_place, stage};
use crate::store::error::{Doing, WriteError};
use crate::store::in_place::is_unchanged;

fn content_of(mut file: &File, path: &Path) -> Result<Vec<u8>, WriteError> {
    let mut content = Vec::new();
    file.read_to_end(&mut content).doing("read the archive", path).map(|_| content)
}

/// In each, `path` is one of `all`.
impl Archive<'_> {
    pub fn read_whole(&self, path: &Path) -> Result<Vec<u8>, WriteError> {
        content_of(&open_to_read(path, self.rules).doing("read the archive", path)?, path)
    }

    /// Fails now if `rewrite` would, as far as can be told without making anything.
    pub fn check_replaceable(path: &Path) -> Result<(), WriteError> {
        let check = |path| access(path, Access::WRITE_OK).map_err(io::Error::from).doing("write", path);
        check(path).and_then(|()| check(folder_of(path)))
    }

    /// By a rename, so that no crash leaves half an archive for the next pass to add to. Passes are its only writers,
    /// and they take its lock and check its name.
    pub fn rewrite(&self, path: &Path, change: impl Fn(&[u8]) -> Vec<u8>) -> Result<(), WriteError> {
        let file = open_to_read(path, self.rules).doing("read the archive", path)?;
        if !lock_soon(&file).doing("lock the archive", path)? {
            return Err(WriteError::Busy(format!("waiting for its archive, {}, which is locked", path.display())));
        }
        let old = content_of(&file, path)?;
        let staged = file.metadata().and_then(|found| stage(path, &change(&old), &found));
        let staged = staged.doing("write the archive", path)?;
        if !is_unchanged(&file, path, &old).doing("read the archive", path)? {
            return Err(WriteError::Changed);
        }
        put_in_place(staged, path).doing("write the archive", path)
    }
}
