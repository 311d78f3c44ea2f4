//! A host's session under a new id, and what the host needs in order to find it.

use std::ffi::OsStr;
use std::ops::Range;
use std::path::Path;

use jiff::Timestamp;

use super::error::Error;
use super::formats::Format;
use super::framing::Framing;
use super::json::Json;

/// The formats whose sessions a host resumes by id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resumable {
    ClaudeCode,
    Codex,
    Gemini,
}

impl Resumable {
    pub fn of(format: Format) -> Option<Self> {
        match format {
            Format::ClaudeCode => Some(Self::ClaudeCode),
            Format::Codex => Some(Self::Codex),
            Format::Gemini => Some(Self::Gemini),
            _ => None,
        }
    }

    /// Without the id that follows it.
    pub fn command(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude --resume",
            Self::Codex => "codex resume",
            Self::Gemini => "gemini --resume",
        }
    }

    /// Where the host looks for sessions, in words, if this file is not in such a place.
    pub fn looks_elsewhere_than(self, file: &Path) -> Option<&'static str> {
        let mut folders = file.ancestors().skip(1).map(|folder| folder.file_name().unwrap_or_default());
        let (is_there, place) = match self {
            Self::ClaudeCode => (folders.nth(1) == Some(OsStr::new("projects")), "~/.claude/projects/PROJECT"),
            Self::Codex => (folders.any(|name| name == "sessions"), "~/.codex/sessions/YEAR/MONTH/DAY"),
            Self::Gemini => (folders.next() == Some(OsStr::new("chats")), "~/.gemini/tmp/PROJECT/chats"),
        };
        (!is_there).then_some(place)
    }
}

pub struct Fork<'a> {
    host: Resumable,
    session: &'a [u8],
    pub id: String,
    /// What stands between the quotes of each old id, in order.
    old_ids: Vec<Range<usize>>,
    /// It is one JSON value, not lines.
    is_whole: bool,
    /// Where the session began, if it says.
    pub working_folder: Option<String>,
}

impl<'a> Fork<'a> {
    /// Only the host's own fields get the new id. A message that quotes the old one stays as it is.
    pub fn of(host: Resumable, session: &'a [u8], id: String) -> Result<Self, Error> {
        let Framing { records, body, .. } = Framing::of(session)?;
        let (mut old_ids, mut working_folder, mut thread) = (Vec::new(), None, Json::default());
        for record in std::iter::once(body).chain(records.iter().filter_map(|record| Json::parse(record.bytes()).ok()))
        {
            let [kind, id, set, payload, folder] = record.pick(["type", "sessionId", "$set", "payload", "cwd"]);
            let mut found = vec![id, set.get("sessionId")];
            working_folder = working_folder.or_else(|| folder.as_text().or_else(|| payload.get("cwd").as_text()));
            if host == Resumable::Codex && kind.tag() != "response_item" {
                if !thread.is_set() {
                    thread = if payload.is_set() { payload } else { record }.get("id");
                }
                let ids = record.named_strings().filter(|(key, _)| matches!(*key, "id" | "thread_id" | "session_id"));
                found.extend(ids.map(|(_, id)| id).filter(|id| id.bytes() == thread.bytes()));
            }
            let quoted = found.into_iter().filter(|id| id.is_string()).map(|id| id.span_in(session));
            old_ids.extend(quoted.map(|span| span.start + 1..span.end - 1));
        }
        old_ids.sort_by_key(|span| span.start);
        let working_folder = working_folder.map(String::from);
        Ok(Self { host, session, id, old_ids, is_whole: body.is_set(), working_folder })
    }

    /// Each host finds a session by the id in its file's name.
    pub fn file_name(&self, original: &Path, now: Timestamp) -> String {
        let id = &self.id;
        match self.host {
            Resumable::ClaudeCode => format!("{id}.jsonl"),
            Resumable::Codex => {
                // The time in the name stays that of the dated folder around it.
                let name = original.file_name().and_then(OsStr::to_str).and_then(|name| name.strip_prefix("rollout-"));
                let is_time = |time: &&str| jiff::civil::DateTime::strptime(CODEX_TIME, time).is_ok();
                let now = now.strftime(CODEX_TIME).to_string();
                format!(
                    "rollout-{}-{id}.jsonl",
                    name.and_then(|name| name.get(..now.len())).filter(is_time).unwrap_or(&now)
                )
            }
            Resumable::Gemini => {
                let extension = if self.is_whole { "json" } else { "jsonl" };
                format!("session-{}-{id:.8}.{extension}", now.strftime("%Y-%m-%dT%H-%M"))
            }
        }
    }

    pub fn chunks(&self) -> impl Iterator<Item = &[u8]> {
        let starts = std::iter::once(0).chain(self.old_ids.iter().map(|span| span.end));
        let ends = self.old_ids.iter().map(|span| span.start).chain([self.session.len()]);
        starts.zip(ends).flat_map(|(start, end)| [self.id.as_bytes(), &self.session[start..end]]).skip(1)
    }
}

const CODEX_TIME: &str = "%Y-%m-%dT%H-%M-%S";
