//! The best candidates, read again sentence by sentence.

use std::sync::Arc;

use super::candidate::Candidate;
use crate::memory::summary::Passage;
use crate::summarise::builtin::{Scored, Sentence};

/// Enough for nearly every answer that the words find, and little enough to read in a few milliseconds.
const MOST_SETTINGS: usize = 40;
const MOST_BYTES: usize = 48 << 10;

pub struct Shortlist<'a> {
    /// For each setting, oldest first, its candidates with their ranks, best first.
    pub settings: Vec<Vec<(usize, &'a Candidate)>>,
}

impl<'a> Shortlist<'a> {
    /// `candidates` are best first, with their ranks. A summary's bullets have no setting to read.
    pub fn of(candidates: impl Iterator<Item = (usize, &'a Candidate)>) -> Self {
        let (mut settings, mut bytes) = (Vec::<Vec<(usize, &Candidate)>>::new(), 0);
        for (rank, candidate) in candidates.filter(|(_, candidate)| !candidate.is_summary) {
            if let Some(known) = settings.iter_mut().find(|own| Arc::ptr_eq(&own[0].1.setting, &candidate.setting)) {
                known.push((rank, candidate));
            } else if settings.len() < MOST_SETTINGS && bytes < MOST_BYTES {
                bytes += candidate.setting.text.len();
                settings.push(vec![(rank, candidate)]);
            }
        }
        settings.sort_by_key(|own| (own[0].1.found.date, own[0].1.found.source, own[0].1.found.line));
        Self { settings }
    }

    pub fn passages(&self) -> Vec<Passage<'a>> {
        self.settings.iter().map(|own| own[0].1.setting.as_passage()).collect()
    }

    /// `kept` is what the agent has in view.
    pub fn scored(&self, kept: &[&str]) -> Scored {
        Scored::new(&[], &self.passages(), &[], kept)
    }

    /// The candidate that a sentence stands in, with its rank. The rest of a setting may have none of the query.
    pub fn holder_of(&self, sentence: &Sentence) -> Option<(usize, &'a Candidate)> {
        self.settings[sentence.passage].iter().copied().find(|(_, own)| own.range.contains(&sentence.start))
    }
}
