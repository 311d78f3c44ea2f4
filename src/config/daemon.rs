//! The `[daemon]` table.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use smart_default::SmartDefault;

use super::engines::duration;

const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);
const SHORTEST_BETWEEN_SCANS: Duration = Duration::from_millis(50);
const MOST_PARALLEL: usize = 64;

#[derive(Clone, Debug, PartialEq, Deserialize, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct DaemonSettings {
    /// A pass waits for writes to stop for this long,
    #[serde(deserialize_with = "duration")]
    #[default(Duration::from_secs(30))]
    pub quiet: Duration,
    /// but no longer than this after the first.
    #[serde(deserialize_with = "duration")]
    #[default(Duration::from_secs(600))]
    pub max_wait: Duration,
    /// Between rescans, which catch what no event told.
    #[serde(deserialize_with = "duration")]
    #[default(Duration::from_secs(1800))]
    pub sweep: Duration,
    /// Between rescans while some folder sends no events.
    #[serde(deserialize_with = "duration")]
    #[default(Duration::from_secs(30))]
    pub poll: Duration,
    /// `false` polls every folder.
    #[default(true)]
    pub events: bool,
    /// Passes at once, for each engine.
    #[default(4)]
    pub parallel: usize,
    pub metrics_file: Option<PathBuf>,
}

impl DaemonSettings {
    /// A relative path starts from `folder`.
    pub(super) fn check(&mut self, home: Option<&Path>, folder: &Path) -> Result<(), String> {
        for (key, value, least) in [
            ("quiet", self.quiet, Duration::ZERO),
            ("max_wait", self.max_wait, Duration::ZERO),
            ("sweep", self.sweep, SHORTEST_BETWEEN_SCANS),
            ("poll", self.poll, SHORTEST_BETWEEN_SCANS),
        ] {
            if !(least..=LONGEST).contains(&value) {
                return Err(format!("{key} must be between {} and a year", humantime::format_duration(least)));
            }
        }
        if !(1..=MOST_PARALLEL).contains(&self.parallel) {
            return Err(format!("parallel must be between 1 and {MOST_PARALLEL}"));
        }
        if let Some(file) = &mut self.metrics_file {
            if file.extension().is_none_or(|extension| extension != "prom") {
                return Err("metrics_file must end in .prom, or the collector will not read it".to_owned());
            }
            *file = match file.strip_prefix("~") {
                Ok(rest) => home.ok_or("metrics_file starts with ~, which needs a home folder; set HOME")?.join(rest),
                Err(_) => folder.join(&file),
            };
        }
        Ok(())
    }
}
