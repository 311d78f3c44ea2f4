//! How long a file or an engine is left alone after each outcome, and what ends the wait.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::report::Outcome;
use crate::memory::room::Ratio;
use crate::text::size::Scale;

const MODEL_WAITS: (Duration, Duration) = (Duration::from_secs(60), Duration::from_secs(6 * 3600));
const WRITER_WAITS: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(300));
const DISK_WAITS: (Duration, Duration) = (Duration::from_secs(30), Duration::from_secs(3600));

/// A file as it is now.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seen {
    pub bytes: usize,
    /// Changes whenever the file does.
    pub version: u64,
    pub over_budget: bool,
    pub past_trigger: bool,
    /// It is past the trigger, and its host refuses or drops text at a limit, so it may never grow past that.
    pub is_full: bool,
    /// Git put this content there.
    pub is_checked_out: bool,
    /// The fingerprint of its settings.
    pub settings: u64,
}

impl Seen {
    /// The agent is losing something now, so the built-in engine may step in for a model.
    pub fn is_urgent(self) -> bool {
        self.over_budget || self.is_full
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Until {
    /// It reaches `bytes`, is cut to `or_under`, or, if it was within its budget, crosses that.
    Size {
        bytes: usize,
        or_under: usize,
        or_over_budget: bool,
    },
    OverBudget,
    Change {
        version: u64,
    },
    Time {
        millisecond: i64,
        /// In milliseconds. Version 0.1 did not store it.
        #[serde(default = "longest_length")]
        length: u64,
    },
}

fn longest_length() -> u64 {
    MODEL_WAITS.1.as_millis() as u64
}

/// Stored as JSON in the state database.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Backoff {
    /// The outcome that started the wait.
    pub reason: Outcome,
    pub until: Until,
    /// How many passes in a row have ended this way.
    pub failures: u32,
    pub settings: u64,
    /// A `backing-off` line for this wait is in the log.
    pub logged: bool,
}

fn doubled((first, longest): (Duration, Duration), failures: u32) -> Duration {
    first.saturating_mul(1 << failures.saturating_sub(1).min(20)).min(longest)
}

fn after_waiting(wait: Duration, now: Timestamp) -> Until {
    let length = wait.as_millis() as u64;
    Until::Time { millisecond: now.as_millisecond().saturating_add_unsigned(length), length }
}

impl Backoff {
    /// The wait that follows a pass, for the file as the pass left it.
    pub fn after(outcome: Outcome, file: Seen, previous: Option<Self>, growth: Ratio, now: Timestamp) -> Option<Self> {
        let is_writer = |outcome| matches!(outcome, Outcome::Busy | Outcome::Changed);
        let repeated = previous.filter(|last| last.reason == outcome || is_writer(last.reason) && is_writer(outcome));
        let failures = repeated.map_or(1, |last| last.failures.saturating_add(1));
        let step = growth.of_rounded_up(file.bytes);
        let grown =
            |or_over_budget| Until::Size { bytes: file.bytes + step, or_under: file.bytes - step, or_over_budget };
        let until = match outcome {
            Outcome::Condensed if file.over_budget => grown(false),
            Outcome::Condensed if file.past_trigger => Until::OverBudget,
            Outcome::Condensed | Outcome::WithinBudget => return None,
            Outcome::BackingOff | Outcome::NothingToUndo => return previous.map(|wait| wait.under(file.settings)),
            Outcome::NoRoom | Outcome::NotSmaller => grown(!file.over_budget),
            // Otherwise the daemon would redo at once what the owner has just taken back.
            Outcome::Undone if file.past_trigger => grown(!file.over_budget),
            Outcome::Undone => return None,
            Outcome::NothingToEvict | Outcome::Protected | Outcome::Unreadable => {
                Until::Change { version: file.version }
            }
            Outcome::Rejected | Outcome::EngineFailed => after_waiting(doubled(MODEL_WAITS, failures), now),
            Outcome::WaitingForGit if file.is_checked_out => Until::Change { version: file.version },
            Outcome::Busy | Outcome::Changed | Outcome::WaitingForGit => {
                after_waiting(doubled(WRITER_WAITS, failures), now)
            }
            Outcome::WriteFailed => after_waiting(doubled(DISK_WAITS, failures), now),
        };
        let waits_for_growth = matches!(until, Until::Size { .. } | Until::OverBudget);
        let until = if waits_for_growth && file.is_full { Until::Change { version: file.version } } else { until };
        Some(Self { reason: outcome, until, failures, settings: file.settings, logged: false })
    }

    /// A reply that could not be committed was still paid for, so the next try waits as long as after a bad one.
    pub fn after_paying(self, now: Timestamp) -> Self {
        match self.until {
            Until::Time { .. } => Self { until: after_waiting(doubled(MODEL_WAITS, self.failures), now), ..self },
            _ => self,
        }
    }

