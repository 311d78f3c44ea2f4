//! BM25 over a passage, with a share for the terms that only its surroundings have.
//!
//! Passages are short, so a term that is repeated counts a fixed amount more, however often.

use super::query::{Matches, Query, TermSet, each};
use crate::memory::archive::Group;
use crate::memory::keep;
use crate::text::speaker::speaker;

/// What a term is worth to a passage that lacks it, by where it stands instead.
pub const IN_HEADING: f32 = 0.6;
const IN_PARENT: f32 = 0.5;
const IN_QUESTION_BEFORE: f32 = 0.7;
/// One and two turns before, then one and two after. Bullets and paragraphs lean on each other half as much.
const IN_NEIGHBOUR: [(isize, f32); 4] = [(-1, 0.45), (-2, 0.35), (1, 0.3), (2, 0.2)];
const IN_ENTRY: f32 = 0.3;
/// To ask about something is not to say anything about it.
const ONLY_ASKED: f32 = 0.6;
const REPEATED: f32 = 1.25;
const PHRASE: f32 = 0.3;
/// People speak mostly of themselves.
const NAMED_SPEAKER: f32 = 1.6;
const OTHER_NAMED_SPEAKER: f32 = 1.35;
/// A turn with no "I" or "we" in it is mostly a reaction to the one before.
const REACTION: f32 = 0.87;
const TELLS_WHEN: f32 = 1.35;
pub const IN_PERIOD: f32 = 0.6;
const SUMMARY: f32 = 0.8;
/// BM25's `b`. Turns differ in length because short ones say nothing, not because long ones ramble.
const LENGTH_PENALTY: f32 = 0.55;
const TURN_LENGTH_PENALTY: f32 = 0.25;
const K1: f32 = 1.2;
/// How much of a term's worth from around a passage is lost where the passage has the term itself.
const ALREADY_OWN: f32 = 0.75;
/// A passage of fewer words says little. The power keeps that from counting for much.
const SUBSTANTIAL_WORDS: f32 = 4.0;
const SUBSTANCE_POWER: f32 = 0.2;

/// All that a passage's score needs, other than counts that are known only at the end.
#[derive(Clone, Default)]
pub struct Evidence {
    /// For each term: its frequency in the passage, and its worth from around the passage.
    pub terms: Vec<(f32, f32)>,
    phrased: TermSet,
    pub words: u32,
    pub is_turn: bool,
    pub nearness: f32,
    factor: f32,
    pub own: TermSet,
    pub anywhere: TermSet,
    /// To the query in meaning, if that is known.
    pub likeness: Option<f32>,
}

/// How common each term is in what has been read so far.
#[derive(Clone)]
pub struct Counts {
    passages: f64,
    words: f64,
    with_term: Vec<f64>,
    in_period: f64,
}

/// The counts, ready for scoring.
pub struct Scale {
    pub terms: Vec<f32>,
    pub period: f32,
    pub mean_words: f32,
}

impl Counts {
    pub fn new(query: &Query) -> Self {
        Self { passages: 0.0, words: 0.0, with_term: vec![0.0; query.weights.len()], in_period: 0.0 }
    }

    /// With those of text that is known from an index.
    pub fn with(&self, passages: f64, words: f64, in_period: f64, with_term: impl Iterator<Item = f64>) -> Self {
        Self {
            passages: self.passages + passages,
            words: self.words + words,
            with_term: self.with_term.iter().zip(with_term).map(|(read, indexed)| read + indexed).collect(),
            in_period: self.in_period + in_period,
        }
    }

    pub fn scale(&self, query: &Query) -> Scale {
        let rarity = |count: f64| (1.0 + (self.passages - count + 0.5) / (count + 0.5)).ln() as f32;
        Scale {
            terms: self.with_term.iter().zip(&query.weights).map(|(&count, weight)| weight * rarity(count)).collect(),
            period: rarity(self.in_period),
            mean_words: (self.words / self.passages.max(1.0)).max(1.0) as f32,
        }
    }

    pub fn has(&self, term: usize) -> bool {
        self.with_term[term] > 0.0
    }

    /// About the rarity of a term that only one passage has. In this unit, scores compare between memories.
    pub fn unit(&self) -> f32 {
        (2.0 + self.passages).ln() as f32
    }
}

impl Scale {
    pub fn score(&self, evidence: &Evidence) -> f32 {
        let length = evidence.words as f32 / self.mean_words;
        let b = if evidence.is_turn { TURN_LENGTH_PENALTY } else { LENGTH_PENALTY };
        let damping = K1 * (1.0 - b + b * length);
        let worth =
            |(&(own, around), rarity): (&(f32, f32), &f32)| rarity * (own * (K1 + 1.0) / (1.0 + damping) + around);
        let terms: f32 = evidence.terms.iter().zip(&self.terms).map(worth).sum();
        let phrases: f32 = each(evidence.phrased).map(|term| self.terms[term].min(self.terms[term - 1])).sum();
        let substance = if evidence.is_turn {
            length.clamp(0.1, 2.0)
        } else {
            (evidence.words as f32 / SUBSTANTIAL_WORDS).min(1.0)
        };
        (terms + PHRASE * phrases + evidence.nearness * self.period) * evidence.factor * substance.powf(SUBSTANCE_POWER)
    }
}

