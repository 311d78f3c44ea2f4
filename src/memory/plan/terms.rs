//! What a pass is asked for.

use crate::memory::condensed::ArchiveLink;
use crate::memory::counting::Counting;
use crate::memory::room::Ratios;
use crate::memory::summary::Passage;
use crate::text::size::Budget;

#[derive(Clone, Debug)]
pub struct Terms {
    pub budget: Budget,
    /// What the ratios are shares of: the budget, or less where the host starts dropping or refusing text before that.
    pub aim: Budget,
    /// Rules and identity leave for the aim's sake, and not only for the budget's.
    pub aim_binds_standing: bool,
    pub counting: Counting,
    pub keep: usize,
    pub ratios: Ratios,
    pub link: ArchiveLink,
    /// The size triggered this pass; nobody asked for it.
    pub triggered: bool,
    pub topics: Topics,
}

/// Chooses words for the pointer from what leaves and from the words that it had.
type Topics = fn(&[Passage], &[&str]) -> Vec<String>;

impl Terms {
    /// For a pass that was asked for, over a file of no known host.
    pub fn new(budget: Budget, topics: Topics) -> Self {
        Self {
            budget,
            aim: budget,
            aim_binds_standing: false,
            counting: Counting::All,
            keep: 0,
            ratios: Ratios::default(),
            link: ArchiveLink::default(),
            triggered: false,
            topics,
        }
    }
}
