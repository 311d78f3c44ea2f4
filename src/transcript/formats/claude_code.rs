//! Claude Code sessions: Anthropic messages in records that name their parents. A session resumes by walking back
//! from the last message to the last compaction.

use rustc_hash::{FxHashMap, FxHashSet};

use super::anthropic;
use crate::transcript::json::{self, Json};
use crate::transcript::marks;
use crate::transcript::reading::{Author, Ending, Id, Link, PartKind, PartReader, Reading};
use crate::transcript::record::{Compaction, Record};

/// What a new record takes from its neighbour.
const SESSION_FIELDS: [&str; 9] =
    ["isSidechain", "userType", "cwd", "sessionId", "version", "gitBranch", "slug", "agentId", "timestamp"];

pub fn recognises(record: Json) -> bool {
    let [kind, message, parent, session, leaf] =
        record.pick(["type", "message", "parentUuid", "sessionId", "leafUuid"]);
    match kind.tag() {
        "" => false,
        "file-history-snapshot" => true,
        "user" | "assistant" if message.is_object() => true,
        _ => !parent.bytes().is_empty() || session.is_set() || leaf.is_set(),
    }
}

pub fn read<'a>(reader: &mut PartReader<'a>, record: Json<'a>) -> Author {
    let [kind, subtype, message, uuid, parent, aside, meta, summary] =
        record.pick(["type", "subtype", "message", "uuid", "parentUuid", "isSidechain", "isMeta", "isCompactSummary"]);
    let [reply, content] = message.pick(["id", "content"]);
    reader.link = Link {
        id: Id::of(uuid),
        parent: Id::of(parent),
        reply: Id::of(reply),
        aside: aside.is_true(),
        boundary: kind.tag() == "system" && subtype.tag() == "compact_boundary",
        looks_back: false,
    };
    let user_kind = match (summary.is_true(), meta.is_true()) {
        (true, _) => PartKind::Summary,
        (_, true) => PartKind::Context,
        _ => PartKind::Request,
    };
    match kind.tag() {
        role @ ("user" | "assistant") => {
            let author = anthropic::read_content(reader, role, content, user_kind);
            reader.revise_ending(|ending| if ending == Ending::Error { kind_of_error(record) } else { ending });
            author
        }
        "attachment" => {
            read_attachment(reader, record.get("attachment"));
            Author::None
        }
        _ => Author::None,
    }
}

fn kind_of_error(record: Json) -> Ending {
    let [denial, in_words, decision] = record.pick(["toolDenialKind", "holdsPersonsWords", "permissionDecision"]);
    match decision.get("decision").tag() {
        _ if in_words.is_true() => Ending::RefusedInWords,
        _ if denial.is_set() => Ending::Refused,
        "reject" => Ending::Refused,
        "accept" => Ending::Failed,
        _ => Ending::Error,
    }
}

/// Most attachments are reminders that the host writes afresh. These are not.
fn read_attachment<'a>(reader: &mut PartReader<'a>, attachment: Json<'a>) {
    let [kind, prompt, mode, meta, origin, content, skills] =
        attachment.pick(["type", "prompt", "commandMode", "isMeta", "origin", "content", "skills"]);
    match kind.tag() {
        "queued_command" => {
            let typed = matches!((mode.tag(), origin.get("kind").tag()), ("" | "prompt", "" | "human"));
            let kind = if typed && !meta.is_true() { PartKind::Request } else { PartKind::Context };
            reader.text(kind, attachment, prompt);
        }
        "nested_memory" => reader.text(PartKind::Guidance, content, content.get("content")),
        "invoked_skills" => {
            skills.items().for_each(|skill| reader.text(PartKind::Guidance, skill, skill.get("content")));
        }
        _ => {}
    }
}

pub fn mark_live(records: &mut [Record]) {
    // A subagent's own file holds nothing but its side of things.
    let aside = !records.iter().any(|record| record.is_message() && !record.reading.link.aside);
    let ours = |record: &Record| {
        let link = record.reading.link;
        link.aside == aside && (record.is_message() || link.id.is_some() || link.boundary)
    };
    records.iter_mut().for_each(|record| record.live = false);
    let boundary = records.iter().rposition(|record| ours(record) && record.reading.link.boundary);
    let start = boundary.unwrap_or(0);
    let leaf = records.iter().rposition(|record| ours(record) && record.is_message());
    mark_chain(&mut records[start..leaf.map_or(0, |leaf| leaf + 1).max(start)], ours);
    if let Some(boundary) = boundary {
        let (before, after) = records.split_at_mut(boundary);
        mark_preserved(before, after[0].json().get("compactMetadata"), ours);
        for record in after.iter_mut().filter(|record| ours(record)) {
            record.live |= record.reading.link.boundary || record.reading.has(PartKind::Summary);
        }
    }
    mark_parallel_calls(records, ours);
}

