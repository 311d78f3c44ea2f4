//! Files as people and other systems save them, and files that are not memory at all.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use crate::support::diaries::{diary, entries, entry, head};
use crate::support::{Home, detail};

fn condensed(text: &str) -> String {
    let home = Home::new();
    home.write("memory.md", text);
    assert_eq!(home.expect("condensed", &["condense", "memory.md", "--budget", "8000"])["over_budget"], false);
    home.assert_nothing_lost(text, "memory.md");
    let after = home.read("memory.md");
    home.expect("undone", &["undo", "memory.md"]);
    assert_eq!(home.read("memory.md"), text);
    after
}

#[test]
fn our_lines_end_as_most_of_the_files_do_and_others_are_left() {
    let windows = |text: String| text.replace('\n', "\r\n");
    let after = condensed(&(head(150) + &windows(entries(0..100))));
    let rest = after.strip_prefix(&head(150)).unwrap();
    assert_eq!(rest.matches('\n').count(), rest.matches("\r\n").count());
    assert!(condensed(&(diary(99) + &windows(entry(99)))).ends_with(&(entry(98) + &windows(entry(99)))));
}

#[test]
fn lines_that_end_in_a_bare_carriage_return_are_named() {
    let home = Home::new();
    home.write("memory.md", diary(100).replace('\n', "\r"));
    assert!(detail(&home.expect("unreadable", &["condense", "memory.md"])).contains("carriage return"));
}

#[test]
fn a_byte_order_mark_stays_first_even_when_its_line_goes() {
    assert!(condensed(&format!("\u{feff}{}", diary(100))).starts_with(&format!("\u{feff}{}", head(150))));
    assert!(condensed(&format!("\u{feff}{}", entries(0..100))).starts_with("\u{feff}## 🗜"));
}

#[test]
fn an_entry_that_was_archived_with_a_byte_order_mark_keeps_its_heading() {
    let home = Home::new();
    home.write("memory.md", format!("\u{feff}{}", entries(0..100)));
    home.expect("condensed", &["condense", "memory.md", "--budget", "8000"]);
    let hit = home.one(&["recall", "memory.md", "billing_flag_0", "--limit", "1"]);
    assert_eq!([&hit["heading"], &hit["date"]], ["2025-01-01 00:00 Change 0", "2025-01-01"]);
}

#[test]
fn a_no_break_space_after_the_hashes_still_makes_a_heading() {
    let pasted = |text: String| text.replace("## 2025", "##\u{a0}2025");
    assert!(condensed(&pasted(diary(100))).ends_with(&format!("-->\n\n{}", pasted(entries(89..100)))));
}

#[test]
fn a_missing_final_newline_is_not_added() {
    assert!(condensed(diary(100).trim_end()).ends_with(entry(99).trim_end()));
}

#[test]
fn a_stray_byte_reaches_the_archive_as_it_was() {
    let home = Home::new();
    let stray = b"## 2024-12-31 Before\n- Ordered the caf\xe9 supplies, which came on Friday.\n\n";
    home.write("memory.md", [head(150).as_bytes(), stray, entries(0..100).as_bytes(), b"- \xff\n"].concat());
    home.expect("condensed", &["condense", "memory.md"]);
    let bytes = |name| fs::read(home.root.join(name)).unwrap();
    assert!(bytes("memory.archive.md").windows(stray.len()).any(|window| window == stray));
    assert!(bytes("memory.md").ends_with(b"- \xff\n") && !bytes("memory.md").contains(&0x1a));
}

#[test]
fn any_name_works_and_stays_text() {
    for name in ["my notes (1) 記憶.md".as_bytes(), b"$(reboot)'`.md", b"line\nbreak\x1b[2J.md", b"caf\xe9.md", b"-rf"]
    {
        let (home, name) = (Home::new(), OsStr::from_bytes(name));
        for round in [diary(100), entries(100..200)] {
            let path = home.root.join(name);
            home.write(name, [fs::read(&path).unwrap_or_default(), round.into_bytes()].concat());
            let output = home.command(&["condense", "--budget", "8000", "--"]).arg(name).output().unwrap();
            assert!(output.status.success() && !output.stdout.contains(&0x1b), "{output:?}");
        }
        let after = home.read(name);
        assert!(after.matches("## 🗜").count() == 1 && !after.contains("recall $("), "{after}");
        home.assert_nothing_lost(&diary(200), name);
        assert_eq!(home.rows(&["log"]).len(), 2);
    }
}

