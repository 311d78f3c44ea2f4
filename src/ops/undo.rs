//! Taking back the last rewrite of a file, which may itself have been an undo.

use super::context::Context;
use super::finish::{Finished, Mode};
use super::git::GitWait;
use super::lock::is_archived;
use super::protection::conflict_in;
use super::save::Saving;
use super::stop::Stop;
use super::trigger::seen;
use crate::config::profiles::Cut;
use crate::config::rules::Rules;
use crate::memory::archive::{Batch, Piece};
use crate::memory::merge::{self, distinct_lines};
use crate::memory::undo::{self, Hindrance};
use crate::store::archive::Archive;
use crate::store::git::Repository;
use crate::store::journal::{Journal, Operation};
use crate::store::read::{self, Unreadable};
use crate::store::state::{Outcome, Report, Seen};
use crate::text::decode;

impl Context {
    pub fn undo(&self, rules: &Rules) -> Finished {
        let mut report = Report::new(&rules.path, Outcome::Undone, "");
        let mut file = Seen { version: read::version(&rules.path), settings: rules.fingerprint, ..Seen::default() };
        match self.take_back(rules) {
            Ok(TakenBack { operation, old_bytes, new, detail }) => {
                (report.old_bytes, report.new_bytes, report.detail) = (Some(old_bytes), Some(new.len()), detail);
                if !operation.is_of_a_transcript() {
                    let text = decode::with_stand_ins(&new);
                    file = seen(&text, read::version(&rules.path), rules);
                    report.over_budget = Some(file.over_budget);
                    report.detail.extend(excess(&text, rules).map(|warning| format!("; {warning}")));
                }
            }
            Err(Stop(outcome, detail)) => (report.outcome, report.detail) = (outcome, detail),
        }
        self.finish(report, file, Mode::default(), None)
    }

    fn take_back(&self, rules: &Rules) -> Result<TakenBack, Stop> {
        rules.path.metadata().map_err(Unreadable::from)?;
        let locked = self.lock(rules, None)?;
        let path = locked.records.snapshot();
        let nothing = |why: String| {
            Stop(Outcome::NothingToUndo, format!("{why}; text that a pass moved is in the file's archive"))
        };
        let bytes = read::read(&path, usize::MAX).map_err(|error| match error {
            Unreadable::Missing => nothing("no pass over this file is on record".to_owned()),
            error => nothing(format!("its snapshot {} is of no use: {error}", path.display())),
        })?;
        let last = Journal::parse(&bytes).map_err(|why| nothing(format!("its snapshot {} {why}", path.display())))?;
        let operation = last.operation;
        let what = if matches!(operation, Operation::Condense | Operation::Transcript) { "pass" } else { "undo" };

        // The archive may have been deleted since the pass that this repeats.
        let archive = (operation == Operation::UndoCondense).then(|| Archive::of(rules, last.before));
        let leaving = archive.as_ref().map(|archive| {
            let leaving = undo::leaving(last.after, last.before, &rules.hints()).into_iter();
            let wanted = leaving.filter(|(_, is_ours)| !is_ours || !archive.path.exists());
            let pieces = wanted.map(|(text, _)| Piece { text, ..Piece::default() }).collect();
            (archive, Batch { staying: vec![last.after], pieces, dropped: "" })
        });
        archive.as_ref().and_then(|archive| GitWait::for_archive(archive, last.after.len())).map_or(Ok(()), Err)?;
        let has_switched = Repository::around(&rules.path).is_some_and(|git| git.has_switched_since(&path));
        let mut already_back = None;
        let saved = Saving { locked: &locked, rules, operation: operation.opposite(), leaving }.run(|current| {
            let why = if operation.is_of_a_transcript() {
                match current.starts_with(last.after) {
                    true => return Ok(merge::take_back(last.before, last.after, current)),
                    false => "it was rewritten since, and merging could break its JSON",
                }
            } else {
                conflict_in(&rules.path, current).map_or(Ok(()), |why| Err(Stop(Outcome::Protected, why)))?;
                let hindrance = match undone(&last, current, rules, has_switched) {
                    Ok(new) => return Ok(new),
                    Err(hindrance) => hindrance,
                };
                already_back = (hindrance == Hindrance::AlreadyBack).then(|| current.to_vec());
                match hindrance {
                    Hindrance::AlreadyBack | Hindrance::Earlier => "a version from before then has taken its place",
                    Hindrance::Another => "another version has taken its place, as on another branch",
                }
            };
            let remedy = format!("go back to that version first, or take the earlier text from {}", path.display());
            Err(Stop(Outcome::Changed, format!("it is no longer the file that the last {what} left: {why}; {remedy}")))
        });
        Ok(match already_back {
            Some(new) => {
                let detail =
                    format!("what the last {what} took out has been written back already, so nothing was changed");
                TakenBack { operation, old_bytes: new.len(), new, detail }
            }
            None => {
                let (old_bytes, new, _) = saved?;
                let detail =
                    format!("took back the last {what} and kept what was written since; undo again to reverse this");
                TakenBack { operation, old_bytes, new, detail }
            }
        })
    }
}

struct TakenBack {
    operation: Operation,
    old_bytes: usize,
    new: Vec<u8>,
    detail: String,
}

/// Branches can be too much alike for their entries to tell them apart. So after a switch, the file must have all that the
/// rewrite added, and its archive all that the rewrite moved.
fn undone(last: &Journal, current: &[u8], rules: &Rules, has_switched: bool) -> Result<Vec<u8>, Hindrance> {
    let merged = undo::take_back(last.before, last.after, current, &rules.hints())?;
    let has_its_work = || {
        distinct_lines([last.after]).is_subset(&distinct_lines([last.before, current]))
            && (last.operation != Operation::Condense || is_archived(rules, last.before, last.after))
    };
    if has_switched && !has_its_work() { Err(Hindrance::Another) } else { Ok(merged) }
}

/// What the owner should know of a file that is large again.
fn excess(text: &str, rules: &Rules) -> Option<String> {
    let limit = rules.profile.limit();
    match rules.profile.cut {
        Cut::End | Cut::Middle if !limit.holds(text) => {
            Some(format!("it is now over its host's limit of {limit}, so the agent does not see all of it"))
        }
        Cut::Refuses if !limit.holds(text) => {
            Some(format!("it is now over its host's limit of {limit}, so the agent cannot add to it"))
        }
        _ => (!rules.budget.holds(text)).then(|| format!("it is now over its budget of {}", rules.budget)),
    }
}
