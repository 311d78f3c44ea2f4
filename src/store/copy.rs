//! Writing a result to a file that the user named for it.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use super::error::{Doing, WriteError};

const BUFFER_BYTES: usize = 1 << 16;

/// A new file is private, as what it was made from may be. One that exists is written through, so it may be a pipe.
pub fn write<'a>(path: &Path, mut chunks: impl Iterator<Item = &'a [u8]>) -> Result<(), WriteError> {
    let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(path).doing("write", path)?;
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, file);
    chunks.try_for_each(|chunk| out.write_all(chunk)).and_then(|()| out.flush()).doing("write", path)
}
