//! Taking back the last rewrite of a file, which may itself have been an undo.

use jiff::Timestamp;

use super::{Finished, Mode, Passes, Stop, seen};
use crate::config::rules::Rules;
use crate::memory::merge;
use crate::report::{Outcome, Report};
use crate::schedule::backoff::Seen;
use crate::store::archive::{self, Piece};
use crate::store::journal::{Entry, Operation};
use crate::store::read::{self, Unreadable};
use crate::text::decode;

impl Passes<'_> {
    pub fn undo(&self, rules: &Rules) -> Finished {
        let mut report = Report::new(&rules.path, Outcome::Undone, "");
        let mut file = Seen { version: read::version(&rules.path), settings: rules.fingerprint, ..Seen::default() };
        match self.take_back(rules) {
            Ok((operation, old_bytes, new)) => {
                if matches!(operation, Operation::Condense | Operation::UndoCondense) {
                    file = seen(&decode::with_stand_ins(&new), read::version(&rules.path), rules);
                    report.over_budget = Some(file.over_budget);
                }
                let what =
                    if matches!(operation, Operation::Condense | Operation::Transcript) { "pass" } else { "undo" };
                report.detail =
                    format!("took back the last {what} and kept what was written since; undo again to reverse this");
                (report.old_bytes, report.new_bytes) = (Some(old_bytes), Some(new.len()));
            }
            Err(Stop(outcome, detail)) => (report.outcome, report.detail) = (outcome, detail),
        }
        self.finish(report, file, Mode::default(), None)
    }

    fn take_back(&self, rules: &Rules) -> Result<(Operation, usize, Vec<u8>), Stop> {
        rules.path.metadata().map_err(Unreadable::from)?;
        let locked = self.lock(&rules.path)?;
        let path = locked.records.snapshot();
        let nothing = |why: String| {
            Stop(Outcome::NothingToUndo, format!("{why}; text that a pass moved is in the file's archive"))
        };
        let bytes = read::read(&path, usize::MAX).map_err(|error| match error {
            Unreadable::Missing => nothing("no pass over this file is on record".to_owned()),
            error => nothing(format!("its snapshot {} is of no use: {error}", path.display())),
        })?;
        let last = Entry::parse(&bytes).map_err(|why| nothing(format!("its snapshot {} {why}", path.display())))?;

        let (old_bytes, new, _) = self.rewrite(&locked, rules, last.operation.opposite(), |current| {
            let is_transcript = matches!(last.operation, Operation::Transcript | Operation::UndoTranscript);
            if is_transcript && !current.starts_with(last.after) {
                let detail = format!(
                    "it was rewritten since, and merging could break its JSON; the original is in {}",
                    path.display()
                );
                return Err(Stop(Outcome::Changed, detail));
            }
            let new = merge::take_back(last.before, last.after, current);
            if last.operation == Operation::UndoCondense {
                // The archive may have been deleted since the pass that this repeats.
                let leaving = merge::removed(current, &new)
                    .into_iter()
                    .map(|range| Piece { text: &current[range], ..Piece::default() });
                archive::append(rules, &leaving.collect::<Vec<_>>(), "", Timestamp::now())?;
            }
            Ok(new)
        })?;
        Ok((last.operation, old_bytes, new))
    }
}
