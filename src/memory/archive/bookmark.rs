//! Where a group stands in its file, so that it can be read again without the text above it.

use std::cell::OnceCell;
use std::io;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::place::{Fetch, Headings, changed};
use super::split::{Group, Passage};
use crate::text::date::Date;
use crate::text::decode::with_stand_ins;

/// When stored, it holds numbers and no words.
#[derive(Serialize, Deserialize)]
pub struct Bookmark {
    /// Of the group's entries, in the file. The other ranges start from here.
    span: Range<usize>,
    under: Headings,
    is_summary: bool,
    passages: Vec<Passage>,
    entries: Vec<EntryBounds>,
}

#[derive(Serialize, Deserialize)]
struct EntryBounds {
    range: Range<usize>,
    line: usize,
    date: Option<Date>,
    is_summary: bool,
}

/// A bookmark with its words.
pub struct Reopened {
    mark: Bookmark,
    text: String,
}

impl Bookmark {
    /// `entries` are those of the group's window, which starts at `offset`.
    pub fn of(group: &Group, entries: &[Entry], offset: usize) -> Self {
        let (first, last) = (&group.passages[0], &group.passages[group.passages.len() - 1]);
        let span = entries[first.entry].range.start..entries[last.entry].range.end.max(offset + last.range.end);
        let in_span =
            |range: &Range<usize>, from: usize| from + range.start - span.start..from + range.end - span.start;
        let passage = |passage: &Passage| Passage {
            range: in_span(&passage.range, offset),
            entry: passage.entry - first.entry,
            ..*passage
        };
        let bounds = |&Entry { ref range, line, date, is_summary, .. }: &Entry| EntryBounds {
            range: in_span(range, 0),
            line,
            date,
            is_summary,
        };
        Self {
            passages: group.passages.iter().map(passage).collect(),
            entries: entries[first.entry..=last.entry].iter().map(bounds).collect(),
            under: group.under.clone(),
            is_summary: group.is_summary,
            span,
        }
    }

    pub fn bytes(&self) -> usize {
        self.span.len()
    }

    pub fn reopen(mut self, fetch: Fetch) -> io::Result<Reopened> {
        self.under.fill(fetch)?;
        let text = with_stand_ins(&fetch(self.span.clone())?).into_owned();
        let mut ranges = self.passages.iter().map(|one| &one.range).chain(self.entries.iter().map(|one| &one.range));
        let fits = ranges.all(|range| text.get(range.clone()).is_some());
        fits.then_some(Reopened { mark: self, text }).ok_or_else(changed)
    }
}

impl Reopened {
    /// The group, and the entries that it stands in.
    pub fn group(&self) -> (Group<'_>, Vec<Entry<'_>>) {
        let (Bookmark { span, under, is_summary, passages, entries }, text) = (&self.mark, self.text.as_str());
        let entries = entries.iter().map(|&EntryBounds { ref range, line, date, is_summary }| Entry {
            text: &text[range.clone()],
            range: span.start + range.start..span.start + range.end,
            line,
            date,
            is_summary,
            id: OnceCell::new(),
        });
        (Group::new(text, passages.clone(), under.clone(), "", *is_summary), entries.collect())
    }
}
