//! Where in a file an archived entry belongs: under the headings that it had, among its like, in order of date.

use std::ops::Range;

use super::parts::{self, Part};
use crate::memory::archive::{Located, content_lines};
use crate::memory::layout::{Form, Layout, Order, Region, RegionKind};
use crate::memory::merge::with_line_ends;
use crate::memory::{condensed, keep};
use crate::text::date::Stamp;
use crate::text::decode::{line_end, mark_length, with_stand_ins};
use crate::text::markdown::{Block, Outline, RECENT_TITLE, Shape, lead};

pub enum Spot {
    /// The file has the entry there.
    Taken(Range<usize>),
    /// `lead_in` is the headings and blank lines that the entry needs above it there.
    Free { replaced: Range<usize>, lead_in: Vec<u8>, entry: Vec<u8> },
}

/// What is to be put back.
struct Returning<'a> {
    under: Vec<Block<'a>>,
    bytes: &'a [u8],
    shape: Shape,
    stamp: Option<Stamp>,
    /// A blank line followed it.
    was_apart: bool,
}

struct File<'a> {
    layout: &'a Layout<'a>,
    parts: Vec<Part<'a>>,
    summary: Option<Range<usize>>,
}

pub fn choose(layout: &Layout, entry: &Located) -> Spot {
    let summary = layout.of_kind(RegionKind::Condensed).next().map(|at| layout.regions[at].range.clone());
    let file = File { layout, parts: parts::of(layout.text, &layout.outline), summary };
    let around = with_stand_ins(&entry.around);
    let archived = parts::of(&around, &Outline::of(&around));
    let from = |offset| archived.partition_point(|part| part.block.start < offset);
    let own = &archived[from(entry.range.start)..from(entry.range.end)];
    let mut back = Returning {
        under: own.first().map(|first| first.under.clone()).unwrap_or_default(),
        bytes: entry.bytes(),
        shape: own.first().map_or(Shape::Paragraph, |first| first.block.shape),
        stamp: own.first().and_then(|first| first.stamp).or(entry.date.map(|date| Stamp { date, seconds: None })),
        was_apart: around[entry.range.end..].starts_with(['\r', '\n']),
    };
    if let Some(spot) = file.in_summary(&back).filter(|_| entry.is_summary) {
        return spot;
    } else if layout.form == Form::Notes {
        return file.among_notes(&back);
    }

    // Lines that left a section were archived under a copy of its heading, and go back under the heading itself.
    if let [heading, body @ ..] = own
        && heading.level().is_some()
        && heading.stamp.is_none()
        && !body.is_empty()
    {
        let path = [&heading.under[..], &[heading.block]].concat();
        let count = |parts: &[Part]| parts.iter().filter(|part| part.opens(&path)).count();
        if count(&archived) == 1 && count(&file.parts) == 1 {
            let lead_in = &body[..parts::lead_in(body)];
            let is_there = |lead: &Part| {
                file.parts.iter().any(|part| part.is_under(&path) && part.block.title() == lead.block.title())
            };
            let first = &body[if lead_in.iter().all(is_there) { lead_in.len() } else { 0 }];
            let is_new_table = first.block.shape == Shape::Row && first.block.start == body[0].block.start;
            back.bytes = &entry.around[first.range.start..entry.range.end];
            back.shape = if is_new_table { Shape::Code } else { first.block.shape };
            (back.under, back.stamp) = (path, first.stamp);
        }
    }
    file.copy_of(&back).map(Spot::Taken).or_else(|| file.shortened(&back)).unwrap_or_else(|| file.among_peers(back))
}

