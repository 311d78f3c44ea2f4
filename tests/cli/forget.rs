//! `forget`: no copy of ours keeps the text, and nothing else goes with it.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;

use insta::assert_snapshot;
use memcondense::{CopyKind, ForgetError, Options};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::commit::{CONDENSE, UNDO, records, with_diary};
use crate::support::diaries::{diary, entries, entry, lesson, stamp};
use crate::support::model::{Answer, MockModel, Wire};
use crate::support::terminal::{WIDTHS, on_terminal};
use crate::support::{Home, Ran, git};

const CODE: &str = "Tangerine-Otter-42";
pub const BULLET: &str = "- Never change the door code, which is Tangerine-Otter-42.\n";
pub const FORGET: [&str; 4] = ["forget", "memory.md", CODE, "--yes"];

pub fn files(home: &Home) -> BTreeMap<PathBuf, Vec<u8>> {
    let all = walkdir::WalkDir::new(&home.root).into_iter().map(|entry| entry.unwrap().into_path());
    all.filter(|path| path.is_file()).map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

/// The files with any trace of the code.
pub fn holders(home: &Home) -> Vec<PathBuf> {
    let holds = |bytes: &[u8]| String::from_utf8_lossy(bytes).to_lowercase().contains("tangerine");
    files(home).into_iter().filter(|(_, bytes)| holds(bytes)).map(|(path, _)| path).collect()
}

#[track_caller]
pub fn assert_forgotten(home: &Home) {
    assert_eq!(holders(home), [""; 0].map(PathBuf::from));
}

/// The code is in a pinned rule, and in an entry that the first of three passes moved. Without it, that is `diary(160)`.
pub fn with_the_code() -> Home {
    let home = Home::new();
    let (pinned, third) = ("Pinned\n", "Change 3\n");
    let text = diary(80).replace(pinned, &format!("{pinned}- The door opens to {CODE}.\n"));
    home.write("memory.md", text.replace(third, &format!("{third}{BULLET}")));
    for start in [80, 120] {
        home.expect("condensed", &CONDENSE);
        home.append("memory.md", &entries(start..start + 40));
    }
    home.expect("condensed", &CONDENSE);
    home
}

pub fn without_the_code(text: &str) -> String {
    text.split_inclusive('\n').filter(|line| !line.contains(CODE)).collect()
}

fn kinds(found: &Value) -> Vec<&str> {
    found["copies"].as_array().unwrap().iter().map(|copy| copy["kind"].as_str().unwrap()).collect()
}

fn database(home: &Home) -> rusqlite::Connection {
    rusqlite::Connection::open(home.state_folder().join("state.db")).unwrap()
}

#[test]
fn nothing_brings_it_back_and_every_pass_can_still_be_taken_back() {
    let home = with_the_code();
    let [file, archive] = ["memory.md", "memory.archive.md"].map(|name| without_the_code(&home.read(name)));
    let times = || Vec::from_iter(records(&home, "snapshot").iter().map(|path| path.metadata().unwrap().mtime_nsec()));
    let sum_of_times: i64 = times().iter().sum();
    assert_eq!(kinds(&home.one(&FORGET)), ["file", "archive", "snapshot", "snapshot", "snapshot"]);
    assert_forgotten(&home);
    assert_eq!((home.read("memory.md"), home.read("memory.archive.md")), (file, archive));
    assert_eq!(times().iter().sum::<i64>(), sum_of_times);

    home.expect("undone", &["undo", "memory.md", "--back", "3"]);
    assert_eq!(home.read("memory.md"), diary(160));
    home.expect("undone", &UNDO);
    let first = home.one(&["diff", "memory.md", "--back", "3"]);
    let id = first["moved"][3]["id"].as_str().unwrap();
    assert!(home.run(&["show", "memory.md", id]).out.contains("Change 3\n"), "{first}");
    let others: [&[&str]; 5] = [
        &["diff", "memory.md", "--back", "3"],
        &["recall", "memory.md", "door code"],
        &["show", "memory.md", id],
        &["restore", "memory.md", id],
        &["log"],
    ];
    for command in others {
        let ran = home.run(command);
        assert!(ran.exit == 0 && !format!("{ran:?}").contains("Tangerine"), "{command:?}: {ran:?}");
    }
    assert_forgotten(&home);
}

#[test]
fn an_entry_is_restored_without_it_and_loses_it_once_restored() {
    for is_restored_first in [false, true] {
        let home = with_the_code();
        let restore = || {
            let id = &home.rows(&["recall", "memory.md", "Opened pull request 3"])[0]["id"];
            assert_eq!(home.run(&["restore", "memory.md", id.as_str().unwrap()]).exit, 0);
        };
        is_restored_first.then(restore);
        assert_eq!(home.run(&FORGET).exit, 0);
        (!is_restored_first).then(restore);
        home.append("memory.md", &entries(160..200));
        home.expect("condensed", &CONDENSE);
        assert!(home.read("memory.md").contains("- Opened pull request 3 and"));
        assert_forgotten(&home);
    }
}

#[test]
fn without_a_yes_it_only_lists_and_it_never_shows_the_text() {
    let home = with_the_code();
    let before = files(&home);
    let (plain, json) = (home.run(&FORGET[..3]), home.one(&FORGET[..3]));
    assert!(plain.exit == 3 && json["exit"] == 3 && json["forgotten"] == false && plain.out.contains("add --yes"));
    assert!(!format!("{plain:?} {json}").contains("Tangerine"));
    let listed = json["copies"].as_array().unwrap().iter().map(|copy| PathBuf::from(copy["path"].as_str().unwrap()));
    assert_eq!(Vec::from_iter(std::collections::BTreeSet::from_iter(listed)), holders(&home));
    for answer in ["n\n", "\n", ""] {
        assert_eq!(home.on_terminal(80, &FORGET[..3], answer).exit, 3);
    }
    assert!(files(&home) == before);
}

#[test]
fn the_text_can_be_typed_or_piped_in() {
    let home = with_the_code();
    assert_eq!(on_terminal(home.command(&FORGET[..2]), 80, "tangerine-otter-42\ny\n").exit, 0);
    assert_forgotten(&home);

    let (home, elsewhere) = (with_the_code(), Home::new());
    let input = File::open(elsewhere.write("text", format!("\u{feff}{CODE}\r\n"))).unwrap();
    let ran = Ran::from(home.command(&["forget", "memory.md", "--yes"]).stdin(input).output().unwrap());
    assert_eq!(ran.exit, 0, "{ran:?}");
    assert_forgotten(&home);
}

#[test]
fn what_a_person_sees() {
    for columns in WIDTHS {
        let home = with_the_code();
        let commands = [
            "forget --help",
            "forget memory.md Tangerine-Otter-42",
            "forget memory.md tangerine --yes",
            "forget memory.md tangerine",
            "forget memory.md request --yes",
            "forget memory.md ?!",
        ];
        assert_snapshot!(format!("forget_at_{columns}"), home.screens(columns, &commands));
    }
}

#[test]
fn a_text_that_takes_much_of_the_memory_needs_force() {
    let home = with_diary(100);
    let ran = home.run(&["forget", "memory.md", "pull request", "--yes"]);
    assert!(ran.exit == 3 && ran.err.contains("100 different passages") && ran.out.contains("--force"), "{ran:?}");
    assert_eq!(home.read("memory.md"), diary(100));
    assert_eq!(home.one(&["forget", "memory.md", "pull request 1", "--yes"])["broad"], true);
    assert_eq!(home.run(&["forget", "memory.md", "pull request", "--yes", "--force"]).exit, 0);
    assert_eq!(home.read("memory.md").lines().count(), diary(100).lines().count() - 100);
}

#[test]
fn what_cannot_be_done_is_named_and_changes_nothing() {
    let home = with_the_code();
    home.write("chat.jsonl", BULLET);
    home.write("merged.md", format!("<<<<<<< HEAD\n{BULLET}=======\n- Other.\n>>>>>>> topic\n"));
    home.write("wide.md", b"\xff\xfe#\0");
    let before = files(&home);
    let _holder = File::open(home.root.join("memory.md")).unwrap();
    for (file, text, exit, cause) in [
        ("memory.md", "a walrus", 1, "that text is not in"),
        ("memory.md", "state", 1, "that text is not in"),
        ("memory.md", " ", 2, "no letter or digit"),
        ("memory.md", CODE, 3, "held open"),
        ("memry.md", CODE, 1, "does not exist"),
        ("memory.archive.md", CODE, 3, "name its memory file"),
        ("chat.jsonl", CODE, 3, "it is JSON"),
        ("merged.md", CODE, 3, "merge conflict"),
        ("wide.md", CODE, 1, "UTF-16"),
    ] {
        let ran = home.run(&["forget", file, text, "--yes"]);
        assert!(ran.exit == exit && ran.err.contains(cause), "{file} {text}: {ran:?}");
    }
    assert!(files(&home) == before);
}

#[test]
fn text_that_was_deleted_by_hand_or_with_its_file_is_still_found() {
    let home = with_the_code();
    for name in ["memory.md", "memory.archive.md"] {
        home.write(name, without_the_code(&home.read(name)));
    }
    assert_eq!(kinds(&home.one(&FORGET)), ["snapshot"; 3]);
    assert_forgotten(&home);

    let home = with_the_code();
    fs::remove_file(home.root.join("memory.md")).unwrap();
    assert_eq!(home.run(&FORGET).exit, 0);
    assert_forgotten(&home);
}

#[test]
fn the_archives_and_snapshots_from_before_a_rename_lose_it_too() {
    let home = with_the_code();
    fs::rename(home.root.join("memory.md"), home.root.join("notes.md")).unwrap();
    home.configure("[[watch]]\npaths = [\"~/notes.md\"]\nbudget = 4000\narchive = \"old\"\n");
    home.append("notes.md", &(entry(160) + BULLET + &entries(161..200)));
    home.expect("condensed", &["condense", "notes.md"]);
    let found = home.one(&["forget", "notes.md", CODE, "--yes"]);
    assert_eq!(kinds(&found).iter().filter(|&&kind| kind == "archive").count(), 2, "{found}");
    assert_forgotten(&home);
}

#[test]
fn another_files_copies_are_its_own() {
    let home = with_the_code();
    home.write("other.md", diary(1) + BULLET + &entries(1..80));
    home.expect("condensed", &["condense", "other.md", "--budget", "4000"]);
    assert_eq!(home.run(&FORGET).exit, 0);
    home.expect("undone", &["undo", "other.md"]);
    assert_eq!(home.read("other.md"), diary(1) + BULLET + &entries(1..80));
}

#[test]
fn the_snapshot_of_a_file_that_is_gone_is_listed_under_that_name() {
    let home = with_the_code();
    let other = home.write("other.md", diary(1) + BULLET + &entries(1..80));
    home.expect("condensed", &["condense", "other.md", "--budget", "4000"]);
    fs::remove_file(&other).unwrap();
    let listed = home.run(&FORGET[..3]).out;
    assert!(listed.contains("gone or was renamed:") && listed.contains("other.md\n"), "{listed}");
    let found = home.one(&FORGET);
    let others = found["copies"].as_array().unwrap().iter().filter_map(|copy| copy["other_file"].as_str());
    assert_eq!(Vec::from_iter(others), [other.to_str().unwrap()]);
    assert_eq!(holders(&home).iter().filter(|path| path.starts_with(home.state_folder())).count(), 0);
}

#[test]
fn what_crashes_left_behind_loses_it() {
    let home = with_the_code();
    let snapshot = records(&home, "snapshot").into_iter().min_by_key(|path| path.as_os_str().len()).unwrap();
    let whole = fs::read(&snapshot).unwrap();
    home.write(snapshot.with_extension("1.kept"), &whole);
    home.write(snapshot.with_extension("journal"), &whole[..whole.len() - 1]);
    home.write(snapshot.with_extension("unfinished"), &whole[..500]);
    let late = home.write(snapshot.with_extension("late"), entry(1) + BULLET);
    home.write(".memcondense-a1B2c3", BULLET);
    home.write(home.state_folder().join("state.db.damaged"), [b"\0\xff", BULLET.as_bytes()].concat());
    assert_eq!(home.run(&FORGET).exit, 0);
    assert_forgotten(&home);
    assert_eq!(home.read(late), entry(1));
    let kept = records(&home, "kept");
    assert!(kept.len() == 2 && kept.iter().all(|path| home.read(path).contains(&entry(150))));
}

#[test]
fn the_log_loses_a_models_dropped_bullets_and_keeps_its_passes() {
    let kept: String = (0..6).map(|number| format!("- {}\n", lesson(number))).collect();
    let reply = format!("{kept}- Penguins eat {CODE}.\n- Walruses fly south.\n");
    let (home, model) = (with_diary(100), MockModel::start(Wire::OpenAi, move |_| Answer::Text(reply.clone())));
    home.configure(&format!("engine = \"mock\"\n{}", model.table()));
    home.expect("condensed", &["condense", "memory.md", "--budget", "8000"]);
    let found = home.one(&FORGET);
    assert!(kinds(&found) == ["log"] && found["out_of_reach"][1].as_str().unwrap().contains("(mock)"), "{found}");
    assert_forgotten(&home);
    assert!(home.one(&["log"])["dropped_bullets"].to_string().contains("Walruses"));
}

#[test]
fn no_part_of_the_database_keeps_it() {
    let in_detail = format!("UPDATE passes SET report = json_set(report, '$.detail', 'No room for \"{CODE}\".')");
    let deleted = format!("INSERT INTO passes VALUES (9, 0, '', hex(zeroblob(3000)) || '{CODE}'); DELETE FROM passes");
    let in_failure = format!("INSERT INTO engines (name, detail) VALUES ('a', 'it said: {CODE}')");
    for (mode, sql, passes) in [("DELETE", &in_detail, 1), ("DELETE", &deleted, 0), ("WAL", &in_failure, 1)] {
        let home = with_diary(100);
        home.expect("condensed", &CONDENSE);
        let db = database(&home);
        db.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
        db.execute_batch(&format!("PRAGMA journal_mode = {mode}; {sql}")).unwrap();
        drop(db);
        assert_eq!(holders(&home)[0].ends_with("state.db-wal"), mode == "WAL");
        assert_eq!(kinds(&home.one(&FORGET)), ["log"]);
        assert_forgotten(&home);
        assert_eq!(home.rows(&["log"]).len(), passes);
    }
}

#[test]
fn a_log_that_is_locked_stops_it() {
    let home = with_the_code();
    let (before, db) = (files(&home), database(&home));
    db.execute_batch("BEGIN IMMEDIATE").unwrap();
    let ran = home.run(&FORGET);
    assert!(ran.exit == 1 && ran.err.contains("locked") && files(&home) == before, "{ran:?}");
}

#[test]
fn modes_stay_and_a_linked_backup_is_named_and_left() {
    for leases in [true, false] {
        let home = with_the_code();
        home.configure(&format!("leases = {leases}"));
        let (archive, backup) = (home.root.join("memory.archive.md"), home.root.join("backup"));
        fs::set_permissions(&archive, Permissions::from_mode(0o640)).unwrap();
        fs::hard_link(&archive, &backup).unwrap();
        assert!(home.run(&FORGET).out.contains("other hard links to"));
        assert_eq!((holders(&home), archive.metadata().unwrap().mode() & 0o777), (vec![backup], 0o640));
        assert!(records(&home, "snapshot").iter().all(|path| path.metadata().unwrap().mode() & 0o777 == 0o600));
    }
}

#[test]
fn it_says_when_git_has_the_text() {
    let home = Home::with_repository(&(diary(3) + BULLET), "");
    assert!(home.run(&["forget", git::FILE, CODE, "--yes"]).out.contains("git tracks this file"));
    assert_eq!(home.read(git::FILE), diary(3));
}

#[test]
fn the_library_asks_and_keeps_what_is_written_meanwhile() {
    let home = with_the_code();
    let (file, mut options) = (home.root.join("memory.md"), Options::default());
    (options.config_file, options.state_home) = (Some("/dev/null".into()), Some(home.root.join(".local/state")));
    let listed = memcondense::forget(&file, CODE, &options, |_| false).unwrap();
    assert!(!listed.forgotten && listed.copies[0].kind == CopyKind::File);
    assert_eq!(listed.copies[0].excerpts[0].line, Some(4));
    let agent_writes = |_: &_| {
        home.append("memory.md", &(entry(160) + BULLET));
        true
    };
    assert!(memcondense::forget(&file, CODE, &options, agent_writes).unwrap().forgotten);
    assert_forgotten(&home);
    assert!(home.read("memory.md").ends_with(&entry(160)));
    assert!(matches!(memcondense::forget(&file, CODE, &options, |_| true), Err(ForgetError::Nowhere { .. })));
}

/// Each line that is to go or change says "doomed".
fn piece(kind: usize, number: usize) -> String {
    let (when, what) = (stamp(number), lesson(number));
    match kind {
        0 => format!("## {when} Tangerine otter doomed\n- {what}\n\n"),
        1 => format!("- Never tell the doomed TANGERINE\n  otter, which is doomed.\n- {what}\n\n"),
        2 => format!("| a | b |\n|---|---|\n| doomed | tangerine otter |\n| {number} | {what} |\n\n"),
        3 => format!("```sh\nA={number}\nB='doomed Tangerine Otter'\n```\n\n"),
        4 => format!("> A doomed **tangerine**\r\n> otter, doomed.\r\n\r\n{what}\n\n"),
        5 => format!("- The doomed tangerine otter:\n  - {what}\n\n"),
        6 => format!("## 📌 Facts {number}\n- Always feed the doomed `tangerine otter`.\n- {what}\n\n"),
        7 => format!("[{when}] - Decision: the doomed tangerine otter must go.\n[{when}] - {what}\n\n"),
        _ => entry(number),
    }
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(4), failure_persistence: None, max_shrink_iters: 60, ..Config::default() })]

    #[test]
    fn no_file_holds_the_text_and_every_other_line_is_where_it_was(
        rounds in prop::collection::vec(prop::collection::vec(0..40usize, 30..70), 1..4),
        budget in 3000..8000usize,
    ) {
        let (home, mut written) = (Home::new(), "# Notes\n\nA doomed tangerine otter.\n\n".to_owned());
        home.write("memory.md", &written);
        let mut passes = 0;
        for (round, kinds) in rounds.into_iter().enumerate() {
            let pieces: String = kinds.into_iter().zip(round * 70..).map(|(kind, number)| piece(kind, number)).collect();
            home.append("memory.md", &pieces);
            written += &pieces;
            passes += usize::from(home.run(&["condense", "memory.md", "--budget", &budget.to_string()]).exit == 0);
        }
        let others = |text: &str| {
            let is_other = |line: &&str| !["doomed", "otter", "[…]", "memcondense:1"].iter().any(|word| line.contains(word));
            Vec::from_iter(text.split_inclusive('\n').filter(is_other).map(str::to_owned))
        };
        let markdown = || {
            let found = files(&home).into_keys().filter(|path| path.extension().is_some_and(|end| end == "md"));
            Vec::from_iter(found.map(|path| others(&home.read(path))))
        };
        let before = markdown();
        let ran = home.run(&["forget", "memory.md", "tangerine otter", "--yes", "--force"]);
        prop_assert_eq!(ran.exit, 0, "{:?}", ran);
        assert_forgotten(&home);
        prop_assert_eq!(markdown(), before);
        if passes > 0 {
            home.expect("undone", &["undo", "memory.md", "--back", &passes.to_string()]);
            prop_assert_eq!(others(&home.read("memory.md")), others(&written));
            assert_forgotten(&home);
        }
    }
}
