//! `git-setup`, and merging branches that were each condensed.

use std::io::Write;
use std::process::Stdio;

use crate::support::diaries::{diary, entry, head, lesson, stamp};
use crate::support::git::{ARCHIVE, FILE};
use crate::support::{Home, Ran};

/// Most of its lines are those of every other entry.
fn from_a_template(number: usize) -> String {
    let steps = "- Read the ticket.\n- Made a branch.\n- Ran the suite.\n- Asked for a review.\n";
    format!(
        "## {} Ticket {number}\n\n{steps}\n### Lesson\n\n- {}\n\n### Afterwards\n\n{steps}\n",
        stamp(number),
        lesson(number)
    )
}

/// Merges twice over, and checks that after a pass each entry is whole and there is one summary.
fn merge_condensed_branches(home: &Home, entry: fn(usize) -> String, does_git_tear: bool) {
    let mut written: Vec<usize> = (0..30).collect();
    home.git("branch side");
    for round in [1, 2] {
        for (branch, first) in [("side", 200 * round), ("main", 200 * round + 100)] {
            home.git(&format!("checkout {branch}"));
            home.append(FILE, &(first..first + 40).map(entry).collect::<String>());
            home.expect("condensed", &["condense", FILE]);
            home.commit();
            written.extend(first..first + 40);
        }
        home.git("merge side -m merge");
        assert!(home.read(FILE).matches("<!-- memcondense:1 -->").count() > 1);
        let merged = home.read(FILE) + &home.read(ARCHIVE);
        assert_eq!(written.iter().any(|&number| !merged.contains(entry(number).trim_end())), does_git_tear);
        home.expect("condensed", &["condense", FILE]);
        home.commit();

        let (file, archive) = (home.read(FILE), home.read(ARCHIVE));
        assert!(file.matches('🗜').count() == 1 && file.matches("<!-- memcondense:").count() == 1, "{file}");
        assert!(file.starts_with(&head(150)) && file.len() <= 8000, "{file}");
        assert_eq!(archive.matches("# Archive of").count(), 1);
        for entry in written.iter().map(|&number| entry(number)) {
            assert!([&file, &archive].iter().any(|text| text.contains(entry.trim_end())), "torn: {entry}\n{file}");
        }
    }
}

#[test]
fn the_driver_keeps_entries_whole_however_alike_they_are() {
    for entry in [entry, from_a_template] {
        let home = Home::with_repository(&(head(150) + &(0..30).map(entry).collect::<String>()), "");
        home.write("repo/.gitattributes", "memory.md merge=union");
        assert_eq!(home.run(&["git-setup", "repo"]).exit, 0);
        home.commit();
        merge_condensed_branches(&home, entry, false);
    }
}

#[test]
fn a_clone_that_was_not_set_up_merges_by_union_and_the_next_pass_archives_torn_entries_whole() {
    let home = Home::with_repository(&(head(150) + &(0..30).map(from_a_template).collect::<String>()), "");
    home.run(&["git-setup", "repo"]);
    home.commit();
    std::fs::rename(home.root.join("repo"), home.root.join("origin")).unwrap();
    assert!(home.program("git").args(["clone", "-q", "origin", "repo"]).status().unwrap().success());
    assert_eq!(home.git("check-attr merge memory.md"), "memory.md: merge: union\n");
    merge_condensed_branches(&home, from_a_template, true);
}

#[test]
fn a_union_merge_does_not_share_the_last_line_of_two_batches() {
    let closed = |number| entry(number) + "- Pushed.\n\n";
    let home = Home::with_repository(&head(150), "");
    home.write("repo/.gitattributes", "*.md merge=union\n");
    home.commit();
    let archives = [("-b side", 100), ("main", 200)].map(|(branch, first)| {
        home.git(&format!("checkout {branch}"));
        home.append(FILE, &(first..first + 60).map(closed).collect::<String>());
        home.expect("condensed", &["condense", FILE]);
        home.commit();
        home.read(ARCHIVE)
    });
    home.git("merge side -m merge");
    for archive in archives {
        assert!(home.read(ARCHIVE).contains(&archive[archive.find("## 2025").unwrap()..]));
    }
}

#[test]
fn a_driver_that_has_gone_leaves_the_merge_to_union() {
    let home = Home::with_repository(&diary(30), "");
    home.run(&["git-setup", "repo"]);
    home.commit();
    home.write("repo/.git/config", home.read("repo/.git/config").replace("memcondense'", "gone'"));
    assert!(home.git("config merge.memcondense.driver").contains("/gone'"));
    merge_condensed_branches(&home, entry, false);
}

#[test]
fn it_covers_memory_files_of_any_name_and_nothing_else_and_only_once() {
    let home = Home::with_repository(&diary(5), "");
    let (odd, squad) = ("notes/a \"b\" [é]*.md", ".squad/agents/one/history.md");
    for name in [odd, squad, "CLAUDE.md", "README.md", "notes/a \"b\" éx.md", "progress.txt"] {
        home.write(format!("repo/{name}"), diary(300));
    }
    home.expect("condensed", &["condense", &format!("repo/{odd}")]);
    home.write("repo/.gitattributes", "*.png binary\r\nprogress.txt merge=ours\r\n");
    home.commit();
    assert_eq!(home.one(&["git-setup", "repo", "--dry-run"])["added"].as_array().unwrap().len(), 2);
    assert_eq!(home.git("status --short"), "");

    assert!(home.run(&["git-setup", "repo"]).err.contains("progress.txt: its attributes say merge=ours"));
    let merged_by = |name: &str| {
        let said = Ran::from(home.program("git").args(["-C", "repo", "check-attr", "merge", name]).output().unwrap());
        said.out.trim_end().rsplit(' ').next().unwrap().to_owned()
    };
    assert_eq!([odd, squad, "memory.md", "x/y.archive.md"].map(merged_by), ["memcondense"; 4]);
    assert_eq!(["CLAUDE.md", "README.md", "notes/a \"b\" éx.md", "x/memory.md"].map(merged_by), ["unspecified"; 4]);
    let attributes = home.read("repo/.gitattributes");
    assert!(attributes.starts_with("*.png binary\r\n") && attributes.ends_with("merge=union\r\n"), "{attributes}");
    assert!(home.run(&["git-setup", "repo"]).out.contains("set up already"));
    assert_eq!(home.read("repo/.gitattributes"), attributes);

    let outside = home.run(&["git-setup"]);
    assert!(outside.exit == 1 && outside.err.contains("not a folder of a git repository"), "{outside:?}");
}

#[test]
fn init_offers_it_and_changes_a_repository_only_on_a_yes_to_that_question() {
    let home = Home::with_repository(&diary(5), "");
    home.install("git", &format!("PATH='{}' exec git \"$@\"", std::env::var("PATH").unwrap()));
    assert!(home.run(&["init", "--no-service", "--yes"]).out.contains("memcondense git-setup"));
    assert_eq!(home.git("status --short"), "");
    let mut init =
        home.command(&["init", "--no-service"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    init.stdin.take().unwrap().write_all(b"y\n").unwrap();
    assert!(init.wait_with_output().unwrap().status.success());
    assert!(home.read("repo/.gitattributes").contains("/memory.md merge=union\n"));
    assert!(!home.run(&["init", "--no-service", "--yes"]).out.contains("git-setup"));
}
