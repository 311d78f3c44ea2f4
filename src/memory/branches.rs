//! Merging two branches' versions of a file, so that both sides' text is kept and no entry is cut into.
//!
//! Git's union merge goes by lines. Where two entries were written from one template, it shares their common lines and
//! shuffles the rest.

use std::ops::Range;

use memchr::memmem;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::archive;
use super::layout::{Hints, Layout, RegionKind};
use super::merge::{common_runs, distinct_lines, push_lines};
use crate::text::decode::with_stand_ins;

/// A version, with the parts of it that must stay in one piece, in order.
struct Side<'a> {
    bytes: &'a [u8],
    wholes: Vec<Range<usize>>,
}

impl<'a> Side<'a> {
    fn of(bytes: &'a [u8], hints: &Hints) -> Self {
        let text = with_stand_ins(bytes);
        if archive::Introduction::read(&text).is_some() {
            return Self { bytes, wholes: archive::batches(bytes) };
        }
        let regions = Layout::of(&text, hints).regions.into_iter();
        let wholes = regions.filter(|region| region.is_entry() || region.kind == RegionKind::Condensed);
        Self { bytes, wholes: wholes.map(|region| region.range).collect() }
    }

    /// The part that a cut here would fall inside.
    fn whole_around(&self, at: usize) -> Option<&Range<usize>> {
        self.wholes.get(self.wholes.partition_point(|whole| whole.end <= at)).filter(|whole| whole.start < at)
    }

    /// The lines that a range starts with, before any blank line, heading or whole part.
    fn lead(&self, range: &Range<usize>) -> &'a [u8] {
        let text = &self.bytes[range.start..self.wholes_in(range).first().map_or(range.end, |whole| whole.start)];
        let goes_on = |line: &&[u8]| !line.trim_ascii().is_empty() && !line.starts_with(b"#");
        &text[..text.split_inclusive(|&byte| byte == b'\n').take_while(goes_on).map(<[u8]>::len).sum()]
    }

    fn wholes_in(&self, range: &Range<usize>) -> &[Range<usize>] {
        let before = |end: usize| self.wholes.partition_point(|whole| whole.start < end);
        &self.wholes[before(range.start)..before(range.end)]
    }
}

/// Text that all three versions share: where it starts in the base, ours and theirs, and its length.
type Shared = ([usize; 3], usize);

fn shared_by(base: &[u8], sides: &[Side; 2]) -> Vec<Shared> {
    let [ours, theirs] = [0, 1].map(|side| common_runs(base, sides[side].bytes));
    let (mut shared, mut our_run, mut their_run) = (Vec::new(), 0, 0);
    while let (Some(a), Some(b)) = (ours.get(our_run), theirs.get(their_run)) {
        let (mut start, mut end) = (a.base.start.max(b.base.start), a.base.end.min(b.base.end));
        let places = |at: usize| [a.other + at - a.base.start, b.other + at - b.base.start];
        let split = |at: usize| sides.iter().zip(places(at)).find_map(|(side, at)| Some((side.whole_around(at)?, at)));
        while let Some((whole, at)) = (start < end).then(|| split(start)).flatten() {
            start += whole.end - at;
        }
        while let Some((whole, at)) = (start < end).then(|| split(end)).flatten() {
            end = end.saturating_sub(at - whole.start);
        }
        if start < end {
            shared.push(([start, places(start)[0], places(start)[1]], end - start));
        }
        *if a.base.end <= b.base.end { &mut our_run } else { &mut their_run } += 1;
    }
    shared
}

/// A change that one side made is taken. Where both changed a place, ours is followed by what only theirs has.
pub fn merge(base: &[u8], ours: &[u8], theirs: &[u8], hints: &Hints) -> Vec<u8> {
    let sides = [Side::of(ours, hints), Side::of(theirs, hints)];
    let end = ([base.len(), ours.len(), theirs.len()], 0);
    let (mut merged, mut from) = (Vec::new(), [0; 3]);
    let mut add = |text: &[u8]| push_lines(&mut merged, text);
    for (starts, length) in shared_by(base, &sides).into_iter().chain([end]) {
        let [old, our, their] = [0, 1, 2].map(|version| from[version]..starts[version]);
        let (old, our_text, their_text) = (&base[old], &ours[our.clone()], &theirs[their.clone()]);
        if our_text == old {
            add(their_text);
        } else if their_text == old || their_text == our_text {
            add(our_text);
        } else {
            // What either side added to the section above stays in it.
            let [our_lead, their_lead] = [sides[0].lead(&our), sides[1].lead(&their)];
            add(our_lead);
            add(if their_lead == our_lead { b"" } else { their_lead });
            add(&our_text[our_lead.len()..]);
            let said: FxHashSet<&[u8]> =
                sides[0].wholes_in(&our).iter().map(|whole| ours[whole.clone()].trim_ascii()).collect();
            let mut copied = their.start + their_lead.len();
            for whole in
                sides[1].wholes_in(&their).iter().filter(|&whole| said.contains(theirs[whole.clone()].trim_ascii()))
            {
                add(&theirs[copied..whole.start]);
                copied = whole.end;
            }
            add(&theirs[copied..their.end]);
        }
        add(&base[starts[0]..starts[0] + length]);
        from = starts.map(|start| start + length);
    }
    merged
}

