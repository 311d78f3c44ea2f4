//! Which of two results about one matter is shown, and which comes first.
//!
//! A summary bullet gives way to its source, unless its owner has edited it. Then it comes before the source, as a later
//! correction comes before its claim.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::candidate::{Candidate, Found};
use super::query::Query;
use super::wording::{Reader, Wording};
use crate::memory::keep;
use crate::memory::summary::{self, SUBJECT_JOINT};
use crate::text::words::sentences;

/// A passage with this share of a summary bullet's words is its source. With the second, it is of a bullet of its day.
const RESTATED: f32 = 0.7;
const REWRITTEN: f32 = 0.5;
/// An edit touches so many places in a bullet at most. A model's paraphrase differs in more.
const EDITED_PLACES: usize = 2;
/// How much of a claim is repeated by what says that it corrects something, and by what only differs.
const CORRECTED: f32 = 0.5;
const CONTRADICTED: f32 = 0.7;
const FEWEST_SHARED: usize = 3;
/// What differs from more later passages than this is routine, written from a template.
const MOST_RIVALS: usize = 2;
/// Corrections are sought for so many results, among so many candidates, and corrections of those so many times.
const CORRECTED_RESULTS: usize = 50;
const POSSIBLE_CORRECTIONS: usize = 300;
const LONGEST_CHAIN: usize = 3;

#[derive(Clone, Copy, PartialEq)]
enum Descent {
    Unknown,
    Restates(usize),
    Edits(usize),
}

struct Ranking<'a> {
    candidates: &'a [Candidate],
    query: &'a mut Query,
    reader: Reader,
    wordings: Vec<OnceCell<Wording>>,
    descents: Vec<OnceCell<Descent>>,
    seen: FxHashSet<u64>,
    results: Vec<Found>,
}

/// `candidates` are best first. What is moved up takes the score of the result that it comes before.
pub fn results(candidates: &[Candidate], query: &mut Query, limit: usize) -> Vec<Found> {
    let mut ranking = Ranking::new(candidates, query);
    for (at, candidate) in candidates.iter().enumerate() {
        if ranking.results.len() >= limit {
            break;
        }
        let shown = if let Descent::Restates(source) = ranking.descent(at) { source } else { at };
        ranking.show(shown, candidate.found.score, LONGEST_CHAIN);
    }
    ranking.results.truncate(limit);
    ranking.results
}

/// Those of the `claims` that a later passage or an edited bullet overrules, each with what overrules it.
pub fn overruled(candidates: &[Candidate], query: &mut Query, claims: &[usize]) -> Vec<(usize, usize)> {
    let mut ranking = Ranking::new(candidates, query);
    claims.iter().filter_map(|&claim| Some((claim, ranking.above(claim).next()?))).collect()
}

impl<'a> Ranking<'a> {
    fn new(candidates: &'a [Candidate], query: &'a mut Query) -> Self {
        Self {
            candidates,
            query,
            reader: Reader::default(),
            wordings: candidates.iter().map(|_| OnceCell::new()).collect(),
            descents: vec![OnceCell::new(); candidates.len()],
            seen: FxHashSet::default(),
            results: Vec::new(),
        }
    }

    /// What overrules a result.
    fn above(&mut self, at: usize) -> impl Iterator<Item = usize> + use<> {
        let answer = self.answer_in(at);
        self.correction_of(at, &answer).into_iter().chain(self.edit_of(at))
    }

    fn show(&mut self, at: usize, score: f32, chain: usize) {
        if !self.seen.insert(self.candidates[at].identity) {
            return;
        }
        if chain > 0 && self.results.len() < CORRECTED_RESULTS {
            for above in self.above(at) {
                self.show(above, score, chain - 1);
            }
        }
        self.results.push(Found { score, ..self.candidates[at].found.clone() });
    }

    fn wording(&self, at: usize) -> &Wording {
        self.wordings[at].get_or_init(|| match &self.candidates[at] {
            Candidate { is_summary: true, found, .. } => {
                self.reader.wording("", summary::parse(&found.text).into_iter().map(|bullet| bullet.text).collect())
            }
            Candidate { found, .. } => self.reader.wording(&found.heading, keep::unmarked(&found.text).to_owned()),
        })
    }

    /// The verbatim passages of the same memory.
    fn passages(&self, beside: usize) -> impl Iterator<Item = usize> {
        let memory = self.candidates[beside].memory;
        let is_one = move |&at: &usize| !self.candidates[at].is_summary && self.candidates[at].memory == memory;
        (0..self.candidates.len()).filter(is_one)
    }

    fn descent(&self, at: usize) -> Descent {
        if self.candidates[at].is_summary {
            *self.descents[at].get_or_init(|| self.trace(at))
        } else {
            Descent::Unknown
        }
    }