/// For each passage that is a turn in a conversation, who speaks. Field names such as `Status:` do not take turns.
fn speakers<'a>(entry: &Group<'a>) -> Vec<Option<&'a str>> {
    let (count, mut unlabelled) = (entry.passages.len(), 0);
    let is_mostly_labelled = |label: &Option<&str>| {
        unlabelled += usize::from(label.is_none());
        unlabelled * 2 < count
    };
    let labels = entry.passages.iter().map(|passage| speaker(&entry.text[passage.range.clone()]));
    let labels: Vec<_> = labels.take_while(is_mostly_labelled).collect();
    let mut distinct: Vec<&str> = labels.iter().flatten().copied().collect();
    let labelled = distinct.len();
    distinct.sort_unstable();
    distinct.dedup();
    let is_conversation = labels.len() == count && distinct.len() >= 2 && labelled >= distinct.len() * 2;
    if is_conversation && !entry.is_summary { labels } else { vec![None; count] }
}

/// Counts an entry, and offers each of its passages that may answer the query, by its words or its meaning.
pub fn weigh(
    entry: &Group,
    query: &mut Query,
    counts: &mut Counts,
    is_alike: impl Fn(usize) -> bool,
    mut offer: impl FnMut(usize, &mut Evidence),
) {
    query.expect_language_of(entry.own_text());
    let topic = query.find_in(&entry.topic);
    let found: Vec<Matches> = entry
        .passages
        .iter()
        .map(|passage| query.find_in(keep::unmarked(&entry.text[passage.range.clone()])))
        .collect();
    let period = query.period;
    let nearness = |index: usize| period.zip(entry.passages[index].date).map_or(0.0, |(at, date)| at.nearness(date));
    let mut in_entry = [0.0_f32; TermSet::BITS as usize];
    let (mut anywhere, mut is_in_period) = (topic.terms, false);
    for (index, matches) in found.iter().enumerate() {
        counts.passages += 1.0;
        counts.words += f64::from(matches.words);
        counts.in_period += f64::from(nearness(index));
        is_in_period |= nearness(index) > 0.0;
        anywhere |= matches.terms;
        for term in each(matches.terms | topic.terms) {
            in_entry[term] += matches.strength(term);
            counts.with_term[term] += f64::from(matches.strength(term).max(topic.strength(term) * IN_HEADING));
        }
    }
    if anywhere == 0 && !is_in_period && !(0..found.len()).any(&is_alike) {
        return;
    }
    let speakers = speakers(entry);
    let spoken_by: Vec<TermSet> = speakers.iter().map(|name| name.map_or(0, |name| query.find_in(name).same)).collect();
    let names = spoken_by.iter().fold(0, |all, terms| all | terms);
    let mut evidence = Evidence { anywhere, ..Evidence::default() };
    for (index, (passage, own)) in entry.passages.iter().zip(&found).enumerate() {
        let is_turn = speakers[index].is_some();
        let beside = |offset: isize| found.get(index.checked_add_signed(offset)?);
        let ancestors = || std::iter::successors(passage.parent, |&at| entry.passages[at].parent).map(|at| &found[at]);
        let replies_to = beside(-1).filter(|_| is_turn).map_or(0, |before| before.terms & !names);
        let inherited = ancestors().fold(topic.terms, |all, parent| all | parent.terms);
        let is_related = own.terms | inherited | replies_to != 0 || nearness(index) > 0.0 || is_alike(index);
        if !is_related || own.words == 0 || passage.is_lead {
            continue;
        }
        evidence.terms.clear();
        evidence.terms.resize(query.weights.len(), (0.0, 0.0));
        // In a conversation a speaker's name is mostly a greeting from the other side.
        each(spoken_by[index]).for_each(|term| evidence.terms[term].0 = 1.0);
        for term in each(anywhere & !names) {
            let has = |terms: TermSet| terms >> term & 1 == 1;
            let emphasis = match (is_turn && !has(own.stated), has(own.repeated)) {
                (true, _) => ONLY_ASKED,
                (false, true) => REPEATED,
                (false, false) => 1.0,
            };
            let neighbours = IN_NEIGHBOUR.iter().filter_map(|&(offset, share)| {
                let other = beside(offset)?;
                let share = if offset == -1 && has(other.asked) { IN_QUESTION_BEFORE } else { share };
                Some(other.strength(term) * if is_turn { share } else { share / 2.0 })
            });
            let near = (ancestors().map(|parent| parent.strength(term) * IN_PARENT).chain(neighbours))
                .fold(topic.strength(term) * IN_HEADING, f32::max);
            let frequency = own.strength(term) * emphasis;
            let spread = in_entry[term] / (in_entry[term] + 0.5 + found.len() as f32 / 25.0);
            evidence.terms[term] = (frequency, near * (1.0 - ALREADY_OWN * frequency.min(1.0)) + IN_ENTRY * spread);
        }
        let speaker = match spoken_by[index] {
            0 => 1.0,
            terms if terms.trailing_zeros() == names.trailing_zeros() => NAMED_SPEAKER,
            _ => OTHER_NAMED_SPEAKER,
        };
        evidence.nearness = nearness(index);
        evidence.factor = speaker
            * (1.0 + IN_PERIOD * evidence.nearness)
            * if is_turn && !own.is_first_person { REACTION } else { 1.0 }
            * if own.tells_time { TELLS_WHEN } else { 1.0 }
            * if entry.is_summary { SUMMARY } else { 1.0 };
        (evidence.own, evidence.words, evidence.is_turn) = (own.terms, own.words, is_turn);
        evidence.phrased = (own.phrased | topic.phrased) & !(names | names << 1);
        offer(index, &mut evidence);
    }
}