/// The entries in earlier versions of a file or of its archive that a union merge has torn: `now` has every line of such
/// an entry, but not the entry.
pub fn torn_entries(versions: &[Vec<u8>], now: &[u8], hints: &Hints) -> Vec<Vec<u8>> {
    let plain = |bytes: &[u8]| bytes.iter().copied().filter(|&byte| byte != b'\r').collect::<Vec<u8>>();
    let now = plain(now);
    let (held, mut seen, mut torn) = (distinct_lines([&now[..]]), FxHashSet::default(), Vec::new());
    let mut is_new_and_broken = |text: &[u8]| {
        let text = plain(text.trim_ascii());
        seen.insert(xxh3_64(&text)) && memmem::find(&now, &text).is_none()
    };
    for version in versions {
        let is_archive = archive::is_batch_mark(version.trim_ascii_start());
        for part in archive::batches(version).into_iter().map(|part| &version[part]) {
            if !is_new_and_broken(part) {
                continue;
            }
            let part = if is_archive {
                part.trim_ascii_start().splitn(2, |&byte| byte == b'\n').last().unwrap_or(part)
            } else {
                part
            };
            let text = with_stand_ins(part);
            let regions = Layout::of(&text, hints).regions.into_iter().filter(|region| is_archive || region.is_entry());
            let is_torn = |entry: &&[u8]| distinct_lines([*entry]).is_subset(&held) && is_new_and_broken(entry);
            torn.extend(regions.map(|region| &part[region.range]).filter(is_torn).map(<[u8]>::to_vec));
        }
    }
    torn
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const RULES: &str = "# Notes\n\n## 📌 Pinned\n- One.\n";

    /// Entries that differ in their first and middle lines alone.
    fn entry(number: usize) -> String {
        let (month, day) = (1 + number / 28, 1 + number % 28);
        format!(
            "## 2026-{month:02}-{day:02} Job {number}\n\n- Started.\n- Read.\n- Planned.\n- Did {number}.\n- Tested.\n- Pushed.\n\n"
        )
    }

    fn merged(base: &str, ours: &str, theirs: &str) -> String {
        String::from_utf8(merge(base.as_bytes(), ours.as_bytes(), theirs.as_bytes(), &Hints::default())).unwrap()
    }

    #[test]
    fn rules_merge_by_lines_and_a_last_line_needs_no_line_end() {
        let with = |rule: &str, last: &str| format!("{RULES}{rule}\n{}{last}", entry(0) + &entry(1));
        let result = merged(&with("", ""), &with("- Ours.\n", entry(2).trim_end()), &with("- Theirs.\n", &entry(3)));
        assert_eq!(result, with("- Ours.\n- Theirs.\n", &format!("{}\n{}", entry(2).trim_end(), entry(3))));
    }

    #[test]
    fn a_new_rule_stays_in_its_section_whatever_the_other_side_put_after_that() {
        let result = merged(RULES, &format!("{RULES}\n{}", entry(0) + &entry(1)), &format!("{RULES}- Two.\n"));
        assert_eq!(result, format!("{RULES}- Two.\n\n{}", entry(0) + &entry(1)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(10), failure_persistence: None, ..Default::default() })]

        #[test]
        fn every_line_belongs_to_a_whole_entry_and_none_that_both_want_is_lost(
            evicted in [0usize..20, 0usize..20], added in [2usize..8, 2usize..8],
        ) {
            let file = |numbers: &[usize]| format!("{RULES}\n{}", numbers.iter().map(|&number| entry(number)).collect::<String>());
            let new = [0, 1].map(|side| 100 * (side + 1)..100 * (side + 1) + added[side]);
            let [ours, theirs] = [0, 1].map(|side| file(&Vec::from_iter((evicted[side]..20).chain(new[side].clone()))));
            let mut rest = merged(&file(&Vec::from_iter(0..20)), &ours, &theirs);
            for number in (0..20).chain(new.into_iter().flatten()) {
                let count = rest.matches(&entry(number)).count();
                prop_assert!(count == 1 || count == 0 && number < evicted[0].max(evicted[1]), "{number} in {rest}");
                rest = rest.replace(&entry(number), "");
            }
            prop_assert_eq!(rest.trim_end(), RULES.trim_end());
        }
    }
}
