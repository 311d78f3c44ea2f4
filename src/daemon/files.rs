//! What the daemon knows of the watched files, and what a scan, an event or a finished pass means for each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::inbox::PathChange;
use super::queue::Queue;
use super::scanner::Sighting;
use super::worker::{Done, Job};
use crate::config::Config;
use crate::ops::discover::Sieve;

/// Keeps a retry from coming just before its stored wait ends, as two clocks could make it.
const RETRY_MARGIN: Duration = Duration::from_millis(20);

struct Known {
    named: PathBuf,
    engine: Arc<str>,
    /// Its version at the last scan.
    scanned: u64,
    /// The version that its last pass dealt with.
    settled: Option<u64>,
    /// `None` until its first pass.
    is_over_budget: Option<bool>,
}

pub struct Files {
    /// By path with links followed.
    known: BTreeMap<Arc<Path>, Known>,
    landmarks: BTreeSet<PathBuf>,
    sieve: Sieve,
    queue: Queue<Arc<Path>, Arc<str>>,
    over_budget: usize,
    unchecked: usize,
}

impl Files {
    pub fn new(config: &Config) -> Self {
        let (sieve, queue) = (Sieve::of(config), Queue::new(&config.daemon));
        Self { known: BTreeMap::new(), landmarks: BTreeSet::new(), sieve, queue, over_budget: 0, unchecked: 0 }
    }

    /// The next scan then finds every file new, and each is checked under the new settings.
    pub fn reset(&mut self, config: &Config) {
        self.queue.reset(&config.daemon);
        (self.known, self.sieve, self.over_budget, self.unchecked) = (BTreeMap::new(), Sieve::of(config), 0, 0);
    }

    pub fn count(&self) -> usize {
        self.known.len()
    }

    pub fn name_of(&self, path: &Path) -> Option<&Path> {
        Some(&self.known.get(path)?.named)
    }

    /// As of each one's last pass.
    pub fn over_budget(&self) -> usize {
        self.over_budget
    }

    /// Those that have had no pass under these settings.
    pub fn unchecked(&self) -> usize {
        self.unchecked
    }

    pub fn scanned(&mut self, sightings: Vec<Sighting>, landmarks: BTreeSet<PathBuf>, config: &Config, now: Instant) {
        let engines: Vec<Arc<str>> =
            config.watch.iter().map(|watch| watch.engine.as_deref().unwrap_or(&config.engine).into()).collect();
        let mut earlier = std::mem::take(&mut self.known);
        for Sighting { path, found, version, modified } in sightings {
            let (path, before) = match earlier.remove_entry(path.as_path()) {
                Some((path, before)) => (path, Some(before).filter(|before| before.named == found.named)),
                None => (path.into(), None),
            };
            let engine = engines[found.watch].clone();
            if before.as_ref().is_none_or(|before| before.scanned != version && before.settled != Some(version)) {
                let ago = modified.and_then(|time| time.elapsed().ok()).unwrap_or_default();
                self.queue.changed(&path, &engine, ago, now);
            }
            let (settled, is_over_budget) = before.map_or((None, None), |was| (was.settled, was.is_over_budget));
            self.known.insert(path, Known { named: found.named, engine, scanned: version, settled, is_over_budget });
        }
        earlier.keys().for_each(|gone| self.queue.forget(gone));
        self.over_budget = self.known.values().filter(|file| file.is_over_budget == Some(true)).count();
        self.unchecked = self.known.values().filter(|file| file.is_over_budget.is_none()).count();
        self.landmarks = landmarks;
    }

    /// Whether the path is a watched file, which then has a pass coming.
    pub fn touch(&mut self, path: &Path, now: Instant) -> bool {
        let known = self.known.get_key_value(path);
        known.inspect(|(path, file)| self.queue.changed(path, &file.engine, Duration::ZERO, now)).is_some()
    }

    /// Whether this change to some other path could alter which files are watched.
    pub fn needs_scan(&self, path: &Path, change: PathChange) -> bool {
        change == PathChange::Name && (self.landmarks.contains(path) || self.sieve.could_matter(path, path.is_dir()))
    }

    pub fn next_start(&self) -> Option<Instant> {
        self.queue.next_start()
    }

    pub fn is_resting(&self) -> bool {
        self.queue.is_resting()
    }

    pub fn start(&mut self, now: Instant) -> Option<Job> {
        loop {
            let start = self.queue.start(now)?;
            match self.known.get(&start.file) {
                Some(file) => {
                    let settled = file.settled.filter(|_| !start.is_retry);
                    return Some(Job { named: file.named.clone(), path: start.file, settled });
                }
                None => self.queue.finished(&start.file, None),
            }
        }
    }

    /// A pass under settings since replaced settles nothing.
    pub fn finished(&mut self, path: &Arc<Path>, done: &Done, is_current: bool, now: Instant) {
        let mut retry = None;
        match (self.known.get_mut(path).filter(|_| is_current), done) {
            (Some(file), Done::Passed { finished, settled }) => {
                let was_over_budget = file.is_over_budget == Some(true);
                let is_over_budget = finished.report.over_budget.unwrap_or(was_over_budget);
                self.unchecked -= usize::from(file.is_over_budget.is_none());
                self.over_budget = self.over_budget + usize::from(is_over_budget) - usize::from(was_over_budget);
                (file.settled, file.is_over_budget) = (Some(*settled), Some(is_over_budget));
                let left = finished.backoff.and_then(|wait| wait.time_left(Timestamp::now()));
                retry = left.map(|left| now + left + RETRY_MARGIN);
            }
            // If it is back by the next scan, it must count as changed.
            (Some(file), Done::Moved) => (file.scanned, file.settled) = (0, None),
            _ => {}
        }
        self.queue.finished(path, retry);
    }
}
