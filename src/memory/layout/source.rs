//! A file's text with its blocks, and the questions that every later step asks of them.

use std::ops::Range;

use super::blocks::{Block, Shape};
use super::{lead, markers};
use crate::text::date::{DayOrder, Stamp};

pub struct Source<'a> {
    pub text: &'a str,
    pub blocks: Vec<Block>,
    /// For each bullet or paragraph, the date that it opens with.
    pub stamps: Vec<Option<Stamp>>,
    pub day_order: DayOrder,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str, blocks: Vec<Block>) -> Self {
        let day_order = DayOrder::shown_by(blocks.iter().map(|block| block.first_line(text)));
        let stamp = |block: &Block| match block.shape {
            Shape::Item | Shape::Paragraph => lead::stamp(block.first_line(text), day_order),
            _ => None,
        };
        Self { text, stamps: blocks.iter().map(stamp).collect(), blocks, day_order }
    }

    pub fn span(&self, blocks: Range<usize>) -> Range<usize> {
        let start = |index: usize| self.blocks.get(index).map_or(self.text.len(), |block| block.range.start);
        start(blocks.start)..start(blocks.end)
    }

    pub fn text_of(&self, blocks: Range<usize>) -> &'a str {
        &self.text[self.span(blocks)]
    }

    pub fn first_line(&self, block: usize) -> &'a str {
        self.blocks[block].first_line(self.text)
    }

    pub fn has_shape(&self, blocks: Range<usize>, shape: Shape) -> bool {
        self.blocks[blocks].iter().any(|block| block.shape == shape)
    }

    pub fn has_marker(&self, blocks: Range<usize>, name: &str) -> bool {
        markers::has(self.text_of(blocks), name)
    }

    pub fn dated_lines(&self, blocks: Range<usize>) -> usize {
        self.stamps[blocks].iter().flatten().count()
    }

    /// Whether this many bytes are more than one part in `parts` of the file.
    pub fn is_over_one_in(&self, parts: usize, bytes: usize) -> bool {
        bytes * parts > self.text.len()
    }

    /// A comment straight above a heading or a bullet belongs to it, not to what came before. The marker that opens a
    /// section to us is the exception: it stays with that section's heading.
    pub fn with_comment_above(&self, block: usize, floor: usize) -> usize {
        let is_heading = |at: usize| matches!(self.blocks[at].shape, Shape::Heading(_));
        let clings = |&at: &usize| {
            let text = self.text_of(at..at + 1);
            let touches = || text[text.trim_end().len()..].matches('\n').count() == 1;
            let is_about_what_is_above = || !is_heading(block) || at > 0 && is_heading(at - 1);
            self.blocks[at].shape == Shape::Comment
                && touches()
                && !(markers::has(text, markers::ENTRIES) && is_about_what_is_above())
        };
        block - (floor.min(block)..block).rev().take_while(clings).count()
    }
}
