//! The comment with which an owner keeps text in the file.

use super::layout::markers;

pub const MARKER: &str = "<!-- memcondense:keep -->";

pub fn is_in(text: &str) -> bool {
    markers::has(text, markers::KEEP)
}

/// The text without the marker that ends it, however that is spaced or cased.
pub fn unmarked(text: &str) -> &str {
    let last_comment = text.trim_end().ends_with("-->").then(|| text.rfind("<!--")).flatten();
    last_comment.filter(|&at| is_in(&text[at..])).map_or(text, |at| text[..at].trim_end())
}
