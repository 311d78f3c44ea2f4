//! Running an engine under its stored backoff and daily cap, with the built-in one standing by.

use jiff::Timestamp;

use super::Passes;
use crate::config::BUILTIN;
use crate::config::engines::{Fallback, ModelSettings};
use crate::engine::{Engine, Failure, Meter, trial};
use crate::report::{Outcome, Tally};
use crate::schedule::backoff::{Backoff, Seen};
use crate::summary::{Brief, Draft};
use crate::text::display::grouped;

pub struct Summarised {
    /// The engine that gave the result.
    pub engine: String,
    /// On failure, the outcome and why.
    pub result: Result<Draft, (Outcome, String)>,
    /// Why the built-in engine stepped in, if it did.
    pub stepped_in: Option<String>,
    /// In and out, if a model counted any.
    pub tokens: Option<(u64, u64)>,
    /// What became of a model's replies, if it gave any.
    pub tally: Option<Tally>,
    /// The wait that this failure put the engine in.
    pub engine_wait: Option<Backoff>,
}

/// What one tiny call showed.
pub struct Tried {
    /// If the model answered, why a pass would not have used the answer, if it would not.
    pub result: Result<Option<String>, (Outcome, String)>,
    pub tokens: Option<(u64, u64)>,
}

struct Calls<'a> {
    passes: &'a Passes<'a>,
    engine: &'a str,
    cap: Option<u32>,
    tokens: Option<(u64, u64)>,
    tally: Option<Tally>,
}

impl<'a> Calls<'a> {
    fn new(passes: &'a Passes<'a>, engine: &'a str) -> Self {
        let cap = passes.config.engines.get(engine).and_then(|model| model.max_calls_per_day);
        Self { passes, engine, cap, tokens: None, tally: None }
    }
}

impl Meter for Calls<'_> {
    fn may_call(&mut self) -> bool {
        self.cap.is_none_or(|cap| self.passes.state.count_call(self.engine, cap, Timestamp::now()))
    }

    fn used(&mut self, input_tokens: u64, output_tokens: u64) {
        let (input, output) = self.tokens.unwrap_or_default();
        self.tokens = Some((input.saturating_add(input_tokens), output.saturating_add(output_tokens)));
    }

    fn progress(&mut self, chunks_done: usize, chunks: usize) {
        (self.passes.progress)(chunks_done, chunks);
    }

    fn reviewed(&mut self, tally: Tally) {
        self.tally = Some(tally).filter(|tally| tally.replies > 0);
    }
}

pub(super) fn fingerprint(settings: &ModelSettings) -> u64 {
    xxhash_rust::xxh3::xxh3_64(format!("{settings:?}").as_bytes())
}

fn explain(failure: Failure, ceiling_bytes: usize) -> (Outcome, String) {
    match failure {
        Failure::Rejected(detail) => (Outcome::Rejected, detail),
        Failure::Unavailable { detail, .. } => (Outcome::EngineFailed, detail),
        Failure::NotSmaller { reply_bytes } => {
            let (wrote, asked) = (grouped(reply_bytes), grouped(ceiling_bytes));
            (
                Outcome::NotSmaller,
                format!(
                    "the model wrote {wrote} bytes when asked for {asked}, which saves too little; try a stronger model"
                ),
            )
        }
        Failure::Stopped => (Outcome::Busy, "memcondense was stopped before the model answered".to_owned()),
    }
}

impl Passes<'_> {
    /// The wait that an engine is in, with words for why.
    pub fn engine_wait(&self, name: &str) -> Option<(Backoff, String)> {
        let settings = fingerprint(self.config.engines.get(name)?);
        let (wait, detail) = self.state.engine(name)?;
        wait.holds(Seen { settings, ..Seen::default() }, Timestamp::now())
            .then(|| (wait, format!("engine {name} failed ({detail})")))
    }

    /// Calls the engine whatever its backoff says. `is_urgent` lets the built-in engine step in if a model fails.
    pub fn summarise(&self, name: &str, brief: &Brief, is_urgent: bool) -> Summarised {
        let settings = self.config.engines.get(name);
        let engine = settings.map_or(Engine::Builtin, Engine::Model);
        let mut calls = Calls::new(self, name);
        let result = engine.summarise(brief, &mut calls);
        let settings = settings.filter(|_| !matches!(result, Err(Failure::Stopped)));
        let engine_wait = settings.and_then(|settings| self.update_engine_wait(name, settings, &result));
        let result = result.map_err(|failure| explain(failure, brief.room.bytes));
        let Calls { tokens, tally, .. } = calls;
        match result {
            Err((outcome, detail))
                if is_urgent && settings.is_some_and(|model| model.fallback == Fallback::Builtin) =>
            {
                let stepped_in = Some(format!("{name} ended as {} ({detail})", outcome.name()));
                Summarised { stepped_in, tokens, tally, ..self.summarise(BUILTIN, brief, false) }
            }
            result => Summarised { engine: name.to_owned(), result, stepped_in: None, tokens, tally, engine_wait },
        }
    }

    /// An answer ends the engine's backoff, so that a mended key takes effect at once. A failure starts none.
    pub fn try_engine(&self, name: &str, settings: &ModelSettings) -> Tried {
        let mut calls = Calls::new(self, name);
        let result = trial::run(settings, &mut calls).map_err(|failure| explain(failure, trial::CEILING_BYTES));
        if result.is_ok() {
            self.state.set_engine(name, None);
        }
        Tried { result, tokens: calls.tokens }
    }

    fn update_engine_wait(
        &self,
        name: &str,
        settings: &ModelSettings,
        result: &Result<Draft, Failure>,
    ) -> Option<Backoff> {
        let previous = self.state.engine(name).map(|(wait, _)| wait);
        let Err(Failure::Unavailable { detail, retry_after }) = result else {
            if previous.is_some() {
                self.state.set_engine(name, None);
            }
            return None;
        };
        let wait = Backoff::of_engine(previous, *retry_after, fingerprint(settings), Timestamp::now());
        self.state.set_engine(name, Some((wait, detail)));
        Some(wait)
    }
}
