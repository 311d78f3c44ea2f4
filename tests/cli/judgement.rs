//! What an owner would keep outlasts the rest, and the plan says why.

use serde_json::Value;

use crate::support::Home;
use crate::support::agent::{notes, word};
use crate::support::diaries::{entries, lesson};

const INDEX: &str = ".claude/projects/-kiln/memory/MEMORY.md";
const RULES: &str = "## Payments (NON-NEGOTIABLE, added 2026-01-02)\n- Never pay a supplier without a second yes.\n\n";

/// The report and the file after one pass that must bring it within its budget and lose nothing.
#[track_caller]
fn fitted(home: &Home, written: &str, budget: usize) -> (Value, String) {
    home.write("memory.md", written);
    let report = home.one(&["condense", "memory.md", "--budget", &budget.to_string()]);
    let after = home.read("memory.md");
    assert!(report["outcome"] == "condensed" && after.len() <= budget, "{report}\n{after}");
    let theirs: String = written.split_inclusive('\n').filter(|line| !line.contains("rchive")).collect();
    home.assert_nothing_lost(&theirs, "memory.md");
    (report, after)
}

fn subject(number: usize) -> String {
    format!("## Glaze {}\n{}{}\n", word(number), notes(number), notes(number + 500))
}

#[test]
fn a_dated_rule_outlasts_newer_notes() {
    let dated = |n: usize| format!("## Firing {} (2026-02-{:02})\n{}\n", word(n), n + 1, notes(n));
    let after = fitted(&Home::new(), &format!("# Studio\n\n{RULES}{}", (0..28).map(dated).collect::<String>()), 3000).1;
    assert!(after.contains(RULES) && after.ends_with(&dated(27)) && !after.contains(&dated(0)), "{after}");
}

#[test]
fn subjects_that_leave_stay_named_from_pass_to_pass() {
    let home = Home::new();
    let once = fitted(&home, &format!("# Studio\n\n{RULES}{}", (0..20).map(subject).collect::<String>()), 5000).1;
    let written = once + &(20..32).map(subject).collect::<String>();
    home.write("memory.md", written);
    home.expect("condensed", &["condense", "memory.md", "--budget", "5000"]);
    let twice = home.read("memory.md");
    let unnamed: Vec<usize> = (0..32).filter(|&n| !twice.contains(&format!("Glaze {}", word(n)))).collect();
    assert!(unnamed.is_empty() && twice.contains(RULES) && twice.len() <= 5000, "{unnamed:?}\n{twice}");
    assert_eq!(twice.matches("[Also archived]").count(), 1, "{twice}");
}

#[test]
fn a_part_that_stays_keeps_its_heading() {
    let part = "### Hard rules\n- Never open the kiln above 80 degrees.\n- Always wear the visor.\n\n";
    let kiln = format!("## Kiln (bought 2025-06-01)\n{}\n{part}", (100..115).map(notes).collect::<String>());
    let written = format!("# Studio\n\n{RULES}{kiln}{}", (0..20).map(subject).collect::<String>());
    let after = fitted(&Home::new(), &written, 4000).1;
    let above = after[..after.find(part).expect(&after)].lines().rfind(|line| line.starts_with("## "));
    assert_eq!(above, Some("## Kiln (bought 2025-06-01)"), "{after}");
}

#[test]
fn rules_go_only_for_the_budget_and_are_named() {
    let rules = |n: usize| {
        let lines = (0..5).map(|k| format!("- Never fire load {n}{k} without asking the owner, and always log it.\n"));
        format!("## Hard rules: kiln {}\n{}\n", word(n), lines.collect::<String>())
    };
    let (home, all) = (Home::new(), (0..7).map(rules).collect::<String>());
    let written = format!("# Studio\n\n{all}{}", (0..20).map(subject).collect::<String>());
    let (report, after) = fitted(&home, &written, all.len() + 700);
    assert!((0..7).all(|n| after.contains(&rules(n))) && !report["detail"].to_string().contains("no room"), "{after}");

    let (report, after) = fitted(&home, &written, all.len() - 200);
    let mut gone = (0..7).filter(|&n| !after.contains(&rules(n))).peekable();
    assert!(
        gone.peek().is_some() && gone.all(|n| report["detail"].to_string().contains(&format!("kiln {}", word(n)))),
        "{report}"
    );
}

#[test]
fn a_table_is_thinned_by_rows_under_its_header_in_the_file_and_the_archive() {
    let (home, header) = (Home::new(), "| Day | What happened |\n|:--|---|\n");
    let row = |n: usize| format!("| 2026-{:02}-{:02} | {} |\n", 1 + n / 28, 1 + n % 28, lesson(n));
    let mut file = format!("# Firings\n\n{header}");
    for pass in 0..3 {
        home.write("memory.md", file + &(pass * 50..pass * 50 + 50).map(row).collect::<String>());
        home.expect("condensed", &["condense", "memory.md", "--budget", "4000"]);
        file = home.read("memory.md");
        let rows = file.split_once(header).expect(&file).1;
        assert!(rows.ends_with(&row(pass * 50 + 49)) && rows.lines().all(|line| line.starts_with("| 2026")), "{file}");
    }
    let archive = home.read("memory.archive.md");
    assert!(archive.matches(&format!("{header}| 2026")).count() == 3, "{archive}");
}

