//! `memcondense condense`.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, ChangeTag, DiffableStr, group_diff_ops};

use super::exit::{Abort, Exit};
use super::flags::RuleFlags;
use super::output::{self, BAD, FAINT, GOOD, painted, say, short_path};
use crate::config::Config;
use crate::config::rules::Overrides;
use crate::ops::{Context, Finished, Mode};
use crate::text::decode;
use crate::text::display::inert;

/// After this the diff is finished roughly.
const DIFF_WITHIN: Duration = Duration::from_secs(3);
const CONTEXT_LINES: usize = 3;

#[derive(Args)]
pub struct Arguments {
    /// Memory files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Act as the daemon would: only on a nearly full file, and not while passes wait
    #[arg(long)]
    if_needed: bool,
    /// Print the diff and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    rules: RuleFlags,
    /// Print one JSON object for each file
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, context: &Context) -> Result<Exit, Abort> {
    let config = &context.config;
    let overrides = Overrides::from(arguments.rules);
    let mode = Mode { if_needed: arguments.if_needed, dry_run: arguments.dry_run };
    let (mut exit, mut printed) = (Exit::Done, Ok(()));
    for file in &arguments.files {
        let finished = context.condense(&config.rules_for(file, &overrides).map_err(Abort::bad_flag)?, mode);
        exit = exit.max(finished.report.outcome.into());
        // A reader that has gone away is no reason to leave the other files undone.
        printed = printed.and_then(|()| if arguments.json { say_json(&finished) } else { say_text(&finished, config) });
    }
    output::unless_closed(printed)?;
    Ok(exit)
}

fn say_json(finished: &Finished) -> io::Result<()> {
    #[derive(serde::Serialize)]
    struct WithDiff<'a> {
        #[serde(flatten)]
        report: &'a crate::store::state::Report,
        #[serde(skip_serializing_if = "Option::is_none")]
        diff: Option<String>,
    }
    let diff =
        finished.preview.as_ref().map(|(old, new)| diff(old, new).into_iter().map(|(_, line)| line + "\n").collect());
    output::say_json(&WithDiff { report: &finished.report, diff })
}

fn say_text(finished: &Finished, config: &Config) -> io::Result<()> {
    let report = &finished.report;
    if let Some((old, new)) = &finished.preview {
        let name = short_path(&report.path, config);
        say(format_args!("--- {name}\n+++ {name}"))?;
        for (style, line) in diff(old, new) {
            output::say_hanging(&painted(style, inert(&line)))?;
        }
        say("")?;
    }
    output::say_report("", report, config)?;
    match &report.archive {
        Some(_) if finished.preview.is_some() => say(painted(FAINT, "  This was a dry run: nothing was written.")),
        Some(archive) => say(painted(
            FAINT,
            format_args!(
                "  Archive: {}. `memcondense diff FILE` shows what left; `undo` takes it back.",
                short_path(archive, config)
            ),
        )),
        None => Ok(()),
    }
}

/// The hunks of a unified diff, a line at a time.
fn diff(old: &[u8], new: &[u8]) -> Vec<(anstyle::Style, String)> {
    let texts = [old, new].map(decode::lossy);
    let [old, new] = texts.each_ref().map(|text| Vec::from_iter(text.tokenize_lines().into_iter().map(str::as_bytes)));
    let steps = crate::text::diff::steps(Algorithm::Patience, &old, &new, Some(Instant::now() + DIFF_WITHIN));
    let mut lines = Vec::new();
    for hunk in group_diff_ops(steps, CONTEXT_LINES) {
        lines.push((FAINT, UnifiedHunkHeader::new(&hunk).to_string()));
        for change in hunk.iter().flat_map(|step| step.iter_changes(&old, &new)) {
            let style = match change.tag() {
                ChangeTag::Delete => BAD,
                ChangeTag::Insert => GOOD,
                ChangeTag::Equal => anstyle::Style::new(),
            };
            let line = String::from_utf8_lossy(change.value());
            lines.push((style, format!("{}{}", change.tag(), line.trim_end_matches(['\r', '\n']))));
        }
    }
    lines
}
