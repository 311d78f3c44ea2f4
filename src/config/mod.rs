//! The configuration file: parsed strictly, then checked for sense.

pub mod daemon;
pub mod engines;
mod file;
mod fingerprint;
pub mod folders;
pub mod hook;
mod host_data;
mod host_settings;
pub mod hosts;
pub mod meaning;
mod messages;
pub mod pattern;
pub mod places;
pub mod profiles;
pub mod project;
pub mod rules;
pub mod setting;
pub mod start_up;
pub mod variables;
pub mod watch;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use smart_default::SmartDefault;

use crate::memory::room::Ratios;
use crate::text::size::{Size, Unit};
use crate::transcript::Tools;
use daemon::DaemonSettings;
use engines::ModelSettings;
use folders::Folders;
use hook::HookSettings;
use hosts::Host;
use meaning::MeaningSettings;
use profiles::Profiles;
use watch::Watch;

pub const BUILTIN: &str = "builtin";
const LARGEST_FILE: u64 = 4 << 20;

/// The configuration, or a name given in its place, cannot be used. The message says why.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(crate) String);

#[derive(Clone, Debug, PartialEq, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[default(BUILTIN.to_owned())]
    pub engine: String,
    #[default(Size::bytes(64 << 20))]
    pub max_file_size: Size,
    /// `false` forces the weaker way of committing, for file systems whose leases cannot be trusted.
    #[default(true)]
    pub leases: bool,
    pub daemon: DaemonSettings,
    pub hook: HookSettings,
    pub room: Ratios,
    pub tools: Tools,
    pub watch: Vec<Watch>,
    pub engines: BTreeMap<String, ModelSettings>,
    pub meaning: Option<MeaningSettings>,
    /// Hosts' variables, for where the shell's do not reach.
    variables: BTreeMap<String, String>,
    #[serde(rename = "profiles")]
    profile_overrides: toml::Table,
    #[serde(rename = "start_up")]
    start_up_overrides: toml::Table,
    #[serde(skip)]
    pub profiles: Profiles,
    #[serde(skip)]
    hosts: Arc<Vec<Host>>,
    #[serde(skip)]
    pub folders: Folders,
    #[serde(skip)]
    pub state_folder: PathBuf,
    /// The file that this was read from, if there was one.
    #[serde(skip)]
    pub source: Option<PathBuf>,
}

impl Config {
    /// A file that is named must exist; the usual one need not.
    pub fn load(named: Option<&Path>, folders: Folders) -> Result<Self, ConfigError> {
        let Some(path) = named.map(Path::to_owned).or_else(|| folders.config_file()) else {
            return Self::parse("", None, folders);
        };
        let path = std::path::absolute(&path).unwrap_or(path);
        match file::read(&path, LARGEST_FILE) {
            Ok(text) => Self::parse(&text, Some(path), folders),
            Err(error) if error.kind() == io::ErrorKind::NotFound && named.is_none() => Self::parse("", None, folders),
            Err(error) => Err(ConfigError(format!("cannot read the configuration {}: {error}", path.display()))),
        }
    }

    pub fn parse(text: &str, source: Option<PathBuf>, folders: Folders) -> Result<Self, ConfigError> {
        let place = source.as_ref().map_or_else(|| "the configuration".to_owned(), |path| path.display().to_string());
        let mut config: Self = toml::from_str(text).map_err(|error| {
            let (line, problem) = messages::in_file(&error, text);
            ConfigError(format!("{place}{}: {problem}", line.map(|line| format!(", line {line}")).unwrap_or_default()))
        })?;
        config.state_folder = folders.state().ok_or_else(|| {
            ConfigError(
                "there is no folder for the log and the copies that `undo` needs; set HOME or XDG_STATE_HOME"
                    .to_owned(),
            )
        })?;
        (config.folders, config.source) = (folders, source);
        config.check().map_err(|problem| ConfigError(format!("{place}: {problem}")))?;
        Ok(config)
    }

