//! The regions that a file divides into.

use std::ops::Range;

use super::verdict::{Setting, Verdict};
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
    /// Rules, identity or present state.
    #[default]
    Standing,
    /// A heading or a table's header, which leaves with the last of what is under it.
    Heading,
    /// Our summary with its pointer to the archive. In an index, the pointer alone.
    Condensed,
    /// Another tool's summary, which is archived like an entry.
    ForeignSummary,
    Entry,
    /// Reference notes, or what might be standing. It stays while there is room.
    Doubtful,
}

/// Why a region is of its kind, where the kind does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Ground {
    #[default]
    Kind,
    /// The profile's `standing` has its heading.
    Named,
    /// It is in an instruction file, outside the sections that are open to us.
    Instructions,
    /// The agent looks for this heading when it adds an entry.
    WrittenUnder,
    Judged(Verdict),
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
    pub ground: Ground,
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
    /// A table's header, or a label over bullets.
    pub heads_items: bool,
    pub(super) dated_in_heading: bool,
    pub(super) setting: Setting,
    pub(super) serial: Option<u32>,
    pub series: Series,
}

impl<'a> Region<'a> {
    pub(super) fn new(kind: RegionKind, range: Range<usize>, title: &'a str) -> Self {
        Self { kind, range, title, ..Self::default() }
    }

    pub(super) fn written_under(self) -> Self {
        Self { kind: RegionKind::Standing, ground: Ground::WrittenUnder, ..self }
    }

    pub(super) fn judge(&mut self, verdict: Verdict) {
        self.ground = Ground::Judged(verdict);
        self.kind = match () {
            () if verdict.stands() => RegionKind::Standing,
            () if verdict.is_an_entry(self.setting) => RegionKind::Entry,
            () => RegionKind::Doubtful,
        };
    }

    /// Makes it history, whatever it says, if each of its bullets is under this mark.
    pub(super) fn release_if_all_marked(&mut self, text: &str, mark: &str) {
        let lines = text[self.range.clone()].lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
        let (marks, others): (Vec<&str>, Vec<&str>) = lines.partition(|line| line.starts_with(mark));
        if let Some(verdict) = self.verdict().filter(|_| !marks.is_empty() && others.len() <= marks.len()) {
            (self.kind, self.ground) = (RegionKind::Entry, Ground::Judged(verdict.released()));
            self.series = if self.series == Series::Topics { Series::Main } else { self.series };
        }
    }

    /// Whether a pass may move it, whole.
    pub fn is_entry(&self) -> bool {
        self.verdict().is_some() || self.kind == RegionKind::ForeignSummary
    }

    /// `None` for what stays or goes whatever it says.
    pub fn verdict(&self) -> Option<Verdict> {
        if let Ground::Judged(verdict) = self.ground { Some(verdict) } else { None }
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
