//! An entry as it is read back, and the id that its content gives it.

use std::cell::OnceCell;
use std::fmt;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::marks::OUR_COMMENT;
use crate::memory::keep;
use crate::text::date::Date;
use crate::text::decode::mark_length;
use crate::text::markdown::{Outline, Shape, is_rule, lines_from, list_item};

const ID_DIGITS: usize = 12;

pub struct Entry<'a> {
    /// Whole lines. Bytes that are not UTF-8 read as `decode::STRAY`.
    pub text: &'a str,
    /// In bytes from the start of the file.
    pub range: Range<usize>,
    /// Its first, counted from 1.
    pub line: usize,
    pub date: Option<Date>,
    /// It is a bullet of a summary, with those under it.
    pub is_summary: bool,
    pub(super) id: OnceCell<EntryId>,
}

impl<'a> Entry<'a> {
    pub fn id(&self) -> EntryId {
        *self.id.get_or_init(|| EntryId::of(self.text))
    }

    /// The words of its heading, or else of its first line.
    pub fn title(&self) -> &'a str {
        let blocks = Outline::of(self.text).blocks;
        let first = blocks.iter().find(|block| !matches!(block.shape, Shape::Comment | Shape::Rule));
        let line = first.or(blocks.first()).map_or("", |block| block.title());
        keep::unmarked(list_item(line).unwrap_or(line))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntryId(u64);

impl EntryId {
    pub fn of(text: &str) -> Self {
        Self(content_lines(text).fold(0, |hash, (_, line)| xxh3_64_with_seed(line.as_bytes(), hash)) >> 16)
    }

    /// Reads an id as it is displayed, in either case.
    pub fn parse(id: &str) -> Option<Self> {
        let id =
            Some(id.trim()).filter(|id| id.len() == ID_DIGITS && id.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        u64::from_str_radix(id, 16).ok().map(Self)
    }
}

impl fmt::Display for EntryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:0ID_DIGITS$x}", self.0)
    }
}

/// Each line's range and words. It leaves out what an editor, a checkout or a move may change: line ends, blank lines,
/// rules and our own marks.
pub fn content_lines(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let mark = mark_length(text.as_bytes());
    let lines = lines_from(mark, &text[mark..]).map(|(start, line)| (start..start + line.len(), unmarked(line)));
    lines.filter(|(_, line)| !line.is_empty() && !is_rule(line))
}

fn unmarked(line: &str) -> &str {
    let line = keep::unmarked(line.trim_end());
    line.strip_suffix("-->").and_then(|open| open.rsplit_once(OUR_COMMENT)).map_or(line, |(text, _)| text.trim_end())
}
