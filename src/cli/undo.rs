//! `memcondense undo`.

use std::path::PathBuf;

use clap::Args;

use super::{Error, Exit, output};
use crate::config::Config;
use crate::config::rules::Overrides;
use crate::pass::Passes;
use crate::store::state::State;

#[derive(Args)]
pub struct Arguments {
    /// A file that a pass, or an undo, rewrote
    file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, config: &Config) -> Result<Exit, Error> {
    let state = State::in_folder(&config.state_folder);
    let passes = Passes { config, state: &state, progress: &|_, _| {} };
    let report = passes.undo(&config.rules_for(&arguments.file, &Overrides::default())?).report;
    if arguments.json { output::say_json(&report) } else { output::say_report("", &report, config) }?;
    Ok(report.outcome.into())
}
