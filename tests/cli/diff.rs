//! `diff`, and what a pass's own report names.

use std::fs;
use std::num::NonZeroU32;

use insta::assert_snapshot;
use memcondense::{DiffError, Options};
use serde_json::Value;

use crate::commit::{CONDENSE, UNDO, with_diary};
use crate::support::diaries::{diary, entries, lesson};
use crate::support::terminal::WIDTHS;
use crate::support::{Home, detail};
use crate::undo_back::after_passes;

const DIFF: [&str; 2] = ["diff", "memory.md"];

fn moved<'a>(diff: &'a Value, field: &str) -> Vec<&'a str> {
    diff["moved"].as_array().unwrap().iter().map(|moved| moved[field].as_str().unwrap()).collect()
}

fn facts<'a>(diff: &'a Value, field: &str) -> Vec<&'a str> {
    let bullets = diff[field].as_array().unwrap().iter().map(|bullet| bullet.as_str().unwrap());
    bullets.map(|bullet| bullet.rsplit_once("] ").map_or(bullet, |(_, text)| text)).collect()
}

#[test]
fn it_names_just_the_entries_and_facts_that_came_and_went() {
    let home = with_diary(0);
    for (start, budget, field) in [(0, "6000", "added"), (60, "2000", "dropped")] {
        home.append("memory.md", &entries(start..start + 60));
        let before = home.read("memory.md");
        home.expect("condensed", &["condense", "memory.md", "--budget", budget]);
        let after = home.read("memory.md");
        home.append("memory.md", &entries(start + 1000..start + 1001));

        let diff = home.one(&DIFF);
        let titles = before.lines().filter(|line| !after.contains(line)).filter_map(|line| line.strip_prefix("## "));
        assert_eq!(moved(&diff, "title"), Vec::from_iter(titles));
        let [old, new] = [&before, &after].map(|file| &file[..file.find("memcondense:1").unwrap_or(0)]);
        let is_only_in = |has: &str, lacks: &str, fact: &str| has.contains(fact) && !lacks.contains(fact);
        assert!(facts(&diff, "added").iter().all(|fact| is_only_in(new, old, fact)), "{diff}");
        assert!(facts(&diff, "dropped").iter().all(|fact| is_only_in(old, new, fact)), "{diff}");
        assert!(!facts(&diff, field).is_empty(), "{diff}");
        assert_eq!(diff["time"], home.rows(&["log"]).last().unwrap()["time"]);
    }
}

#[test]
fn its_ids_show_every_line_that_left() {
    let rules = String::from_iter((0..60).map(|number| format!("- {}\n", lesson(number))));
    for text in [
        &format!("# Notes\n\n## Rules\n{rules}\n{}", entries(100..105)),
        include_str!("../fixtures/shapes/index.md"),
        include_str!("../fixtures/shapes/notes.md"),
        include_str!("../fixtures/shapes/timestamps.md"),
    ] {
        let home = Home::new();
        home.write("memory.md", text);
        home.expect("condensed", &["condense", "memory.md", "--budget", &(text.len() * 7 / 8).to_string()]);
        let (diff, mut seen) = (home.one(&DIFF), home.read("memory.md"));
        for id in moved(&diff, "id") {
            let shown = home.run(&["show", "memory.md", id]);
            assert_eq!(shown.exit, 0, "{diff}");
            seen += &shown.out;
        }
        assert_eq!(text.lines().find(|line| !seen.contains(line)), None, "{diff}");
    }
}

#[test]
fn it_counts_back_over_the_passes_that_are_in_effect() {
    let home = after_passes(3);
    let nth = |back: &str| home.one(&["diff", "memory.md", "--back", back]);
    let [third, second, first] = ["1", "2", "3"].map(nth);
    assert!(moved(&first, "title")[0].ends_with("Change 0") && second != third);
    home.expect("undone", &UNDO);
    assert_eq!([&nth("1"), &nth("2")], [&second, &first]);
    home.expect("undone", &UNDO);
    assert_eq!(nth("1"), third);
}

#[test]
fn a_file_saved_another_way_gives_the_same_entries() {
    let entries_of = |text: String| {
        let home = Home::new();
        home.write("memory.md", text);
        home.expect("condensed", &["condense", "memory.md", "--budget", "4000", "--keep", "1"]);
        home.one(&DIFF)["moved"].take()
    };
    let plain = entries(0..40);
    for other in [plain.replace('\n', "\r\n"), format!("\u{feff}{plain}"), plain.trim_end().to_owned()] {
        assert_eq!(entries_of(other), entries_of(plain.clone()));
    }
}

