//! What authors file their sentences under: `**Lesson:**`, `### Files changed`, `Rejected:`, a speaker's name.

use std::sync::LazyLock;

use super::cues::Cues;
use crate::text::words::{ListIndex, Word, WordForm, WordList, is_unspaced, list, scan};

/// From least to most worth keeping.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Filing {
    /// Who wrote the entry and when.
    Byline,
    Status,
    /// Not what holds: rejected, proposed, former or still to do.
    Aside,
    #[default]
    Plain,
    /// Explains a lesson or a decision.
    Reason,
    Advice,
    Lesson,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Label {
    /// `None` leaves the role to the heading above.
    pub role: Option<Filing>,
    /// It names no subject, only a kind of text.
    pub is_generic: bool,
    /// What stands under it would mislead without it.
    pub is_binding: bool,
    /// What stands under it reads as well without it.
    pub is_silent: bool,
}

impl Label {
    /// The role, if the label says no more than what kind of statement follows.
    pub fn filing(self) -> Option<Filing> {
        self.role.filter(|&role| self.is_generic && role != Filing::Byline)
    }
}

#[derive(Clone, Copy)]
enum Sense {
    Filler,
    Silent(Filing),
    Shown(Filing),
    Binding(Filing),
}

/// Where a run of an unspaced script holds words of several lists, the first decides.
static SENSES: [(&WordList, Sense); 13] = [
    (list!("label-aside"), Sense::Binding(Filing::Aside)),
    (list!("label-prohibition"), Sense::Binding(Filing::Advice)),
    (list!("label-lesson"), Sense::Silent(Filing::Lesson)),
    (list!("label-cause"), Sense::Shown(Filing::Lesson)),
    (list!("label-advice"), Sense::Silent(Filing::Advice)),
    (list!("label-fix"), Sense::Shown(Filing::Advice)),
    (list!("label-reason"), Sense::Shown(Filing::Reason)),
    (list!("label-problem"), Sense::Binding(Filing::Plain)),
    (list!("label-work"), Sense::Silent(Filing::Plain)),
    (list!("label-files"), Sense::Silent(Filing::Status)),
    (list!("label-status"), Sense::Shown(Filing::Status)),
    (list!("label-byline"), Sense::Silent(Filing::Byline)),
    (list!("label-filler"), Sense::Filler),
];

fn sense(word: Word) -> Option<Sense> {
    static INDEX: LazyLock<ListIndex> = LazyLock::new(|| ListIndex::of(SENSES.iter().map(|sense| sense.0)));
    let singular = || word.text.strip_suffix(['s', 'S']).filter(|rest| rest.len() > 2 && !rest.ends_with(['s', 'u']));
    let lists = match INDEX.get(word.text) {
        _ if word.form == WordForm::Run => INDEX.within(word.text).fold(0, |all, (_, list)| all | list),
        0 => INDEX.get(singular()?),
        lists => lists,
    };
    SENSES.get(lists.trailing_zeros() as usize).map(|sense| sense.1)
}

/// A longer text is a statement, whose words do not tell its role.
const MOST_WORDS: usize = 6;

pub fn classify(text: &str) -> Label {
    if text.is_empty() {
        return Label::default();
    }
    // "Wrong:" heads a mistake; "That was wrong:" heads its correction.
    if text.ends_with("was wrong") && !text.starts_with("What") {
        return Label { role: Some(Filing::Lesson), is_generic: true, ..Label::default() };
    }
    let named = text.split(['(', '（']).next().filter(|head| !head.trim().is_empty()).unwrap_or(text);
    let (mut words, mut unknown, mut roles) = (0, 0, Vec::new());
    let mut label = Label { is_silent: true, ..Label::default() };
    for word in scan(named).filter(|word| word.text.len() > 1 || word.text.eq_ignore_ascii_case("i")) {
        let is_run = word.form == WordForm::Run;
        let length = if is_run { word.text.chars().count().div_ceil(2) } else { 1 };
        words += length;
        label.is_binding |= Cues::of(word.text).any(Cues::NEGATION)
            || (is_run && Cues::within(word.text).any(|(_, cues)| cues.any(Cues::NEGATION)));
        unknown += usize::from(length > 2);
        match sense(word) {
            None => unknown += usize::from(word.form != WordForm::Number),
            Some(Sense::Filler) => {}
            Some(sense @ (Sense::Silent(role) | Sense::Shown(role) | Sense::Binding(role))) => {
                roles.push(role);
                label.is_silent &= !matches!(sense, Sense::Shown(_));
                label.is_binding |= matches!(sense, Sense::Binding(_)) && words <= MOST_WORDS;
            }
        }
    }
    label.is_binding |= !text.is_ascii() && text.contains(['❌', '🚫', '✗']);
    if named.trim().eq_ignore_ascii_case("what") {
        roles.push(Filing::Lesson);
    }
    label.is_generic = unknown == 0 && !roles.is_empty();
    label.is_silent &= label.is_generic && !label.is_binding;
    let has = |role| roles.contains(&role);
    label.role = match roles.iter().max().copied() {
        _ if list!("lessons-opening").opens(named) && named.contains(' ') && !has(Filing::Aside) => {
            Some(Filing::Lesson)
        }
        _ if words > MOST_WORDS => None,
        _ if named.starts_with("Why ") => Some(Filing::Reason),
        Some(Filing::Lesson) if !label.is_generic && named.contains("Action") => None,
        _ if has(Filing::Aside) && (unknown <= 1 || !has(Filing::Lesson)) => Some(Filing::Aside),
        _ if has(Filing::Byline) && label.is_generic && !has(Filing::Status) => Some(Filing::Byline),
        Some(Filing::Plain) if has(Filing::Status) && label.is_generic => Some(Filing::Status),
        Some(Filing::Byline | Filing::Status | Filing::Plain) if !label.is_generic => None,
        Some(Filing::Lesson) if unknown > 2 => Some(Filing::Advice),
        role => role,
    };
    label
}

