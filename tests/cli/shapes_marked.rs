//! What an owner or another tool has marked.

use crate::support::Home;
use crate::support::agent::{Writes, live_with, notes, rules, topic};
use crate::support::diaries::{entries, entry, lesson, stamp};

const KEEP: &str = "<!-- memcondense:keep -->";

#[test]
fn three_pinned_sections_anywhere_in_the_file() {
    let [first, second, third] = ["## 📌 Facts", "## 📌 Incident 2024-03-01", "## 📌 Contacts"].map(|h| topic(h, 4));
    live_with("memory.md", &format!("# Notes\n\n{first}{second}{{entries}}{third}"), Writes::AtEnd, entry);
}

#[test]
fn front_matter_and_a_template_in_a_comment() {
    let comment = "<!-- Copy this:\n\n## 2020-01-01 Title\n- What happened\n\n## 2020-01-02 Another\n-->";
    let front_matter = "---\nname: notes\n# not a heading\nupdated: 2020-01-01\n---";
    let last =
        live_with("memory.md", &format!("{front_matter}\n\n# Notes\n\n{comment}\n\n{{entries}}"), Writes::AtEnd, entry);
    assert!(last.starts_with(front_matter) && last.contains(comment));
}

#[test]
fn a_block_that_another_tool_manages() {
    let block = format!("<!-- INDEX:START -->\n## 2020-01-01 Generated\n{}<!-- INDEX:END -->", rules("the index", 3));
    live_with("memory.md", &format!("# Notes\n\n{{entries}}{block}\n\n"), Writes::AtEnd, entry);
}

#[test]
fn the_keep_marker_holds_a_section_a_bullet_or_the_entry_around_it() {
    let kept = [
        format!("## 2020-01-01 Under its heading\n{KEEP}\n- One.\n"),
        format!("{KEEP}\n## 2020-01-02 Above its heading\n- Two.\n"),
        format!("## 2020-01-03 On a bullet\n- Three. {KEEP}\n- Four.\n"),
        format!("## 2020-01-04 In a part\n\n### Details\n- Five. {KEEP}\n- Six.\n"),
    ];
    let old: String = kept.iter().enumerate().map(|(n, section)| format!("{}{section}\n", entry(n))).collect();
    let home = Home::new();
    home.write("memory.md", format!("# Notes\n\n{old}{}", entries(4..200)));
    home.expect("condensed", &["condense", "memory.md", "--budget", "6000"]);
    let after = home.read("memory.md");
    assert!(kept.iter().all(|section| after.contains(section)) && !after.contains(&entry(2)), "{after}");

    let template = format!("# Notes\n\n## Log\n\n- 2020-01-01: The oldest line. {KEEP}\n{{entries}}");
    live_with("list.md", &template, Writes::AtEnd, |n| format!("- {}: {}\n", stamp(n), lesson(n)));
}

#[test]
fn only_the_marked_section_of_an_instruction_file_is_condensed() {
    let instructions = format!("# Project\n\n## 2020-01-01 Migration\n{}\n{}", notes(9000), topic("## Build", 5));
    let template = format!("{instructions}## Gemini Added Memories\n<!-- memcondense:entries -->\n{{entries}}");
    for last in [
        live_with("GEMINI.md", &template, Writes::AtEnd, |n| format!("- {}\n", lesson(n))),
        live_with("GEMINI.md", &template, Writes::AtEnd, |n| format!("- {}: {}\n", stamp(n), lesson(n))),
    ] {
        assert!(last.starts_with(&instructions), "{last}");
    }
}

#[test]
fn another_tools_summary_is_archived_and_replaced() {
    let home = Home::new();
    let theirs = format!("## 🗜 Condensed history\n\nEarlier work, in brief.\n{}\n", notes(9000));
    let written = format!("# Memory\n\n{}{theirs}## Recent\n\n{}", topic("## 📌 Durable facts", 3), entries(0..100));
    home.write("memory.md", &written);
    home.expect("condensed", &["condense", "memory.md", "--budget", "8000"]);
    let after = home.read("memory.md");
    assert_eq!((after.matches("## 🗜").count(), after.matches("## Recent").count()), (1, 1), "{after}");
    assert!(home.read("memory.archive.md").contains(theirs.trim_end()));
    home.assert_nothing_lost(&written, "memory.md");
}
