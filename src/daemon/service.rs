//! The daemon's loop.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio::signal::unix::Signal;
use tokio::task::{JoinError, JoinSet};

use super::announce::announce;
use super::embedder::Embedder;
use super::files::Files;
use super::inbox::{Arrivals, Inbox, PathChange};
use super::manager::Manager;
use super::metrics::{Gauges, Metrics};
use super::rescan::Rescans;
use super::scanner::{FolderScan, Scanner};
use super::worker::Done;
use crate::backend;
use crate::config::Config;
use crate::ops::Context;
use crate::text::display::{counted, grouped, inert};

/// How long a stop waits for passes under way. One that is cut short is finished from its journal on the next start.
const STOP_WITHIN: Duration = Duration::from_secs(20);

/// What a scan hands back, with the settings that it worked under, and newer ones if a host has changed its own.
type Scanned = (Arc<Config>, Scanner, FolderScan, Option<Config>);

pub struct Signals {
    pub terminate: Signal,
    pub interrupt: Signal,
    pub hang_up: Signal,
}

pub struct Service {
    config: Arc<Config>,
    files: Files,
    inbox: Arc<Inbox>,
    /// Names that changed during a scan, and can be judged only against its result.
    unjudged: Arrivals,
    rescans: Rescans,
    /// Away while a scan runs.
    scanner: Option<Scanner>,
    scans: JoinSet<Scanned>,
    passes: JoinSet<(Arc<Path>, Context, Done)>,
    /// Kept between passes that follow each other, because opening its database costs more than checking a file.
    contexts: Vec<Context>,
    embedder: Embedder,
    manager: Manager,
    metrics: Metrics,
    /// The watches match the settings.
    is_ready: bool,
    refused_reload: Option<String>,
    polling: Option<String>,
    passed_over: BTreeMap<PathBuf, String>,
    unmatched: Vec<String>,
    last_scan: Timestamp,
}

impl Service {
    pub fn new(config: Config) -> Self {
        let now = Instant::now();
        Self {
            files: Files::new(&config),
            config: Arc::new(config),
            inbox: Arc::default(),
            unjudged: Arrivals::default(),
            rescans: Rescans::new(now),
            scanner: None,
            scans: JoinSet::new(),
            passes: JoinSet::new(),
            contexts: Vec::new(),
            embedder: Embedder::default(),
            manager: Manager::from_environment(now),
            metrics: Metrics::default(),
            is_ready: false,
            refused_reload: None,
            polling: None,
            passed_over: BTreeMap::new(),
            unmatched: Vec::new(),
            last_scan: Timestamp::UNIX_EPOCH,
        }
    }

    pub async fn run(mut self, mut signals: Signals) {
        loop {
            let now = Instant::now();
            self.start_what_is_due(now);
            let wake = [self.report(now), self.files.next_start(), self.rescans.next_start()];
            let wake = wake.into_iter().flatten().min();
            tokio::select! {
                _ = signals.terminate.recv() => break,
                _ = signals.interrupt.recv() => break,
                _ = signals.hang_up.recv() => self.reload(),
                arrivals = self.inbox.next() => self.judge(arrivals),
                Some(scan) = self.scans.join_next() => self.scanned(scan),
                Some(Ok(pass)) = self.passes.join_next() => self.passed(pass),
                () = tokio::time::sleep_until(wake.unwrap_or(now).into()), if wake.is_some() => {}
            }
        }
        self.stop().await;
    }

    fn start_what_is_due(&mut self, now: Instant) {
        if self.rescans.start(now) {
            let mut scanner = self.scanner.take().unwrap_or_else(|| Scanner::new(self.inbox.clone()));
            let config = self.config.clone();
            self.scans.spawn_blocking(move || {
                let (scan, newer) = (scanner.scan(&config), config.with_changed_hosts());
                (config, scanner, scan, newer)
            });
        }
        while let Some(job) = self.files.start(now) {
            let mut context = self.contexts.pop().unwrap_or_else(|| Context::new(self.config.clone()));
            context.config = self.config.clone();
            self.passes.spawn_blocking(move || {
                let done = job.run(&context);
                (job.path, context, done)
            });
        }
        if self.files.is_resting() && !self.contexts.is_empty() {
            // Closing the last connection syncs the database.
            let contexts = std::mem::take(&mut self.contexts);
            tokio::task::spawn_blocking(move || drop(contexts));
        }
    }

    fn judge(&mut self, arrivals: Arrivals) {
        let (now, mut needs_scan) = (Instant::now(), arrivals.overflowed);
        for (path, change) in arrivals.paths {
            let is_known = self.files.touch(&path, now);
            // Even a known file: the scan may have looked while it was away, and will then drop it.
            if self.rescans.is_under_way() && change == PathChange::Name {
                self.unjudged.add(path, change);
            } else if !is_known {
                needs_scan = needs_scan || self.files.needs_scan(&path, change);
            }
        }
        if needs_scan {
            self.rescans.want();
        }
    }

