//! What has one vector: a passage, or a part of a long one, under its headings.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::memory::archive::Group;
use crate::memory::keep;
use crate::text::display::{clipped, in_one_line};
use crate::text::markdown::list_item;
use crate::text::redact::{Redactor, masked_part};
use crate::text::words::last_break;

/// With the headings, this is within the 256 tokens that the smallest models read.
const LONGEST_BYTES: usize = 600;
const LONGEST_TOPIC: usize = 160;

pub struct Piece {
    /// Made from its words and its headings', so it is the same in a file and its archive, with any line ends.
    pub key: u64,
    /// In its group's window.
    range: Range<usize>,
}

impl Piece {
    pub fn all_of(group: &Group, index: usize) -> Vec<Self> {
        let passage = &group.passages[index];
        let whole = group.text[passage.range.clone()].trim();
        let mut rest = keep::unmarked(list_item(whole).unwrap_or(whole));
        let mut pieces = Vec::new();
        while !rest.is_empty() && !passage.is_lead {
            let most = rest.floor_char_boundary(LONGEST_BYTES);
            let end = (most < rest.len()).then(|| last_break(&rest[..most])).flatten();
            let text;
            (text, rest) = rest.split_at(end.filter(|&end| end > 0).unwrap_or(most));
            if text.contains(char::is_alphabetic) {
                let words = group.topic.split_whitespace().chain(text.split_whitespace());
                let key = words.fold(0, |hash, word| xxh3_64_with_seed(word.as_bytes(), hash));
                let start = text.as_ptr().addr() - group.text.as_ptr().addr();
                pieces.push(Self { key, range: start..start + text.len() });
            }
        }
        pieces
    }

    /// What a model is sent. `secrets` are their places in the window, since a piece may hold only a part of one.
    pub fn text(&self, group: &Group, redactor: &Redactor, secrets: &[Range<usize>]) -> String {
        let topic = clipped(&in_one_line(&redactor.mask(&group.topic)), LONGEST_TOPIC);
        let own = in_one_line(&redactor.mask(&masked_part(group.text, self.range.clone(), secrets)));
        if topic.is_empty() { own } else { format!("{topic}: {own}") }
    }

    /// As much of a query as a model is sent.
    pub fn of_query(query: &str, redactor: &Redactor) -> String {
        let query = in_one_line(&redactor.mask(query));
        query[..query.floor_char_boundary(LONGEST_BYTES)].to_owned()
    }
}
