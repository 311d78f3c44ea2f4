//! How an operation ends early.

use crate::store::state::Outcome;
use crate::store::{WriteError, read};
use crate::text::decode;

/// The outcome, and why.
#[derive(Debug)]
pub struct Stop(pub Outcome, pub String);

impl From<WriteError> for Stop {
    fn from(error: WriteError) -> Self {
        match error {
            WriteError::Busy(_) => Self(Outcome::Busy, format!("{error}, so it was left alone")),
            WriteError::Changed => {
                Self(Outcome::Changed, "it kept changing while it was being written, so it was left alone".to_owned())
            }
            WriteError::Io { .. } => Self(Outcome::WriteFailed, error.to_string()),
        }
    }
}

impl From<read::Unreadable> for Stop {
    fn from(error: read::Unreadable) -> Self {
        Self(Outcome::Unreadable, error.to_string())
    }
}

impl From<decode::NotText> for Stop {
    fn from(error: decode::NotText) -> Self {
        Self(Outcome::Unreadable, error.to_string())
    }
}
