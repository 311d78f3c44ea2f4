//! What `init` proposes: the memory files on this machine, the patterns that watch them, a model and the user unit.

pub mod git;
pub mod offers;
pub mod search;
pub mod unit;

use crate::config::BUILTIN;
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

/// `model` is an engine's name and its table.
pub fn configuration<'a>(patterns: impl IntoIterator<Item = &'a str>, model: Option<(&str, String)>) -> String {
    let (engine, table) = model.map_or((BUILTIN, String::new()), |(engine, table)| (engine, format!("\n{table}")));
    format!(
        "# After an edit, run: systemctl --user reload memcondense\n\n\
         engine = \"{engine}\"\n\n\
         # Each file's budget is its host's. To set another, put a [[watch]] with `budget = \"16KiB\"` above this one.\n\
         {}{table}",
        watch_table(patterns)
    )
}
