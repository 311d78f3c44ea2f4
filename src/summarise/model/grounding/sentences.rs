//! A passage as sentences, each as it was written.

use std::collections::BTreeSet;

use crate::memory::summary::Passage;
use crate::text::markdown::{Block, Shape};
use crate::text::words::{self, WordForm, list};

/// Text that runs on for longer is cut, since comparing a bullet with a sentence is not linear in its length.
const LONGEST_BYTES: usize = 1500;
/// A line this long that does not end its sentence was wrapped, whatever follows it.
const WRAPPED_BYTES: usize = 60;

#[derive(Clone)]
pub struct Sentence {
    /// Without its list marker; wrapped lines are joined.
    pub text: String,
    /// Not a heading, a quotation, a table row or code.
    pub is_prose: bool,
    /// A label before or above it, such as "Anti-pattern", says that it does not hold.
    pub is_disowned: bool,
    /// Which of the passage's blocks it is in.
    pub block: usize,
}

pub fn of(passage: &Passage) -> Vec<Sentence> {
    let blocks = passage.blocks();
    let mut lines: Vec<Sentence> = Vec::new();
    for (index, (block, parent)) in blocks.iter().zip(parents(&blocks)).enumerate() {
        let is_prose = matches!(block.shape, Shape::Paragraph | Shape::Item) && !block.is_aside;
        let mut is_disowned = parent.and_then(|parent| blocks[parent].lines().last()).is_some_and(denies);
        let mut may_continue = false;
        for line in block.lines() {
            match lines.last_mut().filter(|_| may_continue && !line.starts_with("**")) {
                Some(open) if line.starts_with(char::is_lowercase) || open.text.len() > WRAPPED_BYTES => {
                    open.text.extend([" ", line]);
                }
                _ => lines.push(Sentence { text: line.to_owned(), is_prose, is_disowned, block: index }),
            }
            may_continue = is_prose && !words::ends_sentence(line) && !line.ends_with(':');
            is_disowned = denies(line);
        }
    }
    let mut sentences = Vec::new();
    for line in &lines {
        for (index, mut rest) in words::sentences(&line.text).enumerate() {
            let is_prose = line.is_prose && rest.len() <= LONGEST_BYTES;
            // The sentences after the first give its reasons, which do hold.
            let is_disowned = is_disowned(rest, line.is_disowned && index == 0);
            while !rest.is_empty() {
                let (text, after) = rest.split_at(rest.floor_char_boundary(LONGEST_BYTES));
                sentences.push(Sentence { text: text.to_owned(), is_prose, is_disowned, block: line.block });
                rest = after;
            }
        }
    }
    sentences
}

/// For each block, the heading, lead-in or list item that it stands directly under.
fn parents(blocks: &[Block]) -> Vec<Option<usize>> {
    const PARAGRAPH: usize = 10;
    let mut open: Vec<(usize, usize)> = Vec::new();
    let parent = |(index, block): (usize, &Block)| {
        let leads_in = block.shape == Shape::Paragraph && block.text.trim_end().ends_with([':', '：', '*']);
        let is_led_in = !leads_in && open.last().is_some_and(|&(rank, at)| rank == PARAGRAPH && at + 1 == index);
        let rank = match block.shape {
            Shape::Heading(level) => level.into(),
            Shape::Paragraph if block.depth == 0 && !is_led_in => PARAGRAPH,
            _ => PARAGRAPH + 1 + usize::from(block.depth),
        };
        open.truncate(open.partition_point(|above| above.0 < rank));
        let parent = open.last().map(|above| above.1);
        if leads_in || matches!(block.shape, Shape::Heading(_) | Shape::Item) {
            open.push((rank, index));
        }
        parent
    };
    blocks.iter().enumerate().map(parent).collect()
}

/// These blocks of the passage, with all that they stand under.
pub fn excerpt(passage: &Passage, chosen: impl Iterator<Item = usize>) -> String {
    let blocks = passage.blocks();
    let parents = parents(&blocks);
    let lineage = |block| std::iter::successors(Some(block), |&block: &usize| parents[block]);
    let shown: BTreeSet<usize> = chosen.flat_map(lineage).collect();
    shown.into_iter().flat_map(|block| [blocks[block].text.trim_end(), "\n\n"]).collect()
}

fn denies(label: &str) -> bool {
    let words = || words::scan(label).filter(|word| word.form != WordForm::Number).map(|word| word.text);
    let is_denying = |word| list!("label-denying").has(word);
    words().all(|word| is_denying(word) || list!("label-denying-filler").has(word)) && words().any(is_denying)
}

/// `**Wrong:** Text.` as `Text.`
pub fn after_denying_label(sentence: &str) -> Option<&str> {
    let labelled = sentence.split_once([':', '：']).filter(|(label, _)| denies(label)).map(|(_, rest)| rest);
    labelled.map(|rest| rest.trim_start_matches(['*', ' '])).filter(|rest| !rest.is_empty())
}

fn is_disowned(sentence: &str, is_under_denial: bool) -> bool {
    let own = after_denying_label(sentence);
    let opening = words::scan(own.unwrap_or(sentence)).next().map_or("", |word| word.text);
    let is_affirmed = own.is_none() && sentence.contains([':', '：']) && list!("label-affirming").has(opening);
    // "Avoid: never push on Fridays" denies once, not twice.
    (own.is_some() || is_under_denial) && !is_affirmed && !list!("negation").has(opening)
}

/// `**Lesson:** Text.` as `Text.` Other labels stay, since `**Wrong:**` reverses what follows.
pub fn without_label(sentence: &str) -> &str {
    let labelled = sentence.split_once(':').filter(|(label, _)| list!("label-neutral").has(label.trim_matches('*')));
    labelled.map_or(sentence, |(_, rest)| rest.trim_start_matches('*').trim_start())
}
