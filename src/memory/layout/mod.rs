//! How a memory file divides into regions that stand and entries that may go.

mod features;
mod hints;
mod index;
mod items;
mod lists;
pub(super) mod markers;
mod names;
mod newest;
mod notes;
mod order;
mod region;
mod regions;
mod sections;
mod serial;
mod source;
mod survey;
mod units;
mod verdict;
mod wording;

pub use super::form::Form;
pub use hints::Hints;
pub use index::{declared, declared_type, link_targets};
pub use markers::{has_marked_entries, says_generated};
pub use names::heads_a_list;
pub use notes::content as note_content;
pub use order::Recency;
pub use region::{Ground, Order, Region, RegionKind, Series};
pub use verdict::Purpose;

use crate::text::markdown::{self, Outline};
use crate::text::parallel;
use source::Source;
use survey::Survey;

#[derive(Debug)]
pub struct Layout<'a> {
    pub text: &'a str,
    pub outline: Outline<'a>,
    pub form: Form,
    pub regions: Vec<Region<'a>>,
    pub recency: Recency,
}

impl<'a> Layout<'a> {
    pub fn of(text: &'a str, hints: &Hints) -> Self {
        let is_notes = !hints.only_marked && (hints.is_notes || markdown::is_notes(text));
        // Each is read from text on its first use.
        let load_weights_and_lists = || (verdict::sums(), names::INDEX.get(""));
        let (outline, _) = parallel::both(text.len(), || Outline::new(text, is_notes), load_weights_and_lists);
        let of_note = |note: &'a str| by_section(note, &Outline::new(note, false), hints).1;
        let (form, regions) = match is_notes {
            true => (Form::Notes, notes::regions(text, &outline, hints.longest_note, of_note)),
            false => by_section(text, &outline, hints),
        };
        let recency = order::recency(&regions, form, hints.often_newest_first);
        Self { text, outline, form, regions, recency }
    }

    pub fn text_of(&self, region: usize) -> &'a str {
        &self.text[self.regions[region].range.clone()]
    }

    pub fn texts_of(&self, kind: RegionKind) -> impl Iterator<Item = &'a str> {
        self.of_kind(kind).map(|at| self.text_of(at))
    }

    pub fn of_kind(&self, kind: RegionKind) -> impl Iterator<Item = usize> {
        (0..self.regions.len()).filter(move |&index| self.regions[index].kind == kind)
    }
}

/// The top-level blocks of a file that is an index. Nothing is scored, which is most of the cost of a layout.
pub fn index_blocks<'a>(text: &'a str, hints: &Hints) -> Option<Vec<markdown::Block<'a>>> {
    let may_be_one = !hints.only_marked && !hints.is_notes && !markdown::is_notes(text);
    let source = may_be_one.then(|| Source::undated(text, &Outline::new(text, false)))?;
    index::is_index(&source).then_some(source.blocks)
}

fn by_section<'a>(text: &'a str, outline: &Outline<'a>, hints: &Hints) -> (Form, Vec<Region<'a>>) {
    let source = Source::new(text, outline);
    let sections = sections::split(&source, hints);
    let form = if !hints.only_marked && index::is_index(&source) { Form::Index } else { Form::Markdown };
    let survey = Survey::of(&source, &sections);
    let mut units = units::find(&source, &sections, &survey, form);
    if hints.only_marked {
        units::stand_unless_marked(&source, &sections, &mut units);
    }
    let mut regions = regions::build(&source, &sections, &units, form, hints);
    if let Some(mark) = &hints.history_mark {
        regions.iter_mut().for_each(|region| region.release_if_all_marked(text, mark));
    }
    (form, regions)
}
