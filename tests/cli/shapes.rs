//! Each common shape of memory file, over ten passes with its agent writing in between.

use crate::support::agent::{Writes, live_with, notes, rules, statement, topic, word};
use crate::support::diaries::{lesson, stamp};

fn day(number: usize) -> String {
    stamp(number * 24)[..10].to_owned()
}

fn topics(headings: &[&str]) -> String {
    headings.iter().map(|heading| topic(heading, 3)).collect()
}

#[test]
fn a_diary_with_invented_years() {
    live_with(".jules/bolt.md", "# Journal\n\n{entries}", Writes::AtEnd, |n| {
        let year = [2024, 2026, 2025, 2024, 2023][n % 5];
        format!("## {year}{} - Speed-up {n}\n**Learning:** {}\n**Action:** Measure first.\n\n", &day(n)[4..], lesson(n))
    });
}

#[test]
fn a_progress_log_under_its_patterns() {
    let template = format!(
        "{}# Progress Log\nStarted: Mon Jan 6 09:00:00 UTC 2025\n---\n\n{{entries}}",
        topic("## Codebase Patterns", 20)
    );
    live_with("progress.txt", &template, Writes::AtEnd, |n| {
        format!("## [{}] - US-{n:03}\n{}---\n\n", stamp(n), notes(n))
    });
}

#[test]
fn a_progress_log_whose_entries_have_no_headings() {
    let template = format!("{}{{entries}}", topic("## Codebase Patterns", 10));
    live_with("progress.txt", &template, Writes::AtEnd, |n| format!("---\n\nStory {n} is done\n{}\n", notes(n)));
}

#[test]
fn numbered_stories_with_sibling_parts() {
    let template = format!("# Progress\n\n{}{{entries}}", topic("## Codebase Patterns", 10));
    live_with("progress.txt", &template, Writes::AtEnd, |n| {
        format!("## US-{n}: Import step\n{}\n## Learnings for later\n- Step {n} needs its fixture.\n\n", notes(n))
    });
}

#[test]
fn a_team_history_of_dated_and_undated_learnings() {
    let template = format!("{}## Learnings\n\n{{entries}}", topics(&["# Project Context", "## Core Context"]));
    let last = live_with(".squad/agents/tester/history.md", &template, Writes::AtEnd, |n| match n % 4 {
        0 => format!("### Governance of {} ({})\n{}\n", word(n), day(n), notes(n)),
        1 => format!("### Cache {} architecture\n{}\n", word(n), notes(n)),
        2 => format!("### Docs {} updated ({})\n{}\n", word(n), day(n), notes(n)),
        _ => format!("### {}: Release\n{}\n📌 Team update ({}): release {n} is out.\n\n", day(n), notes(n), day(n)),
    });
    assert!(last.lines().filter(|line| line.starts_with("### ") && line.contains("202")).count() <= 12, "{last}");
}

#[test]
fn update_lines_added_to_a_standing_section() {
    let template = format!("# Tester\n\n{}{{entries}}", topic("## Core Context", 25));
    live_with("history.md", &template, Writes::AtEnd, |n| format!("📌 Team update ({}): {}\n", stamp(n), lesson(n)));
}

#[test]
fn decisions_written_above_governance() {
    let template = format!("# Decisions\n\n## Active Decisions\n\n{{entries}}{}", topic("## Governance", 3));
    live_with(".squad/decisions.md", &template, Writes::Above("## Governance"), |n| {
        format!("### {}: Choice {n}\n**By:** the lead\n**What:** {}\n\n", stamp(n), lesson(n))
    });
}

#[test]
fn decisions_pasted_as_whole_documents() {
    let template = format!("# Decisions\n\n## Active Decisions\n\n{}{{entries}}", topic("## Governance", 3));
    let last = live_with(".squad/decisions.md", &template, Writes::AtEnd, |n| {
        let parts = format!(
            "## Context\n{}\n## Why {} matters\nIt saves a step.\n\n## Current State\nPart {n}.\n\n",
            notes(n),
            word(n)
        );
        match n % 3 {
            0 => format!("# Decision: choice {}\n\n**Date:** {}\n\n{parts}", word(n), day(n)),
            1 => format!("### {}: Choice {n}\n**By:** the lead\n\n{parts}", day(n)),
            _ => format!(
                "### {}: Merge {n}\n{}\n# then resolve the conflicts\ngit merge topic-{n}\n\n",
                day(n),
                notes(n)
            ),
        }
    });
    assert_eq!(last.matches("## Context").count(), last.matches("## Current State").count(), "{last}");
    assert!(last.matches("## Context").count() <= 8, "{last}");
}

