//! Files of plain notes with a `§` line between each two, as Hermes keeps them.

use super::region::{Region, RegionKind};
use super::verdict::{self, Setting, Verdict};
use super::{features, markers};
use crate::memory::condensed;
use crate::text::markdown::Outline;

/// Each note with the separator after it.
pub fn regions<'a>(text: &str, outline: &Outline) -> Vec<Region<'a>> {
    let separators = outline.blocks.iter().filter(|block| block.ends_note());
    let mut regions: Vec<Region> = Vec::new();
    for end in separators.map(|block| block.range().end).chain([text.len()]) {
        let range = regions.last().map_or(0, |last| last.range.end)..end;
        let (note, first) = (&text[range.clone()], outline.within(&range).first());
        let line = first.map_or("", |block| block.text.trim_start());
        let content = note.trim_end().trim_end_matches('§').trim_end();
        let kind = if condensed::is_title(line) && content.lines().next_back().is_some_and(condensed::is_pointer) {
            RegionKind::Condensed
        } else if line.starts_with('📌') {
            RegionKind::Pinned
        } else if markers::has(note, markers::KEEP) {
            RegionKind::Marked
        } else if content.is_empty() {
            RegionKind::Standing
        } else {
            RegionKind::Entry
        };
        if !note.is_empty() {
            let stamp = first.and_then(|block| block.stamp(outline.day_order));
            regions.push(Region { stamp, ..Region::new(kind, range, "") });
        }
    }
    let (count, mut file) = (regions.len(), verdict::sums());
    features::of_notes(&mut file);
    for (place, region) in regions.iter_mut().enumerate().filter(|(_, region)| region.kind == RegionKind::Entry) {
        let item = features::Item { text: &text[region.range.clone()], place, count, is_dated: region.stamp.is_some() };
        let verdict = Verdict::of(&features::of_item(&file, &item, None), region.range.start, "item");
        region.setting = Setting::Series;
        region.judge(verdict);
    }
    regions
}
