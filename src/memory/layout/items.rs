//! Entries that have no heading: timestamp lines, blocks between rules, bullets, paragraphs and rows.

use std::ops::Range;

use super::source::Source;
use crate::text::markdown::{Block, Shape, lead};

/// A label with more bullets than this heads a list of entries; with fewer, it is one entry.
const MOST_BULLETS_IN_ENTRY: usize = 12;
/// A longer opening paragraph is an entry, not an introduction.
const LONGEST_INTRODUCTION: usize = 400;
/// A shorter table is one piece.
const FEWEST_ROWS: usize = 12;

/// The blocks that the entries in a section's body start at. What comes before the first introduces them.
/// Also whether rules part them.
pub fn find(source: &Source, body: Range<usize>) -> (Vec<usize>, bool) {
    let dated = dated_starts(source, body.clone());
    let rules = body.clone().filter(|&index| source.blocks[index].shape == Shape::Rule && index + 1 < body.end);
    let after_rules: Vec<usize> = rules.map(|rule| rule + 1).collect();
    let are_between_rules = after_rules.len() >= 2 && after_rules.len() * 2 >= dated.len();
    let starts = if are_between_rules {
        let opens_like_the_rest = source.stamps[body.start].is_some();
        opens_like_the_rest.then_some(body.start).into_iter().chain(after_rules).collect()
    } else if let [first, _, ..] = dated[..] {
        let undated = plain_starts(source, body.start..first);
        let earlier = if undated.len() > MOST_BULLETS_IN_ENTRY { undated } else { Vec::new() };
        earlier.into_iter().chain(dated).collect()
    } else {
        plain_starts(source, body.clone())
    };
    (with_rows(source, body, starts), are_between_rules)
}

/// The rows of each long table, from its header on, and what follows the table.
fn with_rows(source: &Source, body: Range<usize>, mut starts: Vec<usize>) -> Vec<usize> {
    let mut at = body.start;
    for run in source.blocks[body.clone()].chunk_by(|a, b| a.shape == b.shape) {
        if run[0].shape == Shape::Row && run.len() >= FEWEST_ROWS {
            let is_start = |&at: &usize| at < body.end && !is_under_header(source, at);
            starts.extend((at..=at + run.len()).filter(is_start));
        }
        at += run.len();
    }
    starts.sort_unstable();
    starts.dedup();
    starts
}

/// Whether the block is the `|---|---|` line of a table.
pub fn is_under_header(source: &Source, block: usize) -> bool {
    let is_dashes = |line: &str| line.contains('-') && line.trim().bytes().all(|byte| b"-:| ".contains(&byte));
    source.blocks.get(block).is_some_and(|block| block.shape == Shape::Row && is_dashes(block.text))
}

pub fn attach_comments(source: &Source, starts: &mut [usize], mut floor: usize) {
    for start in starts {
        let block = std::mem::replace(start, source.with_comment_above(*start, floor));
        floor = block + 1;
    }
}

/// Bullets under a dated paragraph belong to it, but in a list of dated bullets an undated one is an entry too.
fn dated_starts(source: &Source, body: Range<usize>) -> Vec<usize> {
    let mut in_dated_list = false;
    let starts_entry = |&index: &usize| {
        let (block, is_dated) = (&source.blocks[index], source.stamps[index].is_some());
        if is_dated {
            in_dated_list = block.shape == Shape::Item && !lead::is_date_field(block.title());
        }
        is_dated || in_dated_list && block.shape == Shape::Item
    };
    body.filter(starts_entry).collect()
}

fn plain_starts(source: &Source, body: Range<usize>) -> Vec<usize> {
    let blocks = &source.blocks[body.clone()];
    let mut starts = Vec::new();
    let mut offset = 0;
    while let Some(block) = blocks.get(offset) {
        let bullets = blocks[offset + 1..].iter().take_while(|next| next.shape == Shape::Item);
        let owned = if is_label(block) { bullets.take(MOST_BULLETS_IN_ENTRY + 1).count() } else { 0 };
        let owned = if owned > MOST_BULLETS_IN_ENTRY { 0 } else { owned };
        let introduces = offset == 0 && owned == 0 && block.text.len() <= LONGEST_INTRODUCTION;
        if matches!(block.shape, Shape::Item | Shape::Managed) || (block.shape == Shape::Paragraph && !introduces) {
            starts.push(body.start + offset);
        }
        offset += 1 + owned;
    }
    starts
}

/// A paragraph that introduces the bullets after it.
pub fn is_label(block: &Block) -> bool {
    block.shape == Shape::Paragraph && block.text.trim_end().ends_with([':', '：', '*'])
}
