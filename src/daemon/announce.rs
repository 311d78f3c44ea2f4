//! What the daemon says as it works. Under systemd each field can be filtered on, as in `journalctl OUTCOME=busy`.

use tracing::Level;

use crate::store::state::Report;
use crate::text::display::{grouped, inert};

pub fn announce(report: &Report) {
    let (outcome, path) = (report.outcome.name(), inert(&report.path.to_string_lossy()));
    let sizes = report.old_bytes.zip(report.new_bytes);
    let sizes = sizes.map(|(old, new)| format!(" from {} to {} bytes", grouped(old), grouped(new))).unwrap_or_default();
    // An event's level must be a constant.
    macro_rules! announce_at {
        ($level:expr) => {
            tracing::event!(
                $level,
                outcome,
                path,
                engine = report.engine.as_deref(),
                old_bytes = report.old_bytes,
                new_bytes = report.new_bytes,
                over_budget = report.over_budget,
                "{outcome} {path}{sizes}: {}",
                inert(&report.detail)
            )
        };
    }
    match report.outcome {
        outcome if outcome.is_failure() => announce_at!(Level::ERROR),
        _ if report.over_budget == Some(true) => announce_at!(Level::WARN),
        _ => announce_at!(Level::INFO),
    }
}
