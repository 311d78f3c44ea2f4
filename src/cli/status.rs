//! `memcondense status`.

use std::io;
use std::path::PathBuf;

use clap::Args;
use jiff::tz::TimeZone;

use super::exit::{Abort, Exit};
use super::output::{self, BAD, CAUTION, FAINT, GOOD, painted, say, say_indented, short_path};
use crate::config::Config;
use crate::ops::Context;
use crate::ops::discover;
use crate::ops::status::{FileStatus, Fill, Wait};
use crate::store::daemon_lock::{self, Running};
use crate::text::display::{grouped, inert};

const BAR_CELLS: usize = 10;
/// Of each list, unless files are named.
const MOST_LISTED: usize = 5;

#[derive(Args)]
pub struct Arguments {
    /// Only these files, watched or not, with every list in full
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print one JSON object for each file
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<Exit, Abort> {
    let config = &context.config;
    let (files, most_listed) = if arguments.files.is_empty() {
        (watched_files(config), MOST_LISTED)
    } else {
        (arguments.files.clone(), usize::MAX)
    };
    let files = context.status(&files)?;
    if arguments.json {
        files.iter().try_for_each(output::say_json)?;
        return Ok(Exit::Done);
    }
    say_daemon(daemon_lock::running(&config.state_folder))?;
    match (files.is_empty(), config.watch.is_empty()) {
        (true, true) => say("No files are watched. `memcondense init` finds them.")?,
        (true, false) => say("No file matches the [[watch]] paths yet.")?,
        (false, _) => {
            say("")?;
            let rows: Vec<_> = files.iter().map(|file| row(file, config)).collect();
            output::say_table(["FILE", "FILL", "SIZE", "LAST PASS", "WAITS UNTIL"], &rows)?;
            files.iter().try_for_each(|file| say_notes(file, config, most_listed))?;
        }
    }
    Ok(Exit::Done)
}

/// Warns of what was passed over.
pub fn watched_files(config: &Config) -> Vec<PathBuf> {
    let survey = discover::survey(config);
    for (path, why) in &survey.passed_over {
        output::warn(&format!("{} is not watched: {why}", short_path(path, config)));
    }
    survey.unmatched.iter().for_each(|sentence| output::warn(sentence));
    survey.into_names()
}

fn say_daemon(running: Option<Running>) -> io::Result<()> {
    match running {
        Some(Running { pid }) => {
            let pid = pid.map(|pid| format!(" (pid {pid})")).unwrap_or_default();
            say(format_args!("The daemon is {}{pid}.", painted(GOOD, "running")))
        }
        None => say(format_args!(
            "The daemon is {}. Start it with `systemctl --user start memcondense` or `memcondense daemon`.",
            painted(CAUTION, "not running")
        )),
    }
}

/// The bar and its percentage, always of one width.
pub fn bar(fill: Option<Fill>, config: &Config) -> String {
    let Some(fill) = fill else { return " ".repeat(BAR_CELLS + " 9900%".len()) };
    let cells = ((fill.share() * BAR_CELLS as f64).round() as usize).min(BAR_CELLS);
    let style = match fill.used {
        used if used > fill.limit => BAD,
        used if used >= config.room.trigger.of_rounded_up(fill.limit) => CAUTION,
        _ => GOOD,
    };
    let percent = if fill.share() < 99.0 { format!("{:.0}%", fill.share() * 100.0) } else { ">99x".to_owned() };
    format!("{}{} {percent:>5}", painted(style, "█".repeat(cells)), painted(FAINT, "░".repeat(BAR_CELLS - cells)))
}

pub fn size(fill: Option<Fill>) -> String {
    fill.map_or_else(String::new, |fill| format!("{} / {} {}", grouped(fill.used), grouped(fill.limit), fill.unit))
}

fn row(file: &FileStatus, config: &Config) -> [String; 5] {
    let last = file.last_outcome.map(|outcome| painted(output::outcome_style(outcome), outcome.name()));
    let [last, until] = [last, file.backoff.as_ref().map(until)].map(|cell| cell.unwrap_or(painted(FAINT, "-")));
    [short_path(&file.path, config), bar(file.fill, config), size(file.fill), last, until]
}

fn until(wait: &Wait) -> String {
    let local = |time: jiff::Timestamp| time.to_zoned_datetime(TimeZone::system()).strftime("%H:%M:%S").to_string();
    wait.ends_at.map_or_else(|| wait.until.clone(), local)
}

fn say_notes(file: &FileStatus, config: &Config, most_listed: usize) -> io::Result<()> {
    let protected = file.protected.as_ref().filter(|_| file.over_budget == Some(true) || file.host_cut.is_some());
    let cause = file.unreadable.as_ref().or(protected).or(file.last_detail.as_ref());
    let sentences: Vec<&String> = cause.into_iter().chain(&file.archive_warnings).collect();
    if sentences.is_empty() && file.host_cut.is_none() && file.dead_links.is_empty() && file.unlinked.is_empty() {
        return Ok(());
    }
    say(format_args!("\n{}", painted(output::STRONG, short_path(&file.path, config))))?;
    sentences.iter().try_for_each(|sentence| say_indented(sentence))?;
    if let Some(cut) = &file.host_cut {
        say_indented(&cut.detail)?;
        let lines: Vec<_> = cut.unseen.iter().map(|entry| format!("line {}: {}", entry.line, entry.title)).collect();
        say_list(&lines, most_listed)?;
    }
    for (heading, list) in
        [("Links that point nowhere:", &file.dead_links), ("Topic files that nothing links to:", &file.unlinked)]
    {
        if !list.is_empty() {
            say_indented(heading)?;
            say_list(list, most_listed)?;
        }
    }
    Ok(())
}

fn say_list(items: &[String], most_listed: usize) -> io::Result<()> {
    items.iter().take(most_listed).try_for_each(|item| say(format_args!("    {}", inert(item))))?;
    let more = items.len().saturating_sub(most_listed);
    if more > 0 {
        say(painted(FAINT, format_args!("    and {} more; `memcondense status FILE` lists all", grouped(more))))?;
    }
    Ok(())
}
