//! The results and calls that stages 1 and 2 leave alone, however old they are.

use rustc_hash::FxHashMap;

use super::exchange::{self, Exchange};
use super::meaning::{self, Meaning, Trust};
use super::reading::{Id, Part};
use super::record::Record;
use super::tools::Tools;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    WhileThereIsRoom,
    Always,
}

/// Outlasts edits to the record, as a position within it would not.
type Key = (u32, Option<Id>, bool);

fn key(record: &Record, part: &Part) -> Key {
    (record.index, part.call, part.is_result())
}

#[derive(Default)]
pub struct Kept(FxHashMap<Key, Claim>);

impl Kept {
    /// What the host no longer sends is judged alike, so that a run after a summary finds nothing new to empty.
    pub fn find(records: &[Record], tools: &Tools) -> Self {
        let (mut kept, mut newest, mut has_repeats) = (Self::default(), FxHashMap::default(), false);
        for exchange in exchange::all(records.iter()) {
            let meaning = meaning::of(&exchange, tools);
            has_repeats |= meaning == Meaning::Repeat;
            let mut supersede = |what: String| newest.insert((exchange.record.reading.link.aside, what), exchange);
            match meaning {
                Meaning::Ordinary => {}
                Meaning::Instructions => _ = supersede(exchange.label()),
                Meaning::Todo if tools.names(|tools| &tools.todo_lists, &exchange.tool()) => {
                    supersede(exchange.tool().into_owned());
                }
                Meaning::Answer | Meaning::Plan | Meaning::Todo => kept.add_both(exchange, Claim::Always),
                Meaning::Refusal(Trust::Confirmed | Trust::Unconfirmed) => kept.add(exchange, Claim::Always),
                _ => kept.add(exchange, Claim::WhileThereIsRoom),
            }
            if !meaning::interjections(&exchange, tools).is_empty() {
                kept.add(exchange, Claim::Always);
            }
        }
        newest.into_values().for_each(|exchange| kept.add_both(exchange, Claim::WhileThereIsRoom));
        if has_repeats {
            let earlier = meaning::repeats(exchange::all(records.iter()), tools).into_iter().filter_map(|pair| pair.1);
            earlier.for_each(|exchange| kept.add(exchange, Claim::WhileThereIsRoom));
        }
        kept
    }

    fn add(&mut self, exchange: Exchange, claim: Claim) {
        let held = self.0.entry(key(exchange.record, exchange.result)).or_insert(claim);
        *held = claim.max(*held);
    }

    fn add_both(&mut self, exchange: Exchange, claim: Claim) {
        self.add(exchange, claim);
        self.0.extend(exchange.call.map(|(record, call)| (key(record, call), claim)));
    }

    pub fn holds(&self, record: &Record, part: &Part) -> bool {
        self.0.contains_key(&key(record, part))
    }

    /// Not even as a last resort may it be cut.
    pub fn always_holds(&self, record: &Record, part: &Part) -> bool {
        self.0.get(&key(record, part)) == Some(&Claim::Always)
    }
}
