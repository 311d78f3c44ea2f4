//! An outline's blocks as the statements that they make.
//!
//! Agents write a field or a speaker to a line, so one paragraph may hold several.

use std::ops::Range;

use super::{label, prose};
use crate::text::markdown::{Block, Shape};
use crate::text::words;

/// The length of a line that was wrapped by hand.
const WRAPPED_BYTES: Range<usize> = 50..130;
const LONGEST_COMMAND: usize = 200;

#[derive(Clone, Copy, Default)]
pub struct Statement<'a> {
    pub text: &'a str,
    pub shape: Shape,
    pub depth: u8,
    /// Of its block.
    pub start: usize,
    /// It names a table's columns.
    pub is_header: bool,
    /// A list, a table or more lines follow, which may stand under it.
    pub has_more: bool,
}

/// Code, comments, tags and keys make no statement.
pub fn statements(blocks: &[Block], mut take: impl FnMut(Statement)) {
    let (mut text, mut in_key) = (String::new(), false);
    let is_divider =
        |row: &Block| row.shape == Shape::Row && row.text.bytes().all(|byte| b"|-: \t\r\n>".contains(&byte));
    let mut blocks = blocks.iter().peekable();
    while let Some(block) = blocks.next() {
        let next = blocks.peek().copied();
        let mut own = Statement { shape: block.shape, depth: block.depth, start: block.start, ..Statement::default() };
        text.clear();
        match block.shape {
            Shape::Code | Shape::Managed => {}
            Shape::Heading(_) | Shape::Rule if !in_key => take(Statement { text: block.title(), ..own }),
            Shape::Row if is_divider(block) => {}
            Shape::Row if !in_key => {
                let text = block.lines().next().unwrap_or("").trim_matches('|').trim();
                take(Statement { text, is_header: next.is_some_and(is_divider), ..own });
            }
            Shape::Comment => {
                let after = block.text.rsplit_once("-->").map_or("", |(_, after)| after.trim());
                if !after.is_empty() {
                    take(Statement { text: after, shape: Shape::Paragraph, ..own });
                }
            }
            _ => {
                let mut last = "";
                for line in block.lines() {
                    // One line of a key cannot be told from other text.
                    let was_in_key = in_key;
                    in_key = (in_key || line.contains("-----BEGIN")) && !line.contains("-----END");
                    let is_left_out = was_in_key || in_key || is_tag(line);
                    if !text.is_empty() && (is_left_out || !continues(&text, last, line)) {
                        take(Statement { text: &text, has_more: own.shape == Shape::Item, ..own });
                        // The further lines of an item stand under it.
                        own.depth = own.depth.saturating_add(u8::from(own.shape == Shape::Item));
                        own.shape = Shape::Paragraph;
                        text.clear();
                    }
                    if !is_left_out {
                        words::join(&mut text, line);
                    }
                    last = if last.is_empty() && own.shape == Shape::Item { block.title() } else { line };
                }
                // A wrapped line that starts with `9)` reads as a list item.
                let is_wrapped = |next: &&Block| {
                    let closes =
                        next.text.trim_start().trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(')');
                    closes && next.start == block.range().end && is_in_brackets(&text)
                };
                if let Some(rest) = blocks.next_if(is_wrapped) {
                    rest.text.lines().for_each(|line| words::join(&mut text, line.trim()));
                }
                let next = blocks.peek().copied();
                if let Some(command) = next.filter(|_| text.ends_with([':', '：'])).and_then(command) {
                    text.extend([" `", command, "`"]);
                }
                let is_under = |next: &Block| {
                    next.depth > block.depth
                        || (matches!(next.shape, Shape::Item | Shape::Row) && block.shape != Shape::Item)
                };
                if !text.is_empty() {
                    take(Statement { text: &text, has_more: next.is_some_and(is_under), ..own });
                }
            }
        }
    }
}

/// "Run this:" says nothing without its command, so a fence of one line joins it as a code span.
fn command<'a>(block: &Block<'a>) -> Option<&'a str> {
    let is_one_line = block.shape == Shape::Code && block.text.lines().count() == 3;
    let code = block.text.lines().nth(1).filter(|_| is_one_line)?.trim();
    ((1..LONGEST_COMMAND).contains(&code.len()) && !code.contains('`')).then_some(code)
}

/// Whether `line` goes on with `text`, whose last line is `last`.
fn continues(text: &str, last: &str, line: &str) -> bool {
    let closes_bold = line.contains("**") && !line.starts_with("**") && tail(text).matches("**").count() % 2 == 1;
    if (line.contains(')') && is_in_brackets(text)) || closes_bold || line.starts_with("<!--") {
        return true;
    }
    let (is_finished, is_small) = (words::is_finished(last), line.starts_with(char::is_lowercase));
    let is_bold_line = text.starts_with("**") && text.ends_with("**") && !is_small;
    let was_wrapped = !is_finished && !is_bold_line && WRAPPED_BYTES.contains(&last.len());
    let bare = prose::undecorated(line);
    let plain = prose::Plain::of(&bare[..bare.floor_char_boundary(WRAPPED_BYTES.end)]);
    let is_labelled = label::length(&plain.text, plain.bold).is_some() && !(was_wrapped && is_small);
    if is_labelled || bare.len() < line.len() || prose::split_stamp(line).is_some() {
        return false;
    }
    was_wrapped || is_finished != is_small || last.ends_with([',', '，', '、'])
}

/// About the last three lines.
fn tail(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(3 * WRAPPED_BYTES.end))..]
}

fn is_in_brackets(text: &str) -> bool {
    tail(text).bytes().rfind(|byte| b"()".contains(byte)) == Some(b'(')
}

fn is_tag(line: &str) -> bool {
    line.starts_with('<') && line.ends_with('>') && !line.starts_with("<!--")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::markdown::Outline;

    #[test]
    fn blocks_become_statements() {
        let text = "## Title\n**By:** ops\n**Rule:** a line that\nwraps.\nRun:\n```\nmake\n```\n<!--\n- no\n-->\n  1. item\n\
                    §\n| Host | Port |\n|---|---|\n| db | 5432 |\n";
        let mut all = Vec::new();
        statements(&Outline::of(text).blocks, |one| all.push(format!("{:?} {}", one.shape, one.text)));
        let expected = [
            "Heading(2) Title",
            "Paragraph **By:** ops",
            "Paragraph **Rule:** a line that wraps.",
            "Paragraph Run: `make`",
            "Item item",
            "Rule §",
            "Row Host | Port",
            "Row db | 5432",
        ];
        assert_eq!(all, expected);
    }
}
