//! Numbered entries.

use crate::text::words::list;

const SEARCHED_BYTES: usize = 120;

/// The counter and the number in `Session 145`, `US-012`, `ADR 7` or `第3回`, which orders entries that have no date.
pub fn find(title: &str) -> Option<(&str, u32)> {
    let counters = || list!("entry-counter").items().iter().copied();
    let head = &title[..title.floor_char_boundary(SEARCHED_BYTES)];
    let bytes = head.as_bytes();
    let starts = (1..bytes.len()).filter(|&at| bytes[at].is_ascii_digit() && !bytes[at - 1].is_ascii_digit());
    starts.into_iter().find_map(|at| {
        let digits = &head[at..at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count()];
        let before = head[..at].trim_end_matches([' ', '#', '-']);
        let word = &before[before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len()..];
        let is_code = !word.is_empty() && word.bytes().all(|b| b.is_ascii_uppercase()) && head[..at].ends_with('-');
        let counter = counters().find(|counter| counter.eq_ignore_ascii_case(word));
        let counts =
            counter.is_some() || is_code || counters().any(|counter| !counter.is_ascii() && before.ends_with(counter));
        digits.parse().ok().filter(|_| counts).map(|number| (counter.unwrap_or(word), number))
    })
}
