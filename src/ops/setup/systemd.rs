//! Asking the user's service manager.

use std::process::{Command, Stdio};

use crate::text::decode;
use crate::text::display::inert;

pub fn is_installed() -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|folder| folder.join("systemctl").is_file())
}

/// On failure, what it said.
pub fn systemctl(arguments: &[&str]) -> Result<(), String> {
    let run = Command::new("systemctl").arg("--user").args(arguments).stdin(Stdio::null()).output();
    let output = run.map_err(|error| format!("cannot run systemctl: {error}"))?;
    match decode::lossy(&output.stderr).lines().next() {
        _ if output.status.success() => Ok(()),
        Some(line) => Err(inert(line)),
        None => Err(output.status.to_string()),
    }
}
