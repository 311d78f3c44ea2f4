//! Marking an entry to keep, with as few markers as hold it.

use std::ops::Range;

use super::parts::{self, Part};
use crate::memory::archive::{Located, content_lines};
use crate::memory::keep::{self, MARKER};
use crate::memory::layout::{Form, Hints, Layout, Region, RegionKind};
use crate::memory::splice::{self, Splice};
use crate::text::decode::{line_end, with_stand_ins};
use crate::text::markdown::{Shape, lead};

/// The file with the text in `range` marked, or as it is if that is kept already.
pub fn marked(file: &[u8], range: &Range<usize>, entry: &Located, hints: &Hints) -> Option<Vec<u8>> {
    let text = with_stand_ins(file);
    let layout = Layout::of(&text, hints);
    let all = parts::of(&text, &layout.outline);
    let [from, to] = [range.start, range.end].map(|offset| all.partition_point(|part| part.block.start < offset));
    let parts = &all[from..to];
    let range = parts.first().map_or(range.start, |first| first.range.start.min(range.start))..range.end;
    let is_pinned = regions_in(&layout, &range).all(|region| region.kind == RegionKind::Pinned);
    if is_pinned || keep::is_in(&text[range.clone()]) && stays(&layout, &range) {
        return Some(file.to_vec());
    }

    let ends = line_end(&text);
    let above = |at: usize| Splice { range: at..at, text: [MARKER, ends].concat() };
    let at_end = |part: &Part| {
        let at = part.block.start + part.block.text.trim_end().len();
        Splice { range: at..at, text: format!(" {MARKER}") }
    };
    let (is_note, mut each) = (layout.form == Form::Notes, Vec::new());
    for (at, part) in (from..).zip(parts).filter(|(_, part)| !keep::is_in(&text[part.range.clone()])) {
        match part.block.shape {
            Shape::Heading(_) if !is_note => each.push(above(part.block.start)),
            // A marker would turn a timestamp or a table's header into something else.
            Shape::Paragraph if entry.is_summary || parts.len() > 1 && lead::is_dateline(part.block.title()) => {}
            Shape::Row if parts::is_table_header(&all, at) => {}
            Shape::Paragraph | Shape::Item | Shape::Row => each.push(at_end(part)),
            _ => {}
        }
    }
    let is_headed = parts.first().is_some_and(|first| first.level().is_some());
    let is_one_piece = !entry.is_summary && (is_note || is_headed || entry.date.is_some());
    let first = each.first().filter(|_| is_one_piece).cloned().into_iter().collect();
    let on_its_own_line = Vec::from_iter(parts.first().map(|first| above(first.block.start)));
    [first, each, on_its_own_line].into_iter().filter(|splices| !splices.is_empty()).find_map(|splices| {
        let new = splice::apply(file, &splices);
        let range = range.start..range.end + new.len() - file.len();
        stays(&Layout::of(&with_stand_ins(&new), hints), &range).then_some(new)
    })
}

fn regions_in<'a>(layout: &'a Layout, range: &Range<usize>) -> impl Iterator<Item = &'a Region<'a>> {
    // Rules and blank lines at either end may be counted with a neighbour.
    let mut lines = content_lines(&layout.text[range.clone()]).map(|(line, _)| line);
    let first = lines.next().unwrap_or_default();
    let (start, end) = (range.start + first.start, range.start + lines.last().unwrap_or(first).end);
    layout.regions.iter().filter(move |region| region.range.start < end && start < region.range.end)
}

fn stays(layout: &Layout, range: &Range<usize>) -> bool {
    !regions_in(layout, range).any(Region::is_entry)
}
