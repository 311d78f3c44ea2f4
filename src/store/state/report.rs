//! What a pass says about itself: the record that is printed, logged and returned.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::summarise::model::{DroppedBullet, Tally};
use crate::text::size::{Measured, Scale, Size};

/// How a pass ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// Rewritten; what left the file is in the archive.
    Condensed,
    /// Under the trigger.
    WithinBudget,
    /// The regions that stay verbatim leave no room for a summary.
    NoRoom,
    /// The result was not enough smaller than the file.
    NotSmaller,
    /// It holds only standing regions and its newest entry.
    NothingToEvict,
    /// The model's reply was cut off, empty, a refusal or not grounded in the source.
    Rejected,
    /// Network, credentials, quota or a time-out.
    EngineFailed,
    /// Held open by another process, or locked by its host or another pass.
    Busy,
    /// The text to be evicted was edited during the pass.
    Changed,
    /// An instruction file or a generated one.
    Protected,
    /// Missing, not a regular file, not text, or past a limit.
    Unreadable,
    /// Not tried, because of an earlier outcome.
    BackingOff,
    /// The archive, the journal or the file could not be written.
    WriteFailed,
    /// The last pass was taken back.
    Undone,
    /// No pass is on record to take back.
    NothingToUndo,
    /// Git is in the middle of an operation, put this content there, or left a conflict in the archive.
    WaitingForGit,
}

impl Outcome {
    /// The name that JSON and the log use, such as `no-room`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Condensed => "condensed",
            Self::WithinBudget => "within-budget",
            Self::NoRoom => "no-room",
            Self::NotSmaller => "not-smaller",
            Self::NothingToEvict => "nothing-to-evict",
            Self::Rejected => "rejected",
            Self::EngineFailed => "engine-failed",
            Self::Busy => "busy",
            Self::Changed => "changed",
            Self::Protected => "protected",
            Self::Unreadable => "unreadable",
            Self::BackingOff => "backing-off",
            Self::WriteFailed => "write-failed",
            Self::Undone => "undone",
            Self::NothingToUndo => "nothing-to-undo",
            Self::WaitingForGit => "waiting-for-git",
        }
    }

    /// Done, or nothing was needed.
    pub fn is_success(self) -> bool {
        matches!(self, Self::Condensed | Self::WithinBudget | Self::Undone)
    }

    /// Something is broken, as against a file that was left alone for a reason.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::EngineFailed | Self::Unreadable | Self::WriteFailed)
    }
}

/// One pass over one file. What does not apply is `None`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The file, with links followed.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// How the pass ended.
    pub outcome: Outcome,
    /// The cause and what to do, in a sentence.
    pub detail: String,
    /// The size before.
    pub old_bytes: Option<usize>,
    /// The size after a rewrite.
    pub new_bytes: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) size: Option<Measured>,
    /// The room that the summary had.
    pub ceiling_bytes: Option<usize>,
    /// Whether the file is over its budget now.
    pub over_budget: Option<bool>,
    /// The engine that wrote the summary, or that failed to.
    pub engine: Option<String>,
    /// Where the evicted text is.
    #[serde(serialize_with = "lossy_if_any")]
    pub archive: Option<PathBuf>,
    /// Tokens sent to a model, by its own count.
    pub input_tokens: Option<u64>,
    /// Tokens that a model wrote, by its own count.
    pub output_tokens: Option<u64>,
    /// What became of a model's replies.
    pub model: Option<Tally>,
    /// Up to 40 of a model's bullets that were not kept, the ungrounded ones first.
    pub dropped_bullets: Option<Vec<DroppedBullet>>,
}

impl Report {
    /// From bytes to the file's own unit, as the pass left it.
    pub(crate) fn scale(&self) -> Scale {
        let of = |(size, bytes): (Measured, usize)| Scale {
            size: Size { amount: size.new.unwrap_or(size.old), unit: size.unit },
            bytes,
        };
        self.size.zip(self.new_bytes.or(self.old_bytes)).map_or(Scale::BYTES, of)
    }

    pub(crate) fn new(path: &Path, outcome: Outcome, detail: impl Into<String>) -> Self {
        Self {
            path: path.to_owned(),
            outcome,
            detail: detail.into(),
            old_bytes: None,
            new_bytes: None,
            size: None,
            ceiling_bytes: None,
            over_budget: None,
            engine: None,
            archive: None,
            input_tokens: None,
            output_tokens: None,
            model: None,
            dropped_bullets: None,
        }
    }
}

/// JSON has no way to write a name that is not UTF-8.
pub(crate) fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}

pub(crate) fn lossy_if_any<S: serde::Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(Path::to_string_lossy).serialize(serializer)
}
