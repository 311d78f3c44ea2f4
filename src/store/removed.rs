//! The archives of what was removed from transcripts. They are in the state folder, which is private, is in no
//! repository, and is not cleared by a host.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::disk::{heir_of, lock_soon, make_private_folder, reached, sync, sync_folder_of};
use super::error::{Doing, WriteError};
use super::in_place;
use super::read::{self, open_without_blocking};
use crate::config::rules::{ARCHIVE_SUFFIX, folder_of, is_archive, real_path};
use crate::memory::archive::{Introduction, Quoted};
use crate::transcript::{LARGEST_BYTES, Removed};

const FOLDER: &str = "removed";
/// Few, since every placeholder spells the name.
const NAME_DIGITS: usize = 12;

pub struct RemovedOutput {
    folder: PathBuf,
}

/// The archive stays locked while this lives.
pub struct Kept {
    pub path: PathBuf,
    file: File,
    length: u64,
}

impl Kept {
    /// False once anyone has replaced, cut or removed the archive.
    pub fn holds(&self) -> bool {
        in_place::is_named(&self.file, &self.path) && self.file.metadata().is_ok_and(|found| found.len() >= self.length)
    }
}

impl RemovedOutput {
    pub fn in_folder(state_folder: &Path) -> Self {
        Self { folder: state_folder.join(FOLDER) }
    }

    /// Where text that is taken from this transcript goes. Its links have been followed.
    pub fn path_for(&self, transcript: &Path) -> PathBuf {
        let hash = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(transcript.as_os_str().as_bytes()));
        self.folder.join(format!("{hash:.NAME_DIGITS$}{ARCHIVE_SUFFIX}"))
    }

    pub fn all(&self) -> BTreeSet<PathBuf> {
        let listed = self.folder.read_dir().into_iter().flatten().flatten();
        listed.map(|entry| entry.path()).filter(|path| is_archive(path)).collect()
    }

    /// A transcript's own, and those that its placeholders name, which is how a copy finds the original's. One of these
    /// archives stands for itself, and any other file has none.
    pub fn of(&self, transcript: &Path) -> Vec<PathBuf> {
        let own = self.path_for(transcript);
        if is_archive(transcript) && folder_of(transcript) == real_path(&self.folder) {
            return vec![transcript.to_owned()];
        } else if !own.exists() && !transcript.extension().is_some_and(|end| end == "json" || end == "jsonl") {
            return Vec::new();
        }
        let content = read::read(transcript, LARGEST_BYTES).unwrap_or_default();
        let ends = memchr::memmem::find_iter(&content, ARCHIVE_SUFFIX);
        let named: BTreeSet<&[u8]> =
            ends.filter_map(|at| content.get(at.checked_sub(NAME_DIGITS)?..at + ARCHIVE_SUFFIX.len())).collect();
        let is_named = |path: &PathBuf| path.file_name().is_some_and(|name| named.contains(name.as_bytes()));
        self.all().into_iter().filter(|path| *path == own || is_named(path)).collect()
    }

    /// Appends what the transcript's archive does not hold yet, and syncs it.
    pub fn keep(
        &self,
        transcript: &Path,
        removed: impl Iterator<Item = Removed>,
        now: Timestamp,
    ) -> Result<Kept, WriteError> {
        let (path, action) = (self.path_for(transcript), "keep the removed output in");
        let file = open(&path).doing(action, &path)?;
        if !lock_soon(&file).doing(action, &path)? {
            return Err(WriteError::Busy(format!("waiting for its archive, {}, which is locked", path.display())));
        }
        let mut held = Vec::new();
        let length = (&file).read_to_end(&mut held).doing(action, &path)? as u64;
        let mut quoted = Quoted::of(&std::mem::take(&mut held));
        let introduction = (length == 0).then(|| Introduction::new(transcript, Vec::new()).render());
        let mut added =
            introduction.into_iter().chain(removed.map(|Removed { title, text }| quoted.add(&title, &text, now)));
        let written = {
            let mut out = BufWriter::new(&file);
            added.try_for_each(|text| out.write_all(text.as_bytes())).and_then(|()| out.flush())
        };
        // Synced even when nothing is new: a run that was killed may not have.
        let synced = written.and_then(|()| sync(&file, &path)).inspect_err(|_| drop(file.set_len(length)));
        let length =
            synced.and_then(|()| sync_folder_of(&path)).and_then(|()| file.metadata()).doing(action, &path)?.len();
        reached("archived");
        Ok(Kept { path, file, length })
    }
}

fn open(path: &Path) -> io::Result<File> {
    make_private_folder(folder_of(path))?;
    let mut options = File::options();
    let file = open_without_blocking(options.read(true).append(true).create(true).mode(0o600), libc::O_NOFOLLOW, path)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let _ = fchown(&file, heir_of(path), None);
    Ok(file)
}
