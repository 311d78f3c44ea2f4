//! The features of a section or an item: its words, its shape, and its place in the file.

use super::names::{self, Lists};
use super::sections::{Dating, Section};
use super::source::Source;
use super::survey::{Group, Survey, lead_word};
use super::verdict::{self, Sums};
use super::wording;
use crate::text::markdown::{Shape, list_item};

/// How much of a heading's words counts for the headings under it.
const INHERITED: f32 = 0.6;
/// Features of smaller values get less of the fit's trust, which is all that these two do.
const IN_GENERAL: f32 = 0.5;
const IN_SETTING: f32 = 0.3;
const LONGEST_LABEL: usize = 80;
const LEVELS: [&str; 5] = ["level-0", "level-1", "level-2", "level-3", "level-4"];

fn count(number: usize) -> f32 {
    (number as f32).ln_1p() / 2.0
}

fn share(part: usize, whole: usize) -> f32 {
    part as f32 / whole.max(1) as f32
}

/// Each feature counts in general, and once more in its setting, since a place says other things of an entry than of a
/// subject.
struct InSetting<'a>(&'a mut Sums, &'static str);

impl InSetting<'_> {
    fn add(&mut self, name: &str, value: impl Into<f32>) {
        let value = value.into();
        self.0.add("shape", name, value * IN_GENERAL);
        self.0.add(self.1, name, value * IN_SETTING);
    }
}

pub fn of_heading(section: &Section) -> Sums {
    let mut sums = verdict::sums();
    wording::add_title(&mut sums, section.title, section.lists);
    sums
}

/// `headings` has `of_heading` for every section.
pub fn of_section(source: &Source, sections: &[Section], survey: &Survey, headings: &[Sums], at: usize) -> Sums {
    let (section, place) = (&sections[at], &survey.places[at]);
    let parent = section.parent.filter(|&parent| Some(parent) != survey.title);
    let mut sums = headings[at].clone();
    if let Some(parent) = parent {
        sums.include(&headings[parent], INHERITED);
        wording::add_lists(&mut sums, "parent-has", sections[parent].lists);
    }
    wording::add_body(&mut sums, source.text_of(section.body_blocks()));
    let setting = match () {
        () if section.is_sequenced() => "dated",
        () if place.is_inside_sequenced => "in-dated",
        () if parent.is_some() => "in-undated",
        () => "undated",
    };
    sums.add("all", "bias", 1.0);
    let features = &mut InSetting(&mut sums, setting);
    features.add("bias", true);
    add_heading(features, section, survey);
    add_content(features, source, section, place.bytes, place.children);
    add_company(features, sections, survey, at, parent);
    add_neighbours(features, source, sections, survey, at);
    sums
}

fn add_heading(features: &mut InSetting, section: &Section, survey: &Survey) {
    features.add(LEVELS[usize::from(section.level).min(LEVELS.len() - 1)], true);
    features.add("title-words", count(section.length));
    features.add("subtitle", names::main_clause(section.title).len() < section.title.len());
    features.add("title-digits", section.title.contains(|c: char| c.is_ascii_digit()));
    features.add("title-lower-case", section.title.starts_with(char::is_lowercase));
    features.add("date-leads", section.dating == Dating::Leading);
    features.add("date-trails", section.dating == Dating::Trailing);
    features.add("date-of-revision", section.dating == Dating::Revised);
    features.add("date-below", section.dating == Dating::Below);
    features.add("latest-date", section.stamp.is_some_and(|stamp| Some(stamp.date) == survey.latest));
    features.add("numbered", section.serial.is_some());
    features.add("namesakes", count(section.namesakes - 1));
    features.add("unique", section.is_unique());
    features.add("first-namesake", section.is_first_of_its_name && !section.is_unique());
    features.add("last-namesake", section.is_last_of_its_name && !section.is_unique());
}

fn add_content(features: &mut InSetting, source: &Source, section: &Section, all_bytes: usize, children: Group) {
    let blocks = &source.blocks[section.body_blocks()];
    let of_shape = |shape| blocks.iter().filter(|block| block.shape == shape).count();
    let (span, file_bytes) = (source.span(section.blocks.clone()), source.text.len());
    features.add("bytes", count(span.len() / 100));
    features.add("share-of-file", share(all_bytes, file_bytes).sqrt());
    features.add("bare", of_shape(Shape::Rule) == blocks.len());
    features.add("bullets", count(of_shape(Shape::Item)));
    features.add("only-bullets", share(of_shape(Shape::Item), blocks.len()));
    features.add("table", of_shape(Shape::Row) > 0);
    features.add("code", of_shape(Shape::Code) > 0);
    features.add("dated-lines", share(source.dated_lines(section.body_blocks()), blocks.len()));
    features.add("children", count(children.count));
    features.add("dated-children", share(children.sequenced, children.count));
    // The top and the end of a file are told by bytes, since a pass shortens it.
    features.add("near-top", 1.0 / (1.0 + span.start as f32 / 1000.0));
    features.add("near-end", 1.0 / (1.0 + (file_bytes - span.end) as f32 / 1000.0));
    features.add("way-down", share(span.start, file_bytes));
}

