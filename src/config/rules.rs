//! The settings for one file: flags over its `[[watch]]` over its host's profile.

use std::borrow::Cow;
use std::ffi::OsString;
use std::num::NonZeroU32;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::engines::ModelSettings;
pub use super::host_data::without_dots;
use super::hosts::Host;
use super::profiles::{Profile, SoftLimit};
use super::watch::Watch;
use super::{Config, ConfigError, fingerprint, places, project};
use crate::memory::ArchiveLink;
use crate::memory::counting::Counting;
use crate::memory::layout::Hints;
use crate::memory::plan::Terms;
use crate::memory::room::Ratios;
use crate::summarise::builtin;
use crate::text::size::{Budget, Size};

const KEEP: usize = 12;
/// A note of over so many fifths of what its host allows in all was not written as one.
const LONGEST_NOTE_FIFTHS: usize = 4;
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
    /// `named`, and what it would be called had its host's variables or settings not moved it.
    pub known_as: Vec<PathBuf>,
    /// With the limit that its host's own settings give.
    pub profile: Profile,
    pub budget: Budget,
    /// What `ratios` are shares of: the budget, or less where its host has a soft limit.
    pub aim: Budget,
    pub counting: Counting,
    pub keep: usize,
    pub ratios: Ratios,
    pub engine: String,
    /// Its archive, unless the file points to another or this one is another file's.
    pub archive: PathBuf,
    /// The owner chose the archive's folder, so it may be a link.
    pub archive_is_configured: bool,
    /// Changes with any setting that could change a pass's outcome.
    pub fingerprint: u64,
    home: Option<PathBuf>,
    loaded_folders: Arc<[String]>,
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
        let moved = self.usual_names(&names);
        let all_names: Vec<&Path> = moved.iter().map(PathBuf::as_path).chain(names).collect();
        let follows_host = |watch: &Watch| {
            let mut usual = watch.places.iter().filter(|place| places::is_usual(&place.written, &self.profiles));
            !moved.is_empty()
                && usual.any(|place| moved.iter().any(|name| place.matches(name)))
                && !watch.excludes(&named)
        };
        let watch = self.watch.iter().find(|watch| names.iter().any(|name| watch.matches(name)) || follows_host(watch));

        let by_path = self.profiles.matching(&all_names);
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
        let own_size = overrides.budget.or(watch.and_then(|watch| watch.budget));
        let own_lines = overrides.max_lines.or(watch.and_then(|watch| watch.max_lines));
        if let Some(setting) = &profile.budget_setting {
            // Its host's settings may be beside the folder that the host names, and not beside a link's target.
            let name = names.iter().find(|name| self.profiles.matching(&[name]).is_some()).unwrap_or(&names[0]);
            profile.budget = setting.applied_to(profile.budget, self.hosts(), folder_of(name));
        }
        let budget = Budget {
            size: own_size.unwrap_or(profile.budget),
            max_lines: own_lines.or(profile.max_lines).map(|n| n.get() as usize),
        };
        let (aim, ratios) = match profile.soft_limit {
            Some(soft) => softened(soft, budget, [own_size.is_some(), own_lines.is_some()], self.room),
            None => (budget, self.room),
        };
        let counting = if own_size.is_some() { Counting::All } else { profile.counts };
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
        // Waits that were stored for other files go on under the fingerprint that they have.
        let fingerprint = match aim == budget {
            true => fingerprint::of(&settings),
            false => fingerprint::of(&(settings, aim.to_string(), ratios)),
        };
        Ok(Rules {
            fingerprint,
            archive_is_configured: configured_archive.is_some(),
            engine: engine.clone(),
            known_as: [named.clone()].into_iter().chain(moved).collect(),
            home: self.folders.home.clone(),
            loaded_folders: self.profiles.loaded_folders.clone(),
            aim,
            ratios,
            counting,
            named,
            path,
            profile,
            budget,
            keep,
            archive,
        })
    }

    /// For work that nobody is watching, which passes over a file that has no valid rules.
    pub fn rules_for_each<'a>(&self, files: impl IntoIterator<Item = &'a PathBuf>) -> Vec<Rules> {
        files.into_iter().filter_map(|file| self.rules_for(file, &Overrides::default()).ok()).collect()
    }

    /// What a file of these names would be called, had some host's variables or settings not moved it.
    fn usual_names(&self, names: &[&Path]) -> Vec<PathBuf> {
        let of_each = |host: &Host| Vec::from_iter(names.iter().flat_map(|name| host.usual_names(name)));
        let mut usual: Vec<PathBuf> = self.hosts().iter().flat_map(of_each).collect();
        // A host's folder may be moved to one that holds all sorts of other files.
        usual.retain(|name| {
            let of = |name: &Path| self.profiles.matching(&[name]).map(|profile| &profile.name);
            let start_up = |name: &Path| self.profiles.start_up_of(&[name.to_owned()]).map(|host| &host.name);
            of(name) != of(names[0]) || start_up(name) != start_up(names[0])
        });
        if usual.is_empty() && self.profiles.matching(names).is_none() {
            usual.extend(self.hosts().iter().flat_map(|host| host.usual_names_by_project(names)));
        }
        usual
    }
}

