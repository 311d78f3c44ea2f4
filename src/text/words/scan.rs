//! The tokenizer.

use unicode_normalization::char::is_combining_mark;

use super::fold::{HASH_START, hash_step, is_in_word, is_unspaced};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordForm {
    Plain,
    /// It starts with a digit. `1.25` and `1,200` are one word each.
    Number,
    Identifier,
    /// Of an identifier, or of a number with commas.
    Part,
    /// A run of an unspaced script, which may be any number of words.
    Run,
    /// Of a run.
    Character,
    /// Two characters of a run, which may or may not be a word.
    Pair,
}

#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub text: &'a str,
    pub start: usize,
    pub form: WordForm,
    hash: u64,
}

/// The words, numbers, identifiers and runs of a text, in order.
pub fn scan(text: &str) -> impl Iterator<Item = Word<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || word_from(text, at).inspect(|word| at = word.end()))
}

#[inline(always)]
fn word_from(text: &str, mut at: usize) -> Option<Word<'_>> {
    loop {
        match *text.as_bytes().get(at)? {
            byte if byte.is_ascii_alphanumeric() => return Some(spaced(text, at)),
            ..0x80 => at += 1,
            _ => match text[at..].chars().next()? {
                c if is_unspaced(c) => {
                    return Some(Word::new(text[at..].split(|c| !is_unspaced(c)).next()?, at, WordForm::Run));
                }
                c if c.is_alphanumeric() => return Some(spaced(text, at)),
                c => at += c.len_utf8(),
            },
        }
    }
}

/// As [`scan`], with each identifier followed by its parts, and each run as its characters and pairs.
pub fn scan_with_parts<'a>(text: &'a str, mut each: impl FnMut(Word<'a>)) {
    for word in scan(text) {
        match word.form {
            WordForm::Identifier => std::iter::once(word).chain(word.parts()).for_each(&mut each),
            WordForm::Run => {
                word.characters().flat_map(|(own, pair)| pair.into_iter().chain([own])).for_each(&mut each)
            }
            // `80,443` may be a list.
            WordForm::Number if word.text.contains(',') => {
                each(word);
                word.text.split(',').fold(word.start, |start, group| {
                    each(Word::new(group, start, WordForm::Part));
                    start + group.len() + 1
                });
            }
            _ => each(word),
        }
    }
}

/// The word at `start`. Most are plain letters, and take no more than this loop.
#[inline(always)]
fn spaced(text: &str, start: usize) -> Word<'_> {
    let bytes = text.as_bytes();
    let (mut at, mut hash) = (start + 1, hash_step(HASH_START, (bytes[start] | b' ').into()));
    while let Some(&byte @ b'a'..=b'z') = bytes.get(at) {
        (hash, at) = (hash_step(hash, byte.into()), at + 1);
    }
    let may_go_on = matches!(bytes.get(at), Some(b'0'..=b'9' | b'A'..=b'Z' | b'_' | b'\'' | 0x80..));
    if may_go_on || !bytes[start].is_ascii_alphabetic() {
        return any_spaced(&text[start..], start);
    }
    Word { text: &text[start..at], start, form: WordForm::Plain, hash }
}

fn any_spaced(text: &str, start: usize) -> Word<'_> {
    let bytes = text.as_bytes();
    let is_number = bytes[0].is_ascii_digit();
    let (mut at, mut hash, mut is_plain) = (0, HASH_START, true);
    while let Some(&byte) = bytes.get(at) {
        let c = if byte.is_ascii() { char::from(byte) } else { text[at..].chars().next().unwrap_or(' ') };
        match c {
            'a'..='z' | '0'..='9' => {}
            'A'..='Z' | '_' => is_plain &= at == 0,
            '.' if is_number && bytes.get(at + 1).is_some_and(u8::is_ascii_digit) => {}
            ',' if is_number && groups_digits(text, at) => {}
            '\'' | '’' if is_contraction(&text[at + c.len_utf8()..]) => {}
            '\u{80}'.. if !is_unspaced(c) && (c.is_alphanumeric() || is_combining_mark(c)) => {}
            _ => break,
        }
        (hash, at) = (hash_step(hash, c.to_ascii_lowercase().into()), at + c.len_utf8());
    }
    let text = if is_plain { &text[..at] } else { text[..at].trim_end_matches('_') };
    let form = match () {
        () if !is_plain && is_identifier(text) => WordForm::Identifier,
        () if is_number => WordForm::Number,
        () => WordForm::Plain,
    };
    Word { text, start, form, hash }
}

/// Whether what follows an apostrophe is an ending, as in `we've`, and not a word, as in `l'agent`.
fn is_contraction(after: &str) -> bool {
    let (ending, rest) = after.split_at(after.bytes().take(3).take_while(u8::is_ascii_alphabetic).count());
    ["s", "t", "d", "m", "re", "ve", "ll"].iter().any(|known| ending.eq_ignore_ascii_case(known))
        && !rest.starts_with(|c| is_in_word(c) || is_combining_mark(c))
}

/// Whether the comma of a number such as `1,500` stands here.
pub fn groups_digits(text: &str, at: usize) -> bool {
    text[at..].starts_with(',')
        && text[..at].ends_with(|c: char| c.is_ascii_digit())
        && text.bytes().skip(at + 1).take_while(u8::is_ascii_digit).count() == 3
}

/// `snake_case`, `camelCase` or `PascalCase`.
pub fn is_identifier(word: &str) -> bool {
    let has_hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    word.len() > 2 && (word.as_bytes().windows(2).any(has_hump) || word.trim_matches('_').contains('_'))
}

impl<'a> Word<'a> {
    fn new(text: &'a str, start: usize, form: WordForm) -> Self {
        let hash = text.chars().fold(HASH_START, |hash, c| hash_step(hash, c.to_ascii_lowercase().into()));
        Self { text, start, form, hash }
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// A hash under which to keep what is known of the word. Only an identifier differs from the same letters.
    pub fn spelling(&self) -> u64 {
        self.hash ^ u64::from(self.form == WordForm::Identifier)
    }

    /// `parseHTTPReply_v2` as `parse`, `HTTP`, `Reply`, `v2`. Any other word is its own one part.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        let (bytes, mut at) = (self.text.as_bytes(), 0);
        let ends_part = move |at: usize| {
            let opens_word = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            bytes[at] == b'_' || (bytes[at].is_ascii_uppercase() && (!bytes[at - 1].is_ascii_uppercase() || opens_word))
        };
        std::iter::from_fn(move || {
            let start = (at..bytes.len()).find(|&at| bytes[at] != b'_')?;
            let is_whole = self.form != WordForm::Identifier;
            at = (start + 1..bytes.len()).find(|&at| !is_whole && ends_part(at)).unwrap_or(bytes.len());
            Some(if is_whole { self } else { Self::new(&self.text[start..at], self.start + start, WordForm::Part) })
        })
    }

    /// Each character of a run, with the pair that it ends.
    pub fn characters(self) -> impl Iterator<Item = (Self, Option<Self>)> {
        let mut before = None;
        self.text.char_indices().map(move |(at, c)| {
            let from = |start: usize, form| Self::new(&self.text[start..at + c.len_utf8()], self.start + start, form);
            (from(at, WordForm::Character), before.replace(at).map(|before| from(before, WordForm::Pair)))
        })
    }
}
