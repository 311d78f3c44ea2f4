//! The index of a large archive, which changes nothing but the time that a search takes.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use crate::support::diaries::{entries, lesson};
use crate::support::{Home, Ran, is_root};

const ARCHIVE: &str = "memory.archive.md";
const FOLDER: &str = ".cache/memcondense/index";
const BATCH: &str = "<!-- memcondense:moved 2026-04-01T00:00:00Z -->\n";
const SECRET: &str = "## 2026-03-01 Vault\n- The quokka vault opens with tk9_81xq4417.\n\n";

/// 1,600 entries are just enough for an index.
fn with_archive_of(count: usize) -> Home {
    let home = Home::new();
    home.write("memory.md", "# Notes\n");
    home.write(ARCHIVE, [BATCH, SECRET, &entries(0..count), BATCH].concat());
    home
}

fn indexes(home: &Home) -> Vec<PathBuf> {
    fs::read_dir(home.root.join(FOLDER)).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

fn found(home: &Home, query: &str) -> String {
    let ran = home.run(&["recall", "memory.md", query, "--json"]);
    assert_eq!((ran.exit, ran.err.as_str()), (0, ""));
    ran.out
}

/// With a cache folder that cannot be made.
fn found_by_reading(home: &Home, query: &str) -> String {
    let mut command = home.command(&["recall", "memory.md", query, "--json"]);
    let ran = Ran::from(command.env("XDG_CACHE_HOME", home.root.join("memory.md")).output().unwrap());
    assert!(ran.exit == 0 && ran.err.is_empty() && !ran.out.is_empty(), "{ran:?}");
    ran.out
}

fn holds(index: &PathBuf, text: &str) -> bool {
    memchr::memmem::find(&fs::read(index).unwrap(), text.as_bytes()).is_some()
}

#[test]
fn it_is_private_holds_no_text_and_gives_what_reading_does() {
    let home = with_archive_of(1600);
    for query in ["why set checkout_flag_2?", "billing stalls in February 2025", "Change 77 review"] {
        assert_eq!(found(&home, query), found_by_reading(&home, query));
    }
    let [index] = &indexes(&home)[..] else { panic!("{:?}", indexes(&home)) };
    let modes = [index, &home.root.join(FOLDER)].map(|path| path.metadata().unwrap().mode() & 0o777);
    assert_eq!(modes, [0o600, 0o700]);
    assert!(
        holds(index, "uokka") && !holds(index, "vault opens") && !holds(index, "1xq4417") && !holds(index, "Vault")
    );
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen_and_a_small_archive_has_none() {
    let home = with_archive_of(1600);
    assert!(found(&home, "quokka").contains("vault"));
    let archive = File::options().write(true).open(home.root.join(ARCHIVE)).unwrap();
    let written = archive.metadata().unwrap().modified().unwrap();
    archive.write_all_at(b"wombat", home.read(ARCHIVE).find("quokka").unwrap() as u64).unwrap();
    archive.set_modified(written).unwrap();
    assert!(found(&home, "wombat").contains("vault") && !holds(&indexes(&home)[0], "uokka"));
    archive.set_len(1000).unwrap();
    assert!(found(&home, "wombat").contains("vault") && indexes(&home).is_empty());
}

#[test]
fn a_damaged_one_is_replaced_and_an_unused_one_removed() {
    let home = with_archive_of(1600);
    let unused = home.write(format!("{FOLDER}/unused.db"), "");
    File::open(&unused).unwrap().set_modified(SystemTime::now() - Duration::from_secs(31 * 24 * 3600)).unwrap();
    let wanted = found(&home, "quokka");
    assert!(!unused.exists());
    for spared in [0, 8192] {
        let index = &indexes(&home)[0];
        let mut bytes = fs::read(index).unwrap();
        bytes[spared..].fill(0x5a);
        fs::write(index, bytes).unwrap();
        assert_eq!(found(&home, "quokka"), wanted);
        assert!(holds(index, "uokka"));
    }
}

#[test]
fn work_that_is_cut_short_is_kept_and_searches_may_race_to_finish_it() {
    let home = with_archive_of(7500);
    let mut first = home.command(&["recall", "memory.md", "quokka"]);
    assert_eq!(first.env("MEMCONDENSE_CRASH_AT", "indexed").output().unwrap().status.code(), None);
    let begun = File::open(&indexes(&home)[0]).unwrap();
    let size = begun.metadata().unwrap().len();
    let query = format!("quokka {}", lesson(7400).split('`').nth(1).unwrap());
    let start = |_| home.command(&["recall", "memory.md", &query, "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let (racing, wanted) = ([0; 3].map(start), found_by_reading(&home, &query));
    racing.into_iter().for_each(|child| assert_eq!(Ran::from(child.wait_with_output().unwrap()).out, wanted));
    assert_eq!(found(&home, &query), wanted);
    assert!(begun.metadata().is_ok_and(|now| now.nlink() == 1 && now.len() > size && size > 100_000));
}

#[test]
fn one_that_is_locked_or_read_only_hides_nothing() {
    let home = with_archive_of(1600);
    found(&home, "quokka");
    home.append(ARCHIVE, &[&entries(1600..1900), "- A wombat came.\n", BATCH].concat());
    let (wanted, db) =
        (found_by_reading(&home, "quokka wombat"), rusqlite::Connection::open(&indexes(&home)[0]).unwrap());
    for lock in ["IMMEDIATE", "EXCLUSIVE"] {
        db.execute_batch(&format!("BEGIN {lock}")).unwrap();
        assert_eq!(found(&home, "quokka wombat"), wanted);
        db.execute_batch("ROLLBACK").unwrap();
    }
    if is_root("another user") {
        home.give_to_nobody();
        assert!(home.program("chmod").args(["-R", "a-w", FOLDER]).status().unwrap().success());
        assert_eq!(home.run_as_nobody(&["recall", "memory.md", "quokka wombat", "--json"]).out, wanted);
    }
}

#[test]
fn uninstall_says_that_it_stays() {
    let home = with_archive_of(1600);
    found(&home, "quokka");
    let listed = home.rows(&["uninstall", "--dry-run"]);
    let cache = listed.iter().find(|row| row["kind"] == "cache").unwrap();
    assert!(cache["outcome"] == "left" && indexes(&home)[0].starts_with(cache["path"].as_str().unwrap()), "{cache}");
}

#[test]
fn forget_lists_and_removes_it_even_if_the_text_was_deleted_by_hand() {
    let home = with_archive_of(1600);
    found(&home, "quokka");
    let report = home.one(&["forget", "memory.md", "quokka", "--yes"]);
    assert_eq!((&report["copies"][1]["kind"], indexes(&home).len()), (&"index".into(), 0), "{report}");
    assert_eq!(found(&home, "quokka"), "");
    home.write(ARCHIVE, home.read(ARCHIVE).replace("checkout", "basket"));
    assert!(holds(&indexes(&home)[0], "ckout") && !holds(&indexes(&home)[0], "uokka"));
    assert_eq!((home.run(&["forget", "memory.md", "checkout", "--yes"]).exit, indexes(&home).len()), (1, 0));
}