impl<'a> File<'a> {
    fn region_of(&self, part: &Part) -> &Region<'a> {
        let regions = &self.layout.regions;
        &regions[regions.partition_point(|region| region.range.end <= part.block.start).min(regions.len() - 1)]
    }

    fn is_ours(&self, part: &Part) -> bool {
        self.region_of(part).kind == RegionKind::Condensed
    }

    fn free(&self, replaced: Range<usize>, lead_in: &str, entry: &[u8], after: &str) -> Spot {
        let above = &self.layout.text[mark_length(self.layout.text.as_bytes())..replaced.start];
        let line_feed = |text: &[u8]| if text.is_empty() || text.ends_with(b"\n") { &b""[..] } else { b"\n" };
        let [lead_in, entry] = [
            [line_feed(above.as_bytes()), lead_in.as_bytes()].concat(),
            [entry, line_feed(entry), after.as_bytes()].concat(),
        ]
        .map(|text| with_line_ends(&text, line_end(self.layout.text)));
        Spot::Free { replaced, lead_in, entry }
    }

    /// A bullet that was dropped from the summary goes to the top of it.
    fn in_summary(&self, back: &Returning) -> Option<Spot> {
        let summary = self.summary.clone().filter(|_| self.layout.form == Form::Markdown)?;
        let mut lines = content_lines(&self.layout.text[summary.clone()]);
        let is_title = |line: &str| condensed::is_title(line.trim_start_matches(['#', ' ']));
        let at = summary.start + lines.find(|(_, line)| !is_title(line))?.0.start;
        Some(self.free(at..at, "", back.bytes, ""))
    }

    fn among_notes(&self, back: &Returning) -> Spot {
        let text = self.layout.text;
        let note = back.bytes.trim_ascii_end().strip_suffix("\n§".as_bytes()).unwrap_or(back.bytes);
        let is_later = |region: &&Region| match region.kind {
            RegionKind::Condensed | RegionKind::Pinned => false,
            _ if region.stamp.is_some() && back.stamp.is_some() => region.stamp >= back.stamp,
            _ => self.summary.as_ref().is_none_or(|summary| summary.end <= region.range.start),
        };
        match self.layout.regions.iter().find(is_later) {
            Some(next) => {
                let at = next.range.start.max(mark_length(text.as_bytes()));
                self.free(at..at, "", note, "§\n")
            }
            None => {
                let is_closed = content_lines(text).next().is_none() || text.trim_end().ends_with("\n§");
                self.free(text.len()..text.len(), if is_closed { "" } else { "§\n" }, note, "")
            }
        }
    }

    /// The same lines in a row, under the same headings.
    fn copy_of(&self, back: &Returning) -> Option<Range<usize>> {
        let wanted = with_stand_ins(back.bytes);
        let wanted: Vec<&str> = content_lines(&wanted).map(|(_, line)| line).collect();
        let lines: Vec<(Range<usize>, &str)> = content_lines(self.layout.text).collect();
        self.parts.iter().filter(|part| part.is_under(&back.under) && !self.is_ours(part)).find_map(|part| {
            let first = lines.partition_point(|(line, _)| line.start < part.range.start);
            let run = lines.get(first..first + wanted.len())?;
            let range = part.range.start..run.last()?.0.end;
            run.iter().map(|(_, line)| line).eq(&wanted).then_some(range)
        })
    }

    /// Of an index line and what a pass left of it, the longer stands.
    fn shortened(&self, back: &Returning) -> Option<Spot> {
        let returning = with_stand_ins(back.bytes);
        let starts = |short: &str, long: &str| {
            lead::is_link_line(short) && long.starts_with(short.trim_end().trim_end_matches([' ', '…']))
        };
        self.parts.iter().filter(|_| self.layout.form == Form::Index).find_map(|part| {
            let line = keep::unmarked(&self.layout.text[part.range.clone()]);
            match (starts(line, &returning), starts(&returning, line)) {
                (true, _) => Some(self.free(part.range.clone(), "", back.bytes, "")),
                (_, is_there) => is_there.then(|| Spot::Taken(part.range.clone())),
            }
        })
    }

    fn among_peers(&self, mut back: Returning) -> Spot {
        let opener = |depth: usize| self.parts.iter().position(|part| part.opens(&back.under[..depth]));
        let found = (1..=back.under.len()).rev().find_map(|depth| Some((depth, opener(depth)?)));
        let (depth, parent) = found.map_or((0, None), |(depth, parent)| (depth, Some(parent)));
        let missing = back.under.split_off(depth);
        if let Some(outermost) = missing.first() {
            (back.shape, back.stamp) = (outermost.shape, outermost.stamp(self.layout.outline.day_order));
        }
        let headings: String = missing.iter().flat_map(|heading| [heading.text.trim_end(), "\n\n"]).collect();

        let peers = self.peers(&back);
        let is_newest_first = self.is_newest_first(&peers);
        let follows = |&&(_, stamp): &&(usize, Option<Stamp>)| (stamp < back.stamp) == is_newest_first;
        let is_a_line = matches!(back.shape, Shape::Item | Shape::Row)
            || back.shape == Shape::Paragraph && (back.stamp.is_some() || self.layout.form == Form::Index);
        let at = match (peers.iter().find(follows), peers.last()) {
            (Some(&(next, _)), _) => {
                let (at, below) = (self.parts[next].range.start, &self.layout.text[self.parts[next].range.end..]);
                if is_a_line && !(back.was_apart && below.starts_with(['\r', '\n'])) || back.shape == Shape::Row {
                    return self.free(at..at, &headings, back.bytes, "");
                }
                at
            }
            (None, Some(&(last, _))) if matches!(back.shape, Shape::Item | Shape::Row) => {
                let at = self.parts[last].range.end;
                return self.free(at..at, &headings, back.bytes, "");
            }
            (None, last) => match (last.map(|last| last.0).or(parent), &self.summary, back.shape) {
                (Some(above), ..) => self.end_after(above, back.shape),
                (None, Some(summary), Shape::Heading(2..)) if self.layout.form != Form::Index => summary.start,
                (None, Some(summary), shape) if !matches!(shape, Shape::Heading(_)) => summary.end,
                _ => self.layout.text.len(),
            },
        };
        let at = at.max(mark_length(self.layout.text.as_bytes()));
        let above = &self.layout.text[..at];
        let is_apart = content_lines(above).next().is_none() || parts::trailing_blank(above) > 0;
        let gap = |is_needed: bool| if is_needed { "\n" } else { "" };
        self.free(at..at, &[gap(!is_apart), &headings].concat(), back.bytes, gap(at < self.layout.text.len()))
    }

    /// The parts of the same shape under the same headings, with their dates. They are dated if the entry is.
    fn peers(&self, back: &Returning) -> Vec<(usize, Option<Stamp>)> {
        let peer = |(at, part): (usize, &Part)| {
            let region = self.region_of(part);
            let opens_its_region = region.range.start >= part.range.start || at == 0;
            let is_like = part.block.shape == back.shape
                && part.is_under(&back.under)
                && !matches!(region.kind, RegionKind::Condensed | RegionKind::Pinned | RegionKind::Managed)
                && match back.shape {
                    Shape::Heading(_) => {
                        opens_its_region && region.kind != RegionKind::Preamble && part.block.title() != RECENT_TITLE
                    }
                    Shape::Row => !parts::is_table_header(&self.parts, at),
                    Shape::Item | Shape::Paragraph => region.kind != RegionKind::Preamble || part.stamp.is_some(),
                    _ => false,
                };
            let stamp = part.stamp.or(region.stamp.filter(|_| part.level().is_some()));
            (is_like && (stamp.is_some() || back.stamp.is_none()))
                .then_some((at, stamp.filter(|_| back.stamp.is_some())))
        };
        let peers = self.parts.iter().enumerate().filter_map(peer);
        match &self.summary {
            // With no date to go by, a section goes where the oldest text was, and never among the rules at the top.
            Some(summary)
                if back.stamp.is_none() && back.shape == Shape::Heading(2) && self.layout.form != Form::Index =>
            {
                let is_next = |&(at, _): &(usize, _)| self.parts[at].range.start == summary.end;
                peers.filter(is_next).filter(|&(at, _)| self.region_of(&self.parts[at]).stamp.is_none()).collect()
            }
            _ => peers.collect(),
        }
    }

    fn is_newest_first(&self, peers: &[(usize, Option<Stamp>)]) -> bool {
        let (Some(&(_, first)), Some(&(at, last))) = (peers.first(), peers.last()) else { return false };
        let is_above_summary = self.summary.as_ref().is_some_and(|summary| self.parts[at].range.end <= summary.start);
        match self.layout.recency.order {
            _ if first != last => first > last,
            Order::Unknown => is_above_summary,
            order => order == Order::NewestFirst,
        }
    }

    /// The first place after a part where something of this shape would take in nothing that follows it.
    fn end_after(&self, above: usize, shape: Shape) -> usize {
        let ends_it = |part: &&Part| match (part.level(), shape) {
            (Some(level), Shape::Heading(own)) => level <= own && self.region_of(part).range.start >= part.range.start,
            (level, _) => level.is_some(),
        };
        self.parts[above + 1..].iter().find(ends_it).map_or(self.layout.text.len(), |part| part.range.start)
    }
}
