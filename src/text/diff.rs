//! The steps from one sequence of lines, words or letters to another.
//!
//! `similar` is compiled again for each type of item, at a cost of many seconds, so every item here is bytes.

use std::time::Instant;

use similar::{Algorithm, DiffOp};

/// Past the deadline the steps turn coarse, but still lead from `old` to `new`.
pub fn steps(algorithm: Algorithm, old: &[&[u8]], new: &[&[u8]], deadline: Option<Instant>) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(algorithm, old, new, deadline)
}
