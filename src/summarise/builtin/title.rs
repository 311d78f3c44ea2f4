//! A heading, or the words that lead in to a list, as the subject of the facts below.

use super::cues::Cues;
use super::label::Label;
use super::prose::{self, Plain};
use crate::text::date::{self, DayOrder, Stamp};
use crate::text::secrets::MASK;
use crate::text::words::{self, Language, Vocabulary, WordForm, list};

/// A longer subject is cut at a mark if it has one, and at a word only if it is longer than the second.
const LONGEST_BYTES: usize = 80;
const LONGEST_UNCUT_BYTES: usize = 130;
/// A subject is cut at a mark only if that leaves this much.
const SHORTEST_BYTES: usize = 30;
/// No more of a heading is read, and no longer subject is shown.
const READ_BYTES: usize = 400;

/// A heading without its date, its number in a list and its decoration.
pub fn bare(heading: &str) -> String {
    dated(heading).1
}

/// The bare heading, and the date that was taken out of it.
pub fn dated(heading: &str) -> (Option<Stamp>, String) {
    let mut stamp = None;
    let mut title = Plain::of(&heading[..heading.floor_char_boundary(READ_BYTES)]).text;
    if let Some(found) = date::find(&title, DayOrder::Unknown) {
        let (before, after) = (&title[..found.span.start], prose::after_clock(&title[found.span.end..]));
        let head = before.trim_end_matches([' ', '[', '(', '（', '【', '-', '–', '—', ',', ':', '：', '|', '·']);
        let tail = prose::after_marks(after);
        let (opens, closes) = (before.ends_with(['(', '（', '[', '【']), after.starts_with([')', '）', ']', '】']));
        // In "Frozen until 2026-03-01" the date is part of what is said.
        let is_said = head.len() + 1 == before.len() && head.rsplit(' ').next().is_some_and(is_small_word);
        let is_in_name = before.strip_suffix(['-', '_', '/']).is_some_and(|name| name.ends_with(char::is_alphanumeric));
        let is_in_range = after.strip_prefix(['-', '–', '~']).is_some_and(|end| end.starts_with(char::is_numeric));
        let gap = match (opens, closes) {
            (true, false) => &before[head.len()..],
            _ if head.is_empty() || tail.is_empty() => "",
            _ if head.len() + 1 < before.len() && !opens => &before[head.len()..],
            _ => " ",
        };
        let close = if closes && !opens { &after[..after.ceil_char_boundary(1)] } else { "" };
        if !is_said && !is_in_name && !is_in_range {
            (stamp, title) = (Some(found.stamp), [head, close, gap, tail].concat());
        }
    }
    let title = prose::undecorated(&title);
    let title = prose::split_stamp(title).map_or(title, |(_, rest)| rest);
    let unnumbered = title.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(". ");
    (stamp, unnumbered.unwrap_or(title).trim_end_matches([' ', ':', '：']).trim_end_matches(" #").to_owned())
}

fn is_small_word(word: &str) -> bool {
    word.starts_with(char::is_lowercase) && Language::default().is_light(word) || ["before", "after"].contains(&word)
}

/// The start of a long subject. `None` if it is far too long, and the rest may turn around what stands under it.
pub fn shortened(subject: &str) -> Option<String> {
    if subject.len() <= LONGEST_BYTES {
        return Some(subject.to_owned());
    }
    let head = &subject[..subject.floor_char_boundary(LONGEST_BYTES)];
    let is_whole = |&at: &usize| {
        let count = |mark| head[..at].matches(mark).count();
        at >= SHORTEST_BYTES && count('`') % 2 == 0 && count('(') == count(')')
    };
    let marks = [" — ", " – ", " - ", " (", "（", "; ", "；"];
    let at_mark = marks.iter().flat_map(|mark| head.match_indices(mark)).map(|(at, _)| at).filter(is_whole).max();
    let at_word = || head.rmatch_indices(' ').map(|(at, _)| at).find(is_whole).unwrap_or(head.len());
    let (kept, lost) = subject.split_at(at_mark.unwrap_or_else(at_word));
    if (at_mark.is_none() && subject.len() <= LONGEST_UNCUT_BYTES) || turns_around(lost) {
        return (subject.len() < READ_BYTES).then(|| subject.to_owned());
    }
    Some([kept, if at_mark.is_some() { "" } else { "…" }].concat())
}

