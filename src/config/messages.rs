//! What the TOML reader objects to, in the words of someone who writes the file.

/// The reader's names for what it expected, and ours.
const KINDS: [(&str, &str); 12] = [
    ("a nonzero", "a whole number above zero"),
    ("usize", "a whole number, zero or more"),
    ("u32", "a whole number, zero or more"),
    ("u16", "a whole number from 0 to 65535"),
    ("u8", "a whole number from 0 to 255"),
    ("f64", "a number, like 0.8"),
    ("a boolean", "true or false"),
    ("a string", "text in quotes"),
    ("path string", "a path in quotes"),
    ("a sequence", "a list in square brackets, like [\"a\", \"b\"]"),
    ("a map", "a table of settings"),
    ("struct ", "a table of settings"),
];

/// With its line's number. The line itself is not shown, nor a value of the wrong kind: it may be a key.
pub fn in_file(error: &toml::de::Error, text: &str) -> (Option<usize>, String) {
    let Some(span) = error.span() else { return (None, plain(error.message(), None)) };
    let (before, at) = text.split_at(text.floor_char_boundary(span.start));
    let problem = match at.strip_prefix('[').and_then(|rest| rest.split(']').next()) {
        Some(table) if before.rsplit('\n').next().is_some_and(|start| start.trim().is_empty()) => {
            misplaced_table(table)
        }
        _ => None,
    };
    (Some(before.split('\n').count()), problem.unwrap_or_else(|| plain(error.message(), key_before(before))))
}

/// For a table that has no lines, since it was put together from two files.
pub fn in_table(error: &toml::de::Error) -> String {
    let whole = error.to_string();
    plain(error.message(), whole.rsplit_once("\nin `").map(|(_, key)| key.trim_end().trim_end_matches('`')))
}

/// Only `watch` is a list of tables.
fn misplaced_table(table: &str) -> Option<String> {
    match table.strip_prefix('[').map(str::trim) {
        None if table.trim() == "watch" => Some("write [[watch]], with two brackets".to_owned()),
        Some(name) if name == "daemon" || name == "room" || name.starts_with("engines") => {
            Some(format!("write [{name}], with single brackets"))
        }
        _ => None,
    }
}

/// The key whose value starts here, or is the list that this is in.
fn key_before(before: &str) -> Option<&str> {
    let key = before.rsplit_once('=')?.0.trim_end().rsplit(['\n', ' ', '\t', '{', ',']).next()?;
    Some(key).filter(|key| !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c)))
}

fn plain(message: &str, key: Option<&str>) -> String {
    let (message, subject) = (message.trim(), key.map_or("this".to_owned(), |key| format!("`{key}`")));
    let (found, expected) = message.rsplit_once(", expected ").unwrap_or((message, ""));
    let choices = expected.trim_start_matches("one of ").replace('`', "");
    if let Some(name) = found.strip_prefix("unknown field ") {
        format!("there is no setting {name} here; the settings are {choices}")
    } else if let Some(value) = found.strip_prefix("unknown variant ") {
        format!("{subject} cannot be {value}; choose {}", expected.replace('`', "\""))
    } else if let Some(name) = found.strip_prefix("missing field ") {
        format!("{name} is missing from this table; add it")
    } else if ["invalid type", "invalid value", "invalid length"].iter().any(|start| found.starts_with(start)) {
        let kind = KINDS.iter().find(|(theirs, _)| expected.starts_with(theirs)).map_or(expected, |(_, ours)| ours);
        format!("{subject} must be {kind}")
    } else if let Some(size) = message.strip_prefix("expected a size") {
        format!("{subject} must be a size{size}")
    } else if message.starts_with("wanted ") {
        format!("{subject} must be a name in quotes")
    } else if found.starts_with("string values must be quoted") {
        format!("the value of {subject} needs quotes around it")
    } else if found == "invalid basic string" || found == "invalid literal string" {
        "a quote is not closed".to_owned()
    } else if found.starts_with("duplicate key") {
        "this is set twice; take one out".to_owned()
    } else {
        message.to_owned()
    }
}
