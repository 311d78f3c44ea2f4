//! Engines turn evicted entries into bullets: the built-in ranking, or a model whose reply is never trusted.

mod backend;
mod chunks;
mod model;
mod prompt;
mod reply;
mod review;
pub mod trial;

use std::time::Duration;

pub use backend::stop_all;

use crate::config::engines::ModelSettings;
use crate::rank;
use crate::report::Tally;
use crate::summary::{Brief, Draft};

#[derive(Clone, Copy, Debug)]
pub enum Engine<'a> {
    Builtin,
    Model(&'a ModelSettings),
}

/// Why an engine gave no draft. Each text gives the cause and what to do, in words that can follow "because".
#[derive(Debug)]
pub enum Failure {
    /// The reply was cut off, empty, a refusal or not grounded, or the service refused this input for good.
    Rejected(String),
    /// The reply, as given, was longer than `Brief::longest_reply_bytes`.
    NotSmaller { reply_bytes: usize },
    /// Network, credentials, quota, time-out or the daily cap: no other file would fare better.
    Unavailable { detail: String, retry_after: Option<Duration> },
    /// By `stop_all`. The model is not to blame.
    Stopped,
}

/// The caller's view of a model's calls, for the daily cap, the log and progress.
pub trait Meter {
    /// Asked before every call, retries included. `false` means that the daily cap is spent.
    fn may_call(&mut self) -> bool;
    fn used(&mut self, input_tokens: u64, output_tokens: u64);
    fn progress(&mut self, chunks_done: usize, chunks: usize);
    /// Told once, when the last reply is in or the engine has failed.
    fn reviewed(&mut self, tally: Tally);
}

impl Engine<'_> {
    /// Blocks until done, so it must not be called from an async task.
    pub fn summarise(&self, brief: &Brief, meter: &mut dyn Meter) -> Result<Draft, Failure> {
        let has_text = brief.passages.iter().any(|passage| passage.text.contains(char::is_alphanumeric));
        match self {
            Self::Model(settings) if has_text => model::Model::new(settings)?.summarise(brief, meter),
            _ => Ok(Draft { bullets: rank::summarise(brief, Vec::new()), pins: Vec::new() }),
        }
    }
}

/// What is made of a reply that ended normally, with no model behind it.
#[cfg(any(test, fuzzing))]
pub fn draft_from_reply(brief: &Brief, reply: &str) -> Option<Draft> {
    let redactor = brief.redactor(None);
    let mut review = review::Review::new(brief, &brief.passages, &redactor);
    review.consider(reply::claims(reply::answer(reply))).ok()?;
    Some(review.into_draft())
}
