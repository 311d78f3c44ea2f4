//! An entry's lines as headings, paragraphs and list items.
//!
//! Agents write a field or a speaker to a line, which a markdown parser would run together, so this goes by lines.

use crate::text::markdown::{fence, heading};
use std::iter::Peekable;
use std::str::Lines;

use super::{label, sentences};
use crate::text::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Heading(usize),
    Paragraph,
    /// With its indent.
    Item(usize),
    /// A table row, with each cell after the name of its column.
    Row,
    /// A rule or a `§`, which ends whatever a label began.
    Break,
}

pub struct Blocks<'a> {
    lines: Peekable<Lines<'a>>,
    columns: Vec<&'a str>,
}

impl<'a> Blocks<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { lines: text.trim_start_matches('\u{feff}').lines().peekable(), columns: Vec::new() }
    }

    /// Puts the next block's text, without its marker, into `text`.
    pub fn next(&mut self, text: &mut String) -> Option<Kind> {
        text.clear();
        loop {
            let line = self.lines.next()?;
            let content = unquoted(line);
            if !content.starts_with('|') {
                self.columns.clear();
            }
            if let Some(fence) = fence(content) {
                self.lines.find(|line| unquoted(line).starts_with(fence));
            } else if content.starts_with("<!--") && !content.contains("-->") {
                self.lines.find(|line| line.contains("-->"));
            } else if content.contains("-----BEGIN") && !content.contains("-----END") {
                // One line of a key cannot be told from other text.
                self.lines.find(|line| line.contains("-----END"));
            } else if is_break(content) {
                return Some(Kind::Break);
            } else if let Some((level, title)) = heading(content) {
                text.push_str(title);
                return Some(Kind::Heading(level));
            } else if content.starts_with('|') {
                if self.row(content, text) {
                    return Some(Kind::Row);
                }
            } else if !content.is_empty() && !is_tag(content) {
                let item = item(content);
                text.push_str(item.unwrap_or(content));
                self.unwrap(content, text);
                self.take_command(text);
                return Some(item.map_or(Kind::Paragraph, |_| Kind::Item(line.len() - line.trim_start().len())));
            }
        }
    }

    fn unwrap(&mut self, mut last: &'a str, text: &mut String) {
        while let Some(line) = self.lines.next_if(|line| continues(last, unquoted(line))) {
            last = unquoted(line);
            words::join(text, last);
        }
    }

    /// "Run this:" says nothing without its command, so a fence of one line joins it as a code span.
    fn take_command(&mut self, text: &mut String) {
        if !text.ends_with([':', '：']) {
            return;
        }
        let mut ahead = self.lines.clone().map(str::trim).skip_while(|line| line.is_empty());
        if let (Some(_), Some(code), Some(_)) =
            (ahead.next().and_then(fence), ahead.next(), ahead.next().and_then(fence))
            && (1..200).contains(&code.len())
            && !code.contains('`')
        {
            text.extend([" `", code, "`"]);
        }
    }

    fn row(&mut self, line: &'a str, text: &mut String) -> bool {
        let cells = line.trim_matches('|').split('|').map(str::trim).take(12);
        if self.columns.is_empty() {
            self.columns.extend(cells);
            return false;
        }
        for (column, cell) in
            self.columns.iter().zip(cells).filter(|(_, cell)| !cell.trim_matches(['-', ':']).is_empty())
        {
            if !text.is_empty() {
                text.push_str("; ");
                text.extend([&column[..column.floor_char_boundary(40)], ": "]);
            }
            text.push_str(cell);
        }
        !text.is_empty()
    }
}

fn continues(last: &str, line: &str) -> bool {
    let is_structure = line.is_empty()
        || line.starts_with('|')
        || line.contains("-----BEGIN")
        || line.starts_with("<!--")
        || is_break(line)
        || is_tag(line);
    if is_structure || fence(line).is_some() || heading(line).is_some() || item(line).is_some() {
        return false;
    }
    let is_finished = words::is_finished(last);
    let was_wrapped = !is_finished && (50..130).contains(&last.len());
    let bare = sentences::undecorated(line);
    let is_labelled = label::split(bare).is_some() && !(was_wrapped && line.starts_with(char::is_lowercase));
    if is_labelled || bare.len() < line.len() || sentences::split_stamp(line).is_some() {
        return false;
    }
    was_wrapped || is_finished != line.starts_with(char::is_lowercase) || last.ends_with([',', '，', '、'])
}

fn unquoted(line: &str) -> &str {
    line.trim_start_matches([' ', '\t', '>']).trim()
}

pub fn item(line: &str) -> Option<&str> {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match line.len() - after_digits.len() {
        0 => line.strip_prefix(['-', '*', '+', '•'])?,
        1..=3 => after_digits.strip_prefix(['.', ')'])?,
        _ => return None,
    };
    rest.starts_with([' ', '\t']).then(|| rest.trim_start())
}

fn is_break(line: &str) -> bool {
    line == "§" || (line.len() >= 3 && line.bytes().all(|byte| matches!(byte, b'-' | b'*' | b'_' | b'=' | b' ')))
}

fn is_tag(line: &str) -> bool {
    line.starts_with('<') && line.ends_with('>')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_become_blocks() {
        let text = "## Title\n**By:** ops\n**Rule:** a line that\nwraps.\nRun:\n```\nmake\n```\n<!--\n- no\n-->\n  1. item\n\
                    §\n| Host | Port |\n|---|---|\n| db | 5432 |\n";
        let (mut blocks, mut text, mut all) = (Blocks::new(text), String::new(), Vec::new());
        while let Some(kind) = blocks.next(&mut text) {
            all.push(format!("{kind:?} {text}"));
        }
        let expected = [
            "Heading(2) Title",
            "Paragraph **By:** ops",
            "Paragraph **Rule:** a line that wraps.",
            "Paragraph Run: `make`",
            "Item(2) item",
            "Break ",
            "Row db; Port: 5432",
        ];
        assert_eq!(all, expected);
    }
}
