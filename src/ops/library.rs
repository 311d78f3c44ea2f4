//! The library's calls for memory files.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use super::context::Context;
use super::diff::{Diff, DiffError};
use super::finish::{Finished, Mode};
use super::forget::{ForgetError, Forgetting};
use super::recall::{Hit, RecallError};
use super::restore::Restored;
use super::show::{Entry, EntryError};
use super::status::FileStatus;
use crate::config::folders::Folders;
use crate::config::rules::{Overrides, Rules};
use crate::config::{Config, ConfigError};
use crate::store::state::Report;
use crate::text::size::Size;

/// Settings for [`condense`], [`undo`] and [`recall`]. What is `None` comes from the user's configuration or the host's profile.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The size that the file must fit.
    pub budget: Option<Size>,
    /// The number of lines that it must fit.
    pub max_lines: Option<NonZeroU32>,
    /// The most entries to keep verbatim.
    pub keep: Option<usize>,
    /// The name of a host profile.
    pub profile: Option<String>,
    /// `builtin`, or the name of an engine in the configuration.
    pub engine: Option<String>,
    /// Only past the trigger, and not during a backoff.
    pub if_needed: bool,
    /// A configuration file to use instead of the user's.
    pub config_file: Option<PathBuf>,
    /// A folder for journals, snapshots, the log and the cache, instead of the user's.
    pub state_home: Option<PathBuf>,
}

/// Runs one pass over a memory file. A file that is left alone is not an error: the report says why.
///
/// It blocks, so async code should call it through `spawn_blocking`. If `SIGIO` has no handler, it is ignored from then
/// on, since file leases raise it.
///
/// # Errors
///
/// The budget is zero or absurdly large, or the configuration is bad or has no such profile or engine.
pub fn condense(file: impl AsRef<Path>, options: &Options) -> Result<Report, ConfigError> {
    let mode = Mode { if_needed: options.if_needed, dry_run: false };
    run(file.as_ref(), options, |context, rules| context.condense(rules, mode))
}

/// Takes back the last pass over a file, keeping what was written since.
///
/// # Errors
///
/// As for [`condense`].
pub fn undo(file: impl AsRef<Path>, options: &Options) -> Result<Report, ConfigError> {
    run(file.as_ref(), options, |context, rules| context.undo(rules, None))
}

/// Takes back a file's last `passes` passes, or none of them. Unlike [`undo`], it never reverses an undo.
///
/// # Errors
///
/// As for [`condense`].
pub fn undo_back(file: impl AsRef<Path>, passes: NonZeroU32, options: &Options) -> Result<Report, ConfigError> {
    run(file.as_ref(), options, |context, rules| context.undo(rules, Some(passes)))
}

/// What a file's pass moved, added and dropped. `back` is 1 for the last that has not been taken back. It only reads.
///
/// # Errors
///
/// That pass is not on record, or the configuration is bad.
pub fn diff(file: impl AsRef<Path>, back: NonZeroU32, options: &Options) -> Result<Diff, DiffError> {
    let (context, overrides) = (load(options)?, Overrides { profile: options.profile.clone(), ..Overrides::default() });
    Ok(context.diff(&context.config.rules_for(file.as_ref(), &overrides)?, back)?.diff)
}

/// Searches a memory file, its archive, its topic files and its daily notes for at most `limit` bullets or paragraphs,
/// best first. It writes nothing but the index of a large archive, in the cache folder.
///
/// If the configuration has a `[meaning]` table, it also calls that engine, so async code should use `spawn_blocking`.
/// When the engine fails, the words alone are searched and a `tracing` warning says why.
///
/// # Errors
///
/// The query has no words, the file or its archive cannot be read, or the configuration is bad.
pub fn recall(file: impl AsRef<Path>, query: &str, limit: usize, options: &Options) -> Result<Vec<Hit>, RecallError> {
    let overrides = Overrides { profile: options.profile.clone(), ..Overrides::default() };
    let found = load(options)?.recall(&overrides, &[file.as_ref().to_owned()], query, limit)?;
    found.warning.iter().for_each(|warning| tracing::warn!("{warning}"));
    found.unread.into_iter().next().map_or(Ok(found.hits), Err)
}

/// Reads the whole entry that a [`Hit`]'s id names, from wherever [`recall`] looks.
///
/// # Errors
///
/// No entry has the id, the file or its archive cannot be read, or the configuration is bad.
pub fn show(file: impl AsRef<Path>, id: &str, options: &Options) -> Result<Entry, EntryError> {
    let (context, rules) = settings(file.as_ref(), options)?;
    context.show(&[rules], id)
}

/// Puts an archived entry back in its file, marked to keep. One that is in the file already is only marked.
///
/// It blocks, and treats `SIGIO` as [`condense`] does.
///
/// # Errors
///
/// As for [`show`], or the file is busy, is never rewritten or cannot be written.
pub fn restore(file: impl AsRef<Path>, id: &str, options: &Options) -> Result<Restored, EntryError> {
    let (context, rules) = settings(file.as_ref(), options)?;
    context.restore(&rules, id)
}

/// Measures a file against its budget and its host's limits, with its links, its imports and what is loaded along with it.
/// It only reads.
///
/// # Errors
///
/// As for [`condense`]. A file that cannot be read is not an error: [`FileStatus::unreadable`] says why.
pub fn status(file: impl AsRef<Path>, options: &Options) -> Result<FileStatus, ConfigError> {
    let (context, rules) = settings(file.as_ref(), options)?;
    Ok(context.status_under(rules))
}

/// Removes the bullets or paragraphs that hold `text` from a memory file, its topic files and daily notes, their
/// archives and snapshots, the log and the search index.
///
/// `confirm` is shown every copy first, and nothing is removed unless it returns true. There is no undo.
///
/// # Errors
///
/// The text has no words or is nowhere, a copy cannot be read or written, or the configuration is bad.
pub fn forget(
    file: impl AsRef<Path>,
    text: &str,
    options: &Options,
    confirm: impl FnOnce(&Forgetting) -> bool,
) -> Result<Forgetting, ForgetError> {
    let (context, rules) = settings(file.as_ref(), options)?;
    context.forget(&rules, text, confirm)
}

fn load(options: &Options) -> Result<Context, ConfigError> {
    let usual = Folders::from_environment();
    let state_home = options.state_home.clone().or(usual.state_home);
    let cache_home = options.state_home.clone().or(usual.cache_home);
    Config::load(options.config_file.as_deref(), Folders { state_home, cache_home, ..usual }).map(Context::new)
}

fn run(file: &Path, options: &Options, work: impl Fn(&Context, &Rules) -> Finished) -> Result<Report, ConfigError> {
    let (context, rules) = settings(file, options)?;
    Ok(work(&context, &rules).report)
}

fn settings(file: &Path, options: &Options) -> Result<(Context, Rules), ConfigError> {
    let Options { budget, max_lines, keep, profile, engine, .. } = options.clone();
    // Its fields are public, so it is held to what could have been parsed.
    let checked = budget.map(|size| size.to_string().parse::<Size>()).transpose();
    let budget = checked.map_err(|error| ConfigError(format!("the budget {error}")))?;
    let context = load(options)?;
    let rules = context.config.rules_for(file, &Overrides { budget, max_lines, keep, profile, engine })?;
    Ok((context, rules))
}
