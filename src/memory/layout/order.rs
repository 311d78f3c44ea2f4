//! Which entries are new. Agents invent dates, so position counts as much as they do.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use super::newest;
use super::region::{Order, Region, RegionKind, Series};
use super::verdict::Setting;
use crate::memory::form::Form;

/// With more lists than this, the end of each is no longer a place where the agent writes.
const MOST_LIVE_LISTS: usize = 12;
/// A list is in order if it takes this many steps one way, and this many for each step the other way.
const FEWEST_STEPS: usize = 2;
const STEPS_FOR_EACH_BACK: usize = 5;

/// The chance that is given to what is dated latest outside any log, or goes with the newest; and to another list's end.
const LIKELY_NEWEST: f32 = 0.4;
const POSSIBLY_NEWEST: f32 = 0.1;

/// Entries, as indexes into the regions.
#[derive(Debug)]
pub struct Recency {
    /// Of the series that holds the most text.
    pub order: Order,
    /// Never evicted: the last written by position, and the newest by date.
    pub newest: BTreeSet<usize>,
    /// What else may have been written last, or be a part of that, each with its chance.
    pub may_be_newest: BTreeMap<usize, f32>,
    /// Every entry, the one most worth keeping verbatim first.
    pub freshest_first: Vec<usize>,
    /// Every entry, in the order in which they were most likely written.
    pub oldest_first: Vec<usize>,
}

/// `often_newest_first` is what the host's files tend to be, for when this one does not show it.
pub fn recency(regions: &[Region], form: Form, often_newest_first: bool) -> Recency {
    let mut lists: BTreeMap<Series, Vec<usize>> = BTreeMap::new();
    for (index, region) in newest::entries(regions) {
        lists.entry(region.series).or_default().push(index);
    }
    let weight = |list: &[usize]| (bytes(regions, list, RegionKind::Entry), bytes(regions, list, RegionKind::Doubtful));
    let main = lists.iter().max_by_key(|(_, list)| weight(list)).map(|(&series, _)| series);
    let lowest = lists.iter().max_by_key(|(_, list)| list.last()).map(|(&series, _)| series);
    let summary = regions.iter().position(|region| region.kind == RegionKind::Condensed);
    let (main_order, mut newest) = (main.map_or(Order::Unknown, |main| order_of(regions, &lists[&main])), Vec::new());
    // Lists differ in length, so each entry's place in its own is scaled before they are merged.
    let (mut staleness, mut age) = (Vec::new(), Vec::new());
    let mut other_ends = Vec::new();
    for (&series, list) in &lists {
        let (order, is_main) = (order_of(regions, list), Some(series) == main);
        let (keeps_first, keeps_last) = live_ends(regions, list, order);
        let (first, last) = (list[0], list[list.len() - 1]);
        let may_be_at_top = order != Order::Unknown || form != Form::Index && (is_main || often_newest_first);
        let is_sure_at_top = match order {
            Order::Mixed => starts_fresh(regions, list),
            Order::Unknown => often_newest_first || regions[first].stamp.is_some() || regions[first].level == 0,
            Order::OldestFirst | Order::NewestFirst => order == Order::NewestFirst,
        };
        let top = (keeps_first && may_be_at_top && series != Series::Topics).then_some((first, is_sure_at_top));
        let end = keeps_last.then_some((last, order != Order::NewestFirst));
        let is_log = series != Series::Topics && (is_main || series == Series::Main);
        for (at, is_sure) in top.into_iter().chain(end) {
            if is_sure && is_log {
                newest.push(at);
            } else if is_main || Some(series) == lowest || lists.len() <= MOST_LIVE_LISTS && series != Series::Topics {
                other_ends.push(at);
            }
        }
        let order = if order == Order::Unknown { growth(list, summary) } else { order };
        let top_is_fresh = keeps_first && (order == Order::Mixed && starts_fresh(regions, list) || often_newest_first);
        for (rank, &place) in timeline(regions, list, order, often_newest_first).iter().rev().enumerate() {
            let from_an_end = (list.len() - 1 - place).min(if top_is_fresh { place } else { usize::MAX });
            let steps = if matches!(order, Order::Mixed | Order::Unknown) { rank.min(from_an_end) } else { rank };
            staleness.push((steps as f32 / list.len() as f32, list[place]));
            age.push((rank as f32 / list.len() as f32, list[place]));
        }
    }
    newest.extend(newest::by_date(regions, main, main_order));
    newest.extend(newest::by_number(regions));
    let is_sure = |&at: &usize| regions[at].setting != Setting::Alone;
    let (newest, unsure): (BTreeSet<usize>, BTreeSet<usize>) = newest.into_iter().partition(is_sure);
    let likely = newest
        .iter()
        .chain(&unsure)
        .flat_map(|&at| newest::with_likely_parts(regions, at))
        .map(|at| (at, LIKELY_NEWEST));
    let may_be_newest = other_ends.into_iter().map(|at| (at, POSSIBLY_NEWEST)).chain(likely).collect();

    let sorted = |mut scores: Vec<(f32, usize)>| {
        scores.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1)));
        scores.into_iter().map(|(_, index)| index)
    };
    let foreign = (0..regions.len()).filter(|&index| regions[index].kind == RegionKind::ForeignSummary);
    let oldest_first = foreign.chain(sorted(age).rev()).collect();
    Recency { order: main_order, newest, may_be_newest, freshest_first: sorted(staleness).collect(), oldest_first }
}

