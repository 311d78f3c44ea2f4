//! File events on their way from the watcher's thread. Repeats merge, and a flood becomes one rescan, so that none is
//! lost and memory stays bounded.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use notify::event::ModifyKind;
use notify::{Event, EventKind};
use tokio::sync::Notify;

const MOST_PATHS: usize = 8192;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    Content,
    /// It was made, removed or renamed, or its permissions changed.
    Name,
}

#[derive(Debug, Default)]
pub struct Batch {
    pub paths: HashMap<PathBuf, Change>,
    /// Some events are not among them.
    pub overflowed: bool,
}

impl Batch {
    pub fn add(&mut self, path: PathBuf, change: Change) {
        if self.paths.len() >= MOST_PATHS && !self.paths.contains_key(&path) {
            self.overflowed = true;
        } else {
            self.paths.entry(path).and_modify(|earlier| *earlier = change.max(*earlier)).or_insert(change);
        }
    }
}

#[derive(Default)]
pub struct Inbox {
    batch: Mutex<Batch>,
    bell: Notify,
}

impl Inbox {
    pub fn deliver(&self, event: notify::Result<Event>) {
        let mut batch = self.batch.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Ok(event) if event.need_rescan() => batch.overflowed = true,
            Ok(Event { kind: EventKind::Access(_), .. }) => return,
            Ok(Event { kind, paths, .. }) => {
                let change =
                    if matches!(kind, EventKind::Modify(ModifyKind::Data(_))) { Change::Content } else { Change::Name };
                paths.into_iter().for_each(|path| batch.add(path, change));
            }
            Err(_) => batch.overflowed = true,
        }
        self.bell.notify_one();
    }

    /// Safe to cancel.
    pub async fn next(&self) -> Batch {
        self.bell.notified().await;
        std::mem::take(&mut self.batch.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

#[cfg(test)]
mod tests {
    use notify::event::{AccessKind, CreateKind, DataChange, Flag};

    use super::*;

    const WRITE: EventKind = EventKind::Modify(ModifyKind::Data(DataChange::Any));

    fn batch_of(events: impl IntoIterator<Item = Event>) -> Batch {
        let inbox = Inbox::default();
        events.into_iter().for_each(|event| inbox.deliver(Ok(event)));
        inbox.batch.into_inner().unwrap()
    }

    #[test]
    fn reads_are_dropped_and_repeats_merge() {
        let kinds =
            [(EventKind::Create(CreateKind::File), "a"), (WRITE, "a"), (EventKind::Access(AccessKind::Any), "b")];
        let batch = batch_of(kinds.map(|(kind, path)| Event::new(kind).add_path(path.into())));
        assert_eq!((batch.paths, batch.overflowed), (HashMap::from([("a".into(), Change::Name)]), false));
    }

    #[test]
    fn a_flood_here_or_in_the_kernel_asks_for_a_rescan() {
        let flood = batch_of((0..=MOST_PATHS).map(|number| Event::new(WRITE).add_path(number.to_string().into())));
        assert!(flood.overflowed && flood.paths.len() == MOST_PATHS);
        assert!(batch_of([Event::new(EventKind::Other).set_flag(Flag::Rescan)]).overflowed);
    }
}
