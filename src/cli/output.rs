//! Printing: JSON lines for scripts, and short text for people, coloured only on a terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::config::Config;
use crate::store::state::{Outcome, Report};
use crate::text::display::{grouped, inert};

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const FAINT: Style = Style::new().dimmed();
pub const STRONG: Style = Style::new().bold();

/// As wide as the longest outcome.
const OUTCOME_WIDTH: usize = 16;
const TEXT_WIDTH: usize = 100;

/// Users' text in `line` must have been through `inert`.
pub fn say(line: impl Display) -> io::Result<()> {
    writeln!(anstream::stdout().lock(), "{line}")
}

/// Where prose goes: aside, to standard error, when standard output is taken by data.
#[derive(Clone, Copy)]
pub struct Voice {
    pub is_aside: bool,
}

impl Voice {
    /// Users' text must have been through `inert`.
    pub fn tell(self, line: impl Display) -> io::Result<()> {
        if self.is_aside { writeln!(anstream::stderr(), "{line}") } else { say(line) }
    }

    pub fn quote(self, text: &str) -> io::Result<()> {
        text.lines().try_for_each(|line| self.tell(format!("    {}", inert(line)).trim_end()))
    }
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
    let _ = writeln!(anstream::stderr(), "{} {}", painted(BAD.bold(), "error:"), inert(message));
}

pub fn warn(message: &str) {
    let _ = writeln!(anstream::stderr(), "{} {}", painted(CAUTION.bold(), "warning:"), inert(message));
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
    let from_home = || Some(Path::new("~").join(path.strip_prefix(config.folders.home.as_ref()?).ok()?));
    inert(&from_here.or_else(from_home).as_deref().unwrap_or(path).to_string_lossy())
}

/// Each column but the last is as wide as its widest cell, whatever its colours.
pub fn say_table<const N: usize>(heads: [&str; N], rows: &[[String; N]]) -> io::Result<()> {
    let shown = |cell: &str| anstream::adapter::strip_str(cell).map(UnicodeWidthStr::width).sum::<usize>();
    let widths: Vec<_> =
        (0..N).map(|at| rows.iter().map(|row| shown(&row[at])).fold(heads[at].len(), usize::max)).collect();
    let line = |row: &[String; N]| {
        let spaces = |at: usize| " ".repeat(if at + 1 < N { widths[at] - shown(&row[at]) } else { 0 });
        Vec::from_iter((0..N).map(|at| row[at].clone() + &spaces(at))).join("  ")
    };
    say(painted(FAINT, line(&heads.map(str::to_owned))))?;
    rows.iter().try_for_each(|row| say(line(row)))
}

pub fn outcome_style(outcome: Outcome) -> Style {
    match outcome {
        _ if outcome.is_success() => GOOD,
        _ if outcome.is_failure() => BAD,
        _ => CAUTION,
    }
}

/// Indented, and folded at spaces on a terminal. Elsewhere it stays one line, for `grep`.
pub fn say_indented(text: &str) -> io::Result<()> {
    let width = if io::stdout().is_terminal() { TEXT_WIDTH } else { usize::MAX };
    let mut line = String::from(" ");
    for word in inert(text).split(' ') {
        if line.len() > 1 && line.width() + word.width() >= width {
            say(std::mem::replace(&mut line, String::from(" ")))?;
        }
        line = line + " " + word;
    }
    say(line)
}

/// The outcome, the file and its sizes on one line after `prefix`, and the detail under them.
pub fn say_report(prefix: &str, report: &Report, config: &Config) -> io::Result<()> {
    let sizes = match (report.old_bytes, report.new_bytes) {
        (Some(old), Some(new)) => format!("  {} → {} bytes", grouped(old), grouped(new)),
        (Some(old), None) => format!("  {} bytes", grouped(old)),
        _ => String::new(),
    };
    let outcome = painted(outcome_style(report.outcome), format!("{:OUTCOME_WIDTH$}", report.outcome.name()));
    say(format_args!("{prefix}{outcome}  {}{sizes}", painted(STRONG, short_path(&report.path, config))))?;
    say_indented(&report.detail)
}
