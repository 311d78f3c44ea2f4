//! Indexes, plain notes, rare spellings, and which entry counts as the newest.

use crate::support::Home;
use crate::support::agent::{Writes, live_with, notes, rules, topic, word};
use crate::support::diaries::{entries, entry, lesson};

const INDEX: &str = ".claude/agent-memory/reviewer/MEMORY.md";

fn link(number: usize) -> String {
    format!("- [Note {number}](note_{number}.md) — how step {number} is checked\n")
}

/// The file after one pass that must bring it within its budget.
#[track_caller]
fn condensed(written: &str, budget: usize) -> String {
    let home = Home::new();
    home.write("memory.md", written);
    home.expect("condensed", &["condense", "memory.md", "--budget", &budget.to_string()]);
    let but_the_pointer: String = written.split_inclusive('\n').filter(|line| !line.starts_with("> Older")).collect();
    home.assert_nothing_lost(&but_the_pointer, "memory.md");
    let after = home.read("memory.md");
    assert!(after.len() <= budget, "{after}");
    after
}

#[test]
fn an_index_over_its_line_limit_keeps_the_correction_and_not_its_oldest_link() {
    let home = Home::new();
    let correction = "- [Note 11, corrected](note_11b.md) — step 11 is no longer checked\n";
    let written = (0..229).map(link).collect::<String>() + correction;
    home.write(INDEX, &written);
    home.expect("condensed", &["condense", INDEX]);
    let after = home.read(INDEX);
    assert!((100..=200).contains(&after.lines().count()) && after.lines().all(|line| line.starts_with("- [")));
    assert!(after.ends_with(correction) && !after.contains(&link(0)) && !after.contains(&link(11)), "{after}");
    home.assert_nothing_lost(&written, INDEX);
}

#[test]
fn a_sectioned_index_with_notes_stays_an_index() {
    let template = format!(
        "# Memory\n\n{}## User Preferences\n{}\n## Project\n{{entries}}",
        topic("## Conventions", 45),
        link(9000)
    );
    let last = live_with("MEMORY.md", &template, Writes::AtEnd, link);
    assert!(!last.contains('🗜'), "{last}");
}

#[test]
fn plain_notes_between_section_signs_gain_no_heading() {
    let last = live_with("notes.md", "📌 The owner reads on a phone.\n{entries}", Writes::AtEnd, |n| {
        format!("§\n{}\n", lesson(n))
    });
    assert!(!last.contains("## "), "{last}");
}

#[test]
fn four_hundred_very_long_lines() {
    let line = |n: usize| (n * 15..n * 15 + 15).map(lesson).collect::<Vec<_>>().join(" ") + "\n";
    let after = condensed(&(0..400).map(line).collect::<String>(), 25_000);
    assert!(after.ends_with(&line(399)));
}

#[test]
fn setext_headings() {
    for underline in ["---", "----------"] {
        let template = format!("Notes\n=====\n\nConventions\n{underline}\n{}\n{{entries}}", rules("style", 5));
        let written = template.replace("{entries}", "");
        let entry = |n: usize| format!("{}-01-01 Change\n{underline}\n{}\n", 1971 + n, notes(n));
        let once = condensed(&(written.clone() + &(0..60).map(entry).collect::<String>()), 5000);
        let twice = condensed(&(once + &(60..120).map(entry).collect::<String>()), 5000);
        assert!(twice.starts_with(&written) && twice.ends_with(&entry(119)), "{twice}");
        assert_eq!(twice.matches("01-01 Change\n").count(), twice.matches("- Reviewed change 11").count(), "{twice}");
    }
}

#[test]
fn the_newest_date_is_found_in_any_spelling() {
    let spellings: [fn(usize) -> String; 9] = [
        |day| format!("March {day}, 2026"),
        |day| format!("{day}. März 2026"),
        |day| format!("{day} марта 2026"),
        |day| format!("{day:02}/03/2026"),
        |day| format!("03-{day:02}-2026"),
        |day| format!("2026年3月{day}日"),
        |day| format!("3月{day}日"),
        |day| format!("2026. 3. {day}."),
        |day| format!("Mon Mar {day} 10:00:00 UTC 2026"),
    ];
    for spell in spellings {
        let entry = |day: usize| format!("## {}\n{}{}\n", spell(day), notes(day), notes(day + 100));
        let written: String = (1..=9).chain([31]).chain(10..=30).map(entry).collect();
        let after = condensed(&written, 3000);
        assert!(after.contains(&entry(31)) && after.contains(&entry(30)) && !after.contains(&entry(9)), "{after}");
    }
}

#[test]
fn a_stray_date_field_does_not_make_a_large_entry_the_newest() {
    let pasted =
        format!("## Assessment of the build farm and its costs\n\n**Date:** 2031-01-01\n\n{}\n", rules("costs", 150));
    let after = condensed(&format!("# Notes\n\n{}{pasted}{}", entries(0..50), entries(50..100)), 6000);
    assert!(after.ends_with(&entry(99)) && !after.contains("## Assessment"));
}

#[test]
fn of_entries_appended_on_one_day_only_the_last_is_held() {
    let entry = |n: usize, day: usize| format!("## 2026-01-{day:02} Part {n}\n{}\n", rules(&word(n), 20));
    let days = [3, 2, 5, 4, 7, 6, 9, 8, 20, 20, 20];
    let after = condensed(&days.iter().enumerate().map(|(n, &day)| entry(n, day)).collect::<String>(), 5000);
    assert!(after.ends_with(&entry(10, 20)) && !after.contains(&entry(8, 20)), "{after}");
}

#[test]
fn an_entry_that_lost_its_heading_stays_or_goes_whole() {
    let headless =
        format!("**Done:** moved the store.\n\n**Files:**\n{}\n**Left:**\n{}\n", rules("files", 3), rules("rest", 3));
    let entry = |n: usize| format!("### 2026-01-{:02} Part {n}\n{}\n", 1 + n * 11 % 28, notes(n));
    let after =
        condensed(&format!("# History\n\n## Learnings\n\n{headless}{}", (0..80).map(entry).collect::<String>()), 6000);
    assert!(after.contains(&headless) || !after.contains("**Done:**"), "{after}");
}

#[test]
fn subjects_give_way_before_rules_and_leave_their_titles() {
    let small: Vec<String> = (0..14).map(|n| format!("## Area {}\n{}\n", word(n), notes(n))).collect();
    let (named, large) = (topic("## Deploy rules", 20), (100..200).map(notes).collect::<String>());
    let after = condensed(&format!("# Memory\n\n{named}## Garden\n{large}\n{}", small.concat()), 10_000);
    assert!(after.contains(&named) && after.contains("Garden") && !after.contains(&large), "{after}");
    assert!((0..14).all(|n| after.contains(&format!("Area {}", word(n)))), "{after}");
}
