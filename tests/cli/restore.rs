//! `memcondense show` and `memcondense restore`.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::support::diaries::{diary, entries, entry, head, lesson, stamp};
use crate::support::terminal::WIDTHS;
use crate::support::{Home, detail};

const FILE: &str = "memory.md";
const KEEP: &str = "<!-- memcondense:keep -->";

fn condensed(text: impl AsRef<[u8]>) -> Home {
    let home = Home::new();
    home.configure("[[watch]]\npaths = [\"~/memory.md\"]\nbudget = 6000\n");
    home.write(FILE, text);
    home.expect("condensed", &["condense", FILE]);
    home
}

fn id_of(home: &Home, query: &str) -> String {
    home.one(&["recall", FILE, query, "--limit", "1"])["id"].as_str().unwrap().to_owned()
}

/// The name that only this number's lesson has.
fn flag(number: usize) -> String {
    lesson(number).split('`').nth(1).unwrap().to_owned()
}

fn restore(home: &Home, number: usize) -> Value {
    home.one(&["restore", FILE, &id_of(home, &flag(number))])
}

/// Without the summary, which may quote what is looked for.
fn verbatim(home: &Home) -> String {
    let text = home.read(FILE);
    let ours = text.find('🗜').zip(text.find("<!-- memcondense:1 -->").or(text.find("<!-- memcondense:2 -->")));
    ours.map_or(text.clone(), |(start, end)| [&text[..start], &text[end..]].concat())
}

fn unmarked(text: &str) -> String {
    [format!(" {KEEP}"), format!("{KEEP}\r\n"), format!("{KEEP}\n")]
        .iter()
        .fold(text.to_owned(), |text, mark| text.replace(mark, ""))
}

/// What opens a file, an entry with `@` for its time and `$` for its lesson, and whether the newest comes first.
const SHAPES: [(&str, &str, bool); 12] = [
    ("# Notes\n\n## 📌 Pinned\n- A rule.\n\n", "## @ Change\n- $\n- Asked for a review.\n\n", false),
    ("# Notes\n\n", "## @ Change\n### Found\n- $\n### Next\n- More.\n\n", true),
    ("# Notes\n\n## Learnings\n\n", "### @: Change\n**What:** $\n\n", false),
    ("# Progress\n\n", "## @ - Story\n- $\n---\n", false),
    ("# Notes\n\n", "- @: $\n", false),
    ("# Notes\n\n## Log\n", "- @: $\n  - Checked.\n", true),
    ("# Notes\n\n## Learnings\n", "- $\n", false),
    ("# Notes\n\n", "- $\n", false),
    ("", "[@]\n- $\n- Asked for a review.\n\n", false),
    ("", "[@] $\n", false),
    ("", "@: $\n§\n", false),
    ("# Index\n\n## Services\n", "- [Change](change-#.md) — $\n", false),
];

fn shaped((_, form, is_newest_first): (&str, &str, bool), numbers: std::ops::Range<usize>) -> String {
    let one = |at| form.replace('@', &stamp(at)).replace("-#", &format!("-{at}")).replace('$', &lesson(at));
    if is_newest_first { numbers.rev().map(one).collect() } else { numbers.map(one).collect() }
}

