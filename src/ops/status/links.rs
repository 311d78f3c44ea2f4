//! An index's links against the files around it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;

use crate::config::rules::{Rules, is_archive};
use crate::memory::layout::{Form, Layout};
use crate::store::archive::Archive;
use crate::store::read;

const LARGEST_TOPIC_BYTES: usize = 1 << 20;
const LARGEST_ARCHIVE_BYTES: usize = 256 << 20;

/// A name with spaces in it is no link to a markdown parser, but an agent follows it all the same.
static SPACED_LINK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\]\(([^()<>\n]* [^()<>\n]*\.md)\)").expect("the pattern is constant"));

/// The links that point nowhere, and the topic files that nothing leads to. Both are empty for any file but an index.
pub fn check(layout: &Layout, rules: &Rules, archive: &Archive) -> (Vec<String>, Vec<String>) {
    // This host's file is an index however few links it has yet, and its folder holds nothing but topics.
    let owns_its_folder = rules.profile.index;
    let folder = rules.named.parent().filter(|_| layout.form == Form::Index || owns_its_folder);
    let Some(folder) = folder else { return Default::default() };

    let own = targets(layout.text);
    let dead = own.iter().filter(|target| resolve(folder, target).is_none()).cloned().collect();
    let archived: Vec<String> = archive.all().flat_map(|path| targets_in(path, LARGEST_ARCHIVE_BYTES)).collect();
    let mut linked: BTreeSet<PathBuf> = own.iter().chain(&archived).filter_map(|to| resolve(folder, to)).collect();

    let topic_folders = linked.iter().filter(|path| is_topic(path, rules)).filter_map(|path| path.parent());
    let topic_folders: BTreeSet<&Path> =
        topic_folders.chain(owns_its_folder.then_some(folder)).filter(|found| found.starts_with(folder)).collect();
    let listed = topic_folders.into_iter().filter_map(|found| found.read_dir().ok()).flatten().flatten();
    let topics: BTreeSet<PathBuf> = listed.map(|entry| entry.path()).filter(|path| is_topic(path, rules)).collect();

    let mut pending: Vec<PathBuf> = topics.intersection(&linked).cloned().collect();
    while let Some(topic) = pending.pop().filter(|_| !topics.is_subset(&linked)) {
        let from = topic.parent().unwrap_or(folder);
        let onward = targets_in(&topic, LARGEST_TOPIC_BYTES).into_iter().filter_map(|to| resolve(from, &to));
        pending.extend(onward.filter(|path| topics.contains(path) && linked.insert(path.clone())));
    }
    let is_linked = |topic: &PathBuf| topic.canonicalize().is_ok_and(|real| linked.contains(&real));
    let shown = |topic: &PathBuf| topic.strip_prefix(folder).unwrap_or(topic).to_string_lossy().into_owned();
    (dead, topics.iter().filter(|topic| !is_linked(topic)).map(shown).collect())
}

fn is_topic(path: &Path, rules: &Rules) -> bool {
    let is_ours = is_archive(path) || [&rules.named, &rules.path, &rules.archive].iter().any(|own| *own == path);
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) && !is_ours
}

fn targets_in(file: &Path, limit: usize) -> BTreeSet<String> {
    read::read(file, limit).map(|bytes| targets(&String::from_utf8_lossy(&bytes))).unwrap_or_default()
}

/// Local files only, without their fragments.
fn targets(text: &str) -> BTreeSet<String> {
    let parsed = Parser::new(text).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. }) => Some(dest_url.into_string()),
        _ => None,
    });
    let local = |target: String| {
        let path = target.split('#').next()?;
        (!path.is_empty() && !path.contains([':', '@']) && !path.starts_with('~')).then(|| path.to_owned())
    };
    parsed.chain(SPACED_LINK.captures_iter(text).map(|found| found[1].to_owned())).filter_map(local).collect()
}

fn resolve(folder: &Path, target: &str) -> Option<PathBuf> {
    let as_url = || reqwest::Url::from_directory_path(folder).ok()?.join(target).ok()?.to_file_path().ok();
    folder.join(target).canonicalize().ok().or_else(|| as_url()?.canonicalize().ok())
}
