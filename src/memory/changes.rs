//! What a pass did, read from the file before it and after it.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::archive::{self, Entry, EntryId, content_lines};
use super::condensed;
use super::layout::{Hints, Layout, RegionKind};
use super::plan::is_list_of_titles;
use super::summary::{self, Bullet};
use crate::text::decode::readable;
use crate::text::display::clipped;
use crate::text::markdown::{lead, list_item};
use crate::text::secrets;

const LONGEST_TITLE: usize = 160;

/// Text that a pass moved to the archive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MovedEntry {
    /// Its heading or first line, with secrets masked. A bare date, or a part's heading, is followed by the next line.
    pub title: String,
    /// Its id in the archive.
    pub id: String,
    /// It read as rules, identity or present state, which leave only when the budget has no room for them.
    pub standing: bool,
    /// The rest of its section, or the start of its line, stayed in the file.
    pub partly: bool,
    /// How many lines left, without blank ones.
    pub lines: usize,
}

/// An entry of the earlier version that the later one lacks, at least in that form.
struct Changed {
    entry: Named,
    partly: bool,
    /// Where its lines start that the later version has nowhere.
    gone: Vec<usize>,
}

struct Named {
    id: EntryId,
    title: String,
    /// The first words under its heading.
    opening: String,
    lines: usize,
}

impl Named {
    fn of(entry: &Entry) -> Self {
        let title = entry.title();
        let mut lines =
            content_lines(entry.text).map(|(_, line)| line).skip_while(|line| !line.contains(title)).skip(1);
        let opening =
            lines.find(|line| line.contains(char::is_alphanumeric) && !line.starts_with("<!--")).unwrap_or("");
        let opening = list_item(opening).unwrap_or(opening).trim_start_matches(['#', ' ']);
        Self { id: entry.id(), title: shown(title), opening: shown(opening), lines: content_lines(entry.text).count() }
    }

    fn moved(&self, standing: bool, partly: bool) -> MovedEntry {
        let Self { id, title, opening, lines } = self;
        let is_cut_line = partly && lead::is_link_line(&format!("- {title}"));
        let says_too_little = partly && !is_cut_line || lead::is_dateline(title);
        let title = match says_too_little && !opening.is_empty() {
            true => clipped(&format!("{}: {opening}", title.trim_end_matches(':')), LONGEST_TITLE),
            false => title.clone(),
        };
        // The heading of a part stays in the file too.
        let lines = if partly && !is_cut_line { lines.saturating_sub(1) } else { *lines };
        MovedEntry { title, id: id.to_string(), standing, partly, lines }
    }
}

/// It is masked whole, since part of a secret would not be recognised.
fn shown(line: &str) -> String {
    clipped(&readable(secrets::mask(line).replace("**", "").trim()), LONGEST_TITLE)
}

/// Two versions of a file. What left is named as the archive names it, so it is shown each of the archive's entries.
pub struct Changes<'a> {
    before: Layout<'a>,
    after: Layout<'a>,
    /// Where each line of `before` first starts, and whether `after` lacks it.
    lines: FxHashMap<&'a str, (usize, bool)>,
    changed: Vec<Changed>,
    /// Whether the archive has each of those whole.
    is_archived: FxHashMap<EntryId, bool>,
    /// Entries of the archive that were cut out of `before` in another way, and the last of them to hold each line.
    parts: Vec<Named>,
    part_with: FxHashMap<usize, usize>,
}

impl<'a> Changes<'a> {
    pub fn between(before: &'a str, after: &'a str, hints: &Hints) -> Self {
        let (before, after) = (Layout::of(before, hints), Layout::of(after, hints));
        let staying: FxHashSet<&str> = own_lines(&after).map(|(_, line)| line).collect();
        let mut lines = FxHashMap::default();
        for (start, line) in own_lines(&before) {
            lines.entry(line).or_insert((start, !staying.contains(line)));
        }

        let mut kept: FxHashMap<EntryId, (usize, String)> = FxHashMap::default();
        own_entries(&after, |entry| kept.entry(entry.id()).or_insert_with(|| (0, first_line(entry).to_owned())).0 += 1);
        let mut changed = Vec::new();
        own_entries(&before, |entry| match kept.get_mut(&entry.id()).filter(|(count, _)| *count > 0) {
            Some((count, _)) => *count -= 1,
            None => {
                let known = content_lines(entry.text).filter_map(|(_, line)| lines.get(line));
                let gone = known.filter(|(_, is_gone)| *is_gone).map(|&(start, _)| start).collect();
                changed.push((first_line(entry).to_owned(), Named::of(entry), gone));
            }
        });

        // What remains of an entry starts as it did.
        let remains = kept.values().filter(|(count, _)| *count > 0);
        let remains: BTreeSet<&str> = remains.map(|(_, line)| line.trim_end_matches([' ', '…'])).collect();
        let with_remains = |(line, entry, gone): (String, Named, Vec<usize>)| {
            let nearest = remains.range(..=line.as_str()).next_back();
            let partly =
                nearest.is_some_and(|start| *start == line || lead::is_link_line(start) && line.starts_with(start));
            Changed { entry, partly, gone }
        };
        let changed: Vec<Changed> = changed.into_iter().map(with_remains).collect();
        let is_archived = changed.iter().map(|changed| (changed.entry.id, false)).collect();
        Self { before, after, lines, changed, is_archived, parts: Vec::new(), part_with: FxHashMap::default() }
    }

