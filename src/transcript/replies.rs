//! What is worth keeping of the assistant's words.

use std::sync::LazyLock;

use regex::Regex;

use crate::memory::summary::addresses_a_model;
use crate::text::display::clipped;
use crate::text::words::{WordList, list, sentence_spans, sentences};

/// An outcome takes no further sentence once it is this long.
const ENOUGH_CHARS: usize = 200;
const LONGEST_CHARS: usize = 400;
/// No longer than this, a lead-in says nothing: "Here is what I did:"
const LEAD_IN_BYTES: usize = 24;

/// Leaves out "Now let me run the tests", which was of use only until the next call. One that gives a reason stays.
pub fn without_narration(reply: &str) -> String {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let any = |list: &WordList| Vec::from_iter(list.items().iter().map(|item| regex::escape(item))).join("|");
        let [filler, proposal] = [list!("narration-filler"), list!("narration-proposal")].map(any);
        let [time, intent] = [list!("narration-time"), list!("narration-intent")].map(any);
        let pattern = format!(r"(?i)^\s*(?:(?:(?:{filler}),? )*(?:{proposal})|(?:{time}),? (?:{intent})) ");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let gives_reason = |sentence| list!("gives-reason").occurs_in(sentence);
    let sentences = reply.split_inclusive('\n').flat_map(sentence_spans);
    let kept = sentences.map(|sentence| match OPENING.is_match(sentence) && !gives_reason(sentence) {
        true if sentence.ends_with('\n') => "\n",
        true => "",
        false => sentence,
    });
    kept.collect()
}

/// The gist of a turn's last reply: how it opens, and how it ends if that is a question, which the user may answer, or
/// if the opening only led to lists and code.
pub fn outcome(reply: &str) -> Option<String> {
    static LIST_MARKER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\s*(?:[-*+]|[0-9]+[.)]) ").expect("the pattern is valid"));
    let reply = without_narration(reply);
    let lines = reply.split("```").step_by(2).flat_map(str::lines).filter(|line| !line.starts_with(['#', '|']));
    let lines = Vec::from_iter(lines.map(|line| LIST_MARKER.replace(line, "").replace("**", "")));
    let all = lines.iter().flat_map(|line| sentences(line)).map(str::trim);
    let mut all = Vec::from_iter(all.filter(|sentence| !sentence.is_empty() && !addresses_a_model(sentence)));
    let is_lead_in = |sentence: &&str| sentence.len() <= LEAD_IN_BYTES && sentence.ends_with(':');
    if !all.iter().all(is_lead_in) {
        all.retain(|sentence| !is_lead_in(sentence));
    }
    let is_enough = |said: &[&str]| said.iter().map(|sentence| sentence.chars().count()).sum::<usize>() >= ENOUGH_CHARS;
    let (mut rest, mut opening) = (all.into_iter(), Vec::<&str>::new());
    while !is_enough(&opening)
        && let Some(sentence) = rest.next()
    {
        opening.push(sentence);
    }
    while opening.len() > 1 && opening.pop_if(|last| last.ends_with(':')).is_some() {}
    let closing = rest.next_back().filter(|last| last.ends_with(['?', '？']) || !is_enough(&opening));
    let gist = [Some(opening.join(" ")), closing.map(str::to_owned)].into_iter().flatten();
    let gist = Vec::from_iter(gist.map(|text| clipped(&text, LONGEST_CHARS))).join(" […] ");
    (!gist.is_empty()).then_some(gist)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narration_goes_and_reasons_stay() {
        let reply =
            "The lock is stale. Now let me run the tests:\nLet's use a lease, because locks leak. Next I will look.";
        assert_eq!(without_narration(reply), "The lock is stale. \nLet's use a lease, because locks leak. ");
    }

    #[test]
    fn an_outcome_is_the_opening_and_the_closing_question() {
        let middle = "The loader now reads each batch once, and keeps its place. ".repeat(9);
        let reply = format!(
            "Let me sum up:\n## Summary\nChanges:\n1. It is **fixed**.\n```\nls\n```\n{middle}\nShall I deploy?"
        );
        let gist = outcome(&reply).unwrap();
        assert!(gist.starts_with("It is fixed. The loader") && gist.ends_with("place. […] Shall I deploy?"), "{gist}");
        assert_eq!([outcome("Done!"), outcome("Now let me look.")], [Some("Done!".to_owned()), None]);
    }

    #[test]
    fn a_short_answer_keeps_its_verdict_and_its_conclusion() {
        let steps = "1. The loader takes the next batch from the queue:\n```\nnext()\n```\n".repeat(6);
        let gist = outcome(&format!("No! See why:\n{steps}So the queue is never drained."));
        assert_eq!(gist.unwrap(), "No! […] So the queue is never drained.");
    }
}
