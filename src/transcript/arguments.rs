//! What a call's arguments say: its command, and the files that it names.

use std::sync::LazyLock;

use regex::Regex;

use super::json::Json;
use super::reading::texts;

const PATH_KEYS: [&str; 8] =
    ["file_path", "filePath", "path", "absolute_path", "filename", "file", "notebook_path", "target_file"];

/// OpenAI's formats hold the arguments as JSON within a string.
pub fn with_object<T>(arguments: Json, read: impl FnOnce(Json) -> T) -> T {
    match arguments.as_text() {
        Some(text) => read(Json::parse(text.as_bytes()).unwrap_or_default()),
        None => read(arguments),
    }
}

/// The first of these fields that is a string or a number.
pub fn field<const N: usize>(object: Json, names: [&str; N]) -> Option<String> {
    let found = object.pick(names).into_iter().find(|value| value.is_string() || value.as_u64().is_some());
    found.map(|value| value.shown().into_owned())
}

/// Without the shell that runs it.
pub fn command(arguments: Json) -> Option<String> {
    with_object(arguments, |object| {
        let words = Vec::from_iter(object.pick(["command", "cmd"]).into_iter().flat_map(texts).map(Json::text));
        match words.as_slice() {
            [] => None,
            [_, flag, script] if matches!(&**flag, "-c" | "-lc") => Some(script.to_string()),
            words => Some(words.join(" ")),
        }
    })
}

/// The one argument that best tells a call from others of its tool.
pub fn subject(arguments: Json) -> String {
    let named = |object: Json| field(object, PATH_KEYS).or_else(|| field(object, ["url", "skill", "name"]));
    command(arguments).or_else(|| with_object(arguments, named)).unwrap_or_else(|| arguments.shown().into_owned())
}

pub fn named_files(arguments: Json) -> Vec<String> {
    with_object(arguments, |object| {
        let commands = object.pick(["command", "cmd"]).into_iter().flat_map(texts).map(Json::text);
        let named = object.pick(PATH_KEYS).into_iter().filter_map(Json::as_text).map(String::from);
        Vec::from_iter(commands.flat_map(|command| paths_in_command(&command)).chain(named))
    })
}

/// The words of a command's first line that have a folder and an extension. Later lines are usually a script.
fn paths_in_command(command: &str) -> Vec<String> {
    let is_path = |word: &&str| {
        let extension = word.rsplit_once('/').and_then(|(_, name)| name.rsplit_once('.')).map_or("", |(_, end)| end);
        let plain = !word.starts_with('-') && !word.contains(['*', '$', ':', '=', '\\', '|', '<', '>']);
        plain && extension.starts_with(char::is_alphabetic) && extension.chars().all(char::is_alphanumeric)
    };
    let words = command.lines().next().unwrap_or_default().split([' ', '\'', '"', ';']);
    words.filter(is_path).map(str::to_owned).collect()
}

/// The files of an `apply_patch` script, however deep in the arguments it is quoted.
pub fn patched_files(arguments: Json) -> Vec<String> {
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\*\*\* (?:Add|Update|Delete) File: ([^\n"]+?)(?:\\+n|\n|"|$)"#).expect("the pattern is valid")
    });
    HEADER.captures_iter(&arguments.shown()).map(|header| header[1].trim().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_found_in_commands_and_patches() {
        let quoted = br#""{\"command\":[\"sh\",\"sed -n '1,9p' 'src/a.rs'; ls src/*.rs http://host/b.html\"]}""#;
        assert_eq!(named_files(Json::parse(quoted).unwrap()), ["src/a.rs"]);
        let patch = br#"{"input":"*** Update File: src/b c.rs\n+x\n*** Add File: d.md\n"}"#;
        assert_eq!(patched_files(Json::parse(patch).unwrap()), ["src/b c.rs", "d.md"]);
    }
}
