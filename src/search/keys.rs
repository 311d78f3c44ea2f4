//! What an index holds of a text, and what to look up in it for a query. Both come from the words that the score reads.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::query::{self, MOST_SPELLINGS, Query, SHARED_LETTERS};
use crate::memory::archive::Group;
use crate::memory::keep;
use crate::text::date::Date;
use crate::text::words::{self, Language, Word};

/// Opens a key that is a hash, and one for a text that is not English. No word that stays as it is opens with a digit.
const HASHED: char = '0';
const FOREIGN: char = '1';
const LONGEST_PLAIN_BYTES: usize = 32;

/// A group is a row for its headings, and then a row for each passage. This is what the score needs of a run of rows.
#[derive(Default, Serialize, Deserialize)]
pub struct Rows {
    /// Zero for headings, and otherwise one more than the passage's words, as far as that fits.
    pub(super) lengths: Vec<u8>,
    /// Each with the number of rows in turn that have it.
    pub(super) dates: Vec<(Option<Date>, u32)>,
    pub(super) words: u64,
    pub(super) languages: Vec<Language>,
}

impl Rows {
    pub fn count(&self) -> usize {
        self.lengths.len()
    }

    fn push(&mut self, length: u8, date: Option<Date>) {
        self.lengths.push(length);
        match self.dates.last_mut().filter(|(last, _)| *last == date) {
            Some((_, run)) => *run += 1,
            None => self.dates.push((date, 1)),
        }
    }
}

/// Turns the groups of one file, in order, into rows of keys.
pub struct Indexer {
    /// Of the last group.
    pub language: Language,
    known: FxHashMap<(Language, u64), String>,
}

impl Indexer {
    pub fn after(language: Language) -> Self {
        Self { language, known: FxHashMap::default() }
    }

    /// Adds to `rows`, and returns each new row's keys with spaces between them.
    pub fn add(&mut self, group: &Group, rows: &mut Rows) -> Vec<String> {
        self.language = Language::of(group.own_text()).unwrap_or(self.language);
        if !rows.languages.contains(&self.language) {
            rows.languages.push(self.language);
        }
        rows.push(0, group.passages[0].date);
        let mut all = vec![self.keys_in(&group.topic).0];
        for passage in &group.passages {
            let (keys, words) = self.keys_in(keep::unmarked(&group.text[passage.range.clone()]));
            rows.push(u8::try_from(words + 1).unwrap_or(u8::MAX), passage.date);
            rows.words += u64::from(words);
            all.push(keys);
        }
        all
    }

    fn keys_in(&mut self, text: &str) -> (String, u32) {
        if self.known.len() >= MOST_SPELLINGS {
            self.known.clear();
        }
        let (language, mut keys, mut count) = (self.language, String::with_capacity(text.len()), 0);
        words::scan_with_parts(&words::composed(text), |word| {
            count += u32::from(query::adds_to_length(word));
            keys.push_str(self.known.entry((language, word.spelling())).or_insert_with(|| keys_of(word, language)));
        });
        (keys, count)
    }
}

/// Every form under which `Query` would know the word, each followed by a space.
fn keys_of(word: Word, language: Language) -> String {
    let english = Language::default();
    let mut keys = vec![key(&english.stem(word.text), english)];
    if language != english {
        keys.push(key(&language.stem(word.text), language));
    }
    if language != english || !word.text.is_ascii() {
        keys.push(key(&words::fold(word.text), language));
    }
    keys.dedup();
    keys.join(" ") + " "
}

/// Letters stay, so that a stem finds those that it opens. Anything else may be a credential, and is kept only as a hash.
fn key(form: &str, language: Language) -> String {
    let mut key = String::from_iter((language != Language::default()).then_some(FOREIGN));
    if is_plain(form) {
        key.push_str(form);
    } else {
        let _ = write!(key, "{HASHED}{:x}", xxh3_64(form.as_bytes()) >> 24);
    }
    key
}

fn is_plain(form: &str) -> bool {
    (1..=LONGEST_PLAIN_BYTES).contains(&form.len()) && form.chars().all(char::is_alphabetic)
}

/// The keys for one term of a query. They are letters and digits.
#[derive(Clone, Default)]
pub struct Sought {
    pub same: Vec<String>,
    pub related: Vec<String>,
    /// Any longer key that opens with one of these is related too.
    pub openings: Vec<String>,
}

pub fn sought(query: &mut Query, indexed: &[&Rows]) -> Vec<Sought> {
    let mut languages = vec![Language::default()];
    for &language in indexed.iter().flat_map(|rows| &rows.languages) {
        languages.extend((!languages.contains(&language)).then_some(language));
    }
    let mut all = vec![Sought::default(); query.weights.len()];
    for language in languages {
        for (sought, forms) in all.iter_mut().zip(query.forms_in(language)) {
            let stem = Some(forms.stem).filter(|stem| stem.len() >= SHARED_LETTERS && is_plain(stem));
            let shorter = stem.iter().flat_map(|stem| (SHARED_LETTERS..stem.len()).filter_map(|end| stem.get(..end)));
            sought.same.extend(forms.same.iter().map(|form| key(form, language)));
            sought.related.extend(forms.related.iter().copied().chain(shorter).map(|form| key(form, language)));
            sought.openings.extend(stem.map(|stem| key(stem, language)));
        }
    }
    for Sought { same, related, openings } in &mut all {
        related.retain(|key| !same.contains(key));
        for keys in [same, related, openings] {
            keys.sort_unstable();
            keys.dedup();
        }
    }
    all
}
