//! `memcondense show`.

use std::path::PathBuf;

use clap::Args;

use super::exit::{Abort, Exit};
use super::output::{self, FAINT, STRONG, painted, say, short_path};
use crate::config::rules::Overrides;
use crate::ops::Context;
use crate::ops::show::EntryError;
use crate::text::display::inert;

#[derive(Args)]
pub struct Arguments {
    /// A memory file. Its archive is read too
    file: PathBuf,
    /// The entry's id, as `recall` or `diff` gives it
    id: String,
    /// The profile that the file was condensed with, which may put the archive elsewhere
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<Exit, Abort> {
    let overrides = Overrides { profile: arguments.profile.clone(), ..Overrides::default() };
    let rules = context.config.rules_for(&arguments.file, &overrides).map_err(Abort::bad_flag)?;
    let entry = context.show(&[rules], &arguments.id)?;
    if arguments.json {
        output::say_json(&entry)?;
        return Ok(Exit::Done);
    }
    let place = format!("{}:{}", short_path(&entry.path, &context.config), entry.line);
    say(format_args!("{}  {}\n", painted(STRONG, place), painted(FAINT, &entry.id)))?;
    // Code that is copied from here needs its tabs. A terminal gets spaces, whose width is known.
    let tab = if output::width() == usize::MAX { "\t" } else { "    " };
    entry.text.lines().try_for_each(|line| say(Vec::from_iter(line.split('\t').map(inert)).join(tab)))?;
    Ok(Exit::Done)
}

impl From<EntryError> for Abort {
    fn from(error: EntryError) -> Self {
        match error {
            EntryError::NotAnId(_) => Self::Usage(error.to_string()),
            EntryError::Config(error) => Self::Config(error),
            _ => Self::Failed(error.to_string()),
        }
    }
}