/// Marks the last record and its ancestors. Where a link is broken the record before is taken for the parent, so
/// that a damaged session is over-counted rather than ignored.
fn mark_chain(records: &mut [Record], ours: impl Fn(&Record) -> bool) {
    let links = || records.iter().filter(|record| ours(record)).map(|record| record.reading.link);
    // Nearly every parent is the record before, so only the others are looked up.
    let distant = links().skip(1).zip(links()).filter(|(link, previous)| link.parent != previous.id);
    let mut first_seen: FxHashMap<Id, usize> =
        distant.filter_map(|(link, _)| Some((link.parent?, usize::MAX))).collect();
    for (index, record) in records.iter().enumerate().rev().filter(|(_, record)| ours(record)) {
        if let Some(seen) = record.reading.link.id.and_then(|id| first_seen.get_mut(&id)) {
            *seen = index;
        }
    }
    let mut wanted = None;
    for (index, record) in records.iter_mut().enumerate().rev() {
        let link = record.reading.link;
        if ours(record) && (wanted.is_none() || wanted == link.id) {
            record.live = true;
            wanted = link.parent.filter(|parent| first_seen.get(parent).is_some_and(|&seen| seen < index));
        }
    }
}

/// A compaction may keep some of the records before it, by list or as a stretch of the chain.
fn mark_preserved(before: &mut [Record], metadata: Json, ours: impl Fn(&Record) -> bool) {
    let [messages, segment] = metadata.pick(["preservedMessages", "preservedSegment"]);
    let mut listed: FxHashSet<Id> = messages.get("uuids").items().filter_map(Id::of).collect();
    if !listed.is_empty() {
        for record in before.iter_mut().rev() {
            record.live = record.reading.link.id.is_some_and(|id| listed.remove(&id));
        }
        return;
    }
    let find = |uuid| Id::of(uuid).and_then(|id| before.iter().rposition(|record| record.reading.link.id == Some(id)));
    if let [Some(head), Some(tail)] = segment.pick(["headUuid", "tailUuid"]).map(find) {
        mark_chain(before.get_mut(head..=tail).unwrap_or_default(), ours);
    }
}

/// Calls made at once branch the chain, and the host gathers the branches again.
fn mark_parallel_calls(records: &mut [Record], ours: impl Fn(&Record) -> bool) {
    let first_live = records.iter().position(|record| record.live).unwrap_or(records.len());
    if records[first_live..].iter().all(|record| record.live || !ours(record)) {
        return;
    }
    let live = || records.iter().filter(|record| record.live).map(|record| &record.reading);
    let replies: FxHashSet<Id> = live().filter_map(|reading| reading.link.reply).collect();
    let mut seen: FxHashSet<Id> = live().filter_map(|reading| reading.link.id).collect();
    let answered: FxHashSet<Id> = live()
        .flat_map(|reading| &reading.parts)
        .filter(|part| part.is_result())
        .filter_map(|part| part.call)
        .collect();
    let mut waiting = FxHashSet::default();
    for record in records[first_live..].iter_mut().filter(|record| ours(record)) {
        let Reading { link, parts, .. } = &record.reading;
        let answers = parts.iter().any(|part| part.is_result() && part.call.is_some_and(|call| waiting.remove(&call)));
        let belongs = answers || link.reply.is_some_and(|reply| replies.contains(&reply));
        record.live |= belongs && link.id.is_none_or(|id| seen.insert(id));
        if record.live {
            let calls = parts.iter().filter(|part| !part.is_result()).filter_map(|part| part.call);
            waiting.extend(calls.filter(|call| !answered.contains(call)));
        }
    }
}

