//! The end of every pass: its line in the log, and the wait that follows it.

use jiff::Timestamp;

use super::context::Context;
use crate::store::state::{Backoff, Outcome, Report, Seen};
use crate::text::display::as_sentence;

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

impl Context {
    /// Logs the pass and starts the wait that follows it. `shared_wait` is an engine's, which the file then takes on.
    pub(super) fn finish(&self, mut report: Report, file: Seen, mode: Mode, shared_wait: Option<Backoff>) -> Finished {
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
            report.detail += &format!("; automatic passes wait until {}", wait.end_at_scale(report.scale()));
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
