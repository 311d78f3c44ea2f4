//! Taking our hooks and server out of every host's settings.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::entries;
use super::parts::{Part, Plugin};
use super::program::MARK;
use super::receipt::Receipt;
use super::settings_file;
use crate::config::Config;
use crate::config::hosts::Host;
use crate::ops::setup::removal::{Removal, RemovalOutcome};
use crate::store::own_files;

/// Receipts lead also to the files of a host whose variables are not set just now.
pub fn run(config: &Config, dry_run: bool) -> Vec<Removal> {
    let places = |host: &Host| {
        let blank = |part: &Part| Some(Receipt::blank(&host.name, &host.path(&part.file)?, part.syntax));
        Vec::from_iter(Part::all_of(&host.name).filter_map(blank))
    };
    let all = config.hosts().iter().flat_map(places).chain(Receipt::all_stored(&config.state_folder));
    let files: BTreeMap<PathBuf, Receipt> = all.map(|receipt| (receipt.file.clone(), receipt)).collect();
    let mut all = Vec::new();
    for receipt in files.values() {
        let removals =
            from_file(receipt, config.host(&receipt.host).map_or(&receipt.host, |host| &host.title), dry_run);
        if !dry_run && removals.iter().all(|one| one.outcome != RemovalOutcome::Failed) {
            // One that stays is passed over when its file has nothing of ours.
            let _ = receipt.discard(&config.state_folder);
        }
        all.extend(removals);
    }
    all.extend(config.hosts().iter().filter_map(plugin));
    all
}

fn from_file(receipt: &Receipt, title: &str, dry_run: bool) -> Vec<Removal> {
    let (file, parts) = (&receipt.file, receipt.parts());
    let failed = |kind, why: &str| {
        let detail = format!("It stays as it is, because {why}. Take out the entries that say \"{MARK}\" yourself.");
        Removal { outcome: RemovalOutcome::Failed, ..Removal::left(kind, file, &detail) }
    };
    let unread = |why: &str| Vec::from_iter(parts.first().map(|part| failed(part.kind.name(), why)));
    let old = match settings_file::read(file) {
        Ok(Some(old)) => old,
        Err(why) if receipt.is_stored() => return unread(&why),
        _ => return Vec::new(),
    };
    let settings = match receipt.syntax.read(&old) {
        Ok(settings) => settings,
        Err(why) => return if old.contains(MARK) { unread(&why) } else { Vec::new() },
    };
    let (mut all, mut done) = (Vec::new(), None);
    for part in &parts {
        let (found, kind, what) = (entries::find(part, &settings), part.kind.name(), part.kind.title());
        if found.iter().any(|found| found.is_ours) {
            let outcome = if dry_run { RemovalOutcome::WouldRemove } else { RemovalOutcome::Removed };
            let detail = format!("The {what} that `{MARK}` added to {title}.");
            all.push(match done.get_or_insert_with(|| give_back(receipt, &old, dry_run)) {
                Ok(()) => Removal { outcome, ..Removal::left(kind, file, &detail) },
                Err(why) => failed(kind, why),
            });
        }
        if found.iter().any(|found| !found.is_ours) {
            all.push(Removal::left(kind, file, &format!("The {what} that you added to {title} yourself.")));
        }
    }
    all
}

fn give_back(receipt: &Receipt, old: &str, dry_run: bool) -> Result<(), String> {
    let file = &receipt.file;
    settings_file::check_replaceable(file)?;
    let written = match receipt.original(old)? {
        _ if dry_run => Ok(()),
        Some(new) => own_files::amend(file, old.as_bytes(), new.as_bytes()),
        // The user has since moved it to where they keep such files.
        None if file.is_symlink() => {
            own_files::amend(file, old.as_bytes(), receipt.without(&receipt.parts(), old)?.as_bytes())
        }
        None => own_files::remove(file),
    };
    written.map_err(|error| format!("memcondense {error}"))
}

fn plugin(host: &Host) -> Option<Removal> {
    let (plugin, file) = Plugin::installed_in(host)?;
    Some(Removal::left(
        "plugin",
        &file,
        &format!("The plugin in {}. To remove it, run `{}`.", host.title, plugin.removal),
    ))
}
