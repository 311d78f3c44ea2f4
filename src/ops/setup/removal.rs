//! What `uninstall` reports.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::store::WriteError;
use crate::store::state::lossy_if_any;

/// What [`uninstall`](crate::uninstall) did with one thing.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Removal {
    /// `service`, `variables`, `daemon`, `hooks`, `mcp`, `plugin`, `overrides`, `configuration`, `state`, `cache`,
    /// `git` or `archive`. More may come.
    pub kind: &'static str,
    /// Where it is or was. A running daemon has no path.
    #[serde(serialize_with = "lossy_if_any")]
    pub path: Option<PathBuf>,
    /// Whether it is gone.
    pub outcome: RemovalOutcome,
    /// What it is, and what to do about it, in a sentence or two.
    pub detail: String,
}

/// Whether a [`Removal`] took place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RemovalOutcome {
    /// It is gone.
    Removed,
    /// It would go, but this was a dry run.
    WouldRemove,
    /// It stays on purpose.
    Left,
    /// It should have gone, and has not.
    Failed,
}

impl Removal {
    pub(super) fn left(kind: &'static str, path: &Path, detail: &str) -> Self {
        Self { kind, path: Some(path.to_owned()), outcome: RemovalOutcome::Left, detail: detail.to_owned() }
    }

    /// `work` removes it, unless this is a dry run.
    pub(super) fn by(self, dry_run: bool, work: impl FnOnce() -> Result<(), WriteError>) -> Self {
        match (!dry_run).then(work) {
            None => Self { outcome: RemovalOutcome::WouldRemove, ..self },
            Some(Ok(())) => Self { outcome: RemovalOutcome::Removed, ..self },
            Some(Err(error)) => Self { outcome: RemovalOutcome::Failed, detail: error.to_string(), ..self },
        }
    }
}
