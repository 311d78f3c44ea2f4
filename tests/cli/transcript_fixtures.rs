//! One made-up conversation in each format, and each host's way of loading one, written apart from the product's.

use memcondense::transcript::{self, Format, Options, Report};
use serde_json::{Value, json};

pub const FORMATS: [Format; 6] =
    [Format::OpenAi, Format::Anthropic, Format::PydanticAi, Format::ClaudeCode, Format::Codex, Format::Gemini];
pub const SYSTEM: &str = "Work in small steps.";
pub const GOAL: &str = "Make the nightly import finish before six.\nIt is \"stuck\" on the ledger.";
pub const MARKER: &str = "\n\n[... tool result middle pruned ...]\n\n";

#[derive(Clone, Debug)]
pub enum Step {
    User(String),
    /// A reply, and the outputs of the tools that it calls at once.
    Reply {
        thinks: bool,
        text: String,
        outputs: Vec<String>,
    },
}

pub fn tokens(count: usize) -> String {
    " word".repeat(count)
}

pub fn finding(number: usize) -> String {
    let stage = ["loader", "ledger", "mailer", "indexer", "exporter"][number % 5];
    format!(
        "We decided that the {stage} must flush `batch_{number}` first, because it holds {} rows.",
        100 + number * 7
    )
}

/// The goal, `count` calls with outputs of `each` tokens, and a last word.
pub fn session(count: usize, each: usize, thinks: bool) -> Vec<Step> {
    let calls = (0..count).map(|number| Step::Reply { thinks, text: finding(number), outputs: vec![tokens(each)] });
    let done = Step::Reply { thinks, text: "The import is done.".to_owned(), outputs: Vec::new() };
    [Step::User(GOAL.to_owned())].into_iter().chain(calls).chain([done]).collect()
}

pub fn is_log(format: Format) -> bool {
    matches!(format, Format::ClaudeCode | Format::Codex | Format::Gemini)
}

pub fn write(format: Format, steps: &[Step]) -> String {
    join(format, &records(format, steps))
}

pub fn join(format: Format, records: &[Value]) -> String {
    if is_log(format) {
        records.iter().map(|record| format!("{record}\n")).collect()
    } else {
        serde_json::to_string_pretty(records).unwrap()
    }
}

pub fn records(format: Format, steps: &[Step]) -> Vec<Value> {
    let mut records = match format {
        Format::OpenAi => vec![json!({"role": "system", "content": SYSTEM})],
        Format::Codex => {
            vec![json!({"type": "session_meta", "payload": {"id": "s"}}), codex_message("developer", SYSTEM)]
        }
        Format::PydanticAi => {
            vec![json!({"kind": "request", "parts": [{"part_kind": "system-prompt", "content": SYSTEM}]})]
        }
        Format::Gemini => vec![json!({"sessionId": "s", "projectHash": "p"})],
        _ => Vec::new(),
    };
    for (number, step) in steps.iter().enumerate() {
        match step {
            Step::User(text) => records.push(match format {
                Format::PydanticAi => {
                    json!({"kind": "request", "parts": [{"part_kind": "user-prompt", "content": text}]})
                }
                Format::ClaudeCode => json!({"type": "user", "message": {"role": "user", "content": text}}),
                Format::Codex => codex_message("user", text),
                Format::Gemini => json!({"type": "user", "content": [{"text": text}]}),
                _ => json!({"role": "user", "content": text}),
            }),
            Step::Reply { thinks, text, outputs } => records.extend(reply(format, number, *thinks, text, outputs)),
        }
    }
    for (index, record) in records.iter_mut().enumerate() {
        if format == Format::Codex {
            record["ordinal"] = json!(index);
        } else if format == Format::ClaudeCode {
            record["uuid"] = json!(format!("u{index}"));
            record["parentUuid"] = json!(index.checked_sub(1).map(|parent| format!("u{parent}")));
            record["sessionId"] = json!("s");
        } else if format == Format::Gemini && index > 0 {
            record["id"] = json!(format!("m{index}"));
        }
    }
    records
}

fn codex_message(role: &str, text: &str) -> Value {
    let kind = if role == "assistant" { "output_text" } else { "input_text" };
    json!({"type": "response_item", "payload": {"type": "message", "role": role, "content": [{"type": kind,
        "text": text}]}})
}