    /// The wait for every file that uses an engine. `asked` is the service's own `Retry-After`.
    pub fn of_engine(previous: Option<Self>, asked: Option<Duration>, settings: u64, now: Timestamp) -> Self {
        let failures =
            previous.filter(|last| last.settings == settings).map_or(1, |last| last.failures.saturating_add(1));
        let wait = doubled(MODEL_WAITS, failures).max(asked.unwrap_or_default()).min(MODEL_WAITS.1);
        Self { reason: Outcome::EngineFailed, until: after_waiting(wait, now), failures, settings, logged: false }
    }

    /// A fingerprint of over 32 bits is from a release that made them another way. Its wait goes on under these settings.
    pub fn under(self, settings: u64) -> Self {
        if self.settings > u32::MAX.into() { Self { settings, ..self } } else { self }
    }

    pub fn holds(&self, file: Seen, now: Timestamp) -> bool {
        self.under(file.settings).settings == file.settings
            && match self.until {
                Until::Size { bytes, or_under, or_over_budget } => {
                    or_under < file.bytes && file.bytes < bytes && !(or_over_budget && file.over_budget)
                }
                Until::OverBudget => !file.over_budget,
                Until::Change { version } => version == file.version,
                Until::Time { .. } => self.time_left(now) != Some(Duration::ZERO),
            }
    }

    /// `None` unless the wait is a timed one. More left than its whole length means a clock put back, which ends it.
    pub fn time_left(&self, now: Timestamp) -> Option<Duration> {
        let Until::Time { millisecond, length } = self.until else { return None };
        let left = u64::try_from(millisecond.saturating_sub(now.as_millisecond())).ok().filter(|&left| left <= length);
        Some(Duration::from_millis(left.unwrap_or(0)))
    }

    /// It only tells the daemon when to look again: the engine's own wait, or git, decides.
    pub fn is_a_reminder(&self) -> bool {
        matches!(self.reason, Outcome::EngineFailed | Outcome::WaitingForGit)
    }

    /// The model is to blame, so the built-in engine could do the pass.
    pub fn blames_the_model(&self) -> bool {
        matches!(self.reason, Outcome::NotSmaller | Outcome::Rejected | Outcome::EngineFailed)
    }

    pub fn ends_at(&self) -> Option<Timestamp> {
        match self.until {
            Until::Time { millisecond, .. } => Timestamp::from_millisecond(millisecond).ok(),
            _ => None,
        }
    }

    /// What ends the wait, to follow "until".
    pub fn end_in_words(&self) -> String {
        self.end_at_scale(Scale::BYTES)
    }