proptest! {
    #![proptest_config(Config { cases: 3, rng_seed: RngSeed::Fixed(4), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn in_any_shape_it_comes_back_once_outlasts_passes_and_is_not_doubled_by_undo(
        numbers in prop::sample::subsequence(Vec::from_iter(2..60usize), 2).prop_shuffle(), crlf: bool,
    ) {
        for shape in SHAPES {
            let ends = |text: String| if crlf { text.replace('\n', "\r\n") } else { text };
            let original = ends(shape.0.to_owned() + &shaped(shape, 0..120));
            let home = condensed(&original);
            let ids: Vec<String> = numbers.iter().map(|&number| id_of(&home, &flag(number))).collect();
            let has_each_once = || numbers.iter().all(|&at| unmarked(&verbatim(&home)).matches(ends(shaped(shape, at..at + 1)).trim_end()).count() == 1);
            for (id, &number) in ids.iter().zip(&numbers) {
                let line = home.one(&["restore", FILE, id])["line"].as_u64().unwrap() as usize;
                let once = home.read(FILE);
                prop_assert!(unmarked(&once.split_inclusive('\n').skip(line - 1).collect::<String>()).starts_with(ends(shaped(shape, number..number + 1)).trim_end()), "{line} {once}");
                prop_assert_eq!(&home.one(&["restore", FILE, id])["was_there"], true);
                prop_assert_eq!(home.read(FILE), once);
                prop_assert!(home.one(&["show", FILE, id])["path"].as_str().unwrap().ends_with(FILE));
            }
            let restored = home.read(FILE);
            prop_assert!(has_each_once() && restored.matches(KEEP).count() == 2, "{restored}");
            if shape.1.contains('@') {
                let mut places = Vec::from_iter(numbers.iter().chain(&[119]).map(|&at| (at, verbatim(&home).find(&lesson(at)))));
                places.sort_unstable();
                prop_assert!(places.is_sorted_by(|a, b| (a.1 < b.1) != shape.2), "{restored}");
            }

            home.expect("undone", &["undo", FILE]);
            prop_assert_eq!(unmarked(&home.read(FILE)), original);
            home.expect("undone", &["undo", FILE]);
            prop_assert_eq!(home.read(FILE), restored.clone());

            let more = ends(shaped(shape, 120..240));
            let at = if shape.2 { restored.find(ends(shaped(shape, 119..120)).trim_end()).unwrap() } else { restored.len() };
            home.write(FILE, [&restored[..at], &more, &restored[at..]].concat());
            let report = home.expect("condensed", &["condense", FILE]);
            prop_assert!(has_each_once() && report["over_budget"] == false, "{}", home.read(FILE));
        }
    }
}

#[test]
fn show_prints_the_whole_entry_from_the_archive_or_the_file() {
    let home = condensed(diary(120));
    for (number, name) in [(3, "memory.archive.md"), (119, FILE)] {
        let shown = home.one(&["show", FILE, &id_of(&home, &flag(number)).to_uppercase()]);
        assert_eq!((&shown["text"], &shown["date"]), (&entry(number).trim_end().into(), &stamp(number)[..10].into()));
        let line = home.read(name).lines().position(|line| Some(line) == entry(number).lines().next()).unwrap() + 1;
        assert_eq!((&shown["path"], &shown["line"]), (&home.root.join(name).to_str().into(), &line.into()));
    }
}

#[test]
fn an_entry_in_the_file_is_marked_where_it_stands() {
    let home = condensed(diary(120));
    let before = home.read(FILE);
    assert_eq!(restore(&home, 118)["was_there"], true);
    assert_eq!(home.read(FILE), before.replace(&entry(118), &format!("{KEEP}\n{}", entry(118))));
}

#[test]
fn a_heading_that_left_with_it_comes_back_over_it() {
    let idea = |number| format!("### {} Idea\n- {}\n\n", stamp(number), lesson(number));
    let original =
        format!("# Notes\n\n## Ideas turned down\n\n{}{}", String::from_iter((0..30).map(idea)), entries(30..120));
    let home = condensed(&original);
    assert!(!verbatim(&home).contains("turned down"));
    restore(&home, 7);
    restore(&home, 3);
    let wanted = format!("## Ideas turned down\n\n{KEEP}\n{}{KEEP}\n{}## ", idea(3), idea(7));
    assert!(home.read(FILE).contains(&wanted), "{}", home.read(FILE));
    home.expect("undone", &["undo", FILE]);
    assert_eq!(unmarked(&home.read(FILE)), original);
}

#[test]
fn lines_that_left_a_section_go_back_under_its_heading_and_its_table_header() {
    let row = |number| format!("| {} | {} |\n", stamp(number), lesson(number));
    let bullet = |number| format!("- {}\n", lesson(number));
    for (top, line) in
        [("## Widgets\n| When | What |\n|---|---|\n", row as fn(usize) -> String), ("## Widgets\n", bullet)]
    {
        let original = format!("# Notes\n\n{top}{}", String::from_iter((0..70).map(line)));
        let home = condensed(&original);
        let id = id_of(&home, &flag(5));
        let entry = home.one(&["show", FILE, &id])["text"].take();
        home.one(&["restore", FILE, &id]);
        let (once, lines) = (home.read(FILE), entry.as_str().unwrap().lines());
        assert!(lines.into_iter().all(|line| unmarked(&verbatim(&home)).matches(line).count() == 1), "{once}");
        assert!(once.contains(top) && once.contains(&format!("{} {KEEP}", line(5).trim_end())), "{once}");
        assert_eq!((&home.one(&["restore", FILE, &id])["was_there"], home.read(FILE)), (&true.into(), once));
        home.expect("undone", &["undo", FILE]);
        assert_eq!(unmarked(&home.read(FILE)), original);
    }
}

