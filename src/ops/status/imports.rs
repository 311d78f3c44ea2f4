//! The files that an instruction file brings in with `@file`, followed as its host does.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag, TextMergeWithOffset};
use regex::Regex;
use serde::Serialize;

use super::around::{self, NotLoaded};
use crate::config::Config;
use crate::config::rules::{folder_of, is_named_as_text, real_path, without_dots};
use crate::config::start_up::Imports;
use crate::store::read::Unreadable;
use crate::store::state::lossy;
use crate::text::decode::without_mark;
use crate::text::display::grouped;
use crate::text::size::Unit;

/// Where repeats are loaded again, a few files can import each other millions of times.
const MOST_IMPORTS: usize = 1000;

static MENTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:^|\s)@((?:\\ |[^\s\\])+)").expect("the pattern is constant"));

/// One `@file` in an instruction file, or in a file that it imports.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Import {
    /// The file that is named.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// How many imports lead to it: 1 if the instruction file names it itself.
    pub depth: usize,
    /// Its size in the instruction file's unit, if the host loads it.
    pub size: Option<usize>,
    /// Why the host does not.
    pub not_loaded: Option<String>,
}

pub struct Following<'a> {
    config: &'a Config,
    rules: Imports,
    unit: Unit,
    /// What the host has already, with links followed.
    loaded: HashSet<PathBuf>,
    /// The files whose imports are being followed, outermost first.
    chain: Vec<PathBuf>,
    found: Vec<Import>,
}

impl<'a> Following<'a> {
    pub fn new(config: &'a Config, rules: Imports, unit: Unit) -> Self {
        Self { config, rules, unit, loaded: HashSet::new(), chain: Vec::new(), found: Vec::new() }
    }

    /// Whether an earlier file has brought this one in, so that the host does not load it again.
    pub fn has_loaded(&self, file: &Path) -> bool {
        !self.rules.repeats && self.loaded.contains(&real_path(file))
    }

    /// In the order in which the host meets them.
    pub fn imports_of(&mut self, file: &Path, text: &str) -> Vec<Import> {
        let root = around::up_to_the_root(folder_of(file)).pop().filter(|_| self.rules.within_repository);
        self.follow(file, text, root);
        std::mem::take(&mut self.found)
    }

    fn follow(&mut self, file: &Path, text: &str, root: Option<&Path>) {
        let real = real_path(file);
        self.loaded.insert(real.clone());
        self.chain.push(real);
        for name in mentions(without_mark(text), self.rules.in_comments) {
            if self.found.len() > MOST_IMPORTS {
                break;
            }
            let from_home = name.strip_prefix("~/").zip(self.config.folders.home.as_ref());
            let path = from_home.map_or_else(|| folder_of(file).join(&name), |(rest, home)| home.join(rest));
            let (path, depth) = (without_dots(&path), self.chain.len());
            // People and packages are mentioned in the same way.
            if !path.is_file() && !is_spelled_as_a_file(&name) || self.has_loaded(&path) && !self.is_open(&path) {
                continue;
            }
            match self.load(&path, root) {
                Ok(text) => {
                    let size = Some(self.unit.measure(&text));
                    self.found.push(Import { path: path.clone(), depth, size, not_loaded: None });
                    self.follow(&path, &text, root);
                }
                Err(why) => self.found.push(Import { path, depth, size: None, not_loaded: Some(why) }),
            }
        }
        self.chain.pop();
    }

    fn is_open(&self, file: &Path) -> bool {
        self.chain.contains(&real_path(file))
    }

    fn load(&self, path: &Path, root: Option<&Path>) -> Result<String, String> {
        if self.found.len() == MOST_IMPORTS {
            Err(format!("imports after the first {} are not counted", grouped(MOST_IMPORTS)))
        } else if self.is_open(path) {
            Err("the imports go round in a circle".to_owned())
        } else if self.chain.len() > self.rules.depth.into() {
            Err(format!("the host follows imports only {} deep", self.rules.depth))
        } else if root.is_some_and(|root| !path.starts_with(root)) {
            Err("it is outside the project".to_owned())
        } else {
            around::text_of(path, self.config).map_err(|why| match why {
                NotLoaded::Unreadable(Unreadable::Missing) => why_missing(path).to_owned(),
                NotLoaded::Unreadable(Unreadable::NotRegular(kind)) => format!("it is {kind}"),
                other => other.to_string(),
            })
        }
    }
}

fn why_missing(path: &Path) -> &'static str {
    let meant = path.to_str().map(|name| Path::new(name.trim_end_matches(|c: char| c.is_ascii_punctuation())));
    match meant.is_some_and(Path::is_file) {
        true => "the punctuation counts as part of the name; put a space before it",
        false => "it does not exist",
    }
}

/// With a full stop or a comma after it, a name is no longer the file's, which its writer would want to know.
fn is_spelled_as_a_file(name: &str) -> bool {
    ["./", "../", "~/"].iter().any(|start| name.starts_with(start))
        || is_named_as_text(Path::new(name.trim_end_matches(|c: char| c.is_ascii_punctuation())))
}

/// What follows each `@` that starts a word outside code, without its `#fragment`.
fn mentions(text: &str, in_comments: bool) -> Vec<String> {
    let parser = Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter();
    let (mut prose, mut skipped_to): (Vec<Range<usize>>, _) = (Vec::new(), 0);
    for (event, range) in TextMergeWithOffset::new(parser) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::MetadataBlock(_)) => skipped_to = range.end,
            Event::Text(_) if range.start >= skipped_to => prose.push(range),
            Event::Html(_) | Event::InlineHtml(_) if in_comments => prose.push(range),
            _ => {}
        }
    }
    let found = prose.into_iter().filter_map(|range| text.get(range)).flat_map(|run| MENTION.captures_iter(run));
    found.filter_map(|found| Some(found[1].split('#').next()?.replace("\\ ", " "))).collect()
}
