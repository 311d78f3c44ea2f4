//! What a pass is asked for.

use crate::memory::condensed::ArchiveLink;
use crate::memory::room::Ratios;
use crate::text::size::Budget;

#[derive(Clone, Debug)]
pub struct Terms {
    pub budget: Budget,
    pub keep: usize,
    pub ratios: Ratios,
    pub link: ArchiveLink,
    /// The size triggered this pass; nobody asked for it.
    pub triggered: bool,
}
