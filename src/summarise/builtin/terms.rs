//! One scan of a sentence: its terms, as small numbers, its shape, and what its words say for it.

use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use rustc_hash::FxBuildHasher;

use super::cues::{self, Cues};
use crate::text::linear::{Sums, Weights, weights};
use crate::text::words::{self, Language, Sign, Term, Vocabulary, Word, WordForm};

static WEIGHTS: LazyLock<Weights<1>> = LazyLock::new(|| weights!("facts"));

/// Features, and what they add to the log of the odds that a fact is needed.
#[derive(Clone)]
pub struct Evidence(pub Sums<'static, 1>);

impl Default for Evidence {
    fn default() -> Self {
        Self(WEIGHTS.sums())
    }
}

/// What a word says in each place. It is looked up once, since most words recur.
#[derive(Clone, Default)]
struct WordEvidence {
    anywhere: Evidence,
    first: Evidence,
    in_subject: Evidence,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TermKind {
    #[default]
    Word,
    /// Two characters of an unspaced script, which may or may not be a word.
    Pair,
    /// Written with a capital inside a sentence.
    Proper,
    Number,
    /// A code span or an identifier.
    Name,
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub kind: TermKind,
    pub sentences: u32,
    pub entries: u32,
    last_entry: u32,
    last_sentence: u32,
    /// An index into `Census::words`, or 0 until it is first needed.
    word: u32,
}

/// What a sentence looks like, apart from what it is about.
#[derive(Clone, Copy, Debug, Default)]
pub struct SentenceShape {
    pub cues: Cues,
    /// A hash of its words that have a sign. Sentences that share it do not conflict, so need no closer reading.
    pub signs: u32,
    pub words: u16,
    /// Words outside code spans and paths.
    pub prose_words: u16,
    pub terms: u16,
    pub names: u16,
    pub propers: u16,
    pub numbers: u16,
    /// Words in capitals, as in `NEVER`.
    pub shouts: u16,
}

impl SentenceShape {
    /// Written As A Heading Is.
    pub fn is_title_case(&self) -> bool {
        self.propers * 5 >= self.prose_words * 2 && !self.cues.any(Cues::VERB | Cues::RULE | Cues::SPEAKER)
    }
}

/// How often each term is used.
pub struct Census {
    pub vocabulary: Vocabulary,
    pub usage: Vec<Usage>,
    language: Language,
    words: Vec<WordEvidence>,
    sentences: u32,
}

const LONGEST_NAME: usize = 80;
/// A short text says little about which words are common, so it is treated as part of one with this many more sentences.
const UNSEEN_SENTENCES: f32 = 50.0;

struct Scan<'a> {
    shape: SentenceShape,
    evidence: Evidence,
    terms: &'a mut Vec<Term>,
    entry: u32,
    /// The next term is what a negation or a fault applies to.
    after_sign: bool,
    in_code: bool,
    /// The next word begins a clause, so a capital says nothing.
    at_start: bool,
}

impl Census {
    pub fn new(language: Language) -> Self {
        let vocabulary = Vocabulary::new(language, Some(&cues::INDEX));
        Self { vocabulary, usage: Vec::new(), language, words: vec![WordEvidence::default()], sentences: 0 }
    }

    #[inline(always)]
    fn usage(&mut self, term: Term) -> &mut Usage {
        if self.usage.len() <= term as usize {
            self.usage.resize(term as usize + 1, Usage::default());
        }
        &mut self.usage[term as usize]
    }

    #[inline(always)]
    fn evidence(&mut self, term: Term, word: Word) -> &WordEvidence {
        if self.usage(term).word == 0 {
            self.learn(term, word);
        }
        &self.words[self.usage[term as usize].word as usize]
    }

    #[cold]
    fn learn(&mut self, term: Term, word: Word) {
        let (mut evidence, stem) = (WordEvidence::default(), self.language.stem(word.text));
        evidence.anywhere.0.add("word", &stem, 1.0);
        evidence.first.0.add("first", &stem, 1.0);
        evidence.in_subject.0.add("under", &stem, 1.0);
        self.usage[term as usize].word = self.words.len() as u32;
        self.words.push(evidence);
    }

    /// Appends the terms of a subject to `terms`. They do not count as uses.
    pub fn scan_subject(&mut self, text: &str, terms: &mut Vec<Term>) -> Evidence {
        let (mut evidence, mut words) = (Evidence::default(), 0.0_f32);
        let mut read = |word: Word| {
            let lexeme = self.vocabulary.look_up(word);
            self.usage(lexeme.term);
            terms.extend((!lexeme.is_light).then_some(lexeme.term));
            if matches!(word.form, WordForm::Plain | WordForm::Pair) {
                evidence.0.include(&self.evidence(lexeme.term, word).in_subject.0, 1.0);
                words += 1.0;
            }
        };
        for word in words::scan(text) {
            match word.form {
                WordForm::Run => word.characters().filter_map(|(_, pair)| pair).for_each(&mut read),
                _ => read(word),
            }
        }
        let mut scaled = Evidence::default();
        scaled.0.include(&evidence.0, words.max(1.0).sqrt().recip());
        scaled
    }

    /// Appends the distinct terms of `text` to `terms`, in order. The text must be shorter than 64 KiB.
    pub fn scan(&mut self, text: &str, entry: u32, terms: &mut Vec<Term>) -> (SentenceShape, Evidence) {
        self.sentences += 1;
        let (shape, evidence) = Default::default();
        let mut scan = Scan { shape, evidence, terms, entry, after_sign: false, in_code: false, at_start: true };
        let (mut previous, mut unspaced) = (0..0, 0);
        for word in words::scan(text) {
            for at in (previous.end..word.start).filter(|&at| text.as_bytes()[at] != b' ') {
                match text.as_bytes()[at..] {
                    [b'`', ..] => self.backtick(&text[at + 1..], &mut scan),
                    // The last is an em dash.
                    [b':' | b'.' | b'!' | b'?', ..] | [0xe2, 0x80, 0x94, ..] => scan.at_start = true,
                    _ => {}
                }
            }
            if word.form == WordForm::Run {
                for (character, pair) in word.characters() {
                    unspaced += 1;
                    let term = self.vocabulary.look_up(character).term;
                    scan.evidence.0.include(&self.evidence(term, character).anywhere.0, 0.5);
                    let Some((pair, lexeme)) = pair.map(|pair| (pair, self.vocabulary.look_up(pair))) else { continue };
                    scan.evidence.0.include(&self.evidence(lexeme.term, pair).anywhere.0, 1.0);
                    if !lexeme.is_light {
                        self.count(lexeme.term, TermKind::Pair, &mut scan);
                    }
                }
            } else {
                self.word(word, text, previous.start, &mut scan);
            }
            (previous, scan.at_start) = (word.start..word.end(), false);
        }
        if unspaced > 0 {
            scan.shape.words += u16::div_ceil(unspaced, 2);
            scan.shape.prose_words += u16::div_ceil(unspaced, 2);
            scan.shape.cues |= Cues::VERB;
            for (offset, cues) in Cues::within(text) {
                scan.shape.cues |= cues;
                if cues.any(Cues::NEGATION) {
                    scan.note_sign(offset);
                }
            }
        }
        // A long sentence has more words to speak for it and against it, but is not that much surer.
        let mut evidence = Evidence::default();
        evidence.0.include(&scan.evidence.0, f32::from(scan.shape.words.max(1)).sqrt().recip());
        (scan.shape, evidence)
    }

    /// A span that is one identifier is left to `word`, so that it is the same name with or without backticks.
    fn backtick(&mut self, rest: &str, scan: &mut Scan) {
        scan.in_code = !scan.in_code;
        let length = rest.bytes().take(LONGEST_NAME).take_while(|_| scan.in_code).position(|byte| byte == b'`');
        let span = &rest[..length.unwrap_or(0)];
        let is_one_word = || span.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if span.len() >= 3 && !span.contains(' ') && !(is_one_word() && words::is_identifier(span)) {
            let term = self.vocabulary.name(span);
            self.count(term, TermKind::Name, scan);
        }
    }

    /// `previous` is where the word before it starts in `text`.
    fn word(&mut self, word: Word, text: &str, previous: usize, scan: &mut Scan) {
        let (lexeme, in_code) = (self.vocabulary.look_up(word), scan.in_code);
        let mut cues = Cues::from_bits_retain(lexeme.listed);
        let kind = match word.form {
            _ if word.text.as_bytes()[0].is_ascii_digit() => TermKind::Number,
            WordForm::Identifier => TermKind::Name,
            _ => TermKind::Word,
        };
        if kind != TermKind::Word || (word.text.len() > 1 && !lexeme.is_light && !cues.any(Cues::PLEASANTRY)) {
            self.count(lexeme.term, kind, scan);
            if kind == TermKind::Word && !scan.at_start && !in_code && word.text.starts_with(char::is_uppercase) {
                scan.shape.propers += 1;
                self.usage[lexeme.term as usize].kind = TermKind::Proper;
            }
        }
        if lexeme.sign != Sign::Plain {
            scan.note_sign(lexeme.sign);
            scan.after_sign |= !matches!(lexeme.sign, Sign::Opposite(_));
        }
        if !in_code {
            if cues.any(Cues::ENDS_PHRASE) {
                cues |= Cues::of(&text[previous..word.end()]);
            }
            scan.shape.cues |= cues;
            if kind == TermKind::Word {
                let evidence = self.evidence(lexeme.term, word);
                scan.evidence.0.include(&evidence.anywhere.0, 1.0);
                if scan.at_start {
                    scan.evidence.0.include(&evidence.first.0, 1.0);
                }
                let is_shouted =
                    lexeme.is_light && word.text.len() > 1 && word.text.bytes().all(|byte| byte.is_ascii_uppercase());
                scan.shape.shouts += u16::from(is_shouted);
                if word.text.len() > 4 && word.text.ends_with("ed") {
                    scan.evidence.0.add("past", if scan.shape.words == 0 { "first" } else { "later" }, 1.0);
                }
            }
        }
        let joint = text.as_bytes()[..word.start].last();
        scan.shape.prose_words += u16::from(!in_code && !matches!(joint, Some(b'/' | b'.')));
        scan.shape.words += 1;
    }

    #[inline(always)]
    fn count(&mut self, term: Term, kind: TermKind, scan: &mut Scan) {
        if std::mem::take(&mut scan.after_sign) {
            scan.note_sign(self.vocabulary.stem_key(term));
        }
        let sentence = self.sentences;
        let usage = self.usage(term);
        if usage.last_sentence == sentence {
            return;
        }
        if usage.sentences == 0 {
            (usage.kind, usage.last_entry) = (kind, u32::MAX);
        }
        usage.sentences += 1;
        usage.entries += u32::from(usage.last_entry != scan.entry);
        (usage.last_sentence, usage.last_entry) = (sentence, scan.entry);
        scan.shape.terms += 1;
        scan.shape.names += u16::from(usage.kind == TermKind::Name);
        scan.shape.numbers += u16::from(usage.kind == TermKind::Number);
        scan.terms.push(term);
    }

    /// Counts in a census of later entries, and returns the number that each of its terms has here.
    pub fn absorb(&mut self, later: &Self) -> Vec<Term> {
        let terms = self.vocabulary.absorb(&later.vocabulary);
        for (&term, more) in terms.iter().zip(&later.usage) {
            let usage = self.usage(term);
            if usage.sentences == 0 || more.kind == TermKind::Proper {
                usage.kind = more.kind;
            }
            usage.sentences += more.sentences;
            usage.entries += more.entries;
        }
        self.sentences += later.sentences;
        terms
    }

    /// How rare each term is here, from near 0 (in every sentence) to 1 (in one).
    pub fn rarities(&self) -> Vec<f32> {
        let total = self.sentences as f32 + UNSEEN_SENTENCES;
        self.usage.iter().map(|usage| (total / usage.sentences.max(1) as f32).ln() / total.ln()).collect()
    }
}

impl Scan<'_> {
    fn note_sign(&mut self, part: impl Hash) {
        self.shape.signs = FxBuildHasher.hash_one((self.shape.signs, 1, part)) as u32;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scanned(texts: [&str; 2]) -> [(SentenceShape, Vec<Term>); 2] {
        let mut census = Census::new(Language::default());
        texts.map(|text| {
            let mut terms = Vec::new();
            (census.scan(text, 0, &mut terms).0, terms)
        })
    }

    #[test]
    fn spellings_of_one_word_are_one_term() {
        let [(_, first), (_, second)] = scanned(["Caching the `row_count` queries", "cached row_count query"]);
        assert_eq!((first.len(), first), (3, second));
    }

    #[test]
    fn cues_are_found_in_prose_but_not_in_code() {
        let [(prose, _), (code, _)] = scanned(["It’s no longer 1.5 in Lisbon", "Run `never --must`"]);
        assert!(prose.cues.any(Cues::CORRECTION) && !code.cues.any(Cues::RULE));
        assert_eq!((prose.numbers, prose.propers), (1, 1));
    }

    #[test]
    fn chinese_and_japanese_are_read_in_pairs() {
        let [(chinese, first), (japanese, second)] = scanned(["必须先备份", "設定を変更した"]);
        assert!(chinese.cues.any(Cues::RULE) && japanese.cues.any(Cues::CHANGE));
        assert_eq!((first.len(), second.len()), (4, 2));
    }
}
