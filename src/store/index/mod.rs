//! Searching a large archive without scoring all of it. The index is a cache: whatever goes wrong, the archive is read.
//!
//! It gives the counts of words and picks the groups to read. Their text always comes from the archive.

mod folder;
mod tables;
#[cfg(test)]
mod tests;
mod version;

use std::fs::File;
use std::io::{self, BufReader, Seek, SeekFrom};
use std::ops::{ControlFlow, Range};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

pub use folder::Folder;
use tables::Tables;
pub use tables::Trouble;
pub(super) use tables::{packed, unpacked};

use crate::memory::archive::{self, Bookmark, Place, Stretch};
use crate::search::{Indexer, Rows, Search};
use crate::text::words::Language;

/// A smaller archive is read in a few milliseconds. Unit tests index any.
const SMALLEST_INDEXED: u64 = if cfg!(test) { 8 } else { 256 << 10 };
/// So is the end of one that has grown by less.
const SMALLEST_ADDITION: u64 = SMALLEST_INDEXED / 8;
/// What lies beyond is read.
const LARGEST_INDEXED: usize = 512 << 20;
/// Work that is cut short loses no more than one part.
const PART_BYTES: usize = 768 << 10;

/// A run of windows, indexed in one step.
#[derive(Default, Serialize, Deserialize)]
struct Part {
    /// For each window, all the bytes that decided it, with their hash.
    made_of: Vec<(Range<usize>, u64)>,
    rows: Rows,
    /// Where the next part starts, and the language there.
    next: (Place, Language),
}

/// An index that is true of the start of an open archive.
struct Index<'a> {
    archive: &'a File,
    tables: Tables,
    parts: Vec<Part>,
}

/// An open archive.
pub struct Indexed<'a> {
    pub folder: Option<&'a Folder>,
    pub path: &'a Path,
    pub file: &'a File,
}

impl<'a> Indexed<'a> {
    /// Adds what is new to the index, and starts no second part after `until`.
    pub fn warm(&self, until: Instant) {
        self.current(until);
    }

    /// Warms the index, searches through it, and reads what it lacks.
    pub fn search(&self, search: &mut Search, source: usize, until: Instant) -> io::Result<()> {
        let searched = self.current(until).and_then(|index| self.unless_wrong(index.search(search, source)).ok());
        let rest = searched.unwrap_or_default();
        search.read_from(source, reader_at(self.file, &rest)?, rest)
    }

    fn current(&self, until: Instant) -> Option<Index<'a>> {
        let (folder, size) = (self.folder?, self.file.metadata().ok()?.len());
        if size < SMALLEST_INDEXED {
            folder.discard(self.path);
            return None;
        }
        let mut index = match self.unless_wrong(self.open(folder)) {
            Err(Trouble::Wrong) => self.unless_wrong(self.open(folder)).ok()?,
            opened => opened.ok()?,
        };
        if index.end() < LARGEST_INDEXED && size.saturating_sub(index.end() as u64) >= SMALLEST_ADDITION {
            folder.prune();
            if self.unless_wrong(index.extend(until)) == Err(Trouble::Wrong) {
                return None;
            }
        }
        Some(index)
    }

    fn unless_wrong<T>(&self, result: Result<T, Trouble>) -> Result<T, Trouble> {
        if let (Err(Trouble::Wrong), Some(folder)) = (&result, self.folder) {
            folder.discard(self.path);
        }
        result
    }

    fn open(&self, folder: &Folder) -> Result<Index<'a>, Trouble> {
        let opened = self.file.metadata()?;
        let tables = Tables::open(&folder.private_file(self.path, &opened)?, version::current())?;
        // `forget` replaces the archive and then removes the indexes. So either this sees it, or the tables go.
        if self.path.metadata()?.ino() != opened.ino() {
            return Err(Trouble::Hindered);
        }
        let index = Index { archive: self.file, parts: tables.parts()?, tables };
        index.is_true().then_some(index).ok_or(Trouble::Wrong)
    }
}

fn reader_at<'a>(mut archive: &'a File, place: &Place) -> io::Result<BufReader<&'a File>> {
    archive.seek(SeekFrom::Start(place.offset as u64))?;
    Ok(BufReader::with_capacity(1 << 16, archive))
}

