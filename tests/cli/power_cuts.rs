//! Power cuts, on a model of the disk that knows only what the real binary synced.
//!
//! The binary is killed at each of its steps in turn, which shows every version of every file, and names each sync. After a
//! cut, each block of a file may be from any version since that file's last sync, and so may its size. A folder may list
//! what it did at any time since its own last sync.
#![cfg(debug_assertions)]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};

use fastrand::Rng;

use crate::commit::{CONDENSE, UNDO, records, with_diary};
use crate::support::Home;
use crate::support::diaries::{diary, entry, lesson};

const BLOCK: usize = 1024;
const STATES_AT_EACH_STEP: usize = 8;

/// The files that a commit writes, by path.
type Files = BTreeMap<PathBuf, Vec<u8>>;

struct Step {
    name: String,
    files: Files,
}

fn folders(home: &Home) -> [PathBuf; 2] {
    [home.root.clone(), home.state_folder().join("files")]
}

fn files_of(home: &Home) -> Files {
    let listed = folders(home).into_iter().flat_map(fs::read_dir).flatten().map(|entry| entry.unwrap().path());
    listed.filter(|path| path.is_file()).map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

fn put(home: &Home, files: &Files) {
    files_of(home).keys().for_each(|path| fs::remove_file(path).unwrap());
    files.iter().for_each(|(path, content)| drop(home.write(path, content)));
    let _ = fs::remove_file(home.state_folder().join("state.db"));
}

/// `on_disk` is what had been synced before the command began.
fn steps_of(home: &Home, on_disk: Files, arguments: &[&str]) -> Vec<Step> {
    let start = files_of(home);
    let mut steps = vec![
        Step { name: "on disk".to_owned(), files: on_disk },
        Step { name: "begun".to_owned(), files: start.clone() },
    ];
    loop {
        put(home, &start);
        let ran = home.command(arguments).env("MEMCONDENSE_CRASH_AT", (steps.len() - 2).to_string()).output().unwrap();
        let name = String::from_utf8_lossy(&ran.stderr).lines().last().unwrap_or_default().to_owned();
        steps.push(Step { name, files: files_of(home) });
        if ran.status.signal().is_none() {
            assert!(ran.status.success(), "{ran:?}");
            return steps;
        }
    }
}

/// The steps from the last sync of this file or folder.
fn unsynced<'a>(steps: &'a [Step], path: &Path) -> &'a [Step] {
    &steps[steps.iter().rposition(|step| step.name == format!("sync {}", path.display())).unwrap_or(0)..]
}

fn torn(versions: &[&[u8]], random: &mut Rng) -> Vec<u8> {
    let mut content = vec![0; random.choice(versions).unwrap().len()];
    for (number, block) in content.chunks_mut(BLOCK).enumerate() {
        let written = random.choice(versions).unwrap().get(number * BLOCK..).unwrap_or_default();
        block.iter_mut().zip(written).for_each(|(byte, written)| *byte = *written);
    }
    content
}

fn after_a_cut(home: &Home, steps: &[Step], random: &mut Rng) -> Files {
    let mut files = Files::new();
    for folder in folders(home) {
        let listing = &random.choice(unsynced(steps, &folder)).unwrap().files;
        for (path, content) in listing.iter().filter(|(path, _)| path.parent() == Some(&folder)) {
            let content = if folder == home.root {
                let versions =
                    unsynced(steps, path).iter().map(|step| step.files.get(path).map_or(&[][..], Vec::as_slice));
                torn(&versions.collect::<Vec<_>>(), random)
            } else {
                // A record is written once, under another name.
                let is_whole = |step: &Step| {
                    step.name.ends_with(".unfinished") && step.files.values().any(|found| found == content)
                };
                let is_old = steps[0].files.values().any(|found| found == content);
                if is_old || steps.iter().any(is_whole) { content.clone() } else { torn(&[content, &[]], random) }
            };
            files.insert(path.clone(), content);
        }
    }
    files
}

