//! From sections and their roles to the regions that tile a markdown file.

use std::ops::Range;

use super::lists::{self, List, Surroundings};
use super::region::{Claim, Region, RegionKind, Series};
use super::roles::SectionRole;
use super::sections::{Dating, Section};
use super::source::Source;
use super::{markers, names, serial};
use crate::memory::condensed;
use crate::text::markdown::Shape;

struct Builder<'a, 'b> {
    source: &'b Source<'a>,
    sections: &'b [Section<'a>],
    roles: &'b [SectionRole],
    regions: Vec<Region<'a>>,
    /// For each section, the region that opens with its heading.
    region_of: Vec<Option<usize>>,
    has_headed_entries: bool,
}

pub fn build<'a>(source: &Source<'a>, sections: &[Section<'a>], roles: &[SectionRole]) -> Vec<Region<'a>> {
    let grows = |at: usize| matches!(roles[at], SectionRole::Entry | SectionRole::Holds) && sections[at].level > 0;
    let mut builder = Builder {
        source,
        sections,
        roles,
        regions: Vec::with_capacity(sections.len()),
        region_of: vec![None; sections.len()],
        has_headed_entries: (0..sections.len()).any(grows),
    };
    (0..sections.len()).filter(|&index| !sections[index].blocks.is_empty()).for_each(|index| builder.add(index));
    builder.regions
}

impl Builder<'_, '_> {
    fn add(&mut self, index: usize) {
        let (section, role) = (&self.sections[index], self.roles[index]);
        if role == SectionRole::Continues {
            if let Some(last) = self.regions.last_mut() {
                last.kind = unless_protected(self.source, last.kind, section.blocks.clone());
                last.range.end = self.source.span(section.blocks.clone()).end;
            }
            return;
        }
        let has_entry_below =
            self.roles.get(index + 1) == Some(&SectionRole::Entry) && self.sections[index + 1].parent == Some(index);
        let around = Surroundings { has_entry_below, has_headed_entries: self.has_headed_entries };
        let list = lists::find(self.source, section, role, around);
        let head = section.blocks.start..list.as_ref().map_or(section.blocks.end, |list| list.starts[0]);
        if !head.is_empty() {
            self.push_head(index, head, list.is_some());
        }
        if let Some(list) = list {
            let follows_our_section = section.level == 0 && section.blocks.start > 0;
            self.push_lines(index, &list, has_entry_below || follows_our_section || section.is_sequenced());
        }
    }

    /// The heading, with as much of the text under it as is not a list.
    fn push_head(&mut self, index: usize, blocks: Range<usize>, heads_a_list: bool) {
        let (section, role) = (&self.sections[index], self.roles[index]);
        let is_bare = (section.body..blocks.end).all(|at| self.source.blocks[at].shape == Shape::Rule);
        let kind = match role {
            SectionRole::Stands(kind) => kind,
            SectionRole::Holds if section.is_sequenced() => RegionKind::Heading,
            SectionRole::Holds if is_bare && !self.is_written_under(section) => RegionKind::Heading,
            SectionRole::Holds => RegionKind::Standing,
            _ if heads_a_list => RegionKind::Heading,
            SectionRole::Doubtful(_) => RegionKind::Doubtful,
            _ if condensed::is_title(section.title) => RegionKind::ForeignSummary,
            _ => RegionKind::Entry,
        };
        let parent = section.parent.map(|parent| (parent, self.roles[parent]));
        let series = match (kind, parent) {
            (RegionKind::Doubtful, Some((parent, SectionRole::Stands(RegionKind::Standing)))) => {
                Series::List(self.sections[parent].blocks.start)
            }
            (RegionKind::Doubtful, _) => Series::Topics,
            _ => Series::Main,
        };
        let kind = unless_protected(self.source, kind, blocks.clone());
        self.region_of[index] = Some(self.regions.len());
        self.regions.push(Region {
            claim: if let SectionRole::Doubtful(claim) = role { claim } else { Claim::Weak },
            level: if section.dating == Dating::Above { 0 } else { section.level },
            stamp: section.stamp,
            dated_in_heading: !matches!(section.dating, Dating::Undated | Dating::Below),
            serial: section.serial,
            holder: parent.and_then(|(parent, _)| self.region_of[parent]),
            series,
            is_bare,
            ..Region::new(kind, self.source.span(blocks), section.title)
        });
    }

    /// The agent looks for this heading when it adds an entry, so it stays even with none under it.
    fn is_written_under(&self, section: &Section) -> bool {
        section.name.heads_a_list() && section.is_first_of_its_name && names::is_short(section.title)
            || self.source.has_marker(section.blocks.clone(), markers::ENTRIES)
    }

    fn push_lines(&mut self, index: usize, list: &List, joins_headed_entries: bool) {
        let (source, section) = (self.source, &self.sections[index]);
        let ends = list.starts.iter().skip(1).copied().chain([section.blocks.end]);
        for blocks in list.starts.iter().zip(ends).map(|(&start, end)| start..end) {
            let first = blocks.clone().find(|&at| source.blocks[at].shape != Shape::Comment).unwrap_or(blocks.start);
            let bold_title = Some(source.blocks[first].title()).filter(|line| line.starts_with("**"));
            let (kind, claim) = match if source.stamps[first].is_some() { list.dated } else { list.undated } {
                SectionRole::Doubtful(claim) => (RegionKind::Doubtful, claim),
                _ => (RegionKind::Entry, Claim::Weak),
            };
            let is_main = joins_headed_entries && kind == RegionKind::Entry;
            self.regions.push(Region {
                claim,
                stamp: source.stamps[first].or(section.stamp),
                serial: bold_title.and_then(serial::find).map(|(_, number)| number),
                holder: self.region_of[index],
                series: if is_main { Series::Main } else { Series::List(section.blocks.start) },
                ..Region::new(unless_protected(source, kind, blocks.clone()), source.span(blocks), section.title)
            });
        }
    }
}

fn unless_protected(source: &Source, kind: RegionKind, blocks: Range<usize>) -> RegionKind {
    use RegionKind::{Doubtful, Entry, ForeignSummary, Heading};
    match kind {
        _ if !matches!(kind, Entry | Doubtful | Heading | ForeignSummary) => kind,
        _ if source.has_shape(blocks.clone(), Shape::Managed) => RegionKind::Managed,
        _ if source.has_marker(blocks, markers::KEEP) => RegionKind::Marked,
        _ => kind,
    }
}
