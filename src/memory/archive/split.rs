//! An outline as entries, and as bullets and paragraphs that each have a date and headings.
//!
//! A layout weighs the whole file, which an archive lacks. Here only the lines above count, so that an entry has the same
//! bounds wherever it stands.

use std::cell::OnceCell;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::marks::{OUR_COMMENT, OUTPUT, is_batch_mark};
use super::place::{Heading, Headings, Place};
use crate::memory::{condensed, layout, summary};
use crate::text::date::{self, Date, DayOrder, Stamp};
use crate::text::markdown::{Block, Outline, Shape, is_notes, lead, lines_from};
use crate::text::speaker::speaker;
use crate::text::words::{self, ends_sentence};

/// Longer bullets, paragraphs and lines come back in parts.
const LONGEST_PASSAGE: usize = 8 << 10;
/// A tool's output was removed to save space, so little of it comes back at a time.
const LONGEST_OUTPUT_PASSAGE: usize = 800;
/// A group ends at the next outermost block after the first of these many passages, and anywhere after the second.
const USUAL_PASSAGES: usize = 128;
const MOST_PASSAGES: usize = 512;
/// Nobody wraps text this wide, so a longer line is a paragraph by itself.
const WIDEST_WRAP: usize = 200;
const LONGEST_HEADING: usize = 300;

/// A stretch of a file, divided in two ways. A list of entries is one group, and an entry with sub-headings is several.
#[derive(Default)]
pub struct Window<'a> {
    /// In order. What is in none says nothing itself: a heading over entries, a rule, or a line of ours.
    pub entries: Vec<Entry<'a>>,
    pub groups: Vec<Group<'a>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Passage {
    pub range: Range<usize>,
    pub line: usize,
    /// Among the window's.
    pub entry: usize,
    pub date: Option<Date>,
    /// The bullet that it is nested in.
    pub parent: Option<usize>,
    /// It only gives a date or a subject to what follows.
    pub is_lead: bool,
    /// Its depth, if it is a bullet.
    pub(super) item: Option<u8>,
}

/// The passages between two headings or rules.
pub struct Group<'a> {
    /// The whole window, which the passages' ranges are in.
    pub text: &'a str,
    /// At least one.
    pub passages: Vec<Passage>,
    /// The heading, after those above it that belong to the same dated entry.
    pub heading: String,
    /// The headings above it, without their dates.
    pub topic: String,
    /// Its bullets restate other text.
    pub is_summary: bool,
    pub(super) under: Headings,
}

impl<'a> Group<'a> {
    /// `name` is the topic of its whole file.
    pub(super) fn new(text: &'a str, passages: Vec<Passage>, under: Headings, name: &str, is_summary: bool) -> Self {
        let topic = [name].into_iter().chain(under.topic()).collect();
        Self { text, passages, heading: under.shown(), topic, is_summary, under }
    }

    pub fn own_text(&self) -> &str {
        &self.text[self.passages[0].range.start..self.passages[self.passages.len() - 1].range.end]
    }
}

/// Divides a text that stands at `place`, which is then moved to its end.
pub fn split<'a>(text: &'a str, outline: &Outline, place: &mut Place) -> Window<'a> {
    let Outline { blocks, day_order: order, .. } = outline;
    // A batch may hold a single note.
    let is_notes = is_notes(text) || blocks.last().is_some_and(Block::ends_note);
    let (groups, passages, bounds) = (Vec::new(), Vec::new(), vec![0, text.len()]);
    let mut splitter = Splitter {
        text,
        order: *order,
        is_notes,
        place,
        groups,
        passages,
        bounds,
        comments: 0..0,
        has_read_comment: false,
    };
    for (index, block) in blocks.iter().enumerate() {
        splitter.block(block, blocks.get(index + 1));
    }
    splitter.flush();
    let Splitter { mut groups, mut bounds, .. } = splitter;
    bounds.sort_unstable();
    let (offset, mut counted, mut entries) = (place.offset, 0, Vec::<Entry>::new());
    let date_in_name = place.name.date;
    let mut lines_above = |offset: usize| {
        let passed = &text.as_bytes()[std::mem::replace(&mut counted, offset)..offset];
        place.lines_above += memchr::memchr_iter(b'\n', passed).count();
        place.lines_above
    };
    for group in &mut groups {
        for passage in &mut group.passages {
            passage.date = passage.date.or(date_in_name);
            if entries.last().is_none_or(|last| last.range.end <= offset + passage.range.start) {
                let next = bounds.partition_point(|&bound| bound <= passage.range.start);
                let (start, end) = (bounds[next - 1], bounds[next]);
                entries.push(Entry {
                    text: &text[start..end],
                    range: offset + start..offset + end,
                    line: lines_above(start) + 1,
                    date: passage.date,
                    is_summary: group.is_summary,
                    id: OnceCell::new(),
                });
            }
            passage.entry = entries.len() - 1;
            passage.line = lines_above(passage.range.start) + 1;
        }
    }
    lines_above(text.len());
    place.offset += text.len();
    Window { entries, groups }
}

