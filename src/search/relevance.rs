//! The odds that a sentence is the one that a request needs, against there being none: a linear score with the weights
//! of `config/weights/relevance.tsv`.
//!
//! Words alone favour a line that repeats the request, such as a title or a status report. The lesson is often beside it.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::candidate::Candidate;
use super::query::Query;
use super::score::Counts;
use super::shortlist::Shortlist;
use crate::memory::archive::EntryId;
use crate::summarise::builtin::Scored;
use crate::text::linear::{Sums, Weights, weights};

static WEIGHTS: LazyLock<Weights<1>> = LazyLock::new(|| weights!("relevance"));

/// A query with fewer terms names what it wants, and is ranked by its words alone.
const TERMS_IN_REQUEST: usize = 4;
/// No feature is carried far past what the fitted requests and memories had of it.
const MOST_TERMS: usize = 24;
const LARGEST_UNIT: f32 = 7.5;
const LEAST_CHANCE: f32 = 0.003;

pub struct Odds {
    /// In the order of `Scored::sentences`.
    pub of_sentences: Vec<f32>,
    /// By rank: those of its sentences together, or 0 if it is not on the shortlist.
    pub of_candidates: Vec<f32>,
    /// That any of it is needed.
    pub total: f32,
}

/// Puts the shortlist first, by its odds. The scores stay in their places, so they still fall.
pub fn reorder(candidates: &mut Vec<Candidate>, query: &mut Query, counts: &Counts) {
    // The weights were fitted to notes on work. A conversation is ranked by who speaks and replies.
    if query.weights.len() < TERMS_IN_REQUEST || candidates.first().is_none_or(|best| best.evidence.is_turn) {
        return;
    }
    let shortlist = Shortlist::of(candidates);
    let odds = odds(&shortlist, &Scored::new(&[], &shortlist.passages(), &[], &[]), query, counts);
    let scores: Vec<f32> = candidates.iter().map(|candidate| candidate.found.score).collect();
    let mut ranked: Vec<_> = odds.of_candidates.into_iter().zip(candidates.drain(..)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    for ((_, mut candidate), score) in ranked.into_iter().zip(scores) {
        candidate.found.score = score;
        candidates.push(candidate);
    }
}

/// `scored` has the shortlist's passages.
pub fn odds(shortlist: &Shortlist, scored: &Scored, query: &mut Query, counts: &Counts) -> Odds {
    let judge = Judge::new(shortlist, query, counts);
    let (mut of_sentences, mut of_candidates) = (Vec::new(), vec![0.0; shortlist.candidates.len()]);
    let mut lengths = vec![0.0_f32; shortlist.settings.len()];
    scored.sentences().for_each(|sentence| lengths[sentence.passage] += 1.0);
    let mut total = 0.0;
    for sentence in scored.sentences() {
        let (best, holder) = (shortlist.settings[sentence.passage][0], shortlist.holder_of(&sentence));
        let (mut sums, chance) = (judge.of_request.clone(), sentence.chance.clamp(LEAST_CHANCE, 1.0 - LEAST_CHANCE));
        sums.add("sentence", "needed by anyone", (chance / (1.0 - chance)).ln() + 3.0);
        sums.add("setting", "sentences", lengths[sentence.passage].ln());
        let odds = judge.odds(sums, sentence.text, holder, best, query);
        holder.into_iter().for_each(|rank| of_candidates[rank] += odds);
        of_sentences.push(odds);
        total += odds;
    }
    for &rank in &shortlist.ranks {
        if of_candidates[rank] == 0.0 {
            let (mut sums, candidate) = (judge.of_request.clone(), &shortlist.candidates[rank]);
            sums.add("passage", if candidate.is_summary { "of a summary" } else { "has no sentence" }, 1.0);
            of_candidates[rank] = judge.odds(sums, &candidate.found.text, Some(rank), rank, query);
            total += of_candidates[rank];
        }
    }
    Odds { of_sentences, of_candidates, total }
}

/// What the candidates of one entry have together.
struct OfEntry {
    best_score: f32,
    strengths: Vec<f32>,
}

struct Judge<'a> {
    candidates: &'a [Candidate],
    /// Of each term, with its weight in the query.
    rarities: Vec<f32>,
    /// Of the terms that the memory has, together.
    known_rarity: f32,
    unit: f32,
    best_score: f32,
    entries: FxHashMap<EntryId, OfEntry>,
    of_request: Sums<'static, 1>,
}

