//! `memcondense transcript`.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use clap::Args;

use super::exit::{Abort, Exit};
use super::output::{self, FAINT, STRONG, Voice, painted, short_path};
use crate::config::Config;
use crate::config::rules::Overrides;
use crate::ops::transcript::{Shrinking, check_size};
use crate::ops::{Context, Stop};
use crate::store::copy;
use crate::store::read::Unreadable;
use crate::store::state::Outcome;
use crate::text::display::{as_sentence, counted, grouped, inert};
use crate::text::size::{Size, Unit};
use crate::transcript::{self, Format, Options, Trim};

const STREAM: &str = "-";

#[derive(Args)]
pub struct Arguments {
    /// A conversation's history, or - for standard input
    file: PathBuf,
    /// Write the result here, not to standard output
    #[arg(long, value_name = "FILE", conflicts_with = "in_place")]
    out: Option<PathBuf>,
    /// Replace the file, keeping the original for `undo`
    #[arg(long)]
    in_place: bool,
    /// Write the result beside the file as a new session, and say how to resume it
    #[arg(long, conflicts_with_all = ["out", "in_place"])]
    fork: bool,
    /// openai, anthropic, pydantic-ai, claude-code, codex or gemini [default: detected]
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
    /// Remove the signed thinking that an edit makes stale, whatever the format
    #[arg(long)]
    strip_thinking: bool,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,

    /// Cut the middle out of oversized tool results
    #[arg(long, help_heading = "Stage 1, trim")]
    trim: bool,
    /// Cut the middle out of the long arguments of old calls
    #[arg(long, help_heading = "Stage 1, trim")]
    trim_calls: bool,
    /// Cut a result longer than this many characters
    #[arg(long, value_name = "N", default_value_t = Trim::default().over, help_heading = "Stage 1, trim")]
    trim_over: usize,
    /// Keep this many characters of its start
    #[arg(long, value_name = "N", default_value_t = Trim::default().head, help_heading = "Stage 1, trim")]
    trim_head: usize,
    /// Keep this many characters of its end
    #[arg(long, value_name = "N", default_value_t = Trim::default().tail, help_heading = "Stage 1, trim")]
    trim_tail: usize,

    /// Leave this much of the newest tool output alone, in stage 1 too
    #[arg(long, value_name = "N", default_value_t = Options::default().protect_tokens, help_heading = "Stage 2, empty")]
    protect_tokens: usize,
    /// Empty nothing for a gain of fewer tokens than this
    #[arg(long, value_name = "N", default_value_t = Options::default().min_recovered, help_heading = "Stage 2, empty")]
    min_recovered: usize,

    /// Summarise older messages if still over this size, such as "100000 tokens"
    #[arg(long, value_name = "SIZE", help_heading = "Stage 3, summarise")]
    budget: Option<Size>,
    /// Keep this much of the end word for word; the default gives way to a small budget
    #[arg(long, value_name = "N", default_value_t = Options::default().keep_tokens, help_heading = "Stage 3, summarise")]
    keep_tokens: usize,
    /// "builtin", or a name under [engines] in the configuration
    #[arg(long, value_name = "NAME", help_heading = "Stage 3, summarise")]
    engine: Option<String>,
}

impl Arguments {
    fn options(&self, context: &Context) -> Options {
        let trim = Trim { over: self.trim_over, head: self.trim_head, tail: self.trim_tail };
        if !self.trim && !self.trim_calls && trim != Trim::default() {
            output::warn("--trim-over, --trim-head and --trim-tail do nothing without --trim");
        }
        Options {
            format: self.format,
            trim: self.trim.then_some(trim),
            trim_calls: self.trim_calls.then_some(trim),
            tools: context.config.tools.clone(),
            protect_tokens: self.protect_tokens,
            min_recovered: self.min_recovered,
            budget: self.budget,
            keep_tokens: self.keep_tokens,
            strip_thinking: self.strip_thinking,
            kept_in: None,
        }
    }

