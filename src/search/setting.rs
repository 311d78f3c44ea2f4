//! The text around a passage, without which its sentences cannot be judged or quoted.

use std::ops::Range;
use std::sync::Arc;

use crate::memory::archive::Group;
use crate::memory::summary::Passage;
use crate::text::date::{Date, DayOrder};
use crate::text::markdown::lead;

/// In a longer part of an entry, a passage has only its own outermost bullet around it.
const LONGEST_BYTES: usize = 8 << 10;

/// What an entry says under one heading.
pub struct Setting {
    pub text: String,
    heading: String,
    /// Of whatever has none of its own.
    date: Option<Date>,
    /// In its group's window.
    range: Range<usize>,
}

impl Setting {
    /// The setting of a passage, and the passage's place in it. `last` is the one made before in this group, if any.
    pub fn of(group: &Group, index: usize, last: &mut Option<Arc<Self>>) -> (Arc<Self>, Range<usize>) {
        let own = &group.passages[index].range;
        last.take_if(|last| last.range.end < own.end);
        let setting = last.get_or_insert_with(|| Arc::new(Self::around(group, index)));
        (Arc::clone(setting), own.start - setting.range.start..own.end - setting.range.start)
    }

    fn around(group: &Group, index: usize) -> Self {
        let (all, entry) = (&group.passages, group.passages[index].entry);
        let outermost = std::iter::successors(Some(index), |&at| all[at].parent).last().unwrap_or(index);
        let runs = [
            all.partition_point(|other| other.entry < entry)..all.partition_point(|other| other.entry <= entry),
            outermost..index + 1 + all[index + 1..].iter().take_while(|other| other.parent.is_some()).count(),
        ];
        let bytes = |run: &Range<usize>| all[run.start].range.start..all[run.end - 1].range.end;
        let run = runs.into_iter().find(|run| bytes(run).len() <= LONGEST_BYTES).unwrap_or(index..index + 1);
        let undated = all[run.clone()].iter().find(|passage| {
            passage.parent.is_none()
                && lead::stamp(group.text[passage.range.clone()].trim(), DayOrder::Unknown).is_none()
        });
        Self {
            text: group.text[bytes(&run)].to_owned(),
            heading: group.heading.clone(),
            date: undated.unwrap_or(&all[run.start]).date,
            range: bytes(&run),
        }
    }

    pub fn as_passage(&self) -> Passage<'_> {
        Passage { date: self.date, title: &self.heading, text: &self.text, outline: &[] }
    }
}
