//! OpenAI's chat messages, and the items of its Responses API, which Codex stores too.

use crate::transcript::json::Json;
use crate::transcript::reading::{Author, PartKind, PartReader};

pub fn recognises(record: Json) -> bool {
    let [role, calls, call, call_id] = record.pick(["role", "tool_calls", "function_call", "call_id"]);
    matches!(role.tag(), "tool" | "function")
        || (role.is_set() && (calls.is_set() || call.is_set()))
        || call_id.is_set()
}

pub fn read<'a>(reader: &mut PartReader<'a>, record: Json<'a>) -> Author {
    read_item(reader, record, |_| PartKind::Request)
}

/// `user_kind` says what the content of a user message is.
pub fn read_item<'a>(reader: &mut PartReader<'a>, item: Json<'a>, user_kind: impl Fn(Json) -> PartKind) -> Author {
    let [role, content, name, calls, function, answers, answers_all, reasoning] = item.pick([
        "role",
        "content",
        "name",
        "tool_calls",
        "function_call",
        "tool_call_id",
        "tool_call_ids",
        "reasoning_content",
    ]);
    match role.tag() {
        "system" | "developer" => {
            reader.text(PartKind::System, item, content);
            Author::System
        }
        "user" => {
            let kind = user_kind(content);
            reader.text(kind, item, content);
            reader.images(content, false);
            if kind == PartKind::System { Author::System } else { Author::User }
        }
        "assistant" => {
            reader.text(PartKind::Context, item, reasoning);
            reader.text(PartKind::Reply, item, content);
            for call in calls.items() {
                let [id, function, custom] = call.pick(["id", "function", "custom"]);
                let [name, arguments, input] = first_set([function, custom]).pick(["name", "arguments", "input"]);
                reader.call(call, id, name, first_set([arguments, input]));
            }
            // Before calls had ids, a result named the function instead.
            if function.is_object() {
                let [name, arguments] = function.pick(["name", "arguments"]);
                reader.call(function, name, name, arguments);
            }
            Author::Assistant
        }
        "tool" | "function" => {
            reader.result(item, first_set([answers, answers_all.items().next().unwrap_or_default(), name]), content);
            Author::User
        }
        _ => read_roleless_item(reader, item),
    }
}

fn read_roleless_item<'a>(reader: &mut PartReader<'a>, item: Json<'a>) -> Author {
    let [kind, id, name, arguments, input, action, output, summary] =
        item.pick(["type", "call_id", "name", "arguments", "input", "action", "output", "summary"]);
    match kind.tag() {
        "reasoning" => reader.thinking(item, summary, false),
        // The provider's own summary, encrypted: it can be neither read nor done without.
        "compaction" | "compaction_summary" => {
            reader.add(PartKind::System, None, item, Json::default(), 0);
            return Author::System;
        }
        "function_call_output" | "custom_tool_call_output" | "local_shell_call_output" => {
            reader.result(item, id, output);
            return Author::User;
        }
        kind if kind.ends_with("_output") && id.is_set() => {
            reader.fixed_result(item, id, Json::default());
            return Author::User;
        }
        kind if kind.ends_with("_call") => reader.call(item, id, name, first_set([arguments, input, action])),
        _ => return Author::None,
    }
    Author::Assistant
}

fn first_set<const N: usize>(values: [Json<'_>; N]) -> Json<'_> {
    values.into_iter().find(|value| value.is_set()).unwrap_or_default()
}
