//! What `init` proposes: the memory files on this machine, the patterns that watch them, and the user unit.

pub mod search;
pub mod unit;

/// A `[[watch]]` table for these patterns.
pub fn watch_table<'a>(patterns: impl IntoIterator<Item = &'a str>) -> String {
    let lines: String = patterns.into_iter().map(|pattern| format!("  {},\n", toml::Value::from(pattern))).collect();
    format!("[[watch]]\npaths = [\n{lines}]\n")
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
