//! Searching memory files and their archives. It reads, and never writes or prints.

use std::io::{self, BufReader};
use std::path::PathBuf;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::context::Context;
use super::stop::Stop;
use crate::config::ConfigError;
use crate::config::rules::{Overrides, is_archive};
use crate::search::Search;
use crate::store::archive::{self, Archive};
use crate::store::state::lossy;
use crate::text::decode::STRAY;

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
        let (mut sources, mut seen, mut unread) = (Vec::new(), FxHashSet::default(), Vec::new());
        let mut missing = Vec::new();
        for file in files {
            let rules = self.config.rules_for(file, overrides)?;
            // An archive that is named as the file may be of any size, so it is streamed like the others.
            let content = (!is_archive(&rules.path)).then(|| self.read(&rules.path));
            let bytes = content.iter().flatten().next().map_or(&[][..], |content| &content.bytes);
            let archive = content.as_ref().map(|_| Archive::of(&rules, bytes));
            missing.extend(
                archive
                    .iter()
                    .filter_map(Archive::missing_in_words)
                    .map(|why| format!("{}: {why}", rules.path.display())),
            );
            // The file was read first: a pass between the two reads then repeats text, and cannot hide any.
            let archives = archive.iter().flat_map(Archive::all).filter(|path| path.symlink_metadata().is_ok());
            for path in [&rules.path].into_iter().chain(archives).filter(|&path| seen.insert(path.clone())) {
                let source = sources.len();
                sources.push(path.clone());
                let searched = match content.as_ref().filter(|_| *path == rules.path) {
                    None => archive::open_to_read(path, &rules)
                        .and_then(|file| search.read(source, BufReader::with_capacity(1 << 16, file))),
                    Some(Ok(_)) => search.read(source, bytes),
                    Some(Err(Stop(_, why))) => Err(io::Error::other(why.as_str())),
                };
                let unreadable =
                    |error: io::Error| RecallError::Unreadable { path: path.clone(), reason: error.to_string() };
                unread.extend(searched.err().map(unreadable));
            }
        }
        let readable = |text: String| text.replace(STRAY, "\u{fffd}");
        let hits = search.finish().into_iter().map(|found| Hit {
            text: readable(found.text),
            heading: Some(readable(found.heading)).filter(|heading| !heading.is_empty()),
            date: found.date.map(|date| date.to_string()),
            path: sources[found.source].clone(),
            line: found.line,
            score: (f64::from(found.score) * 1000.0).round() / 1000.0,
            id: found.id.to_string(),
        });
        Ok(Recalled { hits: hits.collect(), unread, missing })
    }
}