#[test]
fn open_boxes_outlast_ticked_ones() {
    let item =
        |n: usize| if n % 30 == 2 { format!("- [ ] Order glaze {n}\n") } else { format!("- [x] {}\n", lesson(n)) };
    let after = fitted(&Home::new(), &format!("# Jobs\n\n{}", (0..120).map(item).collect::<String>()), 4000).1;
    assert_eq!(after.matches("- [ ]").count(), 4, "{after}");
}

#[test]
fn plain_text_entries_leave_with_their_to_do_lists() {
    let titles: [fn(&str) -> String; 3] = [
        |title| format!("{title}\n{}\n", "=".repeat(title.len())),
        |title| format!("==========\n{title}\n==========\n"),
        |title| format!("=== {title} ===\n"),
    ];
    for titled in titles {
        let entry = |n: usize| {
            format!(
                "{}{}\n{}- Fire load {n}.\n\n",
                titled(&format!("SESSION {n}")),
                notes(n),
                titled(&format!("NEXT STEPS, {}", word(n)))
            )
        };
        let after = fitted(&Home::new(), &(1..30).map(entry).collect::<String>(), 3000).1;
        let is_whole = |n: usize| after.contains(&entry(n)) || !after.contains(&format!("\n- Fire load {n}.\n"));
        assert!(after.ends_with(&entry(29)) && (1..30).all(is_whole), "{after}");
    }
}

#[test]
fn an_index_loses_tails_before_links_and_reads_a_topics_type() {
    let home = Home::new();
    let line =
        |n: usize| format!("- [Load {n}](load-{n}.md) — fired load {n}{}\n", ", and unpacked one more shelf".repeat(8));
    home.write(INDEX.replace("MEMORY", "load-60"), "---\nname: Load 60\nmetadata:\n  type: feedback\n---\nText.\n");
    let written: String = (0..120).map(line).collect();
    home.write(INDEX, &written);
    home.expect("condensed", &["condense", INDEX]);
    let after = home.read(INDEX);
    assert!((0..120).all(|n| after.contains(&format!("](load-{n}.md)"))), "{after}");
    assert!(after.contains(&line(60)) && !after.contains(&line(59)) && after.ends_with(&line(119)), "{after}");
    home.assert_nothing_lost(&written, INDEX);
    home.run(&["undo", INDEX]);
    assert_eq!(home.read(INDEX), written);
}

#[test]
fn the_plans_ways_to_overrule_it_work() {
    let home = Home::new();
    let written = format!("# Studio\n\n{RULES}{}", (0..20).map(subject).collect::<String>());
    let region_at = |text: &str, part: &str| {
        home.write("memory.md", text);
        let (plan, at) = (home.one(&["plan", "memory.md", "--budget", "3000"]), text.find(part).unwrap() as u64);
        plan["regions"].as_array().unwrap().iter().find(|region| region["end"].as_u64() > Some(at)).unwrap().clone()
    };
    let rule = region_at(&written, "- Never pay");
    assert_eq!((&rule["fate"], &rule["reason"]), (&"kept".into(), &"reads as rules".into()));
    let released = written.replace("- Never pay", "<!-- memcondense:entries -->\n- Never pay");
    assert!(rule["overrule"].as_str().unwrap().contains("<!-- memcondense:entries -->"));
    assert_eq!(region_at(&released, "- Never pay")["kind"], "entry");

    let gone = (0..20).map(subject).find(|subject| region_at(&written, subject)["fate"] == "evicted").unwrap();
    assert!(region_at(&written, &gone)["overrule"].as_str().unwrap().contains("<!-- memcondense:keep -->"));
    let marked = gone.replacen('\n', "\n<!-- memcondense:keep -->\n", 1);
    assert_eq!(region_at(&written.replace(&gone, &marked), &marked)["reason"], "marked to keep");
}

#[test]
fn a_protected_file_is_listed_largest_first_and_not_called_marked() {
    let home = Home::new();
    home.write(
        "CLAUDE.md",
        format!("# Studio\n\n## Small\n{}\n## Large\n{}", notes(1), (2..9).map(notes).collect::<String>()),
    );
    let said = home.run(&["plan", "CLAUDE.md"]).out;
    assert!(said.find("Large").unwrap() < said.find("Small").unwrap() && !said.contains("marked to keep"), "{said}");
}

#[test]
fn dated_text_under_a_pin_or_a_named_heading_stays() {
    let home = Home::new();
    home.configure("[profiles.generic]\nstanding = [\"Studio record\"]\n");
    let pinned = "## 📌 Pinned\n- Write <!-- memcondense:entries --> to free one.\n### 2026-01-01\n- A.\n### 2026-01-02\n- B.\n### Keys\n- C.\n\n";
    let named: String = (1..9).map(|day| format!("- 2026-01-0{day}: Moved shelf {day}.\n")).collect();
    let after = fitted(&home, &format!("# Studio\n\n{pinned}## Studio record\n{named}\n{}", entries(0..60)), 3000).1;
    assert!(after.contains(pinned) && after.contains(&named), "{after}");
}

#[test]
fn bullets_that_stay_keep_their_label() {
    let bullets = |from: usize| (from..from + 30).map(|n| format!("- {}\n", lesson(n))).collect::<String>();
    let written = format!("# Studio\n\n## Notes\n\nGas kiln:\n{}\nElectric kiln:\n{}", bullets(0), bullets(30));
    let after = fitted(&Home::new(), &written, 2500).1;
    assert!(after.split_once("\nElectric kiln:\n").expect(&after).1.contains(&lesson(59)), "{after}");
}
