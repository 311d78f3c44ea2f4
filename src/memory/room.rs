//! The room arithmetic: how many bytes, and lines, a summary may take.

use serde::{Deserialize, Serialize};

/// A file that cannot fit gets one part in so many of its budget for what could go.
pub const OVERFLOW_SHARE: usize = 3;

/// A share between 0 and 1, held in thousandths so that the arithmetic is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(try_from = "f64")]
pub struct Ratio(usize);

impl TryFrom<f64> for Ratio {
    type Error = String;

    fn try_from(share: f64) -> Result<Self, String> {
        if (0.001..=1.0).contains(&share) {
            Ok(Self((share * 1000.0).round() as usize))
        } else {
            Err(format!("{share} is not a share; write a number above 0 and at most 1, like 0.8"))
        }
    }
}

impl std::fmt::Display for Ratio {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}%", self.0 as f64 / 10.0)
    }
}

impl Ratio {
    pub const WHOLE: Self = Self(1000);

    pub fn of(self, amount: usize) -> usize {
        amount * self.0 / 1000
    }

    pub fn of_rounded_up(self, amount: usize) -> usize {
        (amount * self.0).div_ceil(1000)
    }
}

/// The `[room]` table of the configuration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ratios {
    pub trigger: Ratio,
    pub goal: Ratio,
    pub second_goal: Ratio,
    pub target: Ratio,
    pub acceptance: Ratio,
    pub keep_share: Ratio,
    pub growth: Ratio,
    pub min_ceiling_bytes: u16,
    pub pin_bytes: u16,
}

impl Default for Ratios {
    fn default() -> Self {
        Self {
            trigger: Ratio(900),
            goal: Ratio(700),
            second_goal: Ratio(850),
            target: Ratio(800),
            acceptance: Ratio(950),
            keep_share: Ratio(400),
            growth: Ratio(100),
            min_ceiling_bytes: 128,
            pin_bytes: 512,
        }
    }
}

impl Ratios {
    pub fn check(&self) -> Result<(), String> {
        if self.goal >= self.trigger {
            Err("room.goal must be below room.trigger, or every pass would trigger the next".to_owned())
        } else if self.goal > self.second_goal || self.target > self.acceptance {
            Err("room.goal must be at most room.second_goal, and room.target at most room.acceptance".to_owned())
        } else if self.min_ceiling_bytes == 0 {
            Err("room.min_ceiling_bytes must be above zero".to_owned())
        } else {
            Ok(())
        }
    }

    /// The largest result that counts as smaller than `old_bytes`.
    pub fn largest_accepted(&self, old_bytes: usize) -> usize {
        self.acceptance.of_rounded_up(old_bytes).saturating_sub(1)
    }

    /// The first share of a budget that leaves `least` after `fixed`, with the size that it allows.
    pub fn first_that_fits(&self, budget: usize, fixed: usize, least: usize) -> Option<(Basis, usize)> {
        let steps = [(Basis::Goal, self.goal), (Basis::Budget, self.second_goal), (Basis::Budget, Ratio::WHOLE)];
        steps.into_iter().map(|(basis, share)| (basis, share.of(budget))).find(|&(_, size)| size >= fixed + least)
    }
}

/// Which rule gave the ceiling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    Goal,
    Budget,
    Target,
    Acceptance,
    None,
}

/// All in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub old: usize,
    /// The rebuilt file with an empty summary.
    pub fixed: usize,
    pub budget: usize,
    /// A summary that must not be squeezed for a file that cannot fit anyway; zero when the owner asked for the pass.
    pub guarded_summary: usize,
    /// A summary that is worth passing the goal for, so that what stays does not starve it.
    pub wanted: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ceiling {
    pub basis: Basis,
    pub bytes: usize,
    pub can_fit: bool,
}

