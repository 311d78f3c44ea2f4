//! Any program that reads a prompt on standard input and prints a reply.

use std::io;
use std::process::{Output, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use super::call::Request;
use super::fault::Fault;
use super::{claude, fault};
use crate::config::engines::{ModelSettings, Preset};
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
    let line = match settings.preset {
        Some(Preset::Claude) => claude::command_line(settings),
        None => settings.command.iter().map(String::as_str).collect(),
    };
    let (program, arguments) = line.split_first().unwrap_or((&"", &[]));
    let input = format!("{}\n\n{}", request.instructions.trim_end(), without_mentions(&request.input));
    let name = format!("the command {}", quoted(program));
    let output = run(program, arguments, &input).await.map_err(|error| match error.kind() {
        io::ErrorKind::FileTooLarge => {
            Fault::BadInput(format!("{name} printed over 2 MiB and was stopped; it should print the reply alone"))
        }
        _ => Fault::Unavailable(format!("could not run {name} ({error}); give its full path in `command`")),
    })?;
    let printed = decode::lossy(&output.stdout);
    let reply = match settings.preset {
        Some(Preset::Claude) => claude::reply(&printed).transpose()?,
        None => Some(Reply { text: printed.into_owned(), ending: Ending::Normal, input_tokens: 0, output_tokens: 0 }),
    };
    match reply {
        Some(reply) if output.status.success() => Ok(Reply { text: unescaped(&reply.text), ..reply }),
        _ => Err(fault_of(&output, &name)),
    }
}

/// Agents' command lines replace `@path` with that file's contents.
fn without_mentions(text: &str) -> String {
    unescaped(text).replace('@', "\\@")
}

fn unescaped(text: &str) -> String {
    text.replace("\\@", "@")
}

fn fault_of(output: &Output, name: &str) -> Fault {
    let errors = decode::lossy(&output.stderr);
    let said = if errors.trim().is_empty() { decode::lossy(&output.stdout) } else { errors };
    let lines: Vec<&str> = said.lines().filter(|line| !line.trim().is_empty()).collect();
    let last_lines = lines[lines.len().saturating_sub(QUOTED_LINES)..].join(" ");
    if fault::is_overflow(&last_lines) {
        return Fault::Overflow;
    }
    let said = if last_lines.is_empty() { "it printed nothing".to_owned() } else { quoted(&last_lines) };
    Fault::Unavailable(format!("{name} gave no reply ({}; {said}); check that it works by hand", output.status))
}

async fn run(program: &str, arguments: &[&str], input: &str) -> io::Result<Output> {
    let folder = tempfile::Builder::new().prefix("memcondense-").tempdir()?;
    let mut command = Command::new(program);
    command.args(arguments).current_dir(folder.path()).env("PWD", folder.path()).process_group(0);
    for variable in SERVICE_VARIABLES {
        command.env_remove(variable);
    }
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let group = ProcessGroup::of(&child);
    let (Some(mut stdin), Some(stdout), Some(stderr)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    let (mut printed, mut errors, mut status) = (Vec::new(), Vec::new(), None);
    let feed = async move {
        // A program may answer, or fail, without reading it all.
        let _ = stdin.write_all(input.as_bytes()).await;
        Ok(())
    };
    let pipes = async { tokio::try_join!(feed, read_capped(stdout, &mut printed), read_tail(stderr, &mut errors)) };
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
    let status = match status {
        Some(status) => status,
        None => child.wait().await?,
    };
    Ok(Output { status, stdout: printed, stderr: errors })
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
