//! Which part of a file its host leaves out.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::around;
use crate::config::profiles::Cut;
use crate::config::rules::{Rules, folder_of};
use crate::memory::layout::Layout;
use crate::memory::summary::most_that_fit;
use crate::text::display::{clipped, grouped};
use crate::text::markdown::Block;
use crate::text::size::{Budget, Size};

const LONGEST_TITLE: usize = 100;

/// What a host does with a file that is over its own cap.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct HostCut {
    /// What the host does, in a sentence.
    pub detail: String,
    /// The entries and sections that the agent sees only in part or not at all.
    pub unseen: Vec<Unseen>,
}

/// An entry or a section that a host cuts off.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Unseen {
    /// Where it starts, from 1.
    pub line: usize,
    /// Its heading, or its first words.
    pub title: String,
}

/// The files that share one cap with this one, from it up to the repository's root.
pub fn chain(rules: &Rules) -> Vec<PathBuf> {
    let chained = &rules.profile.chained;
    if !chained.iter().any(|name| rules.named.ends_with(name)) {
        return Vec::new();
    }
    let first_in = |folder: &Path| chained.iter().map(|name| folder.join(name)).find(|file| file.exists());
    let outer = around::up_to_the_root(folder_of(&rules.named)).into_iter().skip(1).filter_map(first_in);
    [rules.named.clone()].into_iter().chain(outer).collect()
}

/// The bytes of the cap that instruction files above this one use up first.
fn taken_by_outer_files(rules: &Rules) -> usize {
    chain(rules).iter().skip(1).filter_map(|file| file.metadata().ok()).map(|found| found.len() as usize).sum()
}

/// `index` has the file's blocks, if it is an index.
pub fn of(text: &str, index: Option<&[Block]>, rules: &Rules) -> Option<HostCut> {
    let (profile, taken) = (&rules.profile, taken_by_outer_files(rules));
    let whole = profile.limit();
    let cap = Budget { size: Size { amount: whole.size.amount.saturating_sub(taken), ..whole.size }, ..whole };
    let uncounted = profile.counts.leaves_out(text);
    let holds_up_to = |end: usize| cap.holds(&uncounted.rest_of(text, 0..text.floor_char_boundary(end)));
    let hidden = match profile.cut {
        Cut::None => return None,
        _ if holds_up_to(text.len()) => return None,
        Cut::Refuses => {
            let detail = format!("Its host refuses new entries while it is over {cap}.");
            return Some(HostCut { detail, unseen: Vec::new() });
        }
        Cut::End => text.floor_char_boundary(most_that_fit(text.len() + 1, holds_up_to))..text.len(),
        Cut::Middle => longest_head(text, quarters(cap, 3))..longest_tail(text, quarters(cap, 1)),
    };
    if text.get(hidden.clone())?.trim().is_empty() {
        return None;
    }
    let line_at = |offset: usize| memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() + 1;
    let (first, last) = (grouped(line_at(hidden.start)), grouped(line_at(hidden.end - 1)));
    let lines = if first == last { format!("all of line {first}") } else { format!("lines {first} to {last}") };
    let shared = match taken {
        0 => String::new(),
        _ => format!(", of which the instruction files above it take {}", grouped(taken)),
    };
    let loads = whole.tightest(&profile.counts.of(text)).in_words();
    let detail = format!("The agent does not see {lines}: its host loads {loads}{shared}.");
    let unseen = match index {
        Some(blocks) => parts_in(text, blocks.iter().map(|block| (block.range(), block.title())), &hidden),
        None => {
            let regions = Layout::of(text, &rules.hints()).regions;
            parts_in(text, regions.iter().map(|region| (region.range.clone(), region.label(text))), &hidden)
        }
    };
    Some(HostCut { detail, unseen })
}

fn quarters(cap: Budget, count: usize) -> Budget {
    let part = |amount| amount * count / 4;
    Budget { size: Size { amount: part(cap.size.amount), ..cap.size }, max_lines: cap.max_lines.map(part) }
}

/// Where it ends.
pub fn longest_head(text: &str, cap: Budget) -> usize {
    let end = |length| text.floor_char_boundary(length);
    end(most_that_fit(text.len() + 1, |length| cap.holds(&text[..end(length)])))
}

/// Where it starts.
fn longest_tail(text: &str, cap: Budget) -> usize {
    let start = |length| text.ceil_char_boundary(text.len() - length);
    start(most_that_fit(text.len() + 1, |length| cap.holds(&text[start(length)..])))
}

/// Each part is a range of the text, with its title.
fn parts_in<'a>(
    text: &str,
    parts: impl Iterator<Item = (Range<usize>, &'a str)>,
    hidden: &Range<usize>,
) -> Vec<Unseen> {
    let (mut line, mut counted_to, mut unseen) = (1, 0, Vec::new());
    for (range, title) in parts {
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted_to..range.start]).count();
        counted_to = range.start;
        let lost = range.start.max(hidden.start)..range.end.min(hidden.end);
        if text.get(lost).is_some_and(|lost| !lost.trim().is_empty()) {
            unseen.push(Unseen { line, title: clipped(title.trim(), LONGEST_TITLE) });
        }
    }
    unseen
}
