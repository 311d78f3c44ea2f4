//! A passage as sentences, each as it was written.

use crate::memory::summary::Passage;
use crate::text::markdown::Shape;
use crate::text::words::{self, list};

/// Text that runs on for longer is cut, since comparing a bullet with a sentence is not linear in its length.
const LONGEST_BYTES: usize = 1500;
/// A line this long that does not end its sentence was wrapped, whatever follows it.
const WRAPPED_BYTES: usize = 60;

pub struct Sentence {
    /// Without its list marker; wrapped lines are joined.
    pub text: String,
    /// Not a heading, a quotation, a table row or code.
    pub is_prose: bool,
}

pub fn of(passage: &Passage) -> Vec<Sentence> {
    let mut blocks: Vec<Sentence> = Vec::new();
    for block in passage.blocks().iter() {
        let is_prose = matches!(block.shape, Shape::Paragraph | Shape::Item) && !block.is_aside;
        let mut may_continue = false;
        for line in block.lines() {
            match blocks.last_mut().filter(|_| may_continue && !line.starts_with("**")) {
                Some(open) if line.starts_with(char::is_lowercase) || open.text.len() > WRAPPED_BYTES => {
                    open.text.extend([" ", line]);
                }
                _ => blocks.push(Sentence { text: line.to_owned(), is_prose }),
            }
            may_continue = is_prose && !words::ends_sentence(line) && !line.ends_with(':');
        }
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
    let labelled = sentence.split_once(':').filter(|(label, _)| list!("label-neutral").has(label.trim_matches('*')));
    labelled.map_or(sentence, |(_, rest)| rest.trim_start_matches('*').trim_start())
}
