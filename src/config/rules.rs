//! The settings for one file: flags over its `[[watch]]` over its host's profile.

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::engines::ModelSettings;
pub use super::host_data::without_dots;
use super::profiles::Profile;
use super::{Config, ConfigError, fingerprint, project};
use crate::memory::ArchiveLink;
use crate::memory::layout::Hints;
use crate::memory::plan::Terms;
use crate::memory::room::Ratios;
use crate::summarise::builtin;
use crate::text::size::{Budget, Size};

const KEEP: usize = 12;
pub const ARCHIVE_SUFFIX: &str = ".archive.md";
/// Where archives go when the file's own folder is loaded whole.
const ARCHIVE_FOLDER: &str = "memory-archive";

#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub budget: Option<Size>,
    pub max_lines: Option<NonZeroU32>,
    pub keep: Option<usize>,
    pub profile: Option<String>,
    pub engine: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Rules {
    /// The file as its owner named it, made absolute.
    pub named: PathBuf,
    /// The file with every link followed. State is kept under this name.
    pub path: PathBuf,
    /// The file as a command must name it where its agent works.
    pub in_commands: PathBuf,
    pub profile: Profile,
    pub budget: Budget,
    pub keep: usize,
    pub ratios: Ratios,
    pub engine: String,
    /// Its archive, unless the file points to another or this one is another file's.
    pub archive: PathBuf,
    /// The owner chose the archive's folder, so it may be a link.
    pub archive_is_configured: bool,
    /// Changes with any setting that could change a pass's outcome.
    pub fingerprint: u64,
}

pub fn is_archive(path: &Path) -> bool {
    path.as_os_str().as_bytes().ends_with(ARCHIVE_SUFFIX.as_bytes())
}

/// Whether its extension is one that memory files have.
pub fn is_named_as_text(path: &Path) -> bool {
    path.extension().is_some_and(|end| ["md", "markdown", "txt"].iter().any(|text| end == *text))
}

/// With every link followed, as far as the path exists.
pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| with_real_folder(path))
}

fn with_real_folder(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved = absolute
        .parent()
        .zip(absolute.file_name())
        .and_then(|(folder, name)| Some(folder.canonicalize().ok()?.join(name)));
    resolved.unwrap_or(absolute)
}

impl Config {
    pub fn rules_for(&self, file: &Path, overrides: &Overrides) -> Result<Rules, ConfigError> {
        let absolute = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
        let (named, path) = (with_real_folder(file), real_path(file));
        let names = [absolute.as_path(), &named, &path];
        let watch = self.watch.iter().find(|watch| names.iter().any(|name| watch.matches(name)));

        let by_path = self.profiles.matching(&names);
        let chosen = overrides.profile.as_ref().or(watch.and_then(|watch| watch.profile.as_ref()));
        let mut profile = match (chosen, by_path) {
            (None, Some(profile)) => profile,
            (name, _) => self.profiles.named(name.map_or("generic", String::as_str)).map_err(ConfigError)?,
        }
        .clone();
        // A profile named for a whole pattern of files must not expose a protected file among them.
        let still_protects =
            |found: &&Profile| !found.protected.is_empty() && (overrides.profile.is_none() || found.instructions);
        if let Some(protecting) = by_path.filter(still_protects) {
            profile.protected.clone_from(&protecting.protected);
        }

        let engine =
            overrides.engine.as_ref().or(watch.and_then(|watch| watch.engine.as_ref())).unwrap_or(&self.engine);
        let model = self.model(engine).map_err(ConfigError)?;
        let budget = Budget {
            size: overrides.budget.or(watch.and_then(|watch| watch.budget)).unwrap_or(profile.budget),
            max_lines: overrides
                .max_lines
                .or(watch.and_then(|watch| watch.max_lines))
                .or(profile.max_lines)
                .map(|n| n.get() as usize),
        };
        let keep = overrides.keep.or(watch.and_then(|watch| watch.keep)).unwrap_or(KEEP);
        let configured_archive = watch.and_then(|watch| watch.archive.as_deref());
        let archive = archive_path(
            &path,
            configured_archive.or(profile.archive.as_deref()),
            self.profiles.loaded_folder_of(&path),
        );
        let settings = (
            Vec::from_iter(budget.limits().chain([self.max_file_size]).map(|size| size.to_string())),
            (keep, engine, model.map(ModelSettings::fingerprint), self.room, archive.to_string_lossy()),
            (
                &profile.protected,
                &profile.standing,
                profile.notes,
                profile.often_newest_first,
                profile.cut,
                profile.max_sections,
            ),
        );
        Ok(Rules {
            fingerprint: fingerprint::of(&settings),
            archive_is_configured: configured_archive.is_some(),
            engine: engine.clone(),
            ratios: self.room,
            in_commands: project::name_in_commands(&named, self.folders.home.as_deref(), &self.profiles.loaded_folders),
            named,
            path,
            profile,
            budget,
            keep,
            archive,
        })
    }
}

impl Rules {
    pub fn hints(&self) -> Hints {
        let mut hints = Hints::with_standing(&self.profile.standing);
        hints.is_notes = self.profile.notes;
        hints.often_newest_first = self.profile.often_newest_first;
        hints.only_marked = !self.profile.protected.is_empty();
        hints
    }

    pub fn terms(&self, archive: &Path, triggered: bool) -> Terms {
        let link = ArchiveLink {
            path: relative(archive, folder_of(&self.named)).to_string_lossy().into_owned(),
            file_name: self.in_commands.to_string_lossy().into_owned(),
        };
        Terms { budget: self.budget, keep: self.keep, ratios: self.ratios, link, triggered, topics: builtin::topics }
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// `template` is a file if it ends in `.md`, and otherwise a folder. It starts from the file's own folder.
fn archive_path(file: &Path, template: Option<&str>, loaded_folder: Option<&Path>) -> PathBuf {
    // Any other extension stays, so that `notes.txt` and `notes.md` never share an archive.
    let is_markdown = file.extension().is_some_and(|extension| extension == "md");
    let (folder, stem) =
        (folder_of(file), if is_markdown { file.file_stem() } else { file.file_name() }.unwrap_or_default());
    let mut name = OsString::from(stem);
    let place = match template {
        Some(template) => {
            let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
            let filled = template.replace("{name}", &stem.to_string_lossy()).replace("{folder}", &folder_name);
            if filled.ends_with(".md") {
                return without_dots(&folder.join(filled));
            }
            if template.starts_with('/') {
                // Files of one name from many folders meet there.
                name.push(format!("-{folder_name}-{:08x}", xxh3_64(file.as_os_str().as_bytes()) as u32));
            }
            without_dots(&folder.join(filled))
        }
        None => loaded_folder.map_or_else(|| folder.to_owned(), |loaded| loaded.with_file_name(ARCHIVE_FOLDER)),
    };
    name.push(ARCHIVE_SUFFIX);
    place.join(name)
}

pub fn relative(path: &Path, from: &Path) -> PathBuf {
    let shared = path.components().zip(from.components()).take_while(|(a, b)| a == b).count();
    from.components().skip(shared).map(|_| Component::ParentDir).chain(path.components().skip(shared)).collect()
}
