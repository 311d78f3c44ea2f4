//! The regions that a file divides into.

use std::ops::Range;

use crate::text::date::Stamp;
use crate::text::decode::without_mark;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RegionKind {
    /// Front matter, the title and the text under it.
    Preamble,
    Pinned,
    /// Marked `<!-- memcondense:keep -->`.
    Marked,
    /// Between another tool's markers.
    Managed,
    /// Rules or present state.
    #[default]
    Standing,
    /// A heading over entries, which leaves with the last of them.
    Heading,
    /// Our summary with its pointer to the archive. In an index, the pointer alone.
    Condensed,
    /// Another tool's summary, which is archived like an entry.
    ForeignSummary,
    Entry,
    /// Could be standing or an entry, so it goes only when the file cannot fit otherwise.
    Doubtful,
}

/// How good a doubtful region's claim to stand is. The weakest go first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// More likely an entry: it gives way to the summary.
    #[default]
    Weak,
    /// More likely standing, by its shape or its place: the summary gives way to it.
    Fair,
    /// Its heading speaks for it too.
    Strong,
}

/// A run of entries with an order and a newest of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Series {
    #[default]
    Main,
    Topics,
    List(usize),
}

/// Whole lines. The regions of a file tile it.
#[derive(Clone, Debug, Default)]
pub struct Region<'a> {
    pub kind: RegionKind,
    /// Of a doubtful region.
    pub claim: Claim,
    pub range: Range<usize>,
    /// Its heading, or the one that it stands under.
    pub title: &'a str,
    /// The level of the heading that it opens with, or zero.
    pub level: u8,
    pub stamp: Option<Stamp>,
    /// The region with the heading that this one was written under.
    pub holder: Option<usize>,
    /// A heading with nothing under it.
    pub is_bare: bool,
    pub(super) dated_in_heading: bool,
    pub(super) serial: Option<u32>,
    pub(super) series: Series,
}

impl<'a> Region<'a> {
    pub(super) fn new(kind: RegionKind, range: Range<usize>, title: &'a str) -> Self {
        Self { kind, range, title, ..Self::default() }
    }

    pub fn is_entry(&self) -> bool {
        matches!(self.kind, RegionKind::Entry | RegionKind::Doubtful | RegionKind::ForeignSummary)
    }

    /// What to call it when speaking to its owner.
    pub fn label(&self, text: &'a str) -> &'a str {
        let own_line = || without_mark(&text[self.range.clone()]).trim_start().lines().next().unwrap_or("").trim_end();
        if self.level > 0 { self.title } else { own_line() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    OldestFirst,
    NewestFirst,
    Mixed,
    /// Nothing in the file shows it.
    Unknown,
}
