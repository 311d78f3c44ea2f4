//! What a heading's words suggest. Structure is asked first; these settle what it leaves open.

use std::sync::LazyLock;

use crate::text::words::{ListIndex, composed, is_unspaced, list};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// Which of the lists in `INDEX` a name mentions.
#[derive(Clone, Copy, Default)]
struct Hints(u32);

#[derive(Clone, Copy)]
enum Hint {
    Rules,
    State,
    Topic,
    Time,
    Log,
    Collection,
    Past,
    Part,
}

impl Hints {
    fn has(self, list: Hint) -> bool {
        self.0 & 1 << list as u32 != 0
    }

    fn only_if(self, list: Hint, counts: bool) -> Self {
        if counts { self } else { Self(self.0 & !(1 << list as u32)) }
    }
}

/// In the order of `Hint`.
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
    let words: Vec<&str> = title.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    words.join(" ").to_lowercase()
}

/// The words that carry a heading's meaning, leaving out what follows in brackets. Scripts without spaces count three
/// characters as one.
fn length(title: &str) -> usize {
    let outside_brackets = title.split(['(', '（']).find(|part| part.contains(char::is_alphabetic)).unwrap_or_default();
    let is_filler = |word: &&str| word.is_empty() || list!("heading-uncounted").has(word);
    let words = outside_brackets.split(|c: char| !c.is_alphabetic()).filter(|word| !is_filler(word));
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
    let mut lists = Hints::default();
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
            _ => lists.0 |= mentioned(&name).0,
        }
    }
    if lists.has(Hint::Past) {
        Name::Log
    } else if lists.has(Hint::Rules) {
        Name::Rules
    } else if lists.has(Hint::State) {
        Name::State
    } else if lists.has(Hint::Part) && length(title) == length(main) {
        Name::Part
    } else if lists.has(Hint::Topic) && !lists.has(Hint::Time) {
        Name::Topic
    } else if lists.has(Hint::Time) || lists.has(Hint::Log) {
        Name::Log
    } else if lists.has(Hint::Collection) {
        Name::Collection
    } else {
        Name::Unknown
    }
}

fn is_past(name: &str) -> bool {
    name.split(' ').next().is_some_and(|first| Hints(INDEX.get(first)).has(Hint::Past))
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

fn mentioned(name: &str) -> Hints {
    let gaps = || name.match_indices(' ').map(|(at, _)| at);
    let mut found = Hints::default();
    for start in std::iter::once(0).chain(gaps().map(|gap| gap + 1)) {
        for end in gaps().filter(|&gap| gap > start).chain([name.len()]) {
            let (before, term, after) = (&name[..start], &name[start..end], &name[end..]);
            let lists @ Hints(1..) = Hints(INDEX.get(term)) else { continue };
            found.0 |= lists
                .only_if(Hint::Rules, is_telling(term, before, after))
                .only_if(Hint::Past, before.is_empty())
                .only_if(Hint::Part, term == name)
                .0;
        }
    }
    if name.contains(is_unspaced) {
        INDEX.within(name).for_each(|(at, list)| found.0 |= Hints(list).only_if(Hint::Past, at == 0).0);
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
