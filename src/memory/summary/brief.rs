//! What every engine is asked, and what it answers.

use std::borrow::Cow;

use crate::text::date::Date;
use crate::text::markdown::{Block, Outline};
use crate::text::redact::Redactor;
use crate::text::words::list;

/// One evicted entry, or one message of a conversation.
#[derive(Clone, Copy, Debug, Default)]
pub struct Passage<'a> {
    pub date: Option<Date>,
    /// Its heading, or the heading it stood under, without the `#` marks. It may hold the date, and may be empty.
    pub title: &'a str,
    /// Its markdown, with its own heading if it has one. Bytes that were not UTF-8 read as `decode::STRAY`.
    pub text: &'a str,
    /// Its part of its file's outline. Empty if it is not a part of a file.
    pub outline: &'a [Block<'a>],
}

impl<'a> Passage<'a> {
    pub fn blocks(&self) -> Cow<'a, [Block<'a>]> {
        if self.outline.is_empty() { Outline::of(self.text).blocks.into() } else { self.outline.into() }
    }
}

/// One fact of a summary, on one line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bullet {
    pub date: Option<Date>,
    /// Its entry's title, then the headings and lead-ins above it, parted by `SUBJECT_JOINT`. No square brackets.
    pub subject: String,
    /// Without a list marker.
    pub text: String,
    /// A lesson, decision or rule. The mark is stored, so that later passes rank it as the first one did.
    pub lasting: bool,
    /// Where it stands when written: lower comes first.
    pub position: usize,
}

/// The hard ceiling on what `render` returns.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    pub bytes: usize,
    pub lines: Option<usize>,
    /// `\n` or `\r\n`, which costs a byte more a line.
    pub line_end: &'static str,
}

impl Room {
    pub fn holds(&self, body: &str) -> bool {
        body.len() <= self.bytes && self.lines.is_none_or(|most| body.lines().count() <= most)
    }
}

/// Everything an engine is told.
#[derive(Clone, Debug)]
pub struct Brief<'a> {
    /// What is leaving, oldest first.
    pub passages: Vec<Passage<'a>>,
    /// The summary so far. Its bullets are kept word for word or dropped, never rewritten.
    pub earlier: Vec<Bullet>,
    /// The `## 📌` sections. Where there is none, nothing can be hoisted.
    pub pinned: Vec<&'a str>,
    /// All the text that stays verbatim, the pinned sections too. A summary need not repeat it.
    pub kept: Vec<&'a str>,
    /// The entries among that text, newest first. They may overrule what is leaving.
    pub newest: Vec<&'a str>,
    /// For the whole summary, earlier bullets included.
    pub room: Room,
    /// A reply longer than this, as given, would leave the result too near its old size: `not-smaller`.
    pub longest_reply_bytes: usize,
    /// How many bytes of source sentences may be hoisted into the pinned block.
    pub pin_bytes: usize,
}

impl Brief<'_> {
    /// Knows every secret that the text names, and `api_key`.
    pub fn redactor(&self, api_key: Option<&str>) -> Redactor {
        Redactor::new(self.passages.iter().map(|passage| passage.text).chain(self.kept.iter().copied()), api_key)
    }
}

/// An engine's validated answer.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    /// The whole summary, surviving earlier bullets included, best first. Rendered, it fits the room.
    pub bullets: Vec<Bullet>,
    /// Source sentences for the pinned block, verbatim and without list markers.
    pub pins: Vec<String>,
}

/// Whether the text is meant for whichever model reads it next. It is archived, but no engine carries it forward.
pub fn addresses_a_model(text: &str) -> bool {
    list!("addresses-a-model").occurs_in(text)
}