#[test]
fn a_link_stays_a_link_and_its_reader_can_find_the_archive() {
    let home = Home::new();
    home.write("real/notes.md", diary(100));
    symlink("real/notes.md", home.root.join("memory.md")).unwrap();
    home.expect("condensed", &["condense", "memory.md"]);
    assert!(home.root.join("memory.md").is_symlink() && home.read("memory.md").contains("](real/notes.archive.md)"));
    home.expect("undone", &["undo", "real/notes.md"]);
}

#[test]
fn what_is_not_memory_is_refused_with_its_cause() {
    let home = Home::new();
    assert!(home.program("mkfifo").arg("pipe.md").status().unwrap().success());
    File::create(home.root.join("huge.md")).unwrap().set_len((64 << 20) + 1).unwrap();
    home.write("binary.md", b"\x7fELF\0\0");
    home.write("wide.md", "\u{feff}# Notes".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    home.write("unmarked.md", b"#\0 \0N\0");
    home.write("folder/file", "");
    symlink("loop.md", home.root.join("loop.md")).unwrap();
    for (name, cause) in [
        ("pipe.md", "a pipe"),
        ("huge.md", "max_file_size"),
        ("binary.md", "binary"),
        ("wide.md", "UTF-16"),
        ("unmarked.md", "UTF-16"),
        ("folder", "a folder"),
        ("missing.md", "does not exist"),
        ("loop.md", "symbolic links"),
    ] {
        for command in ["condense", "plan"] {
            let report = home.expect("unreadable", &[command, name]);
            assert!(report["exit"] == 1 && detail(&report).contains(cause), "{report}");
        }
    }
    home.expect("backing-off", &["condense", "huge.md", "--if-needed"]);
    home.write("huge.md", diary(200));
    home.expect("condensed", &["condense", "huge.md", "--if-needed"]);
}

#[test]
fn instructions_generated_files_and_archives_are_protected() {
    let home = Home::new();
    home.write("notes.md", diary(100));
    symlink("notes.md", home.root.join("AGENTS.md")).unwrap();
    home.write("made.md", format!("<!-- Generated by the build. Do not edit. -->\n{}", diary(100)));
    for name in ["claude.md", "memory-bank/projectbrief.md", ".codex/memories/a.md", "old.archive.md"] {
        home.write(name, diary(100));
    }
    for name in
        ["AGENTS.md", "made.md", "claude.md", "memory-bank/projectbrief.md", ".codex/memories/a.md", "old.archive.md"]
    {
        assert_eq!(home.expect("protected", &["condense", name])["exit"], 3);
    }
    home.expect("protected", &["condense", "claude.md", "--profile", "ralph"]);
}

#[test]
fn a_watch_lifts_no_protection_and_a_flag_none_of_an_instruction_file() {
    let home = Home::new();
    home.configure(
        "[profiles.rules]\npaths = [\"**/RULES.md\"]\nprotected = \"a list of rules\"\n\
         [[watch]]\npaths = [\"~/**/*.md\"]\nprofile = \"generic\"\n",
    );
    for (name, by_flag) in
        [("RULES.md", "condensed"), ("memory-bank/brief.md", "condensed"), ("CLAUDE.md", "protected")]
    {
        home.write(name, diary(200));
        home.expect("protected", &["condense", name]);
        home.expect(by_flag, &["condense", name, "--profile", "generic"]);
    }
}

#[test]
fn a_protected_file_that_keeps_changing_is_logged_once() {
    let home = Home::new();
    for count in 200..203 {
        home.write("CLAUDE.md", diary(count));
        home.expect("protected", &["condense", "CLAUDE.md", "--if-needed"]);
    }
    assert_eq!(home.rows(&["log"]).len(), 1);
}

#[test]
fn the_archive_goes_where_its_host_will_not_load_it() {
    for (file, archive, link) in [
        ("memory-bank/progress.md", "memory-archive/progress.archive.md", "../memory-bank/"),
        (
            ".kilocode/rules/memory-bank/context.md",
            ".kilocode/memory-archive/context.archive.md",
            "../rules/memory-bank/",
        ),
        (".openclaw/workspace/MEMORY.md", ".openclaw/workspace/memory/MEMORY.archive.md", "../"),
    ] {
        let home = Home::new();
        home.write(file, diary(200));
        assert_eq!(home.expect("condensed", &["condense", file])["archive"], home.root.join(archive).to_str().unwrap());
        assert!(home.read(archive).contains(&format!("links start from `{link}`")));
        home.assert_nothing_lost_in(&diary(200), file, archive);
    }
}
