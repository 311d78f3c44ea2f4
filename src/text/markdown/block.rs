//! One piece of an outline.

use std::ops::Range;

use super::{lead, line};
use crate::text::date::{self, DayOrder, Stamp};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    Heading(u8),
    #[default]
    Paragraph,
    /// A list item's own first paragraph. What is nested in it follows in deeper blocks.
    Item,
    /// One line of a table.
    Row,
    /// With its fences.
    Code,
    /// Such as `---`, `===` or `§`.
    Rule,
    Comment,
    /// The line that opens front matter or, in a layout, all of a span that another tool writes.
    Managed,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Block<'a> {
    pub shape: Shape,
    /// Whole lines, as they are written.
    pub text: &'a str,
    pub start: usize,
    /// How many list items it is nested in.
    pub depth: u8,
    /// It is inside nothing else, so the file may be cut before it.
    pub is_top: bool,
    /// A row of a table that is inside nothing else.
    pub is_in_top_table: bool,
    /// In a quotation or in HTML, or indented as code is.
    pub is_aside: bool,
}

impl<'a> Block<'a> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn ends_note(&self) -> bool {
        line::ends_note(self.text)
    }

    /// The lines that hold anything, without indents, quotation marks and an item's marker.
    pub fn lines(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut lines =
            line::lines_from(0, self.text).map(|(_, line)| line::unquoted(line)).filter(|line| !line.is_empty());
        let first = lines.next();
        let item = first.filter(|_| self.shape == Shape::Item).and_then(line::list_item);
        item.or(first).into_iter().chain(lines)
    }

    /// The words of a heading, or else the first line with its marker.
    pub fn title(&self) -> &'a str {
        if !matches!(self.shape, Shape::Heading(_)) {
            return line::first(self.text);
        }
        let words = self.lines().find(|line| !line::is_rule(line)).unwrap_or("");
        words
            .strip_prefix("=== ")
            .map_or(words, |words| words.trim_end_matches(['=', ' ']))
            .trim_start_matches('#')
            .trim_start()
    }

    /// The date anywhere in a heading, or the one that a bullet or a paragraph opens with.
    pub fn stamp(&self, order: DayOrder) -> Option<Stamp> {
        match self.shape {
            Shape::Heading(_) => date::find(self.title(), order).map(|found| found.stamp),
            Shape::Item | Shape::Paragraph | Shape::Row => lead::stamp(self.title(), order),
            _ => None,
        }
    }
}
