//! A number that changes with the settings that a wait was started under.

use serde::Serialize;

/// It is made from the settings' own keys and values, and has 32 bits.
pub fn of(settings: &impl Serialize) -> u64 {
    u64::from(xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(settings).unwrap_or_default()) as u32)
}
