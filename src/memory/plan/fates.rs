//! Which regions stay verbatim. They are admitted in order of need, each class of them up to a limit of its own.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::tails;
use super::terms::Terms;
use crate::memory::condensed;
use crate::memory::counting::Uncounted;
use crate::memory::layout::{Form, Layout, Region, RegionKind, Series};
use crate::memory::room::OVERFLOW_SHARE;
use crate::text::size::{Size, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Kept,
    /// An index line keeps its link and loses its tail. The whole line is archived.
    Shortened,
    Evicted,
    /// Our own section.
    Rewritten,
}

impl Fate {
    pub fn keeps_its_place(self) -> bool {
        matches!(self, Self::Kept | Self::Shortened)
    }
}

/// About what our heading, the pointer and the smallest summary take.
const FRAME_BYTES: usize = 560;
const TERSE_FRAME_BYTES: usize = 270;
const FRAME_LINES: usize = 8;
const BYTES_IN_TOKEN: usize = 3;
/// One part in so many of the goal goes to the summary at least, and an earlier summary may hold on to one in so many.
const LEAST_SUMMARY: usize = 10;
const AMPLE_SUMMARY: usize = 4;
/// A summary is of use at about one part in so many of what it stands for.
const CONDENSED_BY: usize = 4;
/// In an index, bare links have up to one part in so many of the budget before any line stays whole.
const LINKS_SHARE: usize = 3;
/// Over this range of need, what might stand may use ever more of the budget, up to all but one part in so many.
const LEEWAY_NEEDS: Range<f32> = 0.05..0.25;
const LEAST_FREE: usize = 10;
/// How much size and age count against need, which is a logarithm here.
const SIZE_COST: f32 = 0.7;
const AGE_COST: f32 = 1.0;

/// One of the budget's limits, and what is kept so far, in its unit.
struct Scale {
    unit: Unit,
    aim: usize,
    budget: usize,
    frame: usize,
    file: usize,
    kept: usize,
    /// What the index lines that are not kept whole need for their links alone.
    links: usize,
}

impl Scale {
    fn bare_link(&self, layout: &Layout, at: usize) -> usize {
        let can_shorten = layout.form == Form::Index && self.unit != Unit::Lines;
        can_shorten
            .then(|| tails::shortened(layout.text_of(at), 0))
            .flatten()
            .map_or(0, |line| self.unit.measure(&line))
    }
}

/// Each is admitted up to a limit of its own, in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    /// Up to the budget.
    Stands,
    /// Up to the size at which a file rests below its trigger, and a little further the likelier it is.
    MightStand,
    /// Up to the goal, less a summary of what leaves.
    Notes,
}

struct Ledger<'a> {
    layout: &'a Layout<'a>,
    terms: &'a Terms,
    scales: Vec<Scale>,
    uncounted: Uncounted,
    fates: Vec<Fate>,
    /// What is certain to stay is over the budget by itself.
    cannot_fit: bool,
}

pub fn decide(layout: &Layout, terms: &Terms, is_terse: bool) -> Vec<Fate> {
    let mut ledger = Ledger::new(layout, terms, is_terse);
    let regions = &layout.regions;
    for (at, region) in regions.iter().enumerate() {
        let is_certain = region.verdict().is_none() && ledger.fates[at] == Fate::Evicted && !leaves_freely(region);
        if is_certain || layout.recency.newest.contains(&at) {
            ledger.keep(at);
        }
    }
    ledger.cannot_fit = ledger.scales.iter().any(|scale| scale.kept + scale.frame > scale.budget);
    let mut waiting: Vec<(Class, usize)> = by_worth(layout).filter_map(|at| Some((class(layout, at)?, at))).collect();
    waiting.sort_by_key(|&(class, _)| class);
    for members in waiting.chunk_by(|a, b| a.0 == b.0) {
        ledger.admit(members[0].0, members.iter().map(|&(_, at)| at));
    }
    if layout.form != Form::Index {
        ledger.admit_recent();
    }
    settle_headings(layout, &mut ledger.fates);
    ledger.fates
}

fn leaves_freely(region: &Region) -> bool {
    matches!(region.kind, RegionKind::Heading | RegionKind::ForeignSummary)
}

fn class(layout: &Layout, at: usize) -> Option<Class> {
    let (region, verdict) = (&layout.regions[at], layout.regions[at].verdict()?);
    match region.kind {
        RegionKind::Standing => Some(Class::Stands),
        _ if layout.recency.may_be_newest.contains_key(&at) => Some(Class::MightStand),
        _ if layout.form == Form::Index && verdict.might_stand() => Some(Class::MightStand),
        RegionKind::Doubtful if verdict.might_stand() => Some(Class::MightStand),
        RegionKind::Doubtful if layout.form != Form::Index => Some(Class::Notes),
        _ => None,
    }
}

/// The chance that a region stands or is the newest.
fn need(layout: &Layout, at: usize) -> f32 {
    let own = layout.regions[at].verdict().map_or(0.0, |verdict| verdict.need);
    own + (1.0 - own) * layout.recency.may_be_newest.get(&at).unwrap_or(&0.0)
}

