//! Which sections stand, which are entries, and which only hold entries.
//!
//! Evicting a rule does more harm than keeping an entry, so doubt is settled towards keeping.

use super::blocks::Shape;
use super::names::{self, Name};
use super::sections::{Section, Source};
use super::{Kind, markers};
use crate::memory::condensed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Stands(Kind),
    /// Entries are written under it.
    Holds,
    Entry,
    /// It may be a standing topic or an entry.
    Doubtful,
    /// More of the section before it.
    Continues,
}

/// With more undated sections than this, being undated no longer sets a section apart.
const FEW_SECTIONS: usize = 8;
/// The fewest dated lines that make a section a log.
pub const FEWEST_LOG_LINES: usize = 3;

/// What the file as a whole looks like.
struct Survey {
    /// By level: dated or numbered headings that are not inside another one.
    sequenced: [usize; 7],
    /// By level: all dated or numbered headings.
    all_sequenced: [usize; 7],
    /// By level: undated headings that are not inside a dated one.
    loose: [usize; 7],
    /// The first and last section that is, or holds, a dated entry.
    series: Option<(usize, usize)>,
    children: Vec<Children>,
}

#[derive(Clone, Copy, Default)]
struct Children {
    all: usize,
    sequenced: usize,
    bytes: usize,
    log_lines: usize,
}

fn is_pinned(section: &Section) -> bool {
    section.title.trim_start_matches(['*', ' ']).starts_with('📌')
        && (section.level <= 2 || section.namesakes == 1 && !section.is_sequenced() && names::is_short(section.title))
}

impl Survey {
    fn of(source: &Source, sections: &[Section]) -> Self {
        let mut children = vec![Children::default(); sections.len()];
        for (index, section) in sections.iter().enumerate().rev() {
            children[index].bytes += source.span(section.blocks.clone()).len();
            if !section.is_sequenced() && !section.is_ours {
                let body = &source.blocks[section.body..section.blocks.end];
                children[index].log_lines = body.iter().filter(|block| source.lead_stamp(block).is_some()).count();
            }
            if let Some(parent) = section.parent.filter(|_| section.level > 0) {
                children[parent].bytes += children[index].bytes;
                children[parent].all += 1;
                children[parent].sequenced += usize::from(section.is_sequenced());
            }
        }
        let mut survey = Self { sequenced: [0; 7], all_sequenced: [0; 7], loose: [0; 7], series: None, children };
        let mut enclosed = vec![false; sections.len()];
        for (index, section) in sections.iter().enumerate() {
            let encloses = |parent: usize| {
                let above = &sections[parent];
                enclosed[parent] || is_pinned(above) || (above.is_sequenced() && !is_title(sections, parent))
            };
            enclosed[index] = section.parent.is_some_and(encloses);
            let level = usize::from(section.level);
            let is_entry = section.is_sequenced() && !is_pinned(section) && !is_title(sections, index);
            let is_log = survey.children[index].log_lines >= FEWEST_LOG_LINES && section.name != Name::Standing;
            survey.all_sequenced[level] += usize::from(is_entry);
            survey.sequenced[level] += usize::from(is_entry && !enclosed[index]);
            survey.loose[level] += usize::from(!is_entry && !enclosed[index] && section.name == Name::Unknown);
            if is_entry || (is_log && index > 1) || section.is_ours {
                survey.series = Some((survey.series.map_or(index, |series| series.0), index));
            }
        }
        survey
    }

    /// Whether a dated heading of this level is an entry even when it stands under another one.
    fn is_entry_level(&self, level: u8, above: u8) -> bool {
        let (level, above) = (usize::from(level), usize::from(above));
        self.sequenced[level] >= 2 || self.all_sequenced[level] > self.all_sequenced[above].max(2)
    }
}

/// The file's first heading, when it is the only one of its kind.
fn is_title(sections: &[Section], index: usize) -> bool {
    let has_dated_peers = || sections[2..].iter().any(|other| other.level == 1 && other.is_sequenced());
    index == 1 && sections[1].level == 1 && !(sections[1].is_sequenced() && has_dated_peers())
}

struct Judge<'a> {
    source: &'a Source<'a, 'a>,
    sections: &'a [Section<'a>],
    survey: Survey,
    roles: Vec<Role>,
    /// For each section, the one that opened the run of `Continues` that it is in, or itself.
    owners: Vec<usize>,
}

