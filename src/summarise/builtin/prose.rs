//! Markdown text as plain prose, without its marks and stamps.

use super::cues::Cues;
use super::label;
use crate::text::date::{self, Date, DayOrder};
use crate::text::words::{ByteSet, Language, list};

/// Text without emphasis, struck-out words, web addresses behind links and runs of spaces. Code spans stay as they are.
pub fn plain(text: &str) -> String {
    static MARKS: ByteSet = ByteSet::of(b"`*~[<");
    let (mut out, mut rest) = (String::with_capacity(text.len()), text);
    let has_wide_gaps = memchr::memchr(b'\t', text.as_bytes()).is_some() || text.contains("  ");
    while let Some(at) = MARKS.first_in(rest.as_bytes()) {
        push_spaced(&mut out, &rest[..at], has_wide_gaps);
        rest = &rest[at..];
        // Looking only so far ahead keeps a line of openers linear.
        let near = &rest[..rest.floor_char_boundary(400)];
        let (kept, length) = match rest.as_bytes() {
            [b'`', ..] => near[1..].find('`').map_or(("`", 1), |end| (&rest[..end + 2], end + 2)),
            [b'*', b'*', after @ ..] if is_emphasis(&out, after.first()) => ("", 2),
            [b'~', b'~', ..] => ("", near[2..].find("~~").map_or(2, |end| end + 4)),
            [b'<', b'!', b'-', b'-', ..] => ("", rest.find("-->").map_or(rest.len(), |end| end + 3)),
            [b'[', ..] => link(near).unwrap_or(("[", 1)),
            _ => (&rest[..1], 1),
        };
        out.push_str(kept);
        rest = &rest[length..];
    }
    push_spaced(&mut out, rest, has_wide_gaps);
    out.truncate(out.trim_end().len());
    out
}

/// Not the stars of `src/**/*.rs` or `2 ** 8`.
fn is_emphasis(before: &str, after: Option<&u8>) -> bool {
    let is_operator = before.ends_with(' ') && after == Some(&b' ');
    !is_operator && !before.ends_with('/') && after != Some(&b'/')
}

/// What to keep of the link that `text` starts with, and its length. A link to another note stays a link.
fn link(text: &str) -> Option<(&str, usize)> {
    let close = memchr::memchr2(b']', b'[', &text.as_bytes()[1..])? + 1;
    let (target, _) = text[close..].strip_prefix("](")?.split_once(')')?;
    let (words, length) = (&text[1..close], close + target.len() + 3);
    let is_needless = target.contains("://")
        || target.starts_with('#')
        || target.contains(words.trim_matches('`')) && words.contains('.');
    Some((if is_needless { words } else { &text[..length] }, length))
}

fn push_spaced(out: &mut String, text: &str, has_wide_gaps: bool) {
    let opens_with_extra = text.starts_with(' ') && (out.is_empty() || out.ends_with(' '));
    if !opens_with_extra && !has_wide_gaps {
        return out.push_str(text);
    }
    for c in text.chars() {
        if !matches!(c, ' ' | '\t') {
            out.push(c);
        } else if !out.is_empty() && !out.ends_with(' ') {
            out.push(' ');
        }
    }
}

/// Without the ticks, pins and other pictures in front. Those that mean "no" or "careful" stay.
pub fn undecorated(text: &str) -> &str {
    text.trim_start_matches(|c: char| {
        let is_picture = matches!(c, '\u{2600}'..='\u{27bf}' | '\u{2b00}'..='\u{2bff}' | '\u{1f300}'..='\u{1faff}');
        (is_picture && !matches!(c, '❌' | '🚫' | '✗' | '⛔' | '⚠')) || matches!(c, ' ' | '\u{fe0f}' | '\u{200d}' | '•')
    })
}

const AROUND_DATES: [char; 15] = [' ', '[', ']', '(', ')', '*', ':', '-', '–', '—', '|', ',', '：', '（', '）'];

