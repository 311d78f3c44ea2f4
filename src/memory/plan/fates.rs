//! Which regions stay verbatim.

use super::terms::Terms;
use crate::memory::layout::{Claim, Form, Layout, Region, RegionKind};
use crate::memory::room::OVERFLOW_SHARE;
use crate::text::size::Unit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Kept,
    Evicted,
    /// Our own section.
    Rewritten,
}

/// About what our heading, the pointer and the smallest summary take.
const FRAME_BYTES: usize = 512;
const FRAME_LINES: usize = 8;
/// One part in so many of the goal goes to the summary: always, once weak claims give way, and once fair ones do.
const LEAST_SUMMARY: usize = 10;
const AMPLE_SUMMARY: usize = 4;
const MODEST_SUMMARY: usize = 7;
/// A file with one part in so many of its budget free rests below its trigger.
const RESTING_GAP: usize = 7;

/// One of the budget's limits.
struct Scale {
    unit: Unit,
    budget: usize,
}

impl Scale {
    fn total(&self, layout: &Layout, wanted: impl Fn(usize) -> bool) -> usize {
        (0..layout.regions.len()).filter(|&at| wanted(at)).map(|at| self.unit.measure(layout.text_of(at))).sum()
    }
}

pub fn decide(layout: &Layout, terms: &Terms, budget_bytes: usize) -> Vec<Fate> {
    let first_guess = |region: &Region| match region.kind {
        RegionKind::Entry | RegionKind::ForeignSummary => Fate::Evicted,
        RegionKind::Condensed => Fate::Rewritten,
        _ => Fate::Kept,
    };
    let mut fates: Vec<Fate> = layout.regions.iter().map(first_guess).collect();
    layout.recency.newest.iter().for_each(|&at| fates[at] = Fate::Kept);

    let mut scales = vec![Scale { unit: Unit::Bytes, budget: budget_bytes }];
    scales.extend(terms.budget.max_lines.map(|budget| Scale { unit: Unit::Lines, budget }));
    for scale in &scales {
        release_doubtful(layout, terms, scale, &mut fates);
    }
    if layout.form != Form::Index {
        keep_newest(layout, terms, &scales, &mut fates);
    }
    drop_emptied_headings(layout, &mut fates);
    fates
}

/// Weak claims stay while they leave the summary its least, and the others while the file would rest below its trigger.
fn release_doubtful(layout: &Layout, terms: &Terms, scale: &Scale, fates: &mut [Fate]) {
    let goal = terms.ratios.goal.of(scale.budget);
    let size = |at: usize| scale.unit.measure(layout.text_of(at));
    let can_go = |&at: &usize| fates[at] == Fate::Kept && layout.recency.newest.binary_search(&at).is_err();
    let (weak, fair): (Vec<usize>, Vec<usize>) = (layout.recency.weakest_first.iter().copied().filter(can_go))
        .partition(|&at| layout.regions[at].claim == Claim::Weak);

    let mut kept = scale.total(layout, |at| fates[at] == Fate::Kept);
    let certain = kept - weak.iter().chain(&fair).map(|&at| size(at)).sum::<usize>();
    // Growth in doubtful regions must not squeeze out the summary of earlier passes.
    let summary = scale.total(layout, |at| fates[at] == Fate::Rewritten).min(goal / AMPLE_SUMMARY);
    let frame = if scale.unit == Unit::Bytes { FRAME_BYTES } else { FRAME_LINES };
    let resting = (scale.budget - scale.budget / RESTING_GAP).min(scale.budget.saturating_sub(frame));
    let steps = [
        (weak, goal - summary.max(goal / LEAST_SUMMARY), goal - goal / AMPLE_SUMMARY),
        (fair, resting.saturating_sub(summary), goal - summary.max(goal / MODEST_SUMMARY)),
    ];
    for (candidates, limit, target) in steps {
        if kept <= limit {
            continue;
        }
        // Where the file cannot fit whatever goes, emptying it would gain nothing.
        let target = if certain > scale.budget { certain + scale.budget / OVERFLOW_SHARE } else { target };
        for at in candidates {
            if kept > target {
                kept -= size(at);
                fates[at] = Fate::Evicted;
            }
        }
    }
}

fn keep_newest(layout: &Layout, terms: &Terms, scales: &[Scale], fates: &mut [Fate]) {
    let is_kept_entry =
        |fates: &[Fate], at: usize| layout.regions[at].kind == RegionKind::Entry && fates[at] == Fate::Kept;
    let room_in = |scale: &Scale| {
        let goal = terms.ratios.goal.of(scale.budget);
        let goal = if scale.unit == Unit::Bytes { goal.min(terms.ratios.target.of(layout.text.len())) } else { goal };
        let standing = scale.total(layout, |at| fates[at] == Fate::Kept && !is_kept_entry(fates, at));
        let newest = scale.total(layout, |at| is_kept_entry(fates, at));
        terms.ratios.keep_share.of(goal.saturating_sub(standing)).saturating_sub(newest)
    };
    let mut rooms: Vec<usize> = scales.iter().map(room_in).collect();
    let mut count = (0..fates.len()).filter(|&at| is_kept_entry(fates, at)).count();
    for &at in &layout.recency.freshest_first {
        if fates[at] != Fate::Evicted || layout.regions[at].kind != RegionKind::Entry {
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
        if region.kind == RegionKind::Heading && holds_evicted[at] && !holds_kept[at] {
            fates[at] = Fate::Evicted;
        }
        if let Some(holder) = region.holder {
            holds_kept[holder] |= fates[at] == Fate::Kept;
            holds_evicted[holder] |= fates[at] == Fate::Evicted;
        }
    }
}
