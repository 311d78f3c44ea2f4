//! Flags that several commands take.

use std::num::NonZeroU32;

use clap::Args;

use crate::config::rules::Overrides;
use crate::text::size::Size;

/// The flags that override a file's settings.
#[derive(Args)]
pub struct RuleFlags {
    /// The size to fit: 25000, 32KiB, "20000 chars" or "8000 tokens" [default: the host's]
    #[arg(long, value_name = "SIZE")]
    budget: Option<Size>,
    /// The number of lines to fit
    #[arg(long, value_name = "N")]
    max_lines: Option<NonZeroU32>,
    /// The most entries to keep word for word [default: 12]
    #[arg(long, value_name = "N")]
    keep: Option<usize>,
    /// The host whose rules apply [default: chosen by path]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// "builtin", or a name under [engines] in the configuration
    #[arg(long, value_name = "NAME")]
    engine: Option<String>,
}

impl From<RuleFlags> for Overrides {
    fn from(RuleFlags { budget, max_lines, keep, profile, engine }: RuleFlags) -> Self {
        Self { budget, max_lines, keep, profile, engine }
    }
}

pub fn passes_back(text: &str) -> Result<NonZeroU32, &'static str> {
    text.parse().map_err(|_| "give a number of passes, from 1")
}
