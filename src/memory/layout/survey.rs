//! Where each section is among the others.

use rustc_hash::FxHashMap;

use super::names::Lists;
use super::sections::Section;
use super::source::Source;
use crate::text::date::Date;
use crate::text::markdown::Shape;

const MOST_SECTIONS_ABOVE_TITLE: usize = 2;

/// Headings that have something in common.
#[derive(Clone, Copy, Default)]
pub struct Group {
    pub count: usize,
    pub sequenced: usize,
    /// Too long to name a topic.
    pub statements: usize,
    pub after_rules: usize,
    /// Sequenced, and followed before the next such by a heading that is not, and is at least as large.
    pub interrupted: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Place {
    pub children: Group,
    /// With those of its sub-headings.
    pub bytes: usize,
    pub is_inside_sequenced: bool,
    /// The nearest sequenced sections.
    pub sequenced_above: Option<usize>,
    pub sequenced_below: Option<usize>,
    /// The last section before it, and the first after it, at its level or above.
    pub peer_above: Option<usize>,
    pub peer_below: Option<usize>,
    pub follows_rule: bool,
    /// How many headings of its level open with the same word, and how many have words of the same lists.
    pub same_opening: usize,
    pub same_lists: usize,
}

pub struct Survey {
    pub places: Vec<Place>,
    pub levels: [Group; 7],
    /// The file's first heading, if it is the only one of its kind.
    pub title: Option<usize>,
    pub latest: Option<Date>,
    pub bytes: usize,
}

impl Survey {
    pub fn of(source: &Source, sections: &[Section]) -> Self {
        let latest = sections.iter().filter_map(|section| Some(section.stamp?.date)).max();
        let places = vec![Place::default(); sections.len()];
        let mut survey =
            Self { places, levels: Default::default(), title: title(sections), latest, bytes: source.text.len() };
        let is_headed = |&at: &usize| sections[at].level > 0 && !sections[at].is_ours && Some(at) != survey.title;
        let headed: Vec<usize> = (0..sections.len()).filter(is_headed).collect();
        survey.look_up(source, sections, &headed);
        survey.look_down(source, sections, &headed);
        survey.count_alike(sections, &headed);
        survey
    }

    fn look_up(&mut self, source: &Source, sections: &[Section], headed: &[usize]) {
        let (mut sequenced, mut uninterrupted, mut peers) = (None, None::<usize>, [None; 7]);
        for &at in headed {
            let (section, level) = (&sections[at], usize::from(sections[at].level));
            let is_inside = |parent: usize| {
                self.places[parent].is_inside_sequenced || sections[parent].is_sequenced() && Some(parent) != self.title
            };
            let above = section.blocks.start.checked_sub(1);
            self.places[at] = Place {
                is_inside_sequenced: section.parent.is_some_and(is_inside),
                sequenced_above: sequenced,
                peer_above: peers[level],
                follows_rule: above.is_some_and(|above| source.blocks[above].shape == Shape::Rule),
                ..Place::default()
            };
            peers[level..].fill(Some(at));
            let (follows_rule, is_statement) = (self.places[at].follows_rule, !section.has_a_short_title());
            let siblings = section.parent.map(|parent| &mut self.places[parent].children);
            for group in siblings.into_iter().chain([&mut self.levels[level]]) {
                group.count += 1;
                group.sequenced += usize::from(section.is_sequenced());
                group.statements += usize::from(is_statement);
                group.after_rules += usize::from(follows_rule);
            }
            if section.is_sequenced() {
                (sequenced, uninterrupted) = (Some(at), Some(at));
            } else if let Some(entry) = uninterrupted.take_if(|entry| sections[*entry].level >= section.level) {
                self.levels[usize::from(sections[entry].level)].interrupted += 1;
            }
        }
    }

    fn look_down(&mut self, source: &Source, sections: &[Section], headed: &[usize]) {
        let (mut sequenced, mut peers) = (None, [None; 7]);
        for &at in headed.iter().rev() {
            let (section, place) = (&sections[at], &mut self.places[at]);
            (place.sequenced_below, place.peer_below) = (sequenced, peers[usize::from(section.level)]);
            place.bytes += source.span(section.blocks.clone()).len();
            peers[usize::from(section.level)..].fill(Some(at));
            sequenced = if section.is_sequenced() { Some(at) } else { sequenced };
            if let Some(parent) = section.parent {
                self.places[parent].bytes += self.places[at].bytes;
            }
        }
    }

    fn count_alike(&mut self, sections: &[Section], headed: &[usize]) {
        let opening = |at: usize| (sections[at].level, lead_word(sections[at].title));
        let lists = |at: usize| (sections[at].level, sections[at].lists);
        let mut openings: FxHashMap<(u8, &str), usize> = FxHashMap::default();
        let mut all_lists: FxHashMap<(u8, Lists), usize> = FxHashMap::default();
        for &at in headed {
            *openings.entry(opening(at)).or_default() += 1;
            *all_lists.entry(lists(at)).or_default() += 1;
        }
        for &at in headed {
            (self.places[at].same_opening, self.places[at].same_lists) =
                (openings[&opening(at)], all_lists[&lists(at)]);
        }
    }
}

pub fn lead_word(title: &str) -> &str {
    crate::text::markdown::lead::words(title).next().unwrap_or_default()
}

fn title(sections: &[Section]) -> Option<usize> {
    let is_dated_peer = |section: &Section| section.level == 1 && section.is_sequenced();
    let mut largest = (1..sections.len()).filter(|&at| sections[at].level == 1);
    let first = largest.next()?;
    // Some agents put their rules above the title.
    let is_title = match first {
        1 => !is_dated_peer(&sections[1]) || !sections[2..].iter().any(is_dated_peer),
        _ => {
            first <= MOST_SECTIONS_ABOVE_TITLE + 1
                && largest.next().is_none()
                && !sections[..=first].iter().any(Section::is_sequenced)
        }
    };
    is_title.then_some(first)
}
