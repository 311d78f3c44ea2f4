//! The command line, one file a command. This is the only code that prints.

mod condense;
mod diff;
mod engine;
mod events;
mod exit;
#[cfg(feature = "fitting")]
mod fitting;
mod flags;
mod forget;
mod git;
mod hook;
mod init;
mod log;
mod manual;
mod mcp;
mod output;
mod plan;
mod recall;
mod restore;
mod show;
mod status;
mod transcript;
mod undo;
mod uninstall;
mod usage;
mod width;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::config::Config;
use crate::config::folders::Folders;
use crate::ops::Context;
use crate::text::display::inert;
use exit::{Abort, Exit};

/// Keeps AI agents' memory files within budget, and loses nothing
#[derive(Parser)]
#[command(name = "memcondense", version, max_term_width = 100)]
struct Cli {
    /// Use this configuration file, not ~/.config/memcondense/config.toml
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Find your agents' memory files, start the service, and offer each host the hooks and MCP server
    Init(init::Arguments),
    /// Take away the service, hooks and MCP servers that `init` set up; memory files and archives stay
    Uninstall(uninstall::Arguments),
    /// Watch the configured files and condense them, in the foreground
    Daemon,
    /// Shrink files now, even those that fit, moving what leaves to an archive
    Condense(condense::Arguments),
    /// Show what a pass would keep and move, and the room it has; write nothing
    Plan(plan::Arguments),
    /// Show what a pass moved, added and dropped
    Diff(diff::Arguments),
    /// Take back the last pass, keeping what was written since
    Undo(undo::Arguments),
    /// Show each watched file against its budget, what its host would cut, and why it waits
    Status(status::Arguments),
    /// Search memory files and their archives
    Recall(recall::Arguments),
    /// Print one whole entry, from a file or its archive
    Show(show::Arguments),
    /// Put an archived entry back in its file, marked to keep
    Restore(restore::Arguments),
    /// Remove text for good from a file, its archive and every other copy kept of it
    Forget(forget::Arguments),
    /// Serve recall, show and status to an agent, over standard input and output
    Mcp(mcp::Arguments),
    /// Answer an agent's hook: condense when a conversation starts, and recall on each request
    Hook(hook::Arguments),
    /// Show past passes, newest last
    Log(log::Arguments),
    /// Set a git repository up so that condensed branches merge
    GitSetup(git::Setup),
    /// The merge driver that `git-setup` installs
    #[command(hide = true)]
    GitMerge(git::Merge),
    /// Check a model, or have it embed memory for searches by meaning
    #[command(subcommand)]
    Engine(engine::Action),
    /// Shrink a conversation's history: trim, empty, and only then summarise
    Transcript(transcript::Arguments),
    /// Print shell completions
    Completions {
        /// The shell to print them for
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    Man {
        /// Write a page for every command into this folder, instead of printing the main one
        #[arg(long, value_name = "FOLDER")]
        out: Option<PathBuf>,
    },
}

/// Runs the `memcondense` command with this process's arguments.
pub fn run() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && names_the_hook() => {
            hook::refuse(&error);
            return ExitCode::SUCCESS;
        }
        Err(error) => return usage::say(&with_inert_arguments(error)),
    };
    #[cfg(feature = "fitting")]
    let dispatch = |cli| fitting::around(|| dispatch(cli))?;
    let code = match dispatch(cli) {
        Ok(Exit::Done) => 0,
        Ok(Exit::Failed) => 1,
        Ok(Exit::Skipped) => 3,
        Err(Abort::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => 0,
        Err(error) => {
            output::complain(&error.to_string());
            match error {
                Abort::Usage(_) => 2,
                Abort::Config(_) => 78,
                Abort::Daemon(fatal) if fatal.forbids_restart() => 78,
                _ => 1,
            }
        }
    };
    ExitCode::from(code)
}

/// Among arguments that do not parse, the first name of a command is taken for the command.
fn names_the_hook() -> bool {
    let is_command = |word: &std::ffi::OsString| word.to_str().is_some_and(Command::has_subcommand);
    std::env::args_os().skip(1).find(is_command).is_some_and(|command| command == "hook")
}

/// clap quotes arguments as they are, in several places, so it is given harmless ones to find the same fault in.
fn with_inert_arguments(error: clap::Error) -> clap::Error {
    let arguments = std::env::args_os().map(|argument| inert(&argument.to_string_lossy()));
    let again = Cli::try_parse_from(arguments).err().filter(|again| again.kind() == error.kind());
    again.unwrap_or_else(|| clap::Error::new(error.kind()).with_cmd(&Cli::command()))
}

fn dispatch(cli: Cli) -> Result<Exit, Abort> {
    match cli.command {
        Command::Daemon => events::show_log(),
        _ => events::show_warnings(),
    }
    let config = || Config::load(cli.config.as_deref(), Folders::from_environment());
    let context = || config().map(|config| Context { progress: output::show_progress, ..Context::new(config) });
    match cli.command {
        Command::Init(arguments) => init::run(&arguments, cli.config.as_deref()),
        Command::Uninstall(arguments) => uninstall::run(&arguments, cli.config.as_deref()),
        Command::Daemon => Ok(crate::daemon::run(config()?).map(|()| Exit::Done)?),
        Command::Condense(arguments) => condense::run(arguments, &context()?),
        Command::Plan(arguments) => plan::run(arguments, &context()?),
        Command::Diff(arguments) => diff::run(&arguments, &context()?),
        Command::Undo(arguments) => undo::run(&arguments, &context()?),
        Command::Status(arguments) => status::run(&arguments, &context()?),
        Command::Engine(action) => engine::run(action, &context()?),
        Command::Transcript(arguments) => transcript::run(&arguments, &context()?),
        Command::Recall(arguments) => recall::run(&arguments, &context()?),
        Command::Show(arguments) => show::run(&arguments, &context()?),
        Command::Restore(arguments) => restore::run(arguments, &context()?),
        Command::Forget(arguments) => forget::run(&arguments, &context()?),
        Command::Mcp(arguments) => mcp::run(&arguments, &context()?),
        Command::Hook(arguments) => {
            hook::run(arguments, cli.config);
            Ok(Exit::Done)
        }
        Command::Log(arguments) => log::run(&arguments, &context()?),
        Command::GitSetup(arguments) => git::set_up(&arguments, &config()?),
        Command::GitMerge(arguments) => git::merge(&arguments, &config()?),
        Command::Completions { shell } => manual::completions(shell, Cli::command()),
        Command::Man { out } => manual::man(out.as_deref(), Cli::command()),
    }
}
