//! A model service on loopback, in any of the three wire formats.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wire {
    OpenAi,
    Anthropic,
    Ollama,
}

impl Wire {
    pub const ALL: [Self; 3] = [Self::OpenAi, Self::Anthropic, Self::Ollama];

    /// Its `kind`, the path of a call, and its words for a reply that ended normally and one that was cut off.
    fn names(self) -> [&'static str; 4] {
        match self {
            Self::OpenAi => ["openai", "/v1/chat/completions", "stop", "length"],
            Self::Anthropic => ["anthropic", "/v1/messages", "end_turn", "max_tokens"],
            Self::Ollama => ["ollama", "/api/chat", "stop", "length"],
        }
    }

    /// Every reply reports 100 tokens in and 10 out.
    fn reply(self, text: &str, reason: &str) -> Value {
        match self {
            Self::OpenAi => json!({
                "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": reason}],
                "usage": {"prompt_tokens": 100, "completion_tokens": 10},
            }),
            Self::Anthropic => json!({
                "type": "message",
                "content": [{"type": "thinking", "thinking": "- A thought."}, {"type": "text", "text": text}],
                "stop_reason": reason,
                "usage": {"input_tokens": 60, "cache_read_input_tokens": 40, "cache_creation_input_tokens": null, "output_tokens": 10},
            }),
            Self::Ollama => json!({
                "message": {"role": "assistant", "content": text},
                "done": true,
                "done_reason": reason,
                "prompt_eval_count": 100,
                "eval_count": 10,
            }),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Call {
    /// From 1.
    pub number: usize,
    pub time: Instant,
    /// By name, in small letters.
    pub headers: HashMap<String, String>,
    /// Null when Ollama is asked for its list of models.
    pub body: Value,
}

impl Call {
    pub fn instructions(&self) -> &str {
        self.body["system"][0]["text"].as_str().or(self.body["messages"][0]["content"].as_str()).unwrap()
    }

    /// The user's message: the fenced text and the ceiling.
    pub fn input(&self) -> &str {
        self.body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
    }

    pub fn entries(&self) -> &str {
        let (_, tagged) = self.input().split_once("<entries-").unwrap();
        tagged.split_once('\n').unwrap().1.rsplit_once("</entries-").unwrap().0
    }

    pub fn ceiling(&self) -> usize {
        self.input().rsplit_once(" bytes").unwrap().0.rsplit(' ').next().unwrap().parse().unwrap()
    }

    pub fn output_limit(&self) -> usize {
        let places = ["/max_tokens", "/max_completion_tokens", "/options/num_predict"];
        places.iter().find_map(|place| self.body.pointer(place)?.as_u64()).unwrap() as usize
    }

    /// What an obedient model would say: the first few lines of prose, each after `Noted: `.
    pub fn faithful(&self) -> Answer {
        let prose = self.entries().lines().filter(|line| line.len() > 30 && !line.starts_with('#'));
        Answer::Text(
            prose.take(3).map(|line| format!("- Noted: {}\n", line.trim_start_matches(['-', '*', ' ']))).collect(),
        )
    }
}

#[derive(Clone, Debug)]
pub enum Answer {
    Text(String),
    CutOff(String),
    /// A status, header lines without their ends, and a body.
    Http(u16, Vec<String>, String),
    /// Holds the connection until the client gives up.
    Silence,
    HangUp,
}

impl Answer {
    pub fn json(status: u16, body: Value) -> Self {
        Self::Http(status, Vec::new(), body.to_string())
    }
}

pub struct MockModel {
    wire: Wire,
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl MockModel {
    pub fn start(wire: Wire, answer: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> Self {
        Self::start_with(wire, None, answer)
    }

    /// Over HTTPS. Also returns its certificate, which is its own authority.
    pub fn start_secure(wire: Wire, answer: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> (Self, String) {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let (chain, key) = (vec![made.cert.der().clone()], made.signing_key.serialize_der().try_into().unwrap());
        let tls = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        let tls = tls
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .unwrap();
        (Self::start_with(wire, Some(Arc::new(tls)), answer), made.cert.pem())
    }

    fn start_with(
        wire: Wire,
        tls: Option<Arc<ServerConfig>>,
        answer: impl Fn(&Call) -> Answer + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let model = Self { wire, url: format!("{scheme}://{}", listener.local_addr().unwrap()), calls: Arc::default() };
        let (calls, answer) = (model.calls.clone(), Arc::new(answer));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (calls, answer) = (calls.clone(), answer.clone());
                let session = tls.clone().map(|tls| ServerConnection::new(tls).unwrap());
                thread::spawn(move || match session {
                    Some(session) => serve(StreamOwned::new(session, stream), wire, &calls, &*answer),
                    None => serve(stream, wire, &calls, &*answer),
                });
            }
        });
        model
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }

    /// An `[engines.mock]` table. More of its keys may follow.
    pub fn table(&self) -> String {
        format!("[engines.mock]\nkind = \"{}\"\nurl = \"{}\"\nmodel = \"small\"\n", self.wire.names()[0], self.url)
    }
}

fn serve(
    stream: impl Read + Write,
    wire: Wire,
    calls: &Mutex<Vec<Call>>,
    answer: &dyn Fn(&Call) -> Answer,
) -> io::Result<()> {
    let [_, path, normal, cut_off] = wire.names();
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    if head.is_empty() {
        return Ok(());
    }
    let fields = head.iter().filter_map(|line| line.split_once(": "));
    let headers: HashMap<_, _> = fields.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let call = {
        let mut calls = calls.lock().unwrap();
        let call = Call {
            number: calls.len() + 1,
            time: Instant::now(),
            headers,
            body: serde_json::from_slice(&body).unwrap_or_default(),
        };
        calls.push(call.clone());
        call
    };
    let for_embeddings = if wire == Wire::Ollama { "/api/embed" } else { "/v1/embeddings" };
    let path = if call.body["input"].is_array() { for_embeddings } else { path };
    let (status, lines, body) = match answer(&call) {
        _ if head[0] != format!("POST {path} HTTP/1.1") && head[0] != "GET /api/tags HTTP/1.1" => {
            (404, Vec::new(), "404 page not found".to_owned())
        }
        Answer::Text(text) => (200, Vec::new(), wire.reply(&text, normal).to_string()),
        Answer::CutOff(text) => (200, Vec::new(), wire.reply(&text, cut_off).to_string()),
        Answer::Http(status, lines, body) => (status, lines, body),
        Answer::Silence => return reader.read_to_end(&mut Vec::new()).map(drop),
        Answer::HangUp => return Ok(()),
    };
    let lines: String = lines.iter().map(|line| format!("{line}\r\n")).collect();
    let length = body.len();
    reader.get_mut().write_all(
        format!("HTTP/1.1 {status} Mock\r\nConnection: close\r\nContent-Length: {length}\r\n{lines}\r\n{body}")
            .as_bytes(),
    )
}
