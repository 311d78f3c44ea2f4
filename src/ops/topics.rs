//! What the topic files of an index say that they hold.

use std::path::{Component, PathBuf};

use crate::config::rules::{Rules, folder_of};
use crate::memory::layout::{self, Hints};
use crate::store::read;

const MOST_TOPICS: usize = 2000;
const LARGEST_TOPIC_BYTES: usize = 1 << 18;

/// The file's hints, with the `type` of each topic file that it links to in or below its own folder.
pub fn hints(rules: &Rules, text: &str) -> Hints {
    let is_below =
        |target: &PathBuf| target.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let with_type = |target: PathBuf| {
        let topic = read::read(&folder_of(&rules.named).join(&target), LARGEST_TOPIC_BYTES).ok()?;
        Some((target, layout::declared_type(&String::from_utf8_lossy(&topic))?.to_owned()))
    };
    let mut hints = rules.hints();
    hints.link_types = layout::link_targets(text).filter(is_below).take(MOST_TOPICS).filter_map(with_type).collect();
    hints
}
