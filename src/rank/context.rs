//! Whether a sentence makes sense alone, and what it needs if not.

use super::label::Role;
use super::lexicon::{self, Cues};
use super::terms::{Shape, is_unspaced};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaning {
    /// "This", "so", "but": on the sentence just before.
    OnPrevious,
    /// "She", "his": on the last sentence that did not lean.
    OnPerson,
}

pub fn leaning(sentence: &str) -> Option<Leaning> {
    let head = &sentence[..sentence.floor_char_boundary(40)];
    if head.starts_with(is_unspaced) {
        if head.starts_with(['他', '她', '彼']) {
            return Some(Leaning::OnPerson);
        }
        let leans = lexicon::unspaced_cues(head).any(|(at, cues)| at == 0 && cues.any(Cues::LEANS));
        return leans.then_some(Leaning::OnPrevious);
    }
    let mut words = head.split([' ', ',']).filter(|word| !word.is_empty());
    let [first, second, third] =
        [(); 3].map(|()| words.next().and_then(|word| word.split(['\'', '’']).next()).unwrap_or(""));
    if ["he", "she", "his", "her"].iter().any(|pronoun| first.eq_ignore_ascii_case(pronoun)) {
        return Some(Leaning::OnPerson);
    }
    let is_here = |word| {
        matches!(
            word,
            "project"
                | "repo"
                | "repository"
                | "codebase"
                | "app"
                | "application"
                | "morning"
                | "week"
                | "weekend"
                | "month"
                | "year"
        )
    };
    let opens = first != "IT" && lexicon::cues(lexicon::hash(first)).any(Cues::LEANS) && !is_here(second);
    let points = matches!(second, "this" | "these" | "those" | "them" | "it") && !is_here(third);
    let is_sequel = first == "The"
        && matches!(second, "fix" | "result" | "reason" | "problem" | "solution" | "same" | "latter" | "former");
    let trails = sentence.trim_end_matches('.').ends_with(" instead") && sentence.len() < 70;
    (opens || points || is_sequel || trails).then_some(Leaning::OnPrevious)
}

/// Whether it is too short or too vague to say what it is about.
pub fn needs_subject(shape: &Shape, role: Role) -> bool {
    let length = shape.prose_words + shape.names.min(3);
    let is_specific = shape.names + shape.propers > 0;
    length
        < match (role, shape.is_statement(), is_specific) {
            (Role::Lesson, _, true) => 5,
            (Role::Lesson, _, false) => 8,
            (Role::Reason | Role::Aside, _, false) => 24,
            (Role::Reason | Role::Aside, _, true) => 14,
            (_, true, true) => 8,
            (_, true, false) | (_, false, true) => 12,
            (_, false, false) => 16,
        }
}

/// A word, two capitalised words, or a few Chinese or Japanese characters: most often, who is speaking.
pub fn is_name(label: &str) -> bool {
    let is_word =
        |word: &str| word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphanumeric() || c == '-');
    let is_capital = |word: &str| is_word(word) && word.starts_with(char::is_uppercase);
    label.len() <= 24
        && label.split_once(' ').map_or(is_word(label), |(first, last)| is_capital(first) && is_capital(last))
}

/// How many words of a heading say what it is about: none of `Task 12`, `US-013` or `Session 3, Monday`.
pub fn telling_words(heading: &str) -> usize {
    const SERIES: [&str; 14] = [
        "task",
        "session",
        "iteration",
        "entry",
        "day",
        "story",
        "step",
        "phase",
        "part",
        "issue",
        "conversation",
        "chat",
        "diary",
        "notes",
    ];
    let words = heading.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 2).take(12);
    let telling = words.filter(|word| {
        let is_counter = SERIES.iter().any(|series| word.eq_ignore_ascii_case(series));
        !is_counter && !lexicon::cues(lexicon::hash(word)).any(Cues::EMPTY | Cues::TIME)
    });
    telling.map(|word| if word.starts_with(is_unspaced) { word.chars().count() / 2 } else { 1 }).sum()
}

/// "These are kept in:" cannot stand without its list; "All three findings are fixed:" can.
pub fn is_cut_short(lead_in: &str, shape: &Shape) -> bool {
    let last = lead_in.rsplit(' ').next().unwrap_or("");
    let dangles = last.ends_with("ing") || lexicon::cues(lexicon::hash(last)).any(Cues::EMPTY | Cues::VERB);
    let is_condition =
        ["When ", "If ", "For ", "To "].iter().any(|word| lead_in.starts_with(word)) && !lead_in.contains(',');
    dangles || is_condition || shape.words < 8
}

/// Source code that stands outside a fence.
pub fn is_code(text: &str) -> bool {
    text.ends_with(['{', '}'])
        || text.ends_with("},")
        || text.starts_with("/*")
        || text.starts_with("//")
        || text.contains(") {") && !text.contains('`')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sentences_that_point_back_are_known() {
        for text in ["This breaks the build.", "Without it, rows leak.", "Use a queue instead.", "因此要先备份。"]
        {
            assert_eq!(leaning(text), Some(Leaning::OnPrevious), "{text}");
        }
        assert_eq!(leaning("She's a vet."), Some(Leaning::OnPerson));
        for text in ["This project uses tabs.", "IT owns the printers.", "Use a queue instead of a lock."] {
            assert_eq!(leaning(text), None, "{text}");
        }
    }

    #[test]
    fn a_number_in_a_series_tells_nothing() {
        assert_eq!(["US-013", "Session 3, Monday", "Task 9: billing export"].map(telling_words), [0, 0, 2]);
    }
}
