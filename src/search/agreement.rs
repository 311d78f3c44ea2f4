//! Search and layout find the same entries, with the same dates.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::Search;
use crate::memory::layout::{Hints, Layout};
use crate::text::markdown::lines_from;

/// The ways of writing an entry, with `@` for its date and `$` for the words that are searched for.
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

fn assert_agree(text: &str) {
    let (layout, mut search) = (Layout::of(text, &Hints::default()), Search::new("zebra", usize::MAX).unwrap());
    search.read(0, text.as_bytes()).unwrap();
    let (found, lines) = (search.finish(), lines_from(0, text).collect::<Vec<_>>());
    assert_eq!(found.len(), text.matches("zebra").count());
    for found in found {
        let (start, line) = lines[found.line - 1];
        let region = &layout.regions[layout.regions.partition_point(|region| region.range.end <= start)];
        assert!(found.text.starts_with(line.trim()), "{found:?}");
        assert_eq!(text[found.entry].trim(), text[region.range.clone()].trim());
        assert_eq!(found.date, region.stamp.map(|stamp| stamp.date), "{line}");
    }
}

#[test]
fn across_windows() {
    assert_agree(&diary(STYLES[0], &Vec::from_iter(0..2000)).replace("One", &"One ".repeat(100)));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn in_any_style(style in 0..STYLES.len(), choices in prop::collection::vec(0..12usize, 2..9), crlf: bool) {
        assert_agree(&diary(STYLES[style], &choices).replace('\n', if crlf { "\r\n" } else { "\n" }));
    }
}
