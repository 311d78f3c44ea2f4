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
mod scored;
mod select;
mod sentences;
mod supersede;
mod terms;
#[cfg(test)]
mod tests;
mod title;
mod topics;
mod write;

pub use scored::{Scored, Sentence, Worth};
pub use title::subject_for;
pub use topics::topics;

use crate::memory::summary::{Brief, Bullet};

/// The best summary that fits the room, best first, from the earlier bullets and the passages' own sentences.
///
/// `given` are new bullets that a model wrote. They compete with the earlier bullets, and what they leave unsaid
/// fills the rest of the room. The `position` of each is that of its passage, counted on from the earlier bullets.
pub fn summarise(brief: &Brief, given: Vec<Bullet>) -> Vec<Bullet> {
    Scored::new(&brief.earlier, &brief.passages, &given, &brief.kept).best(brief.room, || brief.redactor(None))
}
