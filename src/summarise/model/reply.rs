//! A model's reply, and the bullets in it.

use std::ops::RangeInclusive;

use crate::text::date::{self, DayOrder};
use crate::text::markdown::list_item;
use crate::text::{display, secrets, words};

/// Far more than any summary has room for. Each costs some fifty times the bytes of the shortest one.
const MOST_BULLETS: usize = 10_000;
/// A bullet that could cite every entry could take any number from them.
const MOST_CITED: usize = 4;

#[derive(Debug)]
pub struct Reply {
    pub text: String,
    pub ending: Ending,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Ending {
    Normal,
    CutOff,
    Refused,
    /// The service's own word for it.
    Other(String),
}

/// Another party's words, fit for one line of a log.
pub fn quoted(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().take(200).collect();
    display::inert(&display::clipped(secrets::mask(&words.join(" ")).trim_end_matches('.'), 200))
}

/// One bullet, as the model wrote it.
#[derive(Debug, PartialEq, Eq)]
pub struct Claim {
    /// On one line, without its marker, its citations or a date in front: the source supplies the date.
    pub text: String,
    /// The passages that it says it comes from, counted from 0. They may not exist.
    pub cited: Vec<usize>,
    pub is_pin: bool,
}

/// The reply without the reasoning that some local models print first.
pub fn answer(reply: &str) -> &str {
    let reply = reply.trim();
    match reply.split_once("</think>") {
        Some((thought, answer)) if reply.starts_with("<think>") || !thought.contains("<think>") => answer.trim(),
        None if reply.starts_with("<think>") => "",
        _ => reply,
    }
}

/// Headings, fences and remarks around the bullets are passed over. `sent` is the text that was summarised.
pub fn claims(answer: &str, sent: &str) -> Vec<Claim> {
    let mut items: Vec<(usize, String)> = Vec::new();
    let mut may_continue = false;
    for line in answer.lines() {
        let (content, indent) = (line.trim(), line.len() - line.trim_start().len());
        let item = list_item(content).or(content.starts_with("PIN:").then_some(content));
        let is_wrapped = may_continue && (indent > 0 || content.starts_with(char::is_lowercase));
        may_continue = item.is_some() || (is_wrapped && !content.is_empty() && !content.starts_with("```"));
        if item.is_some() && items.len() == MOST_BULLETS {
            break;
        }
        match (item, items.last_mut()) {
            (Some(text), _) => items.push((indent, text.to_owned())),
            (None, Some((_, text))) if may_continue => text.extend([" ", content]),
            _ => {}
        }
    }
    let only_introduces = |index: usize| {
        let (indent, text) = &items[index];
        let has_children = items.get(index + 1).is_some_and(|next| next.0 > *indent);
        text.trim_end_matches('*').ends_with([':', '：']) || (has_children && text.ends_with("**"))
    };
    let facts = (0..items.len()).filter(|&index| !only_introduces(index));
    facts.map(|index| claim(&items[index].1, sent)).filter(|claim| claim.text.contains(char::is_alphanumeric)).collect()
}

fn claim(text: &str, sent: &str) -> Claim {
    let (text, cited) = without_citations(text, sent);
    let pin = ["PIN:", "**PIN:**", "**PIN**:"].iter().find_map(|mark| text.strip_prefix(mark));
    Claim { text: pin.map_or_else(|| without_date(&text), str::trim).to_owned(), cited, is_pin: pin.is_some() }
}

/// Takes out `[^3]` and `[^3, ^4]`, except from code. A bare `[3]` may be a value, so it counts only outside a sentence.
/// A bracket that follows the same word in `sent` is part of the fact.
fn without_citations(text: &str, sent: &str) -> (String, Vec<usize>) {
    let mut parts = text.split('[');
    let (mut rest, mut cited) = (parts.next().unwrap_or_default().to_owned(), Vec::new());
    let mut backticks = rest.matches('`').count();
    for part in parts {
        let citation = part.split_once(']').filter(|_| backticks % 2 == 0).and_then(|(inside, after)| {
            let numbers = inside.split(',').map(|part| cited_numbers(part, inside.starts_with('^')));
            let is_apart = (rest.is_empty() || words::ends_sentence(&rest)) && !after.starts_with('(');
            let numbers = numbers.collect::<Option<Vec<_>>>().filter(|_| inside.starts_with('^') || is_apart)?;
            let last_word = &rest[rest.trim_end().rfind(' ').map_or(0, |space| space + 1)..];
            let is_quoted =
                last_word.contains(char::is_alphanumeric) && sent.contains(&format!("{last_word}[{inside}]"));
            (!is_quoted).then_some((numbers, after))
        });
        if let Some((numbers, mut after)) = citation {
            let numbers = numbers.into_iter().flatten().filter_map(|number| number.checked_sub(1));
            cited.extend(numbers.take(MOST_CITED));
            if let Some(outside) = after.strip_prefix(')').filter(|_| rest.ends_with('(')) {
                rest.pop();
                after = outside;
            }
            rest.truncate(rest.trim_end().len());
            // What is only between two citations goes with them.
            rest.push_str(if after.trim() == "," { "" } else { after });
        } else {
            rest.extend(["[", part]);
        }
        backticks += part.matches('`').count();
    }
    cited.truncate(MOST_CITED);
    (rest.trim_start_matches([':', ' ']).trim_end().to_owned(), cited)
}

/// `^3`, or `^1-2` in a bracket that is marked as a citation.
fn cited_numbers(part: &str, is_marked: bool) -> Option<RangeInclusive<usize>> {
    let number = |text: &str| text.trim_matches([' ', '^']).parse().ok();
    match part.split_once(['-', '–']) {
        Some((first, last)) => Some(number(first)?..=number(last)?).filter(|range| is_marked && *range.start() > 0),
        None => number(part).map(|only| only..=only),
    }
}

fn without_date(text: &str) -> &str {
    let inner = text.trim_start_matches(['*', '[', '(']);
    let Some(found) = date::find(inner, DayOrder::Unknown).filter(|found| found.span.start == 0) else { return text };
    let after = &inner[found.span.end..];
    let rest = after.trim_start_matches(['*', ']', ')', ':', ' ', '—', '–']);
    let rest = rest.strip_prefix("- ").unwrap_or(rest);
    let gap = &after[..after.len() - rest.len()];
    let is_closed = text.starts_with("**") == gap.contains("**");
    if is_closed && !gap.trim().is_empty() { rest } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bullets_are_found_in_any_dress() {
        let reply = "<think>\n- a thought\n</think>Here you are:\n```markdown\n## Summary\n- **Queues:**\n  * One that\n    wraps.\n\
                     2. **2031-04-02:** Dated.\n- 2031-04-02 was a holiday.\n- PIN: Kept.\n- ---\n```\nAnything else?";
        let claims = claims(answer(reply), "");
        let texts: Vec<_> = claims.iter().map(|claim| (claim.text.as_str(), claim.is_pin)).collect();
        assert_eq!(
            texts,
            [("One that wraps.", false), ("Dated.", false), ("2031-04-02 was a holiday.", false), ("Kept.", true)]
        );
    }

    #[test]
    fn citations_are_taken_out_and_other_brackets_stay() {
        for (written, text, cited) in [
            ("Drain it. [^3]", "Drain it.", &[2][..]),
            ("Drain it [^3], [^12].", "Drain it.", &[2, 11]),
            ("[^1] PIN: Drain it[^2, ^3] first. [4]", "Drain it first.", &[0, 1, 2, 3]),
            ("Match `[^0]` in argv[1], or ports [80, 443]", "Match `[^0]` in argv[1], or ports [80, 443]", &[]),
            ("Use the pattern [^0] first. [^3]", "Use the pattern [^0] first.", &[2]),
            ("Waits are fixed. [1, 2, 4]", "Waits are fixed. [1, 2, 4]", &[]),
            ("Drain it. ([^4])", "Drain it.", &[3]),
            ("Drain it [^1-2].", "Drain it.", &[0, 1]),
            ("Drain it. [^0][^99999999999999999999]", "Drain it.[^99999999999999999999]", &[]),
        ] {
            let claim = claim(written, "[^3]\nStrip the pattern [^0] first. Waits are fixed. [1, 2, 4]\n\n[^4]\n");
            assert_eq!((claim.text.as_str(), &claim.cited[..]), (text, cited));
        }
    }

    #[test]
    fn unfinished_reasoning_is_no_answer() {
        assert_eq!(answer("<think>\n- a thought"), "");
    }
}
