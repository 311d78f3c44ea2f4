//! Topic files and daily notes, as part of a memory.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::Home;
use crate::support::diaries::{diary, lesson};

const CLAUDE: &str = ".claude/projects/shop/memory";

/// The files that mention a relay, as `recall` finds them.
fn searched(home: &Home, file: &str) -> Vec<String> {
    let rows = home.rows(&["recall", file, "relay", "--limit", "50"]);
    let below = |row: &serde_json::Value| row["path"].as_str().unwrap()[home.root.as_os_str().len() + 1..].to_owned();
    let mut paths: Vec<String> = rows.iter().map(below).collect();
    paths.sort();
    paths
}

fn write_all(home: &Home, names: &[&str]) {
    names.iter().for_each(|name| drop(home.write(name, format!("- The relay of {name} hangs.\n"))));
}

#[test]
fn an_index_has_every_topic_file_of_its_folder_and_each_id_can_be_shown() {
    let (home, index) = (Home::new(), format!("{CLAUDE}/MEMORY.md"));
    home.write(&index, "- [VPN](vpn.md) — office network\n");
    let topic = "\u{feff}---\r\nname: Tunnel\r\n---\r\nThe tunnel drops unless the MTU is 1280.\r\n";
    home.write(format!("{CLAUDE}/vpn.md"), topic);
    home.write(format!("{CLAUDE}/team/unlinked.md"), "## Printers\nThe MTU is 9000 there.\n");
    let rows = home.rows(&["recall", &index, "vpn MTU"]);
    assert_eq!((&rows[0]["text"], &rows[0]["line"]), (&"The tunnel drops unless the MTU is 1280.".into(), &4.into()));
    assert!(rows.iter().any(|row| row["heading"] == "Printers"));
    for row in &rows {
        let entry = home.one(&["show", &index, row["id"].as_str().unwrap()]);
        let text = row["text"].as_str().unwrap().trim_start_matches('\u{feff}');
        assert!(entry["path"] == row["path"] && entry["text"].as_str().unwrap().contains(text), "{row} {entry}");
    }
    let ran = home.run(&["restore", &index, rows[0]["id"].as_str().unwrap()]);
    assert!(ran.exit == 3 && ran.err.contains("vpn.md") && ran.err.contains("never archived"), "{ran:?}");
}

#[test]
fn a_daily_note_is_dated_by_its_name() {
    let home = Home::new();
    home.write("work/MEMORY.md", "# Notes\n");
    home.write("work/memory/2026-02-04.md", "- Parked in bay 41.\n- 2025-12-01 Parked fines are due.\n");
    home.write("work/memory/2026-03-09-errands.md", "## 09:00\n- Parked in bay 7.\n");
    home.write("work/2026-04-20.md", "- Parked in bay 2.\n");
    home.write("work/plan.md", "- Parked ideas.\n");
    for (month, date) in [("February", "2026-02-04"), ("March", "2026-03-09"), ("April", "2026-04-20")] {
        let rows = home.rows(&["recall", "work/MEMORY.md", &format!("where parked in {month} 2026?")]);
        assert_eq!((rows.len(), &rows[0]["date"]), (4, &date.into()));
        assert!(rows.iter().any(|row| row["date"] == "2025-12-01"));
        assert_eq!(home.one(&["show", "work/MEMORY.md", rows[0]["id"].as_str().unwrap()])["date"], date);
    }
}

