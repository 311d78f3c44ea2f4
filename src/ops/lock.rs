//! Taking the right to rewrite a file, and with it whatever a crash left undone.

use std::path::Path;

use super::context::Context;
use super::stop::Stop;
use crate::config::rules::Rules;
use crate::memory::layout::{Layout, RegionKind};
use crate::memory::merge::distinct_lines;
use crate::store::archive::Archive;
use crate::store::commit::{Locked, Recovered};
use crate::store::records::Records;
use crate::store::state::Outcome;
use crate::text::decode;

impl Context {
    /// Takes the file's lock, and first deals with any commit that a crash cut short. `set_aside` is a journal to try again.
    pub(super) fn lock(&self, rules: &Rules, set_aside: Option<&Path>) -> Result<Locked, Stop> {
        let locked = Locked::take(Records::of(&self.config.state_folder, &rules.path), self.config.leases)?;
        set_aside.map_or(Ok(()), |journal| locked.reopen(journal))?;
        let is_archived = |before: &[u8], after: &[u8]| {
            let text = decode::with_stand_ins(before);
            let regions = Layout::of(&text, &rules.hints()).regions.into_iter();
            let theirs =
                regions.filter(|region| region.kind != RegionKind::Condensed).map(|region| &before[region.range]);
            distinct_lines(theirs).is_subset(&distinct_lines([after, &Archive::of(rules, after).recent(before.len())]))
        };
        let path = rules.path.display();
        match locked.recover(&is_archived)? {
            Recovered::NothingToDo => {}
            Recovered::RolledForward => tracing::warn!("finished a write to {path} that a crash had cut short"),
            Recovered::RolledBack => {
                tracing::warn!("took back a write to {path} that a crash had cut short, since its archive has changed")
            }
            Recovered::SetAside(journal) => {
                let detail = format!(
                    "a crash interrupted the last pass and the file no longer matches its journal, so it was left alone; \
                     if text is missing, its earlier content is in {}",
                    journal.display()
                );
                return Err(Stop(Outcome::Changed, detail));
            }
        }
        Ok(locked)
    }
}
