//! Choosing what matters in text, with no model. Pure.

use crate::summary::{self, Brief, Bullet, Passage};

/// The best summary that fits the room, best first, from the earlier bullets and the passages' own sentences.
///
/// `given` are new bullets that a model wrote. They compete with the earlier bullets, and what they leave unsaid
/// fills the rest of the room.
pub fn summarise(brief: &Brief, given: Vec<Bullet>) -> Vec<Bullet> {
    let mut bullets = given;
    bullets.extend(brief.earlier.iter().cloned());
    for (index, passage) in brief.passages.iter().enumerate().rev() {
        if let Some(line) = passage.text.lines().find_map(|line| line.strip_prefix("- ")) {
            bullets.push(Bullet { date: passage.date, text: line.to_owned(), position: brief.earlier.len() + index });
        }
    }
    summary::fit(&mut bullets, |some| brief.room.holds(&summary::render(some, brief.room.line_end)));
    bullets
}

/// A few words for what the passages are about, best first, for the line that points to the archive.
///
/// `earlier` are the topics that the line named before.
pub fn topics(_passages: &[Passage], earlier: &[&str]) -> Vec<String> {
    earlier.iter().map(|&topic| topic.to_owned()).collect()
}
