//! Automatic passes stay out of git's way, and a repository's settings run nothing.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

use crate::support::daemon::{Daemon, fits};
use crate::support::diaries::{diary, entries, entry};
use crate::support::git::{ARCHIVE, FILE};
use crate::support::{Home, detail, wait_until};

const AUTOMATIC: [&str; 3] = ["condense", FILE, "--if-needed"];

/// Lets the file system's coarse clock move on, as it does between a person's commands.
fn pause() {
    std::thread::sleep(Duration::from_millis(25));
}

/// Two branches, `side` and `main`, that disagree about another file.
fn with_rival_branches(options: &str) -> Home {
    let home = Home::with_repository(&diary(5), options);
    for branch in ["-b side", "main"] {
        home.git(&format!("checkout {branch}"));
        home.write("repo/code", branch);
        home.commit();
    }
    home
}

#[track_caller]
fn assert_waits(home: &Home, file: &str, until: &str) {
    let before = home.read(file);
    let report = home.expect("waiting-for-git", &["condense", file, "--if-needed"]);
    assert!(report["exit"] == 3 && detail(&report).contains(until) && home.read(file) == before, "{report}");
    let status = home.one(&["status", file]);
    assert_eq!((&status["backoff"]["reason"], &status["backoff"]["until"]), (&"waiting-for-git".into(), &until.into()));
    assert!(home.run(&["status", file]).out.contains(detail(&report)));
}

#[test]
fn an_unfinished_operation_holds_automatic_passes_back_until_it_ends() {
    for (start, end) in [
        ("rebase side", "rebase --quit"),
        ("rebase --apply side", "rebase --quit"),
        ("merge side", "merge --quit"),
        ("cherry-pick side", "cherry-pick --quit"),
        ("bisect start", "bisect reset"),
    ] {
        let home = with_rival_branches("");
        home.try_git(start);
        home.append(FILE, &entries(5..100));
        let until = format!("the {} ends", start.split(' ').next().unwrap());
        (0..3).for_each(|_| assert_waits(&home, FILE, &until));
        assert_eq!(home.rows(&["log"]).len(), 1, "{start}");
        home.git(end);
        home.expect("condensed", &AUTOMATIC);
    }
}

#[test]
fn each_worktree_waits_for_its_own_operation_and_a_manual_pass_for_none() {
    let home = with_rival_branches("");
    home.git("worktree add ../tree side");
    home.try_git("-C ../tree rebase main");
    [FILE, "tree/memory.md"].iter().for_each(|file| home.append(file, &entries(5..100)));
    assert_waits(&home, "tree/memory.md", "the rebase ends");
    home.expect("condensed", &AUTOMATIC);
    home.expect("condensed", &["condense", "tree/memory.md"]);
}

#[test]
fn a_file_that_git_ignores_waits_for_nothing() {
    let home = with_rival_branches("");
    home.write("repo/.git/info/exclude", "notes.md\n");
    home.write("repo/notes.md", diary(300));
    home.try_git("rebase side");
    home.expect("condensed", &["condense", "repo/notes.md", "--if-needed"]);
}

#[test]
fn what_git_put_there_waits_for_a_write_and_what_an_agent_commits_at_once_does_not() {
    for commands in [
        &["checkout short", "checkout main"][..],
        &["checkout short", "checkout main", "add -A", "commit --allow-empty -m other"],
        &["checkout short", "gc", "checkout main"],
        &["checkout short", "checkout main -- memory.md"],
        &["checkout short", "reset --hard main"],
        &["reset short", "stash", "stash pop"],
        &["config core.autocrlf true", "checkout short", "checkout main"],
    ] {
        let home = Home::with_repository(&diary(5), "");
        home.git("branch short");
        home.append(FILE, &entries(5..100));
        home.commit();
        for command in commands {
            pause();
            home.git(command);
        }
        assert_waits(&home, FILE, "it is next written to");
        home.append(FILE, &entry(100));
        home.commit();
        home.expect("condensed", &AUTOMATIC);
    }
}

#[test]
fn a_pass_that_was_stashed_is_not_made_again_and_a_worktree_is_a_checkout() {
    let home = Home::with_repository(&diary(100), "--object-format=sha256");
    home.expect("condensed", &AUTOMATIC);
    pause();
    home.git("stash --include-untracked");
    assert_waits(&home, FILE, "it is next written to");
    home.git("worktree add ../tree");
    assert_waits(&home, "tree/memory.md", "it is next written to");
}

#[test]
fn what_an_agent_commits_is_condensed_after_a_rebase_has_replayed_it() {
    let home = with_rival_branches("");
    home.git("reset --hard HEAD~");
    home.append(FILE, &entries(5..100));
    home.commit();
    pause();
    home.git("pull --rebase . side");
    home.expect("condensed", &AUTOMATIC);
}

