//! What a caller asks for.

use smart_default::SmartDefault;

use super::formats::Format;
use super::trim::Trim;
use crate::text::size::Size;

/// How far to go. The defaults are those of `memcondense transcript`.
#[derive(Clone, Debug, SmartDefault)]
#[non_exhaustive]
pub struct Options {
    /// Detected unless given.
    pub format: Option<Format>,
    /// Stage 1 runs only if this is given.
    pub trim: Option<Trim>,
    /// How much of the newest tool output stages 1 and 2 leave alone.
    #[default(40_000)]
    pub protect_tokens: usize,
    /// Stage 2 changes nothing for less than this many tokens, since every edit costs the provider's cache.
    #[default(20_000)]
    pub min_recovered: usize,
    /// Stage 3 runs only if this is given and still exceeded. It cannot be in lines.
    pub budget: Option<Size>,
    /// How much of the end of the conversation stage 3 keeps verbatim.
    #[default(20_000)]
    pub keep_tokens: usize,
    /// Removes the signed thinking that an edit makes stale, in every format and even from an unfinished turn.
    pub strip_thinking: bool,
    /// The file in which the caller keeps what is taken out, as a word of a command. The placeholders name it.
    pub(crate) kept_in: Option<String>,
}
