//! Blocks from a CommonMark parser, put right where agents mean something other than what they wrote.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::block::{Block, Shape};
use super::line::{self, lines_from};
use super::{lead, mask};
use crate::text::date::{self, DayOrder};
use crate::text::decode::without_mark;

/// The heading that a pass adds where nothing else would end its section.
pub const RECENT_TITLE: &str = "Recent";
/// Opens the heading of a summary, ours or another tool's.
pub const SUMMARY_SIGN: char = '🗜';

const LONGEST_UNDERLINED_TITLE: usize = 120;
/// A paragraph with over this many lines, and this many bytes, is a list of notes, one a line.
const WALL_LINES: usize = 16;
const WALL_BYTES: usize = 2048;
/// Text that is wrapped by hand has no lines this long.
const LONGEST_WRAPPED_LINE: usize = 160;
/// A bullet indented by this much more than the one above is nested in it, though `1.` asks for three.
const NESTING_INDENT: usize = 2;
const TAB_WIDTH: usize = 4;

/// The blocks, and whether the last is left open.
pub fn blocks(text: &str, is_notes: bool) -> (Vec<Block<'_>>, bool) {
    let body = without_mark(text);
    let mut start = text.len() - body.len();
    let mut reader = Reader { text, body_start: start, uses_hashes: has_hash_headings(body), ..Reader::default() };
    if is_notes {
        for (at, separator) in lines_from(start, body).filter(|(_, line)| line::ends_note(line)) {
            reader.parse(start, &mask::blocks_only(&text[start..at]));
            start = at + separator.len();
            reader.push(Shape::Rule, at..start, true);
        }
    } else if let Some(inside) = front_matter(start, body) {
        reader.push(Shape::Managed, start..inside.start, true);
        start = inside.end;
        reader.aside(|reader| reader.prose(inside));
    }
    reader.parse(start, &mask::blocks_only(&text[start..]));
    let is_open = |last: &Block| match last.shape {
        Shape::Comment => last.is_top && !last.text.contains("-->"),
        Shape::Code => last.is_top && unclosed_fence(last.text).is_some(),
        _ => false,
    };
    let ends_open = !is_notes && reader.blocks.last().is_some_and(is_open);
    (reader.blocks, ends_open)
}

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    body_start: usize,
    blocks: Vec<Block<'a>>,
    uses_hashes: bool,
    has_mended_fence: bool,
    /// Where the outermost thing that is open starts, until a block has been given that start.
    top: Option<usize>,
    /// How many items and asides the parser is in, and how many of them are asides.
    containers: usize,
    asides: usize,
    /// Those of the items that the next block may be nested in.
    indents: Vec<usize>,
}

