//! A plan in plain words, for a file's owner.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::{Fate, Plan, fates};
use crate::memory::layout::{Ground, Order, Purpose, RegionKind};
use crate::text::display::{clipped, counted};
use crate::text::secrets;
use crate::text::size::{Scale, Unit};

const NAMED_REGIONS: usize = 3;
/// A region this many times smaller than the largest is not named.
const NEGLIGIBLE: usize = 20;
const LABEL_WIDTH: usize = 48;

const TO_KEEP: &str = "add <!-- memcondense:keep --> under its heading, or at the end of its line";
const TO_RELEASE: &str = "add <!-- memcondense:entries --> under its heading";

impl Plan<'_> {
    /// Why a region has its fate.
    pub fn reason(&self, at: usize) -> &'static str {
        let (region, fate) = (&self.layout.regions[at], self.fates[at]);
        let verdict = match (region.ground, region.kind) {
            (Ground::Judged(verdict), _) => verdict,
            (Ground::Named, _) => return "named in `standing`",
            (Ground::Instructions, _) => return "instructions",
            (Ground::WrittenUnder, _) => return "entries go under it",
            (_, RegionKind::Pinned) => return "pinned",
            (_, RegionKind::Marked) => return "marked to keep",
            (_, RegionKind::Managed) => return "managed by another tool",
            (_, RegionKind::Condensed) => return "our summary",
            (_, RegionKind::ForeignSummary) => return "another tool's summary",
            (_, RegionKind::Heading) if fate == Fate::Kept => return "heads what stays",
            (_, RegionKind::Heading) => return "heads what leaves",
            _ => return "top of the file",
        };
        let is_newest = self.layout.recency.newest.contains(&at);
        match (verdict.purpose(), fate) {
            _ if is_newest && region.stamp.is_none() && self.layout.recency.order == Order::Unknown => {
                "may be the newest"
            }
            _ if is_newest => "newest entry",
            (_, Fate::Shortened) => "only its link fits",
            (Purpose::Rules, Fate::Kept) => "reads as rules",
            (Purpose::Identity, Fate::Kept) => "reads as identity",
            (Purpose::State, Fate::Kept) => "reads as present state",
            (Purpose::Rules, _) => "rules, over budget",
            (Purpose::Identity, _) => "identity, over budget",
            (Purpose::State, _) => "state, over budget",
            (_, Fate::Kept) if self.layout.recency.may_be_newest.contains_key(&at) => "may be the newest",
            (_, Fate::Kept) if region.kind == RegionKind::Doubtful && verdict.might_stand() => "may be needed",
            (_, Fate::Kept) if region.kind == RegionKind::Entry && self.needs_engine() => "recent entry",
            (_, Fate::Kept) => "there is room",
            _ if region.kind == RegionKind::Entry => "older entry",
            (Purpose::History, _) => "reads as history",
            (Purpose::Notes, _) => "notes, and no room",
        }
    }

    /// What its owner can do to give a region another fate.
    pub fn overruled_by(&self, at: usize) -> Option<&'static str> {
        let region = &self.layout.regions[at];
        match (region.ground, region.kind, self.fates[at]) {
            (_, _, Fate::Rewritten) => None,
            (_, _, Fate::Evicted | Fate::Shortened) => Some(TO_KEEP),
            (Ground::Named, ..) => Some("take its heading out of the profile's `standing`"),
            (_, RegionKind::Pinned, _) => Some("take the 📌 out of the heading over it"),
            (_, RegionKind::Marked, _) => Some("take out the <!-- memcondense:keep --> in it or over it"),
            _ if self.layout.recency.newest.contains(&at) || self.layout.recency.may_be_newest.contains_key(&at) => {
                None
            }
            (Ground::Judged(_), RegionKind::Entry, _) if self.needs_engine() => Some("lower `keep`"),
            (Ground::Judged(_) | Ground::Instructions, ..) if !region.title.is_empty() => Some(TO_RELEASE),
            _ => None,
        }
    }

    /// The one unit in which its owner is told this file's sizes.
    pub fn unit(&self) -> Unit {
        self.terms.budget.tightest(&self.terms.counting.of(self.layout.text)).unit
    }

    /// What must stay and the room that it leaves, in that unit.
    pub fn fixed_and_room(&self) -> [usize; 2] {
        let most_lines = self.limits.iter().rfind(|limit| limit.unit == Unit::Lines);
        match (self.unit(), most_lines.zip(self.summary_lines)) {
            (Unit::Lines, Some((most, room))) => [most.amount.saturating_sub(room), room],
            _ => {
                let scale = Scale { size: self.terms.aim.size, bytes: self.budget_bytes };
                [self.fixed_bytes, self.ceiling.bytes].map(|bytes| scale.size_of(bytes).amount)
            }
        }
    }

    /// The sections that stay, each as its first region and the size of all of it that stays, the largest first.
    pub fn largest_kept(&self) -> Vec<(usize, usize)> {
        let regions = &self.layout.regions;
        let kept: Vec<usize> = self.with_fate(Fate::Kept).collect();
        let is_more_of = |&above: &usize, &at: &usize| {
            regions[at].level == 0 && regions[at].title == regions[above].title && !regions[at].title.is_empty()
        };
        let unit = self.unit();
        let size = |section: &[usize]| section.iter().map(|&at| unit.measure_to_show(self.layout.text_of(at))).sum();
        let mut sections: Vec<(usize, usize)> =
            kept.chunk_by(is_more_of).map(|section| (section[0], size(section))).collect();
        sections.sort_by_key(|&(_, size)| Reverse(size));
        sections
    }

    /// The reason for a section, which is that of the largest region in it.
    pub fn section_reason(&self, first: usize) -> &'static str {
        let regions = &self.layout.regions;
        let is_in_it = |&at: &usize| at == first || regions[at].level == 0 && regions[at].title == regions[first].title;
        let kept = (first..regions.len()).take_while(is_in_it).filter(|&at| self.fates[at] == Fate::Kept);
        self.reason(
            kept.max_by_key(|&at| regions[at].range.len())
                .filter(|_| !regions[first].title.is_empty())
                .unwrap_or(first),
        )
    }

    /// As in `"📌 Facts" (pinned) takes 9,000 bytes, …`.
    pub fn what_takes_the_room(&self) -> String {
        let (sections, unit) = (self.largest_kept(), self.unit());
        let largest = sections.first().map_or(0, |&(_, size)| size);
        let describe = |&(at, size): &(usize, usize)| {
            format!("{} ({}) takes {}", self.quoted(at), self.section_reason(at), unit.counted(size))
        };
        let notable = sections.iter().take(NAMED_REGIONS).filter(|&&(_, size)| size * NEGLIGIBLE >= largest);
        notable.map(describe).collect::<Vec<_>>().join(", ")
    }

    /// The rules, identity and present state that the budget has no room for, by name.
    pub fn standing_that_leaves(&self) -> Option<String> {
        let regions = &self.layout.regions;
        let leaving = self.with_fate(Fate::Evicted).filter(|&at| regions[at].kind == RegionKind::Standing);
        let name = |at: usize| match regions[at].holder.filter(|_| regions[at].level == 0 && self.needs_engine()) {
            Some(holder) if self.fates[holder] == Fate::Kept => format!("part of {}", self.quoted(holder)),
            holder => self.quoted(holder.unwrap_or(at)),
        };
        listed(leaving.map(name))
    }

    /// The reference notes and an index's links that leave, by name, the most needed first. History is not named.
    pub fn subjects_that_leave(&self) -> Option<String> {
        let regions = &self.layout.regions;
        let is_subject = |&at: &usize| match regions[at].kind {
            RegionKind::Doubtful => regions[at].level > 0 || regions[at].stamp.is_none(),
            RegionKind::Entry => !self.needs_engine(),
            _ => false,
        };
        let name = |at: usize| {
            let link = self.layout.text_of(at).split_once('[').and_then(|(_, rest)| rest.split_once(']'));
            match (link, regions[at].holder.filter(|_| regions[at].level == 0)) {
                (Some((title, _)), _) if !self.needs_engine() => in_quotes(title.trim_start_matches('[')),
                (_, Some(holder)) if self.fates[holder] == Fate::Kept => format!("part of {}", self.quoted(holder)),
                (_, holder) => self.quoted(holder.unwrap_or(at)),
            }
        };
        listed(fates::by_worth(&self.layout).filter(|&at| self.fates[at] == Fate::Evicted).filter(is_subject).map(name))
    }

    fn quoted(&self, at: usize) -> String {
        in_quotes(self.layout.regions[at].label(self.layout.text))
    }
}

fn in_quotes(label: &str) -> String {
    format!("\"{}\"", clipped(&secrets::mask(label), LABEL_WIDTH))
}

/// The first few that differ, and a count of the rest.
fn listed(names: impl Iterator<Item = String>) -> Option<String> {
    let mut seen = FxHashSet::default();
    let mut names: Vec<String> = names.filter(|name| seen.insert(name.clone())).collect();
    let more = names.split_off(names.len().min(2 * NAMED_REGIONS)).len();
    names.extend((more > 0).then(|| counted(more, "other", "others")));
    (!names.is_empty()).then(|| names.join(", "))
}
