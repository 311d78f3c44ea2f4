//! The stages in order, and the checks around them.

use super::advice::advice;
use super::document::Document;
use super::error::{Error, Hazard};
use super::formats::Format;
use super::framing::Framing;
use super::kept::Kept;
use super::options::Options;
use super::prune::{self, Unprotected};
use super::reading::Author;
use super::shrunk::{Report, Shrunk};
use super::soundness::Soundness;
use super::summarise::{self, Draft, Summariser};
use super::{calls, cut, images, thinking, usage};
use crate::memory::room::Ratios;
use crate::text::display::grouped;
use crate::text::size::{Size, Unit};

const FILLED: &str = "what must stay word for word fills it";
const NOTHING_OLDER: &str = "nothing older than the kept messages is left to summarise";

/// As [`super::shrink`], with the caller's ratios and engine.
pub fn shrink_with<'a>(
    input: &'a [u8],
    options: &Options,
    ratios: Ratios,
    summariser: Summariser,
) -> Result<Shrunk<'a>, Error> {
    if options.budget.is_some_and(|budget| budget.unit == Unit::Lines) {
        return Err(Error::BudgetInLines);
    }
    let document = Document::read(input, options.format)?;
    let before = Soundness::of(&document);
    let report = first_report(&document, &before, options);
    let measured = usage::measured_tokens(&document);
    let mut stages = Stages { document, options, ratios, report, cause: None };
    Ok(match stages.run(&before, summariser) {
        Ok(changed) => {
            stages.explain(input, changed);
            usage::lower(&mut stages.document, measured);
            Shrunk { input, edited: changed.then_some(stages.document), report: stages.report }
        }
        Err(hazard) => {
            let detail = Some(format!("Nothing was changed: {hazard}."));
            Shrunk { input, edited: None, report: Report { refused: true, detail, ..stages.report.unchanged() } }
        }
    })
}

/// A trial run. It asks no engine, since findings only fill the room that is left.
/// A result may have lost the one record that showed its format. No budget mends that, so it is no miss.
fn meets_budget(input: &[u8], options: &Options, ratios: Ratios) -> bool {
    Document::read(input, options.format).ok().is_none_or(|document| {
        let before = Soundness::of(&document);
        let report = first_report(&document, &before, options);
        let mut stages = Stages { document, options, ratios, report, cause: None };
        let is_met = |stages: &Stages| stages.excess() == 0 && stages.cause.is_none();
        is_met(&stages) || stages.run(&before, &mut |_| Some(Vec::new())).is_ok() && is_met(&stages)
    })
}

/// Reads no more records than it must.
pub fn format_of(input: &[u8], options: &Options) -> Result<Format, Error> {
    Framing::of(input)?.format(options.format)
}

/// The report on a transcript that is left as it is.
pub fn survey(input: &[u8], options: &Options) -> Result<Report, Error> {
    let document = Document::read(input, options.format)?;
    Ok(first_report(&document, &Soundness::of(&document), options))
}

fn first_report(document: &Document, soundness: &Soundness, options: &Options) -> Report {
    let (tokens, over_budget) = (document.size(Unit::Tokens), exceeded(document, options).is_some());
    Report::of_input(document.format, tokens, over_budget, input_warnings(document, soundness))
}

/// The budget, if there is one and the document is over it.
fn exceeded(document: &Document, options: &Options) -> Option<Size> {
    options.budget.filter(|budget| document.size(budget.unit) > budget.amount)
}

fn input_warnings(document: &Document, soundness: &Soundness) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut unparsed = document.records.iter().filter(|record| !record.parses);
    if let Some(line) = unparsed.next().map(|first| first.index + 1) {
        warnings.push(match unparsed.count() {
            0 => format!("line {line} is not valid JSON, and was kept as it is"),
            others => format!("line {line} and {} more are not valid JSON, and were kept as they are", grouped(others)),
        });
    }
    if document.format.begins_elsewhere(&document.records) {
        let remedy = "so it gets no summary; `/compact` in Codex makes it stand alone";
        warnings.push(format!(
            "its older messages are in the rollout that it was forked from and are not counted, {remedy}"
        ));
    }
    // The last reply's calls may simply not have run yet.
    let last_reply =
        document.live().rev().map(|record| &record.reading).take_while(|reading| reading.author != Author::User);
    let pending = last_reply.flat_map(|reading| &reading.parts).filter(|part| part.call.is_some()).count();
    let (calls, results) = soundness.unpaired();
    if calls > pending || results > 0 {
        warnings.push(format!(
            "the input already has unpaired tool calls ({calls}) or results ({results}), which a provider may refuse"
        ));
    }
    warnings
}

