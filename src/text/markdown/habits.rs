//! What agents mean by things that markdown reads otherwise.

use std::ops::Range;

use super::line::{self, lines_from};
use crate::text::date::{self, DayOrder};

/// The heading that a pass adds where nothing else would end its section.
pub const RECENT_TITLE: &str = "Recent";
/// Opens the heading of a summary, ours or another tool's.
pub const SUMMARY_SIGN: char = '🗜';

const LONGEST_UNDERLINED_TITLE: usize = 120;
/// Between two lines of `===`, a title may have its date or its status under it.
const MOST_LINES_IN_BANNER: usize = 3;
/// By how many characters an underline may miss the length of its title.
const UNDERLINE_SLACK: usize = 3;

/// Agents end entries with `---` straight under a line of text, which markdown reads as a heading.
pub fn is_rule_under_text(heading: &str, uses_hashes: bool) -> bool {
    let Some((above, underline)) = heading.trim_end().rsplit_once('\n') else { return false };
    let overlined = above.split_once('\n').filter(|(first, _)| line::is_rule(first.trim()));
    let title = overlined.map_or(above, |(_, title)| title).trim();
    let most_lines = if overlined.is_some() && underline.contains('=') { MOST_LINES_IN_BANNER } else { 1 };
    let is_prose = title.lines().count() > most_lines
        || title.len() > most_lines * LONGEST_UNDERLINED_TITLE
        || title.ends_with(['.', '。']);
    is_prose || line::is_rule(title) || uses_hashes && underline.trim() == "---"
}

/// Titles of plain text that markdown takes for prose: `=== Title ===`, and one that is underlined to its own length
/// straight after other text.
pub fn is_plain_title(line: &str, below: &str) -> bool {
    let is_fenced = line.starts_with("=== ") && line.ends_with(" ===");
    let is_underlined = || {
        let underline = line::first(below);
        let fits = underline.len().abs_diff(line.chars().count()) <= UNDERLINE_SLACK;
        fits && underline.bytes().all(|byte| byte == b'=') && !line.ends_with(['.', '。'])
    };
    (is_fenced || below.starts_with("====") && is_underlined()) && line.len() <= 2 * LONGEST_UNDERLINED_TITLE
}

/// The headings that a pass adds do not count, or the next pass would read the file differently.
pub fn has_hash_headings(text: &str) -> bool {
    let starts =
        memchr::memmem::find_iter(text.as_bytes(), b"\n##").map(|at| at + 1).chain(text.starts_with("##").then_some(0));
    let mut titles = starts.filter_map(|at| line::first(&text[at..]).trim_start_matches('#').strip_prefix(' '));
    titles.any(|title| title != RECENT_TITLE && !title.starts_with(SUMMARY_SIGN))
}

/// All of it but the line that opens it.
pub fn front_matter(start: usize, text: &str) -> Option<Range<usize>> {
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
pub fn unclosed_fence(code: &str) -> Option<&str> {
    let code = code.trim();
    let mark = code.chars().next()?;
    let fence = &code[..code.len() - code.trim_start_matches(mark).len()];
    let last = code.rsplit_once('\n').map_or("", |(_, last)| last.trim());
    (!last.starts_with(fence) || last.contains(|c| c != mark)).then_some(fence)
}

/// An agent that forgets to close one fence must not turn every later entry into its content.
pub fn forgotten_fence(code: &str) -> Option<&str> {
    let is_entry = |line: &&str| line.starts_with("##") && date::find(line, DayOrder::Unknown).is_some();
    unclosed_fence(code).filter(|_| code.lines().filter(is_entry).nth(1).is_some())
}
