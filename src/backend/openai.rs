//! OpenAI's chat completions, which OpenRouter, llama-server, vLLM and many others speak too.

use std::cell::Cell;

use serde_json::{Value, json};

use super::call::{Request, ending, tokens};
use super::fault::Fault;
use super::http::WireFormat;
use crate::config::engines::ModelSettings;
use crate::summarise::model::reply::{Ending, Reply};
use crate::text::words::list;
use crate::transcript::Json;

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

impl WireFormat for OpenAi {
    fn path(&self, base: &str) -> String {
        let base = if base.is_empty() { "/v1" } else { base.trim_end_matches("/chat/completions") };
        format!("{base}/chat/completions")
    }

    fn body(&self, settings: &ModelSettings, request: &Request) -> Value {
        let mut body = json!({
            "model": settings.model,
            "messages": request.as_chat(),
            self.limit.get(): request.max_tokens,
        });
        // A project may keep every call unless told not to. Other servers may refuse the field.
        if settings.is_first_party() {
            body["store"] = false.into();
        }
        body
    }

    fn reply(&self, body: Json) -> Option<Result<Reply, Fault>> {
        let [choices, usage] = body.pick(["choices", "usage"]);
        let [message, finish_reason] = choices.is_array().then(|| choices.first())?.pick(["message", "finish_reason"]);
        let [content, refusal] = message.pick(["content", "refusal"]);
        let is_refused = !refusal.escaped().is_empty() || finish_reason.text() == "content_filter";
        let ending = if is_refused { Ending::Refused } else { ending(finish_reason) };
        let text = if content.is_array() { super::anthropic::text_of(content) } else { content.text().into_owned() };
        let (input_tokens, output_tokens) = (tokens(usage, &["prompt_tokens"]), tokens(usage, &["completion_tokens"]));
        Some(Ok(Reply { text, ending, input_tokens, output_tokens }))
    }

    fn adapt(&self, error: &str) -> bool {
        let unsupported = list!("error-unsupported").items().iter().any(|word| error.contains(word));
        unsupported && error.contains(NEW_LIMIT) && self.limit.replace(NEW_LIMIT) == OLD_LIMIT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_openai_itself_is_told_to_store_nothing() {
        for (url, store) in [("", json!(false)), ("url = 'http://127.0.0.1:1'", Value::Null)] {
            let settings = toml::from_str(&format!("kind = 'openai'\nmodel = 'm'\n{url}")).unwrap();
            let request = Request { instructions: "", input: String::new(), max_tokens: 1 };
            assert_eq!(OpenAi::new(&settings).body(&settings, &request)["store"], store);
        }
    }
}
