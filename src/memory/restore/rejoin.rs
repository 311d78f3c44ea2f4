//! Taking back a pass after some of what it moved was restored, so that nothing comes back twice.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::memory::archive::{self, Entry, content_lines};
use crate::memory::keep;
use crate::memory::layout::{Hints, Layout, RegionKind};
use crate::text::decode::with_stand_ins;
use crate::text::markdown::{is_rule, lines_from};

struct Line<'a> {
    range: Range<usize>,
    words: &'a str,
    /// Its entry is marked to keep.
    is_kept: bool,
    /// That entry opens with a line that the pass moved, so all of it is a copy.
    is_restored: bool,
    is_taken: bool,
}

/// `before` was rewritten as `after`, and the file now holds `current`. Returns `before` with each restored entry marked
/// in its old place, and `current` without it.
pub fn rejoined(before: &[u8], after: &[u8], current: &[u8], hints: &Hints) -> (Vec<u8>, Vec<u8>) {
    let [old, left, now] = [before, after, current].map(with_stand_ins);
    if !keep::is_in(&now) {
        return (before.to_vec(), current.to_vec());
    }
    let left = Layout::of(&left, hints);
    let verbatim = left.regions.iter().filter(|region| region.kind != RegionKind::Condensed);
    let stayed: FxHashSet<&str> =
        verbatim.flat_map(|region| content_lines(&left.text[region.range.clone()])).map(|(_, line)| line).collect();
    let gone: FxHashSet<&str> =
        content_lines(&old).map(|(_, line)| line).filter(|line| !stayed.contains(line)).collect();
    let mut lines = lines_of(current, &now, &gone);
    let mut places: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    lines.iter().enumerate().for_each(|(at, line)| places.entry(line.words).or_default().push(at));

    let (mut in_before, mut in_current) = (Vec::new(), Vec::new());
    // From the end, so that a heading is met after what stands under it.
    for piece in pieces(before, &old, hints).into_iter().rev() {
        let text = &old[piece.clone()];
        let own: Vec<(Range<usize>, &str)> = content_lines(text).collect();
        if own.iter().all(|(_, line)| stayed.contains(line)) {
            continue;
        }
        let (is_headed, places) = (own[0].1.starts_with('#'), places.get(own[0].1).map_or(&[][..], Vec::as_slice));
        let is_its_copy = |&&at: &&usize| {
            let is_same = |(line, (_, words)): (&Line, &(_, &str))| !line.is_taken && line.words == *words;
            let is_marked = |run: &[Line]| run.iter().any(|line| keep::is_in(&now[line.range.clone()]));
            let run = lines.get(at..at + own.len()).filter(|run| run.iter().zip(&own).all(is_same));
            run.is_some_and(|run| run[0].is_restored || is_marked(run))
        };
        let Some(&first) = places.iter().find(is_its_copy) else {
            // A heading may have come back without its text, only to stand over a copy.
            let heads_only_copies = |&&at: &&usize| {
                let (under, next) = (lines.get(at + 1), lines[at + 1..].iter().find(|line| !line.is_taken));
                let level = |line: &str| line.len() - line.trim_start_matches('#').len();
                let ends_it = next.is_none_or(|next| (1..=level(own[0].1)).contains(&level(next.words)));
                !lines[at].is_taken && under.is_some_and(|under| under.is_taken) && ends_it
            };
            if let Some(&at) = places.iter().filter(|_| is_headed && !stayed.contains(own[0].1)).find(heads_only_copies)
            {
                lines[at].is_taken = true;
                in_current.push((lines[at].range.start..lines[at + 1].range.start, Vec::new()));
            }
            continue;
        };
        let (end, words_end) = (first + own.len(), own[own.len() - 1].0.end);
        let next = lines[end..].iter().find(|line| !line.is_taken);
        let has_grown = next.is_some_and(|next| {
            next.words.starts_with([' ', '\t']) || is_headed && next.is_kept && !next.words.starts_with('#')
        });
        if has_grown {
            // What was added to the copy must stay with it, so the copy stays where it is.
            in_before.extend((!is_headed || own.len() > 1).then(|| (piece, Vec::new())));
            continue;
        }
        lines[first..end].iter_mut().for_each(|line| line.is_taken = true);
        let copy = with_marker_above(&now, lines[first].range.start)..lines[end - 1].range.end;
        let mut marked = current[copy.clone()].to_vec();
        marked.extend((!marked.ends_with(b"\n")).then_some(b'\n'));
        in_before.push((piece.start + own[0].0.start..piece.start + words_end, marked));
        let gap = copy.end..lines.get(end).map_or(now.len(), |next| with_marker_above(&now, next.range.start));
        let is_ruled = !text[words_end..].trim().is_empty();
        in_current.push((copy.start..end_of_gap(&now, copy.start, gap, is_ruled), Vec::new()));
    }
    (replaced(before, in_before), replaced(current, in_current))
}

