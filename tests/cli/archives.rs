//! Archives get lost, renamed, linked and shared. Each file still has its own, and finds all that it has had.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

use crate::commit::{CONDENSE, UNDO, with_diary};
use crate::support::diaries::{diary, entries};
use crate::support::{Home, detail, is_root};

fn condense(home: &Home, file: &str) -> String {
    let report = home.expect("condensed", &["condense", file, "--budget", "4000"]);
    report["archive"].as_str().unwrap().strip_prefix(home.root.to_str().unwrap()).unwrap()[1..].to_owned()
}

fn finds(home: &Home, file: &str, number: usize) -> bool {
    let wanted = format!("- Opened pull request {number} and asked for a review of it.");
    home.rows(&["recall", file, &format!("pull request {number}")]).iter().any(|hit| hit["text"] == *wanted)
}

fn rename(home: &Home, from: &str, to: &str) {
    fs::rename(home.root.join(from), home.root.join(to)).unwrap();
}

#[test]
fn a_missing_archive_is_named_by_status_recall_and_the_next_pass() {
    let home = with_diary(100);
    let archive = home.root.join(condense(&home, "memory.md"));
    assert!(!home.run(&["status", "memory.md"]).out.contains("missing"));
    fs::remove_file(&archive).unwrap();
    let said = format!("archive {} is missing", archive.display());
    assert!(home.run(&["status", "memory.md"]).out.contains(&said));
    assert_eq!(home.one(&["status", "memory.md"])["missing_archives"][0], archive.to_str().unwrap());
    let recalled = home.run(&["recall", "memory.md", "flag"]);
    assert!(recalled.exit == 0 && recalled.err.contains(&said) && recalled.out.contains("flag"), "{recalled:?}");
    home.append("memory.md", &entries(100..200));
    assert!(detail(&home.expect("condensed", &CONDENSE)).contains("was missing, so this is a new one"));
}

#[test]
fn a_renamed_file_keeps_its_archive_even_from_a_new_file_of_its_old_name() {
    let home = with_diary(100);
    condense(&home, "memory.md");
    rename(&home, "memory.md", "old notes.md");
    home.write("memory.md", entries(500..600));
    assert_ne!(condense(&home, "memory.md"), "memory.archive.md");
    home.append("old notes.md", &entries(100..200));
    assert_eq!(condense(&home, "old notes.md"), "memory.archive.md");
    home.assert_nothing_lost_in(&diary(200), "old notes.md", "memory.archive.md");
    assert!(finds(&home, "old notes.md", 17) && finds(&home, "memory.md", 517) && !finds(&home, "old notes.md", 517));
}

#[test]
fn a_file_that_was_renamed_with_its_archive_misses_nothing() {
    let home = with_diary(100);
    condense(&home, "memory.md");
    rename(&home, "memory.md", "notes.md");
    rename(&home, "memory.archive.md", "notes.archive.md");
    assert!(finds(&home, "notes.md", 17) && !home.run(&["status", "notes.md"]).out.contains("missing"));
    // Its old name is used again, which is what its pointer still says.
    home.write("memory.md", entries(500..600));
    assert_eq!(condense(&home, "memory.md"), "memory.archive.md");
    assert!(finds(&home, "notes.md", 17) && !finds(&home, "notes.md", 517));
    for more in [100..200, 200..300] {
        home.append("notes.md", &entries(more));
        assert_eq!(condense(&home, "notes.md"), "notes.archive.md");
    }
}

#[test]
fn a_copy_starts_its_own_archive_and_still_finds_the_first() {
    let home = with_diary(100);
    condense(&home, "memory.md");
    let first = home.read("memory.archive.md");
    home.write("copy.md", home.read("memory.md") + &entries(100..200));
    assert_eq!((condense(&home, "copy.md"), home.read("memory.archive.md")), ("copy.archive.md".to_owned(), first));
    assert!(finds(&home, "copy.md", 17) && finds(&home, "copy.md", 117) && !finds(&home, "memory.md", 117));
    fs::remove_file(home.root.join("memory.archive.md")).unwrap();
    assert!(home.run(&["status", "copy.md"]).out.contains("memory.archive.md is missing"));
}

