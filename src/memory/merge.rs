//! Comparing versions of a file line by line, and taking back one change while keeping later ones.

use std::ops::Range;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;
use similar::{Algorithm, DiffOp};

use crate::text::diff;

/// Past this the comparison turns coarse, which can repeat text but never drops any.
const PATIENCE: Duration = Duration::from_secs(3);

/// Whole lines that two versions share: where they are in the base, and where they start in the other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub base: Range<usize>,
    pub other: usize,
}

fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|&byte| byte == b'\n').collect()
}

/// Each line with its offset, without its line feed.
pub fn lines_at(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text)
        .chain([text.len()])
        .map(move |end| (std::mem::replace(&mut start, end + 1), end))
        .map(|(start, end)| (start, &text[start..end]))
}

/// Adds text on a line of its own, even if the last had no line end.
pub fn push_lines(merged: &mut Vec<u8>, text: &[u8]) {
    if !text.is_empty() && merged.last().is_some_and(|&last| last != b'\n') {
        merged.push(b'\n');
    }
    merged.extend_from_slice(text);
}

/// Without the space around them, and without blank ones.
pub fn distinct_lines<'a>(texts: impl IntoIterator<Item = &'a [u8]>) -> FxHashSet<&'a [u8]> {
    let lines = texts.into_iter().flat_map(|text| text.split(|&byte| byte == b'\n'));
    lines.map(<[u8]>::trim_ascii).filter(|line| !line.is_empty()).collect()
}

/// As a checkout that converts line ends would leave it.
pub fn with_line_ends(bytes: &[u8], line_end: &str) -> Vec<u8> {
    let plain = bytes.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    plain.collect::<Vec<_>>().join(line_end.as_bytes())
}

fn offsets(lines: &[&[u8]]) -> Vec<usize> {
    let ends = lines.iter().scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

pub fn common_runs(base: &[u8], other: &[u8]) -> Vec<Run> {
    if other.starts_with(base) && (base.ends_with(b"\n") || base.len() == other.len()) {
        return vec![Run { base: 0..base.len(), other: 0 }];
    }
    let (base_lines, other_lines) = (lines(base), lines(other));
    let (base_at, other_at) = (offsets(&base_lines), offsets(&other_lines));
    let steps = diff::steps(Algorithm::Patience, &base_lines, &other_lines, Some(Instant::now() + PATIENCE));
    let run = |step| match step {
        DiffOp::Equal { old_index, new_index, len } => {
            Some(Run { base: base_at[old_index]..base_at[old_index + len], other: other_at[new_index] })
        }
        _ => None,
    };
    steps.into_iter().filter_map(run).collect()
}

struct Change<'a> {
    base: Range<usize>,
    text: &'a [u8],
}

fn changes<'a>(base: &[u8], other: &'a [u8]) -> Vec<Change<'a>> {
    let end = Run { base: base.len()..base.len(), other: other.len() };
    let (mut base_at, mut other_at) = (0, 0);
    let mut changes = Vec::new();
    for run in common_runs(base, other).into_iter().chain([end]) {
        if base_at < run.base.start || other_at < run.other {
            changes.push(Change { base: base_at..run.base.start, text: &other[other_at..run.other] });
        }
        (base_at, other_at) = (run.base.end, run.other + run.base.len());
    }
    changes
}

/// `before` was changed to `after`, which others have since made into `current`. Returns `before` with their work in
/// it. Where both touched the same lines, the text of both is kept.
pub fn take_back(before: &[u8], after: &[u8], current: &[u8]) -> Vec<u8> {
    let joins_cleanly = before.ends_with(b"\n") || !after.ends_with(b"\n") || after == current;
    if let Some(appended) = current.strip_prefix(after).filter(|_| joins_cleanly) {
        return [before, appended].concat();
    }
    if current.starts_with(before) {
        // A writer with a stale copy has already put it all back.
        return current.to_vec();
    }
    let mut both = changes(after, before);
    both.extend(changes(after, current));
    both.sort_by_key(|change| change.base.start);
    let mut merged = Vec::new();
    let mut add = |text: &[u8]| push_lines(&mut merged, text);
    let mut copied = 0;
    for change in both {
        add(&after[copied..change.base.start.max(copied)]);
        add(change.text);
        copied = copied.max(change.base.end);
    }
    add(&after[copied..]);
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    fn undone(current: &str) -> String {
        String::from_utf8(take_back(b"top\none\ntwo\nend\n", b"top\nsummary\nend\n", current.as_bytes())).unwrap()
    }

    #[test]
    fn later_writes_survive_wherever_they_are() {
        assert_eq!(undone("top\nsummary\nend\nmore"), "top\none\ntwo\nend\nmore");
        assert_eq!(undone("first\ntop\nsummary\nlast\n"), "first\ntop\none\ntwo\nlast\n");
    }

    #[test]
    fn an_edited_summary_stays_beside_what_it_stood_for() {
        assert_eq!(undone("top\nmy summary\nend\n"), "top\none\ntwo\nmy summary\nend\n");
    }

    #[test]
    fn a_stale_copy_is_not_doubled() {
        assert_eq!(undone("top\none\ntwo\nend\nmore\n"), "top\none\ntwo\nend\nmore\n");
    }
}
