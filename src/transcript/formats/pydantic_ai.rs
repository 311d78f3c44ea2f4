//! pydantic-ai's requests and responses.

use crate::transcript::json::{self, Json};
use crate::transcript::reading::{Author, Ending, PartKind, PartReader};
use crate::transcript::record::Compaction;

pub fn recognises(record: Json) -> bool {
    let [kind, parts] = record.pick(["kind", "parts"]);
    matches!(kind.tag(), "request" | "response") && parts.is_array()
}

pub fn read<'a>(reader: &mut PartReader<'a>, record: Json<'a>) -> Author {
    let [kind, parts, instructions] = record.pick(["kind", "parts", "instructions"]);
    let mut author = match kind.tag() {
        "request" => Author::User,
        "response" => Author::Assistant,
        _ => return Author::None,
    };
    reader.text(PartKind::Instructions, instructions, instructions);
    for part in parts.items() {
        let [kind, content, id, name, arguments, tool_kind, signature, scope] =
            part.pick(["part_kind", "content", "tool_call_id", "tool_name", "args", "tool_kind", "signature", "scope"]);
        match kind.tag() {
            "user-prompt" => reader.text(PartKind::Request, part, content),
            "text" => reader.text(PartKind::Reply, part, content),
            "thinking" => reader.thinking(part, content, !signature.escaped().is_empty()),
            "tool-call" | "builtin-tool-call" => reader.call(part, id, name, arguments),
            // A list is a tool's own data here, not blocks, and a typed result is validated when it is loaded.
            "tool-return" if content.is_string() && !tool_kind.is_set() => reader.result(part, id, content),
            "tool-return" if holds_binary(content) => reader.fixed_result(part, id, Json::default()),
            "tool-return" | "builtin-tool-return" => reader.fixed_result(part, id, content),
            "retry-prompt" if name.is_set() => reader.fixed_result(part, id, content),
            "retry-prompt" | "retry-feedback" | "speech" => reader.text(PartKind::Context, part, content),
            "compaction" if content.is_string() => reader.text(PartKind::Summary, part, content),
            // Encrypted: it can be neither read nor done without.
            "compaction" => author = Author::System,
            _ if author != Author::User || scope.tag() == "request" => reader.text(PartKind::Context, part, content),
            // System prompts, and the parts that hold the run's state: loaded tools, changed instructions and the like.
            _ => reader.add(PartKind::System, None, part, content, crate::text::tokens::count(&content.text())),
        }
        match kind.tag() {
            "user-prompt" => reader.images(content, false),
            "retry-prompt" if name.is_set() => reader.ended(Ending::Error),
            "tool-return" => {
                reader.ended(match part.get("outcome").tag() {
                    "success" => Ending::Done,
                    "failed" => Ending::Error,
                    "denied" => Ending::Refused,
                    _ => Ending::Unmarked,
                });
                if !tool_kind.is_set() {
                    reader.images(content, true);
                }
            }
            _ => {}
        }
    }
    author
}

fn holds_binary(content: Json) -> bool {
    std::iter::once(content).chain(content.items()).any(|value| value.get("kind").tag() == "binary")
}

/// One request: pydantic-ai adds no system prompt to a history that it is given, so the old ones come along.
pub fn summary_record(compaction: Compaction, quoted_text: &str) -> Vec<u8> {
    let blocks = |kind| {
        let requests = compaction.older().filter(|record| record.reading.author == Author::User);
        requests.flat_map(move |record| record.blocks(kind))
    };
    let timestamp = compaction.records[compaction.cut].json().get("timestamp");
    let timestamp = if timestamp.is_string() { timestamp.bytes() } else { b"" };
    let prompt = json::object([
        ("content", quoted_text.as_bytes()),
        ("timestamp", timestamp),
        ("part_kind", br#""user-prompt""#),
    ]);
    let parts = json::array(&Vec::from_iter(blocks(PartKind::System).chain([prompt.as_slice()])));
    let instructions = blocks(PartKind::Instructions).next_back().unwrap_or_default();
    json::object([("parts", parts.as_slice()), ("instructions", instructions), ("kind", br#""request""#)])
}
