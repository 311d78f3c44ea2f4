//! The entries that their dates or numbers call the newest, wherever in the file they are.

use super::region::{Order, Region, RegionKind, Series};
use super::verdict::Verdict;
use crate::text::date::Stamp;

/// An entry of up to this size costs little to keep on weak evidence.
const SMALL_ENTRY: usize = 2048;

pub fn entries<'r, 'a>(regions: &'r [Region<'a>]) -> impl Iterator<Item = (usize, &'r Region<'a>)> {
    regions.iter().enumerate().filter(|(_, region)| {
        region.verdict().is_some() && (region.kind != RegionKind::Standing || region.series == Series::Main)
    })
}

/// Headings, log lines and the file's main list can each name a different entry, so every answer is kept.
pub fn by_date(regions: &[Region], main: Option<Series>, order: Order) -> Vec<usize> {
    let mut dated: Vec<_> = entries(regions).filter(|(_, region)| region.stamp.is_some()).collect();
    // A pasted document brings a date field of its own, which says little in a file that dates its headings.
    let is_dated_by_field = |region: &Region| region.level > 0 && !region.dated_in_heading;
    if dated.iter().filter(|(_, region)| is_dated_by_field(region)).count() * 2 < dated.len() {
        dated.retain(|(_, region)| !is_dated_by_field(region) || region.range.len() <= SMALL_ENTRY);
    }
    let among = |wanted: &dyn Fn(&Region) -> bool| {
        let stamps = dated.iter().filter(|(_, region)| wanted(region));
        latest(&stamps.filter_map(|(at, region)| Some((*at, region.stamp?))).collect::<Vec<_>>(), order)
    };
    [among(&|_| true), among(&|region| region.dated_in_heading), among(&|region| Some(region.series) == main)].concat()
}

fn latest(stamps: &[(usize, Stamp)], order: Order) -> Vec<usize> {
    let Some(latest) = stamps.iter().map(|&(_, stamp)| stamp).max() else { return Vec::new() };
    let (is_latest, mut found) = (|&(_, stamp): &(usize, Stamp)| stamp == latest, Vec::new());
    let (first, last) = (stamps.iter().position(is_latest), stamps.iter().rposition(is_latest));
    let were_appended = last == Some(stamps.len() - 1) && first.is_some_and(|first| first * 2 >= stamps.len());
    found.extend(first.filter(|_| order != Order::OldestFirst && (order == Order::NewestFirst || !were_appended)));
    found.extend(last.filter(|_| order != Order::NewestFirst));
    // An entry of the same day with no time may be the later one.
    let untimed = stamps.iter().rposition(|&(_, stamp)| stamp == Stamp { seconds: None, ..latest });
    found.extend(untimed.filter(|_| order == Order::Mixed));
    found.into_iter().map(|place| stamps[place].0).collect()
}

pub fn by_number(regions: &[Region]) -> Option<usize> {
    let undated = || entries(regions).filter(|(_, region)| region.stamp.is_none());
    let numbered = || undated().filter_map(|(at, region)| Some((region.serial?, at)));
    numbered().max().map(|(_, at)| at).filter(|_| numbered().count() * 2 > entries(regions).count())
}

/// The entry with the undated headings after it that are under it or might be its parts, and with the entry of the same
/// day that it is under.
pub fn with_likely_parts(regions: &[Region], at: usize) -> impl Iterator<Item = usize> {
    let day = |at: usize| regions[at].stamp.map(|stamp| stamp.date);
    let above =
        regions[at].holder.filter(|&holder| regions[holder].level > 0 && day(at).is_some() && day(holder) == day(at));
    let is_text_under_heading = regions[at].level == 0
        && !matches!(regions[at].series, Series::List(_))
        && regions[at].holder == at.checked_sub(1);
    let head = above.or(regions[at].holder.filter(|_| is_text_under_heading)).unwrap_or(at);
    let is_part = move |&next: &usize| {
        let (region, level) = (&regions[next], regions[head].level);
        let is_its_own =
            region.stamp.is_some() && day(next) != day(head) || region.serial.is_some() && region.level <= level;
        let is_under = region.level > level || region.level == 0;
        next <= at || level > 0 && !is_its_own && (is_under || region.verdict().is_some_and(Verdict::might_be_a_part))
    };
    (head..regions.len()).take_while(is_part)
}