    /// Takes the archive's entries, oldest first.
    pub fn meet(&mut self, entry: &Entry) {
        let known: Option<Vec<_>> = content_lines(entry.text).map(|(_, line)| self.lines.get(line)).collect();
        let gone: Vec<usize> =
            known.iter().flatten().filter(|(_, is_gone)| *is_gone).map(|(start, _)| *start).collect();
        if let Some(is_archived) = self.is_archived.get_mut(&entry.id()) {
            *is_archived = true;
        } else if !gone.is_empty() {
            self.part_with.extend(gone.into_iter().map(|start| (start, self.parts.len())));
            self.parts.push(Named::of(entry));
        }
    }

    /// In the order of the file.
    pub fn moved(&self) -> Vec<MovedEntry> {
        let (mut moved, mut listed) = (Vec::new(), FxHashSet::default());
        let stood = |start: &usize| kind_at(&self.before, *start) == Some(RegionKind::Standing);
        for Changed { entry, partly, gone } in &self.changed {
            let is_archived = self.is_archived[&entry.id];
            let parts: BTreeSet<usize> = gone.iter().filter_map(|start| self.part_with.get(start).copied()).collect();
            if parts.is_empty() || is_archived && !partly {
                // A pass that only adds to the pinned section may take out its placeholder.
                let is_pinned = gone.iter().all(|&start| kind_at(&self.before, start) == Some(RegionKind::Pinned));
                moved.extend((is_archived || !is_pinned).then(|| entry.moved(gone.iter().any(stood), *partly)));
                continue;
            }
            for part in parts.into_iter().filter(|&part| listed.insert(part)) {
                let mut own = gone.iter().filter(|start| self.part_with.get(start) == Some(&part));
                moved.push(self.parts[part].moved(own.any(stood), *partly));
            }
        }
        moved
    }

    /// The facts that entered the summary, and those that left it.
    pub fn added_and_dropped(&self) -> (Vec<String>, Vec<String>) {
        let (before, after) = (facts(&self.before), facts(&self.after));
        (only_in(&after, &before), only_in(&before, &after))
    }

    /// The sentences that were added to the pinned section.
    pub fn pinned(&self) -> Vec<String> {
        let earlier: FxHashSet<&str> = self.before.texts_of(RegionKind::Pinned).flat_map(str::lines).collect();
        let lines = self.after.texts_of(RegionKind::Pinned).flat_map(str::lines);
        lines.filter(|line| !earlier.contains(line)).filter_map(list_item).map(readable).collect()
    }
}

fn first_line<'a>(entry: &Entry<'a>) -> &'a str {
    content_lines(entry.text).next().map_or("", |(_, line)| line)
}

fn kind_at(layout: &Layout, offset: usize) -> Option<RegionKind> {
    let at = layout.regions.partition_point(|region| region.range.end <= offset);
    layout.regions.get(at).map(|region| region.kind)
}

/// Each line outside our section, with where it starts.
fn own_lines<'a>(layout: &Layout<'a>) -> impl Iterator<Item = (usize, &'a str)> {
    let lines = content_lines(layout.text).map(|(range, line)| (range.start, line));
    lines.filter(|&(start, _)| kind_at(layout, start) != Some(RegionKind::Condensed))
}

fn own_entries(layout: &Layout, mut take: impl FnMut(&Entry)) {
    let is_own = |entry: &&Entry| kind_at(layout, entry.range.start) != Some(RegionKind::Condensed);
    // Reading from memory cannot fail.
    let _ = archive::read(layout.text.as_bytes(), |window| window.entries.iter().filter(is_own).for_each(&mut take));
}

fn facts(layout: &Layout) -> Vec<Bullet> {
    let bullets = layout.texts_of(RegionKind::Condensed).flat_map(|text| summary::parse(&condensed::read(text).0));
    bullets.filter(|bullet| !is_list_of_titles(bullet)).collect()
}

/// Each on one line, with its date and subject.
fn only_in(these: &[Bullet], others: &[Bullet]) -> Vec<String> {
    let others: FxHashSet<&str> = others.iter().map(|bullet| bullet.text.as_str()).collect();
    let line = |bullet: &Bullet| {
        let written = summary::render(std::slice::from_ref(bullet), "");
        readable(list_item(&written).unwrap_or(&written))
    };
    these.iter().filter(|bullet| !others.contains(bullet.text.as_str())).map(line).collect()
}