impl Index<'_> {
    fn end(&self) -> usize {
        self.parts.last().map_or(0, |part| part.next.0.offset)
    }

    fn fetch(&self, range: Range<usize>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; range.len()];
        self.archive.read_exact_at(&mut bytes, range.start as u64).map(|()| bytes)
    }

    /// By the bytes themselves, since a size and a time can stay through an edit. It costs a hundredth of scoring them.
    fn is_true(&self) -> bool {
        let mut bytes = Vec::new();
        self.parts.iter().flat_map(|part| &part.made_of).all(|(range, hash)| {
            bytes.resize(range.len(), 0);
            self.archive.read_exact_at(&mut bytes, range.start as u64).is_ok() && xxh3_64(&bytes) == *hash
        })
    }

    fn next(&self) -> io::Result<(Place, Language)> {
        let (place, language) = self.parts.last().map(|part| part.next.clone()).unwrap_or_default();
        Ok((place.with_words(&|range| self.fetch(range))?, language))
    }

    fn extend(&mut self, until: Instant) -> Result<(), Trouble> {
        let (before, (place, language)) = (self.parts.len(), self.next()?);
        let (mut indexer, mut draft, mut result) = (Indexer::after(language), Draft::default(), Ok(()));
        archive::read_from(reader_at(self.archive, &place)?, place, |stretch| {
            if !stretch.is_settled {
                return ControlFlow::Break(());
            }
            result = draft.add(stretch, &mut indexer);
            let is_full = stretch.next.offset - self.end() >= PART_BYTES;
            if is_full && result.is_ok() {
                result = self.commit(std::mem::take(&mut draft));
            }
            let is_over = result.is_err() || is_full && (Instant::now() >= until || self.end() >= LARGEST_INDEXED);
            if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        result?;
        if draft.part.next.0.offset > self.end() {
            self.commit(draft)?;
        }
        // Merging rewrites it all, so a small addition is left to the library's own gradual merges.
        let added = self.parts.len() - before;
        if added > 1 && added * 4 >= before && Instant::now() < until { self.tables.merge() } else { Ok(()) }
    }

    fn commit(&mut self, Draft { part, groups }: Draft) -> Result<(), Trouble> {
        let first_row: usize = self.parts.iter().map(|part| part.rows.count()).sum();
        self.tables.add(self.end(), &part, first_row as u32, &groups)?;
        crate::store::disk::reached("indexed");
        self.parts.push(part);
        Ok(())
    }

    /// Returns where the index ends. After an error, `search` is as it was.
    fn search(&self, search: &mut Search, source: usize) -> Result<Place, Trouble> {
        let (reading, (rest, language)) = (self.tables.reading()?, self.next()?);
        let rows: Vec<&Rows> = self.parts.iter().map(|part| &part.rows).collect();
        let postings: Result<_, _> = search.sought(&rows).iter().map(|sought| self.tables.postings(sought)).collect();
        let picks = search.pick(&rows, postings?);
        let (mut groups, mut bytes) = (Vec::new(), 0);
        for &first_row in &picks.groups {
            if picks.are_enough(groups.len(), bytes) {
                break;
            }
            let (mark, language): (Bookmark, Language) = self.tables.group(first_row)?;
            bytes += mark.bytes();
            groups.push((mark.reopen(&|range| self.fetch(range))?, language));
        }
        drop(reading);
        search.read_picked(source, picks, &groups, language);
        Ok(rest)
    }
}

/// A part that is not yet in the tables.
#[derive(Default)]
struct Draft {
    part: Part,
    groups: Vec<(Vec<u8>, Vec<String>)>,
}

impl Draft {
    fn add(&mut self, stretch: &Stretch, indexer: &mut Indexer) -> Result<(), Trouble> {
        let Stretch { window, offset, seen, next, .. } = *stretch;
        for group in &window.groups {
            let keys = indexer.add(group, &mut self.part.rows);
            self.groups.push((packed(&(Bookmark::of(group, &window.entries, offset), indexer.language))?, keys));
        }
        self.part.made_of.push((offset..offset + seen.len(), xxh3_64(seen)));
        self.part.next = (next.clone(), indexer.language);
        Ok(())
    }
}
