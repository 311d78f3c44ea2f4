//! What a file's host and name tell us that its text does not.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::names;

#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// Read it as notes even if it holds too few to show that it is.
    pub is_notes: bool,
    /// A note of more characters is several that lack their separators.
    pub longest_note: Option<usize>,
    pub often_newest_first: bool,
    /// How the comment starts that the host puts above each bullet that it may itself drop.
    pub history_mark: Option<String>,
    /// Only sections marked `<!-- memcondense:entries -->` hold entries.
    pub only_marked: bool,
    /// The `type` in the front matter of the files that an index links to, by the link's target.
    pub link_types: BTreeMap<PathBuf, String>,
    pub(super) standing: Vec<String>,
}

impl Hints {
    /// `headings` name sections that stand, besides those known in any file.
    pub fn with_standing(headings: &[String]) -> Self {
        let standing = headings.iter().map(|heading| names::normal(heading)).filter(|name| !name.is_empty()).collect();
        Self { standing, ..Self::default() }
    }
}
