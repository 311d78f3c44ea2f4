//! What a result no longer has. It is found by comparing the result with the input, so no stage can forget to report it.

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::arguments;
use super::document::Document;
use super::error::Error;
use super::json::Json;
use super::marks;
use super::reading::{Id, Part, PartKind, image_stand_in, texts};
use super::record::Record;
use super::shrunk::Shrunk;
use super::trim::Trim;
use crate::text::display::{clipped, in_one_line};
use crate::text::secrets;

const TITLE_CHARS: usize = 160;
/// Shorter strings outside a record's parts are names and kinds.
const SHORTEST_OTHER_BYTES: usize = 21;
const MOST_COMPARED: usize = 100;
/// How the keys end whose values mean nothing to a reader.
const MACHINE_KEYS: [&str; 7] = ["id", "name", "model", "description", "timestamp", "signature", "encrypted_content"];

/// A tool's output, a message, a call's arguments or an image, as it was before.
pub struct Removed {
    pub title: String,
    pub text: String,
}

/// The input, read again beside the result.
pub struct Comparison<'a> {
    old: Document<'a>,
    /// The record and the part of all that is gone, or is no longer sent.
    lost: FxHashSet<(usize, usize)>,
    /// Hashes of the result's records, and of the strings in those that were edited.
    staying: FxHashSet<u64>,
}

impl<'a> Shrunk<'a> {
    /// `None` if nothing changed.
    pub(crate) fn compared(&self) -> Result<Option<Comparison<'a>>, Error> {
        let Some(new) = &self.edited else { return Ok(None) };
        let old = Document::read(self.input, Some(new.format))?;
        let key = |record: &Record, part: &Part| xxh3_64_with_seed(content(record, part).bytes(), record.live.into());
        let (mut copies, mut staying) = (FxHashMap::<u64, usize>::default(), FxHashSet::default());
        for record in &new.records {
            record.reading.parts.iter().for_each(|part| *copies.entry(key(record, part)).or_default() += 1);
            staying.insert(xxh3_64(record.bytes()));
            let strings = record.is_edited().then(|| record.json().strings()).into_iter().flatten();
            staying.extend(strings.map(|string| xxh3_64(string.bytes())));
        }
        // Of two alike, it is the older that goes.
        let mut lost = FxHashSet::default();
        for (at, record) in old.records.iter().enumerate().rev() {
            for (index, part) in record.reading.parts.iter().enumerate().rev() {
                match copies.get_mut(&key(record, part)) {
                    Some(left @ 1..) => *left -= 1,
                    _ => _ = lost.insert((at, index)),
                }
            }
        }
        Ok(Some(Comparison { old, lost, staying }))
    }
}

impl Comparison<'_> {
    /// Oldest first. It leaves out what an earlier run left of the texts that are in `kept_in` whole.
    pub fn removed(&self, kept_in: &str) -> impl Iterator<Item = Removed> {
        let marker = marks::trimmed(Some(kept_in)).split_off(marks::TRIMMED.len());
        let is_remnant = move |text: &str| {
            marks::is_emptied(text) || text.contains(&marker) && text.chars().count() <= Trim::default().over
        };
        let mut calls: FxHashMap<Option<Id>, (&Record, &Part)> = FxHashMap::default();
        self.old.records.iter().enumerate().flat_map(move |(at, record)| {
            let mut removed = Vec::new();
            for (index, part) in record.reading.parts.iter().enumerate() {
                if matches!(part.kind, PartKind::Call { .. }) {
                    calls.insert(part.call, (record, part));
                }
                if self.lost.contains(&(at, index)) {
                    let call =
                        || calls.get(&part.call).map_or("a tool".to_owned(), |&(record, call)| name_of(record, call));
                    removed
                        .extend(title_of(part.kind, call).map(|title| Removed { title, text: text_of(record, part) }));
                }
            }
            if !self.staying.contains(&xxh3_64(record.bytes())) {
                let text = self.others(record, &removed);
                removed.push(Removed { title: "Stored beside it".to_owned(), text });
            }
            removed.retain(|Removed { text, .. }| !text.trim().is_empty() && !is_remnant(text));
            removed
        })
    }

    /// What went that is in no part's text: documents, and whatever only the host's own copy of a result had.
    fn others(&self, record: &Record, removed: &[Removed]) -> String {
        let json = record.json();
        let read = record.reading.parts.iter().flat_map(|part| {
            let value = content(record, part);
            let whole = !has_blocks(part, value);
            value.strings().filter(move |_| whole).chain(texts(value))
        });
        let read: FxHashSet<*const u8> = read.map(|string| string.bytes().as_ptr()).collect();
        let gone = json.named_strings().filter(|&(key, string)| {
            string.escaped().len() >= SHORTEST_OTHER_BYTES
                && !MACHINE_KEYS.iter().any(|ending| key.to_lowercase().ends_with(ending))
                && !read.contains(&string.bytes().as_ptr())
                && !self.staying.contains(&xxh3_64(string.bytes()))
        });
        let known = Vec::from_iter(removed.iter().map(|found| found.text.as_str())).join("\n");
        // A copy has the same lines, perhaps without their numbers. Few are compared, since each costs a search.
        let mut tries = 0..MOST_COMPARED;
        let mut is_known = |text: &str| {
            tries.next().is_some()
                && text.lines().try_fold(known.as_str(), |rest, line| Some(rest.split_once(line)?.1)).is_some()
        };
        Vec::from_iter(gone.map(|(_, string)| string.text()).filter(|text| !is_known(text))).join("\n")
    }
}

