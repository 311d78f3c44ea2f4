//! Putting an archived entry back in its file, marked to keep.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::context::Context;
use super::protection::{conflict_in, protection};
use super::save::Saving;
use super::show::{self, EntryError};
use super::sources::SourceKind;
use super::stop::Stop;
use super::{topics, undo};
use crate::config::rules::{Rules, is_archive};
use crate::memory::archive::{EntryId, Located};
use crate::memory::layout::Layout;
use crate::memory::plan::Plan;
use crate::memory::restore::{self, PutBack};
use crate::store::archive::Archive;
use crate::store::commit::Locked;
use crate::store::journal::Operation;
use crate::store::read::Unreadable;
use crate::store::state::{Outcome, lossy};
use crate::text::decode;
use crate::text::display::as_sentence;
use crate::text::size::Measured;

/// What [`restore`](crate::restore) did. The entry is now in the file, and no pass will move it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Restored {
    /// The file, with links followed.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// The entry's id.
    pub id: String,
    /// Its heading, or else its first line.
    pub title: String,
    /// Where it now starts, counted from 1.
    pub line: usize,
    /// The file had it already, so at most a marker was added.
    pub was_there: bool,
    /// The size before.
    pub old_bytes: usize,
    /// The size now.
    pub new_bytes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) size: Option<Measured>,
    /// Whether the file is over its budget now.
    pub over_budget: bool,
    /// Whether it is within its budget, or a pass can bring it there.
    pub can_fit: bool,
    /// What happened and what follows from it, in a sentence or two.
    pub detail: String,
}

impl Context {
    pub fn restore(&self, rules: &Rules, id: &str) -> Result<Restored, EntryError> {
        let id = show::parsed(id)?;
        let path = || rules.path.clone();
        let stopped = |Stop(outcome, reason)| match outcome {
            Outcome::Unreadable => EntryError::Unreadable { path: path(), reason },
            _ => EntryError::NotRestored { path: path(), outcome, reason },
        };
        if is_archive(&rules.path) {
            let why = "it is an archive; name the memory file that it belongs to";
            return Err(stopped(Stop(Outcome::Protected, why.to_owned())));
        }
        if !self.removed_output().of(&rules.path).is_empty() {
            let why = "it is a transcript; `memcondense show` prints the entry, and `memcondense undo` brings all back";
            return Err(stopped(Stop(Outcome::Protected, why.to_owned())));
        }
        rules.path.metadata().map_err(|error| stopped(Unreadable::from(error).into()))?;
        // Under the lock, so that what `forget` is removing cannot be brought back.
        let locked = self.lock(rules, None).map_err(stopped)?;
        let content = self.read(&rules.path).map_err(stopped)?;
        let (source, found) = self.locate(std::slice::from_ref(rules), id)?;
        if let Some(topic) = source.topic().map(Path::display) {
            let why = match source.kind {
                SourceKind::Topic => {
                    format!("it stands in {topic} and was never archived; `memcondense show` prints it")
                }
                _ => format!("it was archived from {topic}; name that file instead"),
            };
            return Err(stopped(Stop(Outcome::Protected, why)));
        }
        if let Some(why) = protection(&content.text(), rules) {
            return Err(stopped(Stop(Outcome::Protected, why)));
        }
        let (old, back) = put_back(&locked, rules, &content.bytes, id, &found).map_err(stopped)?;

        let text = decode::with_stand_ins(&back.bytes);
        let line = text[..back.start].matches('\n').count() + 1;
        let done = match (back.was_there, back.bytes == old) {
            (false, _) => "put it back, marked to keep",
            (true, false) => "it was in the file already, and is now marked to keep",
            (true, true) => "it is in the file already and will stay, so nothing was changed",
        };
        let (can_fit, outlook) = outlook(&back.bytes, rules);
        Ok(Restored {
            path: path(),
            id: id.to_string(),
            title: decode::readable(&found.title),
            line,
            was_there: back.was_there,
            old_bytes: old.len(),
            new_bytes: back.bytes.len(),
            size: Measured::between(&rules.counted(&decode::with_stand_ins(&old)), &rules.counted(&text), rules.budget),
            over_budget: outlook.is_some(),
            can_fit,
            detail: Vec::from_iter([done].into_iter().chain(outlook.as_deref()).map(as_sentence)).join(" "),
        })
    }
}

/// Returns the old content too. A file that needs no change is not written.
fn put_back(
    locked: &Locked,
    rules: &Rules,
    seen: &[u8],
    id: EntryId,
    entry: &Located,
) -> Result<(Vec<u8>, PutBack), Stop> {
    let made_from = |current: &[u8]| {
        conflict_in(&rules.path, current).map_or(Ok(()), |why| Err(Stop(Outcome::Protected, why)))?;
        restore::put_back(current, id, entry, &rules.hints()).map_err(|misfit| {
            Stop(Outcome::Rejected, format!("{misfit}; print it with `memcondense show`, and paste it in by hand"))
        })
    };
    let (mut old, mut back) = (seen.to_vec(), made_from(seen)?);
    if back.bytes != old {
        Saving { locked, rules, operation: Operation::Edit, leaving: None }.run(|current| {
            (old, back) = (current.to_vec(), made_from(current)?);
            Ok(back.bytes.clone())
        })?;
    }
    Ok((old, back))
}

/// Whether the file can fit, and what its owner should know if it is over its budget.
fn outlook(bytes: &[u8], rules: &Rules) -> (bool, Option<String>) {
    let text = decode::with_stand_ins(bytes);
    if rules.holds(&text) {
        return (true, None);
    }
    let over = undo::excess(&text, rules).unwrap_or_default();
    let terms = rules.terms(&Archive::of(rules, bytes).path, false);
    let plan = Plan::new(Layout::of(&text, &topics::hints(rules, &text)), &terms);
    let can_fit = plan.ceiling.can_fit && plan.has_room();
    let next = match plan.standing_that_leaves() {
        _ if !can_fit => format!(
            "it can no longer fit, because {}: take out a keep marker, shorten those or raise the budget",
            plan.what_takes_the_room()
        ),
        Some(names) => format!("to make room, the next pass will move even {names}: raise the budget to prevent that"),
        None => "the next pass will move other text to make room".to_owned(),
    };
    (can_fit, Some(format!("{}; {next}", over.replacen("it is", "the file is", 1))))
}
