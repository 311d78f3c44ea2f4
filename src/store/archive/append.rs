//! Adding to an archive, and showing at the last moment that it still holds what was added.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use jiff::Timestamp;

use super::access;
use super::locate::Archive;
use crate::config::rules::{folder_of, relative};
use crate::memory::archive::{Batch, Introduction};
use crate::store::disk::{lock_soon, reached, sync, sync_folder_of};
use crate::store::error::{Doing, WriteError};
use crate::store::in_place;

/// Text comes back through a stale writer or an undo, so soon after it left. Looking only this far back, plus twice the
/// file, keeps a pass from costing more as the archive grows.
const RECENT_BYTES: usize = 1 << 20;

/// The end of the archive as `append` left it on the disk. The archive stays locked while this lives.
pub struct Receipt<'a> {
    archive: &'a Archive<'a>,
    file: File,
    from: u64,
    parts: [Vec<u8>; 2],
}

impl Receipt<'_> {
    /// False once anyone has replaced, cut, edited or removed what the batch rests on.
    pub fn holds(&self) -> bool {
        let [recent, added] = &self.parts;
        let holds = |from, part| in_place::holds_at(&self.file, from, part).unwrap_or(false);
        in_place::is_named(&self.file, &self.archive.path)
            && holds(self.from, recent)
            && holds(self.from + recent.len() as u64, added)
    }
}

/// The last `bytes` of a file, and where they start.
fn end_of(file: &File, bytes: usize) -> io::Result<(u64, Vec<u8>)> {
    let length = file.metadata()?.len();
    let mut end = vec![0; length.min(bytes as u64) as usize];
    let from = length - end.len() as u64;
    file.read_exact_at(&mut end, from).map(|()| (from, end))
}

impl Archive<'_> {
    /// As much of its end as a pass over a file of this size relies on. Empty if there is none to read.
    pub fn recent(&self, file_bytes: usize) -> Vec<u8> {
        let opened = access::open_to_read(&self.path, self.rules);
        opened.and_then(|file| end_of(&file, RECENT_BYTES + 2 * file_bytes)).unwrap_or_default().1
    }

    /// Fails now if `append` would, as far as can be told without making anything.
    pub fn check_writable(&self) -> Result<(), WriteError> {
        access::check_writable(&self.path, self.rules).doing("write the archive", &self.path)
    }

    /// Appends what the archive does not already hold, and syncs it.
    pub fn append(&self, batch: &Batch, now: Timestamp) -> Result<Receipt<'_>, WriteError> {
        let path = &self.path;
        let busy = |why| WriteError::Busy(format!("waiting for its archive, {}, which {why}", path.display()));
        let mut file = access::open_to_append(path, self.rules).doing("write the archive", path)?;
        if !lock_soon(&file).doing("lock the archive", path)? {
            return Err(busy("is locked"));
        }
        let from_here = |other| relative(other, folder_of(path));
        let ours =
            Introduction::new(&from_here(&self.rules.path), self.earlier.iter().map(|to| from_here(to)).collect());
        if !self.was_begun && access::introduction(path).is_some_and(|found| found.file != ours.file) {
            return Err(busy("another file's pass has just begun"));
        }
        let (from, mut recent) = match end_of(&file, RECENT_BYTES + 2 * batch.file_bytes()) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Err(WriteError::Changed),
            read => read.doing("read the archive", path)?,
        };
        // A power cut can leave the size of an append without its content, and grep skips a file with NULs in it.
        if recent.ends_with(b"\0") {
            recent.truncate(recent.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
            file.set_len(from + recent.len() as u64).doing("write the archive", path)?;
        }
        let length = from + recent.len() as u64;
        let mut added = batch.render(&recent, now);
        added.splice(..0, if length == 0 { ours.render().into_bytes() } else { Vec::new() });
        // Synced even when nothing is new: whoever wrote it, git or a pass that was killed, may not have.
        let written = file.write_all(&added).inspect(|()| reached("appended")).and_then(|()| sync(&file, path));
        if written.is_err() {
            let _ = file.set_len(length);
        }
        written.and_then(|()| sync_folder_of(path)).doing("write the archive", path)?;
        reached("archived");
        Ok(Receipt { archive: self, file, from, parts: [recent, added] })
    }
}
