//! The command line, one file a command. This is the only code that prints.

mod condense;
mod daemon;
mod engine;
mod git;
mod init;
mod log;
mod manual;
mod mcp;
mod output;
mod plan;
mod recall;
mod status;
mod transcript;
mod undo;

use std::io;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::config::folders::Folders;
use crate::config::rules::Overrides;
use crate::config::{Config, ConfigError};
use crate::report::Outcome;
use crate::text::display::inert;
use crate::text::size::Size;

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
    /// Find your agents' memory files, write a configuration and start the service
    Init(init::Arguments),
    /// Watch the configured files and condense them, in the foreground
    Daemon,
    /// Bring files within their budgets, moving what leaves to an archive
    Condense(condense::Arguments),
    /// Show what a pass would keep and move, and the room it has; write nothing
    Plan(plan::Arguments),
    /// Take back the last pass, keeping what was written since
    Undo(undo::Arguments),
    /// Show each watched file against its budget, what its host would cut, and why it waits
    Status(status::Arguments),
    /// Search memory files and their archives
    Recall(recall::Arguments),
    /// Serve recall and status to an agent, over standard input and output
    Mcp(mcp::Arguments),
    /// Show past passes, newest last
    Log(log::Arguments),
    /// Set a git repository up so that condensed branches merge
    GitSetup(git::Setup),
    /// The merge driver that `git-setup` installs
    #[command(hide = true)]
    GitMerge(git::Merge),
    /// Check a model
    #[command(subcommand)]
    Engine(engine::Action),
    /// Shrink a conversation's history: trim, empty, and only then summarise
    Transcript(transcript::Arguments),
    /// Print shell completions
    Completions(manual::Completions),
    /// Print the manual page
    Man(manual::Man),
}

/// The flags that override a file's settings.
#[derive(Args)]
struct RuleFlags {
    /// The size to fit: 25000, 32KiB, "20000 chars" or "8000 tokens" [default: the host's]
    #[arg(long, value_name = "SIZE")]
    budget: Option<Size>,
    /// The number of lines to fit
    #[arg(long, value_name = "N")]
    max_lines: Option<NonZeroU32>,
    /// The most entries to keep word for word [default: 12]
    #[arg(long, value_name = "N")]
    keep: Option<usize>,
    /// The host whose rules apply [default: chosen by path]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// "builtin", or a name under [engines] in the configuration
    #[arg(long, value_name = "NAME")]
    engine: Option<String>,
}

impl From<RuleFlags> for Overrides {
    fn from(RuleFlags { budget, max_lines, keep, profile, engine }: RuleFlags) -> Self {
        Self { budget, max_lines, keep, profile, engine }
    }
}

/// In rising rank: of several files, the highest decides the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Done,
    Skipped,
    Failed,
}

impl From<Outcome> for Exit {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            _ if outcome.is_success() => Self::Done,
            _ if outcome.is_failure() => Self::Failed,
            _ => Self::Skipped,
        }
    }
}

/// Ends a command early. Each message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Daemon(#[from] crate::daemon::Fatal),
    #[error(transparent)]
    Write(#[from] crate::store::WriteError),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl Error {
    /// The configuration was checked when it was read, so a name that it lacks came from a flag.
    fn bad_flag(error: ConfigError) -> Self {
        Self::Usage(error.to_string())
    }
}

/// Runs the `memcondense` command with this process's arguments.
pub fn run() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| with_inert_arguments(error).exit());
    let code = match dispatch(cli) {
        Ok(Exit::Done) => 0,
        Ok(Exit::Failed) => 1,
        Ok(Exit::Skipped) => 3,
        Err(Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => 0,
        Err(error) => {
            output::complain(&error.to_string());
            match error {
                Error::Usage(_) => 2,
                Error::Config(_) => 78,
                _ => 1,
            }
        }
    };
    ExitCode::from(code)
}

/// clap quotes arguments as they are, in several places, so it is given harmless ones to find the same fault in.
fn with_inert_arguments(error: clap::Error) -> clap::Error {
    let arguments = std::env::args_os().map(|argument| inert(&argument.to_string_lossy()));
    let again = Cli::try_parse_from(arguments).err().filter(|again| again.kind() == error.kind());
    again.unwrap_or_else(|| clap::Error::new(error.kind()).with_cmd(&Cli::command()))
}

fn dispatch(cli: Cli) -> Result<Exit, Error> {
    if !matches!(cli.command, Command::Daemon) {
        output::show_warnings();
    }
    let config = || Config::load(cli.config.as_deref(), Folders::from_environment());
    match cli.command {
        Command::Init(arguments) => {
            init::run(&arguments, cli.config.as_deref(), init::current_config(cli.config.as_deref())?)
        }
        Command::Daemon => daemon::run(config()?),
        Command::Condense(arguments) => condense::run(arguments, &config()?),
        Command::Plan(arguments) => plan::run(arguments, &config()?),
        Command::Undo(arguments) => undo::run(&arguments, &config()?),
        Command::Status(arguments) => status::run(&arguments, &config()?),
        Command::Engine(action) => engine::run(action, &config()?),
        Command::Transcript(arguments) => transcript::run(&arguments, &config()?),
        Command::Recall(arguments) => recall::run(&arguments, &config()?),
        Command::Mcp(arguments) => mcp::run(&arguments, &config()?),
        Command::Log(arguments) => log::run(&arguments, &config()?),
        Command::GitSetup(arguments) => git::set_up(&arguments, &config()?),
        Command::GitMerge(arguments) => git::merge(&arguments, &config()?),
        Command::Completions(arguments) => manual::completions(&arguments),
        Command::Man(arguments) => manual::man(&arguments),
    }
}
