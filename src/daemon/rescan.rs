//! When the daemon next walks the watched folders.

use std::time::{Duration, Instant};

/// After a scan comes a rest this many times as long, so that a churning tree cannot keep a core busy.
const REST_FACTOR: u32 = 10;
const RESTS: (Duration, Duration) = (Duration::from_millis(50), Duration::from_secs(60));

#[derive(Debug)]
pub struct Rescans {
    started: Option<Instant>,
    is_wanted: bool,
    earliest: Instant,
    latest: Instant,
}

impl Rescans {
    /// The first is due at once.
    pub fn new(now: Instant) -> Self {
        Self { started: None, is_wanted: true, earliest: now, latest: now }
    }

    /// Something changed that only a scan can explain. One that is under way may have missed it.
    pub fn want(&mut self) {
        self.is_wanted = true;
    }

    pub fn want_without_rest(&mut self, now: Instant) {
        (self.is_wanted, self.earliest) = (true, now);
    }

    pub fn is_under_way(&self) -> bool {
        self.started.is_some()
    }

    pub fn next_start(&self) -> Option<Instant> {
        (!self.is_under_way()).then(|| if self.is_wanted { self.earliest } else { self.latest.max(self.earliest) })
    }

    /// Whether one should start now. It is then under way until `finished`.
    pub fn start(&mut self, now: Instant) -> bool {
        let is_due = self.next_start().is_some_and(|due| due <= now);
        if is_due {
            (self.started, self.is_wanted) = (Some(now), false);
        }
        is_due
    }

    pub fn finished(&mut self, next_within: Duration, now: Instant) {
        let took = now - self.started.take().unwrap_or(now);
        (self.earliest, self.latest) = (now + (took * REST_FACTOR).clamp(RESTS.0, RESTS.1), now + next_within);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scans_come_on_a_timer_or_on_demand_with_a_rest_between() {
        let zero = Instant::now();
        let at = |second| zero + Duration::from_secs(second);
        let mut scans = Rescans::new(zero);
        assert!(scans.start(at(0)) && !scans.start(at(0)));
        scans.finished(Duration::from_secs(100), at(2));
        assert_eq!(scans.next_start(), Some(at(102)));
        scans.want();
        assert!(!scans.start(at(21)) && scans.start(at(22)));

        scans.want();
        assert_eq!(scans.next_start(), None);
        scans.finished(Duration::from_secs(100), at(52));
        assert_eq!(scans.next_start(), Some(at(112)), "wanted during a scan, after the longest rest");
        scans.want_without_rest(at(53));
        assert!(scans.start(at(53)));
        scans.finished(Duration::from_secs(1), at(54));
        assert_eq!(scans.next_start(), Some(at(64)), "polling rests too");
    }
}
