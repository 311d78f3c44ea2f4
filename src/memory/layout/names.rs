//! The words of a heading.

use std::sync::LazyLock;

use crate::text::markdown::lead;
use crate::text::words::{ListIndex, composed, is_unspaced, list};

bitflags::bitflags! {
    /// Word lists, in the order of `INDEX`. The fitted weights know them by these names.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Lists: u32 {
        const RULES = 1;
        const STATE = 1 << 1;
        const TOPIC = 1 << 2;
        const RECENT = 1 << 3;
        const LOG = 1 << 4;
        const COLLECTION = 1 << 5;
        const PAST = 1 << 6;
        const PART = 1 << 7;
        const ORDERS = 1 << 8;
        const WEIGHT = 1 << 9;
        const PERSON = 1 << 10;
        const OPEN = 1 << 11;
        const DONE = 1 << 12;
    }
}

impl Lists {
    pub const STANDS: Self = Self::RULES.union(Self::STATE);
    pub const LASTING: Self = Self::RULES.union(Self::ORDERS).union(Self::WEIGHT).union(Self::PERSON);
    pub const LIST: Self = Self::RECENT.union(Self::LOG).union(Self::COLLECTION);
    /// The lists that are looked for in text too.
    pub const ABOUT: Self = Self::ORDERS.union(Self::WEIGHT).union(Self::PERSON).union(Self::OPEN).union(Self::DONE);
}

pub static INDEX: LazyLock<ListIndex> = LazyLock::new(|| {
    ListIndex::of([
        list!("heading-rules"),
        list!("heading-state"),
        list!("heading-topic"),
        list!("heading-recent"),
        list!("heading-log"),
        list!("heading-collection"),
        list!("heading-past"),
        list!("heading-part"),
        list!("about-rules"),
        list!("about-weight"),
        list!("about-person"),
        list!("about-open"),
        list!("about-done"),
    ])
});

/// A longer heading is a title of something that happened, whatever words it holds.
const MOST_WORDS: usize = 5;
pub const MOST_WORDS_IN_TOPIC: usize = 4;
const MOST_WORDS_IN_TERM: usize = 3;

/// Lower-case words with single spaces: no numbers, marks or emoji.
pub fn normal(title: &str) -> String {
    let title = composed(&title[..title.floor_char_boundary(200)]);
    lead::words(&title).collect::<Vec<_>>().join(" ").to_lowercase()
}

/// The words that carry a heading's meaning, leaving out what follows in brackets. Scripts without spaces count three
/// characters as one.
pub fn length(title: &str) -> usize {
    let outside_brackets = title.split(['(', '（']).find(|part| part.contains(char::is_alphabetic)).unwrap_or_default();
    let words = lead::words(outside_brackets).filter(|word| !list!("heading-uncounted").has(word));
    words.map(|word| if word.contains(is_unspaced) { word.chars().count().div_ceil(3) } else { 1 }).sum()
}

/// Short enough to name a topic, as against stating a lesson.
pub fn is_short(title: &str) -> bool {
    length(title) <= MOST_WORDS_IN_TOPIC
}

/// Whether a heading is one that things are listed under, such as `Session log` or `Lessons learned`.
pub fn heads_a_list(title: &str) -> bool {
    let main = main_clause(title);
    match lists(main) {
        _ if length(main) > MOST_WORDS => false,
        found if found.contains(Lists::PAST) => true,
        found if found.intersects(Lists::STANDS | Lists::PART) => false,
        found if found.contains(Lists::TOPIC) => found.contains(Lists::RECENT) || normal(main) == "active decisions",
        found => found.intersects(Lists::LIST),
    }
}

/// What comes before a subtitle.
pub fn main_clause(title: &str) -> &str {
    let mut clauses = title.split(['(', '（', ':', '：', '—', '–']).flat_map(|clause| clause.split(" - "));
    clauses.find(|clause| clause.contains(char::is_alphabetic)).unwrap_or_default()
}

/// Whether a heading is one of `names`, which are normal. `loosely`, a short heading may also have other words.
pub fn is_among(title: &str, names: &[String], loosely: bool) -> bool {
    let is_called = |name: &String| {
        let own = normal(main_clause(title));
        let Some((before, after)) = own.split_once(name.as_str()) else { return normal(title) == *name };
        let is_whole = (before.is_empty() || before.ends_with(' ')) && (after.is_empty() || after.starts_with(' '));
        // A single word is too common to count further on, as in `Rewrote the charter`.
        let is_telling = name.starts_with(is_unspaced) || is_whole && (name.contains(' ') || before.is_empty());
        own == *name || loosely && is_telling && length(&own) <= MOST_WORDS && !lists(&own).contains(Lists::PAST)
    };
    names.iter().any(is_called)
}

/// The lists that have a word or a phrase of the title. `PAST` must open it, and `PART` must be all of it.
pub fn lists(title: &str) -> Lists {
    let name = normal(title);
    let gaps = |from: usize| name[from..].match_indices(' ').map(move |(at, _)| from + at);
    let mut found = Lists::empty();
    let mut note = |start: usize, is_all: bool, bits: u32| {
        let mut lists = Lists::from_bits_truncate(bits);
        lists.remove(if start == 0 { Lists::empty() } else { Lists::PAST });
        lists.remove(if is_all { Lists::empty() } else { Lists::PART });
        found |= lists;
    };
    for start in std::iter::once(0).chain(gaps(0).map(|gap| gap + 1)) {
        for end in gaps(start).chain([name.len()]).take(MOST_WORDS_IN_TERM) {
            note(start, end - start == name.len(), INDEX.get(&name[start..end]));
        }
    }
    if name.contains(is_unspaced) {
        INDEX.within(&name).for_each(|(start, bits)| note(start, false, bits));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_by_their_words() {
        for (title, expected) in [
            ("3. Current Work Focus", Lists::STATE),
            ("Previous Work Focus: the importer", Lists::PAST),
            ("Rationale", Lists::PART),
            ("🧭 发布铁律", Lists::ORDERS),
            ("気づき (Open Questions)", Lists::TOPIC),
            ("Следующие шаги", Lists::OPEN),
        ] {
            assert!(lists(title).contains(expected), "{title}");
        }
        assert_eq!(lists("A rationale for the old importer"), Lists::empty());
        let list_names = ["Recent patterns", "Lessons Learned", "Patterns", "Decision", "Current tasks log"];
        assert_eq!(list_names.map(heads_a_list), [true, true, false, false, false]);
    }

    #[test]
    fn a_profile_adds_names() {
        let more = [normal("House Style"), normal("Charter"), normal("Team: rota")];
        let titles =
            ["Our house style", "Charter (short form)", "Team: rota", "Rewrote the charter", "Old house style"];
        assert_eq!(titles.map(|title| is_among(title, &more, true)), [true, true, true, false, false]);
        assert_eq!(titles.map(|title| is_among(title, &more, false)), [false, true, true, false, false]);
    }
}