impl<'a> Judge<'a> {
    fn new(shortlist: &Shortlist<'a>, query: &Query, counts: &Counts) -> Self {
        let (candidates, rarities, unit) = (shortlist.candidates, counts.scale(query).terms, counts.unit());
        let mut entries = FxHashMap::default();
        for Candidate { found, evidence, .. } in shortlist.ranks.iter().map(|&rank| &candidates[rank]) {
            let new = || OfEntry { best_score: found.score, strengths: vec![0.0; rarities.len()] };
            for (strength, &(own, around)) in
                entries.entry(found.id).or_insert_with(new).strengths.iter_mut().zip(&evidence.terms)
            {
                *strength = strength.max(own.max(around).min(1.0));
            }
        }
        let known = |all: &[f32]| (0..all.len()).filter(|&term| counts.has(term)).map(|term| all[term]).sum::<f32>();
        let best_score = candidates.first().map_or(0.0, |best| best.found.score).max(f32::EPSILON);
        let known_rarity = known(&rarities).max(f32::EPSILON);
        let mut of_request = WEIGHTS.sums();
        for (name, value) in [
            ("bias", 1.0),
            ("terms", (rarities.len().min(MOST_TERMS) as f32).ln()),
            ("terms that the memory has", 3.0 * known(&query.weights) / query.weights.iter().sum::<f32>()),
            ("best score", (0.1 + best_score / unit).ln()),
            ("best score of all that was asked", 3.0 * best_score / rarities.iter().sum::<f32>()),
            ("size of the memory", unit.min(LARGEST_UNIT) - 5.0),
        ] {
            of_request.add("all", name, value);
        }
        Self { candidates, rarities, known_rarity, unit, best_score, entries, of_request }
    }

    /// `holder` is the rank of the text's passage, and `best` that of the best in its setting.
    fn odds(&self, mut sums: Sums<1>, text: &str, holder: Option<usize>, best: usize, query: &mut Query) -> f32 {
        let (own, found) = (query.find_in(text), &self.candidates[best].found);
        let strengths = || (0..self.rarities.len()).map(|term| own.strength(term));
        self.add_terms(&mut sums, "sentence", strengths());
        sums.add("sentence", "words", (own.words as f32).ln_1p() - 2.5);
        sums.add("sentence", "only repeats the request", 3.0 * strengths().sum::<f32>() / (own.words + 1) as f32);
        sums.add("sentence", "phrases", (own.phrased.count_ones() as f32).ln_1p());
        sums.add_if("sentence", "leads in", text.ends_with([':', '：']));
        self.add_score(&mut sums, "passage", holder.map_or(0.0, |rank| self.candidates[rank].found.score));
        if let Some(evidence) = holder.map(|rank| &self.candidates[rank].evidence) {
            sums.add("passage", "is a candidate", 1.0);
            sums.add("passage", "words", (evidence.words as f32).ln_1p() - 3.0);
            sums.add("passage", "terms", (evidence.own.count_ones().min(MOST_TERMS as u32) as f32).ln_1p());
            self.add_terms(&mut sums, "passage", evidence.terms.iter().map(|term| term.0.min(1.0)));
            self.add_terms(&mut sums, "around", evidence.terms.iter().map(|term| term.1));
        }
        self.add_score(&mut sums, "setting", found.score);
        sums.add("setting", "rank", (best as f32).ln_1p());
        self.add_score(&mut sums, "entry", self.entries[&found.id].best_score);
        self.add_terms(&mut sums, "entry", self.entries[&found.id].strengths.iter().copied());
        let [total] = sums.totals(|| format!("{} ¦ {text}", found.heading).replace(char::is_control, " "));
        total.clamp(-60.0, 60.0).exp()
    }

    fn add_score(&self, sums: &mut Sums<1>, family: &str, score: f32) {
        sums.add(family, "score", (0.3 + score / self.unit).ln());
        sums.add(family, "score beside the best", score / self.best_score);
    }

    fn add_terms(&self, sums: &mut Sums<1>, family: &str, strengths: impl Iterator<Item = f32>) {
        let rarity: f32 = strengths.zip(&self.rarities).map(|(strength, rarity)| strength * rarity).sum();
        sums.add(family, "rarity", 2.0 * (rarity / self.unit).ln_1p());
        sums.add(family, "share of the request", 3.0 * rarity / self.known_rarity);
    }
}
