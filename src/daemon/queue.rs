//! Which file gets the daemon's next pass, and when. Files stand in one lane for each engine, so that a slow engine
//! delays no file but its own.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use crate::config::daemon::DaemonSettings;

/// Writes that no pass has seen yet.
#[derive(Clone, Copy, Debug)]
struct Burst {
    quiet_at: Instant,
    deadline: Instant,
}

#[derive(Debug)]
struct Pending<L> {
    lane: L,
    burst: Option<Burst>,
    retry: Option<Instant>,
}

impl<L> Pending<L> {
    fn due(&self) -> Option<Instant> {
        self.burst.map(|burst| burst.quiet_at.min(burst.deadline)).into_iter().chain(self.retry).min()
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Start<F> {
    pub file: F,
    /// Its last pass asked for another, so it needs one even if it has not changed.
    pub is_retry: bool,
}

/// Holds only the files that have something coming.
#[derive(Debug)]
pub struct Queue<F, L> {
    settings: DaemonSettings,
    pending: BTreeMap<F, Pending<L>>,
    /// The pending files that are not running, soonest first.
    lanes: BTreeMap<L, BTreeSet<(Instant, F)>>,
    running: BTreeMap<F, L>,
}

impl<F: Ord + Clone, L: Ord + Clone> Queue<F, L> {
    pub fn new(settings: &DaemonSettings) -> Self {
        Self { settings: settings.clone(), pending: BTreeMap::new(), lanes: BTreeMap::new(), running: BTreeMap::new() }
    }

    /// Forgets all but the passes under way.
    pub fn reset(&mut self, settings: &DaemonSettings) {
        *self = Self { running: std::mem::take(&mut self.running), ..Self::new(settings) };
    }

    /// The file was last written `ago`.
    pub fn changed(&mut self, file: &F, lane: &L, ago: Duration, now: Instant) {
        let (quiet_at, deadline) = (now + self.settings.quiet.saturating_sub(ago), now + self.settings.max_wait);
        let mut pending = self.take(file).unwrap_or(Pending { lane: lane.clone(), burst: None, retry: None });
        let burst = pending.burst.get_or_insert(Burst { quiet_at, deadline });
        burst.quiet_at = burst.quiet_at.max(quiet_at);
        self.put(file, Pending { lane: lane.clone(), ..pending });
    }

    pub fn forget(&mut self, file: &F) {
        self.take(file);
    }

    /// A pass that should start now. It is under way until `finished`.
    pub fn start(&mut self, now: Instant) -> Option<Start<F>> {
        let file = self.soonest().filter(|(due, _)| *due <= now)?.1.clone();
        let pending = self.take(&file)?;
        self.running.insert(file.clone(), pending.lane);
        Some(Start { file, is_retry: pending.retry.is_some() })
    }

    pub fn finished(&mut self, file: &F, retry: Option<Instant>) {
        let Some(lane) = self.running.remove(file) else { return };
        let pending = self.take(file).unwrap_or(Pending { lane, burst: None, retry: None });
        self.put(file, Pending { retry, ..pending });
    }

    /// When `start` will next give a pass, if nothing else happens.
    pub fn next_start(&self) -> Option<Instant> {
        self.soonest().map(|(due, _)| *due)
    }

    pub fn is_resting(&self) -> bool {
        self.running.is_empty()
    }

    fn soonest(&self) -> Option<&(Instant, F)> {
        let has_room = |lane: &L| self.running.values().filter(|used| *used == lane).count() < self.settings.parallel;
        self.lanes.iter().filter(|(lane, _)| has_room(lane)).filter_map(|(_, files)| files.first()).min()
    }

    fn take(&mut self, file: &F) -> Option<Pending<L>> {
        let pending = self.pending.remove(file)?;
        if let Some((due, lane)) = pending.due().zip(self.lanes.get_mut(&pending.lane)) {
            lane.remove(&(due, file.clone()));
        }
        Some(pending)
    }

    fn put(&mut self, file: &F, pending: Pending<L>) {
        let Some(due) = pending.due() else { return };
        if !self.running.contains_key(file) {
            self.lanes.entry(pending.lane.clone()).or_default().insert((due, file.clone()));
        }
        self.pending.insert(file.clone(), pending);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Quiet for 30 s, at most 600 s, two passes a lane. Files under 10 are in one lane, the rest in another.
    struct Rig {
        queue: Queue<u8, bool>,
        zero: Instant,
    }

    impl Rig {
        fn new() -> Self {
            Self { queue: Queue::new(&DaemonSettings { parallel: 2, ..Default::default() }), zero: Instant::now() }
        }

        fn at(&self, second: u64) -> Instant {
            self.zero + Duration::from_secs(second)
        }

        fn write(&mut self, file: u8, second: u64) {
            self.queue.changed(&file, &(file < 10), Duration::ZERO, self.at(second));
        }

        fn starts(&mut self, second: u64) -> Vec<u8> {
            let now = self.at(second);
            std::iter::from_fn(|| self.queue.start(now)).map(|start| start.file).collect()
        }
    }

    #[test]
    fn a_pass_waits_for_quiet_and_then_nothing_is_left() {
        let mut rig = Rig::new();
        rig.write(1, 0);
        rig.write(1, 20);
        assert_eq!(rig.queue.next_start(), Some(rig.at(50)));
        assert_eq!([rig.starts(49), rig.starts(50)], [vec![], vec![1]]);
        rig.queue.finished(&1, None);
        assert!(rig.queue.next_start().is_none() && rig.queue.pending.is_empty() && rig.queue.is_resting());
    }

    #[test]
    fn a_constant_writer_cannot_put_it_off_for_ever() {
        let mut rig = Rig::new();
        let started = (0..1000).find(|&second| {
            rig.write(1, second);
            !rig.starts(second).is_empty()
        });
        assert_eq!(started, Some(600));
    }

    #[test]
    fn time_already_spent_quiet_counts_but_never_cuts_a_burst_short() {
        let mut rig = Rig::new();
        rig.write(2, 0);
        for file in [1, 2] {
            rig.queue.changed(&file, &true, Duration::from_secs(25), rig.at(0));
        }
        assert_eq!([rig.starts(4), rig.starts(5), rig.starts(30)], [vec![], vec![1], vec![2]]);
    }

    #[test]
    fn a_write_during_a_pass_gets_a_pass_after_it() {
        let mut rig = Rig::new();
        rig.write(1, 0);
        assert_eq!(rig.starts(30), [1]);
        rig.write(1, 31);
        assert!(rig.starts(100).is_empty());
        rig.queue.finished(&1, None);
        assert_eq!(rig.starts(100), [1]);
    }

    #[test]
    fn a_full_lane_holds_up_no_other_and_causes_no_spinning() {
        let mut rig = Rig::new();
        [1, 2, 3, 11].into_iter().for_each(|file| rig.write(file, 0));
        assert_eq!(rig.starts(30), [1, 2, 11]);
        assert_eq!(rig.queue.next_start(), None);
        rig.queue.finished(&2, None);
        assert_eq!(rig.starts(31), [3]);
    }

    #[test]
    fn a_retry_comes_without_a_write_unless_the_file_is_forgotten() {
        let mut rig = Rig::new();
        [1, 2].into_iter().for_each(|file| rig.write(file, 0));
        for file in rig.starts(30) {
            rig.queue.finished(&file, Some(rig.at(90)));
        }
        rig.queue.forget(&2);
        assert!(rig.starts(89).is_empty());
        assert_eq!(rig.queue.start(rig.at(90)), Some(Start { file: 1, is_retry: true }));
        assert_eq!(rig.queue.next_start(), None);
    }

    #[test]
    fn a_reset_remembers_the_passes_under_way() {
        let mut rig = Rig::new();
        rig.write(1, 0);
        rig.write(2, 10);
        assert_eq!(rig.starts(30), [1]);
        rig.queue.reset(&DaemonSettings::default());
        rig.write(1, 30);
        assert!(rig.starts(1000).is_empty());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

        #[test]
        fn every_write_gets_a_later_pass_and_no_file_gets_two_at_once(
            steps in prop::collection::vec((6u8..14, any::<bool>(), 0u64..40), 1..80),
        ) {
            let (mut rig, mut second) = (Rig::new(), 0);
            let (mut unseen, mut running) = (BTreeSet::new(), BTreeSet::new());
            let winding_down = (6u8..14).cycle().take(64).map(|file| (file, false, 600));
            for (file, is_write, pause) in steps.into_iter().chain(winding_down) {
                second += pause;
                if is_write {
                    rig.write(file, second);
                    unseen.insert(file);
                } else if running.remove(&file) {
                    rig.queue.finished(&file, None);
                }
                for started in rig.starts(second) {
                    prop_assert!(running.insert(started) && unseen.remove(&started));
                }
                prop_assert!(running.range(..10).count() <= 2 && running.range(10..).count() <= 2);
            }
            prop_assert!(unseen.is_empty() && rig.queue.pending.is_empty());
        }
    }
}
