//! `memcondense undo`.

use std::path::PathBuf;

use clap::Args;

use super::exit::{Abort, Exit};
use super::output;
use crate::config::rules::Overrides;
use crate::ops::Context;

#[derive(Args)]
pub struct Arguments {
    /// A file that a pass, or an undo, rewrote
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<Exit, Abort> {
    let config = &context.config;
    let report = context.undo(&config.rules_for(&arguments.file, &Overrides::default())?).report;
    if arguments.json { output::say_json(&report) } else { output::say_report("", &report, config) }?;
    Ok(report.outcome.into())
}
