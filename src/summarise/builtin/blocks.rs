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
const MOST_COLUMNS: usize = 12;
const LONGEST_COLUMN_NAME: usize = 40;

/// Calls `take` with the shape, depth and text of each statement. Code, comments, tags and keys make none.
pub fn statements(blocks: &[Block], mut take: impl FnMut(Shape, u8, &str)) {
    let (mut text, mut header, mut in_key) = (String::new(), None, false);
    for (index, block) in blocks.iter().enumerate() {
        let next = blocks.get(index + 1);
        text.clear();
        match block.shape {
            Shape::Code | Shape::Managed => {}
            Shape::Heading(_) | Shape::Rule if !in_key => take(block.shape, 0, block.title()),
            Shape::Row if !in_key => {
                if let Some(header) = header.or_else(|| header.replace(block)) {
                    name_cells(header, block, &mut text);
                    take(Shape::Row, 0, &text);
                }
                header = header
                    .filter(|_| next.is_some_and(|next| next.shape == Shape::Row && next.start == block.range().end));
            }
            Shape::Comment => {
                take(Shape::Paragraph, 0, block.text.rsplit_once("-->").map_or("", |(_, after)| after.trim()))
            }
            mut shape => {
                let mut last = "";
                for line in block.lines() {
                    // One line of a key cannot be told from other text.
                    let was_in_key = in_key;
                    in_key = (in_key || line.contains("-----BEGIN")) && !line.contains("-----END");
                    let is_left_out = was_in_key || in_key || is_tag(line);
                    if !text.is_empty() && (is_left_out || !continues(last, line)) {
                        take(std::mem::take(&mut shape), block.depth, &text);
                        text.clear();
                    }
                    if !is_left_out {
                        words::join(&mut text, line);
                    }
                    last = if last.is_empty() && shape == Shape::Item { block.title() } else { line };
                }
                if let Some(command) = next.filter(|_| text.ends_with([':', '：'])).and_then(command) {
                    text.extend([" `", command, "`"]);
                }
                take(shape, block.depth, &text);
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

/// Each cell but the first goes after the name of its column.
fn name_cells(header: &Block, row: &Block, text: &mut String) {
    let cells = header.cells().zip(row.cells()).take(MOST_COLUMNS);
    for (column, cell) in cells.filter(|(_, cell)| !cell.trim_matches(['-', ':']).is_empty()) {
        if !text.is_empty() {
            text.extend(["; ", &column[..column.floor_char_boundary(LONGEST_COLUMN_NAME)], ": "]);
        }
        text.push_str(cell);
    }
}

fn continues(last: &str, line: &str) -> bool {
    let is_finished = words::is_finished(last);
    let was_wrapped = !is_finished && WRAPPED_BYTES.contains(&last.len());
    let bare = prose::undecorated(line);
    let is_labelled = label::split(bare).is_some() && !(was_wrapped && line.starts_with(char::is_lowercase));
    if is_labelled || bare.len() < line.len() || prose::split_stamp(line).is_some() {
        return false;
    }
    was_wrapped || is_finished != line.starts_with(char::is_lowercase) || last.ends_with([',', '，', '、'])
}

fn is_tag(line: &str) -> bool {
    line.starts_with('<') && line.ends_with('>')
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
        statements(&Outline::of(text).blocks, |shape, _, text| {
            all.extend((!text.is_empty()).then(|| format!("{shape:?} {text}")));
        });
        let expected = [
            "Heading(2) Title",
            "Paragraph **By:** ops",
            "Paragraph **Rule:** a line that wraps.",
            "Paragraph Run: `make`",
            "Item item",
            "Rule §",
            "Row db; Port: 5432",
        ];
        assert_eq!(all, expected);
    }
}
