//! One scan of a sentence: its terms, as small numbers, and its shape.

use rustc_hash::FxHashMap;

use super::lexicon::{self, Cues, HASH_START, hash_step};

pub type Term = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// Two Chinese or Japanese characters, which may or may not be a word.
    Pair,
    /// Written with a capital inside a sentence.
    Proper,
    Number,
    /// A code span or an identifier.
    Name,
}

#[derive(Clone, Copy)]
pub struct Usage {
    pub kind: Kind,
    pub sentences: u32,
    pub entries: u32,
    pub last_entry: u32,
    last_sentence: u32,
}

/// What a sentence looks like, apart from what it is about.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape {
    pub cues: Cues,
    /// The cues of the first word.
    pub opening: Cues,
    /// The first term after a negation.
    pub negated: Option<Term>,
    pub words: u16,
    /// Words outside code spans and paths.
    pub prose_words: u16,
    pub terms: u16,
    pub names: u16,
    pub propers: u16,
    pub numbers: u16,
    pub status_words: u16,
    pub pleasantries: u16,
    /// Words that follow a slash.
    pub path_parts: u16,
    pub past_tense: bool,
}

impl Shape {
    /// It has a verb that we know, or gives an order.
    pub fn is_statement(&self) -> bool {
        self.cues.any(Cues::VERB | Cues::RULE | Cues::TRAP) || self.opening.any(Cues::ORDER) || self.past_tense
    }

    /// Written As A Heading Is.
    pub fn is_title_case(&self) -> bool {
        self.propers * 5 >= self.prose_words * 2 && !self.cues.any(Cues::VERB | Cues::RULE | Cues::SPEAKER)
    }
}

#[derive(Default)]
pub struct Vocabulary {
    spellings: FxHashMap<u64, (Option<Term>, Cues)>,
    stems: FxHashMap<u64, Term>,
    pub usage: Vec<Usage>,
    sentences: u32,
}

/// Chinese characters and katakana, which are read in overlapping pairs.
pub fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{30a1}'..='\u{30fa}' | 'ー' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}')
}

pub fn is_unspaced(c: char) -> bool {
    is_ideograph(c) || matches!(c, '\u{3041}'..='\u{309f}' | '\u{0e01}'..='\u{0e5b}')
}

const LONGEST_NAME: usize = 80;

struct Scan<'a> {
    shape: Shape,
    terms: &'a mut Vec<Term>,
    entry: u32,
    after_negation: bool,
    previous_word: u64,
    /// The next word begins a clause, so a capital says nothing.
    at_start: bool,
}

impl Vocabulary {
    /// Appends the distinct terms of `text` to `terms`, in order. The text must be shorter than 64 KiB.
    pub fn scan(&mut self, text: &str, entry: u32, terms: &mut Vec<Term>) -> Shape {
        self.sentences += 1;
        let shape = Shape::default();
        let mut scan = Scan { shape, terms, entry, after_negation: false, previous_word: 0, at_start: true };
        let (bytes, mut at) = (text.as_bytes(), 0);
        let (mut in_code, mut previous_character, mut unspaced) = (false, None, 0_u16);
        while let Some(&byte) = bytes.get(at) {
            let c = if byte.is_ascii() { char::from(byte) } else { text[at..].chars().next().unwrap_or(' ') };
            let before = previous_character.take();
            if !byte.is_ascii() && is_unspaced(c) {
                unspaced = unspaced.saturating_add(1);
                if !matches!(c, '\u{3041}'..='\u{309f}' | '的' | '了' | '是' | '在' | '和' | '我' | '你') {
                    previous_character = Some(c);
                    if let Some(before) = before {
                        let term = self.intern(hash_step(hash_step(HASH_START, before.into()), c.into()), Kind::Pair);
                        self.count(term, &mut scan);
                    }
                }
                scan.at_start = false;
            } else if c.is_alphanumeric() || c == '_' {
                let joint = at.checked_sub(1).map(|before| bytes[before]);
                scan.shape.path_parts += u16::from(joint == Some(b'/'));
                scan.shape.prose_words += u16::from(!in_code && !matches!(joint, Some(b'/' | b'.')));
                at += self.word(&text[at..], in_code, &mut scan);
                continue;
            } else if c == '`' {
                in_code = !in_code;
                if in_code {
                    self.code_span(&text[at + 1..], &mut scan);
                }
            } else if matches!(c, ':' | '.' | '!' | '?' | '—') {
                scan.at_start = true;
            }
            at += c.len_utf8();
        }
        if unspaced > 0 {
            scan.shape.words += unspaced.div_ceil(2);
            scan.shape.prose_words += unspaced.div_ceil(2);
            scan.shape.cues |= Cues::VERB;
            for (offset, cues) in lexicon::unspaced_cues(text) {
                scan.note(cues, offset == 0);
            }
        }
        scan.shape
    }

