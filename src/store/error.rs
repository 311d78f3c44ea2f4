//! Why a write failed, with its remedy.

use std::io;
use std::path::{Path, PathBuf};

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
        io::ErrorKind::PermissionDenied => "make it writable",
        io::ErrorKind::ReadOnlyFilesystem => {
            "make it writable, or in a systemd unit's sandbox add its folder to ReadWritePaths="
        }
        _ => "put that right and try again",
    }
}

pub trait Doing<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T, WriteError>;
}

impl<T> Doing<T> for io::Result<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T, WriteError> {
        self.map_err(|source| WriteError::Io { action, path: path.to_owned(), source })
    }
}
