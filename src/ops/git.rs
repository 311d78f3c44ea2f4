//! Staying out of git's way.

use std::cell::LazyCell;
use std::path::Path;

use super::stop::Stop;
use crate::config::rules::Rules;
use crate::memory::archive::last_batches;
use crate::memory::{branches, conflict};
use crate::store::archive::Archive;
use crate::store::git::{Repository, Tracking};
use crate::store::state::Outcome;

/// Why a pass waits for git.
pub struct GitWait {
    pub why: String,
    /// What ends the wait, to follow "until".
    pub until: String,
    /// Only a write to the file can end it, so there is no need to look again before one.
    pub ends_with_a_write: bool,
}

impl From<GitWait> for Stop {
    fn from(wait: GitWait) -> Self {
        Self(Outcome::WaitingForGit, wait.in_words())
    }
}

impl GitWait {
    /// For any pass. `file_bytes` is the size of the file, which bounds what a merge can have added.
    pub fn for_archive(archive: &Archive, file_bytes: usize) -> Option<Self> {
        conflict_line(&archive.path, &archive.recent(file_bytes))?;
        let why = format!(
            "its archive {} holds the markers of a merge conflict; keep both sides and delete just the marker lines",
            archive.path.display()
        );
        Some(Self { why, until: "the conflict is resolved".to_owned(), ends_with_a_write: false })
    }

    /// For a pass that nobody asked for.
    pub fn for_file(file: &Path, content: &[u8]) -> Option<Self> {
        let repository = Repository::around(file)?;
        repository.wait_until_idle();
        if let Some(operation) = repository.operation().filter(|_| repository.tracking(file) != Some(Tracking::Ignored))
        {
            let why = format!("a git {operation} is under way in {}", repository.root.display());
            return Some(Self { why, until: format!("the {operation} ends"), ends_with_a_write: false });
        }
        repository.wrote(file, content).then(|| Self {
            why: "it is as git put it here, and only a plain `memcondense condense` changes such a file".to_owned(),
            until: "it is next written to".to_owned(),
            ends_with_a_write: true,
        })
    }

    pub fn in_words(&self) -> String {
        format!("{}; automatic passes wait until {}", self.why, self.until)
    }
}

/// Where the first conflict opens in `content`, which is the file's or its end.
pub fn conflict_line(file: &Path, content: &[u8]) -> Option<usize> {
    let is_unmerged = LazyCell::new(|| Repository::around(file).is_some_and(|repository| repository.is_unmerged(file)));
    conflict::first_line(content, || *is_unmerged)
}

/// Whole copies, from git's history, of the entries that a union merge has torn. `content` is the file's.
pub fn torn_by_a_merge(rules: &Rules, archive: &Archive, content: &[u8]) -> Vec<Vec<u8>> {
    let Some(repository) = Repository::around(&rules.path) else { return Vec::new() };
    let now = [&archive.recent(content.len()), content].join(&b'\n');
    let at = |commit: &String| {
        let archived = repository.content_at(commit, &archive.path);
        let versions = archived.map(|archived| last_batches(&archived, now.len())).into_iter();
        versions.chain(repository.content_at(commit, &rules.path))
    };
    branches::torn_entries(
        &Vec::from_iter(repository.recent_commits(&rules.path).iter().flat_map(at)),
        &now,
        &rules.hints(),
    )
}

/// Why a commit would take lines out of the repository for good.
pub fn archive_warning(file: &Path, archive: &Path) -> Option<String> {
    let repository = archive.exists().then(|| Repository::around(file))??;
    let (state, remedy) = match repository.tracking(archive) {
        Some(Tracking::Tracked) => return None,
        Some(Tracking::Untracked) => ("does not track", "`git add` it with the file"),
        Some(Tracking::Ignored) => ("ignores", "stop ignoring it, or `git add --force` it"),
        None => ("cannot track", "set `archive` to a place in the repository"),
    };
    (repository.tracking(file) == Some(Tracking::Tracked)).then(|| {
        format!("git tracks the file but {state} its archive, so other clones will lack what was moved: {remedy}")
    })
}