    /// A span that is one identifier is left to `word`, so that it is the same name with or without backticks.
    fn code_span(&mut self, rest: &str, scan: &mut Scan) {
        let Some(length) = rest.bytes().take(LONGEST_NAME).position(|byte| byte == b'`') else { return };
        let span = &rest[..length];
        let is_one_word = span.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if length >= 3 && !span.contains(' ') && !(is_one_word && is_identifier(span)) {
            let term = self.intern(span.bytes().fold(1, |hash, byte| hash_step(hash, byte.into())), Kind::Name);
            self.count(term, scan);
        }
    }

    /// Reads the word that `rest` starts with, and returns its length.
    fn word(&mut self, rest: &str, in_code: bool, scan: &mut Scan) -> usize {
        let (length, hash, is_plain) = measure(rest);
        let word = &rest[..length];
        let is_name = !is_plain && is_identifier(word);
        let is_number = word.as_bytes()[0].is_ascii_digit();
        let (term, mut cues) = if is_name || is_number {
            (Some(self.intern(!hash, if is_number { Kind::Number } else { Kind::Name })), Cues::default())
        } else if let Some(&known) = self.spellings.get(&hash) {
            known
        } else {
            let cues = lexicon::cues(hash);
            let says_something = length > 1 && !cues.any(Cues::EMPTY | Cues::PLEASANTRY);
            let term = says_something.then(|| self.intern(lexicon::hash(stem(word)), Kind::Word));
            self.spellings.insert(hash, (term, cues));
            (term, cues)
        };
        if cues.any(Cues::ENDS_PHRASE) {
            cues |= lexicon::cues(lexicon::phrase(scan.previous_word, hash));
        }
        if let Some(term) = term {
            let is_capital = word.starts_with(char::is_uppercase) && !is_name;
            if is_capital && !scan.at_start && !in_code {
                scan.shape.propers += 1;
                self.usage[term as usize].kind = Kind::Proper;
            }
            self.count(term, scan);
        }
        if !in_code {
            let is_past = length > 4 && word.ends_with("ed") && !word.ends_with("eed");
            scan.note(if is_past { cues | Cues::WORK } else { cues }, scan.shape.words == 0);
            scan.shape.past_tense |= is_past;
        }
        scan.shape.words += 1;
        (scan.previous_word, scan.at_start) = (hash, false);
        length
    }

    fn intern(&mut self, hash: u64, kind: Kind) -> Term {
        *self.stems.entry(hash).or_insert_with(|| {
            self.usage.push(Usage { kind, sentences: 0, entries: 0, last_entry: u32::MAX, last_sentence: 0 });
            (self.usage.len() - 1) as Term
        })
    }

    fn count(&mut self, term: Term, scan: &mut Scan) {
        if std::mem::take(&mut scan.after_negation) {
            scan.shape.negated.get_or_insert(term);
        }
        let usage = &mut self.usage[term as usize];
        if usage.last_sentence == self.sentences {
            return;
        }
        usage.sentences += 1;
        usage.entries += u32::from(usage.last_entry != scan.entry);
        (usage.last_sentence, usage.last_entry) = (self.sentences, scan.entry);
        scan.shape.terms += 1;
        scan.shape.names += u16::from(usage.kind == Kind::Name);
        scan.shape.numbers += u16::from(usage.kind == Kind::Number);
        scan.terms.push(term);
    }

