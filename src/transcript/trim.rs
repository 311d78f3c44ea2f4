//! Stage 1: cutting the middle out of an oversized tool result.

use super::json::{self, Edits, Json};
use super::marks;
use super::reading::{block_text, texts};

/// Which results are cut, and what is left of them. All are in code points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trim {
    /// Only a result longer than this is cut.
    pub over: usize,
    /// How much of its start is kept.
    pub head: usize,
    /// How much of its end is kept.
    pub tail: usize,
}

impl Default for Trim {
    fn default() -> Self {
        Self { over: 8192, head: 4096, tail: 1024 }
    }
}

impl Trim {
    /// How long a cut result is.
    pub(super) fn left(self) -> usize {
        self.head.saturating_add(marks::TRIMMED.len()).saturating_add(self.tail)
    }

    /// What stands in for the middle. It says where that is kept only if a cut result is then still short enough.
    pub(super) fn marker(self, kept_in: Option<&str>) -> String {
        let fits = |marker: &String| self.left().saturating_add(marker.len() - marks::TRIMMED.len()) <= self.over;
        Some(marks::trimmed(kept_in)).filter(fits).unwrap_or_else(|| marks::trimmed(None))
    }

    /// Cuts a string, or the text blocks of a list as if they were one. Returns whether it was long enough to cut.
    ///
    /// The cut is made in the escaped text, so what is kept keeps its spelling and no surrogate pair is parted.
    pub(super) fn cut<'a>(self, body: Json<'a>, marker: &str, edits: &mut Edits<'a>) -> bool {
        if body.bytes().len() <= self.over {
            return false;
        }
        let strings: Vec<Json> =
            if body.is_array() { body.items().filter_map(block_text).collect() } else { texts(body).collect() };
        let lengths: Vec<usize> = strings.iter().map(|string| string.code_points().count()).collect();
        let total: usize = lengths.iter().sum();
        if total <= self.over {
            return false;
        }
        let middle = self.head..total - self.tail;
        let marker = json::quoted(marker);
        let marker = Json::parsed_before(marker.as_bytes());
        let (mut start, mut wholly_cut) = (0, Vec::new());
        for (&string, length) in strings.iter().zip(lengths) {
            let own = start..start + length;
            start = own.end;
            let has_marker = own.contains(&middle.start);
            let (from, to) =
                (middle.start.max(own.start) - own.start, middle.end.min(own.end).saturating_sub(own.start));
            // Providers refuse an empty text block.
            wholly_cut.push(from < to && to - from == length && !has_marker);
            if from < to && wholly_cut.last() == Some(&false) {
                let escaped = string.escaped();
                let offset = |index| string.code_points().nth(index).unwrap_or(escaped.len());
                let marker = if has_marker { marker.escaped() } else { b"" };
                edits
                    .replace(string, [b"\"", &escaped[..offset(from)], marker, &escaped[offset(to)..], b"\""].concat());
            }
        }
        let mut wholly_cut = wholly_cut.into_iter();
        edits.remove_items(body, |_, block| block_text(block).is_some() && wholly_cut.next() == Some(true));
        true
    }
}
