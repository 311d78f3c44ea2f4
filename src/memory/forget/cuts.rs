//! What goes from a file so that it no longer holds the text, and still reads as it did.

use std::ops::Range;

use super::unwanted::{GAP, Unwanted, whole_words, with_gaps};
use crate::memory::archive::{self, Introduction};
use crate::memory::splice::{self, Splice};
use crate::memory::{condensed, keep, summary};
use crate::text::decode::{with_stand_ins, without_mark};
use crate::text::display::clipped;
use crate::text::markdown::{Block, Outline, Shape, is_notes, lines_from, list_item};

/// In characters: how long an excerpt is, and how much of it may come before the first gap.
const EXCERPT_LENGTH: usize = 160;
const EXCERPT_LEAD: usize = 56;
/// More lines than this with no blank one are likelier a list than a paragraph, and may be all of a file.
const LONGEST_PARAGRAPH_LINES: usize = 8;

/// One bullet, paragraph or line that goes or is changed.
pub struct Cut {
    /// Counted from 1.
    pub line: usize,
    /// On one line, with a gap for the text.
    pub excerpt: String,
    pub splices: Vec<Splice>,
}

/// In order. `are_notes` says that its host divides the file at `§` lines.
pub fn cuts(content: &[u8], unwanted: &Unwanted, are_notes: bool) -> Vec<Cut> {
    let text = with_stand_ins(content);
    let introduction = Introduction::read(&text).map(|found| found.render()).unwrap_or_default();
    let (mut cuts, mut line, mut counted) = (Vec::new(), 1, 0);
    // A fence that is left open in one batch of an archive ends with it.
    for batch in archive::batches(content) {
        let part = &text[batch.clone()];
        let outline = Outline::new(part, are_notes || is_notes(part));
        let blocks = Vec::from_iter(outline.blocks.into_iter().flat_map(passages));
        let introduction = if batch.start == 0 { introduction.as_str() } else { "" };
        let cutter = Cutter { unwanted, introduction, found: unwanted.find(part), blocks: &blocks };
        for mut cut in cutter.cuts() {
            let moved = |range: &Range<usize>| batch.start + range.start..batch.start + range.end;
            cut.splices.iter_mut().for_each(|splice| splice.range = moved(&splice.range));
            let start = cut.splices[0].range.start;
            line += memchr::memchr_iter(b'\n', &content[counted..start]).count();
            counted = start;
            cuts.push(Cut { line, ..cut });
        }
    }
    cuts
}

pub fn without(content: &[u8], unwanted: &Unwanted, are_notes: bool) -> Vec<u8> {
    let splices = cuts(content, unwanted, are_notes).into_iter().flat_map(|cut| cut.splices);
    let mut splices: Vec<Splice> = splices.collect();
    splices.sort_by_key(|splice| splice.range.start);
    splice::apply(content, &splices)
}

/// Markdown runs lines on that agents mean apart: fields such as `**Status:** Done`, and notes written one to a line.
fn passages(block: Block<'_>) -> Vec<Block<'_>> {
    if !matches!(block.shape, Shape::Paragraph | Shape::Item) {
        return vec![block];
    }
    let opens_field = |line: &str| line.starts_with("**") && (line.contains(":**") || line.contains("**:"));
    let unindented = || lines_from(0, block.text).skip(1).filter(|(_, line)| !line.starts_with([' ', '\t']));
    let is_one_to_a_line = unindented().count() >= LONGEST_PARAGRAPH_LINES;
    let starts = unindented().filter(|(_, line)| is_one_to_a_line || opens_field(line)).map(|(at, _)| at);
    let edges = Vec::from_iter([0].into_iter().chain(starts).chain([block.text.len()]));
    let passage = |at: &[usize]| {
        let shape = if at[0] == 0 { block.shape } else { Shape::Paragraph };
        Block { shape, text: &block.text[at[0]..at[1]], start: block.start + at[0], ..block }
    };
    edges.windows(2).map(passage).collect()
}

struct Cutter<'a> {
    unwanted: &'a Unwanted,
    /// The archive's, as we write it.
    introduction: &'a str,
    found: Vec<Range<usize>>,
    blocks: &'a [Block<'a>],
}

