//! What a pass would do: what stays, what goes, where the summary stands and how much room it has.

mod explain;
mod fates;
mod placement;
mod terms;

use std::ops::Range;

use super::condensed::{self, Contents, Frame, archive_links};
use super::layout::{Form, Layout, RegionKind};
use super::room::{self, Basis, Ceiling, Sizes};
use super::splice::{self, Splice};
use crate::memory::summary::{self, Brief, Passage, Room};
use crate::text::decode;
use crate::text::markdown::{RECENT_TITLE, lines_from};
use crate::text::size::{Size, Unit};
pub use fates::Fate;
use placement::Place;
pub use terms::Terms;

/// Under this budget, in bytes, the pointer to the archive takes its short form.
const TERSE_UNDER: usize = 3500;
/// A summary with fewer lines than this is not worth its heading.
const FEWEST_LINES: usize = 2;

/// A range of the old file that goes to the archive.
#[derive(Default)]
pub struct Moved {
    /// The heading lines that it stood under, outermost first.
    pub under: Vec<Range<usize>>,
    pub text: Range<usize>,
    /// It is a heading that leaves with the entries under it.
    pub is_heading: bool,
}

pub struct Plan<'a> {
    pub layout: Layout<'a>,
    /// One for each region.
    pub fates: Vec<Fate>,
    pub fixed_bytes: usize,
    /// The budget as bytes of text like this file's.
    pub budget_bytes: usize,
    pub ceiling: Ceiling,
    pub(super) terms: Terms,
    /// What the result must fit besides its ceiling, where the budget is not in bytes.
    pub(super) limits: Vec<Size>,
    pub(super) line_end: &'static str,
    summary_lines: Option<usize>,
    place: Place,
    frame: Frame,
}

impl<'a> Plan<'a> {
    pub fn new(layout: Layout<'a>, terms: &Terms) -> Self {
        let budget_bytes = in_bytes(terms.budget.size, layout.text);
        let fates = fates::decide(&layout, terms, budget_bytes);
        let mut plan = Self {
            place: placement::choose(&layout, &fates),
            line_end: decode::line_end(layout.text),
            layout,
            fates,
            terms: terms.clone(),
            fixed_bytes: 0,
            budget_bytes,
            ceiling: Ceiling { basis: Basis::None, bytes: 0, can_fit: false },
            limits: Vec::new(),
            summary_lines: None,
            frame: Frame::default(),
        };
        plan.frame = plan.framed(budget_bytes < TERSE_UNDER);
        plan.measure_room();
        if plan.layout.form == Form::Index && plan.has_room() {
            plan.fill_index();
        }
        plan
    }

    /// With no entry to move, two merged summaries still become one. One alone gives way only if that brings the file
    /// within its budget.
    pub fn evicts_anything(&self) -> bool {
        let has_summary = self.needs_engine() && self.fates.contains(&Fate::Rewritten);
        self.fates.contains(&Fate::Evicted)
            || self.follows_a_merge()
            || has_summary && self.ceiling.can_fit && !self.terms.budget.holds(self.layout.text)
    }

    /// The file has two branches' pointers.
    pub fn follows_a_merge(&self) -> bool {
        let mut links = self.layout.texts_of(RegionKind::Condensed).flat_map(|text| archive_links(text.as_bytes()));
        links.nth(1).is_some()
    }

    pub fn has_room(&self) -> bool {
        self.ceiling.basis != Basis::None
    }

    /// An index stays an index: its room goes to its own newest lines, and no engine is called.
    pub fn needs_engine(&self) -> bool {
        self.layout.form != Form::Index
    }

    pub fn evicted_entries(&self) -> usize {
        self.with_fate(Fate::Evicted).filter(|&index| self.layout.regions[index].is_entry()).count()
    }

