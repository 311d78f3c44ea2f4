//! Getting a rewrite onto the disk while others may be writing: archive first, then the file.

use jiff::Timestamp;

use super::stop::Stop;
use crate::config::rules::Rules;
use crate::memory::archive::Batch;
use crate::store::archive::{Archive, Receipt};
use crate::store::commit::{Locked, Way};
use crate::store::git::Repository;
use crate::store::journal::{Journal, Operation, Step};
use crate::store::{WriteError, host_lock, read};

/// How often a commit starts again because someone wrote between its read and its lease.
const TRIES: usize = 6;

/// One rewrite of a file, whose content it is made from anew at each try.
pub(super) struct Saving<'a> {
    pub locked: &'a Locked,
    pub rules: &'a Rules,
    pub operation: Operation,
    /// What leaves the file, and where it goes.
    pub leaving: Option<(&'a Archive<'a>, Batch<'a>)>,
}

impl Saving<'_> {
    /// Reads the file and replaces it with what `change` makes of it. Returns the old size and the new content.
    pub fn run(&self, change: impl FnMut(&[u8]) -> Result<Vec<u8>, Stop>) -> Result<(usize, Vec<u8>, Way), Stop> {
        self.run_as(None, change)
    }

    /// An undo gives its step. Without one, what shrinks the file is its next pass.
    pub fn run_as(
        &self,
        step: Option<Step>,
        mut change: impl FnMut(&[u8]) -> Result<Vec<u8>, Stop>,
    ) -> Result<(usize, Vec<u8>, Way), Stop> {
        let _host_lock = host_lock::take(&self.rules.named, &self.rules.profile)?;
        let repository = Repository::around(&self.rules.path);
        let operation = || repository.as_ref().and_then(Repository::operation);
        let mut receipt = None;
        for _ in 0..TRIES {
            let under_way = operation();
            let current = read::read(&self.rules.path, usize::MAX)?;
            let new = change(&current)?;
            let written = self.archive(&mut receipt).and_then(|()| {
                let is_safe = || receipt.as_ref().is_none_or(Receipt::holds) && operation() == under_way;
                let journal = Journal { operation: self.operation, step, before: &current, found: None, after: &new };
                match step {
                    Some(_) => self.locked.commit(&journal, &is_safe),
                    None => self.locked.replace(self.operation, &current, &new, &is_safe),
                }
            });
            if !matches!(written, Err(WriteError::Changed)) {
                let way = written?;
                // Git restores files one by one, so it may have passed over this one and be about to reach the archive.
                repository.inspect(Repository::wait_until_idle);
                self.archive_again(receipt, &new);
                return Ok((current.len(), new, way));
            }
        }
        Err(WriteError::Changed.into())
    }

    /// For an archive that was put back just after the file was written, while the file was not.
    fn archive_again<'s>(&'s self, mut receipt: Option<Receipt<'s>>, written: &[u8]) {
        let is_as_written = || read::read(&self.rules.path, usize::MAX).is_ok_and(|now| now.starts_with(written));
        if receipt.as_ref().is_some_and(|receipt| !receipt.holds())
            && is_as_written()
            && let Err(error) = self.archive(&mut receipt)
        {
            let file = self.rules.path.display();
            tracing::warn!(
                "the archive of {file} lost what was just moved ({error}); `memcondense undo` brings it back"
            );
        }
    }

    /// Makes sure that the archive holds what is leaving.
    fn archive<'s>(&'s self, receipt: &mut Option<Receipt<'s>>) -> Result<(), WriteError> {
        // A receipt that no longer holds goes first, and its lock with it.
        *receipt = receipt.take().filter(Receipt::holds);
        if let Some((archive, batch)) = self.leaving.as_ref().filter(|_| receipt.is_none()) {
            *receipt = Some(archive.append(batch, Timestamp::now())?);
        }
        Ok(())
    }
}