    fn scanned(&mut self, returned: Result<Scanned, JoinError>) {
        let (now, settings) = (Instant::now(), &self.config.daemon);
        let (sweep, poll) = (settings.sweep, settings.poll.min(settings.sweep));
        let Ok((config, scanner, scan, newer)) = returned else {
            self.metrics.count_panic();
            return self.rescans.finished(poll, now);
        };
        self.scanner = Some(scanner);
        self.rescans.finished(if scan.polling.is_some() { poll } else { sweep }, now);
        if !Arc::ptr_eq(&config, &self.config) {
            return self.rescans.want_without_rest(now);
        }
        if let Some(newer) = newer {
            tracing::info!("a host's own settings have changed");
            return self.start_anew(newer, now);
        }
        if scan.is_unsettled {
            self.rescans.want();
        }
        self.files.scanned(scan.files, scan.landmarks, &config, now);
        let unjudged = std::mem::take(&mut self.unjudged);
        self.judge(unjudged);

        for (path, why) in scan.passed_over.iter().filter(|(path, _)| !self.passed_over.contains_key(*path)) {
            let path = inert(&path.to_string_lossy());
            tracing::warn!(path, "{path} is not watched: {}", inert(why));
        }
        for sentence in scan.unmatched.iter().filter(|sentence| !self.is_ready || !self.unmatched.contains(sentence)) {
            tracing::warn!("{}", inert(sentence));
        }
        self.unmatched = scan.unmatched;
        if let Some(why) = scan.polling.as_ref().filter(|_| self.polling.is_none()) {
            tracing::warn!("polling every {}, because {}", humantime::format_duration(poll), inert(why));
        }
        (self.passed_over, self.polling, self.last_scan) = (scan.passed_over, scan.polling, Timestamp::now());
        if !std::mem::replace(&mut self.is_ready, true) {
            self.manager.ready();
            if config.watch.is_empty() {
                tracing::warn!("the configuration has no [[watch]], so there is nothing to do; run `memcondense init`");
            } else {
                tracing::info!("watching {}", counted(self.files.count(), "file", "files"));
            }
        }
    }

    fn passed(&mut self, (path, context, done): (Arc<Path>, Context, Done)) {
        self.files.finished(&path, &done, Arc::ptr_eq(&context.config, &self.config), Instant::now());
        self.contexts.push(context);
        if let (Done::Passed { .. }, Some(named)) = (&done, self.files.name_of(&path)) {
            self.embedder.changed(&self.config, named);
        }
        match done {
            Done::Passed { finished, .. } if finished.logged => {
                announce(&finished.report);
                self.metrics.count(&finished.report);
            }
            Done::Moved => self.rescans.want(),
            Done::Panicked => {
                let path = inert(&path.to_string_lossy());
                tracing::error!(path, "a bug ended the pass over {path}; it gets another when it changes");
                self.metrics.count_panic();
            }
            _ => {}
        }
    }

    fn start_anew(&mut self, config: Config, now: Instant) {
        self.files.reset(&config);
        self.rescans.want_without_rest(now);
        self.config = Arc::new(config);
    }

    fn reload(&mut self) {
        let now = Instant::now();
        self.manager.reloading(now);
        match Config::load(self.config.source.as_deref(), self.config.folders.clone()) {
            Ok(config) => {
                tracing::info!("reloaded the configuration");
                self.start_anew(config, now);
                (self.is_ready, self.refused_reload) = (false, None);
            }
            Err(error) => {
                tracing::error!("keeping the old settings: {}", inert(&error.to_string()));
                self.refused_reload = Some(error.to_string());
                if self.is_ready {
                    self.manager.ready();
                }
            }
        }
    }

    /// Brings the status line and the metrics up to date, and returns when either next needs attention.
    fn report(&mut self, now: Instant) -> Option<Instant> {
        if self.is_ready {
            self.manager.set_status(&self.status_line());
            self.metrics.set(self.gauges());
        }
        self.manager.flush(now);
        let next_write = self.config.daemon.metrics_file.as_ref().and_then(|file| {
            if self.metrics.next_write(now)? <= now {
                self.metrics.write(file, now);
            }
            self.metrics.next_write(now)
        });
        next_write.into_iter().chain(self.manager.next_flush()).min()
    }

    fn gauges(&self) -> Gauges {
        Gauges {
            watched: self.files.count(),
            over_budget: self.files.over_budget(),
            passed_over: self.passed_over.len(),
            is_polling: self.polling.is_some(),
            is_reload_refused: self.refused_reload.is_some(),
            last_scan_second: self.last_scan.as_second(),
        }
    }

    fn status_line(&self) -> String {
        let found = match (self.files.unchecked(), self.files.over_budget()) {
            (0, over) => format!("{} over budget", grouped(over)),
            (unchecked, 0) => format!("{} not checked yet", grouped(unchecked)),
            (unchecked, over) => format!("{} not checked yet, {} over budget", grouped(unchecked), grouped(over)),
        };
        let mut line = format!(
            "Watching {}: {found}, {} condensed since the start",
            counted(self.files.count(), "file", "files"),
            grouped(self.metrics.condensed() as usize)
        );
        line.extend(self.polling.as_ref().map(|_| "; polling"));
        line.extend(self.refused_reload.as_ref().map(|why| format!("; kept the old settings: {why}")));
        line
    }

    async fn stop(mut self) {
        self.manager.stopping(Instant::now());
        backend::stop_all();
        let deadline = tokio::time::Instant::now() + STOP_WITHIN;
        while let Ok(Some(Ok(pass))) = tokio::time::timeout_at(deadline, self.passes.join_next()).await {
            self.passed(pass);
        }
        if let Some(file) = &self.config.daemon.metrics_file {
            self.metrics.set(self.gauges());
            self.metrics.write(file, Instant::now());
        }
        tracing::info!("stopped");
    }
}