#[test]
fn titles_are_safe_to_show_and_a_bare_date_gets_the_words_under_it() {
    let home = Home::new();
    let top = "## 2024-01-01 Set password=Tangerine42x \x1b[2J\n- Done.\n\n## 2024-01-02\n- **Mended** the boiler.\n\n";
    home.write("memory.md", top.to_owned() + &entries(0..40));
    home.expect("condensed", &CONDENSE);
    let shown = home.run(&DIFF).out;
    assert!(!shown.contains("Tangerine") && !shown.contains('\x1b'), "{shown}");
    assert_eq!(moved(&home.one(&DIFF), "title")[1], "2024-01-02: Mended the boiler.");
}

#[test]
fn rules_that_had_no_room_are_named_by_the_report_and_marked_in_the_diff() {
    let home = Home::new();
    let rules: String =
        (0..60).map(|number| format!("- Never force-push to branch {number}; always ask the user first.\n")).collect();
    home.write("memory.md", format!("# Notes\n\n## Rules\n{rules}\n{}", entries(100..110)));
    let report = home.expect("condensed", &["condense", "memory.md", "--budget", "1500"]);
    assert!(detail(&report).contains("\"Rules\"") && detail(&home.one(&["log"])).contains("\"Rules\""), "{report}");
    let diff = home.one(&DIFF);
    let (first, last) = (&diff["moved"][0], diff["moved"].as_array().unwrap().last().unwrap());
    assert!(first["standing"] == true && last["standing"] == false, "{diff}");
}

#[test]
fn a_subject_that_left_is_named_by_the_report_and_history_is_not() {
    let home = with_diary(100);
    assert!(!detail(&home.expect("condensed", &CONDENSE)).contains("subjects"));
    home.write("index.md", String::from_iter((0..40).map(|at| format!("- [Topic {at}](topic_{at}.md) — notes\n"))));
    let report = home.expect("condensed", &["condense", "index.md", "--budget", "1200"]);
    let named = detail(&report).split_once("subjects that left: \"").unwrap().1.split('"').next().unwrap();
    assert!(named.starts_with("Topic ") && !home.read("index.md").contains(&format!("[{named}]")), "{report}");
}

#[test]
fn it_does_without_the_archive_and_the_log() {
    let home = after_passes(1);
    let whole = home.one(&DIFF);
    fs::remove_file(home.root.join("memory.archive.md")).unwrap();
    fs::remove_file(home.state_folder().join("state.db")).unwrap();
    assert_eq!(home.one(&DIFF)["moved"], whole["moved"]);
    assert!(home.run(&DIFF).err.contains("is missing"));
}

#[test]
fn the_library_shows_passes_and_takes_them_back() {
    let (home, mut options) = (after_passes(2), Options::default());
    (options.config_file, options.state_home) = (Some("/dev/null".into()), Some(home.root.join(".local/state")));
    let (file, two) = (home.root.join("memory.md"), NonZeroU32::new(2).unwrap());
    assert!(memcondense::diff(&file, two, &options).unwrap().moved[0].title.ends_with("Change 0"));
    memcondense::undo_back(&file, two, &options).unwrap();
    assert_eq!(home.read(&file), diary(60));
    assert!(matches!(memcondense::diff(&file, two, &options), Err(DiffError::NotOnRecord { .. })));
}

#[test]
fn screens() {
    for columns in WIDTHS {
        let home = with_diary(40);
        home.write("MEMORY.md", include_str!("../../docs/sample/MEMORY.md"));
        home.write("subjects.md", include_str!("../fixtures/shapes/subjects.md"));
        home.write("index.md", include_str!("../fixtures/shapes/index.md"));
        let samples = [
            "diff MEMORY.md",
            "condense MEMORY.md --budget 3500",
            "diff MEMORY.md",
            "diff MEMORY.md --back 2",
            "diff MEMORY.md --back 0",
            "diff missing.md",
            "condense subjects.md --budget 1800",
            "diff subjects.md",
            "condense index.md --budget 900",
            "diff index.md",
            "condense memory.md --budget 2000",
        ];
        let first = home.screens(columns, &samples);
        home.append("memory.md", &entries(40..50));
        let later = [
            "condense memory.md --budget 2000",
            "undo memory.md --back 3",
            "undo memory.md --back 1",
            "diff memory.md",
            "undo memory.md",
            "undo memory.md --back 2",
            "diff memory.md",
        ];
        assert_snapshot!(format!("screens-{columns}"), first + &home.screens(columns, &later));
    }
}