fn reply(format: Format, number: usize, thinks: bool, text: &str, outputs: &[String]) -> Vec<Value> {
    let arguments = json!({"file_path": format!("src/stage_{number}.rs")});
    let each = |make: &dyn Fn(String, &str) -> Value| -> Vec<Value> {
        outputs.iter().enumerate().map(|(index, output)| make(format!("call_{number}_{index}"), output)).collect()
    };
    let thought = |block: Value| Vec::from_iter(thinks.then_some(block));
    let signature = format!("signed-{number}");
    let unless_empty = |message: Value| Vec::from_iter((!outputs.is_empty()).then_some(message));
    let blocks = [
        thought(json!({"type": "thinking", "thinking": "Look first.", "signature": signature})),
        vec![json!({"type": "text", "text": text})],
        each(&|id, _| json!({"type": "tool_use", "id": id, "name": "Edit", "input": arguments})),
    ]
    .concat();
    let results = each(&|id, output| json!({"type": "tool_result", "tool_use_id": id, "content": output}));
    match format {
        Format::OpenAi => {
            let calls = each(&|id, _| {
                json!({"id": id, "type": "function", "function": {"name": "edit",
                    "arguments": arguments.to_string()}})
            });
            let results = each(&|id, output| json!({"role": "tool", "tool_call_id": id, "content": output}));
            [vec![json!({"role": "assistant", "content": text, "tool_calls": calls})], results].concat()
        }
        Format::Anthropic => [
            vec![json!({"role": "assistant", "content": blocks})],
            unless_empty(json!({"role": "user", "content": results})),
        ]
        .concat(),
        Format::PydanticAi => {
            let thinking = thought(json!({"part_kind": "thinking", "content": "Look first.", "signature": signature}));
            let calls = each(
                &|id, _| json!({"part_kind": "tool-call", "tool_call_id": id, "tool_name": "edit", "args": arguments}),
            );
            let parts = [thinking, vec![json!({"part_kind": "text", "content": text})], calls].concat();
            let returns = each(&|id, output| {
                json!({"part_kind": "tool-return", "tool_call_id": id, "tool_name": "edit",
                    "content": output})
            });
            [
                vec![json!({"kind": "response", "parts": parts})],
                unless_empty(json!({"kind": "request", "parts": returns})),
            ]
            .concat()
        }
        Format::ClaudeCode => {
            let said = |block: &Value| {
                json!({"type": "assistant", "message": {"id": format!("m{number}"),
                "role": "assistant", "content": [block]}})
            };
            let answered = |block: &Value| {
                let copy = json!({"stdout": block["content"], "interrupted": false});
                json!({"type": "user", "message": {"role": "user", "content": [block]}, "toolUseResult": copy})
            };
            blocks.iter().map(said).chain(results.iter().map(answered)).collect()
        }
        Format::Gemini => {
            let calls = each(&|id, _| json!({"id": id, "name": "replace", "args": arguments}));
            let responses = each(
                &|id, output| json!({"functionResponse": {"id": id, "name": "replace", "response": {"output": output}}}),
            );
            [
                vec![json!({"type": "gemini", "content": text, "toolCalls": calls})],
                unless_empty(json!({"type": "user", "content": responses})),
            ]
            .concat()
        }
        _ => {
            let item = |payload: Value| json!({"type": "response_item", "payload": payload});
            [
                thought(item(json!({"type": "reasoning", "summary": [], "encrypted_content": "sealed"}))),
                vec![
                    codex_message("assistant", text),
                    json!({"type": "event_msg",
                    "payload": {"type": "token_count"}}),
                ],
                each(&|id, _| {
                    item(json!({"type": "function_call", "call_id": id, "name": "edit",
                    "arguments": arguments.to_string()}))
                }),
                each(&|id, output| item(json!({"type": "function_call_output", "call_id": id, "output": output}))),
            ]
            .concat()
        }
    }
}

pub fn parse(format: Format, text: &str) -> Vec<Value> {
    if is_log(format) {
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    } else {
        serde_json::from_str(text).unwrap()
    }
}

/// The messages that the host would send. A broken parent link or ordinal is a failure.
pub fn loaded(format: Format, text: &str) -> Vec<Value> {
    let records = parse(format, text);
    let mut messages = Vec::new();
    match format {
        Format::ClaudeCode => {
            let mut next = records.last();
            while let Some(record) = next {
                messages.extend(record.get("message").cloned());
                let parent = &record["parentUuid"];
                next = records.iter().find(|other| other["uuid"] == *parent);
                assert!(parent.is_null() || next.is_some(), "no record is {parent}");
            }
            messages.reverse();
        }
        Format::Codex => {
            for (index, record) in records.iter().enumerate() {
                assert_eq!(record["ordinal"], index);
                match record["type"].as_str() {
                    Some("compacted") => {
                        messages = record["payload"]["replacement_history"].as_array().unwrap().clone()
                    }
                    Some("response_item") => messages.push(record["payload"].clone()),
                    _ => {}
                }
            }
        }
        Format::Gemini => records.iter().for_each(|line| play_gemini(line, &mut messages)),
        _ => messages = records,
    }
    messages
}