#[test]
fn links_are_followed_from_the_file_and_its_archive_and_into_a_topics_archive() {
    let home = Home::new();
    write_all(&home, &["a b.md", "deep/er/Wiki.md", "old.md", "unlinked.md"]);
    home.write("log.md", diary(60));
    home.expect("condensed", &["condense", "log.md", "--budget", "3000"]);
    home.write("notes.md", "- [A](a%20b.md), [[wiki]], [gone](gone.md), [log](log.md) and [bad](bad.md)\n");
    home.write("notes.archive.md", "<!-- memcondense:moved 2026-04-01T00:00:00Z -->\n- See [that](old.md#top).\n");
    home.write("bad.md", b"relay\0");
    assert_eq!(searched(&home, "notes.md"), ["a b.md", "deep/er/Wiki.md", "old.md"]);
    let ran = home.run(&["recall", "notes.md", "relay"]);
    assert!(ran.exit == 0 && ran.err.contains("bad.md was not searched"), "{ran:?}");
    let hit = home.rows(&["recall", "notes.md", &lesson(2)]).remove(0);
    assert!(hit["path"].as_str().unwrap().ends_with("log.archive.md"));
    assert!(home.run(&["restore", "notes.md", hit["id"].as_str().unwrap()]).err.contains("name that file"));
}

#[test]
fn no_link_leads_out_of_the_folder_or_into_what_is_private_or_anothers() {
    let home = Home::new();
    let names = ["own.md", "../out.md", ".hidden/a.md", "key.txt", "closed.md", "clone/a.md", "CLAUDE.local.md"];
    let names = [&names[..], &["bob/MEMORY.md", "bob/topic.md", "eve/watched.md", "excluded.md"]].concat();
    names.iter().for_each(|name| write_all(&home, &[&format!("shop/{name}")]));
    write_all(&home, &["diary/2026-01-01.md"]);
    home.write("shop/clone/.git", "");
    home.configure("[[watch]]\npaths = [\"~/shop/eve/watched.md\"]\nexclude = [\"~/shop/excluded.md\"]\n");
    let outside = home.root.join("out.md");
    symlink(&outside, home.root.join("shop/link.md")).unwrap();
    symlink("closed.md", home.root.join("shop/2026-01-02.md")).unwrap();
    symlink("../diary", home.root.join("shop/memory")).unwrap();
    let names = [&names[..], &["link.md", "memory/2026-01-01.md", outside.to_str().unwrap()]].concat();
    let links: String = names.iter().map(|name| format!("- [A]({name}) [[{name}]]\n")).collect();
    for (file, mode) in [(home.write("shop/MEMORY.md", links), 0o644), (home.root.join("shop/closed.md"), 0o600)] {
        fs::set_permissions(file, Permissions::from_mode(mode)).unwrap();
    }
    assert_eq!(searched(&home, "shop/MEMORY.md"), ["shop/own.md"]);

    home.write(format!("{CLAUDE}/MEMORY.md"), "# Notes\n");
    symlink(&outside, home.root.join(CLAUDE).join("topic.md")).unwrap();
    symlink(home.root.join("diary"), home.root.join(CLAUDE).join("more")).unwrap();
    assert_eq!(searched(&home, &format!("{CLAUDE}/MEMORY.md")), [""; 0]);
}

#[test]
fn forget_takes_the_text_from_them_too() {
    let home = Home::new();
    home.write("MEMORY.md", "- [The quokka code](vault.md)\n- Stays.\n");
    home.write("vault.md", "- The quokka code is 4417.\n- The door is red.\n");
    home.write("memory/2026-02-04.md", "- Changed the Quokka code.\n- Had lunch.\n- Met a wombat.\n");
    let listed = home.one(&["forget", "MEMORY.md", "quokka code"]);
    let kinds: Vec<_> = listed["copies"].as_array().unwrap().iter().map(|copy| &copy["kind"]).collect();
    assert!(kinds == ["file", "topic", "topic"] && home.read("vault.md").contains("4417"), "{listed}");
    for text in ["quokka code", "wombat"] {
        assert_eq!(home.one(&["forget", "MEMORY.md", text, "--yes"])["forgotten"], true);
    }
    let left = ["MEMORY.md", "vault.md", "memory/2026-02-04.md"].map(|name| home.read(name));
    assert_eq!(left, ["- Stays.\n", "- The door is red.\n", "- Had lunch.\n"]);
}
