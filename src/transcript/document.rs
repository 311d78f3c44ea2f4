//! A transcript as a row of records.

use super::error::Error;
use super::formats::Format;
use super::framing::Framing;
use super::reading::PartKind;
use super::record::Record;
use crate::text::size::Unit;
use crate::text::{decode, parallel, tokens};

const BYTES_PER_RUN: usize = 256 * 1024;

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
        let Framing { records, ends, body, .. } = framing;
        let mut records = format.play(records);
        in_parallel(&mut records, |record| record.read_with(format.reader()));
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
            _ => self.pieces(records).map(|piece| unit.measure(&decode::lossy(piece))).sum(),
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
        let goes_on = filled < BYTES_PER_RUN;
        filled *= usize::from(goes_on);
        goes_on
    });
    parallel::for_each(total, runs, |run| run.iter_mut().for_each(&work));
}