/// Every region that has a verdict, the one most worth its room first. An item is as large as its list, so that a large
/// list is thinned before small subjects go.
pub fn by_worth(layout: &Layout) -> impl Iterator<Item = usize> {
    let (regions, freshest_first) = (&layout.regions, &layout.recency.freshest_first);
    let mut list_bytes: FxHashMap<usize, usize> = FxHashMap::default();
    let list_of = |region: &Region| match region.series {
        Series::List(list) if layout.form != Form::Index => Some(list),
        _ => None,
    };
    for (list, region) in regions.iter().filter_map(|region| Some((list_of(region)?, region))) {
        *list_bytes.entry(list).or_default() += region.range.len();
    }
    let mut age = vec![0.0; regions.len()];
    for (rank, &at) in freshest_first.iter().enumerate().filter(|(_, at)| regions[**at].series != Series::Topics) {
        age[at] = rank as f32 / freshest_first.len() as f32;
    }
    let worth = |(at, region): (usize, &Region)| {
        let verdict = region.verdict()?;
        let bytes = list_of(region).map_or(region.range.len(), |list| list_bytes[&list]);
        let need = need(layout, at);
        let odds = (need + (1.0 - verdict.history) / 50.0) / (1.02 - need);
        Some((odds.ln() - SIZE_COST * (bytes as f32).ln() - AGE_COST * age[at], at))
    };
    let mut ranked: Vec<(f32, usize)> = regions.iter().enumerate().filter_map(worth).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    ranked.into_iter().map(|(_, at)| at)
}

impl<'a> Ledger<'a> {
    fn new(layout: &'a Layout<'a>, terms: &'a Terms, is_terse: bool) -> Self {
        let frame_bytes = if is_terse { TERSE_FRAME_BYTES } else { FRAME_BYTES };
        let marked_bullets = condensed::kept_bullets(layout.texts_of(RegionKind::Condensed), "\n");
        let uncounted = terms.counting.leaves_out(layout.text);
        let counted = uncounted.rest_of(layout.text, 0..layout.text.len());
        let scale = |(size, aim): (Size, Size)| {
            let frame = match size.unit {
                Unit::Lines => FRAME_LINES,
                Unit::Tokens => frame_bytes / BYTES_IN_TOKEN,
                _ => frame_bytes,
            };
            let file = size.measure_up_to_double(&counted);
            let kept = size.unit.measure(&marked_bullets);
            let mut scale =
                Scale { unit: size.unit, aim: aim.amount, budget: size.amount, frame, file, kept, links: 0 };
            scale.links = (0..layout.regions.len()).map(|at| scale.bare_link(layout, at)).sum();
            scale
        };
        let scales = terms.budget.limits().zip(terms.aim.limits()).map(scale).collect();
        let fate = |region: &Region| if region.kind == RegionKind::Condensed { Fate::Rewritten } else { Fate::Evicted };
        let fates = layout.regions.iter().map(fate).collect();
        Self { layout, terms, scales, uncounted, fates, cannot_fit: false }
    }

