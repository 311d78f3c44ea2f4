//! The headings, labels and list items that a block stands under, and what they mean for it.

use std::cell::OnceCell;

use super::context;
use super::facts::LONGEST_BYTES;
use super::label::{self, Filing, Label};
use super::prose;
use crate::text::date::Date;
use crate::text::words::{is_finished, is_unspaced};

/// Headings have their level as their depth, and list items are deeper than this by their indent.
pub const PARAGRAPH_DEPTH: usize = 10;
pub const LONGEST_SUBJECT: usize = 130;
/// How many words that say what it is about a weak sentence needs above it.
const TELLING_WORDS: usize = 2;

/// A heading, a label or a list item, for the blocks that stand under it.
#[derive(Clone, Default)]
pub struct Frame {
    pub depth: usize,
    pub label: Label,
    pub subject: String,
    /// How many of those the subject has. Every sentence under it asks.
    pub telling: OnceCell<usize>,
    pub date: Option<Date>,
    /// A label with nothing after it also covers the blocks of its own depth that follow at once.
    pub covers_siblings: bool,
    /// Its own label says that what follows is a lesson.
    pub files_lessons: bool,
}

/// Outermost first.
#[derive(Default)]
pub struct Frames(pub Vec<Frame>);

impl Frames {
    /// Sets what the newest frame means for the blocks under it. `last` is its own last sentence.
    pub fn open_for_children(&mut self, label: Label, name: &str, last: &str) {
        let Some(frame) = self.0.last_mut() else { return };
        frame.telling.take();
        let lead_in = last.strip_suffix([':', '：']);
        if last.is_empty() {
            frame.label.is_binding = label.is_binding;
            frame.subject = name.to_owned();
        } else if let Some(lead_in) = lead_in.filter(|_| !frame.label.is_binding) {
            let start = lead_in.ceil_char_boundary(lead_in.len().saturating_sub(LONGEST_BYTES));
            frame.subject = lead_in[start..].to_owned();
            frame.label.is_generic = false;
            frame.label.is_binding = label::classify(&frame.subject).is_binding;
        } else if frame.subject.is_empty() && frame.depth > PARAGRAPH_DEPTH && last.len() <= LONGEST_SUBJECT {
            let own = if last.len() < 40 { label::classify(last) } else { Label::default() };
            let is_in_lessons = frame.label.role == Some(Filing::Lesson) && own.role != Some(Filing::Aside);
            let role = own.filing().filter(|_| !is_in_lessons).or(frame.label.role);
            frame.label = Label { role, is_binding: own.is_binding && !is_finished(last), ..own };
            frame.subject = last.trim_end_matches('.').to_owned();
            return;
        }
        if !last.is_empty() && frame.label.role == Some(Filing::Lesson) {
            frame.label.role = Some(Filing::Advice);
        }
    }

    /// Closes the frames that a new block does not stand under.
    pub fn leave(&mut self, depth: usize, is_labelled: bool) {
        while let Some(top) = self.0.last_mut() {
            if top.depth < depth {
                top.covers_siblings = false;
                break;
            }
            if top.depth == depth && top.covers_siblings && !is_labelled && top.label.is_generic {
                break;
            }
            self.0.pop();
        }
    }

    /// The role of a block, from its own label and the nearest above.
    pub fn role(&self, own: Label, depth: usize) -> Filing {
        let mut above = self.0.iter().rev().enumerate();
        let inherited = match above.find_map(|(distance, frame)| Some((distance, frame.label.role?))) {
            Some((1.., Filing::Lesson)) => Filing::Advice,
            Some((_, Filing::Byline)) | None => Filing::Plain,
            Some((_, role)) => role,
        };
        let is_listed_lesson = inherited == Filing::Lesson && depth > PARAGRAPH_DEPTH;
        let is_under_label = self.0.last().is_some_and(|frame| frame.depth >= PARAGRAPH_DEPTH);
        match own.role {
            Some(role @ (Filing::Aside | Filing::Lesson)) if own.is_generic => role,
            Some(_) if inherited == Filing::Aside => Filing::Aside,
            Some(role) if !own.is_generic => role.max(inherited),
            Some(role) if is_listed_lesson && (is_under_label || role != Filing::Reason) => inherited,
            role => role.unwrap_or(inherited),
        }
    }

    /// The binding labels above, and for a weak sentence enough of the others to say what it is about.
    pub fn subject(&self, is_weak: bool, sentence: &str) -> String {
        let mut parts: Vec<&str> = Vec::new();
        let mut wanted = if is_weak { TELLING_WORDS } else { 0 };
        for frame in self.0.iter().rev().filter(|frame| !frame.subject.is_empty()) {
            let may_tell = wanted > 0 && !frame.label.is_generic && frame.subject.len() <= LONGEST_SUBJECT;
            let count = || context::telling_words(&frame.subject, TELLING_WORDS);
            let told = if may_tell { *frame.telling.get_or_init(count) } else { 0 };
            let is_said = told > 0
                && !frame.label.is_binding
                && sentence.contains(&frame.subject[..frame.subject.floor_char_boundary(24)]);
            if is_said {
                wanted = 0;
            } else if (frame.label.is_binding || told > 0) && parts.last() != Some(&frame.subject.as_str()) {
                parts.push(&frame.subject);
                wanted = wanted.saturating_sub(told);
            }
        }
        parts.reverse();
        let subject = parts.join(": ");
        let has_brackets = memchr::memchr2(b'[', b']', subject.as_bytes()).is_some();
        if has_brackets { subject.replace('[', "(").replace(']', ")") } else { subject }
    }
}

pub fn heading_frame(heading: &str) -> Frame {
    let title = prose::bare_title(heading);
    let mut label = label::classify(&title);
    if !label.is_generic && (label.is_binding || label.role.is_some()) && !label::heads_asides(&title) {
        let words = title.split(' ').count().max(title.chars().filter(|&c| is_unspaced(c)).count() / 2);
        // "Missing labels" and "Avoid copies" are topics. They do not turn around what stands under them.
        label.is_binding = false;
        label.role =
            label.role.filter(|&role| role >= Filing::Advice).map(|role| if words > 4 { Filing::Plain } else { role });
    }
    Frame { label, subject: title, ..Frame::default() }
}