    pub fn brief(&self) -> Brief<'_> {
        let pinned: Vec<&str> = self.layout.texts_of(RegionKind::Pinned).collect();
        let largest = self.terms.ratios.largest_accepted(self.layout.text.len());
        let can_hoist = self.layout.form == Form::Markdown && !pinned.is_empty();
        let newest = self.layout.recency.oldest_first.iter().rev().filter(|&&at| self.fates[at] == Fate::Kept);
        Brief {
            passages: self.passages(),
            earlier: summary::parse(&self.earlier_summary()),
            kept: self.with_fate(Fate::Kept).map(|at| self.layout.text_of(at)).collect(),
            newest: newest.map(|&at| self.layout.text_of(at)).collect(),
            pinned,
            room: Room { bytes: self.ceiling.bytes, lines: self.summary_lines, line_end: self.line_end },
            longest_reply_bytes: largest.saturating_sub(self.fixed_bytes),
            pin_bytes: if can_hoist { self.terms.ratios.pin_bytes.into() } else { 0 },
        }
    }

    pub(super) fn with_fate(&self, fate: Fate) -> impl Iterator<Item = usize> {
        (0..self.fates.len()).filter(move |&index| self.fates[index] == fate)
    }

    /// Two merged copies of a file can hold a summary each.
    pub(super) fn earlier_summary(&self) -> String {
        self.layout.texts_of(RegionKind::Condensed).map(|text| condensed::read(text).0).collect()
    }

    fn passages(&self) -> Vec<Passage<'_>> {
        let leaving = self.layout.recency.oldest_first.iter().filter(|&&at| self.fates[at] == Fate::Evicted);
        let passage = |&at: &usize| {
            let (region, text) = (&self.layout.regions[at], self.layout.text_of(at));
            let text = if self.layout.form == Form::Notes { text.trim_end().trim_end_matches('§') } else { text };
            let outline = self.layout.outline.within(&region.range);
            Passage { date: region.stamp.and_then(|stamp| stamp.known_date()), title: region.title, text, outline }
        };
        leaving.map(passage).collect()
    }

    fn framed(&self, terse: bool) -> Frame {
        let mut earlier = self.layout.texts_of(RegionKind::Condensed).map(|text| condensed::read(text).1);
        let mut contents: Contents = earlier.next().unwrap_or_default();
        earlier.filter_map(|other| other.dates).flat_map(<[_; 2]>::from).for_each(|date| contents.include(date));
        // Which lines leave an index is settled only once its room is known.
        if self.needs_engine() && !terse {
            let passages = self.passages();
            passages.iter().filter_map(|passage| passage.date).for_each(|date| contents.include(date));
            contents.topics =
                (self.terms.topics)(&passages, &contents.topics.iter().map(String::as_str).collect::<Vec<_>>());
        }
        let mut frame = condensed::frame(self.layout.form, &self.terms.link, &contents, terse, self.line_end);
        if self.place.needs_recent_heading {
            frame.after += &["## ", RECENT_TITLE, self.line_end, self.line_end].concat();
        }
        frame
    }

    /// The rewrite that puts `summary` in the file.
    pub(super) fn splices(&self, summary: &str) -> Vec<Splice> {
        let section = [&self.frame.before, summary, &self.frame.after].concat();
        placement::splices(&self.layout, &self.fates, self.place, &section, self.line_end)
    }

    pub(super) fn spliced(&self, splices: &[Splice]) -> String {
        String::from_utf8_lossy(&splice::apply(self.layout.text.as_bytes(), splices)).into_owned()
    }

    fn measure_room(&mut self) {
        let Self { budget_bytes, terms: Terms { budget, ratios, triggered, .. }, .. } = *self;
        let is_rewritten = self.fates.iter().any(|&fate| fate != Fate::Kept);
        let fixed = if is_rewritten { self.spliced(&self.splices("")) } else { self.layout.text.to_owned() };
        self.fixed_bytes = fixed.len();

        // The budget, as the byte size at which this file would reach it: exact for the part that is known.
        let fixed_units = budget.size.measure_up_to_double(&fixed);
        let to_bytes = |units: usize| (units as u128 * budget_bytes as u128 / budget.size.amount as u128) as usize;
        let offset = |bytes: usize| (bytes + to_bytes(fixed_units)).saturating_sub(fixed.len());
        let guarded_summary = if triggered { self.earlier_summary().trim().len() } else { 0 };
        let in_bytes = Sizes { old: self.layout.text.len(), fixed: fixed.len(), budget: budget_bytes, guarded_summary };
        self.ceiling = room::ceiling(in_bytes, &ratios);
        if budget.size.unit != Unit::Bytes {
            let scaled = Sizes { old: offset(in_bytes.old), fixed: to_bytes(fixed_units), ..in_bytes };
            let smaller = ratios.largest_accepted(in_bytes.old).saturating_sub(fixed.len());
            self.ceiling = room::ceiling(scaled, &ratios);
            self.ceiling.bytes = self.ceiling.bytes.min(smaller);
            if self.ceiling.bytes < ratios.min_ceiling_bytes.into() {
                self.ceiling = Ceiling { basis: Basis::None, bytes: 0, ..self.ceiling };
            }
            let allowed = (self.ceiling.bytes as u128 * budget.size.amount as u128)
                .div_ceil(budget_bytes.max(1) as u128) as usize;
            let amount = (fixed_units + allowed).min(budget.size.amount);
            self.limits.extend(self.ceiling.can_fit.then_some(Size { amount, ..budget.size }));
        }

        if let Some(max_lines) = budget.max_lines {
            let fixed_lines = Unit::Lines.measure(&fixed);
            let fit = ratios.first_that_fits(max_lines, fixed_lines, FEWEST_LINES);
            let lines = fit.map_or(max_lines / room::OVERFLOW_SHARE, |(_, allowed)| allowed - fixed_lines);
            self.ceiling.can_fit &= fit.is_some();
            self.summary_lines = Some(lines);
            self.limits.push(Size::lines(fixed_lines + lines));
        }
    }

    fn fill_index(&mut self) {
        let evicted: Vec<usize> =
            self.layout.recency.freshest_first.iter().copied().filter(|&at| self.fates[at] == Fate::Evicted).collect();
        let restore = |plan: &mut Self, count: usize| {
            for (rank, &at) in evicted.iter().enumerate() {
                plan.fates[at] = if rank < count { Fate::Kept } else { Fate::Evicted };
            }
        };
        let fitting = summary::most_that_fit(evicted.len(), |count| {
            restore(self, count);
            self.fits(&self.spliced(&self.splices("")), 0)
        });
        restore(self, fitting);
    }

    /// `extra_bytes` is an allowance on top of the ceiling.
    pub(super) fn fits(&self, result: &str, extra_bytes: usize) -> bool {
        result.len() <= self.fixed_bytes + self.ceiling.bytes + extra_bytes
            && self.limits.iter().all(|limit| limit.holds(result))
    }

    pub(super) fn moved(&self) -> Vec<Moved> {
        let regions = &self.layout.regions;
        let heading_line = |holder: usize| {
            let (start, line) = lines_from(regions[holder].range.start, self.layout.text_of(holder)).next()?;
            line.starts_with("##").then_some(start..start + line.len())
        };
        let moved = |at: usize| {
            let holders = std::iter::successors(regions[at].holder, |&holder| regions[holder].holder);
            let mut under: Vec<Range<usize>> = holders.filter_map(heading_line).collect();
            under.reverse();
            Moved { under, text: regions[at].range.clone(), is_heading: regions[at].kind == RegionKind::Heading }
        };
        self.with_fate(Fate::Evicted).map(moved).collect()
    }
}

/// A budget in another unit, as bytes of text like this file's.
fn in_bytes(budget: Size, text: &str) -> usize {
    const SAMPLE_BYTES: usize = 1 << 16;
    let start = text.floor_char_boundary(text.len().saturating_sub(SAMPLE_BYTES) / 2);
    let sample = &text[start..text.floor_char_boundary(start + SAMPLE_BYTES)];
    match budget.unit.measure(sample) {
        0 => budget.amount,
        units => (budget.amount as u128 * sample.len() as u128 / units as u128).min(1 << 48) as usize,
    }
}
