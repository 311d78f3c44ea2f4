//! Which part of a file its host leaves out.

use std::ops::Range;
use std::path::Path;

use serde::Serialize;

use crate::config::profiles::{Cut, Profile};
use crate::config::rules::Rules;
use crate::memory::layout::Layout;
use crate::memory::summary::most_that_fit;
use crate::text::display::{clipped, grouped};
use crate::text::size::{Budget, Size};

const LONGEST_TITLE: usize = 100;

#[derive(Debug, Serialize)]
pub struct HostCut {
    /// What the host does, in a sentence.
    pub detail: String,
    /// The entries and sections that the agent sees only in part or not at all.
    pub unseen: Vec<Unseen>,
}

#[derive(Debug, Serialize)]
pub struct Unseen {
    pub line: usize,
    pub title: String,
}

/// The bytes of the cap that instruction files above this one use up first.
pub fn taken_by_outer_files(rules: &Rules) -> usize {
    let chained = &rules.profile.chained;
    if !chained.iter().any(|name| rules.named.ends_with(name)) {
        return 0;
    }
    let folders: Vec<&Path> = rules.named.ancestors().skip(1).collect();
    let root = folders.iter().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    let size = |folder: &&Path| chained.iter().find_map(|name| folder.join(name).metadata().ok());
    folders.iter().take(root + 1).skip(1).filter_map(size).map(|found| found.len() as usize).sum()
}

pub fn of(layout: &Layout, profile: &Profile, taken: usize) -> Option<HostCut> {
    let whole = profile.limit();
    let cap = Budget { size: Size { amount: whole.size.amount.saturating_sub(taken), ..whole.size }, ..whole };
    let text = layout.text;
    let hidden = match profile.cut {
        Cut::None => return None,
        _ if cap.holds(text) => return None,
        Cut::Refuses => {
            let detail = format!("Its host refuses new entries while it is over {cap}.");
            return Some(HostCut { detail, unseen: Vec::new() });
        }
        Cut::End => longest_head(text, cap)..text.len(),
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
    let detail = format!("The agent does not see {lines}: its host loads {whole}{shared}.");
    Some(HostCut { detail, unseen: entries_in(layout, &hidden) })
}

fn quarters(cap: Budget, count: usize) -> Budget {
    let part = |amount| amount * count / 4;
    Budget { size: Size { amount: part(cap.size.amount), ..cap.size }, max_lines: cap.max_lines.map(part) }
}

/// Where it ends.
fn longest_head(text: &str, cap: Budget) -> usize {
    let end = |length| text.floor_char_boundary(length);
    end(most_that_fit(text.len() + 1, |length| cap.holds(&text[..end(length)])))
}

/// Where it starts.
fn longest_tail(text: &str, cap: Budget) -> usize {
    let start = |length| text.ceil_char_boundary(text.len() - length);
    start(most_that_fit(text.len() + 1, |length| cap.holds(&text[start(length)..])))
}

fn entries_in(layout: &Layout, hidden: &Range<usize>) -> Vec<Unseen> {
    let (mut line, mut unseen) = (1, Vec::new());
    for region in &layout.regions {
        let lost = region.range.start.max(hidden.start)..region.range.end.min(hidden.end);
        if layout.text.get(lost).is_some_and(|lost| !lost.trim().is_empty()) {
            unseen.push(Unseen { line, title: clipped(region.label(layout.text).trim(), LONGEST_TITLE) });
        }
        line += memchr::memchr_iter(b'\n', layout.text[region.range.clone()].as_bytes()).count();
    }
    unseen
}