fn turns_around(text: &str) -> bool {
    Cues::within(text).any(|(_, cues)| cues.any(Cues::NEGATION))
        || words::scan(text).any(|word| {
            Cues::of(word.text).any(Cues::NEGATION)
                || list!("withdrawn").has(word.text)
                || Label::of(word.text).contains(Label::ASIDE)
        })
}

/// Whether it says what its facts are about, as `Task 12`, `US-013` and `Session 3, Monday` do not.
pub fn is_telling(subject: &str) -> bool {
    words::scan(subject).filter(|word| word.form != WordForm::Number && word.text.len() > 2).any(|word| {
        !Language::default().is_light(word.text)
            && !list!("series").has(word.text)
            && !Cues::of(word.text).any(Cues::TIME)
    })
}

/// What a model's bullet stands under. Nothing if the heading tells nothing, or the bullet has half of its words.
pub fn subject_for(heading: &str, bullet: &str) -> String {
    let subject = shortened(&bare(heading)).filter(|subject| is_telling(subject)).unwrap_or_default();
    let telling =
        words::scan(&subject).filter(|word| word.form != WordForm::Number && !list!("title-filler").has(word.text));
    let telling = telling.map(|word| word.text).collect::<Vec<_>>().join(" ");
    let mut vocabulary = Vocabulary::new(Language::prevailing([bullet].into_iter()), None);
    let [wanted, said] =
        [&telling, bullet].map(|text| words::terms(&words::tokens(text, &mut vocabulary)).collect::<Vec<_>>());
    let is_named = wanted.iter().filter(|term| said.contains(term)).count() * 2 >= wanted.len();
    if is_named || heading.contains(MASK) { String::new() } else { subject.replace('[', "(").replace(']', ")") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_loses_its_date_unless_the_date_is_what_it_says() {
        assert_eq!(["[2026-03-01-101500] Cache", "📌 Cache (2026-03-01)", "2. Cache"].map(bare), ["Cache"; 3]);
        for (heading, title) in [
            ("Cache (fixed, 2026-03-01)", "Cache (fixed)"),
            ("Cache (2026-03-01, fixed)", "Cache (fixed)"),
            ("Session 4 - 2026-03-01 10:15 - Port to C#", "Session 4 - Port to C#"),
            ("[LRN-20260301-001] Cache", "[LRN-20260301-001] Cache"),
            ("Review [2026-03-01 night]", "Review [night]"),
            ("May 4–13 in Lisbon", "May 4–13 in Lisbon"),
            ("Frozen until 2026-03-01", "Frozen until 2026-03-01"),
        ] {
            assert_eq!(bare(heading), title);
        }
    }

    #[test]
    fn a_model_s_bullet_gets_a_subject_only_where_that_tells_something() {
        for (heading, expected) in [
            ("2031-04-02 10:30 — Invoice export", "Invoice export"),
            ("Timeouts in the gateway", ""),
            ("2031-04-02 Session 12 notes", ""),
            ("Rotating [REDACTED]", ""),
        ] {
            assert_eq!(subject_for(heading, "Raise the timeout to 45 seconds."), expected);
        }
    }

    #[test]
    fn a_long_title_is_cut_only_where_the_rest_does_not_turn_it_around() {
        let start = "Queue the nightly exports of every regional warehouse in the shared broker";
        assert_eq!(shortened(&format!("{start} (agreed at the spring planning meeting)")).unwrap(), start);
        assert!(shortened(&format!("{start} (rejected at the spring planning meeting)")).unwrap().contains("rejected"));
    }
}