impl Reader<'_> {
    /// `masked` stands for the text from `offset`.
    fn parse(&mut self, offset: usize, masked: &str) {
        // An item in a tight list has text but no paragraph, so prose is gathered from what is inside either.
        let (mut prose, mut read_to, mut is_indented) = (None::<Range<usize>>, 0, false);
        for (event, range) in Parser::new(masked).into_offset_iter() {
            let (within, range) = (&masked[range.clone()], offset + range.start..offset + range.end);
            match event {
                _ if range.end <= read_to && !matches!(event, Event::End(_) | Event::Start(_)) => continue,
                Event::Text(_) | Event::Code(_) | Event::InlineHtml(_) => {
                    prose.get_or_insert(range.clone()).end = range.end;
                    continue;
                }
                Event::SoftBreak | Event::HardBreak => continue,
                Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. }) => continue,
                Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => continue,
                _ => {}
            }
            // The text of a one-line item came with its marker.
            if let Some(prose) = prose.take().filter(|prose| prose.end > self.read().end) {
                let prose = self.whole_lines(prose);
                if is_indented { self.aside(|reader| reader.prose(prose)) } else { self.prose(prose) }
            }
            is_indented = matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)));
            match event {
                Event::End(TagEnd::Item) => self.containers -= 1,
                Event::End(TagEnd::BlockQuote(_)) => {
                    (self.containers, self.asides) = (self.containers - 1, self.asides - 1)
                }
                Event::End(_) | Event::Start(Tag::List(_)) => {}
                // The parser may start an item at the line end before it.
                _ if self.open(event, range.end - within.trim_ascii_start().len()..range.end) => read_to = range.end,
                _ => {}
            }
        }
    }

    /// Returns whether that was all of it, so that what the parser finds inside is of no use.
    fn open(&mut self, event: Event, range: Range<usize>) -> bool {
        // A container's content comes in later events.
        let is_container = matches!(event, Event::Start(Tag::Item | Tag::BlockQuote(_) | Tag::Paragraph));
        let lines = self.whole_lines(range.start..if is_container { range.start } else { range.end });
        if self.containers == 0 {
            self.top = Some(lines.start);
        }
        match event {
            Event::Start(Tag::Item) => {
                self.push(Shape::Item, lines, false);
                self.containers += 1;
                return false;
            }
            Event::Start(Tag::BlockQuote(_)) => {
                (self.containers, self.asides) = (self.containers + 1, self.asides + 1);
                return false;
            }
            Event::Start(Tag::Heading { .. }) if self.is_rule_under_text(lines.clone()) => self.prose(lines),
            Event::Start(Tag::Heading { level, .. }) => self.push(Shape::Heading(level as u8), lines, false),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => self.fence(lines),
            Event::Start(Tag::HtmlBlock) if self.text[range.start..].starts_with("<!--") => {
                self.push(Shape::Comment, lines, false);
            }
            // Agents put tags around markdown.
            Event::Start(Tag::HtmlBlock) => {
                let untagged = mask::blocks_only(&self.text[lines.clone()].replace('<', "x"));
                self.aside(|reader| reader.parse(lines.start, &untagged));
            }
            Event::Rule => self.push(Shape::Rule, lines, false),
            _ => return false,
        }
        true
    }

    fn aside(&mut self, read: impl FnOnce(&mut Self)) {
        (self.containers, self.asides) = (self.containers + 1, self.asides + 1);
        read(self);
        (self.containers, self.asides) = (self.containers - 1, self.asides - 1);
    }

    /// The range of the last block.
    fn read(&self) -> Range<usize> {
        self.blocks.last().map_or(self.body_start..self.body_start, Block::range)
    }

    /// What starts on a line that has been read, as a quotation does in `- > text`, starts with that line's block.
    fn whole_lines(&self, range: Range<usize>) -> Range<usize> {
        let (bytes, read) = (self.text.as_bytes(), self.read());
        let start = match bytes.get(read.end..range.start) {
            Some(gap) => memchr::memrchr(b'\n', gap).map_or(read.end, |at| read.end + at + 1),
            None => read.start,
        };
        let inside = range.end.max(range.start + 1).max(read.end).min(bytes.len()) - 1;
        start..memchr::memchr(b'\n', &bytes[inside..]).map_or(bytes.len(), |at| inside + at + 1)
    }

    /// Agents end entries with `---` straight under a line of text, which markdown reads as a heading.
    fn is_rule_under_text(&self, heading: Range<usize>) -> bool {
        let Some((above, underline)) = self.text[heading].trim_end().rsplit_once('\n') else { return false };
        let overlined = above.split_once('\n').filter(|(first, _)| line::is_rule(first.trim()));
        let title = overlined.map_or(above, |(_, title)| title).trim();
        let is_prose = title.contains('\n') || title.len() > LONGEST_UNDERLINED_TITLE || title.ends_with(['.', '。']);
        is_prose || line::is_rule(title) || self.uses_hashes && underline.trim() == "---"
    }

    /// An agent that forgets to close one fence must not turn every later entry into its content.
    fn fence(&mut self, range: Range<usize>) {
        let code = &self.text[range.clone()];
        let is_entry = |line: &&str| line.starts_with("##") && date::find(line, DayOrder::Unknown).is_some();
        let unclosed = unclosed_fence(code).filter(|_| self.containers == 0 && !self.has_mended_fence);
        match unclosed.filter(|_| code.lines().filter(is_entry).nth(1).is_some()) {
            Some(fence) => {
                self.has_mended_fence = true;
                self.parse(range.start, &mask::blocks_only(code).replace(fence, &"x".repeat(fence.len())));
            }
            None => self.push(Shape::Code, range, false),
        }
    }

    /// Markdown runs lines together that agents mean apart: timestamps, links, rows, rules and loose bullets.
    fn prose(&mut self, range: Range<usize>) {
        let text = &self.text[range.clone()];
        let is_wall = text.len() >= WALL_BYTES && lines_from(0, text).nth(WALL_LINES).is_some();
        let is_full =
            |line: &str| line.len() > LONGEST_WRAPPED_LINE || line.trim_end().ends_with(['.', '。', '!', '?']);
        let (mut previous, mut above, is_outermost) = ("", Shape::Paragraph, self.containers == 0);
        for (start, line) in lines_from(range.start, text) {
            let shape = match line::unquoted(line) {
                "" => continue,
                content if line::is_rule(content) => Shape::Rule,
                content if content.starts_with('|') => Shape::Row,
                content if line::list_item(content).is_some() => Shape::Item,
                _ => Shape::Paragraph,
            };
            let is_flush = !previous.is_empty() && !line.starts_with([' ', '\t']);
            let stands_apart = is_flush
                && (above == Shape::Rule
                    || matches!(shape, Shape::Rule | Shape::Item)
                    || shape == Shape::Paragraph
                        && (is_outermost && (is_wall && is_full(previous) || lead::is_link_line(line))
                            || lead::opens_log_line(line, previous)));
            let runs_on = shape == Shape::Paragraph && matches!(above, Shape::Paragraph | Shape::Item);
            let own = start..start + line.len();
            if runs_on && !stands_apart && !previous.is_empty() {
                self.extend_last(own.end);
            } else {
                self.push(shape, own, stands_apart && self.asides == 0);
            }
            (previous, above) = (line, shape);
        }
    }

    fn extend_last(&mut self, end: usize) {
        if let Some(last) = self.blocks.last_mut() {
            last.text = &self.text[last.start..end.max(last.range().end)];
        }
    }

    fn push(&mut self, shape: Shape, range: Range<usize>, stands_apart: bool) {
        if range.start < self.read().end {
            return self.extend_last(range.end);
        }
        let (top, is_item) = (self.top.take(), shape == Shape::Item);
        let margin = line::margin(&self.text[range.clone()]);
        let indent: usize = margin.bytes().map(|byte| if byte == b'\t' { TAB_WIDTH } else { 1 }).sum();
        let is_top = top.is_some() || stands_apart;
        let is_in = |&above: &usize| above + NESTING_INDENT <= indent && (!is_top || is_item && self.asides == 0);
        let depth = self.indents.partition_point(is_in);
        self.indents.truncate(depth);
        self.indents.extend(is_item.then_some(indent));
        let (start, depth) = (top.unwrap_or(range.start).min(range.start), u8::try_from(depth).unwrap_or(u8::MAX));
        let text = &self.text[start..range.end];
        self.blocks.push(Block { shape, text, start, depth, is_top: is_top && depth == 0, is_aside: self.asides > 0 });
    }
}

