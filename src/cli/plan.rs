//! `memcondense plan`.

use std::io;
use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use clap::Args;
use serde::Serialize;

use super::exit::{Abort, Exit};
use super::flags::RuleFlags;
use super::output::{self, FAINT, GOOD, STRONG, painted, say, say_indented};
use crate::config::Config;
use crate::config::rules::Rules;
use crate::memory::layout::{Form, Order, Region, RegionKind};
use crate::memory::plan::{Fate, Plan};
use crate::memory::room::Basis;
use crate::ops::{Context, Stop};
use crate::store::state::{Report, lossy};
use crate::text::display::{as_sentence, clipped, grouped, inert};

const BAR_WIDTH: usize = 72;
const MOST_ROWS: usize = 24;
const LABEL_WIDTH: usize = 52;

#[derive(Args)]
pub struct Arguments {
    /// A memory file
    file: PathBuf,
    #[command(flatten)]
    rules: RuleFlags,
    /// Print one JSON object, with every region
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, context: &Context) -> Result<Exit, Abort> {
    let config = &context.config;
    let rules = config.rules_for(&arguments.file, &arguments.rules.into()).map_err(Abort::bad_flag)?;
    let shown = context.plan(&rules, |plan, protected| {
        if arguments.json {
            return output::say_json(&as_json(plan, &rules, protected.is_some()));
        }
        say_plan(plan, &rules, config)?;
        say_indented(&as_sentence(&protected.unwrap_or_else(|| verdict(plan))))
    });
    match shown {
        Ok(printed) => Ok(printed.map(|()| Exit::Done)?),
        Err(Stop(outcome, why)) => {
            let report = Report::new(&rules.path, outcome, as_sentence(&why));
            if arguments.json { output::say_json(&report) } else { output::say_report("", &report, config) }?;
            Ok(outcome.into())
        }
    }
}

fn as_json(plan: &Plan, rules: &Rules, protected: bool) -> impl Serialize {
    #[derive(Serialize)]
    struct RegionRow {
        kind: RegionKind,
        start: usize,
        end: usize,
        fate: Fate,
    }
    #[derive(Serialize)]
    struct PlanRow<'a> {
        #[serde(serialize_with = "lossy")]
        path: &'a Path,
        profile: &'a str,
        protected: bool,
        form: Form,
        order: Order,
        old_bytes: usize,
        fixed_bytes: usize,
        ceiling_bytes: usize,
        basis: Basis,
        can_fit: bool,
        regions: Vec<RegionRow>,
    }
    let row = |(region, &fate): (&Region, _)| RegionRow {
        kind: region.kind,
        start: region.range.start,
        end: region.range.end,
        fate,
    };
    PlanRow {
        path: &rules.path,
        profile: &rules.profile.name,
        protected,
        form: plan.layout.form,
        order: plan.layout.recency.order,
        old_bytes: plan.layout.text.len(),
        fixed_bytes: plan.fixed_bytes,
        ceiling_bytes: plan.ceiling.bytes,
        basis: plan.ceiling.basis,
        can_fit: plan.ceiling.can_fit,
        regions: plan.layout.regions.iter().zip(&plan.fates).map(row).collect(),
    }
}

/// How a stretch of the file is drawn. The marks differ as well as the colours.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Look {
    Stands,
    Recent,
    Summary,
    Moves,
}

impl Look {
    fn of(region: &Region, fate: Fate) -> Self {
        match fate {
            Fate::Evicted => Self::Moves,
            Fate::Rewritten => Self::Summary,
            Fate::Kept if region.kind == RegionKind::Entry => Self::Recent,
            Fate::Kept => Self::Stands,
        }
    }

    /// Its colour, its mark and its verb.
    fn legend(self) -> (Style, &'static str, &'static str) {
        match self {
            Self::Stands => (AnsiColor::Blue.on_default(), "█", "stands"),
            Self::Recent => (GOOD, "▓", "stays"),
            Self::Summary => (AnsiColor::Magenta.on_default(), "▒", "rewritten"),
            Self::Moves => (FAINT, "░", "archived"),
        }
    }
}