struct Splitter<'a, 'b> {
    text: &'a str,
    order: DayOrder,
    is_notes: bool,
    place: &'b mut Place,
    groups: Vec<Group<'a>>,
    passages: Vec<Passage>,
    /// Where entries start or end.
    bounds: Vec<usize>,
    /// The last run of comments, which belongs to an entry that starts straight under it.
    comments: Range<usize>,
    has_read_comment: bool,
}

impl Splitter<'_, '_> {
    fn block(&mut self, block: &Block, next: Option<&Block>) {
        match block.shape {
            Shape::Heading(level) if block.is_top && !block.is_aside => {
                self.heading(block, level);
                // A heading with nothing under it is all that its entry says, so it is a passage.
                let is_bare = next.is_none_or(|next| matches!(next.shape, Shape::Heading(next) if next <= level));
                if is_bare && !self.place.in_summary {
                    self.lines(block);
                }
            }
            // A pass does not cut at one that is indented or inside tags, but it still dates what follows.
            Shape::Heading(level) if block.text.trim_start().starts_with('#') && block.stamp(self.order).is_some() => {
                let bounds = self.bounds.len();
                self.heading(block, level);
                self.bounds.truncate(bounds);
            }
            // Nor in a comment that is never closed. Looking into one is enough, and more could take quadratic time.
            Shape::Comment if !block.text.contains("-->") && !std::mem::replace(&mut self.has_read_comment, true) => {
                let opening = block.text.find('\n').map_or(block.text.len(), |end| end + 1);
                self.lines(&Block { text: &block.text[..opening], ..*block });
                for inner in Outline::of(&block.text[opening..]).blocks {
                    self.block(&Block { start: block.start + opening + inner.start, is_top: false, ..inner }, None);
                }
            }
            Shape::Paragraph if block.text.starts_with(condensed::TITLE) => {
                self.heading(block, 2);
                let title = block.text.find('\n').map_or(block.text.len(), |end| end + 1);
                self.lines(&Block { text: &block.text[title..], start: block.start + title, ..*block });
            }
            Shape::Paragraph if summary::as_list_item(block.text).is_some() => {
                self.flush();
                let was_in_summary = std::mem::replace(&mut self.place.in_summary, true);
                self.lines(block);
                self.flush();
                self.place.in_summary = was_in_summary;
            }
            Shape::Rule | Shape::Managed => {
                self.flush();
                self.place.date = None;
                if block.ends_note() || !self.is_notes && self.heading_date().is_none() {
                    self.bounds.push(block.range().end);
                }
            }
            Shape::Comment => {
                if !(block.text.trim().starts_with(OUR_COMMENT) && block.text.trim().ends_with("-->")) {
                    self.lines(block);
                } else if is_batch_mark(block.text.as_bytes()) {
                    return self.bounds.push(block.range().end);
                }
                self.comments = self.with_comments_above(block)..block.range().end;
            }
            _ => self.lines(block),
        }
    }

    fn with_comments_above(&self, block: &Block) -> usize {
        if self.comments.end == block.start { self.comments.start } else { block.start }
    }

    fn open_entry(&mut self, block: &Block) {
        self.place.in_list = block.shape == Shape::Item;
        self.bounds.extend((!self.is_notes).then_some(self.with_comments_above(block)));
    }

    fn lines(&mut self, block: &Block) {
        let is_output = block.shape == Shape::Code && block.text.trim_start_matches('`').starts_with(OUTPUT);
        let (mut previous, longest) = ("", if is_output { LONGEST_OUTPUT_PASSAGE } else { LONGEST_PASSAGE });
        for (start, line) in lines_from(block.start, block.text) {
            if condensed::is_pointer(line.trim()) && block.shape != Shape::Code {
                self.flush();
                self.place.headings.0.pop_if(|heading| condensed::is_title(&heading.title));
                (self.place.in_summary, previous) = (false, "");
                self.bounds.extend([start, start + line.len()]);
                continue;
            }
            let (mut at, end) = (start, start + line.len());
            while at < end {
                let range = at..at + first_part(&self.text[at..end], longest);
                let part = &self.text[range.clone()];
                let is_apart = previous.is_empty() || block.shape != Shape::Code && self.stands_alone(part, previous);
                (at, previous) = (range.end, part);
                match self.passages.last_mut().filter(|open| !is_apart && at - open.range.start <= longest) {
                    Some(open) => (open.range.end, open.is_lead) = (at, false),
                    None if part.trim_matches(|c: char| c == '>' || c.is_whitespace()).is_empty() => previous = "",
                    None => self.open(block, range),
                }
            }
        }
    }

