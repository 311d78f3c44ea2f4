//! What one of a file's passes moved, added and dropped. It reads, and never writes or prints.

use std::io::BufReader;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;

use super::context::Context;
use super::history::{self, Snapshot};
use super::topics;
use crate::config::ConfigError;
use crate::config::rules::Rules;
use crate::memory;
use crate::memory::changes::{Changes, MovedEntry};
use crate::store::archive::{self, Archive};
use crate::store::journal::Journal;
use crate::store::read::Unreadable;
use crate::store::records::Records;
use crate::store::state::{Logged, Outcome, Report, lossy};
use crate::summarise::model::DroppedBullet;
use crate::text::decode::with_stand_ins;
use crate::text::size::Measured;

/// What one pass did to a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// The file, with links followed.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// When the pass was, as `2026-03-01T09:00:00Z`.
    pub time: String,
    /// The size before the pass.
    pub old_bytes: usize,
    /// The size after it.
    pub new_bytes: usize,
    /// What went to the archive, in the order of the file.
    pub moved: Vec<MovedEntry>,
    /// The bullets that entered the summary, each with its date and subject.
    pub added: Vec<String>,
    /// The bullets that left the summary.
    pub dropped: Vec<String>,
    /// The sentences that were added to the pinned section.
    pub pinned: Vec<String>,
    /// As in [`Report`]. `None` if no model was asked, or if the log no longer has the pass.
    pub dropped_bullets: Option<Vec<DroppedBullet>>,
}

/// Why a pass cannot be shown.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum DiffError {
    /// There was no such pass, it was taken back, or its snapshot has gone or is of a transcript.
    #[error("cannot show that pass over {}: {reason}", path.display())]
    NotOnRecord {
        /// The file.
        path: PathBuf,
        /// The cause, and what to do about it.
        reason: String,
    },
    /// The configuration is bad.
    #[error(transparent)]
    Config(#[from] ConfigError),
}

pub struct Reviewed {
    pub diff: Diff,
    /// `None` for a file that is measured in bytes.
    pub size: Option<Measured>,
    /// How many later passes the last undo took back.
    pub taken_back: u32,
    /// Why ids may lead nowhere.
    pub warnings: Vec<String>,
}

impl Context {
    /// `back` counts the passes that are in effect, and 1 is the last.
    pub fn diff(&self, rules: &Rules, back: NonZeroU32) -> Result<Reviewed, DiffError> {
        let path = rules.path.clone();
        let not_on_record = |reason| DiffError::NotOnRecord { path: rules.path.clone(), reason };
        let records = Records::of(&self.config.state_folder, &path);
        let passes = history::last_passes(&records, back).map_err(|why| match path.metadata() {
            Ok(_) => not_on_record(format!("{why}; `memcondense recall FILE QUERY` searches all that was moved")),
            Err(error) => not_on_record(Unreadable::from(error).to_string()),
        })?;
        let (own, next) = (&passes[passes.len() - 1], passes.iter().nth_back(1));
        let snapshot = Snapshot::read(own).map_err(not_on_record)?;
        let pass = snapshot.rewrite().map_err(not_on_record)?;
        if pass.operation.is_of_a_transcript() {
            return Err(not_on_record("it is a transcript, which has no entries or summary to compare".to_owned()));
        }

        let (before, after) = (with_stand_ins(pass.before), with_stand_ins(pass.after));
        let mut changes = Changes::between(&before, &after, &topics::hints(rules, &before));
        let archive = Archive::of(rules, pass.after);
        let mut warnings = Vec::from_iter(archive.missing_in_words());
        for found in archive.earlier.iter().chain([&archive.path]).filter(|path| path.symlink_metadata().is_ok()) {
            let read = archive::open_to_read(found, rules).and_then(|file| {
                let meet =
                    |window: &memory::archive::Window| window.entries.iter().for_each(|entry| changes.meet(entry));
                memory::archive::read(BufReader::new(file), meet)
            });
            warnings.extend(read.err().map(|error| format!("cannot read {}: {error}", found.display())));
        }

        let (added, dropped) = changes.added_and_dropped();
        let logged = self.logged(&path, &pass, time_of(own), next.map(|next| time_of(next)));
        let diff = Diff {
            path,
            time: format!("{:.0}", logged.as_ref().map_or(time_of(own), |logged| logged.time)),
            old_bytes: pass.before.len(),
            new_bytes: pass.after.len(),
            moved: changes.moved(),
            added,
            dropped,
            pinned: changes.pinned(),
            dropped_bullets: logged.and_then(|logged| logged.report.dropped_bullets),
        };
        let size =
            Measured::of(&rules.counted(&before), rules.budget).map(|size| size.rewritten_as(&rules.counted(&after)));
        Ok(Reviewed { diff, size, taken_back: history::taken_back(&records), warnings })
    }

    /// A pass is logged just after its snapshot is made, unless it crashed. `forget` can change the snapshot's sizes.
    fn logged(&self, file: &Path, pass: &Journal, made: Timestamp, next: Option<Timestamp>) -> Option<Logged> {
        let is_since = |logged: &Logged| logged.time.as_millisecond() >= made.as_millisecond();
        let mut since = self.state.passes(0, Some(file)).into_iter().filter(is_since);
        let first = since.find(|logged| logged.report.outcome == Outcome::Condensed)?;
        let Report { old_bytes, new_bytes, .. } = first.report;
        let has_its_sizes = (old_bytes, new_bytes) == (Some(pass.before.len()), Some(pass.after.len()));
        (has_its_sizes || next.is_none_or(|next| first.time < next)).then_some(first)
    }
}

fn time_of(snapshot: &Path) -> Timestamp {
    let modified = snapshot.metadata().and_then(|found| found.modified()).ok();
    modified.and_then(|time| time.try_into().ok()).unwrap_or_default()
}