fn play_gemini(line: &Value, messages: &mut Vec<Value>) {
    let place = |messages: &[Value], id: &Value| messages.iter().position(|message| message["id"] == *id);
    let listed = |list: &Value| list.as_array().cloned().unwrap_or_default();
    if let Some(id) = line.get("$rewindTo") {
        messages.truncate(place(messages, id).unwrap_or(0));
    } else if let Some(patch) = line.get("$patch") {
        for update in listed(&patch["updates"]).into_iter().filter(|update| update.get("content").is_some()) {
            place(messages, &update["id"]).inspect(|&at| messages[at]["content"] = update["content"].clone());
        }
        messages.retain(|message| !listed(&patch["removeIds"]).contains(&message["id"]));
        messages.sort_by_key(|message| listed(&patch["orderIds"]).iter().position(|id| *id == message["id"]));
    } else if let Some(id) = line.get("id") {
        match place(messages, id) {
            Some(at) => messages[at] = line.clone(),
            None => messages.push(line.clone()),
        }
    } else if let Some(all) = line["$set"]["messages"].as_array() {
        messages.clone_from(all);
    }
}

/// Every object in the messages, at any depth, in order.
pub fn objects(values: &[Value]) -> Vec<&Value> {
    fn walk<'a>(value: &'a Value, found: &mut Vec<&'a Value>) {
        found.extend(value.is_object().then_some(value));
        let inside =
            value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|map| map.values()));
        inside.for_each(|inner| walk(inner, found));
    }
    let mut found = Vec::new();
    values.iter().for_each(|value| walk(value, &mut found));
    found
}

fn kind(object: &Value) -> &str {
    ["part_kind", "type", "role"].iter().find_map(|key| object[key].as_str()).unwrap_or_default()
}

fn is_result(object: &Value) -> bool {
    matches!(kind(object), "tool" | "tool_result" | "tool-return" | "function_call_output")
        || object["response"].is_object()
}

pub fn results(messages: &[Value]) -> Vec<&str> {
    let found = objects(messages).into_iter().filter(|object| is_result(object));
    let found = found.map(|result| result.get("response").unwrap_or(result));
    found
        .filter_map(|result| result.get("output").or(result.get("error")).unwrap_or(&result["content"]).as_str())
        .collect()
}

pub fn signatures(messages: &[Value]) -> Vec<&str> {
    objects(messages).into_iter().filter_map(|object| object["signature"].as_str()).collect()
}

/// The ids of calls without a result after them, and of results without a call before them.
pub fn unpaired(messages: &[Value]) -> Vec<&str> {
    let (mut waiting, mut unasked) = (Vec::new(), Vec::new());
    for object in objects(messages) {
        let Some(id) = ["tool_call_id", "tool_use_id", "call_id", "id"].iter().find_map(|key| object[key].as_str())
        else {
            continue;
        };
        match waiting.iter().position(|call| *call == id) {
            Some(index) if is_result(object) || kind(object).ends_with("_tool_result") => drop(waiting.remove(index)),
            _ if is_result(object) || kind(object).ends_with("_tool_result") => unasked.push(id),
            _ if id.starts_with("call_") => waiting.push(id),
            _ => {}
        }
    }
    [waiting, unasked].concat()
}

/// The text of the one summary among the messages.
pub fn summary(messages: &[Value]) -> &str {
    let texts =
        objects(messages).into_iter().filter_map(|object| object["content"].as_str().or(object["text"].as_str()));
    let found: Vec<&str> = texts.filter(|text| text.contains("<conversation-summary")).collect();
    assert_eq!(found.len(), 1, "summaries");
    found[0]
}

pub fn options(set: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    set(&mut options);
    options
}

/// Stage 2 alone, on everything but the newest result.
pub fn emptying() -> Options {
    options(|options| (options.protect_tokens, options.min_recovered) = (1, 1))
}

/// Stage 3 alone.
pub fn summarising(budget_tokens: usize, keep_tokens: usize) -> Options {
    options(|options| {
        options.budget = Some(format!("{budget_tokens} tokens").parse().unwrap());
        (options.keep_tokens, options.min_recovered) = (keep_tokens, usize::MAX);
    })
}

pub fn shrink(text: &str, options: &Options) -> (String, Report) {
    let shrunk = transcript::shrink(text.as_bytes(), options).unwrap();
    (String::from_utf8(shrunk.to_vec()).unwrap(), shrunk.report().clone())
}
