//! How each watched file stands now, read from the disk. Nothing here prints or writes.

pub(super) mod around;
mod cut;
mod imports;
mod links;
pub(super) mod targets;
mod total;

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use super::context::Context;
use super::git::{self, GitWait};
use super::protection::protection;
use super::stop::Stop;
use super::trigger;
use crate::config::rules::{Overrides, Rules};
use crate::config::{Config, ConfigError};
use crate::memory::layout;
use crate::store::archive::Archive;
use crate::store::state::{Backoff, Seen};
use crate::store::state::{Outcome, lossy};
use crate::store::{daemon_lock, read};
use crate::text::display::as_sentence;
use crate::text::size::{Scale, Size, Unit};
pub use cut::{HostCut, Unseen};
use imports::Following;
pub use imports::Import;
pub use links::OversizedTopic;
use total::Totals;
pub use total::{Loaded, Total};

/// One file as it is now. What does not apply is `None` or empty.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct FileStatus {
    /// With links followed.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// Its size on the disk.
    pub bytes: Option<usize>,
    /// Whether it is over any limit of its budget, without its imports.
    pub over_budget: Option<bool>,
    /// How the last pass ended.
    pub last_outcome: Option<Outcome>,
    /// What the last pass said, if it left the file as it was, or why the next one waits for git.
    pub last_detail: Option<String>,
    /// Why automatic passes wait.
    pub backoff: Option<Wait>,
    /// The name of its host's profile.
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
    /// In an index: topic files that are too large, the largest first.
    pub oversized_topics: Vec<OversizedTopic>,
    /// In an instruction file: what it brings in with `@file`, in order.
    pub imports: Vec<Import>,
    /// Its size with what it imports, in the unit of `fill`.
    pub with_imports: Option<usize>,
    /// The files that its host loads along with it.
    pub total: Option<Total>,
    /// Archives that its pointer promises, and that are gone.
    pub missing_archives: Vec<String>,
    /// What its owner should put right about its archive.
    pub archive_warnings: Vec<String>,
    /// Whether a daemon is running for this user.
    pub daemon_running: bool,
}

/// A pause in automatic passes.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Wait {
    /// The outcome that began it.
    pub reason: Outcome,
    /// What ends it, in words that follow "until".
    pub until: String,
    #[serde(skip)]
    pub(crate) ends_at: Option<Timestamp>,
    /// `until`, with any size in the file's own unit.
    #[serde(skip)]
    pub(crate) until_for_people: String,
}

/// A file against one limit.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Fill {
    /// What the file measures.
    pub used: usize,
    /// What it may.
    pub limit: usize,
    /// Of both.
    pub unit: Unit,
}

impl Fill {
    fn of(text: &str, rules: &Rules) -> Self {
        let text = rules.counted(text);
        let Size { amount: limit, unit } = rules.budget.tightest(&text);
        Self { used: unit.measure(&text), limit, unit }
    }

    /// One is full.
    pub(crate) fn share(self) -> f64 {
        self.used as f64 / self.limit as f64
    }
}

impl Context {
    /// The files need not be watched.
    pub fn status(&self, files: &[PathBuf]) -> Result<Vec<FileStatus>, ConfigError> {
        let daemon_running = daemon_lock::running(&self.config.state_folder).is_some();
        let mut totals = Totals::new(&self.config);
        let rules = files.iter().map(|file| self.config.rules_for(file, &Overrides::default()));
        rules.map(|rules| Ok(of_file(self, rules?, &mut totals, daemon_running))).collect()
    }

    pub fn status_under(&self, rules: Rules) -> FileStatus {
        let daemon_running = daemon_lock::running(&self.config.state_folder).is_some();
        of_file(self, rules, &mut Totals::new(&self.config), daemon_running)
    }
}

fn of_file(context: &Context, rules: Rules, totals: &mut Totals, daemon_running: bool) -> FileStatus {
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
        oversized_topics: Vec::new(),
        imports: Vec::new(),
        with_imports: None,
        total: None,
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
            status.read_from(&text, &rules, &archive, &context.config);
            status.total = totals.around(&rules);
            if seen.past_trigger && status.protected.is_none() {
                git_wait =
                    GitWait::for_archive(&archive, content.len()).or_else(|| GitWait::for_file(&rules.path, content));
            }
        }
        Err(Stop(_, why)) => status.unreadable = Some(as_sentence(&why)),
    }
    if seen.past_trigger || status.unreadable.is_some() {
        let scale = |fill: Fill| Scale { size: Size { amount: fill.used, unit: fill.unit }, bytes: seen.bytes };
        status.backoff = wait_of(context, &rules, stored.backoff, seen, status.fill.map_or(Scale::BYTES, scale));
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
        let until_for_people = wait.until.clone();
        status.backoff =
            Some(Wait { reason: Outcome::WaitingForGit, until: wait.until, ends_at: None, until_for_people });
    }
    status
}

impl FileStatus {
    fn read_from(&mut self, text: &str, rules: &Rules, archive: &Archive, config: &Config) {
        (self.bytes, self.over_budget) = (Some(text.len()), Some(!rules.holds(text)));
        let fill = *self.fill.insert(Fill::of(text, rules));
        self.protected = protection(text, rules).map(|why| as_sentence(&why));
        let index = layout::index_blocks(text, &rules.hints());
        self.host_cut = cut::of(text, index.as_deref(), rules);
        // Some hosts' file is an index however few links it has yet.
        if rules.profile.index || index.is_some() {
            let found = links::check(text, rules, archive, config);
            (self.dead_links, self.unlinked, self.oversized_topics) = (found.dead, found.unlinked, found.oversized);
        }
        if let Some(imports) = config.profiles.start_up_of(&rules.known_as).and_then(|host| host.imports) {
            self.imports = Following::new(config, imports, fill.unit).imports_of(&rules.named, text);
            let sizes = self.imports.iter().filter_map(|import| import.size);
            self.with_imports = sizes.reduce(|sum, size| sum + size).map(|imported| fill.used + imported);
        }
        self.missing_archives = archive.missing.iter().map(|path| path.to_string_lossy().into_owned()).collect();
        let unsafe_in_git = git::archive_warning(&rules.path, &archive.path);
        let warnings = archive.missing_in_words().into_iter().chain(unsafe_in_git);
        self.archive_warnings = warnings.map(|warning| as_sentence(&warning)).collect();
    }
}

/// The file's own wait, or else its engine's.
fn wait_of(context: &Context, rules: &Rules, stored: Option<Backoff>, seen: Seen, scale: Scale) -> Option<Wait> {
    let own = stored.filter(|wait| !wait.is_a_reminder() && wait.holds(seen, Timestamp::now()));
    let wait =
        own.or_else(|| context.engine_wait(&rules.engine).filter(|_| seen.past_trigger).map(|(wait, _)| wait))?;
    Some(Wait {
        reason: wait.reason,
        until: wait.end_in_words(),
        ends_at: wait.ends_at(),
        until_for_people: wait.end_at_scale(scale),
    })
}
