//! Hosts that start dropping or refusing text before they stop loading it.

use crate::support::diaries::{diary, entries, lesson, stamp};
use crate::support::{Home, detail};

const CLAUDE: &str = ".claude/projects/-shop/memory/MEMORY.md";
const OPENCLAW: &str = ".openclaw/workspace/MEMORY.md";

fn links(kind: &str, count: usize) -> String {
    (0..count).map(|number| format!("- [Flag {number}]({kind}_{number}.md) — when to set flag {number}\n")).collect()
}

#[test]
fn an_index_is_condensed_before_claude_code_asks_and_rests_under_what_it_would_ask_for() {
    for kind in ["project", "feedback"] {
        let home = Home::new();
        home.write(CLAUDE, links(kind, 151));
        home.expect("within-budget", &["condense", CLAUDE, "--if-needed"]);
        for count in [152, 159, 199, 400] {
            home.write(CLAUDE, links(kind, count));
            home.expect("condensed", &["condense", CLAUDE, "--if-needed"]);
            assert!((125..140).contains(&home.read(CLAUDE).lines().count()), "{kind} {count}: {}", home.read(CLAUDE));
            home.assert_nothing_lost(&links(kind, count), CLAUDE);
        }
    }
}

#[test]
fn an_index_with_too_many_lines_and_room_for_their_text_keeps_its_descriptions() {
    let home = Home::new();
    home.write(CLAUDE, links("project", 155));
    home.expect("condensed", &["condense", CLAUDE, "--if-needed"]);
    let index = home.read(CLAUDE);
    let whole = links("project", 155).lines().filter(|&line| index.lines().any(|kept| kept == line)).count();
    assert!(whole > 125 && whole == index.matches("[Flag ").count(), "{index}");
}

#[test]
fn claude_codes_file_is_counted_as_it_counts() {
    let home = Home::new();
    let top = format!("---\nname: index\n---\n\n<!--\n{}-->\n\n", "A template.\n".repeat(100));
    home.write(CLAUDE, format!("{top}{}\n\n\n", links("project", 151)));
    let status = home.one(&["status", CLAUDE]);
    assert!(
        status["fill"]["used"] == 151 && status["over_budget"] == false && status["host_cut"].is_null(),
        "{status}"
    );
    home.expect("within-budget", &["condense", CLAUDE, "--if-needed"]);

    home.write(CLAUDE, top.clone() + &links("project", 210));
    assert_eq!(home.one(&["status", CLAUDE])["host_cut"]["unseen"].as_array().unwrap().len(), 10);
    home.expect("condensed", &["condense", CLAUDE, "--if-needed"]);
    assert!(home.read(CLAUDE).starts_with(&top) && home.read(CLAUDE).matches("](project_").count() >= 125);
}

#[test]
fn a_budget_of_the_users_own_has_no_soft_limit() {
    let home = Home::new();
    home.write(CLAUDE, links("project", 170));
    home.expect("within-budget", &["condense", CLAUDE, "--if-needed", "--max-lines", "200"]);
    home.write(OPENCLAW, diary(70));
    home.expect("within-budget", &["condense", OPENCLAW, "--if-needed", "--budget", "20000 utf16"]);
}

#[test]
fn openclaws_rules_give_way_only_to_what_it_loads() {
    let rules = |count: usize| {
        let rule = |number| format!("- Never run migration {number} on the live database without asking first.\n");
        format!("# Memory\n\n## Rules\n{}\n", (0..count).map(rule).collect::<String>())
    };
    for (count, history, outcome, most) in [
        (10, 50, "condensed", 7100),
        (115, 20, "condensed", 10_000),
        (170, 10, "nothing-to-evict", 18_000),
        (170, 60, "condensed", 18_000),
    ] {
        let home = Home::new();
        home.write(OPENCLAW, rules(count) + &entries(0..history));
        let report = home.expect(outcome, &["condense", OPENCLAW, "--if-needed"]);
        let after = home.read(OPENCLAW);
        assert!(after.starts_with(&rules(count)) && after.chars().count() < most, "{count}: {report}");
        assert!(outcome == "condensed" || detail(&report).contains("soft limit of 10,000"), "{report}");
        assert_ne!(home.one(&["condense", OPENCLAW, "--if-needed"])["outcome"], "condensed");
    }
}

fn promoted(number: usize) -> String {
    format!(
        "<!-- openclaw-memory-promotion:note-{number} -->\n- {} <!-- trigger: flag {number} --> <!-- project: shop{} -->\n",
        lesson(number),
        number % 3
    )
}

#[test]
fn a_promoted_fact_keeps_its_comments() {
    for each_night in [1, 4, 80] {
        let night = |night: usize| {
            let facts: String = (night * each_night..(night + 1) * each_night).map(promoted).collect();
            format!("## Promoted From Short-Term Memory ({})\n\n### Global\n\n{facts}\n", &stamp(night * 24)[..10])
        };
        let (home, nights) = (Home::new(), (0..80 / each_night).map(night));
        home.write(OPENCLAW, format!("# Memory\n\n{}{}", nights.collect::<String>(), entries(9000..9001)));
        home.expect("condensed", &["condense", OPENCLAW, "--if-needed"]);
        let (after, archive) = (home.read(OPENCLAW), home.read(".openclaw/workspace/memory/MEMORY.archive.md"));
        for number in 0..80 {
            let (whole, scope) = (promoted(number), format!("<!-- trigger: flag {number} --> <!-- project: shop"));
            assert!(after.contains(&whole) || archive.contains(&whole), "{whole}");
            assert_eq!(after.contains(&format!("note-{number} ")), after.contains(&whole), "{after}");
            let mut copies = after.lines().filter(|line| line.contains(&format!("_flag_{number}` before")));
            assert!(copies.all(|line| line.contains(&scope)), "{after}");
        }
        assert!(after.chars().count() < 9000 && after.matches("_flag_").count() > 10, "{after}");
    }
}