    fn reads_stream(&self) -> bool {
        self.file == Path::new(STREAM)
    }

    fn out_file(&self) -> Option<&Path> {
        self.out.as_deref().filter(|out| *out != Path::new(STREAM))
    }

    fn check(&self) -> Result<(), Abort> {
        let identity =
            |path: &Path| path.metadata().ok().filter(|found| found.is_file()).map(|found| (found.dev(), found.ino()));
        let input = identity(if self.reads_stream() { Path::new("/dev/stdin") } else { &self.file });
        let problem = if self.in_place && self.reads_stream() {
            "--in-place needs a file, not standard input".to_owned()
        } else if self.fork && self.reads_stream() {
            "--fork needs a file, not standard input".to_owned()
        } else if input.is_some() && input == self.out_file().and_then(identity) {
            "--out names the input; use --in-place, which keeps the original for undo".to_owned()
        } else if self.budget.is_some_and(|budget| budget.unit == Unit::Lines) {
            transcript::Error::BudgetInLines.to_string()
        } else {
            return Ok(());
        };
        Err(Abort::Usage(problem))
    }
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<Exit, Abort> {
    let config = &context.config;
    arguments.check()?;
    let overrides = Overrides { engine: arguments.engine.clone(), ..Overrides::default() };
    let rules = config.rules_for(&arguments.file, &overrides).map_err(Abort::bad_flag)?;
    let name = if arguments.reads_stream() { "standard input".to_owned() } else { short_path(&arguments.file, config) };
    let result = if arguments.in_place {
        context.shrink_transcript_in_place(&rules, &arguments.options(context))
    } else if arguments.fork {
        context.fork_transcript(&rules, &arguments.options(context))
    } else {
        write_copy(arguments, context, &rules.engine)
    };
    match result {
        Ok(shrinking) => report(arguments, &name, &shrinking, config),
        Err(Stop(outcome, detail)) => {
            output::complain(&format!("{name}: {detail}"));
            Ok(outcome.into())
        }
    }
}

fn write_copy(arguments: &Arguments, context: &Context, engine: &str) -> Result<Shrinking, Stop> {
    let input = read(arguments)?;
    let (shrunk, shrinking) = context.shrink_transcript(&input, &arguments.options(context), engine)?;
    let written = match arguments.out_file() {
        Some(path) => copy::write(path, shrunk.chunks()).map_err(|error| error.to_string()),
        None => {
            let printed = copy::stream(io::stdout().lock(), shrunk.chunks());
            output::unless_closed(printed).map_err(|error| Abort::Output(error).to_string())
        }
    };
    written.map(|()| shrinking).map_err(|detail| Stop(Outcome::WriteFailed, detail))
}

/// A named pipe is welcome here, unlike in a pass that runs unattended.
fn read(arguments: &Arguments) -> Result<Vec<u8>, Stop> {
    let (mut input, limit) = (Vec::new(), transcript::LARGEST_BYTES as u64 + 1);
    let read = if arguments.reads_stream() {
        io::stdin().lock().take(limit).read_to_end(&mut input)
    } else {
        check_size(&arguments.file)?;
        File::open(&arguments.file).and_then(|file| {
            input.reserve_exact(file.metadata()?.len() as usize + 1);
            file.take(limit).read_to_end(&mut input)
        })
    };
    read.map(|_| input).map_err(|error| Unreadable::from(error).into())
}

#[derive(serde::Serialize)]
struct JsonReport<'a> {
    format: String,
    old_tokens: usize,
    new_tokens: usize,
    trimmed: usize,
    emptied: usize,
    calls_trimmed: usize,
    images_removed: usize,
    thinking_removed: usize,
    first_kept_entry: Option<usize>,
    over_budget: bool,
    engine: Option<&'a str>,
    detail: Option<&'a str>,
    warnings: &'a [String],
    archive: Option<Cow<'a, str>>,
    fork: Option<Cow<'a, str>>,
    session_id: Option<&'a str>,
    resume: Option<&'a str>,
}