fn add_company(features: &mut InSetting, sections: &[Section], survey: &Survey, at: usize, parent: Option<usize>) {
    let (section, place) = (&sections[at], &survey.places[at]);
    let level = survey.levels[usize::from(section.level)];
    let siblings = parent.map_or(level, |parent| survey.places[parent].children);
    features.add("siblings", count(siblings.count));
    features.add("dated-siblings", share(siblings.sequenced, siblings.count));
    features.add("stating-siblings", share(siblings.statements, siblings.count));
    features.add("dated-level", share(level.sequenced, level.count));
    features.add("same-opening", count(place.same_opening.saturating_sub(1)));
    features.add("same-lists", if section.lists.is_empty() { 0.0 } else { count(place.same_lists.saturating_sub(1)) });
    features.add("follows-rule", place.follows_rule);
    features.add("lacks-usual-rule", if place.follows_rule { 0.0 } else { share(level.after_rules, level.count) });
    if let Some(parent) = parent {
        let (above, uncles) = (&sections[parent], survey.levels[usize::from(sections[parent].level)]);
        features.add("parent", true);
        features.add("parent-dated", above.is_sequenced());
        features.add("parent-bare", above.body_blocks().is_empty());
        features.add("parent-words", count(above.length));
        features.add("parent-level-1", above.level == 1);
        features.add("parent-share", share(survey.places[parent].bytes, survey.bytes).sqrt());
        features.add("uncles", count(uncles.count));
        features.add("dated-uncles", share(uncles.sequenced, uncles.count));
        features.add("parents-day", section.stamp.zip(above.stamp).is_some_and(|(own, other)| own.date == other.date));
    }
}

/// Mostly what shows an undated heading to be a part of the entry above it, whatever its level.
fn add_neighbours(features: &mut InSetting, source: &Source, sections: &[Section], survey: &Survey, at: usize) {
    let (section, place) = (&sections[at], &survey.places[at]);
    features.add("dated-peer-above", place.peer_above.is_some_and(|peer| sections[peer].is_sequenced()));
    features.add("dated-peer-below", place.peer_below.is_some_and(|peer| sections[peer].is_sequenced()));
    features.add("first-of-peers", place.peer_above.is_none());
    features.add("last-of-peers", place.peer_below.is_none());
    let opens_alike = |peer: &usize| lead_word(sections[*peer].title) == lead_word(section.title);
    features.add("opens-like-peer", place.peer_above.iter().chain(&place.peer_below).any(opens_alike));
    let above = &sections[at.saturating_sub(1)];
    let is_after_stub = above.level >= section.level && source.span(above.body_blocks()).len() < 200;
    features.add("after-stub", is_after_stub);
    features.add("after-dated-stub", is_after_stub && above.is_sequenced());
    features.add("after-repeated-heading", above.level >= section.level && !above.is_unique());
    let Some(entry) = place.sequenced_above.map(|entry| &sections[entry]) else {
        return features.add("above-all-dated", place.sequenced_below.is_some());
    };
    let (entries, is_among) = (survey.levels[usize::from(entry.level)], place.sequenced_below.is_some());
    features.add(if is_among { "among-dated" } else { "below-all-dated" }, true);
    if section.level <= entry.level {
        let usual = share(entries.interrupted, entries.sequenced + 2);
        let undated = survey.levels[usize::from(section.level)];
        let is_only_here = survey.places[place.sequenced_above.unwrap_or(at)].sequenced_above.is_none();
        features.add(if is_among { "usual-among-dated" } else { "usual-below-dated" }, usual * 2.0);
        features.add("larger-than-dated", if section.level < entry.level { count(undated.count) } else { 0.0 });
        features.add(
            "usual-in-series",
            if entry.serial.is_some() || entry.dating == Dating::Leading { usual * 2.0 } else { 0.0 },
        );
        features.add("after-first-dated", is_only_here);
    }
}

/// What the notes of one file have in place of a section.
pub fn of_notes(sums: &mut Sums) {
    sums.add("all", "bias", 1.0);
    sums.add("item", "note", 1.0);
}

/// A bullet, a paragraph, a row, a link or a note.
pub struct Item<'a> {
    pub text: &'a str,
    pub place: usize,
    /// Of the items in its list.
    pub count: usize,
    pub is_dated: bool,
}

/// An item starts from the features of its section. `link_type` is what an index line's topic file says that it holds.
pub fn of_item(section: &Sums, item: &Item, link_type: Option<&str>) -> Sums {
    let mut sums = section.clone();
    let line = item.text.trim_start().lines().next().unwrap_or_default();
    let line = list_item(line).unwrap_or(line);
    let label = line.split_once([':', '：', ']', '—']).map(|(label, _)| label);
    if let Some(label) = label.filter(|label| label.len() <= LONGEST_LABEL) {
        let mut own = verdict::sums();
        wording::add_title(&mut own, label, names::lists(label));
        sums.include(&own, INHERITED);
    }
    wording::add_body(&mut sums, item.text);
    let opening = &line[..line.floor_char_boundary(2 * LONGEST_LABEL)];
    wording::add_lists(&mut sums, "item-has", names::lists(opening) & Lists::ABOUT);
    if let Some(kind) = link_type {
        sums.add("link", kind, 1.0);
    }
    sums.add("item", if link_type.is_some() { "link" } else { "other" }, 1.0);
    sums.add("item", "bytes", count(item.text.len() / 40));
    sums.add("item", "count", count(item.count));
    sums.add("item", "near-top", 1.0 / (1.0 + item.place as f32 / 2.0));
    sums.add_if("item", "dated", item.is_dated);
    sums.add_if("item", "row", line.starts_with('|'));
    sums
}
