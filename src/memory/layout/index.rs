//! Files that are an index: one link a line, each to a file that holds the memory itself.

use std::path::PathBuf;

use super::source::Source;
use crate::memory::{condensed, link};
use crate::text::decode::without_mark;
use crate::text::markdown::{Shape, lead};

const FEWEST_LINKS: usize = 5;
const LEAST_PERCENT_OF_LINKS: usize = 60;

pub fn is_link(source: &Source, block: usize) -> bool {
    matches!(source.blocks[block].shape, Shape::Item | Shape::Paragraph)
        && lead::is_link_line(source.blocks[block].title())
}

pub fn is_pointer(source: &Source, block: usize) -> bool {
    source.blocks[block].shape == Shape::Item && condensed::is_pointer(source.blocks[block].text.trim())
}

/// Once an index, always one: a pass takes links out and leaves the prose, which must not change how it is read.
pub fn is_index(source: &Source) -> bool {
    let links: Vec<usize> = (0..source.blocks.len()).filter(|&at| is_link(source, at)).collect();
    let bytes: usize = links.iter().map(|&at| source.blocks[at].text.len()).sum();
    links.len() >= FEWEST_LINKS && bytes * 100 >= source.text.len() * LEAST_PERCENT_OF_LINKS
        || links.iter().any(|&at| is_pointer(source, at))
}

/// Where each line that is a link leads.
pub fn link_targets(text: &str) -> impl Iterator<Item = PathBuf> {
    let lines = text.lines().filter(|line| line.contains(".md)") && lead::is_link_line(line));
    lines.filter_map(|line| link::first_path(line.trim()))
}

/// The `type` in a topic file's front matter, such as `feedback`.
pub fn declared_type(topic: &str) -> Option<&str> {
    declared(topic, "type")
}

/// What follows a key in a file's front matter.
pub fn declared<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut lines = without_mark(text).lines().map(str::trim);
    lines.next().filter(|opener| *opener == "---")?;
    lines.take_while(|line| *line != "---").find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))
}