    /// The same, with a size in the file's own unit.
    pub fn end_at_scale(&self, scale: Scale) -> String {
        match self.until {
            Until::Size { bytes, or_over_budget, .. } => {
                format!(
                    "it reaches {}{}",
                    scale.in_words(bytes),
                    if or_over_budget { " or crosses its budget" } else { "" }
                )
            }
            Until::OverBudget => "it crosses its budget".to_owned(),
            Until::Change { .. } => "it changes".to_owned(),
            Until::Time { .. } => self.ends_at().map_or_else(|| "later".to_owned(), |time| format!("{time:.0}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::room::Ratios;

    const FILE: Seen = Seen {
        bytes: 1000,
        version: 7,
        over_budget: true,
        past_trigger: true,
        is_full: false,
        is_checked_out: false,
        settings: 1,
    };

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn after(outcome: Outcome, file: Seen, previous: Option<Backoff>) -> Option<Backoff> {
        Backoff::after(outcome, file, previous, Ratios::default().growth, at(0))
    }

    fn waits(outcomes: &[Outcome]) -> Vec<i64> {
        let step = |last: &mut Option<Backoff>, &outcome| {
            *last = after(outcome, FILE, *last);
            Some(last.unwrap().ends_at().unwrap().as_second())
        };
        outcomes.iter().scan(None, step).collect()
    }

    #[test]
    fn growth_of_a_tenth_ends_the_wait_to_the_byte() {
        for outcome in [Outcome::NoRoom, Outcome::NotSmaller, Outcome::Condensed, Outcome::Undone] {
            let wait = after(outcome, FILE, None).unwrap();
            let held = [900, 901, 1099, 1100].map(|bytes| wait.holds(Seen { bytes, ..FILE }, at(1 << 30)));
            assert_eq!(held, [false, true, true, false], "{outcome:?}");
            assert_eq!(wait.end_in_words(), "it reaches 1,100 bytes");
        }
    }

    #[test]
    fn crossing_the_budget_ends_the_wait_of_a_file_that_was_within_it() {
        let within = Seen { over_budget: false, ..FILE };
        for outcome in [Outcome::NoRoom, Outcome::Condensed, Outcome::Undone] {
            let wait = after(outcome, within, None).unwrap();
            assert!(wait.holds(within, at(0)) && !wait.holds(FILE, at(0)), "{outcome:?}");
        }
    }

    #[test]
    fn a_file_that_cannot_grow_waits_only_for_a_change() {
        let full = Seen { over_budget: false, is_full: true, ..FILE };
        for outcome in [Outcome::NotSmaller, Outcome::Condensed, Outcome::Undone] {
            assert_eq!(after(outcome, full, None).unwrap().until, Until::Change { version: 7 });
        }
        assert!(after(Outcome::Busy, full, None).unwrap().ends_at().is_some());
        assert_eq!([FILE, full, Seen::default()].map(Seen::is_urgent), [true, true, false]);
    }

    #[test]
    fn a_paid_reply_lengthens_a_timed_wait() {
        let paid = |outcome| after(outcome, FILE, None).unwrap().after_paying(at(0)).ends_at();
        assert_eq!([Outcome::Changed, Outcome::NotSmaller].map(paid), [Some(at(60)), None]);
    }

    #[test]
    fn a_file_left_small_does_not_wait() {
        let small = Seen { over_budget: false, past_trigger: false, ..FILE };
        let earlier = after(Outcome::NoRoom, FILE, None);
        for outcome in [Outcome::Condensed, Outcome::Undone, Outcome::WithinBudget] {
            assert_eq!(after(outcome, small, earlier), None);
        }
        assert_eq!(after(Outcome::BackingOff, FILE, earlier), earlier);
    }

    #[test]
    fn waits_double_up_to_their_limit() {
        assert_eq!(waits(&[Outcome::Busy; 11]), [1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
        assert_eq!(
            waits(&[Outcome::Busy, Outcome::Changed, Outcome::Rejected, Outcome::Rejected, Outcome::Busy]),
            [1, 2, 60, 120, 1]
        );
        assert_eq!(waits(&[Outcome::Rejected; 70])[69], 6 * 3600);
        assert_eq!(waits(&[Outcome::WriteFailed; 9]), [30, 60, 120, 240, 480, 960, 1920, 3600, 3600]);
    }

    #[test]
    fn time_settings_and_edits_end_waits() {
        let timed = after(Outcome::Rejected, FILE, None).unwrap();
        assert_eq!([-86_400, 59, 60].map(|second| timed.holds(FILE, at(second))), [false, true, false]);
        assert!(!timed.holds(Seen { settings: 2, ..FILE }, at(0)));
        let unchanged = after(Outcome::Protected, FILE, None).unwrap();
        assert!(unchanged.holds(FILE, at(0)) && !unchanged.holds(Seen { version: 8, ..FILE }, at(0)));
    }

    #[test]
    fn a_clock_put_back_lengthens_no_wait() {
        let wait = after(Outcome::Busy, FILE, None).unwrap();
        assert_eq!([-3 * 3600, -1, 0, 1].map(|second| wait.time_left(at(second)).unwrap().as_secs()), [0, 0, 1, 0]);
        assert!(!wait.holds(FILE, at(-3 * 3600)));
        let stored_without_length =
            Backoff { until: serde_json::from_str(r#"{"time":{"millisecond":9000}}"#).unwrap(), ..wait };
        assert_eq!([-86_400, 0, 9].map(|second| stored_without_length.holds(FILE, at(second))), [false, true, false]);
    }

    #[test]
    fn only_a_models_failures_let_the_built_in_engine_step_in() {
        let outcomes = [Outcome::NotSmaller, Outcome::Rejected, Outcome::EngineFailed, Outcome::NoRoom, Outcome::Busy];
        let blamed = outcomes.map(|outcome| after(outcome, FILE, None).unwrap().blames_the_model());
        assert_eq!(blamed, [true, true, true, false, false]);
    }

    #[test]
    fn an_engine_waits_as_long_as_its_service_asks() {
        let seconds = |wait: Backoff| wait.ends_at().unwrap().as_second();
        let first = Backoff::of_engine(None, None, 1, at(0));
        assert_eq!(seconds(Backoff::of_engine(Some(first), None, 1, at(0))), 120);
        assert_eq!(seconds(Backoff::of_engine(Some(first), None, 2, at(0))), 60);
        assert_eq!(seconds(Backoff::of_engine(None, Some(Duration::from_secs(900)), 1, at(0))), 900);
        assert_eq!(seconds(Backoff::of_engine(None, Some(Duration::MAX), 1, at(0))), 6 * 3600);
    }
}
