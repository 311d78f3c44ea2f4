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
pub enum PathChange {
    Content,
    /// It was made, removed or renamed, or its permissions changed.
    Name,
}

#[derive(Debug, Default)]
pub struct Arrivals {
    pub paths: HashMap<PathBuf, PathChange>,
    /// Some events are not among them.
    pub overflowed: bool,
}

impl Arrivals {
    pub fn add(&mut self, path: PathBuf, change: PathChange) {
        if self.paths.len() >= MOST_PATHS && !self.paths.contains_key(&path) {
            self.overflowed = true;
        } else {
            self.paths.entry(path).and_modify(|earlier| *earlier = change.max(*earlier)).or_insert(change);
        }
    }
}

#[derive(Default)]
pub struct Inbox {
    arrivals: Mutex<Arrivals>,
    bell: Notify,
}

impl Inbox {
    pub fn deliver(&self, event: notify::Result<Event>) {
        let mut arrivals = self.arrivals.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Ok(event) if event.need_rescan() => arrivals.overflowed = true,
            Ok(Event { kind: EventKind::Access(_), .. }) => return,
            Ok(Event { kind, paths, .. }) => {
                let change = if matches!(kind, EventKind::Modify(ModifyKind::Data(_))) {
                    PathChange::Content
                } else {
                    PathChange::Name
                };
                paths.into_iter().for_each(|path| arrivals.add(path, change));
            }
            Err(_) => arrivals.overflowed = true,
        }
        self.bell.notify_one();
    }

    /// Safe to cancel.
    pub async fn next(&self) -> Arrivals {
        self.bell.notified().await;
        std::mem::take(&mut self.arrivals.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

#[cfg(test)]
mod tests {
    use notify::event::{AccessKind, CreateKind, DataChange, Flag};

    use super::*;

    const WRITE: EventKind = EventKind::Modify(ModifyKind::Data(DataChange::Any));

    fn arrivals_of(events: impl IntoIterator<Item = Event>) -> Arrivals {
        let inbox = Inbox::default();
        events.into_iter().for_each(|event| inbox.deliver(Ok(event)));
        inbox.arrivals.into_inner().unwrap()
    }

    #[test]
    fn reads_are_dropped_and_repeats_merge() {
        let kinds =
            [(EventKind::Create(CreateKind::File), "a"), (WRITE, "a"), (EventKind::Access(AccessKind::Any), "b")];
        let arrivals = arrivals_of(kinds.map(|(kind, path)| Event::new(kind).add_path(path.into())));
        assert_eq!((arrivals.paths, arrivals.overflowed), (HashMap::from([("a".into(), PathChange::Name)]), false));
    }

    #[test]
    fn a_flood_here_or_in_the_kernel_asks_for_a_rescan() {
        let flood = arrivals_of((0..=MOST_PATHS).map(|number| Event::new(WRITE).add_path(number.to_string().into())));
        assert!(flood.overflowed && flood.paths.len() == MOST_PATHS);
        assert!(arrivals_of([Event::new(EventKind::Other).set_flag(Flag::Rescan)]).overflowed);
    }
}
