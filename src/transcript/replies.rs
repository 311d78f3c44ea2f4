//! What is worth keeping of the assistant's words.

use std::sync::LazyLock;

use regex::Regex;

use crate::memory::summary::addresses_a_model;
use crate::text::display::clipped;
use crate::text::words::{WordList, list, sentence_spans, sentences};

/// An outcome takes no further sentence once it is this long.
const ENOUGH_CHARS: usize = 200;
const LONGEST_CHARS: usize = 400;
/// No longer than this, an exclamation says nothing: "Perfect!"
const CHEER_BYTES: usize = 16;
/// Nor does a lead-in: "Here is what I did:"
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

/// The gist of a turn's last reply: how it opens, and the question that it ends with, which the user may answer.
pub fn outcome(reply: &str) -> Option<String> {
    static LIST_MARKER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\s*(?:[-*+]|[0-9]+[.)]) ").expect("the pattern is valid"));
    let reply = without_narration(reply);
    let lines = reply.split("```").step_by(2).flat_map(str::lines).filter(|line| !line.starts_with(['#', '|']));
    let lines = Vec::from_iter(lines.map(|line| LIST_MARKER.replace(line, "").replace("**", "")));
    let all = lines.iter().flat_map(|line| sentences(line)).map(str::trim);
    let mut all = Vec::from_iter(all.filter(|sentence| !sentence.is_empty() && !addresses_a_model(sentence)));
    let is_filler = |sentence: &&str| {
        sentence.len() <= CHEER_BYTES && sentence.ends_with('!')
            || sentence.len() <= LEAD_IN_BYTES && sentence.ends_with(':')
    };
    if !all.iter().all(is_filler) {
        all.retain(|sentence| !is_filler(sentence));
    }
    let (mut rest, mut opening) = (all.into_iter(), Vec::<&str>::new());
    while opening.iter().map(|sentence| sentence.chars().count()).sum::<usize>() < ENOUGH_CHARS
        && let Some(sentence) = rest.next()
    {
        opening.push(sentence);
    }
    while opening.len() > 1 && opening.pop_if(|last| last.ends_with(':')).is_some() {}
    let question = rest.next_back().filter(|last| last.ends_with(['?', '？']));
    let gist = [Some(opening.join(" ")), question.map(str::to_owned)].into_iter().flatten();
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
            "Perfect! Let me sum up:\n## Summary\nChanges:\n1. It is **fixed**.\n```\nls\n```\n{middle}\nShall I deploy?"
        );
        let gist = outcome(&reply).unwrap();
        assert!(gist.starts_with("It is fixed. The loader") && gist.ends_with("place. […] Shall I deploy?"), "{gist}");
        assert_eq!([outcome("Done!"), outcome("Now let me look.")], [Some("Done!".to_owned()), None]);
    }
}
