//! Searching all that a memory holds. It writes nothing but the index, and never prints.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::context::Context;
use super::meaning::Compared;
use super::sources::{Gaps, Source, SourceKind, Text};
use crate::config::ConfigError;
use crate::config::rules::{Overrides, Rules};
use crate::search::Search;
use crate::store::index::{self, Indexed};
use crate::store::state::lossy;
use crate::text::decode::readable;

pub const DEFAULT_LIMIT: usize = 5;
/// A search spends this long on indexes that are behind, reads what they still lack, and leaves that to the next.
const INDEXING_TIME: Duration = Duration::from_millis(750);

/// One bullet or paragraph that a search found.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// Word for word, except that a byte that is not UTF-8 reads as U+FFFD.
    pub text: String,
    /// The heading that it stands under, after its entry's if that is another: `Entry > Part`.
    pub heading: Option<String>,
    /// When it was written, as `2026-03-01` or `2026-03`.
    pub date: Option<String>,
    /// The memory file, an archive, a topic file or a daily note.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// Where it starts, counted from 1.
    pub line: usize,
    /// Higher is better. Scores compare only within one search.
    pub score: f64,
    /// Names the entry that it stands in by its content: the same in the file and the archive, on any branch or machine.
    pub id: String,
}

/// Why a search could not be made, or left a file out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecallError {
    /// The query is empty, or only punctuation.
    #[error("the query has no words; give a question or a few keywords")]
    NoWords,
    /// A memory file or an archive could not be read.
    #[error("cannot search {}: {reason}", path.display())]
    Unreadable {
        /// The memory file or the archive.
        path: PathBuf,
        /// The cause, and what to do about it.
        reason: String,
    },
    /// The configuration is bad.
    #[error(transparent)]
    Config(#[from] ConfigError),
}

pub struct Recalled {
    pub hits: Vec<Hit>,
    /// One bad file does not hide what the others hold.
    pub unread: Vec<RecallError>,
    /// A sentence for each file whose archive is gone, and each topic file that was left out.
    pub missing: Vec<String>,
    /// Why not all was searched by meaning, though the configuration asks for that.
    pub warning: Option<String>,
}

impl Context {
    pub fn recall(
        &self,
        overrides: &Overrides,
        files: &[PathBuf],
        query: &str,
        limit: usize,
    ) -> Result<Recalled, RecallError> {
        let mut search = Search::new(query, limit).ok_or(RecallError::NoWords)?;
        let files: Result<Vec<_>, _> = files.iter().map(|file| self.config.rules_for(file, overrides)).collect();
        let files = files?;
        let Compared { likeness, warning } = self.compare_meaning(&files, query);
        search.likeness = likeness;
        let (sources, Gaps { unread, mut missing, skipped }) = self.search_sources(&mut search, &files);
        missing.extend(skipped.iter().map(|(path, why)| format!("{} was not searched: {why}", path.display())));
        let unread = unread.into_iter().map(|(path, reason)| RecallError::Unreadable { path, reason }).collect();
        let hits = search.finish().into_iter().map(|found| Hit {
            text: readable(&found.text),
            heading: Some(readable(&found.heading)).filter(|heading| !heading.is_empty()),
            date: found.date.map(|date| date.to_string()),
            path: sources[found.source].path.clone(),
            line: found.line,
            score: (f64::from(found.score) * 1000.0).round() / 1000.0,
            id: found.id.to_string(),
        });
        Ok(Recalled { hits: hits.collect(), unread, missing, warning })
    }

    /// Gives `search` all that the files' memories hold. Returns the sources by their numbers in it.
    pub(super) fn search_sources(&self, search: &mut Search, files: &[Rules]) -> (Vec<Source>, Gaps) {
        let (mut sources, folder, until) =
            (Vec::new(), index::Folder::of(&self.config), Instant::now() + INDEXING_TIME);
        // An index picks by words alone.
        let folder = folder.filter(|_| search.likeness.is_none());
        let gaps = self.read_sources(files, |source, text| {
            if source.kind == SourceKind::File {
                search.begin_memory();
            }
            sources.push(source.clone());
            let (number, folder) = (sources.len() - 1, folder.as_ref());
            match text {
                Text::Read(bytes) => search.read_from(number, bytes, source.start()),
                Text::Archive(file) => Indexed { folder, path: &source.path, file }.search(search, number, until),
            }
        });
        (sources, gaps)
    }

    /// Brings the indexes of the files' archives up to date, so that the next search is quick. It stops soon after
    /// `until`, and what is done by then is kept, also if the process is ended.
    pub fn warm_indexes(&self, files: &[PathBuf], until: Instant) {
        let Some(folder) = index::Folder::of(&self.config) else { return };
        folder.prune();
        self.read_sources(&self.config.rules_for_each(files), |source, text| {
            if let (Text::Archive(file), true) = (text, Instant::now() < until) {
                Indexed { folder: Some(&folder), path: &source.path, file }.warm(until);
            }
            Ok(())
        });
    }
}
