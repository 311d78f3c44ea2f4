//! Whether the text straight under a heading is one piece, or a list that can lose some of its items.

use super::region::{Ground, RegionKind};
use super::sections::{FEWEST_LOG_LINES, Section};
use super::source::Source;
use super::units::Role;
use super::{index, items};
use crate::memory::condensed;
use crate::memory::form::Form;
use crate::text::date::Stamp;
use crate::text::markdown::Shape;

/// A list this long is where the file grows.
const LONG_LIST: usize = 20;
/// A shorter one is thinned if it has this many items, and one part in so many of the file or this many bytes.
const FEWEST_TO_THIN: usize = 6;
const LARGE_SHARE: usize = 6;
const LARGE_BYTES: usize = 4000;
/// One part in so many of the file is its bulk.
const BULK_SHARE: usize = 2;
/// With paragraphs for over one in so many of its items, it is prose.
const PROSE_SHARE: usize = 4;

pub struct List {
    /// The block that each item starts at.
    pub starts: Vec<usize>,
    /// Its items are so many, or so often dated, that they leave by age.
    pub is_a_series: bool,
    /// It is dated lines, and most of the file, so no heading makes rules of them.
    pub is_the_log: bool,
    /// Its undated items are as certain to stay as its heading.
    pub only_dated_go: bool,
}

pub fn find(source: &Source, section: &Section, role: Role, form: Form) -> Option<List> {
    let body = section.body_blocks();
    let is_plain = !matches!(role, Role::Certain(RegionKind::Pinned | RegionKind::Marked | RegionKind::Condensed, _));
    if !is_plain || matches!(role, Role::Part | Role::Certain(_, Ground::Instructions)) || body.is_empty() {
        return None;
    }
    let mut list = if form == Form::Index && body.clone().any(|at| index::is_link(source, at)) {
        let is_item = |&at: &usize| source.blocks[at].shape == Shape::Item || index::is_link(source, at);
        let first = body.clone().find(is_item).filter(|_| !matches!(role, Role::Certain(_, Ground::Named)))?;
        let is_line =
            |&at: &usize| is_item(&at) || matches!(source.blocks[at].shape, Shape::Paragraph | Shape::Managed);
        List {
            starts: (first..body.end).filter(is_line).collect(),
            is_a_series: true,
            is_the_log: false,
            only_dated_go: false,
        }
    } else {
        in_markdown(source, section, role)?
    };
    items::attach_comments(source, &mut list.starts, section.body);
    (!list.starts.is_empty()).then_some(list)
}

fn in_markdown(source: &Source, section: &Section, role: Role) -> Option<List> {
    let body = section.body_blocks();
    if role == Role::Judged && body.len() < FEWEST_LOG_LINES || condensed::is_title(section.title) {
        return None;
    }
    let (mut starts, are_between_rules) = items::find(source, body.clone());
    let (count, dated, bytes) = (starts.len(), source.dated_lines(body.clone()), source.span(body.clone()).len());
    let is_log = dated >= FEWEST_LOG_LINES && dated * 2 >= count;
    let is_long = count >= LONG_LIST || are_between_rules && count >= FEWEST_TO_THIN;
    let is_large = count >= FEWEST_TO_THIN && (bytes >= LARGE_BYTES || source.is_over_one_in(LARGE_SHARE, bytes));
    let is_bulk = is_long && source.is_over_one_in(BULK_SHARE, bytes);
    // Paragraphs lean on each other, as bullets and rows do not.
    let is_prose =
        starts.iter().filter(|&&at| source.blocks[at].shape == Shape::Paragraph).count() * PROSE_SHARE > count;
    let is_the_log = is_log && is_bulk;
    let is_whole_file = section.blocks.end == source.blocks.len();
    let goes_by_items = match role {
        Role::Declared | Role::Released => true,
        Role::Certain(RegionKind::Preamble, _) => is_whole_file || is_bulk,
        Role::Judged if section.is_sequenced() => {
            let is_table = source.blocks[body.end - 1].shape == Shape::Row;
            is_log && has_log_appended(source, section) || is_table && is_long && is_large
        }
        Role::Judged => {
            is_bulk || dated >= FEWEST_LOG_LINES || (is_large || is_long) && (are_between_rules || !is_prose)
        }
        _ => false,
    };
    if goes_by_items {
        let is_a_series = is_log || is_long && is_large || role != Role::Judged;
        return Some(List { starts, is_a_series, is_the_log, only_dated_go: false });
    }
    // A log that is written under a certain heading is no part of it, but the rules that it was added to are.
    let first = starts.iter().position(|&start| are_between_rules && is_bulk || source.stamps[start].is_some())?;
    starts.drain(..first);
    let has_entries = match role {
        Role::Certain(_, Ground::Named) => is_bulk && (is_log || are_between_rules),
        Role::Judged => false,
        _ => dated >= FEWEST_LOG_LINES,
    };
    has_entries.then_some(List {
        starts,
        is_a_series: is_log || is_bulk,
        is_the_log,
        only_dated_go: !are_between_rules,
    })
}

/// The agent stopped writing headings, and its later entries are lines under the last one.
fn has_log_appended(source: &Source, section: &Section) -> bool {
    let stamps = || source.stamps[section.body_blocks()].iter().flatten();
    let is_later = |heading: Stamp| stamps().any(|line| line.date > heading.date);
    stamps().count() >= LONG_LIST && section.stamp.is_none_or(is_later)
}
