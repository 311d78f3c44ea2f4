//! Why a transcript is not shrunk.

use super::formats::{Format, FormatError};
use crate::text::decode::NotText;
use crate::text::display::grouped;

pub const LARGEST_BYTES: usize = 1 << 31;
/// Each takes some 150 bytes of memory, however short it is.
pub const MOST_RECORDS: usize = 1_000_000;
pub const UNMARKED: &str = "UTF-16 without a byte-order mark";

/// Why the input could not be read as a transcript.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is nothing in it.
    #[error("it is empty; name a file that holds a conversation")]
    Empty,
    /// It is in this encoding, not UTF-8. Without a byte-order mark, this is the likely one.
    #[error("{}", not_utf8(.0))]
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
    /// It has over a million lines or messages.
    #[error("it is over the limit of {} records; split it, or start a new session", grouped(MOST_RECORDS))]
    TooManyRecords,
    /// The budget was in lines.
    #[error("a transcript has no budget in lines; give one like \"100000 tokens\"")]
    BudgetInLines,
}

fn not_utf8(encoding: &'static str) -> String {
    match encoding {
        UNMARKED => format!("it has a NUL byte near its start, so it is probably {UNMARKED}; save it as UTF-8"),
        named => NotText::Wide(named).to_string(),
    }
}

/// Why a transcript that could be read is left as it was.
#[derive(Debug, thiserror::Error)]
pub enum Hazard {
    #[error(
        "the last reply is waiting on its tools and must go back with its signed thinking, which an edit would make \
         stale; run this when the turn has ended, or give --strip-thinking"
    )]
    OpenTurn,
    #[error("the result would have had {0}; try without --budget, or with another --keep-tokens")]
    Unsound(&'static str),
}
