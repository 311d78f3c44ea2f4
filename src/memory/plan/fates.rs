//! Which regions stay verbatim.

use std::cmp::Reverse;

use super::Terms;
use crate::memory::layout::{Form, Kind, Layout};
use crate::text::size::Unit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Kept,
    Evicted,
    /// Our own section.
    Rewritten,
}

/// One of the budget's limits, and how much of it the regions kept so far take.
struct Scale {
    unit: Unit,
    budget: usize,
    old: usize,
}

impl Scale {
    fn total(&self, layout: &Layout, wanted: impl Fn(usize) -> bool) -> usize {
        (0..layout.regions.len()).filter(|&at| wanted(at)).map(|at| self.unit.measure(layout.text_of(at))).sum()
    }
}

pub fn decide(layout: &Layout, terms: &Terms, budget_bytes: usize) -> Vec<Fate> {
    let first_guess = |kind| match kind {
        Kind::Entry | Kind::ForeignSummary => Fate::Evicted,
        Kind::Condensed => Fate::Rewritten,
        _ => Fate::Kept,
    };
    let mut fates: Vec<Fate> = layout.regions.iter().map(|region| first_guess(region.kind)).collect();
    layout.recency.newest.iter().for_each(|&at| fates[at] = Fate::Kept);

    let limits =
        std::iter::once((Unit::Bytes, budget_bytes)).chain(terms.budget.max_lines.map(|lines| (Unit::Lines, lines)));
    let scales: Vec<Scale> =
        limits.map(|(unit, budget)| Scale { unit, budget, old: unit.measure(layout.text) }).collect();
    for scale in &scales {
        release_doubtful(layout, terms, scale, &mut fates);
    }
    if layout.form != Form::Index {
        keep_newest(layout, terms, &scales, &mut fates);
    }
    drop_emptied_headings(layout, &mut fates);
    fates
}

/// Doubtful regions stay while they leave a tenth of the goal. Past that, enough go to give the summary a quarter.
fn release_doubtful(layout: &Layout, terms: &Terms, scale: &Scale, fates: &mut [Fate]) {
    let goal = terms.ratios.goal.of(scale.budget);
    let mut kept = scale.total(layout, |at| fates[at] == Fate::Kept);
    if kept <= goal - goal / 10 {
        return;
    }
    let can_go = |&at: &usize| {
        layout.regions[at].kind == Kind::Doubtful
            && fates[at] == Fate::Kept
            && layout.recency.newest.binary_search(&at).is_err()
    };
    let mut candidates: Vec<usize> = layout.recency.freshest_first.iter().rev().copied().filter(can_go).collect();
    // Old lines first, and then as few whole sections as will do.
    candidates.sort_by_key(|&at| {
        Some(&layout.regions[at]).filter(|region| region.level > 0).map(|region| Reverse(region.range.len()))
    });
    let size = |at: usize| scale.unit.measure(layout.text_of(at));
    let certain = kept - candidates.iter().map(|&at| size(at)).sum::<usize>();
    let allowed = if certain > scale.budget { certain + scale.budget / 3 } else { goal - goal / 4 };
    for at in candidates {
        if kept > allowed {
            kept -= size(at);
            fates[at] = Fate::Evicted;
        }
    }
}

fn keep_newest(layout: &Layout, terms: &Terms, scales: &[Scale], fates: &mut [Fate]) {
    let is_kept_entry = |fates: &[Fate], at: usize| layout.regions[at].kind == Kind::Entry && fates[at] == Fate::Kept;
    let room_in = |scale: &Scale| {
        let goal = terms.ratios.goal.of(scale.budget);
        let goal = if scale.unit == Unit::Bytes { goal.min(terms.ratios.target.of(scale.old)) } else { goal };
        let standing = scale.total(layout, |at| fates[at] == Fate::Kept && !is_kept_entry(fates, at));
        terms
            .ratios
            .keep_share
            .of(goal.saturating_sub(standing))
            .saturating_sub(scale.total(layout, |at| is_kept_entry(fates, at)))
    };
    let mut rooms: Vec<usize> = scales.iter().map(room_in).collect();
    let mut count = (0..fates.len()).filter(|&at| is_kept_entry(fates, at)).count();
    for &at in &layout.recency.freshest_first {
        if fates[at] != Fate::Evicted || layout.regions[at].kind != Kind::Entry {
            continue;
        }
        let left =
            rooms.iter().zip(scales).map(|(room, scale)| room.checked_sub(scale.unit.measure(layout.text_of(at))));
        let Some(left) = left.collect::<Option<Vec<usize>>>().filter(|_| count < terms.keep) else { break };
        (rooms, fates[at]) = (left, Fate::Kept);
        count += 1;
    }
}

fn drop_emptied_headings(layout: &Layout, fates: &mut [Fate]) {
    let (mut holds_kept, mut holds_evicted) = (vec![false; fates.len()], vec![false; fates.len()]);
    for (at, region) in layout.regions.iter().enumerate().rev() {
        if region.kind == Kind::Heading && holds_evicted[at] && !holds_kept[at] {
            fates[at] = Fate::Evicted;
        }
        if let Some(holder) = region.holder {
            holds_kept[holder] |= fates[at] == Fate::Kept;
            holds_evicted[holder] |= fates[at] == Fate::Evicted;
        }
    }
}