    /// The turns of a chat have no blank lines between them.
    fn stands_alone(&self, line: &str, previous: &str) -> bool {
        let Some(open) = self.passages.last().filter(|_| !line.starts_with([' ', '\t'])) else { return false };
        let has_ended = || ends_sentence(previous);
        open.is_lead
            || previous.trim_end().len() > WIDEST_WRAP
            || speaker(line).is_some() && (has_ended() || speaker(&self.text[open.range.clone()]).is_some())
    }

    fn open(&mut self, block: &Block, range: Range<usize>) {
        let (line, is_first) = (self.text[range.clone()].trim(), range.start == block.start);
        let item = (is_first && block.shape == Shape::Item).then_some(block.depth);
        let own = lead::stamp(line, self.order).filter(|_| block.shape != Shape::Code).and_then(Stamp::known_date);
        let (is_dateline, is_field) =
            (own.is_some() && lead::is_dateline(line), own.is_some() && lead::is_date_field(line));
        let (count, above) = (self.passages.len(), self.heading_date());
        if is_field && count < lead::FIELD_LINES {
            self.passages.iter_mut().for_each(|passage| passage.date = passage.date.or(own));
        }
        if count >= MOST_PASSAGES || block.depth == 0 && (count >= USUAL_PASSAGES || is_dateline && item.is_none()) {
            self.flush();
        }
        let Place { date, headings, in_list, .. } = &*self.place;
        let opens_an_index = count == 0 && lead::is_link_line(line);
        let is_listed = headings.0.last().is_none_or(|heading| heading.heads_a_list)
            || item.is_some() && (*in_list || opens_an_index);
        let is_loose = date.is_none() && is_listed && matches!(block.shape, Shape::Item | Shape::Paragraph);
        if is_first && block.is_top && above.is_none() && !is_field && (own.is_some() || is_loose) {
            self.open_entry(block);
        }
        let mut parent = self.passages.len().checked_sub(1).filter(|_| block.depth > 0);
        while let Some(beside) = parent.filter(|&at| self.passages[at].item.is_none_or(|depth| depth >= block.depth)) {
            parent = self.passages[beside].parent;
        }
        let is_lead = if self.place.in_summary { summary::parse(line).is_empty() } else { is_dateline };
        let date = own.or(parent.map_or(self.place.date, |parent| self.passages[parent].date)).or(above);
        if is_field || own.is_some() && item.is_none() && (is_lead || above.is_none()) {
            self.place.date = own;
        }
        self.passages.push(Passage { range, date, parent, is_lead, item, ..Passage::default() });
    }

    fn heading_date(&self) -> Option<Date> {
        self.place.headings.date()
    }

    fn heading(&mut self, block: &Block, level: u8) {
        self.flush();
        let (field, headings) = (self.place.date.take(), &mut self.place.headings.0);
        if let Some(entry) = headings.last_mut().filter(|last| last.level > 1) {
            entry.date = entry.date.or(field);
        }
        headings.retain(|heading| heading.level < level);
        let title = &block.title()[..block.title().floor_char_boundary(LONGEST_HEADING)];
        let found = date::find(title, self.order);
        let span = found.as_ref().map_or(0..0, |found| found.span.clone());
        let is_undated = found.is_none() && self.heading_date().is_none();
        if found.is_some() || is_undated {
            self.open_entry(block);
        }
        self.place.in_summary = condensed::is_title(title);
        let aside = if self.place.in_summary { 0..title.len() } else { span };
        let start = self.place.offset + block.start + block.text.find(title).unwrap_or(0);
        let date = found.and_then(|found| found.stamp.known_date());
        let heads_a_list = level == 1 || self.place.in_summary || is_undated && layout::heads_a_list(title);
        let range = start..start + title.len();
        self.place.headings.0.push(Heading { level, title: title.into(), range, aside, date, heads_a_list });
    }

    fn flush(&mut self) {
        if self.passages.is_empty() {
            return;
        }
        let (passages, Place { headings, in_summary, name, .. }) = (std::mem::take(&mut self.passages), &*self.place);
        self.groups.push(Group::new(self.text, passages, headings.clone(), &name.topic, *in_summary));
    }
}

/// How much of a text to take to stay within `most` bytes: whole lines, or else sentences, words or characters.
pub fn first_part(text: &str, most: usize) -> usize {
    let (half, end) = (text.floor_char_boundary(most / 2), text.floor_char_boundary(most));
    if text.len() <= most { text.len() } else { words::last_break(&text[half..end]).map_or(end, |at| half + at) }
}
