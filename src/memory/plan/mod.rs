//! What a pass would do: what stays, what goes, where the summary stands and how much room it has.

mod explain;
mod fates;
mod placement;
mod subjects;
mod tails;
mod terms;

use std::ops::Range;

use super::condensed::{self, Contents, Frame, archive_links};
use super::counting::Counting;
use super::keep;
use super::layout::{Form, Layout, RegionKind, Series, note_content};
use super::room::{self, Basis, Ceiling, Ratios, Sizes};
use super::splice::{self, Splice};
use crate::memory::summary::{self, Brief, Bullet, Passage, Room};
use crate::text::decode;
use crate::text::markdown::{RECENT_TITLE, lines_from};
use crate::text::secrets;
use crate::text::size::{Size, Unit};
pub use fates::Fate;
use placement::Place;
pub use subjects::is_their_list as is_list_of_titles;
pub use terms::Terms;

/// Under this budget, in bytes, the pointer to the archive takes its short form.
const TERSE_UNDER: usize = 3500;
/// A summary with fewer lines than this is not worth its heading.
const FEWEST_LINES: usize = 2;
/// A summary of one part in so many of what leaves, or of the budget, is worth passing the goal for.
const WANTED_OF_LEAVING: usize = 4;
const WANTED_OF_BUDGET: usize = 6;
/// The titles of subjects that left may take one part in so many of the budget.
const TITLES_OF_BUDGET: usize = 7;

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
    /// The aim as bytes of text like this file's.
    pub budget_bytes: usize,
    pub ceiling: Ceiling,
    /// What stays is over the aim by itself, so this plan is for the budget.
    pub misses_aim: bool,
    pub(super) terms: Terms,
    /// What the result must fit besides its ceiling, where the budget is not in bytes.
    pub(super) limits: Vec<Size>,
    pub(super) line_end: &'static str,
    /// Those of the summary that its owner marked. They open the new one, outside its ceiling.
    pub(super) kept_bullets: String,
    summary_lines: Option<usize>,
    /// Of the subjects that leave or have left, the most needed first.
    titles: Vec<String>,
    /// How much a shortened index line keeps after its link.
    tail_bytes: usize,
    place: Place,
    frame: Frame,
}

impl<'a> Plan<'a> {
    pub fn new(layout: Layout<'a>, terms: &Terms) -> Self {
        let plan = Self::for_aim(layout, terms);
        if plan.ceiling.can_fit || terms.aim == terms.budget {
            return plan;
        }
        let terms = Terms { aim: terms.budget, aim_binds_standing: false, ..terms.clone() };
        Self { misses_aim: true, ..Self::for_aim(plan.layout, &terms) }
    }

    fn for_aim(layout: Layout<'a>, terms: &Terms) -> Self {
        let budget_bytes = in_bytes(terms.aim.size, layout.text);
        let fates = fates::decide(&layout, terms, budget_bytes < TERSE_UNDER);
        let line_end = decode::line_end(layout.text);
        let mut kept_bullets = condensed::kept_bullets(layout.texts_of(RegionKind::Condensed), line_end);
        if layout.form == Form::Notes {
            kept_bullets =
                summary::render_flat(&summary::parse(&kept_bullets), &[" ", keep::MARKER, line_end].concat());
        }
        let mut plan = Self {
            kept_bullets,
            misses_aim: false,
            place: placement::choose(&layout, &fates),
            line_end,
            layout,
            fates,
            terms: terms.clone(),
            fixed_bytes: 0,
            budget_bytes,
            ceiling: Ceiling { basis: Basis::None, bytes: 0, can_fit: false },
            limits: Vec::new(),
            summary_lines: None,
            titles: Vec::new(),
            tail_bytes: 0,
            frame: Frame::default(),
        };
        if plan.needs_engine() {
            plan.titles = subjects::titles(&plan.layout, &plan.fates, &summary::parse(&plan.earlier_summary()));
        }
        plan.frame = plan.framed(budget_bytes < TERSE_UNDER);
        plan.measure_room();
        if !plan.needs_engine() && plan.has_room() {
            plan.fill_index();
        }
        plan
    }

    /// With no entry to move, two merged summaries still become one. One alone gives way only if that brings the file
    /// within its aim.
    pub fn evicts_anything(&self) -> bool {
        let has_summary = self.needs_engine() && self.fates.contains(&Fate::Rewritten);
        self.fates.iter().any(|fate| matches!(fate, Fate::Evicted | Fate::Shortened))
            || self.follows_a_merge()
            || has_summary && self.ceiling.can_fit && !self.terms.aim.holds(&self.terms.counting.of(self.layout.text))
    }

    /// The file has two branches' pointers.
    pub fn follows_a_merge(&self) -> bool {
        let mut links = self.layout.texts_of(RegionKind::Condensed).flat_map(|text| archive_links(text.as_bytes()));
        links.nth(1).is_some()
    }

    pub fn has_room(&self) -> bool {
        self.ceiling.basis != Basis::None
    }

