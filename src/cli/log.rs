//! `memcondense log`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::exit::{Abort, Exit};
use super::output::{self, FAINT, painted};
use crate::config::rules::real_path;
use crate::ops::Context;
use crate::store::state::Logged;

const FOLLOW_EVERY: Duration = Duration::from_millis(250);

#[derive(Args)]
pub struct Arguments {
    /// Only passes that left their file as it was
    #[arg(long)]
    skipped: bool,
    /// Only passes over this file
    #[arg(long)]
    file: Option<PathBuf>,
    /// Only passes since a while ago (2h, 3days), a date (2026-03-01) or a time (2026-03-01T09:00)
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<Timestamp>,
    /// Keep printing passes as they happen
    #[arg(long, short)]
    follow: bool,
    /// Print one JSON object for each pass
    #[arg(long)]
    json: bool,
}

fn parse_since(text: &str) -> Result<Timestamp, &'static str> {
    let ago = humantime::parse_duration(text.trim_end_matches(" ago"))
        .ok()
        .map(|span| Timestamp::now().checked_sub(span).unwrap_or(Timestamp::MIN));
    let local =
        || Some(text.parse::<jiff::civil::DateTime>().ok()?.to_zoned_datetime(TimeZone::system()).ok()?.timestamp());
    ago.or_else(|| text.parse().ok()).or_else(local).ok_or("write a span like 2h or 3days, or a date like 2026-03-01")
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<Exit, Abort> {
    let config = &context.config;
    let zone = TimeZone::system();
    let file = arguments.file.as_deref().map(real_path);
    let is_wanted = |pass: &&Logged| {
        !(arguments.skipped && pass.report.outcome.is_success())
            && arguments.since.is_none_or(|since| pass.time >= since)
    };
    let mut last_id = 0;
    loop {
        let passes = context.state.passes(last_id, file.as_deref());
        for pass in passes.iter().filter(is_wanted) {
            if arguments.json {
                output::say_json(pass)?;
            } else {
                let time = pass.time.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M:%S  ");
                output::say_report(&painted(FAINT, time), &pass.report, config)?;
            }
        }
        if !arguments.follow {
            if !arguments.json && !passes.iter().any(|pass| is_wanted(&pass)) {
                output::say(if passes.is_empty() { "No passes are on record." } else { "No passes match." })?;
            }
            return Ok(Exit::Done);
        }
        last_id = passes.last().map_or(last_id, |pass| pass.id);
        std::thread::sleep(FOLLOW_EVERY);
    }
}
