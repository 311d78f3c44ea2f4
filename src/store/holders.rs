//! Which processes have a file open, as far as `/proc` shows.

use std::fs;
use std::path::Path;

/// Like `tail (pid 41)`. Processes of other users are not seen.
pub fn of(path: &Path) -> Vec<String> {
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    let holder = |process: fs::DirEntry| {
        let pid: u32 = process.file_name().to_str()?.parse().ok().filter(|&pid| pid != std::process::id())?;
        has_open(pid, path).then_some(())?;
        let name = fs::read_to_string(process.path().join("comm")).unwrap_or_default();
        Some(format!("{} (pid {pid})", name.trim()))
    };
    processes.filter_map(holder).take(3).collect()
}

/// `path` has had its links followed.
pub fn has_open(pid: u32, path: &Path) -> bool {
    let mut descriptors = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    // Reading the link, unlike following it, cannot hang on a dead mount.
    descriptors.any(|descriptor| fs::read_link(descriptor.path()).is_ok_and(|target| target == path))
}

/// Words to follow "it is".
pub fn held_open(path: &Path) -> String {
    let holders = of(path);
    format!("held open by {}", if holders.is_empty() { "another process".to_owned() } else { holders.join(", ") })
}
