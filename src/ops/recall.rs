//! Searching memory files and their archives. It reads, and never writes or prints.

use std::path::PathBuf;

use serde::Serialize;

use super::context::Context;
use super::sources::Gaps;
use crate::config::ConfigError;
use crate::config::rules::Overrides;
use crate::search::Search;
use crate::store::state::lossy;
use crate::text::decode::readable;

pub const DEFAULT_LIMIT: usize = 5;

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
    /// The memory file or its archive.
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
    /// A sentence for each file whose archive is gone.
    pub missing: Vec<String>,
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
        let mut sources = Vec::new();
        let Gaps { unread, missing } = self.read_sources(&files?, |rules, path, reader| {
            if path == rules.path {
                search.begin_memory();
            }
            sources.push(path.to_owned());
            search.read(sources.len() - 1, reader)
        });
        let unread = unread.into_iter().map(|(path, reason)| RecallError::Unreadable { path, reason }).collect();
        let hits = search.finish().into_iter().map(|found| Hit {
            text: readable(&found.text),
            heading: Some(readable(&found.heading)).filter(|heading| !heading.is_empty()),
            date: found.date.map(|date| date.to_string()),
            path: sources[found.source].clone(),
            line: found.line,
            score: (f64::from(found.score) * 1000.0).round() / 1000.0,
            id: found.id.to_string(),
        });
        Ok(Recalled { hits: hits.collect(), unread, missing })
    }
}
