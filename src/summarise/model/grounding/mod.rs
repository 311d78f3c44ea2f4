//! Whether a model's bullet says only what its source says. Pure.
//!
//! The test is lexical, so it errs both ways. Dropping an honest bullet is the cheaper error: the built-in engine
//! covers for it with the source's own sentence.

mod doubt;
mod literals;
mod meaning;
mod places;
mod relations;
mod sentences;
#[cfg(test)]
mod tests;
mod wording;

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::memory::summary::Passage;
use crate::text::words::{self, Language, Term, Token, Vocabulary};
pub use doubt::Doubt;
use literals::{Amount, Literal};
pub use sentences::{Sentence, excerpt};

/// The share of a bullet's words that must stand near the sentences it rests on.
const LEAST_COVERAGE: f32 = 0.5;
/// The same for each statement within a bullet, so that a true half cannot carry an invented one.
const LEAST_STATEMENT_COVERAGE: f32 = 0.34;
/// A statement with fewer words than this is too short to judge alone.
const JUDGED_WORDS: f32 = 3.0;
/// The most words in a row that may be the model's own.
const LONGEST_STRANGE_RUN: f32 = 5.0;
/// The most words of its own that a bullet may have. A long invention can take half of its words from the source.
const MOST_STRANGE_WORDS: f32 = 7.0;
/// How many sentences on either side count as near.
const NEAR: usize = 3;
const MOST_SUPPORTS: usize = 5;
/// What any shared term counts for, beside its rarity. It keeps one rare word from outweighing a whole phrase.
const SHARED_TERM: f32 = 3.0;
/// How much more a sentence counts in a passage that already supports the bullet.
const AT_HOME: f32 = 1.5;
/// A sentence of this many tokens counts half.
const LONG_SENTENCE: f32 = 200.0;
const LONGEST_TITLE_BYTES: usize = 300;

struct Unit {
    sentence: Sentence,
    passage: usize,
    tokens: Vec<Token>,
}

struct IndexedPassage {
    /// In small letters, with its title and date.
    text: String,
    title: Vec<Token>,
    amounts: OnceCell<Vec<Amount>>,
}

/// The passages, indexed.
pub struct Source {
    vocabulary: Vocabulary,
    entries: Vec<IndexedPassage>,
    units: Vec<Unit>,
    /// For each term, the units that have it.
    postings: FxHashMap<Term, Vec<usize>>,
}

