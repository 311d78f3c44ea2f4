//! A summary for a host that corrects its memory a whole note at a time. This is a stored format:
//!
//! ```text
//! 🗜 2026-03-01: [Subject] Each fact is a note of one line, with its own date and subject.
//! §
//! 🗜* A lasting fact.
//! §
//! ```

use super::body::render;
use super::brief::Bullet;
use crate::text::decode::without_mark;
use crate::text::markdown::SUMMARY_SIGN;

/// As `render`, with no bullet under another.
pub fn render_flat(bullets: &[Bullet], line_end: &str) -> String {
    let mut ordered: Vec<&Bullet> = bullets.iter().collect();
    ordered.sort_by_key(|bullet| bullet.position);
    ordered.into_iter().map(|bullet| render(std::slice::from_ref(bullet), line_end)).collect()
}

/// Each line of a flat list as a note, with the separator after it.
pub fn as_notes(list: &str, line_end: &str) -> String {
    let note = |item: &str| format!("{SUMMARY_SIGN}{}{line_end}§{line_end}", item.strip_prefix('-').unwrap_or(item));
    list.lines().filter(|item| !item.is_empty()).map(note).collect()
}

/// The list item that a note stands for, if it is one of our facts.
pub fn as_list_item(note: &str) -> Option<String> {
    let fact = without_mark(note).trim().strip_prefix(SUMMARY_SIGN).filter(|fact| !fact.contains('\n'))?;
    match fact.starts_with("* ") {
        true => Some(fact.to_owned()),
        false => fact.starts_with(' ').then(|| format!("-{fact}")),
    }
}
