//! What a caller gets back.

use super::document::Document;
use super::formats::Format;

/// What was done.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The format, as detected or given.
    pub format: Format,
    /// Tokens of o200k_base in the text that the model saw.
    pub old_tokens: usize,
    /// Tokens in the text that it sees now.
    pub new_tokens: usize,
    /// Tool results that lost their middle.
    pub trimmed: usize,
    /// Tool results that became a placeholder.
    pub emptied: usize,
    /// Calls whose long arguments lost their middle.
    pub calls_trimmed: usize,
    /// Images that became a placeholder.
    pub images_removed: usize,
    /// Signed thinking blocks removed as stale.
    pub thinking_removed: usize,
    /// If there is a new summary: the position or line in the input, from zero, at which the kept messages start.
    pub first_kept_entry: Option<usize>,
    /// The result is still over the budget.
    pub over_budget: bool,
    /// No safe result was possible, so the output is the input.
    pub refused: bool,
    /// Why less was done than might be expected, and what to do about it.
    pub detail: Option<String>,
    /// What else the transcript's owner should know.
    pub warnings: Vec<String>,
    pub(super) was_over_budget: bool,
    /// How many of the warnings are about the input, not the result.
    pub(super) input_warnings: usize,
}

impl Report {
    /// The report on the input, before anything is done.
    pub(super) fn of_input(format: Format, tokens: usize, over_budget: bool, warnings: Vec<String>) -> Self {
        Self {
            format,
            old_tokens: tokens,
            new_tokens: tokens,
            trimmed: 0,
            emptied: 0,
            calls_trimmed: 0,
            images_removed: 0,
            thinking_removed: 0,
            first_kept_entry: None,
            over_budget,
            was_over_budget: over_budget,
            refused: false,
            detail: None,
            input_warnings: warnings.len(),
            warnings,
        }
    }

    /// The report on a result that is given up for the input.
    pub(crate) fn unchanged(mut self) -> Self {
        self.warnings.truncate(self.input_warnings);
        let input = Self::of_input(self.format, self.old_tokens, self.was_over_budget, self.warnings);
        Self { refused: self.refused, ..input }
    }
}

/// A shrunk transcript. It borrows all that did not change from the input.
#[derive(Debug)]
pub struct Shrunk<'a> {
    pub(super) input: &'a [u8],
    pub(super) edited: Option<Document<'a>>,
    pub(super) report: Report,
}

impl Shrunk<'_> {
    /// What was done.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Whether the result differs from the input.
    pub fn changed(&self) -> bool {
        self.edited.is_some()
    }

    /// The result in pieces, for writing out without a second copy in memory.
    pub fn chunks(&self) -> impl Iterator<Item = &[u8]> {
        let edited = self.edited.iter().flat_map(|document| document.pieces(document.records.iter()));
        edited.chain((!self.changed()).then_some(self.input))
    }

    /// The result.
    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.chunks().map(<[u8]>::len).sum());
        self.chunks().for_each(|chunk| bytes.extend_from_slice(chunk));
        bytes
    }
}
