//! Text with the same blocks at the same offsets, but no links or emphasis, which are most of the parser's cost.

/// Deeper than any real nesting of lists and quotations.
const DEEPEST_COLUMN: usize = 96;
const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();

pub fn blocks_only(text: &str) -> String {
    let (mut bytes, mut start) = (text.as_bytes().to_vec(), 0);
    for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
        let length = bytes[start..end].trim_ascii_end().len();
        mask_line(&mut bytes[start..start + length]);
        start = end + 1;
    }
    String::from_utf8(bytes).unwrap_or_else(|_| text.to_owned())
}

fn mask_line(line: &mut [u8]) {
    let mut at = 0;
    loop {
        match line[at..] {
            [b' ' | b'\t' | b'#' | b'-' | b'+' | b'*' | b'_' | b'=' | b'`' | b'~' | b'.' | b')', ..] => at += 1,
            [b'0'..=b'9', ..] => at += 1,
            [b'>', ..] if at < DEEPEST_COLUMN => at += 1,
            // Text copied from a web page has one after its `##` or `-`.
            _ if at > 0 && line[at..].starts_with(NO_BREAK_SPACE) => line[at..at + NO_BREAK_SPACE.len()].fill(b' '),
            _ => break,
        }
    }
    let (marks, rest) = line.split_at_mut(at);
    let may_be_html = rest.starts_with(b"<") || !rest.starts_with(b">") && memchr::memchr(b'>', rest).is_some();
    if may_be_html || marks.trim_ascii_end().ends_with(b"```") {
        rest.iter_mut().filter(|byte| b"[]&\\*_\r".contains(byte)).for_each(|byte| *byte = b'x');
    } else {
        rest.fill(b'x');
    }
}
