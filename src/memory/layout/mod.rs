//! How a memory file divides into regions that stand and entries that may go.

mod blocks;
mod index;
mod items;
mod lead;
mod lists;
mod markers;
mod names;
mod newest;
mod notes;
mod order;
mod regions;
mod roles;
mod sections;
mod source;
mod survey;

use std::ops::Range;

pub use blocks::BOM;
pub use lead::{is_date_field, opens_log_line, stamp};
pub use markers::says_generated;
pub use order::{Order, Recency};

use crate::text::date::Stamp;
use source::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// Front matter, the title and the text under it.
    Preamble,
    Pinned,
    /// Marked `<!-- memcondense:keep -->`.
    Marked,
    /// Between another tool's markers.
    Managed,
    /// Rules or present state.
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// More likely an entry: it gives way to the summary.
    Weak,
    /// More likely standing, by its shape or its place: the summary gives way to it.
    Fair,
    /// Its heading speaks for it too.
    Strong,
}

/// A run of entries with an order and a newest of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Series {
    Main,
    Topics,
    List(usize),
}

/// Whole lines. The regions of a file tile it.
#[derive(Clone, Debug)]
pub struct Region<'a> {
    pub kind: Kind,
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
    dated_in_heading: bool,
    serial: Option<u32>,
    series: Series,
}

impl<'a> Region<'a> {
    fn new(kind: Kind, range: Range<usize>, title: &'a str) -> Self {
        let series = Series::Main;
        Self {
            kind,
            claim: Claim::Weak,
            range,
            title,
            level: 0,
            stamp: None,
            holder: None,
            is_bare: false,
            dated_in_heading: false,
            serial: None,
            series,
        }
    }

    pub fn is_entry(&self) -> bool {
        matches!(self.kind, Kind::Entry | Kind::Doubtful | Kind::ForeignSummary)
    }

    /// What to call it when speaking to its owner.
    pub fn label(&self, text: &'a str) -> &'a str {
        let own_line = || blocks::first_line(&text[self.range.clone()]);
        if self.level > 0 { self.title } else { own_line() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    #[default]
    Markdown,
    /// One link a line.
    Index,
    /// Plain notes with `§` between them.
    Notes,
}

/// What the file's host and name tell us that its text does not.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// Read it as notes even if it holds too few to show that it is.
    pub is_notes: bool,
    pub often_newest_first: bool,
    /// Only sections marked `<!-- memcondense:entries -->` hold entries.
    pub only_marked: bool,
    standing: Vec<String>,
}

impl Hints {
    /// `headings` name sections that stand, besides those known in any file.
    pub fn with_standing(headings: &[String]) -> Self {
        let standing = headings.iter().map(|heading| names::normal(heading)).filter(|name| !name.is_empty()).collect();
        Self { standing, ..Self::default() }
    }
}

pub fn has_marked_entries(text: &str) -> bool {
    markers::has(text, markers::ENTRIES)
}

#[derive(Debug)]
pub struct Layout<'a> {
    pub text: &'a str,
    pub form: Form,
    pub regions: Vec<Region<'a>>,
    pub recency: Recency,
    /// The file ends inside a fence or a comment.
    pub ends_open: bool,
}

impl<'a> Layout<'a> {
    pub fn of(text: &'a str, hints: &Hints) -> Self {
        let (form, regions, ends_open) = if !hints.only_marked && (hints.is_notes || notes::has_separators(text)) {
            (Form::Notes, notes::regions(text), false)
        } else {
            markdown(text, hints)
        };
        let recency = order::recency(&regions, form, hints.often_newest_first);
        Self { text, form, regions, recency, ends_open }
    }

    pub fn text_of(&self, region: usize) -> &'a str {
        &self.text[self.regions[region].range.clone()]
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = usize> {
        (0..self.regions.len()).filter(move |&index| self.regions[index].kind == kind)
    }
}

fn markdown<'a>(text: &'a str, hints: &Hints) -> (Form, Vec<Region<'a>>, bool) {
    let scan = blocks::scan(text);
    let source = Source::new(text, scan.blocks);
    let sections = sections::split(&source, hints);
    let mut roles = roles::assign(&source, &sections);
    if hints.only_marked {
        roles::stand_unless_marked(&source, &sections, &mut roles);
    }
    if !hints.only_marked && index::is_index(&source) {
        (Form::Index, index::regions(&source, &sections, &roles), scan.ends_open)
    } else {
        (Form::Markdown, regions::build(&source, &sections, &roles), scan.ends_open)
    }
}
