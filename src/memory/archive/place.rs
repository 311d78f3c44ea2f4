//! What the text read so far says about the text that follows. When stored, it has offsets in place of words.

use std::io;
use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::text::date::{self, Date, DayOrder};
use crate::text::decode::with_stand_ins;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Place {
    pub offset: usize,
    pub(super) lines_above: usize,
    pub(super) in_introduction: bool,
    pub(super) in_summary: bool,
    /// The open entry is a bullet, so the next bullet is another.
    pub(super) in_list: bool,
    pub(super) headings: Headings,
    /// From a timestamp line, for what follows it.
    pub(super) date: Option<Date>,
    #[serde(skip)]
    pub(super) name: FileName,
}

/// What a file's name says of all that is in it.
#[derive(Clone, Default)]
pub(super) struct FileName {
    pub topic: String,
    pub date: Option<Date>,
}

/// Outermost first.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Headings(pub Vec<Heading>);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Heading {
    pub level: u8,
    #[serde(skip)]
    pub title: Rc<str>,
    /// Of the title, in the file.
    pub range: Range<usize>,
    /// The part of the title that names no topic, such as its date.
    pub aside: Range<usize>,
    pub date: Option<Date>,
    /// Each bullet or paragraph under it is an entry.
    pub heads_a_list: bool,
}

/// Gives a range of the file.
pub type Fetch<'a> = &'a dyn Fn(Range<usize>) -> io::Result<Vec<u8>>;

pub(super) fn changed() -> io::Error {
    io::Error::other("it changed while it was read")
}

impl Place {
    /// The start of a topic file or a daily note. `name` has no extension.
    pub fn in_file_named(name: &str) -> Self {
        let found = date::find(name, DayOrder::Unknown);
        let span = found.as_ref().map_or(0..0, |found| found.span.clone());
        let topic = [&name[..span.start], &name[span.end..], ""].join(" ");
        Self { name: FileName { topic, date: found.and_then(|found| found.stamp.known_date()) }, ..Self::default() }
    }

    pub(super) fn at_new_batch(self, in_summary: bool, in_introduction: bool) -> Self {
        let Self { offset, lines_above, name, .. } = self;
        Self { in_summary, in_introduction, offset, lines_above, name, ..Self::default() }
    }

    /// One that was stored, ready to read on from.
    pub fn with_words(mut self, fetch: Fetch) -> io::Result<Self> {
        self.headings.fill(fetch).map(|()| self)
    }
}

impl Headings {
    pub fn fill(&mut self, fetch: Fetch) -> io::Result<()> {
        self.0.iter_mut().try_for_each(|heading| {
            heading.title = with_stand_ins(&fetch(heading.range.clone())?).into();
            heading.title.get(heading.aside.clone()).map(drop).ok_or_else(changed)
        })
    }

    pub fn date(&self) -> Option<Date> {
        self.0.iter().rev().find_map(|heading| heading.date)
    }

    /// The last, after those above it that belong to the same dated entry.
    pub fn shown(&self) -> String {
        let first = self.0.iter().rposition(|heading| heading.date.is_some());
        let shown = &self.0[first.unwrap_or(self.0.len().saturating_sub(1))..];
        shown.iter().map(|heading| &*heading.title).collect::<Vec<_>>().join(" > ")
    }

    /// All of them, without their dates.
    pub fn topic(&self) -> impl Iterator<Item = &str> {
        // The file's title is true of everything in it.
        let is_title = |heading: &Heading| heading.level == 1 && heading.date.is_none() && self.0.len() > 1;
        let topical = self.0.iter().filter(move |heading| !is_title(heading));
        topical.flat_map(|Heading { title, aside, .. }| [&title[..aside.start], " ", &title[aside.end..], " "])
    }
}
