//! A passage that may answer the query.

use std::ops::Range;
use std::sync::Arc;

use super::score::Evidence;
use super::setting::Setting;
use crate::memory::archive::{Entry, EntryId, Group};
use crate::memory::keep;
use crate::text::date::Date;
use crate::text::markdown::list_item;

#[derive(Clone, Debug)]
pub struct Found {
    /// As given to `Search::read_from`.
    pub source: usize,
    pub line: usize,
    /// Of the entry that it stands in.
    pub id: EntryId,
    pub text: String,
    pub heading: String,
    pub date: Option<Date>,
    pub score: f32,
}

pub struct Candidate {
    pub found: Found,
    pub evidence: Evidence,
    pub is_summary: bool,
    /// The same for a file and its archives.
    pub memory: usize,
    /// The same for the same words under another marker, wrapping or line end.
    pub identity: u64,
    pub setting: Arc<Setting>,
    /// Where it stands in its setting.
    pub range: Range<usize>,
}

impl Candidate {
    pub fn new(
        group: &Group,
        index: usize,
        entries: &[Entry],
        origin: (usize, usize),
        evidence: &Evidence,
        last_setting: &mut Option<Arc<Setting>>,
    ) -> Self {
        let ((memory, source), passage) = (origin, &group.passages[index]);
        let text = group.text[passage.range.clone()].trim();
        let words = keep::unmarked(list_item(text).unwrap_or(text)).split_whitespace();
        let identity = words.fold(0, |hash, word| xxhash_rust::xxh3::xxh3_64_with_seed(word.as_bytes(), hash));
        let (line, date, heading) = (passage.line, passage.date, group.heading.clone());
        let found =
            Found { source, line, id: entries[passage.entry].id(), text: text.to_owned(), heading, date, score: 0.0 };
        let (setting, range) = Setting::of(group, index, last_setting);
        Self { found, evidence: evidence.clone(), is_summary: group.is_summary, memory, identity, setting, range }
    }

    /// Sorts the oldest first. An archive is read after its file.
    pub fn place_in_time(&self) -> impl Ord + use<> {
        (self.found.date, std::cmp::Reverse(self.found.source), self.found.line)
    }

    /// An entry that is back in its file is shown there, whichever copy scored higher.
    pub fn prefer_the_file(&mut self, copy: Self) {
        if copy.found.id == self.found.id && copy.memory == self.memory && copy.found.source < self.found.source {
            self.found = Found { score: self.found.score, ..copy.found };
        }
    }
}
