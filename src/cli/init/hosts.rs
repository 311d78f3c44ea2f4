//! Offering the hooks and the MCP server to each host.

use std::io;
use std::path::Path;

use clap::Args;

use super::ask;
use crate::cli::exit::{Abort, Exit};
use crate::cli::output::{self, STRONG, Voice, painted};
use crate::config::Config;
use crate::config::hosts::Host;
use crate::ops::setup::hosts::Program;
use crate::ops::setup::hosts::install::{Installer, Step, StepOutcome};
use crate::ops::setup::hosts::parts::Kind;
use crate::text::display::inert;

const EXPLANATION: &str = "\nHooks condense an agent's memory when a conversation starts, and add archived facts to the \
    requests that they bear on. The MCP server lets the agent search its memory itself. `memcondense uninstall` takes \
    both out again.";

#[derive(Args)]
pub struct Flags {
    /// Add the hooks and the MCP server to these hosts: all (that are found), none, or any of claude-code, codex, gemini, openclaw and hermes, with commas [default: ask for each, in a terminal]
    #[arg(long, value_name = "HOSTS", value_delimiter = ',')]
    hosts: Vec<String>,
    /// Add no hooks to a host
    #[arg(long)]
    no_hooks: bool,
    /// Add no MCP server to a host
    #[arg(long)]
    no_mcp: bool,
}

pub struct Hosts<'a> {
    installer: Installer<'a>,
    kinds: Vec<Kind>,
    /// Each with what goes ahead without a question of its own. In the others, what `init` added before is kept true.
    settled: Vec<(&'a Host, Vec<Kind>)>,
    /// Those that are found, when `--hosts` has not settled it.
    offered: Vec<&'a Host>,
    may_ask: bool,
    /// Scripts that do not pass `--hosts` expect each object to be a memory file's.
    as_json: bool,
    voice: Voice,
}

impl<'a> Hosts<'a> {
    pub fn plan(flags: &Flags, config: &'a Config, file: &Path, may_ask: bool, voice: Voice) -> Result<Self, Abort> {
        let names = Vec::from_iter(config.hosts().iter().map(|host| host.name.as_str()));
        let is_known = |name: &str| names.contains(&name) || ["all", "none"].contains(&name) && flags.hosts.len() == 1;
        if let Some(name) = flags.hosts.iter().find(|name| !is_known(name)) {
            let names = names.join(", ");
            return Err(Abort::Usage(format!("--hosts cannot take {name:?}; give all, none, or some of {names}")));
        }
        let is_named = |name: &str| flags.hosts.iter().any(|named| named == name);
        let left_out = [(Kind::Hooks, flags.no_hooks), (Kind::Mcp, flags.no_mcp)];
        let kinds = Vec::from_iter(left_out.into_iter().filter(|(_, is_out)| !is_out).map(|(kind, _)| kind));
        let settled = config.hosts().iter().filter(|_| !is_named("none")).map(|host| {
            let is_wanted = is_named(&host.name) || is_named("all") && host.folder.is_dir();
            (host, if is_wanted { kinds.clone() } else { Vec::new() })
        });
        let offered = config.hosts().iter().filter(|host| flags.hosts.is_empty() && host.folder.is_dir());
        let is_usual = config.folders.config_file().is_some_and(|usual| usual == file);
        let program = Program { binary: super::service::binary()?, config_file: (!is_usual).then(|| file.to_owned()) };
        Ok(Self {
            installer: Installer { config, program },
            settled: settled.collect(),
            offered: offered.collect(),
            kinds,
            may_ask,
            as_json: voice.is_aside && !flags.hosts.is_empty(),
            voice,
        })
    }

    pub fn are_named(&self) -> bool {
        self.settled.iter().any(|(_, kinds)| !kinds.is_empty())
    }

    /// Whether anything would be written.
    pub fn tell_plan(&self) -> io::Result<bool> {
        let mut will_write = false;
        for (host, kinds) in &self.settled {
            let steps = self.installer.run(host, kinds, true).into_iter();
            let steps =
                Vec::from_iter(steps.filter(|it| matches!(it.outcome, StepOutcome::WouldAdd | StepOutcome::WouldMend)));
            will_write |= !steps.is_empty();
            tell(host, &steps, self.voice)?;
        }
        Ok(will_write)
    }

