//! Fills the room with the facts that add the most for their size.

use std::collections::BinaryHeap;

use super::facts::{Fact, Facts, Origin};
use super::label;
use super::worth::Worth;
use crate::memory::summary::{self, Bullet, Room};
use crate::text::redact::Redactor;
use crate::text::words;

/// Below this many bytes a line, lines run out first, and an entry's facts share one.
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
/// What an action gains once its lesson is chosen.
const WITH_ITS_LESSON: f32 = 1.2;

pub fn best(facts: &Facts, worth: Worth, room: Room, redactor: &Redactor) -> Vec<Bullet> {
    let mut selection = Selection::new(facts, worth, room);
    let mut bullets = Vec::new();
    // Sizes are estimates, since what lines share depends on what else is chosen. Each round starts from the truth.
    for _ in 0..MOST_ROUNDS {
        let before = selection.chosen.len();
        selection.fill(redactor);
        if selection.chosen.len() == before {
            break;
        }
        bullets = selection.bullets();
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
    worth: Worth<'a>,
    room: Room,
    /// What a line costs, in bytes, where lines run out first; otherwise 0.
    line_price: usize,
    /// The bits of a positive float sort as it does. Of equals, the newer comes first.
    queue: BinaryHeap<(u32, u32)>,
    /// Best first.
    chosen: Vec<usize>,
    is_chosen: Vec<bool>,
    /// For each fact, the first of its run of one date, and of one date and subject (and entry, where they share lines).
    runs: Vec<(u32, u32)>,
    /// How many are chosen in the run of a date, and of a subject, that starts at each fact.
    counts: Vec<(u32, u32)>,
    used: Size,
}

impl<'a> Selection<'a> {
    fn new(facts: &'a Facts, worth: Worth<'a>, room: Room) -> Self {
        let line_price = room.lines.map(|lines| room.bytes / lines.max(1)).filter(|&price| price > CROWDED_LINE_BYTES);
        let mut runs: Vec<(u32, u32)> = Vec::with_capacity(facts.all.len());
        for (index, fact) in facts.all.iter().enumerate() {
            let before = index.checked_sub(1).map(|before| (&facts.all[before], runs[before]));
            let before = before.filter(|(before, _)| before.date == fact.date && before.origin == fact.origin);
            let same = before.filter(|(before, _)| {
                before.subject == fact.subject
                    && (line_price.is_none() || (before.entry == fact.entry && fact.origin == Origin::Passage))
            });
            runs.push((before.map_or(index as u32, |(_, run)| run.0), same.map_or(index as u32, |(_, run)| run.1)));
        }
        let (line_price, count) = (line_price.unwrap_or(0), facts.all.len());
        let (is_chosen, counts) = (vec![false; count], vec![(0, 0); count]);
        let (queue, chosen, used, mut needed) = Default::default();
        let selection = Self { facts, worth, room, line_price, queue, chosen, is_chosen, runs, counts, used };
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
        let (subject, text) = (&self.facts.subjects[fact.subject as usize].text, self.facts.text(fact));
        let line = if subject.is_empty() { text } else { &format!("{subject}: {text}") };
        !line.contains(|c: char| c.is_control() && c != '\t')
            && !redactor.finds_any(line)
            && !summary::addresses_a_model(line)
    }

    /// The worth by the byte, as bits, and the size of the fact with all that it needs, which are put in `needed`.
    fn offer(&self, index: usize, needed: &mut Vec<usize>) -> Option<(u32, Size)> {
        needed.clear();
        let first = &self.facts.all[index];
        if self.is_chosen[index] || first.is_dropped || first.origin == Origin::Kept {
            return None;
        }
        needed.push(index);
        let (mut worth, mut size, mut next) = (0.0, Size::default(), 0);
        while let Some(&index) = needed.get(next) {
            let fact = &self.facts.all[index];
            let sequel = fact.sequel.map(|sequel| sequel as usize).filter(|&sequel| !self.facts.all[sequel].is_dropped);
            for other in [fact.leans_on.map(|antecedent| antecedent as usize), sequel].into_iter().flatten() {
                if !self.is_chosen[other] && self.facts.all[other].origin != Origin::Kept && !needed.contains(&other) {
                    needed.push(other);
                }
            }
            if fact.is_dropped || needed.len() > LONGEST_CHAIN {
                return None;
            }
            let goes_with_chosen = fact.lesson.is_some_and(|lesson| self.is_chosen[lesson as usize]);
            worth += self.worth.of(index) * if goes_with_chosen { WITH_ITS_LESSON } else { 1.0 };
            let own = self.size(index);
            size = Size { bytes: size.bytes + own.bytes, lines: size.lines + own.lines };
            next += 1;
        }
        let price = if self.line_price == 0 { size.bytes } else { size.bytes + size.lines * self.line_price / 2 };
        Some(((worth / price as f32).max(0.0).to_bits(), size))
    }

    fn size(&self, index: usize) -> Size {
        let fact = &self.facts.all[index];
        let (day, run) = self.runs[index];
        let (of_day, of_run) = (self.counts[day as usize].0, self.counts[run as usize].1);
        let mut size = Size { bytes: fact.text.len() + 1, lines: 0 };
        if fact.leans_on.is_some() || (self.line_price > 0 && of_run > 0) {
            return size;
        }
        let line = 1 + self.room.line_end.len();
        let subject = self.facts.subjects[fact.subject as usize].text.len();
        size = Size { bytes: size.bytes + line, lines: 1 };
        for (is_shown, chosen, bytes) in [(fact.date.is_some(), of_day, 12), (subject > 0, of_run, subject + 3)] {
            match chosen {
                _ if !is_shown => {}
                0 => size.bytes += bytes,
                // The second brings a line for the two to share, and both are indented.
                1 => size = Size { bytes: size.bytes + line + 4, lines: size.lines + 1 },
                _ => size.bytes += 2,
            }
        }
        size
    }

    fn choose(&mut self, index: usize) {
        let (fact, size, (day, run)) = (&self.facts.all[index], self.size(index), self.runs[index]);
        self.used = Size { bytes: self.used.bytes + size.bytes, lines: self.used.lines + size.lines };
        self.is_chosen[index] = true;
        self.chosen.push(index);
        self.worth.say(self.facts.terms(fact));
        let opens_run = self.counts[run as usize].1 == 0;
        if opens_run {
            self.worth.say(&self.facts.subjects[fact.subject as usize].terms);
        }
        if size.lines > 0 {
            self.counts[day as usize].0 += 1;
            self.counts[run as usize].1 += 1;
        }
        let shares = opens_run && (fact.subject != 0 || self.line_price > 0);
        let mut needed = Vec::new();
        for other in index.saturating_sub(NEIGHBOURS)..(index + NEIGHBOURS).min(self.runs.len()) {
            let near = &self.facts.all[other];
            let gains =
                (shares && self.runs[other].1 == run) || [near.leans_on, near.lesson].contains(&Some(index as u32));
            if let Some((rate, _)) = gains.then(|| self.offer(other, &mut needed)).flatten() {
                self.queue.push((rate, other as u32));
            }
        }
    }

    /// The chosen facts as bullets, best first.
    fn bullets(&self) -> Vec<Bullet> {
        let all = &self.facts.all;
        let mut ranked: Vec<(usize, usize)> = self.chosen.iter().copied().enumerate().collect();
        ranked.sort_by_key(|&(_, index)| (all[index].entry, index));
        let mut bullets: Vec<(usize, Bullet)> = Vec::new();
        let mut head = 0;
        for (position, &(rank, index)) in ranked.iter().enumerate() {
            let (fact, text) = (&all[index], self.facts.text(&all[index]));
            let subject_of = |index: usize| &self.facts.subjects[all[index].subject as usize].text;
            let near = || ranked[position..].iter().take(NEIGHBOURS).take_while(|next| all[next.1].entry == fact.entry);
            let lasting = self.worth.is_lasting(index);
            let mut rest = near().skip(1).peekable();
            let stands_alone =
                fact.leans_on.is_none() && rest.peek().is_some_and(|next| all[next.1].leans_on.is_none());
            // Its words will be there as a subject. A lesson stays all the same, since a later pass may drop that.
            if stands_alone && !lasting && rest.any(|next| subject_of(next.1).ends_with(text.trim_end_matches('.'))) {
                continue;
            }
            let is_action = fact.lesson == Some(head as u32) && fact.subject == all[head].subject && lasting;
            let shares_line = self.line_price > 0 && self.runs[head].1 == self.runs[index].1;
            let joins = fact.leans_on.is_some() || is_action || shares_line;
            if let Some((best, bullet)) = bullets.last_mut().filter(|_| joins) {
                if !words::is_finished(&bullet.text) {
                    bullet.text.push('.');
                }
                words::join(&mut bullet.text, text);
                bullet.lasting |= lasting;
                *best = rank.min(*best);
                continue;
            }
            head = index;
            // Between two facts of one topic, it is shorter to stand under it too.
            let topic = bullets.last().map(|(_, last)| &last.subject).filter(|topic| {
                fact.subject == 0
                    && fact.origin == Origin::Passage
                    && near().find(|next| all[next.1].subject != 0).is_some_and(|next| subject_of(next.1) == *topic)
                    && all[ranked[position - 1].1].entry == fact.entry
                    && !label::classify(topic).is_binding
            });
            let (subject, text) = (topic.unwrap_or(subject_of(index)).clone(), text.to_owned());
            bullets.push((rank, Bullet { date: fact.date, subject, text, lasting, position }));
        }
        bullets.sort_by_key(|(rank, _)| *rank);
        bullets.into_iter().map(|(_, bullet)| bullet).collect()
    }
}
