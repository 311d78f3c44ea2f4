//! When a file gets a pass. Pure: the time is always an argument.

pub mod backoff;
pub mod queue;
pub mod rescan;
pub mod trigger;
