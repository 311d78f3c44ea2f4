//! What `init` proposes: the memory files on this machine, the patterns that watch them, and the user unit.

pub mod git;
pub mod search;
pub mod unit;

use crate::text::display::is_obeyed;

/// A `[[watch]]` table for these patterns.
pub fn watch_table<'a>(patterns: impl IntoIterator<Item = &'a str>) -> String {
    let lines: String = patterns.into_iter().map(|pattern| format!("  {},\n", quoted(pattern))).collect();
    format!("[[watch]]\npaths = [\n{lines}]\n")
}

/// A TOML string. The `toml` crate would leave line ends, tabs and all controls beyond ASCII bare.
fn quoted(text: &str) -> String {
    let escape = |c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if is_obeyed(c) => format!("\\u{:04X}", c as u32),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

pub fn configuration<'a>(patterns: impl IntoIterator<Item = &'a str>) -> String {
    format!(
        "# After an edit, run: systemctl --user reload memcondense\n\n\
         engine = \"builtin\"\n\n\
         # Each file's budget is its host's. To set another, put a [[watch]] with `budget = \"16KiB\"` above this one.\n\
         {}",
        watch_table(patterns)
    )
}
