//! Taking back the last rewrite of a file, which may itself have been an undo, or its last few passes.

use std::num::NonZeroU32;
use std::path::Path;

use super::context::Context;
use super::finish::{Finished, Mode};
use super::git::GitWait;
use super::history::{self, Snapshot};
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
use crate::store::journal::{Journal, Operation, Step};
use crate::store::read::{self, Unreadable};
use crate::store::state::{Outcome, Report, Seen};
use crate::text::decode;
use crate::text::size::Measured;

impl Context {
    /// `back` is a number of passes. Without it, an undo is taken back too.
    pub fn undo(&self, rules: &Rules, back: Option<NonZeroU32>) -> Finished {
        let mut report = Report::new(&rules.path, Outcome::Undone, "");
        let mut file = Seen { version: read::version(&rules.path), settings: rules.fingerprint, ..Seen::default() };
        match self.take_back(rules, back) {
            Ok(TakenBack { operation, old, new, detail }) => {
                (report.old_bytes, report.new_bytes, report.detail) = (Some(old.len()), Some(new.len()), detail);
                if !operation.is_of_a_transcript() {
                    let text = decode::with_stand_ins(&new);
                    file = seen(&text, read::version(&rules.path), rules);
                    report.over_budget = Some(file.over_budget);
                    report.size = Measured::between(
                        &rules.counted(&decode::with_stand_ins(&old)),
                        &rules.counted(&text),
                        rules.budget,
                    );
                    report.detail.extend(excess(&text, rules).map(|warning| format!("; {warning}")));
                }
            }
            Err(Stop(outcome, detail)) => (report.outcome, report.detail) = (outcome, detail),
        }
        self.finish(report, file, Mode::default(), None)
    }

    fn take_back(&self, rules: &Rules, back: Option<NonZeroU32>) -> Result<TakenBack, Stop> {
        rules.path.metadata().map_err(Unreadable::from)?;
        let locked = self.lock(rules, None)?;
        let records = &locked.records;
        let paths = back.map_or_else(|| Ok(vec![records.snapshot()]), |count| history::last_passes(records, count));
        let paths = paths.map_err(nothing)?;
        let snapshot = Snapshot::read(&paths[0]).map_err(nothing)?;
        let last = snapshot.rewrite().map_err(nothing)?;
        let operation = last.operation;
        let step = match (back, last.step) {
            (Some(count), Some(Step::Pass(from))) => Some(Step::Undo { from, to: from.saturating_sub(count.get()) }),
            // No pass on record stands behind this undo, so its reversal counts as a new one.
            (_, Some(Step::Undo { from, to })) if from == to => None,
            (_, step) => step.map(Step::reversed),
        };
        let what = match step {
            _ if !operation.shrinks() => "undo".to_owned(),
            Some(Step::Undo { from, to }) if from.saturating_sub(to) > 1 => format!("{} passes", from - to),
            _ => "pass".to_owned(),
        };

        // The archive may have been deleted since the pass that this repeats.
        let archive = (operation == Operation::UndoCondense).then(|| Archive::of(rules, last.before));
        let leaving = archive.as_ref().map(|archive| {
            let leaving = undo::leaving(last.after, last.before, &rules.hints()).into_iter();
            let wanted = leaving.filter(|(_, is_ours)| !is_ours || !archive.path.exists());
            let pieces = wanted.map(|(text, _)| Piece { text, ..Piece::default() }).collect();
            (archive, Batch { staying: vec![last.after], pieces, dropped: "" })
        });
        archive.as_ref().and_then(|archive| GitWait::for_archive(archive, last.after.len())).map_or(Ok(()), Err)?;
        let (mut old, mut is_back_already) = (Vec::new(), false);
        let saving = Saving { locked: &locked, rules, operation: operation.opposite(), leaving };
        let saved = saving.run_as(step, |current| {
            if !operation.is_of_a_transcript() {
                conflict_in(&rules.path, current).map_or(Ok(()), |why| Err(Stop(Outcome::Protected, why)))?;
            }
            let mut rewinding = Rewinding { rules, current, new: None, rewrites: 0, bytes: 0 };
            rewinding.take_back(&last, &paths[0])?;
            for path in &paths[1..] {
                let earlier = Snapshot::read(path).map_err(nothing)?;
                rewinding.take_back(&earlier.rewrite().map_err(nothing)?, path)?;
            }
            (old, is_back_already) = (current.to_vec(), rewinding.new.is_none());
            rewinding.new.ok_or(Stop(Outcome::Changed, String::new()))
        });
        if is_back_already {
            let detail = format!("what the last {what} took out has been written back already, so nothing was changed");
            return Ok(TakenBack { operation, new: old.clone(), old, detail });
        }
        let again = if back.is_some() { "undo without `--back`" } else { "undo again" };
        let detail = format!("took back the last {what} and kept what was written since; {again} to reverse this");
        Ok(TakenBack { operation, old, new: saved?.1, detail })
    }
}