pub fn ceiling(sizes: Sizes, ratios: &Ratios) -> Ceiling {
    let Sizes { old, fixed, budget, guarded_summary, wanted } = sizes;
    let least = usize::from(ratios.min_ceiling_bytes);
    let room = |basis, size: usize| size.checked_sub(fixed).filter(|&room| room >= least).map(|room| (basis, room));
    let target = room(Basis::Target, ratios.target.of(old).min(ratios.largest_accepted(old)));
    let acceptance = room(Basis::Acceptance, ratios.largest_accepted(old).saturating_sub(ratios.pin_bytes.into()));

    // Past the second goal the summary takes half of what is free, so that the agent's next entry is not cut off.
    let (second_goal, shared) = (ratios.second_goal.of(budget), fixed + (budget.saturating_sub(fixed) / 2).max(least));
    let fed = (fixed + wanted).min(second_goal.max(shared));
    let fit = ratios.first_that_fits(budget, fixed, least).map(|(basis, size)| match () {
        () if size > second_goal && wanted > 0 => (basis, shared),
        () if size < fed && fed < ratios.target.of(old) => (Basis::Budget, fed),
        () => (basis, size),
    });
    let chosen = match fit {
        Some((basis, size)) if size < ratios.target.of(old) => room(basis, size),
        // A result that is merely smaller is no use where one within the budget is possible.
        Some(_) => {
            let within = acceptance.filter(|&(_, room)| room <= budget - fixed);
            let smaller = room(Basis::Budget, budget.min(ratios.largest_accepted(old)));
            target.or(within).or(smaller.filter(|_| old > budget))
        }
        None => {
            let third = (budget / OVERFLOW_SHARE).max(least);
            let capped = [target, acceptance].into_iter().flatten().map(|(basis, room)| (basis, room.min(third)));
            capped.into_iter().find(|&(_, room)| room >= guarded_summary.min(third))
        }
    };
    let (basis, bytes) = chosen.unwrap_or((Basis::None, 0));
    Ceiling { basis, bytes, can_fit: fit.is_some() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(old: usize, fixed: usize, budget: usize) -> (Basis, usize) {
        let found = ceiling(Sizes { old, fixed, budget, guarded_summary: 0, wanted: 0 }, &Ratios::default());
        (found.basis, found.bytes)
    }

    #[test]
    fn each_share_of_the_budget_gives_way_to_the_next_at_127_bytes() {
        assert_eq!(at(100_000, 6872, 10_000), (Basis::Goal, 128));
        assert_eq!(at(100_000, 6873, 10_000), (Basis::Budget, 1627));
        assert_eq!(at(100_000, 8372, 10_000), (Basis::Budget, 128));
        assert_eq!(at(100_000, 8373, 10_000), (Basis::Budget, 1627));
        assert_eq!(at(100_000, 9872, 10_000), (Basis::Budget, 128));
        assert_eq!(at(100_000, 9873, 10_000), (Basis::Target, 3333));
    }

    #[test]
    fn what_stays_does_not_starve_the_summary_while_the_budget_has_room() {
        let fed = |fixed| {
            let sizes = Sizes { old: 100_000, fixed, budget: 10_000, guarded_summary: 0, wanted: 1200 };
            ceiling(sizes, &Ratios::default()).bytes
        };
        assert_eq!([5000, 6800, 7600, 8300, 9700].map(fed), [2000, 1200, 1200, 850, 150]);
    }

    #[test]
    fn the_goal_applies_only_under_the_target() {
        assert_eq!(at(8752, 1000, 10_000), (Basis::Goal, 6000));
        assert_eq!(at(8751, 1000, 10_000), (Basis::Target, 6000));
        assert_eq!(at(8749, 1000, 10_000), (Basis::Target, 5999));
    }

    #[test]
    fn the_target_gives_way_to_acceptance_and_that_to_no_room() {
        assert_eq!(at(10_001, 7872, 1 << 20), (Basis::Target, 128));
        assert_eq!(at(10_001, 7873, 1 << 20), (Basis::Acceptance, 9501 - 1 - 7873 - 512));
        assert_eq!(at(10_000, 8859, 1 << 20), (Basis::Acceptance, 128));
        assert_eq!(at(10_000, 8860, 1 << 20), (Basis::None, 0));
    }

    #[test]
    fn acceptance_stops_at_the_budget() {
        assert_eq!(at(12_000, 9700, 10_000), (Basis::Budget, 300));
        assert_eq!(at(11_066, 9700, 10_000), (Basis::Acceptance, 300));
        assert_eq!(at(11_067, 9700, 10_000), (Basis::Budget, 300));
    }

    #[test]
    fn ratios_are_read_exactly_and_must_be_in_order() {
        let ratio = Ratio::try_from(0.855).unwrap();
        assert_eq!((ratio.of(1000), ratio.to_string().as_str()), (855, "85.5%"));
        for (settings, is_sound) in [
            ("", true),
            ("goal = 0.85\ntarget = 0.95", true),
            ("goal = 0.851", false),
            ("target = 0.951", false),
            ("trigger = 0.7", false),
            ("min_ceiling_bytes = 0", false),
        ] {
            assert_eq!(toml::from_str::<Ratios>(settings).unwrap().check().is_ok(), is_sound, "{settings}");
        }
    }

    #[test]
    fn accepted_means_strictly_under_95_percent() {
        assert_eq!([1000, 1001, 0].map(|old| Ratios::default().largest_accepted(old)), [949, 950, 0]);
    }

    #[test]
    fn a_file_that_cannot_fit_keeps_its_summary() {
        let guarded = |old, guarded_summary| {
            ceiling(Sizes { old, fixed: 21_000, budget: 18_000, guarded_summary, wanted: 2000 }, &Ratios::default())
        };
        assert_eq!(guarded(30_000, 3000), Ceiling { basis: Basis::Target, bytes: 3000, can_fit: false });
        assert_eq!(guarded(30_000, 3001), Ceiling { basis: Basis::Acceptance, bytes: 6000, can_fit: false });
        assert_eq!(guarded(30_000, 9000).bytes, 6000);
        assert_eq!(guarded(28_000, 5087).bytes, 5087);
        assert_eq!(guarded(28_000, 5088).basis, Basis::None);
    }
}
