//! Runs of ASCII, which is all that a credential is made of.

use crate::text::words::ByteSet;

/// Longer than any credential but a private key. It bounds the look-ahead, which keeps the scan linear.
pub const LONGEST_VALUE: usize = 256;

pub fn in_word(byte: u8) -> bool {
    static IN_WORD: ByteSet = ByteSet::of(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    IN_WORD.has(byte)
}

/// The length of the leading bytes that `accepts`, which must take ASCII only.
pub fn run(text: &str, accepts: impl Fn(u8) -> bool) -> usize {
    text.bytes().take_while(|&byte| accepts(byte)).count()
}

pub fn short_run(text: &str, accepts: impl Fn(u8) -> bool) -> usize {
    run(&text[..text.floor_char_boundary(LONGEST_VALUE)], accepts)
}
