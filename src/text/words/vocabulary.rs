//! The distinct words of some text, each stemmed once and given a small number.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::fold::key;
use super::language::Language;
use super::lists::{ListIndex, list, sides};
use super::scan::{Word, WordForm};

/// The same for all forms of a word. Terms are counted from 0.
pub type Term = u32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Sign {
    #[default]
    Plain,
    /// Denies what follows it.
    Denies,
    /// Says that something is bad or absent, which a paraphrase may put with `not`.
    Faults,
    /// One of a pair of opposites. The other has the same number, negated.
    Opposite(i16),
}

/// What is known of a word wherever it stands.
#[derive(Clone, Copy, Debug)]
pub struct Lexeme {
    pub term: Term,
    /// See [`Language::is_light`]. A pair is light if either of its characters is a stop word.
    pub is_light: bool,
    pub sign: Sign,
    /// Its bits in the vocabulary's own index.
    pub listed: u32,
}

/// By the key of a word and of its English stem.
static SIGNS: LazyLock<FxHashMap<u64, Sign>> = LazyLock::new(|| {
    let mut signs = FxHashMap::default();
    let mut add = |word: &str, sign| signs.extend([(key(word), sign), (key(&Language::default().stem(word)), sign)]);
    list!("fault").items().iter().for_each(|word| add(word, Sign::Faults));
    for (number, (_, line)) in (1..).zip(list!("opposites").lines()) {
        for (side, number) in sides(line).into_iter().zip([number, -number]) {
            side.for_each(|word| add(word, Sign::Opposite(number)));
        }
    }
    signs
});

pub struct Vocabulary {
    language: Language,
    index: Option<&'static ListIndex>,
    by_spelling: FxHashMap<u64, Lexeme>,
    by_stem: FxHashMap<u64, Term>,
    stems: Vec<u64>,
}

impl Vocabulary {
    /// Each word is also looked up in `index`, once.
    pub fn new(language: Language, index: Option<&'static ListIndex>) -> Self {
        Self { language, index, by_spelling: FxHashMap::default(), by_stem: FxHashMap::default(), stems: Vec::new() }
    }

    #[inline(always)]
    pub fn look_up(&mut self, word: Word) -> Lexeme {
        self.by_spelling.get(&word.spelling()).copied().unwrap_or_else(|| self.learn(word))
    }

    #[cold]
    fn learn(&mut self, word: Word) -> Lexeme {
        // A log may have a new name in every line, and one is as quick to read again as to look up.
        if word.form == WordForm::Identifier {
            return Lexeme { term: self.name(word.text), is_light: false, sign: Sign::Plain, listed: 0 };
        }
        let is_light = match word.form {
            WordForm::Pair => word.characters().any(|(character, _)| self.language.is_stop(character.text)),
            _ => self.language.is_light(word.text),
        };
        let stem = if is_light { key(word.text) } else { key(&self.language.stem(word.text)) };
        let sign = match SIGNS.get(&stem).or_else(|| SIGNS.get(&key(word.text))) {
            _ if is_light && list!("negation").has(word.text) => Sign::Denies,
            sign => sign.copied().unwrap_or_default(),
        };
        let listed = self.index.map_or(0, |own| own.get(word.text));
        let lexeme = Lexeme { term: self.intern(stem), is_light, sign, listed };
        self.by_spelling.insert(word.spelling(), lexeme);
        lexeme
    }

    /// The term of a text that has no other forms, and is not the word with the same letters.
    pub fn name(&mut self, text: &str) -> Term {
        self.intern(!key(text))
    }

    /// The term of a word, if some form of it has been looked up.
    pub fn known(&self, word: &str) -> Option<Term> {
        self.by_stem.get(&key(&self.language.stem(word))).copied()
    }

    /// Unlike a term's number, this is the same in every vocabulary of the language.
    pub fn stem_key(&self, term: Term) -> u64 {
        self.stems[term as usize]
    }

    /// Takes in the terms of another vocabulary, and returns the number that each has here.
    pub fn absorb(&mut self, other: &Self) -> Vec<Term> {
        other.stems.iter().map(|&stem| self.intern(stem)).collect()
    }

    fn intern(&mut self, key: u64) -> Term {
        *self.by_stem.entry(key).or_insert_with(|| {
            self.stems.push(key);
            self.stems.len() as Term - 1
        })
    }
}
