//! How a command ends.

use std::io;

use crate::config::ConfigError;
use crate::store::state::Outcome;

/// In rising rank: of several files, the highest decides the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Done,
    Skipped,
    Failed,
}

impl From<Outcome> for Exit {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            _ if outcome.is_success() => Self::Done,
            _ if outcome.is_failure() => Self::Failed,
            _ => Self::Skipped,
        }
    }
}

/// Ends a command early. Each message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Abort {
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Daemon(#[from] crate::daemon::Fatal),
    #[error(transparent)]
    Write(#[from] crate::store::WriteError),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl Abort {
    /// The configuration was checked when it was read, so a name that it lacks came from a flag.
    pub fn bad_flag(error: ConfigError) -> Self {
        Self::Usage(error.to_string())
    }
}
