//! `undo` gives a file back only what was taken from that very file.

use crate::commit::{CONDENSE, UNDO, with_diary};
use crate::support::diaries::{diary, entries, entry};
use crate::support::git::FILE;
use crate::support::{Home, detail};

#[test]
fn it_refuses_on_another_branch_and_works_on_coming_back() {
    for (on_main, is_condensed_too) in [(0..0, false), (10..95, false), (200..290, true), (10..99, true)] {
        let home = Home::with_repository(&diary(10), "");
        home.git("branch side");
        home.append(FILE, &entries(on_main.clone()));
        if is_condensed_too {
            home.expect("condensed", &["condense", FILE]);
        }
        home.git("add -A");
        home.git("commit --allow-empty -m main");
        home.git("checkout side");
        home.append(FILE, &entries(10..100));
        home.expect("condensed", &["condense", FILE]);
        home.commit();

        home.git("checkout main");
        let report = home.one(&["undo", FILE]);
        let is_refused = report["exit"] == 3 && detail(&report).contains("no longer the file that the last pass left");
        assert!(is_refused || detail(&report).contains("nothing was changed"), "{on_main:?}: {report}");
        assert_eq!(home.git("status --short"), "");
        home.git("checkout side");
        home.expect("undone", &["undo", FILE]);
        assert_eq!(home.read(FILE), diary(100));
    }
}

#[test]
fn it_tells_branches_apart_that_differ_only_in_what_was_moved() {
    let home = Home::with_repository(&diary(100), "");
    for (branch, note) in [("-b side", ""), ("main", "- Fine.\n")] {
        home.git(&format!("checkout {branch}"));
        home.write(FILE, diary(100).replace("Change 7\n", &format!("Change 7\n{note}")));
        home.expect("condensed", &["condense", FILE]);
        home.commit();
    }
    home.git("checkout side");
    home.append(FILE, &entry(100));
    home.expect("changed", &["undo", FILE]);
    assert!(!home.read(FILE).contains("- Fine."));
}

#[test]
fn it_works_after_a_stash_and_rescues_what_a_restored_archive_lacks() {
    let home = Home::with_repository(&diary(100), "");
    home.expect("condensed", &["condense", FILE]);
    home.commit();
    home.append(FILE, &entries(100..200));
    let edited = |text: String| text.replace("order 00001", "order one");
    let before = edited(home.read(FILE));
    home.expect("condensed", &["condense", FILE]);
    home.write(FILE, edited(home.read(FILE)));
    ["stash", "stash pop", "checkout -- memory.archive.md"].iter().for_each(|command| drop(home.git(command)));
    home.expect("undone", &["undo", FILE]);
    assert_eq!(home.read(FILE), before);
}

#[test]
fn taking_an_undo_back_archives_nothing_twice_and_respects_a_conflict() {
    let home = with_diary(100);
    home.expect("condensed", &CONDENSE);
    home.append("memory.md", &entries(100..200));
    home.expect("condensed", &CONDENSE);
    let archive = home.read("memory.archive.md");
    (0..5).for_each(|_| drop(home.expect("undone", &UNDO)));
    assert_eq!(home.read("memory.archive.md"), archive);
    home.append("memory.archive.md", "<<<<<<< ours\n- a\n=======\n- b\n>>>>>>> theirs\n");
    home.expect("waiting-for-git", &UNDO);
}

#[test]
fn it_doubles_nothing_after_a_stale_write() {
    for (edited, outcome) in [("Standing order 00001", "undone"), ("Change 5\n", "changed")] {
        let home = with_diary(100);
        home.expect("condensed", &CONDENSE);
        let stale = diary(100).replace(edited, "Edited\n") + &entry(100);
        home.write("memory.md", &stale);
        home.expect(outcome, &UNDO);
        assert_eq!(home.read("memory.md"), stale);
    }
}

#[test]
fn it_warns_of_a_result_that_the_host_will_cut() {
    let (home, name) = (Home::new(), ".openclaw/workspace/MEMORY.md");
    home.write(name, diary(200));
    home.expect("condensed", &["condense", name]);
    assert!(detail(&home.expect("undone", &["undo", name])).contains("over its host's limit of 20,000"));
    assert!(!detail(&home.expect("undone", &["undo", name])).contains("over its"));
}
