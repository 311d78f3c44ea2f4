//! Whether a pass that nobody asked for goes ahead.

use jiff::Timestamp;

use super::context::Context;
use super::stop::Stop;
use crate::config::engines::Fallback;
use crate::config::rules::Rules;
use crate::store::state::Outcome;
use crate::store::state::{Backoff, Seen};
use crate::text::size::Unit;

pub enum Gate {
    Open,
    /// The file had no room last time: plan again, and stay quiet unless some has opened.
    IfRoomOpened(Stop),
    /// The model is backed off for this reason, but the file is over its budget.
    BuiltinOnly(String),
    /// With the engine's wait, if that is the cause.
    Shut(Stop, Option<Backoff>),
}

pub fn within_budget(bytes: usize, rules: &Rules) -> Stop {
    let (trigger, budget) = (rules.ratios.trigger, rules.budget);
    let size = if budget.is_in_bytes() { format!("at {} ", Unit::Bytes.counted(bytes)) } else { String::new() };
    let what = if rules.aim == budget { "its budget" } else { "its host's soft limit" };
    Stop(Outcome::WithinBudget, format!("{size}it is under {trigger} of {what} of {}", rules.aim))
}

fn last_time(wait: &Backoff) -> String {
    match wait.reason {
        Outcome::Condensed => "the last pass made it as small as it can be".to_owned(),
        Outcome::Undone => "the last pass was undone".to_owned(),
        reason => format!("the last pass ended as {}", reason.name()),
    }
}

impl Context {
    /// The file's own wait, if it still holds.
    pub(super) fn own_wait(&self, rules: &Rules, file: Seen) -> Option<(Backoff, String)> {
        let wait = self.state.file(&rules.path).backoff.filter(|wait| !wait.is_a_reminder());
        wait.filter(|wait| wait.holds(file, Timestamp::now())).map(|wait| (wait, last_time(&wait)))
    }

    pub(super) fn gate(&self, rules: &Rules, file: Seen) -> Gate {
        if !file.past_trigger {
            return Gate::Shut(within_budget(file.bytes, rules), None);
        }
        let own = self.own_wait(rules, file);
        let shared = self.engine_wait(&rules.engine).filter(|_| own.is_none());
        let shared_wait = shared.as_ref().map(|(wait, _)| *wait);
        let Some((wait, why)) = own.or(shared) else { return Gate::Open };
        let has_fallback =
            self.config.engines.get(&rules.engine).is_some_and(|model| model.fallback == Fallback::Builtin);
        if wait.blames_the_model() && file.is_urgent() && has_fallback {
            return Gate::BuiltinOnly(why);
        }
        let stop = Stop(Outcome::BackingOff, format!("not tried, because {why}"));
        if wait.reason == Outcome::NoRoom { Gate::IfRoomOpened(stop) } else { Gate::Shut(stop, shared_wait) }
    }
}
