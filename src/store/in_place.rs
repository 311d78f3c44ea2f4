//! Rewriting a file where it is, while a lease holds every other opener back.

use std::fs::File;
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use super::disk::{reached, sync};

const BUFFER_BYTES: usize = 1 << 20;

/// Whether `path` still names this file, and the file holds exactly `expected`.
pub fn is_unchanged(file: &File, path: &Path, expected: &[u8]) -> io::Result<bool> {
    Ok(is_named(file, path) && file.metadata()?.len() == expected.len() as u64 && holds_at(file, 0, expected)?)
}

pub fn is_named(file: &File, path: &Path) -> bool {
    let identities =
        [file.metadata(), path.symlink_metadata()].map(|found| found.map(|found| (found.dev(), found.ino())));
    matches!(identities, [Ok(open), Ok(named)] if open == named)
}

pub fn holds_at(file: &File, from: u64, expected: &[u8]) -> io::Result<bool> {
    let mut buffer = vec![0; expected.len().min(BUFFER_BYTES)];
    for (number, chunk) in expected.chunks(BUFFER_BYTES).enumerate() {
        let found = &mut buffer[..chunk.len()];
        match file.read_exact_at(found, from + (number * BUFFER_BYTES) as u64) {
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error),
            Ok(()) if found == chunk => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

/// `old` is on the disk. The steps and their syncs are ordered so that `recovery::judge` can tell what any crash left.
pub fn overwrite(file: &File, path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    let result = write_steps(file, path, old.len(), new);
    if result.as_ref().is_err_and(|error| error.kind() != io::ErrorKind::Interrupted) {
        // A full disk: put back what was there, so that the agent is not left with half a file until the next pass.
        let _ = file.write_all_at(old, 0);
        let _ = file.set_len(old.len() as u64);
        let _ = sync(file, path);
    }
    result
}

fn write_steps(file: &File, path: &Path, old_length: usize, new: &[u8]) -> io::Result<()> {
    let (over_old, beyond_old) = new.split_at(new.len().min(old_length));
    if !beyond_old.is_empty() {
        // In one step, so that a crash leaves one of two sizes, and whatever follows that size is someone else's.
        file.set_len(new.len() as u64)?;
        reached("lengthened");
        file.write_all_at(beyond_old, old_length as u64)?;
        // Some file systems report a full disk only now, while the old content is still whole.
        sync(file, path)?;
    }
    reached("extended");
    file.write_all_at(over_old, 0)?;
    reached("written");
    let padding = vec![b'\n'; (old_length - over_old.len()).min(BUFFER_BYTES)];
    for start in (over_old.len()..old_length).step_by(BUFFER_BYTES) {
        file.write_all_at(&padding[..padding.len().min(old_length - start)], start as u64)?;
    }
    // Otherwise the new size could reach the disk before the content does.
    sync(file, path)?;
    reached("padded");
    if new.len() < old_length {
        // The kernel takes a lease away from a holder that keeps an opener waiting for 45 seconds.
        if file.metadata()?.len() != old_length as u64 {
            return Err(io::Error::new(io::ErrorKind::Interrupted, "the disk stalled until another writer was let in"));
        }
        file.set_len(new.len() as u64)?;
        reached("truncated");
        sync(file, path)?;
    }
    Ok(())
}
