//! `status`, and through it which files the patterns find.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::Home;
use crate::support::diaries::{diary, entries, head};

const INDEX: &str = ".claude/projects/shop/memory/MEMORY.md";

fn watch(home: &Home, pattern: &str, more: &str) {
    home.configure(&format!("[[watch]]\npaths = [\"~/{pattern}\"]\n{more}\n"));
}

fn found(home: &Home) -> Vec<String> {
    let below_home = |row: &Value| row["path"].as_str().unwrap()[home.root.as_os_str().len() + 1..].to_owned();
    home.rows(&["status"]).iter().map(below_home).collect()
}

fn link_lines(numbers: std::ops::Range<usize>) -> String {
    numbers.map(|n| format!("- [Topic {n}](topic-{n}.md) — what was learnt\n")).collect()
}

#[test]
fn patterns_skip_archives_exclusions_and_folders_that_are_never_crawled() {
    let home = Home::new();
    let wanted = ["code/a/b/.jules/deep.md", "code/a/notes.md", "code/top.md"];
    let others = [".git/x.md", "node_modules/p/x.md", "target/x.md", "scratch/x.md", "notes.archive.md", "notes.txt"];
    for name in wanted.map(str::to_owned).into_iter().chain(others.map(|name| format!("code/a/{name}"))) {
        home.write(name, diary(1));
    }
    symlink(home.root.join("code"), home.root.join("code/a/loop")).unwrap();
    watch(&home, "code/**/*.md", "exclude = [\"scratch\"]");
    assert_eq!(found(&home), wanted);
    watch(&home, "code/*/target/*.md", "");
    assert_eq!(found(&home), ["code/a/target/x.md"], "a pattern that spells the folder out goes in");
}

#[test]
fn an_archive_with_a_name_of_its_own_is_not_a_watched_file() {
    let home = Home::new();
    home.write("notes/memory.md", diary(100));
    watch(&home, "notes/*.md", "budget = 8000\narchive = \"old.md\"");
    home.expect("condensed", &["condense", "notes/memory.md"]);
    assert!(home.root.join("notes/old.md").exists());
    assert_eq!(found(&home), ["notes/memory.md"]);
}

#[test]
fn links_out_of_the_watched_folders_need_leave() {
    let home = Home::new();
    let (inside, outside) = (home.write("agents/a/memory.md", diary(1)), home.write("far/memory.md", diary(1)));
    for (agent, target) in [("twin", &inside), ("away", &outside), ("broken", &home.root.join("gone"))] {
        std::fs::create_dir(home.root.join("agents").join(agent)).unwrap();
        symlink(target, home.root.join("agents").join(agent).join("memory.md")).unwrap();
    }
    symlink(home.root.join("far"), home.root.join("agents/folder")).unwrap();
    watch(&home, "agents/*/memory.md", "");
    assert_eq!(found(&home), ["agents/a/memory.md"]);
    let said = home.run(&["status"]).err;
    assert!(said.matches("follow_links").count() == 2 && said.contains("mend the link"), "{said}");
    watch(&home, "agents/*/memory.md", "follow_links = true");
    assert_eq!(found(&home), ["agents/a/memory.md", "far/memory.md"]);
}

#[test]
fn the_table_is_read_from_the_disk_and_writes_nothing() {
    let home = Home::new();
    assert!(home.run(&["status"]).out.contains("memcondense init"));
    home.write("memory.md", "x".repeat(4000));
    watch(&home, "memory.md", "budget = 8000");
    assert_eq!(home.one(&["status"])["over_budget"], false);
    home.append("memory.md", &"x".repeat(4001));
    let row = home.one(&["status"]);
    assert_eq!([&row["bytes"], &row["over_budget"], &row["backoff"]], [&json!(8001), &json!(true), &Value::Null]);
    assert!(!home.state_folder().exists());
}

#[test]
fn a_backoff_shows_with_its_end_until_that_comes() {
    let home = Home::new();
    home.write("memory.md", head(90_000) + &entries(0..14));
    watch(&home, "memory.md", "budget = 8000");
    home.expect("no-room", &["condense", "memory.md"]);
    let row = home.one(&["status"]);
    assert_eq!([&row["last_outcome"], &row["backoff"]["reason"]], ["no-room", "no-room"]);
    assert!(row["backoff"]["until"].as_str().unwrap().starts_with("it reaches"));
    assert!(home.run(&["status"]).out.contains("leaves no room"));
    watch(&home, "memory.md", "budget = 9000");
    assert_eq!(home.one(&["status"])["backoff"], Value::Null, "a new budget ends the wait");
}

#[test]
fn the_lines_of_an_index_that_its_host_drops_are_named() {
    let home = Home::new();
    home.write(INDEX, link_lines(1..231));
    watch(&home, INDEX, "max_lines = 500");
    let row = home.one(&["status"]);
    let unseen = row["host_cut"]["unseen"].as_array().unwrap();
    assert_eq!((unseen.len(), &unseen[0]["line"], &row["over_budget"]), (30, &json!(201), &json!(false)));
    let out = home.run(&["status"]).out;
    assert!(out.contains("does not see lines 201 to 230") && out.contains("and 25 more"), "{out}");
    assert!(home.run(&["status", INDEX]).out.contains("line 230: "));
}

#[test]
fn each_kind_of_cut_is_told() {
    let home = Home::new();
    let cut = |name: &str, text: String| {
        home.write(name, text);
        home.one(&["status", name])["host_cut"].clone()
    };
    let middle = cut(".openclaw/workspace/MEMORY.md", diary(150))["unseen"].to_string();
    assert!(middle.contains("Change 100") && !middle.contains("Change 10\"") && !middle.contains("Change 149"));
    assert!(cut(".hermes/memories/MEMORY.md", "note\n§\n".repeat(400))["detail"].to_string().contains("refuses"));
    assert_eq!(cut("plain.md", diary(400)), Value::Null, "a host that loads it whole");

    home.write("repo/.git/HEAD", "");
    assert_eq!(cut("repo/AGENTS.md", "é".repeat(16_000)), Value::Null);
    let nested = cut("repo/web/AGENTS.md", format!("# Web\n\n## Build\n{}\n\n## Release\nTag it.\n", "é".repeat(400)));
    assert_eq!(nested["unseen"], json!([{"line": 3, "title": "Build"}, {"line": 6, "title": "Release"}]));
}

#[test]
fn dead_links_and_unlinked_topics_are_reported_even_after_a_pass() {
    let home = Home::new();
    let beside = |name: &str, text: &str| home.write(INDEX.replace("MEMORY.md", name), text);
    for number in 0..230 {
        beside(&format!("topic-{number}.md"), "See [more](second%20hand.md#top).");
    }
    for name in ["second hand.md", "with space.md", "stray.md"] {
        beside(name, "");
    }
    let last = "- [Gone](gone.md) — x\n- [Site](https://example.org/a.md) — x\n- [Spaced](with space.md) — x\n";
    home.write(INDEX, link_lines(0..230) + last);
    home.expect("condensed", &["condense", INDEX]);
    let row = home.one(&["status", INDEX]);
    assert_eq!([&row["dead_links"], &row["unlinked"]], [&json!(["gone.md"]), &json!(["stray.md"])]);
}

#[test]
fn a_bad_file_is_a_row_and_its_name_stays_text() {
    let home = Home::new();
    home.write("notes/\x1b[2Jbinary.md", b"\0\0\0\x01\x02".repeat(50));
    watch(&home, "notes/*.md", "");
    assert!(home.one(&["status"])["unreadable"].is_string());
    assert!(!home.run(&["status"]).out.contains('\x1b'));
}
