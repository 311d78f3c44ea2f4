//! What shrinking a transcript needs from the outside: an engine under its backoff, and the commit.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::context::Context;
use super::stop::Stop;
use crate::config::BUILTIN;
use crate::config::engines::Fallback;
use crate::config::rules::Rules;
use crate::memory::summary::{Brief, Bullet};
use crate::store::journal::Operation;
use crate::store::removed::Kept;
use crate::store::state::{Backoff, Seen};
use crate::store::state::{Outcome, Report};
use crate::store::{WriteError, read};
use crate::text::display::{as_sentence, grouped, inert};
use crate::transcript::{self, Format, Options, Shrunk};

impl From<transcript::Error> for Stop {
    fn from(error: transcript::Error) -> Self {
        Self(Outcome::Unreadable, error.to_string())
    }
}

/// What was done, and the engine's part in it.
pub struct Shrinking {
    pub report: transcript::Report,
    /// The engine that wrote the summary's findings, or failed to.
    pub engine: Option<String>,
    /// The engine gave no summary, or the file could not be replaced.
    pub setback: Option<Stop>,
    /// The archive that holds what was removed.
    pub kept_in: Option<PathBuf>,
    pub fork: Option<Forked>,
}

pub struct Forked {
    pub path: PathBuf,
    pub id: String,
    /// For a shell.
    pub command: String,
}

impl Shrinking {
    fn new(report: transcript::Report, engine: Option<String>, setback: Option<Stop>) -> Self {
        Self { report, engine, setback, kept_in: None, fork: None }
    }

    /// For a file that stays as it was.
    fn left_alone(self, setback: Stop) -> Self {
        Self::new(self.report.unchanged(), self.engine, Some(setback))
    }
}

