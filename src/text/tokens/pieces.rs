//! The o200k_base splitting pattern as a scanner: several times faster than a backtracking regular expression, and
//! with no stack to overflow on a long run. No token crosses the end of a piece.

use super::tables::{LINE_END, LOWER, NUMBER, SPACE, SYMBOL, UPPER};

/// By code point. Those past its end are symbols.
static CLASSES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/char_classes"));

/// Where the piece that begins at `start` ends. `start` is a character boundary before the end of the text.
#[inline]
pub fn end(text: &str, start: usize) -> usize {
    let (first, second_at) = class_at(text, start);
    if first & (UPPER | LOWER) != 0 {
        return word_end(text, start);
    }
    if first & NUMBER != 0 {
        let digit = |at| Some(class_at(text, at)).filter(|(class, _)| class & NUMBER != 0).map_or(at, |(_, next)| next);
        return digit(digit(second_at));
    }
    let (second, _) = class_at(text, second_at);
    if first & LINE_END == 0 && second & (UPPER | LOWER) != 0 {
        return word_end(text, second_at);
    }
    if first & SYMBOL != 0 || (text.as_bytes()[start] == b' ' && second & SYMBOL != 0) {
        let end = run_end(text, second_at, SYMBOL);
        return end + text.as_bytes()[end..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n' | b'/')).count();
    }
    space_end(text, start)
}

/// The class of the character at `at`, and where the next begins. The end of the text has no class.
#[inline(always)]
fn class_at(text: &str, at: usize) -> (u8, usize) {
    match text.as_bytes().get(at) {
        Some(&byte) if byte.is_ascii() => (CLASSES[usize::from(byte)], at + 1),
        Some(_) => wide_class_at(text, at),
        None => (0, at),
    }
}

fn wide_class_at(text: &str, at: usize) -> (u8, usize) {
    let classed = |c: char| (CLASSES.get(c as usize).copied().unwrap_or(SYMBOL), at + c.len_utf8());
    text[at..].chars().next().map_or((0, at), classed)
}

#[inline(always)]
fn run_end(text: &str, mut at: usize, wanted: u8) -> usize {
    loop {
        let (class, next) = class_at(text, at);
        if class & wanted == 0 {
            return at;
        }
        at = next;
    }
}

/// Capitals, then small letters, then an English contraction.
#[inline(always)]
fn word_end(text: &str, mut at: usize) -> usize {
    let mut after_caseless = None;
    let end = loop {
        let (class, next) = class_at(text, at);
        match class & (UPPER | LOWER) {
            // The pattern prefers a word that ends in a small letter, and a caseless one will do.
            0 => break after_caseless.unwrap_or(at),
            LOWER => break run_end(text, next, LOWER),
            UPPER => {}
            _ => after_caseless = Some(next),
        }
        at = next;
    };
    end + contraction_len(&text.as_bytes()[end..])
}

#[inline(always)]
fn contraction_len(rest: &[u8]) -> usize {
    let [b'\'', letters @ ..] = rest else { return 0 };
    // The long s is an `s` to a pattern that ignores case.
    let endings = ["s", "t", "re", "ve", "m", "ll", "d", "ſ"].map(str::as_bytes);
    let follows = |ending: &&[u8]| letters.get(..ending.len()).is_some_and(|found| found.eq_ignore_ascii_case(ending));
    endings.into_iter().find(follows).map_or(0, |ending| 1 + ending.len())
}

/// Up to the last line end of a run of white space; without one, the last space is left for the next piece.
#[inline(always)]
fn space_end(text: &str, start: usize) -> usize {
    let (mut at, mut last_space, mut after_line_end) = (start, start, None);
    loop {
        let (class, next) = class_at(text, at);
        if class & SPACE == 0 {
            let leaves_one = at < text.len() && last_space > start;
            return after_line_end.unwrap_or(if leaves_one { last_space } else { at });
        }
        if class & LINE_END != 0 {
            after_line_end = Some(next);
        }
        (last_space, at) = (at, next);
    }
}
