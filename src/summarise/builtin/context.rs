//! Whether a sentence makes sense alone, and what it needs if not.

use super::cues::Cues;
use super::label::Filing;
use super::terms::SentenceShape;
use crate::text::words::{Language, WordForm, is_unspaced, list, scan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leaning {
    /// "This", "so", "but": on the sentence just before.
    OnPrevious,
    /// "She", "his": on the last sentence that did not lean.
    OnPerson,
}

pub fn leaning(sentence: &str) -> Option<Leaning> {
    let head = &sentence[..sentence.floor_char_boundary(40)];
    if list!("leans-on-person").opens(head) {
        return Some(Leaning::OnPerson);
    }
    if head.starts_with(is_unspaced) {
        return Cues::within(head).any(|(at, cues)| at == 0 && cues.any(Cues::LEANS)).then_some(Leaning::OnPrevious);
    }
    let mut words = head.split_ascii_whitespace().map(|word| word.trim_end_matches(','));
    let [first, second, third] = [(); 3].map(|()| words.next().unwrap_or(""));
    let is_here = |word| list!("at-hand").has(word);
    let opens = first != "IT" && Cues::of(first).any(Cues::LEANS) && !is_here(second);
    let points = second.starts_with(char::is_lowercase) && list!("points-back").has(second) && !is_here(third);
    let is_sequel = list!("sequel-opening").opens(head);
    let trails = sentence.trim_end_matches('.').ends_with(" instead") && sentence.len() < 70;
    (opens || points || is_sequel || trails).then_some(Leaning::OnPrevious)
}

/// Whether it is too short or too vague to say what it is about.
pub fn needs_subject(shape: &SentenceShape, role: Filing) -> bool {
    let length = shape.prose_words + shape.names.min(3);
    let is_specific = shape.names + shape.propers > 0;
    length
        < match (role, shape.is_statement(), is_specific) {
            (Filing::Lesson, _, true) => 5,
            (Filing::Lesson, _, false) => 8,
            (Filing::Reason | Filing::Aside, _, false) => 24,
            (Filing::Reason | Filing::Aside, _, true) => 14,
            (_, true, true) => 8,
            (_, true, false) | (_, false, true) => 12,
            (_, false, false) => 16,
        }
}

/// The label without its brackets, if it is a word, two capitalised words, or a few Chinese or Japanese characters.
pub fn speaker(label: &str) -> Option<&str> {
    let name = label.match_indices('(').find_map(|(at, _)| label[..at].strip_suffix(' ')).unwrap_or(label);
    let is_word =
        |word: &str| word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphanumeric() || c == '-');
    let is_capital = |word: &str| is_word(word) && word.starts_with(char::is_uppercase);
    let is_name = || name.split_once(' ').map_or(is_word(name), |(first, last)| is_capital(first) && is_capital(last));
    (name.len() <= 24 && is_name()).then_some(name)
}

/// How many words of a heading, up to `most`, say what it is about: none of `Task 12`, `US-013` or `Session 3, Monday`.
pub fn telling_words(heading: &str, most: usize) -> usize {
    let words = scan(heading).filter(|word| word.form != WordForm::Number && word.text.len() > 2).take(12);
    let telling = words.map(|word| match word.text {
        run if word.form == WordForm::Run => run.chars().count() / 2,
        word => usize::from(
            !Language::default().is_light(word) && !list!("series").has(word) && !Cues::of(word).any(Cues::TIME),
        ),
    });
    telling.flat_map(|count| 0..count).take(most).count()
}

/// "These are kept in:" cannot stand without its list; "All three findings are fixed:" can.
pub fn is_cut_short(lead_in: &str, shape: &SentenceShape) -> bool {
    let last = lead_in.rsplit(' ').next().unwrap_or("");
    let dangles = last.ends_with("ing") || Language::default().is_light(last) || Cues::of(last).any(Cues::VERB);
    let is_condition = list!("condition-opening").opens(lead_in) && !lead_in.contains(',');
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
        assert_eq!(
            ["US-013", "Session 3, Monday", "Task 9: billing export"].map(|heading| telling_words(heading, 3)),
            [0, 0, 2]
        );
    }
}
