//! From a plan and an engine's draft to a rewrite that has been checked, whatever the engine did.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::condensed;
use super::layout::{Form, Hints, Layout, RegionKind, note_content};
use super::plan::{Fate, Moved, Plan};
use super::room::Basis;
use super::splice::Splice;
use crate::memory::summary::{self, Bullet, Draft};
use crate::text::decode::without_mark;

/// What Hive writes in an empty pinned block.
const NOTHING_PINNED: &str = "_(none yet)_";

pub struct Rewrite {
    pub splices: Vec<Splice>,
    pub moved: Vec<Moved>,
    /// Lines of the earlier summary that leave it.
    pub dropped: String,
    pub bullets: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Unsound {
    /// The result would have this size.
    NotSmaller { bytes: usize },
    /// The result does not read back as planned.
    Misread(&'static str),
}

pub fn rewrite(plan: &Plan, draft: Draft, hints: &Hints) -> Result<Rewrite, Unsound> {
    let Draft { mut bullets, pins } = draft;
    let pin_bytes = usize::from(plan.terms.ratios.pin_bytes);
    let allowance = if plan.ceiling.basis == Basis::Acceptance { pin_bytes } else { 0 };
    let splices_for = |body: &str, hoist: Option<&Splice>| {
        let mut splices = plan.splices(body);
        splices.extend(hoist.cloned());
        splices.sort_by_key(|splice| (splice.range.start, splice.range.end, Some(splice) != hoist));
        splices
    };
    let fits = |bullets: &[Bullet], hoist: Option<&Splice>| {
        let body = plan.summary_of(bullets);
        body.len() <= plan.ceiling.bytes && plan.fits(&plan.spliced(&splices_for(&body, hoist)), allowance)
    };
    let hoist = hoisted(plan, &pins, pin_bytes).filter(|hoist| fits(&[], Some(hoist)));
    summary::fit(&mut bullets, |some| fits(some, hoist.as_ref()));

    let body = if fits(&bullets, hoist.as_ref()) { plan.summary_of(&bullets) } else { String::new() };
    let splices = splices_for(&body, hoist.as_ref());
    let result = plan.spliced(&splices);
    if result.len() > plan.terms.ratios.largest_accepted(plan.layout.text.len()) {
        return Err(Unsound::NotSmaller { bytes: result.len() });
    }
    check_reading(plan, &result, &body, hints)?;
    check_verbatim(plan, &plan.spliced(&splices_for(&body, None)))?;

    let replaced = hoist.map(|hoist| hoist.range).into_iter().chain(edited_sections(plan));
    let moved = plan.moved().into_iter().chain(replaced.map(|text| Moved { text, ..Moved::default() })).collect();
    Ok(Rewrite {
        splices,
        moved,
        dropped: dropped(plan, &bullets),
        bullets: bullets.len() + summary::parse(&plan.kept_bullets).len(),
    })
}

/// Adds sentences to the end of the first pinned section's own text.
fn hoisted(plan: &Plan, pins: &[String], mut room: usize) -> Option<Splice> {
    let pinned = plan.layout.of_kind(RegionKind::Pinned).next()?;
    let (start, text) = (plan.layout.regions[pinned].range.start, plan.layout.text_of(pinned));
    let content = text.trim_end().trim_end_matches("---").trim_end();
    let end = content.len() + text[content.len()..].find('\n')? + 1;
    let mut lines = String::new();
    for pin in pins.iter().filter(|pin| !pin.contains(['\n', '\r']) && !text.contains(pin.as_str())) {
        let line = format!("- {pin}{}", plan.line_end);
        if let Some(left) = room.checked_sub(line.len()) {
            (room, lines) = (left, lines + &line);
        }
    }
    let from = content.strip_suffix(NOTHING_PINNED).filter(|above| above.ends_with('\n')).map_or(end, str::len);
    (!lines.is_empty()).then_some(Splice { range: start + from..start + end, text: lines })
}

/// Parses the result afresh: our section must be found as written, and nothing may be left open to swallow what follows.
fn check_reading(plan: &Plan, result: &str, body: &str, hints: &Hints) -> Result<(), Unsound> {
    let mut hints = hints.clone();
    hints.is_notes = plan.layout.form == Form::Notes;
    let layout = Layout::of(result, &hints);
    let found: Vec<_> = layout.texts_of(RegionKind::Condensed).map(|text| condensed::read(text).0).collect();
    // Among notes, a fact that is marked to keep is a note like any other.
    let written = [if hints.is_notes { "" } else { &plan.kept_bullets }, body].concat();
    if plan.needs_engine() && !matches!(&found[..], [only] if only.trim().lines().eq(written.trim().lines())) {
        return Err(Unsound::Misread("the summary would not be found again where it was written"));
    }
    if layout.outline.ends_open && !plan.layout.outline.ends_open {
        return Err(Unsound::Misread("a fence or a comment would be left open"));
    }
    Ok(())
}

/// Every region that stays must be in the result, whole and in order.
fn check_verbatim(plan: &Plan, mut result: &str) -> Result<(), Unsound> {
    for at in plan.with_fate(Fate::Kept) {
        let kept = without_mark(plan.layout.text_of(at));
        // A separator belongs to the gap between two notes, and changes with that.
        let kept = if plan.layout.form == Form::Notes { note_content(kept) } else { kept };
        result = result.split_once(kept).ok_or(Unsound::Misread("a region that must stay would be altered"))?.1;
    }
    Ok(())
}

fn dropped(plan: &Plan, bullets: &[Bullet]) -> String {
    let staying: FxHashSet<&str> = bullets.iter().map(|bullet| bullet.text.as_str()).collect();
    let mut earlier = plan.earlier_facts();
    earlier.retain(|bullet| !staying.contains(bullet.text.as_str()));
    summary::render(&earlier, plan.line_end)
}

/// Our sections that someone has written in. Each is archived whole.
fn edited_sections<'a>(plan: &'a Plan) -> impl Iterator<Item = Range<usize>> + 'a {
    let is_edited =
        |&at: &usize| !condensed::is_as_written(plan.layout.text_of(at), plan.layout.form, &plan.terms.link);
    plan.layout.of_kind(RegionKind::Condensed).filter(is_edited).map(|at| plan.layout.regions[at].range.clone())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::plan::Terms;
    use crate::text::size::{Budget, Size};

