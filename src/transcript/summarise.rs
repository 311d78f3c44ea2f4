//! Stage 3: one message in place of the older conversation.

use super::digest::Digest;
use super::document::Document;
use super::error::Hazard;
use super::gather::Material;
use super::json::{self, Json};
use super::reading::{PartKind, texts};
use super::record::{Compaction, Record};
use super::requests;
use crate::memory::room::{self, Ratios, Sizes};
use crate::memory::summary::{self, Brief, Bullet, Passage, Room};
use crate::text::size::{Size, Unit};

/// Turns passages into bullets, best first. `None` when it failed; the caller knows why.
pub type Summariser<'s> = &'s mut dyn FnMut(&Brief) -> Option<Vec<Bullet>>;

// Percentages of the ceiling. What these leave unused goes to the engine.
const STANDING_REQUESTS_SHARE: usize = 70;
const REQUESTS_SHARE: usize = 50;
const FILES_SHARE: usize = 15;

const BYTES_PER_TOKEN: usize = 4;

/// The summary's records, ready to stand before record `cut`, or else why there is none.
pub fn write<'a>(
    document: &Document<'a>,
    cut: usize,
    budget: Size,
    ratios: Ratios,
    summariser: Summariser,
) -> Result<Vec<Record<'a>>, &'static str> {
    let Size { amount: budget, unit } = budget;
    let compaction = Compaction { records: &document.records, cut, old_tokens: document.size(Unit::Tokens) };
    let size_with = |digest: &Digest| {
        let new = records(document, compaction, digest);
        let standing = compaction.older().filter(|record| document.format.outlasts_summary(record));
        document.size_with(standing.chain(&new).chain(compaction.tail()), unit)
    };
    let Material { digest: all, replies } = Material::of(compaction);
    let mut digest = Digest { goal: all.goal.clone(), ..Digest::default() };
    let (old, fixed) = (document.size(unit), size_with(&digest));
    let bytes_each = if unit == Unit::Tokens { BYTES_PER_TOKEN } else { 1 };
    // The room arithmetic of memory files, in the budget's own unit. Nothing is pinned here.
    let ratios =
        Ratios { min_ceiling_bytes: ratios.min_ceiling_bytes.div_ceil(bytes_each as u16), pin_bytes: 0, ..ratios };
    let ceiling = room::ceiling(Sizes { old, fixed, budget, guarded_summary: 0, wanted: 0 }, &ratios).bytes;
    if ceiling == 0 {
        return Err("a summary would not be smaller than what it replaced; lower --keep-tokens or raise --budget");
    }
    let largest = fixed + ceiling;

    let size = |text: &str| if unit == Unit::Tokens { unit.measure(text) } else { unit.measure(&json::quoted(text)) };
    let share = |percent: usize| ceiling * percent / 100;
    let tags = size("\n<user-request>\n\n</user-request>\n");
    digest.requests = requests::choose(&all.requests, share(STANDING_REQUESTS_SHARE), share(REQUESTS_SHARE), |text| {
        size(text) + tags
    });
    let mut files_size = 0;
    let within_share = |file: &String| {
        files_size += size(file) + size("- \n");
        files_size <= share(FILES_SHARE)
    };
    digest.files = all.files.into_iter().take_while(within_share).collect();
    while size_with(&digest) > largest && digest.files.pop().or_else(|| digest.requests.pop()).is_some() {}

    let unquoted = all.requests.iter().filter(|request| !digest.requests.contains(request));
    let passages: Vec<_> = unquoted.chain(&replies).map(|text| Passage { text, ..Passage::default() }).collect();
    let tail_text = said(compaction.tail());
    let used = size_with(&digest);
    let mut notes = if passages.is_empty() {
        all.notes
    } else {
        let kept = std::iter::once(&digest.goal).chain(&digest.requests).chain(&tail_text);
        summariser(&Brief {
            passages,
            earlier: all.notes,
            pinned: Vec::new(),
            kept: kept.map(String::as_str).collect(),
            newest: tail_text.iter().rev().map(String::as_str).collect(),
            room: Room { bytes: largest.saturating_sub(used) * bytes_each, lines: None, line_end: "\n" },
            longest_reply_bytes: ratios.largest_accepted(old).saturating_sub(used) * bytes_each,
            pin_bytes: 0,
        })
        .ok_or("the engine gave no summary")?
    };
    summary::fit(&mut notes, |notes| size_with(&Digest { notes: notes.to_vec(), ..digest.clone() }) <= largest);
    digest.notes = notes;
    Ok(records(document, compaction, &digest))
}

fn records<'a>(document: &Document<'a>, compaction: Compaction<'_, 'a>, digest: &Digest) -> Vec<Record<'a>> {
    let next = &document.records[compaction.cut];
    let new = document.format.summary_records(compaction, &digest.render());
    new.iter().map(|bytes| next.preceded_by(document.format.reader(), bytes)).collect()
}

fn said<'r, 'a: 'r>(records: impl Iterator<Item = &'r Record<'a>>) -> Vec<String> {
    let contents = records.flat_map(|record| {
        let parts = record.reading.parts.iter().filter(|part| matches!(part.kind, PartKind::Request | PartKind::Reply));
        parts.map(|part| part.value(record.json()))
    });
    contents.flat_map(texts).map(|text| Json::text(text).into_owned()).collect()
}

/// Puts the summary's records before record `cut`, and lets go of what they replace.
pub fn insert<'a>(document: &mut Document<'a>, cut: usize, summary: Vec<Record<'a>>) -> Result<(), Hazard> {
    let (format, records) = (document.format, &mut document.records);
    let live_messages = |records: &[Record]| records.iter().filter(|record| record.live && record.is_message()).count();
    let (tail_len, tail_messages) = (records.len() - cut, live_messages(&records[cut..]));
    let mut indices = 0..;
    records.retain(|record| indices.next() >= Some(cut) || format.is_log() || format.outlasts_summary(record));
    let at = records.len() - tail_len;
    records.splice(at..at, summary);
    let tail = records.len() - tail_len;
    format.join_tail(records, tail);
    format.mark_live(records);
    if live_messages(&records[tail..]) < tail_messages {
        return Err(Hazard::Unsound("recent messages that the host no longer loads"));
    }
    Ok(())
}
