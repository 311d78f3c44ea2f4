//! Whether a sentence makes sense alone, and what it needs if not.

use super::cues::Cues;
use crate::text::words::{Language, is_unspaced, list};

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
    let is_sequel = list!("sequel-opening").opens(head) || head.starts_with(['→', '⇒']);
    let trails = sentence.trim_end_matches('.').ends_with(" instead") && sentence.len() < 70;
    (opens || points || is_sequel || trails).then_some(Leaning::OnPrevious)
}

/// "These are kept in:" cannot stand without its list; "All three findings are fixed:" can.
pub fn dangles(lead_in: &str) -> bool {
    let last = lead_in.trim_end_matches([':', '：']).rsplit(' ').next().unwrap_or("");
    last.ends_with("ing") || Language::default().is_light(last) || !lead_in.contains([',', '，', '—', ';'])
}

/// Source code that stands outside a fence.
pub fn is_code(text: &str) -> bool {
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