#[test]
fn an_index_line_takes_the_place_of_its_shortened_form() {
    let home = condensed(SHAPES[11].0.to_owned() + &shaped(SHAPES[11], 0..70));
    let number =
        (0..70).find(|&at| home.read(FILE).contains(&format!("-{at}.md")) && !home.read(FILE).contains(&lesson(at)));
    let (number, before) = (number.unwrap(), home.read(FILE));
    let line = shaped(SHAPES[11], number..number + 1);
    let hits = home.rows(&["recall", FILE, &lesson(number)]);
    let id = hits.iter().find(|hit| hit["text"] == line.trim_end()).unwrap()["id"].as_str().unwrap();
    home.one(&["restore", FILE, id]);
    let short = before.lines().find(|line| line.contains(&format!("-{number}.md"))).unwrap();
    assert_eq!(home.read(FILE), before.replace(short, &format!("{} {KEEP}", line.trim_end())));
}

#[test]
fn what_was_added_to_a_restored_entry_stays_with_it_through_undo() {
    let home = condensed(diary(120));
    restore(&home, 3);
    let longer = format!("{}\n- And one more thing.\n", entry(3).trim_end());
    home.write(FILE, home.read(FILE).replace(&format!("{}\n", entry(3).trim_end()), &longer));
    home.expect("undone", &["undo", FILE]);
    assert!(home.read(FILE).contains(&longer) && home.read(FILE).matches(&lesson(3)).count() == 1);
    home.assert_nothing_lost_in(&diary(120), FILE, "none");
}

#[test]
fn undo_back_gives_everything_once_whenever_it_was_restored() {
    let home = condensed(diary(120));
    restore(&home, 3);
    home.append(FILE, &entries(120..180));
    home.expect("condensed", &["condense", FILE]);
    restore(&home, 130);
    restore(&home, 50);
    home.expect("undone", &["undo", FILE, "--back", "2"]);
    assert_eq!((unmarked(&home.read(FILE)), home.read(FILE).matches(KEEP).count()), (diary(180), 3));
}

#[test]
fn undo_takes_no_line_out_of_a_new_entry_that_is_marked() {
    let original = SHAPES[6].0.to_owned() + &shaped(SHAPES[6], 0..120);
    let (home, new) = (condensed(&original), format!("\n{KEEP}\n## 2026-01-05 Again\n- {}\n", lesson(3)));
    home.append(FILE, &new);
    home.expect("undone", &["undo", FILE]);
    assert_eq!(home.read(FILE), original + &new);
}

#[test]
fn it_says_when_the_file_is_over_its_budget_and_when_it_can_no_longer_fit() {
    let large = |number| {
        format!("{}\n{}\n", entry(number).trim_end(), "- Read the logs, and then read them again.\n".repeat(80))
    };
    let home = condensed(head(150) + &large(0) + &large(1) + &entries(2..120));
    let [first, second] = [0, 1].map(|number| restore(&home, number));
    assert!(
        first["over_budget"] == true && first["can_fit"] == true && detail(&first).contains("next pass"),
        "{first}"
    );
    assert!(second["can_fit"] == false && detail(&second).contains("can no longer fit"), "{second}");
    assert!(detail(&second).contains("Change 1\" (marked to keep)") && second["exit"] == 0, "{second}");
}

#[test]
fn its_sizes_are_in_the_files_own_unit() {
    let home = condensed(diary(100));
    let characters = || home.read(FILE).chars().count();
    let old = characters();
    let said = home.run(&["restore", FILE, &id_of(&home, &flag(2)), "--budget", "3000 chars"]).out.replace(',', "");
    assert!(said.contains(&format!("{old} → {} characters", characters())) && !said.contains("bytes"), "{said}");
}

