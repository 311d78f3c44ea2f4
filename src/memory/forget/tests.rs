use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Unwanted, cuts, without};

fn studied(text: &str, sources: &[&str]) -> Unwanted {
    let mut unwanted = Unwanted::new(text).unwrap();
    sources.iter().for_each(|source| unwanted.study(source));
    unwanted
}

#[track_caller]
fn check(text: &str, before: &str, after: &str) {
    for line_end in ["\n", "\r\n"] {
        let before = before.replace('\n', line_end);
        let left = without(before.as_bytes(), &studied(text, &[&before]), false);
        assert_eq!(String::from_utf8(left).unwrap(), after.replace('\n', line_end));
    }
}

#[test]
fn a_bullet_or_a_paragraph_goes_whole_however_it_is_written() {
    check("door code", "\u{feff}- The DOOR\n  code is 1.\n- Stays.\n", "\u{feff}- Stays.\n");
    check("door code is", "A.\n\n> The **door\n> code** `is` 1.\n> And so on.\n\nB.", "A.\n\n\nB.");
    check("Zo\u{eb} left", "- Stays: Zoe left.\n- ZOE\u{308} left.", "- Stays: Zoe left.\n");
    check("暗証番号", "- 暗証\n  番号は1。\n- 残る。\n", "- 残る。\n");
    check("otter", "**By:** Ann\n**What:** An\notter.\n**Why**: Fun.\n", "**By:** Ann\n**Why**: Fun.\n");
    check("- one thing\n- another", "* one thing\n- another\n- third\n", "- third\n");
}

#[test]
fn straight_quotation_marks_find_curled_ones() {
    check("\"an 'otter'\"", "- Say “an ‘otter’”.\n- Stays.\n", "- Stays.\n");
}

#[test]
fn a_field_is_no_part_of_the_bullet_above_it() {
    check("otter", "- A\n**What:** B\n**Why:** An otter.\n", "- A\n**What:** B\n");
    check("otter", "- An otter\n  **Its own:** A\n**Why:** B\n", "**Why:** B\n");
}

#[test]
fn notes_that_are_written_one_to_a_line_go_one_by_one() {
    let notes = |count, indent| String::from_iter((0..count).map(|number| format!("{indent}client {number}: port\n")));
    for first in ["otter\n", "- otter\n"] {
        check("otter", &format!("{first}{}", notes(8, "")), &notes(8, ""));
        check("otter", &format!("{first}{}", notes(7, "")), "");
    }
    check("an otter", &format!("{0}an\notter\n{0}", notes(150, "")), &notes(150, "").repeat(2));
    check("otter", &format!("- otter\n{}- B\n", notes(20, "  ")), "- B\n");
}

#[test]
fn a_title_keeps_its_place_and_its_other_words() {
    check("otter", "## 2026-03-01 Code Red-Otter-42, again\n- Stays.\n", "## 2026-03-01 Code […], again\n- Stays.\n");
    check("## An otter", "## An otter\n- Stays.\n", "## […]\n- Stays.\n");
    check("otter", "An otter\n========\nStays.\n", "An […]\n========\nStays.\n");
}

#[test]
fn a_table_code_and_front_matter_lose_only_lines() {
    check("otter", "|a|otter|\n|-|-|\n|1|otter|\n|2|seal|\n", "|a|[…]|\n|-|-|\n|2|seal|\n");
    check("otter", "```sh otter\nA=1\nB=otter\n```\n", "```sh […]\nA=1\n```\n");
    check("otter", "---\nname: a\ncode: otter\n---\nText.\n", "---\nname: a\n---\nText.\n");
    check("otter", "<!--otter\nan otter\nstays\n-->\n<!-- otter -->\n", "<!--[…]\nstays\n-->\n");
}

#[test]
fn what_is_nested_in_a_bullet_stays_under_it() {
    check("otter", "- A\n- 2026-03-01: [Otter]\n  - B\n", "- A\n- 2026-03-01: […]\n  - B\n");
    check("otter", "- Otter <!-- memcondense:keep -->\n  - B\n", "- […] <!-- memcondense:keep -->\n  - B\n");
    check("otter", "1. Otter\n   - otter too\n2. B\n", "2. B\n");
}

#[test]
fn no_empty_note_is_left() {
    check("otter", "otter\n§\na\n§\notter\n§\notter\n§\nb\n§\notter\n§\notter", "a\n§\nb\n");
}

#[test]
fn our_own_lines_stay_but_for_their_topics() {
    let archive = "<!-- memcondense:archive 1 -->\n# Archive of `m.md`\n\nText moved out of that file, word for word.\n\n\
                   <!-- memcondense:moved 2026-03-01T00:00:00Z -->\n\n```\nopen\n\n<!-- memcondense:moved up to here -->\n";
    check("moved", &format!("{archive}- We moved\n  house.\n"), archive);
    let pointer =
        |topics| format!("> Older entries (undated{topics}) are in [the archive](a.md) <!-- memcondense:1 -->\n");
    check("Red-Otter", &(pointer("; topics: otter, seal") + "\n- Red-Otter\n"), &(pointer("; topics: seal") + "\n"));
    check("otter", &pointer("; topics: Otters"), &pointer(""));
    check("an otter that is nowhere", &pointer("; topics: otter"), &pointer("; topics: otter"));
}

#[test]
fn a_shortened_copy_goes_with_its_source() {
    let archive = "## Ann is leaving, in May\n- Cake is at noon. Note: Ann is leaving, in May.\n- [A](a.md) — so Ann is leaving, in May\n";
    let stays = "## 🗜 Condensed history\n- Cake is at noon.\n";
    let file = format!(
        "{stays}* 2026: Ann is leaving.\n- [Ann is leaving] Cake.\n## Own\n- Ann is leaving.\n- [A](a.md) — so Ann is …\n"
    );
    let unwanted = studied("Ann is leaving, in May", &[archive]);
    assert_eq!(without(file.as_bytes(), &unwanted, false), format!("{stays}## Own\n- Ann is leaving.\n").as_bytes());
    assert_eq!(unwanted.blanked("no room for \"Ann is leav…\"").unwrap(), "no room for \"[…]…\"");
    assert_eq!(unwanted.blanked("no room for Ann…"), None);
}

#[test]
fn an_excerpt_shows_the_place_and_not_the_text() {
    let found = cuts(b"# T\n\n- It is\n  spinning \xff.\n", &studied("pin", &[]), false);
    assert_eq!(
        Vec::from_iter(found.iter().map(|cut| (cut.line, &*cut.excerpt))),
        [(3, "- It is s[…]ning \u{1a}. (2 lines)")]
    );
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_markdown_hides_the_text(
        content in "(\n|\n|\n\n|\r\n|# |- |  |    |1\\. |> |\\||\\|-\\||---|===|```|<!--|-->|<p>|§|\\[a\\]: |…|é|語|word |ötter){0,40}",
    ) {
        let left = without(content.as_bytes(), &studied("ötter", &[&content]), false);
        prop_assert!(!String::from_utf8(left).unwrap().contains("tter"));
    }
}
