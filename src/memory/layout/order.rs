//! Which entries are new. Agents invent dates, so position counts as much as they do.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::{Kind, Region, Series};
use crate::text::date::Stamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    OldestFirst,
    NewestFirst,
    Mixed,
    /// Nothing in the file shows it.
    Unknown,
}

/// With more lists than this, the end of each is no longer a place where the agent writes.
const MOST_LIVE_LISTS: usize = 12;

/// Entries, as indexes into the regions.
#[derive(Debug)]
pub struct Recency {
    /// Of the series that holds the most text.
    pub order: Order,
    /// Never evicted: the last written by position, and the newest by date.
    pub newest: Vec<usize>,
    /// Every entry, the one most worth keeping verbatim first.
    pub freshest_first: Vec<usize>,
    /// Every entry, in the order in which they were most likely written.
    pub oldest_first: Vec<usize>,
}

/// `often_newest_first` is what the host's files tend to be, for when this one does not show it.
pub fn recency(regions: &[Region], often_newest_first: bool) -> Recency {
    let mut lists: BTreeMap<Series, Vec<usize>> = BTreeMap::new();
    for (index, region) in regions.iter().enumerate().filter(|(_, r)| matches!(r.kind, Kind::Entry | Kind::Doubtful)) {
        lists.entry(region.series).or_default().push(index);
    }
    let weight = |list: &[usize]| {
        list.iter().filter(|&&at| regions[at].kind == Kind::Entry).map(|&at| regions[at].range.len()).sum::<usize>()
    };
    let main = lists.iter().max_by_key(|(_, list)| weight(list)).map(|(&series, _)| series);
    let mut recency =
        Recency { order: Order::Unknown, newest: Vec::new(), freshest_first: Vec::new(), oldest_first: Vec::new() };
    // Lists differ in length, so each entry's place in its own is scaled before they are merged.
    let (mut staleness, mut age) = (Vec::new(), Vec::new());
    for (number, (&series, list)) in lists.iter().enumerate() {
        let order = order_of(regions, list);
        let is_main = Some(series) == main;
        let timeline = timeline(regions, list, order, often_newest_first);
        let (keeps_first, keeps_last) = live_ends(regions, list, order);
        let is_live = is_main || lists.len() <= MOST_LIVE_LISTS || number + 1 == lists.len();
        if is_main {
            recency.order = order;
        }
        if is_live {
            let may_be_at_top = is_main || often_newest_first || order != Order::Unknown;
            recency.newest.extend(list.first().filter(|_| keeps_first && may_be_at_top));
            recency.newest.extend(list.last().filter(|_| keeps_last));
        }
        let top_is_fresh =
            keeps_first && (order == Order::Mixed && is_fresh(regions, list, list[0]) || often_newest_first);
        for (rank, &place) in timeline.iter().rev().enumerate() {
            let from_an_end = (list.len() - 1 - place).min(if top_is_fresh { place } else { usize::MAX });
            let steps = if matches!(order, Order::Mixed | Order::Unknown) { rank.min(from_an_end) } else { rank };
            staleness.push((steps as f32 / list.len() as f32, list[place]));
            age.push((rank as f32 / list.len() as f32, list[place]));
        }
    }
    let sorted = |mut scores: Vec<(f32, usize)>| {
        scores.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
        scores.into_iter().map(|(_, index)| index)
    };
    let foreign = (0..regions.len()).filter(|&index| regions[index].kind == Kind::ForeignSummary);
    recency.freshest_first = sorted(staleness).collect();
    recency.oldest_first = foreign.chain(sorted(age).rev()).collect();
    recency.newest.extend(newest_by_date(regions, recency.order));
    recency.newest.sort_unstable();
    recency.newest.dedup();
    recency
}

fn compare(a: &Region, b: &Region) -> Option<Ordering> {
    let by_stamp =
        a.stamp.zip(b.stamp).filter(|(a, b)| (a.date.year == 0) == (b.date.year == 0)).map(|(a, b)| {
            a.date.cmp(&b.date).then(a.seconds.zip(b.seconds).map_or(Ordering::Equal, |(a, b)| a.cmp(&b)))
        });
    by_stamp.filter(|order| order.is_ne()).or(a.serial.zip(b.serial).map(|(a, b)| a.cmp(&b)))
}