fn nothing(why: String) -> Stop {
    Stop(Outcome::NothingToUndo, format!("{why}; text that a pass moved is in the file's archive"))
}

struct TakenBack {
    operation: Operation,
    old: Vec<u8>,
    new: Vec<u8>,
    detail: String,
}

/// A file's content as one rewrite after another is taken out of it, the last first. Nothing is written.
struct Rewinding<'a> {
    rules: &'a Rules,
    current: &'a [u8],
    /// `None` while all that the rewrites took out was back already.
    new: Option<Vec<u8>>,
    /// How many have been taken back so far, and the size of what they rewrote.
    rewrites: usize,
    bytes: usize,
}

impl Rewinding<'_> {
    fn take_back(&mut self, rewrite: &Journal, snapshot: &Path) -> Result<(), Stop> {
        let content = self.new.as_deref().unwrap_or(self.current);
        let undone = if !rewrite.operation.is_of_a_transcript() {
            match self.merged(rewrite, snapshot, content) {
                Ok(new) => Ok(Some(new)),
                Err(Hindrance::AlreadyBack) => Ok(None),
                Err(Hindrance::Earlier) => Err("a version from before then has taken its place"),
                Err(Hindrance::Another) => Err("another version has taken its place, as on another branch"),
            }
        } else if content.starts_with(rewrite.after) {
            Ok(Some(merge::take_back(rewrite.before, rewrite.after, content)))
        } else {
            Err("it was rewritten since, and merging could break its JSON")
        };
        self.new = undone.map_err(|why| self.refusal(rewrite, snapshot, why))?.or(self.new.take());
        (self.rewrites, self.bytes) = (self.rewrites + 1, self.bytes + rewrite.before.len());
        Ok(())
    }

    /// Branches can be too much alike for their entries to tell them apart. So after a switch, the file must have all that
    /// the rewrite added, and its archive all that the rewrite moved.
    fn merged(&self, rewrite: &Journal, snapshot: &Path, content: &[u8]) -> Result<Vec<u8>, Hindrance> {
        let (rules, &Journal { operation, before, after, .. }) = (self.rules, rewrite);
        let merged = undo::take_back(before, after, content, &rules.hints())?;
        let has_switched = Repository::around(&rules.path).is_some_and(|git| git.has_switched_since(snapshot));
        let has_its_work = || {
            distinct_lines([after]).is_subset(&distinct_lines([before, content]))
                && (operation != Operation::Condense || is_archived(rules, before, after, self.bytes))
        };
        if has_switched && !has_its_work() { Err(Hindrance::Another) } else { Ok(merged) }
    }

    fn refusal(&self, rewrite: &Journal, snapshot: &Path, why: &str) -> Stop {
        let (which, remedy) = match self.rewrites {
            0 if rewrite.operation.shrinks() => {
                ("the last pass".to_owned(), "go back to that version first".to_owned())
            }
            0 => ("the last undo".to_owned(), "go back to that version first".to_owned()),
            later => (
                format!("the pass before the last {}", if later == 1 { "one".to_owned() } else { later.to_string() }),
                format!("nothing was changed: use `--back {later}`"),
            ),
        };
        let remedy = format!("{remedy}, or take the earlier text from {}", snapshot.display());
        Stop(Outcome::Changed, format!("it is no longer the file that {which} left: {why}; {remedy}"))
    }
}

/// What the owner should know of a file that is large again.
pub(super) fn excess(text: &str, rules: &Rules) -> Option<String> {
    let limit = rules.profile.limit();
    match rules.profile.cut {
        Cut::End | Cut::Middle if !limit.holds(text) => {
            Some(format!("it is now over its host's limit of {limit}, so the agent does not see all of it"))
        }
        Cut::Refuses if !limit.holds(text) => {
            Some(format!("it is now over its host's limit of {limit}, so the agent cannot add to it"))
        }
        _ => (!rules.holds(text)).then(|| format!("it is now over its budget of {}", rules.budget)),
    }
}
