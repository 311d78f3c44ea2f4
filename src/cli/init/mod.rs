//! `memcondense init`.

pub(super) mod ask;
mod hosts;
mod model;
mod preview;
mod service;
mod settings;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::Args;

use super::exit::{Abort, Exit};
use super::output::{self, Voice, short_path};
use crate::config::Config;
use crate::config::folders::Folders;
use crate::ops::setup::git::GitSetup;
use crate::ops::setup::offers::Offer;
use crate::ops::setup::search;
use hosts::Hosts;
use service::UserUnit;
use settings::Settings;

#[derive(Args)]
pub struct Arguments {
    /// Search these folders at any depth, and watch projects made there later. The hosts' own places in the home folder are always searched
    #[arg(value_name = "FOLDER")]
    folders: Vec<PathBuf>,
    /// Do not ask, and so choose no model, and set up no host that --hosts does not name
    #[arg(long, short)]
    yes: bool,
    /// Show what would be done, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Write the configuration, but install and start no unit
    #[arg(long)]
    no_service: bool,
    #[command(flatten)]
    hosts: hosts::Flags,
    /// Print one JSON object for each file and each change under --hosts, and all else to standard error
    #[arg(long)]
    json: bool,
}

/// `named` is the file given with `--config`, which need not exist yet.
pub fn run(arguments: &Arguments, named: Option<&Path>) -> Result<Exit, Abort> {
    let current = match named {
        Some(file) if file.symlink_metadata().is_err() => Config::parse("", None, Folders::from_environment()),
        _ => Config::load(named, Folders::from_environment()),
    }?;
    let voice = Voice { is_aside: arguments.json };
    let file = named.and_then(|named| std::path::absolute(named).ok()).or_else(|| current.folders.config_file());
    let file = file.ok_or_else(|| Abort::Usage("there is no place for a configuration; set HOME".to_owned()))?;

    let mut searched = arguments.folders.iter().map(|folder| existing_folder(folder)).collect::<Result<Vec<_>, _>>()?;
    for folder in searched.iter().filter(|folder| current.watch.iter().any(|watch| watch.excludes(folder))) {
        output::warn(&format!("{} is left out by an `exclude` in the configuration", short_path(folder, &current)));
    }
    searched.extend(search::project_folders(&current));
    let missing = search::missing(&current, &searched)?;
    let may_ask = !arguments.yes && (arguments.dry_run || io::stdin().is_terminal());
    let hosts = Hosts::plan(&arguments.hosts, &current, &file, may_ask, voice)?;
    if missing.is_empty() && current.watch.is_empty() {
        voice.tell("Found no memory files. Name the folders that hold your projects: `memcondense init ~/code`")?;
        return with_no_files(arguments, &hosts, voice);
    }
    preview::say(&Settings::plan(&file, &current, &missing, None)?.config, arguments.json)?;
    if searched.is_empty() {
        voice.tell("\nProjects were not searched. To add theirs, name their folder: `memcondense init ~/code`")?;
    }

    let model = offer_model(arguments, &current, voice)?;
    let settings = Settings::plan(&file, &current, &missing, model.as_ref())?;
    settings.tell_plan(&current, voice)?;
    let (config, variables) = (&settings.config, model.map(|model| model.variables).unwrap_or_default());
    let service = UserUnit::plan(&file, config, variables, !arguments.no_service)?;
    service.tell_plan(voice)?;
    if arguments.dry_run {
        offer_git_setup(config, voice, false)?;
        return end_dry_run(&hosts, voice);
    }
    if !goes_ahead(arguments, settings.will_write() || service.will_install(), &hosts, voice)? {
        return Ok(Exit::Skipped);
    }
    service.save_variables(voice)?;
    settings.write(voice)?;
    let exit = service.install(settings.will_write(), voice)?;
    // Hosts are asked about last, so that answers which a script gives in turn still meet their questions.
    Ok(exit.max(offer_git_setup(config, voice, !arguments.yes)?).max(hosts.set_up()?))
}

/// Hooks need no configuration, so the hosts that were named can still be set up.
fn with_no_files(arguments: &Arguments, hosts: &Hosts, voice: Voice) -> Result<Exit, Abort> {
    match (hosts.are_named(), arguments.dry_run) {
        (false, true) => Ok(Exit::Done),
        (true, true) => end_dry_run(hosts, voice),
        (true, false) if goes_ahead(arguments, false, hosts, voice)? => hosts.set_up(),
        (_, false) => Ok(Exit::Skipped),
    }
}

fn end_dry_run(hosts: &Hosts, voice: Voice) -> Result<Exit, Abort> {
    hosts.show()?;
    voice.tell("\nThis was a dry run: nothing was written.")?;
    Ok(Exit::Done)
}

fn goes_ahead(arguments: &Arguments, will_write: bool, hosts: &Hosts, voice: Voice) -> Result<bool, Abort> {
    if arguments.yes || !(hosts.tell_plan()? || will_write) || is_agreed()? {
        return Ok(true);
    }
    voice.tell("Nothing was written.")?;
    Ok(false)
}

/// Models are not even looked for unless a person is there to answer: a script's `y` was written for another question.
fn offer_model(arguments: &Arguments, config: &Config, voice: Voice) -> io::Result<Option<Offer>> {
    if !config.engines.is_empty() {
        return Ok(None);
    }
    if arguments.yes || arguments.dry_run || !io::stdin().is_terminal() {
        voice.tell(
            "\nThe built-in engine will write the summaries, and nothing leaves this machine. A model keeps more \
            facts: to be offered one, run `memcondense init` in a terminal, without --yes or --dry-run.",
        )?;
        return Ok(None);
    }
    model::choose()
}

/// A repository is shared with others, so only an answer for that repository changes it.
fn offer_git_setup(config: &Config, voice: Voice, may_ask: bool) -> Result<Exit, Abort> {
    let mut exit = Exit::Done;
    for setup in GitSetup::for_watched_files(config) {
        let root = short_path(&setup.repository.root, config);
        voice.tell(format_args!(
            "\nGit tracks memory files in {root}, and branches that were each condensed would conflict."
        ))?;
        if !(may_ask && ask::yes_or_no("Add to its .gitattributes, so that they merge?")? == Some(true)) {
            voice.tell("To have them merge, run `memcondense git-setup` there.")?;
        } else if let Err(error) = setup.apply() {
            output::complain(&error.to_string());
            exit = Exit::Failed;
        } else {
            voice.tell("Done. Commit .gitattributes.")?;
        }
    }
    Ok(exit)
}

fn existing_folder(folder: &Path) -> Result<PathBuf, Abort> {
    let real = folder.canonicalize().ok().filter(|real| real.is_dir());
    real.ok_or_else(|| Abort::Usage(format!("{} is not a folder; name one that holds projects", folder.display())))
}

fn is_agreed() -> Result<bool, Abort> {
    let unanswered = || Abort::Usage("there was no answer, so nothing was written; pass --yes to go ahead".to_owned());
    ask::yes_or_no("\nGo ahead?")?.ok_or_else(unanswered)
}
