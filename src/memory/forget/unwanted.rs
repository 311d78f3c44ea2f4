//! The text to be forgotten, and how it is recognised however it was cased, wrapped, marked up or shortened.

use std::ops::Range;

use unicode_normalization::char::decompose_canonical;

use crate::text::markdown::list_item;
use crate::text::words::{is_boundary, is_in_word, is_unspaced};

/// Stands where the text was, in a line that has to stay.
pub const GAP: &str = "[…]";
/// How much is remembered on either side of a place that holds the text, and of how many places.
const SURROUNDING_BYTES: usize = 500;
const MOST_SOURCES: usize = 64;
/// Fewer bytes than this can resemble a part of the text by chance.
const SHORTEST_PART: usize = 8;

/// It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone)]
pub struct Unwanted {
    plain: String,
    sources: Vec<Source>,
}

/// A place that holds all of the text, in plain form.
#[derive(Clone, PartialEq)]
struct Source {
    around: String,
    text: Range<usize>,
    is_title: bool,
}

/// Emits each character of the form in which texts are compared, with the bytes that it came from.
fn simplify(text: &str, mut emit: impl FnMut(char, Range<usize>)) {
    let (mut last, mut follows_space, mut is_in_margin) = (None, false, true);
    for (at, c) in text.char_indices() {
        let letter = match c {
            _ if c.is_whitespace() => {
                (follows_space, is_in_margin) = (true, is_in_margin || c == '\n');
                continue;
            }
            '>' if is_in_margin => continue,
            '*' | '`' | '\\' | '\u{feff}' => continue,
            // A summary changes the brackets in a subject.
            '[' => '(',
            ']' => ')',
            '‘' | '’' => '\'',
            '“' | '”' => '"',
            _ => c,
        };
        if follows_space && last.is_some_and(|last| !is_unspaced(last) && !is_unspaced(c)) {
            emit(' ', at..at);
        }
        (last, follows_space, is_in_margin) = (Some(c), false, false);
        let from = at..at + c.len_utf8();
        if letter.is_ascii() {
            emit(letter.to_ascii_lowercase(), from);
        } else {
            decompose_canonical(letter, |part| {
                part.to_lowercase().for_each(|small| emit(if small == 'ς' { 'σ' } else { small }, from.clone()))
            });
        }
    }
}

fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    simplify(text, |c, _| plain.push(c));
    plain
}

/// The ranges of `text` that `search` finds in its plain form. They are in order, and do not overlap there.
fn located(text: &str, search: impl FnOnce(&str) -> Vec<Range<usize>>) -> Vec<Range<usize>> {
    let (wanted, mut found, mut at, mut start) = (search(&plain(text)), Vec::new(), 0, 0);
    if !wanted.is_empty() {
        simplify(text, |c, from| {
            let Some(next) = wanted.get(found.len()) else { return };
            start = if at == next.start { from.start } else { start };
            at += c.len_utf8();
            found.extend((at == next.end).then_some(start..from.end));
        });
    }
    found
}

impl Unwanted {
    /// `None` if it has no letter or digit.
    pub fn new(text: &str) -> Option<Self> {
        // A bullet that is pasted whole has another marker in the summary.
        let words = list_item(text.trim()).filter(|words| words.contains(' ')).unwrap_or(text);
        Some(Self { plain: plain(words), sources: Vec::new() }).filter(|new| new.plain.contains(char::is_alphanumeric))
    }

    pub fn is_in(&self, text: &str) -> bool {
        plain(text).contains(&self.plain)
    }

    pub(super) fn find(&self, text: &str) -> Vec<Range<usize>> {
        located(text, |plain| plain.match_indices(&self.plain).map(|(at, found)| at..at + found.len()).collect())
    }

    /// Remembers where a file holds the text. Only then are the parts of it that a pass made recognised.
    pub fn study(&mut self, content: &str) {
        for found in self.find(content).into_iter().take(MOST_SOURCES) {
            let start = content.floor_char_boundary(found.start.saturating_sub(SURROUNDING_BYTES));
            let around = plain(&content[start..content.floor_char_boundary(found.end + SURROUNDING_BYTES)]);
            let end = plain(&content[start..found.end]).len();
            let is_title = content[start..found.end].lines().next_back().is_some_and(|line| line.starts_with('#'));
            let source = Source { around, text: end.saturating_sub(self.plain.len())..end, is_title };
            if self.sources.len() < MOST_SOURCES && !self.sources.contains(&source) {
                self.sources.push(source);
            }
        }
    }

