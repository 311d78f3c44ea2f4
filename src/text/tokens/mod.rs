//! Exact token counts in o200k_base. The vocabulary comes from `tiktoken-rs` at build time, so nothing is loaded.

mod merge;
mod pieces;
mod tables;

use std::cell::RefCell;

use merge::Merger;

const REMEMBERED_BITS: u32 = 15;
const LONGEST_REMEMBERED: usize = 15;
const COUNT_SHIFT: u32 = 124;

thread_local! {
    static COUNTER: RefCell<Counter> =
        RefCell::new(Counter { remembered: vec![0; 1 << REMEMBERED_BITS], merger: Merger::default() });
}

pub fn count(text: &str) -> usize {
    COUNTER.with_borrow_mut(|counter| {
        let (mut start, mut total) = (0, 0);
        while start < text.len() {
            let end = pieces::end(text, start);
            total += counter.count(&text.as_bytes()[start..], end - start);
            start = end;
        }
        total
    })
}

struct Counter {
    /// Short pieces seen lately: fifteen bytes of text, then four bits each for its length and its count.
    remembered: Vec<u128>,
    merger: Merger,
}

impl Counter {
    /// The piece is the first `len` bytes of `rest`; what follows it lets the key be read in one load.
    #[inline]
    fn count(&mut self, rest: &[u8], len: usize) -> usize {
        if len > LONGEST_REMEMBERED {
            return self.merger.count(&rest[..len]);
        }
        let bytes = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 16];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        let key = u128::from_le_bytes(bytes) & ((1 << (8 * len)) - 1) | (len as u128) << (8 * LONGEST_REMEMBERED);
        let hash = (key as u64 ^ ((key >> 64) as u64).rotate_left(29)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let slot = &mut self.remembered[(hash >> (64 - REMEMBERED_BITS)) as usize];
        if *slot & ((1 << COUNT_SHIFT) - 1) != key {
            *slot = key | (self.merger.count(&rest[..len]) as u128) << COUNT_SHIFT;
        }
        (*slot >> COUNT_SHIFT) as usize
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn reference(text: &str) -> usize {
        tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
    }

    /// Something of every class that the pattern tells apart, and of every branch that it has.
    #[rustfmt::skip]
    const FRAGMENTS: &[&str] = &[
        " ", "  ", "\t", "\n", "\r\n", "\u{a0}", "\u{2028}", "\u{85}", "a", "the", "Queue", "HTTP", "É", "ß", "ǅ", "ʰ",
        "日本", "ก", "\u{301}", "ि", "7", "2024", "²", "٣", "'", "'s", "'T", "'re", "'Ve", "'m", "'LL", "'d", "'ſ", "/",
        "-", "{\"", "_", "😀", "\0", "\u{10ffff}", "<|endoftext|>",
    ];

    fn seeded() -> ProptestConfig {
        ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn mixed_classes_count_the_same(parts in prop::collection::vec(prop::sample::select(FRAGMENTS), 0..40)) {
            let text = parts.concat();
            prop_assert_eq!(count(&text), reference(&text));
        }

        #[test]
        fn any_characters_count_the_same(chars in prop::collection::vec(any::<char>(), 0..40)) {
            let text = String::from_iter(chars);
            prop_assert_eq!(count(&text), reference(&text));
        }
    }

    #[test]
    fn pieces_longer_than_a_window_count_as_in_the_reference() {
        let mut random = fastrand::Rng::with_seed(1);
        for alphabet in ["a", " ", "=", "ab", "-=*", " \t", "etaoinshr", "日本語の文", "\n"] {
            let letters: Vec<char> = alphabet.chars().collect();
            for len in [2047, 2048, 2049, 3713, 20_011] {
                let text: String = (0..len).map(|_| letters[random.usize(..letters.len())]).collect();
                assert_eq!(count(&text), reference(&text), "{len} of {alphabet:?}");
            }
        }
    }

    #[test]
    fn a_run_that_the_reference_cannot_split_is_counted() {
        assert_eq!(count(&(" ".repeat(128 * 9000 + 1) + "x")), 9001);
    }
}
