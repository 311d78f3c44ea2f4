//! Whether a file is large enough to need a pass.

use crate::config::profiles::Cut;
use crate::config::rules::Rules;
use crate::store::state::Seen;
use crate::text::size::{Budget, Size};

fn at_trigger(limit: Size, rules: &Rules) -> Size {
    Size { amount: rules.ratios.trigger.of_rounded_up(limit.amount).saturating_sub(1), ..limit }
}

/// Whether a file of this size needs no pass whatever it holds, so that it need not be read.
pub fn is_surely_under(bytes: u64, rules: &Rules) -> bool {
    let by_sections = rules.profile.max_sections.map(|max| Size::bytes(max.over_bytes));
    rules.aim.limits().chain(by_sections).all(|limit| bytes <= at_trigger(limit, rules).amount as u64)
}

fn is_near(budget: Budget, text: &str, rules: &Rules) -> bool {
    budget.limits().any(|limit| !at_trigger(limit, rules).holds(text))
}

/// Whether the file would need a pass even if its host had no soft limit.
pub fn is_near_budget(text: &str, rules: &Rules) -> bool {
    is_near(rules.budget, &rules.counted(text), rules)
}

fn is_reached(text: &str, rules: &Rules) -> bool {
    let has_too_many_sections = rules.profile.max_sections.is_some_and(|max| {
        let sections = || text.lines().filter(|line| line.starts_with("## ")).count();
        !at_trigger(Size::bytes(max.over_bytes), rules).holds(text) && sections() >= rules.ratios.trigger.of(max.count)
    });
    has_too_many_sections || is_near(rules.aim, text, rules)
}

/// A file's text against its rules. `version` is from before the text was read, so that no change goes unseen.
pub fn seen(text: &str, version: u64, rules: &Rules) -> Seen {
    let counted = rules.counted(text);
    let past_trigger = is_reached(&counted, rules);
    let is_at_soft_limit = || rules.aim != rules.budget && !is_near(rules.budget, &counted, rules);
    Seen {
        bytes: text.len(),
        version,
        over_budget: past_trigger && !rules.budget.holds(&counted),
        past_trigger,
        is_full: past_trigger && (rules.profile.cut == Cut::Refuses || is_at_soft_limit()),
        is_checked_out: false,
        settings: rules.fingerprint,
    }
}
