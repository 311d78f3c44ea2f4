//! The last check before anything is written: the result is no less sound than the input was.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::document::Document;
use super::error::Hazard;
use super::reading::{Id, PartKind};
use super::record::Record;

/// Calls and results, matched oldest first, since ids can repeat.
#[derive(Default)]
pub struct Pairing {
    /// The records of calls that have no result.
    unanswered: FxHashMap<Id, VecDeque<usize>>,
    /// How many results have no call.
    unasked: FxHashMap<Id, usize>,
}

impl Pairing {
    /// `paired` is told the record of each call and of its result.
    pub fn of(records: &[Record], mut paired: impl FnMut(usize, usize)) -> Self {
        let mut pairing = Self::default();
        for (index, record) in records.iter().enumerate().filter(|(_, record)| record.live) {
            for (part, id) in record.reading.parts.iter().filter_map(|part| Some((part, part.call?))) {
                let waiting = pairing.unanswered.entry(id).or_default();
                if !part.is_result() {
                    waiting.push_back(index);
                } else if let Some(call) = waiting.pop_front() {
                    paired(call, index);
                } else {
                    *pairing.unasked.entry(id).or_default() += 1;
                }
                if waiting.is_empty() {
                    pairing.unanswered.remove(&id);
                }
            }
        }
        pairing
    }
}

pub struct Soundness {
    pairing: Pairing,
    missing_parents: FxHashSet<Id>,
    signed_blocks: FxHashSet<Id>,
    unparsed: usize,
}

impl Soundness {
    pub fn of(document: &Document) -> Self {
        let records = &document.records;
        let links = || records.iter().map(|record| record.reading.link);
        // Nearly every parent is the record before, which keeps this set small.
        let previous_ids = std::iter::once(None).chain(links().map(|link| link.id));
        let distant = links().zip(previous_ids).filter(|(link, previous)| link.parent != *previous);
        let mut missing_parents: FxHashSet<Id> = distant.filter_map(|(link, _)| link.parent).collect();
        links().filter_map(|link| link.id).for_each(|id| _ = missing_parents.remove(&id));
        let signed = records.iter().flat_map(|record| record.blocks(PartKind::SIGNED)).map(Id::of_bytes);
        Self {
            pairing: Pairing::of(records, |_, _| {}),
            missing_parents,
            signed_blocks: signed.collect(),
            unparsed: records.iter().filter(|record| !record.parses).count(),
        }
    }

    /// How many calls have no result, and how many results no call.
    pub fn unpaired(&self) -> (usize, usize) {
        (self.pairing.unanswered.values().map(VecDeque::len).sum(), self.pairing.unasked.values().sum())
    }

    pub fn no_worse_than(&self, input: &Self) -> Result<(), Hazard> {
        let (now, before) = (&self.pairing, &input.pairing);
        let unanswered_before = |id: &Id| before.unanswered.get(id).map_or(0, VecDeque::len);
        let fault = if self.unparsed > input.unparsed {
            "a record that does not parse"
        } else if now.unanswered.iter().any(|(id, calls)| calls.len() > unanswered_before(id)) {
            "a tool call without its result"
        } else if now.unasked.iter().any(|(id, results)| results > before.unasked.get(id).unwrap_or(&0)) {
            "a tool result without its call"
        } else if !self.missing_parents.is_subset(&input.missing_parents) {
            "a record without its parent"
        } else if !self.signed_blocks.is_subset(&input.signed_blocks) {
            "an edited thinking block"
        } else {
            return Ok(());
        };
        Err(Hazard::Unsound(fault))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const THINKS: &str = concat!(
        r#"{"type":"assistant","uuid":"a","#,
        r#""message":{"content":[{"type":"thinking","thinking":"Look first.","signature":"s"}]}}"#
    );
    const CALLS: &str =
        r#"{"type":"assistant","uuid":"b","parentUuid":"a","message":{"content":[{"type":"tool_use","id":"t"}]}}"#;
    const ANSWERS: &str = concat!(
        r#"{"type":"user","uuid":"c","parentUuid":"b","#,
        r#""message":{"content":[{"type":"tool_result","tool_use_id":"t"}]}}"#
    );

    fn fault(before: &[&str], after: &[&str]) -> Option<&'static str> {
        let [before, after] =
            [before, after].map(|lines| Soundness::of(&Document::read(lines.join("\n").as_bytes(), None).unwrap()));
        match after.no_worse_than(&before) {
            Err(Hazard::Unsound(fault)) => Some(fault),
            _ => None,
        }
    }

    #[test]
    fn each_kind_of_damage_is_caught() {
        let sound = [THINKS, CALLS, ANSWERS];
        assert_eq!(fault(&sound, &sound), None);
        assert_eq!(fault(&sound, &[THINKS, CALLS]), Some("a tool call without its result"));
        assert_eq!(fault(&sound, &[THINKS, ANSWERS]), Some("a tool result without its call"));
        assert_eq!(fault(&sound, &[CALLS, ANSWERS]), Some("a record without its parent"));
        assert_eq!(
            fault(&sound, &[&THINKS.replace("first", "last"), CALLS, ANSWERS]),
            Some("an edited thinking block")
        );
        assert_eq!(fault(&sound, &[THINKS, CALLS, ANSWERS, "{"]), Some("a record that does not parse"));
    }

    #[test]
    fn damage_that_the_input_had_is_allowed() {
        assert_eq!(fault(&[THINKS, ANSWERS, "{"], &[ANSWERS, "{"]), None);
    }
}
