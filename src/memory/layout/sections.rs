//! A file as a flat list of sections, each with what its heading says.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::hints::Hints;
use super::names::{self, Lists};
use super::source::Source;
use super::{markers, serial};
use crate::memory::condensed;
use crate::text::date::{self, Stamp};
use crate::text::markdown::{Block, Shape, lead};
use crate::text::parallel;

/// The fewest dated lines that make a section a log.
pub const FEWEST_LOG_LINES: usize = 3;

/// A heading and the blocks up to the next heading of any level.
#[derive(Default)]
pub struct Section<'a> {
    pub blocks: Range<usize>,
    /// The first block after the heading.
    pub body: usize,
    /// Zero for text under no heading: the top of the file, and what follows our condensed section.
    pub level: u8,
    pub title: &'a str,
    /// The word lists that its heading has a word of.
    pub lists: Lists,
    /// How many words its heading has.
    pub length: usize,
    /// The profile names its heading as one that stands.
    pub is_named: bool,
    pub stamp: Option<Stamp>,
    pub dating: Dating,
    pub serial: Option<u32>,
    /// How many sections have these words for a heading.
    pub namesakes: usize,
    pub is_first_of_its_name: bool,
    pub is_last_of_its_name: bool,
    /// The nearest heading above with a lower level.
    pub parent: Option<usize>,
    pub is_ours: bool,
}

/// Where a section's date was found.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Dating {
    #[default]
    Undated,
    /// `2026-03-01: Moved the queue`.
    Leading,
    /// `Queue (2026-03-01)`.
    Trailing,
    /// `Queue (updated 2026-03-01)`.
    Revised,
    /// In the first lines under the heading.
    Below,
    /// On a timestamp line above the heading, which the section starts with.
    Above,
}

impl Section<'_> {
    pub fn body_blocks(&self) -> Range<usize> {
        self.body..self.blocks.end
    }

    pub fn has_a_short_title(&self) -> bool {
        self.length <= names::MOST_WORDS_IN_TOPIC
    }

    pub fn is_unique(&self) -> bool {
        self.namesakes == 1
    }

    /// It has a date or a number that places it in a series.
    pub fn is_sequenced(&self) -> bool {
        self.stamp.is_some() || self.serial.is_some()
    }
}

pub fn split<'a>(source: &Source<'a>, hints: &Hints) -> Vec<Section<'a>> {
    let mut sections = vec![headless(0)];
    let mut open: Vec<usize> = Vec::new();
    let mut has_ours = false;
    let headings = Vec::from_iter((0..).zip(&source.blocks).filter_map(|(at, block)| Some((at, level_of(block)?))));
    let headed = parallel::map(source.text.len(), &headings, |_, &(at, level)| headed(source, at, level, hints));
    let mut headed = headed.into_iter().peekable();
    for (index, block) in source.blocks.iter().enumerate() {
        let floor = sections.last().map_or(0, |last| last.body);
        let Some(mut section) = headed.next_if(|next| next.blocks.start == index) else {
            if has_ours && index >= floor && condensed::closes_a_section(block.text) {
                open.retain(|&above| sections[above].level < 2);
                let (start, parent) = (start_of_second_summary(source, floor..index), open.last().copied());
                sections
                    .extend([Section { is_ours: true, ..headless(start) }, Section { parent, ..headless(index + 1) }]);
            }
            continue;
        };
        open.retain(|&above| sections[above].level < section.level);
        section.parent = open.last().copied();
        if let Some(pointer) = condensed::is_title(section.title).then(|| our_pointer(source, index)).flatten() {
            let after = Section { parent: section.parent, ..headless(pointer + 1) };
            sections.extend([Section { is_ours: true, ..section }, after]);
            has_ours = true;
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
        section.dating = if section.stamp.is_some() { Dating::Below } else { Dating::Undated };
    }
    number(&mut sections);
    count_namesakes(&mut sections);
    take_timestamps_from_above(source, &mut sections);
    sections
}

/// A union merge keeps one heading for two branches' summaries, and leaves the second's bullets wherever the first branch's
/// text ends. They are told from that text by their form, or by a list that ends there with nothing above it.
fn start_of_second_summary(source: &Source, above: Range<usize>) -> usize {
    let is_item = |&at: &usize| source.blocks[at].shape == Shape::Item;
    let list = above.end - above.clone().rev().take_while(is_item).count()..above.end;
    let is_under_a_pointer =
        list.start.checked_sub(1).is_some_and(|at| condensed::closes_a_section(source.blocks[at].text));
    let is_ours = |&at: &usize| is_under_a_pointer || condensed::is_marked_bullet(source.blocks[at].text);
    list.clone().find(is_ours).unwrap_or(list.end)
}

/// A `#` with no words is a slip, and heads nothing.
fn level_of(block: &Block) -> Option<u8> {
    match block.shape {
        Shape::Heading(level) if !block.title().is_empty() => Some(level),
        _ => None,
    }
}

fn headless<'a>(block: usize) -> Section<'a> {
    Section { blocks: block..block, body: block, ..Section::default() }
}

