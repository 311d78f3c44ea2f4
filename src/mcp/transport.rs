//! Messages over standard input and output. rmcp's own reader passes over a line that it cannot parse, which leaves the
//! caller waiting for ever.

use std::io::{self, BufRead, Read};

use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::{AsyncRwTransport, DEFAULT_MAX_LINE_LENGTH};
use rmcp::{ErrorData, RoleServer};
use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::text::decode;
use crate::text::display::clipped;

const LONGEST_ERROR: usize = 300;

/// A message, or the error that answers a line which holds none.
type Line = Result<ClientJsonRpcMessage, ServerJsonRpcMessage>;

pub struct Stdio {
    lines: mpsc::Receiver<Line>,
    output: AsyncRwTransport<RoleServer, tokio::io::Empty, tokio::io::Stdout>,
    /// An error on its way out. It is kept here because `receive` can be cancelled.
    answering: Option<JoinHandle<io::Result<()>>>,
}

impl Stdio {
    pub fn open() -> io::Result<Self> {
        let (sender, lines) = mpsc::channel(1);
        std::thread::Builder::new().spawn(move || {
            let mut input = io::stdin().lock();
            std::iter::from_fn(|| next_line(&mut input))
                .filter_map(|line| parse(&line))
                .all(|line| sender.blocking_send(line).is_ok())
        })?;
        Ok(Self { lines, output: AsyncRwTransport::new(tokio::io::empty(), tokio::io::stdout()), answering: None })
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.output.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(answering) = &mut self.answering {
                let sent = answering.await;
                self.answering = None;
                sent.ok()?.ok()?;
            }
            match self.lines.recv().await? {
                Ok(message) => return Some(message),
                Err(answer) => self.answering = Some(tokio::spawn(self.output.send(answer))),
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.close().await
    }
}

/// An error may quote all that it was sent.
pub fn brief(error: &impl ToString) -> String {
    clipped(&error.to_string(), LONGEST_ERROR)
}

/// Of a line that is too long, only enough to show it.
fn next_line(input: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    input.take(DEFAULT_MAX_LINE_LENGTH as u64 + 1).read_until(b'\n', &mut line).ok().filter(|&bytes| bytes > 0)?;
    if line.pop_if(|last| *last == b'\n').is_none() && line.len() > DEFAULT_MAX_LINE_LENGTH {
        input.skip_until(b'\n').ok()?;
    }
    Some(line)
}

/// `None` for a blank line or a faulty notification, which get no answer.
fn parse(line: &[u8]) -> Option<Line> {
    let text = &line[decode::mark_length(line)..];
    let parsed = (line.len() <= DEFAULT_MAX_LINE_LENGTH).then(|| serde_json::from_slice(text));
    let error = match parsed {
        Some(Ok(message)) => return Some(Ok(message)),
        Some(Err(_)) if text.trim_ascii().is_empty() => return None,
        Some(Err(error)) if error.is_data() => {
            if Envelope::of(text).is_notification() {
                return None;
            }
            ErrorData::invalid_request(
                "that is not a JSON-RPC 2.0 request; check `jsonrpc`, `method` and `params`",
                None,
            )
        }
        Some(Err(error)) => {
            let cause = brief(&error);
            let remedy = "send one JSON object a line, in UTF-8, with no half of a surrogate pair";
            ErrorData::parse_error(format!("the line cannot be read ({cause}); {remedy}"), None)
        }
        None => ErrorData::invalid_request("the line is over 16 MiB; send a shorter one", None),
    };
    Some(Err(ServerJsonRpcMessage::error(error, Envelope::of(text).id)))
}

/// What can be read of a message up to its first fault. A value that is skipped may hold lone surrogates and any bytes.
#[derive(Default)]
struct Envelope {
    id: Option<RequestId>,
    has_id: bool,
    has_method: bool,
}

impl Envelope {
    fn of(line: &[u8]) -> Self {
        let mut envelope = Self::default();
        let _ = serde_json::Deserializer::from_slice(line).deserialize_map(&mut envelope);
        envelope
    }

    fn is_notification(&self) -> bool {
        self.has_method && !self.has_id
    }
}

impl<'de> Visitor<'de> for &mut Envelope {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(name) = fields.next_key::<String>()? {
            self.has_method |= name == "method";
            self.has_id |= name == "id";
            match name.as_str() {
                "id" => self.id = fields.next_value()?,
                _ => _ = fields.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}
