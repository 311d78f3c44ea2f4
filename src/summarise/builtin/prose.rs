//! Markdown text as plain prose. Marks, stamps and hosts' tags are taken out, and no other character changes.

use super::label;
use crate::memory::summary::scope_tag;
use crate::text::date::{self, Date, DayOrder};
use crate::text::words::{ByteSet, list};

/// Looking only so far for a closing mark keeps a line of openers linear.
const REACH_BYTES: usize = 600;

/// Text without bold marks, struck-out words, comments, hosts' tags and runs of spaces. Code spans stay as they are.
#[derive(Default)]
pub struct Plain {
    pub text: String,
    /// How many bytes at its start were bold.
    pub bold: usize,
    /// The tags that say where it applies, each after a space.
    pub scope: String,
}

impl Plain {
    pub fn of(text: &str) -> Self {
        static MARKS: ByteSet = ByteSet::of(b"`*~[<");
        let (mut plain, mut rest) = (Self { text: String::with_capacity(text.len()), ..Self::default() }, text);
        let has_wide_gaps = memchr::memchr(b'\t', text.as_bytes()).is_some() || text.contains("  ");
        // While bold is open: how much is left of the text at its closing mark, and whether it opened the text.
        let mut open: Option<(usize, bool)> = None;
        while let Some(at) = MARKS.first_in(rest.as_bytes()) {
            push_spaced(&mut plain.text, &rest[..at], has_wide_gaps);
            rest = &rest[at..];
            let near = &rest[..rest.floor_char_boundary(REACH_BYTES)];
            let closes = open.take_if(|open| open.0 >= rest.len()).filter(|open| open.0 == rest.len());
            let (kept, length) = match rest.as_bytes() {
                _ if closes.is_some() => {
                    plain.bold = if closes.is_some_and(|open| open.1) { plain.text.len() } else { plain.bold };
                    ("", 2)
                }
                [b'`', ..] => (&rest[..code_length(near)], code_length(near)),
                [b'*', b'*', ..] if open.is_none() => {
                    let close = paired(&text[..text.len() - rest.len()], near, "**");
                    open = close.map(|close| (rest.len() - close, plain.text.is_empty()));
                    (if open.is_some() { "" } else { "**" }, 2)
                }
                [b'~', b'~', ..] => paired(&plain.text, near, "~~").map_or(("~~", 2), |close| ("", close + 2)),
                [b'<', b'!', b'-', b'-', ..] => {
                    plain.scope.extend(scope_tag(near).into_iter().flat_map(|tag| [" ", tag]));
                    near.find("-->").map_or(("<", 1), |end| ("", end + 3))
                }
                [b'[', ..] => link(near).or_else(|| measures(near)).unwrap_or(("[", 1)),
                _ => (&rest[..1], 1),
            };
            plain.text.push_str(kept);
            rest = &rest[length..];
        }
        push_spaced(&mut plain.text, rest, has_wide_gaps);
        plain.text.truncate(plain.text.trim_end().len());
        plain
    }
}

/// A statement's date, and the rest of it without its tick or decoration.
pub fn statement(text: &str) -> (Option<Date>, Plain) {
    let text = undecorated(text);
    let (date, text) = split_stamp(text).unwrap_or((None, text));
    let mut plain = Plain::of(undecorated(text.strip_prefix("[x] ").or(text.strip_prefix("[X] ")).unwrap_or(text)));
    // Either may also stand inside the bold words.
    let bare = if plain.bold > 0 { undecorated(&plain.text) } else { &plain.text };
    let (inner, bare) = split_stamp(bare).filter(|_| plain.bold > 0).unwrap_or((None, bare));
    let cut = plain.text.len() - bare.len();
    plain.text.drain(..cut);
    plain.bold = plain.bold.saturating_sub(cut);
    (date.or(inner), plain)
}

/// Of the code span that the text opens with, or of its backticks if it is not closed.
fn code_length(text: &str) -> usize {
    let ticks = text.bytes().take_while(|&byte| byte == b'`').count();
    let close = if ticks == 1 { text[1..].find('`') } else { text[ticks..].find(&text[..ticks]) };
    close.map_or(ticks, |close| close + 2 * ticks)
}

/// Where the mark that the text opens with is closed. Those of `2**32`, `**kwargs` and `src/**/*.rs` open nothing.
fn paired(before: &str, text: &str, mark: &str) -> Option<usize> {
    let is_joined = |c: char| c.is_ascii_alphanumeric() || matches!(c, '/' | '*' | '\\' | '_');
    if before.ends_with(is_joined) || before.ends_with([')', ']']) || text[2..].starts_with([' ', '/', '*', ',', ')']) {
        return None;
    }
    let mut at = mark.len();
    loop {
        at += memchr::memchr2(b'`', mark.as_bytes()[0], &text.as_bytes()[at..])?;
        if text[at..].starts_with(mark) {
            let (inside, after) = (&text[..at], &text[at + mark.len()..]);
            let runs_on = after.starts_with(is_joined) && !inside.ends_with([':', '：']);
            return (at > mark.len() && !inside.ends_with([' ', '/', '(', '{']) && !runs_on).then_some(at);
        }
        at += if text[at..].starts_with('`') { code_length(&text[at..]) } else { 1 };
    }
}