/// After any cut, and an append by an agent that starts first, the file must be a whole version with that append.
fn cut_everywhere(
    home: &Home,
    name: &str,
    on_disk: Files,
    arguments: &[&str],
    versions: &[String],
    check: impl Fn(&str),
) {
    let (steps, path, mut random) = (steps_of(home, on_disk, arguments), home.root.join(name), Rng::with_seed(10));
    let position = |name: &str| steps.iter().rposition(|step| step.name == name).unwrap();
    let last_sync = position(&format!("sync {}", path.display()));
    assert!(position("leased") < last_sync && last_sync < position("released"), "the lease outlasts the last sync");
    let finished = String::from_utf8_lossy(&steps[steps.len() - 1].files[&path]).into_owned();

    for cut in position("begun")..steps.len() {
        for _ in 0..STATES_AT_EACH_STEP {
            let files = after_a_cut(home, &steps[..=cut], &mut random);
            put(home, &files);
            let late = if random.bool() { entry(999) } else { String::new() };
            home.append(name, &late);
            let ran = home.run(&["condense", name, "--budget", "1MiB", "--if-needed"]);
            let (now, step) = (home.read(name), &steps[cut].name);
            assert!(ran.exit == 0 && records(home, "kept").is_empty(), "after {step}: {ran:?}");
            let is_whole = versions.iter().chain([&finished]).any(|version| now == format!("{version}{late}"));
            // What its own writer never synced is not ours to mend, so long as we have not touched it.
            let is_as_found =
                steps[cut].files[&path] == steps[1].files[&path] && now.as_bytes().starts_with(&files[&path]);
            assert!(
                is_whole || is_as_found && !versions.is_empty() && steps[0].files[&path] != steps[1].files[&path],
                "after {step}: {now}"
            );
            assert!(cut + 1 < steps.len() || now.starts_with(&finished), "a pass that has reported is not lost");
            check(step);
        }
    }
}

fn with_state_folder(home: Home) -> Home {
    fs::create_dir_all(home.state_folder().join("files")).unwrap();
    home
}

#[test]
fn a_pass_survives_with_or_without_an_archive_and_whether_or_not_the_agent_synced() {
    for (has_archive, is_synced) in [(false, true), (true, false)] {
        let home = with_state_folder(with_diary(40));
        if has_archive {
            home.expect("condensed", &CONDENSE);
        }
        (40..60).for_each(|number| home.append("memory.md", &entry(number)));
        let synced = files_of(&home);
        (60..80).for_each(|number| home.append("memory.md", &entry(number)));
        let (on_disk, acknowledged) = if is_synced { (files_of(&home), 80) } else { (synced, 60) };
        cut_everywhere(&home, "memory.md", on_disk, &CONDENSE, &[home.read("memory.md")], |_| {
            home.assert_nothing_lost(&diary(acknowledged), "memory.md");
        });
    }
}

#[test]
fn an_undo_survives_and_so_does_its_reversal() {
    let home = with_diary(60);
    home.expect("condensed", &CONDENSE);
    for _ in 0..2 {
        let start = files_of(&home);
        cut_everywhere(&home, "memory.md", start.clone(), &UNDO, &[home.read("memory.md")], |_| {
            home.assert_nothing_lost(&diary(60), "memory.md");
        });
        put(&home, &start);
        home.expect("undone", &UNDO);
    }
}

#[test]
fn a_transcript_survives() {
    let home = with_state_folder(Home::new());
    let exchange = |number: usize| {
        let (id, function) = (number.to_string(), serde_json::json!({ "name": "read", "arguments": "{}" }));
        [
            serde_json::json!({ "role": "user", "content": lesson(number) }),
            serde_json::json!({ "role": "assistant", "tool_calls": [{ "id": id, "type": "function", "function": function }] }),
            serde_json::json!({ "role": "tool", "tool_call_id": id, "content": lesson(number).repeat(30) }),
        ]
    };
    home.write("chat.json", serde_json::to_string_pretty(&Vec::from_iter((0..8).flat_map(exchange))).unwrap() + "\n");
    let arguments = ["transcript", "chat.json", "--in-place", "--protect-tokens", "100", "--min-recovered", "1"];
    cut_everywhere(&home, "chat.json", files_of(&home), &arguments, &[home.read("chat.json")], |step| {
        assert!(home.read("chat.json").contains(&lesson(0)), "{step}");
    });
}

#[test]
fn a_recovery_survives_a_second_cut() {
    let home = with_diary(60);
    home.command(&CONDENSE).env("MEMCONDENSE_CRASH_AT", "written").output().unwrap();
    home.append("memory.md", &entry(60));
    let recover = ["condense", "memory.md", "--budget", "1MiB", "--if-needed"];
    cut_everywhere(&home, "memory.md", files_of(&home), &recover, &[], |_| {
        home.assert_nothing_lost(&diary(61), "memory.md");
    });
}

#[test]
fn a_block_that_was_cleared_before_the_new_size_came_is_mended_even_if_its_journal_was_set_aside() {
    for (name, late) in [("journal", String::new()), ("journal", entry(100)), ("1767225600000.kept", entry(100))] {
        let home = with_diary(100);
        home.expect("condensed", &CONDENSE);
        let snapshot = records(&home, "snapshot").remove(0);
        fs::rename(&snapshot, snapshot.with_extension(name)).unwrap();
        let whole = home.read("memory.md") + &late;
        let mut damaged = whole.clone().into_bytes();
        damaged.resize(damaged.len().next_multiple_of(4096), 0);
        damaged.extend(&diary(100).as_bytes()[damaged.len()..]);
        home.write("memory.md", damaged);
        home.run(&["condense", "memory.md", "--budget", "10000", "--if-needed"]);
        assert_eq!(home.read("memory.md"), whole, "{name}");
    }
}
