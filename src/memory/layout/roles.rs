//! Which sections stand, which are entries, and which only hold entries.
//!
//! Evicting a rule does more harm than keeping an entry, so doubt is settled towards keeping.

use super::markers;
use super::names::{self, Name};
use super::region::{Claim, RegionKind};
use super::sections::{Dating, Section};
use super::source::Source;
use super::survey::{Position, Survey, is_pinned};
use crate::memory::condensed;
use crate::text::markdown::Shape;
use SectionRole::{Continues, Doubtful, Entry, Holds, Stands};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionRole {
    Stands(RegionKind),
    /// Entries are written under it.
    Holds,
    Entry,
    /// It may be a standing topic or an entry.
    Doubtful(Claim),
    /// More of the section before it.
    Continues,
}

const STANDS: SectionRole = Stands(RegionKind::Standing);
const PINNED: SectionRole = Stands(RegionKind::Pinned);

/// A heading that recurs this often is a part of each entry.
const USUAL_REPEATS: usize = 3;
/// Past this, even a heading that names rules or state is only how the agent opens its entries.
const MOST_STANDING_REPEATS: usize = 5;
/// An entry with no more text than this has only announced what follows it.
const LONGEST_STUB: usize = 300;
/// So many sub-headings, in a large share of the file, are where the file grows.
const FEWEST_CHILDREN_IN_BULK: usize = 4;
/// So many dated sub-headings make a heading the holder of a log.
const FEWEST_DATED_CHILDREN: usize = 3;
/// One part in so many of the file makes a section its bulk, a large log, or too much to be a part of an entry.
const BULK_SHARE: usize = 3;
const LARGE_SHARE: usize = 4;
const OWN_LOG_SHARE: usize = 10;

struct Judge<'a> {
    source: &'a Source<'a>,
    sections: &'a [Section<'a>],
    survey: Survey,
    roles: Vec<SectionRole>,
    /// For each section, the one that opened the run of `Continues` that it is in, or itself.
    owners: Vec<usize>,
    /// The entry being read has gone on under a heading of a higher level than its own.
    is_in_pasted_document: bool,
}

pub fn assign(source: &Source, sections: &[Section]) -> Vec<SectionRole> {
    let (survey, roles, owners) = (Survey::of(source, sections), Vec::new(), Vec::new());
    let mut judge = Judge { source, sections, survey, roles, owners, is_in_pasted_document: false };
    for (index, section) in sections.iter().enumerate() {
        let role = judge.role(index);
        let owner = if role == Continues { judge.owners[index - 1] } else { index };
        judge.is_in_pasted_document =
            owner != index && (judge.is_in_pasted_document || section.level < sections[owner].level);
        judge.roles.push(role);
        judge.owners.push(owner);
    }
    judge.roles
}