fn report(arguments: &Arguments, name: &str, shrinking: &Shrinking, config: &Config) -> Result<Exit, Abort> {
    let Shrinking { report, engine, setback, kept_in, fork } = shrinking;
    report.warnings.iter().for_each(|warning| output::warn(warning));
    let consequence = if arguments.in_place { "Nothing was changed." } else { "No summary was written." };
    let detail = setback.as_ref().map(|Stop(_, why)| format!("{} {consequence}", as_sentence(why)));
    let detail = detail.or_else(|| report.detail.clone());
    let text = if arguments.json {
        output::json_line(&JsonReport {
            format: report.format.to_string(),
            old_tokens: report.old_tokens,
            new_tokens: report.new_tokens,
            trimmed: report.trimmed,
            emptied: report.emptied,
            calls_trimmed: report.calls_trimmed,
            images_removed: report.images_removed,
            thinking_removed: report.thinking_removed,
            first_kept_entry: report.first_kept_entry,
            over_budget: report.over_budget,
            engine: engine.as_deref(),
            detail: detail.as_deref(),
            warnings: &report.warnings,
            archive: kept_in.as_ref().map(|path| path.to_string_lossy()),
            fork: fork.as_ref().map(|fork| fork.path.to_string_lossy()),
            session_id: fork.as_ref().map(|fork| fork.id.as_str()),
            resume: fork.as_ref().map(|fork| fork.command.as_str()),
        })?
    } else {
        in_words(arguments, name, report, detail.as_deref())
    };
    let voice = Voice { is_aside: !arguments.in_place && !arguments.fork && arguments.out_file().is_none() };
    output::unless_closed(match arguments.json {
        true => voice.tell_whole(text),
        false => voice.tell(text).and_then(|()| say_files(shrinking, voice, config)),
    })?;
    match setback {
        Some(Stop(outcome, _)) => Ok((*outcome).into()),
        _ if report.over_budget || report.refused => Ok(Exit::Skipped),
        _ => Ok(Exit::Done),
    }
}

fn say_files(Shrinking { kept_in, fork, .. }: &Shrinking, voice: Voice, config: &Config) -> io::Result<()> {
    if let Some(path) = kept_in {
        voice.tell("  What was removed is kept, for `memcondense recall FILE WORDS`, in:")?;
        output::say_path(4, &short_path(path, config))?;
    }
    let Some(fork) = fork else { return Ok(()) };
    voice.tell("  The new session is:")?;
    output::say_path(4, &short_path(&fork.path, config))?;
    voice.tell("  Resume it with:")?;
    voice.command(&fork.command)
}

fn in_words(arguments: &Arguments, name: &str, report: &transcript::Report, detail: Option<&str>) -> String {
    let did = |verb: &str, count: usize, noun: &str| {
        (count > 0).then(|| format!("{verb} {}", counted(count, noun, &format!("{noun}s"))))
    };
    let done = [
        did("trimmed", report.trimmed, "tool result"),
        did("emptied", report.emptied, "tool result"),
        did("trimmed", report.calls_trimmed, "call"),
        did("removed", report.images_removed, "image"),
        report.first_kept_entry.map(|entry| format!("summarised what came before entry {entry}")),
        did("removed", report.thinking_removed, "stale thinking block"),
    ];
    let done = Vec::from_iter(done.into_iter().flatten()).join(", ");
    let (old, new) = (grouped(report.old_tokens), grouped(report.new_tokens));
    let tokens = if done.is_empty() { old } else { format!("{old} → {new}") };
    let lines = [
        Some(format!("{}  {}  {tokens} tokens", painted(STRONG, name), report.format)),
        (!done.is_empty()).then(|| as_sentence(&done)),
        detail.map(inert).or_else(|| done.is_empty().then(|| "Nothing to do.".to_owned())),
        (arguments.in_place && !done.is_empty()).then(|| painted(FAINT, "`memcondense undo FILE` takes this back.")),
    ];
    Vec::from_iter(lines.into_iter().flatten()).join("\n  ")
}
