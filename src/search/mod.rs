//! Ranked search over text that is read once, in order, in bounded memory.

mod period;
mod query;
mod score;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::io::{self, BufRead};

use rustc_hash::FxHashSet;

use query::Query;
use score::{Counts, Evidence};

use crate::memory::archive::{self, Entry, EntryId, Group, Window};
use crate::memory::summary;
use crate::text::date::Date;
use crate::text::markdown::list_item;
use crate::text::words::{self, Language};

/// How many passages are held beyond the limit. Until all is read the counts are estimates, so the order may change.
const SPARE: usize = 2048;
/// A passage that has this share of a summary bullet's words is its source.
const RESTATED: f32 = 0.7;

#[derive(Clone, Debug)]
pub struct Found {
    /// As given to [`Search::read`].
    pub source: usize,
    pub line: usize,
    /// Of the entry that it stands in.
    pub id: EntryId,
    pub text: String,
    pub heading: String,
    pub date: Option<Date>,
    pub score: f32,
}

struct Candidate {
    found: Found,
    evidence: Evidence,
    is_summary: bool,
    /// The same for the same words under another marker, wrapping or line end.
    identity: u64,
    stems: OnceCell<FxHashSet<String>>,
}

pub struct Search {
    query: Query,
    counts: Counts,
    candidates: Vec<Candidate>,
    limit: usize,
    /// The best of those that were let go. What does not beat it is not copied.
    floor: Option<Evidence>,
}

impl Search {
    /// `None` if the query has no words.
    pub fn new(query: &str, limit: usize) -> Option<Self> {
        let query = Query::new(query)?;
        Some(Self { counts: Counts::new(&query), query, candidates: Vec::new(), limit, floor: None })
    }

    /// Searches a memory file or an archive.
    pub fn read(&mut self, source: usize, reader: impl BufRead) -> io::Result<()> {
        archive::read(reader, |Window { entries, groups }| {
            groups.iter().for_each(|group| self.take(source, group, entries))
        })
    }

    /// Best first, and no fact twice.
    pub fn finish(mut self) -> Vec<Found> {
        self.rank();
        let candidates = &self.candidates;
        let mut seen = FxHashSet::default();
        let found = candidates.iter().filter_map(|candidate| {
            let source = candidate.is_summary.then(|| candidate.source_among(candidates)).flatten();
            let shown = source.unwrap_or(candidate);
            seen.insert(shown.identity).then(|| Found { score: candidate.found.score, ..shown.found.clone() })
        });
        found.take(self.limit).collect()
    }

    fn take(&mut self, source: usize, group: &Group, entries: &[Entry]) {
        let floor = self.floor.as_ref().map(|floor| {
            let scale = self.counts.scale(&self.query);
            (scale.score(floor), scale)
        });
        score::weigh(group, &mut self.query, &mut self.counts, |index, evidence| {
            if floor.as_ref().is_none_or(|(floor, scale)| scale.score(evidence) > *floor) {
                self.candidates.push(Candidate::new(group, index, entries, source, evidence));
            }
        });
        let room = self.limit.saturating_add(SPARE);
        if self.candidates.len() / 2 > room {
            self.rank();
            if let Some(first_out) = self.candidates.drain(room.min(self.candidates.len())..).next() {
                self.floor = Some(first_out.evidence);
            }
        }
    }

    /// Of equals, the one read later is likely the newer.
    fn rank(&mut self) {
        let scale = self.counts.scale(&self.query);
        self.candidates.iter_mut().for_each(|candidate| candidate.found.score = scale.score(&candidate.evidence));
        self.candidates.sort_by(|Candidate { found: a, .. }, Candidate { found: b, .. }| {
            b.score.total_cmp(&a.score).then((b.date, a.source, b.line).cmp(&(a.date, b.source, a.line)))
        });
        let mut seen = FxHashSet::default();
        self.candidates.retain(|candidate| seen.insert((candidate.identity, candidate.is_summary)));
    }
}

impl Candidate {
    fn new(group: &Group, index: usize, entries: &[Entry], source: usize, evidence: &Evidence) -> Self {
        let passage = &group.passages[index];
        let text = group.text[passage.range.clone()].trim();
        let words = list_item(text).unwrap_or(text).split_whitespace();
        let identity = words.fold(0, |hash, word| xxhash_rust::xxh3::xxh3_64_with_seed(word.as_bytes(), hash));
        let (line, date, heading) = (passage.line, passage.date, group.heading.clone());
        let found =
            Found { source, line, id: entries[passage.entry].id(), text: text.to_owned(), heading, date, score: 0.0 };
        Self { found, evidence: evidence.clone(), is_summary: group.is_summary, identity, stems: OnceCell::new() }
    }

    fn stems(&self) -> &FxHashSet<String> {
        self.stems.get_or_init(|| {
            let Found { text, heading, .. } = &self.found;
            let text = if self.is_summary {
                summary::parse(text).into_iter().map(|bullet| bullet.text).collect()
            } else {
                format!("{heading} {text}")
            };
            let mut stems = FxHashSet::default();
            // A bullet has its source's own words, so any one stemmer will do.
            words::scan_with_parts(&text, |word| stems.extend([Language::default().stem(word.text)]));
            stems
        })
    }

    /// The verbatim passage that this summary bullet was taken from.
    fn source_among<'a>(&self, candidates: &'a [Self]) -> Option<&'a Self> {
        let wanted = self.stems();
        let mut best = (None, RESTATED * wanted.len() as f32);
        for other in candidates.iter().filter(|other| !other.is_summary) {
            let shared = wanted.intersection(other.stems()).count();
            if shared == wanted.len() {
                return Some(other);
            } else if shared as f32 >= best.1 && self.evidence.own & !other.evidence.anywhere == 0 {
                best = (Some(other), shared as f32 + 0.5);
            }
        }
        best.0
    }
}
