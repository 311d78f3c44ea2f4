//! What `forget` says of itself: where the text is, or why it stopped.

use std::path::PathBuf;

use serde::Serialize;

use crate::config::ConfigError;
use crate::store::state::{Outcome, lossy};

/// Every place that holds some text. The text itself is nowhere in this.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Forgetting {
    /// The memory file, with links followed.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// Whether the text has been removed from all of `copies`. If not, it has been from none.
    pub forgotten: bool,
    /// How many different bullets, paragraphs and lines hold it.
    pub passages: usize,
    /// There are so many that the text is probably too short or too common.
    pub broad: bool,
    /// What share of the file and its archives they are, by size.
    pub percent: usize,
    /// The file, its archives, the snapshots and so on, as far as they hold it.
    pub copies: Vec<KeptCopy>,
    /// Where else it may be, each with what to do about it.
    pub out_of_reach: Vec<String>,
}

/// One file that holds the text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct KeptCopy {
    /// What it is for.
    pub kind: CopyKind,
    /// Where it is.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// The file that it is a copy of, if that is another. Such a file no longer exists, and may be this one renamed.
    pub other_file: Option<String>,
    /// The places in it. A file that is not markdown lists none.
    pub excerpts: Vec<Excerpt>,
}

/// What a file that holds the text is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum CopyKind {
    /// The memory file.
    File,
    /// Its archive, or an earlier one.
    Archive,
    /// What `undo` and `diff` work from.
    Snapshot,
    /// The record of a write that a crash cut short.
    Journal,
    /// A temporary or damaged file, which is removed whole.
    Leftover,
    /// The database of past passes.
    Log,
    /// A topic file or a daily note of the memory file.
    Topic,
    /// The search index of an archive, which has its words. It is removed whole.
    Index,
    /// The archive of what was removed from a transcript.
    RemovedOutput,
}

/// One bullet, paragraph or line that holds the text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Excerpt {
    /// Where it starts in the file or the archive, counted from 1.
    pub line: Option<usize>,
    /// Enough to know it by, on one line, with `[…]` in place of the text.
    pub text: String,
}

/// Why the text was not forgotten, or not everywhere.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ForgetError {
    /// The text is empty, or only punctuation.
    #[error("the text has no letter or digit; give the words to forget")]
    NoWords,
    /// No copy holds it.
    #[error(
        "that text is not in {}, nor in its archive, its snapshots or the log, so nothing was changed; \
         give a few of its exact words, which `memcondense recall` can help to find",
        path.file_name().unwrap_or_default().display()
    )]
    Nowhere {
        /// The memory file.
        path: PathBuf,
    },
    /// A copy could not be read or written. Others may have lost the text already, and another try does the rest.
    #[error("the text is not yet forgotten in {}: {reason}", path.display())]
    Stopped {
        /// The memory file.
        path: PathBuf,
        /// How a pass would have ended for the same cause.
        outcome: Outcome,
        /// The cause, and what to do about it.
        reason: String,
    },
    /// The configuration is bad.
    #[error(transparent)]
    Config(#[from] ConfigError),
}
