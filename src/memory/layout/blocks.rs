//! The top-level markdown blocks of a file. Every cut that a pass makes falls between two of them.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::{lead, markers};
use crate::memory::condensed;
use crate::text::date::{self, DayOrder};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Heading(u8),
    Paragraph,
    /// A top-level list item, with everything nested in it.
    Item,
    Rule,
    Comment,
    /// Front matter, or a span between another tool's markers.
    Managed,
    /// Code, a table, a quote or HTML.
    Other,
}

/// Whole lines, with the blank lines after them. The blocks of a file tile it.
#[derive(Clone, Debug)]
pub struct Block {
    pub shape: Shape,
    pub range: Range<usize>,
}

impl Block {
    pub fn first_line<'a>(&self, text: &'a str) -> &'a str {
        first_line(&text[self.range.clone()])
    }
}

pub fn first_line(text: &str) -> &str {
    text.trim_start_matches(BOM).trim_start().lines().next().unwrap_or_default().trim_end()
}

/// The heading that a pass adds where nothing else would end its section.
const RECENT: &str = "Recent";
/// A paragraph with this many lines and bytes is a list of notes, one a line.
const WALL_OF_TEXT: (usize, usize) = (16, 2048);
/// Text that is wrapped by hand has no lines this long.
const LONGEST_WRAPPED_LINE: usize = 160;

pub const BOM: char = '\u{feff}';

/// Each line with its offset and its line end.
pub fn lines_from(text: &str, range: Range<usize>) -> impl Iterator<Item = (usize, &str)> {
    text[range.clone()].split_inclusive('\n').scan(range.start, |next, line| {
        let start = std::mem::replace(next, *next + line.len());
        Some((start, line))
    })
}

pub struct Scan {
    pub blocks: Vec<Block>,
    /// The file ends inside a fence or a comment, which would swallow anything written after it.
    pub ends_open: bool,
}

pub fn scan(text: &str) -> Scan {
    let after_bom = text.len() - text.trim_start_matches(BOM).len();
    let body_start = front_matter_end(text, after_bom).unwrap_or(after_bom);
    let mut view = without_inline_syntax(text);
    let mut starts = Vec::new();
    if body_start > after_bom {
        starts.push((0, Shape::Managed));
    }
    parse(text, &view, body_start, &mut starts);

    // An agent that forgets to close one fence must not turn every later entry into its content.
    let unclosed =
        |starts: &[(usize, Shape)]| starts.last().map(|last| last.0).filter(|&at| fence_is_open(&text[at..]));
    if let Some(at) = unclosed(&starts).filter(|&at| holds_entries(&text[at..])) {
        let opener = at + text[at..].find(['`', '~']).unwrap_or(0);
        view.replace_range(opener..opener + 1, "x");
        starts.pop();
        parse(text, &view, at, &mut starts);
    }
    let open_comment = starts.last().is_some_and(|&(at, shape)| shape == Shape::Comment && !text[at..].contains("-->"));
    let ends_open = open_comment || unclosed(&starts).is_some();

    match starts.first_mut() {
        Some(first) => first.0 = 0,
        None if !text.is_empty() => starts.push((0, Shape::Other)),
        None => {}
    }
    starts.dedup_by_key(|start| start.0);
    let ends = starts.iter().skip(1).map(|start| start.0).chain([text.len()]);
    let blocks = starts.iter().zip(ends).map(|(&(start, shape), end)| Block { shape, range: start..end }).collect();
    Scan { blocks: markers::join_managed(text, blocks), ends_open }
}

/// Only block structure matters here, and the parser's cost in time and memory is in links and emphasis.
fn without_inline_syntax(text: &str) -> String {
    /// Deeper than any real nesting of lists and quotes.
    const BLOCK_PREFIX: usize = 96;
    let mut bytes = text.as_bytes().to_vec();
    let (mut column, mut in_prose) = (0, false);
    for index in 0..bytes.len() {
        column += 1;
        match bytes[index] {
            b'\n' => (column, in_prose) = (0, false),
            b'[' | b']' | b'&' | b'\\' => (bytes[index], in_prose) = (b'x', true),
            b'*' | b'_' | b'<' if in_prose && bytes.get(index + 1) != Some(&b'/') => bytes[index] = b'x',
            b'>' if column > BLOCK_PREFIX && !in_prose => (bytes[index], in_prose) = (b'x', true),
            // Text copied from a web page has a no-break space after its `##` or `-`.
            0xC2 if !in_prose && column > 1 && bytes.get(index + 1) == Some(&0xA0) => {
                bytes[index..index + 2].fill(b' ')
            }
            byte => in_prose |= byte.is_ascii_alphabetic() || !byte.is_ascii(),
        }
    }
    String::from_utf8(bytes).unwrap_or_else(|_| text.to_owned())
}

