//! Anthropic's Messages API.

use reqwest::RequestBuilder;
use reqwest::header::HeaderValue;
use serde_json::{Value, json};

use super::call::{Request, tokens};
use super::fault::Fault;
use super::http::WireFormat;
use crate::config::engines::ModelSettings;
use crate::summarise::model::reply::{Ending, Reply};
use crate::transcript::Json;

/// The version that gateways and compatible servers know too. We use nothing that a later one added.
const VERSION: &str = "2023-06-01";

pub struct Anthropic;

impl WireFormat for Anthropic {
    fn path(&self, base: &str) -> String {
        format!("{}/v1/messages", base.trim_end_matches("/messages").trim_end_matches("/v1"))
    }

    fn body(&self, settings: &ModelSettings, request: &Request) -> Value {
        json!({
            "model": settings.model,
            "max_tokens": request.max_tokens,
            "system": [{"type": "text", "text": request.instructions, "cache_control": {"type": "ephemeral"}}],
            "messages": [{"role": "user", "content": request.input}],
        })
    }

    fn reply(&self, body: Json) -> Option<Result<Reply, Fault>> {
        let [content, stop_reason, usage] = body.pick(["content", "stop_reason", "usage"]);
        content.is_array().then(|| match stop_reason.as_text().as_deref() {
            Some("model_context_window_exceeded") => Err(Fault::Overflow),
            reason => Ok(reply(text_of(content), reason.unwrap_or("none"), usage)),
        })
    }

    fn headers(&self, call: RequestBuilder, key: Option<&str>) -> RequestBuilder {
        let call = call.header("anthropic-version", VERSION);
        let Some(mut key) = key.and_then(|key| HeaderValue::from_str(key).ok()) else { return call };
        // So that debugging output leaves it out.
        key.set_sensitive(true);
        call.header("x-api-key", key)
    }
}

/// The text blocks joined, without thinking, tool or unknown ones.
pub fn text_of(blocks: Json) -> String {
    blocks.items().filter(|block| block.get("type").tag() == "text").map(|block| block.get("text").text()).collect()
}

pub fn reply(text: String, stop_reason: &str, usage: Json) -> Reply {
    let ending = match stop_reason {
        "end_turn" => Ending::Normal,
        "max_tokens" => Ending::CutOff,
        "refusal" => Ending::Refused,
        other => Ending::Other(other.to_owned()),
    };
    let input_tokens = tokens(usage, &["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"]);
    Reply { text, ending, input_tokens, output_tokens: tokens(usage, &["output_tokens"]) }
}