    /// An index stays an index: its room goes to its own lines, and no engine is called.
    pub fn needs_engine(&self) -> bool {
        self.layout.form != Form::Index
    }

    pub fn evicted_entries(&self) -> usize {
        self.with_fate(Fate::Evicted).filter(|&index| self.layout.regions[index].kind != RegionKind::Heading).count()
    }

    pub fn shortened_lines(&self) -> usize {
        self.with_fate(Fate::Shortened).count()
    }

    pub fn brief(&self) -> Brief<'_> {
        let pinned: Vec<&str> = self.layout.texts_of(RegionKind::Pinned).collect();
        let largest = self.terms.ratios.largest_accepted(self.layout.text.len());
        let can_hoist = self.layout.form == Form::Markdown && !pinned.is_empty();
        let newest = self.layout.recency.oldest_first.iter().rev().filter(|&&at| self.fates[at] == Fate::Kept);
        let marked = Some(self.kept_bullets.as_str()).filter(|bullets| !bullets.is_empty());
        Brief {
            passages: self.passages(),
            earlier: self.earlier_facts(),
            kept: self.with_fate(Fate::Kept).map(|at| self.layout.text_of(at)).chain(marked).collect(),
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
        self.layout.texts_of(RegionKind::Condensed).map(|text| summary::divide(&condensed::read(text).0).rest).collect()
    }

    pub(super) fn earlier_facts(&self) -> Vec<Bullet> {
        let mut earlier = summary::parse(&self.earlier_summary());
        earlier.retain(|bullet| !subjects::is_their_list(bullet));
        earlier
    }

    /// The text of the summary: these facts, and the titles of the subjects that none of them stands under.
    pub(super) fn summary_of(&self, facts: &[Bullet]) -> String {
        let room = self.ceiling.bytes.min(self.budget_bytes / TITLES_OF_BUDGET);
        let listed = subjects::listed(&self.titles, facts, room);
        let render = if self.layout.form == Form::Notes { summary::render_flat } else { summary::render };
        render(facts, self.line_end) + &render(listed.as_slice(), self.line_end)
    }

