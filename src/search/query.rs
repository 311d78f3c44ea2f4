//! A question as weighted terms, and where they stand in a text.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexicon;
use super::period::Period;
use super::words::{self, Form};

/// Terms, one bit each, in the query's order.
pub type Terms = u64;

/// What a related word is worth beside the word itself.
const RELATED: f32 = 0.55;
/// A stem this long that opens another (`mentor`, `mentorship`) is taken to be related to it.
const SHARED_LETTERS: usize = 5;
/// Two terms with fewer words than this between them are a phrase.
const PHRASE_GAP: u32 = 3;
const MOST_SPELLINGS: usize = 1 << 16;

pub fn each(mut terms: Terms) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let term = (terms != 0).then(|| terms.trailing_zeros() as usize)?;
        terms &= terms - 1;
        Some(term)
    })
}

#[derive(Clone, Copy, Default)]
struct Meaning {
    same: Terms,
    related: Terms,
    is_time: bool,
    is_first_person: bool,
}

/// What a text has of the query.
#[derive(Clone, Default)]
pub struct Matches {
    pub words: u32,
    pub terms: Terms,
    /// Those that it has as they were asked for, not through a related word.
    pub same: Terms,
    /// Those that it has more than once.
    pub repeated: Terms,
    /// Those that it has in a question, and those that it has outside one.
    pub asked: Terms,
    pub stated: Terms,
    /// Those that stand close to the term before them in the query.
    pub phrased: Terms,
    pub tells_time: bool,
    pub is_first_person: bool,
}

impl Matches {
    pub fn strength(&self, term: usize) -> f32 {
        match (self.same >> term & 1, self.terms >> term & 1) {
            (1, _) => 1.0,
            (_, 1) => RELATED,
            _ => 0.0,
        }
    }
}

pub struct Query {
    pub weights: Vec<f32>,
    pub period: Option<Period>,
    pub asks_when: bool,
    stems: Vec<String>,
    by_stem: FxHashMap<String, Meaning>,
    /// Stemming is slow, and most words have been seen before.
    by_spelling: FxHashMap<Box<str>, Meaning>,
}

impl Query {
    /// `None` if it has no words.
    pub fn new(text: &str) -> Option<Self> {
        let (mut spelled, mut forms) = (Vec::new(), Vec::new());
        words::scan(text, |word, form| {
            spelled.push(word);
            forms.push(form);
        });
        let folded: Vec<String> = spelled.iter().map(|word| words::folded(word)).collect();
        let only_empty_words = folded.iter().all(|word| lexicon::is_empty(word));
        let is_question = lexicon::is_question(text, &folded);
        let framing: FxHashSet<String> = lexicon::framing().filter(|_| is_question).map(words::stem).collect();
        let mut query = Self {
            weights: Vec::new(),
            period: Period::named_in(text),
            asks_when: lexicon::asks_when(&folded),
            stems: Vec::new(),
            by_stem: FxHashMap::default(),
            by_spelling: FxHashMap::default(),
        };
        let mut previous: Option<(&str, Terms)> = None;
        for (index, (word, form)) in folded.iter().zip(forms).enumerate() {
            // "Will" or "US" inside a sentence is a name.
            let is_name = index > 0 && word.len() > 1 && spelled[index].starts_with(char::is_uppercase);
            if lexicon::is_empty(word) && !only_empty_words && !(is_name && word != "may") {
                previous = None;
                continue;
            }
            let stem = words::stem(word);
            let is_date = query.period.is_some() && word.bytes().all(|byte| byte.is_ascii_digit()) && word.len() <= 2;
            let weight = match form {
                Form::Identifier => 1.5,
                Form::Part => 0.5,
                Form::Character => 0.3,
                _ if is_date || (framing.contains(&stem) && !is_name) => 0.35,
                _ => 1.0,
            };
            let term = query.add(stem, weight);
            if let Some((before, other)) = previous.filter(|_| form == Form::Word) {
                query.by_stem.entry(words::stem(&format!("{before}{word}"))).or_default().same |= term | other;
            }
            previous = (form == Form::Word && !is_date).then_some((word, term));
        }
        for (asked, answers) in lexicon::related() {
            let terms = query.by_stem.get(&words::stem(asked)).map_or(0, |meaning| meaning.same);
            for answer in answers.filter(|_| terms != 0) {
                query.by_stem.entry(words::stem(answer)).or_default().related |= terms;
            }
        }
        (!query.stems.is_empty()).then_some(query)
    }

    /// Terms past the last bit are left out.
    fn add(&mut self, stem: String, weight: f32) -> Terms {
        let term = self.stems.iter().position(|known| *known == stem).unwrap_or(self.stems.len());
        let Some(bit) = Terms::checked_shl(1, term as u32) else { return 0 };
        if term == self.stems.len() {
            self.by_stem.entry(stem.clone()).or_default().same |= bit;
            self.stems.push(stem);
            self.weights.push(weight);
        }
        self.weights[term] = self.weights[term].max(weight);
        bit
    }

    fn meaning(&mut self, word: &str, form: Form) -> Meaning {
        if let Some(&known) = self.by_spelling.get(word) {
            return known;
        }
        let folded = words::folded(word);
        let stem = if folded.bytes().all(|byte| byte.is_ascii_digit()) { folded.clone() } else { words::stem(&folded) };
        let mut meaning = self.by_stem.get(&stem).copied().unwrap_or_default();
        meaning.is_time = self.asks_when && lexicon::is_time(&folded);
        meaning.is_first_person = lexicon::is_first_person(&folded);
        let opens = |short: &str, long: &str| {
            short.len() >= SHARED_LETTERS && long.starts_with(short) && long.chars().all(char::is_alphabetic)
        };
        for (term, asked) in self.stems.iter().enumerate().filter(|_| matches!(form, Form::Word | Form::Part)) {
            meaning.related |= Terms::from(opens(asked, &stem) || opens(&stem, asked)) << term;
        }
        if self.by_spelling.len() >= MOST_SPELLINGS {
            self.by_spelling.clear();
        }
        self.by_spelling.insert(word.into(), meaning);
        meaning
    }

    pub fn find_in(&mut self, text: &str) -> Matches {
        let mut found = Matches::default();
        let mut last = (0, 0);
        let mut scan = |sentence: &str, found: &mut Matches| {
            let mut terms = 0;
            words::scan(sentence, |word, form| {
                found.words += u32::from(!matches!(form, Form::Part | Form::Pair));
                let meaning = self.meaning(word, form);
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
            terms
        };
        for piece in text.split_inclusive("? ") {
            let is_question = piece.trim_end().ends_with(['?', '？']);
            let opening = || [". ", "! ", "。"].iter().filter_map(|end| piece.rfind(end)).max().unwrap_or(0);
            let (statement, question) = piece.split_at(if is_question { opening() } else { piece.len() });
            found.stated |= scan(statement, &mut found);
            found.asked |= scan(question, &mut found);
        }
        found
    }
}
