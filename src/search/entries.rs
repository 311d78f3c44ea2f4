//! Lines, as they are read, into entries of bullets and paragraphs. Only one entry is held at a time.

use crate::text::markdown::{self, heading};
use std::ops::Range;

use crate::memory::layout::{is_date_field, opens_log_line, stamp};
use crate::memory::{is_pointer, is_summary_title};
use crate::summary;
use crate::text::date::{self, Date, DayOrder, Stamp};

/// Longer bullets, paragraphs and lines come back in parts.
pub const LONGEST_PASSAGE: usize = 8 << 10;
const MOST_PASSAGES: usize = 128;
/// Nobody wraps text this wide, so a longer line is a paragraph by itself.
const WIDEST_WRAP: usize = 200;
const LONGEST_HEADING: usize = 300;

pub struct Passage {
    pub range: Range<usize>,
    pub line: usize,
    pub date: Option<Date>,
    /// The bullet that it is nested in.
    pub parent: Option<usize>,
    /// It only gives a date or a subject to what follows.
    pub is_lead: bool,
    indent: Option<usize>,
}

/// The passages between two headings or rules.
#[derive(Default)]
pub struct Entry {
    pub text: String,
    pub passages: Vec<Passage>,
    /// The heading, after those above it that belong to the same dated entry.
    pub heading: String,
    /// The headings above it, without their dates.
    pub topic: String,
    /// Its bullets restate other text.
    pub is_summary: bool,
}

struct Heading {
    level: usize,
    title: String,
    topic: String,
    date: Option<Date>,
    line: usize,
    /// The line as written, until something is found under it.
    bare: Option<String>,
}

#[derive(Default)]
pub struct Splitter {
    entry: Entry,
    headings: Vec<Heading>,
    /// From a timestamp line, for what follows it.
    date: Option<Date>,
    order: DayOrder,
    fence: Option<(u8, usize)>,
    is_open: bool,
    in_summary: bool,
}

impl Splitter {
    pub fn new(in_summary: bool) -> Self {
        Self { in_summary, ..Self::default() }
    }

    /// `raw` has its line end, unless it is the last line or a part of a very long one.
    pub fn line(&mut self, number: usize, raw: &str, sink: &mut impl FnMut(&Entry)) {
        let content = raw.trim();
        let indent = raw.len() - raw.trim_start().len();
        if let Some((mark, length)) = self.fence {
            let closes = content.len() >= length && content.bytes().all(|byte| byte == mark);
            self.add(number, raw, None, sink);
            if closes {
                (self.fence, self.is_open) = (None, false);
            }
        } else if content.is_empty() || (content.starts_with("<!-- memcondense:") && content.ends_with("-->")) {
            self.is_open = false;
        } else if is_pointer(content) {
            self.flush(sink);
            self.headings.pop_if(|heading| is_summary_title(&heading.title));
            self.in_summary = false;
        } else if let Some(fence) = fence(content) {
            (self.fence, self.is_open) = (Some(fence), false);
            self.add(number, raw, None, sink);
        } else if let Some((level, title)) = heading(content).filter(|_| indent < 4) {
            self.heading(number, level, title, content, sink);
        } else if content.starts_with("🗜 Condensed history") {
            self.heading(number, 2, content, content, sink);
        } else if is_rule(content) {
            self.flush(sink);
            self.date = None;
        } else {
            let item = after_marker(content).is_some().then_some(indent);
            self.is_open &= item.is_none() && (indent > 0 || !self.stands_alone(content));
            self.add(number, raw, item, sink);
        }
    }

    pub fn finish(&mut self, sink: &mut impl FnMut(&Entry)) {
        self.close_headings(0, sink);
    }