/// Neighbouring entries with one fate.
struct EntryRun<'a> {
    look: Look,
    first: &'a Region<'a>,
    count: usize,
    bytes: usize,
}

fn rows<'a>(plan: &'a Plan) -> Vec<EntryRun<'a>> {
    let mut rows: Vec<EntryRun> = Vec::new();
    for (region, &fate) in plan.layout.regions.iter().zip(&plan.fates) {
        let (look, bytes) = (Look::of(region, fate), region.range.len());
        match rows.last_mut() {
            Some(last) if last.look == look && (look != Look::Stands || region.level == 0 && region.is_entry()) => {
                (last.count, last.bytes) = (last.count + 1, last.bytes + bytes);
            }
            _ => rows.push(EntryRun { look, first: region, count: 1, bytes }),
        }
    }
    rows
}

fn bar(parts: impl Iterator<Item = (Look, usize)>, scale: usize) -> String {
    let (mut total, mut drawn) = (0, 0);
    let part = |(look, bytes): (Look, usize)| {
        total += bytes;
        let end = (total * BAR_WIDTH + scale / 2) / scale;
        let (style, mark, _) = look.legend();
        painted(style, mark.repeat(end - std::mem::replace(&mut drawn, end)))
    };
    parts.map(part).collect()
}

fn say_plan(plan: &Plan, rules: &Rules, config: &Config) -> io::Result<()> {
    let (text, rows) = (plan.layout.text, rows(plan));
    let name = painted(STRONG, output::short_path(&rules.path, config));
    let (bytes, profile) = (grouped(text.len()), inert(&rules.profile.name));
    say(format_args!("{name}  {bytes} bytes, budget {} ({profile})\n", rules.budget))?;

    let scale = text.len().max(plan.budget_bytes).max(1);
    say(format_args!("  now    {}", bar(rows.iter().map(|row| (row.look, row.bytes)), scale)))?;
    if plan.has_room() && plan.evicts_anything() {
        let total = |look| rows.iter().filter(|row| row.look == look).map(|row| row.bytes).sum::<usize>();
        let (stands, recent) = (total(Look::Stands), total(Look::Recent));
        let summary = (plan.fixed_bytes + plan.ceiling.bytes).saturating_sub(stands + recent);
        let after = [(Look::Stands, stands), (Look::Summary, summary), (Look::Recent, recent)];
        say(format_args!("  after  {}", bar(after.into_iter(), scale)))?;
    }
    say(format_args!("  budget {}┘\n", "─".repeat((plan.budget_bytes * BAR_WIDTH / scale).saturating_sub(1))))?;

    for row in rows.iter().take(MOST_ROWS) {
        let label = inert(&clipped(row.first.label(text), LABEL_WIDTH));
        let more = (row.count > 1).then(|| painted(FAINT, format_args!(" and {} more", grouped(row.count - 1))));
        let ((style, mark, verb), more) = (row.look.legend(), more.unwrap_or_default());
        say(format_args!("  {} {verb:9} {:>10}  {label}{more}", painted(style, mark), grouped(row.bytes)))?;
    }
    if rows.len() > MOST_ROWS {
        say(painted(FAINT, format_args!("  … and {} more rows, which --json lists", grouped(rows.len() - MOST_ROWS))))?;
    }
    say("")
}

fn verdict(plan: &Plan) -> String {
    let (fixed, ceiling) = (grouped(plan.fixed_bytes), grouped(plan.ceiling.bytes));
    let goes_to = if plan.needs_engine() { "the summary" } else { "the newest links" };
    match plan.ceiling.basis {
        _ if !plan.evicts_anything() => {
            "nothing would move: it holds only standing regions and its newest entries".to_owned()
        }
        Basis::None => format!("no room: {fixed} bytes must stay; {}", plan.what_takes_the_room()),
        _ if !plan.ceiling.can_fit => {
            format!("it cannot fit its budget: {}; {goes_to} would get {ceiling} bytes", plan.what_takes_the_room())
        }
        _ => format!(
            "{fixed} bytes are fixed, which leaves {ceiling} for {goes_to}; `memcondense condense` makes the pass"
        ),
    }
}