/// A compaction boundary and the summary after it. The tail is then hung from the summary, which every version
/// of the host can follow; only later ones know `preservedSegment`.
pub fn summary_records(compaction: Compaction, quoted_text: &str) -> Vec<Vec<u8>> {
    let next = compaction.records[compaction.cut].json();
    let session = SESSION_FIELDS.into_iter().zip(next.pick(SESSION_FIELDS).map(Json::bytes));
    let [boundary_uuid, summary_uuid] =
        [0, 1].map(|seed| quoted_uuid(&[next.bytes(), quoted_text.as_bytes()].concat(), seed));
    let last_older = compaction.older().map(|record| record.json().get("uuid")).rfind(|uuid| uuid.is_set());
    let metadata = format!(r#"{{"trigger":"manual","preTokens":{}}}"#, compaction.old_tokens);
    let boundary = [
        ("parentUuid", b"null".as_slice()),
        ("logicalParentUuid", last_older.unwrap_or_default().bytes()),
        ("type", br#""system""#),
        ("subtype", br#""compact_boundary""#),
        ("content", br#""Conversation compacted""#),
        ("isMeta", b"false"),
        ("level", br#""info""#),
        ("compactMetadata", metadata.as_bytes()),
        ("uuid", boundary_uuid.as_bytes()),
    ];
    let message = anthropic::user_message(quoted_text);
    let summary = [
        ("parentUuid", boundary_uuid.as_bytes()),
        ("type", br#""user""#),
        ("message", &message),
        ("isVisibleInTranscriptOnly", b"true"),
        ("isCompactSummary", b"true"),
        ("uuid", summary_uuid.as_bytes()),
    ];
    vec![json::object(boundary.into_iter().chain(session.clone())), json::object(summary.into_iter().chain(session))]
}

/// Derived from the content, so that the same input gives the same output.
pub fn quoted_uuid(content: &[u8], seed: u64) -> String {
    let hex = format!("{:032x}", xxhash_rust::xxh3::xxh3_128_with_seed(content, seed));
    format!("\"{}-{}-4{}-8{}-{}\"", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}

pub fn join_tail(records: &mut [Record], tail: usize) {
    let summary_uuid = records[tail - 1].json().get("uuid").bytes().to_vec();
    set_parent(&mut records[tail], summary_uuid);
}

fn set_parent(record: &mut Record, quoted_uuid: Vec<u8>) {
    record.set(read, |record| record.get("parentUuid"), quoted_uuid);
}

/// The host adds these up, from the last iteration if there are any. Those read from the cache cost least, so they go first.
pub fn usage<'r>(record: &'r Record) -> Vec<Vec<Json<'r>>> {
    if !record.live || record.reading.author != Author::Assistant {
        return Vec::new();
    }
    let usage = record.json().get("message").get("usage");
    let counts = |usage: Json<'r>| {
        usage.pick(["cache_read_input_tokens", "input_tokens", "cache_creation_input_tokens"]).to_vec()
    };
    std::iter::once(usage).chain(usage.get("iterations").items().last()).map(counts).collect()
}

pub fn blocks(record: Json<'_>) -> Json<'_> {
    record.get("message").get("content")
}

/// Prepares for the removal of the records at the indices in `going`: their children pass to their parents.
/// One that the host names in any other way is given a note for its content, and taken off the list.
pub fn unlink(records: &mut [Record], going: &mut Vec<usize>) {
    let naming = records
        .iter()
        .filter(|record| !record.is_message())
        .flat_map(|record| record.json().pick(["leafUuid", "logicalParentUuid", "messageId", "compactMetadata"]));
    let named: FxHashSet<Id> = naming.flat_map(Json::strings).filter_map(Id::of).collect();
    going.retain(|&index| {
        let record = &mut records[index];
        let stays = record.reading.link.id.is_some_and(|id| named.contains(&id));
        if stays {
            record.set(read, blocks, format!(r#"[{{"type":"text","text":"{}"}}]"#, marks::THINKING_REMOVED));
        }
        !stays
    });
    let mut heirs: FxHashMap<Id, Vec<u8>> = FxHashMap::default();
    for (index, record) in records.iter_mut().enumerate() {
        if let Some(heir) = record.reading.link.parent.and_then(|parent| heirs.get(&parent)) {
            set_parent(record, heir.clone());
        }
        if let Some(id) = record.reading.link.id.filter(|_| going.binary_search(&index).is_ok()) {
            let parent = record.json().get("parentUuid");
            heirs.insert(id, if parent.is_set() { parent.bytes() } else { b"null" }.to_vec());
        }
    }
}

/// A string in the host's own copy of a result, which the model never sees.
pub struct Copied<'a> {
    pub string: Json<'a>,
    /// An item of a list of strings, such as file names or the lines of a patch.
    pub listed: bool,
}

/// The strings of `toolUseResult` that can shrink without harm: not keys, names or encoded media.
pub fn copied_strings(record: Json<'_>) -> impl Iterator<Item = Copied<'_>> {
    let copy = record.get("toolUseResult");
    copy.named_strings().filter_map(move |(key, string)| {
        let span = string.span_in(copy.bytes());
        let listed = matches!(copy.bytes()[..span.start].trim_ascii_end(), [.., b'[' | b',']);
        let names = ["path", "Path", "File", "Id", "_id", "url", "Url"].iter().any(|ending| key.ends_with(ending));
        let spared = (names && key != "originalFile") || matches!(key, "id" | "base64" | "data");
        (!spared).then_some(Copied { string, listed })
    })
}
