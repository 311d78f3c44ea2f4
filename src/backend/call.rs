//! What a call sends, and how it is counted.

use crate::summarise::model::reply::Ending;
use crate::summarise::model::{DroppedBullet, Tally};
use crate::transcript::Json;

pub struct Request<'a> {
    /// The same on every call, so that a service can cache it.
    pub instructions: &'a str,
    pub input: String,
    pub max_tokens: usize,
}

impl Request<'_> {
    /// The messages of a chat API that takes its instructions as the first of them.
    pub(super) fn as_chat(&self) -> serde_json::Value {
        serde_json::json!([{"role": "system", "content": self.instructions}, {"role": "user", "content": self.input}])
    }
}

/// The caller's view of a model's calls, for the daily cap, the log and progress.
pub trait Meter {
    /// Asked before every call, retries included. `false` means that the daily cap is spent.
    fn may_call(&mut self) -> bool;
    fn used(&mut self, input_tokens: u64, output_tokens: u64);
    fn progress(&mut self, chunks_done: usize, chunks: usize);
    /// Told once, when the last reply is in or the engine has failed.
    fn reviewed(&mut self, tally: Tally, dropped: Vec<DroppedBullet>);
}

/// From the reason that a chat API gives for stopping.
pub fn ending(reason: Json) -> Ending {
    match &*reason.as_text().unwrap_or("none".into()) {
        "stop" => Ending::Normal,
        "length" => Ending::CutOff,
        other => Ending::Other(other.to_owned()),
    }
}

/// The sum of the counts that a usage object has.
pub fn tokens(usage: Json, fields: &[&str]) -> u64 {
    fields.iter().filter_map(|&field| usage.get(field).as_u64()).fold(0, u64::saturating_add).min(u32::MAX.into())
}