    /// Chat logs, timestamp lines and tables have no blank lines between their parts.
    fn stands_alone(&self, line: &str) -> bool {
        let Some(open) = self.entry.passages.last().filter(|_| self.is_open) else { return true };
        let so_far = self.entry.text[open.range.clone()].trim_end();
        let previous = so_far.rsplit('\n').next().unwrap_or(so_far);
        let has_ended = || previous.ends_with(['.', '!', '?', '。', '！', '？']);
        line.starts_with('|')
            || open.is_lead
            || previous.len() > WIDEST_WRAP
            || (speaker(line).is_some() && (has_ended() || speaker(so_far).is_some()))
            || opens_log_line(line, previous)
            || (has_ended() && dateline(line, self.order).is_some())
    }

    fn add(&mut self, number: usize, raw: &str, indent: Option<usize>, sink: &mut impl FnMut(&Entry)) {
        let open = self.entry.passages.last_mut().filter(|_| self.is_open);
        if let Some(open) = open.filter(|open| open.range.len() + raw.len() <= LONGEST_PASSAGE) {
            (open.range.end, open.is_lead) = (open.range.end + raw.len(), false);
            return self.entry.text.push_str(raw);
        }
        let (content, count, is_prose) = (raw.trim(), self.entry.passages.len(), self.fence.is_none());
        let dateline = is_prose.then(|| dateline(content, self.order)).flatten();
        let opens_entry = count >= MOST_PASSAGES || (dateline.is_some() && indent.is_none());
        if count >= 4 * MOST_PASSAGES || (opens_entry && indent.unwrap_or(0) == 0) {
            self.flush(sink);
        }
        let passages = &self.entry.passages;
        let mut parent = passages.len().checked_sub(1).filter(|_| indent.is_some_and(|indent| indent > 0));
        while let Some(above) = parent.filter(|&at| passages[at].indent.is_none() || passages[at].indent >= indent) {
            parent = passages[above].parent;
        }
        let own = dateline.or_else(|| stamp(content, self.order).filter(|_| is_prose).and_then(Stamp::known_date));
        let is_field = own.is_some() && is_date_field(content);
        let is_lead = if self.in_summary { summary::parse(content).is_empty() } else { dateline.is_some() };
        let inherited = parent.map_or(self.date, |parent| passages[parent].date);
        let above = self.headings.iter().rev().find_map(|heading| heading.date);
        if is_field || (own.is_some() && indent.is_none() && (is_lead || above.is_none())) {
            self.date = own;
        }
        let start = self.entry.text.len();
        self.entry.text.push_str(raw);
        let (range, date) = (start..self.entry.text.len(), own.or(inherited).or(above));
        self.entry.passages.push(Passage { range, line: number, date, parent, is_lead, indent });
        self.is_open = true;
    }

    fn heading(&mut self, line: usize, level: usize, title: &str, written: &str, sink: &mut impl FnMut(&Entry)) {
        self.close_headings(level, sink);
        if self.order == DayOrder::Unknown {
            self.order = DayOrder::shown_by([title]);
        }
        let title = &title[..title.floor_char_boundary(LONGEST_HEADING)];
        let found = date::find(title, self.order);
        let span = found.as_ref().map_or(0..0, |found| found.span.clone());
        self.in_summary = is_summary_title(title);
        let topic = if self.in_summary { String::new() } else { [&title[..span.start], &title[span.end..]].join(" ") };
        if let Some(above) = self.headings.last_mut() {
            above.bare = None;
        }
        let date = found.and_then(|found| found.stamp.known_date());
        let bare = (!self.in_summary).then(|| written.to_owned());
        self.headings.push(Heading { level, title: title.to_owned(), topic, date, line, bare });
    }

    /// A heading with nothing under it is all that its entry says, so it is a passage.
    fn close_headings(&mut self, level: usize, sink: &mut impl FnMut(&Entry)) {
        self.flush(sink);
        if let Some(last) = self.headings.last_mut().filter(|last| last.level >= level)
            && let Some(written) = last.bare.take()
        {
            let line = last.line;
            self.add(line, &written, None, sink);
            self.flush(sink);
        }
        if let Some(entry) = self.headings.last_mut().filter(|last| last.level < level) {
            entry.date = entry.date.or(self.date.filter(|_| entry.level > 1));
        }
        self.headings.retain(|heading| heading.level < level);
        self.date = None;
    }

