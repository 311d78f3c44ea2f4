//! Counters and gauges in Prometheus's text format, for node_exporter's text-file collector.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::store::own_files;
use crate::store::state::{Outcome, Report};

const BETWEEN_WRITES: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gauges {
    pub watched: usize,
    pub over_budget: usize,
    pub passed_over: usize,
    pub is_polling: bool,
    pub is_reload_refused: bool,
    pub last_scan_second: i64,
}

#[derive(Default)]
pub struct Metrics {
    gauges: Gauges,
    passes: BTreeMap<&'static str, u64>,
    panics: u64,
    removed_bytes: u64,
    /// In and out.
    tokens: (u64, u64),
    is_stale: bool,
    last_write: Option<Instant>,
    is_failing: bool,
}

impl Metrics {
    pub fn count(&mut self, report: &Report) {
        *self.passes.entry(report.outcome.name()).or_default() += 1;
        self.removed_bytes +=
            report.old_bytes.zip(report.new_bytes).map_or(0, |(old, new)| old.saturating_sub(new)) as u64;
        self.tokens.0 += report.input_tokens.unwrap_or(0);
        self.tokens.1 += report.output_tokens.unwrap_or(0);
        self.is_stale = true;
    }

    pub fn count_panic(&mut self) {
        (self.panics, self.is_stale) = (self.panics + 1, true);
    }

    pub fn condensed(&self) -> u64 {
        self.passes.get(Outcome::Condensed.name()).copied().unwrap_or(0)
    }

    pub fn set(&mut self, gauges: Gauges) {
        self.is_stale |= std::mem::replace(&mut self.gauges, gauges) != gauges;
    }

    pub fn next_write(&self, now: Instant) -> Option<Instant> {
        self.is_stale.then(|| self.last_write.map_or(now, |last| last + BETWEEN_WRITES))
    }

    pub fn write(&mut self, file: &Path, now: Instant) {
        (self.is_stale, self.last_write) = (false, Some(now));
        let written = own_files::replace(file, &self.text());
        if let (Err(error), false) = (&written, self.is_failing) {
            tracing::warn!("the metrics are out of date: {error}");
        }
        self.is_failing = written.is_err();
    }

    fn text(&self) -> String {
        let mut text = String::new();
        let mut family = |name: &str, help: &str, samples: Vec<(String, u64)>| {
            let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
            text += &format!("# HELP memcondense_{name} {help}\n# TYPE memcondense_{name} {kind}\n");
            text.extend(samples.iter().map(|(labels, value)| format!("memcondense_{name}{labels} {value}\n")));
        };
        let gauges = self.gauges;
        for (name, help, value) in [
            ("watched_files", "Files that are watched.", gauges.watched as u64),
            ("files_over_budget", "Files that their last pass left over budget.", gauges.over_budget as u64),
            ("paths_passed_over", "Links and folders that could not be followed.", gauges.passed_over as u64),
            ("polling", "1 if some folder sends no events.", gauges.is_polling.into()),
            ("reload_refused", "1 if the last reload found a bad configuration.", gauges.is_reload_refused.into()),
            ("last_scan_timestamp_seconds", "When the folders were last walked.", gauges.last_scan_second as u64),
            ("removed_bytes_total", "Bytes by which passes shrank files.", self.removed_bytes),
            ("panics_total", "Passes and scans that ended in a bug.", self.panics),
        ] {
            family(name, help, vec![(String::new(), value)]);
        }
        let passes = self.passes.iter().map(|(outcome, &count)| (format!("{{outcome=\"{outcome}\"}}"), count));
        family("passes_total", "Logged passes.", passes.collect());
        let tokens = [("input", self.tokens.0), ("output", self.tokens.1)];
        let tokens = tokens.map(|(direction, count)| (format!("{{direction=\"{direction}\"}}"), count));
        family("model_tokens_total", "Tokens, by the models' own count.", tokens.into());
        text
    }
}
