//! From a file's bytes to text with the same offsets, so that a range of one is a range of the other.

use std::borrow::Cow;

/// Stands in for each byte that is not UTF-8. It is one byte long, and never written to a file.
pub const STRAY: char = '\u{1a}';

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotText {
    #[error("it is {0} text; save it as UTF-8, for example with `iconv -f {0} -t UTF-8`")]
    Wide(&'static str),
    #[error("it holds binary data (a NUL byte at offset {0}); name a markdown or text file")]
    Binary(usize),
    #[error("{0}% of its bytes are not UTF-8; convert it with `iconv`, or name a markdown or text file")]
    OtherEncoding(usize),
    #[error("its lines end in a bare carriage return; convert them with `mac2unix`")]
    BareCarriageReturns,
}

pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    if let Some(encoding) = wide_encoding(bytes) {
        return Err(NotText::Wide(encoding));
    }
    if let Some(offset) = memchr::memchr(0, bytes) {
        return Err(NotText::Binary(offset));
    }
    let text = with_stand_ins(bytes);
    let strays = memchr::memchr_iter(STRAY as u8, text.as_bytes()).count();
    if strays > 16 && strays * 10 > bytes.len() {
        return Err(NotText::OtherEncoding(strays * 100 / bytes.len()));
    }
    if memchr::memchr_iter(b'\r', bytes).count() > 16 + 10 * memchr::memchr_iter(b'\n', bytes).count() {
        return Err(NotText::BareCarriageReturns);
    }
    Ok(text)
}

/// Any bytes as text of the same length.
pub fn with_stand_ins(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = std::str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| STRAY));
    }
    Cow::Owned(text)
}

fn wide_encoding(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => Some("UTF-32"),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Some("UTF-16"),
        [1..=255, 0, 1..=255, 0, 1..=255, 0, ..] => Some("UTF-16LE"),
        [0, 1..=255, 0, 1..=255, 0, 1..=255, ..] => Some("UTF-16BE"),
        _ => None,
    }
}

/// The line ending that most of the text uses.
pub fn line_end(text: &str) -> &'static str {
    let bytes = text.as_bytes();
    let windows = memchr::memmem::find_iter(bytes, b"\r\n").count();
    if windows * 2 > memchr::memchr_iter(b'\n', bytes).count() { "\r\n" } else { "\n" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stray_byte_keeps_every_offset() {
        assert_eq!(decode(b"caf\xe9 \xc3\xa9").unwrap(), "caf\u{1a} é");
    }

    #[test]
    fn other_content_is_named() {
        assert_eq!(decode(b"\xff\xfe#\0"), Err(NotText::Wide("UTF-16")));
        assert_eq!(decode(b"#\0 \0M\0"), Err(NotText::Wide("UTF-16LE")));
        assert_eq!(decode(b"ELF\0"), Err(NotText::Binary(3)));
        assert_eq!(decode(&[0xE9; 40]), Err(NotText::OtherEncoding(100)));
    }
}
