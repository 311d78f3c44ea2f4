//! `memcondense hook`. Whatever happens it ends soon, with status 0, having printed one reply or nothing.

mod explain;

use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{env, thread};

use clap::Args;
use serde_json::json;

use super::output;
use crate::config::Config;
use crate::config::folders::Folders;
use crate::config::hook::is_switched_off;
use crate::ops::Context;
use crate::ops::hook::Hook;
use crate::ops::hook::event::{self, Event, Happening};
use crate::store::hook_log;
use crate::text::display::{clipped, inert};

const DEADLINE: Duration = Duration::from_secs(5);
/// The log may be on the very disk that made the hook late.
const LOG_DEADLINE: Duration = Duration::from_millis(500);
/// The worker may index for long, but the host waits only a moment for that.
const INDEXING: Duration = Duration::from_secs(60);
const INDEXING_WAIT: Duration = Duration::from_millis(200);
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;
const LONGEST_LOGGED: usize = 600;

#[derive(Args, Clone)]
pub struct Arguments {
    /// The host that sends the event: claude-code, codex or gemini
    host: String,
    /// Read no event; show which files the hook uses in this folder, and what it did last
    #[arg(long)]
    explain: bool,
    /// Do the work of a conversation's start here, with no deadline
    #[arg(long, hide = true)]
    worker: bool,
}

/// How far an event has got, for the log.
#[derive(Default)]
struct Progress {
    host: String,
    /// The event's name and folder.
    about: OnceLock<String>,
    worker_started: OnceLock<()>,
}

impl Progress {
    fn log(&self, said: &str) {
        let Some(state_folder) = Folders::from_environment().state() else { return };
        let about = self.about.get().map_or("", String::as_str);
        let [host, about, said] = [&self.host, about, said].map(|part| clipped(&inert(part), LONGEST_LOGGED));
        let line = format!("{:.0} {}: {said}", jiff::Timestamp::now(), [host, about].join(" ").trim_end());
        let _ = within(LOG_DEADLINE, move || hook_log::add(&state_folder, &line));
    }
}

pub fn run(arguments: Arguments, config_file: Option<PathBuf>) {
    if arguments.explain {
        return explain::run(&arguments.host, config_file.as_deref());
    }
    let (host, deadline) = (arguments.host.clone(), if arguments.worker { Duration::MAX } else { DEADLINE });
    supervise(host, deadline, move |progress| answer(&arguments, config_file.as_deref(), progress));
}

/// For arguments that could not be parsed. To a host, the usual status of 2 means "block this request".
pub fn refuse(error: &clap::Error) {
    let message = error.to_string();
    let fault = Vec::from_iter(message.lines().take_while(|line| !line.is_empty()).map(str::trim));
    let fault = format!("{}; the command is `memcondense hook HOST`", fault.join(" ").trim_start_matches("error: "));
    supervise("hook".to_owned(), DEADLINE, |_| {
        if !io::stdin().is_terminal() {
            let _ = event::receive(io::stdin());
        }
        Err(fault)
    });
}

/// `work` logs what it did, or returns why it could not.
fn supervise(host: String, deadline: Duration, work: impl FnOnce(&Progress) -> Result<(), String> + Send + 'static) {
    let progress = Arc::new(Progress { host, ..Progress::default() });
    let shared = progress.clone();
    let fault = match within(deadline, move || work(&shared)) {
        Ok(Ok(())) => return,
        Ok(Err(fault)) => fault,
        Err(RecvTimeoutError::Disconnected) => "an internal error stopped it; please report this".to_owned(),
        Err(_) if progress.worker_started.get().is_some() => return progress.log("still at work, in the background"),
        Err(_) if progress.about.get().is_some() => format!("it gave up after {} seconds", deadline.as_secs()),
        Err(_) => "no event came in time; a host sends one on standard input. Try --explain".to_owned(),
    };
    output::warn(&format!("memcondense's hook did nothing: {fault}"));
    progress.log(&format!("did nothing: {fault}"));
}

/// Work that is late dies with the process, so it must never be a commit.
fn within<T: Send + 'static>(
    deadline: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, RecvTimeoutError> {
    let (sender, result) = mpsc::channel();
    let _ = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || sender.send(work()).is_ok());
    result.recv_timeout(deadline)
}

fn answer(arguments: &Arguments, config_file: Option<&Path>, progress: &Progress) -> Result<(), String> {
    let received = event::receive(io::stdin());
    if is_switched_off() {
        return Ok(());
    }
    let received = received?;
    let event = Event::of(&received)?;
    let folder = event.folder.as_deref().unwrap_or(Path::new("."));
    progress.about.get_or_init(|| format!("{} in {}", event.name, folder.display()));
    let context = Context::new(Config::load(config_file, Folders::from_environment()).map_err(|e| e.to_string())?);
    let host = context.config.host_with_hooks(&arguments.host)?;
    let hook = Hook::new(&context, host, &event);
    match &event.happening {
        Happening::Start { .. } if arguments.worker => {
            progress.log(&hook.condense());
            let _ = writeln!(io::stdout());
            hook.index(Instant::now() + INDEXING);
        }
        Happening::Start { keeps_history } => {
            if !keeps_history {
                hook.forget_notes();
            }
            hand_to_worker(&received, progress).map_err(|error| format!("its worker failed: {error}"))?;
        }
        Happening::Request(request) => progress.log(&hook.add_notes(request, |notes| {
            let reply = json!({ "hookSpecificOutput": { "hookEventName": event.name, "additionalContext": notes } });
            output::say_json(&reply).and_then(|()| io::stdout().flush())
        })),
        Happening::Compaction => {
            hook.forget_notes();
            progress.log("notes may be added again");
        }
        Happening::Other => progress.log("there is nothing to do for this event"),
    }
    Ok(())
}

/// Passes run in a process group of their own, which neither our deadline nor the host's cuts short. The worker prints
/// an empty line when they are done.
fn hand_to_worker(event: &[u8], progress: &Progress) -> io::Result<()> {
    let mut command = Command::new(env::current_exe()?);
    command.args(env::args_os().skip(1).filter(|argument| argument != "--")).arg("--worker").process_group(0);
    let mut worker = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    progress.worker_started.get_or_init(|| ());
    worker.stdin.take().map(|mut input| input.write_all(event)).transpose()?;
    worker.stdout.as_mut().map(|output| output.read(&mut [0])).transpose()?;
    match within(INDEXING_WAIT, move || worker.wait()) {
        Ok(Ok(status)) if !status.success() => Err(io::Error::other(status.to_string())),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_ends_only_the_work() {
        assert_eq!(within(Duration::MAX, || "".chars().next().unwrap()), Err(RecvTimeoutError::Disconnected));
    }
}
