//! Scripts, and the spellings that count as one word.

use std::borrow::Cow;

use unicode_normalization::{IsNormalized, UnicodeNormalization, char::decompose_compatible, is_nfc_quick};

/// Chinese, Japanese and Thai, which have no spaces, and Korean, which writes its particles onto the word.
pub fn is_unspaced(c: char) -> bool {
    c >= '\u{0e01}'
        && (is_hiragana(c)
            || is_hangul(c)
            || matches!(c, '\u{0e01}'..='\u{0e5b}' | 'ァ'..='ヺ' | 'ー' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}'))
}

/// The script in which Japanese writes mostly its grammar.
pub fn is_hiragana(c: char) -> bool {
    matches!(c, '\u{3041}'..='\u{309f}')
}

pub fn is_hangul(c: char) -> bool {
    matches!(c, '\u{1100}'..='\u{11ff}' | '\u{ac00}'..='\u{d7a3}')
}

/// Only these marks are folded away. Those of other scripts are vowels, or make another letter.
pub fn is_accent(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}')
}

/// The text in normal form C, since macOS and some editors write a letter and its marks apart.
pub fn composed(text: &str) -> Cow<'_, str> {
    let is_composed = text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes;
    if is_composed { text.into() } else { text.nfc().collect() }
}

/// Without case, accents, full-width forms, curly apostrophes, or the marks inside `row_count` and `1,200`.
pub fn fold(word: &str) -> String {
    let mut folded = String::with_capacity(word.len());
    each_folded(word, |c| folded.push(c));
    folded
}

/// A hash of the folded word.
pub fn key(word: &str) -> u64 {
    let mut hash = HASH_START;
    each_folded(word, |c| hash = hash_step(hash, c.into()));
    hash
}

fn each_folded(word: &str, mut emit: impl FnMut(char)) {
    let is_number = word.as_bytes().first().is_some_and(u8::is_ascii_digit);
    for c in word.chars() {
        match c {
            '_' => {}
            ',' if is_number => {}
            ..='\x7f' => emit(c.to_ascii_lowercase()),
            _ => decompose_compatible(c, |part| {
                part.to_lowercase().for_each(|small| match small {
                    'ß' => "ss".chars().for_each(&mut emit),
                    // Unicode gives these no plain form.
                    'ø' => emit('o'),
                    'ł' => emit('l'),
                    'đ' => emit('d'),
                    'ı' => emit('i'),
                    'ς' => emit('σ'),
                    '’' => emit('\''),
                    _ if is_accent(small) => {}
                    _ => emit(small),
                })
            }),
        }
    }
}

/// `it` for `it's`.
pub fn uncontracted(word: &str) -> &str {
    // Looking at bytes first spares most words the slower search.
    let may_have = word.bytes().any(|byte| byte == b'\'' || byte == "’".as_bytes()[0]);
    may_have.then(|| word.split(['\'', '’']).next()).flatten().unwrap_or(word)
}

pub const HASH_START: u64 = 0xcbf2_9ce4_8422_2325;

/// FNV-1a, so that a word is hashed while it is read.
pub fn hash_step(hash: u64, unit: u32) -> u64 {
    (hash ^ u64::from(unit)).wrapping_mul(0x0100_0000_01b3)
}
