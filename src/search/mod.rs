//! Ranked search over text that is read once, in order, in bounded memory, or over the groups that an index picks.

mod candidate;
mod keys;
mod likeness;
mod period;
mod pick;
mod piece;
mod precedence;
mod query;
mod relevance;
mod score;
mod setting;
mod shortlist;
#[cfg(test)]
mod tests;
mod unasked;
mod vector;
mod wording;

use std::io::{self, BufRead};
use std::ops::ControlFlow;

use rustc_hash::FxHashMap;

use candidate::Candidate;
pub use candidate::Found;
pub use keys::{Indexer, Rows, Sought};
pub use likeness::Likeness;
pub use pick::{Picks, Postings};
pub use piece::Piece;
use query::Query;
use score::{Counts, Evidence};
pub use unasked::{InView, Notes, only_steers};
pub use vector::Vector;

use crate::memory::archive::{self, Entry, Group, Place, Reopened, Window};
use crate::text::words::Language;

/// How many passages are held beyond the limit. Until all is read the counts are estimates, so the order may change.
const SPARE: usize = 2048;

pub struct Search {
    query: Query,
    counts: Counts,
    candidates: Vec<Candidate>,
    limit: usize,
    /// Counts the memories, each a file with its archives.
    memory: usize,
    /// The best of those that were let go. What does not beat it is not copied.
    floor: Option<Evidence>,
    /// Set before anything is read, to search by meaning as well.
    pub likeness: Option<Likeness>,
}

impl Search {
    /// `None` if the query has no words.
    pub fn new(query: &str, limit: usize) -> Option<Self> {
        let query = Query::new(query)?;
        Some(Self {
            counts: Counts::new(&query),
            query,
            candidates: Vec::new(),
            limit,
            memory: 0,
            floor: None,
            likeness: None,
        })
    }

    /// What is read next belongs to another file, and corrects nothing that was read before.
    pub fn begin_memory(&mut self) {
        self.memory += 1;
    }

    /// Searches a file to its end. `reader` is at `place`.
    pub fn read_from(&mut self, source: usize, reader: impl BufRead, place: Place) -> io::Result<()> {
        archive::read_from(reader, place, |stretch| {
            let Window { entries, groups } = stretch.window;
            groups.iter().for_each(|group| self.take(source, group, entries));
            ControlFlow::Continue(())
        })
    }

    /// What to look up in an index, for each term.
    pub fn sought(&mut self, indexed: &[&Rows]) -> Vec<Sought> {
        keys::sought(&mut self.query, indexed)
    }

    pub fn pick(&self, indexed: &[&Rows], postings: Vec<Postings>) -> Picks {
        pick::pick(&self.query, &self.counts, indexed, postings, self.limit)
    }

    /// Takes these groups, each with its language, in place of all that an index holds, which ends in `last`.
    pub fn read_picked(&mut self, source: usize, picks: Picks, groups: &[(Reopened, Language)], last: Language) {
        // They are counted twice until the end, which is near enough to choose what to hold.
        self.counts = picks.counts.clone();
        for (reopened, language) in groups {
            let (group, entries) = reopened.group();
            self.query.language = *language;
            self.take(source, &group, &entries);
        }
        (self.counts, self.query.language) = (picks.counts, last);
    }

    /// Best first, and no fact twice.
    pub fn finish(mut self) -> Vec<Found> {
        self.rank();
        relevance::reorder(&mut self.candidates, &mut self.query, &self.counts);
        precedence::results(&self.candidates, &mut self.query, self.limit)
    }

    /// What to add to a request that was searched for, if anything bears on it. `read` gives another search the same text.
    pub fn notes(mut self, view: &InView, read: impl FnOnce(&mut Self)) -> Option<Notes> {
        self.rank();
        unasked::notes(&self.candidates, &mut self.query, &self.counts, view, |names| {
            let Some(mut search) = Self::new(names, 0) else { return Vec::new() };
            read(&mut search);
            search.rank();
            search.candidates
        })
    }

    fn take(&mut self, source: usize, group: &Group, entries: &[Entry]) {
        let floor = self.floor.as_ref().map(|floor| {
            let scale = self.counts.scale(&self.query);
            (scale.score(floor), scale)
        });
        let mut setting = None;
        let alike = self.likeness.as_ref().map(|likeness| (likeness, likeness.of(group)));
        let is_alike = |index: usize| alike.as_ref().is_some_and(|(all, own)| all.is_enough_alone(own[index]));
        score::weigh(group, &mut self.query, &mut self.counts, is_alike, |index, evidence| {
            evidence.likeness = alike.as_ref().and_then(|(_, own)| own[index]);
            if is_alike(index) || floor.as_ref().is_none_or(|(floor, scale)| scale.score(evidence) > *floor) {
                self.candidates.push(Candidate::new(
                    group,
                    index,
                    entries,
                    (self.memory, source),
                    evidence,
                    &mut setting,
                ));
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
        for Candidate { found, evidence, .. } in &mut self.candidates {
            let words = scale.score(evidence);
            found.score = if self.likeness.is_some() { likeness::fused(words, evidence.likeness) } else { words };
        }
        self.candidates.sort_by(|Candidate { found: a, .. }, Candidate { found: b, .. }| {
            b.score.total_cmp(&a.score).then((b.date, a.source, b.line).cmp(&(a.date, b.source, a.line)))
        });
        let mut places = FxHashMap::default();
        for candidate in std::mem::take(&mut self.candidates) {
            let place = *places.entry((candidate.identity, candidate.is_summary)).or_insert(self.candidates.len());
            match self.candidates.get_mut(place) {
                Some(first) => first.prefer_the_file(candidate),
                None => self.candidates.push(candidate),
            }
        }
    }
}
