//! What a host tells its hook. Claude Code, Codex and Gemini share the fields, and differ in some events' names.

use std::io::{self, Read};
use std::path::PathBuf;

use crate::text::decode::mark_length;
use crate::transcript::Json;

const LARGEST_EVENT: usize = 32 << 20;
/// Of each end of a long request. What lies between is a pasted log or file, and would be slow to search for.
const REQUEST_END_BYTES: usize = 4000;

#[derive(Debug, PartialEq, Eq)]
pub enum Happening {
    /// A conversation begins, or goes on with or without what was said in it so far.
    Start {
        keeps_history: bool,
    },
    Request(String),
    Compaction,
    Other,
}

#[derive(Debug)]
pub struct Event {
    pub name: String,
    pub happening: Happening,
    pub folder: Option<PathBuf>,
    pub transcript: Option<PathBuf>,
    /// Any text at all. A sub-agent has a history of its own, and so another name.
    pub conversation: Option<String>,
}

/// One JSON object. It does not wait for the stream to close.
pub fn receive(mut input: impl Read) -> Result<Vec<u8>, String> {
    let (mut bytes, mut chunk) = (Vec::new(), vec![0; 1 << 16]);
    while bytes.len() <= LARGEST_EVENT {
        let count = match input.read(&mut chunk) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            read => read.map_err(|error| format!("its input cannot be read: {error}"))?,
        };
        bytes.extend(&chunk[..count]);
        if count == 0 || chunk[..count].trim_ascii_end().ends_with(b"}") {
            let event = &bytes[mark_length(&bytes)..];
            match Json::parse(event) {
                Ok(_) => return Ok(event.to_vec()),
                Err(error) if error.is_eof() && count > 0 => {}
                Err(error) => return Err(format!("its input is not JSON ({error}); a host sends the event there")),
            }
        }
    }
    // A host reports a write that fails.
    let _ = io::copy(&mut input, &mut io::sink());
    Err("the event is over 32 MiB".to_owned())
}

impl Event {
    /// `bytes` came from `receive`.
    pub fn of(bytes: &[u8]) -> Result<Self, String> {
        let keys =
            ["hook_event_name", "source", "trigger", "prompt", "cwd", "transcript_path", "session_id", "agent_id"];
        let [name, source, trigger, prompt, folder, transcript, session, agent] =
            Json::parsed_before(bytes.trim_ascii()).pick(keys);
        let happening = match name.tag() {
            "" => return Err("its input has no hook_event_name; a host sends the event there".to_owned()),
            "SessionStart" => Happening::Start { keeps_history: !matches!(source.tag(), "clear" | "compact") },
            "UserPromptSubmit" | "BeforeAgent" => Happening::Request(ends_of(&prompt.text())),
            "PreCompact" | "PostCompact" => Happening::Compaction,
            // Gemini sends this before every turn, and only then decides whether to compress.
            "PreCompress" if trigger.tag() == "manual" => Happening::Compaction,
            _ => Happening::Other,
        };
        let text = |field: Json| Some(field.text().into_owned()).filter(|text| !text.is_empty());
        Ok(Self {
            name: name.tag().to_owned(),
            happening,
            folder: text(folder).map(PathBuf::from),
            transcript: text(transcript).map(PathBuf::from),
            conversation: text(session).map(|session| format!("{session}\0{}", agent.text())),
        })
    }
}

fn ends_of(request: &str) -> String {
    if request.len() <= 2 * REQUEST_END_BYTES {
        return request.to_owned();
    }
    let (head, tail) = (REQUEST_END_BYTES, request.len() - REQUEST_END_BYTES);
    format!("{}\n{}", &request[..request.floor_char_boundary(head)], &request[request.ceil_char_boundary(tail)..])
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives a few bytes at a time, and fails where a stream that is left open would block.
    struct Trickle<'a>(&'a [u8], fastrand::Rng);

    impl Read for Trickle<'_> {
        fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
            assert!(!self.0.is_empty(), "read on after the event");
            self.0.read(&mut into[..self.1.usize(1..9)])
        }
    }

    #[test]
    fn an_event_is_whole_however_it_arrives() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let prompt: String =
                (0..random.usize(..40)).flat_map(|_| random.choice(['}', '{', '"', '\\', ' ', '\n', '😀'])).collect();
            let sent = serde_json::json!({ "extra": {}, "hook_event_name": "BeforeAgent", "prompt": prompt });
            let sent = format!("{}{sent:#}", if random.bool() { "\u{feff}" } else { "" });
            let received = receive(Trickle(sent.as_bytes(), random.fork())).unwrap();
            assert_eq!(Event::of(&received).unwrap().happening, Happening::Request(prompt));
        }
    }

    #[test]
    fn a_long_request_keeps_both_ends() {
        let kept = ends_of(&format!("first{}last", "é😀".repeat(9000)));
        assert!(kept.starts_with("first") && kept.ends_with("last") && kept.len() <= 2 * REQUEST_END_BYTES + 1);
    }
}
