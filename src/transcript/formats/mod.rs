//! The formats: how each is recognised and read, and how it records a summary.

mod anthropic;
pub(super) mod claude_code;
mod codex;
mod gemini;
mod gemini_log;
mod openai;
mod pydantic_ai;

use std::fmt;
use std::str::FromStr;

use super::json::{self, Json};
use super::reading::{Author, PartKind};
use super::record::{Compaction, Read, Record};

/// A way of storing a conversation. It parses from, and displays as, the name that `--format` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `openai`: chat messages or Responses items, as a bare list or in a request body.
    OpenAi,
    /// `anthropic`: messages, as a bare list or in a request body.
    Anthropic,
    /// `pydantic-ai`: what `all_messages_json()` returns.
    PydanticAi,
    /// `claude-code`: a session's JSONL file.
    ClaudeCode,
    /// `codex`: a rollout's JSONL file.
    Codex,
    /// `gemini`: a chat file of Gemini CLI, in JSONL or the older JSON.
    Gemini,
}

/// Text that names no [`Format`].
#[derive(Debug, thiserror::Error)]
#[error("the formats are openai, anthropic, pydantic-ai, claude-code, codex and gemini")]
#[non_exhaustive]
pub struct FormatError;

struct Dialect {
    name: &'static str,
    /// Whether no other format has a record like this.
    recognises: fn(Json) -> bool,
    read: Read,
}

/// What the records suggest.
#[derive(Clone, Copy)]
pub(super) struct Detected {
    pub format: Format,
    /// Not so for a chat without tools, which is the same in both providers' formats.
    certain: bool,
}

impl Detected {
    pub fn rules_out(self, named: Format) -> bool {
        named != self.format && (self.certain || named != Format::Anthropic)
    }
}

impl Format {
    const ALL: [Self; 6] =
        [Self::ClaudeCode, Self::Codex, Self::Gemini, Self::PydanticAi, Self::Anthropic, Self::OpenAi];

    fn dialect(self) -> Dialect {
        let dialect = |name, recognises: fn(Json) -> bool, read: Read| Dialect { name, recognises, read };
        match self {
            Self::OpenAi => dialect("openai", openai::recognises, openai::read),
            Self::Anthropic => dialect("anthropic", anthropic::recognises, anthropic::read),
            Self::PydanticAi => dialect("pydantic-ai", pydantic_ai::recognises, pydantic_ai::read),
            Self::ClaudeCode => dialect("claude-code", claude_code::recognises, claude_code::read),
            Self::Codex => dialect("codex", codex::recognises, codex::read),
            Self::Gemini => dialect("gemini", gemini::recognises, gemini::read),
        }
    }

    /// A host's own log. Its records are never dropped for a summary: the host is told where to start instead.
    pub(super) fn is_log(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::Codex)
    }

    pub(super) fn detect<'a>(records: impl Iterator<Item = Json<'a>>, body: Json) -> Option<Detected> {
        if gemini::recognises(body) {
            return Some(Detected { format: Self::Gemini, certain: true });
        }
        let mut has_roles = false;
        for record in records {
            if let Some(format) = Self::ALL.into_iter().find(|format| (format.dialect().recognises)(record)) {
                return Some(Detected { format, certain: true });
            }
            has_roles |= matches!(record.get("role").tag(), "system" | "developer" | "user" | "assistant");
        }
        let certain = body.get("system").is_set();
        (has_roles || certain)
            .then_some(Detected { format: if certain { Self::Anthropic } else { Self::OpenAi }, certain })
    }

    pub(super) fn reader(self) -> Read {
        self.dialect().read
    }

    /// The records that the input's lines or items come to.
    pub(super) fn play(self, records: Vec<Record<'_>>) -> Vec<Record<'_>> {
        if self == Self::Gemini { gemini_log::play(records) } else { records }
    }

    /// The counts in a record by whose sum the host decides when to compact. It may hold several such sums.
    pub(super) fn usage<'r>(self, record: &'r Record) -> Vec<Vec<Json<'r>>> {
        match self {
            Self::ClaudeCode => claude_code::usage(record),
            Self::Codex => codex::usage(record),
            _ => Vec::new(),
        }
    }

    pub(super) fn mark_live(self, records: &mut [Record]) {
        match self {
            Self::ClaudeCode => claude_code::mark_live(records),
            Self::Codex => codex::mark_live(records),
            _ => {}
        }
    }

    /// Whether the host sends older messages too, which are in another file.
    pub(super) fn begins_elsewhere(self, records: &[Record]) -> bool {
        self == Self::Codex && codex::begins_elsewhere(records)
    }

    /// The list in a record that holds its thinking blocks.
    pub(super) fn blocks(self, record: Json<'_>) -> Json<'_> {
        match self {
            Self::ClaudeCode => claude_code::blocks(record),
            Self::PydanticAi => record.get("parts"),
            _ => record.get("content"),
        }
    }

    /// Whether a record is still sent once a summary has been put after it.
    pub(super) fn outlasts_summary(self, record: &Record) -> bool {
        match self {
            Self::ClaudeCode => false,
            Self::Codex => record.reading.has(PartKind::Instructions),
            _ => !record.live || matches!(record.reading.author, Author::System | Author::None),
        }
    }

    /// The records that hold a summary.
    pub(super) fn summary_records(self, compaction: Compaction, text: &str) -> Vec<Vec<u8>> {
        let text = json::quoted(text);
        match self {
            Self::OpenAi | Self::Anthropic => vec![anthropic::user_message(&text)],
            Self::PydanticAi => vec![pydantic_ai::summary_record(compaction, &text)],
            Self::ClaudeCode => claude_code::summary_records(compaction, &text),
            Self::Codex => vec![codex::summary_record(compaction, &text)],
            Self::Gemini => vec![gemini::summary_record(compaction, &text)],
        }
    }

    /// Makes the records from `tail` on follow the summary that has been put before them.
    pub(super) fn join_tail(self, records: &mut [Record], tail: usize) {
        match self {
            Self::ClaudeCode => claude_code::join_tail(records, tail),
            Self::Codex => codex::renumber(&mut records[tail..]),
            _ => {}
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.dialect().name)
    }
}

impl FromStr for Format {
    type Err = FormatError;

    fn from_str(text: &str) -> Result<Self, FormatError> {
        let name = text.replace('_', "-");
        Self::ALL.into_iter().find(|format| format.dialect().name.eq_ignore_ascii_case(&name)).ok_or(FormatError)
    }
}
