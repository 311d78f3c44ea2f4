//! Getting a rewrite onto the disk while others may be writing: archive first, then the file.

use jiff::Timestamp;

use super::{Passes, Stop};
use crate::config::rules::Rules;
use crate::memory::plan::Moved;
use crate::memory::rebuild::Rewrite;
use crate::memory::splice;
use crate::report::Outcome;
use crate::store::archive::{self, Piece};
use crate::store::commit::{Locked, Way};
use crate::store::journal::Operation;
use crate::store::{WriteError, host_lock, read};

/// How often a commit starts again because someone wrote between its read and its lease.
const TRIES: usize = 6;

impl Passes<'_> {
    /// Reads the file and replaces it with what `change` makes of it. Returns the old size and the new content.
    pub(super) fn rewrite(
        &self,
        locked: &Locked,
        rules: &Rules,
        operation: Operation,
        mut change: impl FnMut(&[u8]) -> Result<Vec<u8>, Stop>,
    ) -> Result<(usize, Vec<u8>, Way), Stop> {
        let _host_lock = host_lock::take(&rules.named, &rules.profile)?;
        for _ in 0..TRIES {
            let current = read::read(&rules.path, usize::MAX)?;
            let new = change(&current)?;
            match locked.replace(operation, &current, &new) {
                Err(WriteError::Changed) => {}
                result => return Ok((current.len(), new, result?)),
            }
        }
        Err(WriteError::Changed.into())
    }

    /// `planned_on` is the content that the rewrite was made for.
    pub(super) fn save(
        &self,
        locked: &Locked,
        rules: &Rules,
        planned_on: &[u8],
        rewrite: &Rewrite,
    ) -> Result<(usize, Vec<u8>, Way), Stop> {
        let mut is_archived = false;
        self.rewrite(locked, rules, Operation::Condense, |current| {
            let edited = || {
                Stop(
                    Outcome::Changed,
                    "the text to be moved was edited during the pass, so it was left alone".to_owned(),
                )
            };
            let new = splice::apply_to_current(planned_on, &rewrite.splices, current).ok_or_else(edited)?;
            if !std::mem::replace(&mut is_archived, true) {
                let piece = |moved: &Moved| Piece {
                    under: moved.under.iter().map(|line| &planned_on[line.clone()]).collect(),
                    is_heading: moved.is_heading,
                    text: &planned_on[moved.text.clone()],
                };
                archive::append(
                    rules,
                    &rewrite.moved.iter().map(piece).collect::<Vec<_>>(),
                    &rewrite.dropped,
                    Timestamp::now(),
                )?;
            }
            Ok(new)
        })
    }
}
