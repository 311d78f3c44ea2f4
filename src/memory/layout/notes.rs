//! Files of plain notes with a `§` line between each two, as Hermes keeps them.

use super::blocks::{first_line, lines_from};
use super::{Kind, Region, lead, markers};
use crate::memory::condensed;
use crate::text::date::DayOrder;

fn is_separator(line: &str) -> bool {
    line.trim_end() == "§"
}

pub fn has_separators(text: &str) -> bool {
    text.contains("\n§") && text.lines().filter(|line| is_separator(line)).nth(1).is_some()
}

/// Each note with the separator after it.
pub fn regions(text: &str) -> Vec<Region<'_>> {
    let separators = lines_from(text, 0..text.len()).filter(|(_, line)| is_separator(line));
    let mut regions: Vec<Region> = Vec::new();
    for end in separators.map(|(at, line)| at + line.len()).chain([text.len()]) {
        let range = regions.last().map_or(0, |last| last.range.end)..end;
        let note = &text[range.clone()];
        let (line, content) = (first_line(note), note.trim_end().trim_end_matches('§').trim_end());
        let kind = if condensed::is_title(line) && content.lines().next_back().is_some_and(condensed::is_pointer) {
            Kind::Condensed
        } else if line.starts_with('📌') {
            Kind::Pinned
        } else if markers::has(note, markers::KEEP) {
            Kind::Marked
        } else if content.is_empty() {
            Kind::Standing
        } else {
            Kind::Entry
        };
        if !note.is_empty() {
            regions.push(Region { stamp: lead::stamp(line, DayOrder::Unknown), ..Region::new(kind, range, "") });
        }
    }
    regions
}
