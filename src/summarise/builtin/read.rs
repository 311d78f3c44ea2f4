//! From entries and bullets to facts: each sentence is filed under the headings, labels and lead-ins above it.

use std::ops::Range;

use super::cues::Cues;
use super::facts::{Fact, Facts, Origin, Place, Showing};
use super::label::{self, Label};
use super::prose::{self, Plain};
use super::{blocks, sentences, title};
use crate::memory::summary::{Bullet, Passage, SUBJECT_JOINT};
use crate::text::markdown::{Block, RECENT_TITLE, Shape};
use crate::text::words::{self, list};

/// Headings have their level as their depth, and list items are deeper than this by their indent.
const PARAGRAPH_DEPTH: u8 = 10;
/// Deeper lists are read as flat, so that looking up through the subjects stays cheap.
const DEEPEST_NESTING: u8 = 8;
/// A longer line is no heading, though a list follows it.
const LONGEST_LINE_AS_HEADING: usize = 80;
/// The words that a title needs to be a fact with nothing under it.
const WORDS_IN_STATEMENT: u16 = 6;

pub fn bullet(facts: &mut Facts, bullet: &Bullet, origin: Origin, entry: u32) {
    let mut filed_under = facts.date(bullet.date);
    for part in bullet.subject.splitn(DEEPEST_NESTING.into(), SUBJECT_JOINT).filter(|part| !part.is_empty()) {
        filed_under = shared_subject(facts, part, filed_under);
    }
    let place = Place { shape: Shape::Item, is_last: true, ..Place::default() };
    let is_lasting = bullet.lasting || origin == Origin::Given;
    facts.add(&bullet.text, Fact { origin, entry, filed_under, place, is_lasting, ..Fact::default() });
}

/// The subject of the fact before, if that has these words, since the two would then share its line.
fn shared_subject(facts: &mut Facts, text: &str, above: u32) -> u32 {
    let is_same = |&index: &u32| {
        let subject = facts.subject(index);
        subject.filed_under == above && subject.showing == Showing::Above && facts.text(&subject.text) == text
    };
    let shared = facts.all.last().and_then(|last| facts.path(last).find(is_same));
    shared.unwrap_or_else(|| facts.add_subject(text, Label::of(text), Showing::Above, above))
}

/// Returns the number of the last entry: text that is kept may hold several.
pub fn passage(facts: &mut Facts, passage: &Passage, origin: Origin, entry: u32) -> u32 {
    let (first, blocks) = (facts.all.len(), passage.blocks());
    let root = Frame { subject: Some(facts.date(passage.date)), ..Frame::default() };
    let mut reader = Reader { facts, origin, entry, frames: vec![root], is_withdrawn: false };
    let is_own = |block: &&Block| matches!(block.shape, Shape::Heading(_));
    if blocks.first().filter(is_own).is_none_or(|heading| heading.title() != passage.title) {
        reader.inherited_title(passage.title);
    }
    blocks::statements(&blocks, |statement| {
        let (text, nesting) = (statement.text, statement.depth.min(DEEPEST_NESTING));
        let place = Place { shape: statement.shape, start: statement.start, nesting, ..Place::default() };
        let in_list = PARAGRAPH_DEPTH + 1 + nesting;
        match statement.shape {
            Shape::Heading(level) => reader.heading(text, level, place),
            Shape::Rule => reader.frames.retain(|frame| frame.depth < PARAGRAPH_DEPTH),
            Shape::Row if statement.is_header => reader.table(text, in_list),
            Shape::Row => reader.block(text, in_list + 1, place, false),
            Shape::Paragraph if nesting == 0 => reader.block(text, PARAGRAPH_DEPTH, place, statement.has_more),
            _ => reader.block(text, in_list, place, statement.has_more),
        }
    });
    let Reader { is_withdrawn, entry, .. } = reader;
    facts.all[first..].iter_mut().for_each(|fact| fact.is_dropped |= is_withdrawn && origin == Origin::Passage);
    entry
}

/// `Notes` says nothing of its facts, but `Task 4` tells them from those of another task.
fn is_hidden(subject: &str, label: Label) -> bool {
    (label.is_silent() && !subject.contains(|c: char| c.is_ascii_digit())) || subject == RECENT_TITLE
}