impl Source {
    pub fn new(passages: &[Passage]) -> Self {
        let mut vocabulary = Vocabulary::new(Language::prevailing(passages.iter().map(|passage| passage.text)), None);
        let (mut entries, mut units, mut postings) = (Vec::new(), Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for (index, passage) in passages.iter().enumerate() {
            for sentence in sentences::of(passage) {
                let tokens = words::tokens(&sentence.text, &mut vocabulary);
                for term in words::terms(&tokens) {
                    let holders = postings.entry(term).or_default();
                    if holders.last() != Some(&units.len()) {
                        holders.push(units.len());
                    }
                }
                units.push(Unit { sentence, passage: index, tokens });
            }
            let date = passage.date.map(|date| date.to_string()).unwrap_or_default();
            let text = literals::normal(&format!("{date}\n{}\n{}", passage.title, passage.text));
            let title = &passage.title[..passage.title.floor_char_boundary(LONGEST_TITLE_BYTES)];
            let title = words::tokens(title, &mut vocabulary);
            entries.push(IndexedPassage { text, title, amounts: OnceCell::new() });
        }
        Self { vocabulary, entries, units, postings }
    }

    /// The passage that the bullet rests on most. One that cites the wrong entries is judged as if it cited none.
    pub fn check(&mut self, bullet: &str, cited: &[usize]) -> Result<usize, Doubt> {
        match self.check_within(bullet, cited) {
            Err(doubt @ (Doubt::Unsupported | Doubt::Invented(_))) if !cited.is_empty() => {
                self.check_within(bullet, &[]).or(Err(doubt))
            }
            verdict => verdict,
        }
    }

    fn check_within(&mut self, bullet: &str, cited: &[usize]) -> Result<usize, Doubt> {
        let tokens = words::tokens(bullet, &mut self.vocabulary);
        let supports = self.supports(&tokens, cited);
        let &main = supports.first().ok_or(Doubt::Unsupported)?;
        if !self.covers(&supports, &tokens) {
            return Err(Doubt::Unsupported);
        }
        let passages: Vec<usize> = supports.iter().map(|&unit| self.units[unit].passage).collect();
        if let Some(literal) = self.invented(&[&passages, cited].concat(), bullet) {
            return Err(Doubt::Invented(literal));
        }
        let said: Vec<&Sentence> = supports.iter().map(|&unit| &self.units[unit].sentence).collect();
        let near: Vec<&Sentence> = around(&self.units, main, NEAR).map(|unit| &unit.sentence).collect();
        meaning::check(bullet, &said, &near, &mut self.vocabulary).map(|()| passages[0])
    }

    /// The sentence, with its passage, that a bullet is most like, true or not.
    pub fn nearest(&mut self, bullet: &str, cited: &[usize]) -> Option<(usize, Sentence)> {
        let tokens = words::tokens(bullet, &mut self.vocabulary);
        let unit = &self.units[*self.supports(&tokens, cited).first()?];
        Some((unit.passage, unit.sentence.clone()))
    }

    /// Whether this is one or more whole sentences of the source's own prose, unchanged. Part of a sentence may have
    /// lost its "never", and a quotation or a code block holds someone else's words.
    pub fn is_verbatim(&self, text: &str) -> bool {
        (0..self.units.len()).any(|first| {
            let mut rest = text;
            let passage = self.units[first].passage;
            for unit in self.units[first..].iter().take_while(|u| u.sentence.is_prose && u.passage == passage) {
                let whole = unit.sentence.text.as_str();
                match rest.strip_prefix(whole).or_else(|| rest.strip_prefix(sentences::without_label(whole))) {
                    Some("") => return true,
                    Some(after) => rest = after.trim_start_matches([';', ' ']),
                    None => break,
                }
            }
            false
        })
    }

    /// The sentences that the bullet rests on, best first. Each explains what the ones before left out.
    fn supports(&self, tokens: &[Token], cited: &[usize]) -> Vec<usize> {
        let mut open: Vec<Term> = words::terms(tokens).collect();
        open.sort_unstable();
        open.dedup();
        let all = open.len();
        let mut supports: Vec<usize> = Vec::new();
        while supports.len() < MOST_SUPPORTS {
            let mut shared: FxHashMap<usize, (f32, usize)> = FxHashMap::default();
            for holders in open.iter().filter_map(|term| self.postings.get(term)) {
                let rarity = SHARED_TERM + (self.units.len() as f32 / holders.len() as f32).ln();
                for &unit in
                    holders.iter().filter(|&&unit| cited.is_empty() || cited.contains(&self.units[unit].passage))
                {
                    let (score, count) = shared.entry(unit).or_default();
                    (*score, *count) = (*score + rarity, *count + 1);
                }
            }
            let passages: Vec<usize> = supports.iter().map(|&unit| self.units[unit].passage).collect();
            let worth = |(unit, (score, count)): (usize, (f32, usize))| {
                let Unit { passage, tokens, .. } = &self.units[unit];
                let at_home = passages.contains(passage) || cited.contains(passage);
                // Stray words are found anywhere, so a further passage must share a phrase.
                let least = if supports.is_empty() || at_home { all.min(2) } else { 3 };
                let in_title = words::terms(&self.entries[*passage].title).filter(|term| open.contains(term)).count();
                let score = (score + in_title as f32) * if at_home { AT_HOME } else { 1.0 };
                (count >= least).then_some((score / (1.0 + tokens.len() as f32 / LONG_SENTENCE), unit))
            };
            let best = shared.into_iter().filter_map(worth).max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            let Some((_, unit)) = best else { break };
            open.retain(|&term| !words::terms(&self.units[unit].tokens).any(|held| held == term));
            supports.push(unit);
        }
        supports
    }

    fn covers(&self, supports: &[usize], tokens: &[Token]) -> bool {
        let home = self.units[supports[0]].passage;
        let mut near = FxHashSet::default();
        for &support in supports {
            let passage = self.units[support].passage;
            let reach = if passage == home { NEAR } else { 0 };
            near.extend(around(&self.units, support, reach).flat_map(|unit| words::terms(&unit.tokens)));
            near.extend(words::terms(&self.entries[passage].title));
        }
        let coverage = |tokens: &[Token]| {
            let weight = |found_only: bool| -> f32 {
                let counts = |token: &&Token| token.term.is_some_and(|term| !found_only || near.contains(&term));
                tokens.iter().filter(counts).map(|token| token.weight).sum()
            };
            (weight(true), weight(false))
        };
        let (found, all) = coverage(tokens);
        let mut statements = tokens.chunk_by(|a, b| a.statement == b.statement).map(coverage);
        let mut strange_runs = tokens.split(|token| token.term.is_some_and(|term| near.contains(&term))).map(coverage);
        let strange = tokens.iter().filter_map(|token| Some((token.term.filter(|t| !near.contains(t))?, token.weight)));
        found >= LEAST_COVERAGE * all
            && strange.collect::<FxHashMap<_, _>>().values().sum::<f32>() <= MOST_STRANGE_WORDS
            && strange_runs.all(|(_, words)| words <= LONGEST_STRANGE_RUN)
            && statements.all(|(found, all)| all < JUDGED_WORDS || found >= LEAST_STATEMENT_COVERAGE * all)
    }

    /// Numbers must come from the passages that it rests on or cites, since almost any number occurs somewhere in a long log.
    fn invented(&self, passages: &[usize], bullet: &str) -> Option<String> {
        let local = || passages.iter().map(|&passage| &self.entries[passage]);
        let anywhere = |text: &str| self.entries.iter().any(|entry| literals::occurs(text, &entry.text));
        let amounts = || local().flat_map(|entry| entry.amounts.get_or_init(|| literals::amounts(&entry.text, 0)));
        let is_sourced = |literal: &Literal| match literal {
            Literal::Amount(amount) => amounts().any(|stated| amount.agrees_with(stated)),
            Literal::Exact(text) if text.contains(|c: char| c.is_ascii_digit()) => {
                local().any(|entry| literals::occurs(text, &entry.text))
            }
            Literal::Exact(text) => anywhere(text),
            Literal::Name(text) => {
                anywhere(text) || self.vocabulary.known(text).is_some_and(|term| self.postings.contains_key(&term))
            }
        };
        literals::of(bullet).into_iter().find(|literal| !is_sourced(literal)).map(Literal::into_text)
    }
}

/// A unit and its neighbours in its passage.
fn around(units: &[Unit], middle: usize, reach: usize) -> impl Iterator<Item = &Unit> {
    let near = &units[middle.saturating_sub(reach)..units.len().min(middle + reach + 1)];
    near.iter().filter(move |unit| unit.passage == units[middle].passage)
}