impl Cutter<'_> {
    /// From the end, since how a bullet goes depends on whether anything under it stays.
    fn cuts(&self) -> Vec<Cut> {
        let (mut cuts, in_summary) = (Vec::<Cut>::new(), self.in_summary());
        let mut staying: Vec<&Block> = Vec::new();
        for (index, block) in self.blocks.iter().enumerate().rev() {
            let found = self.found_in(block.range());
            if self.goes_by_lines(index) {
                cuts.extend(self.line_cuts(index).into_iter().rev());
            } else if !found.is_empty() || self.is_shortened_copy(block, in_summary[index]) {
                let excerpt =
                    if found.is_empty() { format!("{GAP} (a shortened copy)") } else { excerpt(block.text, &found) };
                let is_parent = block.shape == Shape::Item && staying.last().is_some_and(|to| to.depth > block.depth);
                let text = if is_parent { emptied(block.text) } else { String::new() };
                let mut splices = vec![Splice { range: block.range(), text }];
                let opens_note = index == 0 || self.blocks[index - 1].ends_note();
                // An empty note goes with one of the lines that set it apart.
                splices.extend(staying.pop_if(|next| opens_note && next.ends_note()).map(|next| removal(next.range())));
                cuts.push(Cut { line: 0, excerpt, splices });
                if !is_parent {
                    continue;
                }
            } else if let Some(last) = cuts.last_mut().filter(|_| staying.is_empty() && block.ends_note()) {
                last.splices.push(removal(block.range()));
                continue;
            }
            staying.push(block);
        }
        cuts.reverse();
        cuts
    }

    /// What was found in a range, counted from its start.
    fn found_in(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let later = &self.found[self.found.partition_point(|found| found.end <= range.start)..];
        let inside = later.iter().take_while(|found| found.start < range.end);
        inside.map(|found| found.start.saturating_sub(range.start)..found.end.min(range.end) - range.start).collect()
    }

    /// For each block, whether it is in a summary or has been dropped from one.
    fn in_summary(&self) -> Vec<bool> {
        let step = |is_in: &mut bool, block: &Block| {
            let title = block.title();
            if condensed::is_title(title) || title.starts_with(archive::DROPPED) {
                *is_in = true;
            } else if matches!(block.shape, Shape::Heading(_)) || condensed::closes_a_section(block.text) {
                *is_in = false;
            }
            Some(*is_in)
        };
        self.blocks.iter().scan(false, step).collect()
    }

    /// A summary may keep one clause of a sentence, and an index the start of a line.
    fn is_shortened_copy(&self, block: &Block, is_in_summary: bool) -> bool {
        let fact = summary::as_list_item(block.text);
        if is_in_summary && block.shape == Shape::Item || fact.is_some() {
            as_bullet(fact.as_deref().unwrap_or(block.text)).is_some_and(|bullet| {
                self.unwanted.is_partly_in(&bullet.text)
                    || bullet.subject.split(summary::SUBJECT_JOINT).any(|part| self.unwanted.is_partly_in_subject(part))
            })
        } else {
            block.text.trim_end().ends_with(" …") && self.unwanted.is_partly_in(block.text)
        }
    }

    /// Such a line holds none of the owner's words, but for the topics that a pointer names.
    fn is_ours(&self, line: &str) -> bool {
        let line = without_mark(line).trim();
        condensed::is_pointer(line)
            || archive::is_batch_mark(line.as_bytes())
            || line.trim_start_matches('#').trim_start() == condensed::TITLE
            || !line.is_empty() && self.introduction.lines().any(|ours| ours == line)
    }

    fn heads_a_table(&self, index: usize) -> bool {
        let is_underline = |row: &Block| row.text.contains('-') && row.text.chars().all(|c| "|:- \t\r\n>".contains(c));
        self.blocks[index].shape == Shape::Row && self.blocks.get(index + 1).is_some_and(is_underline)
    }

    /// Lines of code or of front matter stand each for itself, and a title holds what is under it together.
    fn goes_by_lines(&self, index: usize) -> bool {
        let block = &self.blocks[index];
        match block.shape {
            Shape::Heading(_) | Shape::Code => true,
            Shape::Comment if block.text.trim_end().contains('\n') => true,
            Shape::Paragraph if block.is_aside && !block.title().starts_with('>') => true,
            _ => self.heads_a_table(index) || block.text.lines().any(|line| self.is_ours(line)),
        }
    }

    fn line_cuts(&self, index: usize) -> Vec<Cut> {
        let block = &self.blocks[index];
        let cut = |(start, line): (usize, &str)| {
            let (range, is_first) = (start..start + line.len(), start == block.start);
            if self.is_ours(line) {
                let (topics, text) = condensed::without_topics(line, |topic| self.unwanted.gave_topic(topic))?;
                let splices = vec![Splice { range: start + topics.start..start + topics.end, text }];
                return Some(Cut { line: 0, excerpt: format!("{GAP} (among the archive's topics)"), splices });
            }
            let found = self.found_in(range.clone());
            let must_stay = match block.shape {
                Shape::Heading(_) | Shape::Row => true,
                Shape::Code => is_first || range.end == block.range().end && !line.contains(char::is_alphanumeric),
                Shape::Comment => is_first || line.contains("-->"),
                _ => false,
            };
            let splices: Vec<Splice> = if must_stay {
                let gap = |word: Range<usize>| Splice { range: start + word.start..start + word.end, text: GAP.into() };
                whole_words(line, found.iter().filter_map(|found| unmarked(line, found))).into_iter().map(gap).collect()
            } else {
                found.first().map(|_| removal(range)).into_iter().collect()
            };
            (!splices.is_empty()).then(|| Cut { line: 0, excerpt: excerpt(line, &found), splices })
        };
        lines_from(block.start, block.text).filter_map(cut).collect()
    }
}

