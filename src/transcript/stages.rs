//! The stages in order, and the checks around them.

use super::document::Document;
use super::error::{Error, Hazard};
use super::formats::Format;
use super::framing::Framing;
use super::options::Options;
use super::prune::Unprotected;
use super::reading::Author;
use super::shrunk::{Report, Shrunk};
use super::soundness::Soundness;
use super::summarise::{self, Summariser};
use super::{cut, thinking};
use crate::memory::room::Ratios;
use crate::text::display::grouped;
use crate::text::size::{Size, Unit};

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
    let mut stages = Stages { document, options, ratios, report };
    Ok(match stages.run(&before, summariser) {
        Ok(changed) => Shrunk { input, edited: changed.then_some(stages.document), report: stages.report },
        Err(hazard) => {
            let detail = Some(format!("Nothing was changed: {hazard}."));
            Shrunk { input, edited: None, report: Report { refused: true, detail, ..stages.report.unchanged() } }
        }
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
    // The last reply's calls may simply not have stages yet.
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
}

impl Stages<'_, '_> {
    /// Returns whether anything changed.
    fn run(&mut self, before: &Soundness, summariser: Summariser) -> Result<bool, Hazard> {
        self.prune();
        self.strip_stale_thinking()?;
        if let Some(budget) = exceeded(&self.document, self.options) {
            let cause = self.summarise(budget, summariser)?;
            let over = exceeded(&self.document, self.options);
            self.report.detail = over.map(|budget| format!("Still over the budget of {}: {cause}.", budget.in_words()));
        }
        let Self { document, report, .. } = self;
        let changed = report.trimmed + report.emptied > 0 || report.first_kept_entry.is_some();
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

    fn prune(&mut self) {
        let Self { document, options, report, .. } = self;
        let old = Unprotected::find(document, options.protect_tokens);
        match options.trim {
            Some(trim) if trim.left() > trim.over => report.warnings.push(format!(
                "nothing was trimmed: the head, marker and tail come to {} characters, more than the threshold of {}",
                grouped(trim.left()),
                grouped(trim.over)
            )),
            Some(trim) => report.trimmed = old.trim(document, trim, options.kept_in.as_deref()),
            None => {}
        }
        match old.empty(document, options.min_recovered, options.kept_in.as_deref()) {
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

    /// Returns what is to blame if the document is still over its budget.
    fn summarise(&mut self, budget: Size, summariser: Summariser) -> Result<&'static str, Hazard> {
        let Some(cut) = cut::find(&self.document.records, self.options.keep_tokens) else {
            return Ok(
                "nothing older than the kept messages is left to summarise; lower --keep-tokens or raise --budget",
            );
        };
        self.check_no_open_turn(cut)?;
        let summary = match summarise::write(&self.document, cut, budget, self.ratios, summariser) {
            Ok(summary) => summary,
            Err(cause) => return Ok(cause),
        };
        self.report.first_kept_entry = Some(self.document.records[cut].index as usize);
        summarise::insert(&mut self.document, cut, summary)?;
        self.strip_stale_thinking()?;
        Ok("what must stay word for word fills it; lower --keep-tokens or raise --budget")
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
