//! Taking the right to rewrite a file, and with it whatever a crash left undone.

use std::path::Path;

use super::context::Context;
use super::stop::Stop;
use crate::config::rules::Rules;
use crate::memory::merge::distinct_lines;
use crate::memory::undo;
use crate::store::archive::Archive;
use crate::store::commit::{Locked, Recovered};
use crate::store::records::Records;
use crate::store::state::Outcome;

/// Whether the archive holds every line that the file loses between two versions, but for those of its summary.
/// Later passes may have added up to `since` bytes to it.
pub(super) fn is_archived(rules: &Rules, before: &[u8], after: &[u8], since: usize) -> bool {
    let leaving = undo::leaving(before, after, &rules.hints()).into_iter().filter(|(_, is_ours)| !is_ours);
    let archived = Archive::of(rules, after).recent(before.len() + since);
    distinct_lines(leaving.map(|(text, _)| text)).is_subset(&distinct_lines([after, &archived]))
}

impl Context {
    /// Takes the file's lock, and first deals with any commit that a crash cut short. `set_aside` is a journal to try again.
    pub(super) fn lock(&self, rules: &Rules, set_aside: Option<&Path>) -> Result<Locked, Stop> {
        let locked = Locked::take(Records::of(&self.config.state_folder, &rules.path), self.config.leases)?;
        set_aside.map_or(Ok(()), |journal| locked.reopen(journal))?;
        let path = rules.path.display();
        match locked.recover(&|before, after| is_archived(rules, before, after, 0))? {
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
