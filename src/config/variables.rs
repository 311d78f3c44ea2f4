//! Recording hosts' variables in the text of a configuration, for the service, which does not get the shell's.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use crate::text::decode::{line_end, mark_length};
use crate::text::markdown::lines_from;

const HEADER: &str = "[variables]";

/// The text with these values in its `[variables]`, and all else as it was.
pub fn recorded_in(text: &str, variables: &BTreeMap<String, String>) -> String {
    #[derive(Deserialize)]
    struct Top {
        variables: BTreeMap<String, Spanned<String>>,
    }
    let (mut text, end) = (text.to_owned(), line_end(text));
    for (name, value) in variables {
        let (value, start) = (toml::Value::from(value.as_str()).to_string(), mark_length(text.as_bytes()));
        let old = toml::from_str::<Top>(&text[start..]).ok().and_then(|top| Some(top.variables.get(name)?.span()));
        let header = lines_from(start, &text[start..]).find(|(_, line)| line.trim_start().starts_with(HEADER));
        match (old, header.map(|(at, line)| at + line.trim_end().len())) {
            (Some(old), _) => text.replace_range(start + old.start..start + old.end, &value),
            (None, Some(at)) => text.insert_str(at, &format!("{end}{name} = {value}")),
            (None, None) => {
                let gap = if text.is_empty() || text.ends_with(&end.repeat(2)) { "" } else { end };
                text += &format!("{gap}{HEADER}{end}{name} = {value}{end}");
            }
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_values_change() {
        let variables = [("A", "/it's"), ("B", "/b")].map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        for (old, new) in [
            ("keep = 1", "keep = 1\n[variables]\nB = \"/b\"\nA = \"/it's\"\n"),
            (
                "\u{feff}[variables] # mine\r\nA = '/old' # why\r\n[room]\r\n",
                "\u{feff}[variables] # mine\r\nB = \"/b\"\r\nA = \"/it's\" # why\r\n[room]\r\n",
            ),
        ] {
            assert_eq!(recorded_in(old, &variables), new);
        }
    }
}
