//! What authors file their sentences under: `**Lesson:**`, `### Files changed`, `Rejected:`, a speaker's name.

use std::sync::LazyLock;

use crate::text::words::{ListIndex, Word, WordForm, is_unspaced, list, scan};

bitflags::bitflags! {
    /// The lists that a label's words are in. The first bits are in the order of `INDEX`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Label: u32 {
        const LESSON = 1;
        const WORK = 1 << 1;
        const FILLER = 1 << 2;
        const DECISION = 1 << 3;
        const FIX = 1 << 4;
        const REASON = 1 << 5;
        const PROBLEM = 1 << 6;
        const ASIDE = 1 << 7;
        const STATUS = 1 << 8;
        const BYLINE = 1 << 9;
        /// It has a word that is in no list.
        const TOPIC = 1 << 10;
        /// It is too long for its words to say what kind of text follows.
        const STATEMENT = 1 << 11;
    }
}

static INDEX: LazyLock<ListIndex> = LazyLock::new(|| {
    ListIndex::of([
        list!("label-lesson"),
        list!("label-work"),
        list!("label-filler"),
        list!("label-decision"),
        list!("label-fix"),
        list!("label-reason"),
        list!("label-problem"),
        list!("label-aside"),
        list!("label-status"),
        list!("label-byline"),
    ])
});

const MOST_WORDS: usize = 6;
/// How far into a line the colon of a label may stand, if it is plain and if it is bold.
const PLAIN_BYTES: usize = 64;
const BOLD_BYTES: usize = 160;
const MOST_PLAIN_WORDS: usize = 4;

impl Label {
    pub fn of(text: &str) -> Self {
        let (mut label, mut words) = (Self::empty(), 0);
        for word in scan(text).filter(|word| word.text.len() > 1 && word.form != WordForm::Number) {
            let length = if word.form == WordForm::Run { word.text.chars().count().div_ceil(2) } else { 1 };
            let own = Self::of_word(word);
            label |= if own.is_empty() || length > 2 { own | Self::TOPIC } else { own };
            words += length;
            if words > MOST_WORDS {
                return Self::STATEMENT | Self::TOPIC;
            }
        }
        label
    }

    fn of_word(word: Word) -> Self {
        let singular = word.text.strip_suffix(['s', 'S']).filter(|rest| rest.len() > 2 && !rest.ends_with(['s', 'u']));
        Self::from_bits_retain(match INDEX.get(word.text) {
            _ if word.form == WordForm::Run => INDEX.within(word.text).fold(0, |all, (_, list)| all | list),
            0 => singular.map_or(0, |singular| INDEX.get(singular)),
            lists => lists,
        })
    }

    /// It names no subject, only a kind of text.
    pub fn is_generic(self) -> bool {
        !self.is_empty() && !self.contains(Self::TOPIC)
    }

    /// What stands under it reads as well without it.
    pub fn is_silent(self) -> bool {
        self.intersects(Self::LESSON | Self::WORK) && (Self::LESSON | Self::WORK | Self::FILLER).contains(self)
    }

    pub fn is_aside(self) -> bool {
        self.contains(Self::ASIDE) && self.is_generic()
    }
}

/// The length of the label that plain text opens with, with its colon or dash. `bold` is how much of its start was bold.
pub fn length(text: &str, bold: usize) -> Option<usize> {
    let length = if bold > 0 { bold_length(text, bold) } else { None }.or_else(|| plain_length(text))?;
    text[..length].contains(char::is_alphabetic).then_some(length)
}

fn bold_length(text: &str, bold: usize) -> Option<usize> {
    let (head, rest) = text.split_at_checked(bold).filter(|_| bold <= BOLD_BYTES)?;
    let aside =
        rest.strip_prefix(" (").and_then(|inside| inside.bytes().take(PLAIN_BYTES).position(|byte| byte == b')'));
    let aside = aside.map_or(0, |inside| inside + " ()".len());
    let mark = [":", "：", " —", " –", " - ", " -- "].iter().find(|mark| rest[aside..].starts_with(*mark));
    head.ends_with([':', '：']).then_some(bold).or(mark.map(|mark| bold + aside + mark.trim_end().len()))
}

fn plain_length(text: &str) -> Option<usize> {
    let head = &text[..text.floor_char_boundary(PLAIN_BYTES)];
    // Most lines have no colon, which their bytes show sooner than their characters.
    memchr::memchr2(b':', "：".as_bytes()[0], head.as_bytes())?;
    let ends = |&(at, colon): &(usize, &str)| colon == "：" || text[at + 1..].starts_with(' ') || text.len() == at + 1;
    let (at, colon) = head.match_indices([':', '：']).find(ends)?;
    let label = &text[..at];
    let named = label.split('(').next().unwrap_or(label);
    let is_short = named.split_whitespace().count() <= MOST_PLAIN_WORDS
        && named.chars().filter(|&c| is_unspaced(c)).count() <= 2 * MOST_PLAIN_WORDS;
    let is_whole = label.contains('(') == label.ends_with(')') && label.matches('`').count().is_multiple_of(2);
    (is_short && is_whole && !named.contains(['"', ',', '!', '?', '[', '，', '。']) && !named.contains(". "))
        .then_some(at + colon.len())
}

/// A label without its colon or dash.
pub fn name(label: &str) -> &str {
    label.trim_end_matches([':', '：', ' ', '—', '–', '-'])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::summarise::builtin::prose::Plain;

    fn label_of(text: &str) -> Option<String> {
        let plain = Plain::of(text);
        length(&plain.text, plain.bold).map(|length| name(&plain.text[..length]).to_owned())
    }

    #[test]
    fn labels_are_found_however_they_are_marked() {
        for text in ["**Lesson:** rest", "**Lesson**: rest", "**Lesson** — rest", "Lesson: rest", "Lesson：rest"] {
            assert_eq!(label_of(text).as_deref(), Some("Lesson"), "{text}");
        }
        for text in ["**Never** do this", "See https://example.com", "At 10:30 it failed", "Pass `a: b` to it"] {
            assert_eq!(label_of(text), None, "{text}");
        }
    }

    #[test]
    fn only_a_label_that_adds_nothing_is_silent() {
        assert_eq!(["Things we learned", "经验教训", "Summary"].map(|text| Label::of(text).is_silent()), [true; 3]);
        for text in
            ["Do not", "Rejected decisions", "What did not work", "Anti-patterns", "却下した案", "Billing notes"]
        {
            assert!(!Label::of(text).is_silent(), "{text}");
        }
    }
}
