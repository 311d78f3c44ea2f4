//! From entries and bullets to facts: each sentence is filed under the headings, labels and lead-ins above it.

use std::ops::Range;

use super::context::{self, Leaning};
use super::cues::Cues;
use super::facts::{Fact, Facts, LONGEST_BYTES, Origin, Place, Showing};
use super::label::{self, Label};
use super::prose::{self, Plain};
use super::{blocks, title};
use crate::memory::summary::{Bullet, Passage, SUBJECT_JOINT};
use crate::text::markdown::{Block, RECENT_TITLE, Shape};
use crate::text::words::{self, list};

/// Headings have their level as their depth, and list items are deeper than this by their indent.
const PARAGRAPH_DEPTH: u8 = 10;
/// Deeper lists are read as flat, so that looking up through the subjects stays cheap.
const DEEPEST_NESTING: u8 = 8;
/// A longer line is no heading, though a list follows it.
const LONGEST_LINE_AS_HEADING: usize = 80;
/// The words that a title needs to be a fact with nothing under it, and a later sentence not to lean on the first.
const WORDS_IN_STATEMENT: u16 = 6;
const WORDS_TO_STAND_ALONE: u16 = 9;
/// A longer chain of sentences costs more than its last link is worth.
const LONGEST_CHAIN: usize = 3;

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
        let (text, mut above) = (title::bare(heading), self.top());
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

    fn block(&mut self, text: &str, depth: u8, place: Place, has_more: bool) {
        let text = prose::undecorated(text);
        let (date, text) = prose::split_stamp(text).unwrap_or((None, text));
        let text = text.strip_prefix("[x] ").or(text.strip_prefix("[X] ")).unwrap_or(text);
        let plain = Plain::of(prose::undecorated(text));
        let length = label::length(&plain.text, plain.bold).filter(|_| place.shape != Shape::Row).unwrap_or(0);
        let (written, body) = (&plain.text[..length], plain.text[length..].trim_start());
        let (name, is_all_bold) = (label::name(written), plain.bold == plain.text.len());
        self.leave(depth, length > 0 || is_all_bold);
        let mut above = self.top();
        self.frames.last_mut().into_iter().for_each(|top| top.blocks = top.blocks.saturating_add(1));
        above.subject = above.subject.map(|subject| date.map_or(subject, |_| self.facts.redated(subject, date)));
        if !plain.scope.is_empty() {
            above.scope = self.facts.store(&plain.scope);
        }
        if body.is_empty() {
            self.open(above, &title::bare(name), depth, None);
            return self.frames.last_mut().into_iter().for_each(|top| top.covers_siblings = true);
        }
        if name.eq_ignore_ascii_case("status") && self.frames.len() <= 2 {
            self.is_withdrawn |= words::scan(body).next().is_some_and(|word| list!("withdrawn").has(word.text));
        }
        let (first, label) = (self.facts.all.len(), Label::of(name));
        if let Some(subject) = above.subject {
            let showing = if label.is_silent() { Showing::Hidden } else { Showing::Before };
            let filed_under =
                if length > 0 { self.facts.add_subject(written, label, showing, subject) } else { subject };
            let place = Place { block: above.blocks, is_bold: plain.bold > length, ..place };
            self.sentences(body, Fact { scope: above.scope.clone(), ..self.blank(filed_under, place) });
            if length > 0 && Cues::in_label(name).any(Cues::CORRECTION) {
                self.facts.all[first].shape.cues |= Cues::CORRECTION;
            }
        }
        if has_more || is_all_bold {
            self.open_for_children(above, &plain.text, length, first, depth);
            self.frames
                .last_mut()
                .into_iter()
                .for_each(|top| top.covers_siblings = is_all_bold && !words::is_finished(body));
        }
    }

    /// What a list stands under is all of a short line, or else the label and the sentence that leads in to it.
    fn open_for_children(&mut self, above: Frame, text: &str, label_length: usize, first: usize, depth: u8) {
        let (name, body) = (label::name(&text[..label_length]), text[label_length..].trim_start());
        let last = words::sentences(body).last().unwrap_or(body);
        let (leads_in, is_one) =
            (last.ends_with([':', '：']), self.facts.all.len() == first + 1 && last.len() == body.len());
        let is_heading = depth > PARAGRAPH_DEPTH || (!words::is_finished(body) && label_length == 0);
        let lead = |text| label::name(text).trim_end_matches(['.', '。']);
        if is_one && (leads_in || (is_heading && body.len() <= LONGEST_LINE_AS_HEADING)) {
            let shown = if Label::of(name).is_silent() { body } else { text };
            return self.open(above, lead(shown), depth, Some(first));
        }
        self.open(above, if leads_in || depth > PARAGRAPH_DEPTH { name } else { "" }, depth, None);
        if leads_in {
            let stated_by = self.facts.all.len().checked_sub(1).filter(|&last| last >= first);
            self.open(self.top(), lead(last), depth, stated_by);
        }
    }

    fn sentences(&mut self, body: &str, blank: Fact) {
        let first = self.facts.all.len();
        let (mut spans, mut previous) = (words::sentence_spans(body).map(str::trim_end).peekable(), "");
        let mut place = blank.place;
        // A row is one statement, since a part of it would stand under the wrong column.
        let mut row = (place.shape == Shape::Row).then(|| spans.by_ref().last()).flatten().map(|_| body);
        while let Some(text) = row.take().or_else(|| spans.next()) {
            place.is_last = spans.peek().is_none();
            let is_clause = previous.ends_with([';', '；']);
            let leaning = context::leaning(text).or(is_clause.then_some(Leaning::OnPrevious));
            let index = self.facts.all.len();
            let shape = self.facts.add(text, Fact { place, ..blank.clone() }).shape;
            // "So I moved to Porto" stands alone, as "So the lock is needless" does not.
            let is_own_story =
                shape.cues.any(Cues::SPEAKER) && (leaning.is_none() || list!("own-story-opening").opens(text));
            let is_weak = blank.place.is_bold || shape.prose_words + shape.names.min(3) < WORDS_TO_STAND_ALONE;
            let leaning = leaning.filter(|_| !is_own_story);
            let leans_on = match leaning {
                _ if index == first => None,
                Some(leaning) => self.antecedent(index - 1, leaning),
                None => (is_weak && !is_own_story).then(|| if blank.place.is_bold { first } else { index - 1 } as u32),
            };
            let has_subject = self.facts.subject(self.facts.all[index].subject).showing != Showing::Date;
            let is_lost = leaning.is_some() && leans_on.is_none() && (index > first || !has_subject);
            let is_cut_short =
                text.ends_with([':', '：']) && (shape.words < WORDS_TO_STAND_ALONE || context::dangles(text));
            let fact = &mut self.facts.all[index];
            fact.leans_on = leans_on;
            fact.is_dropped = is_lost
                || is_cut_short
                || shape.terms == 0
                || text.len() > LONGEST_BYTES
                || shape.cues.any(Cues::POINTS)
                || context::is_code(text);
            (previous, place.sentence, place.is_bold) = (text, place.sentence.saturating_add(1), false);
        }
    }

    fn antecedent(&self, before: usize, leaning: Leaning) -> Option<u32> {
        let chain = std::iter::successors(Some(before as u32), |&index| self.facts.all[index as usize].leans_on);
        let (length, first) = chain.take(LONGEST_CHAIN + 1).enumerate().last()?;
        match leaning {
            Leaning::OnPerson => Some(first),
            Leaning::OnPrevious => (length + 1 < LONGEST_CHAIN).then_some(before as u32),
        }
    }

    /// A fact of this entry, which says nothing yet.
    fn blank(&self, filed_under: u32, place: Place) -> Fact {
        Fact { origin: self.origin, entry: self.entry, filed_under, place, ..Fact::default() }
    }
}
