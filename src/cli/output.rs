//! Printing: JSON lines for scripts, and short text for people, coloured only on a terminal.
//!
//! On a terminal, text is folded to its width. Elsewhere each line stays whole, for `grep`.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::path::Path;

use anstyle::{AnsiColor, Style};

use super::width::{self, columns, folded, folded_command, folded_path, padded};
use crate::config::Config;
use crate::store::state::{Outcome, Report};
use crate::text::display::{grouped, inert};
use crate::text::size::{Measured, Unit};

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const FAINT: Style = Style::new().dimmed();
pub const STRONG: Style = Style::new().bold();

/// As wide as the longest outcome.
const OUTCOME_WIDTH: usize = 16;
/// Of a terminal that does not say.
const USUAL_WIDTH: usize = 80;
const LEAST_WIDTH: usize = 20;

/// The columns of standard output: `usize::MAX` unless it is a terminal. See `width` for ways to fit them.
pub fn width() -> usize {
    width_of(io::stdout())
}

fn width_of(stream: impl AsFd + IsTerminal) -> usize {
    if !stream.is_terminal() {
        return usize::MAX;
    }
    terminal_size::terminal_size_of(stream).map_or(USUAL_WIDTH, |(width, _)| usize::from(width.0).max(LEAST_WIDTH))
}

/// Each line keeps its indent, and a bullet hangs.
fn fitted(text: &str, width: usize) -> String {
    let line = |line: &str| {
        let plain = anstream::adapter::strip_str(line).to_string();
        let words = plain.trim_start();
        let bullet = if words.starts_with(['-', '*', '+']) && words[1..].starts_with(' ') { 2 } else { 0 };
        folded(line, plain.len() - words.len() + bullet, width)
    };
    if text.len() <= width { text.to_owned() } else { Vec::from_iter(text.split('\n').map(line)).join("\n") }
}

/// A command in backticks stays fit to copy. Users' text must have been through `inert`.
pub fn say(text: impl Display) -> io::Result<()> {
    say_whole(fitted(&text.to_string(), width()))
}

/// `text` is folded under its own start, clear of `label`. Users' text must have been through `inert`.
pub fn say_after(label: &str, text: impl Display) -> io::Result<()> {
    say_whole(folded(&format!("{label}{text}"), columns(label), width()))
}

/// For a line whose first column means something, as in a diff.
pub fn say_hanging(line: &str) -> io::Result<()> {
    say_whole(folded(line, 4, width()))
}

pub fn say_indented(text: &str) -> io::Result<()> {
    say_after("  ", inert(text))
}

/// On a line of its own, whole and fit to copy. It must have been through `inert`.
pub fn say_path(indent: usize, path: &str) -> io::Result<()> {
    say_whole(folded_path(path, indent, width()))
}

/// A path and a few words about it: beside it, or else under it. Both must have been through `inert`.
pub fn say_about(path: &str, about: &str) -> io::Result<()> {
    let line = format!("{path}  {about}");
    if columns(&line) <= width() { say_whole(line) } else { say_path(0, path).and_then(|()| say_after("  ", about)) }
}

fn say_whole(text: impl Display) -> io::Result<()> {
    writeln!(anstream::stdout().lock(), "{text}")
}

/// Where prose goes: aside, to standard error, when standard output is taken by data.
#[derive(Clone, Copy)]
pub struct Voice {
    pub is_aside: bool,
}

impl Voice {
    /// As `say`.
    pub fn tell(self, text: impl Display) -> io::Result<()> {
        self.tell_whole(fitted(&text.to_string(), self.width()))
    }

    /// Lines for a file, set apart. A comment that is folded stays a comment.
    pub fn quote(self, text: &str) -> io::Result<()> {
        text.lines().try_for_each(|line| match inert(line) {
            line if line.starts_with("# ") => {
                let lines = folded(&line[2..], 0, self.width() - "    # ".len());
                lines.lines().try_for_each(|line| self.tell_whole(format_args!("    # {line}")))
            }
            line => self.tell_whole(folded(format!("    {line}").trim_end(), 8, self.width())),
        })
    }

    /// A command to be copied, set apart.
    pub fn command(self, command: &str) -> io::Result<()> {
        self.tell_whole(folded_command(&inert(command), "    ", self.width()))
    }

    /// Never folded.
    pub fn tell_whole(self, text: impl Display) -> io::Result<()> {
        if self.is_aside { writeln!(anstream::stderr(), "{text}") } else { say_whole(text) }
    }

    fn width(self) -> usize {
        if self.is_aside { width_of(io::stderr()) } else { width() }
    }
}