fn content<'r>(record: &'r Record, part: &Part) -> Json<'r> {
    if matches!(part.kind, PartKind::Image { .. }) { part.block(record.json()) } else { part.value(record.json()) }
}

/// `None` for what the host says again by itself.
fn title_of(kind: PartKind, call: impl Fn() -> String) -> Option<String> {
    Some(match kind {
        PartKind::System | PartKind::Instructions => return None,
        PartKind::Result(_) => format!("Result of {}", call()),
        PartKind::Call { .. } => format!("Call of {}", call()),
        PartKind::Request => "The user said".to_owned(),
        PartKind::Reply => "The assistant said".to_owned(),
        PartKind::Thinking { .. } => "The assistant thought".to_owned(),
        PartKind::Image { .. } => "An image".to_owned(),
        PartKind::Summary => "An earlier summary".to_owned(),
        _ => "The host added".to_owned(),
    })
}

/// The tool's name and the start of what it was called on, in one line.
fn name_of(record: &Record, call: &Part) -> String {
    let (name, subject) = (call.name(record.json()).text(), arguments::subject(call.value(record.json())));
    let subject = if subject.starts_with('{') { text_of(record, call) } else { subject };
    // A secret that is cut short could be neither recognised nor forgotten.
    let start = secrets::mask(&subject[..subject.floor_char_boundary(8 * TITLE_CHARS)]);
    clipped(&format!("{name} ({})", in_one_line(&start)), TITLE_CHARS)
}

/// Whether a list is of text and media, not a tool's own data.
fn has_blocks(part: &Part, value: Json) -> bool {
    let is_block = |item: Json| item.is_string() || item.get("type").is_string() || image_stand_in(item).is_some();
    value.is_array() && !matches!(part.kind, PartKind::Call { .. }) && value.items().all(is_block)
}

/// With no escapes left in it, so that its words can be searched for.
fn text_of(record: &Record, part: &Part) -> String {
    let value = content(record, part);
    let fields = |object: Json| {
        let lines = object.fields().map(|(key, value)| format!("{}: {}", key.text(), value.shown()));
        Vec::from_iter(lines).join("\n")
    };
    let text = Vec::from_iter(texts(value).map(Json::text)).join("\n");
    match part.kind {
        _ if value.is_object() => fields(value),
        _ if !value.is_string() && !has_blocks(part, value) => value.shown().into_owned(),
        // OpenAI's formats hold the arguments as JSON within a string, and some hosts wrap a command's output so.
        PartKind::Call { .. } => object_in(&text).map(fields).unwrap_or(text),
        PartKind::Result(_) => {
            object_in(&text).filter(|inner| inner.get("output").is_string()).map(fields).unwrap_or(text)
        }
        _ => text,
    }
}

fn object_in(text: &str) -> Option<Json<'_>> {
    text.starts_with('{').then(|| Json::parse(text.as_bytes()).ok())?
}

/// Whether any text in a transcript passes the test, even in JSON within a string, or in what is left of a damaged one.
pub fn any_text(input: &[u8], test: impl Fn(&str) -> bool) -> bool {
    let strings = input.split(|&byte| byte == b'\n').flat_map(|line| Json::parsed_before(line).strings());
    let holds = |inner: Json| inner.strings().any(|string| test(&string.text()));
    strings.map(Json::text).any(|text| test(&text) || object_in(&text).is_some_and(holds))
}
