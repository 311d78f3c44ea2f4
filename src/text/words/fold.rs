//! Scripts, and the spellings that count as one word.

use std::borrow::Cow;

use unicode_normalization::{IsNormalized, UnicodeNormalization, char::decompose_compatible, is_nfc_quick};

/// Chinese, Japanese and Thai, which have no spaces, and Korean, which writes its particles onto the word.
#[inline]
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

/// A letter or a digit of a script whose words have spaces between them.
pub fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() && !is_unspaced(c)
}

pub fn is_boundary(text: &str, at: usize) -> bool {
    !(text[..at].ends_with(is_in_word) && text[at..].starts_with(is_in_word))
}

/// The text in normal form C, since macOS and some editors write a letter and its marks apart.
pub fn composed(text: &str) -> Cow<'_, str> {
    let is_composed = text.is_ascii() || is_nfc_quick(text.chars().filter(|c| !c.is_ascii())) == IsNormalized::Yes;
    if is_composed { text.into() } else { text.nfc().collect() }
}

/// Without case, accents, full-width forms, curly apostrophes, or the underscores of `row_count`.
pub fn fold(word: &str) -> String {
    if word.is_ascii() && !word.as_bytes().contains(&b'_') {
        return word.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(word.len());
    word.chars().for_each(|c| fold_character(c, |c| folded.push(c)));
    folded
}

/// A hash of the folded word.
pub fn key(word: &str) -> u64 {
    let mut hash = HASH_START;
    for (at, byte) in word.bytes().enumerate() {
        if byte.is_ascii_lowercase() {
            hash = hash_step(hash, byte.into());
        } else if byte.is_ascii() && byte != b'_' {
            hash = hash_step(hash, byte.to_ascii_lowercase().into());
        } else {
            word[at..].chars().for_each(|c| fold_character(c, |c| hash = hash_step(hash, c.into())));
            break;
        }
    }
    hash
}

#[inline]
fn fold_character(c: char, mut emit: impl FnMut(char)) {
    match c {
        '_' => {}
        ..='\x7f' => emit(c.to_ascii_lowercase()),
        // Hangul stays in syllables, and Chinese characters have no other form.
        '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' => emit(c),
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
                // Accents. The marks of other scripts are vowels, or make another letter.
                '\u{300}'..='\u{36f}' => {}
                _ => emit(small),
            })
        }),
    }
}

/// `it` for `it's`. The tokenizer keeps an apostrophe only before one or two letters.
#[inline]
pub fn uncontracted(word: &str) -> &str {
    let ending = match word.as_bytes() {
        [.., b'\'', _] => 2,
        [.., b'\'', _, _] => 3,
        // The three bytes of a curly one.
        [.., 0xe2, 0x80, 0x99, _] => 4,
        [.., 0xe2, 0x80, 0x99, _, _] => 5,
        _ => 0,
    };
    &word[..word.len() - ending]
}

pub const HASH_START: u64 = 0xcbf2_9ce4_8422_2325;

/// FNV-1a, so that a word is hashed while it is read.
#[inline]
pub fn hash_step(hash: u64, unit: u32) -> u64 {
    (hash ^ u64::from(unit)).wrapping_mul(0x0100_0000_01b3)
}
