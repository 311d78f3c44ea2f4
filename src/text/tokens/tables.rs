//! What the build script, which writes the tables, and the counter, which reads them, must agree on.

/// The size of the open-addressed table of tokens. Each slot holds a tag above a rank.
pub const SLOTS: usize = 1 << SLOT_BITS;
pub const RANK_BITS: u32 = 18;
pub const VACANT: u32 = u32::MAX;
const SLOT_BITS: u32 = 19;

// The classes of character that o200k_base splits text by. Letters without case are both upper and lower,
// and combining marks are symbols as well.
pub const UPPER: u8 = 1;
pub const LOWER: u8 = 2;
pub const NUMBER: u8 = 4;
pub const SPACE: u8 = 8;
pub const LINE_END: u8 = 16;
pub const SYMBOL: u8 = 32;

/// Where the search for a token starts, and the tag that spares most wrong slots a comparison.
pub fn slot_and_tag(token: &[u8]) -> (usize, u32) {
    let hash = xxhash_rust::xxh3::xxh3_64(token);
    ((hash >> (64 - SLOT_BITS)) as usize, hash as u32 >> RANK_BITS)
}
