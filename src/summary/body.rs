//! Bullets as markdown, and back.

use super::Bullet;
use crate::text::date::{self, Date, DayOrder};

/// Whole lines, each ending in `line_end`; empty for no bullets. The first line is never blank.
pub fn render(bullets: &[Bullet], line_end: &str) -> String {
    let mut ordered: Vec<&Bullet> = bullets.iter().collect();
    ordered.sort_by_key(|bullet| bullet.position);
    let line = |bullet: &&Bullet| match bullet.date {
        Some(date) => format!("- {date}: {}{line_end}", bullet.text),
        None => format!("- {}{line_end}", bullet.text),
    };
    ordered.iter().map(line).collect()
}

/// The bullets of a body that `render` wrote, and that its owner may have edited since.
pub fn parse(body: &str) -> Vec<Bullet> {
    let lines = body.lines().map(|line| line.trim().trim_start_matches("- ")).filter(|line| !line.is_empty());
    let bullet = |(position, line)| {
        let (date, text) = split_date(line);
        Bullet { date, text: text.to_owned(), position }
    };
    lines.enumerate().map(bullet).collect()
}

fn split_date(line: &str) -> (Option<Date>, &str) {
    let found = date::find(line, DayOrder::Unknown).filter(|found| found.span.start == 0);
    found.and_then(|f| Some((f.stamp.known_date(), line[f.span.end..].strip_prefix(": ")?))).unwrap_or((None, line))
}

/// Drops whole bullets from the end of a best-first list until `fits` accepts the rest.
pub fn fit(bullets: &mut Vec<Bullet>, mut fits: impl FnMut(&[Bullet]) -> bool) {
    if fits(bullets) {
        return;
    }
    let (mut fitting, mut too_many) = (0, bullets.len());
    while too_many - fitting > 1 {
        let middle = fitting.midpoint(too_many);
        if fits(&bullets[..middle]) {
            fitting = middle;
        } else {
            too_many = middle;
        }
    }
    bullets.truncate(fitting);
}
