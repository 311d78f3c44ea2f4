//! Memory files, with no I/O: how one is laid out, what a pass would do to it, and whether the result is sound.

pub mod archive;
pub mod branches;
pub mod changes;
mod condensed;
pub mod conflict;
pub mod counting;
pub mod forget;
mod form;
pub mod keep;
pub mod layout;
mod link;
pub mod merge;
pub mod plan;
pub mod rebuild;
pub mod restore;
pub mod room;
pub mod splice;
pub mod summary;
pub mod undo;

pub use condensed::{ArchiveLink, archive_links};
