//! The outermost blocks of a text, each with the headings that it stands under.

use std::ops::Range;

use crate::memory::{condensed, keep, layout};
use crate::text::date::Stamp;
use crate::text::markdown::{Block, Outline, RECENT_TITLE, Shape};

pub struct Part<'a> {
    pub block: Block<'a>,
    /// With the comments straight above it and all that is nested in it, and without the blank lines after it.
    pub range: Range<usize>,
    pub stamp: Option<Stamp>,
    /// Outermost first. The file's title and our own headings say nothing about it, and are left out.
    pub under: Vec<Block<'a>>,
}

impl Part<'_> {
    pub fn level(&self) -> Option<u8> {
        if let Shape::Heading(level) = self.block.shape { Some(level) } else { None }
    }

    pub fn is_under(&self, headings: &[Block]) -> bool {
        self.under.len() == headings.len() && self.under.iter().zip(headings).all(|(a, b)| is_same_heading(a, b))
    }

    /// Whether it is the last of these headings, under the others.
    pub fn opens(&self, headings: &[Block]) -> bool {
        headings.split_last().is_some_and(|(last, above)| is_same_heading(&self.block, last) && self.is_under(above))
    }
}

fn is_same_heading(a: &Block, b: &Block) -> bool {
    a.shape == b.shape && keep::unmarked(a.title()) == keep::unmarked(b.title())
}

pub fn of<'a>(text: &str, outline: &Outline<'a>) -> Vec<Part<'a>> {
    let (mut parts, mut open) = (Vec::<Part>::new(), Vec::<(Block, bool)>::new());
    let mut comments = 0..0;
    for &block in &outline.blocks {
        let end = block.range().end - trailing_blank(block.text);
        if !block.is_top && !block.is_in_top_table {
            parts.last_mut().into_iter().for_each(|last| last.range.end = last.range.end.max(end));
            continue;
        }
        let start = if comments.end == block.start { comments.start } else { block.start };
        if block.shape == Shape::Comment {
            comments = if layout::has_marked_entries(&text[block.range()]) { 0..0 } else { start..end };
            continue;
        }
        let stamp = block.stamp(outline.day_order);
        let level = if let (Shape::Heading(level), false) = (block.shape, block.is_aside) { Some(level) } else { None };
        match level {
            Some(level) => open.retain(|(above, _)| matches!(above.shape, Shape::Heading(above) if above < level)),
            None => open.last_mut().into_iter().for_each(|(_, has_text)| *has_text = true),
        }
        let tells = |(above, has_text): &&(Block, bool)| {
            let is_dated = above.stamp(outline.day_order).is_some();
            // An entry is the parent of a later one only in name.
            let is_in_name = is_dated && *has_text && level.is_some() && stamp.is_some();
            let is_ours = above.title() == RECENT_TITLE || condensed::is_title(above.title());
            !is_in_name && !is_ours && (is_dated || above.shape != Shape::Heading(1))
        };
        let under = open.iter().filter(tells).map(|(above, _)| *above).collect();
        parts.push(Part { block, range: start..end, stamp, under });
        open.extend(level.map(|_| (block, false)));
    }
    parts
}

/// The length of the blank lines that end a text.
pub fn trailing_blank(text: &str) -> usize {
    let blank = &text[text.trim_end().len()..];
    blank.find('\n').map_or(0, |end| blank.len() - end - 1)
}

/// How many of the parts are a label over bullets, or a table's header.
pub fn lead_in(parts: &[Part]) -> usize {
    match parts {
        [a, b, c, ..] if [a, b, c].iter().all(|part| part.block.shape == Shape::Row) => 2,
        [label, item, ..] if label.block.shape == Shape::Paragraph && item.block.shape == Shape::Item => 1,
        _ => 0,
    }
}

/// The first two rows of a table are its header and the dashes under it.
pub fn is_table_header(parts: &[Part], row: usize) -> bool {
    let is_continued = |pair: &[Part]| pair[0].block.shape == Shape::Row && pair[0].range.end == pair[1].block.start;
    row < 2 || !parts[row - 2..=row].windows(2).all(is_continued)
}
