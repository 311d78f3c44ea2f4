//! What a crash left in a file, judged from the journal. Pure.

/// A write that is interrupted stops at the end of a page, or of a block this large.
const PAGE: usize = 512;

#[derive(Debug, PartialEq, Eq)]
pub enum Left<'a> {
    Untouched,
    Finished,
    /// Partly written. `later` is what others appended after the crash.
    Torn {
        later: &'a [u8],
    },
    Unrecognisable,
}

/// `old` was being replaced by `new`; `current` is in the file now.
pub fn judge<'a>(old: &[u8], new: &[u8], current: &'a [u8]) -> Left<'a> {
    // Line ends pad a shorter `new` to the old length until the file is truncated.
    let written = |at: usize| new.get(at).copied().unwrap_or(b'\n');
    let is_mixed_to =
        |end: usize| current.len() >= end && (0..end).all(|at| current[at] == old[at] || current[at] == written(at));

    if new.len() >= old.len() {
        // The new end is written first, then the rest over the old content.
        let matching = current.iter().zip(new).skip(old.len()).take_while(|(a, b)| a == b).count();
        let end = old.len() + matching;
        let end = if end == new.len() { end } else { end - end % PAGE };
        return match () {
            () if current.starts_with(new) => Left::Finished,
            () if current.starts_with(old) && end <= old.len() => Left::Untouched,
            () if is_mixed_to(old.len()) => Left::Torn { later: &current[end.max(old.len())..] },
            () => Left::Unrecognisable,
        };
    }
    match () {
        () if current.starts_with(old) => Left::Untouched,
        () if is_mixed_to(old.len()) => Left::Torn { later: &current[old.len()..] },
        () if current.starts_with(new) => Left::Finished,
        // After a power cut, the truncation can have reached the disk before the content.
        () if current.len() == new.len() && is_mixed_to(new.len()) => Left::Torn { later: &[] },
        () => Left::Unrecognisable,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: &[u8] = b"one\ntwo\nthree\n";
    const SHORT: &[u8] = b"1 and 2\n";

    #[test]
    fn every_point_of_a_shrinking_write_is_recognised() {
        let padded = b"1 and 2\n\n\n\n\n\n\n";
        for written in 1..=LONG.len() {
            let current = [&padded[..written], &LONG[written..], b"later\n"].concat();
            assert_eq!(judge(LONG, SHORT, &current), Left::Torn { later: b"later\n" }, "{written}");
        }
        assert_eq!(judge(LONG, SHORT, b"one\ntwo\nthree\nlater\n"), Left::Untouched);
        assert_eq!(judge(LONG, SHORT, b"1 and 2\nlater than that\n"), Left::Finished);
        assert_eq!(judge(LONG, SHORT, b"1 antwo\n"), Left::Torn { later: b"" });
    }

    #[test]
    fn every_point_of_a_growing_write_is_recognised() {
        let new: Vec<u8> = (0..1500).map(|at| b'a' + (at % 26) as u8).collect();
        for (head, end) in [(0, 512), (0, 1024), (0, 1500), (3, 1500)] {
            let current = [&new[..head], &SHORT[head..], &new[SHORT.len()..end], b"LATER\n"].concat();
            assert_eq!(judge(SHORT, &new, &current), Left::Torn { later: b"LATER\n" }, "{head} {end}");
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
