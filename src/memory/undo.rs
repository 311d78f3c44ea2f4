//! Taking a rewrite back out of a file that others may have written to, or replaced, since.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::layout::{Hints, Layout, RegionKind};
use super::merge::{self, distinct_lines, with_line_ends};
use super::restore;
use super::splice::{self, Splice};
use crate::text::date::Stamp;
use crate::text::decode::{line_end, with_stand_ins};

/// Why there is nothing that could be merged.
#[derive(Debug, PartialEq, Eq)]
pub enum Hindrance {
    /// Someone with a stale copy has put it all back.
    AlreadyBack,
    /// Most of what left is in the file, so the file comes from before the rewrite.
    Earlier,
    /// The entries that the rewrite left are not there.
    Another,
}

/// The file must still have this share of the entries' lines: enough to show that it is the same, and to allow for edits.
const SURVIVING_SHARE: (usize, usize) = (2, 3);

/// Each entry's range, and its date.
fn entries(bytes: &[u8], hints: &Hints) -> Vec<(Range<usize>, Option<Stamp>)> {
    let text = with_stand_ins(bytes);
    let entries = Layout::of(&text, hints)
        .regions
        .into_iter()
        .filter(|region| region.is_entry() && region.kind != RegionKind::Standing);
    entries.map(|region| (region.range, region.stamp)).collect()
}

/// `before` was rewritten as `after`, and the file now holds `current`. Returns `before` with others' work in it.
pub fn take_back(before: &[u8], after: &[u8], current: &[u8], hints: &Hints) -> Result<Vec<u8>, Hindrance> {
    let [ends_then, ends_now] = [after, current].map(|bytes| line_end(&with_stand_ins(bytes)));
    let is_only_longer = current.starts_with(after);
    let convert = |bytes| {
        if ends_then == ends_now || is_only_longer {
            Cow::Borrowed(bytes)
        } else {
            with_line_ends(bytes, ends_now).into()
        }
    };
    let after: &[u8] = &convert(after);
    let (before, current) = restore::rejoined(&convert(before), after, current, hints);
    let (before, current, is_only_longer) = (&before[..], &current[..], current.starts_with(after));

    let (left, now) = (distinct_lines([after]), distinct_lines([current]));
    let gone = &distinct_lines([before]) - &left;
    let back = gone.intersection(&now).count();
    let entries_left = entries(after, hints);
    let telling = if entries_left.is_empty() {
        left
    } else {
        distinct_lines(entries_left.iter().map(|(at, _)| &after[at.clone()]))
    };
    match () {
        () if is_only_longer => {}
        () if back > 0 && back == gone.len() => return Err(Hindrance::AlreadyBack),
        () if 2 * back > gone.len() => return Err(Hindrance::Earlier),
        () if telling.intersection(&now).count() * SURVIVING_SHARE.1 < telling.len() * SURVIVING_SHARE.0 => {
            return Err(Hindrance::Another);
        }
        () => {}
    }

    // An entry that someone has put back is not brought back again. A repeat is news, though, if it is dated as late as
    // any that stayed, or is undated and was appended.
    let newest = entries_left.iter().filter_map(|(_, stamp)| *stamp).max();
    let is_news = |stamp: Option<Stamp>| stamp.map_or(is_only_longer, |own| newest.is_some_and(|newest| own >= newest));
    let mut extra: FxHashMap<&[u8], isize> = FxHashMap::default();
    entries(current, hints).into_iter().for_each(|(at, _)| *extra.entry(current[at].trim_ascii()).or_default() += 1);
    entries_left.into_iter().for_each(|(at, _)| *extra.entry(after[at].trim_ascii()).or_default() -= 1);
    let is_back = |(at, stamp): &(Range<usize>, Option<Stamp>)| {
        let entry = before[at.clone()].trim_ascii();
        let has_left = || !is_news(*stamp) && !distinct_lines([entry]).is_disjoint(&gone);
        extra.get_mut(entry).filter(|count| **count > 0 && has_left()).map(|count| *count -= 1).is_some()
    };
    let removals =
        entries(before, hints).into_iter().filter(is_back).map(|(range, _)| Splice { range, text: String::new() });
    Ok(merge::take_back(&splice::apply(before, &removals.collect::<Vec<_>>()), after, current))
}

/// The regions of `before` that have lines which `after` lacks, and whether each is our own section.
pub fn leaving<'a>(before: &'a [u8], after: &[u8], hints: &Hints) -> Vec<(&'a [u8], bool)> {
    let (text, staying) = (with_stand_ins(before), distinct_lines([after]));
    let regions = Layout::of(&text, hints).regions.into_iter();
    let regions = regions.map(|region| (&before[region.range], region.kind == RegionKind::Condensed));
    regions.filter(|(text, _)| !distinct_lines([*text]).is_subset(&staying)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(days: impl IntoIterator<Item = usize>) -> String {
        let entry = |day| format!("## 2026-03-{day:02}\n- Did job {day}.\n\n");
        format!("# Notes\n\n{}", days.into_iter().map(entry).collect::<String>())
    }

    fn undone(current: &str) -> Result<String, Hindrance> {
        take_back(file(1..=12).as_bytes(), file(10..=12).as_bytes(), current.as_bytes(), &Hints::default())
            .map(|new| String::from_utf8(new).unwrap())
    }

    #[test]
    fn only_a_descendant_of_the_result_is_merged() {
        assert_eq!(undone(&file(10..=13).replace("job 11", "it")), Ok(file(1..=13).replace("job 11", "it")));
        assert_eq!(undone(&file(1..=13).replace("Notes", "Log")), Err(Hindrance::AlreadyBack));
        assert_eq!(undone(&file(1..=13).replace("job 2.", "it.")), Err(Hindrance::Earlier));
        for other in [file(1..=3), file([10, 20, 21]), String::new()] {
            assert_eq!(undone(&other), Err(Hindrance::Another));
        }
    }

    #[test]
    fn an_entry_that_was_put_back_by_hand_is_not_doubled() {
        assert_eq!(undone(&file([10, 4, 11, 12])), Ok(file([1, 2, 3, 5, 6, 7, 8, 9, 10, 4, 11, 12])));
        assert_eq!(undone(&file([10, 11, 12, 4])), Ok(file([1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 12, 4])));
    }

    #[test]
    fn converted_line_ends_are_no_edit() {
        assert_eq!(undone(&file(10..=13).replace('\n', "\r\n")), Ok(file(1..=13).replace('\n', "\r\n")));
    }
}
