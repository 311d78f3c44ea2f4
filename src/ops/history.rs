//! The passes over a file that are on record, for `diff` and `undo`.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use crate::store::journal::{Journal, Step};
use crate::store::read::{self, Unreadable};
use crate::store::records::{PASSES_KEPT, Records};
use crate::text::display::counted;

/// The snapshots of the last `count` passes in effect, the last first. The error says how far back the record goes.
pub(super) fn last_passes(records: &Records, count: NonZeroU32) -> Result<Vec<PathBuf>, String> {
    let mut passes = records.passes();
    let (kept, step) = (passes.len(), records.last_step());
    if kept >= count.get() as usize {
        passes.truncate(count.get() as usize);
        return Ok(passes);
    }
    let (is_undone, has_expired) =
        (taken_back(records) > 0, step.is_some_and(|step| step.last_in_effect() as usize > kept));
    let limit = format!("at most {PASSES_KEPT} are kept");
    Err(match kept {
        0 if has_expired => format!("its earlier passes are no longer on record, since {limit}"),
        0 if is_undone => {
            "every pass on record has been taken back, and `memcondense undo FILE` reverses that".to_owned()
        }
        0 => NO_PASS.to_owned(),
        _ => format!(
            "only {} on record{}{}, so `--back {kept}` is as far as it goes",
            counted(kept, "pass over it is", "passes over it are"),
            if is_undone { " and not taken back" } else { "" },
            if has_expired { format!(" (older ones are no longer on record: {limit})") } else { String::new() },
        ),
    })
}

const NO_PASS: &str = "no pass over this file is on record";

/// How many passes the last rewrite took back, if it was an undo.
pub(super) fn taken_back(records: &Records) -> u32 {
    match records.last_step() {
        Some(Step::Undo { from, to }) => from.saturating_sub(to),
        _ => 0,
    }
}

pub(super) struct Snapshot<'a> {
    pub path: &'a Path,
    bytes: Vec<u8>,
}

impl<'a> Snapshot<'a> {
    pub fn read(path: &'a Path) -> Result<Self, String> {
        match read::read(path, usize::MAX) {
            Ok(bytes) => Ok(Self { path, bytes }),
            Err(Unreadable::Missing) => Err(NO_PASS.to_owned()),
            Err(error) => Err(format!("its snapshot {} is of no use: {error}", path.display())),
        }
    }

    pub fn rewrite(&self) -> Result<Journal<'_>, String> {
        Journal::parse(&self.bytes).map_err(|why| format!("its snapshot {} {why}", self.path.display()))
    }
}
