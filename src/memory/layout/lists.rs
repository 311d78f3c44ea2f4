//! Whether the text straight under a heading is one piece, or a list that can lose some of its lines.

use super::names::{self, Name};
use super::region::{Claim, RegionKind};
use super::roles::SectionRole::{self, Doubtful, Entry, Holds, Stands};
use super::sections::{FEWEST_LOG_LINES, Section};
use super::source::Source;
use super::{items, markers};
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

pub struct List {
    /// The block that each line starts at.
    pub starts: Vec<usize>,
    /// Each is `Entry` or `Doubtful`.
    pub dated: SectionRole,
    pub undated: SectionRole,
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
    starts: Vec<usize>,
    are_between_rules: bool,
    dated: usize,
    is_log: bool,
    is_long: bool,
    is_bulk: bool,
}

impl Body {
    fn of(source: &Source, section: &Section) -> Self {
        let (starts, are_between_rules) = items::find(source, section.body_blocks());
        let (count, dated) = (starts.len(), source.dated_lines(section.body_blocks()));
        let is_many = count >= LONG_LIST || are_between_rules && count >= FEWEST_BULLETS_TO_THIN;
        let takes = |share| is_many && source.is_over_one_in(share, source.span(section.body_blocks()).len());
        let is_log = dated >= FEWEST_LOG_LINES && dated * 2 >= count;
        Self { starts, are_between_rules, dated, is_log, is_long: takes(LONG_SHARE), is_bulk: takes(BULK_SHARE) }
    }

    fn all(self, lines: SectionRole) -> Option<List> {
        Some(List { starts: self.starts, dated: lines, undated: lines })
    }

    /// Dated lines are entries under any heading, but the rules that they were added to are not.
    fn dated_only(self, source: &Source, dated: SectionRole) -> Option<List> {
        let Self { mut starts, are_between_rules, .. } = self;
        if are_between_rules {
            return Some(List { starts, dated: Entry, undated: Doubtful(Claim::Fair) });
        }
        starts.drain(..starts.iter().position(|&start| source.stamps[start].is_some())?);
        Some(List { starts, dated, undated: Doubtful(Claim::Strong) })
    }
}

pub fn find(source: &Source, section: &Section, role: SectionRole, around: Surroundings) -> Option<List> {
    let body = || Body::of(source, section);
    let mut list = match role {
        Holds => under_holder(source, section, body(), around),
        Stands(RegionKind::Preamble) => in_preamble(source, section, body(), around),
        Stands(RegionKind::Standing) => in_standing(source, section, body()),
        Doubtful(claim) => in_doubtful(section, body(), claim),
        Entry if has_log_appended(source, section) => Some(body()).filter(|body| body.is_log)?.all(Entry),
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
    let opens_with_prose = body.starts.first().is_some_and(|&at| source.blocks[at].shape == Shape::Paragraph);
    if is_above_entries && opens_with_prose && body.dated == 0 && !body.is_long && !body.are_between_rules {
        // One entry that lost its heading.
        body.starts.truncate(1);
    }
    let is_named_a_log = section.name == Name::Log;
    let are_entries = is_declared || is_above_entries || body.is_log || body.is_bulk || is_named_a_log && body.is_long;
    body.all(if are_entries { Entry } else { Doubtful(if is_named_a_log { Claim::Weak } else { Claim::Fair }) })
}

fn in_preamble(source: &Source, section: &Section, body: Body, around: Surroundings) -> Option<List> {
    let is_whole_file = section.blocks.end == source.blocks.len();
    if is_whole_file || body.is_log && !around.has_headed_entries || body.is_bulk && !section.name.stands() {
        body.all(Entry)
    } else if body.dated >= FEWEST_LOG_LINES {
        let claim = if section.name.stands() { Claim::Fair } else { Claim::Weak };
        let lines = if body.is_long { Entry } else { Doubtful(claim) };
        body.dated_only(source, lines)
    } else {
        None
    }
}

fn in_standing(source: &Source, section: &Section, body: Body) -> Option<List> {
    if body.dated >= FEWEST_LOG_LINES && (body.is_log || section.name != Name::Rules) {
        let lines = if body.is_bulk && body.is_log { Entry } else { Doubtful(Claim::Fair) };
        body.dated_only(source, lines)
    } else if body.is_bulk && body.are_between_rules {
        body.all(Doubtful(Claim::Weak))
    } else if body.is_bulk && section.name != Name::Rules {
        body.all(Doubtful(Claim::Strong))
    } else {
        None
    }
}

fn in_doubtful(section: &Section, body: Body, claim: Claim) -> Option<List> {
    if body.is_bulk && claim < Claim::Strong && !section.is_sequenced() {
        body.all(Entry)
    } else if body.starts.len() >= FEWEST_BULLETS_TO_THIN {
        body.all(Doubtful(claim))
    } else {
        None
    }
}
