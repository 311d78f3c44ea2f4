//! A crash, or another writer, at each exact step of a commit. Only a debug build can be told to stop at one.
#![cfg(debug_assertions)]

use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::commit::{CONDENSE, UNDO, records, with_diary};
use crate::support::diaries::{diary, entries, entry};
use crate::support::git::FILE;
use crate::support::{Home, detail, wait_until};

/// Recovers, and then has nothing to do.
const RECOVER: [&str; 5] = ["condense", "memory.md", "--budget", "1MiB", "--if-needed"];
/// Each step of a commit, and whether a shrinking write has begun by then.
const STEPS: [(&str, bool); 7] = [
    ("journalled", false),
    ("leased", false),
    ("extended", false),
    ("written", true),
    ("padded", true),
    ("truncated", true),
    ("released", true),
];

fn condensed_diary(count: usize) -> String {
    let home = with_diary(count);
    home.expect("condensed", &CONDENSE);
    home.read("memory.md")
}

#[track_caller]
fn crash(home: &Home, step: &str, arguments: &[&str]) {
    let status = home.command(arguments).env("MEMCONDENSE_CRASH_AT", step).output().unwrap().status;
    assert_eq!(status.signal(), Some(9), "{step}: {status}");
}

/// Opened by another name, since removed, this writer is one that a pass without a lease cannot see.
fn unseen_writer(home: &Home) -> File {
    let alias = home.root.join("alias");
    fs::hard_link(home.root.join("memory.md"), &alias).unwrap();
    let writer = File::options().append(true).open(&alias).unwrap();
    fs::remove_file(alias).unwrap();
    writer
}

/// Runs a pass that stops each time it reaches `step`, and calls `meanwhile` with how often it has.
fn interrupted(home: &Home, step: &str, meanwhile: impl FnMut(usize)) -> Value {
    interrupted_as(home, &CONDENSE, step, meanwhile)
}

