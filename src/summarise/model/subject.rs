//! What a model's bullet stands under: the title of the entry that it cites.

use crate::text::date::{self, DayOrder};
use crate::text::secrets::MASK;
use crate::text::words::{self, Language, Vocabulary, WordForm, list};

const LONGEST_BYTES: usize = 64;
const READ_BYTES: usize = 400;

/// The title without its date, or nothing if it tells nothing or the bullet has half of its words.
pub fn of(title: &str, bullet: &str) -> String {
    let title = title.trim_start_matches(|c: char| !c.is_ascii_graphic() && !c.is_alphanumeric());
    let subject = shortened(&undated(&title[..title.floor_char_boundary(READ_BYTES)]));
    let telling =
        words::scan(&subject).filter(|word| word.form != WordForm::Number && !list!("title-filler").has(word.text));
    let telling = telling.map(|word| word.text).collect::<Vec<_>>().join(" ");
    let mut vocabulary = Vocabulary::new(Language::prevailing([bullet].into_iter()), None);
    let [wanted, said] =
        [&telling, bullet].map(|text| words::terms(&words::tokens(text, &mut vocabulary)).collect::<Vec<_>>());
    let is_named = wanted.iter().filter(|term| said.contains(term)).count() * 2 >= wanted.len();
    if is_named || title.contains(MASK) { String::new() } else { subject.replace('[', "(").replace(']', ")") }
}

fn undated(title: &str) -> String {
    let is_trimming = |c: char| c.is_whitespace() || "-–—:：,|".contains(c);
    let Some(found) = date::find(title, DayOrder::Unknown) else { return title.trim_matches(is_trimming).to_owned() };
    let before = title[..found.span.start].trim_end_matches(|c| is_trimming(c) || "[(（".contains(c));
    let after = &title[found.span.end..];
    // A zone, or a fraction of a second, may run on from the time.
    let after = after.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "+-:.".contains(c));
    let after = after.trim_start_matches(|c| is_trimming(c) || "])）".contains(c));
    [before, after].join(": ").trim_matches(is_trimming).to_owned()
}

fn shortened(title: &str) -> String {
    if title.len() <= LONGEST_BYTES {
        return title.to_owned();
    }
    let head = &title[..title.floor_char_boundary(LONGEST_BYTES)];
    let head = head.rsplit_once(' ').map_or(head, |(whole_words, _)| whole_words);
    // An open code span would take in the bullet's first words.
    let head = if head.matches('`').count() % 2 == 1 { head.rsplit_once('`').map_or(head, |cut| cut.0) } else { head };
    format!("{}…", head.trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_is_shown_without_its_date_and_only_where_it_tells_something() {
        for (title, expected) in [
            ("2031-04-02 10:30 — Invoice export", "Invoice export"),
            ("[2031-04-02T10:30:00Z] [ops] Mailer", "(ops) Mailer"),
            ("📌 Mailer (2031-04-02): bounces", "Mailer: bounces"),
            ("Timeouts in the gateway", ""),
            ("2031-04-02 Session 12 notes", ""),
            ("Rotating [REDACTED]", ""),
            (
                "Why the nightly reconciliation of ledgers has `a very long name` and more",
                "Why the nightly reconciliation of ledgers has…",
            ),
        ] {
            assert_eq!(of(title, "Raise the timeout to 45 seconds."), expected);
        }
    }
}
