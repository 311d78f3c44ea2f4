//! From a plan and an engine's draft to a rewrite that has been checked, whatever the engine did.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::condensed;
use super::layout::{Hints, Kind, Layout};
use super::plan::{Fate, Moved, Plan};
use super::room::Basis;
use super::splice::Splice;
use crate::summary::{self, Bullet, Draft};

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
    NotSmaller {
        bytes: usize,
    },
    /// The result does not read back as planned.
    Misread(&'static str),
}

pub fn rewrite(plan: &Plan, draft: Draft, hints: &Hints) -> Result<Rewrite, Unsound> {
    let Draft { mut bullets, pins } = draft;
    let pin_bytes = usize::from(plan.terms.ratios.pin_bytes);
    let allowance = if plan.ceiling.basis == Basis::Acceptance { pin_bytes } else { 0 };
    let splices_for = |bullets: &[Bullet], hoist: Option<&Splice>| {
        let mut splices = plan.splices(&summary::render(bullets, plan.line_end));
        splices.extend(hoist.cloned());
        splices.sort_by_key(|splice| (splice.range.start, splice.range.end, Some(splice) != hoist));
        splices
    };
    let fits = |bullets: &[Bullet], hoist: Option<&Splice>| {
        let result = plan.spliced(&splices_for(bullets, hoist));
        summary::render(bullets, plan.line_end).len() <= plan.ceiling.bytes && plan.fits(&result, allowance)
    };
    let hoist = hoisted(plan, &pins, pin_bytes).filter(|hoist| fits(&[], Some(hoist)));
    summary::fit(&mut bullets, |some| fits(some, hoist.as_ref()));

    let splices = splices_for(&bullets, hoist.as_ref());
    let result = plan.spliced(&splices);
    if result.len() > plan.terms.ratios.largest_accepted(plan.layout.text.len()) {
        return Err(Unsound::NotSmaller { bytes: result.len() });
    }
    check_reading(plan, &result, &summary::render(&bullets, plan.line_end), hints)?;

    let mut moved = plan.moved();
    moved.extend(
        hoist
            .map(|hoist| hoist.range)
            .into_iter()
            .chain(edited_summary_lines(plan))
            .map(|text| Moved { heading: None, text }),
    );
    Ok(Rewrite { splices, moved, dropped: dropped(plan, &bullets), bullets: bullets.len() })
}

/// Adds sentences to the end of the first pinned section's own text.
fn hoisted(plan: &Plan, pins: &[String], mut room: usize) -> Option<Splice> {
    let pinned = plan.layout.of_kind(Kind::Pinned).next()?;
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

/// Parses the result afresh: our section must be found as written, and no heading that stays may have been swallowed.
fn check_reading(plan: &Plan, result: &str, body: &str, hints: &Hints) -> Result<(), Unsound> {
    if plan.needs_engine() {
        let mut hints = hints.clone();
        hints.is_notes = plan.layout.form == super::layout::Form::Notes;
        let layout = Layout::of(result, &hints);
        let found: Vec<&str> =
            layout.of_kind(Kind::Condensed).map(|at| condensed::read(layout.text_of(at)).0.trim()).collect();
        if found != [body.trim()] {
            return Err(Unsound::Misread("the summary would not be found again where it was written"));
        }
        if layout.ends_open && !plan.layout.ends_open {
            return Err(Unsound::Misread("a fence or a comment would be left open"));
        }
    }
    let mut rest = result;
    for at in
        (0..plan.fates.len()).filter(|&at| plan.fates[at] == Fate::Kept && plan.layout.regions[at].kind != Kind::Pinned)
    {
        let kept = plan.layout.text_of(at).trim_start_matches(super::layout::BOM);
        let found = rest.find(kept).ok_or(Unsound::Misread("a region that must stay would be altered"))?;
        rest = &rest[found + kept.len()..];
    }
    Ok(())
}

fn dropped(plan: &Plan, bullets: &[Bullet]) -> String {
    let staying: FxHashSet<&str> = bullets.iter().map(|bullet| bullet.text.as_str()).collect();
    let mut earlier = summary::parse(&plan.earlier_summary());
    earlier.retain(|bullet| !staying.contains(bullet.text.as_str()));
    summary::render(&earlier, plan.line_end)
}

/// Lines that someone wrote into our section in a form that rewriting it would not keep exactly.
fn edited_summary_lines(plan: &Plan) -> Vec<Range<usize>> {
    let mut edited = Vec::new();
    for at in plan.layout.of_kind(Kind::Condensed) {
        let (region, mut start) = (plan.layout.text_of(at), plan.layout.regions[at].range.start);
        let body = condensed::read(region).0;
        start += region.find(body).unwrap_or(0);
        let as_we_write_it = summary::render(&summary::parse(body), "\n");
        let ours: FxHashSet<&str> = as_we_write_it.lines().collect();
        for line in body.split_inclusive('\n') {
            let content = line.trim_end_matches(['\r', '\n']);
            if !content.trim().is_empty() && (!ours.contains(content) || content.contains(crate::text::decode::STRAY)) {
                edited.push(start..start + line.len());
            }
            start += line.len();
        }
    }
    edited
}
