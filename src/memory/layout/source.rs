//! A file's text with its blocks, and the questions that every later step asks of them.

use std::ops::Range;

use super::markers;
use crate::text::date::{DayOrder, Stamp};
use crate::text::markdown::{Block, Outline, Shape};

pub struct Source<'a> {
    pub text: &'a str,
    /// Each with all that is inside it and the blank lines after it. Every cut falls between two of them.
    pub blocks: Vec<Block<'a>>,
    /// For each bullet or paragraph, the date that it opens with.
    pub stamps: Vec<Option<Stamp>>,
    pub day_order: DayOrder,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str, outline: &Outline<'a>) -> Self {
        let source = Self::undated(text, outline);
        let is_prose = |block: &Block| matches!(block.shape, Shape::Item | Shape::Paragraph);
        let stamps =
            source.blocks.iter().map(|block| is_prose(block).then(|| block.stamp(source.day_order))?).collect();
        Self { stamps, ..source }
    }

    /// With no `stamps`.
    pub fn undated(text: &'a str, outline: &Outline<'a>) -> Self {
        let (spans, day_order) = (markers::managed_spans(&outline.blocks), outline.day_order);
        let may_cut_before = |block: &Block| block.is_top || block.is_in_top_table;
        let (mut blocks, mut managed_to) = (Vec::new(), None);
        for (index, &block) in outline.blocks.iter().enumerate().filter(|(_, block)| may_cut_before(block)) {
            let shape = match spans.get(&index) {
                Some(_) => Shape::Managed,
                // An aside is taken whole, as code is.
                None if block.is_aside => Shape::Code,
                None => block.shape,
            };
            blocks.extend((Some(index) > managed_to).then_some(Block { shape, ..block }));
            managed_to = managed_to.max(spans.get(&index).copied());
        }
        if blocks.is_empty() && !text.is_empty() {
            blocks.push(Block { shape: Shape::Code, ..Block::default() });
        }
        let mut end = text.len();
        for block in blocks.iter_mut().rev() {
            block.text = &text[block.start..std::mem::replace(&mut end, block.start)];
        }
        Self { text, blocks, stamps: Vec::new(), day_order }
    }

    pub fn span(&self, blocks: Range<usize>) -> Range<usize> {
        let start = |index: usize| self.blocks.get(index).map_or(self.text.len(), |block| block.start);
        let from_top = |index: usize| if index == 0 { 0 } else { start(index) };
        from_top(blocks.start)..from_top(blocks.end)
    }

    pub fn text_of(&self, blocks: Range<usize>) -> &'a str {
        &self.text[self.span(blocks)]
    }

    pub fn has_shape(&self, blocks: Range<usize>, shape: Shape) -> bool {
        self.blocks[blocks].iter().any(|block| block.shape == shape)
    }

    pub fn has_marker(&self, blocks: Range<usize>, name: &str) -> bool {
        markers::has(self.text_of(blocks), name)
    }

    /// On a heading or a line of its own, and not in text that it would only be about.
    pub fn has_marker_of_its_own(&self, blocks: Range<usize>, name: &str) -> bool {
        let is_own_line = |line: &str| line.trim_start().starts_with(['#', '<']) && markers::has(line, name);
        self.has_marker(blocks.clone(), name) && self.text_of(blocks).lines().any(is_own_line)
    }

    pub fn dated_lines(&self, blocks: Range<usize>) -> usize {
        self.stamps[blocks].iter().flatten().count()
    }

    pub fn share(&self, bytes: usize) -> f32 {
        bytes as f32 / self.text.len().max(1) as f32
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
            let text = self.blocks[at].text;
            let touches = || text[text.trim_end().len()..].matches('\n').count() == 1;
            let is_about_what_is_above = || !is_heading(block) || at > 0 && is_heading(at - 1);
            self.blocks[at].shape == Shape::Comment
                && touches()
                && !(markers::has(text, markers::ENTRIES) && is_about_what_is_above())
        };
        block - (floor.min(block)..block).rev().take_while(clings).count()
    }
}