/// The headings that a pass adds do not count, or the next pass would read the file differently.
fn has_hash_headings(text: &str) -> bool {
    let starts =
        memchr::memmem::find_iter(text.as_bytes(), b"\n##").map(|at| at + 1).chain(text.starts_with("##").then_some(0));
    let mut titles = starts.filter_map(|at| line::first(&text[at..]).trim_start_matches('#').strip_prefix(' '));
    titles.any(|title| title != RECENT_TITLE && !title.starts_with(SUMMARY_SIGN))
}

/// All of it but the line that opens it.
fn front_matter(start: usize, text: &str) -> Option<Range<usize>> {
    let mut lines = lines_from(start, text);
    let (_, opener) = lines.next().filter(|(_, line)| ["---", "+++"].contains(&line.trim_end()))?;
    let (_, first) = lines.find(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'))?;
    let key = first.split_once([':', '='])?.0.trim();
    if !key.starts_with(char::is_alphabetic) || key.contains(' ') {
        return None;
    }
    let (at, closer) = lines.find(|(_, line)| [opener.trim_end(), "..."].contains(&line.trim_end()))?;
    Some(start + opener.len()..at + closer.len())
}

/// The backticks or tildes that open this code, if its last line does not close it.
fn unclosed_fence(code: &str) -> Option<&str> {
    let code = code.trim();
    let mark = code.chars().next()?;
    let fence = &code[..code.len() - code.trim_start_matches(mark).len()];
    let last = code.rsplit_once('\n').map_or("", |(_, last)| last.trim());
    (!last.starts_with(fence) || last.contains(|c| c != mark)).then_some(fence)
}
