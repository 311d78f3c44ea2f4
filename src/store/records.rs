//! Where one file's journal, snapshots and lock are, and how long they are kept.

use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::disk::sync_folder_of;
use super::error::{Doing, WriteError};
use super::journal::{Journal, Step};
use super::read;
use super::recovery::{self, Left};

/// How many of a file's passes can be shown and taken back.
pub const PASSES_KEPT: u32 = 20;
/// Past this, the oldest snapshots go.
const SNAPSHOTS_BYTES: u64 = 256 << 20;
const SET_ASIDE: &str = "kept";

pub struct Records {
    pub(super) file: PathBuf,
    pub(super) stem: PathBuf,
}

impl Records {
    /// `file` has had its links followed.
    pub fn of(state_folder: &Path, file: &Path) -> Self {
        let name = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(file.as_os_str().as_bytes()));
        Self { file: file.to_owned(), stem: state_folder.join("files").join(name) }
    }

    pub(super) fn journal(&self) -> PathBuf {
        self.stem.with_extension("journal")
    }

    /// Of the last rewrite, which may have been an undo.
    pub fn snapshot(&self) -> PathBuf {
        self.stem.with_extension("snapshot")
    }

    /// Where a pass's snapshot goes at the next rewrite. The names go round, so each takes the place of the oldest.
    fn earlier_snapshot(&self, pass: u32) -> PathBuf {
        self.stem.with_extension(format!("{}.snapshot", pass % PASSES_KEPT))
    }

    pub fn last_step(&self) -> Option<Step> {
        Step::of(&self.snapshot())
    }

    pub(super) fn next_pass(&self) -> Step {
        Step::Pass(self.last_step().map_or(0, Step::last_in_effect).saturating_add(1))
    }

    /// The snapshots of the passes that have not been taken back, the last first, as far as none is missing.
    pub fn passes(&self) -> Vec<PathBuf> {
        let find = |pass| {
            let places = [self.snapshot(), self.earlier_snapshot(pass)];
            places.into_iter().find(|place| Step::of(place) == Some(Step::Pass(pass)))
        };
        (1..=self.last_step().map_or(0, Step::last_in_effect))
            .rev()
            .take(PASSES_KEPT as usize)
            .map_while(find)
            .collect()
    }

    /// A commit is under way, or a crash cut one short.
    pub fn has_journal(&self) -> bool {
        self.journal().exists()
    }

    /// Makes the journal the snapshot. Were it to come back after a power cut, a later edit would look like damage.
    pub(super) fn retire(&self) -> Result<(), WriteError> {
        let snapshot = self.snapshot();
        if let Some(Step::Pass(number)) = self.last_step() {
            let earlier = self.earlier_snapshot(number);
            fs::rename(&snapshot, &earlier).doing("keep the snapshot", &earlier)?;
        }
        let renamed = fs::rename(self.journal(), &snapshot);
        renamed.and_then(|()| sync_folder_of(&snapshot)).doing("keep the snapshot", &snapshot)?;
        if snapshot.metadata().is_ok_and(|found| is_worth_pruning_after(found.len())) {
            prune_snapshots(&snapshot, SNAPSHOTS_BYTES);
        }
        Ok(())
    }

    /// For a commit that never touched the file.
    pub(super) fn forget(&self) -> io::Result<()> {
        fs::remove_file(self.journal()).and_then(|()| sync_folder_of(&self.stem))
    }

    /// Returns the journal's new name.
    pub(super) fn set_aside(&self) -> Result<PathBuf, WriteError> {
        let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let kept = self.stem.with_extension(format!("{}.{SET_ASIDE}", now.as_millis()));
        fs::rename(self.journal(), &kept).doing("keep the journal as", &kept).map(|()| kept)
    }

    /// A journal that was set aside, and that shows the NULs in the file to be the work of a power cut.
    pub fn set_aside_that_fits(&self) -> Option<PathBuf> {
        let explains = |bytes: Vec<u8>| {
            let content = read::read(&self.file, usize::MAX).unwrap_or_default();
            let left =
                Journal::parse(&bytes).map(|journal| recovery::judge(journal.expected(), journal.after, &content));
            content.contains(&0) && matches!(left, Ok(Left::Torn { .. }))
        };
        beside(&self.stem, SET_ASIDE).filter(|path| self.owns(path)).find(|path| fs::read(path).is_ok_and(explains))
    }

    pub fn owns(&self, record: &Path) -> bool {
        record.as_os_str().as_bytes().starts_with(self.stem.as_os_str().as_bytes())
    }
}

fn beside(record: &Path, extension: &'static str) -> impl Iterator<Item = PathBuf> + use<> {
    let listed = record.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    listed.map(|entry| entry.path()).filter(move |path| path.extension().is_some_and(|found| found == extension))
}

/// Listing every snapshot costs more than a small pass does, so only about one in sixteen of those does it.
fn is_worth_pruning_after(snapshot_bytes: u64) -> bool {
    snapshot_bytes > 1 << 20 || snapshot_bytes.is_multiple_of(16)
}

/// Removes the oldest snapshots beside `newest` until the rest take at most `limit` bytes. Each file's last goes last.
fn prune_snapshots(newest: &Path, limit: u64) {
    let others = beside(newest, "snapshot").filter(|path| path != newest);
    let dated = |path: PathBuf| path.metadata().and_then(|found| Ok((found.modified()?, found.len(), path))).ok();
    let mut others: Vec<_> = others.filter_map(dated).collect();
    let is_last = |path: &Path| path.with_extension("").extension().is_none();
    others.sort_by_key(|(time, _, path)| (is_last(path), *time));
    let mut total = 0;
    for (_, bytes, path) in others.into_iter().rev() {
        total += bytes;
        if total > limit {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::time::Duration;

    use super::*;

    #[test]
    fn every_large_snapshot_prunes_and_some_small_ones() {
        assert_eq!([15, 16, 1_048_575, 1_048_577].map(is_worth_pruning_after), [false, true, false, true]);
    }

    #[test]
    fn earlier_snapshots_are_pruned_first_and_then_the_oldest() {
        let folder = tempfile::tempdir().unwrap();
        let names =
            ["old.journal", "old.snapshot", "middle.snapshot", "late.snapshot", "newest.1.snapshot", "newest.snapshot"];
        for (second, name) in names.into_iter().enumerate() {
            fs::write(folder.path().join(name), [0; 10]).unwrap();
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(second as u64);
            File::open(folder.path().join(name)).unwrap().set_modified(time).unwrap();
        }
        prune_snapshots(&folder.path().join("newest.snapshot"), 20);
        assert_eq!(names.map(|name| folder.path().join(name).exists()), [true, false, true, true, false, true]);
    }
}
