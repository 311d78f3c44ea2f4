//! Shrinks a conversation's history, and leaves one that its provider still accepts.
//!
//! Three stages run in order: cut the middle of oversized tool results (if asked), empty old tool results, and,
//! if a budget is still exceeded, summarise the older messages. Whatever is not changed stays byte for byte.
//! The user's words, and what else cannot be had again, outlast all three: see [`Tools`].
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

mod advice;
mod arguments;
mod bytes;
mod calls;
mod cut;
mod digest;
mod document;
mod error;
mod exchange;
mod fork;
mod formats;
mod framing;
mod gather;
mod images;
mod json;
mod kept;
mod marks;
mod meaning;
mod messages;
mod options;
mod prune;
mod reading;
mod record;
mod removed;
mod replies;
mod requests;
mod results;
mod shrunk;
mod soundness;
mod stages;
mod summarise;
mod thinking;
mod todos;
mod tools;
mod trim;
mod usage;

pub use error::Error;
pub(crate) use error::LARGEST_BYTES;
pub(crate) use fork::{Fork, Resumable};
pub use formats::{Format, FormatError};
pub(crate) use json::Json;
pub use options::Options;
pub(crate) use removed::{Removed, any_text};
pub use shrunk::{Report, Shrunk};
pub(crate) use stages::{format_of, shrink_with, survey};
pub use tools::Tools;
pub use trim::Trim;

use crate::memory::room::Ratios;
use crate::summarise::builtin;

/// Shrinks a transcript. Any summary is written by the built-in engine, so this is offline and deterministic.
pub fn shrink<'a>(input: &'a [u8], options: &Options) -> Result<Shrunk<'a>, Error> {
    shrink_with(input, options, Ratios::default(), &mut |brief| Some(builtin::summarise(brief, Vec::new())))
}