fn removal(range: Range<usize>) -> Splice {
    Splice { range, text: String::new() }
}

/// Without the marks at its ends that make the line what it is.
fn unmarked(line: &str, found: &Range<usize>) -> Option<Range<usize>> {
    let is_mark = |c: char| c.is_whitespace() || "#|=-~`<>".contains(c);
    let start = found.end - line[found.clone()].trim_start_matches(is_mark).len();
    Some(start..start + line[start..found.end].trim_end_matches(is_mark).len()).filter(|words| !words.is_empty())
}

/// The full stop makes a bullet of one that is only a date or a subject.
fn as_bullet(item: &str) -> Option<summary::Bullet> {
    summary::parse(&format!("{} .", item.trim_end())).into_iter().next()
}

/// A list item's marker, its date and its mark to keep, which those nested in it need.
fn emptied(item: &str) -> String {
    let unquoted = item.trim_start_matches([' ', '\t', '>']);
    let marker = item[..item.len() - list_item(unquoted).unwrap_or(unquoted).len()].trim_end();
    let date = as_bullet(item).and_then(|bullet| bullet.date).map(|date| format!(" {date}:"));
    let kept = if keep::is_in(item) { format!(" {}", keep::MARKER) } else { String::new() };
    format!("{marker}{} {GAP}{kept}{}", date.unwrap_or_default(), &item[item.trim_end_matches(['\r', '\n']).len()..])
}

fn excerpt(text: &str, found: &[Range<usize>]) -> String {
    let before = &text[..found[0].start];
    let lead = before.char_indices().rev().nth(EXCERPT_LEAD).map(|(at, _)| at + before[at..].find(' ').unwrap_or(0));
    let shown = with_gaps(text, found);
    let shown = shown[lead.unwrap_or(0)..].split_whitespace().take(EXCERPT_LENGTH).collect::<Vec<_>>().join(" ");
    let shown = clipped(&format!("{}{shown}", if lead.is_some() { "…" } else { "" }), EXCERPT_LENGTH);
    match text.trim().lines().count() {
        ..=1 => shown,
        lines => format!("{shown} ({lines} lines)"),
    }
}
