//! `memcondense git-setup`, and the merge driver that it installs.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::exit::{Abort, Exit};
use super::output::{self, say, short_path};
use crate::config::Config;
use crate::config::rules::{Overrides, real_path};
use crate::memory::branches;
use crate::ops::setup::git::GitSetup;
use crate::store::git::Repository;
use crate::store::{copy, read};
use crate::text::display::inert;

#[derive(Args)]
pub struct Setup {
    /// A repository, or a folder in one
    #[arg(default_value = ".", value_name = "DIR")]
    folder: PathBuf,
    /// Show what would be added, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Merge {
    base: PathBuf,
    /// The result is written here
    ours: PathBuf,
    theirs: PathBuf,
    /// The file's place in the working tree
    name: PathBuf,
}

pub fn set_up(arguments: &Setup, config: &Config) -> Result<Exit, Abort> {
    let folder = real_path(&arguments.folder);
    let planned = match Repository::around(&folder).filter(|_| folder.is_dir()) {
        Some(repository) => GitSetup::plan(repository, &folder, config).map_err(|error| error.to_string()),
        None => Err("it is not a folder of a git repository; name one".to_owned()),
    };
    let setup = planned.map_err(|why| Abort::Failed(format!("cannot set {} up: {why}", folder.display())))?;
    let additions = setup.additions();
    if !arguments.dry_run {
        setup.apply()?;
    }
    if arguments.json {
        let added: Vec<_> =
            additions.iter().map(|(file, lines)| json!({ "path": file.to_string_lossy(), "lines": lines })).collect();
        let path = setup.repository.root.to_string_lossy();
        output::say_json(&json!({ "path": path, "added": added, "warnings": setup.warnings }))?;
        return Ok(Exit::Done);
    }
    for (file, lines) in &additions {
        say(format_args!("{} to {}:", if arguments.dry_run { "To add" } else { "Added" }, short_path(file, config)))?;
        lines.iter().try_for_each(|line| output::Voice { is_aside: false }.quote(&inert(line)))?;
    }
    say(match (additions.is_empty(), arguments.dry_run) {
        (true, _) => "This clone is set up already.",
        (false, true) => "This was a dry run: nothing was written.",
        (false, false) => "Commit .gitattributes. Run this again in each clone, and after adding a memory file.",
    })?;
    setup.warnings.iter().for_each(|warning| output::warn(warning));
    Ok(Exit::Done)
}

pub fn merge(arguments: &Merge, config: &Config) -> Result<Exit, Abort> {
    let read = |path: &PathBuf| {
        read::read(path, usize::MAX).map_err(|why| Abort::Failed(format!("cannot merge {}: {why}", path.display())))
    };
    let (base, ours, theirs) = (read(&arguments.base)?, read(&arguments.ours)?, read(&arguments.theirs)?);
    let merged =
        branches::merge(&base, &ours, &theirs, &config.rules_for(&arguments.name, &Overrides::default())?.hints());
    copy::write(&arguments.ours, [merged.as_slice()].into_iter())?;
    Ok(Exit::Done)
}
