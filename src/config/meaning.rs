//! The `[meaning]` table. Without it, no search sends anything anywhere.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde_inline_default::serde_inline_default;

use super::engines::{ModelSettings, Protocol, duration};

const LONGEST_WAIT: Duration = Duration::from_secs(600);

#[serde_inline_default]
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MeaningSettings {
    /// A name under `[engines]`, whose model gives embeddings.
    pub engine: String,
    /// For all the calls of one search.
    #[serde_inline_default(Duration::from_secs(3))]
    #[serde(deserialize_with = "duration")]
    pub wait: Duration,
    /// Whether a hook may send each request that the user types.
    #[serde(default)]
    pub hooks: bool,
    /// Some models are trained to be told which kind of text they are given.
    #[serde(default)]
    pub query_prefix: String,
    #[serde(default)]
    pub passage_prefix: String,
}

impl MeaningSettings {
    pub fn check<'a>(
        &self,
        engines: &BTreeMap<String, ModelSettings>,
        mut summarisers: impl Iterator<Item = &'a String>,
    ) -> Result<(), String> {
        let name = &self.engine;
        match engines.get(name).map(|engine| engine.kind) {
            None => Err(format!("there is no [engines.{name}]; add one whose `model` gives embeddings")),
            Some(Protocol::Anthropic | Protocol::Command) => {
                Err(format!("engine {name:?} gives no embeddings; name one whose `kind` is \"ollama\" or \"openai\""))
            }
            _ if summarisers.any(|other| other == name) => Err(format!(
                "engine {name:?} writes summaries; add another [engines.NAME] whose `model` gives embeddings"
            )),
            _ if self.wait.is_zero() || self.wait > LONGEST_WAIT => {
                Err("`wait` must be more than zero and at most 10 minutes".into())
            }
            _ => Ok(()),
        }
    }

    /// Changes with whatever gives a passage another vector. The same model at another address gives the same.
    pub fn fingerprint(&self, engine: &ModelSettings) -> u64 {
        super::fingerprint::of(&(&engine.model, &engine.extra_body, &self.passage_prefix))
    }
}
