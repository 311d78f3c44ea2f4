//! The chosen facts as bullets.

use rustc_hash::FxHashSet;

use super::facts::{Fact, Facts, Origin, Showing};
use super::score::LASTING;
use crate::memory::summary::{Bullet, SUBJECT_JOINT};
use crate::text::words;

/// Between two facts on one line, where the first has no full stop.
const FACT_JOINT: &str = " ·";

/// `chosen` and the result are best first. Where `is_crowded`, the facts of one subject share a line.
pub fn bullets(facts: &Facts, chosen: &[usize], is_crowded: bool) -> Vec<Bullet> {
    let subjects = chosen.iter().flat_map(|&index| facts.path(&facts.all[index]));
    let shown_as_subjects: FxHashSet<u32> = subjects.filter_map(|subject| facts.subject(subject).stated_by).collect();
    let mut ranked: Vec<(usize, usize)> = chosen.iter().copied().enumerate().collect();
    ranked.retain(|&(_, index)| !shown_as_subjects.contains(&(index as u32)));
    ranked.sort_by_key(|&(_, index)| (facts.all[index].entry, index));
    let shares_line = |&(_, before): &(usize, usize), &(_, index): &(usize, usize)| {
        let (before, fact) = (&facts.all[before], &facts.all[index]);
        let is_same_field = before.subject == fact.subject && facts.subject(fact.subject).showing == Showing::Before;
        fact.origin == Origin::Passage
            && (before.entry, facts.line_subject(before)) == (fact.entry, facts.line_subject(fact))
            && facts.text(&before.scope) == facts.text(&fact.scope)
            && (fact.leans_on.is_some() || is_same_field || (is_crowded && before.subject == fact.subject))
    };
    let lines = ranked.chunk_by(shares_line).enumerate().map(|(position, line)| {
        let own: Vec<&Fact> = line.iter().map(|&(_, index)| &facts.all[index]).collect();
        (line.iter().map(|&(rank, _)| rank).min(), Bullet { position, ..bullet(facts, &own) })
    });
    let mut lines: Vec<_> = lines.collect();
    lines.sort_by_key(|(rank, _)| *rank);
    lines.into_iter().map(|(_, bullet)| bullet).collect()
}

fn bullet(facts: &Facts, line: &[&Fact]) -> Bullet {
    let (mut bullet, mut above) = (Bullet::default(), Vec::new());
    for subject in facts.path(line[0]).map(|index| facts.subject(index)) {
        match subject.showing {
            Showing::Date => bullet.date = subject.date,
            Showing::Before => {}
            _ => above.push(facts.text(&subject.text)),
        }
    }
    above.reverse();
    bullet.subject = above.join(SUBJECT_JOINT).replace('[', "(").replace(']', ")");
    for (index, fact) in line.iter().enumerate() {
        if index > 0 && !words::is_finished(&bullet.text) && !bullet.text.ends_with([';', '；']) {
            bullet.text.push_str(FACT_JOINT);
        }
        let label = facts.subject(fact.subject);
        if label.showing == Showing::Before && (index == 0 || line[index - 1].subject != fact.subject) {
            words::join(&mut bullet.text, facts.text(&label.text));
        }
        words::join(&mut bullet.text, facts.text(&fact.text));
        bullet.lasting |= fact.is_lasting || (fact.origin == Origin::Passage && fact.chance >= LASTING);
    }
    if line[0].origin == Origin::Passage {
        bullet.text.truncate(bullet.text.trim_end_matches([';', '；', ':', '：']).len());
    }
    bullet.text.push_str(facts.text(&line[0].scope));
    bullet
}
