//! Whose memory the hook reads: its project's and its host's own, and nobody else's.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::Home;
use crate::support::diaries::entries;
use crate::support::hook::{feed, notes};

/// The files that the hook says it uses, from the folder or else from the home folder.
fn scope(home: &Home, host: &str, folder: &str) -> Vec<String> {
    let said = home.explained(host, folder);
    let used = said.lines().filter(|line| line.ends_with(" searched"));
    let mut files = Vec::from_iter(used.map(|line| line.split("  ").next().unwrap().to_owned()));
    files.sort();
    files
}

fn with_files(files: &[&str], configuration: &str) -> Home {
    let home = Home::new();
    files.iter().for_each(|file| drop(home.write(file, "- A note.\n")));
    home.configure(configuration);
    home
}

const EVERYTHING: &str = "[[watch]]\npaths = [\"~/**/*.md\"]\n";

#[test]
fn a_repository_is_one_project_and_those_inside_it_are_others() {
    let files =
        ["shop/docs/log.md", "shop/api/progress.txt", "shop/web/progress.txt", "shop/lib/log.md", "shop2/log.md"];
    let home = with_files(&files, EVERYTHING);
    home.repository("shop");
    home.write("shop/lib/.git", "gitdir: ../.git/modules/lib\n");
    assert_eq!(scope(&home, "codex", "shop"), ["docs/log.md"]);
    assert_eq!(scope(&home, "codex", "shop/api"), ["progress.txt", "~/shop/docs/log.md"]);
    assert_eq!(scope(&home, "codex", "shop/lib"), ["log.md"]);
}

#[test]
fn a_folder_outside_git_takes_in_no_project_below_it() {
    let files = ["work/log.md", "work/.agent/log.md", "work/memory-bank/progress.md", "work/client/MEMORY.md"];
    let home = with_files(&files, EVERYTHING);
    assert_eq!(scope(&home, "codex", "work"), [".agent/log.md", "log.md", "memory-bank/progress.md"]);
    assert_eq!(scope(&home, "codex", "work/client"), ["MEMORY.md"]);
}

#[test]
fn common_folders_are_no_projects_even_in_git() {
    let files = [
        "log.md",
        "shop/MEMORY.md",
        "hive/agents/a/memory.md",
        ".openclaw/workspace/MEMORY.md",
        ".claude/projects/x/memory/MEMORY.md",
        "dots/.hermes/memories/USER.md",
        "dots/log.md",
    ];
    let home = with_files(&files, EVERYTHING);
    [".", ".claude", "dots"].iter().for_each(|folder| home.repository(folder));
    symlink("dots/.hermes", home.root.join(".hermes")).unwrap();
    assert_eq!(scope(&home, "claude-code", ""), ["log.md"]);
    assert_eq!(scope(&home, "claude-code", "shop"), ["MEMORY.md"]);
    assert_eq!(scope(&home, "claude-code", ".claude"), [""; 0]);
    assert_eq!(scope(&home, "claude-code", "dots"), ["log.md"]);
    home.remember("shop/MEMORY.md", "Ana");
    assert_eq!([home.recalled("claude-code", "/"), home.recalled("claude-code", "")], ["", ""]);
}

#[test]
fn what_anyone_could_have_put_in_a_public_folder_is_not_read() {
    let home = with_files(&["tmp/MEMORY.md", "tmp/mine/progress.txt"], "");
    home.repository("tmp");
    std::fs::set_permissions(home.root.join("tmp"), std::fs::Permissions::from_mode(0o1777)).unwrap();
    assert_eq!([scope(&home, "codex", "tmp"), scope(&home, "codex", "tmp/mine")].concat(), ["progress.txt"]);
}

#[test]
fn what_the_configuration_excludes_is_not_read() {
    let home = with_files(&["shop/MEMORY.md", "shop/log.md"], &format!("{EVERYTHING}exclude = [\"MEMORY.md\"]\n"));
    assert_eq!(scope(&home, "codex", "shop"), ["log.md"]);
    assert!(home.explained("codex", "shop").contains("MEMORY.md  not read: the configuration excludes it"));
}

#[test]
fn a_clone_reaches_nothing_through_links_or_pointers() {
    let home = with_files(&["clone/.env", "clone/docs/log.md"], "[[watch]]\nprojects = [\"~\"]\nfollow_links = true\n");
    home.repository("clone");
    home.remember("diary/MEMORY.md", "Ana");
    home.remember("diary/memory-bank/progress.md", "Ana");
    let pointer = home.read("diary/MEMORY.md").replace("MEMORY.archive.md", "../diary/MEMORY.archive.md");
    home.write("clone/DECISIONS.md", pointer + "- [Tanks](../diary/MEMORY.archive.md)\n- [Fish](fish.md)\n");
    for (link, target) in [
        ("MEMORY.md", "../diary/MEMORY.md"),
        ("DECISIONS.archive.md", "../diary/MEMORY.archive.md"),
        ("fish.md", "../diary/MEMORY.archive.md"),
        ("memory-bank", "../diary/memory-bank"),
        ("progress.txt", ".env"),
        ("LEARNINGS.md", "docs/log.md"),
    ] {
        symlink(target, home.root.join("clone").join(link)).unwrap();
    }
    assert_eq!(scope(&home, "codex", "clone"), ["DECISIONS.md", "LEARNINGS.md"]);
    assert_eq!(home.recalled("codex", "clone"), "");
    assert!(
        home.explained("codex", "clone").contains("MEMORY.md  not read: a link or a setting leads out of the project")
    );

    home.configure("[[watch]]\npaths = [\"~/clone/MEMORY.md\"]\nfollow_links = true\n");
    assert!(home.recalled("codex", "clone").contains("Ana"));
}

