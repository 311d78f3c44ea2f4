//! Ollama's own API. Unlike its OpenAI-compatible one, it takes the window's size and can refuse to truncate.

use serde_json::{Value, json};

use super::call::{Request, ending, tokens};
use super::fault::Fault;
use super::http::WireFormat;
use crate::config::engines::ModelSettings;
use crate::summarise::model::reply::Reply;
use crate::transcript::Json;

const TEMPERATURE: f64 = 0.2;

pub struct Ollama;

impl WireFormat for Ollama {
    fn path(&self, base: &str) -> String {
        format!("{}/api/chat", base.trim_end_matches("/chat").trim_end_matches("/api").trim_end_matches("/v1"))
    }

    fn body(&self, settings: &ModelSettings, request: &Request) -> Value {
        json!({
            "model": settings.model,
            "messages": request.as_chat(),
            "stream": false,
            "think": false,
            // By default an input that is too long loses its start, the instructions, and the call succeeds.
            "truncate": false,
            "shift": false,
            "options": {"num_ctx": settings.context_tokens(), "num_predict": request.max_tokens, "temperature": TEMPERATURE},
        })
    }

    fn reply(&self, body: Json) -> Option<Result<Reply, Fault>> {
        let text = body.get("message").get("content").as_text()?.into_owned();
        let (input_tokens, output_tokens) = (tokens(body, &["prompt_eval_count"]), tokens(body, &["eval_count"]));
        Some(Ok(Reply { text, ending: ending(body.get("done_reason")), input_tokens, output_tokens }))
    }
}
