//! Words as search sees them: every one in order, with identifiers also in parts and unspaced scripts in pairs.

use rust_stemmers::{Algorithm, Stemmer};

use super::lexicon;
use crate::rank::{is_identifier, is_unspaced};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Word,
    /// Its parts follow it.
    Identifier,
    Part,
    Character,
    /// A character with the one before it.
    Pair,
}

/// Korean has spaces, but its particles are written onto the word.
fn is_read_in_pairs(c: char) -> bool {
    is_unspaced(c) || matches!(c, '\u{ac00}'..='\u{d7a3}')
}

pub fn scan<'a>(text: &'a str, mut each: impl FnMut(&'a str, Form)) {
    let (bytes, mut at, mut pair_start) = (text.as_bytes(), 0, None);
    while let Some(&byte) = bytes.get(at) {
        let before = pair_start.take();
        if byte.is_ascii() && !byte.is_ascii_alphanumeric() {
            at += 1;
            continue;
        }
        let rest = &text[at..];
        let (length, is_plain) = word_length(rest);
        if length == 0 {
            let c = rest.chars().next().unwrap_or(' ');
            let end = at + c.len_utf8();
            if is_read_in_pairs(c) {
                if let Some(start) = before {
                    each(&text[start..end], Form::Pair);
                }
                each(&text[at..end], Form::Character);
                pair_start = Some(at);
            }
            at = end;
            continue;
        }
        let word = &rest[..length];
        if !is_plain && is_identifier(word) {
            each(word, Form::Identifier);
            parts(word, |part| each(part, Form::Part));
        } else {
            each(if is_plain { word } else { word.trim_end_matches('_') }, Form::Word);
        }
        at += length;
    }
}

/// Also whether the word is small letters and digits after its first. `1.25` is one word.
fn word_length(text: &str) -> (usize, bool) {
    let (bytes, mut at, mut is_plain) = (text.as_bytes(), 0, true);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'a'..=b'z' | b'0'..=b'9' => at += 1,
            b'A'..=b'Z' | b'_' => (is_plain, at) = (is_plain && at == 0, at + 1),
            b'.' if bytes[0].is_ascii_digit() && bytes.get(at + 1).is_some_and(u8::is_ascii_digit) => at += 1,
            0..=127 => break,
            _ => match text[at..].chars().next().filter(|&c| c.is_alphanumeric() && !is_read_in_pairs(c)) {
                Some(c) => at += c.len_utf8(),
                None => break,
            },
        }
    }
    (at, is_plain)
}

/// `parseHTTPReply_v2` as `parse`, `HTTP`, `Reply`, `v2`.
fn parts<'a>(identifier: &'a str, mut each: impl FnMut(&'a str)) {
    for piece in identifier.split('_').filter(|piece| !piece.is_empty()) {
        let (bytes, mut start) = (piece.as_bytes(), 0);
        for at in 1..bytes.len() {
            let opens_word = || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            if bytes[at].is_ascii_uppercase() && (!bytes[at - 1].is_ascii_uppercase() || opens_word()) {
                each(&piece[std::mem::replace(&mut start, at)..at]);
            }
        }
        each(&piece[start..]);
    }
}

/// Without case, underscores, the common accents or full-width forms.
pub fn folded(word: &str) -> String {
    let plain = |c| match c {
        'à'..='å' => 'a',
        'ç' => 'c',
        'è'..='ë' => 'e',
        'ì'..='ï' => 'i',
        'ñ' => 'n',
        'ò'..='ö' | 'ø' => 'o',
        'ù'..='ü' => 'u',
        '\u{ff10}'..='\u{ff5a}' => char::from((c as u32 - 0xfee0) as u8),
        _ => c,
    };
    word.chars().filter(|&c| c != '_').flat_map(char::to_lowercase).map(plain).collect()
}

/// What all forms of a folded word have in common.
pub fn stem(folded: &str) -> String {
    Stemmer::create(Algorithm::English).stem(lexicon::regular(folded)).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_are_whole_and_split_and_unspaced_text_is_paired() {
        let mut found = Vec::new();
        scan("`parseHTTPReply_v2` _v1_ 1.25. 用Rust备份", |word, _| found.push(word));
        let wanted = "parseHTTPReply_v2 parse HTTP Reply v2 v1 1.25 用 Rust 备 备份 份";
        assert_eq!(found.join(" "), wanted);
    }

    #[test]
    fn forms_of_a_word_share_a_stem() {
        for [one, other] in [["Bought", "buying"], ["children", "child"], ["Cafés", "cafe"], ["rowCount", "ROW_COUNT"]]
        {
            assert_eq!(stem(&folded(one)), stem(&folded(other)));
        }
    }
}
