//! What the hook did for each event, since hosts show little of what it prints. One private line each.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::disk::{make_private_folder, open_lock};
use super::read;

/// The older half, and the newer.
const FILES: [&str; 2] = ["hook.log.1", "hook.log"];
const HALF_BYTES: usize = 128 << 10;

pub fn add(state_folder: &Path, line: &str) -> io::Result<()> {
    let [older, newer] = FILES.map(|name| state_folder.join(name));
    make_private_folder(state_folder)?;
    let mut file = open_lock(&newer)?;
    file.write_all(format!("{line}\n").as_bytes())?;
    if file.metadata()?.len() > HALF_BYTES as u64 { fs::rename(newer, older) } else { Ok(()) }
}

/// Oldest first.
pub fn lines(state_folder: &Path) -> Vec<String> {
    let halves = FILES.map(|name| read::read(&state_folder.join(name), 2 * HALF_BYTES).unwrap_or_default());
    String::from_utf8_lossy(&halves.concat()).lines().map(str::to_owned).collect()
}
