//! Which pieces have only come back, through a stale writer, an undo or a pass that did not finish.
//!
//! Text that comes back brings with it all that left after it, in the same order. Text that comes again without that was
//! said again, perhaps to overrule what followed it, so it is archived again.

use rustc_hash::{FxHashMap, FxHashSet};

use super::marks::{DROPPED, Piece, is_batch_mark};
use crate::memory::keep;
use crate::memory::merge::lines_at;

/// How many places with the same longest line are compared before a piece is taken to be new.
const MOST_CANDIDATES: usize = 16;

/// Where a line is in the archive, with the headings over it from `##` down.
struct Place<'a> {
    start: usize,
    under: [&'a [u8]; 5],
}

/// Without the blank lines and the line end after it.
pub(super) fn content(text: &[u8]) -> &[u8] {
    let last_line = text.trim_ascii_end().len();
    &text[..memchr::memchr(b'\n', &text[last_line..]).map_or(text.len(), |end| last_line + end)]
}

fn longest_line(text: &[u8]) -> (usize, &[u8]) {
    lines_at(text).max_by_key(|(_, line)| line.len()).unwrap_or_default()
}

/// The end of the last moved line that is not in `file`.
fn returned_from<'a>(archived: &[u8], file: impl Iterator<Item = &'a [u8]>) -> usize {
    let unmarked = |line: &'a [u8]| line.strip_suffix(keep::MARKER.as_bytes()).unwrap_or(line).trim_ascii_end();
    let in_file: FxHashSet<&[u8]> = file
        .flat_map(lines_at)
        .map(|(_, line)| line.trim_ascii_end())
        .flat_map(|line| [line, unmarked(line)])
        .collect();
    let (mut from, mut is_moved) = (0, true);
    for (start, line) in lines_at(archived) {
        if is_batch_mark(line) {
            is_moved = !line.starts_with(DROPPED.as_bytes());
        } else if is_moved && !line.trim_ascii().is_empty() && !in_file.contains(line.trim_ascii_end()) {
            from = start + line.len();
        }
    }
    from
}

/// The pieces that the end of `archived` does not already hold, whole, in order and under the same headings.
pub(super) fn not_yet_in<'a, 'b>(archived: &[u8], staying: &[&[u8]], pieces: &'a [Piece<'b>]) -> Vec<&'a Piece<'b>> {
    let file = staying.iter().copied().chain(pieces.iter().map(|piece| piece.text));
    let mut from = if archived.is_empty() { 0 } else { returned_from(archived, file) };
    let mut places: FxHashMap<&[u8], Vec<Place>> = FxHashMap::default();
    if !archived[from..].trim_ascii().is_empty() {
        places.extend(pieces.iter().map(|piece| (longest_line(content(piece.text)).1, Vec::new())));
        let mut under: [&[u8]; 5] = Default::default();
        for (start, line) in lines_at(archived) {
            if let level @ 2..=6 = line.iter().take_while(|&&byte| byte == b'#').count() {
                under[level - 2..].fill(b"");
                under[level - 2] = line;
            }
            if let Some(found) = places.get_mut(line) {
                found.push(Place { start, under });
            }
        }
    }
    let mut is_archived = |piece: &Piece| {
        let text = content(piece.text);
        let (offset, line) = longest_line(text);
        let places = places.get(line).map_or(&[][..], Vec::as_slice);
        let later = &places[places.partition_point(|place| place.start <= from + offset)..];
        let end = later.iter().take(MOST_CANDIDATES).find_map(|place| {
            let after = archived[place.start - offset - 1..].strip_prefix(b"\n")?.strip_prefix(text)?;
            let is_under_the_same = piece.under.iter().all(|heading| place.under.contains(&content(heading)));
            (after.starts_with(b"\n") && is_under_the_same).then_some(archived.len() - after.len())
        });
        from = end.unwrap_or(from);
        end.is_some()
    };
    pieces
        .iter()
        .filter(|piece| piece.is_heading || !(piece.text.trim_ascii().is_empty() || is_archived(piece)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn new_among(archived: &str, staying: &str, texts: &[&'static str]) -> Vec<&'static str> {
        let pieces: Vec<Piece> = texts.iter().map(|text| Piece { text: text.as_bytes(), ..Piece::default() }).collect();
        let new = not_yet_in(archived.as_bytes(), &[staying.as_bytes()], &pieces);
        new.iter().map(|piece| std::str::from_utf8(piece.text).unwrap()).collect()
    }

    #[test]
    fn only_whole_lines_in_order_count_as_archived() {
        let (archived, all) = ("header\n## One\n- a long line\n- b\n\n", "## One\n- a long line\n- b\n");
        assert!(new_among(archived, "", &["## One\n- a long line\n", "- b", "\n"]).is_empty());
        let unlike = ["One\n- a long line\n", "- a long line\n-\n", "## Two\n- a long line\n", "- b \n"];
        assert_eq!(new_among(archived, all, &unlike), unlike);
    }

    #[test]
    fn the_archive_ends_on_the_decision_that_was_made_last() {
        let (archived, one, other) =
            ("header\n## Queue\n- Postgres\n## Queue\n- Redis\n", "## Queue\n- Postgres\n", "## Queue\n- Redis\n");
        assert_eq!(new_among(archived, "", &[one]), [one]);
        assert_eq!(new_among(archived, "", &[other, one]), [one]);
        assert_eq!(new_among(archived, "", &[one, other, one]), [one]);
        assert_eq!(new_among("", "", &[one, other, one]), [one, other, one]);
        assert!(new_among(archived, "", &[one, other]).is_empty() && new_among(archived, other, &[one]).is_empty());
    }

    #[test]
    fn the_same_words_under_another_heading_are_new() {
        let archived = b"header\n## Decided\n### Early\n- Use a queue.\n## Rejected\n- Polling.\n";
        let is_new = |under: &[&'static str]| {
            let under = under.iter().map(|heading| heading.as_bytes()).collect();
            not_yet_in(archived, &[archived], &[Piece { under, text: b"- Use a queue.\n", is_heading: false }]).len()
                == 1
        };
        assert_eq!([&["## Decided\n", "### Early\n"][..], &["## Rejected\n"], &[]].map(is_new), [false, true, false]);
    }
}
