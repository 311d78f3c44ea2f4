//! Taking away the service, hooks and MCP servers that `init` set up, and listing what stays.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::removal::{Removal, RemovalOutcome};
use super::systemd::systemctl;
use super::{git, hosts, unit};
use crate::config::folders::Folders;
use crate::config::rules::{Overrides, folder_of};
use crate::config::{Config, ConfigError};
use crate::ops::discover;
use crate::ops::library::Options;
use crate::store::archive::Archive;
use crate::store::git::Repository;
use crate::store::{daemon_lock, own_files, read};

/// Stops and removes the user's service that `memcondense init` set up, takes the hooks and MCP servers that it added out
/// of the hosts' settings, and lists what went and what stays. It never removes a memory file, an archive, or a unit or
/// a setting that `init` did not write, and is safe to call again.
///
/// # Errors
///
/// There is no home folder. A step that fails is in the list, as [`RemovalOutcome::Failed`].
pub fn uninstall(options: &Options) -> Result<Vec<Removal>, ConfigError> {
    let usual = Folders::from_environment();
    let folders = Folders { state_home: options.state_home.clone().or(usual.state_home), ..usual };
    settings(options.config_file.as_deref(), folders).map(|(config, _)| run(&config, false))
}

/// A bad configuration is no reason to keep a service, so the defaults stand in for it, with what is wrong.
pub fn settings(named: Option<&Path>, folders: Folders) -> Result<(Config, Option<ConfigError>), ConfigError> {
    let source = named.and_then(|named| std::path::absolute(named).ok()).or_else(|| folders.config_file());
    match Config::load(named, folders.clone()) {
        Ok(config) => Ok((config, None)),
        Err(problem) => Ok((Config::parse("", source, folders)?, Some(problem))),
    }
}

/// A step that fails does not stop the others.
pub fn run(config: &Config, dry_run: bool) -> Vec<Removal> {
    let unit_file = unit::file(&config.folders).filter(|file| file.symlink_metadata().is_ok());
    let (own_unit, our_unit) = match unit_file.as_deref() {
        Some(file) if unit::is_the_users(file) => (Some(file), None),
        file => (None, file),
    };
    let stopped = our_unit.filter(|_| !dry_run).map(|_| systemctl(&["disable", "--now", unit::NAME]));
    let mut all = Vec::from_iter(our_unit.map(|file| service(file, dry_run)));
    all.extend(variables(config, own_unit.is_some(), dry_run));
    let not_ours = "A unit that `memcondense init` did not write. To stop it, run \
        `systemctl --user disable --now memcondense`.";
    all.extend(own_unit.map(|file| Removal::left("service", file, not_ours)));
    // Whether the daemon goes with the unit shows only once that has stopped.
    if !(dry_run && our_unit.is_some()) && own_unit.is_none() {
        all.extend(daemon(config, stopped.and_then(Result::err)));
    }
    all.extend(hosts::remove::run(config, dry_run));
    all.extend(settings_and_state(config).chain(beside_memory_files(config)));
    all
}

fn service(file: &Path, dry_run: bool) -> Removal {
    Removal::left("service", file, "The service.").by(dry_run, || {
        // `systemctl disable` removes this, if systemd is there to answer.
        let enabling = folder_of(file).join("default.target.wants").join(unit::NAME);
        if enabling.is_symlink() && enabling.canonicalize().ok() == file.canonicalize().ok() {
            own_files::remove(&enabling)?;
        }
        own_files::remove(file)?;
        // One that does not answer reads its units afresh when it starts.
        let _ = systemctl(&["daemon-reload"]);
        Ok(())
    })
}

fn variables(config: &Config, is_still_read: bool, dry_run: bool) -> Vec<Removal> {
    let file = config.folders.config_home.as_ref().map(|folder| folder.join(unit::ENVIRONMENT_FILE));
    let Some(file) = file.filter(|file| file.exists()) else { return Vec::new() };
    let left = |detail: &str| Removal::left("variables", &file, detail);
    let old = match read::read(&file, config.max_file_size.amount) {
        Ok(_) if is_still_read => return vec![left("Variables that your own unit may read, such as a model's key.")],
        Ok(old) => old,
        Err(why) => return vec![left(&format!("It may hold a model's key, but {why}."))],
    };
    let (new, names) = unit::without_environment(&old);
    let (is_emptied, names) = (new.trim_ascii().is_empty() && !file.is_symlink(), names.join(", "));
    let copies = format!("The service's copy of {names}. A later service needs that again to use the model.");
    let work = || if is_emptied { own_files::remove(&file) } else { own_files::amend(&file, &old, &new) };
    let removed = (!names.is_empty()).then(|| left(&copies).by(dry_run, work));
    let rest = (!is_emptied || names.is_empty()).then(|| left("The lines that you wrote there yourself."));
    removed.into_iter().chain(rest).collect()
}

/// `refusal` is why systemd did not stop our unit.
fn daemon(config: &Config, refusal: Option<String>) -> Option<Removal> {
    daemon_lock::running(&config.state_folder)?;
    let remedy = match daemon_lock::certain_pid(&config.state_folder) {
        Some(pid) => format!("Stop it where it was started, or run `kill {pid}`."),
        None => "Stop it where it was started.".to_owned(),
    };
    let (outcome, cause) = match refusal {
        Some(why) => (RemovalOutcome::Failed, format!("The daemon is still running, and systemd said: {why}.")),
        None => (RemovalOutcome::Left, "A daemon that `memcondense init` did not start is running.".to_owned()),
    };
    Some(Removal { kind: "daemon", path: None, outcome, detail: format!("{cause} {remedy}") })
}

fn settings_and_state(config: &Config) -> impl Iterator<Item = Removal> {
    let overrides = unit::file(&config.folders).map(|file| file.with_added_extension("d"));
    let state = "The log, and the copies of memory files that `undo` needs.";
    let all = [
        ("overrides", overrides, "Your changes to the service."),
        ("configuration", config.source.clone(), "Your configuration, which the other commands still use."),
        ("state", Some(config.state_folder.clone()), state),
        ("cache", config.folders.cache(), "Search indexes and vectors of your memory. You can delete them."),
    ];
    let existing = |(kind, path, detail): (_, Option<PathBuf>, _)| {
        path.filter(|path| path.exists()).map(|path| Removal::left(kind, &path, detail))
    };
    all.into_iter().filter_map(existing)
}

/// A repository is shared with others, and an archive is the only copy of what left its file.
fn beside_memory_files(config: &Config) -> Vec<Removal> {
    let (mut repositories, mut archives) = (BTreeSet::new(), BTreeSet::new());
    for file in discover::watched_files(config) {
        let Ok(rules) = config.rules_for(&file, &Overrides::default()) else { continue };
        let content = read::read(&file, config.max_file_size.amount).unwrap_or_default();
        archives.extend(Some(Archive::of(&rules, &content).path).filter(|archive| archive.exists()));
        repositories.extend(Repository::around(&rules.path));
    }
    let merging = "This repository's settings for merging memory files. They work without memcondense too.";
    let set_up =
        repositories.into_iter().filter(git::is_set_up).map(|found| Removal::left("git", &found.root, merging));
    let archive = |path: &PathBuf| Removal::left("archive", path, "An archive: the text that left a memory file.");
    set_up.chain(archives.iter().map(archive)).collect()
}
