//! From sections and what each is to the regions that tile a markdown file.

use std::ops::Range;

use super::features::{self, Item};
use super::hints::Hints;
use super::lists::{self, List};
use super::region::{Ground, Region, RegionKind, Series};
use super::sections::{Dating, Section};
use super::source::Source;
use super::units::{Role, Unit};
use super::verdict::{Purpose, Setting, Verdict};
use super::{index, items, markers, names, serial};
use crate::memory::form::Form;
use crate::memory::{condensed, link};
use crate::text::markdown::Shape;

struct Builder<'a, 'b> {
    source: &'b Source<'a>,
    sections: &'b [Section<'a>],
    units: &'b [Unit],
    form: Form,
    hints: &'b Hints,
    regions: Vec<Region<'a>>,
    /// For each section, the region that has its heading.
    region_of: Vec<Option<usize>>,
    /// For each section, whether some heading under it is a unit of its own.
    holds_units: Vec<bool>,
}

pub fn build<'a>(
    source: &Source<'a>,
    sections: &[Section<'a>],
    units: &[Unit],
    form: Form,
    hints: &Hints,
) -> Vec<Region<'a>> {
    let (regions, region_of) = (Vec::with_capacity(sections.len()), vec![None; sections.len()]);
    let mut holds_units = vec![false; sections.len()];
    for (section, unit) in sections.iter().zip(units).filter(|(section, _)| section.level > 0) {
        let Some(parent) = section.parent.filter(|_| unit.role != Role::Part) else { continue };
        // An entry, or a stray `#` line, is the parent of later entries only in name.
        let above = &sections[parent];
        let is_in_name = section.is_sequenced() && (above.is_sequenced() || above.level == 1);
        holds_units[parent] |= !is_in_name || above.body_blocks().is_empty() && units[parent + 1].role != Role::Part;
    }
    let mut builder = Builder { source, sections, units, form, hints, regions, region_of, holds_units };
    (0..sections.len()).filter(|&index| !sections[index].blocks.is_empty()).for_each(|index| builder.add(index));
    builder.regions
}