/// The aim and the ratios under a host's soft limit. A limit or a ratio that the user has chosen stays as it is.
fn softened(soft: SoftLimit, budget: Budget, [own_size, own_lines]: [bool; 2], room: Ratios) -> (Budget, Ratios) {
    let share = |amount: usize| soft.share.map_or(amount, |share| share.of_rounded_up(amount));
    let size = soft.size.filter(|size| size.unit == budget.size.unit).map_or(usize::MAX, |size| size.amount);
    let amount = if own_size { budget.size.amount } else { share(budget.size.amount).min(size) };
    let max_lines = budget.max_lines.map(|lines| if own_lines { lines } else { share(lines) });
    let shares = |ratios: Ratios| [ratios.trigger, ratios.goal, ratios.second_goal];
    let hosts = Ratios {
        trigger: soft.trigger.unwrap_or(room.trigger),
        goal: soft.goal.unwrap_or(room.goal),
        second_goal: soft.second_goal.unwrap_or(room.second_goal),
        ..room
    };
    let is_chosen = own_size || own_lines || shares(room) != shares(Ratios::default());
    (Budget { size: Size { amount, ..budget.size }, max_lines }, if is_chosen { room } else { hosts })
}

impl Rules {
    pub fn hints(&self) -> Hints {
        let mut hints = Hints::with_standing(&self.profile.standing);
        hints.is_notes = self.profile.notes;
        hints.longest_note = self.profile.notes.then_some(self.profile.budget.amount * LONGEST_NOTE_FIFTHS / 5);
        hints.history_mark.clone_from(&self.profile.history_mark);
        hints.often_newest_first = self.profile.often_newest_first;
        hints.only_marked = !self.profile.protected.is_empty();
        hints
    }

    /// The part of a text that counts against the budget.
    pub fn counted<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.counting.of(text)
    }

    pub fn holds(&self, text: &str) -> bool {
        self.budget.holds(&self.counted(text))
    }

    pub fn terms(&self, archive: &Path, triggered: bool) -> Terms {
        let (home, text) = (self.home.as_deref(), |path: PathBuf| path.to_string_lossy().into_owned());
        // Such a file is far from where its agent works.
        let file_name = match self.profile.notes || self.known_as.len() > 1 {
            true => project::name_from_anywhere(&self.named, home),
            false => project::name_in_commands(&self.named, home, &self.loaded_folders),
        };
        let link = ArchiveLink {
            path: text(relative(archive, folder_of(&self.named))),
            file_name: text(file_name),
            whole_path: self.profile.notes.then(|| text(project::name_from_anywhere(archive, home))),
        };
        Terms {
            aim: self.aim,
            aim_binds_standing: self.aim.size != self.budget.size
                && self.profile.soft_limit.is_some_and(|soft| soft.binds_standing),
            counting: self.counting,
            keep: self.keep,
            ratios: self.ratios,
            link,
            triggered,
            ..Terms::new(self.budget, builtin::topics)
        }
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
