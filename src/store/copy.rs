//! Writing a result to a file that the user named for it, or to a new one beside its source.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{OpenOptionsExt, fchown};
use std::path::Path;

use super::disk::{STAGED_PREFIX, heir_of, sync, sync_folder_of};
use super::error::{Doing, WriteError};
use crate::config::rules::folder_of;

const BUFFER_BYTES: usize = 1 << 16;

/// A new file is private, as what it was made from may be. One that exists is written through, so it may be a pipe.
pub fn write<'a>(path: &Path, chunks: impl Iterator<Item = &'a [u8]>) -> Result<(), WriteError> {
    let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(path).doing("write", path)?;
    stream(&file, chunks).doing("write", path)
}

/// A private file that appears whole, and never in the place of another.
pub fn create<'a>(path: &Path, chunks: impl Iterator<Item = &'a [u8]>) -> Result<(), WriteError> {
    let created = || {
        let staged = tempfile::Builder::new().prefix(STAGED_PREFIX).tempfile_in(folder_of(path))?;
        let _ = fchown(&staged, heir_of(path), None);
        stream(staged.as_file(), chunks).and_then(|()| sync(staged.as_file(), staged.path()))?;
        staged.persist_noclobber(path)?;
        sync_folder_of(path)
    };
    created().doing("write", path)
}

pub fn stream<'a>(out: impl Write, mut chunks: impl Iterator<Item = &'a [u8]>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    chunks.try_for_each(|chunk| out.write_all(chunk)).and_then(|()| out.flush())
}
