//! Where hosts keep memory files, from the home folder or from a project's root.

use std::path::Path;

use super::hosts::Host;
use super::pattern::{Glob, RootedGlob};
use super::profiles::Profiles;

/// Memory files that no host's profile claims.
pub const UNCLAIMED: [&str; 10] = [
    ".jules/*.md",
    "LEARNINGS.md",
    "DECISIONS.md",
    "MEMORY.md",
    "tasks/lessons.md",
    ".learnings/*.md",
    "claude-progress.txt",
    ".planning/STATE.md",
    "WORKLOG.md",
    "HANDOFF.md",
];
/// Hosts that keep files in the home folder, and not only in projects.
pub const HOME_FOLDERS: [&str; 6] = [".claude", ".codex", ".gemini", ".hermes", ".openclaw", ".qwen"];
/// Files of a known name that are often not at a project's root, or whose folder is often spelt otherwise.
const ALSO_IN_PROJECTS: [&str; 4] =
    ["scripts/ralph/progress.txt", ".claude/CLAUDE.md", ".github/copilot-instructions.md", ".Jules/*.md"];

/// How the path of each known kind of memory file ends.
pub fn endings(profiles: &Profiles) -> impl Iterator<Item = &str> {
    let of_profiles = profiles.all.iter().flat_map(|profile| &profile.paths);
    of_profiles.filter_map(|glob| glob.as_str().strip_prefix("**/")).chain(UNCLAIMED)
}

/// Each host's folder in the home folder, with a pattern for files that it makes there.
pub fn in_home(profiles: &Profiles) -> impl Iterator<Item = (&str, String)> {
    endings(profiles).filter_map(|ending| {
        let (folder, _) = ending.split_once('/').filter(|(folder, _)| HOME_FOLDERS.contains(folder))?;
        Some((folder, format!("~/{}", without_crawling(ending))))
    })
}

/// Whether this is how `in_home` writes some host's files. Such a path stands for them wherever the host has moved them.
pub fn is_usual(written: &str, profiles: &Profiles) -> bool {
    written.starts_with("~/.") && in_home(profiles).any(|(_, pattern)| pattern == written)
}

/// Where else hosts now keep the files of such a path.
pub fn moved(written: &str, profiles: &Profiles, hosts: &[Host]) -> Vec<RootedGlob> {
    let Some(usual) = written.strip_prefix("~/").filter(|_| is_usual(written, profiles)) else { return Vec::new() };
    let parts: Vec<&str> = usual.split('/').collect();
    let moves = hosts.iter().filter(|host| host.usual_folder() == parts[0]).flat_map(Host::moves);
    let patterns = moves.filter_map(|moved| {
        let (above, below) = parts.split_at_checked(moved.usual.split('/').count())?;
        let is_its = Glob::try_from(above.join("/")).ok()?.matches(Path::new(moved.usual));
        RootedGlob::new(&below.join("/"), None, &moved.to).ok().filter(|_| is_its)
    });
    patterns.collect()
}

/// Patterns from a project's root. As in a profile, a file's name may be in any letter case.
pub fn in_project(profiles: &Profiles) -> impl Iterator<Item = String> {
    endings(profiles).chain(ALSO_IN_PROJECTS).map(without_crawling).map(|ending| {
        let (folders, name) = ending.split_at(ending.rfind('/').map_or(0, |at| at + 1));
        folders.to_owned() + &in_any_case(name)
    })
}

fn without_crawling(ending: &str) -> String {
    ending.replace("**/", "")
}

fn in_any_case(name: &str) -> String {
    let either = |c: char| match c.is_ascii_alphabetic() {
        true => format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase()),
        false => c.to_string(),
    };
    if name.contains('[') { name.to_owned() } else { name.chars().map(either).collect() }
}
