//! Replacing a file's content so that neither another writer nor a crash costs a line.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::disk::{make_private_folder, open_lock, reached, sync};
use super::error::{Doing, WriteError};
use super::journal::{Journal, Operation, Step, Unusable};
use super::read::{self, open_without_blocking};
use super::records::Records;
use super::recovery::{self, Left};
use super::sys::{Lease, Refusal};
use super::{holders, in_place, renamed};
use crate::config::rules::folder_of;

/// An agent's write keeps the file open for well under these pauses added up.
const LEASE_TRIES: u32 = 25;
const LEASE_PAUSE: Duration = Duration::from_millis(4);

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
    /// The archive no longer holds what was leaving, so the file is as it was before.
    RolledBack,
    /// The file was left as it is, and the journal kept under this name.
    SetAside(PathBuf),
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
    /// Keeps other passes away from the file. `leases` is false to force the weaker way.
    pub fn take(records: Records, leases: bool) -> Result<Self, WriteError> {
        let (path, folder) = (records.stem.with_extension("lock"), folder_of(&records.stem));
        make_private_folder(folder).doing("make the state folder", folder)?;
        let lock = open_lock(&path).doing("write", &path)?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { records, leases, lock }),
            Err(TryLockError::WouldBlock) => Err(WriteError::Busy("being condensed by another pass".to_owned())),
            Err(TryLockError::Error(error)) => Err(error).doing("lock", &path),
        }
    }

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

    /// Makes the file `after`, and but for an edit keeps both versions for `undo`. At the last moment the file must still
    /// hold exactly `before`, and `is_safe` must agree.
    pub fn replace(
        &self,
        operation: Operation,
        before: &[u8],
        after: &[u8],
        is_safe: &dyn Fn() -> bool,
    ) -> Result<Way, WriteError> {
        let step = operation.shrinks().then(|| self.records.next_pass());
        self.commit(&Journal { operation, step, before, found: None, after }, is_safe)
    }

    /// As `replace`, for a rewrite that knows its step.
    pub fn commit(&self, entry: &Journal, is_safe: &dyn Fn() -> bool) -> Result<Way, WriteError> {
        let (path, journal) = (&self.records.file, self.records.journal());
        // Agents do not sync, and a journal can explain only a file that the disk once held.
        sync(&self.open(false)?, path).doing("sync", path)?;
        entry.write(&journal, path).doing("write the journal", &journal)?;
        reached("journalled");
        let result = self.write(entry, is_safe);
        if result.is_ok() {
            reached("released");
            // The file is written. A journal that stays is retired by the next pass.
            self.retire(entry.operation).unwrap_or_else(|error| tracing::warn!("{error}"));
        } else if entry.found.is_none() && self.is_untouched(entry, &result) {
            let _ = self.records.forget();
        }
        result
    }

    fn retire(&self, operation: Operation) -> Result<(), WriteError> {
        match operation {
            Operation::Edit => self.records.forget().doing("remove the journal", &self.records.journal()),
            _ => self.records.retire(),
        }
    }

    fn is_untouched(&self, entry: &Journal, result: &Result<Way, WriteError>) -> bool {
        let holds_old = || {
            read::read(&self.records.file, usize::MAX)
                .is_ok_and(|now| recovery::judge(entry.before, entry.after, &now) == Left::Untouched)
        };
        !matches!(result, Err(WriteError::Io { .. })) || holds_old()
    }

    fn write(&self, entry: &Journal, is_safe: &dyn Fn() -> bool) -> Result<Way, WriteError> {
        let (path, file) = (&self.records.file, self.open(true)?);
        let Some(lease) = self.lease(&file)? else {
            return renamed::replace(&file, path, entry, is_safe, &self.records.stem.with_extension("late"))
                .map(|()| Way::Renamed);
        };
        reached("leased");
        let is_unchanged = in_place::is_unchanged(&file, path, entry.expected()).doing("read", path)?;
        if !(is_unchanged && is_safe() && lease.is_undisturbed()) {
            return Err(WriteError::Changed);
        }
        // The lease lasts through the last sync: an append before it would land in a block whose size is still in doubt.
        in_place::overwrite(&file, path, entry.expected(), entry.after).doing("write", path).map(|()| Way::Leased)
    }

    /// Makes a journal that was set aside the file's journal again.
    pub fn reopen(&self, set_aside: &Path) -> Result<(), WriteError> {
        fs::rename(set_aside, self.records.journal()).doing("use the journal", set_aside)
    }

    /// Finishes, reverses or forgets a commit that a crash cut short. `is_archived` says whether the archive holds what
    /// leaves between two versions of the file.
    pub fn recover(&self, is_archived: &dyn Fn(&[u8], &[u8]) -> bool) -> Result<Recovered, WriteError> {
        let (path, journal) = (&self.records.file, self.records.journal());
        let set_aside = || self.records.set_aside().map(Recovered::SetAside);
        let bytes = match fs::read(&journal) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Recovered::NothingToDo),
            read => read.doing("read the journal", &journal)?,
        };
        let entry = match Journal::parse(&bytes) {
            Ok(entry) => entry,
            Err(Unusable::Damaged) => return set_aside(),
            Err(later) => return Err(io::Error::other(format!("it {later}"))).doing("use the journal", &journal),
        };
        if path.exists() {
            let file = self.open(false)?;
            // Without this, a writer caught between truncating and writing would make the file unrecognisable.
            self.lease(&file)?;
            // A process that was killed may have finished its write without syncing it.
            sync(&file, path).doing("sync", path)?;
        }
        let Ok(current) = read::read(path, usize::MAX) else { return set_aside() };
        let later = match recovery::judge(entry.expected(), entry.after, &current) {
            Left::Untouched if entry.found.is_none() => {
                return self.records.forget().doing("remove the journal", &journal).map(|()| Recovered::NothingToDo);
            }
            Left::Untouched => current[entry.expected().len()..].to_vec(),
            Left::Torn { later } => later,
            Left::Finished => return self.retire(entry.operation).map(|()| Recovered::NothingToDo),
            Left::Unrecognisable => return set_aside(),
        };
        let (before, after) = ([entry.before, &later].concat(), [entry.after, &later].concat());
        let forward = Journal { before: &before, found: Some(&current), after: &after, ..entry };
        let is_safe = || entry.operation != Operation::Condense || is_archived(&before, &after);
        if is_safe() {
            return self.commit(&forward, &is_safe).map(|_| Recovered::RolledForward);
        }
        // What is rolled back never became a snapshot, so no pass comes or goes.
        let last = entry.step.map(|step| step.reversed().last_in_effect());
        let step = last.map(|last| Step::Undo { from: last, to: last });
        let back = Journal { operation: entry.operation.opposite(), step, before: &after, after: &before, ..forward };
        self.commit(&back, &|| true).map(|_| Recovered::RolledBack)
    }
}
