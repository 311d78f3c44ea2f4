//! The only code that writes: the commit, its journal, the archive and the state database.

pub mod archive;
pub mod commit;
pub mod copy;
pub mod daemon_lock;
pub mod holders;
pub mod host_lock;
mod in_place;
pub mod journal;
pub mod own_files;
pub mod read;
pub mod recovery;
mod renamed;
pub mod state;
mod sys;

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use rustix::process::{Signal, getpid, kill_process};

pub use sys::is_on_shared_file_system;

/// Why a write did not happen. In each case the file is as it was, or its journal can finish the job.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// What holds the file, in words that follow "it is".
    #[error("it is {0}")]
    Busy(String),
    #[error("it changed while it was being written")]
    Changed,
    #[error("cannot {action} {}: {source}; {}", path.display(), remedy(source))]
    Io { action: &'static str, path: PathBuf, source: io::Error },
}

fn remedy(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => "free some space",
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => "make it writable",
        _ => "put that right and try again",
    }
}

trait Doing<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T, WriteError>;
}

impl<T> Doing<T> for io::Result<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T, WriteError> {
        self.map_err(|source| WriteError::Io { action, path: path.to_owned(), source })
    }
}

pub fn make_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Makes a new name in the file's folder survive a power cut.
fn sync_folder_of(file: &Path) -> io::Result<()> {
    match File::open(file.parent().unwrap_or(file))?.sync_all() {
        // Some file systems cannot sync a folder at all.
        Err(error) if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => Ok(()),
        result => result,
    }
}

/// In a debug build, a test can have the process killed or stopped at any step of a commit.
fn reached(step: &str) {
    for (variable, signal) in [("MEMCONDENSE_CRASH_AT", Signal::KILL), ("MEMCONDENSE_STOP_AT", Signal::STOP)] {
        if cfg!(debug_assertions) && std::env::var_os(variable).is_some_and(|wanted| wanted == step) {
            let _ = kill_process(getpid(), signal);
        }
    }
}