/// Whether a heading with a topic of its own still says that what follows was not chosen, or must not be done.
pub fn heads_asides(heading: &str) -> bool {
    list!("asides-opening").opens(heading) || list!("asides-phrase").occurs_in(heading)
}

/// Splits `**Label:** rest`, `**Label**: rest`, `Label: rest` or a line that is all bold.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let (label, rest) = match ["**", "__"].iter().find_map(|mark| Some((mark, text.strip_prefix(mark)?))) {
        Some((mark, inner)) => {
            let length = inner.as_bytes().windows(2).position(|pair| pair == mark.as_bytes())?;
            let (bold, rest) = (&inner[..length], &inner[length + mark.len()..]);
            match (bold.trim_end().strip_suffix([':', '：']), rest.strip_prefix([':', '：'])) {
                (Some(label), _) => (label, rest),
                (None, Some(rest)) => (bold, rest),
                (None, None) if rest.trim().is_empty() && !bold.ends_with(['.', '!', '。']) => (bold, ""),
                (None, None) => return None,
            }
        }
        None => {
            let head = &text[..text.floor_char_boundary(64)];
            // Most lines have no colon, which their bytes show sooner than their characters.
            memchr::memchr2(b':', "：".as_bytes()[0], head.as_bytes())?;
            let ends =
                |&(at, colon): &(usize, &str)| colon == "：" || text[at + 1..].starts_with(' ') || text.len() == at + 1;
            let (at, colon) = head.match_indices([':', '：']).find(ends)?;
            let label = &text[..at];
            let named = label.split('(').next().unwrap_or(label);
            let is_short =
                named.split_whitespace().count() <= 4 && named.chars().filter(|&c| is_unspaced(c)).count() <= 8;
            let is_whole = !named.is_empty() && label.contains('(') == label.ends_with(')');
            if !is_short || !is_whole || named.contains(['`', '"', ',', '.', '!', '?', '*', '[', '，', '。']) {
                return None;
            }
            (label, &text[at + colon.len()..])
        }
    };
    (label.len() <= 160 && label.contains(char::is_alphabetic)).then(|| (label.trim(), rest.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_split_however_they_are_marked() {
        for text in ["**Lesson:** rest", "**Lesson**: rest", "__Lesson:__ rest", "Lesson: rest", "Lesson：rest"] {
            assert_eq!(split(text), Some(("Lesson", "rest")), "{text}");
        }
        for text in ["**Never** do this", "See https://example.com", "At 10:30 it failed", "Pass `a: b` to it"] {
            assert_eq!(split(text), None, "{text}");
        }
    }

    #[test]
    fn roles_come_from_the_words() {
        let role = |text| classify(text).role;
        assert_eq!(["Things we learned", "经验教训", "Root cause"].map(role), [Some(Filing::Lesson); 3]);
        assert_eq!(["Files changed", "Decided by"].map(role), [Some(Filing::Status), Some(Filing::Byline)]);
        assert_eq!(["Test harness for the importer", "Gardener"].map(role), [None; 2]);
    }

    #[test]
    fn a_label_that_reverses_its_list_is_binding() {
        for text in ["Do not", "Don't", "Rejected decisions", "What did not work", "Anti-patterns", "却下した案"] {
            assert!(classify(text).is_binding && !classify(text).is_silent, "{text}");
        }
    }
}
