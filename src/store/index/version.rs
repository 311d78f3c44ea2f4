//! Which reading of text an index was made by.

use xxhash_rust::xxh3::Xxh3;

use super::tables::packed;
use crate::memory::archive::{self, Bookmark, Place};
use crate::search::{Indexer, Rows};
use crate::text::words::{self, Language};

/// Raise this for a change to the tables, or to how text is divided or stemmed that `SAMPLE` does not show.
const FORMAT: &str = "2";
const SAMPLE: &str = "# Notes\n\n## 2026-03-01 Relays\n- We've bought 1,200 `rowCount_v2` caches for Košice.\n  - Nested.\n\n\
    Ann: Restarting?\nBob: No.\n\n| a | b |\n|---|---|\n\n```\ncode\n```\n§\n### Größen\nDie Häuser sind nicht alt. 東京 ёлки\n";

/// It changes with the release, the word lists, and what becomes of a sample. It is never zero.
pub fn current() -> i32 {
    let (mut hash, mut indexer, mut rows) = (Xxh3::new(), Indexer::after(Language::default()), Rows::default());
    let lists = words::FILES.iter().map(|&(_, list)| list);
    [FORMAT, env!("CARGO_PKG_VERSION")].into_iter().chain(lists).for_each(|text| hash.update(text.as_bytes()));
    let _ = archive::read(SAMPLE.as_bytes(), |window| {
        for group in &window.groups {
            let stored = (indexer.add(group, &mut rows), Bookmark::of(group, &window.entries, 0));
            hash.update(&packed(&(stored, &rows, Place::default())).unwrap_or_default());
        }
    });
    hash.digest() as i32 | 1
}
