//! Installing and starting the user unit, or saying how to do without it.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::cli::exit::{Abort, Exit};
use crate::cli::output::{Voice, short_path};
use crate::config::Config;
use crate::ops::setup::unit;
use crate::store::{daemon_lock, own_files};
use crate::text::decode;
use crate::text::display::inert;

pub struct UserUnit<'a> {
    config: &'a Config,
    /// `None` without systemd.
    unit_file: Option<PathBuf>,
    /// `None` if the user wrote the unit that is there.
    text: Option<String>,
    /// The command that runs the daemon without it.
    by_hand: String,
    /// What the chosen model needs from the shell's environment.
    variables: Vec<(String, String)>,
}

impl<'a> UserUnit<'a> {
    pub fn plan(
        config_file: &Path,
        config: &'a Config,
        variables: Vec<(String, String)>,
        is_wanted: bool,
    ) -> Result<Self, Abort> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let has_systemd = std::env::split_paths(&path).any(|folder| folder.join("systemctl").is_file());
        let config_home = config.folders.config_home.as_ref().filter(|_| is_wanted && has_systemd);
        let unit_file = config_home.map(|folder| folder.join("systemd/user").join(unit::NAME));
        // A link is a masked unit, or one that the user keeps elsewhere.
        let is_ours = |file: &&PathBuf| {
            !file.is_symlink()
                && (!file.exists() || std::fs::read_to_string(file).is_ok_and(|text| text.starts_with(unit::MARK)))
        };
        let binary = std::env::current_exe()
            .map_err(|error| Abort::Usage(format!("cannot tell where this program is ({error}); check /proc")))?;
        let text = unit_file.as_ref().filter(is_ours).map(|_| unit::text(&binary, config_file, &config.folders));
        let by_hand = match config.folders.config_file() {
            Some(usual) if usual == config_file => "memcondense daemon".to_owned(),
            _ => format!("memcondense daemon --config '{}'", config_file.to_string_lossy().replace('\'', r"'\''")),
        };
        Ok(Self { config, unit_file, text, by_hand, variables })
    }

    pub fn will_install(&self) -> bool {
        self.unit_file.is_some()
    }

    /// `None` if there is nothing to keep there, or no unit to read it.
    fn environment_file(&self) -> Option<PathBuf> {
        let is_needed = self.will_install() && !self.variables.is_empty();
        Some(self.config.folders.config_home.as_ref().filter(|_| is_needed)?.join(unit::ENVIRONMENT_FILE))
    }

    fn variable_names(&self) -> String {
        Vec::from_iter(self.variables.iter().map(|(name, _)| name.as_str())).join(", ")
    }

    pub fn save_variables(&self, voice: Voice) -> Result<(), Abort> {
        let Some(file) = self.environment_file() else { return Ok(()) };
        own_files::append_privately(&file, &unit::environment(&self.variables))?;
        voice.tell(format_args!("\nWrote {}.", short_path(&file, self.config)))?;
        if self.text.is_none() {
            voice.tell("Your own unit must name that file in EnvironmentFile=.")?;
        }
        Ok(())
    }

    pub fn tell_plan(&self, voice: Voice) -> io::Result<()> {
        if let Some(file) = self.environment_file() {
            let (file, names) = (short_path(&file, self.config), self.variable_names());
            voice.tell("\nA service does not get your shell's variables.")?;
            voice.tell(format_args!("To copy to {file}, which only you can read: {names}"))?;
        }
        match (self.unit_file.as_ref().map(|file| short_path(file, self.config)), &self.text) {
            (Some(file), Some(_)) => voice.tell(format_args!("\nTo write, enable and start: {file}")),
            (Some(file), None) => voice.tell(format_args!("\nTo enable and start as it is: {file}")),
            (None, _) => Ok(()),
        }
    }

    pub fn install(&self, voice: Voice) -> Result<Exit, Abort> {
        let Some(file) = &self.unit_file else {
            self.tell_by_hand(voice)?;
            return Ok(Exit::Done);
        };
        if let Some(text) = &self.text {
            own_files::replace(file, text)?;
            voice.tell(format_args!("Wrote {}.", short_path(file, self.config)))?;
        }
        if let Err(why) = systemctl(&["daemon-reload"]) {
            voice.tell(format_args!("\nThe service was not started, because systemd did not answer: {why}"))?;
            voice.tell("From a login that has it, run: systemctl --user enable --now memcondense")?;
            self.tell_by_hand(voice)?;
            return Ok(Exit::Done);
        }
        let was_running = daemon_lock::running(&self.config.state_folder).is_some();
        let restarted = if was_running { systemctl(&["try-restart", unit::NAME]) } else { Ok(()) };
        if let Err(why) = restarted.and_then(|()| systemctl(&["enable", "--now", unit::NAME])) {
            voice.tell(format_args!("\nThe service did not start: {why}"))?;
            voice.tell("`journalctl --user -u memcondense` says why.")?;
            return Ok(Exit::Failed);
        }
        voice.tell("\nThe service is running. `memcondense status` shows each file.")?;
        voice.tell("To keep it running while you are logged out, run: loginctl enable-linger")?;
        Ok(Exit::Done)
    }

    fn tell_by_hand(&self, voice: Voice) -> io::Result<()> {
        voice.tell("\nTo run the daemon without systemd, start this in a terminal or under any supervisor:\n")?;
        voice.command(&self.by_hand)?;
        if !self.variables.is_empty() {
            voice.tell(format_args!(
                "\nFor the model, it needs these as your shell has them: {}",
                self.variable_names()
            ))?;
        }
        Ok(())
    }
}

/// On failure, what it said.
fn systemctl(arguments: &[&str]) -> Result<(), String> {
    let run = Command::new("systemctl").arg("--user").args(arguments).stdin(Stdio::null()).output();
    let output = run.map_err(|error| error.to_string())?;
    match decode::lossy(&output.stderr).lines().next() {
        _ if output.status.success() => Ok(()),
        Some(line) => Err(inert(line)),
        None => Err(output.status.to_string()),
    }
}
