//! The `[[watch]]` tables: which files, and on what terms.

use std::num::NonZeroU32;
use std::path::Path;

use serde::Deserialize;

use super::pattern::RootedGlob;
use crate::text::size::Size;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Watch {
    paths: Vec<String>,
    #[serde(default)]
    exclude: Vec<String>,
    pub budget: Option<Size>,
    pub max_lines: Option<NonZeroU32>,
    pub keep: Option<usize>,
    pub profile: Option<String>,
    pub engine: Option<String>,
    pub archive: Option<String>,
    /// Follow links that lead out of the watched folders.
    #[serde(default)]
    pub follow_links: bool,
    #[serde(skip)]
    pub patterns: Vec<RootedGlob>,
    #[serde(skip)]
    excluded: Vec<RootedGlob>,
}

impl Watch {
    pub(super) fn resolve(&mut self, home: Option<&Path>, folder: &Path) -> Result<(), String> {
        if self.paths.is_empty() {
            return Err("a [[watch]] has no paths; add one, or remove the table".to_owned());
        }
        self.patterns = self.paths.iter().map(|text| RootedGlob::new(text, home, folder)).collect::<Result<_, _>>()?;
        let exclusion = |text: &String| {
            let text = text.trim_end_matches('/');
            if text.starts_with(['/', '~']) { RootedGlob::new(text, home, folder) } else { RootedGlob::anywhere(text) }
        };
        self.excluded = self.exclude.iter().map(exclusion).collect::<Result<_, _>>()?;
        if let Some(rest) = self.archive.as_deref().and_then(|archive| archive.strip_prefix("~/")) {
            let home = home.ok_or("archive starts with ~, which needs a home folder; set HOME")?;
            self.archive = Some(home.join(rest).to_string_lossy().into_owned());
        }
        Ok(())
    }

    /// An exclusion that names a folder covers everything in it.
    pub fn excludes(&self, path: &Path) -> bool {
        self.excluded.iter().any(|pattern| path.ancestors().any(|part| pattern.matches(part)))
    }

    pub fn matches(&self, path: &Path) -> bool {
        self.patterns.iter().any(|pattern| pattern.matches(path)) && !self.excludes(path)
    }
}
