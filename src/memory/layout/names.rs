//! What a heading's words suggest. Structure is asked first; these settle what it leaves open.

use std::sync::LazyLock;

use crate::text::markdown::lead;
use crate::text::words::{ListIndex, composed, is_unspaced, list};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Name {
    /// Rules, wherever it stands and however large it grows.
    Rules,
    /// Present state. It stands too, but agents also repeat it in each entry, and let work pile up under it.
    State,
    /// Rules or present state as a section of the file, but also a common sub-heading of one entry.
    Topic,
    /// A heading over things that happened.
    Log,
    /// A heading over lessons or decisions, which some owners curate and others only add to.
    Collection,
    /// One of the usual parts of an entry.
    Part,
    #[default]
    Unknown,
}

impl Name {
    pub fn stands(self) -> bool {
        matches!(self, Self::Rules | Self::State)
    }

    pub fn heads_a_list(self) -> bool {
        matches!(self, Self::Log | Self::Collection)
    }
}

/// A longer heading is a title of something that happened, whatever words it holds.
const MOST_WORDS: usize = 5;
const MOST_WORDS_IN_TOPIC: usize = 4;
const MOST_WORDS_IN_LABEL: usize = 2;
/// A single word is too common to make a longer heading stand, as in `Managed identity rollout`.
const MOST_WORDS_AFTER_LONE_TERM: usize = 2;

// The lists in `INDEX`, a bit each.
const RULES: u32 = 1;
const STATE: u32 = 1 << 1;
const TOPIC: u32 = 1 << 2;
const RECENT: u32 = 1 << 3;
const LOG: u32 = 1 << 4;
const COLLECTION: u32 = 1 << 5;
const PAST: u32 = 1 << 6;
const PART: u32 = 1 << 7;

static INDEX: LazyLock<ListIndex> = LazyLock::new(|| {
    ListIndex::of([
        list!("heading-rules"),
        list!("heading-state"),
        list!("heading-topic"),
        list!("heading-recent"),
        list!("heading-log"),
        list!("heading-collection"),
        list!("heading-past"),
        list!("heading-part"),
    ])
});

/// Lower-case words with single spaces: no numbers, marks or emoji.
pub fn normal(title: &str) -> String {
    let title = composed(&title[..title.floor_char_boundary(200)]);
    lead::words(&title).collect::<Vec<_>>().join(" ").to_lowercase()
}

/// The words that carry a heading's meaning, leaving out what follows in brackets. Scripts without spaces count three
/// characters as one.
fn length(title: &str) -> usize {
    let outside_brackets = title.split(['(', '（']).find(|part| part.contains(char::is_alphabetic)).unwrap_or_default();
    let words = lead::words(outside_brackets).filter(|word| !list!("heading-uncounted").has(word));
    words.map(|word| if word.contains(is_unspaced) { word.chars().count().div_ceil(3) } else { 1 }).sum()
}

/// Short enough to name a topic, as against stating a lesson.
pub fn is_short(title: &str) -> bool {
    length(title) <= MOST_WORDS_IN_TOPIC
}

/// As short as `Key patterns` or `Session log`.
pub fn is_label(title: &str) -> bool {
    length(title) <= MOST_WORDS_IN_LABEL
}

/// Written so that no reader skips it.
pub fn is_emphatic(title: &str) -> bool {
    title.contains(['⚠', '🚨', '🔴', '⛔']) || list!("heading-shout").items().iter().any(|shout| title.contains(shout))
}

pub fn heads_a_list(title: &str) -> bool {
    classify(title, &[]).heads_a_list()
}

/// What comes before a subtitle.
pub fn main_clause(title: &str) -> &str {
    let mut clauses = title.split(['(', '（', ':', '：', '—', '–']).flat_map(|clause| clause.split(" - "));
    clauses.find(|clause| clause.contains(char::is_alphabetic)).unwrap_or_default()
}

