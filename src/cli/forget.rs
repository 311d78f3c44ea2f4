//! `memcondense forget`.

use std::io::{self, IsTerminal, Read};
use std::path::PathBuf;

use clap::Args;
use rustc_hash::FxHashSet;

use super::exit::{Abort, Exit};
use super::init::ask;
use super::output::{self, FAINT, GOOD, STRONG, painted, say, say_after, say_path, short_path};
use crate::config::Config;
use crate::config::rules::{Overrides, folder_of};
use crate::ops::Context;
use crate::ops::forget::{CopyKind, Excerpt, ForgetError, Forgetting, KeptCopy};
use crate::text::decode::with_stand_ins;
use crate::text::display::{counted, grouped, inert};

const LONGEST_TEXT_BYTES: usize = 64 << 10;
const MOST_EXCERPTS: usize = 10;
/// A broad text that takes more of the memory than this is likelier a slip than a wish.
const SWEEPING_PERCENT: usize = 25;

#[derive(Args)]
pub struct Arguments {
    /// A memory file, or a transcript whose removed output is kept
    file: PathBuf,
    /// The words, in any case. Leave them out to give them on standard input, and not to your shell's history
    #[arg(allow_hyphen_values = true)]
    text: Option<String>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// With --yes, go on even if over a quarter of the file and its archive would go
    #[arg(long, requires = "yes")]
    force: bool,
    /// The profile that the file was condensed with, which may put the archive elsewhere
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Print one JSON object, and never ask
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<Exit, Abort> {
    let config = &context.config;
    let overrides = Overrides { profile: arguments.profile.clone(), ..Overrides::default() };
    let rules = config.rules_for(&arguments.file, &overrides).map_err(Abort::bad_flag)?;
    let text = arguments.text.clone().filter(|text| text != "-").map_or_else(text_from_input, Ok)?;
    let mut refusal = Ok(None);
    let result = context.forget(&rules, &text, |found| {
        refusal = why_not(found, arguments, config);
        matches!(refusal, Ok(None))
    });
    let found = match result {
        Ok(found) => found,
        Err(error @ ForgetError::NoWords) => return Err(Abort::Usage(error.to_string())),
        Err(error) => {
            output::complain(&error.to_string());
            return Ok(if let ForgetError::Stopped { outcome, .. } = error { outcome.into() } else { Exit::Failed });
        }
    };
    // Even a closed pipe must not pass for success here.
    let refusal = refusal.map_err(|error| Abort::Failed(format!("nothing was changed: cannot list it: {error}")))?;
    if arguments.json {
        refusal.inspect(|why| output::warn(why));
        output::unless_closed(output::say_json(&found))?;
    } else {
        output::unless_closed(refusal.map_or_else(|| say_done(&found), say))?;
    }
    Ok(if found.forgotten { Exit::Done } else { Exit::Skipped })
}

fn text_from_input() -> Result<String, Abort> {
    if io::stdin().is_terminal() {
        return Ok(ask::line("Text to forget:")?.unwrap_or_default());
    }
    let mut text = Vec::new();
    match io::stdin().take(LONGEST_TEXT_BYTES as u64 + 1).read_to_end(&mut text) {
        Ok(..=LONGEST_TEXT_BYTES) => Ok(with_stand_ins(&text).into_owned()),
        Ok(_) => Err(Abort::Usage("the text is over 64 KiB; give a part that only it has".to_owned())),
        Err(error) => Err(Abort::Failed(format!("cannot read the text from standard input: {error}"))),
    }
}

/// Lists the copies and asks. `None` is a yes.
fn why_not(found: &Forgetting, arguments: &Arguments, config: &Config) -> io::Result<Option<&'static str>> {
    if found.broad {
        output::warn(&format!(
            "the text is in {} different passages, {}% of the file and its archive; if you mean one, give more of its words",
            grouped(found.passages),
            found.percent
        ));
    }
    if !arguments.json {
        say_copies(&found.copies, config)?;
        say("Out of reach, so the text may stay in:")?;
        found.out_of_reach.iter().try_for_each(|place| say_after("  - ", inert(place)))?;
        say("")?;
    }
    let is_sweeping = found.broad && found.percent > SWEEPING_PERCENT;
    Ok(if arguments.yes {
        (is_sweeping && !arguments.force).then_some("Nothing was changed. To remove so much for good, add --force.")
    } else if arguments.json || !io::stdin().is_terminal() {
        Some("Nothing was changed. To remove all this for good, add --yes.")
    } else {
        let what = if found.broad { format!("all {} passages", grouped(found.passages)) } else { "all this".into() };
        (ask::yes_or_no(&format!("Remove {what}? It cannot be undone."))? != Some(true))
            .then_some("Nothing was changed.")
    })
}

fn say_copies(copies: &[KeptCopy], config: &Config) -> io::Result<()> {
    let mut shown = FxHashSet::default();
    let is_alike =
        |a: &KeptCopy, b: &KeptCopy| [a.kind, b.kind] == [CopyKind::Snapshot; 2] && a.other_file == b.other_file;
    for alike in copies.chunk_by(is_alike) {
        let KeptCopy { kind, path, other_file, .. } = &alike[0];
        let (what, place) = match kind {
            CopyKind::File => ("the file".to_owned(), path.as_path()),
            CopyKind::Archive => ("its archive".to_owned(), path.as_path()),
            CopyKind::Snapshot => (counted(alike.len(), "snapshot for undo", "snapshots for undo"), folder_of(path)),
            CopyKind::Journal => ("the record of an interrupted write".to_owned(), path.as_path()),
            CopyKind::Leftover => ("a leftover file, which goes whole".to_owned(), path.as_path()),
            CopyKind::Topic => ("a topic file or daily note".to_owned(), path.as_path()),
            CopyKind::Index => ("a search index, which goes whole".to_owned(), path.as_path()),
            CopyKind::RemovedOutput => ("what was removed from a transcript".to_owned(), path.as_path()),
            CopyKind::Log => ("the log of all files' passes".to_owned(), path.as_path()),
        };
        let (label, place) = (format!("In {what}:"), short_path(place, config));
        if super::width::columns(&place) + label.len() < output::width() {
            say(format_args!("{} {place}", painted(STRONG, label)))?;
        } else {
            say(painted(STRONG, label)).and_then(|()| say_path(2, &place))?;
        }
        if let Some(file) = other_file {
            say("  Made of another file, which is gone or was renamed:")?;
            say_path(2, &short_path(file.as_ref(), config))?;
        }
        // A snapshot mostly repeats what is listed above it.
        let excerpts = alike.iter().flat_map(|copy| &copy.excerpts);
        say_excerpts(&Vec::from_iter(excerpts.filter(|found| shown.insert(&found.text) || found.line.is_some())))?;
    }
    say("")
}

fn say_excerpts(excerpts: &[&Excerpt]) -> io::Result<()> {
    for Excerpt { line, text } in excerpts.iter().take(MOST_EXCERPTS) {
        let line = line.map(|line| line.to_string()).unwrap_or_default();
        say_after(&painted(FAINT, format_args!("{line:>6}  ")), inert(text))?;
    }
    match excerpts.len().saturating_sub(MOST_EXCERPTS) {
        0 => Ok(()),
        more => say(format_args!("        and {} more, which --json lists", grouped(more))),
    }
}

fn say_done(found: &Forgetting) -> io::Result<()> {
    let copies = counted(found.copies.len(), "file", "files");
    let advice = "If it is a password or a key, change it too.";
    say(format_args!("{} the text is gone from {copies}. {advice}", painted(GOOD, "Forgotten:")))
}
