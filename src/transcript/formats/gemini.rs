//! Gemini CLI's chat files: messages whose content is the parts of Gemini's API.

use super::claude_code::quoted_uuid;
use crate::transcript::json::{self, Json};
use crate::transcript::reading::{Author, Ending, PartKind, PartReader};
use crate::transcript::record::Compaction;

/// The host does not send a user's message that begins so.
const UNSENT_OPENINGS: [&str; 3] = ["/", "?", HOOK_CONTEXT];
const HOOK_CONTEXT: &str = "<hook_context>";
/// The files that a request names with `@` follow this, in parts of their own.
const FILES_OPENING: &str = "--- Content from referenced files ---";

pub fn recognises(record: Json) -> bool {
    let [kind, session, project, set] = record.pick(["type", "sessionId", "projectHash", "$set"]);
    kind.tag() == "gemini" || (session.is_string() && project.is_string()) || set.is_object()
}

/// Content is one part or a list of them, and a part may be a bare string.
pub fn parts(content: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    (content.is_string() || content.is_object()).then_some(content).into_iter().chain(content.items())
}

fn text_of(part: Json<'_>) -> Json<'_> {
    if part.is_string() { part } else { part.get("text") }
}

pub fn read<'a>(reader: &mut PartReader<'a>, record: Json<'a>) -> Author {
    let [kind, content, calls] = record.pick(["type", "content", "toolCalls"]);
    match kind.tag() {
        "user" => read_user(reader, content),
        "gemini" => read_reply(reader, content, calls),
        _ => Author::None,
    }
}

fn read_user<'a>(reader: &mut PartReader<'a>, content: Json<'a>) -> Author {
    let opening = text_of(parts(content).next().unwrap_or_default()).text();
    let (author, mut kind) = match opening.trim_start() {
        // The host writes this one afresh, at about the same size.
        text if text.starts_with("<session_context>") => (Author::System, PartKind::System),
        text if text.starts_with("<state_snapshot>") => (Author::User, PartKind::Summary),
        text if UNSENT_OPENINGS.iter().any(|opening| text.starts_with(opening)) => return Author::None,
        _ => (Author::User, PartKind::Request),
    };
    for part in parts(content) {
        let text = text_of(part);
        if [FILES_OPENING, HOOK_CONTEXT].iter().any(|opening| text.text().trim_start().starts_with(opening)) {
            kind = PartKind::Context;
        }
        reader.text(kind, part, text);
        read_response(reader, part.get("functionResponse"));
    }
    reader.images(content, parts(content).any(|part| part.get("functionResponse").is_set()));
    author
}

/// The host does not send thoughts back. Until it has put the calls among the parts, it takes them from their own list.
fn read_reply<'a>(reader: &mut PartReader<'a>, content: Json<'a>, calls: Json<'a>) -> Author {
    let (mut listed, mut lists_all) = (Vec::new(), false);
    for part in parts(content) {
        let [call, thought] = part.pick(["functionCall", "thought"]);
        lists_all |= call.is_set() || thought.is_true();
        if call.is_set() {
            listed.push(call);
        } else if !thought.is_true() {
            reader.text(PartKind::Reply, part, text_of(part));
        }
    }
    for call in listed.into_iter().chain(calls.items().filter(|_| !lists_all)) {
        let [id, name, arguments] = call.pick(["id", "name", "args"]);
        reader.call(call, id, name, arguments);
    }
    // Earlier versions keep a result only with its call.
    for call in calls.items() {
        let [id, result] = call.pick(["id", "result"]);
        if result.is_string() {
            reader.result(call, id, result);
        }
        parts(result).for_each(|part| read_response(reader, part.get("functionResponse")));
        reader.images(result, true);
    }
    Author::Assistant
}

fn read_response<'a>(reader: &mut PartReader<'a>, block: Json<'a>) {
    let [id, name, response] = block.pick(["id", "name", "response"]);
    let [output, error] = response.pick(["output", "error"]);
    match [output, error].into_iter().find(|body| body.is_string()) {
        Some(body) => reader.result(block, id, body),
        None if block.is_set() => reader.fixed_result(block, id, response),
        None => return,
    }
    reader.ended(match error.is_set() {
        true if error.text().starts_with("[Operation Cancelled]") => Ending::Refused,
        true => Ending::Error,
        // A command's exit status is only in its output.
        false if name.tag() == "run_shell_command" => Ending::Unmarked,
        false => Ending::Done,
    });
}

pub fn summary_record(compaction: Compaction, quoted_text: &str) -> Vec<u8> {
    let next = compaction.records[compaction.cut].json();
    let id = quoted_uuid(&[next.bytes(), quoted_text.as_bytes()].concat(), 0);
    let content = json::array(&[&json::object([("text", quoted_text.as_bytes())])]);
    json::object([
        ("id", id.as_bytes()),
        ("timestamp", next.get("timestamp").bytes()),
        ("type", br#""user""#),
        ("content", &content),
    ])
}