impl<'a> Builder<'a, '_> {
    fn add(&mut self, index: usize) {
        let (section, role) = (&self.sections[index], self.units[index].role);
        let is_whole = |last: &&mut Region| last.kind != RegionKind::Heading && !matches!(last.series, Series::List(_));
        if let Some(last) = self.regions.last_mut().filter(|_| role == Role::Part).filter(is_whole) {
            last.range.end = self.source.span(section.blocks.clone()).end;
            protect(self.source, last, section.blocks.clone());
            self.region_of[index] = Some(self.regions.len() - 1);
            return;
        }
        let list = lists::find(self.source, section, role, self.form);
        let head = section.blocks.start..list.as_ref().map_or(section.blocks.end, |list| list.starts[0]);
        if !head.is_empty() {
            self.push_head(index, head, list.is_some());
        }
        if let Some(list) = list {
            self.push_items(index, &list);
        }
    }

    fn push(&mut self, mut region: Region<'a>, blocks: Range<usize>) {
        region.range = self.source.span(blocks.clone());
        protect(self.source, &mut region, blocks);
        self.regions.push(region);
    }

    /// The heading, with as much of the text under it as is not a list.
    fn push_head(&mut self, index: usize, blocks: Range<usize>, heads_a_list: bool) {
        let (section, unit) = (&self.sections[index], &self.units[index]);
        let is_bare = (section.body..blocks.end).all(|at| self.source.blocks[at].shape == Shape::Rule);
        let whole = Region {
            level: if section.dating == Dating::Above { 0 } else { section.level },
            stamp: section.stamp,
            dated_in_heading: !matches!(section.dating, Dating::Undated | Dating::Below),
            setting: unit.setting,
            serial: section.serial,
            holder: section.parent.and_then(|parent| self.region_of[parent]),
            is_bare,
            ..Region::new(RegionKind::Heading, 0..0, section.title)
        };
        self.region_of[index] = Some(self.regions.len());
        let has_parts = self.units.get(index + 1).is_some_and(|next| next.role == Role::Part);
        let holds = heads_a_list || self.holds_units[index];
        let is_written_under =
            section.is_first_of_its_name && !section.is_sequenced() && names::heads_a_list(section.title);
        let heading = match unit.role {
            Role::Certain(kind, ground) => return self.push(Region { kind, ground, ..whole }, blocks),
            Role::Declared | Role::Released => return self.push(whole.written_under(), blocks),
            _ if condensed::is_title(section.title) => {
                return self.push(Region { kind: RegionKind::ForeignSummary, ..whole }, blocks);
            }
            _ if holds && (is_written_under || self.form == Form::Index) => whole.clone().written_under(),
            _ if holds => whole.clone(),
            _ => return self.push(judged(whole, unit), blocks),
        };
        // The text under a heading can leave without it, or what stays below would fall under another heading.
        let text = if heads_a_list || is_bare && !has_parts { blocks.end } else { section.body };
        self.push(Region { is_bare: true, ..heading }, blocks.start..text);
        if text < blocks.end {
            let under = Region { level: 0, holder: self.region_of[index], ..whole };
            self.push(judged(under, unit), text..blocks.end);
        }
    }

    fn push_items(&mut self, index: usize, list: &List) {
        let (source, section, unit) = (self.source, &self.sections[index], &self.units[index]);
        let has_entry_below = self.sections.get(index + 1).is_some_and(|next| next.parent == Some(index));
        let joins_headed_entries = has_entry_below || section.level == 0 && index > 0 || section.is_sequenced();
        let ends = list.starts.iter().skip(1).copied().chain([section.blocks.end]);
        let (mut header, mut label) = (None, None);
        for (place, blocks) in list.starts.iter().zip(ends).map(|(&start, end)| start..end).enumerate() {
            let first = blocks.clone().find(|&at| source.blocks[at].shape != Shape::Comment).unwrap_or(blocks.start);
            let (block, is_row) = (&source.blocks[first], source.blocks[first].shape == Shape::Row);
            let stamp = if is_row { block.stamp(source.day_order) } else { source.stamps[first] };
            let is_header = is_row && items::is_under_header(source, first + 1);
            let is_above_items =
                blocks.len() == 1 && blocks.end < section.blocks.end && source.blocks[blocks.end].shape == Shape::Item;
            let is_label =
                is_above_items && stamp.is_none() && items::is_label(block) && !index::is_link(source, first);
            label = label.filter(|_| block.shape == Shape::Item);
            let bold_title = Some(block.title()).filter(|line| line.starts_with("**"));
            let mut region = Region {
                stamp: stamp.or(section.stamp),
                serial: bold_title.and_then(serial::find).map(|(_, number)| number),
                holder: header.filter(|_| is_row && !is_header).or(label).or(self.region_of[index]),
                heads_items: is_header || is_label,
                series: Series::List(section.blocks.start),
                setting: if list.is_a_series || unit.is_released { Setting::Series } else { Setting::Alone },
                ..Region::new(RegionKind::Heading, 0..0, section.title)
            };
            match unit.role {
                _ if self.form == Form::Index && index::is_pointer(source, first) => {
                    region.kind = RegionKind::Condensed
                }
                _ if is_header => header = Some(self.regions.len()),
                Role::Certain(kind, ground) if list.only_dated_go && stamp.is_none() => {
                    (region.kind, region.ground) = (kind, ground);
                }
                _ if is_label => label = Some(self.regions.len()),
                _ => {
                    let text = source.text_of(first..blocks.end);
                    let item = Item { text, place, count: list.starts.len(), is_dated: stamp.is_some() };
                    region.judge(self.verdict_on(index, list, &item, first));
                    if joins_headed_entries && region.kind == RegionKind::Entry && self.form != Form::Index {
                        region.series = Series::Main;
                    }
                }
            }
            self.push(region, blocks);
        }
    }

    fn verdict_on(&self, section: usize, list: &List, item: &Item, block: usize) -> Verdict {
        let (source, unit, link_type) = (self.source, &self.units[section], self.link_type(block));
        let sums = features::of_item(&unit.sums, item, link_type.as_deref());
        let verdict = Verdict::of(&sums, source.blocks[block].start, "item");
        let section_bytes = source.span(self.sections[section].blocks.clone()).len();
        match link_type.as_deref() {
            _ if unit.is_released => verdict.released(),
            Some("user") => verdict.declared(Purpose::Identity),
            Some("feedback") => verdict.declared(Purpose::Rules),
            _ if source.blocks[block].lines().next().is_some_and(|line| line.starts_with("[ ]")) => {
                verdict.declared(Purpose::State)
            }
            _ if list.is_the_log && item.is_dated => verdict.released(),
            _ if unit.role == Role::Judged => verdict.within(unit.verdict, source.share(section_bytes)),
            _ => verdict,
        }
    }

    /// What the linked file says that it holds, or else the first word of its name, as in `feedback_tests.md`.
    fn link_type(&self, block: usize) -> Option<String> {
        let target = index::is_link(self.source, block).then(|| link::first_path(self.source.blocks[block].title()))?;
        let target = target.unwrap_or_default();
        let name = target.file_name().unwrap_or_default().to_string_lossy();
        let kind = self.hints.link_types.get(&target).map_or(&*name, String::as_str);
        Some(names::normal(kind).split(' ').next().unwrap_or_default().to_owned())
    }
}

fn judged<'a>(mut region: Region<'a>, unit: &Unit) -> Region<'a> {
    region.judge(unit.verdict);
    let is_in_order = match region.setting {
        Setting::Alone => region.kind == RegionKind::Entry,
        Setting::Series => region.kind != RegionKind::Standing,
        Setting::Log => true,
    };
    Region { series: if is_in_order { Series::Main } else { Series::Topics }, ..region }
}

/// What holds a marker, or another tool's block, stays whatever it says.
fn protect(source: &Source, region: &mut Region, blocks: Range<usize>) {
    let may_go = region.verdict().is_some() || matches!(region.kind, RegionKind::Heading | RegionKind::ForeignSummary);
    if may_go && source.has_shape(blocks.clone(), Shape::Managed) {
        (region.kind, region.ground) = (RegionKind::Managed, Ground::Kind);
    } else if may_go && source.has_marker(blocks, markers::KEEP) {
        (region.kind, region.ground) = (RegionKind::Marked, Ground::Kind);
    }
}
