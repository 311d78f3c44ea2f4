//! Replacing a file's content so that neither another writer nor a crash costs a line.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::journal::{Entry, Operation, Unusable};
use super::read::{self, open_without_blocking};
use super::recovery::{self, Left};
use super::sys::{Lease, Refusal};
use super::{Doing, WriteError, holders, in_place, make_private_folder, reached, renamed};

/// An agent's write keeps the file open for well under these pauses added up.
const LEASE_TRIES: u32 = 25;
const LEASE_PAUSE: Duration = Duration::from_millis(4);
/// Past this, the oldest snapshots of other files go.
const SNAPSHOTS_BYTES: u64 = 256 << 20;

/// Which promise a commit could keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Leased,
    Renamed,
}

#[derive(Debug)]
pub enum Recovered {
    NothingToDo,
    RolledForward,
    /// The file was left as it is, and the journal kept under this name.
    SetAside(PathBuf),
}

/// Where one file's journal, snapshot and lock are.
pub struct Records {
    file: PathBuf,
    stem: PathBuf,
}

impl Records {
    /// `file` has had its links followed.
    pub fn of(state_folder: &Path, file: &Path) -> Self {
        let name = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(file.as_os_str().as_bytes()));
        Self { file: file.to_owned(), stem: state_folder.join("files").join(name) }
    }

    fn journal(&self) -> PathBuf {
        self.stem.with_extension("journal")
    }

    pub fn snapshot(&self) -> PathBuf {
        self.stem.with_extension("snapshot")
    }

    /// A commit is under way, or a crash cut one short.
    pub fn has_journal(&self) -> bool {
        self.journal().exists()
    }

    /// Keeps other passes away from the file. `leases` is false to force the weaker way.
    pub fn lock(self, leases: bool) -> Result<Locked, WriteError> {
        let (path, folder) = (self.stem.with_extension("lock"), self.stem.parent().unwrap_or(&self.stem));
        make_private_folder(folder).doing("make the state folder", folder)?;
        let lock = File::options().append(true).create(true).mode(0o600).open(&path).doing("write", &path)?;
        match lock.try_lock() {
            Ok(()) => Ok(Locked { records: self, leases, lock }),
            Err(TryLockError::WouldBlock) => Err(WriteError::Busy("being condensed by another pass".to_owned())),
            Err(TryLockError::Error(error)) => Err(error).doing("lock", &path),
        }
    }
}

/// The right to rewrite one file.
pub struct Locked {
    pub records: Records,
    leases: bool,
    lock: File,
}

impl Drop for Locked {
    fn drop(&mut self) {
        // A child that another thread is starting shares the descriptor for a moment, so closing it is not enough.
        let _ = self.lock.unlock();
    }
}

impl Locked {
    fn open(&self, write: bool) -> Result<File, WriteError> {
        let path = &self.records.file;
        match open_without_blocking(File::options().read(true).write(write), libc::O_NOFOLLOW, path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(WriteError::Changed),
            opened => opened.doing("write", path),
        }
    }

