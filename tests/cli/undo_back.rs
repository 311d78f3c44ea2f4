//! `undo --back`, and the history of snapshots behind it.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::commit::{CONDENSE, UNDO, records, with_diary};
use crate::support::diaries::{diary, entries, entry, head, lesson, stamp};
use crate::support::git::FILE;
use crate::support::{Home, detail};

/// A pass after each 30 entries.
pub fn after_passes(count: usize) -> Home {
    let home = with_diary(0);
    (0..count).for_each(|pass| add_a_pass(&home, pass));
    home
}

fn add_a_pass(home: &Home, pass: usize) {
    home.append("memory.md", &entries(30 * pass..30 * (pass + 1)));
    home.expect("condensed", &CONDENSE);
}

#[track_caller]
fn back(home: &Home, passes: usize, outcome: &str) -> String {
    detail(&home.expect(outcome, &["undo", "memory.md", "--back", &passes.to_string()])).to_owned()
}

#[test]
fn plain_undo_reverses_all_of_it_and_the_passes_are_then_on_record_again() {
    let home = after_passes(3);
    let (condensed, archive) = (home.read("memory.md"), home.read("memory.archive.md"));
    assert!(back(&home, 3, "undone").starts_with("Took back the last 3 passes"));
    for expected in [&condensed, &diary(90), &condensed] {
        home.expect("undone", &UNDO);
        assert_eq!(&home.read("memory.md"), expected);
    }
    assert_eq!(home.read("memory.archive.md"), archive);
    (0..3).for_each(|_| drop(back(&home, 1, "undone")));
    assert_eq!(home.read("memory.md"), diary(90));
    assert!(back(&home, 1, "nothing-to-undo").contains("has been taken back"));
}

#[test]
fn a_new_pass_takes_the_place_of_those_that_were_taken_back() {
    let home = after_passes(3);
    back(&home, 2, "undone");
    add_a_pass(&home, 3);
    assert!(back(&home, 3, "nothing-to-undo").contains("`--back 2` is as far as it goes"));
    back(&home, 2, "undone");
    assert_eq!(home.read("memory.md"), diary(120));
}

#[test]
fn a_restore_is_no_pass_and_its_entry_comes_back_once() {
    let home = after_passes(2);
    let first = home.one(&["diff", "memory.md", "--back", "2"]);
    assert_eq!(home.run(&["restore", "memory.md", first["moved"][3]["id"].as_str().unwrap()]).exit, 0);
    add_a_pass(&home, 2);
    assert_eq!(home.one(&["diff", "memory.md", "--back", "3"]), first);
    back(&home, 3, "undone");
    let (file, keep) = (home.read("memory.md"), "<!-- memcondense:keep -->");
    assert_eq!(file.matches(keep).count(), 1);
    assert_eq!(file.replace(&format!(" {keep}"), "").replace(&format!("{keep}\n"), ""), diary(90));
}

#[test]
fn an_entry_that_was_written_twice_in_a_day_comes_back_twice() {
    let same_day = |what: &str| format!("## 2026-03-01\n- {what}\n\n");
    let work = |at| if at % 60 == 15 { "Ran the tests.".to_owned() } else { lesson(at) };
    let round = |start| String::from_iter((start..start + 60).map(|at| same_day(&work(at))));
    let home = Home::new();
    home.write("memory.md", "# Notes\n\n");
    for start in [0, 60] {
        home.append("memory.md", &round(start));
        home.expect("condensed", &CONDENSE);
    }
    assert!(!home.read("memory.md").contains(&same_day("Ran the tests.")));
    back(&home, 2, "undone");
    assert_eq!(home.read("memory.md"), format!("# Notes\n\n{}{}", round(0), round(60)));
}

#[test]
fn twenty_passes_are_kept_however_often_undo_toggles() {
    let home = after_passes(2);
    let two_passes_in = home.read("memory.md");
    (2..22).for_each(|pass| add_a_pass(&home, pass));
    (0..4).for_each(|_| drop(home.expect("undone", &UNDO)));
    assert_eq!(records(&home, "snapshot").len(), 21);
    assert!(back(&home, 21, "nothing-to-undo").contains("no longer on record"));
    back(&home, 20, "undone");
    assert_eq!(home.read("memory.md"), two_passes_in + &entries(60..660));
    assert!(back(&home, 1, "nothing-to-undo").contains("no longer on record"));
}

