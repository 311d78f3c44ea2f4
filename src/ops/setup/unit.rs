//! The shipped user unit, pointed at this binary and these settings.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use regex::bytes::{Captures, Regex};

use super::offers::is_ever_copied;
use crate::config::folders::Folders;
use crate::store::read;
use crate::text::decode::{lossy, mark_length};
use crate::text::display::is_obeyed;

pub const NAME: &str = "memcondense.service";
/// Where it reads variables, from `$XDG_CONFIG_HOME`.
pub const ENVIRONMENT_FILE: &str = "memcondense/environment";
/// Opens a unit that `init` may write again.
const MARK: &str = "# Written by `memcondense init`, which may write it again.";
const VARIABLES_MARK: &str = "# Added by `memcondense init`, for the model.";
const LARGEST_UNIT: usize = 1 << 20;

const SHIPPED: &str = include_str!("../../../systemd/memcondense.service");
const SHIPPED_START: &str = "ExecStart=/usr/bin/memcondense daemon\n";

pub fn file(folders: &Folders) -> Option<PathBuf> {
    Some(folders.config_home.as_ref()?.join("systemd/user").join(NAME))
}

/// Whether something other than what `init` wrote has its name. A link is a masked unit, or one that is kept elsewhere.
pub fn is_the_users(file: &Path) -> bool {
    let is_marked = |bytes: Vec<u8>| bytes[mark_length(&bytes)..].starts_with(MARK.as_bytes());
    file.is_symlink() || file.exists() && !read::read(file, LARGEST_UNIT).is_ok_and(is_marked)
}

pub fn text(binary: &Path, config_file: &Path, folders: &Folders) -> String {
    // systemd refuses these in a program's name, or reads them differently there, but takes them in an argument.
    let is_plain = binary.to_str().is_some_and(|name| !name.contains(|c: char| c.is_control() || "\"'\\$".contains(c)));
    let launcher = if is_plain { "" } else { "/usr/bin/env " };
    let argument = |path: &Path| quoted(path.as_os_str()).replace('$', "$$");
    let mut start = format!("ExecStart={launcher}{} daemon --config {}\n", argument(binary), argument(config_file));
    // The manager's environment is not the shell's, and the daemon must share its locks, log and cache with other commands.
    for (name, folder) in [("XDG_STATE_HOME", &folders.state_home), ("XDG_CACHE_HOME", &folders.cache_home)] {
        start.extend(folder.iter().map(|path| format!("Environment=\"{name}={}\n", &quoted(path.as_os_str())[1..])));
    }
    let unit = SHIPPED.replacen(SHIPPED_START, &start, 1);
    format!("{MARK}\n# Make changes with `systemctl --user edit memcondense`.\n{unit}")
}

/// Lines for the unit's `EnvironmentFile=`, where a later line outranks an earlier one.
pub fn environment(variables: &[(String, String)]) -> String {
    let escape = |c: char| if "\"\\`$".contains(c) { format!("\\{c}") } else { c.to_string() };
    let line =
        |(name, value): &(String, String)| format!("{name}=\"{}\"\n", String::from_iter(value.chars().map(escape)));
    format!("\n{VARIABLES_MARK}\n{}", String::from_iter(variables.iter().map(line)))
}

/// The file without what `environment` added, and the names that went. The owner's own lines stay, wherever they are.
pub fn without_environment(content: &[u8]) -> (Vec<u8>, Vec<String>) {
    const SETTING: &str = r#"(\w+)="(?:[^"\\]|\\.)*"(?:\r?\n|\z)"#;
    let compiled = |pattern: &str| Regex::new(&format!("(?sm-u){pattern}")).expect("it is a constant");
    let block =
        compiled(&format!(r"(?:^\r?\n)?{}(?:\r?\n|\z)(?<settings>(?:{SETTING})*)", regex::escape(VARIABLES_MARK)));
    let (setting, mut names) = (compiled(SETTING), Vec::new());
    let rest = block.replace_all(content, |block: &Captures| {
        let (copied, own): (Vec<_>, Vec<_>) =
            setting.captures_iter(&block["settings"]).partition(|line| is_ever_copied(&lossy(&line[1])));
        names.extend(copied.iter().map(|line| lossy(&line[1]).into_owned()));
        own.iter().flat_map(|line| line[0].to_vec()).collect::<Vec<u8>>()
    });
    names.sort();
    names.dedup();
    (rest.into_owned(), names)
}

/// One word of a unit file.
fn quoted(word: &OsStr) -> String {
    let escaped = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect::<String>();
    let mut out = String::from('"');
    for chunk in word.as_encoded_bytes().utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                '"' | '\\' => out.extend(['\\', c]),
                '%' => out += "%%",
                _ if is_obeyed(c) => out += &escaped(c.to_string().as_bytes()),
                _ => out.push(c),
            }
        }
        out += &escaped(chunk.invalid());
    }
    out + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start_of(binary: &str, config_file: &str) -> String {
        let folders =
            Folders { state_home: Some("/s $t%".into()), cache_home: Some("/c".into()), ..Folders::default() };
        let unit = text(Path::new(binary), Path::new(config_file), &folders);
        assert!(unit.contains("\nEnvironment=\"XDG_STATE_HOME=/s $t%%\"\nEnvironment=\"XDG_CACHE_HOME=/c\"\n"));
        unit.lines().filter(|line| line.starts_with("ExecStart")).collect()
    }

    #[test]
    fn only_the_variables_that_were_added_are_taken_away() {
        let added = environment(&[("OPENAI_API_KEY".into(), "a\"\n\\é".into()), ("PATH".into(), "/bin".into())]);
        for (before, after) in [("", ""), ("PATH=\"/mine\"\n", "MINE=\"1\"\nPATH=/later\n"), ("# Mine\n", "\nA=1")] {
            for end in ["\n", "\r\n"] {
                let (rest, names) = without_environment([before, &added, after].concat().replace('\n', end).as_bytes());
                assert_eq!(lossy(rest), [before, after].concat().replace('\n', end));
                assert_eq!(names, ["OPENAI_API_KEY", "PATH"]);
            }
        }
    }

    #[test]
    fn paths_stay_single_words() {
        assert_eq!(start_of("/my bin/100%", "/$c"), r#"ExecStart="/my bin/100%%" daemon --config "/$$c""#);
        assert_eq!(
            start_of("/a\"b", "/c\nExecStartPost=x\\"),
            r#"ExecStart=/usr/bin/env "/a\"b" daemon --config "/c\x0aExecStartPost=x\\""#
        );
    }
}
