//! What was stored must open in every later release. The fixtures are never regenerated.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::init::UNIT;
use crate::support::diaries::{entries, entry};
use crate::support::{BINARY, Home};

fn fixture(name: &str) -> String {
    fs::read_to_string(fixture_path(name)).unwrap()
}

fn fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1").join(name)
}

/// How a file's journal and snapshot are named is part of the format.
fn record_of(home: &Home, extension: &str) -> PathBuf {
    let hash = xxhash_rust::xxh3::xxh3_128(home.root.join("MEMORY.md").as_os_str().as_bytes());
    home.state_folder().join(format!("files/{hash:032x}.{extension}"))
}

fn condensed_home() -> Home {
    let home = Home::new();
    home.write("MEMORY.md", fixture("MEMORY.md"));
    home.write("MEMORY.archive.md", fixture("MEMORY.archive.md"));
    home
}

#[test]
fn a_condensed_file_is_carried_on() {
    let home = condensed_home();
    home.append("MEMORY.md", &format!("\n{}", entries(20_000..20_040)));
    home.expect("condensed", &["condense", "MEMORY.md", "--budget", "1MiB"]);
    let after = home.read("MEMORY.md");
    assert!(after.matches("## 🗜").count() == 1 && after.contains("(2026-02-02 to "), "{after}");
    assert!(after.contains("2026-02-16: Correction: `POOL_SIZE` must be 12"), "{after}");
    assert!(home.read("MEMORY.archive.md").starts_with(&fixture("MEMORY.archive.md")));
}

#[test]
fn an_archive_is_searched() {
    let found = condensed_home().one(&["recall", "MEMORY.md", "stale issues", "--limit", "1"]);
    assert_eq!(
        (&found["text"], &found["date"]),
        (&"- Closed four stale issues and labelled the rest.".into(), &"2026-02-24".into())
    );
}

#[test]
fn a_snapshot_is_undone() {
    let home = condensed_home();
    home.write(record_of(&home, "snapshot"), fixture("journal"));
    home.expect("undone", &["undo", "MEMORY.md"]);
    assert_eq!(home.read("MEMORY.md"), fixture("original.md"));
}

#[test]
fn a_journal_rolls_a_torn_write_forward() {
    let (home, old, new) = (condensed_home(), fixture("original.md"), fixture("MEMORY.md"));
    home.write("MEMORY.md", [&new.as_bytes()[..1024], &old.as_bytes()[1024..], entry(1).as_bytes()].concat());
    home.write(record_of(&home, "journal"), fixture("journal"));
    home.expect("within-budget", &["condense", "MEMORY.md", "--if-needed"]);
    assert_eq!(home.read("MEMORY.md"), new + &entry(1));
}

#[test]
fn the_journal_of_an_edit_is_finished_and_leaves_no_snapshot() {
    let (old, new) = ("# Notes\n- The door code is 4711.\n- Lunch is at noon.\n", "# Notes\n- Lunch is at noon.\n");
    for left in [new.to_owned(), [new, &old[new.len()..]].concat()] {
        let home = Home::new();
        home.write("MEMORY.md", left);
        home.write(record_of(&home, "journal"), include_bytes!("../fixtures/format-2/journal"));
        home.expect("nothing-to-undo", &["undo", "MEMORY.md"]);
        assert_eq!(home.read("MEMORY.md"), new);
        assert!(!record_of(&home, "journal").exists());
    }
}

#[test]
fn a_state_database_gives_its_log_and_its_waits() {
    let home = Home::new();
    let path = home.write(home.state_folder().join("state.db"), fs::read(fixture_path("state.db")).unwrap());
    let outcomes: Vec<_> = home.rows(&["log"]).iter().map(|row| row["outcome"].clone()).collect();
    assert_eq!(outcomes, ["condensed", "unreadable", "engine-failed"]);

    // The stored wait still holds, though its fingerprint was made another way, until the settings change.
    let missing = home.root.join("missing.md");
    let moved = "UPDATE files SET path = ?1 WHERE last_outcome LIKE '%unreadable%'";
    assert_eq!(rusqlite::Connection::open(path).unwrap().execute(moved, [missing.as_os_str().as_bytes()]), Ok(1));
    home.expect("backing-off", &["condense", "missing.md", "--if-needed"]);
    home.expect("unreadable", &["condense", "missing.md", "--if-needed", "--keep", "3"]);
    // It had counted one failure, so this one is a repeat, which is not logged.
    assert_eq!(home.rows(&["log"]).last().unwrap()["outcome"], "backing-off");
}

#[test]
fn a_snapshot_without_a_number_is_the_first_pass() {
    let home = condensed_home();
    home.write(record_of(&home, "snapshot"), fixture("journal"));
    home.append("MEMORY.md", &entries(20_000..20_040));
    home.expect("condensed", &["condense", "MEMORY.md", "--budget", "4000"]);
    home.expect("undone", &["undo", "MEMORY.md", "--back", "2"]);
    assert_eq!(home.read("MEMORY.md"), fixture("original.md") + &entries(20_000..20_040));
}

#[test]
fn numbered_snapshots_are_shown_and_taken_back() {
    let (home, stored) = (Home::new(), |name: &str| fixture(&format!("../format-2/history/{name}")));
    home.write("MEMORY.md", stored("MEMORY.md"));
    for name in ["1.snapshot", "2.snapshot", "snapshot"] {
        home.write(record_of(&home, name), stored(name));
    }
    // Two passes, and an undo of the second.
    assert_eq!(home.one(&["diff", "MEMORY.md"])["moved"][0]["title"], "2026-03-01 Job 1");
    home.expect("undone", &["undo", "MEMORY.md"]);
    home.expect("undone", &["undo", "MEMORY.md", "--back", "2"]);
    assert_eq!(home.read("MEMORY.md"), stored("written.md"));
}