    /// `None` where leases cannot be had.
    fn lease<'a>(&self, file: &'a File) -> Result<Option<Lease<'a>>, WriteError> {
        for _ in (0..LEASE_TRIES).filter(|_| self.leases) {
            match Lease::take(file) {
                Ok(lease) => return Ok(Some(lease)),
                Err(Refusal::Unsupported) => return Ok(None),
                Err(Refusal::InUse) => std::thread::sleep(LEASE_PAUSE),
            }
        }
        if self.leases { Err(WriteError::Busy(holders::held_open(&self.records.file))) } else { Ok(None) }
    }

    /// Fails now if a commit would, before an engine is paid or the archive touched.
    pub fn check_writable(&self) -> Result<(), WriteError> {
        let path = &self.records.file;
        rustix::fs::access(path, rustix::fs::Access::WRITE_OK).map_err(io::Error::from).doing("write", path)?;
        self.lease(&self.open(false)?).map(drop)
    }

    /// Makes the file `after`, if it still holds exactly `before`, and keeps both for `undo`.
    pub fn replace(&self, operation: Operation, before: &[u8], after: &[u8]) -> Result<Way, WriteError> {
        self.commit(&Entry { operation, before, found: None, after })
    }

    fn commit(&self, entry: &Entry) -> Result<Way, WriteError> {
        let (path, journal) = (&self.records.file, self.records.journal());
        entry.write(&journal, path).doing("write the journal", &journal)?;
        reached("journalled");
        let result = self.write(entry);
        if result.is_ok() {
            reached("synced");
            // The file is written. A journal that stays is retired by the next pass.
            self.retire().unwrap_or_else(|error| tracing::warn!("{error}"));
        } else if entry.found.is_none() && self.is_untouched(entry, &result) {
            let _ = fs::remove_file(&journal);
        }
        result
    }

    fn is_untouched(&self, entry: &Entry, result: &Result<Way, WriteError>) -> bool {
        let holds_old = || {
            read::read(&self.records.file, usize::MAX)
                .is_ok_and(|now| recovery::judge(entry.before, entry.after, &now) == Left::Untouched)
        };
        !matches!(result, Err(WriteError::Io { .. })) || holds_old()
    }

    fn write(&self, entry: &Entry) -> Result<Way, WriteError> {
        let (path, file) = (&self.records.file, self.open(true)?);
        let Some(lease) = self.lease(&file)? else {
            return renamed::replace(&file, path, entry, &self.records.stem.with_extension("late"))
                .map(|()| Way::Renamed);
        };
        reached("leased");
        if !in_place::is_unchanged(&file, path, entry.expected()).doing("read", path)? || !lease.is_undisturbed() {
            return Err(WriteError::Changed);
        }
        in_place::overwrite(&file, entry.expected(), entry.after).doing("write", path)?;
        drop(lease);
        file.sync_data().doing("sync", path).map(|()| Way::Leased)
    }

    fn retire(&self) -> Result<(), WriteError> {
        let snapshot = self.records.snapshot();
        fs::rename(self.records.journal(), &snapshot).doing("keep the snapshot", &snapshot)?;
        if snapshot.metadata().is_ok_and(|found| is_worth_pruning_after(found.len())) {
            prune_snapshots(&snapshot, SNAPSHOTS_BYTES);
        }
        Ok(())
    }

    /// Finishes or forgets a commit that a crash cut short.
    pub fn recover(&self) -> Result<Recovered, WriteError> {
        let (path, journal) = (&self.records.file, self.records.journal());
        let bytes = match fs::read(&journal) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Recovered::NothingToDo),
            read => read.doing("read the journal", &journal)?,
        };
        let entry = match Entry::parse(&bytes) {
            Ok(entry) => entry,
            Err(Unusable::Damaged) => return self.set_aside(),
            Err(later) => return Err(io::Error::other(format!("it {later}"))).doing("use the journal", &journal),
        };
        // Without this, a writer caught between truncating and writing would make the file unrecognisable.
        if path.exists() {
            self.lease(&self.open(false)?)?;
        }
        let Ok(current) = read::read(path, usize::MAX) else { return self.set_aside() };
        let later = match recovery::judge(entry.expected(), entry.after, &current) {
            Left::Untouched if entry.found.is_none() => {
                return fs::remove_file(&journal)
                    .doing("remove the journal", &journal)
                    .map(|()| Recovered::NothingToDo);
            }
            Left::Untouched => &current[entry.expected().len()..],
            Left::Torn { later } => later,
            Left::Finished => return self.retire().map(|()| Recovered::NothingToDo),
            Left::Unrecognisable => return self.set_aside(),
        };
        let (before, after) = ([entry.before, later].concat(), [entry.after, later].concat());
        self.commit(&Entry { operation: entry.operation, before: &before, found: Some(&current), after: &after })?;
        Ok(Recovered::RolledForward)
    }

    fn set_aside(&self) -> Result<Recovered, WriteError> {
        let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let kept = self.records.stem.with_extension(format!("{}.kept", now.as_millis()));
        fs::rename(self.records.journal(), &kept).doing("keep the journal as", &kept)?;
        Ok(Recovered::SetAside(kept))
    }
}

/// Listing every snapshot costs more than a small pass does, so only about one in sixteen of those does it.
fn is_worth_pruning_after(snapshot_bytes: u64) -> bool {
    snapshot_bytes > 1 << 20 || snapshot_bytes.is_multiple_of(16)
}

/// Removes the oldest snapshots beside `newest` until the rest take at most `limit` bytes.
fn prune_snapshots(newest: &Path, limit: u64) {
    let listed = newest.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    let others =
        listed.map(|entry| entry.path()).filter(|path| path != newest && path.extension() == newest.extension());
    let dated = |path: PathBuf| path.metadata().and_then(|found| Ok((found.modified()?, found.len(), path))).ok();
    let mut others: Vec<_> = others.filter_map(dated).collect();
    others.sort();
    let mut total = 0;
    for (_, bytes, path) in others.into_iter().rev() {
        total += bytes;
        if total > limit {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_large_snapshot_prunes_and_some_small_ones() {
        assert_eq!([15, 16, 1_048_575, 1_048_577].map(is_worth_pruning_after), [false, true, false, true]);
    }

    #[test]
    fn only_the_oldest_snapshots_are_pruned() {
        let folder = tempfile::tempdir().unwrap();
        let names = ["old.journal", "old.snapshot", "middle.snapshot", "late.snapshot", "newest.snapshot"];
        for (second, name) in names.into_iter().enumerate() {
            fs::write(folder.path().join(name), [0; 10]).unwrap();
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(second as u64);
            File::open(folder.path().join(name)).unwrap().set_modified(time).unwrap();
        }
        prune_snapshots(&folder.path().join("newest.snapshot"), 20);
        assert_eq!(names.map(|name| folder.path().join(name).exists()), [true, false, true, true, true]);
    }
}
