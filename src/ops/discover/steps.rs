//! A pattern as steps, one for each name, so that a walk enters only the folders that could hold a match.

use std::ffi::OsStr;
use std::path::Path;

use crate::config::pattern::{Glob, RootedGlob};

/// Huge, and full of other people's files. Only a pattern that spells one out goes in.
const NEVER_CRAWLED: [&str; 3] = [".git", "node_modules", "target"];

#[derive(Debug)]
enum Step {
    Name(String),
    Wildcard(Glob),
    AnyDepth,
}

impl Step {
    fn takes_file(&self, name: &OsStr) -> bool {
        match self {
            Self::Name(wanted) => name == wanted.as_str(),
            Self::Wildcard(glob) => glob.matches(Path::new(name)),
            Self::AnyDepth => true,
        }
    }

    fn takes_folder(&self, name: &OsStr) -> bool {
        self.takes_file(name) && (matches!(self, Self::Name(_)) || !NEVER_CRAWLED.iter().any(|never| name == *never))
    }
}

#[derive(Debug)]
pub struct Steps(Vec<Step>);

/// The steps that a name in some folder may take next. `**` makes it more than one.
pub type Places = Vec<usize>;

impl Steps {
    pub fn of(pattern: &RootedGlob) -> Self {
        let step = |part: &str| match Glob::try_from(part.to_owned()) {
            _ if part == "**" => Step::AnyDepth,
            Ok(glob) if part.contains(['*', '?', '[']) => Step::Wildcard(glob),
            _ => Step::Name(part.to_owned()),
        };
        Self(pattern.below.as_str().split('/').map(step).collect())
    }

    pub fn start(&self) -> Places {
        self.with_empty_depths([0])
    }

    /// The only name worth looking for, which spares listing the folder.
    pub fn only_name(&self, places: &Places) -> Option<&OsStr> {
        match places[..] {
            [place] => match &self.0[place] {
                Step::Name(name) => Some(OsStr::new(name)),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn ends_with(&self, places: &Places, name: &OsStr) -> bool {
        places.last().is_some_and(|&place| place + 1 == self.0.len() && self.0[place].takes_file(name))
    }

    /// Empty if no match can be in that folder. `**` passes through no link, so a walk cannot loop.
    pub fn enter(&self, places: &Places, name: &OsStr, is_link: bool) -> Places {
        let next = |&place: &usize| match &self.0[place] {
            step if !step.takes_folder(name) => None,
            Step::AnyDepth => (!is_link).then_some(place),
            _ => (place + 1 < self.0.len()).then_some(place + 1),
        };
        self.with_empty_depths(places.iter().filter_map(next))
    }

    /// Whether a file or folder of this name could be part of a match, wherever it is.
    pub fn could_use(&self, name: &OsStr, is_folder: bool) -> bool {
        let everywhere = (0..self.0.len()).collect();
        if is_folder { !self.enter(&everywhere, name, false).is_empty() } else { self.ends_with(&everywhere, name) }
    }

    fn with_empty_depths(&self, places: impl IntoIterator<Item = usize>) -> Places {
        let after =
            |&place: &usize| (matches!(self.0[place], Step::AnyDepth) && place + 1 < self.0.len()).then_some(place + 1);
        let mut all: Places = places.into_iter().flat_map(|place| std::iter::successors(Some(place), after)).collect();
        all.sort_unstable();
        all.dedup();
        all
    }
}
