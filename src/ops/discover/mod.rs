//! Which files on the disk the configuration's patterns name, and which folders must be watched to see that change.

mod steps;
mod unmatched;
mod within;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};

use crate::config::pattern::RootedGlob;
use crate::config::rules::{is_archive, real_path};
use crate::config::watch::{Place, Watch};
use crate::config::{Config, places};
use crate::store::archive;
use steps::{Places, Steps};
pub use within::files_within;

#[derive(Debug)]
pub struct Found {
    /// As its pattern names it. A link may make several names for one file, and then this is the plainest.
    pub named: PathBuf,
    /// Its place in `Config::watch`.
    pub watch: usize,
}

#[derive(Debug, Default)]
pub struct Survey {
    /// By path with links followed.
    pub files: BTreeMap<PathBuf, Found>,
    /// Where a watched file could change or appear, with links followed.
    pub folders: BTreeSet<PathBuf>,
    /// Links that were met, and names on the way to a root or a target that does not exist yet.
    pub turning_points: BTreeSet<PathBuf>,
    /// What a pattern names but was not taken, with the cause and the remedy.
    pub passed_over: BTreeMap<PathBuf, String>,
    /// A sentence for each path in the configuration that leads to no file.
    pub unmatched: Vec<String>,
}

/// Each watched file once, as its pattern names it, in order. Archives are left out.
pub fn watched_files(config: &Config) -> Vec<PathBuf> {
    survey(config).into_names()
}

pub fn survey(config: &Config) -> Survey {
    let roots: Vec<PathBuf> = all_patterns(config).filter_map(|pattern| pattern.root.canonicalize().ok()).collect();
    let templates = config.watch.iter().map(|watch| &watch.archive);
    let has_renamed_archives = (templates.chain(config.profiles.all.iter().map(|profile| &profile.archive)).flatten())
        .any(|template| template.ends_with(".md") && !is_archive(Path::new(template)));
    let (mut survey, mut empty) = (Survey::default(), Vec::new());
    for (index, watch) in config.watch.iter().enumerate() {
        for place in &watch.places {
            let mut has_met_any = false;
            for pattern in patterns_of(place, config) {
                let (survey, steps) = (&mut survey, Steps::of(&pattern));
                let mut walk = Walk { survey, roots: &roots, has_renamed_archives, watch, index, steps, has_met_any };
                walk.run(&pattern.root);
                has_met_any = walk.has_met_any;
            }
            empty.extend((!has_met_any).then_some(place));
        }
    }
    // A folder of projects is no mistake if some other path finds files in it.
    let holds_files = |pattern: &RootedGlob| survey.files.keys().any(|file| file.starts_with(&pattern.real_root));
    empty.retain(|place| !(place.holds_projects && place.patterns.first().is_some_and(holds_files)));
    survey.unmatched = unmatched::explain(&empty, config);
    // One watch may follow a link that another does not.
    let Survey { files, passed_over, .. } = &mut survey;
    passed_over.retain(|named, _| !files.contains_key(&real_path(named)));
    survey
}

fn all_patterns(config: &Config) -> impl Iterator<Item = RootedGlob> {
    config.watch.iter().flat_map(|watch| &watch.places).flat_map(|place| patterns_of(place, config))
}

fn patterns_of(place: &Place, config: &Config) -> impl Iterator<Item = RootedGlob> {
    place.patterns.iter().cloned().chain(places::moved(&place.written, &config.profiles, config.hosts()))
}

impl Survey {
    pub fn into_names(self) -> Vec<PathBuf> {
        let mut names: Vec<PathBuf> = self.files.into_values().map(|found| found.named).collect();
        names.sort();
        names
    }

    /// Watches the nearest folder above a path that does not exist.
    fn await_missing(&mut self, path: &Path) {
        let nearest = |missing: &Path| {
            let folder = missing.parent()?.canonicalize().ok().filter(|folder| folder.is_dir())?;
            Some((folder.join(missing.file_name()?), folder))
        };
        if let Some((awaited, folder)) = path.ancestors().find_map(nearest) {
            self.turning_points.insert(awaited);
            self.folders.insert(folder);
        }
    }
}

/// Tells, without a walk, the names that cannot lead to a watched file.
pub struct Sieve(Vec<Steps>);

impl Sieve {
    pub fn of(config: &Config) -> Self {
        Self(all_patterns(config).map(|pattern| Steps::of(&pattern)).collect())
    }

    pub fn could_matter(&self, path: &Path, is_folder: bool) -> bool {
        let name = path.file_name().unwrap_or_default();
        !is_archive(path) && self.0.iter().any(|steps| steps.could_use(name, is_folder))
    }
}

struct Walk<'a> {
    survey: &'a mut Survey,
    roots: &'a [PathBuf],
    /// Some archive can be told only by its first line.
    has_renamed_archives: bool,
    watch: &'a Watch,
    index: usize,
    steps: Steps,
    /// A file was taken, or something was passed over and is reported as that.
    has_met_any: bool,
}

