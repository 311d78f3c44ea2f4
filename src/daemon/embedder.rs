//! Keeps the watched files' vectors up to date, on one thread of its own, so that neither a pass nor a search waits.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use crate::config::Config;
use crate::ops::Context;
use crate::text::display::{counted, inert};

/// After a failure. It doubles, up to the time between sweeps.
const FIRST_REST: Duration = Duration::from_secs(30);

type Change = (Arc<Config>, PathBuf);

/// Its thread starts when it is first needed.
#[derive(Default)]
pub struct Embedder(Option<Sender<Change>>);

impl Embedder {
    pub fn changed(&mut self, config: &Arc<Config>, file: &Path) {
        let change = (config.clone(), file.to_owned());
        // A thread that is running is told in any case, so that it stops when the settings no longer ask for it.
        if self.0.as_ref().is_none_or(|thread| thread.send(change.clone()).is_err()) && config.meaning.is_some() {
            let (sender, changes) = mpsc::channel();
            self.0 = std::thread::Builder::new().spawn(move || run(change, &changes)).ok().map(|_| sender);
        }
    }
}

fn run((mut config, file): Change, changes: &Receiver<Change>) {
    let (mut files, mut rest, mut due) = (BTreeSet::from([file]), Duration::ZERO, Instant::now());
    loop {
        let wait = if files.is_empty() { Duration::MAX } else { due.saturating_duration_since(Instant::now()) };
        match changes.recv_timeout(wait) {
            Ok((newest, file)) => {
                if !Arc::ptr_eq(&config, &newest) {
                    (config, rest, due) = (newest, Duration::ZERO, Instant::now());
                }
                files.insert(file);
            }
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => match embed(&config, &files) {
                Ok(()) => (files, rest) = Default::default(),
                Err(why) => {
                    if rest.is_zero() {
                        tracing::warn!("cannot embed for now: {}", inert(&why));
                    }
                    rest = (rest * 2).max(FIRST_REST).min(config.daemon.sweep);
                    due = Instant::now() + rest;
                }
            },
        }
    }
}

fn embed(config: &Arc<Config>, files: &BTreeSet<PathBuf>) -> Result<(), String> {
    let files = config.rules_for_each(files);
    let embedded = Context::new(config.clone()).embed(&files);
    if embedded.coverage.added > 0 {
        tracing::info!("embedded {}", counted(embedded.coverage.added, "passage", "passages"));
    }
    embedded.failure.map_or(Ok(()), Err)
}