fn parse(text: &str, view: &str, from: usize, starts: &mut Vec<(usize, Shape)>) {
    let line_start = |at: usize| memchr::memrchr(b'\n', &text.as_bytes()[from..at]).map_or(from, |end| from + end + 1);
    let uses_hashes = has_hash_headings(text);
    let (mut depth, mut in_list) = (0usize, false);
    for (event, range) in Parser::new_ext(&view[from..], Options::empty()).into_offset_iter() {
        let range = from + range.start..from + range.end;
        let tag = match event {
            Event::Start(tag) => tag,
            Event::End(_) => {
                depth = depth.saturating_sub(1);
                continue;
            }
            Event::Rule if depth == 0 => {
                starts.push((line_start(range.start), Shape::Rule));
                continue;
            }
            _ => continue,
        };
        depth += 1;
        if depth == 1 {
            in_list = matches!(tag, Tag::List(_));
        } else if !(depth == 2 && in_list) {
            continue;
        }
        // The parser may start an item at the line end before it.
        let source = text[range.clone()].trim_start();
        let start = line_start(range.end - source.len());
        match tag {
            Tag::Heading { level, .. } => match rule_under_text(source, uses_hashes) {
                Some(rule) => {
                    let rule = range.end - source.len() + rule;
                    push_paragraph(text, start..rule, starts);
                    starts.push((rule, Shape::Rule));
                }
                None => starts.push((start, Shape::Heading(level as u8))),
            },
            Tag::Paragraph if !source.starts_with('|') => push_paragraph(text, start..range.end, starts),
            Tag::List(_) => {}
            Tag::Item => push_item(text, start..range.end, starts),
            Tag::HtmlBlock if source.starts_with("<!--") => starts.push((start, Shape::Comment)),
            _ => starts.push((start, Shape::Other)),
        }
    }
}

/// The headings that a pass adds do not count, or the next pass would read the file differently.
fn has_hash_headings(text: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), b"\n##").any(|at| {
        let title = first_line(&text[at..]).trim_start_matches('#');
        title.strip_prefix(' ').is_some_and(|title| title != RECENT && !condensed::is_title(title))
    })
}

/// Agents end entries with `---` straight under a line of text, which markdown reads as a heading. Returns where
/// the rule starts if that is what this heading is.
fn rule_under_text(source: &str, file_uses_hashes: bool) -> Option<usize> {
    let (title, underline) = source.trim_end().rsplit_once('\n').filter(|_| !source.starts_with('#'))?;
    let reads_as_prose = title.contains('\n') || title.len() > 120 || title.trim_end().ends_with(['.', '。']);
    let underline = underline.trim();
    (underline.starts_with('-') && (reads_as_prose || (file_uses_hashes && underline.len() == 3)))
        .then_some(title.len() + 1)
}

/// Timestamp lines and link lines often follow each other with no blank line, and each is a block of its own.
fn push_paragraph(text: &str, range: Range<usize>, starts: &mut Vec<(usize, Shape)>) {
    starts.push((range.start, Shape::Paragraph));
    let is_wall = range.len() >= WALL_OF_TEXT.1 && text[range.clone()].lines().nth(WALL_OF_TEXT.0).is_some();
    let ends_a_note =
        |line: &str| line.len() > LONGEST_WRAPPED_LINE || line.trim_end().ends_with(['.', '。', '!', '?']);
    let mut previous = "";
    for (start, line) in lines_from(text, range) {
        let opens =
            || is_wall && ends_a_note(previous) || lead::is_link_line(line) || lead::opens_log_line(line, previous);
        if !previous.is_empty() && !line.starts_with([' ', '\t', '|']) && opens() {
            starts.push((start, Shape::Paragraph));
        }
        previous = line;
    }
}

/// Markdown reads an unindented line straight under a bullet as more of it, but a timestamp there opens an entry.
fn push_item(text: &str, range: Range<usize>, starts: &mut Vec<(usize, Shape)>) {
    starts.push((range.start, Shape::Item));
    let mut previous = "";
    for (start, line) in lines_from(text, range) {
        if !previous.is_empty() && !line.starts_with([' ', '\t', '|']) && lead::opens_log_line(line, previous) {
            starts.push((start, Shape::Paragraph));
        }
        previous = line;
    }
}

fn front_matter_end(text: &str, start: usize) -> Option<usize> {
    let mut lines = lines_from(text, start..text.len());
    let fence = lines.next().map(|(_, line)| line.trim_end()).filter(|line| ["---", "+++"].contains(line))?;
    let (_, first) = lines.find(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'))?;
    let key = first.split_once([':', '='])?.0.trim();
    if !key.starts_with(char::is_alphabetic) || key.contains(' ') {
        return None;
    }
    lines.find(|(_, line)| [fence, "..."].contains(&line.trim_end())).map(|(at, line)| at + line.len())
}

fn fence_is_open(block: &str) -> bool {
    let opener = first_line(block);
    let mark =
        ["```", "~~~"].into_iter().find(|mark| opener.strip_prefix(mark).is_some_and(|rest| !rest.contains("```")));
    mark.is_some_and(|mark| !block.trim_start().lines().skip(1).any(|line| line.trim_start().starts_with(mark)))
}

fn holds_entries(block: &str) -> bool {
    let is_dated_heading = |line: &&str| line.starts_with("##") && date::find(line, DayOrder::Unknown).is_some();
    block.lines().filter(is_dated_heading).nth(1).is_some()
}
