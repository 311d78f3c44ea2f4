//! Files of plain notes with a `§` line between each two, as Hermes keeps them.

use std::ops::Range;

use super::region::{Region, RegionKind, Series};
use super::verdict::{self, Setting, Verdict};
use super::{features, markers};
use crate::memory::{condensed, summary};
use crate::text::markdown::{Block, Outline, Shape, lines_from};
use crate::text::words::ends_sentence;

/// Each note with the separator after it. One of over `longest` characters was not written as a note, and is divided;
/// `by_section` does that for markdown.
pub fn regions<'a>(
    text: &'a str,
    outline: &Outline,
    longest: Option<usize>,
    by_section: impl Fn(&'a str) -> Vec<Region<'a>>,
) -> Vec<Region<'a>> {
    let separators = outline.blocks.iter().filter(|block| block.ends_note());
    let (mut regions, mut start, mut is_after_a_fact) = (Vec::<Region>::new(), 0, false);
    for end in separators.map(|block| block.range().end).chain([text.len()]) {
        let range = std::mem::replace(&mut start, end)..end;
        let (note, blocks) = (content(&text[range.clone()]), outline.within(&range));
        let is_fact = summary::as_list_item(note).is_some() && !markers::has(note, markers::KEEP);
        let is_ours = is_fact || condensed::is_pointer_note(note);
        let joins_ours = std::mem::replace(&mut is_after_a_fact, is_fact) && is_ours;
        let whole = if is_ours { RegionKind::Condensed } else { kind_of(note, blocks.first()) };
        let is_too_long = longest.is_some_and(|longest| note.chars().count() > longest);
        let headings = blocks.iter().filter(|block| block.is_top && matches!(block.shape, Shape::Heading(_))).count();
        let may_divide = longest.is_some() && !matches!(whole, RegionKind::Condensed | RegionKind::Pinned);
        let sections = (may_divide && (headings > 1 || is_too_long && headings > 0)).then(|| by_section(note));
        let is_one_piece = |region: &Region| region.range.len() * 2 > note.len() && region.kind != RegionKind::Pinned;
        match (regions.last_mut(), sections.filter(|sections| !is_too_long || !sections.iter().any(is_one_piece))) {
            _ if range.is_empty() => {}
            (Some(ours), _) if joins_ours => ours.range.end = end,
            (_, Some(sections)) => append(&mut regions, sections, range),
            _ if may_divide && is_too_long => regions.extend(pieces(text, outline, range)),
            _ => regions.push(region(whole, range, outline)),
        }
    }
    let (count, mut file) = (regions.len(), verdict::sums());
    features::of_notes(&mut file);
    let is_unjudged = |region: &Region| region.kind == RegionKind::Entry && region.verdict().is_none();
    for (place, region) in regions.iter_mut().enumerate().filter(|(_, region)| is_unjudged(region)) {
        let item = features::Item { text: &text[region.range.clone()], place, count, is_dated: region.stamp.is_some() };
        let verdict = Verdict::of(&features::of_item(&file, &item, None), region.range.start, "item");
        region.setting = Setting::Series;
        region.judge(verdict);
    }
    regions
}

/// Without the separator that ends it.
pub fn content(note: &str) -> &str {
    let text = note.trim_end();
    text.strip_suffix('§').filter(|rest| rest.is_empty() || rest.ends_with('\n')).map_or(text, str::trim_end)
}

fn kind_of(note: &str, first: Option<&Block>) -> RegionKind {
    let line = first.map_or("", |block| block.text.trim_start());
    if condensed::is_title(line) && note.lines().next_back().is_some_and(condensed::is_pointer) {
        RegionKind::Condensed
    } else if line.starts_with('📌') {
        RegionKind::Pinned
    } else if markers::has(note, markers::KEEP) {
        RegionKind::Marked
    } else if note.is_empty() {
        RegionKind::Standing
    } else {
        RegionKind::Entry
    }
}

fn region<'a>(kind: RegionKind, range: Range<usize>, outline: &Outline) -> Region<'a> {
    let stamp = outline.within(&range).first().and_then(|block| block.stamp(outline.day_order));
    Region { stamp, ..Region::new(kind, range, "") }
}

/// `sections` are the regions of the note at `range`, read as a file of its own.
fn append<'a>(regions: &mut Vec<Region<'a>>, sections: Vec<Region<'a>>, range: Range<usize>) {
    let (first, shifted) = (regions.len(), |at: usize| range.start + at);
    regions.extend(sections.into_iter().map(|section| Region {
        range: shifted(section.range.start)..shifted(section.range.end),
        holder: section.holder.map(|holder| first + holder),
        series: if let Series::List(list) = section.series { Series::List(shifted(list)) } else { section.series },
        ..section
    }));
    regions.last_mut().into_iter().for_each(|last| last.range.end = range.end);
}

/// Each top-level block, and each line of a paragraph that does not go on from the line above.
fn pieces<'a>(text: &str, outline: &Outline, range: Range<usize>) -> Vec<Region<'a>> {
    let (mut starts, mut clings) = (vec![range.start], true);
    for block in outline.within(&range).iter().filter(|block| block.is_top && !block.ends_note()) {
        starts.extend((!clings).then_some(block.start));
        clings = block.shape == Shape::Comment;
        if block.shape == Shape::Paragraph && !block.is_aside {
            let lines: Vec<(usize, &str)> = lines_from(block.start, block.text).collect();
            let is_new = |above: &str, line: &str| {
                !line.starts_with(char::is_whitespace)
                    && (ends_sentence(above) || !line.starts_with(char::is_lowercase))
            };
            starts.extend(lines.windows(2).filter(|pair| is_new(pair[0].1, pair[1].1)).map(|pair| pair[1].0));
        }
    }
    let ends = starts.iter().skip(1).copied().chain([range.end]);
    let piece = |(&start, end): (&usize, usize)| {
        let first = outline.within(&(start..end)).first();
        let is_heading = first.is_some_and(|block| matches!(block.shape, Shape::Heading(_)));
        let kind = if is_heading { RegionKind::Preamble } else { kind_of(content(&text[start..end]), first) };
        region(kind, start..end, outline)
    };
    starts.iter().zip(ends).map(piece).collect()
}
