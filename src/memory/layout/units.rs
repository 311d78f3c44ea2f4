//! What each section is: certain to stay, a part of the unit above it, or a unit with a verdict of its own.

use super::features;
use super::markers;
use super::names::Lists;
use super::region::{Ground, RegionKind};
use super::sections::{Dating, Section};
use super::source::Source;
use super::survey::{Group, Survey, lead_word};
use super::verdict::{Purpose, Setting, Sums, Verdict};
use crate::memory::condensed;
use crate::memory::form::Form;
use crate::text::markdown::{RECENT_TITLE, Shape};
use crate::text::parallel;
use crate::text::words::list;

/// Past this, even a heading that the profile names is only how the agent opens its entries.
const MOST_NAMED_REPEATS: usize = 5;
/// What so many entries do is the file's form.
const FEWEST_IN_FORM: usize = 3;
/// So many headings that are alike, or that each state a lesson, are a series.
const FEWEST_IN_SERIES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Certain(RegionKind, Ground),
    /// What is written straight under it is a list, since it follows our section or the heading that we add.
    Declared,
    /// Its owner has marked what is under it as entries.
    Released,
    Judged,
    /// More of the section before it.
    Part,
}

pub struct Unit {
    pub role: Role,
    pub verdict: Verdict,
    pub sums: Sums,
    pub setting: Setting,
    /// It is, or is under, a section that is `Released`.
    pub is_released: bool,
}

pub fn find(source: &Source, sections: &[Section], survey: &Survey, form: Form) -> Vec<Unit> {
    let bytes = source.text.len();
    let headings = parallel::map(bytes, sections, |_, section| features::of_heading(section));
    let all = parallel::map(bytes, sections, |at, _| features::of_section(source, sections, survey, &headings, at));
    let mut units: Vec<Unit> = Vec::with_capacity(sections.len());
    // The unit that the last section belongs to.
    let mut owner = 0;
    for (at, (section, sums)) in sections.iter().zip(all).enumerate() {
        let heading = source.span(section.body.saturating_sub(1)..section.body).start;
        let verdict = Verdict::of(&sums, heading, if section.level > 0 { "section" } else { "top" });
        let is_named_for_rules = section.is_first_of_its_name && section.lists.intersects(Lists::LASTING);
        let by_form = is_a_part_by_form(sections, survey, at, owner);
        let verdict = by_form.map_or(verdict, |is_a_part| verdict.given_the_form(is_a_part, is_named_for_rules));
        let may_join = || form != Form::Index && units[owner].role == Role::Judged;
        let role = match certain(source, sections, survey, &units, at) {
            Some(role) => role,
            None if condensed::is_title(section.title) => Role::Judged,
            None if may_join() && verdict.is_a_part_of(units[owner].verdict) => Role::Part,
            None => Role::Judged,
        };
        owner = if role == Role::Part { owner } else { at };
        let is_released = role == Role::Released || section.parent.is_some_and(|parent| units[parent].is_released);
        let parent = section.parent.filter(|&parent| units[parent].role == Role::Judged && !section.is_sequenced());
        let parent = parent.filter(|&parent| survey.places[parent].children.count < FEWEST_IN_SERIES);
        let within = |parent: usize| verdict.within(units[parent].verdict, source.share(survey.places[parent].bytes));
        let verdict = parent.map_or(verdict, within);
        let verdict = if is_one_of_many_lessons(section, survey) { verdict.among_lessons() } else { verdict };
        let verdict = if is_released { verdict.released() } else { verdict };
        let setting = match () {
            () if section.dating == Dating::Leading || is_counted(section) => Setting::Log,
            () if section.dating == Dating::Trailing && has_the_form_of_a_log(section, survey, at) => Setting::Log,
            () if is_released || is_in_a_series(section, survey, at, verdict.purpose() == Purpose::History) => {
                Setting::Series
            }
            () => Setting::Alone,
        };
        units.push(Unit { role, verdict, sums, setting, is_released });
    }
    units
}

/// Whether the form that the file's entries repeat shows an undated heading to be a part of the entry above, or the
/// opening of the next.
fn is_a_part_by_form(sections: &[Section], survey: &Survey, at: usize, owner: usize) -> Option<bool> {
    let (section, entry, place) = (&sections[at], &sections[owner], &survey.places[at]);
    let opens_alike = lead_word(section.title) == lead_word(entry.title) && !entry.is_unique();
    let day = |section: &Section| section.stamp.map(|stamp| stamp.date);
    let is_of_another_day = section.dating == Dating::Leading && day(section) != day(entry);
    if section.level == entry.level && opens_alike
        || is_of_another_day && (section.level <= entry.level || day(section) == survey.latest)
    {
        return Some(false);
    }
    let (entries, is_below) = (survey.levels[usize::from(entry.level)], section.level > entry.level);
    let is_log_entry = has_the_form_of_a_log(entry, survey, owner);
    let have_large_parts = entries.interrupted >= FEWEST_IN_FORM && entries.interrupted * 2 > entries.sequenced;
    let is_in_entry = is_log_entry && (have_large_parts || is_below && entries.sequenced >= FEWEST_IN_FORM);
    let recurs = section.namesakes >= FEWEST_IN_FORM && (is_log_entry || entry.namesakes >= FEWEST_IN_FORM);
    (!section.is_sequenced() && (is_in_entry || recurs && (is_below || !place.follows_rule))).then_some(true)
}