struct Stages<'a, 'o> {
    document: Document<'a>,
    options: &'o Options,
    ratios: Ratios,
    report: Report,
    /// Why no summary can meet the budget, if none can.
    cause: Option<&'static str>,
}

impl Stages<'_, '_> {
    /// Returns whether anything changed.
    fn run(&mut self, before: &Soundness, summariser: Summariser) -> Result<bool, Hazard> {
        let kept = Kept::find(&self.document.records, &self.options.tools);
        self.prune(&kept);
        self.strip_stale_thinking()?;
        if let Some(budget) = exceeded(&self.document, self.options) {
            self.cause = self.meet(budget, &kept, summariser)?;
            self.report.detail = None;
        }
        let Self { document, report, .. } = self;
        let edits = report.trimmed + report.emptied + report.calls_trimmed + report.images_removed;
        let changed = edits > 0 || report.first_kept_entry.is_some();
        if changed {
            Soundness::of(document).no_worse_than(before)?;
        }
        let stale = thinking::count_signed(&document.records[thinking::stale_from(document)..]);
        if stale > 0 {
            report.warnings.push(format!(
                "signed thinking follows an edit ({} blocks), and newer models refuse it; \
                 if yours does, shrink the original again with --strip-thinking",
                grouped(stale)
            ));
        }
        report.new_tokens = document.size(Unit::Tokens);
        report.over_budget = exceeded(document, self.options).is_some();
        Ok(changed)
    }

    /// Says why the budget was missed, and what would meet it from the input or from the result, which may replace it.
    fn explain(&mut self, input: &[u8], changed: bool) {
        let Some(budget) = exceeded(&self.document, self.options) else { return };
        let result = changed.then(|| Vec::from_iter(self.document.pieces(self.document.records.iter())).concat());
        let starts = || result.as_deref().into_iter().chain([input]);
        let meets = |options: &Options| starts().all(|start| meets_budget(start, options, self.ratios));
        let advice =
            |cause| format!(": {cause}; {}", advice(self.options, budget, self.document.size(budget.unit), meets));
        let why = self.cause.map(advice).unwrap_or_default();
        self.report.detail = Some(format!("Still over the budget of {}{why}.", budget.in_words()));
    }

    fn prune(&mut self, kept: &Kept) {
        let Self { document, options, report, .. } = self;
        let kept_in = options.kept_in.as_deref();
        let old = Unprotected::find(document, options.protect_tokens, kept);
        let [trim, trim_calls] =
            [options.trim, options.trim_calls].map(|trim| trim.filter(|trim| trim.left() <= trim.over));
        if let Some(trim) = options.trim.into_iter().chain(options.trim_calls).find(|trim| trim.left() > trim.over) {
            report.warnings.push(format!(
                "nothing was trimmed: the head, marker and tail come to {} characters, more than the threshold of {}",
                grouped(trim.left()),
                grouped(trim.over)
            ));
        }
        report.calls_trimmed =
            trim_calls.map_or(0, |trim| calls::trim(document, trim, options.protect_tokens, kept, kept_in));
        report.trimmed = trim.map_or(0, |trim| old.trim(document, trim, kept_in));
        match old.empty(document, options.min_recovered, kept_in) {
            Ok(emptied) => report.emptied = emptied,
            Err(0) => {}
            Err(tokens) => {
                report.detail = Some(format!(
                    "Emptying old tool results would recover {} tokens, under the {} of --min-recovered.",
                    grouped(tokens),
                    grouped(options.min_recovered)
                ));
            }
        }
    }

