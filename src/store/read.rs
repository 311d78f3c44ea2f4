//! Reading a file without hanging on a pipe or filling memory.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

use crate::text::display::grouped;

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it does not exist; check the path")]
    Missing,
    #[error("it is {0}, not a regular file; name a markdown or text file")]
    NotRegular(&'static str),
    #[error("its {} bytes are over the limit of {}; split it, or raise max_file_size", grouped(*.bytes), grouped(*.limit))]
    TooLarge { bytes: usize, limit: usize },
    #[error("it cannot be read: {0}; check the path and its permissions")]
    Io(io::Error),
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::NotFound { Self::Missing } else { Self::Io(error) }
    }
}

fn check(metadata: &Metadata, limit: usize) -> Result<(), Unreadable> {
    let kind = metadata.file_type();
    match usize::try_from(metadata.len()).unwrap_or(usize::MAX) {
        _ if kind.is_dir() => Err(Unreadable::NotRegular("a folder")),
        _ if kind.is_fifo() => Err(Unreadable::NotRegular("a pipe")),
        _ if !kind.is_file() => Err(Unreadable::NotRegular("a device or a socket")),
        bytes if bytes > limit => Err(Unreadable::TooLarge { bytes, limit }),
        _ => Ok(()),
    }
}

/// The whole of a regular file of at most `limit` bytes. No descriptor stays open.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>, Unreadable> {
    check(&path.metadata()?, limit)?;
    let file = open_without_blocking(File::options().read(true), 0, path)?;
    let metadata = file.metadata()?;
    check(&metadata, limit)?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() > limit { Err(Unreadable::TooLarge { bytes: bytes.len(), limit }) } else { Ok(bytes) }
}

/// A pipe put in the file's place cannot hang this. Another pass's lease makes it fail, so it tries for a while.
pub(super) fn open_without_blocking(options: &mut std::fs::OpenOptions, flags: i32, path: &Path) -> io::Result<File> {
    options.custom_flags(flags | libc::O_NONBLOCK);
    for _ in 0..500 {
        match options.open(path) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => std::thread::sleep(Duration::from_millis(4)),
            result => return result,
        }
    }
    options.open(path)
}

/// A number that changes whenever the file, its name or its permissions do. Zero for no file.
pub fn version(path: &Path) -> u64 {
    path.metadata().map_or(0, |found| {
        let parts = [found.ino(), found.len(), found.ctime() as u64, found.ctime_nsec() as u64];
        xxhash_rust::xxh3::xxh3_64(parts.map(u64::to_le_bytes).as_flattened())
    })
}
