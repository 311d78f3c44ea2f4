//! Signed thinking. On newer models a signature covers everything before it, so an edit makes all later ones stale.

use super::document::Document;
use super::error::Hazard;
use super::formats::{Format, claude_code};
use super::json::Edits;
use super::reading::{Author, PartKind};
use super::record::Record;

/// Refuses an edit before record `from` if it would leave the provider no request that it accepts: a reply that is
/// waiting on its tools must go back with its thinking as it was received.
pub fn check_no_open_turn(document: &Document, from: usize) -> Result<(), Hazard> {
    let messages = document.records[from..].iter().filter(|record| record.is_message());
    let mut messages = messages.map(|record| &record.reading).rev().peekable();
    let mut waiting = None;
    while let Some(reading) = messages.next_if(|reading| reading.author != Author::Assistant) {
        waiting = Some(waiting == Some(true) || reading.parts.iter().any(|part| part.is_result()));
    }
    let reply: Vec<_> =
        messages.take_while(|reading| reading.author == Author::Assistant).flat_map(|reading| &reading.parts).collect();
    let count = |wanted: fn(PartKind) -> bool| reply.iter().filter(|part| wanted(part.kind)).count();
    let unanswered =
        count(|kind| matches!(kind, PartKind::Call { .. })) > count(|kind| matches!(kind, PartKind::Result(_)));
    if waiting.unwrap_or(unanswered) && count(|kind| kind == PartKind::SIGNED) > 0 {
        return Err(Hazard::OpenTurn);
    }
    Ok(())
}

/// The first record whose signed thinking would be stale.
pub fn stale_from(document: &Document) -> usize {
    let first_edit = document.records.iter().position(|record| record.live && record.is_edited());
    first_edit.map_or(document.records.len(), |index| index + 1)
}

pub fn count_signed(records: &[Record]) -> usize {
    records.iter().filter(|record| record.live).flat_map(|record| record.parts(PartKind::SIGNED)).count()
}

/// Removes every signed block from record `from` on, and any message that held nothing else.
pub fn strip(document: &mut Document, from: usize) {
    let format = document.format;
    let mut going = Vec::new();
    for (index, record) in document.records.iter_mut().enumerate().skip(from) {
        if !record.live || !record.reading.has(PartKind::SIGNED) {
            continue;
        }
        let json = record.json();
        let mut signed = record.blocks(PartKind::SIGNED).peekable();
        let mut edits = Edits::new(json);
        let left = edits.remove_items(format.blocks(json), move |_, block| signed.next_if_eq(&block.bytes()).is_some());
        if left == 0 {
            going.push(index);
        } else if let Some(bytes) = edits.finish() {
            record.rewrite(format.reader(), &bytes);
        }
    }
    if format == Format::ClaudeCode {
        claude_code::unlink(&mut document.records, &mut going);
    }
    let mut indices = 0..;
    document.records.retain(|_| indices.next().is_some_and(|index| going.binary_search(&index).is_err()));
}
