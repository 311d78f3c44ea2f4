//! From sections and their roles to the regions that tile a markdown file.

use std::ops::Range;

use super::blocks::Shape;
use super::names::{self, Name};
use super::roles::{FEWEST_LOG_LINES, Role};
use super::sections::{Section, Source};
use super::{Kind, Region, Series, items, lead, markers};
use crate::memory::condensed;

/// A list this long that takes this share of the file is where the file grows, whatever its heading says.
const LONG_LIST: usize = 20;
const LONG_LIST_SHARE: usize = 4;
/// A doubtful topic with this many bullets is thinned bullet by bullet, so that its heading stays.
const FEWEST_BULLETS_TO_THIN: usize = 6;

struct Builder<'a, 'b> {
    source: &'b Source<'a, 'b>,
    regions: Vec<Region<'a>>,
    /// Some entry in the file has a date or a number.
    has_series: bool,
    has_other_entries: bool,
}

pub fn build<'a>(source: &Source<'a, '_>, sections: &[Section<'a>], roles: &[Role]) -> Vec<Region<'a>> {
    let has_log = |section: &Section| log_lines(source, section) >= FEWEST_LOG_LINES;
    let in_series = |(section, role): (&Section, &Role)| match role {
        Role::Entry => section.is_sequenced(),
        Role::Holds => has_log(section),
        _ => false,
    };
    let grows = |(section, role): (&Section, &Role)| matches!(role, Role::Entry | Role::Holds) && section.level > 0;
    let mut builder = Builder {
        source,
        regions: Vec::with_capacity(sections.len()),
        has_series: sections.iter().zip(roles).any(in_series),
        has_other_entries: sections.iter().zip(roles).any(grows),
    };
    let mut region_of = vec![None; sections.len()];
    for (index, (section, &role)) in sections.iter().zip(roles).enumerate() {
        let holder = section.parent.filter(|&parent| roles[parent] == Role::Holds).and_then(|parent| region_of[parent]);
        let has_entry_below = roles.get(index + 1) == Some(&Role::Entry) && sections[index + 1].parent == Some(index);
        let first = builder.regions.len();
        builder.add(section, role, has_entry_below);
        if let Some(region) = builder.regions.get_mut(first) {
            region.holder = region.holder.or(holder);
            region_of[index] = Some(first);
        }
    }
    builder.regions
}

fn log_lines(source: &Source, section: &Section) -> usize {
    source.blocks[section.body..section.blocks.end].iter().filter(|block| source.lead_stamp(block).is_some()).count()
}