    fn passages(&self) -> Vec<Passage<'_>> {
        // What stood has no age, and counts as the latest word on its subject.
        let stood =
            self.layout.of_kind(RegionKind::Standing).filter(|&at| self.layout.regions[at].series != Series::Main);
        let in_order = self.layout.recency.oldest_first.iter().copied().chain(stood);
        let leaving = in_order.filter(|&at| self.fates[at] == Fate::Evicted);
        let passage = |at: usize| {
            let (region, text) = (&self.layout.regions[at], self.layout.text_of(at));
            let text = if self.layout.form == Form::Notes { note_content(text) } else { text };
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
            // Titles say better than single words what has left.
            if self.titles.len() * 2 < passages.len() {
                let earlier: Vec<&str> = contents.topics.iter().map(String::as_str).collect();
                contents.topics = (self.terms.topics)(&passages, &earlier);
                let kept = self.with_fate(Fate::Kept).map(|at| self.layout.text_of(at));
                let named: Vec<&str> = kept.flat_map(secrets::all).collect();
                contents.topics.retain(|topic| !named.iter().any(|secret| secret.contains(topic.as_str())));
            }
        }
        let mut frame = condensed::frame(self.layout.form, &self.terms.link, &contents, terse, self.line_end);
        if self.place.needs_recent_heading {
            frame.after += &["## ", RECENT_TITLE, self.line_end, self.line_end].concat();
        }
        frame
    }

    /// The rewrite that puts `summary` in the file.
    pub(super) fn splices(&self, summary: &str) -> Vec<Splice> {
        let mut list = [&self.kept_bullets, summary].concat();
        if self.layout.form == Form::Notes {
            list = summary::as_notes(&list, self.line_end);
        }
        let section = [self.frame.before.as_str(), &list, &self.frame.after].concat();
        let mut splices = placement::splices(&self.layout, &self.fates, self.place, &section, self.line_end);
        let shortened = |at: usize| {
            let mark = decode::mark_length(self.layout.text_of(at).as_bytes());
            let (range, text) = (&self.layout.regions[at].range, &self.layout.text_of(at)[mark..]);
            Some(Splice { range: range.start + mark..range.end, text: tails::shortened(text, self.tail_bytes)? })
        };
        splices.extend(self.with_fate(Fate::Shortened).filter_map(shortened));
        splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
        splices
    }

    pub(super) fn spliced(&self, splices: &[Splice]) -> String {
        String::from_utf8_lossy(&splice::apply(self.layout.text.as_bytes(), splices)).into_owned()
    }

    fn measure_room(&mut self) {
        let Self { budget_bytes, terms: Terms { aim: budget, ratios, triggered, counting, .. }, .. } = *self;
        let is_rewritten = self.fates.iter().any(|&fate| fate != Fate::Kept);
        let fixed = if is_rewritten { self.spliced(&self.splices("")) } else { self.layout.text.to_owned() };
        self.fixed_bytes = fixed.len();
        let all_lines =
            budget.max_lines.map_or(0, |_| Unit::Lines.measure(&counting.of(self.layout.text)) + FEWEST_LINES);
        let has_too_many_lines = budget.max_lines.is_some_and(|most| all_lines > ratios.second_goal.of(most));
        // The links that such an index loses are gain enough, so no description is cut for the target's sake.
        let loses_links = !self.needs_engine() && has_too_many_lines;
        let ratios = Ratios { target: if loses_links { ratios.acceptance } else { ratios.target }, ..ratios };

        // The budget, as the byte size at which this file would reach it: exact for the part that is known.
        let counted = counting.of(&fixed);
        let fixed_units = budget.size.measure_up_to_double(&counted);
        let to_bytes = |units: usize| (units as u128 * budget_bytes as u128 / budget.size.amount as u128) as usize;
        let offset = |bytes: usize| (bytes + to_bytes(fixed_units)).saturating_sub(fixed.len());
        let guarded_summary = if triggered { self.earlier_summary().trim().len() } else { 0 };
        let old = self.layout.text.len();
        let wanted = if self.needs_engine() {
            (old.saturating_sub(fixed.len()) / WANTED_OF_LEAVING).min(budget_bytes / WANTED_OF_BUDGET)
        } else {
            self.with_fate(Fate::Evicted)
                .filter_map(|at| tails::short(self.layout.text_of(at)))
                .map(|line| line.len())
                .sum()
        };
        let in_bytes = Sizes { old, fixed: fixed.len(), budget: budget_bytes, guarded_summary, wanted };
        self.ceiling = room::ceiling(in_bytes, &ratios);
        if budget.size.unit != Unit::Bytes || counting != Counting::All {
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
            let fixed_lines = Unit::Lines.measure(&counted);
            // An index that is too long only in its text loses no link for the sake of the goal in lines.
            let keeps_all = !self.needs_engine() && !has_too_many_lines;
            let least = if keeps_all { all_lines.saturating_sub(fixed_lines) } else { 0 };
            let fit = ratios.first_that_fits(max_lines, fixed_lines, least.max(FEWEST_LINES));
            let lines = fit.map_or(max_lines / room::OVERFLOW_SHARE, |(_, allowed)| allowed - fixed_lines);
            self.ceiling.can_fit &= fit.is_some();
            self.summary_lines = Some(lines);
            self.limits.push(Size::lines(fixed_lines + lines));
        }
    }

    /// As many links as fit without their tails, and then as much of each tail as fits.
    fn fill_index(&mut self) {
        let waiting: Vec<usize> = fates::by_worth(&self.layout).filter(|&at| self.fates[at] == Fate::Evicted).collect();
        let fits = |plan: &mut Self, count: usize, tail_bytes: usize| {
            for (rank, &at) in waiting.iter().enumerate() {
                let is_cut = |line: &str| tails::shortened(line, tail_bytes).is_some_and(|short| short != line);
                plan.fates[at] = match () {
                    () if rank >= count => Fate::Evicted,
                    () if is_cut(plan.layout.text_of(at)) => Fate::Shortened,
                    () => Fate::Kept,
                };
            }
            plan.tail_bytes = tail_bytes;
            fates::settle_headings(&plan.layout, &mut plan.fates);
            plan.fits(&plan.spliced(&plan.splices("")), 0)
        };
        let count = summary::most_that_fit(waiting.len() + 1, |count| fits(self, count, 0));
        let longest = waiting.iter().map(|&at| self.layout.text_of(at).len()).max().unwrap_or(0);
        let tail_bytes = summary::most_that_fit(longest + 1, |tail_bytes| fits(self, count, tail_bytes));
        fits(self, count, tail_bytes);
    }

    /// `extra_bytes` is an allowance on top of the ceiling.
    pub(super) fn fits(&self, result: &str, extra_bytes: usize) -> bool {
        result.len() <= self.fixed_bytes + self.ceiling.bytes + extra_bytes
            && self.limits.iter().all(|limit| limit.holds(&self.terms.counting.of(result)))
    }

    pub(super) fn moved(&self) -> Vec<Moved> {
        let regions = &self.layout.regions;
        let heading_line = |holder: usize| {
            let (start, line) = lines_from(regions[holder].range.start, self.layout.text_of(holder)).next()?;
            let heading = line.starts_with("##").then_some(start..start + line.len());
            heading.or(regions[holder].heads_items.then(|| regions[holder].range.clone()))
        };
        let moved = |at: usize| {
            let holders = std::iter::successors(regions[at].holder, |&holder| regions[holder].holder);
            let mut under: Vec<Range<usize>> = holders.filter_map(heading_line).collect();
            under.reverse();
            Moved { under, text: regions[at].range.clone(), is_heading: regions[at].kind == RegionKind::Heading }
        };
        (0..regions.len()).filter(|&at| matches!(self.fates[at], Fate::Evicted | Fate::Shortened)).map(moved).collect()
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
