//! A passage as sentences, each as it was written.

use crate::rank::list_item;
use crate::text::markdown::fence;
use crate::text::words;

/// Text that runs on for longer is cut, since comparing a bullet with a sentence is not linear in its length.
const LONGEST_BYTES: usize = 1500;

pub struct Sentence {
    /// Without its list marker; wrapped lines are joined.
    pub text: String,
    /// Not a heading, a quotation, a table row or code.
    pub is_prose: bool,
}

pub fn of(passage: &str) -> Vec<Sentence> {
    let mut blocks: Vec<Sentence> = Vec::new();
    let (mut in_fence, mut may_continue) = (false, false);
    for line in passage.lines().map(str::trim) {
        let is_fence = fence(line).is_some();
        in_fence ^= is_fence;
        let item = list_item(line);
        let is_rule = !line.contains(char::is_alphanumeric);
        let is_prose = !(in_fence || is_fence || line.starts_with(['#', '>', '|', '<']) || is_rule);
        let is_wrapped = may_continue && is_prose && item.is_none() && !line.starts_with("**");
        match blocks.last_mut() {
            Some(block) if is_wrapped && (line.starts_with(char::is_lowercase) || block.text.len() > 60) => {
                block.text.extend([" ", line]);
            }
            _ if line.is_empty() => {}
            _ => blocks.push(Sentence { text: item.unwrap_or(line).to_owned(), is_prose }),
        }
        may_continue = is_prose && !line.ends_with(['.', '!', '?', ':', '。']);
    }
    let mut sentences = Vec::new();
    for block in &blocks {
        for mut rest in words::sentences(&block.text) {
            let is_prose = block.is_prose && rest.len() <= LONGEST_BYTES;
            while !rest.is_empty() {
                let (text, after) = rest.split_at(rest.floor_char_boundary(LONGEST_BYTES));
                sentences.push(Sentence { text: text.to_owned(), is_prose });
                rest = after;
            }
        }
    }
    sentences
}

/// `**Lesson:** Text.` as `Text.` Other labels stay, since `**Wrong:**` reverses what follows.
pub fn without_label(sentence: &str) -> &str {
    let neutral = ["lesson", "learning", "action", "decision", "rule", "note", "fact", "application", "what"];
    match sentence.split_once(':') {
        Some((label, rest)) if neutral.iter().any(|word| label.trim_matches('*').eq_ignore_ascii_case(word)) => {
            rest.trim_start_matches('*').trim_start()
        }
        _ => sentence,
    }
}
