//! Our section of a memory file: a heading, the summary, and a line that points to the archive. That is format 1.
//! Among notes it is in format 2: a note for each fact, and one for the pointer.

use std::borrow::Cow;
use std::ops::Range;
use std::path::PathBuf;

use super::form::Form;
use super::merge::lines_at;
use super::{keep, link};
use crate::memory::summary::{self, Bullet};
use crate::text::date::{self, Date, DayOrder};
use crate::text::decode::{STRAY, mark_length, readable, without_mark};
use crate::text::display::inert;
use crate::text::markdown::{SUMMARY_SIGN, lines_from};

pub const TITLE: &str = "🗜 Condensed history";
/// Ends the pointer line, and with it the section. The number is the version of this format.
const MARK: &str = "<!-- memcondense:1 -->";
const NOTE_MARK: &str = "<!-- memcondense:2 -->";
const COMMAND: &str = "`memcondense recall ";
const TOPICS_FROM: &str = "; topics: ";

/// Whether a heading opens a summary, ours or another tool's.
pub fn is_title(title: &str) -> bool {
    title.starts_with(SUMMARY_SIGN)
}

fn ends_in_a_mark(text: &[u8]) -> bool {
    [MARK, NOTE_MARK].iter().any(|mark| text.trim_ascii_end().ends_with(mark.as_bytes()))
}

pub fn is_pointer(line: &str) -> bool {
    line.starts_with(['>', '-']) && ends_in_a_mark(line.trim_end().as_bytes()) && !line.contains('\n')
}

pub fn is_pointer_note(note: &str) -> bool {
    note.ends_with(NOTE_MARK) && is_pointer(without_mark(note).trim_start())
}

/// Whether a block is a pointer, or the pointers of two merged branches.
pub fn closes_a_section(block: &str) -> bool {
    ends_in_a_mark(block.trim_end().as_bytes()) && block.trim().lines().all(is_pointer)
}

/// Whether a list item has the date or the subject that a summary gives it.
pub fn is_marked_bullet(item: &str) -> bool {
    summary::parse(item).first().is_some_and(|bullet| bullet.date.is_some() || !bullet.subject.is_empty())
}

/// Where each pointer in a file leads, from the file's folder.
pub fn archive_links(content: &[u8]) -> impl Iterator<Item = PathBuf> {
    let marked = lines_at(content).map(|(_, line)| &line[mark_length(line)..]).filter(|line| ends_in_a_mark(line));
    marked.map(String::from_utf8_lossy).filter(|line| is_pointer(line)).filter_map(|line| link::first_path(&line))
}

/// How the file's reader finds the archive.
#[derive(Clone, Debug, Default)]
pub struct ArchiveLink {
    /// From the file's folder.
    pub path: String,
    /// The file, as a command that is run where its agent works would name it.
    pub file_name: String,
    /// The archive's path from anywhere, for an agent that is not told where the file is.
    pub whole_path: Option<String>,
}

/// What the pointer says about the archive's content.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    pub dates: Option<(Date, Date)>,
    pub topics: Vec<String>,
}

impl Contents {
    pub fn include(&mut self, date: Date) {
        self.dates = Some(self.dates.map_or((date, date), |(first, last)| (first.min(date), last.max(date))));
    }

    fn described(&self) -> String {
        let dates = match self.dates {
            Some((first, last)) if first == last => first.to_string(),
            Some((first, last)) => format!("{first} to {last}"),
            None if self.topics.is_empty() => return String::new(),
            None => "undated".to_owned(),
        };
        let plain = |topic: &String| topic.replace(|c: char| c.is_control() || "()[]<>,;".contains(c), "");
        let topics: Vec<String> = self.topics.iter().map(plain).collect();
        format!(" ({dates}{}{})", if topics.is_empty() { "" } else { TOPICS_FROM }, topics.join(", "))
    }

    fn read(pointer: &str) -> Self {
        let described = pointer.split_once(" (").and_then(|(_, rest)| rest.split_once(')')).unwrap_or_default().0;
        let (dates, topics) = described.split_once(TOPICS_FROM).unwrap_or((described, ""));
        let topics = topics.split(", ").filter(|topic| !topic.is_empty()).map(str::to_owned).collect();
        let mut contents = Self { dates: None, topics };
        let dates = dates.split(" to ").filter_map(|part| date::find(part, DayOrder::Unknown)?.stamp.known_date());
        dates.for_each(|date| contents.include(date));
        contents
    }
}

/// Where a pointer lists its topics, and that list without the unwanted ones. `None` if it has none of those.
pub fn without_topics(pointer: &str, is_unwanted: impl Fn(&str) -> bool) -> Option<(Range<usize>, String)> {
    let start = pointer.find(TOPICS_FROM)?;
    let (listed, _) = pointer[start + TOPICS_FROM.len()..].split_once(')')?;
    let (gone, kept): (Vec<&str>, Vec<&str>) = listed.split(", ").partition(|topic| is_unwanted(topic));
    let left = if kept.is_empty() { String::new() } else { [TOPICS_FROM, &kept.join(", ")].concat() };
    (!gone.is_empty()).then_some((start..start + TOPICS_FROM.len() + listed.len(), left))
}

