//! Where the links in a file lead.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::around;
use crate::memory::layout;
use crate::store::read;
use crate::text::decode;

pub const LARGEST_TOPIC_BYTES: usize = 1 << 20;
const CLOSE_FILES: usize = 2000;

/// A name with spaces in it is no link to a markdown parser, but an agent follows it all the same.
static SPACED_LINK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\]\([^()<>\n]* [^()<>\n]*\.md\)").expect("the pattern is constant"));

/// A local file, without its fragment.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Path(String),
    /// `[[name]]`, which may be anywhere below the index and need not spell `.md`.
    Wiki(String),
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => f.write_str(path),
            Self::Wiki(name) => write!(f, "[[{name}]]"),
        }
    }
}

pub fn in_file(file: &Path, limit: usize) -> BTreeSet<Target> {
    read::read(file, limit).map(|bytes| in_text(&decode::lossy(bytes))).unwrap_or_default()
}

pub fn in_text(text: &str) -> BTreeSet<Target> {
    let parsed = Parser::new_ext(text, Options::ENABLE_WIKILINKS).filter_map(|event| match event {
        Event::Start(
            Tag::Link { link_type: LinkType::WikiLink { .. }, dest_url, .. }
            | Tag::Image { link_type: LinkType::WikiLink { .. }, dest_url, .. },
        ) => wiki(&dest_url),
        Event::Start(Tag::Link { dest_url, .. }) => local(&dest_url),
        _ => None,
    });
    let spaced = SPACED_LINK.find_iter(text).filter_map(|found| local(&text[found.start() + 2..found.end() - 1]));
    parsed.chain(spaced).collect()
}

fn local(target: &str) -> Option<Target> {
    let path = target.split('#').next()?;
    (!path.is_empty() && !path.contains([':', '@']) && !path.starts_with('~')).then(|| Target::Path(path.to_owned()))
}

/// A shell's `[[ -f x ]]` and a pattern's `[[:alpha:]]` are no links. In a table, the bar before an alias is escaped.
fn wiki(target: &str) -> Option<Target> {
    let name = target.split('#').next()?.trim_end_matches('\\').trim_end();
    (!name.is_empty() && !name.starts_with([' ', ':']) && !name.contains("://")).then(|| Target::Wiki(name.to_owned()))
}

/// Finds targets on the disk with one system call each, however deep their folder is.
pub struct Resolver<'a> {
    /// The index's folder.
    root: &'a Path,
    /// How many files are tried for a wiki link's name.
    most_files: usize,
    real_folders: HashMap<PathBuf, Option<PathBuf>>,
    /// Filled when the first wiki link is not found as it is spelled, and when the first is no file's name.
    by_file_name: Option<HashMap<String, PathBuf>>,
    by_declared_name: Option<HashMap<String, PathBuf>>,
}

impl<'a> Resolver<'a> {
    pub fn below(root: &'a Path) -> Self {
        Self { root, most_files: usize::MAX, real_folders: HashMap::new(), by_file_name: None, by_declared_name: None }
    }

    /// For a search, which cannot wait while a whole repository is crawled and read for a link that is dead.
    pub fn close_below(root: &'a Path) -> Self {
        Self { most_files: CLOSE_FILES, by_declared_name: Some(HashMap::new()), ..Self::below(root) }
    }

    /// With links followed. `folder` is that of the file that names it.
    pub fn find(&mut self, folder: &Path, target: &Target) -> Option<PathBuf> {
        match target {
            Target::Path(path) => self.real(&folder.join(path)).or_else(|| {
                let decoded = percent_decode_str(path.split('?').next()?).decode_utf8_lossy().replace('\\', "/");
                (decoded != *path).then(|| self.real(&folder.join(decoded))).flatten()
            }),
            Target::Wiki(name) => self.real(&folder.join(format!("{name}.md"))).or_else(|| {
                let found = self.by_name(&comparable(name))?;
                self.real(&found)
            }),
        }
    }

    pub fn real(&mut self, path: &Path) -> Option<PathBuf> {
        let is_link = path.symlink_metadata().ok()?.is_symlink();
        let Some((folder, name)) = path.parent().zip(path.file_name()).filter(|_| !is_link) else {
            return path.canonicalize().ok();
        };
        let real = self.real_folders.entry(folder.to_owned()).or_insert_with(|| folder.canonicalize().ok());
        Some(real.as_ref()?.join(name))
    }

    fn by_name(&mut self, name: &str) -> Option<PathBuf> {
        let root = self.root;
        let by_file_name = self.by_file_name.get_or_insert_with(|| {
            let mut files = HashMap::new();
            for file in around::files_below(root).take(self.most_files) {
                let whole = comparable(&file.strip_prefix(root).unwrap_or(&file).to_string_lossy());
                for start in [0].into_iter().chain(whole.match_indices('/').map(|(at, _)| at + 1)) {
                    files.entry(whole[start..].to_owned()).or_insert_with(|| file.clone());
                }
            }
            files
        });
        let declared = |file: PathBuf| {
            let text = decode::lossy(read::read(&file, LARGEST_TOPIC_BYTES).ok()?);
            Some((comparable(layout::declared(&text, "name")?.trim().trim_matches(['"', '\''])), file))
        };
        let topics = || around::files_below(root).filter(|file| around::is_markdown(file));
        let by_declared_name = &mut self.by_declared_name;
        by_file_name.get(name).cloned().or_else(|| {
            by_declared_name.get_or_insert_with(|| topics().filter_map(declared).collect()).get(name).cloned()
        })
    }
}

/// Wikis ignore letter case, and macOS stores accents apart from their letters.
fn comparable(name: &str) -> String {
    name.to_lowercase().trim_end_matches(".md").nfc().collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn any_tangle_of_brackets_gives_only_names_that_are_in_it(text in r"(\[\[|\]\]|\]\(|\.md\)|[\[\]|!#`* \né]){0,24}") {
            for Target::Path(name) | Target::Wiki(name) in in_text(&text) {
                prop_assert!(!name.is_empty() && text.contains(&name), "{name:?}");
            }
        }
    }
}
