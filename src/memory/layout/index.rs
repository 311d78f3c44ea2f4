//! Files that are an index: one link a line, each to a file that holds the memory itself.

use super::blocks::{Block, Shape};
use super::roles::Role;
use super::sections::{Section, Source};
use super::{Kind, Region, Series, items, lead, markers};
use crate::memory::condensed;

const FEWEST_LINKS: usize = 5;

fn is_link(source: &Source, block: &Block) -> bool {
    matches!(block.shape, Shape::Item | Shape::Paragraph) && lead::is_link_line(block.first_line(source.text))
}

pub fn is_index(source: &Source) -> bool {
    let links = source.blocks.iter().filter(|block| is_link(source, block));
    let (count, bytes) = links.fold((0, 0), |(count, bytes), block| (count + 1, bytes + block.range.len()));
    count >= FEWEST_LINKS && bytes * 10 >= source.text.len() * 6
}

/// Headings and prose stand. Links are entries, under whatever heading, unless their section is pinned or marked.
pub fn regions<'a>(source: &Source<'a, '_>, sections: &[Section<'a>], roles: &[Role]) -> Vec<Region<'a>> {
    let mut regions = Vec::new();
    let mut locked = None;
    for (section, &role) in sections.iter().zip(roles).filter(|(section, _)| !section.blocks.is_empty()) {
        locked = match role {
            Role::Stands(kind @ (Kind::Pinned | Kind::Marked | Kind::Condensed)) => Some(kind),
            Role::Continues => locked,
            _ => None,
        };
        let headed = |kind, end| Region {
            level: section.level,
            ..Region::new(kind, source.span(section.blocks.start..end), section.title)
        };
        if let Some(kind) = locked {
            regions.push(headed(kind, section.blocks.end));
            continue;
        }
        let content: Vec<usize> =
            (section.body..section.blocks.end).filter(|&at| source.blocks[at].shape != Shape::Comment).collect();
        let mut starts = content.clone();
        items::attach_comments(source, &mut starts, section.body);
        let first = starts.first().copied().unwrap_or(section.blocks.end);
        let holder = (first > section.blocks.start).then_some(regions.len());
        regions.extend(holder.map(|_| headed(Kind::Standing, first)));
        let ends = starts.iter().skip(1).copied().chain([section.blocks.end]);
        for ((&start, end), at) in starts.iter().zip(ends).zip(content) {
            let (block, range) = (&source.blocks[at], source.span(start..end));
            let kind = match block.shape {
                _ if condensed::is_pointer(source.text[range.clone()].trim()) => Kind::Condensed,
                _ if markers::has(&source.text[range.clone()], markers::KEEP) => Kind::Marked,
                _ if is_link(source, block) => Kind::Entry,
                Shape::Item => Kind::Doubtful,
                Shape::Managed => Kind::Managed,
                _ => Kind::Standing,
            };
            let series = Series::List(section.blocks.start);
            regions.push(Region {
                stamp: source.lead_stamp(block),
                holder,
                series,
                ..Region::new(kind, range, section.title)
            });
        }
    }
    regions
}
