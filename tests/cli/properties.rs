//! What must hold for any file, on generated ones.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::Home;
use crate::support::diaries::{entry, lesson, stamp};

/// Entries in every unit, standing regions, and what trips parsers up.
fn piece() -> impl Strategy<Value = String> {
    (0..34usize, 0..400usize).prop_map(|(kind, number)| {
        let (when, what) = (stamp(number), lesson(number));
        match kind {
            0 => format!("## 📌 Facts {number}\n- {what}\n"),
            1 => format!("## Core Context\n{what}\n\n"),
            2 => "## Learnings\n\n".to_owned(),
            3..=5 => format!("### {when}: work\n**What:** {what}\n\n"),
            6 | 7 => format!("[{when}] - {what}\n"),
            8..=10 => format!("- {what}\n  - 詳細は{number}番の記録にある。\n"),
            11 => "---\n".to_owned(),
            12 => format!("```md\n## {when} inside a fence\n```\n"),
            13 => format!("<!--\n## {when} inside a comment\n-->\n"),
            14 => format!("<!-- BEGIN tool{number} -->\n{what}\n<!-- END tool{number} -->\n"),
            15 => format!("Change {number}\n----------\n{what}\n\n"),
            16 => format!("| a | b |\n|---|---|\n| {number} | {what} |\n\n"),
            17 => format!("- [Note {number}](note_{number}.md) — {what}\n"),
            18 => entry(number).replace('\n', "\r\n"),
            19 => format!("# Part {number}\n"),
            _ => entry(number),
        }
    })
}

proptest! {
    #![proptest_config(Config { cases: 60, rng_seed: RngSeed::Fixed(2), failure_persistence: None, max_shrink_iters: 200, ..Config::default() })]

    #[test]
    fn passes_keep_their_promises(rounds in prop::collection::vec(prop::collection::vec(piece(), 0..120), 1..3), budget in 1500..20_000usize) {
        let (home, budget) = (Home::new(), budget.to_string());
        let (mut file, mut written) = (String::new(), String::new());
        for pieces in rounds {
            file += &pieces.concat();
            written += &pieces.concat();
            home.write("memory.md", &file);
            let plan = home.one(&["plan", "memory.md", "--budget", &budget]);
            let report = home.one(&["condense", "memory.md", "--budget", &budget]);
            let (after, number) = (home.read("memory.md"), |value: &serde_json::Value| value.as_u64().unwrap() as usize);

            let (mut tiled, mut rest) = (0, after.as_str());
            for region in plan["regions"].as_array().unwrap() {
                prop_assert_eq!(number(&region["start"]), tiled);
                let text = &file[tiled..number(&region["end"])];
                tiled += text.len();
                if region["fate"] == "kept" {
                    rest = rest.split_once(text).expect("a kept region is there, in order").1;
                }
            }
            prop_assert_eq!(tiled, file.len());
            home.assert_nothing_lost(&written, "memory.md");

            if report["outcome"] == "condensed" {
                prop_assert!(after.len() <= number(&plan["fixed_bytes"]) + number(&plan["ceiling_bytes"]));
                prop_assert!(after.len() * 100 < file.len() * 95);
                for expected in [&file, &after] {
                    home.expect("undone", &["undo", "memory.md"]);
                    prop_assert_eq!(&home.read("memory.md"), expected);
                }
            } else {
                prop_assert!(report["outcome"] == "no-room" || report["outcome"] == "nothing-to-evict", "{}", report);
                prop_assert_eq!(&after, &file);
            }
            file = after;
        }
    }
}
