//! `memcondense recall`.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;

use crate::support::Home;
use crate::support::diaries::{diary, lesson, stamp};

fn condensed() -> Home {
    let home = Home::new();
    home.write("memory.md", diary(120));
    home.expect("condensed", &["condense", "memory.md", "--budget", "6000"]);
    home
}

fn without_ids(results: &str) -> String {
    regex::Regex::new("  [0-9a-f]{12}").unwrap().replace_all(results, "").into_owned()
}

#[test]
fn every_fact_comes_back_once_from_where_it_stands_verbatim() {
    let home = condensed();
    let summarised = (0..100).filter(|&number| home.read("memory.md").contains(&lesson(number))).take(3);
    for number in summarised.chain([3, 57, 119]) {
        let lesson = lesson(number);
        let rows = home.rows(&["recall", "memory.md", &format!("why set {}?", lesson.split('`').nth(1).unwrap())]);
        let best = &rows[0];
        assert_eq!((rows.len(), &best["text"]), (5, &format!("- {lesson}").into()));
        assert_eq!(best["heading"], format!("{} Change {number}", stamp(number)));
        assert_eq!(best["date"], stamp(number)[..10]);
        let file = home.read(best["path"].as_str().unwrap());
        assert_eq!(file.lines().nth(best["line"].as_u64().unwrap() as usize - 1), best["text"].as_str());
        assert!(rows[1..].iter().all(|row| !row["text"].as_str().unwrap().contains(&lesson)), "{rows:?}");
    }
}

#[test]
fn an_entry_keeps_its_id_through_a_pass_and_a_checkout_with_other_line_ends() {
    let listed: String = (0..120).map(|number| format!("<!-- {number} -->\n- {}\n", lesson(number))).collect();
    let notes: String = (0..120).map(|number| format!("A note.\n- {}\n§\n", lesson(number))).collect();
    for text in [diary(120), format!("# Notes\n\n## Learnings\n{listed}"), notes] {
        let home = Home::new();
        let ids = || -> BTreeSet<String> {
            let rows = home.rows(&["recall", "memory.md", "workers", "--limit", "500"]);
            rows.iter().map(|row| format!("{} {}", row["id"], row["text"])).collect()
        };
        home.write("memory.md", &text);
        let before = ids();
        home.write("memory.md", text.replace('\n', "\r\n"));
        home.expect("condensed", &["condense", "memory.md", "--budget", "6000"]);
        let distinct: BTreeSet<_> = before.iter().map(|row| row.split(' ').next()).collect();
        assert_eq!((distinct.len(), ids()), (120, before.clone()));
    }
}

#[test]
fn our_own_lines_are_not_results() {
    let home = condensed();
    let query = "memcondense archive older entries moved condensed history grep";
    assert_eq!(home.run(&["recall", "memory.md", query]).out, "Nothing matches. Try other words.\n");
}

#[test]
fn text_that_an_undo_put_back_is_found_once() {
    let home = condensed();
    assert_eq!(home.run(&["undo", "memory.md"]).exit, 0);
    let rows = home.rows(&["recall", "memory.md", "workers", "--limit", "500"]);
    assert_eq!(rows.len(), 120);
}

#[test]
fn with_no_file_every_watched_file_is_searched() {
    let home = Home::new();
    assert_eq!(home.run(&["recall", "relay"]).exit, 2);
    home.configure("[[watch]]\npaths = [\"~/agents/*/memory.md\"]\n");
    home.write("agents/a/memory.md", "- The relay hangs.\n");
    home.write("agents/b/memory.md", "Nothing here.\n§\nRestart the relay at noon.\n");
    home.write("agents/b/other.md", "- The relay is not watched.\n");
    let ran = home.run(&["recall", "restart", "relay"]);
    let wanted = "agents/b/memory.md:3\n  Restart the relay at noon.\n\nagents/a/memory.md:1\n  - The relay hangs.\n";
    assert_eq!((ran.exit, without_ids(&ran.out).as_str()), (0, wanted));
}

#[test]
fn each_batch_of_an_archive_of_any_size_is_read_afresh() {
    let home = Home::new();
    home.configure("max_file_size = \"1KiB\"\n");
    home.write("memory.md", "# Notes\n");
    let moved = "<!-- memcondense:moved 2026-04-01T00:00:00Z -->";
    let long = format!("{}needle {}", "語 hay ".repeat(5000), "語".repeat(9000));
    let archive = format!("{moved}\n## 2026-03-01 Old\n```\nopen\n\n{moved}\n{long}\n\n- The relay hangs.\n");
    home.write("memory.archive.md", archive);
    let hit = home.one(&["recall", "memory.md", "relay"]);
    assert_eq!((&hit["text"], &hit["line"], hit["date"].is_null()), (&"- The relay hangs.".into(), &9.into(), true));
    let hit = home.one(&["recall", "memory.md", "needle"]);
    assert!(hit["line"] == 7 && long.contains(hit["text"].as_str().unwrap()));
}

#[test]
fn an_archive_is_never_read_through_a_link() {
    let home = Home::new();
    home.write("memory.md", "- The relay hangs.\n");
    let (other, archive) = (home.write("other", "- The relay key.\n"), home.root.join("memory.archive.md"));
    for is_hard in [false, true] {
        if is_hard { fs::hard_link(&other, &archive) } else { symlink(&other, &archive) }.unwrap();
        let ran = home.run(&["recall", "memory.md", "relay"]);
        assert!(ran.exit == 1 && ran.err.contains("it is a link"), "{ran:?}");
        assert!(ran.out.contains("hangs") && !ran.out.contains("key"));
        fs::remove_file(&archive).unwrap();
    }
}

#[test]
fn stray_bytes_and_escapes_stay_text() {
    let home = Home::new();
    home.write("memory.md", b"\xef\xbb\xbf## Caf\xe9\r\n- The relay \x1b[2Jhangs.\r\n");
    assert_eq!(
        without_ids(&home.run(&["recall", "memory.md", "relay"]).out),
        "memory.md:2  Caf\u{fffd}\n  - The relay \\u{1b}[2Jhangs.\n"
    );
}

#[test]
fn bad_input_names_its_cause() {
    let home = Home::new();
    home.write("memory.md", "- A note.\n");
    home.write("image", b"PNG\0");
    let cases: [(&[&str], i32, &str); 4] = [
        (&["memroy.md", "note"], 1, "does not exist"),
        (&["image", "note"], 1, "binary"),
        (&["memory.md", " ?! "], 2, "no words"),
        (&["memory.md", "note", "--limit", "0"], 2, "--limit"),
    ];
    for (arguments, exit, cause) in cases {
        let ran = home.run(&[&["recall"], arguments].concat());
        assert!(ran.exit == exit && ran.err.contains(cause) && ran.out.is_empty(), "{ran:?}");
    }
}

#[test]
fn the_library_finds_what_the_command_does() {
    let home = condensed();
    let mut options = memcondense::Options::default();
    (options.config_file, options.state_home) = (Some("/dev/null".into()), Some(home.root.clone()));
    let hits = memcondense::recall(home.root.join("memory.md"), "checkout_flag_2", 1, &options).unwrap();
    assert_eq!((&hits[0].text, &hits[0].path), (&format!("- {}", lesson(2)), &home.root.join("memory.archive.md")));
    assert!(memcondense::recall(home.root.join("absent.md"), "checkout", 1, &options).is_err());
}
