//! A transcript as a row of records, each still the input's own bytes until it is edited.

use std::num::NonZeroUsize;

use super::bytes::Bytes;
use super::framing::Framing;
use super::json::Json;
use super::reading::{PartKind, Reading};
use super::{Error, Format};
use crate::text::size::Unit;
use crate::text::tokens;

/// Less than this is read faster than a thread starts.
const BYTES_PER_THREAD: usize = 256 * 1024;
const MOST_THREADS: usize = 8;

/// A line of a log, or an item of a list of messages.
#[derive(Debug)]
pub struct Record<'a> {
    /// What parts it from the record before.
    pub gap: &'a [u8],
    bytes: Bytes<'a>,
    /// Its line or position in the input, from zero.
    pub index: u32,
    pub parses: bool,
    /// The host would send it to the model: no compaction has replaced it, and it is on the current branch.
    pub live: bool,
    pub reading: Reading,
}

impl<'a> Record<'a> {
    pub fn unread(gap: &'a [u8], bytes: &'a [u8], index: u32) -> Self {
        Self { gap, bytes: Bytes::Original(bytes), index, parses: false, live: true, reading: Reading::default() }
    }

    /// A new record, to stand before this one.
    pub fn preceded_by(&self, format: Format, bytes: &[u8]) -> Self {
        let mut record = Self::unread(self.gap, b"", self.index);
        record.rewrite(format, bytes);
        record
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.whole()
    }

    pub fn json(&self) -> Json<'_> {
        Json::parsed_before(if self.parses { self.bytes() } else { b"" })
    }

    pub fn is_edited(&self) -> bool {
        matches!(self.bytes, Bytes::Edited(_))
    }

    /// The new bytes are read afresh, so that every later check is of what will be written.
    pub fn rewrite(&mut self, format: Format, bytes: &[u8]) {
        (self.parses, self.reading) = read(format, bytes);
        self.bytes.change_to(bytes);
    }
}

/// Whether the bytes parse, and what they mean.
fn read(format: Format, bytes: &[u8]) -> (bool, Reading) {
    Json::parse(bytes).map(|json| (true, format.read(json))).unwrap_or_default()
}

#[derive(Debug)]
pub struct Document<'a> {
    pub format: Format,
    pub records: Vec<Record<'a>>,
    /// What stands before the first record and after the last.
    ends: [&'a [u8]; 2],
    /// Of a request body's system prompt and tool definitions.
    preamble_tokens: usize,
}

impl<'a> Document<'a> {
    pub fn read(input: &'a [u8], named: Option<Format>) -> Result<Self, Error> {
        let framing = Framing::of(input)?;
        let format = framing.format(named)?;
        let Framing { mut records, ends, body, .. } = framing;
        in_parallel(&mut records, |record| (record.parses, record.reading) = read(format, record.bytes()));
        let preamble = body.pick(["system", "instructions", "tools"]);
        let preamble_tokens = preamble.iter().map(|value| tokens::count(&value.shown())).sum();
        format.mark_live(&mut records);
        Ok(Self { format, records, ends, preamble_tokens })
    }

    pub fn live(&self) -> impl DoubleEndedIterator<Item = &Record<'a>> + Clone {
        self.records.iter().filter(|record| record.live)
    }

    pub fn size(&self, unit: Unit) -> usize {
        self.size_with(self.live(), unit)
    }

    /// Tokens are of the text that the model sees. The other units are of the JSON that holds it.
    pub fn size_with<'r>(&'r self, records: impl Iterator<Item = &'r Record<'a>>, unit: Unit) -> usize {
        match unit {
            Unit::Tokens => {
                let (mut said, mut instructions) = (0, 0);
                for part in records.flat_map(|record| &record.reading.parts) {
                    match part.kind {
                        PartKind::Instructions => instructions = part.tokens(),
                        _ => said += part.tokens(),
                    }
                }
                self.preamble_tokens + instructions + said
            }
            Unit::Bytes => self.pieces(records).map(<[u8]>::len).sum(),
            _ => self.pieces(records).map(|piece| unit.measure(&String::from_utf8_lossy(piece))).sum(),
        }
    }

    /// The bytes of a transcript of these records, in order.
    pub fn pieces<'r>(&'r self, records: impl Iterator<Item = &'r Record<'a>>) -> impl Iterator<Item = &'r [u8]> {
        let inside = records.flat_map(|record| std::iter::once(record.gap).chain(record.bytes.pieces())).skip(1);
        std::iter::once(self.ends[0]).chain(inside).chain([self.ends[1]])
    }
}

/// Shares the records among the processor's cores, in runs of about equal size.
pub fn in_parallel<'a>(records: &mut [Record<'a>], work: impl Fn(&mut Record<'a>) + Sync) {
    let mut filled = 0;
    let total: usize = records.iter().map(|record| record.bytes.len()).sum();
    let runs = records.chunk_by_mut(move |record, _| {
        filled += record.bytes.len();
        let goes_on = filled < BYTES_PER_THREAD;
        filled *= usize::from(goes_on);
        goes_on
    });
    let runs = std::sync::Mutex::new(runs);
    let drain = || {
        while let Some(run) = runs.lock().ok().and_then(|mut runs| runs.next()) {
            run.iter_mut().for_each(&work);
        }
    };
    let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get).min(MOST_THREADS);
    let threads = if total < 2 * BYTES_PER_THREAD { 1 } else { cores() };
    std::thread::scope(|scope| {
        for _ in 1..threads {
            // If no thread can be had, this one does the work.
            drop(std::thread::Builder::new().spawn_scoped(scope, drain));
        }
        drain();
    });
}
