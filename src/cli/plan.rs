//! `memcondense plan`.

use std::io;
use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use clap::Args;
use serde::Serialize;

use super::exit::{Abort, Exit};
use super::flags::RuleFlags;
use super::output::{self, FAINT, GOOD, STRONG, painted, say, say_indented};
use super::width::{columns, cut, padded};
use crate::config::Config;
use crate::config::rules::Rules;
use crate::memory::layout::{Form, Order, Region, RegionKind};
use crate::memory::plan::{Fate, Plan};
use crate::memory::room::Basis;
use crate::ops::{Context, Stop};
use crate::store::state::{Report, lossy};
use crate::text::display::{as_sentence, grouped, inert};
use crate::text::secrets;
use crate::text::size::{Size, Unit};

const WIDEST_BAR: usize = 72;
const MOST_ROWS: usize = 60;
const MOST_LARGEST: usize = 12;
const WIDEST_LABEL: usize = 60;
const NARROWEST_LABEL: usize = 12;

#[derive(Args)]
pub struct Arguments {
    /// A memory file
    file: PathBuf,
    #[command(flatten)]
    rules: RuleFlags,
    /// Print one JSON object, with every part of the file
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
        say_plan(plan, &rules, config, protected.is_some())?;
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
        reason: &'static str,
        overrule: Option<&'static str>,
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
    let row = |(at, region): (usize, &Region)| RegionRow {
        kind: region.kind,
        start: region.range.start,
        end: region.range.end,
        fate: plan.fates[at],
        reason: plan.reason(at),
        overrule: plan.overruled_by(at),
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
        regions: plan.layout.regions.iter().enumerate().map(row).collect(),
    }
}

/// How a stretch of the file is drawn. The marks differ as well as the colours.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Look {
    Lasting,
    Recent,
    Shortened,
    Summary,
    Moves,
}

impl Look {
    fn of(region: &Region, fate: Fate) -> Self {
        match fate {
            Fate::Evicted => Self::Moves,
            Fate::Shortened => Self::Shortened,
            Fate::Rewritten => Self::Summary,
            Fate::Kept if region.is_entry() && region.kind != RegionKind::Standing => Self::Recent,
            Fate::Kept => Self::Lasting,
        }
    }

    /// Its colour, its mark and its verb.
    fn legend(self) -> (Style, &'static str, &'static str) {
        match self {
            Self::Lasting => (AnsiColor::Blue.on_default(), "█", "stays"),
            Self::Recent => (GOOD, "▓", "stays"),
            Self::Shortened => (AnsiColor::Yellow.on_default(), "▚", "shortened"),
            Self::Summary => (AnsiColor::Magenta.on_default(), "▒", "rewritten"),
            Self::Moves => (FAINT, "░", "archived"),
        }
    }
}

/// Neighbouring regions with one fate and one reason.
struct Row {
    look: Look,
    first: usize,
    reason: &'static str,
    count: usize,
    /// In the unit that the file is shown in.
    size: usize,
}

/// Each subject has a row. A heading shares the row of what follows it, and entries and items share one with their like.
fn rows(plan: &Plan, unit: Unit) -> Vec<Row> {
    let (mut rows, regions): (Vec<Row>, _) = (Vec::new(), &plan.layout.regions);
    for (at, region) in regions.iter().enumerate() {
        let (look, reason) = (Look::of(region, plan.fates[at]), plan.reason(at));
        let size = unit.measure_to_show(plan.layout.text_of(at));
        let is_minor = region.level == 0 && region.verdict().is_some() || region.kind == RegionKind::Entry;
        let is_under = |row: &Row| row.count == 1 && region.level == 0 && region.holder == Some(row.first);
        match rows.last_mut() {
            Some(last)
                if is_under(last)
                    && regions[last.first].kind == RegionKind::Heading
                    && plan.fates[last.first] == plan.fates[at] =>
            {
                (last.look, last.reason, last.size) = (look, reason, last.size + size);
            }
            Some(last) if is_minor && (last.look, last.reason) == (look, reason) => {
                (last.count, last.size) = (last.count + 1, last.size + size);
            }
            _ => rows.push(Row { look, first: at, reason, count: 1, size }),
        }
    }
    rows
}

/// What stays, by section.
fn largest_rows(plan: &Plan) -> Vec<Row> {
    let row = |(first, size)| Row { look: Look::Lasting, first, reason: plan.section_reason(first), count: 1, size };
    plan.largest_kept().into_iter().map(row).collect()
}

/// `cells` is how many of them a size reaches to.
fn bar(parts: impl Iterator<Item = (Look, usize)>, cells: impl Fn(usize) -> usize) -> String {
    let (mut total, mut drawn) = (0, 0);
    let part = |(look, size): (Look, usize)| {
        total += size;
        let (end, (style, mark, _)) = (cells(total), look.legend());
        painted(style, mark.repeat(end - std::mem::replace(&mut drawn, end)))
    };
    parts.map(part).collect()
}

