//! The marks in an archive.
//!
//! Format 1: a first line of `HEADER`, then batches. A batch opens with a `MOVED` comment and holds text exactly as it
//! stood in the file, or with a `DROPPED` comment and holds bullets that left the summary.

pub const HEADER: &str = "<!-- memcondense:archive 1 -->";
pub const MOVED: &str = "<!-- memcondense:moved ";
pub const DROPPED: &str = "<!-- memcondense:dropped-from-summary ";