/// A heading, a label or a list item, for the blocks that stand under it.
#[derive(Clone, Default)]
struct Frame {
    depth: u8,
    /// `None` if what stands under it would mislead without words that are too long to show.
    subject: Option<u32>,
    scope: Range<usize>,
    blocks: u16,
    /// The first fact of the last block that stood right under it.
    last_block: Option<usize>,
    /// A label with nothing after it also covers the blocks of its own depth that follow at once.
    covers_siblings: bool,
}

struct Reader<'a> {
    facts: &'a mut Facts,
    origin: Origin,
    entry: u32,
    /// Outermost first. The first is the entry's date, and the second its title.
    frames: Vec<Frame>,
    /// Its status says that it no longer holds.
    is_withdrawn: bool,
}

impl Reader<'_> {
    fn top(&self) -> Frame {
        self.frames.last().cloned().unwrap_or_default()
    }

    /// Opens a subject for the blocks that are deeper than `depth`. `stated_by` is the fact with the same words.
    fn open(&mut self, above: Frame, text: &str, depth: u8, stated_by: Option<usize>) {
        let subject = above.subject.and_then(|above| {
            let (label, short) = (Label::of(text), title::shortened(text)?);
            if !text.contains(char::is_alphanumeric) {
                return Some(above);
            }
            let is_hidden = is_hidden(text, label);
            let subject =
                self.facts.add_subject(&short, label, if is_hidden { Showing::Hidden } else { Showing::Above }, above);
            if let Some(index) = stated_by.filter(|_| short.len() == text.len()) {
                self.facts.subjects[subject as usize].stated_by = Some(index as u32);
                self.facts.all[index].is_title = true;
            }
            Some(subject)
        });
        self.frames.push(Frame { depth, subject, scope: above.scope, ..Frame::default() });
    }

    /// The heading that an entry stood under, with others.
    fn inherited_title(&mut self, heading: &str) {
        let (text, above) = (title::bare(heading), self.top());
        match title::shortened(&text).zip(above.subject) {
            Some((short, root)) if !text.is_empty() && !is_hidden(&text, Label::of(&text)) => {
                self.frames.push(Frame { subject: Some(shared_subject(self.facts, &short, root)), ..above });
            }
            _ => self.open(above, &text, 0, None),
        }
    }

    fn heading(&mut self, heading: &str, level: u8, place: Place) {
        let is_kept = self.origin == Origin::Kept;
        // An entry's parts may have larger headings than it has.
        let depth = if self.frames.len() == 1 && !is_kept { 0 } else { level };
        self.frames.retain(|above| above.depth < level);
        self.entry += u32::from(is_kept);
        let ((stamp, text), mut above) = (title::dated(heading), self.top());
        if let Some(stamp) = stamp.filter(|_| depth > 0 && !is_kept) {
            above.subject = above.subject.map(|subject| self.facts.redated(subject, stamp.known_date()));
        }
        if heading.contains("<!--") {
            above.scope = self.facts.store(&Plain::of(heading).scope);
        }
        let stated_by =
            above.subject.filter(|_| !Label::of(&text).is_generic() && title::is_telling(&text)).map(|above| {
                let fact = self.facts.add(&text, self.blank(above, Place { is_last: true, ..place }));
                fact.is_dropped = fact.shape.words < WORDS_IN_STATEMENT || fact.shape.is_title_case();
                self.facts.all.len() - 1
            });
        self.open(above, &text, depth, stated_by);
    }

    /// Rows stand under the names of their columns.
    fn table(&mut self, header: &str, depth: u8) {
        self.leave(depth, false);
        self.open(self.top(), &Plain::of(header).text, depth, None);
    }

    /// Closes the frames that a new block does not stand under.
    fn leave(&mut self, depth: u8, is_labelled: bool) {
        while let Some(top) = self.frames.last_mut() {
            if top.depth < depth {
                top.covers_siblings = false;
                break;
            }
            if top.depth == depth && top.covers_siblings && !is_labelled {
                break;
            }
            self.frames.pop();
        }
    }

    /// Sets whether the newest frame also covers the blocks of its own depth that follow at once.
    fn cover_siblings(&mut self, covers: bool) {
        if let Some(top) = self.frames.last_mut() {
            top.covers_siblings = covers;
        }
    }

    fn block(&mut self, text: &str, depth: u8, place: Place, has_more: bool) {
        let (date, plain) = prose::statement(text);
        let length = label::length(&plain.text, plain.bold).filter(|_| place.shape != Shape::Row).unwrap_or(0);
        let (written, body) = (&plain.text[..length], plain.text[length..].trim_start());
        let (name, is_all_bold) = (label::name(written), plain.bold == plain.text.len());
        self.leave(depth, length > 0 || is_all_bold);
        let (mut above, first, label) = (self.top(), self.facts.all.len(), Label::of(name));
        if let Some(top) = self.frames.last_mut() {
            (top.blocks, top.last_block) = (top.blocks.saturating_add(1), Some(first));
        }
        above.subject = above.subject.map(|subject| date.map_or(subject, |_| self.facts.redated(subject, date)));
        if !plain.scope.is_empty() {
            above.scope = self.facts.store(&plain.scope);
        }
        if body.is_empty() {
            self.open(above, &title::bare(name), depth, None);
            return self.cover_siblings(true);
        }
        if name.eq_ignore_ascii_case("status") && self.frames.len() <= 2 {
            self.is_withdrawn |= words::scan(body).next().is_some_and(|word| list!("withdrawn").has(word.text));
        }
        if let Some(subject) = above.subject {
            let showing = if label.is_silent() { Showing::Hidden } else { Showing::Before };
            let filed_under =
                if length > 0 { self.facts.add_subject(written, label, showing, subject) } else { subject };
            let place = Place { block: above.blocks, is_bold: plain.bold > length, ..place };
            let blank = Fact { scope: above.scope.clone(), ..self.blank(filed_under, place) };
            sentences::read(self.facts, body, &blank, above.last_block.filter(|&before| before < first));
            if length > 0 && Cues::in_label(name).any(Cues::CORRECTION) {
                self.facts.all[first].shape.cues |= Cues::CORRECTION;
            }
        }
        if has_more || is_all_bold {
            self.open_for_children(above, &plain.text, length, first, depth);
            self.cover_siblings(is_all_bold && depth == PARAGRAPH_DEPTH && !words::is_finished(body));
        }
    }

    /// What is nested in an item stands under the item's topic or first sentence, and any list under its lead-in.
    fn open_for_children(&mut self, above: Frame, text: &str, label_length: usize, first: usize, depth: u8) {
        let (name, body) = (label::name(&text[..label_length]), text[label_length..].trim_start());
        let mut sentences = words::sentence_spans(body);
        let opening = sentences.next().unwrap_or(body);
        let (last, label) = (sentences.last(), Label::of(name));
        let leads_in = body.ends_with([':', '：']);
        let is_heading = last.is_none()
            && body.len() <= LONGEST_LINE_AS_HEADING
            && (depth > PARAGRAPH_DEPTH || (label_length == 0 && !words::is_finished(body)));
        let is_named = label.contains(Label::TOPIC);
        let count = self.facts.all.len();
        let stated_by = |index: usize| (first..count).contains(&index).then_some(index);
        let bare = |text| label::name(text).trim_end_matches(['.', '。', ';']);
        if is_heading || (leads_in && last.is_none()) || (depth > PARAGRAPH_DEPTH && !is_named) {
            let start = if label.is_silent() { text.len() - body.len() } else { 0 };
            self.open(above, bare(&text[start..text.len() - body.len() + opening.len()]), depth, stated_by(first));
        } else {
            self.open(above, if leads_in || depth > PARAGRAPH_DEPTH { name } else { "" }, depth, None);
        }
        if let Some(last) = last.filter(|_| leads_in) {
            self.open(self.top(), bare(last), depth, stated_by(count.saturating_sub(1)));
        }
    }

    /// A fact of this entry, which says nothing yet.
    fn blank(&self, filed_under: u32, place: Place) -> Fact {
        Fact { origin: self.origin, entry: self.entry, filed_under, place, ..Fact::default() }
    }
}
