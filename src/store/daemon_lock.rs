//! One daemon for each state folder. The kernel drops the lock when its holder dies, so it is never stale.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::Path;

use super::disk::{lock_soon, make_private_folder, open_lock};
use super::error::{Doing, WriteError};
use super::holders;
use crate::config::rules::real_path;

const FILE_NAME: &str = "daemon.lock";

/// Released when dropped.
pub struct DaemonLock(#[expect(dead_code, reason = "held for its lock")] File);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Running {
    /// Unknown for a moment while it starts.
    pub pid: Option<u32>,
}

/// `None` if another daemon has it.
pub fn take(state_folder: &Path) -> Result<Option<DaemonLock>, WriteError> {
    let path = state_folder.join(FILE_NAME);
    make_private_folder(state_folder).doing("make the state folder", state_folder)?;
    let mut file = open_lock(&path).doing("write", &path)?;
    // `running` holds the lock for an instant, so one refusal proves nothing.
    if !lock_soon(&file).doing("lock", &path)? {
        return Ok(None);
    }
    // The number is a courtesy, and a full disk is no reason not to start.
    let _ = file.set_len(0).and_then(|()| writeln!(file, "{}", std::process::id()));
    Ok(Some(DaemonLock(file)))
}

/// The daemon's number, if it is sure to mean the daemon here too. One that was written in a container does not.
pub fn certain_pid(state_folder: &Path) -> Option<u32> {
    running(state_folder)?.pid.filter(|&pid| holders::has_open(pid, &real_path(&state_folder.join(FILE_NAME))))
}

pub fn running(state_folder: &Path) -> Option<Running> {
    let file = File::open(state_folder.join(FILE_NAME)).ok()?;
    let pid = || std::io::read_to_string(&file).ok()?.trim().parse().ok();
    matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)).then(|| Running { pid: pid() })
}