impl<'a> Builder<'a, '_> {
    fn add(&mut self, section: &Section<'a>, role: Role, has_entry_below: bool) {
        let span = self.source.span(section.blocks.clone());
        if span.is_empty() {
            return;
        }
        let kind = match role {
            Role::Continues => {
                let is_managed = self.has_managed_block(section.blocks.clone());
                if let Some(last) = self.regions.last_mut() {
                    last.range.end = span.end;
                    last.kind = if is_managed && last.is_entry() { Kind::Managed } else { last.kind };
                }
                return;
            }
            Role::Stands(kind) => kind,
            Role::Holds => Kind::Heading,
            Role::Entry if condensed::is_title(section.title) => Kind::ForeignSummary,
            Role::Entry => Kind::Entry,
            Role::Doubtful => Kind::Doubtful,
        };
        let Some((item_kind, starts)) = self.items(section, kind, has_entry_below) else {
            self.push_headed(section, kind, section.blocks.clone());
            return;
        };
        let holder = (starts[0] > section.blocks.start).then_some(self.regions.len());
        let kind = if kind == Kind::Doubtful {
            Kind::Standing
        } else if kind == Kind::Entry {
            Kind::Heading
        } else {
            kind
        };
        if holder.is_some() {
            self.push_headed(section, kind, section.blocks.start..starts[0]);
        }
        let joins_headings =
            has_entry_below || section.level == 0 && section.blocks.start > 0 || section.is_sequenced();
        let series =
            if joins_headings && item_kind == Kind::Entry { Series::Main } else { Series::List(section.blocks.start) };
        let ends = starts.iter().skip(1).copied().chain([section.blocks.end]);
        for blocks in starts.iter().zip(ends).map(|(&start, end)| start..end) {
            let mut content = self.source.blocks[blocks.clone()].iter().filter(|block| block.shape != Shape::Comment);
            let first = content.next();
            let stamp = first.and_then(|block| self.source.lead_stamp(block));
            let serial = first
                .map(|block| block.first_line(self.source.text))
                .filter(|line| line.starts_with("**"))
                .and_then(lead::serial);
            let kind = self.unless_protected(item_kind, blocks.clone());
            let region = Region::new(kind, self.source.span(blocks), section.title);
            self.regions.push(Region { stamp: stamp.or(section.stamp), serial, holder, series, ..region });
        }
    }

    /// How the section's own body divides into entries, if it does.
    fn items(&self, section: &Section, kind: Kind, has_entry_below: bool) -> Option<(Kind, Vec<usize>)> {
        let body = section.body..section.blocks.end;
        let is_short_entry = kind == Kind::Entry && body.len() < LONG_LIST;
        if is_short_entry || matches!(kind, Kind::Pinned | Kind::Marked | Kind::Condensed | Kind::ForeignSummary) {
            return None;
        }
        let starts = items::starts(self.source, body.clone());
        let dated = log_lines(self.source, section);
        let is_log = dated >= FEWEST_LOG_LINES && dated * 2 >= starts.len();
        let is_long =
            starts.len() >= LONG_LIST && self.source.span(body).len() * LONG_LIST_SHARE > self.source.text.len();
        let is_marked = || markers::has(&self.source.text[self.source.span(section.blocks.clone())], markers::ENTRIES);
        let item_kind = match kind {
            Kind::Heading if is_log || is_long || has_entry_below || !self.has_series || is_marked() => Kind::Entry,
            Kind::Heading if section.level == 0 || names::normal(section.title) == "recent" => Kind::Entry,
            Kind::Heading => Kind::Doubtful,
            Kind::Entry if is_log && dated >= LONG_LIST => Kind::Entry,
            Kind::Preamble
                if !self.has_other_entries && (is_log || is_long || section.blocks.end == self.source.blocks.len()) =>
            {
                Kind::Entry
            }
            Kind::Preamble if is_long && section.name != Name::Standing && !self.has_series => Kind::Entry,
            Kind::Preamble | Kind::Standing if is_log => {
                if is_long {
                    Kind::Entry
                } else {
                    Kind::Doubtful
                }
            }
            Kind::Doubtful if is_long && !self.has_series => Kind::Entry,
            Kind::Doubtful if starts.len() >= FEWEST_BULLETS_TO_THIN => Kind::Doubtful,
            _ => return None,
        };
        (!starts.is_empty()).then_some((item_kind, starts))
    }

    fn push_headed(&mut self, section: &Section<'a>, kind: Kind, blocks: Range<usize>) {
        let is_bare = blocks.end <= section.body
            || self.source.blocks[section.body..blocks.end].iter().all(|block| block.shape == Shape::Rule);
        let is_append_target = section.earlier_namesakes == 0 && section.name == Name::Log && !section.is_sequenced();
        let kind = match kind {
            Kind::Heading if is_append_target || !is_bare && !section.is_sequenced() => Kind::Standing,
            _ => self.unless_protected(kind, blocks.clone()),
        };
        self.regions.push(Region {
            level: section.level,
            stamp: section.stamp,
            dated_in_heading: section.dated_in_heading,
            serial: section.serial,
            series: if kind == Kind::Doubtful { Series::Topics } else { Series::Main },
            is_bare,
            ..Region::new(kind, self.source.span(blocks), section.title)
        });
    }

    fn has_managed_block(&self, blocks: Range<usize>) -> bool {
        self.source.blocks[blocks].iter().any(|block| block.shape == Shape::Managed)
    }

    fn unless_protected(&self, kind: Kind, blocks: Range<usize>) -> Kind {
        match kind {
            Kind::Entry | Kind::Doubtful | Kind::Heading | Kind::ForeignSummary
                if self.has_managed_block(blocks.clone()) =>
            {
                Kind::Managed
            }
            Kind::Entry | Kind::Doubtful
                if markers::has(&self.source.text[self.source.span(blocks.clone())], markers::KEEP) =>
            {
                Kind::Marked
            }
            _ => kind,
        }
    }
}
