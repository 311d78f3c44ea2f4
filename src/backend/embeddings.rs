//! Asking for the vectors of some texts: Ollama's `/api/embed`, or an OpenAI-compatible `/embeddings`.

use serde_json::{Value, json};

use crate::config::engines::{ModelSettings, Protocol};
use crate::search::Vector;
use crate::transcript::Json;

/// From the path of the configured address, which has no final slash.
pub fn path(kind: Protocol, base: &str) -> String {
    let base = base.trim_end_matches("/embeddings");
    match kind {
        Protocol::Ollama => {
            format!("{}/api/embed", base.trim_end_matches("/embed").trim_end_matches("/api").trim_end_matches("/v1"))
        }
        _ => format!("{}/embeddings", if base.is_empty() { "/v1" } else { base }),
    }
}

pub fn body(settings: &ModelSettings, texts: &[String]) -> Value {
    match settings.kind {
        Protocol::Ollama => json!({"model": settings.model, "input": texts, "truncate": true}),
        _ => json!({"model": settings.model, "input": texts, "encoding_format": "float"}),
    }
}

/// `None` unless there is one vector for each of `count` texts, all of one length.
pub fn vectors(body: Json, count: usize) -> Option<Vec<Vector>> {
    let [in_order, numbered] = body.pick(["embeddings", "data"]);
    let mut listed: Vec<_> = in_order.items().map(|list| (None, list)).take(count + 1).collect();
    // A service may give these in any order. Some number none of them, or leave out a zero.
    let numbered = numbered.items().take(count + 1).map(|item| item.pick(["index", "embedding"]));
    listed.extend(numbered.map(|[index, list]| (index.as_u64(), list)));
    listed.sort_by_key(|&(index, _)| index);
    let vector = |(_, list): &(_, Json)| Vector::new(&serde_json::from_slice::<Vec<f32>>(list.bytes()).ok()?);
    let vectors: Vec<Vector> = listed.iter().map(vector).collect::<Option<_>>()?;
    let is_even = vectors.windows(2).all(|pair| pair[0].dimensions() == pair[1].dimensions());
    (vectors.len() == count && is_even).then_some(vectors)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_may_be_given_with_or_without_its_path() {
        for base in ["", "/api", "/v1", "/api/embed", "/api/embeddings"] {
            assert_eq!(path(Protocol::Ollama, base), "/api/embed");
        }
        for base in ["", "/v1", "/v1/embeddings"] {
            assert_eq!(path(Protocol::OpenAi, base), "/v1/embeddings");
        }
        assert_eq!(path(Protocol::OpenAi, "/v1beta/openai"), "/v1beta/openai/embeddings");
    }
}