/// A date after a subject says when it was last true. One before it, or under a usual opening, places an entry in a log.
fn has_the_form_of_a_log(section: &Section, survey: &Survey, at: usize) -> bool {
    let has_usual_opening = survey.places[at].same_opening >= FEWEST_IN_FORM || is_counted(section);
    section.is_sequenced() && (!matches!(section.dating, Dating::Trailing | Dating::Revised) || has_usual_opening)
}

/// As `Session 12` is.
fn is_counted(section: &Section) -> bool {
    section.is_sequenced() && list!("entry-counter").has(lead_word(section.title))
}

fn is_one_of_many_lessons(section: &Section, survey: &Survey) -> bool {
    let level = survey.levels[usize::from(section.level)];
    let are_lessons = level.statements >= FEWEST_IN_SERIES && level.statements * 2 > level.count;
    are_lessons && level.sequenced * 2 < level.count && !section.has_a_short_title()
}

fn is_in_a_series(section: &Section, survey: &Survey, at: usize, is_history: bool) -> bool {
    let level = survey.levels[usize::from(section.level)];
    let siblings = section.parent.map_or(level, |parent| survey.places[parent].children);
    let is_mostly_dated = |group: Group| group.sequenced >= FEWEST_IN_FORM && group.sequenced * 3 >= group.count * 2;
    let is_alike =
        survey.places[at].same_opening >= FEWEST_IN_SERIES && (is_history || section.title.contains(char::is_numeric));
    let is_dated_alike = section.is_sequenced() && (is_mostly_dated(level) || is_mostly_dated(siblings));
    has_the_form_of_a_log(section, survey, at)
        || is_dated_alike && section.dating != Dating::Revised
        || is_one_of_many_lessons(section, survey)
        || is_alike
        || section.namesakes >= FEWEST_IN_FORM
}

fn certain(source: &Source, sections: &[Section], survey: &Survey, units: &[Unit], at: usize) -> Option<Role> {
    let (section, of_kind) = (&sections[at], |kind| Some(Role::Certain(kind, Ground::Kind)));
    let dated_in_file = || survey.levels.iter().map(|level| level.sequenced).sum::<usize>();
    let is_the_log = |dated: usize| section.is_sequenced() && dated >= FEWEST_IN_FORM && dated * 2 > dated_in_file();
    let inherited = section.parent.and_then(|parent| match units[parent].role {
        role @ Role::Certain(RegionKind::Marked, _) => Some(role),
        // An agent that appends its entries has put them under whatever heading came last.
        role @ Role::Certain(RegionKind::Pinned | RegionKind::Standing, _) => {
            (!is_the_log(survey.places[parent].children.sequenced)).then_some(role)
        }
        _ => None,
    });
    if section.is_ours {
        of_kind(RegionKind::Condensed)
    } else if at == 0 {
        of_kind(RegionKind::Preamble)
    } else if source.has_marker_of_its_own(section.blocks.clone(), markers::ENTRIES) {
        Some(Role::Released)
    } else if section.level == 0 {
        Some(Role::Declared)
    } else if is_pinned(section) {
        of_kind(RegionKind::Pinned)
    } else if survey.title == Some(at) {
        of_kind(RegionKind::Preamble)
    } else if marks_whole_section(source, section) {
        of_kind(RegionKind::Marked)
    } else if section.is_named && (section.is_first_of_its_name || section.namesakes <= MOST_NAMED_REPEATS) {
        inherited.or(Some(Role::Certain(RegionKind::Standing, Ground::Named)))
    } else {
        inherited.or((section.title == RECENT_TITLE).then_some(Role::Declared))
    }
}

/// Some teams put the pin on every update, so a smaller heading must also read as a subject.
fn is_pinned(section: &Section) -> bool {
    section.title.trim_start_matches(['*', ' ']).starts_with('📌')
        && (section.level <= 2 || section.is_unique() && !section.is_sequenced() && section.has_a_short_title())
}

/// Further down a list, the marker is about the bullet that it is on.
fn marks_whole_section(source: &Source, section: &Section) -> bool {
    let is_item = |&at: &usize| matches!(source.blocks[at].shape, Shape::Item | Shape::Row);
    let blocks = section.blocks.clone();
    let first_item = blocks.clone().find(is_item).unwrap_or(blocks.end);
    let after_items = blocks.clone().rfind(is_item).map_or(blocks.end, |last| last + 1);
    source.has_marker_of_its_own(blocks.start..first_item, markers::KEEP)
        || source.has_marker_of_its_own(after_items..blocks.end, markers::KEEP)
}

/// In an instruction file, everything stays outside the sections that its owner marked.
pub fn stand_unless_marked(source: &Source, sections: &[Section], units: &mut [Unit]) {
    let mut opened = vec![false; sections.len()];
    for (index, section) in sections.iter().enumerate() {
        let is_marked = section.level > 0 && source.has_marker(section.blocks.clone(), markers::ENTRIES);
        opened[index] = is_marked || section.parent.is_some_and(|parent| opened[parent]);
        if !opened[index] && !section.is_ours {
            units[index].role = Role::Certain(RegionKind::Standing, Ground::Instructions);
        }
    }
}
