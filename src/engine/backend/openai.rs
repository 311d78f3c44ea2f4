//! OpenAI's chat completions, which OpenRouter, llama-server, vLLM and many others speak too.

use std::cell::Cell;

use serde_json::{Value, json};

use super::http::Format;
use super::{Ending, Fault, Reply, Request, tokens};
use crate::config::engines::ModelSettings;

const OLD_LIMIT: &str = "max_tokens";
const NEW_LIMIT: &str = "max_completion_tokens";

pub struct OpenAi {
    /// OpenAI's reasoning models refuse the old name, and some other servers silently ignore the new one.
    limit: Cell<&'static str>,
}

impl OpenAi {
    pub fn new(settings: &ModelSettings) -> Self {
        Self { limit: Cell::new(if settings.is_first_party() { NEW_LIMIT } else { OLD_LIMIT }) }
    }
}

impl Format for OpenAi {
    fn path(&self, base: &str) -> String {
        let base = if base.is_empty() { "/v1" } else { base.trim_end_matches("/chat/completions") };
        format!("{base}/chat/completions")
    }

    fn body(&self, settings: &ModelSettings, request: &Request) -> Value {
        json!({
            "model": settings.model,
            "messages": request.as_chat(),
            self.limit.get(): request.max_tokens,
        })
    }

    fn reply(&self, body: &Value) -> Option<Result<Reply, Fault>> {
        let choice = body["choices"].as_array()?.first().unwrap_or(&Value::Null);
        let message = &choice["message"];
        let ending = match choice["finish_reason"].as_str() {
            _ if message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty()) => Ending::Refused,
            Some("stop") => Ending::Normal,
            Some("length") => Ending::CutOff,
            Some("content_filter") => Ending::Refused,
            other => Ending::Other(other.unwrap_or("none").to_owned()),
        };
        let text = match &message["content"] {
            Value::Array(parts) => super::anthropic::text_of(parts),
            content => content.as_str().unwrap_or_default().to_owned(),
        };
        let usage = &body["usage"];
        let (input_tokens, output_tokens) = (tokens(usage, &["prompt_tokens"]), tokens(usage, &["completion_tokens"]));
        Some(Ok(Reply { text, ending, input_tokens, output_tokens }))
    }

    fn adapt(&self, error: &str) -> bool {
        let unsupported = ["unsupported", "Unsupported", "not supported"].iter().any(|word| error.contains(word));
        unsupported && error.contains(NEW_LIMIT) && self.limit.replace(NEW_LIMIT) == OLD_LIMIT
    }
}
