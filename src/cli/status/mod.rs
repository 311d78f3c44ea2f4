//! `memcondense status`.

mod notes;

use std::collections::HashSet;
use std::io;
use std::path::PathBuf;

use clap::Args;
use jiff::tz::TimeZone;

use super::exit::{Abort, Exit};
use super::output::{self, BAD, CAUTION, FAINT, GOOD, painted, say, short_path};
use super::width::table_columns;
use crate::config::Config;
use crate::ops::Context;
use crate::ops::discover;
use crate::ops::status::{FileStatus, Fill, Wait};
use crate::store::daemon_lock::{self, Running};
use crate::text::display::grouped;
use notes::Notes;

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
        (false, _) => say_files(&files, &Notes { config, most_listed })?,
    }
    Ok(Exit::Done)
}

fn say_files(files: &[FileStatus], notes: &Notes) -> io::Result<()> {
    const HEADS: [&str; 5] = ["FILE", "FILL", "SIZE", "LAST PASS", "WAITS UNTIL"];
    say("")?;
    let rows: Vec<_> = files.iter().map(|file| row(file, notes.config)).collect();
    let has_room_for_waits = table_columns(&[&[HEADS.map(str::to_owned)], &rows[..]].concat()) <= output::width();
    if has_room_for_waits {
        output::say_table(HEADS, &rows)?;
    } else {
        let [heads @ .., _] = HEADS;
        output::say_table(heads, &Vec::from_iter(rows.into_iter().map(|[cells @ .., _]| cells)))?;
    }
    for file in files {
        notes.say_of_file(file, file.backoff.as_ref().filter(|_| !has_room_for_waits).map(until))?;
    }
    let (totals, mut said) = (files.iter().filter_map(|file| file.total.as_ref()), HashSet::new());
    totals
        .filter(|total| said.insert((total.title.clone(), total.folder.clone())))
        .try_for_each(|total| notes.say_total(total))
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
    fill.map_or_else(String::new, |fill| {
        format!("{} / {} {}", grouped(fill.used), grouped(fill.limit), fill.unit.in_words())
    })
}

fn row(file: &FileStatus, config: &Config) -> [String; 5] {
    let last = file.last_outcome.map(|outcome| painted(output::outcome_style(outcome), outcome.name()));
    let [last, until] = [last, file.backoff.as_ref().map(until)].map(|cell| cell.unwrap_or(painted(FAINT, "-")));
    let fill = file.fill.map(|fill| Fill { used: file.with_imports.unwrap_or(fill.used), ..fill });
    [short_path(&file.path, config), bar(fill, config), size(fill), last, until]
}

fn until(wait: &Wait) -> String {
    let local = |time: jiff::Timestamp| time.to_zoned_datetime(TimeZone::system()).strftime("%H:%M:%S").to_string();
    wait.ends_at.map_or_else(|| wait.until_for_people.clone(), local)
}
