//! `memcondense uninstall`.

use std::io;
use std::path::Path;

use clap::Args;

use super::exit::{Abort, Exit};
use super::output::{self, BAD, GOOD, STRONG, painted, say, short_path};
use crate::config::Config;
use crate::config::folders::Folders;
use crate::ops::setup::removal::{Removal, RemovalOutcome};
use crate::ops::setup::uninstall;
use crate::text::display::{grouped, inert};

const MOST_ARCHIVES: usize = 5;

#[derive(Args)]
pub struct Arguments {
    /// Show what would go and what would stay, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Print one JSON object for each thing that goes or stays
    #[arg(long)]
    json: bool,
    /// Nothing is asked, but a script that passes this to `init` may pass it here.
    #[arg(long, short, hide = true)]
    yes: bool,
}

pub fn run(arguments: &Arguments, named: Option<&Path>) -> Result<Exit, Abort> {
    let (config, problem) = uninstall::settings(named, Folders::from_environment())?;
    if let Some(problem) = problem {
        output::warn(&format!("archives and repositories are not listed, because of this: {problem}"));
    }
    let all = uninstall::run(&config, arguments.dry_run);
    let printed = if arguments.json { all.iter().try_for_each(output::say_json) } else { say_all(&all, &config) };
    output::unless_closed(printed)?;
    Ok(if all.iter().any(|one| one.outcome == RemovalOutcome::Failed) { Exit::Failed } else { Exit::Done })
}

fn say_all(all: &[Removal], config: &Config) -> io::Result<()> {
    let (archives, others): (Vec<&Removal>, Vec<_>) = all.iter().partition(|one| one.kind == "archive");
    if all.iter().all(|one| one.outcome == RemovalOutcome::Left) {
        say("There is nothing to remove that `memcondense init` set up.\n")?;
    }
    for (outcome, style, heading) in [
        (RemovalOutcome::Removed, GOOD, "Removed:"),
        (RemovalOutcome::WouldRemove, STRONG, "Would remove:"),
        (RemovalOutcome::Failed, BAD, "Could not remove:"),
        (RemovalOutcome::Left, STRONG, "Left in place:"),
    ] {
        let group: Vec<_> = others.iter().filter(|one| one.outcome == outcome).collect();
        if !group.is_empty() {
            say(painted(style, heading))?;
            group.iter().try_for_each(|one| say_one(one, config))?;
            say("")?;
        }
    }
    if archives.is_empty() {
        return say("Memory files and their archives are never removed.");
    }
    say("Memory files stay as they are, and so do the archives that hold their older text:")?;
    let paths = archives.iter().filter_map(|one| one.path.as_deref());
    paths.take(MOST_ARCHIVES).try_for_each(|path| output::say_path(2, &short_path(path, config)))?;
    match archives.len().saturating_sub(MOST_ARCHIVES) {
        0 => Ok(()),
        more => say(format_args!("  and {} more; `memcondense uninstall --dry-run --json` lists all", grouped(more))),
    }
}

fn say_one(one: &Removal, config: &Config) -> io::Result<()> {
    let Some(path) = &one.path else { return output::say_indented(&one.detail) };
    output::say_path(2, &short_path(path, config))?;
    output::say_after("    ", inert(&one.detail))
}
