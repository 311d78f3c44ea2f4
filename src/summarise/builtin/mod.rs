//! Choosing what matters in text, with no model. Pure.
//!
//! `read` makes a fact of each sentence, `score` gives its chance of being needed, `supersede` settles repeats and
//! reversals, `select` fills the room, and `write` makes the bullets.

mod blocks;
mod cues;
mod facts;
mod label;
mod prose;
mod read;
mod score;
mod select;
mod sentences;
mod supersede;
mod terms;
#[cfg(test)]
mod tests;
mod title;
mod topics;
mod write;

pub use title::subject_for;
pub use topics::topics;

use crate::memory::summary::{Brief, Bullet, Passage};
use crate::text::words::Language;
use facts::{Facts, Origin};

/// The best summary that fits the room, best first, from the earlier bullets and the passages' own sentences.
///
/// `given` are new bullets that a model wrote. They compete with the earlier bullets, and what they leave unsaid
/// fills the rest of the room. The `position` of each is that of its passage, counted on from the earlier bullets.
pub fn summarise(brief: &Brief, given: Vec<Bullet>) -> Vec<Bullet> {
    let texts = || brief.passages.iter().map(|passage| passage.text);
    let bytes = texts().chain(brief.kept.iter().copied()).map(str::len).sum();
    let mut facts = Facts::new(Language::prevailing(texts()), bytes);
    let mut earlier: Vec<&Bullet> = brief.earlier.iter().collect();
    earlier.sort_by_key(|bullet| bullet.position);
    let first_passage = earlier.len() as u32;
    let first_kept = first_passage + brief.passages.len() as u32 + 1;
    for (entry, bullet) in (0..).zip(earlier) {
        read::bullet(&mut facts, bullet, Origin::Earlier, entry);
    }
    for (entry, passage) in (first_passage..).zip(&brief.passages) {
        read::passage(&mut facts, passage, Origin::Passage, entry);
    }
    for bullet in &given {
        let entry = u32::try_from(bullet.position).unwrap_or(u32::MAX).clamp(first_passage, first_kept - 1);
        read::bullet(&mut facts, bullet, Origin::Given, entry);
    }
    brief.kept.iter().fold(first_kept, |entry, text| {
        read::passage(&mut facts, &Passage { text, ..Passage::default() }, Origin::Kept, entry) + 1
    });
    let rarities = facts.census.rarities();
    score::all(&mut facts, &rarities);
    supersede::resolve(&mut facts, &rarities);
    select::best(&facts, brief.room, &brief.redactor(None))
}
