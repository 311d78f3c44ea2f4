//! `memcondense diff`.

use std::io;
use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::Args;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::exit::{Abort, Exit};
use super::flags::passes_back;
use super::output::{self, BAD, CAUTION, FAINT, GOOD, STRONG, painted, say, say_after, short_path};
use super::width::{columns, cut};
use crate::config::Config;
use crate::config::rules::Overrides;
use crate::memory::changes::MovedEntry;
use crate::ops::Context;
use crate::ops::diff::{Diff, DiffError, Reviewed};
use crate::summarise::model::DroppedBullet;
use crate::text::display::{counted, grouped, inert};
use crate::text::size::{Measured, Unit};

/// On a terminal, a longer list is cut short.
const MOST_SHOWN: usize = 20;

#[derive(Args)]
pub struct Arguments {
    /// A memory file
    file: PathBuf,
    /// Show the Nth last of the passes that are still in effect
    #[arg(long, value_name = "N", default_value = "1", value_parser = passes_back)]
    back: NonZeroU32,
    /// On a terminal too, show long lists and titles whole
    #[arg(long)]
    all: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<Exit, Abort> {
    let config = &context.config;
    let rules = config.rules_for(&arguments.file, &Overrides::default())?;
    let reviewed = context.diff(&rules, arguments.back).map_err(|error| match error {
        DiffError::NotOnRecord { path, reason } => Abort::Failed(format!("{}: {reason}", short_path(&path, config))),
        DiffError::Config(error) => error.into(),
    })?;
    reviewed.warnings.iter().for_each(|warning| output::warn(warning));
    if arguments.json {
        output::say_json(&reviewed.diff)?;
    } else {
        say_heading(&reviewed, arguments.back, config)?;
        Lists { is_whole: arguments.all || output::width() == usize::MAX }.say_all(&reviewed.diff)?;
    }
    Ok(Exit::Done)
}

fn say_heading(
    Reviewed { diff, size, taken_back, .. }: &Reviewed,
    back: NonZeroU32,
    config: &Config,
) -> io::Result<()> {
    let time = diff.time.parse::<Timestamp>().unwrap_or_default().to_zoned_datetime(TimeZone::system());
    let which = if back.get() == 1 { "The last pass".to_owned() } else { format!("{back} passes back") };
    let (old, new, unit) = match *size {
        Some(Measured { old, new: Some(new), unit }) => (old, new, unit),
        _ => (diff.old_bytes, diff.new_bytes, Unit::Bytes),
    };
    let sizes = format!("{} → {}", grouped(old), unit.counted(new));
    output::say_path(0, &painted(STRONG, short_path(&diff.path, config)))?;
    say(format_args!("{which}, at {}: {sizes}", time.strftime("%Y-%m-%d %H:%M:%S")))?;
    match *taken_back as usize {
        0 => Ok(()),
        later => say(painted(FAINT, format!("Not counting {} that you took back.", counted(later, "pass", "passes")))),
    }
}

struct Lists {
    is_whole: bool,
}

impl Lists {
    fn say_all(&self, diff: &Diff) -> io::Result<()> {
        let (standing, others): (Vec<_>, Vec<_>) = diff.moved.iter().partition(|moved| moved.standing);
        let marked = |style, sign| move |text: &String| say_after(&format!("  {} ", painted(style, sign)), inert(text));
        self.say(&painted(CAUTION, "Rules and other key notes that had no room"), &standing, |moved| {
            self.entry(moved)
        })?;
        self.say("Moved to the archive", &others, |moved| self.entry(moved))?;
        self.say("Added to the pinned section", &diff.pinned, marked(GOOD, '+'))?;
        self.say("Added to the summary", &diff.added, marked(GOOD, '+'))?;
        self.say("Dropped from the summary", &diff.dropped, marked(BAD, '-'))?;
        self.say("Written by the model, and not kept", diff.dropped_bullets.as_deref().unwrap_or(&[]), say_refused)?;
        if diff.moved.is_empty() {
            return Ok(());
        }
        let next = "`memcondense show FILE ID` prints an entry, and `memcondense restore FILE ID` puts it back.";
        say("").and_then(|()| say(painted(FAINT, next)))
    }

    fn say<T>(&self, title: &str, items: &[T], say_one: impl Fn(&T) -> io::Result<()>) -> io::Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        say("")?;
        say(format_args!("{} ({})", painted(STRONG, title), grouped(items.len())))?;
        if self.is_whole || items.len() <= MOST_SHOWN {
            return items.iter().try_for_each(say_one);
        }
        // Both ends show the span of time that a list covers.
        let (first, last) = (&items[..MOST_SHOWN / 2], &items[items.len() + 1 - MOST_SHOWN / 2..]);
        first.iter().try_for_each(&say_one)?;
        let hidden = grouped(items.len() - first.len() - last.len());
        say(painted(FAINT, format_args!("  … {hidden} more, which --all shows")))?;
        last.iter().try_for_each(say_one)
    }

    fn entry(&self, moved: &MovedEntry) -> io::Result<()> {
        let label = format!("  {}  ", painted(FAINT, &moved.id));
        let share = match moved {
            MovedEntry { partly: false, .. } => String::new(),
            MovedEntry { lines: ..=1, .. } => "(in part) ".to_owned(),
            MovedEntry { lines, .. } => format!("(in part: {} lines) ", grouped(*lines)),
        };
        let title = share + &inert(&moved.title);
        let room = if self.is_whole { usize::MAX } else { output::width().saturating_sub(columns(&label)) };
        say_after(&label, cut(&title, room))
    }
}

fn say_refused(bullet: &DroppedBullet) -> io::Result<()> {
    say_after(&format!("  {} ", painted(BAD, '×')), inert(&bullet.text))?;
    say_after("    ", painted(FAINT, inert(&format!("{}: {}", bullet.reason, bullet.detail))))
}
