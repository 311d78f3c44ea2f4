//! Codex rollouts: Responses items in envelopes, among events that only the interface reads.

use rustc_hash::FxHashSet;

use super::openai;
use crate::transcript::json::{self, Json};
use crate::transcript::reading::{Author, PartKind, PartReader, block_text, texts};
use crate::transcript::record::{Compaction, Record};

/// How the user messages begin in which Codex passes on its instructions and surroundings.
const STANDING_OPENINGS: [&str; 3] = ["<user_instructions>", "<environment_context>", "# AGENTS.md instructions"];

pub fn recognises(record: Json) -> bool {
    let [kind, payload, early_kind] = record.pick(["type", "payload", "record_type"]);
    let known = matches!(kind.tag(), "session_meta" | "response_item" | "event_msg" | "turn_context" | "compacted");
    (known && payload.is_object()) || early_kind.tag() == "state"
}

pub fn read<'a>(reader: &mut PartReader<'a>, record: Json<'a>) -> Author {
    let [kind, payload] = record.pick(["type", "payload"]);
    match kind.tag() {
        "response_item" => openai::read_item(reader, payload, user_kind),
        "session_meta" => {
            let instructions = payload.get("base_instructions");
            reader.text(PartKind::Instructions, instructions, instructions.get("text"));
            Author::None
        }
        "compacted" => {
            reader.link.boundary = true;
            read_compacted(reader, payload);
            Author::User
        }
        "event_msg" => {
            reader.link.looks_back = payload.get("type").tag() == "thread_rolled_back";
            Author::None
        }
        // The earliest rollouts have no envelopes.
        _ if !payload.is_set() => openai::read_item(reader, record, user_kind),
        _ => Author::None,
    }
}

fn user_kind(content: Json) -> PartKind {
    let opens = |text: Json| STANDING_OPENINGS.iter().any(|opening| text.text().trim_start().starts_with(opening));
    if texts(content).next().is_some_and(opens) { PartKind::System } else { PartKind::Request }
}

fn read_compacted<'a>(reader: &mut PartReader<'a>, payload: Json<'a>) {
    let [message, history] = payload.pick(["message", "replacement_history"]);
    if !history.is_array() {
        return reader.text(PartKind::Summary, message, message);
    }
    let summary = message.text();
    let is_summary = |content: Json| !summary.is_empty() && texts(content).any(|text| text.text().ends_with(&*summary));
    let kind = |content: Json| if is_summary(content) { PartKind::Summary } else { user_kind(content) };
    for item in history.items() {
        openai::read_item(reader, item, kind);
    }
}

pub fn mark_live(records: &mut [Record]) {
    let boundary = records.iter().rposition(|record| record.reading.link.boundary).unwrap_or(0);
    for record in &mut records[..boundary] {
        record.live = record.reading.has(PartKind::Instructions);
    }
    // A summary would take the place of messages that it has never seen.
    if begins_elsewhere(records)
        && let Some(last) = records.last_mut()
    {
        last.reading.link.looks_back = true;
    }
}

/// A rollout that Codex forked only points to the older messages, and needs them until it is first compacted.
pub fn begins_elsewhere(records: &[Record]) -> bool {
    records.first().is_some_and(|first| first.json().get("payload").get("history_base").is_set())
        && !records.iter().any(|record| record.reading.link.boundary)
}

/// Codex decides by this one number. What a request cost is in the counts beside it.
pub fn usage<'r>(record: &'r Record) -> Vec<Vec<Json<'r>>> {
    let event = if record.is_message() { Json::default() } else { record.json().get("payload") };
    vec![vec![event.get("info").get("last_token_usage").get("total_tokens")]]
}

/// What Codex does not say again after a compaction. Its permissions, skills, `AGENTS.md` and surroundings it always
/// does, and each has a tag or a heading. Its user's `developer_instructions`, which stand among them with no tag, it says
/// again only if no turn began since.
fn not_restated(item: &[u8], has_new_turn: bool) -> Option<Vec<u8>> {
    let [role, content] = Json::parsed_before(item).pick(["role", "content"]);
    let is_tagged = |text: Json| text.text().trim_start().starts_with('<');
    if role.tag() == "user" {
        return None;
    } else if !texts(content).any(is_tagged) {
        return Some(item.to_vec());
    }
    let untagged = content.items().filter(|block| block_text(*block).is_some_and(|text| !is_tagged(text)));
    let untagged = Vec::from_iter(untagged.map(Json::bytes));
    let fields = [("type", br#""message""#.as_slice()), ("role", role.bytes()), ("content", &json::array(&untagged))];
    (has_new_turn && !untagged.is_empty()).then(|| json::object(fields))
}

/// Codex starts again from a `compacted` record's history, and adds the items that follow it.
pub fn summary_record(compaction: Compaction, quoted_text: &str) -> Vec<u8> {
    let begins_turn = |record: &Record| !record.is_message() && record.json().get("type").tag() == "turn_context";
    let has_new_turn = compaction.tail().any(begins_turn);
    let standing = compaction.older().flat_map(|record| record.blocks(PartKind::System));
    let standing = Vec::from_iter(standing.filter_map(|item| not_restated(item, has_new_turn)));
    // The last of each is the one in force.
    let mut seen = FxHashSet::default();
    let mut items: Vec<&[u8]> = standing.iter().rev().map(Vec::as_slice).filter(|item| seen.insert(*item)).collect();
    items.reverse();
    let summary =
        format!(r#"{{"type":"message","role":"user","content":[{{"type":"input_text","text":{quoted_text}}}]}}"#);
    items.push(summary.as_bytes());
    let payload = json::object([("message", quoted_text.as_bytes()), ("replacement_history", &json::array(&items))]);
    let [timestamp, ordinal] =
        compaction.records[compaction.cut].json().pick(["timestamp", "ordinal"]).map(Json::bytes);
    json::object([("timestamp", timestamp), ("ordinal", ordinal), ("type", br#""compacted""#), ("payload", &payload)])
}

/// Moves each ordinal up by one, since the summary took the first of them.
pub fn renumber(tail: &mut [Record]) {
    for record in tail {
        if let Some(ordinal) = record.json().get("ordinal").as_u64() {
            record.set(read, |record| record.get("ordinal"), ordinal.saturating_add(1).to_string());
        }
    }
}
