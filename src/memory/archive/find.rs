//! Finding an entry by its id.

use std::io::{self, BufRead};
use std::ops::{ControlFlow, Range};

use super::entry::{Entry, EntryId};
use super::place::Place;
use super::read::{Stretch, read_from};
use crate::text::date::Date;
use crate::text::decode::mark_length;

/// An entry with the text around it, which says what it stood under.
pub struct Located {
    /// Its batch, or its file, as stored.
    pub around: Vec<u8>,
    /// In `around`, without blank lines at either end.
    pub range: Range<usize>,
    pub line: usize,
    pub title: String,
    pub date: Option<Date>,
    pub is_summary: bool,
}

impl Located {
    pub fn bytes(&self) -> &[u8] {
        &self.around[self.range.clone()]
    }

    fn of(entry: &Entry, window: &[u8], offset: usize) -> Self {
        let (start, text) = (entry.range.start - offset, entry.text);
        let mark = mark_length(text.as_bytes());
        let first = text[..text.len() - text[mark..].trim_start().len()].rfind('\n').map_or(mark, |end| end + 1);
        let words_end = text.trim_end().len();
        let end = text[words_end..].find('\n').map_or(text.len(), |end| words_end + end + 1);
        Self {
            around: window.to_vec(),
            range: start + first.min(end)..start + end,
            line: entry.line + text[..first].matches('\n').count(),
            title: entry.title().to_owned(),
            date: entry.date,
            is_summary: entry.is_summary,
        }
    }
}

/// The last copy in a memory file or an archive. A summary's bullet gives way to an entry with the very same words.
pub fn find(reader: impl BufRead, start: Place, id: EntryId) -> io::Result<Option<Located>> {
    let mut found: Option<Located> = None;
    read_from(reader, start, |&Stretch { window, offset, seen, next, .. }| {
        let bytes = &seen[..next.offset - offset];
        let copies = window.entries.iter().filter(|entry| entry.id() == id);
        let last = copies.max_by_key(|entry| !entry.is_summary).map(|entry| Located::of(entry, bytes, offset));
        found = found.take().into_iter().chain(last).max_by_key(|entry| !entry.is_summary);
        ControlFlow::Continue(())
    })?;
    Ok(found)
}
