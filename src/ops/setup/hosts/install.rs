//! Adding our hooks and server to one host, and keeping those that were added true.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::parts::{Kind, Part, Plugin};
use super::program::Program;
use super::receipt::Receipt;
use super::{entries, settings_file};
use crate::config::Config;
use crate::config::hosts::Host;
use crate::store::state::lossy;
use crate::store::{WriteError, own_files};
use crate::text::display::as_sentence;

/// What became of a host's hooks, or of its server.
#[derive(Serialize)]
pub struct Step {
    host: String,
    kind: Kind,
    #[serde(serialize_with = "lossy")]
    path: PathBuf,
    pub outcome: StepOutcome,
    pub detail: String,
    /// The settings that it stands for, in the file's syntax.
    pub text: Option<String>,
    pub to_do: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum StepOutcome {
    Added,
    Mended,
    WouldAdd,
    WouldMend,
    Present,
    InPlugin,
    ByHand,
    Failed,
}

enum Change {
    Add,
    /// The program or its configuration has moved.
    Mend,
    /// The plugin has come since, and the host would run both.
    GiveWay,
}

enum Plan {
    Write { change: Change, old: Option<String>, new: String, receipt: Receipt },
    Nothing { is_users_own: bool },
}

pub struct Installer<'a> {
    pub config: &'a Config,
    pub program: Program,
}

impl Installer<'_> {
    /// A part that is not `wanted` is not added. If it was added before, it is still kept true.
    pub fn run(&self, host: &Host, wanted: &[Kind], dry_run: bool) -> Vec<Step> {
        let step = |part: &'static Part| self.step(host, part, wanted.contains(&part.kind), dry_run);
        Part::all_of(&host.name).filter_map(step).collect()
    }

    fn step(&self, host: &Host, part: &'static Part, is_wanted: bool, dry_run: bool) -> Option<Step> {
        let path = host.path(&part.file)?;
        if !is_wanted && !has_ours(part, &path) {
            return None;
        }
        let (what, file) = (part.kind.title(), self.config.folders.with_tilde(&path).unwrap_or_else(|| path.clone()));
        let (file, has_plugin) = (file.display(), Plugin::installed_in(host).is_some());
        let text = self.program.entries(part, host).ok().map(|entries| entries::written(part, &entries));
        let (outcome, detail) = match self.plan(host, part, &path, has_plugin, is_wanted) {
            Ok(Plan::Nothing { .. }) | Err(_) if has_plugin && is_wanted => {
                (StepOutcome::InPlugin, format!("The memcondense plugin brings the {what}."))
            }
            Ok(Plan::Nothing { .. }) if !is_wanted => return None,
            Ok(Plan::Nothing { is_users_own: true }) => {
                let hint = if part.kind == Kind::Mcp {
                    " Without `--project` or a file, it serves every agent's memory."
                } else {
                    ""
                };
                (StepOutcome::Present, format!("{file} has your own {what} for memcondense.{hint}"))
            }
            Ok(Plan::Nothing { .. }) => (StepOutcome::Present, format!("{file} has the {what} already.")),
            Err(why) => {
                let remedy = if text.is_some() { ", or add this yourself" } else { "" };
                let remedy = format!("Put that right and run `memcondense init` again{remedy}.");
                (StepOutcome::ByHand, format!("The {what} cannot go in {file}, because {why}. {remedy}"))
            }
            Ok(Plan::Write { change, old, new, receipt }) => {
                let [planned, done] = match change {
                    Change::Add => ["To add", "Added"].map(|verb| format!("{verb} the {what} to {file}.")),
                    Change::Mend => {
                        ["To mend", "Mended"].map(|verb| format!("{verb} the path of the {what} in {file}."))
                    }
                    Change::GiveWay => ["To take", "Took"]
                        .map(|verb| format!("{verb} the {what} out of {file}, since the plugin brings the same.")),
                };
                match ((!dry_run).then(|| self.write(old.as_deref(), &new, &receipt)), change) {
                    (None, Change::Add) => {
                        (StepOutcome::WouldAdd, part.caution.iter().fold(planned, |said, more| said + " " + more))
                    }
                    (None, _) => (StepOutcome::WouldMend, planned),
                    (Some(Ok(())), Change::Add) => (StepOutcome::Added, done),
                    (Some(Ok(())), _) => (StepOutcome::Mended, done),
                    (Some(Err(error)), _) => (StepOutcome::Failed, as_sentence(&error.to_string())),
                }
            }
        };
        let is_new = !has_plugin && !matches!(outcome, StepOutcome::Present | StepOutcome::Failed);
        let to_do = part.to_do.as_deref().filter(|_| is_new);
        Some(Step { host: host.name.clone(), kind: part.kind, path, outcome, detail, text, to_do })
    }

    /// An error is in words that can follow "because".
    fn plan(&self, host: &Host, part: &Part, path: &Path, has_plugin: bool, may_add: bool) -> Result<Plan, String> {
        let old = settings_file::read(path)?;
        let text = old.as_deref().unwrap_or_default();
        let receipt = Receipt::blank(&host.name, path, part.syntax).or_stored(&self.config.state_folder);
        let (change, new) = if has_plugin {
            (Change::GiveWay, receipt.without(&[part], text)?)
        } else {
            let wanted = self.program.entries(part, host)?;
            let mended = entries::mended(part, text, &wanted)?;
            let new = if may_add { entries::added(part, &mended, &wanted)? } else { mended.clone() };
            (if new == mended { Change::Mend } else { Change::Add }, new)
        };
        if new == text {
            let is_users_own = entries::find(part, &part.syntax.read(text)?).iter().all(|found| !found.is_ours);
            return Ok(Plan::Nothing { is_users_own });
        }
        settings_file::check_replaceable(path)?;
        Ok(Plan::Write { change, receipt: receipt.after(old.as_deref(), &new)?, old, new })
    }

    fn write(&self, old: Option<&str>, new: &str, receipt: &Receipt) -> Result<(), WriteError> {
        receipt.store(&self.config.state_folder)?;
        match old {
            Some(old) => own_files::amend(&receipt.file, old.as_bytes(), new.as_bytes()),
            None => own_files::create_privately(&receipt.file, new),
        }
    }
}

fn has_ours(part: &Part, path: &Path) -> bool {
    let settings = settings_file::read(path).ok().flatten().and_then(|text| part.syntax.read(&text).ok());
    settings.is_some_and(|settings| entries::find(part, &settings).iter().any(|found| found.is_ours))
}
