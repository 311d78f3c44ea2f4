//! Memory files, with no I/O: how one is laid out, what a pass would do to it, and whether the result is sound.

pub mod archive;
mod condensed;
mod form;
pub mod layout;
pub mod merge;
pub mod plan;
pub mod rebuild;
pub mod room;
pub mod splice;

pub use condensed::{ArchiveLink, is_pointer, is_title as is_summary_title};