#[test]
fn its_bytes_come_back_as_they_were_in_the_files_line_ends() {
    let odd = [entry(0).trim_end().as_bytes(), b"\n- Caf\xe9 \x1b[2J\tbill.\n\n"].concat();
    let home = condensed(["\u{feff}".as_bytes(), &odd, entries(1..120).as_bytes()].concat());
    let id = id_of(&home, &flag(0));
    assert!(home.run(&["show", FILE, &id]).out.ends_with("- Caf\u{fffd} \\u{1b}[2J\tbill.\n"));
    home.write(FILE, home.read(FILE).replace('\n', "\r\n").trim_end());
    home.one(&["restore", FILE, &id]);
    let bytes = fs::read(home.root.join(FILE)).unwrap();
    assert!(bytes.windows(5).any(|five| five == b"Caf\xe9 "));
    let text = home.read(FILE);
    assert!(text.rfind('\u{feff}') == Some(0) && !text.replace("\r\n", "").contains('\n'), "{text:?}");
}

#[test]
fn what_cannot_be_done_names_its_cause_and_changes_nothing() {
    let home = condensed(diary(120));
    home.append(
        "memory.archive.md",
        "\n<!-- memcondense:moved 2026-04-01T00:00:00Z -->\n\n## 2025-01-05 22:30 Zebra\n```\nopen\n",
    );
    let (before, id, open) = (home.read(FILE), id_of(&home, &flag(3)), id_of(&home, "zebra"));
    let refused = |arguments: &[&str], exit, cause: &str| {
        let ran = home.run(arguments);
        assert!(ran.exit == exit && ran.err.contains(cause) && ran.out.is_empty(), "{ran:?}");
        assert_eq!(home.read(FILE), before);
    };
    for command in ["show", "restore"] {
        refused(&[command, FILE, "0123456789ab"], 1, "no entry has the id 0123456789ab");
        refused(&[command, FILE, "+123456789ab"], 2, "is not an id");
        refused(&[command, "memroy.md", &id], 1, "does not exist");
    }
    refused(&["restore", "memory.archive.md", &id], 3, "name the memory file");
    refused(&["restore", FILE, &open], 3, "left open");
    let held = fs::File::options().append(true).open(home.root.join(FILE)).unwrap();
    refused(&["restore", FILE, &id], 3, "left alone");
    drop(held);
    fs::remove_file(home.root.join("memory.archive.md")).unwrap();
    refused(&["show", FILE, &id], 1, "is missing");
}

#[test]
fn after_a_crash_the_entry_is_back_once_with_what_was_appended() {
    let home = condensed(diary(120));
    let id = id_of(&home, &flag(3));
    let crashed = home.command(&["restore", FILE, &id]).env("MEMCONDENSE_CRASH_AT", "written").output().unwrap();
    assert_eq!(crashed.status.signal(), Some(9));
    home.append(FILE, &entry(120));
    home.one(&["restore", FILE, &id]);
    assert_eq!([3, 120].map(|number| home.read(FILE).matches(&entry(number)).count()), [1, 1]);
    home.expect("undone", &["undo", FILE]);
    assert_eq!(unmarked(&home.read(FILE)), diary(121));
}

#[test]
fn the_library_shows_and_restores() {
    let home = condensed(diary(120));
    let (file, id, mut options) = (home.root.join(FILE), id_of(&home, &flag(3)), memcondense::Options::default());
    (options.config_file, options.state_home) = (Some("/dev/null".into()), Some(home.root.clone()));
    assert_eq!(memcondense::show(&file, &id, &options).unwrap().text, entry(3).trim_end());
    assert!(!memcondense::restore(&file, &id, &options).unwrap().was_there && home.read(FILE).contains(&entry(3)));
    let unknown = memcondense::restore(&file, "000000000000", &options);
    assert!(matches!(unknown, Err(memcondense::EntryError::Unknown { .. })));
}

#[test]
fn snapshots() {
    for columns in WIDTHS {
        let home = Home::new();
        home.write(FILE, include_str!("../../docs/sample/MEMORY.md"));
        home.expect("condensed", &["condense", FILE, "--budget", "3500"]);
        let id = id_of(&home, "webhook signature");
        let commands = [
            format!("recall {FILE} webhook -n 2"),
            format!("show {FILE} {id}"),
            format!("restore {FILE} {id}"),
            format!("restore {FILE} {id} --budget 2800"),
            format!("restore {FILE} {id} --budget 700"),
            format!("show {FILE} webhook"),
        ];
        let screens = home.screens(columns, &commands.each_ref().map(String::as_str));
        assert_snapshot!(format!("screens-{columns}"), screens);
        assert_eq!(home.on_terminal(columns, &["show", FILE, "0123456789ab"], "").exit, 1);
    }
}
