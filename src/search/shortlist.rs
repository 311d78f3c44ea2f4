//! The best candidates, with the settings that they stand in.

use std::sync::Arc;

use super::candidate::Candidate;
use crate::summarise::builtin::{Scored, Sentence};

/// Enough for nearly every answer that the words find, and little enough to read in a few milliseconds.
const MOST_SETTINGS: usize = 40;
const MOST_BYTES: usize = 48 << 10;

/// A candidate's rank is its index.
pub struct Shortlist<'a> {
    pub candidates: &'a [Candidate],
    /// For each setting, oldest first, the ranks of its candidates, best first.
    pub settings: Vec<Vec<usize>>,
    /// The ranks of all that is on the list. A summary's bullets are too, but have no setting to read.
    pub ranks: Vec<usize>,
}

impl<'a> Shortlist<'a> {
    pub fn of(candidates: &'a [Candidate]) -> Self {
        let (mut settings, mut ranks, mut bytes) = (Vec::<Vec<usize>>::new(), Vec::new(), 0);
        for (rank, Candidate { setting, is_summary, .. }) in candidates.iter().enumerate() {
            let is_full = settings.len() >= MOST_SETTINGS || bytes >= MOST_BYTES;
            match settings.iter_mut().find(|own| Arc::ptr_eq(&candidates[own[0]].setting, setting)) {
                Some(own) => own.push(rank),
                None if is_full => continue,
                None if *is_summary => {}
                None => {
                    bytes += setting.text.len();
                    settings.push(vec![rank]);
                }
            }
            ranks.push(rank);
        }
        settings.sort_by_key(|own| candidates[own[0]].place_in_time());
        Self { candidates, settings, ranks }
    }

    /// Its passages are the settings, in their order.
    pub fn scored(&self) -> Scored {
        let passages = Vec::from_iter(self.settings.iter().map(|own| self.candidates[own[0]].setting.as_passage()));
        Scored::new(&[], &passages, &[], &[])
    }

    /// The rank of the candidate that a sentence stands in. Not all of a setting has some of the query.
    pub fn holder_of(&self, sentence: &Sentence) -> Option<usize> {
        self.settings[sentence.passage]
            .iter()
            .copied()
            .find(|&rank| self.candidates[rank].range.contains(&sentence.start))
    }
}
