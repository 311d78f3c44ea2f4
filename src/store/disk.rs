//! The steps that every write shares: syncing, making folders and locks, and telling a test how far a commit has got.

use std::fmt::Display;
use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, fchown, lchown};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rustix::process::{Signal, getpid, kill_process};
use tempfile::NamedTempFile;

use super::read::open_without_blocking;
use crate::config::rules::folder_of;

/// Whoever holds one of these locks does so for one save, so a short wait usually gets it.
const FLOCK_TRIES: u32 = 100;
const FLOCK_PAUSE: Duration = Duration::from_millis(10);
/// Starts the name of a file that is to take the place of another.
pub const STAGED_PREFIX: &str = ".memcondense-";

/// Makes the file's content and size survive a power cut.
pub fn sync(file: &File, path: &Path) -> io::Result<()> {
    file.sync_data()?;
    reached(format_args!("sync {}", path.display()));
    Ok(())
}

/// Makes a new name in the file's folder survive a power cut.
pub fn sync_folder_of(file: &Path) -> io::Result<()> {
    let folder = folder_of(file);
    match File::open(folder)?.sync_all() {
        // Some file systems cannot sync a folder at all.
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {}
        result => result?,
    }
    reached(format_args!("sync {}", folder.display()));
    Ok(())
}

/// A successor to `path`, with the owner and mode of `old`. The caller holds a lock, so one that a crash left makes way.
pub fn stage(path: &Path, content: &[u8], old: &Metadata) -> io::Result<NamedTempFile> {
    let name = format!("{STAGED_PREFIX}{:016x}", xxhash_rust::xxh3::xxh3_64(path.as_os_str().as_bytes()));
    let _ = fs::remove_file(path.with_file_name(&name));
    let mut staged = tempfile::Builder::new().prefix(&name).rand_bytes(0).tempfile_in(folder_of(path))?;
    keep_owner(staged.as_file(), old)?;
    staged.as_file().set_permissions(old.permissions())?;
    staged.write_all(content).and_then(|()| sync(staged.as_file(), staged.path())).map(|()| staged)
}

pub fn put_in_place(staged: NamedTempFile, path: &Path) -> io::Result<()> {
    staged.persist(path)?;
    reached("replaced");
    sync_folder_of(path)
}

/// Only root can give a file away; for anyone else the group is what keeps its owner's access.
pub fn keep_owner(successor: &File, old: &Metadata) -> io::Result<()> {
    fchown(successor, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(successor, None, Some(old.gid())))
}

/// Whom to give a new file or folder to. Root that runs with a user's `HOME` must leave nothing that the user cannot open.
pub fn heir_of(path: &Path) -> Option<u32> {
    let folder = path.parent().filter(|_| rustix::process::geteuid().is_root())?;
    Some(folder.metadata().ok()?.uid())
}

pub fn make_private_folder(folder: &Path) -> io::Result<()> {
    make_folder(folder, 0o700)
}

/// With the folders above it, if they are missing too.
pub fn make_folder(folder: &Path, mode: u32) -> io::Result<()> {
    let missing: Vec<&Path> = folder.ancestors().take_while(|part| part.parent().is_some() && !part.is_dir()).collect();
    for part in missing.into_iter().rev() {
        match DirBuilder::new().mode(mode).create(part) {
            Err(_) if part.is_dir() => continue,
            made => made?,
        }
        // Neither is worth failing for: the folder above may be one that we cannot read.
        let _ = lchown(part, heir_of(part), None);
        let _ = sync_folder_of(part);
    }
    Ok(())
}

/// Opens a private file for appending, and makes it if need be.
fn open_private(path: &Path) -> io::Result<File> {
    let open = |is_new| {
        let mut options = File::options();
        open_without_blocking(options.append(true).create_new(is_new).mode(0o600), libc::O_NOFOLLOW, path)
    };
    match open(true) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => open(false),
        made => made.inspect(|file| drop(fchown(file, heir_of(path), None))),
    }
}

/// One of our own locks. One that root left in our folder holds nothing worth keeping, so it makes way.
pub fn open_lock(path: &Path) -> io::Result<File> {
    match open_private(path) {
        Err(error) if error.kind() == ErrorKind::PermissionDenied && fs::remove_file(path).is_ok() => {
            open_private(path)
        }
        opened => opened,
    }
}

/// False if someone else keeps it locked.
pub fn lock_soon(file: &File) -> io::Result<bool> {
    for _ in 0..FLOCK_TRIES {
        match file.try_lock() {
            Ok(()) => return Ok(true),
            Err(fs::TryLockError::WouldBlock) => std::thread::sleep(FLOCK_PAUSE),
            Err(fs::TryLockError::Error(error)) => return Err(error),
        }
    }
    Ok(false)
}

/// In a debug build, a test can have the process killed or stopped at any step of a commit. It names the step, or gives
/// its number and is told the name.
pub fn reached(step: impl Display) {
    static STEPS: AtomicUsize = AtomicUsize::new(0);
    if !cfg!(debug_assertions) {
        return;
    }
    let (step, number) = (step.to_string(), STEPS.fetch_add(1, Ordering::Relaxed).to_string());
    for (variable, signal) in [("MEMCONDENSE_CRASH_AT", Signal::KILL), ("MEMCONDENSE_STOP_AT", Signal::STOP)] {
        if std::env::var(variable).is_ok_and(|wanted| wanted == step || wanted == number) {
            eprintln!("{step}");
            let _ = kill_process(getpid(), signal);
        }
    }
}
