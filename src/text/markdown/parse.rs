//! Blocks from a CommonMark parser, put right where agents mean something other than what they wrote.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::block::{Block, Shape};
use super::line::{self, lines_from};
use super::{habits, lead, mask};
use crate::text::decode::without_mark;
use crate::text::words::ends_sentence;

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
    let uses_hashes = habits::has_hash_headings(body);
    let mut reader = Reader { text, body_start: start, uses_hashes, ..Reader::default() };
    if is_notes {
        for (at, separator) in lines_from(start, body).filter(|(_, line)| line::ends_note(line)) {
            reader.parse(start, &mask::blocks_only(&text[start..at]));
            start = at + separator.len();
            reader.push(Shape::Rule, at..start, true);
        }
    } else if let Some(inside) = habits::front_matter(start, body) {
        reader.push(Shape::Managed, start..inside.start, true);
        start = inside.end;
        reader.aside(|reader| reader.prose(inside));
    }
    reader.parse(start, &mask::blocks_only(&text[start..]));
    let ends_open = reader.blocks.last().filter(|last| last.is_top && !is_notes).is_some_and(|last| match last.shape {
        Shape::Comment => !last.text.contains("-->"),
        shape => shape == Shape::Code && habits::unclosed_fence(last.text).is_some(),
    });
    (reader.blocks, ends_open)
}

fn is_comment(html: &str) -> bool {
    html.split_once('<').is_none_or(|(_, tag)| tag.starts_with("!--"))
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
    /// For each item and aside that the parser is in, whether it is or is in an aside.
    containers: Vec<bool>,
    /// The indents of the items that the next block may be nested in.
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
                Event::End(TagEnd::Item | TagEnd::BlockQuote(_)) => _ = self.containers.pop(),
                Event::End(_) | Event::Start(Tag::List(_)) => {}
                // The parser may start an item at the line end before it.
                _ if self.open(event, range.end - within.trim_ascii_start().len()..range.end) => read_to = range.end,
                _ => {}
            }
        }
    }

    /// Returns whether that was all of it, so that what the parser finds inside is of no use.
    fn open(&mut self, event: Event, range: Range<usize>) -> bool {
        let is_whole = !matches!(
            event,
            Event::Start(Tag::Item | Tag::BlockQuote(_) | Tag::Paragraph | Tag::CodeBlock(CodeBlockKind::Indented))
        );
        let lines = self.whole_lines(range.start..if is_whole { range.end } else { range.start });
        let (text, is_top) = (&self.text[lines.clone()], self.containers.is_empty());
        self.top = if is_top { Some(lines.start) } else { self.top };
        match event {
            Event::Start(Tag::Item) => {
                self.push(Shape::Item, lines, false);
                self.containers.push(self.is_in_aside());
            }
            Event::Start(Tag::BlockQuote(_)) => self.containers.push(true),
            Event::Start(Tag::Heading { .. }) if habits::is_rule_under_text(text, self.uses_hashes) => {
                self.prose(lines)
            }
            Event::Start(Tag::Heading { level, .. }) => self.push(Shape::Heading(level as u8), lines, false),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                // Once is enough, and more could take quadratic time.
                match (is_top && !self.has_mended_fence).then(|| habits::forgotten_fence(text)).flatten() {
                    Some(fence) => {
                        self.has_mended_fence = true;
                        self.parse(lines.start, &mask::blocks_only(text).replace(fence, &"x".repeat(fence.len())));
                    }
                    None => self.push(Shape::Code, lines, false),
                }
            }
            Event::Start(Tag::HtmlBlock) if is_comment(&self.text[range]) => self.push(Shape::Comment, lines, false),
            // Agents put tags around markdown.
            Event::Start(Tag::HtmlBlock) => {
                let untagged: Vec<String> = text.split("<!--").map(|part| part.replace('<', "x")).collect();
                self.aside(|reader| reader.parse(lines.start, &mask::blocks_only(&untagged.join("<!--"))));
            }
            Event::Rule => self.push(Shape::Rule, lines, false),
            _ => {}
        }
        is_whole
    }

    fn aside(&mut self, read: impl FnOnce(&mut Self)) {
        self.containers.push(true);
        read(self);
        self.containers.pop();
    }

    fn is_in_aside(&self) -> bool {
        self.containers.last() == Some(&true)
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

    /// Markdown runs lines together that agents mean apart: timestamps, links, rows, rules and loose bullets.
    fn prose(&mut self, range: Range<usize>) {
        let text = &self.text[range.clone()];
        let is_wall = text.len() >= WALL_BYTES && lines_from(0, text).nth(WALL_LINES).is_some();
        let is_full = |line: &str| line.len() > LONGEST_WRAPPED_LINE || ends_sentence(line);
        let (mut previous, mut above, is_outermost) = ("", Shape::Paragraph, self.containers.is_empty());
        for (start, line) in lines_from(range.start, text) {
            let shape = match line::unquoted(line) {
                "" => continue,
                content if line::is_rule(content) => Shape::Rule,
                content if content.starts_with('|') => Shape::Row,
                content if line::list_item(content).is_some() => Shape::Item,
                _ if self.is_plain_title(start, line) => Shape::Heading(1),
                _ => Shape::Paragraph,
            };
            let is_flush = !previous.is_empty() && !line.starts_with([' ', '\t']);
            let stands_apart = is_flush
                && (matches!(above, Shape::Rule | Shape::Heading(_))
                    || matches!(shape, Shape::Rule | Shape::Item | Shape::Heading(_))
                    || shape == Shape::Paragraph
                        && (is_outermost && (is_wall && is_full(previous) || lead::is_link_line(line))
                            || lead::opens_log_line(line, previous)));
            let runs_on = shape == Shape::Paragraph && matches!(above, Shape::Paragraph | Shape::Item);
            let own = start..start + line.len();
            if runs_on && !stands_apart && !previous.is_empty() {
                self.extend_last(own.end);
            } else {
                self.push(shape, own, stands_apart && !self.is_in_aside());
            }
            (previous, above) = (line, shape);
        }
    }

    fn is_plain_title(&self, start: usize, line: &str) -> bool {
        let may_be = !self.is_in_aside() && line::margin(line).is_empty();
        may_be && habits::is_plain_title(line.trim_end(), &self.text[start + line.len()..])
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
        let is_in = |&above: &usize| above + NESTING_INDENT <= indent && (!is_top || is_item && !self.is_in_aside());
        let depth = self.indents.partition_point(is_in);
        self.indents.truncate(depth);
        self.indents.extend(is_item.then_some(indent));
        let (start, depth) = (top.unwrap_or(range.start).min(range.start), u8::try_from(depth).unwrap_or(u8::MAX));
        let (text, is_aside) = (&self.text[start..range.end], self.is_in_aside());
        let is_in_top_table = shape == Shape::Row && self.containers.is_empty() && depth == 0;
        self.blocks.push(Block { shape, text, start, depth, is_top: is_top && depth == 0, is_in_top_table, is_aside });
    }
}
