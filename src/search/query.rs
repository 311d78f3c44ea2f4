//! A question as weighted terms, and where they stand in a text.

use rustc_hash::{FxHashMap, FxHashSet};

use super::period::Period;
use crate::text::date;
use crate::text::words::{self, Language, Word, WordForm, list};

/// Terms, one bit each, in the query's order.
pub type TermSet = u64;

// What a word of the query weighs, if not 1.
const IDENTIFIER: f32 = 1.5;
const PART: f32 = 0.5;
const CHARACTER: f32 = 0.3;
const FRAMING: f32 = 0.35;
/// What a related word is worth beside the word itself.
pub const RELATED: f32 = 0.55;
/// A stem this long that opens another (`mentor`, `mentorship`) is taken to be related to it.
pub const SHARED_LETTERS: usize = 5;
/// Two terms with fewer words than this between them are a phrase.
const PHRASE_GAP: u32 = 3;
pub const MOST_SPELLINGS: usize = 1 << 16;

pub fn each(mut terms: TermSet) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let term = (terms != 0).then(|| terms.trailing_zeros() as usize)?;
        terms &= terms - 1;
        Some(term)
    })
}

pub fn adds_to_length(word: Word) -> bool {
    !matches!(word.form, WordForm::Part | WordForm::Pair)
}

/// What stands for one term in one language: stems, and whole words as they are folded.
#[derive(Default)]
pub struct Forms<'a> {
    pub stem: &'a str,
    pub same: Vec<&'a str>,
    pub related: Vec<&'a str>,
}

#[derive(Clone, Copy, Default)]
struct Meaning {
    same: TermSet,
    related: TermSet,
    is_time: bool,
    is_first_person: bool,
}

/// What a text has of the query.
#[derive(Clone, Default)]
pub struct Matches {
    pub words: u32,
    pub terms: TermSet,
    /// Those that it has as they were asked for, not through a related word.
    pub same: TermSet,
    /// Those that it has more than once.
    pub repeated: TermSet,
    /// Those that it has in a question, and those that it has outside one.
    pub asked: TermSet,
    pub stated: TermSet,
    /// Those that stand close to the term before them in the query.
    pub phrased: TermSet,
    pub tells_time: bool,
    pub is_first_person: bool,
}

impl Matches {
    pub fn strength(&self, term: usize) -> f32 {
        let has = |terms: TermSet| f32::from(terms >> term & 1 == 1);
        has(self.same).max(has(self.terms) * RELATED)
    }
}

#[derive(Default)]
pub struct Query {
    pub weights: Vec<f32>,
    pub period: Option<Period>,
    pub asks_when: bool,
    /// Each term as it was first spelt.
    spellings: Vec<String>,
    /// Every spelling that stands for some terms, such as `rowcount` for `row count`.
    asked: FxHashMap<String, TermSet>,
    /// Of the text that is being searched. The query is stemmed anew for each, so that the two always stem alike.
    pub language: Language,
    stemmed: FxHashMap<Language, Stemmed>,
    /// Stemming is slow, and most words have been seen before.
    known: FxHashMap<(Language, u64), Meaning>,
}

/// The query in one language.
struct Stemmed {
    stems: Vec<String>,
    meanings: FxHashMap<String, Meaning>,
    /// The first byte of each key of `meanings`.
    initials: FxHashSet<u8>,
}

impl Query {
    /// `None` if it has no words.
    pub fn new(text: &str) -> Option<Self> {
        let (text, mut all) = (words::composed(text), Vec::new());
        words::scan_with_parts(&text, |word| all.push(word));
        let language = Language::of(&text).unwrap_or_default();
        let only_stop_words = all.iter().all(|word| language.is_stop(word.text));
        // A list of keywords has no frame: each was chosen.
        let is_question = text.contains('?') || all.iter().any(|word| list!("question").has(word.text));
        let framing = list!("framing").items().iter().filter(|_| is_question);
        let framing: FxHashSet<String> = framing.map(|word| language.stem(word)).collect();
        let period = Period::named_in(&text);
        let asks_when = all.iter().take(2).any(|word| list!("asks-when").opens(&text[word.start..]));
        let mut query = Self { period, asks_when, ..Self::default() };
        let (mut stems, mut previous) = (Vec::new(), None::<(&str, TermSet)>);
        for (index, &Word { text: word, form, .. }) in all.iter().enumerate() {
            // "Will" or "US" inside a sentence is a name.
            let is_name = index > 0 && word.starts_with(char::is_uppercase) && language.stem(word).len() > 1;
            if language.is_stop(word) && !only_stop_words && !(is_name && date::month_named(word).is_none()) {
                previous = None;
                continue;
            }
            let stem = language.stem(word);
            let is_date = period.is_some() && word.bytes().all(|byte| byte.is_ascii_digit()) && word.len() <= 2;
            let weight = match form {
                WordForm::Identifier => IDENTIFIER,
                WordForm::Part => PART,
                WordForm::Character => CHARACTER,
                _ if is_date || (framing.contains(&stem) && !is_name) => FRAMING,
                _ => 1.0,
            };
            let place = stems.iter().position(|known| *known == stem).unwrap_or(stems.len());
            // Terms past the last bit are left out.
            let Some(term) = TermSet::checked_shl(1, place as u32) else { continue };
            if place == stems.len() {
                stems.push(stem);
                query.spellings.push(word.to_owned());
                query.weights.push(weight);
            }
            query.weights[place] = query.weights[place].max(weight);
            *query.asked.entry(word.to_owned()).or_default() |= term;
            let is_whole = matches!(form, WordForm::Plain | WordForm::Number);
            if let Some((before, other)) = previous.filter(|&(before, _)| is_whole && !before.contains(['\'', '’'])) {
                *query.asked.entry(format!("{before}{word}")).or_default() |= term | other;
            }
            previous = (is_whole && !is_date).then_some((word, term));
        }
        (!stems.is_empty()).then_some(query)
    }