/// `more_rules` holds the names that a host's profile adds, already normal.
pub fn classify(title: &str, more_rules: &[String]) -> Name {
    let main = main_clause(title);
    let is_foreign = |(main, _): &(&str, &str)| main.contains(|c: char| c.is_alphabetic() && !c.is_ascii());
    let translation = title.split_once(['(', '（']).filter(is_foreign).map(|(_, other)| other);
    let mut lists = 0;
    for clause in std::iter::once(main).chain(translation) {
        let name = normal(clause);
        if more_rules.contains(&name) || !is_past(&name) && more_rules.iter().any(|term| names(&name, term)) {
            return Name::Rules;
        }
        match name.as_str() {
            "" => {}
            "learnings" => return Name::Log,
            "active decisions" => return Name::Collection,
            _ if length(clause) > MOST_WORDS => {}
            _ => lists |= mentioned(&name),
        }
    }
    match lists {
        _ if lists & PAST != 0 => Name::Log,
        _ if lists & RULES != 0 => Name::Rules,
        _ if lists & STATE != 0 => Name::State,
        _ if lists & PART != 0 && length(title) == length(main) => Name::Part,
        _ if lists & (TOPIC | RECENT) == TOPIC => Name::Topic,
        _ if lists & (RECENT | LOG) != 0 => Name::Log,
        _ if lists & COLLECTION != 0 => Name::Collection,
        _ => Name::Unknown,
    }
}

fn is_past(name: &str) -> bool {
    name.split(' ').next().is_some_and(|first| INDEX.get(first) & PAST != 0)
}

/// Whether a short heading is called by this term.
fn names(name: &str, term: &str) -> bool {
    let Some((before, after)) = name.split_once(term).filter(|_| length(name) <= MOST_WORDS) else { return false };
    let is_whole = (before.is_empty() || before.ends_with(' ')) && (after.is_empty() || after.starts_with(' '));
    term.starts_with(is_unspaced) || is_whole && is_telling(term, before, after)
}

fn is_telling(term: &str, before: &str, after: &str) -> bool {
    term.contains(' ') || before.is_empty() && length(after) <= MOST_WORDS_AFTER_LONE_TERM
}

fn mentioned(name: &str) -> u32 {
    let gaps = || name.match_indices(' ').map(|(at, _)| at);
    let only_if = |list: u32, counts: bool| if counts { u32::MAX } else { !list };
    let mut found = 0;
    for start in std::iter::once(0).chain(gaps().map(|gap| gap + 1)) {
        for end in gaps().filter(|&gap| gap > start).chain([name.len()]) {
            let (before, term, after) = (&name[..start], &name[start..end], &name[end..]);
            let lists @ 1.. = INDEX.get(term) else { continue };
            let counted = only_if(RULES, is_telling(term, before, after)) & only_if(PAST, before.is_empty());
            found |= lists & counted & only_if(PART, term == name);
        }
    }
    if name.contains(is_unspaced) {
        INDEX.within(name).for_each(|(at, list)| found |= list & only_if(PAST, at == 0));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_by_their_words() {
        for (title, expected) in [
            ("Governance", Name::Rules),
            ("Core Context — areas of work", Name::Rules),
            ("Managed identity rollout", Name::Topic),
            ("3. Current Work Focus", Name::State),
            ("Previous Work Focus: the importer", Name::Log),
            ("What's Left to Build", Name::Topic),
            ("Recent patterns", Name::Log),
            ("Lessons Learned", Name::Collection),
            ("Rationale", Name::Part),
            ("Decision: one queue for each tenant", Name::Unknown),
            ("The setup script needs a login shell on build agents", Name::Unknown),
            ("🧭 发布铁律", Name::Topic),
            ("気づき (Open Questions)", Name::Topic),
            ("Следующие шаги", Name::Topic),
        ] {
            assert_eq!(classify(title, &[]), expected, "{title}");
        }
    }

    #[test]
    fn a_profile_adds_names() {
        let more = [normal("House Style"), normal("Charter")];
        assert_eq!(classify("Our house style", &more), Name::Rules);
        assert_eq!(classify("Charter (short form)", &more), Name::Rules);
        assert_eq!(classify("Rewrote the charter", &more), Name::Unknown);
    }
}
