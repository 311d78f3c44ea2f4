//! Getting a daemon that is already running to read its configuration again.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::process::{Pid, Signal, kill_process};

use crate::config::Config;
use crate::config::rules::real_path;
use crate::store::daemon_lock;

pub enum Reload {
    Asked,
    /// It was started with this file, which is not the one that changed.
    ReadsAnother(PathBuf),
    /// It is another user's or in a container, or there is no `/proc` to tell.
    OutOfReach,
}

/// SIGHUP ends most programs, so it goes only to a process that is seen to hold the daemon's lock.
pub fn ask(config: &Config, changed: &Path) -> Reload {
    let Some(pid) = daemon_lock::certain_pid(&config.state_folder) else { return Reload::OutOfReach };
    let hang_up = || kill_process(Pid::from_raw(pid.try_into().ok()?)?, Signal::HUP).ok();
    match named_to(pid).or_else(|| config.folders.config_file()).map(|file| real_path(&file)) {
        Some(file) if file != real_path(changed) => Reload::ReadsAnother(file),
        _ => hang_up().map_or(Reload::OutOfReach, |()| Reload::Asked),
    }
}

/// The file after `--config` in a process's arguments.
fn named_to(pid: u32) -> Option<PathBuf> {
    let line = std::fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    let mut words = line.split(|&byte| byte == 0).skip_while(|word| !word.starts_with(b"--config"));
    let name = words.next()?.strip_prefix(b"--config=").or_else(|| words.next())?;
    Some(Path::new(&format!("/proc/{pid}/cwd")).join(OsStr::from_bytes(name)))
}