    fn counted(&self, at: usize) -> Cow<'a, str> {
        self.uncounted.rest_of(self.layout.text, self.layout.regions[at].range.clone())
    }

    /// The region, and the headings that would stay only for its sake.
    fn with_headings(&self, at: usize) -> impl Iterator<Item = usize> {
        let regions = &self.layout.regions;
        let holders = std::iter::successors(regions[at].holder, |&holder| regions[holder].holder);
        let headings = holders.filter(|&holder| regions[holder].kind == RegionKind::Heading);
        std::iter::once(at).chain(headings).filter(|&at| self.fates[at] == Fate::Evicted)
    }

    fn kept_with(&self, at: usize, scale: &Scale) -> usize {
        let links = scale.links.saturating_sub(scale.bare_link(self.layout, at)).min(scale.aim / LINKS_SHARE);
        scale.kept + links + self.with_headings(at).map(|at| scale.unit.measure(&self.counted(at))).sum::<usize>()
    }

    fn keep(&mut self, at: usize) {
        for at in self.with_headings(at).collect::<Vec<_>>() {
            self.fates[at] = Fate::Kept;
            let counted = self.counted(at);
            for scale in &mut self.scales {
                scale.kept += scale.unit.measure(&counted);
                scale.links = scale.links.saturating_sub(scale.bare_link(self.layout, at));
            }
        }
    }

    fn has_room_for(&self, at: usize, limits: &[usize]) -> bool {
        self.scales.iter().zip(limits).all(|(scale, &limit)| self.kept_with(at, scale) <= limit)
    }

    fn admit(&mut self, class: Class, members: impl Iterator<Item = usize>) {
        let limits: Vec<usize> = self.scales.iter().map(|scale| self.limit(class, scale)).collect();
        // Once a list has lost an item, a worse one does not stay for being shorter.
        let mut closed: FxHashSet<usize> = FxHashSet::default();
        let leeway = |(scale, &limit): (&Scale, &usize)| match scale.unit {
            Unit::Lines => 0,
            _ if self.layout.form == Form::Notes => 0,
            _ => {
                let most = if self.terms.aim_binds_standing { scale.aim } else { scale.budget };
                self.limit(Class::Stands, scale).min(most - most / LEAST_FREE).saturating_sub(limit)
            }
        };
        let leeways: Vec<usize> = self.scales.iter().zip(&limits).map(leeway).collect();
        for at in members {
            let way = ((need(self.layout, at) - LEEWAY_NEEDS.start) / (LEEWAY_NEEDS.end - LEEWAY_NEEDS.start))
                .clamp(0.0, 1.0);
            let limits: Vec<usize> =
                limits.iter().zip(&leeways).map(|(limit, &leeway)| limit + (leeway as f32 * way) as usize).collect();
            let list = if let Series::List(list) = self.layout.regions[at].series { Some(list) } else { None };
            if !list.is_some_and(|list| closed.contains(&list)) && self.has_room_for(at, &limits) {
                self.keep(at);
            } else if class == Class::Notes {
                closed.extend(list);
            }
        }
    }

    fn limit(&self, class: Class, scale: &Scale) -> usize {
        let ratios = &self.terms.ratios;
        if self.cannot_fit {
            // Emptying the file would gain nothing.
            return if class == Class::Stands { usize::MAX } else { scale.kept + scale.budget / OVERFLOW_SHARE / 2 };
        }
        let (goal, resting) = (ratios.goal.of(scale.aim), ratios.second_goal.of(scale.aim));
        // A larger result would be refused, or be worth writing only because the file is over its budget.
        let accepted = match scale.unit {
            Unit::Lines => usize::MAX,
            _ if scale.file > scale.budget => ratios.largest_accepted(scale.file),
            _ => ratios.target.of(scale.file),
        };
        let earlier: usize = self.layout.texts_of(RegionKind::Condensed).map(|text| scale.unit.measure(text)).sum();
        let summary = earlier.min(goal / AMPLE_SUMMARY).max(goal / LEAST_SUMMARY);
        let is_past_trigger = scale.file >= ratios.trigger.of_rounded_up(scale.aim);
        let (most, for_the_rest) = match class {
            // The host of plain notes refuses to add to a full file, so it never grows past its budget.
            Class::Stands if self.layout.form == Form::Notes && self.terms.triggered => (resting.min(accepted), 0),
            Class::Stands if self.terms.aim_binds_standing && is_past_trigger => (resting.min(accepted), 0),
            Class::Stands if scale.file <= scale.budget => return usize::MAX,
            Class::Stands => (scale.budget.min(accepted), 0),
            Class::MightStand if scale.file <= resting => return usize::MAX,
            Class::MightStand => (resting.min(accepted), summary.saturating_sub(scale.frame)),
            Class::Notes => {
                let wanted = summary + scale.file.saturating_sub(goal) / CONDENSED_BY;
                let free = goal.saturating_sub(scale.kept);
                (goal, wanted.min(free - ratios.keep_share.of(free)).max(summary))
            }
        };
        most.saturating_sub(scale.frame + for_the_rest)
    }

    /// Up to `keep` entries, within their share of what the rest leaves of the goal.
    fn admit_recent(&mut self) {
        let (layout, ratios) = (self.layout, &self.terms.ratios);
        let newest: Vec<usize> = layout.of_kind(RegionKind::Entry).filter(|&at| self.fates[at] == Fate::Kept).collect();
        let limit = |scale: &Scale| {
            let goal = ratios.goal.of(scale.aim);
            let goal = if scale.unit == Unit::Lines { goal } else { goal.min(ratios.target.of(scale.file)) };
            let others = scale.kept - newest.iter().map(|&at| scale.unit.measure(&self.counted(at))).sum::<usize>();
            others + ratios.keep_share.of(goal.saturating_sub(others))
        };
        let limits: Vec<usize> = self.scales.iter().map(limit).collect();
        let is_older_entry =
            |at: &&usize| layout.regions[**at].kind == RegionKind::Entry && newest.binary_search(at).is_err();
        for &at in layout
            .recency
            .freshest_first
            .iter()
            .filter(is_older_entry)
            .take(self.terms.keep.saturating_sub(newest.len()))
        {
            if !self.has_room_for(at, &limits) {
                break;
            }
            self.keep(at);
        }
    }
}

/// A heading stays over whatever stays, and where nothing under it leaves.
pub fn settle_headings(layout: &Layout, fates: &mut [Fate]) {
    let (mut holds_kept, mut holds_evicted) = (vec![false; fates.len()], vec![false; fates.len()]);
    for (at, region) in layout.regions.iter().enumerate().rev() {
        if region.kind == RegionKind::Heading {
            fates[at] = if holds_evicted[at] && !holds_kept[at] { Fate::Evicted } else { Fate::Kept };
        }
        if let Some(holder) = region.holder {
            holds_kept[holder] |= fates[at].keeps_its_place() || holds_kept[at];
            holds_evicted[holder] |= fates[at] == Fate::Evicted;
        }
    }
}
