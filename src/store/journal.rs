//! The journal of a commit, which becomes the snapshot for `undo` once the commit is done.
//!
//! Format 1: one line of JSON (the header), then the bytes before, the bytes found, and the bytes after.
//! Format 2 adds the operation `edit`. Only its journals are written as that, so an earlier release reads all the others.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::disk::{heir_of, reached, sync, sync_folder_of};
use super::read::open_without_blocking;

const LATEST_FORMAT: u32 = 2;
const LONGEST_HEADER: u64 = 32 << 10;

/// What a rewrite did, which decides how it is taken back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    Condense,
    UndoCondense,
    Transcript,
    UndoTranscript,
    /// The owner's `restore` or `forget`. It is no pass, so it leaves no snapshot.
    Edit,
}

impl Operation {
    pub fn is_of_a_transcript(self) -> bool {
        matches!(self, Self::Transcript | Self::UndoTranscript)
    }

    /// A pass, or the reversal of an undo.
    pub fn shrinks(self) -> bool {
        matches!(self, Self::Condense | Self::Transcript)
    }

    pub fn opposite(self) -> Self {
        match self {
            Self::Condense => Self::UndoCondense,
            Self::UndoCondense => Self::Condense,
            Self::Transcript => Self::UndoTranscript,
            Self::UndoTranscript => Self::Transcript,
            Self::Edit => Self::Edit,
        }
    }
}

/// Where a rewrite stands among its file's passes, which are numbered from 1 and give their numbers up when taken back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Step {
    Pass(u32),
    /// An undo or its reversal, with the number of the last pass in effect before it and after it.
    Undo {
        from: u32,
        to: u32,
    },
}

impl Step {
    /// Of a journal or a snapshot, from its first line alone.
    pub(super) fn of(record: &Path) -> Option<Self> {
        Header::of(record)?.step()
    }

    pub fn last_in_effect(self) -> u32 {
        let (Self::Pass(last) | Self::Undo { to: last, .. }) = self;
        last
    }

