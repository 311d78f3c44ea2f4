//! Finding the copies of a file that are kept for `undo` or were left by a crash, and rewriting or removing them.

use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::disk::{STAGED_PREFIX, put_in_place, reached, stage, sync_folder_of};
use super::error::{Doing, WriteError};
use super::journal::{self, Journal};
use super::records::Records;
use crate::config::rules::folder_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Snapshot,
    /// It may be the only copy of some text.
    SetAside,
    /// Nothing will ever read it.
    Leftover,
}

pub struct Record {
    pub path: PathBuf,
    pub role: Role,
    bytes: Vec<u8>,
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let listed = fs::read_dir(folder).into_iter().flatten().flatten();
    listed.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file())).map(|entry| entry.path())
}

fn is_staged(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_bytes().starts_with(STAGED_PREFIX.as_bytes()))
}

/// The file's records, those of files that are gone, which it may have been renamed from, and what a crash left in
/// `folders`.
pub fn list(records: &Records, folders: &[&Path]) -> Vec<(PathBuf, Role)> {
    let is_gone = |file: PathBuf| matches!(file.try_exists(), Ok(false));
    let with_role = |path: PathBuf| {
        let is_own = records.owns(&path);
        let role = match path.extension().unwrap_or_default().as_bytes() {
            _ if is_staged(&path) => return Some((path, Role::Leftover)),
            b"lock" => return None,
            // Its file may be on a disk that comes back, half written.
            b"journal" if !is_own => return None,
            b"snapshot" => Role::Snapshot,
            b"unfinished" => Role::Leftover,
            _ => Role::SetAside,
        };
        (is_own || journal::file_named_in(&path).is_some_and(is_gone)).then_some((path, role))
    };
    let staged = folders.iter().flat_map(|folder| files_in(folder)).filter(|path| is_staged(path));
    let mut found: Vec<_> = files_in(folder_of(&records.stem)).chain(staged).filter_map(with_role).collect();
    found.sort_by(|a, b| (a.1 as u8, &a.0).cmp(&(b.1 as u8, &b.0)));
    found.dedup();
    found
}

impl Record {
    /// `None` if it has gone since it was listed.
    pub fn read((path, role): (PathBuf, Role)) -> Result<Option<Self>, WriteError> {
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.doing("read", &path)?,
        };
        Ok(Some(Self { path, role, bytes }))
    }

    /// The file that it was made of, if that is not the one that `records` are of.
    pub fn other_file(&self, records: &Records) -> Option<PathBuf> {
        journal::file_named_in(&self.path).filter(|file| !records.owns(&self.path) && *file != records.file)
    }

    /// Each version of the file in it. One that is damaged is all one text.
    pub fn versions(&self) -> Vec<&[u8]> {
        match Journal::parse(&self.bytes) {
            Ok(journal) => [journal.before, journal.after].into_iter().chain(journal.found).collect(),
            Err(_) => vec![&self.bytes],
        }
    }

    /// Changes both versions alike, so that the one can still be taken back to the other.
    pub fn rewrite(&self, change: impl Fn(&[u8]) -> Vec<u8>) -> Result<(), WriteError> {
        let path = &self.path;
        // No part can be cut out of JSON as it can out of markdown.
        let is_json = Journal::parse(&self.bytes).is_ok_and(|journal| journal.operation.is_of_a_transcript());
        if is_json || self.role == Role::Leftover {
            return remove(path);
        }
        let content = journal::rewritten(&self.bytes, &change).unwrap_or_else(|| change(&self.bytes));
        let replace = || {
            let old = path.metadata()?;
            let staged = stage(path, &content, &old)?;
            // Its time is that of its pass.
            staged.as_file().set_modified(old.modified()?)?;
            put_in_place(staged, path)
        };
        replace().doing("write", path)
    }
}

pub(super) fn remove(path: &Path) -> Result<(), WriteError> {
    fs::remove_file(path).inspect(|()| reached("removed")).and_then(|()| sync_folder_of(path)).doing("remove", path)
}