/// The date or time of day that a line starts with, and the rest. `2026-03-01 was a holiday` is left whole.
pub fn split_stamp(text: &str) -> Option<(Option<Date>, &str)> {
    if let Some((tag, rest)) = turn_tag(text) {
        return Some((date::find(tag, DayOrder::Unknown).and_then(|found| found.stamp.known_date()), rest));
    }
    let inner = text.trim_start_matches(['[', '(', '*']);
    if !inner.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let found = date::find(inner, DayOrder::Unknown).filter(|found| found.span.start == 0);
    let is_clock =
        inner.bytes().take(3).any(|byte| byte == b':') && inner.as_bytes().get(3).is_some_and(u8::is_ascii_digit);
    let rest = after_clock(found.as_ref().map(|found| &inner[found.span.end..]).or(is_clock.then_some(inner))?);
    let after = rest.trim_start_matches([' ', ']', ')', ':', '-', '–', '—', '|', '：']);
    let after = match text.starts_with("**") {
        true => after.strip_prefix("**")?.trim_start_matches([' ', ':', '-', '–', '—', '：']),
        false => after,
    };
    let has_time = found.as_ref().is_some_and(|found| found.stamp.seconds.is_some());
    let runs_on =
        rest.len() - after.len() <= 1 && !has_time && !after.is_empty() && !after.starts_with(char::is_uppercase);
    (!runs_on).then(|| (found.and_then(|found| found.stamp.known_date()), after))
}

/// The `[7]` or `(2 pm on 1 March)` before a speaker's name, and the rest.
fn turn_tag(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix(['[', '('])?;
    let end = inner.bytes().take(48).position(|byte| matches!(byte, b']' | b')'))?;
    let (tag, rest) = (&inner[..end], inner[end + 1..].strip_prefix(' ')?);
    (tag.contains(|c: char| c.is_ascii_digit()) && label::split(rest).is_some()).then_some((tag, rest))
}

/// Skips what is left of a time and its zone.
fn after_clock(text: &str) -> &str {
    let text = text.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, ':' | '+' | '.' | '-'));
    let ends_word = |rest: &&str| !rest.starts_with(char::is_alphanumeric);
    let next = text.trim_start_matches(' ');
    let mut zones = list!("after-clock").items().iter().filter(|zone| zone.bytes().next() == next.bytes().next());
    zones.find_map(|zone| next.strip_prefix(zone).filter(ends_word)).unwrap_or(text)
}

/// A heading without its date, its number in a series and its decoration.
pub fn bare_title(heading: &str) -> String {
    let mut title = plain(&heading[..heading.floor_char_boundary(400)]);
    if let Some(found) = date::find(&title, DayOrder::Unknown) {
        let before = title[..found.span.start].trim_end_matches([' ', '[', '(', '（', '-', '–', '—', ',', ':']);
        let after = after_clock(&title[found.span.end..]).trim_start_matches(AROUND_DATES);
        let gap = if before.is_empty() || after.is_empty() { "" } else { ": " };
        title = [before, gap, after].concat();
    }
    let title = undecorated(&title);
    let unnumbered = title.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(". ");
    unnumbered.unwrap_or(title).trim_end_matches([' ', ':', '：', '#', '✅', '✓']).to_owned()
}

/// Only an everyday word gets a capital: `npm` must stay as it is typed.
pub fn capitalise(text: &mut str) {
    let word = text.split(' ').next().filter(|word| word.len() < 12).unwrap_or("");
    let is_everyday = || Language::default().is_light(word) || Cues::of(word).any(Cues::RULE);
    if word.starts_with(|c: char| c.is_ascii_lowercase()) && !word.contains('_') && word != "make" && is_everyday() {
        text[..1].make_ascii_uppercase();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_goes_and_code_stays() {
        let text = "**Use**  `a ** b` on src/**/x, ~~not this~~ see [docs](https://example.com) <!-- c --> [n](n.md)";
        assert_eq!(plain(text), "Use `a ** b` on src/**/x, see docs [n](n.md)");
    }

    #[test]
    fn stamps_are_taken_off() {
        for text in ["[2026-03-01 10:15] rest", "**2026-03-01:** rest", "2026-03-01T10:15:00Z - rest", "10:15 - rest"] {
            assert_eq!(split_stamp(text).map(|(_, rest)| rest), Some("rest"), "{text}");
        }
        assert_eq!(split_stamp("2026-03-01 was a holiday"), None);
        assert_eq!(["[2026-03-01-101500] Cache", "📌 Cache (2026-03-01)", "2. Cache"].map(bare_title), ["Cache"; 3]);
    }
}
