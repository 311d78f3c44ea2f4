//! The `[[watch]]` tables: which files, and on what terms.

use std::num::NonZeroU32;
use std::path::Path;

use serde::Deserialize;

use super::pattern::{Glob, RootedGlob};
use super::places;
use super::profiles::Profiles;
use crate::text::size::Size;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Watch {
    #[serde(default)]
    paths: Vec<String>,
    /// Folders in which, and in each folder of which, every known host's files are watched.
    #[serde(default)]
    projects: Vec<String>,
    #[serde(default)]
    pub exclude: Vec<String>,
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
    pub places: Vec<Place>,
    #[serde(skip)]
    excluded: Vec<RootedGlob>,
}

/// One item of `paths` or `projects`.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub written: String,
    pub holds_projects: bool,
    /// The first starts from the folder that was written.
    pub patterns: Vec<RootedGlob>,
}

impl Place {
    fn of_files(text: &str, home: Option<&Path>, folder: &Path) -> Result<Self, String> {
        let patterns = vec![RootedGlob::new(text, home, folder)?];
        Ok(Self { written: text.to_owned(), holds_projects: false, patterns })
    }

    fn of_projects(text: &str, home: Option<&Path>, folder: &Path, profiles: &Profiles) -> Result<Self, String> {
        if text.is_empty() {
            return Err("an item of projects is empty; name a folder, like \"~/code\"".to_owned());
        }
        Glob::try_from(text.to_owned())?;
        let (start, mut patterns) = (text.trim_end_matches('/'), Vec::new());
        // A hidden folder, such as `.venv`, is not a project.
        for project in ["[!.]*/", ""] {
            for file in places::in_project(profiles) {
                let whole = format!("{start}/{project}{file}");
                let as_written = |problem: String| problem.replace(&format!("{whole:?}"), &format!("{text:?}"));
                patterns.push(RootedGlob::new(&whole, home, folder).map_err(as_written)?);
            }
        }
        Ok(Self { written: text.to_owned(), holds_projects: true, patterns })
    }

    pub fn matches(&self, path: &Path) -> bool {
        self.patterns.iter().any(|pattern| pattern.matches(path))
    }
}

impl Watch {
    pub(super) fn resolve(&mut self, home: Option<&Path>, folder: &Path, profiles: &Profiles) -> Result<(), String> {
        if self.paths.is_empty() && self.projects.is_empty() {
            return Err("a [[watch]] has no paths and no projects; add one, or remove the table".to_owned());
        }
        let files = self.paths.iter().map(|text| Place::of_files(text, home, folder));
        let projects = self.projects.iter().map(|text| Place::of_projects(text, home, folder, profiles));
        self.places = files.chain(projects).collect::<Result<_, _>>()?;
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

    pub fn patterns(&self) -> impl Iterator<Item = &RootedGlob> {
        self.places.iter().flat_map(|place| &place.patterns)
    }

    /// An exclusion that names a folder covers everything in it.
    pub fn excludes(&self, path: &Path) -> bool {
        self.excluded.iter().any(|pattern| path.ancestors().any(|part| pattern.matches(part)))
    }

    pub fn matches(&self, path: &Path) -> bool {
        self.places.iter().any(|place| place.matches(path)) && !self.excludes(path)
    }
}
