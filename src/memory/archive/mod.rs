//! The archive's format: plain markdown that only grows, but for `forget`.
//!
//! Format 1: an introduction whose first line is `HEADER`, then batches. A batch opens with a `MOVED` comment and holds
//! text exactly as it stood in the file, or with a `DROPPED` comment and holds bullets that left the summary. A
//! batch may be empty.

mod bookmark;
mod entry;
mod find;
mod marks;
mod place;
mod quoted;
mod read;
mod repeats;
mod split;
#[cfg(test)]
mod tests;
mod write;

pub use bookmark::{Bookmark, Reopened};
pub use entry::{Entry, EntryId, content_lines};
pub use find::{Located, find};
pub use marks::{DROPPED, HEADER, Introduction, Piece, batches, is_batch_mark, last_batches};
pub use place::Place;
pub use quoted::Quoted;
pub use read::{Stretch, read, read_from};
pub use split::{Group, Window};
pub use write::Batch;