    /// How rare each term is here, from near 0 (in every sentence) to 1 (in one).
    pub fn rarities(&self) -> Vec<f32> {
        // A short text says little about which words are common, so it is treated as part of a longer one.
        let total = self.sentences as f32 + 50.0;
        self.usage.iter().map(|usage| (total / usage.sentences.max(1) as f32).ln() / total.ln()).collect()
    }
}

impl Scan<'_> {
    fn note(&mut self, cues: Cues, is_first: bool) {
        self.shape.cues |= cues;
        if is_first {
            self.shape.opening |= cues;
        }
        self.after_negation |= cues.any(Cues::NEGATION);
        self.shape.status_words += u16::from(cues.any(Cues::STATUS));
        self.shape.pleasantries += u16::from(cues.any(Cues::PLEASANTRY));
    }
}

/// The length and hash of the word that `text` starts with, and whether it is all small letters after the first.
fn measure(text: &str) -> (usize, u64, bool) {
    let bytes = text.as_bytes();
    let (mut at, mut hash, mut is_plain) = (0, HASH_START, true);
    while let Some(&byte) = bytes.get(at) {
        let follows = |test: fn(&u8) -> bool, width: usize| bytes.get(at + width).is_some_and(test);
        if byte.is_ascii_lowercase() {
            hash = hash_step(hash, byte.into());
        } else if byte.is_ascii_alphanumeric() || byte == b'_' {
            hash = hash_step(hash, byte.to_ascii_lowercase().into());
            is_plain &= at == 0;
        } else if matches!(byte, b'.' | b',') && bytes[0].is_ascii_digit() && follows(u8::is_ascii_digit, 1) {
            hash = hash_step(hash, byte.into());
        } else if byte.is_ascii() {
            if byte != b'\'' || !follows(u8::is_ascii_lowercase, 1) {
                break;
            }
        } else {
            let c = text[at..].chars().next().unwrap_or(' ');
            if c.is_alphanumeric() && !is_unspaced(c) {
                hash = c.to_lowercase().fold(hash, |hash, c| hash_step(hash, c.into()));
            } else if c != '’' || !follows(u8::is_ascii_lowercase, c.len_utf8()) {
                break;
            }
            at += c.len_utf8() - 1;
        }
        at += 1;
    }
    (at, hash, is_plain)
}

/// `snake_case`, `camelCase` or `PascalCase`.
pub fn is_identifier(word: &str) -> bool {
    let has_hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    word.len() > 2 && (word.trim_matches('_').contains('_') || word.as_bytes().windows(2).any(has_hump))
}

/// Enough to make `cache`, `caches`, `cached` and `caching` one term.
pub fn stem(word: &str) -> &str {
    let word = word.split(['\'', '’']).next().unwrap_or(word);
    let strip = |ending: &&str| word.strip_suffix(ending).filter(|rest| rest.len() >= 3 && !word.ends_with("ss"));
    ["ing", "ies", "ied", "es", "ed", "s", "e", "y"].iter().find_map(strip).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scanned(texts: [&str; 2]) -> [(Shape, Vec<Term>); 2] {
        let mut vocabulary = Vocabulary::default();
        texts.map(|text| {
            let mut terms = Vec::new();
            (vocabulary.scan(text, 0, &mut terms), terms)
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
        assert!(prose.cues.any(Cues::CORRECTION) && prose.opening.any(Cues::LEANS) && !code.cues.any(Cues::RULE));
        assert_eq!((prose.numbers, prose.propers), (1, 1));
    }

    #[test]
    fn chinese_and_japanese_are_read_in_pairs() {
        let [(chinese, first), (japanese, second)] = scanned(["必须先备份", "設定を変更した"]);
        assert!(chinese.cues.any(Cues::RULE) && japanese.cues.any(Cues::CHANGE));
        assert_eq!((first.len(), second.len()), (4, 2));
    }
}
