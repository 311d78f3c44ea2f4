//! Where our section goes, and the splices that put it there and take the evicted regions out.

use super::fates::Fate;
use crate::memory::layout::{Form, Layout, Order, Region, RegionKind, note_content};
use crate::memory::splice::Splice;
use crate::text::decode;

#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// The region that our section goes before, or one past the last.
    before: usize,
    /// No heading follows that would end our section, so we add one.
    pub needs_recent_heading: bool,
}

/// Our section takes the place of the oldest text, but never becomes the parent of what follows it or of what the
/// agent writes next.
pub fn choose(layout: &Layout, fates: &[Fate]) -> Place {
    let regions = &layout.regions;
    let at = |before| Place { before, needs_recent_heading: false };
    let first_leaving =
        layout.of_kind(RegionKind::Condensed).next().or_else(|| fates.iter().position(|&fate| fate != Fate::Kept));
    let Some(first_leaving) = first_leaving else { return at(regions.len()) };
    let is_link = |region: &Region| region.kind == RegionKind::Condensed || region.level == 0 && region.is_entry();
    match layout.form {
        // Not inside a note that was divided.
        Form::Notes => {
            return at((1..=first_leaving).rfind(|&index| closes_a_note(layout.text_of(index - 1))).unwrap_or(0));
        }
        // Above the first link: hosts cut an index from the end.
        Form::Index => return at(regions.iter().position(is_link).unwrap_or(first_leaving).min(first_leaving)),
        Form::Markdown => {}
    }
    let is_kept = |index: &usize| fates[*index] == Fate::Kept;
    let ends_our_section =
        |index: &usize| matches!(regions[*index].level, 1 | 2) && regions[*index].kind != RegionKind::Preamble;
    let next_kept = |from: usize| (from..regions.len()).find(is_kept);
    let end_is_free = !layout.outline.ends_open && layout.recency.order == Order::NewestFirst;

    if layout.recency.order == Order::NewestFirst {
        let last_leaving = fates.iter().rposition(|&fate| fate != Fate::Kept).unwrap_or(first_leaving);
        let mut gaps =
            (first_leaving..=last_leaving).filter(|index| !is_kept(index) && (*index == 0 || is_kept(&(index - 1))));
        let below = gaps.find(|&gap| next_kept(gap).map_or(end_is_free, |next| ends_our_section(&next)));
        let further = || (last_leaving..regions.len()).filter(is_kept).find(ends_our_section);
        if let Some(place) = below.or_else(further).or(end_is_free.then_some(regions.len())) {
            return at(place);
        }
    }
    let under_bare_heading =
        first_leaving.checked_sub(1).filter(|above| regions[*above].is_bare && ends_our_section(above));
    if let Some(heading) = under_bare_heading.filter(|&above| regions[above].kind == RegionKind::Standing) {
        return at(heading);
    }
    if next_kept(first_leaving).is_some_and(|next| ends_our_section(&next)) {
        return at(first_leaving);
    }
    // Going above a section moves nothing; but rules stay first, and a heading of ours would split the newest from it.
    let enclosing = (0..first_leaving).rev().filter(is_kept).find(ends_our_section);
    let enclosing = enclosing.filter(|&index| regions[index].kind != RegionKind::Pinned);
    let table = regions[first_leaving].holder.filter(|&holder| regions[holder].heads_items);
    enclosing.map_or(Place { before: table.unwrap_or(first_leaving), needs_recent_heading: true }, at)
}

pub fn splices(layout: &Layout, fates: &[Fate], place: Place, section: &str, line_end: &str) -> Vec<Splice> {
    let text = layout.text;
    let after_bom = decode::mark_length(text.as_bytes());
    let start_of =
        |index: usize| layout.regions.get(index).map_or(text.len(), |region| region.range.start).max(after_bom);
    let mut splices = Vec::new();
    let mut index = 0;
    while index <= fates.len() {
        let end = index + fates[index..].iter().take_while(|fate| !fate.keeps_its_place()).count();
        let mut range = start_of(index)..start_of(end);
        let (above, removed) = (&text[after_bom..range.start], &text[range.clone()]);
        let mut replacement = String::new();
        let gap = missing_line_ends(above);
        let has_section = (index..=end).contains(&place.before);
        if layout.form == Form::Notes {
            // Their host takes a blank line beside a separator, or a separator at the end, for damage.
            let (section, is_last) = (if has_section { section } else { "" }, end == fates.len());
            let is_open = !above.trim().is_empty() && !closes_a_note(above);
            if is_open && (has_section || !is_last && removed.lines().any(closes_a_note)) {
                range.start = after_bom + above.trim_end().len();
                replacement = [line_end, "§", line_end].concat();
            } else if is_last && !has_section && !removed.is_empty() {
                range.start = after_bom + note_content(above).len();
            }
            replacement += if is_last { note_content(section) } else { section };
        } else if has_section {
            let wants_blank_line = layout.form == Form::Markdown;
            replacement = line_end.repeat(if wants_blank_line { gap } else { gap / 2 }) + section;
            if layout.form == Form::Index && !removed.is_empty() && missing_line_ends(removed) == 0 {
                replacement += line_end;
            }
        } else if gap == 1 && !removed.is_empty() && missing_line_ends(removed) == 0 && end < fates.len() {
            // The blank line that left with the last entry also kept its neighbours from running together.
            replacement = line_end.to_owned();
        }
        if !range.is_empty() || !replacement.is_empty() {
            splices.push(Splice { range, text: replacement });
        }
        index = end + 1;
    }
    splices
}

fn closes_a_note(text: &str) -> bool {
    note_content(text).len() < text.trim_end().len()
}

/// How many line ends the text lacks to end in a blank line.
fn missing_line_ends(text: &str) -> usize {
    let trailing = text.bytes().rev().take_while(u8::is_ascii_whitespace).filter(|&byte| byte == b'\n').take(2).count();
    if text.is_empty() { 0 } else { 2 - trailing }
}