    fn flush(&mut self, sink: &mut impl FnMut(&Entry)) {
        self.is_open = false;
        if self.entry.passages.is_empty() {
            return;
        }
        let (entry, headings) = (&mut self.entry, &mut self.headings);
        let first = headings.iter().rposition(|heading| heading.date.is_some());
        for heading in &headings[first.unwrap_or(headings.len().saturating_sub(1))..] {
            entry.heading.extend([if entry.heading.is_empty() { "" } else { " > " }, &heading.title]);
        }
        // The file's title is true of everything in it.
        let is_title = |heading: &Heading| heading.level == 1 && heading.date.is_none() && headings.len() > 1;
        for heading in headings.iter().filter(|heading| !is_title(heading)) {
            entry.topic.extend([&heading.topic, " "]);
        }
        if let Some(last) = headings.last_mut() {
            last.bare = None;
        }
        entry.is_summary = self.in_summary;
        sink(entry);
        entry.passages.clear();
        [&mut entry.text, &mut entry.heading, &mut entry.topic].into_iter().for_each(String::clear);
    }
}

fn fence(line: &str) -> Option<(u8, usize)> {
    markdown::fence(line).map(|run| (run.as_bytes()[0], run.len()))
}

fn is_rule(line: &str) -> bool {
    line == "§" || (line.len() >= 3 && line.bytes().all(|byte| b"-*_= ".contains(&byte)))
}

pub fn after_marker(line: &str) -> Option<&str> {
    let numbered = || {
        let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
        rest.strip_prefix(['.', ')']).filter(|_| (1..=3).contains(&(line.len() - rest.len())))
    };
    line.strip_prefix(['-', '*', '+', '•']).or_else(numbered).filter(|rest| rest.starts_with([' ', '\t']))
}

/// The short label that a text opens with, past any marker or timestamp: `Guest: `, `**Guest:** `, `[10:02] <guest> `.
pub fn speaker(text: &str) -> Option<&str> {
    let mut rest = text.trim_start_matches(|c: char| !c.is_alphabetic() && !matches!(c, '<' | '[' | '('));
    if let Some((_, after)) = rest.strip_prefix(['[', '(']).and_then(|inside| inside.split_once([']', ')'])) {
        rest = after.trim_start_matches([' ', '*']);
    }
    let head = &rest[..rest.floor_char_boundary(48)];
    if let Some((name, _)) = head.strip_prefix('<').and_then(|inside| inside.split_once("> ")) {
        return Some(name);
    }
    if let Some((name, _)) = head.split_once(" said, ").filter(|(name, _)| is_name(name)) {
        return Some(name);
    }
    let (label, after) = head.split_once([':', '：', '('])?;
    let is_set_apart = match head[label.len()..].chars().next() {
        Some(':') => after.starts_with([' ', '*']),
        Some('(') => after.contains("):"),
        _ => true,
    };
    let name = label.trim_end_matches(['*', ' ']);
    (is_set_apart && is_name(name)).then_some(name)
}

fn is_name(label: &str) -> bool {
    let most_words = if label.starts_with(char::is_lowercase) { 1 } else { 3 };
    !label.is_empty()
        && label.chars().all(|c| c.is_alphanumeric() || " -_'".contains(c))
        && label.split(' ').count() <= most_words
}

/// A line that is a time and little else: `[2026-03-01 10:02]`, `Session 4, 3:07 pm on 1 March 2026`.
fn dateline(line: &str, order: DayOrder) -> Option<Date> {
    let found = (line.len() <= 64).then(|| date::find(line, order))??;
    let rest = [&line[..found.span.start], &line[found.span.end..]].into_iter();
    let says_more = |word: &str| {
        let filler = ["session", "conversation", "chat", "date", "time", "on", "at", "am", "pm", "z", "utc", ""];
        !filler.iter().any(|filler| filler.eq_ignore_ascii_case(word))
    };
    let mut words = rest.flat_map(|part| part.split(|c: char| !c.is_alphabetic()));
    found.stamp.known_date().filter(|_| !words.any(says_more))
}