    fn diary(top: &str) -> String {
        let entry = |day| format!("## 2026-03-{day:02}\n- {}\n\n", "word ".repeat(40));
        top.to_owned() + &(1..=28).map(entry).collect::<String>()
    }

    fn planned(text: &str) -> Plan<'_> {
        let budget = Budget { size: Size::bytes(1 << 20), max_lines: None };
        let terms = Terms { keep: 1, ..Terms::new(budget, |_, _| Vec::new()) };
        Plan::new(Layout::of(text, &Hints::default()), &terms)
    }

    fn rewritten(plan: &Plan, bullets: &[&str], pins: &[&str]) -> (String, Rewrite) {
        let bullets = bullets.iter().map(|&text| Bullet { text: text.to_owned(), ..Bullet::default() }).collect();
        let draft = Draft { bullets, pins: pins.iter().map(|&pin| pin.to_owned()).collect() };
        let rewrite = rewrite(plan, draft, &Hints::default()).unwrap();
        (plan.spliced(&rewrite.splices), rewrite)
    }

    fn moved<'a>(text: &'a str, rewrite: &Rewrite) -> Vec<&'a str> {
        let pieces = rewrite.moved.iter().map(|moved| &text[moved.text.clone()]);
        pieces.filter(|piece| !piece.is_empty() && !piece.starts_with("## 2026")).collect()
    }

    #[test]
    fn the_ceiling_holds_to_the_byte_and_only_acceptance_has_room_for_pins_besides() {
        for (pinned_lines, basis, kept_with_a_pin) in [(1, Basis::Target, 0), (3000, Basis::Acceptance, 1)] {
            let text = diary(&format!("## 📌 Pinned\n{}\n", "- A rule.\n".repeat(pinned_lines)));
            let plan = planned(&text);
            let kept =
                |over, pins| rewritten(&plan, &[&"x".repeat(plan.ceiling.bytes - "- \n".len() + over)], pins).1.bullets;
            assert_eq!(
                (plan.ceiling.basis, kept(0, &[]), kept(1, &[]), kept(0, &["Pin."])),
                (basis, 1, 0, kept_with_a_pin)
            );
        }
    }

    #[test]
    fn pins_go_at_the_end_of_the_pinned_text() {
        let (long, longest) = ("x".repeat(502), "y".repeat(503));
        for (pinned, pins, expected, replaced) in [
            ("- Old.\n\n---\n", vec!["New.", "Old.", "Two\nlines."], "- Old.\n- New.\n\n---\n## 🗜".to_owned(), vec![]),
            ("- Old.\n", vec!["New.", &longest, &long], format!("- Old.\n- New.\n- {long}\n\n## 🗜"), vec![]),
            ("_(none yet)_\n\n", vec!["New."], "- New.\n\n## 🗜".to_owned(), vec!["_(none yet)_\n"]),
            ("_(none yet)_\n\n", vec![], "_(none yet)_\n\n## 🗜".to_owned(), vec![]),
        ] {
            let text = diary(&format!("# Notes\n## 📌 Pinned\n{pinned}"));
            let (result, rewrite) = rewritten(&planned(&text), &[], &pins);
            let expected = format!("# Notes\n## 📌 Pinned\n{expected}").replace("---\n##", "---\n\n##");
            assert!(result.starts_with(&expected), "{result}");
            assert_eq!(moved(&text, &rewrite), replaced);
        }
    }

    #[test]
    fn a_pin_comes_before_a_summary_at_the_same_place_and_ends_its_line_as_the_file_does() {
        let text = diary("## 📌 Pinned\n- Old.\n## Learnings\n\n").replace("## 2026", "### 2026").replace('\n', "\r\n");
        let result = rewritten(&planned(&text), &[], &["New."]).0;
        assert!(result.starts_with("## 📌 Pinned\r\n- Old.\r\n- New.\r\n\r\n## 🗜"), "{result}");
    }

    #[test]
    fn what_leaves_the_summary_is_archived_and_an_edited_section_whole() {
        let text = diary("# Notes\n\n");
        let once = rewritten(&planned(&text), &["Stays.", "Goes."], &[]).0;
        for (from, to) in [
            ("", ""),
            ("- Goes.\n", "- Goes.\n```\nx\nx\n```\n"),
            ("Stays.", "Stays \u{1a}."),
            ("history", "history (never on Fridays)"),
            ("> Older", "> Ask first. Older"),
        ] {
            let text = diary(&once.replacen(from, to, 1));
            let rewrite = rewritten(&planned(&text), &["Stays."], &[]).1;
            let section = &text[text.find("## 🗜").unwrap()..text.find("## 2026").unwrap()];
            assert_eq!(moved(&text, &rewrite), Vec::from_iter((from != to).then_some(section)), "{to}");
            assert!(rewrite.dropped.contains("- Goes.\n") && !rewrite.dropped.contains("Stays."));
        }
    }

    #[test]
    fn a_result_that_is_not_as_planned_is_refused() {
        let text = diary("## 📌 Pinned\n- A rule.\n\n");
        let mut plan = planned(&text);
        let good = rewritten(&plan, &["A fact."], &[]).0;
        let reads = |result: &str| check_reading(&plan, result, "- A fact.\n", &Hints::default()).is_ok();
        assert_eq!(
            [reads(&good), reads(&good.replace("memcondense:1", "")), reads(&format!("{good}```\n"))],
            [true, false, false]
        );
        assert!(
            check_verbatim(&plan, &good).is_ok() && check_verbatim(&plan, &good.replace("A rule", "No rule")).is_err()
        );

        plan.ceiling.bytes = text.len();
        let largest = plan.terms.ratios.largest_accepted(text.len());
        let with_size = |bytes: usize| {
            let bullet = Bullet { text: "x".repeat(bytes - plan.fixed_bytes - "- \n".len()), ..Bullet::default() };
            rewrite(&plan, Draft { bullets: vec![bullet], ..Draft::default() }, &Hints::default()).err()
        };
        assert_eq!(
            [with_size(largest), with_size(largest + 1)],
            [None, Some(Unsound::NotSmaller { bytes: largest + 1 })]
        );
    }
}
