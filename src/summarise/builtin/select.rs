//! Fills the room with the facts that add the most for their size, and stops when only noise is left.

use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::cues::Cues;
use super::facts::{Fact, Facts, Origin, Showing};
use super::score::{LASTING, WORTH_KEEPING};
use super::write;
use crate::memory::summary::{self, Bullet, Room};
use crate::text::redact::Redactor;
use crate::text::words::Term;

/// Below this many bytes a line, lines run out first, and the facts of one subject share a line.
const CROWDED_LINE_BYTES: usize = 140;
/// How many facts in a row may be too large before the room counts as full.
const MOST_MISSES: usize = 400;
/// How far from a chosen fact others are looked at again, as its subject or its line is now paid for.
const NEIGHBOURS: usize = 12;
const MOST_ROUNDS: usize = 4;
/// A fact whose worth has fallen under this share of the next one's goes back into the queue.
const NEARLY_BEST: f32 = 0.98;
/// The most facts that are taken together because each needs another.
const LONGEST_CHAIN: usize = 8;
/// The share of its worth that a fact loses when the file already has every two of its words in a row. Only a lasting
/// fact is then still worth keeping, so routine is said once at most.
const LOST_WHEN_SAID: f32 = 1.0 - WORTH_KEEPING / LASTING;
/// The bytes of `2026-03-01: `, and of the marks around a subject.
const DATE_BYTES: usize = 12;
const SUBJECT_MARK_BYTES: usize = 4;
/// Added to every price, since the shortest sentences are the least clear alone and would otherwise always win.
const READING_BYTES: usize = 40;

pub fn best(facts: &Facts, room: Room, redactor: &Redactor) -> Vec<Bullet> {
    let mut selection = Selection::new(facts, room);
    let mut bullets = Vec::new();
    // Sizes are estimates, since what lines share depends on what else is chosen. Each round starts from the truth.
    for _ in 0..MOST_ROUNDS {
        let before = selection.chosen.len();
        selection.fill(redactor);
        if selection.chosen.len() == before {
            break;
        }
        bullets = write::bullets(facts, &selection.chosen, selection.line_price > 0);
        let body = summary::render(&bullets, room.line_end);
        selection.used = Size { bytes: body.len(), lines: body.lines().count() };
    }
    summary::fit(&mut bullets, |some| room.holds(&summary::render(some, room.line_end)));
    bullets
}

#[derive(Clone, Copy, Default)]
struct Size {
    bytes: usize,
    lines: usize,
}

struct Selection<'a> {
    facts: &'a Facts,
    room: Room,
    /// What a line costs, in bytes, where lines run out first; otherwise 0.
    line_price: usize,
    /// The bits of a positive float sort as it does. Of equals, the newer comes first.
    queue: BinaryHeap<(u32, u32)>,
    /// Best first.
    chosen: Vec<usize>,
    is_chosen: Vec<bool>,
    /// For each subject, how many chosen facts and subjects stand right under it.
    counts: Vec<u32>,
    said_pairs: FxHashSet<(Term, Term)>,
    used: Size,
}

impl<'a> Selection<'a> {
    fn new(facts: &'a Facts, room: Room) -> Self {
        let line_price = room.lines.map(|lines| room.bytes / lines.max(1)).filter(|&price| price > CROWDED_LINE_BYTES);
        let (line_price, count) = (line_price.unwrap_or(0), facts.all.len());
        let (is_chosen, counts) = (vec![false; count], vec![0; facts.subjects.len()]);
        let (queue, chosen, used, said_pairs, mut needed) = Default::default();
        let mut selection = Self { facts, room, line_price, queue, chosen, is_chosen, counts, said_pairs, used };
        facts.all.iter().filter(|fact| fact.origin == Origin::Kept).for_each(|fact| selection.say(fact));
        let offers = (0..count).filter_map(|index| Some((selection.offer(index, &mut needed)?.0, index as u32)));
        Self { queue: offers.collect(), ..selection }
    }

    fn fill(&mut self, redactor: &Redactor) {
        let (mut needed, mut missed, mut misses) = (Vec::new(), Vec::new(), 0);
        while let Some((_, index)) = self.queue.pop() {
            let Some((rate, size)) = self.offer(index as usize, &mut needed) else { continue };
            if self.queue.peek().is_some_and(|next| f32::from_bits(rate) < NEARLY_BEST * f32::from_bits(next.0)) {
                self.queue.push((rate, index));
            } else if size.bytes > self.room.bytes {
                continue;
            } else if !self.has_room_for(size) {
                missed.push((rate, index));
                misses += 1;
                if misses > MOST_MISSES {
                    break;
                }
            } else if needed.iter().all(|&index| self.is_safe(&self.facts.all[index], redactor)) {
                misses = 0;
                needed.iter().rev().for_each(|&index| self.choose(index));
            }
        }
        self.queue.extend(missed);
    }

    fn has_room_for(&self, size: Size) -> bool {
        self.used.bytes + size.bytes <= self.room.bytes
            && self.room.lines.is_none_or(|most| self.used.lines + size.lines <= most)
    }

    fn is_safe(&self, fact: &Fact, redactor: &Redactor) -> bool {
        let mut line = [self.facts.text(&fact.text), self.facts.text(&fact.scope)].concat();
        for subject in
            self.facts.path(fact).map(|index| self.facts.subject(index)).filter(|subject| !subject.text.is_empty())
        {
            line.insert_str(0, if subject.showing == Showing::Before { " " } else { ": " });
            line.insert_str(0, self.facts.text(&subject.text));
        }
        !line.contains(|c: char| c.is_control() && c != '\t')
            && !redactor.finds_any(&line)
            && !summary::addresses_a_model(&line)
    }

