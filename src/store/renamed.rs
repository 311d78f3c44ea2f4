//! The weaker way to commit, where there are no leases: wait for quiet, check again, rename, and carry over what
//! reached the displaced file late.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

use super::disk::{STAGED_PREFIX, keep_owner, reached, sync, sync_folder_of};
use super::error::{Doing, WriteError};
use super::holders;
use super::in_place::is_unchanged;
use super::journal::Journal;
use crate::config::rules::folder_of;

const QUIET: Duration = Duration::from_millis(500);
/// The displaced file is watched until it has been still for this long, but for no more than `MOST_LOOKS` of them.
const STILL: Duration = Duration::from_millis(100);
const MOST_LOOKS: usize = 50;

/// Late bytes that the new file will not take go to `spare`.
pub fn replace(
    displaced: &File,
    path: &Path,
    entry: &Journal,
    is_safe: &dyn Fn() -> bool,
    spare: &Path,
) -> Result<(), WriteError> {
    let (old, new) = (entry.expected(), entry.after);
    let metadata = displaced.metadata().doing("read", path)?;
    if metadata.nlink() > 1 {
        let why = "it has other hard links, which a rename would leave behind, and no lease can be had on it";
        return Err(io::Error::other(why)).doing("replace", path);
    }
    let folder = folder_of(path);
    let mut replacement =
        tempfile::Builder::new().prefix(STAGED_PREFIX).tempfile_in(folder).doing("write in", folder)?;
    keep_owner(replacement.as_file(), &metadata).doing("keep the owner and group of", path)?;
    replacement.as_file().set_permissions(metadata.permissions()).doing("keep the permissions of", path)?;
    replacement
        .write_all(new)
        .and_then(|()| sync(replacement.as_file(), replacement.path()))
        .doing("write in", folder)?;

    let since_last_write = metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default();
    std::thread::sleep(QUIET.saturating_sub(since_last_write));
    if !holders::of(path).is_empty() {
        return Err(WriteError::Busy(holders::held_open(path)));
    }
    if !is_safe() || !is_unchanged(displaced, path, old).doing("read", path)? {
        return Err(WriteError::Changed);
    }
    replacement.persist(path).map_err(|failed| failed.error).doing("replace", path)?;
    reached("renamed");

    // The name comes first, since others may already be writing to the new file and syncing it.
    let named = sync_folder_of(path);
    carry_over(displaced, old.len(), path, spare).and(named).doing("finish replacing", path)
}

fn carry_over(mut displaced: &File, from: usize, path: &Path, spare: &Path) -> io::Result<()> {
    let append = |path: &Path, create: bool, late: &[u8]| {
        let mut file = File::options().append(true).create(create).mode(0o600).open(path)?;
        file.write_all(late).and_then(|()| sync(&file, path))
    };
    displaced.seek(SeekFrom::Start(from as u64))?;
    for _ in 0..MOST_LOOKS {
        std::thread::sleep(STILL);
        let mut late = Vec::new();
        if displaced.read_to_end(&mut late)? == 0 {
            break;
        }
        if let Err(error) = append(path, false, &late) {
            append(spare, true, &late)?;
            return Err(io::Error::new(
                error.kind(),
                format!("{error}, so what was written last is in {}", spare.display()),
            ));
        }
    }
    Ok(())
}
