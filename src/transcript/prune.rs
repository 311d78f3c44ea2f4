//! Stages 1 and 2: which tool results are old enough to touch, and emptying them.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::document::{self, Document};
use super::formats::Format;
use super::formats::claude_code::{self, Copied};
use super::json::{self, Edits, Json};
use super::kept::Kept;
use super::marks;
use super::reading::{Part, PartKind, ResultBody, texts};
use super::record::Record;
use super::trim::Trim;
use crate::text::tokens;

/// The tool results older than the protected window, but for those that are kept.
pub struct Unprotected<'k> {
    kept: &'k Kept,
    /// The record in which the window starts; all before it are outside.
    record: usize,
    /// How many of that record's parts are outside too.
    parts: usize,
}

impl<'k> Unprotected<'k> {
    /// Walking back, a result is protected while fewer than `protect_tokens` have been.
    pub fn find(document: &Document, protect_tokens: usize, kept: &'k Kept) -> Self {
        let mut protected = 0;
        for (record, reading) in document.records.iter().map(|record| &record.reading).enumerate().rev() {
            for (index, part) in reading.parts.iter().enumerate().rev().filter(|(_, part)| part.is_result()) {
                if protected >= protect_tokens {
                    return Self { kept, record, parts: index + 1 };
                }
                // A subagent's results must not crowd out those of the conversation that started it.
                let in_the_way = reading.link.aside && !document.records[record].live;
                if matches!(part.kind, PartKind::Result(ResultBody::Plain | ResultBody::Trimmed)) && !in_the_way {
                    protected += part.tokens();
                }
            }
        }
        Self { kept, record: 0, parts: 0 }
    }

    /// Returns how many results were cut.
    pub fn trim(&self, document: &mut Document, trim: Trim, kept_in: Option<&str>) -> usize {
        let marker = trim.marker(kept_in);
        self.edit(
            document,
            |record, part, edits| can_be_cut(part) && trim.cut(part.value(record.json()), &marker, edits),
            |copied, edits| _ = trim.cut(copied.string, &marker, edits),
        )
    }

    /// Returns how many results were emptied, or else how few tokens that would have recovered.
    pub fn empty(&self, document: &mut Document, min_recovered: usize, kept_in: Option<&str>) -> Result<usize, usize> {
        let words = marks::emptied(kept_in);
        let placeholder = json::quoted(&words);
        let placeholder_tokens = tokens::count(&words);
        let gain = |record: &Record, part: &Part| {
            let length = |text: Json| text.code_points().take(placeholder.len()).count();
            let longer = || texts(part.value(record.json())).map(length).sum::<usize>() > words.len();
            let gain = part.tokens().saturating_sub(placeholder_tokens);
            if part.kind == PartKind::Result(ResultBody::Plain) && gain > 0 && longer() { gain } else { 0 }
        };
        let (mut recovered, mut recovered_live) = (0, 0);
        for (index, record) in document.records.iter().enumerate().take(self.record + 1) {
            let parts = record.reading.parts.iter().take(if index == self.record { self.parts } else { usize::MAX });
            let gained: usize = parts
                .filter(|part| part.is_result() && !self.kept.holds(record, part))
                .map(|part| gain(record, part))
                .sum();
            recovered += gained;
            recovered_live += if record.live { gained } else { 0 };
        }
        if recovered < min_recovered {
            return Err(recovered);
        }
        // Emptying what the model no longer sees costs no cache, so it cannot pay for an edit that does.
        let live_too = recovered_live >= min_recovered;
        Ok(self.edit(
            document,
            |record, part, edits| {
                let goes = (live_too || !record.live) && gain(record, part) > 0;
                if goes {
                    empty_body(part.value(record.json()), &placeholder, edits);
                }
                goes
            },
            |Copied { string, listed }, edits| match listed {
                true if string.bytes().len() > SHORT_LISTED_BYTES => edits.replace(string, "\"\""),
                false if string.bytes().len() > placeholder.len() => edits.replace(string, placeholder.as_str()),
                _ => {}
            },
        ))
    }

