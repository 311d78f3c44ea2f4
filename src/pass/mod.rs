//! One pass over one file: read, lay out, plan, summarise, validate, commit, record. The command line, the daemon and
//! the library all run this.

mod condense;
pub mod engines;
mod gate;
pub mod git;
mod save;
pub mod transcript;
mod undo;

use std::path::Path;

use jiff::Timestamp;

use crate::config::Config;
use crate::config::profiles::Cut;
use crate::config::rules::Rules;
use crate::memory::layout::{Layout, RegionKind};
use crate::memory::merge::distinct_lines;
use crate::report::{Outcome, Report};
use crate::schedule::backoff::{Backoff, Seen};
use crate::schedule::trigger;
use crate::store::archive::Archive;
use crate::store::commit::{Locked, Recovered};
use crate::store::records::Records;
use crate::store::state::State;
use crate::store::{WriteError, read};
use crate::text::decode;
pub use condense::protection;

#[derive(Clone, Copy, Debug, Default)]
pub struct Mode {
    /// Only past the trigger, and not during a backoff.
    pub if_needed: bool,
    /// Write nothing.
    pub dry_run: bool,
}

#[derive(Debug)]
pub struct Finished {
    pub report: Report,
    /// The wait that the file is now in.
    pub backoff: Option<Backoff>,
    /// Whether this pass went into the log. A repeat of the last one does not.
    pub logged: bool,
    /// From a dry run: the file as it is, and as it would be.
    pub preview: Option<(Vec<u8>, Vec<u8>)>,
}

/// What passes need besides their file. It is not shared between threads.
pub struct Passes<'a> {
    pub config: &'a Config,
    pub state: &'a State,
    /// Told how many of a model's chunks are done, and of how many.
    pub progress: &'a dyn Fn(usize, usize),
}

/// A pass that ends early: its outcome and why.
struct Stop(Outcome, String);

impl From<WriteError> for Stop {
    fn from(error: WriteError) -> Self {
        match error {
            WriteError::Busy(_) => Self(Outcome::Busy, format!("{error}, so it was left alone")),
            WriteError::Changed => {
                Self(Outcome::Changed, "it kept changing while it was being written, so it was left alone".to_owned())
            }
            WriteError::Io { .. } => Self(Outcome::WriteFailed, error.to_string()),
        }
    }
}

impl From<read::Unreadable> for Stop {
    fn from(error: read::Unreadable) -> Self {
        Self(Outcome::Unreadable, error.to_string())
    }
}

impl From<git::GitWait> for Stop {
    fn from(wait: git::GitWait) -> Self {
        Self(Outcome::WaitingForGit, wait.in_words())
    }
}

impl From<decode::NotText> for Stop {
    fn from(error: decode::NotText) -> Self {
        Self(Outcome::Unreadable, error.to_string())
    }
}

/// A file's text against its rules. `version` is from before the text was read, so that no change goes unseen.
pub fn seen(text: &str, version: u64, rules: &Rules) -> Seen {
    let past_trigger = trigger::is_reached(text, rules);
    Seen {
        bytes: text.len(),
        version,
        over_budget: past_trigger && !rules.budget.holds(text),
        past_trigger,
        is_full: past_trigger && rules.profile.cut == Cut::Refuses,
        is_checked_out: false,
        settings: rules.fingerprint,
    }
}

impl Passes<'_> {
    /// Takes the file's lock, and first deals with any commit that a crash cut short. `set_aside` is a journal to try again.
    fn lock(&self, rules: &Rules, set_aside: Option<&Path>) -> Result<Locked, Stop> {
        let locked = Locked::take(Records::of(&self.config.state_folder, &rules.path), self.config.leases)?;
        set_aside.map_or(Ok(()), |journal| locked.reopen(journal))?;
        let is_archived = |before: &[u8], after: &[u8]| {
            let text = decode::with_stand_ins(before);
            let regions = Layout::of(&text, &rules.hints()).regions.into_iter();
            let theirs =
                regions.filter(|region| region.kind != RegionKind::Condensed).map(|region| &before[region.range]);
            distinct_lines(theirs).is_subset(&distinct_lines([after, &Archive::of(rules, after).recent(before.len())]))
        };
        let path = rules.path.display();
        match locked.recover(&is_archived)? {
            Recovered::NothingToDo => {}
            Recovered::RolledForward => tracing::warn!("finished a write to {path} that a crash had cut short"),
            Recovered::RolledBack => {
                tracing::warn!("took back a write to {path} that a crash had cut short, since its archive has changed")
            }
            Recovered::SetAside(journal) => {
                let detail = format!(
                    "a crash interrupted the last pass and the file no longer matches its journal, so it was left alone; \
                     if text is missing, its earlier content is in {}",
                    journal.display()
                );
                return Err(Stop(Outcome::Changed, detail));
            }
        }
        Ok(locked)
    }

    /// Logs the pass and starts the wait that follows it. `shared_wait` is an engine's, which the file then takes on.
    fn finish(&self, mut report: Report, file: Seen, mode: Mode, shared_wait: Option<Backoff>) -> Finished {
        let (now, previous) = (Timestamp::now(), self.state.file(&report.path).backoff);
        let mut backoff = Backoff::after(report.outcome, file, previous, self.config.room.growth, now);
        if report.model.is_some() {
            backoff = backoff.map(|wait| wait.after_paying(now));
        }
        if let Some(wait) = shared_wait {
            let is_same_wait = previous.is_some_and(|last| last.until == wait.until && last.settings == file.settings);
            backoff =
                if is_same_wait { previous } else { Some(Backoff { settings: file.settings, logged: false, ..wait }) };
        }
        let names_no_wait = mode.dry_run || matches!(report.outcome, Outcome::NothingToUndo | Outcome::WaitingForGit);
        if let Some(wait) = backoff.filter(|_| !names_no_wait) {
            report.detail += &format!("; automatic passes wait until {}", wait.end_in_words());
        }
        report.detail = as_sentence(&report.detail);

        // A protected file that is edited all day would otherwise fill the log with one message.
        let repeats_itself = |wait: Backoff| {
            wait.failures > 1
                && (wait.ends_at().is_none() || wait.reason == Outcome::WaitingForGit)
                && !report.outcome.is_success()
                && !wait.blames_the_model()
                && wait.reason != Outcome::NoRoom
        };
        let logged = match report.outcome {
            _ if mode.dry_run => false,
            Outcome::WithinBudget | Outcome::NothingToUndo => false,
            Outcome::BackingOff => backoff.is_some_and(|wait| !wait.logged),
            _ => !(mode.if_needed && backoff.is_some_and(repeats_itself)),
        };
        if let Some(wait) = &mut backoff {
            wait.logged |= report.outcome == Outcome::BackingOff || !logged;
        }
        if logged {
            self.state.record(&report, backoff, now);
        } else if backoff != previous && !mode.dry_run {
            self.state.set_backoff(&report.path, backoff);
        }
        Finished { report, backoff, logged, preview: None }
    }
}

pub fn as_sentence(text: &str) -> String {
    let mut letters = text.trim_end_matches('.').chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
