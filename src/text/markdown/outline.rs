//! A file as a flat list of blocks.

use std::ops::Range;

use super::block::Block;
use super::{line, parse};
use crate::text::date::DayOrder;

#[derive(Debug)]
pub struct Outline<'a> {
    /// In order. Between them are only blank lines, bare `>` marks and a byte-order mark.
    pub blocks: Vec<Block<'a>>,
    pub day_order: DayOrder,
    /// The text ends inside a fence or a comment, which would swallow anything written after it.
    pub ends_open: bool,
}

/// Whether the text shows that it is plain notes with a `§` line between each two.
pub fn is_notes(text: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), "\n§".as_bytes()).is_some()
        && text.lines().filter(|line| line::ends_note(line)).nth(1).is_some()
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Self {
        Self::new(text, is_notes(text))
    }

    /// In notes, a `§` line ends whatever is open, as it does for their host.
    pub fn new(text: &'a str, is_notes: bool) -> Self {
        let (blocks, ends_open) = parse::blocks(text, is_notes);
        let day_order = DayOrder::shown_by(blocks.iter().filter(|block| block.is_top).map(Block::title));
        Self { blocks, day_order, ends_open }
    }

    /// The blocks that start in a range of bytes.
    pub fn within(&self, range: &Range<usize>) -> &[Block<'a>] {
        let first_from = |offset| self.blocks.partition_point(|block| block.start < offset);
        &self.blocks[first_from(range.start)..first_from(range.end)]
    }
}
