//! Taking a rewrite back out of a file that others may have written to, or replaced, since.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{Hints, Layout};
use super::merge::{self, distinct_lines};
use super::splice::{self, Splice};
use crate::text::decode::with_stand_ins;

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

fn entries(bytes: &[u8], hints: &Hints) -> Vec<Range<usize>> {
    let text = with_stand_ins(bytes);
    Layout::of(&text, hints).regions.into_iter().filter(|region| region.is_entry()).map(|region| region.range).collect()
}

/// `before` was rewritten as `after`, and the file now holds `current`. Returns `before` with others' work in it.
pub fn take_back(before: &[u8], after: &[u8], current: &[u8], hints: &Hints) -> Result<Vec<u8>, Hindrance> {
    if current.starts_with(after) {
        return Ok(merge::take_back(before, after, current));
    }
    let (left, now) = (distinct_lines([after]), distinct_lines([current]));
    let gone: Vec<&[u8]> = distinct_lines([before]).difference(&left).copied().collect();
    let back = gone.iter().filter(|line| now.contains(*line)).count();
    let (entries_left, entries_now) = (entries(after, hints), entries(current, hints));
    let telling =
        if entries_left.is_empty() { left } else { distinct_lines(entries_left.iter().map(|at| &after[at.clone()])) };
    if back > 0 && back == gone.len() {
        return Err(Hindrance::AlreadyBack);
    } else if 2 * back > gone.len() {
        return Err(Hindrance::Earlier);
    } else if telling.intersection(&now).count() * SURVIVING_SHARE.1 < telling.len() * SURVIVING_SHARE.0 {
        return Err(Hindrance::Another);
    }

    // An entry that someone has already put back is not brought back again.
    let mut extra: FxHashMap<&[u8], isize> = FxHashMap::default();
    entries_now.into_iter().for_each(|at| *extra.entry(current[at].trim_ascii()).or_default() += 1);
    entries_left.into_iter().for_each(|at| *extra.entry(after[at].trim_ascii()).or_default() -= 1);
    let gone: FxHashSet<&[u8]> = gone.into_iter().collect();
    let is_back = |at: &Range<usize>| {
        let entry = before[at.clone()].trim_ascii();
        let count = extra.get_mut(entry).filter(|count| **count > 0 && !distinct_lines([entry]).is_disjoint(&gone));
        count.map(|count| *count -= 1).is_some()
    };
    let removals: Vec<Splice> =
        entries(before, hints).into_iter().filter(is_back).map(|range| Splice { range, text: String::new() }).collect();
    Ok(merge::take_back(&splice::apply(before, &removals), after, current))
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
    }
}