pub fn assign(source: &Source, sections: &[Section]) -> Vec<Role> {
    let survey = Survey::of(source, sections);
    let mut judge = Judge { source, sections, survey, roles: Vec::new(), owners: Vec::new() };
    for index in 0..sections.len() {
        let role = judge.role(index);
        let owner = if role == Role::Continues { judge.owners[index - 1] } else { index };
        judge.roles.push(role);
        judge.owners.push(owner);
    }
    judge.roles
}

impl Judge<'_> {
    fn role(&self, index: usize) -> Role {
        let section = &self.sections[index];
        let parent = section.parent.map(|parent| self.owners[parent]);
        let above = parent.map(|parent| self.roles[parent]);
        let is_marked = |name| markers::has(&self.source.text[self.source.span(section.blocks.clone())], name);
        if section.is_ours {
            Role::Stands(Kind::Condensed)
        } else if index == 0 {
            Role::Stands(Kind::Preamble)
        } else if section.level == 0 || is_marked(markers::ENTRIES) {
            Role::Holds
        } else if above == Some(Role::Stands(Kind::Marked)) {
            Role::Stands(Kind::Marked)
        } else if is_pinned(section) {
            Role::Stands(Kind::Pinned)
        } else if is_title(self.sections, index) {
            Role::Stands(Kind::Preamble)
        } else if self.marks_whole_section(section) {
            Role::Stands(Kind::Marked)
        } else if condensed::is_title(section.title) {
            Role::Entry
        } else if section.is_sequenced() {
            self.sequenced(index, parent)
        } else {
            self.undated(index, parent)
        }
    }

    /// Further down a list, the marker is about the bullet that it is on.
    fn marks_whole_section(&self, section: &Section) -> bool {
        let blocks = &self.source.blocks[section.blocks.clone()];
        let first_item = blocks.iter().position(|block| block.shape == Shape::Item).unwrap_or(blocks.len());
        let last_item = blocks.iter().rposition(|block| block.shape == Shape::Item).map_or(0, |last| last + 1);
        let outside_list = blocks[..first_item].iter().chain(&blocks[last_item.max(first_item)..]);
        outside_list.into_iter().any(|block| markers::has(&self.source.text[block.range.clone()], markers::KEEP))
    }

    /// Joins the parent's region if nothing else has come between, and otherwise takes the parent's role.
    fn within(&self, index: usize, parent: usize) -> Role {
        if self.owners[index - 1] == parent { Role::Continues } else { self.roles[parent] }
    }

    fn sequenced(&self, index: usize, parent: Option<usize>) -> Role {
        let section = &self.sections[index];
        let at_entry_level = |parent: usize| self.survey.is_entry_level(section.level, self.sections[parent].level);
        let above = parent.map(|parent| (parent, self.roles[parent]));
        if let Some((parent, Role::Entry | Role::Stands(Kind::Pinned))) = above
            && (!at_entry_level(parent) || section.stamp.is_none() && self.sections[parent].is_sequenced())
        {
            return self.within(index, parent);
        }
        let describes_the_present =
            section.name == Name::Standing || section.revised || section.name == Name::Topic && section.level <= 2;
        let has_body = section.body < section.blocks.end;
        match above {
            _ if describes_the_present && section.namesakes == 1 && !matches!(above, Some((_, Role::Entry))) => {
                if section.name == Name::Topic && !section.revised {
                    Role::Doubtful
                } else {
                    Role::Stands(Kind::Standing)
                }
            }
            _ if !has_body && self.survey.children[index].sequenced > 2 => Role::Holds,
            _ => Role::Entry,
        }
    }

    fn undated(&self, index: usize, parent: Option<usize>) -> Role {
        let section = &self.sections[index];
        let is_unique = section.namesakes == 1;
        match parent.map(|parent| (parent, self.roles[parent])) {
            Some((parent, Role::Entry | Role::Doubtful)) => {
                let is_misplaced = self.sections[parent].level == 1 && section.name == Name::Standing && is_unique;
                if is_misplaced { Role::Stands(Kind::Standing) } else { self.within(index, parent) }
            }
            Some((parent, Role::Stands(Kind::Standing | Kind::Pinned))) => match section.name {
                _ if self.owners[index - 1] == parent => self.topic_child(index, parent),
                _ if self.continues_entry(index) => Role::Continues,
                Name::Standing | Name::Topic => self.roles[parent],
                _ if self.roles[parent] == Role::Stands(Kind::Pinned) && self.survey.children[parent].sequenced < 3 => {
                    self.roles[parent]
                }
                _ => Role::Doubtful,
            },
            _ if section.name == Name::Standing && (section.earlier_namesakes == 0 || section.namesakes < 3) => {
                Role::Stands(Kind::Standing)
            }
            _ if self.continues_entry(index) => Role::Continues,
            Some((_, Role::Holds)) if self.survey.children[index].sequenced == 0 => match section.name {
                Name::Topic if is_unique && names::is_short(section.title) => Role::Doubtful,
                _ if self.survey.children[index].log_lines >= FEWEST_LOG_LINES => Role::Holds,
                _ => Role::Entry,
            },
            _ => self.top_level(index),
        }
    }

    /// A sub-heading of a standing section stands with it, but may have a log of its own.
    fn topic_child(&self, index: usize, parent: usize) -> Role {
        let inside = self.survey.children[index];
        let has_log = inside.sequenced > 0 || inside.log_lines >= FEWEST_LOG_LINES;
        if has_log && self.roles[parent] != Role::Stands(Kind::Pinned) { self.roles[parent] } else { Role::Continues }
    }

    /// Agents paste whole documents under a dated heading, with headings of a higher level than the entry's own.
    fn continues_entry(&self, index: usize) -> bool {
        let (section, owner) = (&self.sections[index], self.owners[index - 1]);
        let follows_rule = self.source.blocks[..section.blocks.start].last().is_some_and(|b| b.shape == Shape::Rule);
        let opens_a_cycle = section.namesakes > 1 && self.sections[owner].title == section.title;
        if self.roles[owner] != Role::Entry || opens_a_cycle {
            return false;
        }
        let is_last_word = self.survey.series.is_none_or(|(_, last)| index > last) && section.namesakes == 1;
        let level = usize::from(section.level);
        let is_pasted = section.level < self.sections[owner].level
            && self.survey.loose[level] > FEW_SECTIONS.max(self.survey.sequenced[level]) * 2
            && section.level > 1
            && !is_last_word;
        let is_usual_part = section.name == Name::Part && !is_last_word || section.namesakes >= 3;
        let heads_a_log = section.name == Name::Log && self.survey.children[index].sequenced > 0;
        is_pasted || (is_usual_part && !follows_rule && !heads_a_log)
    }

    fn top_level(&self, index: usize) -> Role {
        let (section, inside) = (&self.sections[index], self.survey.children[index]);
        let few = self.survey.loose[usize::from(section.level)] <= FEW_SECTIONS;
        let in_the_series = self.survey.series.is_some_and(|(first, last)| first < index && index < last);
        let is_bulk = inside.all >= 4 && inside.bytes * 3 > self.source.text.len();
        let has_series = self.survey.series.is_some();
        match section.name {
            Name::Topic if section.earlier_namesakes == 0 && (few || !in_the_series) => Role::Stands(Kind::Standing),
            Name::Topic if section.namesakes == 1 => Role::Doubtful,
            _ if inside.sequenced * 2 > inside.all || inside.log_lines >= FEWEST_LOG_LINES => Role::Holds,
            Name::Log if section.earlier_namesakes == 0 || inside.all > 0 => Role::Holds,
            _ if section.namesakes > 1 => Role::Entry,
            _ if is_bulk && (!has_series || inside.sequenced > 0) => Role::Holds,
            _ if few && has_series && !in_the_series => Role::Stands(Kind::Standing),
            _ if names::is_short(section.title) || few && has_series => Role::Doubtful,
            _ => Role::Entry,
        }
    }
}

/// In an instruction file, everything outside the sections that its owner marked is kept as if marked to keep.
pub fn stand_unless_marked(source: &Source, sections: &[Section], roles: &mut [Role]) {
    let mut opened = vec![false; sections.len()];
    for (index, section) in sections.iter().enumerate() {
        let is_marked =
            section.level > 0 && markers::has(&source.text[source.span(section.blocks.clone())], markers::ENTRIES);
        opened[index] = is_marked || section.parent.is_some_and(|parent| opened[parent]);
        if !opened[index] && !section.is_ours {
            roles[index] = Role::Stands(Kind::Marked);
        }
    }
}
