//! The reader finds the entries and dates that a layout does, in a file and in what the writer makes of it.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::memory::layout::{Hints, Layout};
use crate::text::date::Date;

/// The ways of writing an entry, with `@` for its date and `$` for words that only it has.
const STYLES: [&[&str]; 7] = [
    &[
        "## @ Work\n- One.\n  - Found $.\n\n",
        "## Work (@)\nOne\n---\n### Part\n| a | b |\n|---|---|\n| $ | c |\n\n",
        "## Work on it\n**By:** $\n**Date:** @\n### Part\n> One.\n\n",
        "##\u{a0}@\n~~~\n## 2020-01-01 $\n~~~\n",
    ],
    &["## @ Work\n- Found $.\n\n", "## @ Work\n```sh\nmake $\n\n"],
    &["@ Work\n------\n\n- Found $.\n\n", "Work of @\n---\nFound $.\n\n"],
    &["=====\n@ Work\n=====\nFound $.\n\n", "@ Work\n===\n• Found $.\n\n"],
    &["[@ 10:00] Found $.\n", "[@ 10:00]\n- One\n- Found $.\n", "**@:** One that\nwraps at $.\n\n"],
    &["- @: Found $.\n", "- @: One.\n  - Two.\n\n  Found $.\n", "- Found $.\n"],
    &["Found $.\n§\n", "@: One.\n- Found $.\n§\n", "One.\n```\n$\n§\n"],
];

fn diary(style: &[&str], choices: &[usize]) -> String {
    let entry = |(number, choice): (usize, &usize)| {
        let date = format!("{}-{:02}-{:02}", 2000 + number / 336, 1 + number / 28 % 12, 1 + number % 28);
        style[choice % style.len()].replace('@', &date).replace('$', &format!("zebra {number}"))
    };
    // Plain entries at each end show what the file is, whatever comes between them.
    [&[0], choices, &[0, 0]].concat().iter().enumerate().map(entry).collect()
}

/// The text, the id and the date of each entry. The date is that of the passage with the entry's own words.
fn entries(text: &str) -> Vec<(&str, EntryId, Option<Date>)> {
    let mut found = Vec::new();
    let take = |Window { entries, groups }: &Window| {
        let first = found.len();
        found.extend(entries.iter().map(|entry| (text[entry.range.clone()].trim(), entry.id(), None)));
        for group in groups {
            let own = group.passages.iter().filter(|passage| group.text[passage.range.clone()].contains("zebra"));
            own.for_each(|passage| found[first + passage.entry].2 = passage.date);
        }
    };
    read(text.as_bytes(), take).unwrap();
    found
}

fn assert_agree(text: &str, batch_length: usize) {
    let (layout, mut archive) = (Layout::of(text, &Hints::default()), Introduction::default().render().into_bytes());
    let (mut given, mut wanted) = (Vec::new(), Vec::new());
    for region in layout.regions.iter().filter(|region| region.is_entry()) {
        let text = &text[region.range.clone()];
        given.push(text.as_bytes());
        wanted.push((text.trim(), EntryId::of(&text.replace('\r', "")), region.stamp.map(|stamp| stamp.date)));
    }
    assert_eq!((entries(text), wanted.len()), (wanted.clone(), text.matches("zebra").count()));
    for batch in given.chunks(batch_length) {
        let pieces = batch.iter().map(|text| Piece { text, ..Piece::default() }).collect();
        archive.extend(Batch { staying: Vec::new(), pieces, dropped: "" }.render(&archive, jiff::Timestamp::MIN));
    }
    assert_eq!(entries(str::from_utf8(&archive).unwrap()), wanted);
}

#[test]
fn across_windows() {
    for style in [STYLES[0], STYLES[4], &STYLES[6][..2]] {
        assert_agree(&diary(style, &Vec::from_iter(0..2500)).replace("One", &"One ".repeat(100)), usize::MAX);
    }
}

#[test]
fn format_1_holds_the_entries_that_left_its_file() {
    let archived = entries(include_str!("../../../tests/fixtures/format-1/MEMORY.archive.md"));
    let original = entries(include_str!("../../../tests/fixtures/format-1/original.md"));
    assert_eq!((archived.len(), &archived[..]), (13, &original[1..14]));
    assert_eq!(archived[0].1.to_string(), "0956aa9a5735", "ids that were handed out must stay valid");
}

#[test]
fn an_id_goes_by_the_words_alone() {
    let is_same = |text| EntryId::of(text) == EntryId::of("## A\n- b\n");
    assert!(is_same("\u{feff}\n## A <!-- memcondense:keep -->\r\n\r\n- b \r\n---\n§") && !is_same("## A\n- B\n"));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn in_any_style(style in 0..STYLES.len(), choices in prop::collection::vec(0..12usize, 2..9), crlf: bool, batch in 1..9usize) {
        // It takes two later entries to show that a fence was forgotten.
        let batch = if style == 1 { usize::MAX } else { batch };
        assert_agree(&diary(STYLES[style], &choices).replace('\n', if crlf { "\r\n" } else { "\n" }), batch);
    }
}
