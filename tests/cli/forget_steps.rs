//! A crash at each exact step of `forget`. Only a debug build can be told to stop at one.
#![cfg(debug_assertions)]

use std::fs;
use std::os::unix::process::ExitStatusExt;

use crate::commit::{CONDENSE, records};
use crate::forget::{BULLET, FORGET, assert_forgotten, files, with_the_code, without_the_code};
use crate::support::Home;
use crate::support::diaries::{diary, entries, entry};

/// The step's name, or `None` if the command ended before it.
fn crash(home: &Home, step: usize, arguments: &[&str]) -> Option<String> {
    let ran = home.command(arguments).env("MEMCONDENSE_CRASH_AT", step.to_string()).output().unwrap();
    assert!(ran.status.success() || ran.status.signal() == Some(9), "{ran:?}");
    ran.status.signal().map(|_| String::from_utf8_lossy(&ran.stderr).into_owned())
}

/// Calls `check` after a crash at each step, each time from the same files.
fn after_each_crash(home: &Home, arguments: &[&str], mut check: impl FnMut(&str)) {
    let start = files(home);
    for step in 0.. {
        files(home).keys().for_each(|path| fs::remove_file(path).unwrap());
        start.iter().for_each(|(path, content)| drop(home.write(path, content)));
        let Some(name) = crash(home, step, arguments) else { return assert!(step > 10) };
        check(&name);
    }
}

#[test]
fn a_crash_at_any_step_costs_no_other_line_and_a_second_try_finishes() {
    let home = with_the_code();
    let db = rusqlite::Connection::open(home.state_folder().join("state.db")).unwrap();
    db.execute("UPDATE passes SET report = json_set(report, '$.detail', ?1)", [BULLET]).unwrap();
    drop(db);
    let old = ["memory.md", "memory.archive.md"].map(|name| home.read(name));
    let new = old.each_ref().map(|text| without_the_code(text));
    after_each_crash(&home, &FORGET, |step| {
        home.append("memory.md", &entry(160));
        home.expect("within-budget", &["condense", "memory.md", "--budget", "1MiB", "--if-needed"]);
        let (file, archive) = (home.read("memory.md"), home.read("memory.archive.md"));
        assert!([&old[0], &new[0]].iter().any(|whole| file == format!("{whole}{}", entry(160))), "{step}");
        assert!(archive == old[1] || archive == new[1], "{step}");
        // Once the owner can see it nowhere, it is nowhere.
        if archive == old[1] {
            assert_eq!(home.run(&FORGET).exit, 0, "{step}");
        }
        assert_forgotten(&home);
        assert_eq!(home.rows(&["log"]).len(), 3, "{step}");
        home.expect("undone", &["undo", "memory.md", "--back", "3"]);
        assert_eq!(home.read("memory.md"), diary(161), "{step}");
    });
}

#[test]
fn a_crash_without_a_lease_leaves_nothing_that_a_second_try_misses() {
    let home = with_the_code();
    home.configure("leases = false");
    let new = without_the_code(&home.read("memory.md"));
    for step in ["journalled", "renamed"] {
        home.command(&FORGET).env("MEMCONDENSE_CRASH_AT", step).output().unwrap();
        assert_eq!(records(&home, "journal").len(), 1, "{step}");
    }
    assert_eq!((home.run(&FORGET).exit, home.read("memory.md")), (0, new));
    assert_forgotten(&home);
}

#[test]
fn a_pass_that_a_crash_cut_short_does_not_bring_it_back() {
    let home = Home::new();
    home.write("memory.md", diary(3) + BULLET + &entries(3..60));
    after_each_crash(&home, &CONDENSE, |step| {
        assert_eq!(home.run(&FORGET).exit, 0, "{step}");
        home.run(&["undo", "memory.md"]);
        assert_eq!(home.read("memory.md"), diary(60), "{step}");
        assert_forgotten(&home);
    });
}
