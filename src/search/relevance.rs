//! The odds that a sentence is the one that a request needs, against there being none: a linear score with the weights
//! of `config/weights/relevance.tsv`.
//!
//! Words alone favour a line that repeats the request, such as a title or a status report. The lesson is often beside it.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::candidate::Candidate;
use super::likeness;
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
    let odds = odds(&shortlist, &shortlist.scored(), query, counts);
    let scores: Vec<f32> = candidates.iter().map(|candidate| candidate.found.score).collect();
    let mut ranked: Vec<_> = odds.of_candidates.into_iter().zip(candidates.drain(..)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    for ((_, mut candidate), score) in ranked.into_iter().zip(scores) {
        candidate.found.score = score;
        candidates.push(candidate);
    }
}

/// `scored` is the shortlist's own.
pub fn odds(shortlist: &Shortlist, scored: &Scored, query: &mut Query, counts: &Counts) -> Odds {
    let judge = Judge::new(shortlist, query, counts);
    let (mut of_sentences, mut of_candidates) = (Vec::new(), vec![0.0; shortlist.candidates.len()]);
    let mut lengths = vec![0.0_f32; shortlist.settings.len()];
    scored.sentences().for_each(|sentence| lengths[sentence.passage] += 1.0);
    let likeness_of = |rank: usize| shortlist.candidates[rank].evidence.likeness;
    let by_words = |rank: usize, odds: f32| if judge.scores[rank] > 0.0 { odds } else { 0.0 };
    let (mut total, mut total_alike) = (0.0_f32, 0.0_f32);
    for sentence in scored.sentences() {
        let (best, holder) = (judge.best_of(&shortlist.settings[sentence.passage]), shortlist.holder_of(&sentence));
        let (mut sums, chance) = (judge.of_request.clone(), sentence.chance.clamp(LEAST_CHANCE, 1.0 - LEAST_CHANCE));
        let needed = (chance / (1.0 - chance)).ln() + 3.0;
        sums.add("sentence", "needed by anyone", needed);
        sums.add("sentence", "needed by anyone, squared", needed * needed / 4.0);
        sums.add("passage", "score where needed", needed * judge.in_units(judge.score_of(holder)) / 2.0);
        sums.add("setting", "sentences", lengths[sentence.passage].ln());
        let odds = judge.odds(sums, sentence.text, holder, best, query);
        // What is no candidate is not very alike.
        let alike = odds * likeness::odds_ratio(holder.map_or(likeness_of(best).and(Some(0.0)), likeness_of));
        holder.into_iter().for_each(|rank| of_candidates[rank] += alike);
        of_sentences.push(alike);
        (total, total_alike) = (total + by_words(best, odds), total_alike + alike);
    }
    for &rank in &shortlist.ranks {
        if of_candidates[rank] == 0.0 {
            let (mut sums, candidate) = (judge.of_request.clone(), &shortlist.candidates[rank]);
            sums.add("passage", if candidate.is_summary { "of a summary" } else { "has no sentence" }, 1.0);
            let odds = judge.odds(sums, &candidate.found.text, Some(rank), rank, query);
            of_candidates[rank] = odds * likeness::odds_ratio(likeness_of(rank));
            (total, total_alike) = (total + by_words(rank, odds), total_alike + of_candidates[rank]);
        }
    }
    // Something is always most alike, also to an unrelated request. So meaning shares the odds out, and adds none.
    of_sentences.iter_mut().chain(&mut of_candidates).for_each(|odds| *odds *= total / total_alike);
    Odds { of_sentences, of_candidates, total }
}

/// What the candidates of one entry have together.
struct OfEntry {
    best_score: f32,
    strengths: Vec<f32>,
}

struct Judge<'a> {
    candidates: &'a [Candidate],
    /// Each candidate's score and rank by its words alone, as in the fit.
    scores: Vec<f32>,
    word_ranks: Vec<usize>,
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
        let (candidates, scale, unit) = (shortlist.candidates, counts.scale(query), counts.unit());
        let scores = Vec::from_iter(candidates.iter().map(|candidate| scale.score(&candidate.evidence)));
        let (mut order, mut word_ranks) = (Vec::from_iter(0..scores.len()), vec![0; scores.len()]);
        order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        order.into_iter().enumerate().for_each(|(word_rank, rank)| word_ranks[rank] = word_rank);
        let (rarities, mut entries) = (scale.terms, FxHashMap::default());
        for &rank in &shortlist.ranks {
            let Candidate { found, evidence, .. } = &candidates[rank];
            let new = || OfEntry { best_score: 0.0, strengths: vec![0.0; rarities.len()] };
            let entry = entries.entry(found.id).or_insert_with(new);
            entry.best_score = entry.best_score.max(scores[rank]);
            for (strength, &(own, around)) in entry.strengths.iter_mut().zip(&evidence.terms) {
                *strength = strength.max(own.max(around).min(1.0));
            }
        }
        let known = |all: &[f32]| (0..all.len()).filter(|&term| counts.has(term)).map(|term| all[term]).sum::<f32>();
        let best_score = scores.iter().copied().fold(f32::EPSILON, f32::max);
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
        Self { candidates, scores, word_ranks, rarities, known_rarity, unit, best_score, entries, of_request }
    }

    fn best_of(&self, ranks: &[usize]) -> usize {
        ranks.iter().copied().min_by_key(|&rank| self.word_ranks[rank]).unwrap_or_default()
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
        self.add_score(&mut sums, "passage", self.score_of(holder));
        if let Some(evidence) = holder.map(|rank| &self.candidates[rank].evidence) {
            sums.add("passage", "is a candidate", 1.0);
            let words = (evidence.words as f32).ln_1p() - 3.0;
            sums.add("passage", "words", words);
            sums.add("passage", "words, squared", words * words);
            sums.add("passage", "score by words", words * self.in_units(self.score_of(holder)));
            sums.add("passage", "terms", (evidence.own.count_ones().min(MOST_TERMS as u32) as f32).ln_1p());
            self.add_terms(&mut sums, "passage", evidence.terms.iter().map(|term| term.0.min(1.0)));
            self.add_terms(&mut sums, "around", evidence.terms.iter().map(|term| term.1));
        }
        self.add_score(&mut sums, "setting", self.scores[best]);
        sums.add("setting", "rank", (self.word_ranks[best] as f32).ln_1p());
        self.add_score(&mut sums, "entry", self.entries[&found.id].best_score);
        self.add_terms(&mut sums, "entry", self.entries[&found.id].strengths.iter().copied());
        let [total] = sums.totals(|| format!("{} ¦ {text}", found.heading).replace(char::is_control, " "));
        total.clamp(-60.0, 60.0).exp()
    }

    fn score_of(&self, holder: Option<usize>) -> f32 {
        holder.map_or(0.0, |rank| self.scores[rank])
    }

    fn in_units(&self, score: f32) -> f32 {
        (0.3 + score / self.unit).ln()
    }

    fn add_score(&self, sums: &mut Sums<1>, family: &str, score: f32) {
        sums.add(family, "score", self.in_units(score));
        sums.add(family, "score beside the best", score / self.best_score);
    }

    fn add_terms(&self, sums: &mut Sums<1>, family: &str, strengths: impl Iterator<Item = f32>) {
        let rarity: f32 = strengths.zip(&self.rarities).map(|(strength, rarity)| strength * rarity).sum();
        sums.add(family, "rarity", 2.0 * (rarity / self.unit).ln_1p());
        sums.add(family, "share of the request", 3.0 * rarity / self.known_rarity);
    }
}
