//! Files that are never rewritten.

use std::path::Path;

use super::git::conflict_line;
use crate::config::rules::{Rules, is_archive};
use crate::memory::{archive, layout};
use crate::text::display::grouped;

/// Why the file must not be rewritten, and what its owner can do instead.
pub fn protection(text: &str, rules: &Rules) -> Option<String> {
    if is_archive(&rules.path) || text.starts_with(archive::HEADER) {
        Some("it is an archive, which is never condensed; search it with `memcondense recall`".to_owned())
    } else if layout::says_generated(text) {
        Some("it says that a program generates it, so it is never rewritten; shorten what it is made from".to_owned())
    } else if !rules.profile.protected.is_empty() && !layout::has_marked_entries(text) {
        let what = &rules.profile.protected;
        Some(format!(
            "it is {what}, so it is never rewritten; put <!-- memcondense:entries --> under a heading to have that section condensed"
        ))
    } else {
        conflict_in(&rules.path, text.as_bytes())
    }
}

pub fn conflict_in(file: &Path, content: &[u8]) -> Option<String> {
    let line = grouped(conflict_line(file, content)?);
    Some(format!(
        "it holds the markers of a merge conflict from line {line}, which a pass could hide; resolve it first"
    ))
}