#[test]
fn decision_records_numbered_with_a_date_field() {
    let template = format!("# Decision records\n\n{}{{entries}}", topic("## How to use this file", 3));
    live_with("DECISIONS.md", &template, Writes::AtEnd, |n| {
        format!(
            "## ADR-{n}: Queue rules\n\n- **Date:** {}\n\n### Context\n{}\n### Known issues\nNone.\n\n",
            day(n),
            notes(n)
        )
    });
}

#[test]
fn an_error_log_with_dates_in_its_identifiers() {
    live_with(".learnings/ERRORS.md", "# Errors\n\nFailures worth knowing.\n\n---\n\n{entries}", Writes::AtEnd, |n| {
        format!(
            "## [ERR-{}-001] build\n\n**Status**: open\n\n### Summary\n{}\n\n---\n\n",
            day(n).replace('-', ""),
            lesson(n)
        )
    });
}

#[test]
fn undated_lessons_each_under_a_statement() {
    let last = live_with("LEARNINGS.md", "# Learnings\n\nOne lesson a section.\n\n{entries}", Writes::AtEnd, |n| {
        let title = if n % 4 == 0 { format!("Probe {n}: {} setup notes", word(n)) } else { statement(n) };
        format!("## {title}\n\n{}\n\n", lesson(n))
    });
    assert!(last.matches("\n## ").count() <= 24, "{last}");
}

#[test]
fn new_topics_without_end() {
    let template = format!("# Memory\n\n{}{{entries}}", topics(&["## About Me", "## User Preferences"]));
    live_with("MEMORY.md", &template, Writes::AtEnd, |n| {
        format!("## {} {}\n{}\n", word(n), ["service", "patterns", "notes", "setup"][n % 4], notes(n))
    });
}

#[test]
fn curated_topics_above_promoted_notes() {
    let curated = topics(&[
        "## The household",
        "## Garden",
        "## 🔴 Payments wait for a second yes from the owner",
        "## Travel",
        "## How the weekly digest is put together and sent",
        "## Printers",
        "## Lessons Learned",
        "## Calendar",
        "## Music",
        "## Shopping",
        "## Backups (updated 2025-01-02)",
        "## SHA-256 sums",
    ]);
    let template = format!("# Long-term memory\n\n{curated}{{entries}}");
    let last = live_with(".openclaw/workspace/MEMORY.md", &template, Writes::AtEnd, |n| {
        let comment = format!("<!-- openclaw-memory-promotion:memory:memory/{}.md:{n}:{n} -->", day(n));
        format!("## Promoted From Short-Term Memory ({})\n\n{comment}\n- {}\n\n", day(n), lesson(n))
    });
    assert_eq!(last.matches("<!-- openclaw").count(), last.matches("## Promoted").count());
}

#[test]
fn recent_changes_between_standing_sections_in_several_languages() {
    for [focus, recent, rest @ ..] in [
        ["## Current Work Focus", "## Recent Changes\n\n", "## Active Decisions", "## Learnings and Project Insights"],
        ["## 当前焦点", "## 最近变更\n\n", "## 下一步", "## 踩过的坑"],
        ["## 현재 작업", "## 최근 변경 사항\n\n", "## 다음 할 일", "## 블로커"],
        ["## Aktueller Fokus", "## Letzte Änderungen\n\n", "## Nächste Schritte", "## Wichtige Muster"],
        ["## Nykyinen painopiste", "## Viimeisimmät muutokset\n\n", "## Seuraavat vaiheet", "## Avoimet kysymykset"],
    ] {
        let template = format!("# Context\n\n{}{recent}{{entries}}\n{}", topic(focus, 4), topics(&rest));
        let (name, writes) = ("memory-bank/activeContext.md", Writes::Below(recent));
        live_with(name, &template, writes, |n| format!("- **{}:** {}\n", day(n), lesson(n)));
        live_with(name, &template, writes, |n| format!("- {}\n", lesson(n)));
        live_with(name, &template, writes, |n| format!("### Step {n} ({})\n{}\n", day(n), notes(n)));
    }
}

#[test]
fn a_status_section_for_each_session_newest_first() {
    live_with("memory-bank/context.md", "{entries}", Writes::Below(""), |n| {
        format!(
            "## Current Status (Session {n} Complete)\n\n### Session {n}: parser ({})\n{}\n---\n\n",
            day(n),
            notes(n)
        )
    });
}

