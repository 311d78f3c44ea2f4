//! `memcondense undo`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::Args;

use super::exit::{Abort, Exit};
use super::flags::passes_back;
use super::output;
use crate::config::rules::Overrides;
use crate::ops::Context;

#[derive(Args)]
pub struct Arguments {
    /// A file that a pass, or an undo, rewrote
    file: PathBuf,
    /// Take back the last N passes that are still in effect; never reverses an undo
    #[arg(long, value_name = "N", value_parser = passes_back)]
    back: Option<NonZeroU32>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<Exit, Abort> {
    let config = &context.config;
    let report = context.undo(&config.rules_for(&arguments.file, &Overrides::default())?, arguments.back).report;
    if arguments.json { output::say_json(&report) } else { output::say_report("", &report, config) }?;
    Ok(report.outcome.into())
}
