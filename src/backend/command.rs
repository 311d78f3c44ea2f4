//! Any program that reads a prompt on standard input and prints a reply.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use super::call::Request;
use super::fault::Fault;
use super::{claude, codex, fault};
use crate::config::engines::{ModelSettings, Preset};
use crate::config::hook;
use crate::summarise::model::reply::{Ending, Reply, quoted};
use crate::text::decode;

const LONGEST_OUTPUT_BYTES: usize = 2 << 20;
const KEPT_ERROR_BYTES: usize = 16 << 10;
const QUOTED_LINES: usize = 2;
/// How long the pipes may stay open once the program has ended, held by something that left its group.
const DRAIN: Duration = Duration::from_secs(1);
/// They are addressed to the daemon, and a child that used them would speak in its name.
const SERVICE_VARIABLES: &[&str] = &["NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID", "LISTEN_FDS", "LISTEN_PID"];

pub async fn call(settings: &ModelSettings, request: &Request<'_>) -> Result<Reply, Fault> {
    let (program, command) = command_for(settings);
    let input = format!("{}\n\n{}", request.instructions.trim_end(), without_mentions(&request.input));
    let name = format!("the command {}", quoted(program));
    let (mut printed, mut errors) = (Vec::new(), Vec::new());
    let ended = tokio::time::timeout(settings.timeout, run(command, &input, &mut printed, &mut errors)).await;
    let printed = decode::lossy(&printed);
    let reported = || {
        let error = (settings.preset == Some(Preset::Codex)).then(|| codex::last_error(&printed))??;
        Some(fault::of_agent(&name, &error))
    };
    // An agent that was still retrying has said why, and a longer time-out would not help.
    let ended = ended.map_err(|_| reported().unwrap_or_else(|| fault::timed_out(settings.timeout)))?;
    let status = ended.map_err(|error| match error.kind() {
        io::ErrorKind::FileTooLarge => {
            Fault::BadInput(format!("{name} printed over 2 MiB and was stopped; it should print the reply alone"))
        }
        _ => Fault::Unavailable(format!("could not run {name} ({error}); give its full path in `command`")),
    })?;
    let reply = match settings.preset {
        Some(Preset::Claude) => claude::reply(&printed).transpose()?,
        Some(Preset::Codex) => codex::reply(&printed),
        None => Some(Reply { text: printed.to_string(), ending: Ending::Normal, input_tokens: 0, output_tokens: 0 }),
    };
    match reply {
        Some(reply) if status.success() => Ok(Reply { text: unescaped(&reply.text), ..reply }),
        _ => Err(reported().unwrap_or_else(|| fault_of(status, &printed, &decode::lossy(&errors), &name))),
    }
}

/// With the program's name. Beside a preset, the user's `command` says where the program is.
fn command_for(settings: &ModelSettings) -> (&str, Command) {
    let own = settings.command.first().map(String::as_str);
    let program = own.or(settings.preset.map(Preset::program)).unwrap_or_default();
    let mut command = Command::new(program);
    command.args(settings.command.iter().skip(1));
    let model = settings.model.iter().flat_map(|model| ["--model", model]);
    match settings.preset {
        Some(Preset::Claude) => command.args(claude::ARGUMENTS).args(model).envs([claude::FEW_RETRIES]),
        Some(Preset::Codex) => command.args(codex::ARGUMENTS.split(' ')).args(model).arg("-"),
        None => &mut command,
    };
    (program, command)
}

/// Agents' command lines replace `@path` with that file's contents.
fn without_mentions(text: &str) -> String {
    unescaped(text).replace('@', "\\@")
}

fn unescaped(text: &str) -> String {
    text.replace("\\@", "@")
}

fn fault_of(status: ExitStatus, printed: &str, errors: &str, name: &str) -> Fault {
    let said = if errors.trim().is_empty() { printed } else { errors };
    let lines: Vec<&str> = said.lines().filter(|line| !line.trim().is_empty()).collect();
    let last_lines = lines[lines.len().saturating_sub(QUOTED_LINES)..].join(" ");
    if fault::is_overflow(&last_lines) {
        return Fault::Overflow;
    }
    let said = if last_lines.is_empty() { "it printed nothing".to_owned() } else { quoted(&last_lines) };
    Fault::Unavailable(format!("{name} gave no reply ({status}; {said}); check that it works by hand"))
}

async fn run(mut command: Command, input: &str, printed: &mut Vec<u8>, errors: &mut Vec<u8>) -> io::Result<ExitStatus> {
    let folder = tempfile::Builder::new().prefix("memcondense-").tempdir()?;
    command.current_dir(folder.path()).env("PWD", folder.path()).process_group(0);
    // The program may be a host that has our hook, which must not add memory to our own prompt.
    command.envs([hook::SWITCH]);
    for variable in SERVICE_VARIABLES {
        command.env_remove(variable);
    }
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let group = ProcessGroup::of(&child);
    let (Some(mut stdin), Some(stdout), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    let mut status = None;
    let feed = async move {
        // A program may answer, or fail, without reading it all.
        let _ = stdin.write_all(input.as_bytes()).await;
        Ok(())
    };
    let pipes = async { tokio::try_join!(feed, read_capped(stdout, printed), read_tail(stderr, errors)) };
    let exit = async {
        status = Some(child.wait().await?);
        group.kill();
        tokio::time::sleep(DRAIN).await;
        io::Result::Ok(())
    };
    tokio::select! {
        closed = pipes => drop(closed?),
        drained = exit => drained?,
    }
    match status {
        Some(status) => Ok(status),
        None => child.wait().await,
    }
}

async fn read_capped(mut pipe: impl AsyncRead + Unpin, bytes: &mut Vec<u8>) -> io::Result<()> {
    while pipe.read_buf(bytes).await? > 0 {
        if bytes.len() > LONGEST_OUTPUT_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
    }
    Ok(())
}

async fn read_tail(mut pipe: impl AsyncRead + Unpin, bytes: &mut Vec<u8>) -> io::Result<()> {
    while pipe.read_buf(bytes).await? > 0 {
        bytes.drain(..bytes.len().saturating_sub(KEPT_ERROR_BYTES));
    }
    Ok(())
}

/// A command's process group, which ends when this is dropped or when we die, however that happens.
struct ProcessGroup {
    id: Option<Pid>,
    /// A member that waits on a pipe from us and kills the group when it closes. The group does not get the
    /// terminal's Ctrl-C, and no handler of ours could run after SIGKILL.
    keeper: Option<std::process::Child>,
}

impl ProcessGroup {
    fn of(leader: &Child) -> Self {
        use std::os::unix::process::CommandExt;

        let id = leader.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        let keeper = id.and_then(|id| {
            let mut keeper = std::process::Command::new("/bin/sh");
            keeper.args(["-c", "trap '' INT TERM HUP; read line; kill -s KILL 0"]).env_clear();
            keeper.process_group(id.as_raw_nonzero().get());
            keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
        });
        Self { id, keeper }
    }

    fn kill(&self) {
        if let Some(id) = self.id {
            // It fails only if the group has ended already.
            let _ = kill_process_group(id, Signal::KILL);
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
        // Until it is reaped, the keeper also stops the group's number from being given to another.
        if let Some(keeper) = &mut self.keeper {
            let _ = keeper.wait();
        }
    }
}
