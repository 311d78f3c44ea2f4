//! Which language a text is in, and so which stop list and stemmer it takes.
//!
//! Only words in Latin letters need this. Any other word takes the stemmer of its script, whatever stands around it.

use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

use super::fold::{composed, fold, is_hiragana, uncontracted};
use super::lists::{self, ListIndex, list};

/// Of languages with equal evidence, the first is taken.
const LATIN: [(&str, Algorithm); 14] = [
    ("en", Algorithm::English),
    ("es", Algorithm::Spanish),
    ("pt", Algorithm::Portuguese),
    ("fr", Algorithm::French),
    ("de", Algorithm::German),
    ("it", Algorithm::Italian),
    ("nl", Algorithm::Dutch),
    ("tr", Algorithm::Turkish),
    ("sv", Algorithm::Swedish),
    ("da", Algorithm::Danish),
    ("no", Algorithm::Norwegian),
    ("fi", Algorithm::Finnish),
    ("ro", Algorithm::Romanian),
    ("hu", Algorithm::Hungarian),
];

/// How many stop words show a language, and how much of a text is read for them.
const LEAST_VOTES: usize = 2;
const SAMPLED_BYTES: usize = 600;
const SAMPLED_TEXTS: usize = 25;
/// A longer word is a hash or a blob, on which a stemmer would only spend time.
const LONGEST_STEMMED_BYTES: usize = 48;

/// One bit for each of `LATIN`. The lists of other scripts go with English, which always applies.
static STOP_WORDS: LazyLock<ListIndex> = LazyLock::new(|| {
    let mut index = ListIndex::default();
    for (code, line) in list!("stop").lines() {
        let bit = LATIN.iter().position(|language| language.0 == code).unwrap_or(0);
        lists::items(line).for_each(|word| index.add(word, 1 << bit));
    }
    list!("light").items().iter().chain(list!("negation").items()).for_each(|word| index.add(word, LIGHT));
    index
});
const ENGLISH: u32 = 1;
const LIGHT: u32 = 1 << LATIN.len();

/// English by default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Language(usize);

impl Language {
    /// The language with the most stop words near the start of the text, if it has enough of them.
    pub fn of(text: &str) -> Option<Self> {
        let sample = &text[..text.floor_char_boundary(SAMPLED_BYTES)];
        let mut votes = [0; LATIN.len()];
        // Single letters and the parts of paths are in some language's list by chance, so only spaces part words here.
        let words = sample.split_ascii_whitespace().filter(|word| word.len() > 1);
        for bits in words.map(|word| STOP_WORDS.get(word)).filter(|bits| bits & !LIGHT != 0) {
            votes.iter_mut().enumerate().for_each(|(bit, votes)| *votes += (bits >> bit & 1) as usize);
            if votes[0] >= LEAST_VOTES && votes[1..].iter().all(|other| other + LEAST_VOTES <= votes[0]) {
                break;
            }
        }
        Some(Self::with_most(votes)).filter(|most| votes[most.0] >= LEAST_VOTES)
    }

    /// The language of most of an even sample of the texts.
    pub fn prevailing<'a>(texts: impl ExactSizeIterator<Item = &'a str>) -> Self {
        let (mut votes, step) = ([0; LATIN.len()], texts.len().div_ceil(SAMPLED_TEXTS).max(1));
        texts.step_by(step).filter_map(Self::of).for_each(|language| votes[language.0] += 1);
        Self::with_most(votes)
    }

    fn with_most(votes: [usize; LATIN.len()]) -> Self {
        Self((0..LATIN.len()).rev().max_by_key(|&language| votes[language]).unwrap_or(0))
    }

    /// Whether the word says nothing of its own, here or in English, which technical notes mix in.
    pub fn is_stop(self, word: &str) -> bool {
        STOP_WORDS.get(word) & (ENGLISH | 1 << self.0) != 0 || word.chars().all(is_hiragana)
    }

    /// Whether the word does not say what a statement is about: a stop word, a light word or a negation.
    pub fn is_light(self, word: &str) -> bool {
        STOP_WORDS.get(word) & (LIGHT | ENGLISH | 1 << self.0) != 0
    }

    /// What all forms of a word have in common, folded.
    pub fn stem(self, word: &str) -> String {
        self.stem_if(word, |_| true)
    }

    /// As `stem`, but an English word is left unstemmed if `is_wanted` refuses its stem's first byte.
    pub fn stem_if(self, word: &str, is_wanted: impl Fn(u8) -> bool) -> String {
        let word = uncontracted(word);
        let mut folded = fold(word);
        if word.len() > LONGEST_STEMMED_BYTES || folded.bytes().any(|byte| byte.is_ascii_digit()) {
            folded.retain(|c| c != ',');
            return folded;
        }
        let algorithm = match folded.chars().next() {
            Some(..='\u{24f}') => LATIN[self.0].1,
            Some('\u{370}'..='\u{3ff}') => Algorithm::Greek,
            Some('\u{400}'..='\u{4ff}') => Algorithm::Russian,
            Some('\u{600}'..='\u{6ff}') => Algorithm::Arabic,
            Some('\u{b80}'..='\u{bff}') => Algorithm::Tamil,
            _ => return folded,
        };
        let stemmer = Stemmer::create(algorithm);
        if algorithm == Algorithm::English {
            let plain = list!("irregular").head_of(&folded).map_or(folded, str::to_owned);
            let is_needed = plain.bytes().next().is_some_and(is_wanted) && may_have_english_suffix(&plain);
            return if is_needed { stemmer.stem(&plain).into_owned() } else { plain };
        }
        // The other stemmers know an ending by its accents.
        fold(&stemmer.stem(&composed(&word.to_lowercase())))
    }
}

/// The stemmer takes thousands of instructions to leave a word as it is, which the last letters often foretell.
fn may_have_english_suffix(word: &str) -> bool {
    let endings = ["s", "e", "y", "i", "ed", "ing", "al", "ul", "ll", "er", "or", "ic", "ion", "ism", "ant", "ent"];
    endings.iter().any(|ending| word.ends_with(ending))
}
