//! The sentence splitter.

use super::bytes::ByteSet;
use super::fold::{is_hangul, is_unspaced};
use super::lists::list;

/// A longer sentence is also cut at a semicolon, if that leaves enough before it.
const LONG_BYTES: usize = 360;
const LEAST_CLAUSE_BYTES: usize = 80;
/// A bracket or a quotation that stays open for longer is taken for a stray mark.
const LONGEST_ASIDE_BYTES: usize = 240;

/// The sentences of a paragraph. No cut falls inside code, brackets or quotation marks that close soon after.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    sentence_spans(text).map(|span| span.trim_end().trim_end_matches([' ', ';', '；']))
}

/// Each sentence with the space after it, so that together they are the text.
pub fn sentence_spans(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let span;
        (span, rest) = rest.split_at(rest.len() - rest[first_length(rest)..].trim_start().len());
        (!span.is_empty()).then_some(span)
    })
}

/// Where best to end a text that must be cut short: after its last line, or else sentence, or else word.
pub fn last_break(text: &str) -> Option<usize> {
    let after = |mark| text.rfind(mark).map(|at| at + 1);
    let sentence = || sentence_spans(text).skip(1).last().map(|last| text.len() - last.len());
    after('\n').or_else(sentence).or_else(|| after(' '))
}

fn first_length(text: &str) -> usize {
    static MARKS: ByteSet = ByteSet::of(b"`(\".!?;\xe3\xef");
    let bytes = text.as_bytes();
    let (mut at, mut semicolon) = (0, None);
    loop {
        at += MARKS.first_in(&bytes[at..]).unwrap_or(bytes.len() - at);
        if let Some(cut) = semicolon.filter(|_| at > LONG_BYTES) {
            return cut;
        }
        let Some(&byte) = bytes.get(at) else { return at };
        at += 1;
        match byte {
            b'`' | b'(' | b'"' => {
                let near = &bytes[at..bytes.len().min(at + LONGEST_ASIDE_BYTES)];
                let length = memchr::memchr(if byte == b'(' { b')' } else { byte }, near).map_or(0, |end| end + 1);
                at += length;
                let ends_inside = byte != b'`' && length > 1 && matches!(bytes[at - 2], b'.' | b'!' | b'?');
                if ends_inside && starts_sentence(&text[at..]) && !text[at + 1..].starts_with(char::is_lowercase) {
                    return at;
                }
            }
            b'.' | b'!' | b'?' if starts_sentence(&text[at..]) && !runs_on(&text[..at - 1], byte, &text[at + 1..]) => {
                return at;
            }
            b';' if at > LEAST_CLAUSE_BYTES && bytes.get(at) == Some(&b' ') && !qualifies(&text[at + 1..]) => {
                semicolon.get_or_insert(at);
            }
            0xef if at > LEAST_CLAUSE_BYTES && text[at - 1..].starts_with('；') => {
                semicolon.get_or_insert(at + 2);
            }
            0xe3 | 0xef if text[at - 1..].starts_with(['。', '！', '？']) => {
                let after = &text[at + 2..];
                if !after.starts_with(['」', '）', '”', '』', ')']) && !qualifies(after) {
                    return at + 2;
                }
            }
            _ => {}
        }
    }
}

fn starts_sentence(after: &str) -> bool {
    let Some(next) = after.strip_prefix([' ', '\n', '\r']) else { return false };
    !next.starts_with(['(', '-', '—', '–', '=', ':', '|', ')', '→']) && !qualifies(next)
}

/// An exception stays with its rule.
fn qualifies(next: &str) -> bool {
    list!("qualifier").opens(next)
}

/// Whether the mark belongs to an abbreviation or to code.
fn runs_on(before: &str, mark: u8, after: &str) -> bool {
    let last_word = before.bytes().rev().take(4).take_while(|byte| byte.is_ascii_alphanumeric()).count();
    let is_doubtful = before.ends_with(' ')
        || (after.starts_with(char::is_lowercase) && last_word < 4 && !before.ends_with(['`', ')']));
    // As in "Art. 13" and "Fig. 2".
    let word = &before[before.len() - last_word..];
    let is_numbered = (2..4).contains(&last_word)
        && word.starts_with(char::is_uppercase)
        && word.ends_with(char::is_lowercase)
        && after.starts_with(|c: char| c.is_ascii_digit());
    is_doubtful || (mark == b'.' && (is_numbered || is_abbreviation(before)))
}

fn is_abbreviation(before: &str) -> bool {
    let start = before.bytes().rev().take(8).take_while(|byte| byte.is_ascii_alphabetic() || *byte == b'.').count();
    let (head, word) = before.split_at(before.len() - start);
    let is_initial = word.len() == 1 && word != "I" && head.ends_with(' ') && word.as_bytes()[0].is_ascii_uppercase();
    let near = &head[head.ceil_char_boundary(head.len().saturating_sub(40))..];
    let follows_name = || near.trim_end().rsplit(' ').next().is_some_and(|name| name.starts_with(char::is_uppercase));
    list!("abbreviation").items().contains(&word)
        || word.ends_with("..")
        || (is_initial && follows_name() && !head.ends_with("Option "))
}

/// Joins a wrapped line to the one before. Chinese and Japanese take no space.
pub fn join(text: &mut String, more: &str) {
    let is_wide =
        |c: char| (is_unspaced(c) && !is_hangul(c)) || matches!(c, '。' | '，' | '、' | '！' | '？' | '：' | '；');
    let is_unbroken = text.ends_with(is_wide) && (more.starts_with(is_wide) || !text.ends_with(is_unspaced));
    if !text.is_empty() && !is_unbroken {
        text.push(' ');
    }
    text.push_str(more);
}

pub fn ends_sentence(text: &str) -> bool {
    text.trim_end().ends_with(['.', '!', '?', '。', '！', '？'])
}

/// Whether the text needs no full stop, as it has one or leads in to something, perhaps inside a closing mark.
pub fn is_finished(text: &str) -> bool {
    let text = text.trim_end_matches([')', '"', '*', '”']);
    ends_sentence(text) || text.ends_with([':', '：', '…'])
}
