//! Anthropic's messages, which Claude Code stores too.

use crate::transcript::json::{self, Json};
use crate::transcript::reading::{Author, Ending, PartKind, PartReader};

pub fn recognises(record: Json) -> bool {
    let [role, content] = record.pick(["role", "content"]);
    let telling = |kind: &str| ["tool_use", "tool_result", "thinking"].iter().any(|ending| kind.ends_with(ending));
    role.is_set() && content.items().any(|block| telling(block.get("type").tag()))
}

pub fn read<'a>(reader: &mut PartReader<'a>, record: Json<'a>) -> Author {
    let [role, content] = record.pick(["role", "content"]);
    read_content(reader, role.tag(), content, PartKind::Request)
}

/// `user_kind` says what the text is, if this is a user message.
pub fn read_content<'a>(reader: &mut PartReader<'a>, role: &str, content: Json<'a>, user_kind: PartKind) -> Author {
    let (author, text_kind) = match role {
        "system" | "developer" => (Author::System, PartKind::System),
        "user" => (Author::User, user_kind),
        "assistant" => (Author::Assistant, PartKind::Reply),
        _ => return Author::None,
    };
    let mut has_text = content.is_string();
    for block in content.items() {
        let [kind, id, answers, name, input, body, thinking, signature, is_error] =
            block.pick(["type", "id", "tool_use_id", "name", "input", "content", "thinking", "signature", "is_error"]);
        match kind.tag() {
            "text" => has_text = true,
            "thinking" => reader.thinking(block, thinking, !signature.escaped().is_empty()),
            "redacted_thinking" => reader.thinking(block, Json::default(), true),
            "compaction" => reader.text(PartKind::Summary, block, body),
            "image" => reader.images(block, false),
            "tool_result" => {
                reader.result(block, answers, body);
                reader.ended(if is_error.is_true() { Ending::Error } else { Ending::Done });
            }
            // The provider ran this tool, and most of its result is encrypted.
            _ if answers.is_set() => reader.fixed_result(block, answers, Json::default()),
            kind if kind.ends_with("tool_use") => reader.call(block, id, name, input),
            _ => {}
        }
    }
    if has_text {
        reader.text(text_kind, content, content);
    }
    author
}

pub fn user_message(quoted_text: &str) -> Vec<u8> {
    json::object([("role", br#""user""#.as_slice()), ("content", quoted_text.as_bytes())])
}
