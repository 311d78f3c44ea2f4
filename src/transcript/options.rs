//! What a caller asks for.

use smart_default::SmartDefault;

use super::formats::Format;
use super::tools::Tools;
use super::trim::Trim;
use crate::text::size::Size;

const KEEP_TOKENS: usize = 20_000;

/// How far to go. The defaults are those of `memcondense transcript`.
#[derive(Clone, Debug, SmartDefault)]
#[non_exhaustive]
pub struct Options {
    /// Detected unless given.
    pub format: Option<Format>,
    /// Stage 1 runs only if this is given. It then also cuts a recent result, if nothing else meets the budget.
    pub trim: Option<Trim>,
    /// If this is given, the long arguments of old calls are cut in the same way.
    pub trim_calls: Option<Trim>,
    /// How much of the newest tool output stages 1 and 2 leave alone.
    #[default(40_000)]
    pub protect_tokens: usize,
    /// Stage 2 changes nothing for less than this many tokens, since every edit costs the provider's cache.
    #[default(20_000)]
    pub min_recovered: usize,
    /// Stage 3 runs only if this is given and still exceeded. It cannot be in lines.
    pub budget: Option<Size>,
    /// How much of the end of the conversation stage 3 keeps verbatim. The default gives way to a small budget.
    #[default(KEEP_TOKENS)]
    pub keep_tokens: usize,
    /// Removes the signed thinking that an edit makes stale, in every format and even from an unfinished turn.
    pub strip_thinking: bool,
    /// The caller's own tools and phrases that mark what must be kept.
    pub tools: Tools,
    /// The file in which the caller keeps what is taken out, as a word of a command. The placeholders name it.
    pub(crate) kept_in: Option<String>,
}

impl Options {
    /// A tail that the caller chose is kept, even if the budget is then missed.
    pub(super) fn scales_tail(&self) -> bool {
        self.keep_tokens == KEEP_TOKENS
    }
}
