//! The word lists of `config/words`, whose README gives their syntax. Each is read when it is first used.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use rustc_hash::FxHashMap;

use super::fold::{fold, is_boundary, is_unspaced, key, uncontracted};

macro_rules! files {
    ($($code:literal)*) => {
        &[$(($code, include_str!(concat!("../../../config/words/", $code, ".txt")))),*]
    };
}

pub const FILES: &[(&str, &str)] =
    files!("en" "da" "de" "es" "fi" "fr" "hu" "it" "ja" "ko" "nl" "no" "pl" "pt" "ro" "ru" "sv" "tr" "zh");

/// The `&'static WordList` of this name.
macro_rules! list {
    ($name:literal) => {{
        static LIST: $crate::text::words::WordList = $crate::text::words::WordList::named($name);
        &LIST
    }};
}
pub(crate) use list;

/// A file's lists, each as its name and its text.
pub(super) fn parse(file: &str) -> impl Iterator<Item = (&str, &str)> {
    let starts: Vec<usize> = memchr::memmem::find_iter(file.as_bytes(), "\n[").chain([file.len()]).collect();
    (1..starts.len()).filter_map(move |next| file[starts[next - 1] + 2..starts[next]].split_once(']'))
}

/// The items before a line's ` / `, and those after it.
pub fn sides(line: &str) -> [impl Iterator<Item = &str> + Clone; 2] {
    <[&str; 2]>::from(line.split_once(" / ").unwrap_or((line, ""))).map(items)
}

pub(super) fn items(mut rest: &str) -> impl Iterator<Item = &str> + Clone {
    std::iter::from_fn(move || {
        let (item, after) = rest.split_at(rest.bytes().position(|byte| byte == b',').unwrap_or(rest.len()));
        rest = after.get(", ".len()..).unwrap_or_default();
        (!item.is_empty()).then_some(item)
    })
}

pub struct WordList {
    name: &'static str,
    items: OnceLock<Vec<&'static str>>,
    folded: OnceLock<Vec<String>>,
    heads: OnceLock<FxHashMap<u64, &'static str>>,
}

impl WordList {
    pub const fn named(name: &'static str) -> Self {
        Self { name, items: OnceLock::new(), folded: OnceLock::new(), heads: OnceLock::new() }
    }

    /// Each line after the code of its language.
    pub fn lines(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        static PARTS: LazyLock<Vec<[&str; 3]>> = LazyLock::new(|| {
            FILES.iter().flat_map(|&(code, file)| parse(file).map(move |(name, text)| [name, code, text])).collect()
        });
        let own = PARTS.iter().filter(|[name, ..]| *name == self.name);
        let lines = own.flat_map(|&[_, code, text]| text.lines().map(move |line| (code, line)));
        lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
    }

    /// As they are written.
    pub fn items(&self) -> &[&'static str] {
        self.items.get_or_init(|| self.lines().flat_map(|(_, line)| items(line)).collect())
    }

    /// The first item of the line that has this word.
    pub fn head_of(&self, word: &str) -> Option<&'static str> {
        let heads = self.heads.get_or_init(|| {
            let mut heads = FxHashMap::default();
            for (_, line) in self.lines() {
                let mut head = None;
                items(line).for_each(|item| _ = heads.insert(key(item), *head.get_or_insert(item)));
            }
            heads
        });
        look_up(heads, word)
    }

    pub fn has(&self, word: &str) -> bool {
        self.head_of(word).is_some()
    }

    /// Whether the text starts with an item.
    pub fn opens(&self, text: &str) -> bool {
        let starts = |item: &str| text.get(..item.len()).is_some_and(|start| start.eq_ignore_ascii_case(item));
        let first = text.bytes().next().map(|byte| byte | b' ');
        let mut likely = self.items().iter().filter(|item| item.bytes().next().map(|byte| byte | b' ') == first);
        likely.any(|item| starts(item) && is_boundary(text, item.len()))
    }

    pub fn occurs_in(&self, text: &str) -> bool {
        let text = fold(text);
        self.places_in(&text).next().is_some()
    }

    /// Where items stand in a text that is folded already.
    pub fn places_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> {
        let items = self.folded.get_or_init(|| self.items().iter().map(|item| fold(item)).collect());
        let found = items.iter().filter(|item| text.contains(*item)).flat_map(|item| text.match_indices(item.as_str()));
        found
            .map(|(at, item)| at..at + item.len())
            .filter(|at| is_boundary(text, at.start) && is_boundary(text, at.end))
    }
}

fn look_up<T: Copy>(by_key: &FxHashMap<u64, T>, word: &str) -> Option<T> {
    let shorter = || Some(uncontracted(word)).filter(|shorter| shorter.len() < word.len());
    by_key.get(&key(word)).or_else(|| by_key.get(&key(shorter()?))).copied()
}

/// Several lists, so that one look-up tells which of them have a word. Each list is a bit.
#[derive(Default)]
pub struct ListIndex {
    bits: FxHashMap<u64, u32>,
    unspaced: Vec<(&'static str, u32)>,
    finder: OnceLock<Option<AhoCorasick>>,
}

impl ListIndex {
    /// The first list is the lowest bit.
    pub fn of<'a>(lists: impl IntoIterator<Item = &'a WordList>) -> Self {
        let mut index = Self::default();
        for (bit, list) in lists.into_iter().enumerate() {
            index.bits.reserve(list.items().len());
            list.items().iter().for_each(|item| index.add(item, 1 << bit));
        }
        index
    }

    pub fn add(&mut self, item: &'static str, bits: u32) {
        *self.bits.entry(key(item)).or_default() |= bits;
        if item.starts_with(is_unspaced) {
            self.unspaced.push((item, bits));
        }
    }

    pub fn get(&self, word: &str) -> u32 {
        look_up(&self.bits, word).unwrap_or(0)
    }

    /// The items of unspaced scripts that stand anywhere in the text, each as its offset and its list.
    pub fn within(&self, text: &str) -> impl Iterator<Item = (usize, u32)> {
        let finder = self.finder.get_or_init(|| AhoCorasick::new(self.unspaced.iter().map(|item| item.0)).ok());
        let found = finder.iter().flat_map(move |finder| finder.find_overlapping_iter(text));
        found.map(|found| (found.start(), self.unspaced[found.pattern().as_usize()].1))
    }
}
