//! Reading one whole entry by its id.

use std::path::PathBuf;

use serde::Serialize;

use super::context::Context;
use super::sources::Source;
use crate::config::ConfigError;
use crate::config::rules::Rules;
use crate::memory::archive::{self, EntryId, Located};
use crate::store::state::{Outcome, lossy};
use crate::text::decode;
use crate::text::display::clipped;

/// A mistaken id is quoted up to this length.
const LONGEST_QUOTED: usize = 40;

/// One whole entry of a memory file, an archive, a topic file or a daily note.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// As [`Hit::id`](crate::Hit::id).
    pub id: String,
    /// Its heading, or else its first line.
    pub title: String,
    /// Word for word, except that what is not UTF-8 reads as U+FFFD.
    pub text: String,
    /// When it was written, as `2026-03-01` or `2026-03`.
    pub date: Option<String>,
    /// The memory file if the entry is there, and otherwise the archive, topic file or daily note that has it.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// Where it starts, counted from 1.
    pub line: usize,
}

/// Why an entry could not be shown or restored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EntryError {
    /// The text is not shaped like an id.
    #[error("\"{0}\" is not an id; `memcondense recall` gives one with each result, like 0956aa9a5735")]
    NotAnId(String),
    /// Neither the file nor its archive has an entry with this id.
    #[error("no entry has the id {id} in {place}; {remedy}")]
    #[non_exhaustive]
    Unknown {
        /// The id that was asked for.
        id: String,
        /// Where it was looked for, in words.
        place: String,
        /// What to do about it.
        remedy: String,
    },
    /// A memory file or an archive could not be read.
    #[error("cannot read {}: {reason}", path.display())]
    #[non_exhaustive]
    Unreadable {
        /// The memory file or the archive.
        path: PathBuf,
        /// The cause, and what to do about it.
        reason: String,
    },
    /// The entry was found, but the file was left as it was.
    #[error("cannot restore it to {}: {reason}", path.display())]
    #[non_exhaustive]
    NotRestored {
        /// The memory file.
        path: PathBuf,
        /// What stood in the way, such as [`Outcome::Busy`].
        outcome: Outcome,
        /// The cause, and what to do about it.
        reason: String,
    },
    /// The configuration is bad.
    #[error(transparent)]
    Config(#[from] ConfigError),
}

pub(super) fn parsed(id: &str) -> Result<EntryId, EntryError> {
    EntryId::parse(id).ok_or_else(|| EntryError::NotAnId(clipped(id, LONGEST_QUOTED)))
}

impl Entry {
    fn of(id: EntryId, path: PathBuf, found: &Located) -> Self {
        Self {
            id: id.to_string(),
            title: decode::readable(&found.title),
            text: decode::lossy(found.bytes()).trim_end_matches(['\r', '\n']).to_owned(),
            date: found.date.map(|date| date.to_string()),
            path,
            line: found.line,
        }
    }
}

impl Context {
    pub fn show(&self, files: &[Rules], id: &str) -> Result<Entry, EntryError> {
        let id = parsed(id)?;
        self.locate(files, id).map(|(source, found)| Entry::of(id, source.path, &found))
    }

    /// A file comes before its archives, and they before its topic files.
    pub(super) fn locate(&self, files: &[Rules], id: EntryId) -> Result<(Source, Located), EntryError> {
        let mut best: Option<(Source, Located)> = None;
        let gaps = self.read_sources(files, |source, text| {
            if best.as_ref().is_none_or(|(_, best)| best.is_summary) {
                let is_better = |found: &Located| best.is_none() || !found.is_summary;
                let found = archive::find(text.reader(), source.start(), id)?.filter(is_better);
                best = found.map(|found| (source.clone(), found)).or(best.take());
            }
            Ok(())
        });
        best.ok_or_else(|| {
            if let Some((path, reason)) = gaps.unread.into_iter().next() {
                return EntryError::Unreadable { path, reason };
            }
            let place = match files {
                [only] => format!("{} or its archive", only.path.display()),
                _ => "any of the files or their archives".to_owned(),
            };
            let look_again = "an id changes when its entry is edited, so look it up again with `memcondense recall`";
            let remedy = gaps.missing.into_iter().next().unwrap_or_else(|| look_again.to_owned());
            EntryError::Unknown { id: id.to_string(), place, remedy }
        })
    }
}
