//! Text that has been read and scored, and from which nothing is chosen yet.

use super::facts::{Facts, Origin};
use super::score::WORTH_KEEPING;
use super::{read, score, select, supersede};
use crate::memory::summary::{Bullet, Passage, Room};
use crate::text::redact::Redactor;
use crate::text::words::Language;

pub struct Scored {
    facts: Facts,
    rarities: Vec<f32>,
    first_passage: u32,
}

/// A sentence of one of the passages.
pub struct Sentence<'a> {
    pub passage: usize,
    /// Where its block starts in that passage.
    pub start: usize,
    pub text: &'a str,
    /// How likely a later agent is to need it.
    pub chance: f32,
}

/// What a sentence is worth to one who wants something else of it than a summary.
#[derive(Clone, Copy)]
pub enum Worth {
    /// It is not chosen under 1.
    Of(f32),
    /// The reader has it already, so what repeats it is not chosen either.
    InView,
    Overruled,
}

impl Scored {
    pub fn new(earlier: &[Bullet], passages: &[Passage], given: &[Bullet], kept: &[&str]) -> Self {
        let texts = || passages.iter().map(|passage| passage.text);
        let bytes = texts().chain(kept.iter().copied()).map(str::len).sum();
        let mut facts = Facts::new(Language::prevailing(texts()), bytes);
        let mut earlier: Vec<&Bullet> = earlier.iter().collect();
        earlier.sort_by_key(|bullet| bullet.position);
        let first_passage = earlier.len() as u32;
        let first_kept = first_passage + passages.len() as u32 + 1;
        for (entry, bullet) in (0..).zip(earlier) {
            read::bullet(&mut facts, bullet, Origin::Earlier, entry);
        }
        for (entry, passage) in (first_passage..).zip(passages) {
            read::passage(&mut facts, passage, Origin::Passage, entry);
        }
        for bullet in given {
            let entry = u32::try_from(bullet.position).unwrap_or(u32::MAX).clamp(first_passage, first_kept - 1);
            read::bullet(&mut facts, bullet, Origin::Given, entry);
        }
        kept.iter().fold(first_kept, |entry, text| {
            read::passage(&mut facts, &Passage { text, ..Passage::default() }, Origin::Kept, entry) + 1
        });
        let rarities = facts.census.rarities();
        score::all(&mut facts, &rarities);
        Self { facts, rarities, first_passage }
    }

    pub fn sentences(&self) -> impl Iterator<Item = Sentence<'_>> {
        self.facts.all.iter().filter(|fact| fact.origin == Origin::Passage).map(|fact| Sentence {
            passage: (fact.entry - self.first_passage) as usize,
            start: fact.place.start,
            text: self.facts.text(&fact.text),
            chance: fact.chance,
        })
    }

    /// Takes one for each of `sentences`, in their order.
    pub fn revalue(&mut self, worths: impl IntoIterator<Item = Worth>) {
        for (fact, worth) in self.facts.all.iter_mut().filter(|fact| fact.origin == Origin::Passage).zip(worths) {
            match worth {
                Worth::Of(worth) => fact.chance = worth * WORTH_KEEPING,
                Worth::InView => (fact.origin, fact.chance) = (Origin::Kept, 0.0),
                Worth::Overruled => fact.is_dropped = true,
            }
        }
    }

    /// Best first.
    pub fn best(mut self, room: Room, redactor: &Redactor) -> Vec<Bullet> {
        supersede::resolve(&mut self.facts, &self.rarities);
        select::best(&self.facts, room, redactor)
    }
}