/// On standard error, with room left for a short answer on the same line.
pub fn prompt(question: &str) -> io::Result<()> {
    write!(anstream::stderr(), "{} ", fitted(question, width_of(io::stderr()) - " yes".len()))
}

/// A reader that has gone away is no failure of ours.
pub fn unless_closed(printed: io::Result<()>) -> io::Result<()> {
    printed.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

pub fn say_json(value: &impl serde::Serialize) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{}", json_line(value)?)
}

pub fn json_line(value: &impl serde::Serialize) -> io::Result<String> {
    // JSON leaves these controls bare, and a terminal would obey them.
    let escape =
        |c: char| if ('\u{7f}'..='\u{9f}').contains(&c) { format!("\\u{:04x}", c as u32) } else { c.to_string() };
    let json = serde_json::to_string(value)?;
    Ok(if json.contains(char::is_control) { json.chars().map(escape).collect() } else { json })
}

pub fn painted(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn complain(message: &str) {
    let _ = say_aside(&painted(BAD.bold(), "error:"), message);
}

pub fn warn(message: &str) {
    let _ = say_aside(&painted(CAUTION.bold(), "warning:"), message);
}

/// One message on standard error.
pub fn say_aside(label: &str, message: &str) -> io::Result<()> {
    let text = folded(&format!("{label} {}", inert(message)), 2, width_of(io::stderr())) + "\n";
    anstream::stderr().write_all(text.as_bytes())
}

/// One line on a terminal that counts a model's chunks.
pub fn show_progress(done: usize, chunks: usize) {
    let mut stderr = io::stderr();
    let _ = match (stderr.is_terminal(), done < chunks) {
        (true, true) => write!(stderr, "\r\x1b[Ksummarising, part {} of {chunks}", done + 1),
        (true, false) => write!(stderr, "\r\x1b[K"),
        (false, true) if chunks > 1 => writeln!(stderr, "summarising, part {} of {chunks}", done + 1),
        _ => Ok(()),
    };
}

/// From the working folder if it is under that, and otherwise from the home folder.
pub fn short_path(path: &Path, config: &Config) -> String {
    let here = std::env::current_dir().ok().filter(|here| here.parent().is_some());
    let from_here =
        here.and_then(|here| Some(path.strip_prefix(here).ok()?.to_owned())).filter(|rest| rest.file_name().is_some());
    inert(&from_here.or_else(|| config.folders.with_tilde(path)).as_deref().unwrap_or(path).to_string_lossy())
}

/// Nothing is cut: the last column is folded, and a first one that is too wide gets lines of its own.
pub fn say_table<const N: usize>(heads: [&str; N], rows: &[[String; N]]) -> io::Result<()> {
    let heads = heads.map(|head| if head.is_empty() { String::new() } else { painted(FAINT, head) });
    width::table(&[&[heads], rows].concat(), width()).iter().try_for_each(say_whole)
}

pub fn outcome_style(outcome: Outcome) -> Style {
    match outcome {
        _ if outcome.is_success() => GOOD,
        _ if outcome.is_failure() => BAD,
        _ => CAUTION,
    }
}

/// What follows a file's name on the line that reports a change to it.
pub fn sizes(size: Option<Measured>) -> String {
    match size {
        Some(Measured { old, new: Some(new), unit }) => format!("  {} → {}", grouped(old), unit.counted(new)),
        Some(Measured { old, new: None, unit }) => format!("  {}", unit.counted(old)),
        None => String::new(),
    }
}

/// The outcome, the file and its sizes on one line after `prefix`, and the detail under them.
pub fn say_report(prefix: &str, report: &Report, config: &Config) -> io::Result<()> {
    let in_bytes = report.old_bytes.map(|old| Measured { old, new: report.new_bytes, unit: Unit::Bytes });
    // A small file is passed over unread, so its size in any other unit is not known.
    let sizes = sizes(report.size.or(in_bytes.filter(|_| report.outcome != Outcome::WithinBudget)));
    let outcome = painted(outcome_style(report.outcome), report.outcome.name());
    let name = painted(STRONG, short_path(&report.path, config));
    let line = format!("{prefix}{}  {name}{sizes}", padded(&outcome, OUTCOME_WIDTH));
    if columns(&line) <= width() {
        say_whole(line)?;
    } else {
        say(format!("{prefix}{}{sizes}", padded(&outcome, OUTCOME_WIDTH)).trim_end())?;
        say_path(2, &name)?;
    }
    say_indented(&report.detail)
}