#[test]
fn nothing_is_written_unless_every_pass_can_be_taken_back() {
    let home = after_passes(1);
    home.write("memory.md", head(150) + &entries(500..560));
    home.expect("condensed", &CONDENSE);
    let condensed = home.read("memory.md");
    assert!(back(&home, 2, "changed").contains("use `--back 1`"));

    let first = records(&home, "snapshot").into_iter().find(|path| path.to_str().unwrap().ends_with(".1.snapshot"));
    home.append(first.as_ref().unwrap(), "damage");
    assert!(back(&home, 2, "nothing-to-undo").contains("is damaged"));
    fs::remove_file(first.unwrap()).unwrap();
    assert!(back(&home, 2, "nothing-to-undo").contains("`--back 1`"));
    assert_eq!(home.read("memory.md"), condensed);
}

#[test]
fn a_pass_that_crashed_counts_once_if_it_was_finished_and_not_if_it_was_rolled_back() {
    for (loses_its_archive, passes) in [(false, 2), (true, 1)] {
        let home = after_passes(1);
        home.append("memory.md", &entries(30..60));
        home.command(&CONDENSE).env("MEMCONDENSE_CRASH_AT", "written").output().unwrap();
        if loses_its_archive {
            fs::remove_file(home.root.join("memory.archive.md")).unwrap();
        }
        back(&home, passes + 1, "nothing-to-undo");
        back(&home, passes, "undone");
        assert_eq!(home.read("memory.md"), diary(60));
    }
}

#[test]
fn it_works_on_coming_back_from_another_branch() {
    let home = Home::with_repository(&diary(100), "");
    for start in [100, 200] {
        home.append(FILE, &entries(start..start + 100));
        home.expect("condensed", &["condense", FILE]);
    }
    home.commit();
    ["checkout -b side HEAD~1", "checkout main"].iter().for_each(|command| drop(home.git(command)));
    home.expect("undone", &["undo", FILE, "--back", "2"]);
    assert_eq!(home.read(FILE), diary(300));
}

fn in_style(style: usize, number: usize) -> String {
    let (when, what) = (stamp(number), lesson(number));
    match style {
        0 => entry(number),
        1 => entry(number).replace('\n', "\r\n"),
        2 => format!("[{when}] - {what}\n"),
        3 => format!("- [Note {number}](note_{number}.md) — {what}\n"),
        _ => format!("### {when}: work\n{what}\n- Tests pass.\n\n---\n\n"),
    }
}

proptest! {
    #![proptest_config(Config { cases: 30, rng_seed: RngSeed::Fixed(14), failure_persistence: None, max_shrink_iters: 100, ..Config::default() })]

    /// Each round is what is appended, and how often `undo` is run after its pass.
    #[test]
    fn taking_every_pass_back_gives_all_that_was_written_once(
        rounds in prop::collection::vec((1..60usize, prop::sample::select(vec![0, 0, 0, 1, 2])), 1..6),
        style in 0..5usize,
        is_newest_first: bool,
        budget in 2000..6000usize,
    ) {
        let (home, budget, top) = (Home::new(), budget.to_string(), "# Notes\n\n");
        let (mut written, mut numbers, mut passes) = (top.to_owned(), 0usize.., 0);
        home.write("memory.md", top);
        for (count, undos) in rounds.into_iter().chain([(40, 0)]) {
            let mut file = home.read("memory.md");
            for number in numbers.by_ref().take(count) {
                for text in [&mut file, &mut written] {
                    // The agent writes above its last entry, which always stays.
                    let last = number.checked_sub(1).filter(|_| is_newest_first && style != 3);
                    let at = last.map_or(text.len(), |last| text.find(&in_style(style, last)).unwrap());
                    text.insert_str(at, &in_style(style, number));
                }
            }
            home.write("memory.md", file);
            if home.one(&["condense", "memory.md", "--budget", &budget])["outcome"] == "condensed" {
                (0..undos).for_each(|_| drop(home.expect("undone", &UNDO)));
                passes += 1 - undos % 2;
            }
        }
        back(&home, passes + 1, "nothing-to-undo");
        if passes > 0 {
            back(&home, passes, "undone");
        }
        prop_assert_eq!(home.read("memory.md"), written);
    }
}
