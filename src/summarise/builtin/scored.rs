//! Text that has been read and scored, and from which nothing is chosen yet.

use super::facts::{Facts, Origin};
use super::score::WORTH_KEEPING;
use super::{read, score, select, supersede};
use crate::memory::summary::{Bullet, Passage, Room};
use crate::text::parallel;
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

fn bytes_of(passages: &[Passage], kept: &[&str]) -> usize {
    passages.iter().map(|passage| passage.text).chain(kept.iter().copied()).map(str::len).sum()
}

impl Scored {
    pub fn new(earlier: &[Bullet], passages: &[Passage], given: &[Bullet], kept: &[&str]) -> Self {
        let bytes = bytes_of(passages, kept);
        let mut end = 0;
        let is_in_first_half = |passage: &&Passage| {
            end += passage.text.len();
            end <= bytes / 2
        };
        let half = (bytes >= parallel::FEWEST_BYTES).then(|| passages.iter().take_while(is_in_first_half).count());
        Self::split_at(half, earlier, passages, given, kept)
    }

    /// The passages from `half` on are read beside those before them.
    pub(super) fn split_at(
        half: Option<usize>,
        earlier: &[Bullet],
        passages: &[Passage],
        given: &[Bullet],
        kept: &[&str],
    ) -> Self {
        let language = Language::prevailing(passages.iter().map(|passage| passage.text));
        let bytes = bytes_of(passages, kept);
        let mut earlier: Vec<&Bullet> = earlier.iter().collect();
        earlier.sort_by_key(|bullet| bullet.position);
        let first_passage = earlier.len() as u32;
        let first_kept = first_passage + passages.len() as u32 + 1;
        let read_older = |older: &[Passage]| {
            let mut facts = Facts::new(language, bytes);
            (0..).zip(&earlier).for_each(|(entry, bullet)| read::bullet(&mut facts, bullet, Origin::Earlier, entry));
            for (entry, passage) in (first_passage..).zip(older) {
                read::passage(&mut facts, passage, Origin::Passage, entry);
            }
            facts
        };
        let read_rest = |mut facts: Facts, from: usize| {
            for (entry, passage) in (first_passage..).zip(passages).skip(from) {
                read::passage(&mut facts, passage, Origin::Passage, entry);
            }
            for bullet in given {
                let entry = u32::try_from(bullet.position).unwrap_or(u32::MAX).clamp(first_passage, first_kept - 1);
                read::bullet(&mut facts, bullet, Origin::Given, entry);
            }
            kept.iter().fold(first_kept, |entry, text| {
                read::passage(&mut facts, &Passage { text, ..Passage::default() }, Origin::Kept, entry) + 1
            });
            facts
        };
        let mut facts = if let Some(half) = half {
            let read_newer = || read_rest(Facts::new(language, bytes / 2), half);
            let (mut facts, newer) = parallel::both(bytes, || read_older(&passages[..half]), read_newer);
            facts.append(newer);
            facts
        } else {
            read_rest(read_older(&[]), 0)
        };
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

    /// Best first. The redactor is made while repeats and reversals are settled.
    pub fn best(mut self, room: Room, redactor: impl Fn() -> Redactor + Sync) -> Vec<Bullet> {
        let bytes = self.facts.bytes();
        let ((), redactor) = parallel::both(bytes, || supersede::resolve(&mut self.facts, &self.rarities), redactor);
        select::best(&self.facts, room, &redactor)
    }
}