    /// Its chance of being needed, less what the file would say without it.
    fn worth(&self, fact: &Fact) -> f32 {
        let terms = self.facts.terms(&fact.terms);
        let said = terms.windows(2).filter(|pair| self.said_pairs.contains(&(pair[0], pair[1]))).count();
        fact.chance * (1.0 - LOST_WHEN_SAID * (said as f32 / terms.len().saturating_sub(1).max(1) as f32).powi(2))
    }

    fn say(&mut self, fact: &Fact) {
        self.said_pairs.extend(self.facts.terms(&fact.terms).windows(2).map(|pair| (pair[0], pair[1])));
    }

    /// The worth by the byte, as bits, and the size of the fact with all that it needs, which are put in `needed`.
    fn offer(&self, index: usize, needed: &mut Vec<usize>) -> Option<(u32, Size)> {
        let first = &self.facts.all[index];
        if self.is_chosen[index]
            || first.is_dropped
            || first.is_slight
            || first.origin == Origin::Kept
            || first.chance < WORTH_KEEPING
        {
            return None;
        }
        let mut worth = self.worth(first);
        if first.origin == Origin::Passage && worth < WORTH_KEEPING && !first.shape.cues.any(Cues::CORRECTION) {
            return None;
        }
        needed.clear();
        needed.push(index);
        let (mut size, mut next) = (self.size(first), 0);
        while let Some(fact) = needed.get(next).map(|&index| &self.facts.all[index]) {
            let sequel = fact.sequel.filter(|&sequel| !self.facts.all[sequel as usize].is_dropped);
            for index in [fact.leans_on, sequel].into_iter().flatten().map(|index| index as usize) {
                let other = &self.facts.all[index];
                if !self.is_chosen[index] && other.origin != Origin::Kept && !needed.contains(&index) {
                    let own = if other.entry == fact.entry {
                        Size { bytes: other.text.len() + 1, lines: 0 }
                    } else {
                        self.size(other)
                    };
                    size = Size { bytes: size.bytes + own.bytes, lines: size.lines + own.lines };
                    worth += self.worth(other);
                    needed.push(index);
                }
            }
            if fact.is_dropped || needed.len() > LONGEST_CHAIN {
                return None;
            }
            next += 1;
        }
        // A title that is shown for the first time states its own fact.
        let new_subjects = self.facts.path(first).take_while(|&subject| self.counts[subject as usize] == 0);
        let titles =
            new_subjects.filter_map(|subject| self.facts.subject(subject).stated_by).map(|index| index as usize);
        worth += titles.filter(|&index| !self.is_chosen[index]).map(|index| self.facts.all[index].chance).sum::<f32>();
        let price = READING_BYTES + size.bytes + size.lines * self.line_price / 2;
        Some(((worth / price as f32).max(0.0).to_bits(), size))
    }

    fn size(&self, fact: &Fact) -> Size {
        let line = "- ".len() + self.room.line_end.len();
        let is_under_label = self.facts.subject(fact.subject).showing == Showing::Before;
        let is_open = self.counts[fact.subject as usize] > 0;
        let leans = fact.leans_on.is_some_and(|antecedent| self.is_chosen[antecedent as usize]);
        if leans || (is_open && (is_under_label || (self.line_price > 0 && fact.origin == Origin::Passage))) {
            return Size { bytes: fact.text.len() + 1, lines: 0 };
        }
        let (mut size, mut is_new) = (Size { bytes: fact.text.len() + fact.scope.len() + line, lines: 1 }, true);
        for (index, subject) in self.facts.path(fact).map(|index| (index as usize, self.facts.subject(index))) {
            let bytes = match subject.showing {
                Showing::Date if subject.date.is_none() => break,
                Showing::Date => DATE_BYTES,
                Showing::Before => subject.text.len() + 1,
                _ if subject.stated_by.is_some_and(|title| self.is_chosen[title as usize]) => SUBJECT_MARK_BYTES,
                _ => subject.text.len() + SUBJECT_MARK_BYTES,
            };
            match self.counts[index] {
                0 => size.bytes += bytes,
                // The second brings a line for the two to share, and both are indented.
                1 if is_new => size = Size { bytes: size.bytes + line + 4, lines: size.lines + 1 },
                1 => {}
                _ => size.bytes += 2,
            }
            is_new &= self.counts[index] == 0;
        }
        size
    }

    fn choose(&mut self, index: usize) {
        let fact = &self.facts.all[index];
        let size = self.size(fact);
        self.used = Size { bytes: self.used.bytes + size.bytes, lines: self.used.lines + size.lines };
        self.is_chosen[index] = true;
        self.chosen.push(index);
        self.say(fact);
        let opens = self.counts[fact.subject as usize] == 0;
        for subject in self.facts.path(fact).filter(|_| size.lines > 0) {
            self.counts[subject as usize] += 1;
            if self.counts[subject as usize] > 1 {
                break;
            }
        }
        let mut needed = Vec::new();
        for other in index.saturating_sub(NEIGHBOURS)..(index + NEIGHBOURS).min(self.is_chosen.len()) {
            let near = &self.facts.all[other];
            let gains = (opens && near.entry == fact.entry) || near.leans_on == Some(index as u32);
            if let Some((rate, _)) = gains.then(|| self.offer(other, &mut needed)).flatten() {
                self.queue.push((rate, other as u32));
            }
        }
    }
}