#[test]
fn a_real_conflict_counts_even_inside_a_code_block() {
    let with = |command: &str| diary(100).replace("Change 7\n", &format!("Change 7\n```\n{command}\n```\n"));
    let home = Home::with_repository(&with("make"), "");
    for branch in ["-b side", "main"] {
        home.git(&format!("checkout {branch}"));
        home.write(FILE, with(branch));
        home.commit();
    }
    assert_eq!(home.try_git("merge side").exit, 1);
    home.expect("protected", &["condense", FILE]);
}

#[test]
fn the_daemon_comes_back_when_the_operation_ends() {
    let home = with_rival_branches("");
    home.try_git("merge side");
    home.append(FILE, &entries(5..100));
    let daemon = Daemon::start(&home);
    wait_until("it waits", || home.rows(&["log"]).iter().any(|pass| pass["outcome"] == "waiting-for-git"));
    home.git("merge --quit");
    wait_until("it is condensed", || fits(&home.root.join(FILE)));
    daemon.stop();
}

#[test]
fn nothing_that_a_repository_names_is_run() {
    let home = Home::with_repository(&diary(100), "");
    let trap = home.write("trap", format!("#!/bin/sh\ntouch '{}/sprung'\ncat\n", home.root.display()));
    fs::set_permissions(&trap, fs::Permissions::from_mode(0o755)).unwrap();
    for hook in ["post-index-change", "reference-transaction", "fsmonitor-watchman"] {
        fs::create_dir_all(home.root.join("repo/.git/hooks")).unwrap();
        fs::copy(&trap, home.root.join("repo/.git/hooks").join(hook)).unwrap();
    }
    home.write("repo/.git/info/attributes", "* filter=trap diff=trap\n");
    // A partial clone fetches any object that it is asked about and lacks.
    let settings = ["core.repositoryFormatVersion 1", "extensions.partialClone origin", "protocol.file.allow always"];
    let commands =
        ["core.fsmonitor", "core.pager", "filter.trap.clean", "diff.trap.textconv", "remote.origin.uploadpack"];
    settings.iter().for_each(|setting| drop(home.git(&format!("config {setting}"))));
    home.git(&format!("config remote.origin.url {}", home.root.display()));
    commands.iter().for_each(|key| drop(home.git(&format!("config {key} {}", trap.display()))));

    home.append(FILE, &entry(100));
    assert_eq!(home.one(&["status"])["over_budget"], true);
    assert!(detail(&home.expect("condensed", &AUTOMATIC)).contains("git add"), "git was asked");
    assert_eq!(home.run(&["git-setup", "repo"]).exit, 0);
    assert!(!home.root.join("sprung").exists());
    home.try_git("status");
    assert!(home.root.join("sprung").exists(), "the trap works");
}

#[test]
fn a_lock_on_the_index_is_waited_for_but_not_for_ever() {
    let home = Home::with_repository(&diary(100), "");
    let lock = home.write("repo/.git/index.lock", "");
    fs::File::open(lock).unwrap().set_modified(SystemTime::now() - Duration::from_secs(59)).unwrap();
    home.expect("condensed", &AUTOMATIC);
}

#[test]
fn no_pass_runs_over_a_conflict_in_the_file_or_its_archive() {
    let conflict = format!("<<<<<<< ours\n{}=======\n{}>>>>>>> theirs\n", entry(200), entry(201));
    let home = Home::with_repository(&diary(100), "");
    home.expect("condensed", &AUTOMATIC);
    home.append(FILE, &entries(100..200));
    for (file, outcome) in [(FILE, "protected"), (ARCHIVE, "waiting-for-git")] {
        let sound = home.read(file);
        home.append(file, &conflict);
        for arguments in [&AUTOMATIC[..], &["condense", FILE]] {
            assert!(detail(&home.expect(outcome, arguments)).contains("markers of a merge conflict"));
        }
        assert!(home.run(&["status"]).out.contains("markers of a merge conflict"));
        assert_eq!(home.read(file), sound.clone() + &conflict);
        home.write(file, sound);
    }
    home.append(FILE, &format!("## 2026-01-01 What a conflict looks like\n```\n{conflict}```\n"));
    home.expect("condensed", &AUTOMATIC);
}

#[test]
fn an_archive_that_a_commit_would_leave_behind_is_pointed_out() {
    let home = Home::with_repository(&diary(100), "");
    assert!(detail(&home.expect("condensed", &AUTOMATIC)).contains("does not track its archive"));
    home.write("repo/.gitignore", "*.archive.md\n");
    assert!(home.run(&["status"]).out.contains("ignores its archive"));
    assert!(home.run(&["git-setup", "repo"]).err.contains("ignores its archive"));
    home.git("add --force .");
    assert_eq!(home.one(&["status"])["archive_warnings"], serde_json::json!([]));
    home.write("repo/untracked.md", diary(300));
    assert!(!detail(&home.expect("condensed", &["condense", "repo/untracked.md"])).contains("git"));
}
