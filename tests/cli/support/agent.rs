//! An agent that keeps writing one shape of file while passes come and go.

use super::Home;
use super::diaries::lesson;

pub const BUDGET: usize = 9000;
const PASSES: usize = 10;
/// Stands in a template for the place where entries are written.
const ENTRIES: &str = "{entries}";

#[derive(Clone, Copy)]
pub enum Writes {
    /// At the end of the file, wherever the first entries were.
    AtEnd,
    /// Straight above this text.
    Above(&'static str),
    /// Straight below this text, so the newest entry comes first.
    Below(&'static str),
}

/// Bullets that no entry repeats.
pub fn rules(subject: &str, count: usize) -> String {
    (0..count).map(|number| format!("- Point {number} on {subject}: ask the owner before it changes.\n")).collect()
}

/// A heading with bullets of its own.
pub fn topic(heading: &str, count: usize) -> String {
    format!("{heading}\n\n{}\n", rules(heading.trim_start_matches(['#', ' ']), count))
}

/// A heading that states a lesson, different for each number.
pub fn statement(number: usize) -> String {
    format!("Queue {} must drain before the deploy starts", word(number))
}

/// Letters only, different for each number.
pub fn word(number: usize) -> String {
    number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'k')).chain("ey".chars()).collect()
}

/// Two bullets.
pub fn notes(number: usize) -> String {
    format!("- {}\n- Reviewed change {number} with the team and merged it.\n", lesson(number))
}

/// Fills the template, then alternates passes with more entries. After each pass the file must fit, lose nothing, and
/// hold the newest entry and every section of the template. Returns the file as the last pass left it.
#[track_caller]
pub fn live_with(name: &str, template: &str, writes: Writes, entry: impl Fn(usize) -> String) -> String {
    let per_pass = BUDGET * 2 / 3 / entry(100).len() + 1;
    let in_order = |numbers: std::ops::Range<usize>| match writes {
        Writes::Below(_) => numbers.rev().map(&entry).collect::<String>(),
        _ => numbers.map(&entry).collect(),
    };
    let (home, mut count) = (Home::new(), per_pass * 3);
    let mut written = template.replace(ENTRIES, &in_order(0..count));
    let mut file = written.clone();
    for pass in 1..=PASSES {
        home.write(name, &file);
        let report = home.one(&["condense", name, "--budget", &BUDGET.to_string(), "--if-needed"]);
        let after = home.read(name);
        let context = format!("pass {pass}: {report}\n{after}");
        assert!(report["outcome"] == "condensed" && after.len() <= BUDGET, "{context}");
        let pointers = ["<!-- memcondense:1 -->", "<!-- memcondense:2 -->"].map(|mark| after.matches(mark).count());
        assert_eq!(pointers.iter().sum::<usize>(), 1, "{context}");
        assert!(after.contains(entry(count - 1).trim_end()), "the newest entry is not whole, {context}");
        for paragraph in template.split(ENTRIES).flat_map(|part| part.split("\n\n")) {
            assert!(after.contains(paragraph.trim()), "{paragraph:?} is gone, {context}");
        }
        home.assert_nothing_lost_in(&written, name, report["archive"].as_str().unwrap());
        if pass == PASSES {
            return after;
        }

        let added = in_order(count..count + per_pass);
        let place = match writes {
            Writes::AtEnd => after.len(),
            Writes::Above(text) => after.find(text).unwrap(),
            Writes::Below(text) => after.find(text).unwrap() + text.len(),
        };
        file = [&after[..place], &added, &after[place..]].concat();
        let headings = after[..place].lines().chain(added.lines().take(1)).filter(|line| is_top_heading(line));
        assert!(!headings.last().is_some_and(|last| last.contains('🗜')), "written under the summary, {context}");
        (written, count) = (written + &added, count + per_pass);
    }
    unreachable!("the last pass returns")
}

fn is_top_heading(line: &str) -> bool {
    line.starts_with("# ") || line.starts_with("## ")
}
