//! Byte-pair merging of one piece, against the vocabulary that the build script laid out.

use super::tables::{RANK_BITS, SLOTS, VACANT, slot_and_tag};

static TOKEN_BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/token_bytes"));
static TOKEN_STARTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/token_starts"));
static TOKEN_SLOTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/token_slots"));

const LONGEST_TOKEN: usize = 128;
/// A longer piece is merged a window at a time, so that time is linear and memory constant.
const WINDOW: usize = 16 * LONGEST_TOKEN;
const NO_MERGE: u64 = u64::MAX;
const OFFSET_BITS: u32 = 64 - RANK_BITS;

fn word(table: &[u8], index: usize) -> u32 {
    u32::from_le_bytes(table.as_chunks().0[index])
}

fn rank(bytes: &[u8]) -> Option<u32> {
    if bytes.len() > LONGEST_TOKEN {
        return None;
    }
    let token = |rank| &TOKEN_BYTES[word(TOKEN_STARTS, rank) as usize..word(TOKEN_STARTS, rank + 1) as usize];
    let (mut slot, tag) = slot_and_tag(bytes);
    loop {
        let held = word(TOKEN_SLOTS, slot);
        let rank = held & ((1 << RANK_BITS) - 1);
        if held == VACANT {
            return None;
        }
        if held >> RANK_BITS == tag && token(rank as usize) == bytes {
            return Some(rank);
        }
        slot = (slot + 1) % SLOTS;
    }
}

/// Working space, kept from one piece to the next.
#[derive(Default)]
pub struct Merger {
    /// By the offset at which a token starts: where it ends, and where the one before it starts.
    ends: Vec<usize>,
    previous: Vec<usize>,
    /// A tournament tree. Each leaf is the rank of a token joined to the next, above its offset; the root is the least.
    merges: Vec<u64>,
}

impl Merger {
    pub fn count(&mut self, piece: &[u8]) -> usize {
        if rank(piece).is_some() {
            return 1;
        }
        let by_windows = if piece.len() > WINDOW { self.count_by_windows(piece) } else { None };
        by_windows.unwrap_or_else(|| self.merge(piece))
    }

    /// A row of tokens is the encoding of its bytes exactly when every two neighbours are the encoding of theirs.
    /// So windows that agree on one shared token can be joined. `None` if two of them do not.
    fn count_by_windows(&mut self, mut rest: &[u8]) -> Option<usize> {
        let (mut total, mut shared_len) = (0, None);
        let (mut merged, mut tokens, mut settled, mut shared_start): (&[u8], _, _, _) = (&[], 0, 0, 0);
        loop {
            let window = &rest[..rest.len().min(WINDOW)];
            // Long pieces are mostly one character repeated.
            if window != merged {
                (merged, tokens, settled, shared_start) = (window, self.merge(window), 0, 0);
                while self.ends[shared_start] + 3 * LONGEST_TOKEN < window.len() {
                    (settled, shared_start) = (settled + 1, self.ends[shared_start]);
                }
            }
            if shared_len.is_some_and(|len| len != self.ends[0]) {
                return None;
            }
            if window.len() == rest.len() {
                return Some(total + tokens);
            }
            total += settled;
            shared_len = Some(self.ends[shared_start] - shared_start);
            rest = &rest[shared_start..];
        }
    }

    /// Joins the pair of lowest rank, leftmost first, until none is a token. Returns how many tokens are left.
    fn merge(&mut self, bytes: &[u8]) -> usize {
        let len = bytes.len();
        let leaf = |start: usize, end: usize| {
            let joined = bytes.get(start..end).and_then(rank);
            joined.map_or(NO_MERGE, |rank| u64::from(rank) << OFFSET_BITS | start as u64)
        };
        self.ends.clear();
        // One past the end, so that the last token has a neighbour that it can never join.
        self.ends.extend(1..=len + 1);
        self.previous.clear();
        self.previous.extend((0..=len).map(|start| start.saturating_sub(1)));
        self.merges.clear();
        self.merges.resize(len, NO_MERGE);
        self.merges.extend((0..len).map(|start| leaf(start, start + 2)));
        for node in (1..len).rev() {
            self.merges[node] = self.merges[2 * node].min(self.merges[2 * node + 1]);
        }
        let mut tokens = len;
        while self.merges[1] != NO_MERGE {
            let start = (self.merges[1] & ((1 << OFFSET_BITS) - 1)) as usize;
            let absorbed = self.ends[start];
            let end = self.ends[absorbed];
            (self.ends[start], self.previous[end]) = (end, start);
            self.set(len + absorbed, NO_MERGE);
            self.set(len + start, leaf(start, self.ends[end]));
            if start > 0 {
                self.set(len + self.previous[start], leaf(self.previous[start], end));
            }
            tokens -= 1;
        }
        tokens
    }

    fn set(&mut self, mut node: usize, mut least: u64) {
        self.merges[node] = least;
        while node > 1 {
            least = least.min(self.merges[node ^ 1]);
            node /= 2;
            self.merges[node] = least;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_holds_every_ordinary_token_of_the_reference() {
        let reference = tiktoken_rs::o200k_base_singleton();
        let tokens = (0..).map_while(|rank| Some((rank, reference.decode_bytes(&[rank]).ok()?)));
        assert_eq!(tokens.filter(|(expected, token)| rank(token) == Some(*expected)).count(), 199_998);
        assert!(reference.decode_bytes(&[199_998]).is_err());
    }
}
