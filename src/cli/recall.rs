//! `memcondense recall`.

use std::ffi::OsString;
use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;

use super::exit::{Abort, Exit};
use super::output::{self, FAINT, STRONG, painted, say, short_path};
use crate::config::Config;
use crate::config::rules::{Overrides, is_named_as_text};
use crate::ops::Context;
use crate::ops::discover::watched_files;
use crate::ops::recall::{DEFAULT_LIMIT, Hit};
use crate::text::display::inert;

#[derive(Args)]
#[command(override_usage = "memcondense recall [OPTIONS] [FILE]... <QUERY>")]
pub struct Arguments {
    /// Memory files, then a question or keywords. With no file, every watched file is searched
    #[arg(required = true, value_name = "FILE|QUERY")]
    words: Vec<OsString>,
    /// The most results to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = NonZeroUsize::new(DEFAULT_LIMIT).unwrap())]
    limit: NonZeroUsize,
    /// The profile that the files were condensed with, which may put the archive elsewhere
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Print one JSON object for each result
    #[arg(long)]
    json: bool,
}

/// A mistyped path must be an error, not a search for its name.
fn is_meant_as_file(word: &OsString, is_first: bool) -> bool {
    let (path, text) = (Path::new(word), word.to_string_lossy());
    let is_spelled_as_one = text.starts_with(['/', '~']) || text.starts_with("./") || text.starts_with("../");
    let is_there = path.metadata().is_ok_and(|found| !found.is_dir() || text.contains('/'));
    is_named_as_text(path) || (is_first && (is_there || is_spelled_as_one))
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<Exit, Abort> {
    let config = &context.config;
    let words = &arguments.words;
    let before_last = words[..words.len() - 1].iter().enumerate();
    let (named, query) = words.split_at(before_last.take_while(|(at, word)| is_meant_as_file(word, *at == 0)).count());
    let files: Vec<PathBuf> =
        if named.is_empty() { watched_files(config) } else { named.iter().map(Into::into).collect() };
    if files.is_empty() {
        return Err(Abort::Usage(
            "no file is named and none is watched; run `memcondense recall FILE QUERY`, or `memcondense init`".into(),
        ));
    }
    let query = query.join(" ".as_ref());
    let overrides = Overrides { profile: arguments.profile.clone(), ..Overrides::default() };
    let found = context
        .recall(&overrides, &files, &query.to_string_lossy(), arguments.limit.get())
        .map_err(|error| Abort::Usage(error.to_string()))?;
    found.unread.iter().for_each(|error| output::complain(&error.to_string()));
    found.missing.iter().chain(&found.warning).for_each(|warning| output::warn(warning));
    for (index, hit) in found.hits.iter().enumerate() {
        if arguments.json { output::say_json(hit) } else { say_hit(hit, index == 0, config) }?;
    }
    if found.hits.is_empty() && found.unread.is_empty() && !arguments.json {
        say("Nothing matches. Try other words.")?;
    }
    Ok(if found.unread.is_empty() { Exit::Done } else { Exit::Failed })
}

fn say_hit(hit: &Hit, is_first: bool, config: &Config) -> io::Result<()> {
    let heading = hit.heading.as_deref().unwrap_or_default();
    let date = hit.date.as_deref().filter(|date| !heading.contains(date)).unwrap_or_default();
    let place = painted(STRONG, format_args!("{}:{}", short_path(&hit.path, config), hit.line));
    let about: String =
        [&hit.id, date, heading].iter().filter(|part| !part.is_empty()).flat_map(|part| ["  ", part]).collect();
    say(format_args!("{}{place}{}", if is_first { "" } else { "\n" }, painted(FAINT, inert(&about))))?;
    hit.text.lines().try_for_each(|line| say(format_args!("  {}", inert(line))))
}
