//! What the start of a line says about it: a timestamp, a serial number, a link.

use crate::text::date::{self, DayOrder, Stamp};

/// Labels of dates that describe the file or the project, not an entry.
const FILE_LABELS: [&str; 12] = [
    "created", "started", "updated", "modified", "since", "deadline", "due", "as of", "revised", "更新", "作成", "创建",
];

pub fn labels_the_file(before_date: &str) -> bool {
    let label = before_date.to_lowercase();
    let label = label.trim_end_matches(|c: char| !c.is_alphabetic()).trim_end_matches(['日', '于']);
    FILE_LABELS.iter().any(|name| label.ends_with(name))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty())
}

/// The date that a log line opens with, or closes its short label with, as in `**Team update (2026-03-01):**`.
pub fn stamp(line: &str, order: DayOrder) -> Option<Stamp> {
    let found = date::find(&line[..line.floor_char_boundary(110)], order)?;
    let before = &line[..found.span.start];
    let set_apart =
        before.ends_with(['(', '[', '（', '【']) || before.trim_end_matches([' ', '*']).ends_with([':', '：']);
    let in_label = before.matches("**").count() == 1;
    let most_words = if in_label {
        8
    } else if set_apart {
        3
    } else {
        1
    };
    let leads = words(before).count() <= most_words && !before.contains('`') && !before.ends_with(['/', '_']);
    let whole = found.stamp.date.year != 0 || words(before).next().is_none();
    (leads && whole && !labels_the_file(before)).then_some(found.stamp)
}

/// Whether a line inside a paragraph opens a log entry, as against a wrapped sentence that happens to reach a date.
pub fn opens_log_line(line: &str, previous: &str) -> bool {
    let after_a_full_stop = previous.trim_end().ends_with(['.', '。', '!', ')']);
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
    const NAMES: &str = "date|logged|when|timestamp|decided|recorded|added|datum|fecha|Дата|日期|日付|日時|날짜|일시";
    let head = &line[..line.floor_char_boundary(40)];
    let label = head.split_once([':', '：']).and_then(|(label, _)| words(label).last());
    label.is_some_and(|label| NAMES.split('|').any(|name| name.eq_ignore_ascii_case(label)))
}

/// The counter and the number in `Session 145`, `US-012`, `ADR 7` or `第3回`, which orders entries that have no date.
pub fn serial(title: &str) -> Option<(&str, u32)> {
    const COUNTERS: &str = "session|iteration|cycle|day|entry|run|round|loop|sprint|week|task|story|adr|decision|\
        lesson|sitzung|sessione";
    let head = &title[..title.floor_char_boundary(120)];
    let bytes = head.as_bytes();
    let starts = (1..bytes.len()).filter(|&at| bytes[at].is_ascii_digit() && !bytes[at - 1].is_ascii_digit());
    starts.into_iter().find_map(|at| {
        let digits = &head[at..at + bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count()];
        let before = head[..at].trim_end_matches([' ', '#', '-']);
        let word = &before[before.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len()..];
        let is_code = !word.is_empty() && word.bytes().all(|b| b.is_ascii_uppercase()) && head[..at].ends_with('-');
        let counter = COUNTERS.split('|').find(|counter| counter.eq_ignore_ascii_case(word));
        let counts = counter.is_some()
            || is_code
            || ["第", "セッション", "会话", "세션"].iter().any(|counter| before.ends_with(counter));
        digits.parse().ok().filter(|_| counts).map(|number| (counter.unwrap_or(word), number))
    })
}

/// `- [Title](file.md) — hook`, with or without the bullet.
pub fn is_link_line(line: &str) -> bool {
    let head = &line[..line.floor_char_boundary(400)];
    let Some((before, rest)) = head.split_once('[') else { return false };
    let local = |(_, target): (&str, &str)| !target.starts_with('#') && !target.starts_with("http");
    words(before).count() <= 1
        && (rest.starts_with('[') && rest.contains("]]") || rest.split_once("](").is_some_and(local))
}
