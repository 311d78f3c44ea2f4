//! Where the indexes are kept, who can read them, and when they go.

use std::cmp::Reverse;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, utimensat};
use xxhash_rust::xxh3::xxh3_128;

use crate::config::Config;
use crate::store::disk::{make_private_folder, open_lock};
use crate::store::error::WriteError;
use crate::store::scrub;

const LONGEST_UNUSED: Duration = Duration::from_secs(30 * 24 * 3600);
/// Past this, those that were used longest ago go.
const MOST_BYTES: u64 = 1 << 30;

/// One database for each large archive.
pub struct Folder(PathBuf);

impl Folder {
    pub fn of(config: &Config) -> Option<Self> {
        Some(Self(config.folders.cache()?.join("index")))
    }

    /// One database for each memory and model, on the same terms.
    pub fn of_vectors(config: &Config) -> Option<Self> {
        Some(Self(config.folders.cache()?.join("vectors")))
    }

    fn path_for(&self, archive: &Path) -> PathBuf {
        self.0.join(format!("{:032x}.db", xxh3_128(archive.as_os_str().as_bytes())))
    }

    pub fn existing(&self, archive: &Path) -> Option<PathBuf> {
        Some(self.path_for(archive)).filter(|path| path.exists())
    }

    /// A file for the archive's index that nobody can read who could not read the archive. It counts as used now.
    pub(in crate::store) fn private_file(&self, archive: &Path, opened: &Metadata) -> io::Result<PathBuf> {
        let path = self.path_for(archive);
        make_private_folder(&self.0)?;
        if ![rustix::process::geteuid().as_raw(), opened.uid()].contains(&self.0.metadata()?.uid()) {
            return Err(io::Error::other("the cache folder is another user's"));
        }
        match path.symlink_metadata() {
            Ok(found) if found.is_file() && found.mode() & 0o077 == 0 => {
                // Not through a descriptor: closing one would drop the locks that other threads hold.
                let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
                let _ =
                    utimensat(CWD, &path, &Timestamps { last_access: now, last_modification: now }, AtFlags::empty());
            }
            _ => {
                self.discard(archive);
                open_lock(&path)?.metadata().ok().filter(|made| made.mode() & 0o077 == 0).ok_or(ErrorKind::Other)?;
            }
        }
        Ok(path)
    }

    /// A process that has it open goes on with what it has, and SQLite refuses it any further write.
    pub(in crate::store) fn discard(&self, archive: &Path) {
        let path = self.path_for(archive);
        let _ = fs::remove_file(path.with_extension("db-journal"));
        let _ = fs::remove_file(path);
    }

    pub fn prune(&self) {
        let listed = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut files: Vec<_> = listed.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?))).collect();
        files.sort_by_key(|(_, found)| Reverse(found.modified().ok()));
        let mut bytes = 0;
        for (path, found) in files {
            bytes += found.len();
            let unused = found.modified().ok().and_then(|used| used.elapsed().ok()).unwrap_or_default();
            if bytes > MOST_BYTES || unused > LONGEST_UNUSED {
                let _ = fs::remove_file(path);
            }
        }
    }

    /// Every one goes, since any may be of the same archive under an earlier name.
    pub fn clear(&self) -> Result<(), WriteError> {
        let mut files = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path());
        files
            .try_for_each(|path| scrub::remove(&path).or_else(|error| if path.is_file() { Err(error) } else { Ok(()) }))
    }
}