/// What a pass may have moved, divided wherever a layout or an archive's reader starts something new.
fn pieces(bytes: &[u8], text: &str, hints: &Hints) -> Vec<Range<usize>> {
    let cuts: BTreeSet<usize> =
        entries(bytes, |_| true).into_iter().flat_map(|entry| [entry.start, entry.end]).collect();
    let mut pieces = Vec::new();
    for region in
        Layout::of(text, hints).regions.iter().filter(|region| region.is_entry() || region.kind == RegionKind::Heading)
    {
        let (mut start, end) = (region.range.start, region.range.end);
        pieces.extend(cuts.range(start..end).chain([&end]).map(|&cut| std::mem::replace(&mut start, cut)..cut));
    }
    pieces
}

fn entries(bytes: &[u8], is_wanted: impl Fn(&Entry) -> bool) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    // Reading from memory cannot fail.
    let _ = archive::read(bytes, |window| {
        found.extend(window.entries.iter().filter(|entry| is_wanted(entry)).map(|entry| entry.range.clone()));
    });
    found
}

fn lines_of<'a>(bytes: &[u8], text: &'a str, gone: &FxHashSet<&str>) -> Vec<Line<'a>> {
    let kept = entries(bytes, |entry| !entry.is_summary && keep::is_in(entry.text));
    let line = |(range, words): (Range<usize>, &'a str)| {
        let around = kept.get(kept.partition_point(|entry| entry.end <= range.start));
        let around = around.filter(|entry| entry.contains(&range.start));
        let first_line = around.and_then(|entry| content_lines(&text[entry.clone()]).next());
        let is_restored = first_line.is_some_and(|(_, line)| gone.contains(line));
        Line { is_kept: around.is_some(), is_restored, is_taken: false, range, words }
    };
    content_lines(text).map(line).collect()
}

fn with_marker_above(text: &str, start: usize) -> usize {
    let above = text[..start].strip_suffix('\n').unwrap_or_default();
    let line = above.rfind('\n').map_or(0, |end| end + 1);
    if keep::is_in(&above[line..]) && keep::unmarked(&above[line..]).is_empty() { line } else { start }
}

/// How much of the gap after a copy came with it: its rule, and blank lines if others already stand above it.
fn end_of_gap(text: &str, copy_start: usize, gap: Range<usize>, is_ruled: bool) -> usize {
    let above = &text[..copy_start];
    let is_apart = above.ends_with("\n\n") || above.ends_with("\n\r\n");
    let rule = lines_from(gap.start, &text[gap.clone()]).find(|(_, line)| is_ruled && is_rule(line.trim_end()));
    let end = rule.map_or(gap.start, |(start, line)| start + line.len());
    let blank = lines_from(end, &text[end..gap.end]).take_while(|(_, line)| is_apart && line.trim().is_empty());
    end + blank.map(|(_, line)| line.len()).sum::<usize>()
}

fn replaced(bytes: &[u8], mut changes: Vec<(Range<usize>, Vec<u8>)>) -> Vec<u8> {
    changes.sort_by_key(|(range, _)| range.start);
    let (mut new, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    for (range, text) in changes {
        new.extend_from_slice(&bytes[copied..range.start.max(copied)]);
        new.extend(text);
        copied = range.end.max(copied);
    }
    new.extend_from_slice(&bytes[copied..]);
    new
}
