//! What an owner writes in the summary, or later in the file, counts in passes and in searches.

use crate::support::Home;
use crate::support::diaries::{diary, entries, lesson};
use crate::support::model::{Call, MockModel, Wire};

const FILE: &str = "memory.md";
const KEEP: &str = "<!-- memcondense:keep -->";

fn condense(home: &Home) {
    assert_eq!(home.expect("condensed", &["condense", FILE, "--budget", "6000"])["over_budget"], false);
}

fn edit(home: &Home, from: &str, to: &str) {
    assert!(home.read(FILE).contains(from), "{from} in {}", home.read(FILE));
    home.write(FILE, home.read(FILE).replacen(from, to, 1));
}

fn texts(home: &Home, query: &str) -> Vec<String> {
    home.rows(&["recall", FILE, query]).iter().map(|hit| hit["text"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_marked_bullet_holds_through_passes_with_any_engine() {
    let model = MockModel::start(Wire::OpenAi, Call::faithful);
    for (engine, line_end) in [("builtin", "\r\n"), ("mock", "\n")] {
        let home = Home::new();
        home.configure(&format!("engine = \"{engine}\"\n{}fallback = \"none\"\n", model.table()));
        home.write(FILE, diary(100).replace('\n', line_end));
        condense(&home);
        let own = format!("- 2020-01-01:{line_end}  - Done, thanks. {KEEP}{line_end}");
        edit(&home, &format!("{line_end}> Older"), &format!("{own}  - Tea is at four.{line_end}{line_end}> Older"));
        for round in 1..4 {
            home.append(FILE, &entries(round * 200..round * 200 + 200).replace('\n', line_end));
            condense(&home);
            assert_eq!(home.read(FILE).matches(&own).count(), 1, "{}", home.read(FILE));
        }
        assert!((home.read(FILE) + &home.read("memory.archive.md")).contains("Tea is at four."));
    }
}

#[test]
fn marked_bullets_take_their_room_from_the_rest() {
    let home = Home::new();
    home.write(FILE, diary(100));
    condense(&home);
    let marked: String =
        (0..60).map(|number| format!("- Desk {number} is by the window in the east wing. {KEEP}\n")).collect();
    edit(&home, "\n> Older", &format!("{marked}\n> Older"));
    home.append(FILE, &entries(100..200));
    condense(&home);
    assert!(home.read(FILE).contains(&marked) && !home.read("memory.archive.md").contains("Condensed history"));
}

#[test]
fn a_dropped_bullet_is_restored_to_the_summary() {
    let home = Home::new();
    home.write(FILE, diary(100));
    condense(&home);
    home.append(
        "memory.archive.md",
        "\n<!-- memcondense:dropped-from-summary 2026-04-01T00:00:00Z -->\n\n- Lunch is at noon.\n",
    );
    let id = home.one(&["recall", FILE, "lunch"])["id"].take();
    home.one(&["restore", FILE, id.as_str().unwrap()]);
    home.append(FILE, &entries(400..700));
    condense(&home);
    assert!(home.read(FILE).contains(&format!("history\n\n- Lunch is at noon. {KEEP}\n")), "{}", home.read(FILE));
}

#[test]
fn a_corrected_bullet_comes_before_its_source() {
    let claim = "Decision: the staging database must never listen on port 5432 on Mondays.";
    for (from, to) in [
        ("5432", "6543"),
        ("Mondays", "Fridays"),
        ("must never", "must"),
        ("on Mondays", "at any time, as the auditors asked of us after their last visit"),
    ] {
        let home = Home::new();
        home.write(FILE, diary(100).replace(&lesson(3), claim));
        condense(&home);
        assert_eq!(texts(&home, "staging database port"), [format!("- {claim}")]);
        edit(&home, from, to);
        let found = texts(&home, "staging database port");
        assert!(found.len() == 2 && !found[0].contains(from) && found[1].contains(claim), "{found:?}");
    }
}

#[test]
fn a_later_correction_comes_before_its_claim() {
    let claim = "The staging database listens on port 5432.";
    for (later, is_first) in [
        (
            "Correction: after the move to the new rack last week, the staging database listens on 6543 and nowhere else.",
            true,
        ),
        ("The team that runs the staging database has now moved it from port 5432 to port 6543 for the audit.", true),
        ("The staging database listens on port 6543, as it has since the racks were wired again in spring.", true),
        ("The staging database is copied every night, and the copy is kept for 30 days in the other building.", false),
    ] {
        let home = Home::new();
        home.write(FILE, diary(100).replace(&lesson(3), claim).replace(&lesson(40), later));
        condense(&home);
        let wanted = if is_first { [later, claim] } else { [claim, later] };
        assert_eq!(texts(&home, "staging database port")[..2], wanted.map(|text| format!("- {text}")));
    }
}

#[test]
fn neither_a_line_from_the_same_template_nor_another_files_is_a_correction() {
    let home = Home::new();
    let line = |day| format!("## 2026-03-{day:02}\n- Deployed build {} to the staging cluster.\n\n", 40 + day);
    home.write(FILE, String::from_iter((1..3).map(line)));
    home.write(
        "other.md",
        "## 2026-04-01\n- Correction: we never deployed build 41 to the staging cluster of the shop.\n",
    );
    let hits = home.rows(&["recall", FILE, "other.md", "deployed build 41"]);
    assert_eq!(hits[0]["text"], "- Deployed build 41 to the staging cluster.");
}
