//! What the daemon notices, and what it leaves alone.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use rustix::process::Signal;

use crate::support::daemon::{Daemon, fits, settings};
use crate::support::diaries::{diary, entries, entry, head};
use crate::support::model::{Answer, MockModel, Wire};
use crate::support::{BINARY, Home, detail, wait_until};

fn home_with(daemon: &str, watch: &str) -> Home {
    let home = Home::new();
    home.configure(&settings(daemon, watch));
    home
}

fn oversized(home: &Home, agent: &str) -> PathBuf {
    home.write(format!("agents/{agent}/memory.md"), diary(100))
}

#[track_caller]
fn shrinks(path: &Path) {
    wait_until(&format!("{} fits", path.display()), || fits(path));
}

/// Returns once the daemon has dealt with what happened before.
fn catch_up(home: &Home) {
    for _ in 0..2 {
        shrinks(&oversized(home, "marker"));
    }
}

fn outcomes(home: &Home, agent: &str) -> Vec<String> {
    let rows = home.rows(&["log", "--file", &format!("agents/{agent}/memory.md")]);
    rows.iter().map(|row| row["outcome"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_way_of_writing_is_seen() {
    let home = home_with("", "");
    let (early, growing) = (oversized(&home, "early"), home.write("agents/growing/memory.md", diary(5)));
    let daemon = Daemon::start(&home);
    shrinks(&early);
    home.append(&growing, &entries(5..100));
    shrinks(&growing);
    home.assert_nothing_lost(&diary(100), &growing);
    for size in [110, 120] {
        fs::rename(home.write("editor.tmp", diary(size)), &early).unwrap();
        shrinks(&early);
    }
    fs::remove_file(&early).unwrap();
    catch_up(&home);
    shrinks(&oversized(&home, "early"));
    let said = daemon.stop();
    assert!(said.contains(&format!("condensed {} from ", growing.display())) && !said.contains("ERROR"), "{said}");
}

#[test]
fn folders_may_come_go_and_come_back() {
    let home = Home::new();
    home.configure(&settings("", "").replace("~/agents", "~/not/yet/agents"));
    let _daemon = Daemon::start(&home);
    let name = "not/yet/agents/a/memory.md";
    // A file fits before its pass has ended, and that pass writes the archive again if it goes before the file does.
    let remove = |folder| {
        wait_until("the folder is gone", || match fs::remove_dir_all(home.root.join(folder)) {
            Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => false,
            removed => removed.map(|()| true).unwrap(),
        })
    };
    for round in 0..12 {
        let file = home.write(name, diary(100));
        shrinks(&file);
        home.append(name, &entries(100..200));
        shrinks(&file);
        match round % 3 {
            0 => remove("not/yet/agents/a"),
            1 => fs::rename(home.root.join("not/yet/agents"), home.root.join(format!("aside-{round}"))).unwrap(),
            _ => remove("not"),
        }
    }
}

#[test]
fn a_link_is_watched_at_its_target_and_stays_a_link() {
    let home = home_with("", "follow_links = true");
    let (target, link) = (home.root.join("dotfiles/memory.md"), home.root.join("agents/a/memory.md"));
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    symlink(&target, &link).unwrap();
    let _daemon = Daemon::start(&home);
    shrinks(&home.write(&target, diary(100)));
    home.append(&target, &entries(100..200));
    shrinks(&target);

    let other = home.write("elsewhere/notes.md", diary(100));
    fs::remove_file(&link).unwrap();
    symlink(&other, &link).unwrap();
    shrinks(&other);
    assert!(link.is_symlink());
}

#[test]
fn a_link_put_in_a_watched_files_place_is_not_followed_out() {
    let home = home_with("", "");
    let (file, outside) = (home.write("agents/a/memory.md", diary(1)), home.write("private.md", diary(100)));
    let daemon = Daemon::start(&home);
    symlink(&outside, home.root.join("link")).unwrap();
    fs::rename(home.root.join("link"), file).unwrap();
    wait_until("it says why", || daemon.said().contains("follow_links"));
    catch_up(&home);
    assert_eq!(home.read(outside), diary(100));
    assert_eq!(daemon.stop().matches("follow_links").count(), 1);
}

#[test]
fn reads_its_own_writes_and_archives_start_no_pass() {
    let home = Home::new();
    home.configure(&settings("", "").replace("memory.md", "*.md"));
    // It stays over its budget, so any further look at it would be logged as `backing-off`.
    let file = home.write("agents/a/memory.md", head(9000) + &entries(0..200));
    let daemon = Daemon::start(&home);
    wait_until("the first pass", || !outcomes(&home, "a").is_empty());
    for _ in 0..5 {
        home.read(&file);
    }
    catch_up(&home);
    assert_eq!(outcomes(&home, "a"), ["condensed"]);
    assert!(!daemon.stop().contains("archive.md"));
}

#[test]
fn the_sweep_finds_a_write_that_sent_no_event() {
    let home = home_with("sweep = \"100ms\"", "");
    let file = home.write("agents/a/memory.md", diary(5));
    fs::hard_link(&file, home.root.join("second-name")).unwrap();
    let _daemon = Daemon::start(&home);
    catch_up(&home);
    home.append("second-name", &entries(5..100));
    shrinks(&file);
}

#[test]
fn polling_stands_in_for_events() {
    let home = home_with("events = false\npoll = \"50ms\"", "");
    let daemon = Daemon::start(&home);
    let file = oversized(&home, "a");
    shrinks(&file);
    home.append(&file, &entries(100..200));
    shrinks(&file);
    assert_eq!(daemon.stop().matches("polling every 50ms").count(), 1);
}

#[test]
fn a_write_that_the_kernels_full_queue_dropped_is_found() {
    let home = home_with("", "");
    let file = home.write("agents/a/memory.md", diary(5));
    let noise = ["agents/a/one.log", "agents/a/two.log"].map(|name| home.write(name, ""));
    let daemon = Daemon::start(&home);
    catch_up(&home);
    daemon.signal(Signal::STOP);
    let limit = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse::<usize>().unwrap();
    for number in 0..limit.min(100_000) + 1000 {
        home.append(&noise[number % 2], "x");
    }
    home.append(&file, &entries(5..100));
    daemon.signal(Signal::CONT);
    shrinks(&file);
}

#[test]
fn a_writer_that_never_pauses_gets_a_pass_after_the_longest_wait() {
    let home = Home::new();
    home.configure(&settings("max_wait = \"200ms\"", "").replace("\"50ms\"", "\"1h\""));
    let file = home.write("agents/a/memory.md", diary(40));
    let _daemon = Daemon::start(&home);
    let mut count = 40;
    wait_until("a pass", || {
        home.append(&file, &entry(count));
        count += 1;
        outcomes(&home, "a").contains(&"condensed".to_owned())
    });
    home.assert_nothing_lost(&diary(count), file);
}

#[test]
fn a_busy_file_names_its_holder_and_is_tried_again_unprompted() {
    let home = home_with("", "");
    let file = oversized(&home, "a");
    let held = fs::File::open(&file).unwrap();
    let _daemon = Daemon::start(&home);
    wait_until("it is busy", || !outcomes(&home, "a").is_empty());
    let first = &home.rows(&["log", "--skipped"])[0];
    assert!(first["outcome"] == "busy" && detail(first).contains(&format!("(pid {})", std::process::id())), "{first}");
    drop(held);
    shrinks(&file);
}

#[test]
fn a_backoff_outlives_a_restart_logs_once_and_ends_with_a_new_budget() {
    let home = home_with("", "");
    let file = home.write("agents/a/memory.md", head(90_000) + &entries(0..14));
    for round in 0..3 {
        let daemon = Daemon::start(&home);
        catch_up(&home);
        home.append(&file, &entry(14 + round));
        catch_up(&home);
        daemon.stop();
    }
    assert_eq!(outcomes(&home, "a"), ["no-room", "backing-off"]);
    let mut daemon = Daemon::start(&home);
    home.configure(&settings("", "").replace("8000", "9000"));
    daemon.reload();
    wait_until("it is tried again", || outcomes(&home, "a").len() == 3);
    assert_eq!(outcomes(&home, "a")[2], "no-room");
}

#[test]
fn a_slow_model_holds_up_neither_other_files_nor_a_stop() {
    let model = MockModel::start(Wire::OpenAi, |call| match call.entries().contains("Change 1000") {
        true => Answer::Silence,
        false => call.faithful(),
    });
    let home = Home::new();
    let plain = "[[watch]]\npaths = [\"~/plain.md\"]\nbudget = 8000\n";
    home.configure(&(settings("parallel = 2", "engine = \"mock\"") + plain + &model.table()));
    home.write("agents/stuck/memory.md", entries(1000..1050));
    let daemon = Daemon::start(&home);
    wait_until("the model is asked", || model.calls().len() == 1);
    shrinks(&home.write("agents/quick/memory.md", diary(50)));

    let asked = model.calls().len();
    home.write("agents/stuck-too/memory.md", entries(1000..1050));
    wait_until("its lane is full", || model.calls().len() > asked);
    shrinks(&home.write("plain.md", diary(100)));
    daemon.stop();
    assert_eq!(home.read("agents/stuck/memory.md"), entries(1000..1050));
    assert!(home.rows(&["log", "--skipped"]).is_empty(), "a stop is not the engine's failure");
    assert!(home.rows(&["status"]).iter().all(|row| row["backoff"].is_null()));
}

#[test]
fn bad_files_hold_up_no_other() {
    let home = home_with("parallel = 1", "");
    home.write("agents/binary/memory.md", b"\0\x01\0\0".repeat(5000));
    fs::create_dir_all(home.root.join("agents/folder/memory.md")).unwrap();
    fs::create_dir_all(home.root.join("agents/pipe")).unwrap();
    assert!(home.program("mkfifo").arg("agents/pipe/memory.md").status().unwrap().success());
    let cursed = oversized(&home, "cursed");
    let daemon = Daemon::start_as(&home, home.command(&["daemon"]).env("MEMCONDENSE_PANIC_ON", &cursed));
    catch_up(&home);
    assert_eq!([outcomes(&home, "binary"), outcomes(&home, "pipe")], [["unreadable"]; 2]);
    let bugs = daemon.stop().matches("a bug ended the pass").count();
    assert_eq!(bugs, usize::from(cfg!(debug_assertions)));
}

#[cfg(debug_assertions)]
#[test]
fn a_commit_that_a_crash_cut_short_is_settled_on_the_next_start() {
    let home = home_with("", "");
    let file = oversized(&home, "a");
    home.command(&["condense", "agents/a/memory.md"]).env("MEMCONDENSE_CRASH_AT", "released").output().unwrap();
    let has_journal = || {
        let mut records = fs::read_dir(home.state_folder().join("files")).unwrap();
        records.any(|record| record.unwrap().path().extension().unwrap() == "journal")
    };
    assert!(fits(&file) && has_journal());
    let _daemon = Daemon::start(&home);
    wait_until("the journal is retired", || !has_journal());
    home.assert_nothing_lost(&diary(100), file);
}

#[test]
fn an_undo_beside_the_daemon_is_not_redone() {
    let home = home_with("", "");
    let file = oversized(&home, "a");
    let _daemon = Daemon::start(&home);
    wait_until("the pass is logged", || outcomes(&home, "a") == ["condensed"]);
    home.expect("undone", &["undo", "agents/a/memory.md"]);
    catch_up(&home);
    assert_eq!(home.read(file), diary(100));
}

#[test]
fn a_file_that_is_mounted_on_its_own_is_polled() {
    let home = home_with("poll = \"100ms\"", "");
    let source = home.write("elsewhere/notes.md", diary(5));
    home.write("agents/boxed/memory.md", "");
    // The mount is private, and ends with the process.
    let with_mount = |command: &[&str]| {
        let script = "mount --bind elsewhere/notes.md agents/boxed/memory.md && exec \"$@\"";
        let mut unshare = home.program("unshare");
        unshare.args(["--map-root-user", "--mount", "sh", "-c", script, "sh"]).args(command);
        unshare
    };
    if !with_mount(&["true"]).output().is_ok_and(|ran| ran.status.success()) {
        // Unlike `eprintln!`, this is not captured.
        return writeln!(io::stderr(), "skipped: a bind mount needs `unshare` and user namespaces").unwrap();
    }
    let daemon = Daemon::start_as(&home, &mut with_mount(&[BINARY, "daemon"]));
    catch_up(&home);
    home.append(&source, &entries(5..100));
    shrinks(&source);
    home.assert_nothing_lost_in(&diary(100), &source, "agents/boxed/memory.archive.md");
    assert!(daemon.stop().contains("memory.md is mounted on its own"));
}