#[test]
fn headings_that_differ_only_in_a_number() {
    live_with("notes.md", "{entries}", Writes::AtEnd, |n| format!("## Change {n}\n{}\n", notes(n)));
    live_with("notes.md", "# Releases\n\n{entries}", Writes::AtEnd, |n| format!("## v1.{n}.0\n{}\n", notes(n)));
}

#[test]
fn a_focus_that_is_pushed_down_by_the_next() {
    const FOCUS: &str = "## Current Focus: the importer\n\nFinish the importer.\n\n";
    let template = format!("# Active Context\n\n{FOCUS}{{entries}}{}", topics(&["## Next Steps", "## Known Issues"]));
    let entry = |n| format!("## Previous Work Focus: {} clean-up\n{}\n", word(n), notes(n));
    let last = live_with("memory-bank/activeContext.md", &template, Writes::Below(FOCUS), entry);
    assert!(!last.contains(&entry(1)), "{last}");
}

#[test]
fn finished_work_piling_up_under_a_status_heading() {
    const STATUS: &str = "## Current Status\n\nThe beta is out.\n\n";
    let template =
        format!("# Progress\n\n{STATUS}{{entries}}{}", topics(&["## What's Left to Build", "## Known Issues"]));
    live_with("memory-bank/progress.md", &template, Writes::Below(STATUS), |n| {
        format!("### ✅ Screen {} finished\n{}\n", word(n), notes(n))
    });
}

#[test]
fn timestamp_lines_appended_below_a_template() {
    let sections = topics(&["## Current Focus", "## Open Questions/Issues"]);
    let template = format!("# Active Context\n\n2024-12-01 09:00:00 - Log of updates.\n\n{sections}{{entries}}");
    let name = "memory-bank/activeContext.md";
    live_with(name, &template, Writes::AtEnd, |n| format!("* [{}:00] - {}\n", stamp(n), lesson(n)));
    live_with(name, &template, Writes::AtEnd, |n| format!("[{}:00] - Step {n}\n{}", stamp(n), notes(n)));
    live_with(name, &template, Writes::AtEnd, |n| {
        format!("[{}:00] - Step {n}\n\n## Current Focus\n\n* Part {n}\n\n## Recent Changes\n\n{}\n", stamp(n), notes(n))
    });
}

#[test]
fn a_decision_log_of_repeating_headings() {
    let (name, template) = ("memory-bank/decisionLog.md", "# Decision Log\n\nChoices and their reasons.\n\n{entries}");
    let parts = |n| format!("## Rationale\n\n{}\n\n## Implementation Details\n\nSee change {n}.\n\n", lesson(n));
    live_with(name, template, Writes::AtEnd, |n| format!("## Decision\n\nChoice {n}.\n\n{}", parts(n)));
    live_with(name, template, Writes::AtEnd, |n| {
        format!("## Decision\n\n* [{}:00] - Choice {n}\n\n{}", stamp(n), parts(n))
    });
    live_with(name, template, Writes::AtEnd, |n| {
        format!("### Decision (Code)\n[{}:00] - Choice {n}\n\n**Rationale:**\n{}\n\n---\n", stamp(n), lesson(n))
    });
}

#[test]
fn a_plain_list_under_a_title() {
    live_with("notes.md", "# Notes\n\n{entries}", Writes::AtEnd, |n| format!("- {}\n", lesson(n)));
    live_with("notes.md", "# Notes\n\n{entries}", Writes::Below("# Notes\n\n"), |n| {
        format!("- {}: {}\n", day(n), lesson(n))
    });
}

#[test]
fn a_pinned_block_above_recent_entries() {
    let template = format!("# Memory\n\n## 📌 Durable facts\n{}\n## Recent\n\n{{entries}}", rules("releases", 5));
    live_with("hive/agents/one/memory.md", &template, Writes::AtEnd, |n| {
        format!("## {} — task\n{}\n", stamp(n), notes(n))
    });
    live_with("hive/agents/one/memory.md", &template, Writes::AtEnd, |n| format!("- {}\n", lesson(n)));
}

#[test]
fn a_diary_with_one_title_a_day() {
    live_with("diary.md", "{entries}", Writes::AtEnd, |n| {
        format!("# {}\n\n## Morning\n{}\n## Todo\n- Call back.\n\n", day(n), notes(n))
    });
}

#[test]
fn a_chat_log_with_one_section_a_session() {
    live_with("chat.md", "# Conversations\n\n{entries}", Writes::AtEnd, |n| {
        format!(
            "## Session {n} — 4:10 pm on {} May, {}\n\nUser: What did we learn?\nAssistant: {}\n\n",
            1 + n % 28,
            2000 + n / 28,
            lesson(n)
        )
    });
}
