//! The marks on a single line.

/// Each line with its line end, and its offset counted from `start`.
pub fn lines_from(start: usize, text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (mut ends, mut from) = (memchr::memchr_iter(b'\n', text.as_bytes()), 0);
    std::iter::from_fn(move || {
        let (at, end) = (from, ends.next().map_or(text.len(), |end| end + 1));
        from = end;
        (at < end).then(|| (start + at, &text[at..end]))
    })
}

pub fn first(text: &str) -> &str {
    memchr::memchr(b'\n', text.as_bytes()).map_or(text, |end| &text[..end]).trim()
}

pub fn unquoted(line: &str) -> &str {
    line[margin(line).len()..].trim()
}

pub fn margin(line: &str) -> &str {
    &line[..line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t' | b'>')).count()]
}

/// What follows the bullet or number that a line starts with.
pub fn list_item(line: &str) -> Option<&str> {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match line.len() - after_digits.len() {
        0 => line.strip_prefix(['-', '*', '+', '•'])?,
        1..=3 => after_digits.strip_prefix(['.', ')'])?,
        _ => return None,
    };
    rest.starts_with(char::is_whitespace).then(|| rest.trim_start())
}

/// Hermes writes this line between each two notes.
pub fn ends_note(line: &str) -> bool {
    line.starts_with('§') && line.trim_end() == "§"
}

pub fn is_rule(line: &str) -> bool {
    ends_note(line) || line.len() >= 3 && line.bytes().all(|byte| matches!(byte, b'-' | b'*' | b'_' | b'=' | b' '))
}
