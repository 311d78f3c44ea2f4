//! Whether the text straight under a heading is one piece, or a list that can lose some of its lines.

use super::items::{self, Items};
use super::markers;
use super::names::{self, Name};
use super::region::{Claim, RegionKind};
use super::roles::SectionRole;
use super::sections::{FEWEST_LOG_LINES, Section};
use super::source::Source;
use crate::memory::condensed;
use crate::text::date::Stamp;
use crate::text::markdown::{RECENT_TITLE, Shape};

/// A list this long, in a large share of the file, is where the file grows.
const LONG_LIST: usize = 20;
/// Such a list is long if it takes one part in this many of the file, and its bulk if one in that many.
const LONG_SHARE: usize = 4;
const BULK_SHARE: usize = 2;
/// A doubtful topic with this many bullets is thinned bullet by bullet, so that its heading and newest lines stay.
const FEWEST_BULLETS_TO_THIN: usize = 6;

/// What the lines of a list are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lines {
    Entries,
    Doubtful(Claim),
}

pub struct List {
    /// The block that each line starts at.
    pub starts: Vec<usize>,
    pub dated: Lines,
    pub undated: Lines,
}

/// What the rest of the file says about one section.
#[derive(Clone, Copy)]
pub struct Surroundings {
    /// The next section is an entry under this heading.
    pub has_entry_below: bool,
    /// Some heading in the file is an entry, or holds some.
    pub has_headed_entries: bool,
}

/// A section's body, as items.
struct Body {
    items: Items,
    dated: usize,
    is_log: bool,
    is_long: bool,
    is_bulk: bool,
}

impl Body {
    fn of(source: &Source, section: &Section) -> Self {
        let (items, dated) = (items::find(source, section.body_blocks()), source.dated_lines(section.body_blocks()));
        let (count, bytes) = (items.starts.len(), source.span(section.body_blocks()).len());
        let is_many = count >= LONG_LIST || items.are_between_rules && count >= FEWEST_BULLETS_TO_THIN;
        Self {
            items,
            dated,
            is_log: dated >= FEWEST_LOG_LINES && dated * 2 >= count,
            is_long: is_many && source.is_over_one_in(LONG_SHARE, bytes),
            is_bulk: is_many && source.is_over_one_in(BULK_SHARE, bytes),
        }
    }

    fn all(self, lines: Lines) -> Option<List> {
        Some(List { starts: self.items.starts, dated: lines, undated: lines })
    }

    /// Dated lines are entries under any heading, but the rules that they were added to are not.
    fn dated_only(self, source: &Source, dated: Lines) -> Option<List> {
        let Items { mut starts, are_between_rules } = self.items;
        if are_between_rules {
            return Some(List { starts, dated: Lines::Entries, undated: Lines::Doubtful(Claim::Fair) });
        }
        starts.drain(..starts.iter().position(|&start| source.stamps[start].is_some())?);
        Some(List { starts, dated, undated: Lines::Doubtful(Claim::Strong) })
    }
}

pub fn find(source: &Source, section: &Section, role: SectionRole, around: Surroundings) -> Option<List> {
    let body = || Body::of(source, section);
    let mut list = match role {
        SectionRole::Holds => under_holder(source, section, body(), around),
        SectionRole::Stands(RegionKind::Preamble) => in_preamble(source, section, body(), around),
        SectionRole::Stands(RegionKind::Standing) => in_standing(source, section, body()),
        SectionRole::Doubtful(claim) => in_doubtful(section, body(), claim),
        SectionRole::Entry if has_log_appended(source, section) => {
            Some(body()).filter(|body| body.is_log)?.all(Lines::Entries)
        }
        _ => None,
    }?;
    items::attach_comments(source, &mut list.starts, section.body);
    (!list.starts.is_empty()).then_some(list)
}

/// The agent stopped writing headings, and its later entries are lines under the last one.
fn has_log_appended(source: &Source, section: &Section) -> bool {
    let stamps = || source.stamps[section.body_blocks()].iter().flatten();
    let is_later = |heading: Stamp| stamps().any(|line| line.date > heading.date);
    stamps().count() >= LONG_LIST && section.stamp.is_none_or(is_later) && !condensed::is_title(section.title)
}

fn under_holder(source: &Source, section: &Section, mut body: Body, around: Surroundings) -> Option<List> {
    let is_declared = section.level == 0
        || names::normal(section.title).eq_ignore_ascii_case(RECENT_TITLE)
        || source.has_marker(section.blocks.clone(), markers::ENTRIES);
    let is_above_entries = around.has_entry_below && (section.name.heads_a_list() || section.is_sequenced());
    let opens_with_prose = body.items.starts.first().is_some_and(|&at| source.blocks[at].shape == Shape::Paragraph);
    if is_above_entries && opens_with_prose && body.dated == 0 && !body.is_long && !body.items.are_between_rules {
        // One entry that lost its heading.
        body.items.starts.truncate(1);
    }
    let are_entries = is_declared || is_above_entries || body.is_log || body.is_bulk;
    match section.name {
        _ if are_entries => body.all(Lines::Entries),
        Name::Log if body.is_long => body.all(Lines::Entries),
        Name::Log => body.all(Lines::Doubtful(Claim::Weak)),
        _ => body.all(Lines::Doubtful(Claim::Fair)),
    }
}

fn in_preamble(source: &Source, section: &Section, body: Body, around: Surroundings) -> Option<List> {
    let is_whole_file = section.blocks.end == source.blocks.len();
    if is_whole_file || body.is_log && !around.has_headed_entries || body.is_bulk && !section.name.stands() {
        body.all(Lines::Entries)
    } else if body.dated >= FEWEST_LOG_LINES {
        let claim = if section.name.stands() { Claim::Fair } else { Claim::Weak };
        let lines = if body.is_long { Lines::Entries } else { Lines::Doubtful(claim) };
        body.dated_only(source, lines)
    } else {
        None
    }
}

fn in_standing(source: &Source, section: &Section, body: Body) -> Option<List> {
    if body.dated >= FEWEST_LOG_LINES && (body.is_log || section.name != Name::Rules) {
        let lines = if body.is_bulk && body.is_log { Lines::Entries } else { Lines::Doubtful(Claim::Fair) };
        body.dated_only(source, lines)
    } else if body.is_bulk && body.items.are_between_rules {
        body.all(Lines::Doubtful(Claim::Weak))
    } else if body.is_bulk && section.name != Name::Rules {
        body.all(Lines::Doubtful(Claim::Strong))
    } else {
        None
    }
}

fn in_doubtful(section: &Section, body: Body, claim: Claim) -> Option<List> {
    if body.is_bulk && claim < Claim::Strong && !section.is_sequenced() {
        body.all(Lines::Entries)
    } else if body.items.starts.len() >= FEWEST_BULLETS_TO_THIN {
        body.all(Lines::Doubtful(claim))
    } else {
        None
    }
}