fn headed<'a>(source: &Source<'a>, block: usize, level: u8, hints: &Hints) -> Section<'a> {
    let title = source.blocks[block].title();
    let found = date::find(title, source.day_order);
    // A heading that opens with its date is an entry, whatever it goes on to say.
    let words = found.as_ref().map_or(title, |found| &title[..found.span.start]);
    let aside = words.split_once(['(', '（', '[', '—', '|']).map_or("", |(_, aside)| aside);
    let dating = match found {
        None => Dating::Undated,
        Some(_) if !words.contains(char::is_alphabetic) => Dating::Leading,
        Some(_) if lead::labels_the_file(aside) => Dating::Revised,
        Some(_) => Dating::Trailing,
    };
    let (lists, stamp) = (names::lists(title), found.map(|found| found.stamp));
    let is_named = names::is_among(words, &hints.standing, stamp.is_none());
    Section {
        body: block + 1,
        level,
        title,
        lists,
        length: names::length(title),
        is_named,
        stamp,
        dating,
        ..headless(block)
    }
}

/// The block that closes our condensed section, which this heading opens if there is one.
fn our_pointer(source: &Source, heading: usize) -> Option<usize> {
    let mut body = source.blocks[heading + 1..].iter().take_while(|block| !matches!(block.shape, Shape::Heading(_)));
    body.position(|block| condensed::closes_a_section(block.text)).map(|at| heading + 1 + at)
}

/// A date among the first lines under the heading, unless it only opens the first of several log lines.
fn date_field(source: &Source, section: &Section) -> Option<Stamp> {
    let body = source.text_of(section.body_blocks());
    let banner = source.blocks[section.body - 1].lines().skip(2);
    let mut lines = banner.chain(body.lines()).filter(|line| !line.trim().is_empty()).take(lead::FIELD_LINES);
    if let Some(field) = lines.find(|line| lead::is_date_field(line)) {
        let heads_a_log = body.lines().filter(|line| lead::is_date_field(line)).nth(FEWEST_LOG_LINES - 1).is_some();
        return date::find(field, source.day_order).map(|found| found.stamp).filter(|_| !heads_a_log);
    }
    let stamp = source.stamps[section.body_blocks()].first().copied().flatten()?;
    let is_under_a_list_name = section.lists.intersects(Lists::STANDS | Lists::TOPIC | Lists::LIST);
    let can_be_entry = !is_under_a_list_name && source.blocks[section.body].shape == Shape::Paragraph
        || section.lists.contains(Lists::PART);
    let is_only_date = source.dated_lines(section.body_blocks()) == 1;
    (can_be_entry && is_only_date && !markers::has(body, markers::ENTRIES)).then_some(stamp)
}

/// A number orders a heading only if others are counted the same way: `SHA-256` alone is no series.
fn number(sections: &mut [Section]) {
    let serials: Vec<_> = sections.iter().map(|section| serial::find(section.title)).collect();
    let mut first_of: FxHashMap<&str, (u32, bool)> = FxHashMap::default();
    for &(counter, number) in serials.iter().flatten() {
        let (first, varies) = first_of.entry(counter).or_insert((number, false));
        *varies |= *first != number;
    }
    for (section, serial) in sections.iter_mut().zip(serials) {
        section.serial = serial.filter(|(counter, _)| first_of[counter].1).map(|(_, number)| number);
    }
}

fn count_namesakes<'a>(sections: &mut [Section<'a>]) {
    let wording = |section: &Section<'a>| match () {
        () if section.lists.intersects(Lists::STANDS | Lists::PAST) => names::main_clause(section.title),
        () if !section.is_sequenced() || section.dating == Dating::Below => section.title,
        () => section.title.split(|c: char| c == '(' || c.is_ascii_digit()).next().unwrap_or_default(),
    };
    let keys: Vec<String> = sections.iter().map(wording).map(names::normal).collect();
    let mut seen: FxHashMap<&str, (usize, usize)> = FxHashMap::default();
    for (index, (section, key)) in sections.iter_mut().zip(&keys).enumerate() {
        let (count, last) = seen.entry(key).or_default();
        section.is_first_of_its_name = *count == 0;
        (*count, *last) = (*count + 1, index);
    }
    for (index, (section, key)) in sections.iter_mut().zip(&keys).enumerate() {
        let (count, last) = seen[key.as_str()];
        (section.namesakes, section.is_last_of_its_name) = (count, last == index);
    }
}

/// Some agents open each entry with a timestamp line and then repeat the file's own headings under it.
fn take_timestamps_from_above(source: &Source, sections: &mut [Section]) {
    for index in 1..sections.len() {
        let (above, section) = (&sections[index - 1], &sections[index]);
        let above_may_stand = above.is_first_of_its_name && above.lists.intersects(Lists::STANDS | Lists::TOPIC);
        let repeats_undated = section.level > 0 && !section.is_first_of_its_name && !section.is_sequenced();
        if !repeats_undated || above_may_stand || above.is_ours || above.body_blocks().is_empty() {
            continue;
        }
        let line = section.blocks.start - 1;
        let is_lone_line =
            source.blocks[line].shape == Shape::Paragraph && !source.blocks[line].text.trim().contains('\n');
        let opens_with_date = !source.blocks[line].title().starts_with(|c: char| c.is_alphabetic() || !c.is_ascii());
        let stamp = source.stamps[line].filter(|stamp| stamp.seconds.is_some() && is_lone_line && opens_with_date);
        if stamp.is_some() {
            sections[index - 1].blocks.end = line;
            let section = &mut sections[index];
            (section.blocks.start, section.stamp, section.dating) = (line, stamp, Dating::Above);
        }
    }
}
