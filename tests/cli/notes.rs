//! Files of notes between `§` lines, whose host corrects or removes a whole note at a time.

use std::ops::Range;

use crate::support::Home;
use crate::support::diaries::{entries, lesson};

const FILE: &str = ".hermes/memories/MEMORY.md";
const ARCHIVE: &str = ".hermes/memories/MEMORY.archive.md";

fn notes(numbers: Range<usize>) -> String {
    Vec::from_iter(numbers.map(lesson)).join("\n§\n")
}

/// Hermes refuses to edit a file that it would not have written in the same way.
#[track_caller]
fn as_its_host_reads(home: &Home) -> Vec<String> {
    let text = home.read(FILE).replace("\r\n", "\n");
    let notes = Vec::from_iter(text.trim().split("\n§\n").map(str::to_owned));
    let is_sound = |note: &String| !note.is_empty() && note == note.trim() && !note.lines().any(|line| line == "§");
    assert!(notes.iter().all(is_sound) && text.chars().count() <= 2200, "{text}");
    notes
}

fn condensed() -> (Home, Vec<String>) {
    let home = Home::new();
    home.write(FILE, notes(0..25));
    home.expect("condensed", &["condense", FILE]);
    let notes = as_its_host_reads(&home);
    (home, notes)
}

#[test]
fn each_fact_is_a_note_and_so_is_a_pointer_that_works_from_anywhere() {
    let (home, notes) = condensed();
    assert!(notes.iter().all(|note| note.lines().count() == 1 && note.matches("_flag_").count() <= 1), "{notes:?}");
    assert!(notes.iter().filter(|note| note.starts_with('🗜')).count() > 1, "{notes:?}");
    let pointer = "> Older: grep [~/.hermes/memories/MEMORY.archive.md](MEMORY.archive.md) <!-- memcondense:2 -->";
    assert!(notes.contains(&pointer.to_owned()), "{notes:?}");
    home.expect("undone", &["undo", FILE]);
    assert_eq!(home.read(FILE), self::notes(0..25));
}

#[test]
fn the_host_may_correct_or_remove_any_note_between_passes() {
    let (home, mut now) = condensed();
    let mut random = fastrand::Rng::with_seed(15);
    for round in 0..25 {
        now.remove(random.usize(..now.len()));
        let (corrected, at) =
            (format!("The port of relay {round} is now {}.", 5000 + round), random.usize(..now.len()));
        now[at] = corrected;
        now.extend((100 + round * 7..107 + round * 7).map(lesson));
        let written =
            now.iter().filter(|note| !note.starts_with('>')).fold(String::new(), |all, note| all + note + "\n");
        home.write(FILE, now.join("\n§\n"));
        home.expect("condensed", &["condense", FILE]);
        now = as_its_host_reads(&home);
        let all = home.read(FILE) + &home.read(ARCHIVE);
        assert!(written.lines().all(|note| all.contains(note.trim_start_matches(['🗜', '*']))), "{all}");
        assert_eq!(now.iter().filter(|note| note.contains("memcondense:")).count(), 1, "{now:?}");
    }
    assert!(!home.read(ARCHIVE).contains('🗜'), "no fact is taken for an entry");
}

#[test]
fn a_fact_is_listed_by_diff_and_can_be_kept_or_forgotten() {
    let (home, now) = condensed();
    let facts = Vec::from_iter(now.iter().filter(|note| note.starts_with('🗜') && note.contains("_flag_")));
    assert!(home.one(&["diff", FILE])["added"].as_array().unwrap().len() >= facts.len());
    let name = format!("{}`", facts[1].split('`').nth(1).unwrap());
    assert_eq!(home.run(&["forget", FILE, &name, "--yes"]).exit, 0);
    assert!(as_its_host_reads(&home).len() == now.len() - 1 && !home.read(FILE).contains(&name));

    let kept = format!("{} <!-- memcondense:keep -->", facts[0]);
    home.write(FILE, home.read(FILE).replace(facts[0], &kept) + "\n§\n" + &notes(100..200));
    home.expect("condensed", &["condense", FILE]);
    assert!(as_its_host_reads(&home).contains(&kept));
}

#[test]
fn stored_summaries_are_carried_on_as_a_note_for_each_fact() {
    for stored in [include_str!("../fixtures/format-1/notes/MEMORY.md"), include_str!("../fixtures/format-2/notes.md")]
    {
        let (home, archive) = (Home::new(), include_str!("../fixtures/format-1/notes/MEMORY.archive.md"));
        home.write(ARCHIVE, archive);
        let fact = stored.lines().find(|line| line.contains("rainfall")).unwrap();
        let stored = stored.replace(fact, &format!("{fact} <!-- memcondense:keep -->"));
        home.write(FILE, format!("{stored}\n§\n{}", notes(0..6)));
        assert!(home.one(&["recall", FILE, "rainfall", "--limit", "1"])["text"].as_str().unwrap().contains("chart"));
        home.expect("condensed", &["condense", FILE]);
        let now = as_its_host_reads(&home);
        let is_kept = |note: &String| note.starts_with("🗜 Looked over") && note.ends_with("keep -->");
        assert!(now.iter().all(|note| note.lines().count() == 1) && now.iter().any(is_kept), "{now:?}");
        assert!(home.read(ARCHIVE).starts_with(archive) && !home.read(ARCHIVE).contains('🗜'));
        home.assert_nothing_lost(include_str!("../fixtures/format-1/notes/original.md"), FILE);
    }
}

#[test]
fn a_file_without_separators_is_brought_under_its_limit_and_stays_there() {
    let each = |form: fn(usize) -> String| (0..40).map(form).collect::<String>();
    let pinned = "## 📌 Pinned\n- Never force-push to main.";
    for text in [
        each(|number| format!("{}\n", lesson(number))),
        each(|number| format!("{}\n\n", lesson(number))),
        each(|number| format!("- {}\r\n", lesson(number))),
        format!("\u{feff}# Memory\n{}", each(|number| format!("{}\n", lesson(number)))),
        each(|number| format!("## Topic {number}\n- {}\n\n", lesson(number))),
        format!("{pinned}\n\n{}", entries(0..40)),
        format!("{}\n§\nThe last note.", entries(0..40).trim_end()),
    ] {
        let home = Home::new();
        home.write(FILE, &text);
        home.expect("condensed", &["condense", FILE, "--if-needed"]);
        assert!(as_its_host_reads(&home).len() > 2 && home.read(FILE).contains("_flag_39`"), "{}", home.read(FILE));
        home.assert_nothing_lost(&text, FILE);
        let end = if text.contains('\r') { "\r\n" } else { "\n" };
        home.write(FILE, home.read(FILE).trim_end().to_owned() + &format!("\n§\n{}", notes(50..70)).replace('\n', end));
        home.expect("condensed", &["condense", FILE, "--if-needed"]);
        assert!(as_its_host_reads(&home).concat().contains(pinned) == text.contains(pinned), "{}", home.read(FILE));
        home.assert_nothing_lost(&text, FILE);
    }
}
