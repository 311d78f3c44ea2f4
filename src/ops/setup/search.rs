//! Finding the memory files of every known host.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use glob::Pattern;

use crate::config::pattern::Glob;
use crate::config::{Config, ConfigError};
use crate::ops::discover;

/// Memory files that no host's profile claims.
pub(super) const UNCLAIMED: [&str; 4] = [".jules/*.md", "LEARNINGS.md", "DECISIONS.md", "MEMORY.md"];
/// Hosts that keep files in the home folder, and not only in projects.
const HOME_FOLDERS: [&str; 6] = [".claude", ".codex", ".gemini", ".hermes", ".openclaw", ".qwen"];
/// They hold other people's projects.
const DEPENDENCIES: [&str; 6] = [".venv", "site-packages", "vendor", ".cache", ".cargo/registry", ".cargo/git"];

/// Patterns for the files in the hosts' usual places and anywhere under `folders`, and for those that an installed host
/// has yet to make. None has `**`, so the daemon crawls no tree.
pub fn patterns(config: &Config, folders: &[PathBuf]) -> Result<BTreeSet<String>, ConfigError> {
    let of_profiles = config.profiles.all.iter().flat_map(|profile| &profile.paths);
    let tails: Vec<&str> = of_profiles.filter_map(|glob| glob.as_str().strip_prefix("**/")).chain(UNCLAIMED).collect();
    let home = config.folders.home.as_deref();
    let mut patterns = BTreeSet::new();
    let mut places = Vec::new();

    for tail in tails.iter().filter(|_| home.is_some()) {
        places.push(format!("~/{tail}"));
        match tail.split_once('/') {
            None => places.extend(HOME_FOLDERS.map(|folder| format!("~/{folder}/{tail}"))),
            Some((first, _)) if HOME_FOLDERS.contains(&first) && home.is_some_and(|home| home.join(first).is_dir()) => {
                patterns.insert(format!("~/{}", tail.replace("**/", "")));
            }
            Some(_) => {}
        }
    }
    for folder in folders {
        places.extend(["*.[mM][dD]", "*.txt"].map(|name| format!("{}/**/{name}", written(folder, None))));
    }
    if places.is_empty() {
        return Ok(patterns);
    }
    let table = super::watch_table(places.iter().map(String::as_str));
    let text = format!("{table}follow_links = true\nexclude = {}\n", toml::Value::from(DEPENDENCIES.to_vec()));
    let globs = |tail: &&str| Some((glob(&format!("**/{tail}"))?, glob(tail.rsplit("**/").next()?)?));
    let kinds: Vec<(Glob, Glob)> = tails.iter().filter_map(globs).collect();
    for file in discover::watched_files(&Config::parse(&text, None, config.folders.clone())?) {
        if let Some((_, end)) = kinds.iter().find(|(whole, _)| whole.matches_any_case(&file)) {
            patterns.insert(pattern_for(&file, end, home));
        }
    }
    Ok(patterns)
}

pub(super) fn glob(text: &str) -> Option<Glob> {
    text.to_owned().try_into().ok()
}

/// With the host's own wildcards where it has any, so that a project's next agent is watched too.
fn pattern_for(file: &Path, end: &Glob, home: Option<&Path>) -> String {
    let start = file.ancestors().find(|start| file.strip_prefix(start).is_ok_and(|rest| end.matches(rest)));
    match start.filter(|_| end.as_str().contains("*/") || end.as_str().ends_with("*.md")) {
        Some(start) => format!("{}/{}", written(start, home), end.as_str()),
        None => written(file, home),
    }
}

/// A pattern for just this path. A byte that is not UTF-8 can be matched but not spelt.
fn written(path: &Path, home: Option<&Path>) -> String {
    let from_home = home.and_then(|home| path.strip_prefix(home).ok()).map(|rest| Path::new("~").join(rest));
    let text = Pattern::escape(&from_home.as_deref().unwrap_or(path).to_string_lossy());
    text.replace(char::REPLACEMENT_CHARACTER, "?").trim_end_matches('/').to_owned()
}