impl Judge<'_> {
    fn role(&self, index: usize) -> SectionRole {
        let section = &self.sections[index];
        let parent = section.parent.map(|parent| self.owners[parent]).map(|parent| (parent, self.roles[parent]));
        if section.is_ours {
            Stands(RegionKind::Condensed)
        } else if index == 0 {
            Stands(RegionKind::Preamble)
        } else if section.level == 0 || self.source.has_marker(section.blocks.clone(), markers::ENTRIES) {
            Holds
        } else if matches!(parent, Some((_, Stands(RegionKind::Marked)))) {
            Stands(RegionKind::Marked)
        } else if is_pinned(section) {
            PINNED
        } else if self.survey.title == Some(index) {
            Stands(RegionKind::Preamble)
        } else if self.marks_whole_section(section) {
            Stands(RegionKind::Marked)
        } else if condensed::is_title(section.title) {
            Entry
        } else if section.is_sequenced() {
            self.sequenced(index, parent)
        } else {
            self.undated(index, parent)
        }
    }

    /// Further down a list, the marker is about the bullet that it is on.
    fn marks_whole_section(&self, section: &Section) -> bool {
        let (blocks, is_item) = (section.blocks.clone(), |&at: &usize| self.source.blocks[at].shape == Shape::Item);
        let first_item = blocks.clone().find(is_item).unwrap_or(blocks.end);
        let after_items = blocks.clone().rfind(is_item).map_or(blocks.end, |last| last + 1);
        self.source.has_marker(blocks.start..first_item, markers::KEEP)
            || self.source.has_marker(after_items..blocks.end, markers::KEEP)
    }

    /// Nothing but its own sub-headings has come since the parent.
    fn is_still_in(&self, index: usize, parent: usize) -> bool {
        self.owners[index - 1] == parent
    }

    /// Joins the parent's region if nothing else has come between, and otherwise takes the parent's role.
    fn within(&self, index: usize, parent: usize) -> SectionRole {
        if self.is_still_in(index, parent) { Continues } else { self.roles[parent] }
    }

    fn sequenced(&self, index: usize, parent: Option<(usize, SectionRole)>) -> SectionRole {
        let (section, inside) = (&self.sections[index], self.survey.inside[index]);
        if let Some((parent, role)) = parent {
            let (above, is_only_numbered) = (&self.sections[parent], section.stamp.is_none());
            let is_a_part = match role {
                Entry | PINNED => {
                    !self.survey.is_entry_level(section.level, above.level) || is_only_numbered && above.is_sequenced()
                }
                // `Week 2` under `Roadmap` is a plan.
                STANDS => is_only_numbered && above.name == Name::Topic && !self.is_bulk(parent),
                _ => false,
            };
            if is_a_part {
                return self.within(index, parent);
            }
        }
        if section.level == 1 && self.follows_stub(index) && self.sections[index - 1].level > 1 {
            return Continues;
        }
        let is_in_log = section.level > 2 && matches!(parent, Some((_, Entry | Holds)));
        let is_only_a_heading = section.body_blocks().is_empty() && inside.sequenced_children >= FEWEST_DATED_CHILDREN;
        let otherwise = if is_only_a_heading { Holds } else { Entry };
        if is_in_log { otherwise } else { self.dated_topic(section).unwrap_or(otherwise) }
    }

    /// A date on a heading can say when a topic was last true, not when an entry was written.
    fn dated_topic(&self, section: &Section) -> Option<SectionRole> {
        let is_among_topics = section.level <= 2 && self.survey.has_more_topics_than_dates(section.level);
        let subject = section.title.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default();
        match section.name {
            _ if section.dating == Dating::Leading => None,
            name if name.stands() && section.is_unique() => Some(STANDS),
            name if name.stands() && section.namesakes < USUAL_REPEATS => Some(Doubtful(Claim::Fair)),
            _ if !section.is_unique() => None,
            Name::Topic if section.dating == Dating::Revised => Some(STANDS),
            _ if section.dating == Dating::Revised => Some(Doubtful(Claim::Fair)),
            Name::Topic if is_among_topics => Some(Doubtful(Claim::Strong)),
            Name::Topic if section.level <= 2 && names::is_label(subject) => Some(Doubtful(Claim::Fair)),
            Name::Log if is_among_topics => Some(Doubtful(Claim::Weak)),
            _ if is_among_topics && section.serial.is_none() && names::is_short(section.title) => {
                Some(Doubtful(Claim::Fair))
            }
            _ => None,
        }
    }

    fn undated(&self, index: usize, parent: Option<(usize, SectionRole)>) -> SectionRole {
        let section = &self.sections[index];
        // A stray `#` line is the parent of the rest of the file only in name.
        let is_under_top_level = section.parent.is_some_and(|parent| self.sections[parent].level == 1);
        match parent {
            Some((parent, role @ (Entry | Doubtful(_)))) => {
                let is_misplaced = is_under_top_level && section.name == Name::Rules;
                if (is_misplaced || role != Entry && section.name.stands()) && section.is_unique() {
                    STANDS
                } else if self.is_still_in(index, parent) || self.continues_entry(index) {
                    Continues
                } else if is_under_top_level && !self.is_rest_of_document(index, parent) {
                    self.named_standing(section).unwrap_or_else(|| self.top_level(index))
                } else {
                    role
                }
            }
            Some((parent, STANDS | PINNED)) => self.under_standing(index, parent),
            _ if self.continues_entry(index) => Continues,
            _ => self.named_standing(section).unwrap_or_else(|| match parent {
                Some((parent, Holds)) if section.level > 2 => self.under_holder(index, parent),
                _ => self.top_level(index),
            }),
        }
    }

    /// A dated sub-heading has interrupted a dated document, which now goes on.
    fn is_rest_of_document(&self, index: usize, parent: usize) -> bool {
        let name = self.sections[index].name;
        let heads_a_log = name.heads_a_list() && self.survey.inside[index].has_anything_dated();
        self.sections[parent].is_sequenced()
            && self.survey.position(index) == Position::Among
            && !name.stands()
            && !heads_a_log
    }

    fn named_standing(&self, section: &Section) -> Option<SectionRole> {
        if !section.name.stands() {
            None
        } else if section.is_first_of_its_name || section.namesakes < USUAL_REPEATS {
            Some(STANDS)
        } else {
            (section.namesakes <= MOST_STANDING_REPEATS).then_some(Doubtful(Claim::Fair))
        }
    }

    /// A sub-heading of a standing section stands with it, unless the agent keeps a log there.
    fn under_standing(&self, index: usize, parent: usize) -> SectionRole {
        let (section, inside) = (&self.sections[index], self.survey.inside[index]);
        let (above, around) = (&self.sections[parent], self.survey.inside[parent]);
        let names_a_topic = section.name.stands() || section.name == Name::Topic;
        if !self.is_still_in(index, parent) && self.continues_entry(index) {
            Continues
        } else if self.roles[parent] == PINNED {
            let is_pinned_too =
                self.is_still_in(index, parent) || names_a_topic || around.sequenced_children < FEWEST_DATED_CHILDREN;
            if is_pinned_too { self.within(index, parent) } else { Doubtful(Claim::Weak) }
        } else if inside.has_anything_dated() {
            if section.name == Name::Log { Holds } else { STANDS }
        } else if above.name != Name::Rules && self.is_bulk(parent) && !section.name.stands() {
            Doubtful(if names_a_topic { Claim::Strong } else { Claim::Fair })
        } else if self.is_still_in(index, parent) || names_a_topic {
            self.within(index, parent)
        } else {
            Doubtful(if around.has_mostly_dated_children() { Claim::Weak } else { Claim::Fair })
        }
    }

    fn under_holder(&self, index: usize, parent: usize) -> SectionRole {
        let section = &self.sections[index];
        let is_label = section.is_unique() && names::is_label(section.title);
        let holder_lists_subjects = !self.sections[parent].name.heads_a_list()
            && !self.survey.inside[parent].has_mostly_dated_children()
            && self.survey.level(self.sections[parent].level).is_topical();
        if self.survey.inside[index].has_anything_dated() {
            Holds
        } else if holder_lists_subjects && section.is_unique() && names::is_short(section.title) {
            Doubtful(Claim::Fair)
        } else if section.name == Name::Topic && is_label {
            Doubtful(Claim::Weak)
        } else {
            Entry
        }
    }

    fn is_bulk(&self, index: usize) -> bool {
        let inside = self.survey.inside[index];
        inside.children >= FEWEST_CHILDREN_IN_BULK && self.source.is_over_one_in(BULK_SHARE, inside.bytes)
    }

    fn follows_rule(&self, index: usize) -> bool {
        self.source.blocks[self.sections[index].blocks.start - 1].shape == Shape::Rule
    }

    /// The section before is a dated heading with at most a few fields under it.
    fn follows_stub(&self, index: usize) -> bool {
        let (above, body) = (&self.sections[index - 1], self.sections[index - 1].body_blocks());
        self.roles[index - 1] == Entry
            && above.is_sequenced()
            && self.source.span(body.clone()).len() <= LONGEST_STUB
            && !self.source.has_shape(body, Shape::Item)
            && !self.follows_rule(index)
    }

    /// Agents write the parts of an entry, or paste a whole document, under headings as high as the entry's own.
    fn continues_entry(&self, index: usize) -> bool {
        let (section, inside, owner) = (&self.sections[index], self.survey.inside[index], self.owners[index - 1]);
        let entry = &self.sections[owner];
        let wording = |title| names::normal(names::main_clause(title));
        let opens_a_cycle = !section.is_unique() && wording(entry.title) == wording(section.title);
        let heads_a_log = section.name.heads_a_list() && inside.sequenced_children > 0
            || inside.has_log_lines && self.source.is_over_one_in(OWN_LOG_SHARE, inside.bytes);
        let keeps_its_place = match section.name {
            Name::Rules => section.is_first_of_its_name || section.namesakes <= MOST_STANDING_REPEATS,
            Name::State => !self.is_in_pasted_document && self.named_standing(section) == Some(STANDS),
            _ => false,
        };
        if self.roles[owner] != Entry || opens_a_cycle || heads_a_log || keeps_its_place {
            return false;
        }
        // Standing sections gather below the last entry.
        let is_last_word = self.survey.position(index) == Position::After && section.is_unique();
        let is_set_apart = self.follows_rule(index);
        let is_usual_part = section.namesakes >= USUAL_REPEATS || section.name == Name::Part && !section.is_unique();
        let opens_document = self.follows_stub(index) && (section.level == 1 || section.name == Name::Part);
        let is_in_document = section.level > 1
            && (self.is_in_pasted_document && !(is_last_word && is_set_apart)
                || section.level < entry.level && !is_last_word && self.survey.is_level_of_parts(section.level));
        let is_shell_comment = section.level == 1 && section.title.starts_with(|c: char| c.is_lowercase() || c == '.');
        opens_document || is_in_document || !is_set_apart && (is_usual_part || is_shell_comment)
    }

    /// An undated section with no heading above it that settles its role.
    fn top_level(&self, index: usize) -> SectionRole {
        let (section, inside) = (&self.sections[index], self.survey.inside[index]);
        let (level, position) = (self.survey.level(section.level), self.survey.position(index));
        let (is_short, is_label) = (names::is_short(section.title), names::is_label(section.title));
        let is_set_apart = level.has_few_unknown() || position != Position::Among;
        let is_large = self.source.is_over_one_in(LARGE_SHARE, inside.bytes);
        let is_list_label = section.name.heads_a_list() && is_label && !level.has_too_many_lists();
        let is_lesson = level.is_of_statements() && !is_label;
        match section.name {
            Name::Topic if is_lesson && !is_short => Doubtful(Claim::Weak),
            Name::Topic if section.is_first_of_its_name && is_set_apart && !level.has_too_many_topics() => STANDS,
            Name::Topic if section.is_first_of_its_name || section.namesakes < USUAL_REPEATS => {
                Doubtful(if is_set_apart || level.is_topical() { Claim::Strong } else { Claim::Weak })
            }
            _ if inside.has_mostly_dated_children() || inside.has_log_lines => Holds,
            _ if is_list_label && (section.is_first_of_its_name || inside.children > 0) => Holds,
            Name::Log if section.is_unique() && (is_large || is_short && !is_lesson && !level.has_too_many_lists()) => {
                Holds
            }
            Name::Log => Entry,
            _ if !section.is_unique() => Entry,
            _ if self.is_bulk(index) && (!self.survey.has_dated_entries || inside.sequenced_children > 0) => Holds,
            _ if names::is_emphatic(section.title) => Doubtful(Claim::Strong),
            _ => self.by_shape_alone(index),
        }
    }

    fn by_shape_alone(&self, index: usize) -> SectionRole {
        let section = &self.sections[index];
        let (level, position) = (self.survey.level(section.level), self.survey.position(index));
        let (is_short, is_label) = (names::is_short(section.title), names::is_label(section.title));
        let is_document_title = section.level == 1 && !is_label && !self.survey.has_more_topics_than_dates(1);
        let is_exception = level.has_few_unknown() && self.survey.has_dated_entries;
        match position {
            _ if level.is_of_statements() && !is_exception && is_label => Doubtful(Claim::Weak),
            _ if level.is_of_statements() && !is_exception => Entry,
            Position::Before | Position::After if is_exception && is_short => STANDS,
            Position::Before => Doubtful(Claim::Fair),
            Position::Among if is_document_title => Entry,
            _ if level.is_topical() || is_exception && is_short => Doubtful(Claim::Fair),
            _ if is_exception || is_short => Doubtful(Claim::Weak),
            _ => Entry,
        }
    }
}

/// In an instruction file, everything outside the sections that its owner marked is kept as if marked to keep.
pub fn stand_unless_marked(source: &Source, sections: &[Section], roles: &mut [SectionRole]) {
    let mut opened = vec![false; sections.len()];
    for (index, section) in sections.iter().enumerate() {
        let is_marked = section.level > 0 && source.has_marker(section.blocks.clone(), markers::ENTRIES);
        opened[index] = is_marked || section.parent.is_some_and(|parent| opened[parent]);
        if !opened[index] && !section.is_ours {
            roles[index] = Stands(RegionKind::Marked);
        }
    }
}
