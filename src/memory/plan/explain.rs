//! A plan in words and numbers, for the owner of a file that will not shrink.

use std::cmp::Reverse;

use super::{Fate, Plan};
use crate::memory::layout::RegionKind;
use crate::text::display::{clipped, grouped};
use crate::text::secrets;

const NAMED_REGIONS: usize = 3;
/// A region this many times smaller than the largest is not named.
const NEGLIGIBLE: usize = 20;
const LABEL_WIDTH: usize = 48;

impl Plan<'_> {
    /// The largest regions that stay, as in `"📌 Facts" (pinned) takes 9,000 bytes, …`.
    pub fn what_takes_the_room(&self) -> String {
        let regions = &self.layout.regions;
        let mut kept: Vec<usize> = self.with_fate(Fate::Kept).collect();
        kept.sort_by_key(|&at| Reverse(regions[at].range.len()));
        let largest = kept.first().map_or(0, |&at| regions[at].range.len());
        let describe = |&at: &usize| {
            let region = &regions[at];
            let why = match region.kind {
                RegionKind::Preamble => "preamble",
                RegionKind::Pinned => "pinned",
                RegionKind::Marked => "marked to keep",
                RegionKind::Managed => "managed by another tool",
                RegionKind::Entry => "newest entry",
                _ => "standing",
            };
            let label = secrets::mask(region.label(self.layout.text));
            format!("\"{}\" ({why}) takes {} bytes", clipped(&label, LABEL_WIDTH), grouped(region.range.len()))
        };
        let notable = kept.iter().take(NAMED_REGIONS).filter(|&&at| regions[at].range.len() * NEGLIGIBLE >= largest);
        notable.map(describe).collect::<Vec<_>>().join(", ")
    }
}
