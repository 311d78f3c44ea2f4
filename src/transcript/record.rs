//! One record of a transcript, which stays the input's own bytes until it is edited.

use super::bytes::Bytes;
use super::json::{Edits, Json};
use super::reading::{Author, Part, PartKind, PartReader, Reading};

/// A format's way of reading a record.
pub type Read = for<'a> fn(&mut PartReader<'a>, Json<'a>) -> Author;

/// A line of a log, or an item of a list of messages.
#[derive(Debug)]
pub struct Record<'a> {
    /// What parts it from the record before.
    pub gap: &'a [u8],
    pub bytes: Bytes<'a>,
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
    pub fn preceded_by(&self, read: Read, bytes: &[u8]) -> Self {
        let mut record = Self::unread(self.gap, b"", self.index);
        record.rewrite(read, bytes);
        record
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.whole()
    }

    pub fn json(&self) -> Json<'_> {
        Json::parsed_before(if self.parses { self.bytes() } else { b"" })
    }

    pub fn is_message(&self) -> bool {
        self.reading.author != Author::None
    }

    pub fn parts(&self, kind: PartKind) -> impl DoubleEndedIterator<Item = &Part> {
        self.reading.parts.iter().filter(move |part| part.kind == kind)
    }

    /// The bytes of each block of this kind.
    pub fn blocks(&self, kind: PartKind) -> impl DoubleEndedIterator<Item = &[u8]> {
        self.parts(kind).map(|part| part.block(self.json()).bytes())
    }

    pub fn is_edited(&self) -> bool {
        matches!(self.bytes, Bytes::Edited(_))
    }

    pub fn read_with(&mut self, read: Read) {
        (self.parses, self.reading) = parsed(read, self.bytes());
    }

    /// The new bytes are read afresh, so that every later check is of what will be written.
    pub fn rewrite(&mut self, read: Read, bytes: &[u8]) {
        (self.parses, self.reading) = parsed(read, bytes);
        self.bytes.change_to(bytes);
    }

    /// Replaces the value that `find` gives, unless it is missing.
    pub fn set(&mut self, read: Read, find: fn(Json) -> Json, with: impl Into<Vec<u8>>) {
        let (value, mut edits) = (find(self.json()), Edits::new(self.json()));
        edits.replace(value, with);
        if let Some(bytes) = edits.finish().filter(|_| !value.bytes().is_empty()) {
            self.rewrite(read, &bytes);
        }
    }
}

/// Whether the bytes parse, and what they mean.
fn parsed(read: Read, bytes: &[u8]) -> (bool, Reading) {
    Json::parse(bytes).map(|json| (true, PartReader::read(json, read))).unwrap_or_default()
}

/// A summary about to take the place of the records before `cut`.
#[derive(Clone, Copy)]
pub struct Compaction<'r, 'a> {
    pub records: &'r [Record<'a>],
    pub cut: usize,
    pub old_tokens: usize,
}

impl<'r, 'a> Compaction<'r, 'a> {
    pub fn older(self) -> impl DoubleEndedIterator<Item = &'r Record<'a>> + Clone {
        self.records[..self.cut].iter().filter(|record| record.live)
    }

    pub fn tail(self) -> impl Iterator<Item = &'r Record<'a>> {
        self.records[self.cut..].iter().filter(|record| record.live)
    }
}
