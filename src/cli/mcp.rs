//! `memcondense mcp`.

use std::path::PathBuf;

use clap::Args;

use super::exit::{Abort, Exit};
use super::output::{self, short_path};
use crate::config::rules::real_path;
use crate::mcp::Offer;
use crate::ops::Context;

#[derive(Args)]
pub struct Arguments {
    /// Serve only these memory files [default: every watched file]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Serve only the memory of the project around DIR, and the host's own [default: the working folder]
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".", conflicts_with = "files")]
    project: Option<PathBuf>,
    /// Whose own memory that is: claude-code, codex or gemini [default: the host that connects]
    #[arg(long, requires = "project", conflicts_with = "files")]
    host: Option<String>,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<Exit, Abort> {
    let config = &context.config;
    let offer = match &arguments.project {
        Some(folder) if !folder.is_dir() => {
            let folder = short_path(folder, config);
            return Err(Abort::Usage(format!("{folder} is not a folder; give --project the project's folder")));
        }
        Some(folder) => {
            arguments.host.as_deref().map(|name| config.host_with_hooks(name)).transpose().map_err(Abort::Usage)?;
            Offer::Project { folder: real_path(folder), host: arguments.host.clone() }
        }
        None if arguments.files.is_empty() => {
            if config.watch.is_empty() {
                output::warn("no files are watched or named; run `memcondense init`, or `memcondense mcp FILE`");
            }
            Offer::Watched
        }
        None => Offer::named(&arguments.files),
    };
    // An agent may be about to make it.
    for file in arguments.files.iter().filter(|file| !file.is_file()) {
        output::warn(&format!("{} is not a file yet; check the path", short_path(file, config)));
    }
    let failed = |error| format!("the MCP session failed: {error}; this command is for an agent's host to start");
    crate::mcp::serve(config, offer).map(|()| Exit::Done).map_err(|error| Abort::Failed(failed(error)))
}