fn interrupted_as(home: &Home, arguments: &[&str], step: &str, mut meanwhile: impl FnMut(usize)) -> Value {
    let mut command = home.command(arguments);
    command.stderr(Stdio::null());
    let mut pass = command.arg("--json").env("MEMCONDENSE_STOP_AT", step).stdout(Stdio::piped()).spawn().unwrap();
    let mut stops = 0;
    wait_until("the pass ends", || {
        if fs::read_to_string(format!("/proc/{}/stat", pass.id())).unwrap().contains(") T ") {
            stops += 1;
            meanwhile(stops);
            kill_process(Pid::from_child(&pass), Signal::CONT).unwrap();
        }
        pass.try_wait().unwrap().is_some()
    });
    assert!(stops > 0, "it never reached {step}");
    serde_json::from_slice(&pass.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
fn a_crash_at_any_step_of_a_pass_leaves_the_old_file_or_the_new() {
    let (old, new) = (diary(100), condensed_diary(100));
    for (step, has_begun) in STEPS.into_iter().chain([("archived", false)]) {
        let home = with_diary(100);
        crash(&home, step, &CONDENSE);
        home.append("memory.md", &entry(100));
        home.expect("within-budget", &RECOVER);
        assert_eq!(home.read("memory.md"), if has_begun { new.clone() } else { old.clone() } + &entry(100), "{step}");
        assert!(records(&home, "journal").is_empty(), "{step}");
        home.expect(if has_begun { "undone" } else { "nothing-to-undo" }, &UNDO);
        assert_eq!(home.read("memory.md"), diary(101), "{step}");
        home.expect("condensed", &CONDENSE);
        assert_eq!(home.read("memory.archive.md").matches(" Change 7\n").count(), 1, "{step}");
    }
}

#[test]
fn a_crash_at_any_step_of_an_undo_leaves_the_old_file_or_the_new() {
    let condensed = condensed_diary(100);
    for (step, has_begun) in STEPS.into_iter().filter(|(step, _)| *step != "truncated").chain([("lengthened", true)]) {
        let home = with_diary(100);
        home.expect("condensed", &CONDENSE);
        crash(&home, step, &UNDO);
        home.append("memory.md", &entry(100));
        home.expect("within-budget", &RECOVER);
        let expected = if has_begun || step == "extended" { diary(100) } else { condensed.clone() };
        assert_eq!(home.read("memory.md"), expected + &entry(100), "{step}");
    }
}

#[test]
fn a_crash_during_recovery_is_recovered_from() {
    let condensed = condensed_diary(100);
    for (step, _) in STEPS {
        let home = with_diary(100);
        crash(&home, "written", &CONDENSE);
        home.append("memory.md", &entry(100));
        crash(&home, step, &RECOVER);
        home.append("memory.md", &entry(101));
        home.expect("within-budget", &RECOVER);
        assert_eq!(home.read("memory.md"), condensed.clone() + &entries(100..102), "{step}");
    }
}

#[test]
fn recovery_waits_for_whoever_has_the_file_open() {
    let home = with_diary(100);
    crash(&home, "written", &CONDENSE);
    let writer = File::options().append(true).open(home.root.join("memory.md")).unwrap();
    home.expect("busy", &RECOVER);
    drop(writer);
    home.expect("within-budget", &RECOVER);
    assert_eq!(home.read("memory.md"), condensed_diary(100));
}

#[test]
fn what_a_journal_cannot_explain_is_left_and_reported() {
    let edit_file = |home: &Home| drop(home.write("memory.md", diary(100).replace("Change 50", "Fifty")));
    let damage_journal = |home: &Home| {
        let path = &records(home, "journal")[0];
        fs::write(path, fs::read_to_string(path).unwrap().replace("Change 50", "Change 05")).unwrap();
    };
    for spoil in [&edit_file as &dyn Fn(&Home), &damage_journal] {
        let home = with_diary(100);
        crash(&home, "journalled", &CONDENSE);
        spoil(&home);
        let before = home.read("memory.md");
        let report = home.expect("changed", &CONDENSE);
        assert!(detail(&report).contains(records(&home, "kept")[0].to_str().unwrap()), "{report}");
        assert_eq!(home.read("memory.md"), before);
        home.expect("condensed", &CONDENSE);
    }
}

#[test]
fn a_journal_from_a_later_version_is_not_touched() {
    let home = with_diary(100);
    crash(&home, "written", &CONDENSE);
    let path = &records(&home, "journal")[0];
    fs::write(path, fs::read_to_string(path).unwrap().replacen("\"format\":1", "\"format\":3", 1)).unwrap();
    assert!(detail(&home.expect("write-failed", &CONDENSE)).contains("later version"));
    assert!(path.exists());
}

#[test]
fn any_write_between_the_journal_and_the_lease_is_kept() {
    let same_length = |text: String| text.replace("# Notes", "# Votes");
    let expected = same_length(condensed_diary(100));
    for (settings, by_rename) in [("", false), ("", true), ("leases = false", false)] {
        let home = with_diary(100);
        home.configure(settings);
        let report = interrupted(&home, "journalled", |stops| match stops {
            1 if by_rename => {
                fs::rename(home.write("new", same_length(diary(100))), home.root.join("memory.md")).unwrap()
            }
            1 => drop(home.write("memory.md", same_length(diary(100)))),
            2 => home.append("memory.md", &entry(100)),
            _ => {}
        });
        assert_eq!(report["outcome"], "condensed");
        assert_eq!(home.read("memory.md"), expected.clone() + &entry(100));
    }
}

/// Each way in which an archive can lose what a pass has just added, given what it held before.
const SPOILERS: [fn(&Path, &str); 4] = [
    |path, _| fs::remove_file(path).unwrap(),
    |path, before| fs::write(path, before).unwrap(),
    |path, before| fs::remove_file(path).and_then(|()| fs::write(path, before)).unwrap(),
    |path, _| fs::write(path, fs::read_to_string(path).unwrap().replace("Change 117", "Chance 117")).unwrap(),
];

/// Condensed once and grown again, with its archive as it then was.
fn with_archive() -> (Home, String) {
    let home = with_diary(100);
    home.expect("condensed", &CONDENSE);
    home.append("memory.md", &entries(100..200));
    let archive = home.read("memory.archive.md");
    (home, archive)
}

#[test]
fn no_text_leaves_unless_the_archive_holds_it_at_that_moment() {
    for step in ["archived", "journalled", "leased", "released"] {
        for spoil in SPOILERS {
            let ((home, archive), mut last_stop) = (with_archive(), 0);
            let report = interrupted(&home, step, |stops| {
                if stops == 1 {
                    spoil(&home.root.join("memory.archive.md"), &archive);
                }
                last_stop = stops;
            });
            assert_eq!((&report["outcome"], last_stop), (&"condensed".into(), if step == "released" { 1 } else { 2 }));
            home.assert_nothing_lost(&entries(100..200), "memory.md");
        }
    }
    let (home, archive) = with_archive();
    let before = home.read("memory.md");
    let report = interrupted(&home, "archived", |_| drop(home.write("memory.archive.md", &archive)));
    assert_eq!((&report["outcome"], home.read("memory.md")), (&"changed".into(), before));
}

#[test]
fn a_torn_write_is_taken_back_if_its_archive_has_lost_the_text() {
    for spoil in SPOILERS {
        let (home, archive) = with_archive();
        let before = home.read("memory.md");
        crash(&home, "written", &CONDENSE);
        spoil(&home.root.join("memory.archive.md"), &archive);
        home.append("memory.md", &entry(200));
        home.expect("within-budget", &RECOVER);
        assert_eq!(home.read("memory.md"), before + &entry(200));
    }
}

#[test]
fn git_that_restores_both_files_during_a_pass_costs_no_line() {
    let home = Home::with_repository(&diary(100), "");
    home.expect("condensed", &["condense", FILE]);
    home.append(FILE, &entries(100..200));
    home.commit();
    for step in ["archived", "journalled", "released"] {
        home.append(FILE, &entry(200));
        interrupted_as(&home, &["condense", FILE], step, |stops| drop((stops == 1).then(|| home.git("checkout -- ."))));
        home.assert_nothing_lost(&diary(200), FILE);
        home.git("reset --hard");
    }
}

#[test]
fn an_operation_that_begins_during_an_automatic_pass_stops_it() {
    let home = Home::with_repository(&diary(100), "");
    let report =
        interrupted_as(&home, &["condense", FILE, "--if-needed"], "journalled", |_| drop(home.git("bisect start")));
    assert_eq!((&report["outcome"], home.read(FILE)), (&"waiting-for-git".into(), diary(100)));
}

#[test]
fn a_file_that_never_holds_still_or_whose_old_entries_change_is_left() {
    for (edit_old_entry, tries) in [(false, 6), (true, 1)] {
        let (home, mut text, mut last_stop) = (with_diary(100), diary(100), 0);
        let report = interrupted(&home, "journalled", |stops| {
            text =
                if edit_old_entry { text.replace("Change 7\n", "Seven\n") } else { text.clone() + &entry(99 + stops) };
            home.write("memory.md", &text);
            last_stop = stops;
        });
        assert_eq!((&report["outcome"], last_stop, home.read("memory.md")), (&"changed".into(), tries, text));
        assert!(records(&home, "journal").is_empty());
    }
}

#[test]
fn a_rename_or_a_knock_under_the_lease_makes_the_pass_start_again() {
    let (home, mut last_stop) = (with_diary(100), 0);
    let path = home.root.join("memory.md");
    interrupted(&home, "leased", |stops| {
        if stops == 1 {
            fs::rename(home.write("new", diary(100)), &path).unwrap();
        } else if stops == 2 {
            let knock = File::options().append(true).custom_flags(libc::O_NONBLOCK).open(&path);
            assert_eq!(knock.unwrap_err().kind(), ErrorKind::WouldBlock);
        }
        last_stop = stops;
    });
    assert_eq!((last_stop, home.read("memory.md")), (3, condensed_diary(100)));
}

#[test]
fn a_file_removed_or_opened_at_the_last_moment_is_left() {
    let home = with_diary(100);
    let mut held = None;
    let report = interrupted(&home, "journalled", |_| held = File::open(home.root.join("memory.md")).ok());
    assert_eq!((&report["outcome"], home.read("memory.md")), (&"busy".into(), diary(100)));
    drop(held);
    let report = interrupted(&home, "journalled", |_| fs::remove_file(home.root.join("memory.md")).unwrap());
    assert!(report["outcome"] == "unreadable" && !home.root.join("memory.md").exists(), "{report}");
    assert!(records(&home, "journal").is_empty());
}

#[test]
fn a_file_of_several_buffers_is_compared_and_padded_to_its_end() {
    let home = Home::new();
    let filler = format!("## 2024-01-01 Dump\n```\n{}```\n", "0123456789abcde\n".repeat(150_000));
    let old = home.write("memory.md", filler + &entries(0..30)).metadata().unwrap().len() as usize;
    crash(&home, "padded", &CONDENSE);
    let padded = home.read("memory.md");
    assert!(padded.len() == old && padded.trim_end().len() < 4000 && padded.trim_end().ends_with(entry(29).trim_end()));
}

#[test]
fn without_leases_it_renames_says_so_and_carries_late_bytes_over() {
    let home = with_diary(100);
    let path = home.root.join("memory.md");
    home.configure("leases = false");
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    fs::hard_link(&path, home.root.join("alias")).unwrap();
    assert!(detail(&home.expect("write-failed", &CONDENSE)).contains("hard links"));
    assert!(records(&home, "journal").is_empty());
    fs::remove_file(home.root.join("alias")).unwrap();

    let mut unseen = unseen_writer(&home);
    let report = interrupted(&home, "renamed", |_| unseen.write_all(entry(100).as_bytes()).unwrap());
    assert!(detail(&report).contains("weaker"), "{report}");
    assert_eq!(home.read("memory.md"), condensed_diary(100) + &entry(100));
    assert_eq!(path.metadata().unwrap().mode() & 0o777, 0o640);
}

#[test]
fn a_link_put_in_the_files_place_is_not_written_through() {
    let home = with_diary(100);
    let report = interrupted(&home, "journalled", |_| {
        fs::rename(home.root.join("memory.md"), home.root.join("elsewhere")).unwrap();
        std::os::unix::fs::symlink("elsewhere", home.root.join("memory.md")).unwrap();
    });
    assert_eq!((&report["outcome"], home.read("elsewhere")), (&"write-failed".into(), diary(100)));
}

#[test]
fn a_journal_stays_until_its_torn_write_is_mended() {
    let home = with_diary(100);
    crash(&home, "written", &CONDENSE);
    let mut held = None;
    let report = interrupted(&home, "journalled", |_| held = File::open(home.root.join("memory.md")).ok());
    assert_eq!((&report["outcome"], records(&home, "journal").len()), (&"busy".into(), 1));
    drop(held);

    let (path, aside) = (records(&home, "journal").remove(0), home.root.join("aside"));
    fs::rename(&path, &aside).and_then(|()| fs::create_dir(&path)).unwrap();
    assert!(detail(&home.expect("write-failed", &CONDENSE)).contains("read the journal"));
    fs::remove_dir(&path).and_then(|()| fs::rename(&aside, &path)).unwrap();
    home.expect("within-budget", &RECOVER);
    assert_eq!(home.read("memory.md"), condensed_diary(100));
}

#[test]
fn late_bytes_that_the_new_file_cannot_take_are_kept_and_named() {
    let home = with_diary(100);
    home.configure("leases = false");
    let mut unseen = unseen_writer(&home);
    let report = interrupted(&home, "renamed", |_| {
        unseen.write_all(b"late\n").unwrap();
        fs::remove_file(home.root.join("memory.md")).unwrap();
    });
    let spare = records(&home, "late").remove(0);
    assert!(detail(&report).contains(spare.to_str().unwrap()) && home.read(&spare) == "late\n", "{report}");
}