fn say_bars(plan: &Plan, rows: &[Row], limit: Size) -> io::Result<()> {
    let width = WIDEST_BAR.min(output::width() - "  budget ".len());
    let total = |look| rows.iter().filter(|row| row.look == look).map(|row| row.size).sum::<usize>();
    let scale = rows.iter().map(|row| row.size).sum::<usize>().max(limit.amount);
    let cells = |size: usize| ((size * width + scale / 2) / scale).min(width);
    say(format_args!("  now    {}", bar(rows.iter().map(|row| (row.look, row.size)), cells)))?;
    if plan.has_room() && plan.evicts_anything() {
        let (lasting, recent) = (total(Look::Lasting), total(Look::Recent));
        let summary = plan.fixed_and_room().iter().sum::<usize>().saturating_sub(lasting + recent);
        let after = [(Look::Lasting, lasting), (Look::Summary, summary), (Look::Recent, recent)];
        say(format_args!("  after  {}", bar(after.into_iter(), cells)))?;
    }
    say(format_args!("  budget {}┘\n", "─".repeat(cells(limit.amount).saturating_sub(1))))
}

fn say_plan(plan: &Plan, rules: &Rules, config: &Config, is_protected: bool) -> io::Result<()> {
    let counted = rules.counted(plan.layout.text);
    let limit = rules.budget.tightest(&counted);
    let rows = rows(plan, limit.unit);
    let name = painted(STRONG, output::short_path(&rules.path, config));
    let (size, profile) = (limit.unit.counted(limit.unit.measure_to_show(&counted)), inert(&rules.profile.name));
    output::say_about(&name, &format!("{size}, budget {} ({profile})", limit.in_words()))?;
    say("")?;
    say_bars(plan, &rows, limit)?;

    if is_protected || !plan.ceiling.can_fit {
        say("  The largest sections that stay:")?;
        say_rows(plan, &largest_rows(plan), MOST_LARGEST)?;
    }
    if !is_protected && (plan.ceiling.can_fit || plan.evicts_anything()) {
        say_rows(plan, &rows, MOST_ROWS)?;
    }
    if is_protected { Ok(()) } else { say_how_to_overrule(plan) }
}

fn say_rows(plan: &Plan, rows: &[Row], most: usize) -> io::Result<()> {
    let shown = &rows[..rows.len().min(most)];
    let size_width = shown.iter().map(|row| grouped(row.size).len()).max().unwrap_or(0);
    let reason_width = shown.iter().map(|row| columns(row.reason)).max().unwrap_or(0);
    for row in shown {
        let ((style, mark, verb), reason) = (row.look.legend(), painted(FAINT, padded(row.reason, reason_width)));
        let start = format!("  {} {verb:9}  {:>size_width$}  {reason}  ", painted(style, mark), grouped(row.size));
        let more = (row.count > 1).then(|| painted(FAINT, format_args!(" and {} more", grouped(row.count - 1))));
        let more = more.unwrap_or_default();
        let room = output::width().saturating_sub(columns(&start) + columns(&more));
        let label = inert(&secrets::mask(plan.layout.regions[row.first].label(plan.layout.text)));
        output::say_after(&start, cut(&label, room.clamp(NARROWEST_LABEL, WIDEST_LABEL)) + &more)?;
    }
    if rows.len() > most {
        say(painted(FAINT, format_args!("  … and {} more rows, which --json lists", grouped(rows.len() - most))))?;
    }
    say("")
}

/// Each way that applies to this file, once.
fn say_how_to_overrule(plan: &Plan) -> io::Result<()> {
    let mut said = Vec::new();
    for (at, how) in (0..plan.fates.len()).filter_map(|at| Some((at, plan.overruled_by(at)?))) {
        if !said.contains(&how) {
            let aim = match plan.layout.regions[at].kind {
                _ if plan.fates[at] != Fate::Kept => "To keep something",
                RegionKind::Pinned => "To let a pinned section go",
                RegionKind::Marked => "To let marked text go",
                RegionKind::Entry => "To keep fewer entries",
                _ if plan.layout.regions[at].verdict().is_none() => "To let a named section go",
                _ => "To let a section go",
            };
            say(painted(FAINT, format_args!("  {aim}, {how}.")))?;
            said.push(how);
        }
    }
    if said.is_empty() { Ok(()) } else { say("") }
}

fn verdict(plan: &Plan) -> String {
    let unit = plan.unit();
    let [fixed, room] = plan.fixed_and_room().map(|amount| unit.estimated(amount));
    let goes_to = if plan.needs_engine() { "the summary" } else { "the other links" };
    match plan.ceiling.basis {
        _ if !plan.evicts_anything() => {
            "nothing would move: it holds only text that must stay and its newest entries".to_owned()
        }
        Basis::None => format!("no room: {fixed} must stay; {}", plan.what_takes_the_room()),
        _ if !plan.ceiling.can_fit => {
            format!("it cannot fit its budget: {}; {goes_to} would get {room}", plan.what_takes_the_room())
        }
        _ => format!(
            "what stays takes {fixed}, which leaves {room} for {goes_to}; `memcondense condense` makes the pass"
        ),
    }
}
