//! A file as a flat list of sections, each with the evidence that decides its role.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::blocks::{BOM, Block, Shape};
use super::names::{self, Name};
use super::{Hints, lead, markers};
use crate::memory::condensed;
use crate::text::date::{self, DayOrder, Stamp};

/// A file's text with its blocks.
pub struct Source<'a, 'b> {
    pub text: &'a str,
    pub blocks: &'b [Block],
    pub day_order: DayOrder,
}

impl Source<'_, '_> {
    pub fn span(&self, blocks: Range<usize>) -> Range<usize> {
        let start = |index: usize| self.blocks.get(index).map_or(self.text.len(), |block| block.range.start);
        start(blocks.start)..start(blocks.end)
    }

    /// The date that a bullet or paragraph opens with.
    pub fn lead_stamp(&self, block: &Block) -> Option<Stamp> {
        let line = block.first_line(self.text);
        matches!(block.shape, Shape::Item | Shape::Paragraph).then(|| lead::stamp(line, self.day_order)).flatten()
    }

    /// A comment straight above a heading or a bullet belongs to it, not to what came before.
    pub fn with_comment_above(&self, block: usize, floor: usize) -> usize {
        let clings = |comment: &Block| {
            let text = &self.text[comment.range.clone()];
            comment.shape == Shape::Comment && text[text.trim_end().len()..].matches('\n').count() == 1
        };
        block - self.blocks[floor.min(block)..block].iter().rev().take_while(|above| clings(above)).count()
    }
}

/// A heading and the blocks up to the next heading of any level.
#[derive(Clone, Debug)]
pub struct Section<'a> {
    pub blocks: Range<usize>,
    /// The first block after the heading.
    pub body: usize,
    /// Zero for text under no heading: the top of the file, and what follows our condensed section.
    pub level: u8,
    pub title: &'a str,
    pub name: Name,
    pub stamp: Option<Stamp>,
    pub dated_in_heading: bool,
    /// The date says when the section was last revised, as in `Status (updated 2026-03-01)`.
    pub revised: bool,
    pub serial: Option<u32>,
    /// How many sections have these words for a heading, and how many of them come before this one.
    pub namesakes: usize,
    pub earlier_namesakes: usize,
    /// The nearest heading above with a lower level.
    pub parent: Option<usize>,
    pub is_ours: bool,
}

impl Section<'_> {
    /// It has a date or a number that places it in a series.
    pub fn is_sequenced(&self) -> bool {
        self.stamp.is_some() || self.serial.is_some()
    }
}

pub fn split<'a>(source: &Source<'a, '_>, hints: &Hints) -> Vec<Section<'a>> {
    let mut sections = vec![headless(0)];
    let mut open: Vec<usize> = Vec::new();
    for (index, block) in source.blocks.iter().enumerate() {
        let Shape::Heading(level) = block.shape else { continue };
        let floor = sections.last().map_or(0, |last| last.body);
        let mut section = headed(source, index, level, hints);
        while open.last().is_some_and(|&above| sections[above].level >= level) {
            open.pop();
        }
        section.parent = open.last().copied();
        if let Some(pointer) = our_pointer(source, index, section.title) {
            let after = Section { parent: section.parent, ..headless(pointer + 1) };
            sections.extend([Section { is_ours: true, ..section }, after]);
        } else {
            section.blocks.start = source.with_comment_above(index, floor);
            open.push(sections.len());
            sections.push(section);
        }
    }
    let mut end = source.blocks.len();
    for section in sections.iter_mut().rev() {
        section.blocks.end = std::mem::replace(&mut end, section.blocks.start);
    }
    for section in sections.iter_mut().filter(|section| section.level > 0 && section.stamp.is_none()) {
        section.stamp = date_field(source, section);
    }
    count_namesakes(&mut sections);
    sections
}

fn headless<'a>(block: usize) -> Section<'a> {
    Section {
        blocks: block..block,
        body: block,
        level: 0,
        title: "",
        name: Name::Unknown,
        stamp: None,
        dated_in_heading: false,
        revised: false,
        serial: None,
        namesakes: 1,
        earlier_namesakes: 0,
        parent: None,
        is_ours: false,
    }
}

fn headed<'a>(source: &Source<'a, '_>, block: usize, level: u8, hints: &Hints) -> Section<'a> {
    let title = source.blocks[block].first_line(source.text).trim_start_matches([BOM, '#']).trim();
    let found = date::find(title, source.day_order);
    // A heading that opens with its date is an entry, whatever it goes on to say.
    let words = found.as_ref().map_or(title, |found| &title[..found.span.start]);
    Section {
        body: block + 1,
        level,
        title,
        name: names::classify(words, &hints.standing),
        stamp: found.as_ref().map(|found| found.stamp),
        dated_in_heading: found.is_some(),
        revised: found.is_some() && lead::labels_the_file(words) && names::normal(words).contains(' '),
        serial: lead::serial(title),
        ..headless(block)
    }
}

/// The block that closes our condensed section, if this heading opens it.
fn our_pointer(source: &Source, heading: usize, title: &str) -> Option<usize> {
    if !condensed::is_title(title) {
        return None;
    }
    let body = source.blocks[heading + 1..].iter().take_while(|block| !matches!(block.shape, Shape::Heading(_)));
    let is_pointer = |block: &Block| condensed::is_pointer(source.text[block.range.clone()].trim());
    body.into_iter().position(is_pointer).map(|offset| heading + 1 + offset)
}

/// A date among the first lines under the heading, unless it only opens the first of several log lines.
fn date_field(source: &Source, section: &Section) -> Option<Stamp> {
    let body = &source.text[source.span(section.body..section.blocks.end)];
    let mut lines = body.lines().filter(|line| !line.trim().is_empty()).take(5);
    if let Some(field) = lines.find(|line| lead::is_date_field(line)) {
        let is_only_one = body.lines().filter(|line| lead::is_date_field(line)).nth(2).is_none();
        return date::find(field, source.day_order).map(|found| found.stamp).filter(|_| is_only_one);
    }
    let [first, rest @ ..] = &source.blocks[section.body..section.blocks.end] else { return None };
    let can_be_entry = matches!(section.name, Name::Unknown)
        && first.shape == Shape::Paragraph
        && !markers::has(body, markers::ENTRIES);
    source.lead_stamp(first).filter(|_| can_be_entry && rest.iter().all(|block| source.lead_stamp(block).is_none()))
}

fn count_namesakes(sections: &mut [Section]) {
    let key = |section: &Section| {
        let before_date = section.title.split(|c: char| c == '(' || c.is_ascii_digit()).next().unwrap_or_default();
        names::normal(if section.is_sequenced() { before_date } else { section.title })
    };
    let mut seen: FxHashMap<String, usize> = FxHashMap::default();
    for section in sections.iter_mut() {
        let count = seen.entry(key(section)).or_default();
        section.earlier_namesakes = *count;
        *count += 1;
    }
    for section in sections {
        section.namesakes = seen[&key(section)];
    }
}