fn order_of(regions: &[Region], list: &[usize]) -> Order {
    let placed: Vec<&Region> =
        list.iter().map(|&at| &regions[at]).filter(|r| r.stamp.is_some() || r.serial.is_some()).collect();
    let steps = |way| placed.windows(2).filter(|pair| compare(pair[0], pair[1]) == Some(way)).count();
    match (steps(Ordering::Less), steps(Ordering::Greater)) {
        (0, 0) => Order::Unknown,
        (up, down) if up >= 2 && up >= 5 * down => Order::OldestFirst,
        (up, down) if down >= 2 && down >= 5 * up => Order::NewestFirst,
        _ => Order::Mixed,
    }
}

/// Places in the list, oldest first.
fn timeline(regions: &[Region], list: &[usize], order: Order, often_newest_first: bool) -> Vec<usize> {
    let mut places: Vec<usize> = (0..list.len()).collect();
    if order == Order::NewestFirst || (order == Order::Unknown && often_newest_first) {
        places.reverse();
    } else if order == Order::Mixed {
        // An entry with no date was most likely written just after the one above it.
        let mut last = (None, None);
        let inherit = |&at: &usize| {
            last = (regions[at].stamp.map(|stamp| stamp.date).or(last.0), regions[at].serial.or(last.1));
            (last.0, regions[at].stamp.and_then(|stamp| stamp.seconds), last.1)
        };
        let keys: Vec<_> = list.iter().map(inherit).collect();
        places.sort_by_key(|&place| keys[place]);
    }
    places
}

/// Later than most of its list.
fn is_fresh(regions: &[Region], list: &[usize], entry: usize) -> bool {
    let older = list.iter().filter(|&&other| compare(&regions[other], &regions[entry]) == Some(Ordering::Less));
    older.count() * 2 >= list.len()
}

/// Whether the agent may have written last at the top, and at the bottom. Even ordered files get both at times.
fn live_ends(regions: &[Region], list: &[usize], order: Order) -> (bool, bool) {
    match order {
        Order::OldestFirst => (is_fresh(regions, list, list[0]), true),
        Order::NewestFirst => {
            let last = list[list.len() - 1];
            let is_the_oldest = list
                .iter()
                .all(|&other| other == last || compare(&regions[other], &regions[last]) != Some(Ordering::Less));
            (true, !is_the_oldest || regions[last].stamp.is_none() && regions[last].serial.is_none())
        }
        Order::Mixed | Order::Unknown => (true, true),
    }
}

/// A date in a heading and one in a first line can disagree on which entry is newest, so both answers are kept.
fn newest_by_date(regions: &[Region], order: Order) -> Vec<usize> {
    let entries =
        || regions.iter().enumerate().filter(|(_, region)| matches!(region.kind, Kind::Entry | Kind::Doubtful));
    let mut newest = Vec::new();
    for headings_only in [false, true] {
        let dated = || {
            entries().filter(|(_, r)| r.dated_in_heading || !headings_only).filter_map(|(at, r)| Some((r.stamp?, at)))
        };
        let Some(latest) = dated().map(|(stamp, _)| stamp).max() else { continue };
        let untimed = Stamp { seconds: None, ..latest };
        for wanted in [latest, untimed] {
            let ties = || dated().filter(|&(stamp, _)| stamp == wanted).map(|(_, at)| at);
            let is_only_untimed = wanted != latest;
            if !is_only_untimed || order == Order::Mixed {
                newest.extend(ties().next().filter(|_| order != Order::OldestFirst && !is_only_untimed));
                newest.extend(ties().next_back().filter(|_| order != Order::NewestFirst));
            }
        }
    }
    let numbered =
        || entries().filter(|(_, region)| region.stamp.is_none()).filter_map(|(at, region)| Some((region.serial?, at)));
    if numbered().count() * 2 > entries().count() {
        newest.extend(numbered().max().map(|(_, at)| at));
    }
    newest
}
