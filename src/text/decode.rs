//! From a file's bytes to text with the same offsets, so that a range of one is a range of the other.

use std::borrow::Cow;

use unicode_bom::Bom;

/// Stands in for each byte that is not UTF-8. It is one byte long, and never written to a file.
pub const STRAY: char = '\u{1a}';
/// So many stray bytes or bare carriage returns are an accident, whatever the file's size.
const FEW: usize = 16;
/// Past that, one byte in this many may be stray, and each line may hold this many carriage returns.
const TOLERANCE: usize = 10;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotText {
    #[error("it is {0} text; save it as UTF-8, for example with `iconv -f {0} -t UTF-8`")]
    Wide(&'static str),
    #[error("it has a NUL byte at offset {0}, so it is binary data or UTF-16; name a text file, saved as UTF-8")]
    Nul(usize),
    #[error("{0}% of its bytes are not UTF-8; convert it with `iconv`, or name a markdown or text file")]
    OtherEncoding(usize),
    #[error("its lines end in a bare carriage return; convert them with `mac2unix`")]
    BareCarriageReturns,
}

pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    match (Bom::from(bytes), memchr::memchr(0, bytes)) {
        (Bom::Utf16Be | Bom::Utf16Le, _) => return Err(NotText::Wide("UTF-16")),
        (Bom::Utf32Be | Bom::Utf32Le, _) => return Err(NotText::Wide("UTF-32")),
        (_, Some(offset)) => return Err(NotText::Nul(offset)),
        (_, None) => {}
    }
    let text = with_stand_ins(bytes);
    let count = |byte: char| memchr::memchr_iter(byte as u8, text.as_bytes()).count();
    match count(STRAY) {
        strays if strays > FEW.max(bytes.len() / TOLERANCE) => Err(NotText::OtherEncoding(strays * 100 / bytes.len())),
        _ if count('\r') > FEW + TOLERANCE * count('\n') => Err(NotText::BareCarriageReturns),
        _ => Ok(text),
    }
}

/// Text with stand-ins, as it is shown to people.
pub fn readable(text: &str) -> String {
    text.replace(STRAY, "\u{fffd}")
}

/// The length of the byte-order marks that UTF-8 text starts with. Careless tools add a second.
pub fn mark_length(bytes: &[u8]) -> usize {
    bytes.chunks(Bom::Utf8.len()).take_while(|&chunk| Bom::from(chunk) == Bom::Utf8).count() * Bom::Utf8.len()
}

pub fn without_mark(text: &str) -> &str {
    &text[mark_length(text.as_bytes())..]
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

/// For text that needs no offsets: what is not UTF-8 becomes U+FFFD. Valid bytes are not copied.
pub fn lossy<'a>(bytes: impl Into<Cow<'a, [u8]>>) -> Cow<'a, str> {
    match bytes.into() {
        Cow::Borrowed(bytes) => str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed),
        Cow::Owned(bytes) => String::from_utf8(bytes).unwrap_or_else(|bad| lossy(bad.as_bytes()).into_owned()).into(),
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
        assert_eq!(decode(b"#\0 \0M\0"), Err(NotText::Nul(1)));
        assert_eq!(decode(b"\xff\xfe\0\0#\0\0\0"), Err(NotText::Wide("UTF-32")));
        assert_eq!(decode(&[0xE9; 40]), Err(NotText::OtherEncoding(100)));
    }
}
