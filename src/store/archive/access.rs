//! Opening an archive. Whoever can write beside a memory file must not be able to pass another file off as its archive.

use std::fs::{File, Metadata, Permissions};
use std::io::{self, Read, Seek};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{Access, access};

use crate::config::rules::{Rules, folder_of};
use crate::memory::archive::Introduction;
use crate::store::disk::{STAGED_PREFIX, make_folder, sync};
use crate::store::read::open_without_blocking;

const INTRODUCTION_BYTES: u64 = 16 << 10;

fn refusal(what: &str) -> io::Error {
    io::Error::other(format!("{what}, not an archive; put the archive itself there, or set `archive` to another place"))
}

fn introduction_in(mut file: &File) -> Option<Introduction> {
    let mut start = Vec::new();
    file.take(INTRODUCTION_BYTES).read_to_end(&mut start).and_then(|_| file.rewind()).ok()?;
    Introduction::read(&String::from_utf8_lossy(&start))
}

/// `None` if no archive is there.
pub fn introduction(path: &Path) -> Option<Introduction> {
    introduction_in(&open_plain(path).ok()?)
}

fn open_plain(path: &Path) -> io::Result<File> {
    let opened = open_without_blocking(File::options().read(true), libc::O_NOFOLLOW, path);
    let file = opened.map_err(|error| if path.is_symlink() { refusal("it is a link") } else { error })?;
    let found = file.metadata()?;
    if !found.is_file() {
        Err(refusal("it is a folder or a special file"))
    } else if found.nlink() > 1 && introduction_in(&file).is_none() {
        Err(refusal("it is a link to another file"))
    } else {
        Ok(file)
    }
}

pub fn open_to_read(path: &Path, rules: &Rules) -> io::Result<File> {
    check_folder(path, rules)?;
    open_plain(path)
}

fn check_folder(path: &Path, rules: &Rules) -> io::Result<()> {
    if !rules.archive_is_configured && folder_of(path).is_symlink() {
        return Err(io::Error::other("its folder is a link, which is followed only if `archive` names it"));
    }
    Ok(())
}

/// Whether appending would also change a backup, or put memory where someone who cannot read the file can.
fn needs_a_copy(path: &Path, rules: &Rules) -> io::Result<bool> {
    let (archive, file) = (open_to_read(path, rules)?, rules.path.metadata()?);
    let found = archive.metadata()?;
    let is_own = [file.uid(), rustix::process::geteuid().as_raw()].contains(&found.uid());
    let is_a_fellows = found.gid() == file.gid() && file.mode() & found.mode() & 0o060 == 0o060;
    let can_chmod = [0, found.uid()].contains(&rustix::process::geteuid().as_raw());
    let is_too_open = found.mode() & 0o777 & !allowed_mode(&found, &file) != 0;
    if (found.dev(), found.ino()) == (file.dev(), file.ino()) {
        Err(refusal("it is the memory file itself"))
    } else if !is_own && introduction_in(&archive).is_none() {
        Err(refusal("it is another user's file"))
    } else {
        Ok(found.nlink() > 1 || !(is_own || is_a_fellows) || is_too_open && !can_chmod)
    }
}

/// Fails now if `open_to_append` would, as far as can be told without making anything.
pub(super) fn check_writable(path: &Path, rules: &Rules) -> io::Result<()> {
    check_folder(path, rules)?;
    let written = match path.ancestors().find(|part| part.symlink_metadata().is_ok()) {
        Some(folder) if folder != path => folder,
        _ if needs_a_copy(path, rules)? => folder_of(path),
        _ => path,
    };
    Ok(access(written, Access::WRITE_OK)?)
}

pub(super) fn open_to_append(path: &Path, rules: &Rules) -> io::Result<File> {
    let file = rules.path.metadata()?;
    check_folder(path, rules)?;
    make_folder(folder_of(path), 0o755)?;
    let is_new = path.symlink_metadata().is_err();
    if !is_new && needs_a_copy(path, rules)? {
        let mut copy = tempfile::Builder::new().prefix(STAGED_PREFIX).tempfile_in(folder_of(path))?;
        io::copy(&mut open_plain(path)?, &mut copy)?;
        match_access(copy.as_file(), &file, true)?;
        sync(copy.as_file(), copy.path())?;
        copy.persist(path)?;
    }
    let mut options = File::options();
    let archive =
        open_without_blocking(options.read(true).append(true).create(true).mode(0o600), libc::O_NOFOLLOW, path)?;
    let found = archive.metadata()?;
    if !found.is_file() || found.nlink() > 1 {
        return Err(refusal("it has just become a link or a special file"));
    }
    match_access(&archive, &file, is_new).map(|()| archive)
}

/// The archive is never more readable than the file.
fn allowed_mode(archive: &Metadata, file: &Metadata) -> u32 {
    0o600 | file.mode() & if archive.gid() == file.gid() { 0o066 } else { 0o006 }
}

fn match_access(archive: &File, file: &Metadata, is_new: bool) -> io::Result<()> {
    if is_new {
        let _ =
            fchown(archive, Some(file.uid()), Some(file.gid())).or_else(|_| fchown(archive, None, Some(file.gid())));
    }
    let found = archive.metadata()?;
    let mode = allowed_mode(&found, file) & if is_new { 0o777 } else { found.mode() };
    if mode == found.mode() & 0o7777 { Ok(()) } else { archive.set_permissions(Permissions::from_mode(mode)) }
}