    /// A text that does not show its language is taken to be in that of the one before.
    pub fn expect_language_of(&mut self, text: &str) {
        self.language = Language::of(text).unwrap_or(self.language);
    }

    /// For each term.
    pub fn forms_in(&mut self, language: Language) -> Vec<Forms<'_>> {
        let Stemmed { stems, meanings, .. } =
            &*self.stemmed.entry(language).or_insert_with(|| Stemmed::new(&self.spellings, &self.asked, language));
        let mut all: Vec<Forms> = stems.iter().map(|stem| Forms { stem, ..Forms::default() }).collect();
        for (form, meaning) in meanings {
            each(meaning.same).for_each(|term| all[term].same.push(form));
            each(meaning.related).for_each(|term| all[term].related.push(form));
        }
        all
    }

    #[inline]
    fn meaning(&mut self, word: Word) -> Meaning {
        self.known.get(&(self.language, word.spelling())).copied().unwrap_or_else(|| self.learn(word, self.language))
    }

    fn learn(&mut self, word: Word, language: Language) -> Meaning {
        let Stemmed { stems, meanings, initials } =
            self.stemmed.entry(language).or_insert_with(|| Stemmed::new(&self.spellings, &self.asked, language));
        let stem = language.stem_if(word.text, |initial| initials.contains(&initial));
        let mut meaning = meanings.get(&stem).copied().unwrap_or_default();
        meaning.same |= meanings.get(&words::fold(word.text)).map_or(0, |meaning| meaning.same);
        meaning.is_time = self.asks_when && list!("tells-when").has(word.text);
        meaning.is_first_person = list!("first-person").has(word.text);
        let opens = |short: &str, long: &str| {
            short.len() >= SHARED_LETTERS && long.starts_with(short) && long.chars().all(char::is_alphabetic)
        };
        for (term, asked) in stems.iter().enumerate().filter(|_| matches!(word.form, WordForm::Plain | WordForm::Part))
        {
            meaning.related |= TermSet::from(opens(asked, &stem) || opens(&stem, asked)) << term;
        }
        // Notes in any language have English terms, and terse English ones can be taken for another language.
        if language != Language::default() {
            let in_english = self.learn(word, Language::default());
            (meaning.same, meaning.related) = (meaning.same | in_english.same, meaning.related | in_english.related);
        }
        if self.known.len() >= MOST_SPELLINGS {
            self.known.clear();
        }
        self.known.insert((language, word.spelling()), meaning);
        meaning
    }

    pub fn find_in(&mut self, text: &str) -> Matches {
        let (text, mut found, mut last) = (words::composed(text), Matches::default(), (0, 0));
        let mut read = |sentence: &str| {
            let mut terms = 0;
            words::scan_with_parts(sentence, |word| {
                found.words += u32::from(adds_to_length(word));
                let meaning = self.meaning(word);
                found.tells_time |= meaning.is_time;
                found.is_first_person |= meaning.is_first_person;
                let here = meaning.same | meaning.related;
                if here != 0 {
                    if found.words - last.1 <= PHRASE_GAP {
                        found.phrased |= (here & last.0 << 1) | (last.0 & here << 1);
                    }
                    found.repeated |= found.terms & here;
                    found.terms |= here;
                    found.same |= meaning.same;
                    terms |= here;
                    last = (here, found.words);
                }
            });
            *(if sentence.trim_end().ends_with(['?', '？']) { &mut found.asked } else { &mut found.stated }) |= terms;
        };
        // Sentences matter only where one of them may be a question.
        if text.contains('?') || text.contains('？') {
            words::sentences(&text).for_each(read)
        } else {
            read(&text)
        }
        found
    }
}

impl Stemmed {
    fn new(spellings: &[String], asked: &FxHashMap<String, TermSet>, language: Language) -> Self {
        let mut meanings: FxHashMap<String, Meaning> = FxHashMap::default();
        // A word that is typed without its accents may have another stem, so the whole word counts too.
        for (word, terms) in asked {
            for form in [language.stem(word), words::fold(word)] {
                meanings.entry(form).or_default().same |= terms;
            }
        }
        // Stemming the whole list would take longer than most searches, and a stem starts as its word does.
        let opening = |word: &str| word.as_bytes().first_chunk::<2>().copied();
        let openings: FxHashSet<_> = meanings.keys().map(|form| opening(form)).collect();
        for [group, kinds] in list!("related").lines().map(|(_, line)| words::sides(line)) {
            let likely = group.clone().filter(|word| openings.contains(&opening(word)));
            let terms = likely.filter_map(|word| meanings.get(&language.stem(word)));
            let terms = terms.fold(0, |all, meaning| all | meaning.same);
            for answer in group.chain(kinds).filter(|_| terms != 0) {
                meanings.entry(language.stem(answer)).or_default().related |= terms;
            }
        }
        let initials = meanings.keys().filter_map(|stem| stem.bytes().next()).collect();
        Self { stems: spellings.iter().map(|word| language.stem(word)).collect(), meanings, initials }
    }
}
