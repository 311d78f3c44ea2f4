//! Writing a path as a markdown link's target, and reading it back.

use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Parser, Tag};

pub fn target(path: &str) -> String {
    let encode = |c: char| {
        if c.is_ascii_control() || "<>\\%#?&".contains(c) { format!("%{:02X}", c as u32) } else { c.to_string() }
    };
    let encoded: String = path.chars().map(encode).collect();
    if encoded.contains([' ', '(', ')']) { format!("<{encoded}>") } else { encoded }
}

/// Where the line's first link leads.
pub fn first_path(line: &str) -> Option<PathBuf> {
    Parser::new(line).find_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. }) => {
            Some(percent_decode_str(&dest_url).decode_utf8_lossy().into_owned().into())
        }
        _ => None,
    })
}