    pub fn reversed(self) -> Self {
        match self {
            Self::Pass(number) => Self::Undo { from: number, to: number.saturating_sub(1) },
            Self::Undo { from, to } => Self::Undo { from: to, to: from },
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    /// For whoever has to read this by hand.
    path: String,
    operation: Operation,
    /// Earlier releases neither write it nor mind it.
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<Step>,
    before: usize,
    found: Option<usize>,
    after: usize,
    xxh3: String,
}

impl Header {
    fn of(record: &Path) -> Option<Self> {
        let (file, mut line) = (open_without_blocking(File::options().read(true), 0, record).ok()?, Vec::new());
        BufReader::new(file.take(LONGEST_HEADER)).read_until(b'\n', &mut line).ok()?;
        serde_json::from_slice(&line).ok()
    }

    fn step(&self) -> Option<Step> {
        self.step.or(self.operation.shrinks().then_some(Step::Pass(1)))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Journal<'a> {
    pub operation: Operation,
    /// `None` for an edit, and for an undo by an earlier release.
    pub step: Option<Step>,
    pub before: &'a [u8],
    /// What is in the file, when that is not `before` but a write that a crash left half done.
    pub found: Option<&'a [u8]>,
    pub after: &'a [u8],
}

#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("is damaged")]
    Damaged,
    #[error("was written by a later version of memcondense, in format {0}")]
    Later(u32),
}

impl<'a> Journal<'a> {
    /// What the file must hold for the write to go ahead.
    pub fn expected(&self) -> &'a [u8] {
        self.found.unwrap_or(self.before)
    }

    fn parts(&self) -> [&'a [u8]; 3] {
        [self.before, self.found.unwrap_or_default(), self.after]
    }

    fn checksum(&self) -> String {
        let mut hasher = Xxh3::new();
        self.parts().iter().for_each(|part| hasher.update(part));
        format!("{:016x}", hasher.digest())
    }

    /// Whole and synced, or not there at all.
    pub(super) fn write(&self, journal: &Path, file: &Path) -> io::Result<()> {
        let header = Header {
            format: if self.operation == Operation::Edit { 2 } else { 1 },
            path: file.to_string_lossy().into_owned(),
            operation: self.operation,
            step: self.step,
            before: self.before.len(),
            found: self.found.map(<[u8]>::len),
            after: self.after.len(),
            xxh3: self.checksum(),
        };
        let unfinished = journal.with_extension("unfinished");
        let _ = fs::remove_file(&unfinished);
        let written = (|| {
            let mut out = BufWriter::new(File::options().write(true).create_new(true).mode(0o600).open(&unfinished)?);
            // The content is for the folder's owner only if the file is theirs.
            let heir = heir_of(journal).filter(|&heir| file.metadata().is_ok_and(|found| found.uid() == heir));
            let _ = fchown(out.get_ref(), heir, None);
            serde_json::to_writer(&mut out, &header)?;
            out.write_all(b"\n")?;
            self.parts().iter().try_for_each(|part| out.write_all(part))?;
            sync(&out.into_inner()?, &unfinished)?;
            fs::rename(&unfinished, journal).inspect(|()| reached("named"))
        })();
        if written.is_err() {
            let _ = fs::remove_file(&unfinished);
        }
        written.and_then(|()| sync_folder_of(journal))
    }

    pub fn parse(bytes: &'a [u8]) -> Result<Self, Unusable> {
        #[derive(Deserialize)]
        struct AnyFormat {
            format: u32,
        }
        let (line, body) = bytes.split_at(memchr::memchr(b'\n', bytes).ok_or(Unusable::Damaged)? + 1);
        if let Ok(AnyFormat { format }) = serde_json::from_slice(line)
            && format > LATEST_FORMAT
        {
            return Err(Unusable::Later(format));
        }
        let header: Header = serde_json::from_slice(line).map_err(|_| Unusable::Damaged)?;
        let (before, rest) = body.split_at_checked(header.before).ok_or(Unusable::Damaged)?;
        let (found, after) = rest.split_at_checked(header.found.unwrap_or(0)).ok_or(Unusable::Damaged)?;
        let entry = Self {
            operation: header.operation,
            step: header.step(),
            before,
            found: header.found.map(|_| found),
            after,
        };
        (after.len() == header.after && entry.checksum() == header.xxh3).then_some(entry).ok_or(Unusable::Damaged)
    }
}

/// The file that a record was made of, from the record's first line.
pub(super) fn file_named_in(record: &Path) -> Option<std::path::PathBuf> {
    Header::of(record).map(|header| header.path.into())
}

/// The same record with both versions changed, and without what a crash left. `None` if it cannot be read.
pub(super) fn rewritten(record: &[u8], change: impl Fn(&[u8]) -> Vec<u8>) -> Option<Vec<u8>> {
    let old = Journal::parse(record).ok()?;
    let (before, after) = (&change(old.before)[..], &change(old.after)[..]);
    let xxh3 = Journal { before, found: None, after, ..old }.checksum();
    let header: Header = serde_json::from_slice(record.split(|&byte| byte == b'\n').next()?).ok()?;
    let header = Header { before: before.len(), found: None, after: after.len(), xxh3, ..header };
    Some([&serde_json::to_vec(&header).ok()?[..], b"\n", before, after].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_reads_back_unless_one_byte_is_changed_or_missing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.journal");
        let entry =
            Journal { operation: Operation::Condense, step: None, before: b"old", found: Some(b"torn"), after: b"new" };
        entry.write(&path, Path::new("/memory.md")).unwrap();
        let mut bytes = fs::read(path).unwrap();
        assert_eq!(Journal::parse(&bytes).unwrap().parts(), entry.parts());
        bytes.pop();
        assert!(Journal::parse(&bytes).is_err());
        bytes.push(b'x');
        assert!(Journal::parse(&bytes).is_err());
    }
}
