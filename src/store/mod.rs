//! The only code that writes: the commit, its journal, the archive and the state database.

pub mod archive;
pub mod commit;
pub mod copy;
pub mod daemon_lock;
mod disk;
pub mod git;
pub mod holders;
pub mod host_lock;
mod in_place;
pub mod journal;
pub mod own_files;
pub mod read;
pub mod records;
pub mod recovery;
mod renamed;
pub mod state;
mod sys;

use std::io;
use std::path::{Path, PathBuf};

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