    /// For a dry run.
    pub fn show(&self) -> io::Result<()> {
        self.run_settled(true)?;
        let offers = self.offers();
        if self.may_ask && !offers.is_empty() {
            self.voice.tell(EXPLANATION)?;
            offers.iter().try_for_each(|(host, steps)| tell(host, steps, self.voice))?;
            return self.voice.tell("\nIn a terminal, you are asked for each host. Elsewhere, pass `--hosts all`.");
        }
        self.tell_of(&offers)
    }

    pub fn set_up(&self) -> Result<Exit, Abort> {
        let (mut exit, offers) = (self.run_settled(false)?, self.offers());
        if !self.may_ask || offers.is_empty() {
            return Ok(self.tell_of(&offers).map(|()| exit)?);
        }
        // What is agreed to must be seen with the question.
        let aside = Voice { is_aside: true };
        aside.tell(EXPLANATION)?;
        for (host, steps) in &offers {
            tell(host, steps, aside)?;
            let can_add = steps.iter().any(|step| step.outcome == StepOutcome::WouldAdd);
            if can_add && ask::yes_or_no(&format!("Set up {}?", host.title))? == Some(true) {
                let mut steps = self.installer.run(host, &self.kinds, false);
                steps.retain(|step| !matches!(step.outcome, StepOutcome::ByHand | StepOutcome::Present));
                exit = exit.max(self.report(host, &steps)?);
            }
        }
        Ok(exit)
    }

    fn run_settled(&self, dry_run: bool) -> io::Result<Exit> {
        self.settled.iter().try_fold(Exit::Done, |exit, (host, kinds)| {
            let reported = self.report(host, &self.installer.run(host, kinds, dry_run))?;
            // A run that asked nothing of this host ends as it always has.
            Ok(if kinds.is_empty() && reported == Exit::Skipped { exit } else { exit.max(reported) })
        })
    }

    /// The hosts that lack something, each with what.
    fn offers(&self) -> Vec<(&Host, Vec<Step>)> {
        let lacking = |host: &Host| {
            let steps = self.installer.run(host, &self.kinds, true).into_iter();
            Vec::from_iter(steps.filter(|step| matches!(step.outcome, StepOutcome::WouldAdd | StepOutcome::ByHand)))
        };
        self.offered.iter().map(|host| (*host, lacking(host))).filter(|(_, steps)| !steps.is_empty()).collect()
    }

    fn tell_of(&self, offers: &[(&Host, Vec<Step>)]) -> io::Result<()> {
        if offers.is_empty() {
            return Ok(());
        }
        let titles = Vec::from_iter(offers.iter().map(|(host, _)| host.title.as_str())).join(", ");
        self.voice.tell(format_args!(
            "\nHooks or the MCP server would bring archived facts back to {titles}. To add them, run `memcondense init` \
            in a terminal, or with `--hosts all`."
        ))
    }

    fn report(&self, host: &Host, steps: &[Step]) -> io::Result<Exit> {
        tell(host, steps, self.voice)?;
        for to_do in steps.iter().filter_map(|step| step.to_do) {
            self.voice.tell(format_args!("  - {to_do}"))?;
        }
        steps.iter().filter(|_| self.as_json).try_for_each(output::say_json)?;
        let exit = |step: &Step| match step.outcome {
            StepOutcome::Failed => Exit::Failed,
            StepOutcome::ByHand => Exit::Skipped,
            _ => Exit::Done,
        };
        Ok(steps.iter().map(exit).max().unwrap_or(Exit::Done))
    }
}

fn tell(host: &Host, steps: &[Step], voice: Voice) -> io::Result<()> {
    if !steps.is_empty() {
        voice.tell(format_args!("\n{}", painted(STRONG, &host.title)))?;
    }
    for step in steps {
        voice.tell(format_args!("  {}", inert(&step.detail)))?;
        // A line that was folded could not be copied.
        for line in step.text.iter().filter(|_| step.outcome == StepOutcome::ByHand).flat_map(|text| text.lines()) {
            voice.tell_whole(format!("    {}", inert(line)).trim_end())?;
        }
    }
    Ok(())
}
