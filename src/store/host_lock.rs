//! The locks that hosts take on their own memory files.

use std::fs::File;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::{Pid, test_kill_process};

use super::disk::lock_soon;
use super::error::{Doing, WriteError};
use super::read::{self, open_without_blocking};
use crate::config::profiles::Profile;

const PID_LOCK_LIFETIME: Duration = Duration::from_secs(3600);

/// Released when dropped.
pub struct HostLock(#[expect(dead_code, reason = "held for its lock")] Option<File>);

fn beside(file: &Path, template: &str) -> PathBuf {
    file.with_file_name(template.replace("{file}", &file.file_name().unwrap_or_default().to_string_lossy()))
}

/// `file` is the name by which the host knows it.
pub fn take(file: &Path, profile: &Profile) -> Result<HostLock, WriteError> {
    check_pid_lock(file, profile)?;
    let Some(path) = profile.flock.as_deref().map(|template| beside(file, template)) else { return Ok(HostLock(None)) };
    let is_new = !path.exists();
    let mut options = File::options();
    let lock = open_without_blocking(options.append(true).create(true).mode(0o600), libc::O_NOFOLLOW, &path)
        .doing("open the host's lock", &path)?;
    if let Some(metadata) = file.metadata().ok().filter(|_| is_new) {
        // The host must be able to open a lock that root made. Anyone else already owns it or cannot give it away.
        let _ = std::os::unix::fs::fchown(&lock, Some(metadata.uid()), None);
    }
    lock_soon(&lock)
        .doing("lock", &path)?
        .then_some(HostLock(Some(lock)))
        .ok_or_else(|| WriteError::Busy(format!("locked by its host through {}", path.display())))
}

/// The lock is only ever read: its host uses its modification time as a clock.
fn check_pid_lock(file: &Path, profile: &Profile) -> Result<(), WriteError> {
    let holder = profile.pid_lock.as_deref().map(|template| beside(file, template)).and_then(|path| {
        let age = path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
        let pid: u32 = String::from_utf8(read::read(&path, 64).ok()?).ok()?.trim().parse().ok()?;
        let is_alive = test_kill_process(Pid::from_raw(pid.try_into().ok()?)?) != Err(rustix::io::Errno::SRCH);
        (is_alive && age < PID_LOCK_LIFETIME)
            .then(|| format!("locked by its host (pid {pid}) through {}", path.display()))
    });
    holder.map_or(Ok(()), |holder| Err(WriteError::Busy(holder)))
}
