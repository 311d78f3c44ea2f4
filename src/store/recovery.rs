//! What a crash left in a file, judged from the journal. Pure.

use std::ops::Range;

/// A write that is interrupted stops at the end of a page, or of a block this large.
const PAGE: usize = 512;
/// Fewer bytes than this can resemble ours by chance.
const SHORTEST_FRAGMENT: usize = 64;

#[derive(Debug, PartialEq, Eq)]
pub enum Left {
    Untouched,
    Finished,
    /// Partly written. `later` is what others appended since.
    Torn {
        later: Vec<u8>,
    },
    Unrecognisable,
}

/// `old` was being replaced by `new`; `current` is in the file now.
///
/// After a power cut each block that was not synced may be as it was or as it was written, and the size may be either.
/// What lies between the two sizes may also read as NULs: truncating clears the rest of the last block, and lengthening
/// promises blocks before they are written.
pub fn judge(old: &[u8], new: &[u8], current: &[u8]) -> Left {
    let shorter = old.len().min(new.len());
    // Line ends pad a shorter `new` to the old length until the file is truncated.
    let is_ours = |at: usize| {
        current.get(at).is_some_and(|byte| {
            old.get(at) == Some(byte) || new.get(at).unwrap_or(&b'\n') == byte || at >= shorter && *byte == 0
        })
    };
    let are_ours = |mut range: Range<usize>| range.all(is_ours);
    let torn_before = |end: usize| Left::Torn { later: current[end..].to_vec() };
    if !are_ours(0..shorter) {
        return Left::Unrecognisable;
    }
    if new.len() >= old.len() {
        let matching = (old.len()..new.len()).find(|&at| !is_ours(at));
        let whole_pages = |end: usize| Some(end - end % PAGE).filter(|&end| end >= old.len() + SHORTEST_FRAGMENT);
        return match matching.map_or(Some(new.len()), whole_pages) {
            _ if current.starts_with(new) => Left::Finished,
            end if current.starts_with(old) && end.is_none_or(|end| end == old.len()) => Left::Untouched,
            end => torn_before(end.unwrap_or(old.len())),
        };
    }
    let cleared = (new.len()..old.len()).find(|&at| current.get(at) == Some(&0)).filter(|&at| are_ours(at..old.len()));
    match cleared {
        _ if current.starts_with(old) => Left::Untouched,
        _ if are_ours(new.len()..old.len()) => torn_before(old.len()),
        // An append went into the cleared block, and that block reached the disk without the new size.
        Some(at) => Left::Torn { later: [&current[new.len()..at], &current[old.len()..]].concat() },
        None if current.starts_with(new) => Left::Finished,
        // The new size reached the disk before the content, unless this is just an older, shorter version of the file.
        None if current.len() == new.len() || !current.starts_with(&old[..new.len()]) => torn_before(new.len()),
        None => Left::Unrecognisable,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: &[u8] = b"one\ntwo\nthree\n";
    const SHORT: &[u8] = b"1 and 2\n";

    fn torn(later: &[u8]) -> Left {
        Left::Torn { later: later.to_vec() }
    }

    #[test]
    fn a_cleared_block_is_ours_and_what_was_appended_in_it_or_after_it_is_not() {
        assert_eq!(judge(LONG, SHORT, b"1 and 2\n\0\0\0ee\n"), torn(b""));
        assert_eq!(judge(LONG, SHORT, b"1 antwo\nA\n\0\n\n\nB\n"), torn(b"A\nB\n"));
        assert_eq!(judge(SHORT, LONG, b"1 and 2\n\0\0\0\0\0\0B\n"), torn(b"B\n"));
        assert_eq!(judge(LONG, SHORT, b"1 and 2\nA\0 theirs\n"), Left::Finished);
    }

    #[test]
    fn every_point_of_a_shrinking_write_is_recognised() {
        let padded = b"1 and 2\n\n\n\n\n\n\n";
        for written in 1..=LONG.len() {
            let current = [&padded[..written], &LONG[written..], b"later\n"].concat();
            assert_eq!(judge(LONG, SHORT, &current), torn(b"later\n"), "{written}");
        }
        assert_eq!(judge(LONG, SHORT, b"one\ntwo\nthree\nlater\n"), Left::Untouched);
        assert_eq!(judge(LONG, SHORT, b"1 and 2\nlater than that\n"), Left::Finished);
        assert_eq!(judge(LONG, SHORT, b"1 antwo\n"), torn(b""));
    }

    #[test]
    fn every_point_of_a_growing_write_is_recognised() {
        let new: Vec<u8> = (0..1500).map(|at| b'a' + (at % 26) as u8).collect();
        for (head, end) in [(0, 512), (0, 1024), (0, 1500), (3, 1500)] {
            let current = [&new[..head], &SHORT[head..], &new[SHORT.len()..end], b"LATER\n"].concat();
            assert_eq!(judge(SHORT, &new, &current), torn(b"LATER\n"), "{head} {end}");
        }
        assert_eq!(judge(SHORT, &new, &[&new, b"LATER\n".as_slice()].concat()), Left::Finished);
    }

    #[test]
    fn a_write_of_the_same_length_is_recognised() {
        assert_eq!([b"ab", b"xy"].map(|current| judge(b"ab", b"xy", current)), [Left::Untouched, Left::Finished]);
    }

    #[test]
    fn an_append_that_resembles_our_text_is_not_taken_for_it() {
        assert_eq!(judge(SHORT, LONG, b"1 and 2\nthrough\n"), Left::Untouched);
    }

    #[test]
    fn an_edited_file_is_not_guessed_at() {
        for current in [b"one\n2\nthree\nfour\n".as_slice(), b"one\ntwo\nthr", b""] {
            assert_eq!(judge(LONG, SHORT, current), Left::Unrecognisable);
        }
        assert_eq!(judge(SHORT, LONG, b"something else\n"), Left::Unrecognisable);
    }
}
