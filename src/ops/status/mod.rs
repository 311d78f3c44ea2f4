//! How each watched file stands now, read from the disk. Nothing here prints or writes.

mod cut;
mod links;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;

use super::context::Context;
use super::git::{self, GitWait};
use super::protection::protection;
use super::stop::Stop;
use super::trigger;
use crate::config::ConfigError;
use crate::config::rules::{Overrides, Rules};
use crate::memory::layout::Layout;
use crate::store::archive::Archive;
use crate::store::state::{Backoff, Seen};
use crate::store::state::{Outcome, lossy};
use crate::store::{daemon_lock, read};
use crate::text::display::as_sentence;
use crate::text::size::Size;
pub use cut::HostCut;

#[derive(Debug, Serialize)]
pub struct FileStatus {
    /// With links followed.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    pub bytes: Option<usize>,
    pub over_budget: Option<bool>,
    pub last_outcome: Option<Outcome>,
    /// What the last pass said, if it left the file as it was, or why the next one waits for git.
    pub last_detail: Option<String>,
    pub backoff: Option<Wait>,
    pub profile: String,
    /// Of the file's limits, the one that it is nearest to.
    pub fill: Option<Fill>,
    /// Why it is never rewritten.
    pub protected: Option<String>,
    /// Why it cannot be read.
    pub unreadable: Option<String>,
    /// Set when the file is over its host's own cap.
    pub host_cut: Option<HostCut>,
    /// In an index: links to files that do not exist.
    pub dead_links: Vec<String>,
    /// Topic files that neither an index nor its archive leads to.
    pub unlinked: Vec<String>,
    /// Archives that its pointer promises, and that are gone.
    pub missing_archives: Vec<String>,
    /// What its owner should put right about its archive.
    pub archive_warnings: Vec<String>,
    pub daemon_running: bool,
}

#[derive(Debug, Serialize)]
pub struct Wait {
    pub reason: Outcome,
    /// What ends it, in words that follow "until".
    pub until: String,
    #[serde(skip)]
    pub ends_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Fill {
    pub used: usize,
    pub limit: usize,
    pub unit: &'static str,
}

impl Fill {
    pub fn of(text: &str, rules: &Rules) -> Option<Self> {
        let fill = |limit: Size| Self { used: limit.unit.measure(text), limit: limit.amount, unit: limit.unit.name() };
        rules.budget.limits().map(fill).max_by(|a, b| a.share().total_cmp(&b.share()))
    }

    /// One is full.
    pub fn share(self) -> f64 {
        self.used as f64 / self.limit as f64
    }
}

impl Context {
    /// The files need not be watched.
    pub fn status(&self, files: &[PathBuf]) -> Result<Vec<FileStatus>, ConfigError> {
        let daemon_running = daemon_lock::running(&self.config.state_folder).is_some();
        files.iter().map(|file| of_file(self, file, daemon_running)).collect()
    }
}

fn of_file(context: &Context, file: &Path, daemon_running: bool) -> Result<FileStatus, ConfigError> {
    let rules = context.config.rules_for(file, &Overrides::default())?;
    let stored = context.state.file(&rules.path);
    let mut status = FileStatus {
        path: rules.path.clone(),
        bytes: rules.path.metadata().ok().map(|found| found.len() as usize),
        over_budget: None,
        last_outcome: stored.last_outcome,
        last_detail: None,
        backoff: None,
        profile: rules.profile.name.clone(),
        fill: None,
        protected: None,
        unreadable: None,
        host_cut: None,
        dead_links: Vec::new(),
        unlinked: Vec::new(),
        missing_archives: Vec::new(),
        archive_warnings: Vec::new(),
        daemon_running,
    };
    let mut git_wait = None;
    let mut seen = Seen { version: read::version(&rules.path), settings: rules.fingerprint, ..Seen::default() };
    match context.read(&rules.path) {
        Ok(read) => {
            let (content, text) = (&read.bytes, read.text());
            seen = trigger::seen(&text, seen.version, &rules);
            let archive = Archive::of(&rules, content);
            status.read_from(&text, &rules, &archive);
            if seen.past_trigger && status.protected.is_none() {
                git_wait =
                    GitWait::for_archive(&archive, content.len()).or_else(|| GitWait::for_file(&rules.path, content));
            }
        }
        Err(Stop(_, why)) => status.unreadable = Some(as_sentence(&why)),
    }
    if seen.past_trigger || status.unreadable.is_some() {
        status.backoff = wait_of(context, &rules, stored.backoff, seen);
        if stored.last_outcome.is_some_and(|outcome| !outcome.is_success() || seen.over_budget) {
            let mut reports = context.state.passes(0, Some(&rules.path)).into_iter().map(|pass| pass.report);
            let last = reports.rfind(|report| report.outcome != Outcome::BackingOff);
            let explains = |report: &crate::store::state::Report| {
                !report.outcome.is_success() && report.outcome != Outcome::WaitingForGit
                    || report.outcome == Outcome::Condensed && report.over_budget == Some(true)
            };
            status.last_detail = last.filter(explains).map(|report| report.detail);
        }
    }
    if let Some(wait) = git_wait.filter(|_| status.backoff.is_none()) {
        status.last_detail = Some(as_sentence(&wait.in_words()));
        status.backoff = Some(Wait { reason: Outcome::WaitingForGit, until: wait.until, ends_at: None });
    }
    Ok(status)
}

impl FileStatus {
    fn read_from(&mut self, text: &str, rules: &Rules, archive: &Archive) {
        (self.bytes, self.over_budget) = (Some(text.len()), Some(!rules.budget.holds(text)));
        self.fill = Fill::of(text, rules);
        self.protected = protection(text, rules).map(|why| as_sentence(&why));
        let layout = Layout::of(text, &rules.hints());
        self.host_cut = cut::of(&layout, &rules.profile, cut::taken_by_outer_files(rules));
        (self.dead_links, self.unlinked) = links::check(&layout, rules, archive);
        self.missing_archives = archive.missing.iter().map(|path| path.to_string_lossy().into_owned()).collect();
        let unsafe_in_git = git::archive_warning(&rules.path, &archive.path);
        let warnings = archive.missing_in_words().into_iter().chain(unsafe_in_git);
        self.archive_warnings = warnings.map(|warning| as_sentence(&warning)).collect();
    }
}

/// The file's own wait, or else its engine's.
fn wait_of(context: &Context, rules: &Rules, stored: Option<Backoff>, seen: Seen) -> Option<Wait> {
    let own = stored.filter(|wait| !wait.is_a_reminder() && wait.holds(seen, Timestamp::now()));
    let wait =
        own.or_else(|| context.engine_wait(&rules.engine).filter(|_| seen.past_trigger).map(|(wait, _)| wait))?;
    Some(Wait { reason: wait.reason, until: wait.end_in_words(), ends_at: wait.ends_at() })
}
