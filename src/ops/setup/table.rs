//! Writing a `[[watch]]` table.

use std::collections::BTreeSet;

use crate::text::display::is_obeyed;

#[derive(Debug, Default)]
pub struct WatchTable {
    pub projects: BTreeSet<String>,
    pub paths: BTreeSet<String>,
    pub exclude: BTreeSet<String>,
}

impl WatchTable {
    pub fn is_empty(&self) -> bool {
        self.projects.is_empty() && self.paths.is_empty()
    }

    pub fn text(&self) -> String {
        let projects = "# Memory files in these folders and in each project there, now or later.\n";
        let keys = [(projects, "projects", &self.projects), ("", "paths", &self.paths), ("", "exclude", &self.exclude)];
        let mut text = "[[watch]]\n".to_owned();
        for (comment, key, items) in keys.into_iter().filter(|(.., items)| !items.is_empty()) {
            let lines: String = items.iter().map(|item| format!("  {},\n", quoted(item))).collect();
            text += &format!("{comment}{key} = [\n{lines}]\n");
        }
        text
    }
}

/// A TOML string. The `toml` crate would leave line ends, tabs and all controls beyond ASCII bare.
pub(super) fn quoted(text: &str) -> String {
    let escape = |c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if is_obeyed(c) => format!("\\u{:04X}", c as u32),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
