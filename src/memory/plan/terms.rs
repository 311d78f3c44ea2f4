//! What a pass is asked for.

use crate::memory::condensed::ArchiveLink;
use crate::memory::room::Ratios;
use crate::memory::summary::Passage;
use crate::text::size::Budget;

#[derive(Clone, Debug)]
pub struct Terms {
    pub budget: Budget,
    pub keep: usize,
    pub ratios: Ratios,
    pub link: ArchiveLink,
    /// The size triggered this pass; nobody asked for it.
    pub triggered: bool,
    /// Chooses words for the pointer from what leaves and from the words that it had.
    pub topics: fn(&[Passage], &[&str]) -> Vec<String>,
}