    fn trace(&self, at: usize) -> Descent {
        let (bullet, wording) = (&self.candidates[at], self.wording(at));
        let mut best = None;
        for other in self.passages(at) {
            let shared = wording.shared_with(self.wording(other));
            if shared == wording.len() && wording.is_quoted_from(self.wording(other)) {
                return Descent::Restates(other);
            }
            let is_of_its_day = bullet.found.date == self.candidates[other].found.date;
            let least = match is_of_its_day {
                true => REWRITTEN * wording.len().min(self.wording(other).len()) as f32,
                false => RESTATED * wording.len() as f32,
            };
            if shared > 1 && shared as f32 >= least && best.is_none_or(|(most, _)| (shared, is_of_its_day) > most) {
                best = Some(((shared, is_of_its_day), other));
            }
        }
        let Some(((shared, _), source)) = best else { return Descent::Unknown };
        let (theirs, changes) = (self.wording(source), wording.changes_from(self.wording(source)));
        let is_edited = (1..=EDITED_PLACES).contains(&changes.places)
            || changes.has_number
            || (shared as f32) < RESTATED * wording.len() as f32
            || wording.conflicts_with(theirs);
        match bullet.evidence.own & !self.candidates[source].evidence.anywhere {
            _ if is_edited => Descent::Edits(source),
            0 => Descent::Restates(source),
            _ => Descent::Unknown,
        }
    }

    fn edit_of(&self, source: usize) -> Option<usize> {
        let is_near = |&at: &usize| {
            let (bullet, passage) = (self.wording(at), self.wording(source));
            bullet.shared_with(passage) as f32 >= REWRITTEN * bullet.len().min(passage.len()) as f32
                && passage.terms_in(bullet).0 > 1
        };
        let bullets = (0..self.candidates.len()).filter(|&at| self.candidates[at].is_summary);
        let mut likely = bullets.filter(|&at| self.may_come_from(at, source)).filter(is_near);
        likely.find(|&at| self.descent(at) == Descent::Edits(source))
    }

    /// A search of a large archive may not read a bullet's own source, and then a line of the same pattern is nearest.
    fn may_come_from(&self, bullet: usize, source: usize) -> bool {
        let [own, theirs] = [bullet, source].map(|at| &self.candidates[at].found);
        let is_of_another_day = own.date.zip(theirs.date).is_some_and(|(own, theirs)| own != theirs);
        let is_only_dated_anew =
            || self.wording(bullet).shared_with(self.wording(source)) + 1 >= self.wording(bullet).len();
        let has_its_title = || {
            let subject = summary::parse(&own.text).into_iter().next().unwrap_or_default().subject;
            let title = subject.split(SUBJECT_JOINT).next().unwrap_or_default();
            self.wording(source).has_the_numbers_of(&self.reader.wording(title, String::new()))
        };
        (!is_of_another_day || is_only_dated_anew()) && has_its_title()
    }

    /// The sentence of a result that has most of the query.
    fn answer_in(&mut self, at: usize) -> Wording {
        let text = self.wording(at).text.clone();
        self.query.expect_language_of(&text);
        let best = sentences(&text).max_by_key(|sentence| self.query.find_in(sentence).terms.count_ones());
        self.reader.wording("", best.unwrap_or_default().to_owned())
    }

    /// The latest passage that says that it corrects a result's answer, or else that gives another value in its words.
    fn correction_of(&self, at: usize, answer: &Wording) -> Option<usize> {
        let claim = &self.candidates[at];
        let is_itself_a_change = self.wording(at).says_it_corrects() || answer.tells_of_a_change();
        let (mut corrections, mut rivals) = (Vec::new(), Vec::new());
        for other in self.passages(at).take(POSSIBLE_CORRECTIONS) {
            let Candidate { found, evidence, .. } = &self.candidates[other];
            let missed = (claim.evidence.own & !evidence.anywhere).count_ones();
            let order = found.date.zip(claim.found.date).map(|(theirs, own)| theirs.cmp(&own));
            let is_later = order.is_some_and(|order| order.is_gt());
            let may_be_later = is_later || order.is_none_or(|order| order.is_eq()) && !is_itself_a_change;
            let repeats = |later: &Wording, share: f32| {
                let (shared, all) = answer.terms_in(later);
                shared >= FEWEST_SHARED && shared as f32 >= share * all as f32
            };
            let is_near = missed * 2 <= claim.evidence.own.count_ones() && !evidence.is_turn;
            if other == at || !may_be_later || !is_near || !repeats(self.wording(other), CORRECTED) {
                continue;
            }
            let later =
                sentences(&self.wording(other).text).map(|sentence| self.reader.wording("", sentence.to_owned()));
            let mut later = later.filter(|later| repeats(later, CORRECTED)).peekable();
            let gives_another_value = |later: Wording| {
                (later.tells_of_a_change() || is_later && repeats(&later, CONTRADICTED))
                    && (answer.has_another_number_in(&later) || answer.is_denied_by(&later))
            };
            // A query that names a value or a time asks for the text that has it.
            let is_open_question = missed == 0 && claim.evidence.nearness == 0.0;
            if later.peek().is_some() && self.wording(other).says_it_corrects() {
                corrections.push(other);
            } else if is_open_question && found.id != claim.found.id && later.any(gives_another_value) {
                rivals.push(other);
            }
        }
        corrections.extend(if rivals.len() <= MOST_RIVALS { rivals } else { Vec::new() });
        corrections.into_iter().rev().max_by_key(|&other| self.candidates[other].found.date)
    }
}