struct Folder {
    named: PathBuf,
    real: PathBuf,
    places: Places,
}

impl Walk<'_> {
    fn run(&mut self, root: &Path) {
        let mut pending = match root.canonicalize() {
            Ok(real) if real.is_dir() => vec![Folder { named: root.to_owned(), real, places: self.steps.start() }],
            Err(error) if !is_absence(&error) => return self.cannot_read(root, &error),
            _ => return self.survey.await_missing(root),
        };
        while let Some(folder) = pending.pop() {
            match self.list(&folder) {
                Ok(entries) => {
                    pending.extend(entries.iter().filter_map(|(name, kind)| self.visit(&folder, name, *kind)));
                    self.survey.folders.insert(folder.real);
                }
                Err(error) if is_absence(&error) => self.survey.await_missing(&folder.real),
                Err(error) => self.cannot_read(&folder.named, &error),
            }
        }
    }

    fn list(&self, folder: &Folder) -> io::Result<Vec<(OsString, FileType)>> {
        let Some(name) = self.steps.only_name(&folder.places) else {
            let entries = fs::read_dir(&folder.real)?.flatten();
            return Ok(entries.filter_map(|entry| Some((entry.file_name(), entry.file_type().ok()?))).collect());
        };
        match folder.real.join(name).symlink_metadata() {
            Err(error) if is_absence(&error) => Ok(Vec::new()),
            found => Ok(vec![(name.to_owned(), found?.file_type())]),
        }
    }

    /// Takes a file, or returns a folder to enter.
    fn visit(&mut self, folder: &Folder, name: &OsStr, kind: FileType) -> Option<Folder> {
        let ends_here = !kind.is_dir() && self.steps.ends_with(&folder.places, name);
        let may_be_folder = kind.is_dir() || kind.is_symlink();
        let places = if may_be_folder { self.steps.enter(&folder.places, name, kind.is_symlink()) } else { Vec::new() };
        if !ends_here && places.is_empty() {
            return None;
        }
        let (named, mut real, mut is_folder) = (folder.named.join(name), folder.real.join(name), kind.is_dir());
        if self.watch.excludes(&named) || is_archive(&named) {
            return None;
        }
        if kind.is_symlink() {
            self.survey.turning_points.insert(real.clone());
            real = self.target_of(&named, &real, ends_here)?;
            is_folder = real.is_dir();
            if !(if is_folder { !places.is_empty() } else { ends_here }) || !self.may_follow(&named, &real) {
                return None;
            }
        }
        if is_folder {
            return Some(Folder { named, real, places });
        }
        self.take(named, real);
        None
    }

    fn target_of(&mut self, named: &Path, link: &Path, should_be_a_file: bool) -> Option<PathBuf> {
        let target = link.canonicalize().ok();
        if target.is_none() {
            let wanted = link.parent()?.join(link.read_link().ok()?);
            self.survey.await_missing(&wanted);
            if should_be_a_file {
                let why = format!("it is a link to {}, which cannot be reached; mend the link", wanted.display());
                self.pass_over(named, why);
            }
        }
        target
    }

    fn may_follow(&mut self, named: &Path, target: &Path) -> bool {
        let objection = if self.watch.follow_links {
            None
        } else if !self.roots.iter().any(|root| target.starts_with(root)) {
            Some("outside the watched folders")
        } else {
            // An agent can make links where it keeps its memory, and must not have a script or `.env` taken for it.
            (!target.is_dir() && target.extension() != named.extension()).then_some("a file of another kind")
        };
        if let Some(objection) = objection {
            let target = target.display();
            let why =
                format!("it is a link to {target}, {objection}; set follow_links = true in its [[watch]] to follow it");
            self.pass_over(named, why);
        }
        objection.is_none() && !self.watch.excludes(target)
    }

    fn take(&mut self, named: PathBuf, real: PathBuf) {
        if is_archive(&real) || self.has_renamed_archives && archive::introduction(&real).is_some() {
            return;
        }
        self.has_met_any = true;
        if named != real {
            self.survey.folders.extend(real.parent().map(Path::to_owned));
        }
        let found = Found { named, watch: self.index };
        let rank = |found: &Found| (found.watch, found.named != real, found.named.clone());
        if self.survey.files.get(&real).is_none_or(|earlier| rank(&found) < rank(earlier)) {
            self.survey.files.insert(real, found);
        }
    }

    fn cannot_read(&mut self, folder: &Path, error: &io::Error) {
        let why = format!("the folder cannot be read: {error}; check its permissions, or exclude it");
        self.pass_over(folder, why);
    }

    fn pass_over(&mut self, named: &Path, why: String) {
        self.has_met_any = true;
        self.survey.passed_over.insert(named.to_owned(), why);
    }
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
