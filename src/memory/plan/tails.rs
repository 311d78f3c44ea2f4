//! Shortening an index line, which loses the end of its description before it loses its place.

use crate::text::markdown::lead;
use crate::text::words::is_unspaced;

const CUT: &str = " …";
/// Enough of a description to choose a link by.
const SHORT_TAIL: usize = 48;

pub fn short(item: &str) -> Option<String> {
    shortened(item, SHORT_TAIL)
}

/// The line with its links and at most `most` bytes after them. `None` if it is no link line, or has a comment.
pub fn shortened(item: &str, most: usize) -> Option<String> {
    let content = item.trim_end();
    let line = content.lines().next().filter(|line| lead::is_link_line(line) && !item.contains("<!--"))?;
    let wiki_link_end = line.rfind("[[").and_then(|start| Some(start + line[start..].find("]]")? + "]]".len()));
    let links_end = end_of_last_link(line).max(wiki_link_end)?;
    // Emphasis or code that is open around the link is closed straight after it.
    let links_end = line.len() - line[links_end..].trim_start_matches(['*', '`', '_', '~', ')']).len();
    let has_nested_link = ["](", "[["].iter().any(|opening| content[line.len()..].contains(opening));
    if content.len() - links_end <= most + CUT.len()
        || has_nested_link
        || line[..links_end].matches('`').count() % 2 == 1
    {
        return Some(item.to_owned());
    }
    let tail = start_of(&line[links_end..], most);
    let cut = if tail.is_empty() { "" } else { CUT };
    Some([&line[..links_end], tail, cut, &item[content.len()..]].concat())
}

/// A target may hold brackets of its own.
fn end_of_last_link(line: &str) -> Option<usize> {
    let (start, mut depth) = (line.rfind("](")? + 1, 0);
    let closes = |byte: u8| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth == 0
    };
    Some(start + line[start..].bytes().position(closes)? + 1)
}

/// Whole clauses if they fill half of the room, and otherwise whole words, with no code span or emphasis left open.
fn start_of(tail: &str, most: usize) -> &str {
    let room = &tail[..tail.floor_char_boundary(most + 1)];
    let is_closed = |&end: &usize| ["`", "**"].iter().all(|mark| room[..end].matches(mark).count() % 2 == 0);
    let gaps = || room.char_indices().rev().filter(|&(_, c)| c == ' ' || is_unspaced(c) || "，。；、".contains(c));
    let ends_clause = |&(at, c): &(usize, char)| "，。；".contains(c) || room[..at].ends_with([';', '.', ',']);
    let clause = gaps().filter(ends_clause).map(|(at, _)| at).find(is_closed).filter(|end| end * 2 >= most);
    let end = clause.or_else(|| gaps().map(|(at, _)| at).find(is_closed)).unwrap_or(0);
    let start = room[..end].trim_end_matches([' ', ';', ',', ':', '—', '–', '-', '(']);
    if start.contains(char::is_alphanumeric) { start } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tail_is_cut_between_clauses_or_words_and_no_link_is_lost() {
        let line = "- [Queue](queue.md) — drain it first; then run `make all now` twice\r\n\r\n";
        for (most, expected) in [
            (0, "- [Queue](queue.md)"),
            (14, "- [Queue](queue.md) — drain it …"),
            (42, "- [Queue](queue.md) — drain it first; then run …"),
            (30, "- [Queue](queue.md) — drain it first …"),
            (60, line.trim_end()),
        ] {
            assert_eq!(shortened(line, most).unwrap(), format!("{expected}\r\n\r\n"), "{most}");
        }
        let two = "- **[A](a.md), [B](b.md)** — both are about the queue\n  and go on here\n";
        assert_eq!(shortened(two, 0).unwrap(), "- **[A](a.md), [B](b.md)**\n");
        assert_eq!(shortened("- [A](a_(v1)_b.md) — about the queue\n", 0).unwrap(), "- [A](a_(v1)_b.md)\n");
        let nested = "- [A](a.md) — about the queue\n  - [B](b.md)\n";
        assert_eq!(shortened(nested, 0).unwrap(), nested);
        assert_eq!(shortened("- A note with no link in it at all\n", 0), None);
    }
}
