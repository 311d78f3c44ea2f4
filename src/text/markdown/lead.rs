//! What the start of a line says about it: a timestamp or a link.

use crate::text::date::{self, DayOrder, Stamp};
use crate::text::words::{ends_sentence, list};

const LONGEST_DATELINE: usize = 64;
/// How far into a line its date, a field's name and a link may stand.
const STAMP_BYTES: usize = 110;
const FIELD_BYTES: usize = 40;
const LINK_BYTES: usize = 400;
/// Room for the longest name of a month, and the day after it.
const DAY_BYTES: usize = 24;
/// How many words may come before a line's date: in a bold label, before a bracket or a colon, and otherwise.
const WORDS_IN_LABEL: usize = 8;
const WORDS_SET_APART: usize = 3;
const WORDS_IN_PROSE: usize = 1;
/// A date field further than this many lines below a heading is about something else.
pub const FIELD_LINES: usize = 5;

pub fn labels_the_file(before_date: &str) -> bool {
    let label = before_date.to_lowercase();
    let label = label.trim_end_matches(|c: char| !c.is_alphabetic()).trim_end_matches(['日', '于']);
    list!("file-date").items().iter().any(|name| label.ends_with(name))
}

pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty())
}

/// The date that a log line opens with, or closes its short label with, as in `**Team update (2026-03-01):**`.
pub fn stamp(line: &str, order: DayOrder) -> Option<Stamp> {
    let head = &line[..line.floor_char_boundary(STAMP_BYTES)];
    // A date with no year counts only as the first words, so most lines need no search.
    let opening = head.trim_start_matches(|c: char| !c.is_alphabetic() && !c.is_ascii_digit()).bytes();
    let may_have_year = head.contains("20") || head.contains("19");
    if !may_have_year && !opening.take(DAY_BYTES).any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let found = date::find(head, order)?;
    let before = &line[..found.span.start];
    let set_apart =
        before.ends_with(['(', '[', '（', '【']) || before.trim_end_matches([' ', '*']).ends_with([':', '：']);
    let in_label = before.matches("**").count() == 1;
    let most_words = match (in_label, set_apart) {
        (true, _) => WORDS_IN_LABEL,
        (_, true) => WORDS_SET_APART,
        _ => WORDS_IN_PROSE,
    };
    let leads = words(before).count() <= most_words && !before.contains('`') && !before.ends_with(['/', '_']);
    let whole = found.stamp.date.year != 0 || words(before).next().is_none();
    (leads && whole && !labels_the_file(before) || is_dateline(line)).then_some(found.stamp)
}

/// A line that is a time and little else: `[2026-03-01 10:02]`, `Session 4, 3:07 pm on 1 March 2026`.
pub fn is_dateline(line: &str) -> bool {
    let found = (line.len() <= LONGEST_DATELINE).then(|| date::find(line, DayOrder::Unknown)).flatten();
    found.filter(|found| found.stamp.date.year != 0).is_some_and(|found| {
        let mut around = words(&line[..found.span.start]).chain(words(&line[found.span.end..]));
        around.all(|word| list!("dateline").has(word))
    })
}

/// Whether a line inside a paragraph opens a log entry, as against a wrapped sentence that happens to reach a date.
pub fn opens_log_line(line: &str, previous: &str) -> bool {
    let after_a_full_stop = ends_sentence(previous) || previous.trim_end().ends_with(')');
    let stands_out = |found: Stamp| {
        !line.starts_with(char::is_alphanumeric)
            || line.starts_with(|c: char| c.is_ascii_digit()) && found.seconds.is_some()
            || after_a_full_stop
            || stamp(previous, DayOrder::Unknown).is_some()
    };
    stamp(line, DayOrder::Unknown).is_some_and(stands_out) && !is_date_field(line)
}

/// `**Date:** 2026-03-01`: one of an entry's fields.
pub fn is_date_field(line: &str) -> bool {
    let head = &line[..line.floor_char_boundary(FIELD_BYTES)];
    let label = head.split_once([':', '：']).and_then(|(label, _)| words(label).next_back());
    label.is_some_and(|label| list!("date-field").has(label))
}

/// `- [Title](file.md) — hook`, with or without the bullet.
pub fn is_link_line(line: &str) -> bool {
    let head = &line[..line.floor_char_boundary(LINK_BYTES)];
    let Some((before, rest)) = head.split_once('[') else { return false };
    let local = |(_, target): (&str, &str)| !target.starts_with('#') && !target.starts_with("http");
    words(before).count() <= 1
        && (rest.starts_with('[') && rest.contains("]]") || rest.split_once("](").is_some_and(local))
}
