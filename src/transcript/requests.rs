//! Which of the requests, and of all else that happened, stay word for word when not all can.

use rustc_hash::FxHashSet;

use super::digest::{Entry, Kind};
use crate::text::words::{self, list};

/// Longer than this, a message is mostly pasted matter, and only its start and its standing sentences have first claim.
const SHORT_BYTES: usize = 400;
const START_BYTES: usize = 240;
const GAP: &str = "\n[…]\n";
const LEFT_OUT: &str = "\n[The rest is left out.]";
/// A task often takes a few turns, so instructions count as the current task's until this many have ended.
const TURNS_OF_A_TASK: usize = 3;
const NEWEST_FAILURES: usize = 5;

/// How much may be in use once each rank has had its claim.
#[derive(Clone, Copy)]
pub struct Rooms {
    /// The open request, the user's rules, answers and refusals, and what the current task needs.
    pub vital: usize,
    /// Each request with its outcome, and the newest failures.
    pub history: usize,
    /// Long messages in full, and older failures.
    pub spare: usize,
}

/// The chosen entries, oldest first. `later_turns` have begun since the last of them.
pub fn choose(entries: &[Entry], later_turns: usize, rooms: Rooms, size: &dyn Fn(&Entry) -> usize) -> Vec<Entry> {
    let mut choice = Choice { entries, size, pieces: vec![Vec::new(); entries.len()], used: 0 };
    let newest =
        |kinds: &[Kind]| Vec::from_iter((0..entries.len()).rev().filter(|&at| kinds.contains(&entries[at].kind)));
    let (requests, outcomes) = (newest(&[Kind::Request]), newest(&[Kind::Outcome]));
    let turns_since = |at: usize| outcomes.partition_point(|&outcome| outcome > at);
    let outcome_of = |at: usize| turns_since(at).checked_sub(1).map(|index| outcomes[index]);
    let Rooms { vital, history, spare } = rooms;

    // Without the first outcome and the last, finished requests would read as open.
    let open = requests.iter().take_while(|&&at| turns_since(at) == 0);
    for &at in open.clone().chain(outcomes.first()).chain(outcomes.last()) {
        choice.start(at, vital);
    }
    for at in newest(&[Kind::Reason, Kind::Answer]).into_iter().chain(newest(&[Kind::Unconfirmed, Kind::Refused])) {
        _ = choice.whole(at, vital) || choice.start(at, vital);
    }
    // Short messages first: an order in a pasted log must not crowd out one that the user typed.
    let (short, long): (Vec<usize>, _) = requests.iter().partition(|&&at| entries[at].text.len() <= SHORT_BYTES);
    let mut rules = FxHashSet::default();
    let texts = short.iter().map(|&at| (at, entries[at].text.as_str()));
    let texts = texts.chain(long.iter().flat_map(|&at| sentences(&entries[at].text).map(move |text| (at, text))));
    for (at, text) in texts.filter(|(_, text)| list!("standing-request").occurs_in(text) && rules.insert(*text)) {
        choice.add(at, text, vital);
    }
    open.for_each(|&at| _ = choice.whole(at, vital));
    for at in newest(&[Kind::Instructions, Kind::Output]) {
        let is_current = entries[at].kind == Kind::Output || turns_since(at) + later_turns <= TURNS_OF_A_TASK;
        _ = is_current && choice.whole(at, vital) || choice.start(at, history);
    }

    let failures = newest(&[Kind::Failure]);
    failures.iter().take(NEWEST_FAILURES).for_each(|&at| _ = choice.whole(at, history));
    for &at in &requests {
        if choice.start(at, history) {
            outcome_of(at).into_iter().for_each(|outcome| _ = choice.whole(outcome, history));
        }
    }
    let begun = Vec::from_iter(requests.iter().filter(|&&at| !choice.pieces[at].is_empty()));
    begun.into_iter().chain(&failures).for_each(|&at| _ = choice.whole(at, spare));
    (0..entries.len()).filter_map(|at| choice.entry(at, &choice.pieces[at])).collect()
}

struct Choice<'e> {
    entries: &'e [Entry],
    size: &'e dyn Fn(&Entry) -> usize,
    /// What is quoted of each entry so far.
    pieces: Vec<Vec<&'e str>>,
    used: usize,
}

impl<'e> Choice<'e> {
    fn entry(&self, at: usize, pieces: &[&str]) -> Option<Entry> {
        let Entry { kind, about, text } = &self.entries[at];
        let ending = if pieces == [text.as_str()] { "" } else { LEFT_OUT };
        (!pieces.is_empty()).then(|| Entry::new(*kind, about, &(pieces.join(GAP) + ending)))
    }

    fn claim(&mut self, at: usize, pieces: Vec<&'e str>, room: usize) -> bool {
        let size = |pieces: &[&str]| self.entry(at, pieces).map_or(0, |entry| (self.size)(&entry));
        let used = self.used - size(&self.pieces[at]) + size(&pieces);
        if used <= room {
            (self.used, self.pieces[at]) = (used, pieces);
        }
        used <= room
    }

    /// Each of these returns whether the text is now quoted.
    fn add(&mut self, at: usize, text: &'e str, room: usize) -> bool {
        if self.pieces[at].iter().any(|piece| piece.contains(text)) {
            return true;
        }
        let mut pieces = Vec::from_iter(self.pieces[at].iter().copied().filter(|piece| !text.contains(piece)));
        pieces.push(text);
        pieces.sort_by_key(|piece| piece.as_ptr());
        self.claim(at, pieces, room)
    }

    fn whole(&mut self, at: usize, room: usize) -> bool {
        self.add(at, &self.entries[at].text, room)
    }

    fn start(&mut self, at: usize, room: usize) -> bool {
        let Entry { kind, text, .. } = &self.entries[at];
        if text.len() <= SHORT_BYTES || *kind == Kind::Outcome {
            return self.whole(at, room);
        }
        let start = &text[..text.floor_char_boundary(START_BYTES)];
        let end = start.rfind('\n').or_else(|| start.rfind(' ')).filter(|&end| end > START_BYTES / 4);
        self.add(at, &start[..end.unwrap_or(start.len())], room)
    }
}

/// The short sentences outside code fences.
fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let prose = text.split("```").step_by(2).flat_map(str::lines);
    prose.flat_map(words::sentences).map(str::trim).filter(|sentence| sentence.len() <= SHORT_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_open_request_comes_first_then_standing_ones_and_then_the_newest() {
        let long =
            format!("Here is the log. {} Never edit the lock file.\n```\nmust retry\n```", "It ran. ".repeat(60));
        let said = ["Always ask before a deploy.", &long, "Rename the queue.", "Add a timeout."];
        let mut entries = Vec::from(said.map(|text| Entry::new(Kind::Request, "", text)));
        entries.extend([Entry::new(Kind::Outcome, "", "Added."), Entry::new(Kind::Request, "", "ok")]);
        let chosen = |room| {
            let chosen = choose(&entries, 0, Rooms { vital: room, history: room, spare: room }, &|e| e.text.len());
            Vec::from_iter(chosen.into_iter().map(|entry| entry.text))
        };
        assert_eq!(chosen(8), ["Added.", "ok"]);
        let rule = format!("Never edit the lock file.{LEFT_OUT}");
        assert_eq!(chosen(100), [said[0], &rule, said[3], "Added.", "ok"]);
        assert_eq!(chosen(9000), Vec::from_iter(entries.iter().map(|entry| entry.text.clone())));
    }
}
