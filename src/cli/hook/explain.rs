//! `memcondense hook --explain`.

use std::io;
use std::path::Path;

use crate::cli::output::{self, FAINT, STRONG, painted, say, short_path};
use crate::config::Config;
use crate::config::folders::Folders;
use crate::config::hook::{SWITCH, is_switched_off};
use crate::ops::Context;
use crate::ops::scope::Claim;
use crate::store::hook_log;
use crate::text::display::inert;

const LAST_EVENTS: usize = 10;

pub fn run(host: &str, config_file: Option<&Path>) {
    let folders = Folders::from_environment();
    let config = Config::load(config_file, folders.clone()).map_err(|error| error.to_string());
    if let Err(fault) = config.and_then(|config| say_scope(host, &Context::new(config))) {
        output::complain(&fault);
    }
    let _ = say_events(&folders.state().map(|folder| hook_log::lines(&folder)).unwrap_or_default());
}

fn say_scope(host: &str, context: &Context) -> Result<(), String> {
    let config = &context.config;
    let scope = context.memory_of_project(Path::new("."), config.host_with_hooks(host)?, None);
    let printed = || {
        let root = config.folders.with_tilde(&scope.root).unwrap_or(scope.root.clone());
        output::say_about(&painted(STRONG, inert(&root.to_string_lossy())), "is the project")?;
        for file in &scope.files {
            let claim = match file.claim {
                Claim::Watched => "watched: condensed and searched",
                Claim::Hosts => "the host's own: condensed and searched",
                Claim::KnownName => "not watched: only searched",
            };
            output::say_about(&short_path(&file.named, config), &painted(FAINT, claim))?;
        }
        for (file, why) in &scope.passed_over {
            output::say_about(&short_path(file, config), &painted(FAINT, format_args!("not read: {why}")))?;
        }
        let switched_off = format!("{} is {}, so the hook does nothing.", SWITCH.0, SWITCH.1);
        let remarks = [
            (scope.files.is_empty(), "It has no memory file. `memcondense init` finds files to watch."),
            (!config.hook.condense, "`condense` is off in [hook], so nothing is condensed."),
            (!config.hook.recall, "`recall` is off in [hook], so no notes are added."),
            (is_switched_off(), &switched_off),
        ];
        remarks.iter().filter(|(holds, _)| *holds).try_for_each(|(_, remark)| say(remark))?;
        say("")
    };
    output::unless_closed(printed()).map_err(|error| format!("cannot write the output: {error}"))
}

fn say_events(lines: &[String]) -> io::Result<()> {
    if lines.is_empty() {
        return say("No host has run the hook yet. Check that it is installed there, and trusted.");
    }
    say(painted(STRONG, "Last events, in any project"))?;
    lines[lines.len().saturating_sub(LAST_EVENTS)..].iter().try_for_each(|line| output::say_hanging(&inert(line)))
}
