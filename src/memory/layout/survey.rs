//! What a file looks like as a whole, which each of its sections is judged against.

use super::names::{self, Name};
use super::sections::{FEWEST_LOG_LINES, Section};
use super::source::Source;

/// With more undated sections than this, being undated no longer sets a section apart.
const FEW_SECTIONS: usize = 8;
/// With more sections named for rules, or for lists, than this, such names are how the agent titles its entries.
const MOST_NAMED_SECTIONS: usize = 12;

/// The headings of one level. Those inside a dated or pinned section count only in `all_sequenced`.
#[derive(Clone, Copy, Default)]
pub struct Level {
    sequenced: usize,
    all_sequenced: usize,
    /// Undated, with a name that no other section has.
    undated: usize,
    /// Of those, the ones too long to name a topic.
    statements: usize,
    /// Undated, with words that say nothing of their role.
    unknown: usize,
    topics: usize,
    lists: usize,
    parts: usize,
}

impl Level {
    pub fn has_few_unknown(self) -> bool {
        self.unknown <= FEW_SECTIONS
    }

    pub fn has_too_many_topics(self) -> bool {
        self.topics > MOST_NAMED_SECTIONS
    }

    pub fn has_too_many_lists(self) -> bool {
        self.lists > MOST_NAMED_SECTIONS
    }

    /// The file is arranged by subject, and dates are the exception.
    pub fn is_topical(self) -> bool {
        self.undated > self.sequenced && self.statements * 2 <= self.undated && self.parts < FEW_SECTIONS
    }

    /// The file's entries have no dates, and each heading states a lesson.
    pub fn is_of_statements(self) -> bool {
        self.statements * 2 > self.undated && (self.statements > FEW_SECTIONS || self.statements > self.sequenced * 2)
    }
}

/// What is written under one heading.
#[derive(Clone, Copy, Default)]
pub struct Inside {
    pub children: usize,
    pub sequenced_children: usize,
    /// With those of its sub-headings.
    pub bytes: usize,
    pub has_log_lines: bool,
}

impl Inside {
    pub fn has_mostly_dated_children(self) -> bool {
        self.sequenced_children * 2 > self.children
    }

    pub fn has_anything_dated(self) -> bool {
        self.sequenced_children > 0 || self.has_log_lines
    }
}

/// Where a section is, against the stretch of the file that entries have been written in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Before,
    Among,
    After,
}

pub struct Survey {
    levels: [Level; 7],
    pub inside: Vec<Inside>,
    /// The file's first heading, if it is the only one of its kind.
    pub title: Option<usize>,
    /// The first and last section that is a dated entry, holds some, or sums up those that have left.
    series: Option<(usize, usize)>,
    pub has_dated_entries: bool,
}

pub fn is_pinned(section: &Section) -> bool {
    let names_a_topic = || section.name.stands() || names::is_label(section.title);
    section.title.trim_start_matches(['*', ' ']).starts_with('📌')
        && (section.level <= 2 || section.is_unique() && !section.is_sequenced() && names_a_topic())
}

impl Survey {
    pub fn of(source: &Source, sections: &[Section]) -> Self {
        let (inside, title) = (insides(source, sections), title(sections));
        let mut survey = Self { levels: Default::default(), inside, title, series: None, has_dated_entries: false };
        let mut enclosed = vec![false; sections.len()];
        for (index, section) in sections.iter().enumerate() {
            let is_entry = |at: usize| sections[at].is_sequenced() && !is_pinned(&sections[at]) && Some(at) != title;
            enclosed[index] = section.parent.is_some_and(|at| enclosed[at] || is_pinned(&sections[at]) || is_entry(at));
            let level = &mut survey.levels[usize::from(section.level)];
            if is_entry(index) {
                level.all_sequenced += 1;
                level.sequenced += usize::from(!enclosed[index]);
            } else if !enclosed[index] && !section.is_ours {
                level.unknown += usize::from(section.name == Name::Unknown);
                level.topics += usize::from(section.name == Name::Topic && section.is_first_of_its_name);
                level.lists += usize::from(section.name.heads_a_list() && section.is_first_of_its_name);
                level.parts += usize::from(section.name == Name::Part);
                level.undated += usize::from(section.is_unique());
                level.statements += usize::from(section.is_unique() && !names::is_short(section.title));
            }
            let is_log = survey.inside[index].has_log_lines && !section.name.stands() && index > 1;
            survey.has_dated_entries |= is_entry(index) || is_log;
            if is_entry(index) || is_log || section.is_ours {
                survey.series = Some((survey.series.map_or(index, |(first, _)| first), index));
            }
        }
        survey
    }

    pub fn level(&self, level: u8) -> Level {
        self.levels[usize::from(level)]
    }

    pub fn position(&self, index: usize) -> Position {
        match self.series {
            Some((first, _)) if index <= first => Position::Before,
            Some((_, last)) if index < last => Position::Among,
            _ => Position::After,
        }
    }

    pub fn has_more_topics_than_dates(&self, level: u8) -> bool {
        let dated: usize = self.levels.iter().map(|level| level.sequenced).sum();
        self.level(level).is_topical() && self.level(level).undated > dated
    }

    /// Many undated headings, above a level with many dated ones, are the parts of documents pasted into entries.
    pub fn is_level_of_parts(&self, level: u8) -> bool {
        let dated_below = self.levels.get(usize::from(level) + 1).map_or(0, |below| below.all_sequenced);
        let level = self.level(level);
        level.unknown > FEW_SECTIONS.max(level.sequenced) * 2
            && level.parts >= FEW_SECTIONS
            && dated_below > FEW_SECTIONS
    }

    /// Whether a dated heading of this level is an entry even when it stands under another one.
    pub fn is_entry_level(&self, level: u8, above: u8) -> bool {
        let (level, above) = (self.level(level), self.level(above));
        level.sequenced >= 2 || level.all_sequenced > above.all_sequenced.max(2)
    }
}

fn insides(source: &Source, sections: &[Section]) -> Vec<Inside> {
    let mut inside = vec![Inside::default(); sections.len()];
    for (index, section) in sections.iter().enumerate().rev() {
        inside[index].bytes += source.span(section.blocks.clone()).len();
        let may_be_log = !section.is_sequenced() && !section.is_ours;
        inside[index].has_log_lines = may_be_log && source.dated_lines(section.body_blocks()) >= FEWEST_LOG_LINES;
        if let Some(parent) = section.parent.filter(|_| section.level > 0) {
            inside[parent].bytes += inside[index].bytes;
            inside[parent].children += 1;
            inside[parent].sequenced_children += usize::from(section.is_sequenced());
        }
    }
    inside
}

fn title(sections: &[Section]) -> Option<usize> {
    let is_dated_peer = |section: &Section| section.level == 1 && section.is_sequenced();
    let first = sections.get(1).filter(|first| first.level == 1)?;
    (!is_dated_peer(first) || !sections[2..].iter().any(is_dated_peer)).then_some(1)
}