#[test]
fn a_clone_cannot_name_another_projects_memory_as_the_hosts() {
    let home = Home::new();
    home.remember("diary/MEMORY.md", "Ana");
    home.write("repo/.claude/settings.local.json", json!({ "autoMemoryDirectory": "~/diary" }).to_string());
    assert_eq!(home.recalled("claude-code", "repo"), "");
    home.git("init -q");
    assert!(home.recalled("claude-code", "repo").contains("Ana"), "the user's own setting counts");
    home.git("add --force .claude");
    assert_eq!(home.recalled("claude-code", "repo"), "");
}

#[test]
fn worktrees_and_subfolders_share_the_hosts_memory() {
    let home = with_files(&["repo/src/a.rs"], "");
    home.git("init -q");
    home.git("-c user.name=a -c user.email=a@example.com commit -q --allow-empty -m first");
    home.git("worktree add -q ../branch");
    home.write("unpacked/.git", "gitdir: ../repo/.git/worktrees/branch\n");
    home.remember(&home.claude_memory("repo"), "Ana");
    let knows = |folder| home.recalled("claude-code", folder).contains("Ana");
    assert_eq!(["repo", "repo/src", "branch", "unpacked"].map(knows), [true, true, true, false]);
}

#[test]
fn each_host_is_given_its_own_memory_alone() {
    let home = Home::new();
    home.repository("shop");
    home.remember(".claude/projects/named/memory/MEMORY.md", "Ana");
    home.remember(".gemini/tmp/shop/memory/MEMORY.md", "Bo");
    let given = |host, transcript: &str| {
        let ran = home.hook(host, "UserPromptSubmit", "shop", json!({ "transcript_path": home.root.join(transcript) }));
        ["Ana", "Bo"].map(|owner| notes(&ran).contains(&format!("by {owner}")))
    };
    assert_eq!(given("claude-code", ".claude/projects/named/1.jsonl"), [true, false]);
    assert_eq!(given("gemini", ".gemini/tmp/shop/chats/1.jsonl"), [false, true]);
    home.remember(&home.claude_memory("shop"), "Ana");
    for host in ["codex", "claude-code"] {
        assert_eq!(given(host, ".codex/sessions/1.jsonl"), [false, false]);
    }

    let long = entries(0..250);
    home.write("download/memory/MEMORY.md", &long);
    home.hook("claude-code", "SessionStart", "shop", json!({ "transcript_path": home.root.join("download/1.jsonl") }));
    assert_eq!(home.read("download/memory/MEMORY.md"), long);
}

#[test]
fn memory_that_the_user_has_turned_off_in_its_host_stays_out() {
    let home = Home::new();
    home.repository("shop");
    let memory = home.remember(&home.claude_memory("shop"), "Ana");
    let event = home.event("UserPromptSubmit", "shop", json!({ "transcript_path": memory.join("../../1.jsonl") }));
    let knows = |value| {
        let mut command = home.command(&["hook", "claude-code"]);
        notes(&feed(command.env("CLAUDE_CODE_DISABLE_AUTO_MEMORY", value), &event)).contains("Ana")
    };
    assert_eq!(["", "1", "0"].map(knows), [true, false, true]);
    home.write("shop/.claude/settings.json", json!({ "autoMemoryEnabled": false }).to_string());
    assert_eq!(["", "1", "0"].map(knows), [false, false, true]);
    assert!(home.explained("claude-code", "shop").contains("not read: its host has memory off"));
}

#[test]
fn a_change_of_folder_does_not_change_the_project() {
    let home = with_files(&["shop/src/a.rs"], "");
    home.remember("shop/MEMORY.md", "Ana");
    home.remember("diary/MEMORY.md", "Bo");
    let given = |host, folder| {
        let mut command = home.command(&["hook", host]);
        command.env("CLAUDE_PROJECT_DIR", home.root.join("shop"));
        let notes = notes(&feed(&mut command, home.event("UserPromptSubmit", folder, Value::Null)));
        ["Ana", "Bo"].map(|owner| notes.contains(&format!("by {owner}")))
    };
    assert_eq!(["shop/src", "diary"].map(|folder| given("claude-code", folder)), [[true, false]; 2]);
    assert_eq!(given("codex", "diary"), [false, true], "another host may have inherited the variable");
}
