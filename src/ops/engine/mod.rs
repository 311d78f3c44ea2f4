//! Running an engine under its stored backoff and daily cap, with the built-in one standing by.

mod model;
mod trial;

use jiff::Timestamp;

use super::context::Context;
use crate::backend::{Failure, Meter};
use crate::config::BUILTIN;
use crate::config::engines::{Fallback, ModelSettings};
use crate::memory::summary::{Brief, Draft};
use crate::store::state::Outcome;
use crate::store::state::{Backoff, Seen};
use crate::summarise::builtin;
use crate::summarise::model::{DroppedBullet, Tally};
use crate::text::display::grouped;
use model::Model;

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
    pub dropped: Vec<DroppedBullet>,
    /// The wait that this failure put the engine in.
    pub engine_wait: Option<Backoff>,
    /// We ended the call ourselves, so nothing is held against the engine or the file.
    pub is_cancelled: bool,
}

/// What one tiny call showed.
pub struct Tried {
    /// If the model answered, why a pass would not have used the answer, if it would not.
    pub result: Result<Option<String>, (Outcome, String)>,
    pub tokens: Option<(u64, u64)>,
}

struct Calls<'a> {
    context: &'a Context,
    engine: &'a str,
    cap: Option<u32>,
    tokens: Option<(u64, u64)>,
    tally: Option<Tally>,
    dropped: Vec<DroppedBullet>,
}

impl<'a> Calls<'a> {
    fn new(context: &'a Context, engine: &'a str) -> Self {
        let cap = context.config.engines.get(engine).map(ModelSettings::summary_calls_per_day);
        Self { context, engine, cap, tokens: None, tally: None, dropped: Vec::new() }
    }
}

impl Meter for Calls<'_> {
    fn may_call(&mut self) -> bool {
        self.cap.is_none_or(|cap| self.context.state.count_call(self.engine, cap, Timestamp::now()))
    }

    fn used(&mut self, input_tokens: u64, output_tokens: u64) {
        let (input, output) = self.tokens.unwrap_or_default();
        self.tokens = Some((input.saturating_add(input_tokens), output.saturating_add(output_tokens)));
    }

    fn progress(&mut self, chunks_done: usize, chunks: usize) {
        (self.context.progress)(chunks_done, chunks);
    }

    fn reviewed(&mut self, tally: Tally, dropped: Vec<DroppedBullet>) {
        self.dropped = dropped;
        self.tally = Some(tally).filter(|tally| tally.replies > 0);
    }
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

impl Context {
    /// The wait that an engine is in, with words for why.
    pub fn engine_wait(&self, name: &str) -> Option<(Backoff, String)> {
        let settings = self.config.engines.get(name)?.fingerprint();
        let (wait, detail) = self.state.engine(name)?;
        wait.holds(Seen { settings, ..Seen::default() }, Timestamp::now())
            .then(|| (wait, format!("engine {name} failed ({detail})")))
    }

    /// Calls the engine whatever its backoff says. `is_urgent` lets the built-in engine step in if a model fails.
    pub fn summarise(&self, name: &str, brief: &Brief, is_urgent: bool) -> Summarised {
        let settings = self.config.engines.get(name);
        let has_text = brief.passages.iter().any(|passage| passage.text.contains(char::is_alphanumeric));
        let mut calls = Calls::new(self, name);
        let result = match settings.filter(|_| has_text) {
            Some(settings) => {
                Model::new(settings).map_err(Failure::from).and_then(|model| model.summarise(brief, &mut calls))
            }
            None => Ok(Draft { bullets: builtin::summarise(brief, Vec::new()), pins: Vec::new() }),
        };
        let is_cancelled = matches!(result, Err(Failure::Stopped));
        let settings = settings.filter(|_| !is_cancelled);
        let engine_wait = settings.and_then(|settings| self.update_engine_wait(name, settings, &result));
        let result = result.map_err(|failure| explain(failure, brief.room.bytes));
        let Calls { tokens, tally, dropped, .. } = calls;
        match result {
            Err((outcome, detail))
                if is_urgent && settings.is_some_and(|model| model.fallback == Fallback::Builtin) =>
            {
                let stepped_in = Some(format!("{name} ended as {} ({detail})", outcome.name()));
                Summarised { stepped_in, tokens, tally, dropped, ..self.summarise(BUILTIN, brief, false) }
            }
            result => Summarised {
                engine: name.to_owned(),
                result,
                stepped_in: None,
                tokens,
                tally,
                dropped,
                engine_wait,
                is_cancelled,
            },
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
        let wait = Backoff::of_engine(previous, *retry_after, settings.fingerprint(), Timestamp::now());
        self.state.set_engine(name, Some((wait, detail)));
        Some(wait)
    }
}
