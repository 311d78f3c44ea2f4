//! Stage 1 for calls: cutting the middle out of the long arguments of old ones.

use rustc_hash::FxHashSet;

use super::document::Document;
use super::exchange;
use super::json::{self, Edits, Json};
use super::kept::Kept;
use super::marks;
use super::reading::{PartKind, ResultBody};
use super::trim::Trim;

/// Returns how many calls were cut. Their arguments stay valid JSON, with the same keys and types.
pub fn trim(document: &mut Document, trim: Trim, protect_tokens: usize, kept: &Kept, kept_in: Option<&str>) -> usize {
    let marker = trim.marker(kept_in).replacen(marks::TRIMMED, marks::ARGUMENT_TRIMMED, 1);
    let old = first_protected(document, protect_tokens);
    // A call that has not run yet needs its arguments, and the provider's own tools are not ours to edit.
    let ran = exchange::all(document.records.iter()).filter(|exchange| !exchange.body().bytes().is_empty());
    let long = ran
        .filter_map(|exchange| exchange.call)
        .filter(|(record, call)| call.value(record.json()).bytes().len() > trim.over && !kept.holds(record, call));
    let long = FxHashSet::from_iter(long.map(|(record, call)| (record.index, call.call)));
    let mut count = 0;
    for record in &mut document.records[..old] {
        let calls = record.reading.parts.iter().filter(|part| matches!(part.kind, PartKind::Call { .. }));
        let calls = Vec::from_iter(calls.filter(|call| long.contains(&(record.index, call.call))));
        if !calls.is_empty() {
            let mut edits = Edits::new(record.json());
            count += calls.iter().filter(|call| cut(call.value(record.json()), trim, &marker, &mut edits)).count();
            if let Some(bytes) = edits.finish() {
                record.rewrite(document.format.reader(), &bytes);
            }
        }
    }
    count
}

/// As for results, but the calls fill the window too: a session of large writes has next to no output.
fn first_protected(document: &Document, protect_tokens: usize) -> usize {
    let mut protected = 0;
    let fills =
        |kind| matches!(kind, PartKind::Call { .. } | PartKind::Result(ResultBody::Plain | ResultBody::Trimmed));
    let last_old = document.records.iter().rposition(|record| {
        let is_old = protected >= protect_tokens;
        let parts = record.reading.parts.iter().filter(|part| fills(part.kind));
        if record.live || !record.reading.link.aside {
            protected += parts.map(|part| part.tokens()).sum::<usize>();
        }
        is_old
    });
    last_old.map_or(0, |index| index + 1)
}

fn cut<'a>(arguments: Json<'a>, trim: Trim, marker: &str, edits: &mut Edits<'a>) -> bool {
    let text = arguments.text();
    let Some(inner) = Json::parse(text.as_bytes()).ok().filter(|inner| inner.is_object() || inner.is_array()) else {
        return cut_values(arguments, trim, marker, edits);
    };
    let mut inner_edits = Edits::new(inner);
    cut_values(inner, trim, marker, &mut inner_edits);
    let shorter = inner_edits.finish().map(|bytes| json::quoted(&String::from_utf8_lossy(&bytes)));
    shorter.map(|shorter| edits.replace(arguments, shorter)).is_some()
}

fn cut_values<'a>(value: Json<'a>, trim: Trim, marker: &str, edits: &mut Edits<'a>) -> bool {
    value.named_strings().filter(|(_, string)| trim.cut(*string, marker, edits)).count() > 0
}
