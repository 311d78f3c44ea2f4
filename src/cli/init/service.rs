//! Installing and starting the user unit, or saying how to do without it.

use std::io;
use std::path::{Path, PathBuf};

use crate::cli::exit::{Abort, Exit};
use crate::cli::output::{Voice, short_path};
use crate::config::Config;
use crate::ops::setup::reload::{self, Reload};
use crate::ops::setup::systemd::{self, systemctl};
use crate::ops::setup::unit;
use crate::store::daemon_lock::{self, Running};
use crate::store::own_files;

pub fn binary() -> Result<PathBuf, Abort> {
    std::env::current_exe()
        .map_err(|error| Abort::Usage(format!("cannot tell where this program is ({error}); check /proc")))
}

pub struct UserUnit<'a> {
    config: &'a Config,
    config_file: &'a Path,
    /// The system unit that serves this user, beside which a user unit could only fail.
    system_unit: Option<String>,
    /// `None` without systemd, or beside the system unit.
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
        config_file: &'a Path,
        config: &'a Config,
        variables: Vec<(String, String)>,
        is_wanted: bool,
    ) -> Result<Self, Abort> {
        let is_wanted = is_wanted && systemd::is_installed();
        let system_unit = is_wanted.then(systemd::system_unit).flatten();
        let unit_file = unit::file(&config.folders).filter(|_| is_wanted && system_unit.is_none());
        let is_ours = |file: &&PathBuf| !unit::is_the_users(file);
        let binary = binary()?;
        let text = unit_file.as_ref().filter(is_ours).map(|_| unit::text(&binary, config_file, &config.folders));
        let by_hand = match config.folders.config_file() {
            Some(usual) if usual == config_file => "memcondense daemon".to_owned(),
            _ => format!("memcondense daemon --config '{}'", config_file.to_string_lossy().replace('\'', r"'\''")),
        };
        Ok(Self { config, config_file, system_unit, unit_file, text, by_hand, variables })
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
        let running = self.running();
        if let Some(Running { pid }) = running {
            let pid = pid.map(|pid| format!(" (pid {pid})")).unwrap_or_default();
            voice.tell(format_args!("\nThe daemon is already running{pid}."))?;
        }
        if let Some(name) = &self.system_unit {
            voice.tell(format_args!("\nThe system unit {name} serves you, so no user unit is needed."))?;
        }
        let start = if running.is_some() { "restart" } else { "start" };
        match (self.unit_file.as_ref().map(|file| short_path(file, self.config)), &self.text) {
            (Some(file), Some(_)) => voice.tell(format_args!("\nTo write, enable and {start}: {file}")),
            (Some(file), None) => voice.tell(format_args!("\nTo enable and {start} as it is: {file}")),
            (None, _) => Ok(()),
        }
    }

    fn running(&self) -> Option<Running> {
        daemon_lock::running(&self.config.state_folder)
    }

    /// `is_changed` says whether the configuration has just been written.
    pub fn install(&self, is_changed: bool, voice: Voice) -> Result<Exit, Abort> {
        let Some(file) = &self.unit_file else {
            self.go_without(is_changed, voice)?;
            return Ok(Exit::Done);
        };
        if let Some(text) = &self.text {
            own_files::replace(file, text)?;
            voice.tell(format_args!("Wrote {}.", short_path(file, self.config)))?;
        }
        if let Err(why) = systemctl(&["daemon-reload"]) {
            voice.tell(format_args!("\nThe service was not started, because systemd did not answer: {why}"))?;
            voice.tell("From a login that has it, run `systemctl --user enable --now memcondense`.")?;
            self.go_without(is_changed, voice)?;
            return Ok(Exit::Done);
        }
        let before = self.running();
        let restarted = if before.is_some() { systemctl(&["try-restart", unit::NAME]) } else { Ok(()) };
        // One that outlives a restart is not the unit's, and a second would only fail on its lock.
        let is_by_hand = before.is_some() && self.running() == before;
        let enable: &[&str] = if is_by_hand { &["enable", unit::NAME] } else { &["enable", "--now", unit::NAME] };
        if let Err(why) = restarted.and_then(|()| systemctl(enable)) {
            voice.tell(format_args!("\nThe service did not start: {why}"))?;
            voice.tell("`journalctl --user -u memcondense` says why.")?;
            return Ok(Exit::Failed);
        }
        if is_by_hand {
            self.go_without(is_changed, voice)?;
            voice.tell(
                "\nThe service is enabled, but that daemon was started some other way. To hand over, stop it and run \
                `systemctl --user start memcondense`.",
            )?;
            return Ok(Exit::Done);
        }
        voice.tell("\nThe service is running. `memcondense status` shows each file.")?;
        voice.tell("To keep it running while you are logged out, run `loginctl enable-linger`.")?;
        Ok(Exit::Done)
    }

    /// Has a daemon that is running take the new settings, or says how to start one.
    fn go_without(&self, is_changed: bool, voice: Voice) -> io::Result<()> {
        match (self.running(), &self.system_unit) {
            (Some(_), _) if is_changed => self.reload(voice)?,
            (Some(_), _) => {}
            (None, Some(name)) => {
                voice.tell(
                    "\nTo start the system unit, which reads ~/.config/memcondense/config.toml, run this as root:\n",
                )?;
                voice.command(&format!("systemctl restart {name}"))?;
            }
            (None, None) => {
                voice
                    .tell("\nTo run the daemon without systemd, start this in a terminal or under any supervisor:\n")?;
                voice.command(&self.by_hand)?;
            }
        }
        if !self.variables.is_empty() {
            voice.tell(format_args!(
                "\nFor the model, it needs these as your shell has them: {}",
                self.variable_names()
            ))?;
            if self.system_unit.is_some() {
                voice.tell("Root puts them in /etc/memcondense/USER.environment, and restarts the system unit.")?;
            }
        }
        Ok(())
    }

    fn reload(&self, voice: Voice) -> io::Result<()> {
        match reload::ask(self.config, self.config_file) {
            Reload::Asked => voice.tell("Told the daemon to reload it. `memcondense status` shows each file."),
            Reload::ReadsAnother(file) => {
                let file = short_path(&file, self.config);
                voice.tell(format_args!(
                    "\nThe daemon reads {file} instead. To change over, stop it and start this:\n"
                ))?;
                voice.command(&self.by_hand)
            }
            Reload::OutOfReach => voice.tell(
                "\nThe daemon could not be told from here. To have it reload, send it SIGHUP or run \
                `systemctl --user reload memcondense`.",
            ),
        }
    }
}