    fn check(&mut self) -> Result<(), String> {
        let folder = self.source.as_deref().and_then(Path::parent).unwrap_or(Path::new("/")).to_owned();
        self.room.check()?;
        let home = self.folders.home.as_deref();
        self.daemon.check(home, &folder).map_err(|problem| format!("in [daemon]: {problem}"))?;
        self.profiles = Profiles::with_overrides(&self.profile_overrides, &self.start_up_overrides)?;
        let known = host_data::variable_names();
        if let Some(name) = self.variables.keys().find(|name| !known.contains(name.as_str())) {
            let known = Vec::from_iter(known).join(", ");
            return Err(format!("in [variables]: no host's files depend on {name:?}; the variables are {known}"));
        }
        self.hosts = Host::all(&self.folders, &self.variables).into();
        if self.max_file_size.unit != Unit::Bytes {
            return Err("max_file_size must be in bytes, like \"64MiB\"".to_owned());
        }
        if self.engines.contains_key(BUILTIN) {
            return Err(format!("[engines.{BUILTIN}] takes the built-in engine's name; give it another"));
        }
        for (name, settings) in &mut self.engines {
            settings.check(&folder).map_err(|problem| format!("in [engines.{name}]: {problem}"))?;
        }
        if let Some(meaning) = &self.meaning {
            let summarisers = self.watch.iter().filter_map(|watch| watch.engine.as_ref()).chain([&self.engine]);
            meaning.check(&self.engines, summarisers).map_err(|problem| format!("in [meaning]: {problem}"))?;
        }
        for watch in &mut self.watch {
            watch.resolve(self.folders.home.as_deref(), &folder, &self.profiles)?;
        }
        self.model(&self.engine)?;
        for watch in &self.watch {
            watch.engine.as_deref().map(|name| self.model(name)).transpose()?;
            watch.profile.as_deref().map(|name| self.profiles.named(name)).transpose()?;
        }
        Ok(())
    }

    /// Every known host, installed or not.
    pub fn hosts(&self) -> &[Host] {
        &self.hosts
    }

    /// `None` if there is no home folder to look for it in.
    pub fn host_with_hooks(&self, name: &str) -> Result<Option<&Host>, String> {
        let with_hooks = host_data::DESCRIPTIONS.iter().filter(|host| host.hooks.is_some());
        let names: Vec<&str> = with_hooks.map(|host| host.name.as_str()).collect();
        let unknown = || format!("{name:?} is not a host with hooks; choose one of {}", names.join(", "));
        names.contains(&name).then(|| self.host(name)).ok_or_else(unknown)
    }

    pub fn host(&self, name: &str) -> Option<&Host> {
        self.hosts.iter().find(|host| host.name == name)
    }

    /// The same settings with the hosts' own read anew, if one of those that were in use has changed.
    pub fn with_changed_hosts(&self) -> Option<Self> {
        let anew = || Self { hosts: Host::all(&self.folders, &self.variables).into(), ..self.clone() };
        self.hosts.iter().any(Host::has_changed).then(anew)
    }

    /// The hosts' variables in this environment that `[variables]` lacks, or has another value for.
    pub fn unrecorded_variables(&self) -> BTreeMap<String, String> {
        let mut found = self.folders.host_variables.clone();
        found.retain(|name, value| self.variables.get(name) != Some(value));
        found
    }

    /// `None` unless the user has asked for searches by meaning.
    pub fn meaning_engine(&self) -> Option<(&MeaningSettings, &ModelSettings)> {
        self.meaning.as_ref().and_then(|meaning| Some((meaning, self.engines.get(&meaning.engine)?)))
    }

    /// `None` is the built-in engine.
    pub fn model(&self, name: &str) -> Result<Option<&ModelSettings>, String> {
        match self.engines.get(name) {
            None if name != BUILTIN => {
                let names: Vec<&str> =
                    std::iter::once(BUILTIN).chain(self.engines.keys().map(String::as_str)).collect();
                Err(format!("there is no engine {name:?}; choose {}, or add [engines.{name}]", names.join(" or ")))
            }
            found => Ok(found),
        }
    }
}
