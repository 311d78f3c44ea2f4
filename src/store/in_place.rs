//! Rewriting a file where it is, while a lease holds every other opener back.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use super::reached;

const BUFFER_BYTES: usize = 1 << 20;

/// Whether `path` still names this file, and the file holds exactly `expected`.
pub fn is_unchanged(file: &File, path: &Path, expected: &[u8]) -> io::Result<bool> {
    let (open, Ok(named)) = (file.metadata()?, path.symlink_metadata()) else { return Ok(false) };
    if (open.dev(), open.ino(), open.len()) != (named.dev(), named.ino(), expected.len() as u64) {
        return Ok(false);
    }
    let mut buffer = vec![0; expected.len().min(BUFFER_BYTES)];
    for (number, chunk) in expected.chunks(BUFFER_BYTES).enumerate() {
        let found = &mut buffer[..chunk.len()];
        match file.read_exact_at(found, (number * BUFFER_BYTES) as u64) {
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error),
            Ok(()) if found == chunk => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

/// The steps are ordered so that `recovery::judge` can tell how far a crash let them get.
pub fn overwrite(file: &File, old: &[u8], new: &[u8]) -> io::Result<()> {
    let result = write_steps(file, old.len(), new);
    if result.is_err() {
        // A full disk: put back what was there, so that the agent is not left with half a file until the next pass.
        let _ = file.write_all_at(old, 0);
        let _ = file.set_len(old.len() as u64);
    }
    result
}

fn write_steps(file: &File, old_length: usize, new: &[u8]) -> io::Result<()> {
    let (over_old, beyond_old) = new.split_at(new.len().min(old_length));
    file.write_all_at(beyond_old, old_length as u64)?;
    reached("extended");
    file.write_all_at(over_old, 0)?;
    reached("written");
    let padding = vec![b'\n'; (old_length - over_old.len()).min(BUFFER_BYTES)];
    for start in (over_old.len()..old_length).step_by(BUFFER_BYTES) {
        file.write_all_at(&padding[..padding.len().min(old_length - start)], start as u64)?;
    }
    reached("padded");
    file.set_len(new.len() as u64)?;
    reached("truncated");
    Ok(())
}
