//! Token counts in o200k_base. The table costs a quarter of a second and 49 MB, so it loads on first use.

/// The tokenizer panics on very long runs and is slow on long words, so it is fed pieces of at most this size.
const CHUNK_BYTES: usize = 8192;

pub fn count(text: &str) -> usize {
    if text.is_empty() {
        return 0;
    }
    let tokenizer = tiktoken_rs::o200k_base_singleton();
    chunks(text).map(|chunk| tokenizer.encode_ordinary(chunk).len()).sum()
}

/// Cuts before a space that follows a word, where the tokenizer would cut too, so the count is unchanged.
fn chunks(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let limit = rest.floor_char_boundary(CHUNK_BYTES);
        let word_end = |pair: &[u8]| pair[0].is_ascii_alphanumeric() && pair[1] == b' ';
        let cut = match rest.as_bytes()[..limit].windows(2).rposition(word_end) {
            Some(index) if limit < rest.len() => index + 1,
            _ => limit,
        };
        let (chunk, tail) = rest.split_at(cut);
        rest = tail;
        (!chunk.is_empty()).then_some(chunk)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunking_does_not_change_the_count() {
        let text = "The importer drains `queue_7` first.\n- 日本語のメモ, 42 rows\n".repeat(600);
        assert_eq!(count(&text), tiktoken_rs::o200k_base_singleton().encode_ordinary(&text).len());
    }

    #[test]
    fn a_million_spaces_are_counted() {
        assert!(count(&(" ".repeat(1_100_000) + "x")) > 1000);
    }
}
