use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// Each block's shape and last line. A `/` comes before a place to cut, and a `>` for each item that it is in.
fn outlined(text: &str) -> String {
    let shown = |block: &Block| {
        let marks = if block.is_top { "/".to_owned() } else { ">".repeat(block.depth.into()) };
        format!("{marks}{:?}({})", block.shape, block.lines().last().unwrap_or(""))
    };
    Outline::of(text).blocks.iter().map(shown).collect::<Vec<_>>().join(" ")
}

#[test]
fn blocks_are_what_their_writer_meant() {
    for (text, expected) in [
        ("1. a\nb\n  - c\n\n    d\n• e", "/Item(b) >Item(c) >>Paragraph(d) /Item(e)"),
        ("> ## a\n> - b\n\n<x>\n- c\n</x>", "/Heading(2)(## a) Item(b) /Paragraph(<x>) Item(</x>)"),
        ("a\n| b |\n| c |\n<!--\n\n# d -->", "/Paragraph(a) Row(| b |) Row(| c |) /Comment(# d -->)"),
        ("a\n---\n===\nb\n===\nc.\n---", "/Heading(2)(---) /Heading(1)(===) /Paragraph(c.) /Rule(---)"),
        ("<x>\n<!--\na\n-->", "/Paragraph(<x>) Comment(-->)"),
        ("## a\nb\n---", "/Heading(2)(## a) /Paragraph(b) /Rule(---)"),
        ("- a\n[2026-03-01] b\nsince\n2026-03-02 c", "/Item(a) /Paragraph(2026-03-02 c)"),
        ("```\n§\na\n§\n", "/Code(```) /Rule(§) /Paragraph(a) /Rule(§)"),
        ("\u{feff}---\nkey: a\n---\n##\u{a0}b", "/Managed(---) Paragraph(key: a) Rule(---) /Heading(2)(##\u{a0}b)"),
        ("```\n## 2026-03-01\n## 2026-03-02", "/Paragraph(```) /Heading(2)(## 2026-03-01) /Heading(2)(## 2026-03-02)"),
    ] {
        assert_eq!(outlined(text), expected, "{text:?}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 4000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_word_is_in_one_block_of_whole_lines(
        text in "(\n|\n|\n|\r\n|\r|\t| |    |\u{a0}|## |- |1\\. |> |```|~~~|---|===|§|\\||<a>|<!--|-->|\\*|\\[|é|a|2026-03-01){0,40}",
    ) {
        let mut end = 0;
        for block in Outline::of(&text).blocks {
            prop_assert!(block.start >= end && !text[end..block.start].contains(char::is_alphanumeric));
            prop_assert!(block.start == 0 || text[..block.start].ends_with('\n'));
            end = block.range().end;
            prop_assert!(block.text.ends_with('\n') || end == text.len());
        }
        prop_assert!(!text[end..].contains(char::is_alphanumeric));
    }
}
