//! `memcondense restore`.

use std::path::PathBuf;

use clap::Args;

use super::exit::{Abort, Exit};
use super::flags::RuleFlags;
use super::output::{self, CAUTION, GOOD, STRONG, painted, say, short_path};
use super::width::cut;
use crate::ops::Context;
use crate::ops::show::EntryError;
use crate::text::display::{clipped, inert};
use crate::text::size::{Measured, Unit};

const LONGEST_TITLE: usize = 160;

#[derive(Args)]
pub struct Arguments {
    /// The memory file that the entry left
    file: PathBuf,
    /// The entry's id, as `recall` or `diff` gives it
    id: String,
    #[command(flatten)]
    rules: RuleFlags,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, context: &Context) -> Result<Exit, Abort> {
    let rules = context.config.rules_for(&arguments.file, &arguments.rules.into()).map_err(Abort::bad_flag)?;
    let done = match context.restore(&rules, &arguments.id) {
        Err(error @ EntryError::NotRestored { outcome, .. }) => {
            output::complain(&error.to_string());
            return Ok(outcome.into());
        }
        other => other?,
    };
    if arguments.json {
        output::say_json(&done)?;
        return Ok(Exit::Done);
    }
    let verb = painted(if done.can_fit { GOOD } else { CAUTION }, if done.was_there { "kept" } else { "restored" });
    let place = painted(STRONG, format_args!("{}:{}", short_path(&done.path, &context.config), done.line));
    let in_bytes = Measured { old: done.old_bytes, new: Some(done.new_bytes), unit: Unit::Bytes };
    let sizes = output::sizes((done.old_bytes != done.new_bytes).then(|| done.size.unwrap_or(in_bytes)));
    say(format_args!("{verb}  {place}{sizes}"))?;
    say(format_args!("  {}", cut(&inert(&clipped(&done.title, LONGEST_TITLE)), output::width() - 2)))?;
    output::say_indented(&done.detail)?;
    Ok(Exit::Done)
}
