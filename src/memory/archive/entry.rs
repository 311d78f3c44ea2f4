//! An entry as it is read back, and the id that its content gives it.

use std::cell::OnceCell;
use std::fmt;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::marks::OUR_COMMENT;
use crate::text::decode::without_mark;
use crate::text::markdown::is_rule;

pub struct Entry<'a> {
    /// Whole lines. Bytes that are not UTF-8 read as `decode::STRAY`.
    pub text: &'a str,
    /// In bytes from the start of the file.
    pub range: Range<usize>,
    pub(super) id: OnceCell<EntryId>,
}

impl Entry<'_> {
    pub fn id(&self) -> EntryId {
        *self.id.get_or_init(|| EntryId::of(self.text))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryId(u64);

impl EntryId {
    /// Leaves out what an editor, a checkout or a move may change: line ends, blank lines, rules and our own marks.
    pub fn of(text: &str) -> Self {
        let lines = without_mark(text).lines().map(|line| unmarked(line.trim_end()));
        let content = lines.filter(|line| !line.is_empty() && !is_rule(line));
        Self(content.fold(0, |hash, line| xxh3_64_with_seed(line.as_bytes(), hash)) >> 16)
    }
}

impl fmt::Display for EntryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:012x}", self.0)
    }
}

fn unmarked(line: &str) -> &str {
    line.strip_suffix("-->").and_then(|open| open.rsplit_once(OUR_COMMENT)).map_or(line, |(text, _)| text.trim_end())
}
