//! Asking systemd.

use std::process::{Command, Stdio};

use crate::text::decode;
use crate::text::display::inert;

pub fn is_installed() -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|folder| folder.join("systemctl").is_file())
}

/// To the user's service manager. On failure, what it said.
pub fn systemctl(arguments: &[&str]) -> Result<(), String> {
    ask("--user", arguments).map(drop)
}

/// The name of this user's instance of the system unit, if it is enabled or running.
pub fn system_unit() -> Option<String> {
    let user = std::env::var("USER").or_else(|_| std::env::var("LOGNAME")).ok()?;
    let name = format!("memcondense@{user}.service");
    let states = ask("--system", &["show", "--value", "--property=ActiveState,UnitFileState", &name]).ok()?;
    states.lines().any(|state| ["active", "activating", "reloading", "enabled"].contains(&state)).then(|| inert(&name))
}

fn ask(manager: &str, arguments: &[&str]) -> Result<String, String> {
    let run = Command::new("systemctl").arg(manager).args(arguments).stdin(Stdio::null()).output();
    let output = run.map_err(|error| format!("cannot run systemctl: {error}"))?;
    // It lists the links that it made or removed before it says what failed.
    let is_progress = |line: &&str| line.starts_with("Created symlink ") || line.starts_with("Removed ");
    match decode::lossy(&output.stderr).lines().find(|line| !is_progress(line)) {
        _ if output.status.success() => Ok(decode::lossy(&output.stdout).into_owned()),
        Some(line) => Err(inert(line)),
        None => Err(output.status.to_string()),
    }
}
