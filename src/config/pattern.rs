//! Path patterns: `*`, `?` and `[…]` within one name, and `**` across folders.

use std::path::{Component, Path, PathBuf};

use glob::{MatchOptions, Pattern};
use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Glob(Pattern);

impl TryFrom<String> for Glob {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Pattern::new(&text).map(Self).map_err(|error| format!("{text:?} is not a path pattern: {}", error.msg))
    }
}

impl Glob {
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    pub fn matches(&self, path: &Path) -> bool {
        self.matches_with_case(path, true)
    }

    pub fn matches_any_case(&self, path: &Path) -> bool {
        self.matches_with_case(path, false)
    }

    fn matches_with_case(&self, path: &Path, case_sensitive: bool) -> bool {
        let options =
            MatchOptions { case_sensitive, require_literal_separator: true, require_literal_leading_dot: false };
        self.0.matches_with(&path.to_string_lossy(), options)
    }
}

/// A pattern split into the folder that it starts from and the part below that folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RootedGlob {
    pub root: PathBuf,
    /// `root` with its links followed, as of when the configuration was read.
    pub real_root: PathBuf,
    pub below: Glob,
}

impl RootedGlob {
    /// `~` is `home`, and a relative pattern starts from `folder`.
    pub fn new(text: &str, home: Option<&Path>, folder: &Path) -> Result<Self, String> {
        let (mut root, rest) = match text.strip_prefix("~/") {
            Some(rest) => (home.ok_or_else(|| format!("{text:?} needs a home folder; set HOME"))?.to_owned(), rest),
            None if text.starts_with(['~', '$']) => {
                return Err(format!("{text:?} is not expanded; start it with ~/ or /"));
            }
            None => (folder.to_owned(), text),
        };
        let parts: Vec<Component> = Path::new(rest).components().collect();
        if text.ends_with('/') || !matches!(parts.last(), Some(Component::Normal(_))) {
            return Err(format!("{text:?} names no file; end it with a file's name or with *.md"));
        }
        let is_literal = |part: &&Component| !part.as_os_str().to_string_lossy().contains(['*', '?', '[']);
        let literal = parts[..parts.len() - 1].iter().take_while(is_literal).count();
        if parts[literal..].contains(&Component::ParentDir) {
            return Err(format!("{text:?} has .. after a wildcard; write the path that it leads to"));
        }
        root.extend(&parts[..literal]);
        let below = parts[literal..].iter().collect::<PathBuf>().to_string_lossy().into_owned().try_into()?;
        let root: PathBuf = root.components().collect();
        Ok(Self { real_root: root.canonicalize().unwrap_or_else(|_| root.clone()), root, below })
    }

    /// Matches the end of any path.
    pub fn anywhere(text: &str) -> Result<Self, String> {
        let below = format!("**/{}", text.trim_start_matches("**/")).try_into()?;
        Ok(Self { root: PathBuf::new(), real_root: PathBuf::new(), below })
    }

    pub fn matches(&self, path: &Path) -> bool {
        let is_under = |root| path.strip_prefix(root).is_ok_and(|rest| self.below.matches(rest));
        is_under(&self.root) || (self.real_root != self.root && is_under(&self.real_root))
    }
}