    /// Gives up the least that it can: old images, then older messages, and last of all what is recent.
    fn meet(&mut self, budget: Size, kept: &Kept, summariser: Summariser) -> Result<Option<&'static str>, Hazard> {
        let counts_images = budget.unit != Unit::Tokens;
        if counts_images {
            self.remove_images(&images::old(&self.document))?;
            if let (enough, true) = images::holding(&self.document, self.excess(), false) {
                self.remove_images(&enough)?;
            }
        }
        let mut draft = None;
        while self.excess() > 0 {
            draft = Draft::best(&self.document, self.options, budget, self.ratios);
            let tail = draft.as_ref().filter(|draft| draft.is_smaller()).map_or(0, |draft| draft.cut);
            if draft.as_ref().is_some_and(Draft::meets_budget) || !self.last_resort(tail, counts_images, kept)? {
                break;
            }
        }
        let cause = if self.excess() > 0 { self.summarise(draft, summariser)? } else { None };
        if !counts_images {
            self.remove_images(&images::old(&self.document))?;
        }
        Ok(cause)
    }

    fn excess(&self) -> usize {
        self.options.budget.map_or(0, |budget| self.document.size(budget.unit).saturating_sub(budget.amount))
    }

    fn remove_images(&mut self, places: &[images::Place]) -> Result<bool, Hazard> {
        images::remove(&mut self.document, places);
        self.report.images_removed += places.len();
        self.strip_stale_thinking().map(|()| !places.is_empty())
    }

    /// For a tail that is itself over the budget. Returns whether anything was left to take out of it.
    fn last_resort(&mut self, tail: usize, counts_images: bool, kept: &Kept) -> Result<bool, Hazard> {
        let trim = self.options.trim.filter(|trim| trim.left() <= trim.over);
        if counts_images && self.remove_images(&images::holding(&self.document, self.excess(), trim.is_some()).0)? {
            return Ok(true);
        }
        let kept_in = self.options.kept_in.as_deref();
        let was_cut = trim.is_some_and(|trim| prune::trim_largest(&mut self.document, tail, trim, kept, kept_in));
        self.report.trimmed += usize::from(was_cut);
        self.strip_stale_thinking().map(|()| was_cut)
    }

    /// Returns why no summary can meet the budget, if none can.
    fn summarise(&mut self, draft: Option<Draft>, summariser: Summariser) -> Result<Option<&'static str>, Hazard> {
        let Some(draft) = draft else {
            let tried_shorter_tails = self.options.scales_tail() && cut::find(&self.document.records, 0).is_some();
            return Ok(Some(if tried_shorter_tails { FILLED } else { NOTHING_OLDER }));
        };
        self.check_no_open_turn(draft.cut)?;
        if !draft.is_smaller() {
            return Ok(Some("a summary would not be smaller than what it replaced"));
        }
        let Some(summary) = draft.write(&self.document, summariser) else { return Ok(None) };
        self.report.first_kept_entry = Some(self.document.records[draft.cut].index as usize);
        summarise::insert(&mut self.document, draft.cut, summary)?;
        self.strip_stale_thinking()?;
        Ok((!draft.meets_budget()).then_some(FILLED))
    }

    fn check_no_open_turn(&self, from: usize) -> Result<(), Hazard> {
        let guarded = self.document.format == Format::Anthropic && !self.options.strip_thinking;
        if guarded { thinking::check_no_open_turn(&self.document, from) } else { Ok(()) }
    }

    /// The hosts deal with stale thinking in their own ways, so only a bare API history loses it unasked.
    fn strip_stale_thinking(&mut self) -> Result<(), Hazard> {
        let from = thinking::stale_from(&self.document);
        let stale = thinking::count_signed(&self.document.records[from..]);
        if stale > 0 && (self.document.format == Format::Anthropic || self.options.strip_thinking) {
            self.check_no_open_turn(from)?;
            thinking::strip(&mut self.document, from);
            self.report.thinking_removed += stale;
        }
        Ok(())
    }
}