impl Context {
    pub fn shrink_transcript<'a>(
        &self,
        input: &'a [u8],
        options: &Options,
        engine: &str,
    ) -> Result<(Shrunk<'a>, Shrinking), Stop> {
        let (mut used, mut stepped_in, mut setback) = (None, None, None);
        let shrunk = transcript::shrink_with(input, options, self.config.room, &mut |brief| {
            let result = self.findings(engine, brief, &mut stepped_in);
            used = Some(if stepped_in.is_some() { BUILTIN } else { engine }.to_owned());
            result.map_err(|stop| setback = Some(stop)).ok()
        })?;
        let mut report = shrunk.report().clone();
        report.warnings.extend(stepped_in.map(|why| format!("the built-in engine stepped in because {why}")));
        Ok((shrunk, Shrinking::new(report, used, setback)))
    }

    /// Hooks run this at every turn, so a model that failed is left alone for a while.
    fn findings(&self, engine: &str, brief: &Brief, stepped_in: &mut Option<String>) -> Result<Vec<Bullet>, Stop> {
        let bullets = |engine: &str, stepped_in: &mut Option<String>| {
            let summarised = self.summarise(engine, brief, true);
            *stepped_in = stepped_in.take().or(summarised.stepped_in);
            summarised.result.map(|draft| draft.bullets).map_err(|(outcome, detail)| Stop(outcome, detail))
        };
        let Some(model) = self.config.engines.get(engine) else { return bullets(BUILTIN, stepped_in) };
        // A conversation is known by how it begins, since it may come from a pipe or a new file each time.
        let opening = [brief.kept.first(), brief.passages.first().map(|passage| &passage.text)];
        let opening: String = opening.into_iter().flatten().copied().collect();
        let key = PathBuf::from(format!("transcript:{:016x}", xxhash_rust::xxh3::xxh3_64(opening.as_bytes())));
        let (seen, previous) =
            (Seen { settings: model.fingerprint(), ..Seen::default() }, self.state.file(&key).backoff);
        let own_wait = previous.filter(|wait| wait.holds(seen, Timestamp::now()));
        let own_wait =
            own_wait.map(|wait| (wait, format!("the last reply of {engine} for this conversation was of no use")));
        if let Some((wait, why)) = self.engine_wait(engine).or(own_wait) {
            let why = format!("{why}, and it is not asked again until {}", wait.end_in_words());
            if model.fallback != Fallback::Builtin {
                return Err(Stop(Outcome::BackingOff, why));
            }
            *stepped_in = Some(why);
            return bullets(BUILTIN, stepped_in);
        }
        let result = bullets(engine, stepped_in);
        let fault = result.as_ref().err().map(|Stop(_, detail)| detail).or(stepped_in.as_ref());
        // A failure of the service itself has put the whole engine in a wait already.
        if let Some(fault) = fault.filter(|_| self.engine_wait(engine).is_none()) {
            let mut logged = Report::new(&key, Outcome::Rejected, as_sentence(fault));
            logged.engine = Some(engine.to_owned());
            let wait = Backoff::after(logged.outcome, seen, previous, self.config.room.growth, Timestamp::now());
            self.state.record(&logged, wait, Timestamp::now());
        } else if previous.is_some() {
            self.state.set_backoff(&key, None);
        }
        result
    }

    /// With placeholders that name the file's archive.
    pub(super) fn keeping(&self, rules: &Rules, options: &Options) -> Options {
        Options { kept_in: shell_word(&self.removed_output().path_for(&rules.path)), ..options.clone() }
    }

    /// Syncs what the result lacks to the file's archive. `options` are those of `keeping`.
    pub(super) fn keep_removed(&self, rules: &Rules, options: &Options, shrunk: &Shrunk) -> Result<Option<Kept>, Stop> {
        let Some(compared) = shrunk.compared()? else { return Ok(None) };
        let removed = compared.removed(options.kept_in.as_deref().unwrap_or_default());
        Ok(Some(self.removed_output().keep(&rules.path, removed, Timestamp::now())?))
    }

    /// Replaces the file, or on any setback leaves it as it was.
    pub fn shrink_transcript_in_place(&self, rules: &Rules, options: &Options) -> Result<Shrinking, Stop> {
        let (path, engine, options) = (&rules.path, &rules.engine, &self.keeping(rules, options));
        check_size(path)?;
        let locked = self.lock(rules, None)?;
        let input = read::read(path, transcript::LARGEST_BYTES)?;
        // Both refusals come before an engine is paid.
        let refusal = match transcript::format_of(&input, options)? {
            Format::Codex => Some(Stop(
                Outcome::Protected,
                "it is a Codex rollout, and Codex stores byte offsets into those; write a copy with --fork".to_owned(),
            )),
            _ => locked.check_writable().err().map(write_failure),
        };
        if let Some(stop) = refusal {
            let report = transcript::survey(&input, options)?;
            return Ok(Shrinking::new(report, None, Some(stop)));
        }
        let (shrunk, mut shrinking) = self.shrink_transcript(&input, options, engine)?;
        if let Some(setback) = shrinking.setback.take() {
            return Ok(shrinking.left_alone(setback));
        }
        let kept = match self.keep_removed(rules, options, &shrunk) {
            Ok(Some(kept)) => kept,
            Ok(None) => return Ok(shrinking),
            Err(stop) => return Ok(shrinking.left_alone(stop)),
        };
        let output = shrunk.to_vec();
        drop(shrunk);
        if let Err(error) = locked.replace(Operation::Transcript, &input, &output, &|| kept.holds()) {
            return Ok(shrinking.left_alone(write_failure(error)));
        }
        let [old, new] = [shrinking.report.old_tokens, shrinking.report.new_tokens].map(grouped);
        let mut logged =
            Report::new(path, Outcome::Condensed, format!("Shrank the transcript from {old} to {new} tokens."));
        (logged.old_bytes, logged.new_bytes) = (Some(input.len()), Some(output.len()));
        logged.engine.clone_from(&shrinking.engine);
        logged.archive = Some(kept.path.clone());
        self.state.record(&logged, None, Timestamp::now());
        Ok(Shrinking { kept_in: Some(kept.path), ..shrinking })
    }
}

/// `None` for a path that is not text, or that a terminal would act on.
pub(super) fn shell_word(path: &Path) -> Option<String> {
    let text = path.to_str().filter(|text| inert(text) == *text)?;
    shlex::try_quote(text).ok().map(String::from)
}

/// Says so at once if the file is missing or past the limit.
pub fn check_size(path: &Path) -> Result<(), Stop> {
    let found = path.metadata().map_err(read::Unreadable::from)?;
    if found.is_dir() {
        Err(Stop(Outcome::Unreadable, "it is a folder; name one transcript".to_owned()))
    } else if found.len() > transcript::LARGEST_BYTES as u64 {
        Err(transcript::Error::TooLarge.into())
    } else {
        Ok(())
    }
}

fn write_failure(error: WriteError) -> Stop {
    match error {
        WriteError::Busy(_) => {
            Stop(Outcome::Busy, format!("{error}; close the session, or write a copy with --out or --fork"))
        }
        WriteError::Changed => {
            Stop(Outcome::Changed, "it was written to meanwhile; close the session and try again".to_owned())
        }
        WriteError::Io { .. } => error.into(),
    }
}
