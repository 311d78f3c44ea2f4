//! An index's links against the files around it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::around;
use super::targets::{self, LARGEST_TOPIC_BYTES, Resolver};
use crate::config::Config;
use crate::config::rules::{Rules, folder_of, is_archive};
use crate::store::archive::Archive;
use crate::text::size::Unit;

const LARGEST_ARCHIVE_BYTES: usize = 256 << 20;

/// A topic file that costs the agent more to open than its index may.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct OversizedTopic {
    /// From the index's folder.
    pub path: String,
    /// What it measures.
    pub size: usize,
    /// What it should be under.
    pub limit: usize,
    /// Of both.
    pub unit: Unit,
}

#[derive(Default)]
pub struct Findings {
    /// Links that point nowhere.
    pub dead: Vec<String>,
    /// Topic files that nothing leads to.
    pub unlinked: Vec<String>,
    pub oversized: Vec<OversizedTopic>,
}

pub fn check(index: &str, rules: &Rules, archive: &Archive, config: &Config) -> Findings {
    let folder = folder_of(&rules.named);
    let (mut resolver, mut linked, mut dead) = (Resolver::below(folder), HashSet::new(), Vec::new());
    for target in targets::in_text(index) {
        match resolver.find(folder, &target) {
            found @ Some(_) => linked.extend(found),
            None => dead.push(target.to_string()),
        }
    }
    let archived = archive.all().flat_map(|path| targets::in_file(path, LARGEST_ARCHIVE_BYTES));
    linked.extend(archived.filter_map(|target| resolver.find(folder, &target)));

    let is_topic = topic_test(rules);
    let own_folder = rules.profile.index.then_some(folder);
    let folders: HashSet<&Path> =
        linked.iter().filter(|to| is_topic(to)).map(|to| folder_of(to)).chain(own_folder).collect();
    let listed =
        folders.into_iter().filter(|found| found.starts_with(folder)).filter_map(|found| found.read_dir().ok());
    let named = listed.flatten().flatten().map(|entry| entry.path()).filter(|path| is_topic(path));
    let topics: HashMap<PathBuf, PathBuf> =
        named.map(|path| (resolver.real(&path).unwrap_or(path.clone()), path)).collect();

    let (mut pending, unlinked): (Vec<&PathBuf>, Vec<_>) = topics.keys().partition(|real| linked.contains(*real));
    let mut unlinked: HashSet<&PathBuf> = unlinked.into_iter().collect();
    while let Some(topic) = pending.pop().filter(|_| !unlinked.is_empty()) {
        let onward = targets::in_file(topic, LARGEST_TOPIC_BYTES).into_iter();
        pending.extend(onward.filter_map(|target| unlinked.take(&resolver.find(folder_of(topic), &target)?)));
    }

    let shown = |topic: &Path| topic.strip_prefix(folder).unwrap_or(topic).to_string_lossy().into_owned();
    let limit = rules.profile.topic_budget.unwrap_or(rules.profile.budget);
    let if_oversized = |topic: &PathBuf| {
        // No unit counts more than one a byte, so most files need not be read.
        topic.metadata().ok().filter(|found| found.len() > limit.amount as u64)?;
        let size = limit.unit.measure(&around::text_of(topic, config).ok()?);
        (size > limit.amount).then(|| OversizedTopic {
            path: shown(topic),
            size,
            limit: limit.amount,
            unit: limit.unit,
        })
    };
    let mut oversized: Vec<OversizedTopic> = topics.values().filter_map(if_oversized).collect();
    oversized.sort_by(|a, b| (b.size, &a.path).cmp(&(a.size, &b.path)));
    let unlinked: BTreeSet<String> = unlinked.into_iter().map(|real| shown(&topics[real])).collect();
    Findings { dead, unlinked: unlinked.into_iter().collect(), oversized }
}

fn topic_test(rules: &Rules) -> impl Fn(&Path) -> bool {
    let own = [&rules.named, &rules.path, &rules.archive].map(|own| own.as_os_str());
    move |path| around::is_markdown(path) && !is_archive(path) && !own.contains(&path.as_os_str())
}
