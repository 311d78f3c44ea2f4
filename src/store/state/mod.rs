//! What is remembered between passes: their reports and the waits that follow them.

mod backoff;
mod database;
mod report;
mod scrub;

pub use backoff::{Backoff, Seen};
pub use database::{Logged, State};
pub use report::{Outcome, Report};
pub(crate) use report::{lossy, lossy_if_any};