    /// Offers each result that is not kept to `edit_result`. Returns how many it edited.
    fn edit(
        &self,
        document: &mut Document,
        edit_result: impl for<'r> Fn(&'r Record, &Part, &mut Edits<'r>) -> bool + Sync,
        edit_copy: impl for<'r> Fn(Copied<'r>, &mut Edits<'r>) + Sync,
    ) -> usize {
        let (format, total) = (document.format, AtomicUsize::new(0));
        let edit_record = |record: &mut Record, parts: usize| {
            let may_edit = |record: &Record, index, part: &Part| index < parts && !self.kept.holds(record, part);
            total.fetch_add(edit_results(record, format, may_edit, &edit_result, &edit_copy), Ordering::Relaxed);
        };
        let (before, rest) = document.records.split_at_mut(self.record);
        document::in_parallel(before, |record| edit_record(record, usize::MAX));
        if let Some(record) = rest.first_mut() {
            edit_record(record, self.parts);
        }
        total.into_inner()
    }
}

/// The last resort: cuts the largest result from record `from` on, however recent. Returns whether there was one.
pub fn trim_largest(document: &mut Document, from: usize, trim: Trim, kept: &Kept, kept_in: Option<&str>) -> bool {
    let (format, marker) = (document.format, trim.marker(kept_in));
    let live = document.records.iter().enumerate().skip(from).filter(|(_, record)| record.live);
    let results = live.flat_map(|(at, record)| {
        let parts = record.reading.parts.iter().enumerate();
        let parts = parts.filter(|(_, part)| can_be_cut(part) && !kept.always_holds(record, part));
        parts.map(move |(index, part)| (part.tokens(), at, index))
    });
    let mut results = Vec::from_iter(results);
    results.sort_unstable();
    results.into_iter().rev().any(|(_, at, chosen)| {
        let edited = edit_results(
            &mut document.records[at],
            format,
            |_, index, _| index == chosen,
            |record, part, edits| trim.cut(part.value(record.json()), &marker, edits),
            |copied, edits| _ = trim.cut(copied.string, &marker, edits),
        );
        edited > 0
    })
}

fn can_be_cut(part: &Part) -> bool {
    part.is_result() && part.kind != PartKind::Result(ResultBody::Fixed)
}

/// Claude Code's copy goes to `edit_copy` if all of the record's results were edited.
fn edit_results(
    record: &mut Record,
    format: Format,
    may_edit: impl Fn(&Record, usize, &Part) -> bool,
    edit_result: impl for<'r> Fn(&'r Record, &Part, &mut Edits<'r>) -> bool,
    edit_copy: impl for<'r> Fn(Copied<'r>, &mut Edits<'r>),
) -> usize {
    let mut edits = Edits::new(record.json());
    let results = record.reading.parts.iter().enumerate().filter(|(_, part)| part.is_result());
    let offered = results.clone().filter(|(index, part)| may_edit(record, *index, part));
    let edited = offered.filter(|(_, part)| edit_result(record, part, &mut edits)).count();
    if format == Format::ClaudeCode && edited > 0 && edited == results.count() {
        claude_code::copied_strings(record.json()).for_each(|copied| edit_copy(copied, &mut edits));
    }
    if let Some(bytes) = edits.finish() {
        record.rewrite(format.reader(), &bytes);
    }
    edited
}

/// Shorter items of a list may be names from a fixed set, which the host checks.
const SHORT_LISTED_BYTES: usize = 20;

/// A list stays a list. Its last block is the one kept, since that is where a cache mark would be.
fn empty_body<'a>(body: Json<'a>, placeholder: &str, edits: &mut Edits<'a>) {
    let blocks = body.items().count();
    edits.remove_items(body, |index, _| index + 1 < blocks);
    if let Some(text) = texts(body).last() {
        edits.replace(text, placeholder);
    }
}
