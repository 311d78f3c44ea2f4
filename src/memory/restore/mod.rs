//! Putting an archived entry back in its file, marked to keep.

mod mark;
mod parts;
mod place;
mod rejoin;

use std::ops::Range;

pub use rejoin::rejoined;

use super::archive::{self, EntryId, Located};
use super::layout::{Hints, Layout};
use crate::text::decode::with_stand_ins;
use place::Spot;

/// A file that holds the entry, marked to keep.
pub struct PutBack {
    pub bytes: Vec<u8>,
    /// Where the entry starts in it.
    pub start: usize,
    pub was_there: bool,
}

/// Why an entry cannot stand in its file.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Misfit {
    #[error("a code fence or a comment is left open, in it or in the file, and would swallow what follows")]
    LeftOpen,
    #[error("it has no line on which a keep marker would hold")]
    Unmarkable,
}

/// An entry that the file has already is only marked.
pub fn put_back(file: &[u8], id: EntryId, entry: &Located, hints: &Hints) -> Result<PutBack, Misfit> {
    let marked = |bytes: &[u8], range: Range<usize>, was_there| {
        let bytes = mark::marked(bytes, &range, entry, hints).ok_or(Misfit::Unmarkable)?;
        Ok(PutBack { bytes, start: range.start, was_there })
    };
    let text = with_stand_ins(file);
    let layout = Layout::of(&text, hints);
    match range_of(file, id, entry.is_summary).map_or_else(|| place::choose(&layout, entry), Spot::Taken) {
        Spot::Taken(range) => marked(file, range, true),
        Spot::Free { replaced, lead_in, entry: own } => {
            let new = [&file[..replaced.start], &lead_in, &own, &file[replaced.end..]].concat();
            let start = replaced.start + lead_in.len();
            let range = start..start + own.len();
            let next = layout.outline.blocks.iter().find(|block| block.start >= replaced.end);
            let next = next.map(|block| block.start - replaced.end + range.end);
            if !stands_apart(&with_stand_ins(&new), next, hints) {
                return Err(Misfit::LeftOpen);
            }
            marked(&new, range, false)
        }
    }
}

fn range_of(file: &[u8], id: EntryId, may_be_summary: bool) -> Option<Range<usize>> {
    let mut found = None;
    let read = archive::read(file, |window| {
        let mut entries = window.entries.iter().filter(|entry| may_be_summary || !entry.is_summary);
        found = entries.rfind(|entry| entry.id() == id).map(|entry| entry.range.clone()).or(found.take());
    });
    read.ok().and(found)
}

/// Whether the block that follows the entry, which is at `next`, is still one.
fn stands_apart(text: &str, next: Option<usize>, hints: &Hints) -> bool {
    let outline = Layout::of(text, hints).outline;
    next.map_or(!outline.ends_open, |next| outline.blocks.iter().any(|block| block.start == next))
}