/// The words and the length of a link whose target adds nothing to them.
fn link(text: &str) -> Option<(&str, usize)> {
    let close = memchr::memchr2(b']', b'[', &text.as_bytes()[1..])? + 1;
    let (target, _) = text[close..].strip_prefix("](")?.split_once(')')?;
    let words = &text[1..close];
    let is_needless = target.starts_with('#') || (words.contains('.') && target.ends_with(words.trim_matches('`')));
    is_needless.then_some((words, close + target.len() + 3))
}

/// What a host measured of a note: `[score=0.8 recalls=3]`.
fn measures(text: &str) -> Option<(&str, usize)> {
    let inside = &text[1..text.find(']')?];
    let is_measure = |word: &str| word.split_once('=').is_some_and(|(name, _)| list!("host-measure").has(name));
    (inside.contains(' ') && inside.split(' ').all(is_measure)).then_some(("", inside.len() + 2))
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

/// Without the ticks, pins and other pictures in front. Those that mean "no", "careful" or "not yet" stay.
pub fn undecorated(text: &str) -> &str {
    text.trim_start_matches(|c: char| {
        let is_picture = matches!(c, '\u{2600}'..='\u{27bf}' | '\u{2b00}'..='\u{2bff}' | '\u{1f300}'..='\u{1faff}');
        (is_picture && !"❌🚫✗✘✖❎⛔🛑👎⚠❓☐⬜🔲🚧".contains(c)) || matches!(c, ' ' | '\u{fe0f}' | '\u{200d}' | '•')
    })
}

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
    let rest = after_clock(found.as_ref().map(|found| &inner[found.span.end..]).or(is_clock(inner).then_some(inner))?);
    let after = after_marks(rest);
    let after = if text.starts_with("**") { after_marks(after.strip_prefix("**")?) } else { after };
    let has_time = found.as_ref().is_some_and(|found| found.stamp.seconds.is_some());
    let opens_sentence = found.is_some() && after.starts_with(char::is_uppercase);
    let is_set_apart = rest.len() - after.len() > 1 || rest.starts_with(']') || has_time || after.is_empty();
    (is_set_apart || opens_sentence).then(|| (found.and_then(|found| found.stamp.known_date()), after))
}

/// The dash of `--force` or `-1` is no mark.
pub fn after_marks(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches([' ', ']', ')', '）', '】', ':', '：', '–', '—', '|', ',', '·']);
        match text.strip_prefix("- ").or_else(|| text.strip_prefix("-- ")) {
            Some(rest) => text = rest,
            None => return text,
        }
    }
}

fn is_clock(text: &str) -> bool {
    let Some((hour, rest)) = text[..text.floor_char_boundary(8)].split_once(':') else { return false };
    hour.parse().is_ok_and(|hour: u8| hour < 24) && rest.bytes().take_while(u8::is_ascii_digit).count() == 2
}

/// The `[7]` or `(2 pm on 1 March)` before a speaker's name, and the rest.
fn turn_tag(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix(['[', '('])?;
    let end = inner.bytes().take(48).position(|byte| matches!(byte, b']' | b')'))?;
    let (tag, rest) = (&inner[..end], inner[end + 1..].strip_prefix(' ')?);
    (tag.starts_with(|c: char| c.is_ascii_digit()) && !tag.contains('.') && label::length(rest, 0).is_some())
        .then_some((tag, rest))
}

/// Skips what is left of a time and its zone.
pub fn after_clock(text: &str) -> &str {
    let text = Some(text.trim_start_matches([' ', '~'])).filter(|next| is_clock(next)).unwrap_or(text);
    let length = text.bytes().take_while(|byte| byte.is_ascii_digit() || b":+.-".contains(byte)).count();
    let text = &text[text[..length].trim_end_matches([':', '-']).len()..];
    let ends_word = |rest: &&str| !rest.starts_with(char::is_alphanumeric);
    let next = text.trim_start_matches(' ');
    let mut zones = list!("after-clock").items().iter().filter(|zone| zone.bytes().next() == next.bytes().next());
    zones.find_map(|zone| next.strip_prefix(zone).filter(ends_word)).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_goes_and_code_stays() {
        let text = "**Use**  `a ** b` on src/**/x, ~~not this~~ see [a.md](docs/a.md) <!-- c --> [n](n.md)";
        assert_eq!(Plain::of(text).text, "Use `a ** b` on src/**/x, see a.md [n](n.md)");
    }

    #[test]
    fn stamps_are_taken_off() {
        for text in ["[2026-03-01 10:15] rest", "**2026-03-01:** rest", "2026-03-01T10:15:00Z - rest", "10:15 - rest"] {
            assert_eq!(split_stamp(text).map(|(_, rest)| rest), Some("rest"), "{text}");
        }
        assert_eq!(split_stamp("2026-03-01: -1 means none").map(|(_, rest)| rest), Some("-1 means none"));
        for text in ["2026-03-01 was a holiday", "80:443 Redirect stays", "16:10 Screens only"] {
            assert_eq!(split_stamp(text), None, "{text}");
        }
    }
}