/// A pass leaves both ends of an undated list around its summary. The end that has since grown is where the agent writes.
fn growth(list: &[usize], summary: Option<usize>) -> Order {
    let above = summary.map_or(0, |summary| list.partition_point(|&at| at < summary));
    match (above, list.len() - above) {
        (0, _) | (_, 0) => Order::Unknown,
        (above, below) if above > 2 * below => Order::NewestFirst,
        (above, below) if below > 2 * above => Order::OldestFirst,
        _ => Order::Unknown,
    }
}

fn bytes(regions: &[Region], list: &[usize], kind: RegionKind) -> usize {
    list.iter().map(|&at| &regions[at]).filter(|region| region.kind == kind).map(|region| region.range.len()).sum()
}

/// By date, then time, then number, as far as both have them.
fn is_older(a: &Region, b: &Region) -> bool {
    let stamps = a.stamp.zip(b.stamp).filter(|(a, b)| (a.date.year == 0) == (b.date.year == 0));
    let compare = |a: Option<u32>, b| a.zip(b).map_or(Ordering::Equal, |(a, b)| a.cmp(&b));
    let by_stamp = stamps.map_or(Ordering::Equal, |(a, b)| a.date.cmp(&b.date).then(compare(a.seconds, b.seconds)));
    by_stamp.then(compare(a.serial, b.serial)).is_lt()
}

fn order_of(regions: &[Region], list: &[usize]) -> Order {
    let placed: Vec<&Region> =
        list.iter().map(|&at| &regions[at]).filter(|r| r.stamp.is_some() || r.serial.is_some()).collect();
    let steps = |from: usize, to: usize| placed.windows(2).filter(|pair| is_older(pair[from], pair[to])).count();
    match (steps(0, 1), steps(1, 0)) {
        (0, 0) => Order::Unknown,
        (up, down) if up >= FEWEST_STEPS.max(STEPS_FOR_EACH_BACK * down) => Order::OldestFirst,
        (up, down) if down >= FEWEST_STEPS.max(STEPS_FOR_EACH_BACK * up) => Order::NewestFirst,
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

/// Whether the first entry is later than most of its list.
fn starts_fresh(regions: &[Region], list: &[usize]) -> bool {
    list.iter().filter(|&&other| is_older(&regions[other], &regions[list[0]])).count() * 2 >= list.len()
}

/// Whether the agent may have written last at the top, and at the bottom. Even ordered files get both at times.
fn live_ends(regions: &[Region], list: &[usize], order: Order) -> (bool, bool) {
    let last = &regions[list[list.len() - 1]];
    let is_unplaced = last.stamp.is_none() && last.serial.is_none();
    match order {
        Order::OldestFirst => (starts_fresh(regions, list), true),
        Order::NewestFirst => (true, is_unplaced || list.iter().any(|&other| is_older(&regions[other], last))),
        Order::Mixed | Order::Unknown => (true, true),
    }
}
