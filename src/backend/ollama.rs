//! Ollama's own API. Unlike its OpenAI-compatible one, it takes the window's size and can refuse to truncate.

use std::cmp::Reverse;
use std::time::Duration;

use reqwest::Url;
use serde_json::{Value, json};

use super::call::{Request, ending, tokens};
use super::fault::Fault;
use super::http::{self, WireFormat};
use crate::config::engines::ModelSettings;
use crate::summarise::model::reply::Reply;
use crate::transcript::Json;

const TEMPERATURE: f64 = 0.2;
const USUAL_PORT: u16 = 11434;
const LISTING_TIMEOUT: Duration = Duration::from_secs(2);

/// The server that a value of `OLLAMA_HOST` names, in which the scheme, the host and the port may each be missing.
pub fn address(host: &str) -> Option<Url> {
    let host = host.trim().trim_matches(['"', '\'']);
    let mut url = if host.contains("://") {
        Url::parse(host).ok()?
    } else {
        let (authority, path) = host.split_at(host.find('/').unwrap_or(host.len()));
        let local = if authority.is_empty() || authority.starts_with(':') { "127.0.0.1" } else { "" };
        let has_port = authority.rsplit_once(':').is_some_and(|(_, port)| !port.ends_with(']'));
        let port = if has_port { String::new() } else { format!(":{USUAL_PORT}") };
        Url::parse(&format!("http://{local}{authority}{port}{path}")).ok()?
    };
    // That is where a server listens, not where to call it.
    if matches!(url.host_str(), Some("0.0.0.0" | "[::]")) {
        url.set_host(Some("127.0.0.1")).ok()?;
    }
    Some(url)
}

/// The models that a server runs itself and that write text, largest first. It passes a cloud model's calls on.
pub fn own_models(server: &Url) -> Vec<String> {
    let mut url = server.clone();
    url.set_path(&format!("{}/api/tags", server.path().trim_end_matches('/')));
    let body = http::get(url, LISTING_TIMEOUT).unwrap_or_default();
    let usable = |model: Json| {
        let [name, size, remote_host, details] = model.pick(["name", "size", "remote_host", "details"]);
        let name = name.as_text()?.into_owned();
        let is_remote = !remote_host.text().is_empty() || name.ends_with("cloud");
        let only_embeds = name.contains("embed") || details.get("family").text().contains("bert");
        (!is_remote && !only_embeds).then(|| (Reverse(size.as_u64()), name))
    };
    let mut models: Vec<_> = Json::parse(&body).unwrap_or_default().get("models").items().filter_map(usable).collect();
    models.sort();
    models.into_iter().map(|(_, name)| name).collect()
}

pub(super) struct Ollama;

impl WireFormat for Ollama {
    fn path(&self, base: &str) -> String {
        format!("{}/api/chat", base.trim_end_matches("/chat").trim_end_matches("/api").trim_end_matches("/v1"))
    }

    fn body(&self, settings: &ModelSettings, request: &Request) -> Value {
        json!({
            "model": settings.model,
            "messages": request.as_chat(),
            "stream": false,
            "think": if settings.always_reasons() { json!("low") } else { json!(false) },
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_host_leaves_out_is_filled_in() {
        for (host, url) in [
            ("", "http://127.0.0.1:11434/"),
            ("0.0.0.0", "http://127.0.0.1:11434/"),
            (":8000", "http://127.0.0.1:8000/"),
            ("[::1]", "http://[::1]:11434/"),
            ("gpu.example:80/llm", "http://gpu.example/llm"),
            ("https://gpu.example", "https://gpu.example/"),
        ] {
            assert_eq!(address(host).unwrap().as_str(), url);
        }
        assert_eq!(address("two words"), None);
    }
}