/// The summary as a list, and the pointer's description, from a region that the layout found to be ours.
pub fn read(region: &str) -> (Cow<'_, str>, Contents) {
    let region = without_mark(region);
    let (start, pointer) =
        lines_from(0, region).find(|(_, line)| is_pointer(line.trim())).unwrap_or((region.len(), ""));
    let (above, contents) = (&region[..start], Contents::read(pointer));
    if !pointer.trim_end().ends_with(MARK) && !above.trim_start().starts_with('#') {
        let item = |line: &str| summary::as_list_item(line).unwrap_or_else(|| line.to_owned()) + "\n";
        return (above.lines().filter(|line| line.trim_end() != "§").map(item).collect(), contents);
    }
    let titled = above.trim_start().split_once('\n');
    let after_title = titled.filter(|(first, _)| is_title(first.trim_start_matches('#').trim_start()));
    (after_title.map_or(above, |(_, body)| body).into(), contents)
}

/// Whether nobody has written in one of our sections in a way that rewriting it would not keep.
pub fn is_as_written(region: &str, form: Form, link: &ArchiveLink) -> bool {
    let (region, (body, contents)) = (without_mark(region), read(region));
    let has_our_frame = |terse| {
        let framed = |form, body: &str| {
            let Frame { before, after } = frame(form, link, &contents, terse, "\n");
            [&before, body, &after].concat()
        };
        let spellings = match form {
            Form::Notes => {
                let (facts, section) = (summary::as_notes(&body, "\n"), framed(Form::Markdown, &body));
                vec![framed(form, &facts), facts, section.trim_start_matches(['#', ' ']).to_owned(), section]
            }
            _ => vec![framed(form, &body)],
        };
        spellings.iter().any(|spelling| filled_lines(spelling).eq(filled_lines(region)))
    };
    let is_as_rendered = |body: &str| {
        let is_by = |render: fn(&[Bullet], &str) -> String| {
            filled_lines(&render(&summary::parse(body), "\n")).eq(filled_lines(body))
        };
        is_by(summary::render) || form == Form::Notes && is_by(summary::render_flat)
    };
    let has_our_bullets = is_as_rendered(&body) || is_as_rendered(&summary::divide(&body).rest);
    !region.contains(STRAY) && has_our_bullets && (has_our_frame(false) || has_our_frame(true))
}

fn filled_lines(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().map(keep::unmarked).filter(|line| !matches!(line.trim(), "" | "§")).map(without_file_name)
}

/// The bullets of these sections that are marked to keep, in whole lines. Two merged branches may each have the same.
pub fn kept_bullets<'a>(regions: impl Iterator<Item = &'a str>, line_end: &str) -> String {
    let mut kept = String::new();
    for region in regions {
        let lines = readable(&summary::divide(&read(region).0).kept);
        let starts = lines_from(0, &lines).filter(|(start, line)| *start == 0 || line.starts_with(['-', '*', '+']));
        let cuts: Vec<usize> = starts.map(|(start, _)| start).chain([lines.len()]).collect();
        let earlier = kept.len();
        for pair in cuts.windows(2) {
            let bullet: String = lines[pair[0]..pair[1]].lines().flat_map(|line| [line, line_end]).collect();
            if !kept[..earlier].contains(&bullet) {
                kept += &bullet;
            }
        }
    }
    kept
}

/// A pointer without the name in its command, which depends on where the file is and on the release that wrote it.
fn without_file_name(line: &str) -> (&str, &str) {
    let halves = line.split_once(COMMAND).and_then(|(start, rest)| Some((start, rest.rsplit_once(" QUERY`")?.1)));
    halves.unwrap_or((line, ""))
}

/// The text before and after the summary.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub before: String,
    pub after: String,
}

/// `terse` is for budgets so small that a full pointer would crowd out the summary.
pub fn frame(form: Form, link: &ArchiveLink, contents: &Contents, terse: bool, line_end: &str) -> Frame {
    let (target, described) = (link::target(&link.path), contents.described());
    let search = format!("grep it, or run {COMMAND}{} QUERY`", shell_word(&link.file_name));
    let is_plain = |path: &&str| !path.contains(['[', ']', '<', '`', '\\', '(']) && inert(path) == *path;
    let (name, mark) = match form {
        Form::Notes => (link.whole_path.as_deref().filter(is_plain), NOTE_MARK),
        _ => (None, MARK),
    };
    let archive = format!("[{}]({target})", name.unwrap_or("the archive"));
    let pointer = match form {
        Form::Index => format!("- [Older entries]({target}) — moved out of this index{described}; {search} {mark}"),
        _ if terse => format!("> Older: grep {archive} {mark}"),
        _ => format!("> Older entries{described} are word for word in {archive}: {search}. {mark}"),
    };
    let (before, after) = match form {
        Form::Index => (String::new(), format!("{pointer}\n")),
        Form::Notes => (String::new(), format!("{pointer}\n§\n")),
        Form::Markdown => (format!("## {TITLE}\n\n"), format!("\n{pointer}\n\n")),
    };
    Frame { before: before.replace('\n', line_end), after: after.replace('\n', line_end) }
}

/// An agent may run the command as it stands, so a name must stay one word in it.
fn shell_word(name: &str) -> String {
    let (home, path) = name.strip_prefix("~/").map_or(("", name), |path| ("~/", path));
    if path.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c)) && !name.starts_with('-') {
        name.to_owned()
    } else if name.contains(['`', '\'', '<']) || inert(name) != name {
        "FILE".to_owned()
    } else {
        format!("{home}'{}{path}'", if name.starts_with(['/', '.']) || !home.is_empty() { "" } else { "./" })
    }
}
