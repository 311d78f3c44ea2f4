//! A block's sentences as facts: whether each makes sense alone, and what it needs if not.

use super::cues::Cues;
use super::facts::{Fact, Facts, LONGEST_BYTES, Showing};
use super::label::Label;
use crate::text::markdown::Shape;
use crate::text::words::{self, Language, is_unspaced, list};

/// The words that a sentence needs in order not to lean on the one before.
const WORDS_TO_STAND_ALONE: u16 = 9;
/// The words that a line needs: as a rule, under a topic or a lesson's label, and otherwise.
const WORDS_IN_RULE: u16 = 3;
const WORDS_UNDER_TOPIC: u16 = 5;
const WORDS_ALONE: u16 = 7;
/// A longer chain of sentences costs more than its last link is worth.
const LONGEST_CHAIN: usize = 3;

/// Adds a fact like `blank` for each sentence. `block_before` is the first fact of the block before, at the same level.
pub fn read(facts: &mut Facts, body: &str, blank: &Fact, block_before: Option<usize>) {
    let (first, mut place, mut previous) = (facts.all.len(), blank.place, "");
    let mut spans = words::sentence_spans(body).map(str::trim_end).peekable();
    // A row is one statement, since a part of it would stand under the wrong column.
    let mut row = (place.shape == Shape::Row).then(|| spans.by_ref().last()).flatten().map(|_| body);
    let has_topic = facts.subject(blank.filed_under).has_topic;
    while let Some(text) = row.take().or_else(|| spans.next()) {
        place.is_last = spans.peek().is_none();
        let index = facts.all.len();
        let shape = facts.add(text, Fact { place, ..blank.clone() }).shape;
        let length = shape.prose_words + shape.names.min(3);
        // "So I moved to Porto" stands alone, as "So the lock is needless" does not.
        let leaning = leaning(text).or(previous.ends_with([';', '；']).then_some(Leaning::OnPrevious));
        let is_own_story =
            shape.cues.any(Cues::SPEAKER) && (leaning.is_none() || list!("own-story-opening").opens(text));
        let leaning = leaning.filter(|_| !is_own_story);
        let label = facts.subject(blank.filed_under);
        let is_labelled = label.showing == Showing::Before;
        let explains = is_labelled && label.label.is_generic() && label.label.intersects(Label::FIX | Label::REASON);
        let leans_on = match leaning {
            Some(leaning) if index > first => antecedent(facts, index - 1, leaning),
            Some(leaning) => block_before.and_then(|_| antecedent(facts, index - 1, leaning)),
            None if index == first => block_before.filter(|_| explains && !has_topic).map(|before| before as u32),
            None if is_own_story => None,
            None if blank.place.is_bold => Some(first as u32),
            None => (length < WORDS_TO_STAND_ALONE).then_some(index as u32 - 1),
        };
        let leans_on = leans_on
            .filter(|&other| facts.line_subject(&facts.all[other as usize]) == facts.line_subject(&facts.all[index]));
        // The first words under a title may point at the title.
        let is_lost = leaning.is_some() && (index > first || block_before.is_some() || !has_topic);
        let fewest_words = match () {
            () if shape.cues.any(Cues::RULE | Cues::CORRECTION | Cues::SPEAKER) => WORDS_IN_RULE,
            () if has_topic || facts.is_filed_as_lesson(&facts.all[index]) => {
                WORDS_UNDER_TOPIC - u16::from(is_labelled)
            }
            () => WORDS_ALONE,
        };
        let fact = &mut facts.all[index];
        fact.leans_on = leans_on;
        fact.is_slight = leans_on.is_none() && (length < fewest_words || text.ends_with(['?', '？']));
        fact.is_dropped = (is_lost && leans_on.is_none())
            || (text.ends_with([':', '：']) && (shape.words < WORDS_TO_STAND_ALONE || dangles(text)))
            || (index == first && !is_labelled && text.starts_with(['—', '–']))
            || shape.terms == 0
            || text.len() > LONGEST_BYTES
            || shape.cues.any(Cues::POINTS)
            || is_code(text);
        (previous, place.sentence, place.is_bold) = (text, place.sentence.saturating_add(1), false);
    }
}

fn antecedent(facts: &Facts, before: usize, leaning: Leaning) -> Option<u32> {
    let chain = std::iter::successors(Some(before as u32), |&index| facts.all[index as usize].leans_on);
    let (length, first) = chain.take(LONGEST_CHAIN + 1).enumerate().last()?;
    match leaning {
        Leaning::OnPerson => Some(first),
        Leaning::OnPrevious => (length + 1 < LONGEST_CHAIN).then_some(before as u32),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Leaning {
    /// "This", "so", "but": on the sentence just before.
    OnPrevious,
    /// "She", "his": on the last sentence that did not lean.
    OnPerson,
}

fn leaning(sentence: &str) -> Option<Leaning> {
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
    let is_sequel = list!("sequel-opening").opens(head) || head.starts_with(['→', '⇒']);
    let trails = sentence.trim_end_matches('.').ends_with(" instead") && sentence.len() < 70;
    (opens || points || is_sequel || trails).then_some(Leaning::OnPrevious)
}

/// "These are kept in:" cannot stand without its list; "All three findings are fixed:" can.
fn dangles(lead_in: &str) -> bool {
    let last = lead_in.trim_end_matches([':', '：']).rsplit(' ').next().unwrap_or("");
    last.ends_with("ing") || Language::default().is_light(last) || !lead_in.contains([',', '，', '—', ';'])
}

/// Source code that stands outside a fence.
fn is_code(text: &str) -> bool {
    (text.ends_with(['{', '}']) && !text.contains(". ") && text.matches(' ').count() < 6)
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
}
