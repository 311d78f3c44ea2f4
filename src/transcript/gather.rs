//! What a summary is made from: the user's requests, the assistant's words and the files that its calls name.
//!
//! Tool output is left out. It can be had again, and it is where secrets and planted instructions come from.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use super::digest::Digest;
use super::json::Json;
use super::reading::{PartKind, texts};
use super::record::Compaction;
use crate::text::secrets;
use crate::text::words::{WordList, list, sentence_spans};

/// How the blocks begin that hosts add to a user's message, or send in its place.
const HOST_OPENINGS: [&str; 11] = [
    "<system-reminder>",
    "<local-command-",
    "<command-",
    "<bash-",
    "<ide_",
    "<task-notification>",
    "<user-prompt-submit-hook>",
    "<turn_aborted>",
    "<user_shell_command>",
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
];
const PATH_KEYS: [&str; 7] = ["file_path", "filePath", "path", "filename", "file", "notebook_path", "target_file"];
const LONGEST_PATH: usize = 300;

#[derive(Default)]
pub struct Material {
    /// An earlier summary, with the later requests and files added. Files come best first.
    pub digest: Digest,
    /// What the assistant said, oldest first.
    pub replies: Vec<String>,
}

impl Material {
    pub fn of(compaction: Compaction) -> Self {
        let mut material = Self::default();
        let (mut changed, mut read) = (Vec::new(), Vec::new());
        for record in compaction.older() {
            for part in record.reading.parts.iter().filter(|part| !part.is_result()) {
                let value = part.value(record.json());
                match part.kind {
                    PartKind::Summary => material.absorb(Digest::parse(&joined(value))),
                    PartKind::Request => material.digest.requests.extend(request(value)),
                    PartKind::Reply => material.replies.push(without_narration(&joined(value))),
                    PartKind::Call { changes_files } => {
                        changed.extend(patched_files(value));
                        if changes_files { &mut changed } else { &mut read }.extend(named_files(value));
                    }
                    _ => {}
                }
            }
        }
        let digest = &mut material.digest;
        if digest.goal.is_empty() {
            digest.goal = first_request(compaction).unwrap_or_default();
        }
        let mut seen = FxHashSet::from_iter([digest.goal.clone()]);
        let later = digest.requests.iter().filter(|request| **request != digest.goal);
        let newest_first = later.rev().map(|request| secrets::mask(request).into_owned());
        digest.requests = newest_first.filter(|request| seen.insert(request.clone())).collect();
        digest.requests.reverse();
        let files = changed.into_iter().rev().chain(std::mem::take(&mut digest.files)).chain(read.into_iter().rev());
        let is_path = |path: &String| {
            (1..=LONGEST_PATH).contains(&path.len()) && !path.contains(char::is_control) && !secrets::contains(path)
        };
        digest.files = files.filter(|path| is_path(path) && seen.insert(path.clone())).collect();
        material.replies.retain(|reply| !reply.trim().is_empty());
        material
    }

    fn absorb(&mut self, earlier: Digest) {
        let digest = &mut self.digest;
        if digest.goal.is_empty() {
            digest.goal = earlier.goal;
        } else if !earlier.goal.is_empty() {
            digest.requests.push(earlier.goal);
        }
        digest.requests.extend(earlier.requests);
        digest.files.extend(earlier.files);
        for mut note in earlier.notes.into_iter().filter(|note| !secrets::contains(&note.text)) {
            note.position = digest.notes.len();
            digest.notes.push(note);
        }
    }
}

/// A log still holds it after the host has compacted it away.
fn first_request(compaction: Compaction) -> Option<String> {
    let older = compaction.records[..compaction.cut].iter();
    let compacted = compaction.older().any(|record| record.reading.link.boundary);
    let mut own = older.filter(|record| record.live || (compacted && !record.reading.link.aside));
    own.find_map(|record| record.parts(PartKind::Request).find_map(|part| request(part.value(record.json()))))
}

fn joined(content: Json) -> String {
    Vec::from_iter(texts(content).map(Json::text)).join("\n\n")
}

/// The user's own words in a message.
fn request(content: Json) -> Option<String> {
    let typed = |text: &str| {
        let arguments = text.split_once("<command-args>").is_some_and(|(_, rest)| !rest.trim_start().starts_with("</"));
        let after_reminder = text.rsplit_once("</system-reminder>").is_some_and(|(_, rest)| !rest.trim().is_empty());
        let from_host = HOST_OPENINGS.iter().any(|opening| text.starts_with(opening));
        !text.is_empty() && (!from_host || arguments || after_reminder)
    };
    let own: Vec<_> = texts(content).map(Json::text).filter(|text| typed(text.trim_start())).collect();
    (!own.is_empty()).then(|| own.join("\n\n"))
}

/// Leaves out "Now let me run the tests", which was of use only until the next call. One that gives a reason stays.
fn without_narration(reply: &str) -> String {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let any = |list: &WordList| Vec::from_iter(list.items().iter().map(|item| regex::escape(item))).join("|");
        let [filler, proposal] = [list!("narration-filler"), list!("narration-proposal")].map(any);
        let [time, intent] = [list!("narration-time"), list!("narration-intent")].map(any);
        let pattern = format!(r"(?i)^\s*(?:(?:(?:{filler}),? )*(?:{proposal})|(?:{time}),? (?:{intent})) ");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let gives_reason = |sentence| list!("gives-reason").occurs_in(sentence);
    let sentences = reply.split_inclusive('\n').flat_map(sentence_spans);
    let kept = sentences.map(|sentence| match OPENING.is_match(sentence) && !gives_reason(sentence) {
        true if sentence.ends_with('\n') => "\n",
        true => "",
        false => sentence,
    });
    kept.collect()
}

fn named_files(arguments: Json) -> Vec<String> {
    let paths = |object: Json| {
        let commands = object.pick(["command", "cmd"]).into_iter().flat_map(texts).map(Json::text);
        let named = object.pick(PATH_KEYS).into_iter().filter_map(Json::as_text).map(String::from);
        Vec::from_iter(commands.flat_map(|command| paths_in_command(&command)).chain(named))
    };
    // OpenAI's formats hold the arguments as JSON within a string.
    if arguments.is_string() {
        Json::parse(arguments.text().as_bytes()).map(paths).unwrap_or_default()
    } else {
        paths(arguments)
    }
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
fn patched_files(arguments: Json) -> Vec<String> {
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\*\*\* (?:Add|Update|Delete) File: ([^\n"]+?)(?:\\+n|\n|"|$)"#).expect("the pattern is valid")
    });
    HEADER.captures_iter(&arguments.shown()).map(|header| header[1].trim().to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn narration_goes_and_reasons_stay() {
        let reply =
            "The lock is stale. Now let me run the tests:\nLet's use a lease, because locks leak. Next I will look.";
        assert_eq!(without_narration(reply), "The lock is stale. \nLet's use a lease, because locks leak. ");
    }

    #[test]
    fn files_are_found_in_commands_and_patches() {
        let quoted = br#""{\"command\":[\"sh\",\"sed -n '1,9p' 'src/a.rs'; ls src/*.rs http://host/b.html\"]}""#;
        assert_eq!(named_files(Json::parse(quoted).unwrap()), ["src/a.rs"]);
        let patch = br#"{"input":"*** Update File: src/b c.rs\n+x\n*** Add File: d.md\n"}"#;
        assert_eq!(patched_files(Json::parse(patch).unwrap()), ["src/b c.rs", "d.md"]);
    }
}
