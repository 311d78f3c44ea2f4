//! The count of a model's replies and bullets that a report carries.

use serde::{Deserialize, Serialize};

/// What became of a model's replies in one pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Tally {
    /// One for each chunk of the input.
    pub replies: usize,
    /// Replies longer than the ceiling they were given.
    pub overshot: usize,
    /// Replies of which nothing was used: cut off, refused, without bullets or mostly ungrounded.
    pub discarded: usize,
    /// The distinct bullets that were checked against the source.
    pub bullets: usize,
    /// Bullets that were dropped because the source does not support them.
    pub ungrounded: usize,
}
