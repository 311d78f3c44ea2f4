//! Searching memory files and their archives. It reads, and never writes or prints.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::config::rules::{Overrides, Rules, is_archive};
use crate::config::{Config, ConfigError};
use crate::report::lossy;
use crate::search::Search;
use crate::store::read::read;
use crate::text::decode::{STRAY, decode};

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
}

pub fn recall(
    config: &Config,
    overrides: &Overrides,
    files: &[PathBuf],
    query: &str,
    limit: usize,
) -> Result<Recalled, RecallError> {
    let mut search = Search::new(query, limit).ok_or(RecallError::NoWords)?;
    let (mut sources, mut seen, mut unread) = (Vec::new(), FxHashSet::default(), Vec::new());
    for file in files {
        let rules = config.rules_for(file, overrides)?;
        // The file comes first: a pass between the two reads then repeats text, and cannot hide any.
        let archive = (!is_archive(&rules.path)).then_some(&rules.archive);
        for path in [&rules.path].into_iter().chain(archive).filter(|&path| seen.insert(path.clone())) {
            let source = sources.len();
            sources.push(path.clone());
            let searched = if *path == rules.path {
                search_file(&mut search, source, path, config)
            } else {
                search_archive(&mut search, source, &rules).map_err(|error| error.to_string())
            };
            unread.extend(searched.err().map(|reason| RecallError::Unreadable { path: path.clone(), reason }));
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
    });
    Ok(Recalled { hits: hits.collect(), unread })
}

fn search_file(search: &mut Search, source: usize, path: &Path, config: &Config) -> Result<(), String> {
    let searched = if is_archive(path) {
        open_plain(path).and_then(|archive| search.read(source, archive))
    } else {
        let bytes = read(path, config.max_file_size.amount).map_err(|error| error.to_string())?;
        decode(&bytes).map_err(|error| error.to_string())?;
        search.read(source, bytes.as_slice())
    };
    searched.map_err(|error| error.to_string())
}

fn search_archive(search: &mut Search, source: usize, rules: &Rules) -> io::Result<()> {
    let is_absence = |error: io::Error| matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory);
    if rules.archive.symlink_metadata().is_err_and(is_absence) {
        return Ok(());
    }
    if !rules.archive_is_configured && rules.archive.parent().is_some_and(Path::is_symlink) {
        return Err(io::Error::other("its folder is a link, and no archive is read through one; set `archive`"));
    }
    search.read(source, open_plain(&rules.archive)?)
}

/// Whoever can write beside a memory file must not be able to pass another file off as its archive.
fn open_plain(path: &Path) -> io::Result<impl BufRead> {
    let refusal = || io::Error::other("it is a link or a special file, not an archive; put the archive itself there");
    let opened = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path);
    let file = opened.map_err(|error| if path.is_symlink() { refusal() } else { error })?;
    let found = file.metadata()?;
    if found.is_file() && found.nlink() <= 1 { Ok(BufReader::with_capacity(1 << 16, file)) } else { Err(refusal()) }
}