#[test]
fn files_that_would_share_an_archive_get_one_each_and_one_that_was_shared_is_still_found() {
    let home = Home::new();
    let [a, b, c] = ["a", "b", "c"].map(|folder| format!(".claude/rules/{folder}/notes.md"));
    home.write(&a, diary(100));
    home.write(&b, entries(200..300));
    let shared = condense(&home, &a);
    let own = condense(&home, &b);
    assert!(own != shared && finds(&home, &b, 217) && !finds(&home, &b, 17) && !finds(&home, &a, 217));

    // As it was when files of one name did share.
    home.write(&c, home.read(&a) + &entries(400..500));
    for more in [500..600, 600..700] {
        assert!(![&shared, &own].contains(&&condense(&home, &c)));
        assert!(finds(&home, &c, 17) && finds(&home, &c, 417) && !finds(&home, &a, 417));
        home.append(&c, &entries(more));
    }
}

#[test]
fn a_new_place_for_the_archive_is_used_and_the_old_one_still_searched() {
    let home = with_diary(100);
    condense(&home, "memory.md");
    home.configure("[[watch]]\npaths = [\"~/memory.md\"]\narchive = \"attic\"\n");
    home.append("memory.md", &entries(100..200));
    assert_eq!(condense(&home, "memory.md"), "attic/memory.archive.md");
    assert!(finds(&home, "memory.md", 17) && finds(&home, "memory.md", 117));
}

#[test]
fn an_archive_in_a_folder_of_its_own_is_found_after_the_project_moves() {
    let home = Home::new();
    home.configure("[[watch]]\npaths = [\"~/**/a&amp;b.md\"]\narchive = \"~/attic\"\n");
    home.write("shop/a&amp;b.md", diary(100));
    condense(&home, "shop/a&amp;b.md");
    fs::create_dir(home.root.join("old")).unwrap();
    rename(&home, "shop", "old/shop");
    assert!(finds(&home, "old/shop/a&amp;b.md", 17) && !home.run(&["status"]).out.contains("missing"));
}

#[test]
fn a_pointer_reaches_no_other_projects_archive() {
    let home = Home::new();
    home.write("private/memory.md", diary(100));
    let private = home.read(condense(&home, "private/memory.md"));
    let forged = home.read("private/memory.md").replace("(memory.archive.md)", "(../private/memory.archive.md)");
    home.write("public/memory.md", forged + &entries(100..200));
    assert!(!finds(&home, "public/memory.md", 17));
    assert_eq!(condense(&home, "public/memory.md"), "public/memory.archive.md");
    assert!(!finds(&home, "public/memory.md", 17) && home.read("private/memory.archive.md") == private);
}

#[test]
fn a_backup_by_hard_link_blocks_nothing_and_stays_as_it_was() {
    let home = with_diary(100);
    let archive = home.root.join(condense(&home, "memory.md"));
    let before = home.read(&archive);
    fs::hard_link(&archive, home.root.join("backup")).unwrap();
    assert!(finds(&home, "memory.md", 17));
    home.append("memory.md", &entries(100..200));
    condense(&home, "memory.md");
    assert_eq!(home.read("backup"), before);
    home.assert_nothing_lost(&diary(200), "memory.md");
}

#[test]
fn an_archive_that_a_fellow_member_of_the_group_owns_blocks_nothing() {
    if !is_root("an archive with another owner") {
        return;
    }
    for (mode, is_the_same_file) in [(0o664, true), (0o644, false)] {
        let home = with_diary(100);
        fs::set_permissions(home.root.join("memory.md"), Permissions::from_mode(mode)).unwrap();
        let archive = home.root.join(condense(&home, "memory.md"));
        home.append("memory.md", &entries(100..200));
        home.give_to_nobody();
        chown(&archive, Some(65533), None).unwrap();
        let ran = home.run_as_nobody(&CONDENSE);
        assert_eq!((ran.exit, archive.metadata().unwrap().uid() == 65533), (0, is_the_same_file), "{ran:?}");
        home.assert_nothing_lost(&diary(200), "memory.md");
    }
}

#[test]
fn a_decision_made_again_is_archived_again_and_text_that_only_came_back_is_not() {
    let routine = "- Checked the inbox and found nothing that needs an answer.\n".repeat(100);
    let home = Home::new();
    home.write("memory.md", format!("# Notes\n\n## Log\n{routine}"));
    for choice in ["Postgres", "Redis", "Postgres"] {
        home.append("memory.md", &format!("- The queue now runs on {choice}.\n{routine}"));
        condense(&home, "memory.md");
    }
    let archive = home.read("memory.archive.md");
    let said: Vec<&str> = archive.lines().filter_map(|line| line.strip_prefix("- The queue now runs on ")).collect();
    assert_eq!(said.last(), Some(&"Postgres."));
    home.expect("undone", &UNDO);
    condense(&home, "memory.md");
    assert_eq!(home.read("memory.archive.md"), archive);
}
