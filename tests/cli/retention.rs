//! What is still in the file after the built-in engine has shrunk it.

use crate::support::Home;

const PARTS: [&str; 12] = [
    "importer",
    "scheduler",
    "mailer",
    "ledger",
    "scanner",
    "gateway",
    "printer",
    "indexer",
    "exporter",
    "cashier",
    "planner",
    "tracker",
];
const FAULTS: [&str; 9] = [
    "drops the last row of",
    "reverses the order of",
    "rounds the totals in",
    "locks the whole of",
    "skips the header of",
    "trims spaces from",
    "holds a stale copy of",
    "doubles the escapes in",
    "forgets the zone of",
];
const THINGS: [&str; 11] = [
    "invoices",
    "refunds",
    "payslips",
    "manifests",
    "rosters",
    "quotes",
    "receipts",
    "tariffs",
    "permits",
    "bookings",
    "returns",
];
const TIMES: [&str; 7] = [
    "after a restart",
    "at midnight",
    "on leap days",
    "during a failover",
    "when the disk is nearly full",
    "while a backup is running on the replica",
    "under heavy load",
];

/// No word marks it as a lesson, so only its label can keep it.
fn lesson(number: usize) -> String {
    let (part, fault, thing, time) =
        (PARTS[number % 12], FAULTS[number / 12 % 9], THINGS[number % 11], TIMES[number % 7]);
    format!("The {part} in depot {number} {fault} {thing} {time}.")
}

fn entry(number: usize) -> String {
    let (part, thing) = (PARTS[number * 5 % 12], THINGS[number * 3 % 11]);
    format!(
        "## 2025-{:02}-{:02} Task {number}\n- Implemented `{part}_view_{number}` so that the page lists {thing} by week\n\
         - Moved the {thing} filter of screen {number} into the side panel and restyled its buttons\n\
         - Ran the suite; all {} tests pass and the build is green\n- **Learnings:**\n  - {}\n\n",
        1 + number / 28,
        1 + number % 28,
        number + 300,
        lesson(number),
    )
}

fn diary(numbers: std::ops::Range<usize>) -> String {
    numbers.map(entry).collect()
}

fn condense(home: &Home, name: &str, budget: usize) -> String {
    home.expect("condensed", &["condense", name, "--budget", &budget.to_string()]);
    home.read(name)
}

fn lessons_in(text: &str, numbers: std::ops::Range<usize>) -> usize {
    numbers.filter(|&number| text.contains(&lesson(number))).count()
}

#[test]
fn nearly_every_lesson_outlives_a_cut_to_a_third() {
    let (home, written) = (Home::new(), diary(0..200));
    home.write("memory.md", &written);
    let after = condense(&home, "memory.md", written.len() / 2);
    assert!(after.len() * 100 <= written.len() * 35);
    assert!(lessons_in(&after, 0..200) >= 160, "{after}");
}

#[test]
fn thirty_small_passes_keep_what_one_large_pass_keeps() {
    let home = Home::new();
    home.write("small.md", diary(0..60));
    let mut small = String::new();
    for start in (60..330).step_by(9) {
        home.append("small.md", &diary(start..start + 9));
        small = condense(&home, "small.md", 20_000);
    }
    home.write("large.md", diary(0..330));
    let large = condense(&home, "large.md", small.len() * 10 / 7);
    let (by_many, by_one) = (lessons_in(&small, 0..330), lessons_in(&large, 0..330));
    assert!(by_one >= 60 && by_many * 10 >= by_one * 9, "{by_many} against {by_one}");
    let of_oldest_third = lessons_in(&small, 0..110);
    assert!(of_oldest_third * 5 >= by_many, "only {of_oldest_third} of {by_many} are old in\n{small}");
}

#[test]
fn a_correction_in_a_later_pass_removes_the_claim_from_the_summary() {
    let home = Home::new();
    let claim = "## 2024-12-01 Tuning\n**Decision:** Set `RETRY_LIMIT` to 25 because the carrier allows 30 calls.\n\n";
    let correction = "## 2025-03-05 Outage\n- Correction: `RETRY_LIMIT` must be 4, not 25.\n\n";
    home.write("memory.md", claim.to_owned() + &diary(0..60));
    assert!(condense(&home, "memory.md", 10_000).contains("allows 30"));
    home.append("memory.md", &(correction.to_owned() + &diary(60..120)));
    let after = condense(&home, "memory.md", 10_000);
    assert!(after.contains("must be 4") && !after.contains("allows 30"), "{after}");
}

#[test]
fn a_long_conversation_keeps_its_events_and_not_its_small_talk() {
    let places = ["Porto", "Ghent", "Turin", "Malmo", "Graz", "Cork", "Lyon", "Split"];
    let pastimes = ["pottery", "fencing", "beekeeping", "rowing", "bookbinding"];
    let event = |day: usize| format!("I took a {} class in {} last week.", pastimes[day % 5], places[day % 8]);
    let session = |day: usize| {
        format!(
            "## 2025-{:02}-{:02}\nBaker: Hey, so good to see you! How have you been since we last spoke?\n\
             Nurse: Pretty good, thanks for asking! {} It was so much fun.\n\
             Baker: Wow, that sounds amazing! You always find such great things to do. I'm really proud of you.\n\
             Nurse: Thanks, that means a lot. Taking time for ourselves is so important. Talk soon!\n\n",
            1 + day / 20,
            1 + day % 20,
            event(day),
        )
    };
    let (home, written) = (Home::new(), (0..40).map(session).collect::<String>());
    home.write("memory.md", &written);
    let after = condense(&home, "memory.md", written.len() / 2);
    let kept = |text: &str| (0..40).filter(|&day| text.contains(&event(day))).count();
    let by_rotation = kept(&written[written.len() - after.len()..]);
    assert!(kept(&after) >= 2 * by_rotation, "{after}");
}