/// The home folder of the fixtures that spell out paths.
const STORED_HOME: &str = "/home/agent";

/// Each file in a folder of `tests/fixtures` by its name there, as if it had been written in this home.
fn moved_to(home: &Home, folder: &str) -> BTreeMap<String, String> {
    let folder = fixture_path("..").join(folder);
    let files = walkdir::WalkDir::new(&folder).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap().replace(STORED_HOME, home.root.to_str().unwrap());
        (path.strip_prefix(&folder).unwrap().display().to_string(), text)
    };
    files.filter(|path| path.is_file()).map(read).collect()
}

#[test]
fn a_file_with_two_archives_is_searched_and_carried_on_and_its_log_is_read() {
    let (home, stored) = (Home::new(), |name: &str| fs::read(fixture_path("../format-2/pass").join(name)).unwrap());
    for name in ["MEMORY.md", "MEMORY.archive.md", "later.archive.md"] {
        home.write(name, stored(name));
    }
    home.write(home.state_folder().join("state.db"), stored("state.db"));
    let outcomes: Vec<_> = home.rows(&["log"]).iter().map(|row| row["outcome"].clone()).collect();
    assert_eq!(outcomes, ["condensed", "condensed", "unreadable"]);
    for words in ["Cloned the repository", "Sketched the digest template"] {
        assert!(home.one(&["recall", "MEMORY.md", words, "--limit", "1"])["text"].as_str().unwrap().contains(words));
    }
    home.append("MEMORY.md", &format!("\n{}", entries(20_000..20_040)));
    home.expect("condensed", &["condense", "MEMORY.md", "--budget", "1MiB"]);
    let after = home.read("MEMORY.md");
    assert!(after.matches("## 🗜").count() == 1 && after.contains("`POOL_SIZE` must be 12"), "{after}");
}

#[test]
fn what_was_removed_from_a_transcript_is_found_through_its_placeholder() {
    let home = Home::new();
    for (name, text) in moved_to(&home, "format-2/removed") {
        home.write(
            if name == "talk.jsonl" { name.into() } else { home.state_folder().join("removed").join(name) },
            text,
        );
    }
    let found = home.one(&["recall", "talk.jsonl", "boiler gauge", "--limit", "1"]);
    let entry = home.one(&["show", "talk.jsonl", found["id"].as_str().unwrap()]);
    let text = entry["text"].as_str().unwrap();
    assert!(text.contains("The boiler gauge reads 702.") && text.contains("sample 39 is steady"), "{text}");
}

#[test]
fn receipts_give_each_hosts_settings_back() {
    let home = Home::new();
    let (before, after) = (moved_to(&home, "format-2/hosts/before"), moved_to(&home, "format-2/hosts/after"));
    for (name, text) in &after {
        home.write(format!(".{name}"), text);
    }
    for receipt in moved_to(&home, "format-2/hosts/receipts").into_values() {
        let fields: serde_json::Value = serde_json::from_str(&receipt).unwrap();
        let hash = xxhash_rust::xxh3::xxh3_64(fields["file"].as_str().unwrap().as_bytes());
        home.write(home.state_folder().join(format!("receipts/{hash:016x}.json")), receipt);
    }
    assert_eq!(home.run(&["uninstall"]).exit, 0);
    for name in after.keys() {
        assert_eq!(fs::read_to_string(home.root.join(format!(".{name}"))).ok().as_ref(), before.get(name), "{name}");
    }
}

#[test]
fn what_the_first_init_wrote_is_read_renewed_and_removed() {
    for command in [&["init", "--yes"][..], &["uninstall"]] {
        let home = Home::new();
        let stored = moved_to(&home, "format-1/init");
        home.install("systemctl", "");
        home.configure(&stored["config.toml"]);
        home.write(UNIT, &stored["memcondense.service"]);
        home.write("code/shop/progress.txt", "# Progress\n");
        assert_eq!(home.one(&["status"])["profile"], "ralph");
        assert_eq!(home.run(command).exit, 0);
        let unit = fs::read_to_string(home.root.join(UNIT)).ok();
        assert_eq!(unit.map(|unit| unit.contains(BINARY)), (command[0] == "init").then_some(true));
    }
}

#[test]
fn a_transcripts_summary_in_the_second_format_is_carried_on() {
    let (home, earlier) = (Home::new(), fixture("../transcript-summary-2.txt"));
    let message = |role: &str, text: &str| format!("{}\n", serde_json::json!({ "role": role, "content": text }));
    let turn = message("assistant", &"Looking further. ".repeat(400)) + &message("user", "Go on.");
    home.write("talk.jsonl", message("user", earlier.trim_end()) + &turn.repeat(4));
    home.one(&["transcript", "talk.jsonl", "--out", "small.jsonl", "--budget=2500tokens", "--keep-tokens=10"]);
    let small = home.read("small.jsonl");
    assert!(small.len() < home.read("talk.jsonl").len() && small.matches("<conversation-summary").count() == 1);
    for kept in ["Mend the nightly", "Never touch the production", "test_timeout failed", "ledger.db", "scheduler.rs"] {
        assert!(small.contains(kept), "{kept}: {small}");
    }
}