    /// Whether these words were copied from a place that holds the text, and took some of it along.
    pub fn is_partly_in(&self, words: &str) -> bool {
        has_copied(self.sources.iter(), words)
    }

    /// The same for a subject in the summary, which is made from a title.
    pub(super) fn is_partly_in_subject(&self, subject: &str) -> bool {
        has_copied(self.sources.iter().filter(|source| source.is_title), subject)
    }

    /// Whether one of the topics that the summary names for the archive may have come from the text.
    pub(super) fn gave_topic(&self, topic: &str) -> bool {
        let topic = plain(topic);
        let is_word = |(at, _)| is_boundary(&self.plain, at) && is_boundary(&self.plain, at + topic.len());
        topic.contains(&self.plain) || !self.sources.is_empty() && self.plain.match_indices(&topic).any(is_word)
    }

    /// Where the text starts, and is then cut off with `…`.
    fn find_cut_off(&self, text: &str) -> Vec<Range<usize>> {
        located(text, |plain| {
            let mut start = 0;
            let cut_off = |piece: &str| {
                let (kept, from) = (piece.strip_suffix('…')?.trim_end(), start);
                start += piece.len();
                let mut lengths = (SHORTEST_PART..self.plain.len().min(kept.len() + 1)).rev();
                let length = lengths.find(|&end| self.plain.get(..end).is_some_and(|head| kept.ends_with(head)))?;
                Some(from + kept.len() - length..from + kept.len())
            };
            plain.split_inclusive('…').filter(|_| !self.sources.is_empty()).filter_map(cut_off).collect()
        })
    }

    /// A message of ours with a gap for each word of the text, or `None` if it has none.
    pub fn blanked(&self, message: &str) -> Option<String> {
        let mut found = [self.find(message), self.find_cut_off(message)].concat();
        found.sort_by_key(|found| found.start);
        (!found.is_empty()).then(|| with_gaps(message, &whole_words(message, found)))
    }
}

fn has_copied<'a>(mut sources: impl Iterator<Item = &'a Source>, words: &str) -> bool {
    let words = plain(words);
    let words = words.trim_matches(|c: char| !c.is_alphanumeric());
    let overlaps = |source: &Source, at: usize| at < source.text.end && source.text.start < at + words.len();
    words.len() >= SHORTEST_PART
        && sources.any(|source| source.around.match_indices(words).any(|(at, _)| overlaps(source, at)))
}

/// Ranges of a line, grown to the ends of their words, and joined where they then meet.
pub(super) fn whole_words(line: &str, found: impl IntoIterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let goes_on = |c: char| !c.is_whitespace() && !is_unspaced(c) && !"|<>".contains(c);
    let mut words: Vec<Range<usize>> = Vec::new();
    for Range { start, end } in found {
        let done = words.last().map_or(0, |last| last.end);
        if end <= done {
            continue;
        }
        let (before, after) = (&line[done.min(start)..start], &line[end..]);
        let before = before[before.trim_end_matches(goes_on).len()..].trim_start_matches(|c| !is_in_word(c));
        let after = after[..after.len() - after.trim_start_matches(goes_on).len()].trim_end_matches(|c| !is_in_word(c));
        match words.last_mut().filter(|last| last.end >= start - before.len()) {
            Some(last) => last.end = end + after.len(),
            None => words.push(start - before.len()..end + after.len()),
        }
    }
    words
}

/// `gaps` start in order.
pub(super) fn with_gaps(text: &str, gaps: &[Range<usize>]) -> String {
    let (mut shown, mut copied) = (String::new(), 0);
    for gap in gaps {
        shown.extend([&text[copied.min(gap.start)..gap.start], GAP]);
        copied = copied.max(gap.end);
    }
    shown + &text[copied..]
}
