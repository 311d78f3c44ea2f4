//! Where the verbatim tail of a conversation may begin.

use rustc_hash::FxHashMap;

use super::reading::{Author, PartKind};
use super::record::Record;
use super::soundness::Pairing;

/// The record that starts the longest tail within `keep_tokens`, or else the last exchange.
/// `None` if nothing before that is left to summarise.
pub fn find(records: &[Record], keep_tokens: usize) -> Option<usize> {
    let allowed = between_exchanges(records);
    // Nothing may come between the host's last compaction and what that reaches back for.
    let settled = |record: &Record| {
        record.reading.link.boundary || record.reading.link.looks_back || record.reading.has(PartKind::Summary)
    };
    let floor = records.iter().rposition(|record| record.live && settled(record)).map_or(0, |index| index + 1);
    let (mut cut, mut kept) = (None, 0);
    for (index, record) in records.iter().enumerate().skip(floor).rev().filter(|(_, record)| record.live) {
        let said = record.reading.parts.iter().filter(|part| part.kind != PartKind::Instructions);
        kept += said.map(|part| part.tokens()).sum::<usize>();
        if kept > keep_tokens && cut.is_some() {
            break;
        }
        if allowed[index] {
            cut = Some(index);
        }
    }
    let is_new = |record: &Record| {
        let standing = |kind| matches!(kind, PartKind::System | PartKind::Instructions | PartKind::Summary);
        record.live
            && record.reading.author != Author::System
            && !record.reading.parts.iter().all(|part| standing(part.kind))
    };
    cut.filter(|&cut| records[..cut].iter().any(is_new))
}

/// For each record, whether a cut before it parts no call from its result and no reply from its reasoning.
fn between_exchanges(records: &[Record]) -> Vec<bool> {
    // By record: the last one that must stay with it.
    let mut reach: Vec<usize> = (0..records.len()).collect();
    let mut tie = |first: usize, last: usize| reach[first] = reach[first].max(last);
    Pairing::of(records, &mut tie);
    let (mut replies, mut reasoning) = (FxHashMap::default(), None);
    let messages = records.iter().enumerate().filter(|(_, record)| record.live && record.is_message());
    for (index, reading) in messages.map(|(index, record)| (index, &record.reading)) {
        if let Some(previous) = reading.link.reply.and_then(|reply| replies.insert(reply, index)) {
            tie(previous, index);
        }
        if reading.author != Author::Assistant {
            reasoning = None;
        } else if let Some(start) = reasoning {
            tie(start, index);
        } else if reading.parts.iter().any(|part| matches!(part.kind, PartKind::Thinking { .. })) {
            reasoning = Some(index);
        }
    }
    let mut first_free = 0;
    let allowed = |(index, record): (usize, &Record)| {
        let free = index >= first_free;
        first_free = first_free.max(reach[index] + 1);
        free && match record.reading.author {
            Author::Assistant => true,
            Author::User => !record.reading.parts.iter().any(|part| part.is_result()),
            Author::System | Author::None => false,
        }
    };
    records.iter().enumerate().map(allowed).collect()
}
