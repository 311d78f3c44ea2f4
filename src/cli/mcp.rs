//! `memcondense mcp`.

use std::path::PathBuf;

use clap::Args;

use super::exit::{Abort, Exit};
use super::output::{self, short_path};
use crate::ops::Context;

#[derive(Args)]
pub struct Arguments {
    /// Serve only these memory files [default: every watched file]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<Exit, Abort> {
    let config = &context.config;
    if arguments.files.is_empty() && config.watch.is_empty() {
        output::warn("no files are watched or named; run `memcondense init`, or `memcondense mcp FILE`");
    }
    // An agent may be about to make it.
    for file in arguments.files.iter().filter(|file| !file.is_file()) {
        output::warn(&format!("{} is not a file yet; check the path", short_path(file, config)));
    }
    let failed = |error| format!("the MCP session failed: {error}; this command is for an agent's host to start");
    crate::mcp::serve(config, &arguments.files).map(|()| Exit::Done).map_err(|error| Abort::Failed(failed(error)))
}
