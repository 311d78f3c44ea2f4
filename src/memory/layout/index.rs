//! Files that are an index: one link a line, each to a file that holds the memory itself.

use super::names::Name;
use super::region::{Claim, Region, RegionKind, Series};
use super::roles::SectionRole;
use super::sections::Section;
use super::source::Source;
use super::{items, markers};
use crate::memory::condensed;
use crate::text::markdown::{Shape, lead};

const FEWEST_LINKS: usize = 5;
const LEAST_PERCENT_OF_LINKS: usize = 60;

fn is_link(source: &Source, block: usize) -> bool {
    matches!(source.blocks[block].shape, Shape::Item | Shape::Paragraph)
        && lead::is_link_line(source.blocks[block].title())
}

fn is_pointer(source: &Source, block: usize) -> bool {
    source.blocks[block].shape == Shape::Item && condensed::is_pointer(source.blocks[block].text.trim())
}

/// Once an index, always one: a pass takes links out and leaves the prose, which must not change how it is read.
pub fn is_index(source: &Source) -> bool {
    let links: Vec<usize> = (0..source.blocks.len()).filter(|&at| is_link(source, at)).collect();
    let bytes: usize = links.iter().map(|&at| source.blocks[at].text.len()).sum();
    links.len() >= FEWEST_LINKS && bytes * 100 >= source.text.len() * LEAST_PERCENT_OF_LINKS
        || links.iter().any(|&at| is_pointer(source, at))
}

/// Headings stand. Links are entries, and notes between them stay while there is room.
pub fn regions<'a>(source: &Source<'a>, sections: &[Section<'a>], roles: &[SectionRole]) -> Vec<Region<'a>> {
    let mut regions = Vec::new();
    let mut role = SectionRole::Holds;
    for (section, &own) in sections.iter().zip(roles).filter(|(section, _)| !section.blocks.is_empty()) {
        role = if own == SectionRole::Continues { role } else { own };
        let has_links = section.body_blocks().any(|at| is_link(source, at));
        let is_plain = !source.has_shape(section.blocks.clone(), Shape::Managed)
            && !source.has_marker(section.blocks.clone(), markers::KEEP);
        let kind = match role {
            SectionRole::Stands(kind @ (RegionKind::Pinned | RegionKind::Marked | RegionKind::Condensed)) => kind,
            SectionRole::Stands(RegionKind::Standing) if !has_links => RegionKind::Standing,
            SectionRole::Entry if !has_links && is_plain && section.is_sequenced() => RegionKind::Entry,
            _ => {
                push_lines(source, section, role, &mut regions);
                continue;
            }
        };
        let whole = Region::new(kind, source.span(section.blocks.clone()), section.title);
        regions.push(Region { level: section.level, stamp: section.stamp, ..whole });
    }
    regions
}

fn push_lines<'a>(source: &Source<'a>, section: &Section<'a>, role: SectionRole, regions: &mut Vec<Region<'a>>) {
    let content: Vec<usize> = section.body_blocks().filter(|&at| source.blocks[at].shape != Shape::Comment).collect();
    let mut starts = content.clone();
    items::attach_comments(source, &mut starts, section.body);
    let head = section.blocks.start..starts.first().copied().unwrap_or(section.blocks.end);
    let holder = (!head.is_empty()).then_some(regions.len());
    let heading = Region::new(RegionKind::Standing, source.span(head), section.title);
    regions.extend(holder.map(|_| Region { level: section.level, ..heading }));
    let holds_rules = section.level > 1 && section.name == Name::Rules;
    let ends = starts.iter().skip(1).copied().chain([section.blocks.end]);
    for ((&start, end), at) in starts.iter().zip(ends).zip(content) {
        let kind = match source.blocks[at].shape {
            _ if is_pointer(source, at) => RegionKind::Condensed,
            _ if source.has_marker(start..end, markers::KEEP) => RegionKind::Marked,
            _ if is_link(source, at) && !holds_rules => RegionKind::Entry,
            Shape::Item => RegionKind::Doubtful,
            Shape::Paragraph if !matches!(role, SectionRole::Stands(_)) => RegionKind::Doubtful,
            Shape::Managed => RegionKind::Managed,
            _ => RegionKind::Standing,
        };
        regions.push(Region {
            claim: if role == SectionRole::Stands(RegionKind::Standing) { Claim::Strong } else { Claim::Weak },
            stamp: source.stamps[at],
            holder,
            series: Series::List(section.blocks.start),
            ..Region::new(kind, source.span(start..end), section.title)
        });
    }
}
