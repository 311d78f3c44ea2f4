//! Playing a Gemini chat file's lines as the host does, into one record a message.
//!
//! The host writes a message again each time it grows, and changes, removes or reorders messages with later lines. An edit
//! to one line would be undone by the next, so the stages work on the outcome, which the host loads just the same.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::gemini::parts;
use crate::transcript::bytes::Bytes;
use crate::transcript::json::{self, Edits, Json};
use crate::transcript::reading::Id;
use crate::transcript::record::Record;

struct Message<'a> {
    /// Its last whole version, and the gap and index of the line that holds that.
    json: Json<'a>,
    gap: &'a [u8],
    index: u32,
    /// What later lines gave it: its content, and results by the id of their call.
    content: Json<'a>,
    results: FxHashMap<Option<Id>, Json<'a>>,
    /// Its key in `Chat::order`, unless it was removed.
    place: Option<usize>,
}

#[derive(Default)]
struct Chat<'a> {
    messages: Vec<Message<'a>>,
    by_id: FxHashMap<Id, usize>,
    order: BTreeMap<usize, usize>,
    places_given: usize,
}

impl<'a> Chat<'a> {
    fn find(&self, id: Json) -> Option<usize> {
        self.by_id.get(&Id::of(id)?).copied()
    }

    fn put(&mut self, json: Json<'a>, line: &Record<'a>) {
        let Some(id) = Id::of(json.get("id")) else { return };
        let at = *self.by_id.entry(id).or_insert(self.messages.len());
        let place = self.messages.get(at).and_then(|known| known.place);
        let (content, results) = Default::default();
        let message = Message { json, gap: line.gap, index: line.index, content, results, place };
        match self.messages.get_mut(at) {
            Some(known) => *known = message,
            None => self.messages.push(message),
        }
        if place.is_none() {
            self.append(at);
        }
    }

    fn append(&mut self, at: usize) {
        self.places_given += 1;
        self.messages[at].place = Some(self.places_given);
        self.order.insert(self.places_given, at);
    }

    /// The message, if it was in the conversation.
    fn remove(&mut self, id: Json) -> Option<usize> {
        let at = self.find(id)?;
        self.order.remove(&self.messages[at].place.take()?)
    }

    /// To before the message, or to the start if there is none such.
    fn rewind(&mut self, id: Json) {
        let place = self.find(id).and_then(|at| self.messages[at].place).unwrap_or(0);
        self.order.split_off(&place).into_values().for_each(|at| self.messages[at].place = None);
    }

    fn patch(&mut self, patch: Json<'a>) {
        let [updates, removed, ordered] = patch.pick(["updates", "removeIds", "orderIds"]);
        for [id, content, calls] in
            std::iter::once(patch).chain(updates.items()).map(|update| update.pick(["id", "content", "toolCalls"]))
        {
            let Some(message) = self.find(id).map(|at| &mut self.messages[at]) else { continue };
            message.content = if content.is_set() { content } else { message.content };
            let results = calls.items().map(|call| call.pick(["id", "result"])).filter(|[_, result]| result.is_set());
            message.results.extend(results.map(|[id, result]| (Id::of(id), result)));
        }
        removed.items().for_each(|id| _ = self.remove(id));
        for id in ordered.items() {
            if let Some(at) = self.remove(id) {
                self.append(at);
            }
        }
    }

    /// What is left of the line, if it says anything besides messages.
    fn play(&mut self, mut line: Record<'a>) -> Option<Record<'a>> {
        let Bytes::Original(bytes) = line.bytes else { return Some(line) };
        let Ok(json) = Json::parse(bytes) else { return Some(line) };
        let [rewind, patch, id, set, listed] = json.pick(["$rewindTo", "$patch", "id", "$set", "messages"]);
        if rewind.is_string() {
            self.rewind(rewind);
        } else if patch.is_object() {
            self.patch(patch);
        } else if id.is_string() {
            self.put(json, &line);
        } else {
            let listed = if set.is_object() { set.get("messages") } else { listed };
            if listed.is_array() {
                if set.is_object() {
                    self.rewind(Json::default());
                }
                listed.items().for_each(|message| self.put(message, &line));
                let mut edits = Edits::new(json);
                edits.replace(listed, "null");
                line.bytes.change_to(&edits.finish()?);
            }
            return Some(line);
        }
        None
    }
}

impl<'a> Message<'a> {
    /// `answered` are the calls whose results the messages after this one hold. The host sends those, not a call's own copy.
    fn record(&self, answered: &mut FxHashSet<Option<Id>>) -> Record<'a> {
        let [kind, content, calls] = self.json.pick(["type", "content", "toolCalls"]);
        let mut edits = Edits::new(self.json);
        let is_patched = self.content.is_set() && !content.bytes().is_empty();
        if is_patched {
            edits.replace(content, self.content.bytes());
        }
        for [id, result] in calls.items().map(|call| call.pick(["id", "result"])).filter(|[_, result]| result.is_set())
        {
            if answered.contains(&Id::of(id)) {
                edits.replace(result, "null");
            } else if let Some(patched) = self.results.get(&Id::of(id)) {
                edits.replace(result, patched.bytes());
            }
        }
        let responses = parts(if is_patched { self.content } else { content }).map(|part| part.get("functionResponse"));
        match kind.tag() {
            "gemini" => answered.clear(),
            _ => answered.extend(responses.filter(|found| found.is_set()).map(|found| Id::of(found.get("id")))),
        }
        let mut record = Record::unread(self.gap, self.json.bytes(), self.index);
        record.live = self.place.is_some();
        if let Some(bytes) = edits.finish() {
            record.bytes.change_to(&bytes);
        }
        record
    }
}

fn records<'m, 'a: 'm>(messages: impl DoubleEndedIterator<Item = &'m Message<'a>>) -> Vec<Record<'a>> {
    let mut answered = FxHashSet::default();
    let mut records = Vec::from_iter(messages.rev().map(|message| message.record(&mut answered)));
    records.reverse();
    records
}

/// Messages that the host has removed come first, with a line that removes them again. Other lines keep their places.
pub fn play(lines: Vec<Record<'_>>) -> Vec<Record<'_>> {
    let mut chat = Chat::default();
    let mut others = Vec::from_iter(lines.into_iter().filter_map(|line| chat.play(line))).into_iter().peekable();
    let mut removed = records(chat.messages.iter().filter(|message| message.place.is_none()));
    if let Some(first) = chat.messages.iter().find(|message| message.place.is_none()) {
        let mut rewind = Record::unread(first.gap, b"", first.index);
        rewind.bytes.change_to(&json::object([("$rewindTo", first.json.get("id").bytes())]));
        removed.push(rewind);
    }
    let mut played = Vec::new();
    for record in removed.into_iter().chain(records(chat.order.values().map(|&at| &chat.messages[at]))) {
        played.extend(std::iter::from_fn(|| others.next_if(|other| other.index <= record.index)));
        played.push(record);
    }
    played.extend(others);
    played
}
