//! Where the built-in engine covers for a model. It gets only the room that the model and the earlier bullets left.

use crate::memory::summary::{self, Brief, Bullet, Passage, Room};
use crate::summarise::builtin;

/// Adds up to `most_bytes` of wanted bullets from the passages, after the bullets in rank and among them by date.
pub fn add(
    bullets: &mut Vec<Bullet>,
    brief: &Brief,
    passages: Vec<Passage>,
    most_bytes: usize,
    is_wanted: impl Fn(&Bullet) -> bool,
) {
    let body = summary::render(bullets, brief.room.line_end);
    let bytes = brief.room.bytes.saturating_sub(body.len()).min(most_bytes);
    let lines = brief.room.lines.map(|lines| lines.saturating_sub(body.lines().count()));
    if passages.is_empty() || bytes == 0 || lines == Some(0) {
        return;
    }
    let kept = brief.kept.iter().copied().chain([body.as_str()]).collect();
    let rest =
        Brief { passages, earlier: Vec::new(), kept, room: Room { bytes, lines, ..brief.room }, ..brief.clone() };
    let mut added = builtin::summarise(&rest, Vec::new());
    added.retain(is_wanted);

    // Each goes after the last bullet that is not newer.
    let stride = added.iter().map(|bullet| bullet.position + 2).max().unwrap_or(1);
    let own = bullets.len();
    bullets.iter_mut().for_each(|bullet| bullet.position = (bullet.position + 1) * stride);
    for bullet in added {
        let before = bullets[..own].iter().filter(|other| other.date <= bullet.date).map(|other| other.position).max();
        bullets.push(Bullet { position: before.unwrap_or(0) + 1 + bullet.position, ..bullet });
    }
    // Bullets that share a date take more room together than apart.
    while bullets.len() > own && !brief.room.holds(&summary::render(bullets, brief.room.line_end)) {
        bullets.pop();
    }
    let mut order: Vec<&mut Bullet> = bullets.iter_mut().collect();
    order.sort_by_key(|bullet| bullet.position);
    order.into_iter().enumerate().for_each(|(position, bullet)| bullet.position = position);
}
