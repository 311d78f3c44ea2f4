//! Shrinks a conversation's history, and leaves one that its provider still accepts.
//!
//! Three stages run in order: cut the middle of oversized tool results (if asked), empty old tool results, and,
//! if a budget is still exceeded, summarise the older messages. Whatever is not changed stays byte for byte.
//!
//! ```
//! use memcondense::transcript::{self, Options};
//!
//! let history = format!(
//!     r#"[{{"role": "assistant", "tool_calls": [{{"id": "1", "function": {{"name": "ls", "arguments": ""}}}}]}},
//!         {{"role": "tool", "tool_call_id": "1", "content": "{}"}}]"#,
//!     "notes.md ".repeat(30_000)
//! );
//! let mut options = Options::default();
//! options.protect_tokens = 0;
//! let shrunk = transcript::shrink(history.as_bytes(), &options)?;
//! assert_eq!(shrunk.report().emptied, 1);
//! assert!(shrunk.to_vec().len() < 300);
//! # Ok::<(), transcript::Error>(())
//! ```

mod bytes;
mod cut;
mod digest;
mod document;
mod formats;
mod framing;
mod gather;
mod json;
mod marks;
mod prune;
mod reading;
mod requests;
mod soundness;
mod stages;
mod summarise;
mod thinking;
mod trim;

pub use formats::{Format, FormatError};
pub(crate) use json::Json;
pub(crate) use stages::{format_of, shrink_with, survey};
pub use trim::Trim;

use crate::memory::room::Ratios;
use crate::rank;
use crate::text::display::grouped;
use crate::text::size::Size;
use document::Document;

pub(crate) const LARGEST_BYTES: usize = 1 << 31;
const MOST_RECORDS: usize = 5_000_000;

/// How far to go. The defaults are those of `memcondense transcript`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Detected unless given.
    pub format: Option<Format>,
    /// Stage 1 runs only if this is given.
    pub trim: Option<Trim>,
    /// How much of the newest tool output stages 1 and 2 leave alone.
    pub protect_tokens: usize,
    /// Stage 2 changes nothing for less than this many tokens, since every edit costs the provider's cache.
    pub min_recovered: usize,
    /// Stage 3 runs only if this is given and still exceeded. It cannot be in lines.
    pub budget: Option<Size>,
    /// How much of the end of the conversation stage 3 keeps verbatim.
    pub keep_tokens: usize,
    /// Removes the signed thinking that an edit makes stale, in every format and even from an unfinished turn.
    pub strip_thinking: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            format: None,
            trim: None,
            protect_tokens: 40_000,
            min_recovered: 20_000,
            budget: None,
            keep_tokens: 20_000,
            strip_thinking: false,
        }
    }
}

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
    was_over_budget: bool,
    /// How many of the warnings are about the input, not the result.
    input_warnings: usize,
}

impl Report {
    /// The report on a result that is given up for the input.
    pub(crate) fn unchanged(mut self) -> Self {
        self.warnings.truncate(self.input_warnings);
        Self {
            new_tokens: self.old_tokens,
            trimmed: 0,
            emptied: 0,
            thinking_removed: 0,
            first_kept_entry: None,
            over_budget: self.was_over_budget,
            detail: None,
            ..self
        }
    }
}

/// A shrunk transcript. It borrows all that did not change from the input.
#[derive(Debug)]
pub struct Shrunk<'a> {
    input: &'a [u8],
    edited: Option<Document<'a>>,
    report: Report,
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

/// Why the input could not be read as a transcript.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is nothing in it.
    #[error("it is empty; name a file that holds a conversation")]
    Empty,
    /// It is in this encoding, not UTF-8.
    #[error("it is {0} text; save it as UTF-8, for example with `iconv -f {0} -t UTF-8`")]
    Encoding(&'static str),
    /// It begins as JSON does, but has this fault.
    #[error("it is not valid JSON ({0}); if it is still being written, try again afterwards")]
    Syntax(String),
    /// It is in none of the formats.
    #[error("it is not a transcript in a known format; {FormatError}")]
    UnknownFormat,
    /// It is not in the format that was given.
    #[error("it is in the {found} format, not {named}; leave the format out, or name that one")]
    OtherFormat {
        /// The format given.
        named: Format,
        /// The format detected.
        found: Format,
    },
    /// It is over 2 GiB.
    #[error("it is over the limit of 2 GiB; split it, or start a new session")]
    TooLarge,
    /// It has over five million lines or messages.
    #[error("it is over the limit of {} records; split it, or start a new session", grouped(MOST_RECORDS))]
    TooManyRecords,
    /// The budget was in lines.
    #[error("a transcript has no budget in lines; give one like \"100000 tokens\"")]
    BudgetInLines,
}

/// Why a transcript that could be read is left as it was.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error(
        "the last reply is waiting on its tools and must go back with its signed thinking, which an edit would make \
         stale; run this when the turn has ended, or give --strip-thinking"
    )]
    OpenTurn,
    #[error("the result would have had {0}; try without --budget, or with another --keep-tokens")]
    Unsound(&'static str),
}

/// Shrinks a transcript. Any summary is written by the built-in engine, so this is offline and deterministic.
pub fn shrink<'a>(input: &'a [u8], options: &Options) -> Result<Shrunk<'a>, Error> {
    shrink_with(input, options, Ratios::default(), &mut |brief| Some(rank::summarise(brief, Vec::new())))
}
