//! What a repository needs so that branches that were each condensed merge.
//!
//! `.gitattributes` travels with a clone and can rely only on git's own union merge. Each clone's private attributes
//! overrule it with our driver, which keeps entries whole.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::search::glob;
use crate::config::Config;
use crate::config::places::UNCLAIMED;
use crate::config::rules::{ARCHIVE_SUFFIX, Overrides, Rules, is_archive, is_named_as_text};
use crate::memory::archive_links;
use crate::ops::{discover, git};
use crate::store::archive::Archive;
use crate::store::git::{Repository, Tracking};
use crate::store::{WriteError, own_files, read};
use crate::text::decode::{line_end, with_stand_ins};

const DRIVER: &str = "memcondense";
const DRIVER_KEY: &str = "merge.memcondense.driver";
const COMMENT: &str = "# Memory files and their archives keep both sides of a merge (memcondense git-setup).";

pub struct GitSetup {
    pub repository: Repository,
    /// For `.gitattributes`.
    pub patterns: BTreeSet<String>,
    /// What the owner must put right or know.
    pub warnings: Vec<String>,
}

impl GitSetup {
    /// For the memory files under a folder: those that are watched, a known host's, or already condensed.
    pub fn plan(repository: Repository, folder: &Path, config: &Config) -> io::Result<Self> {
        Self::plan_with(repository, folder, config, &watched_by(config))
    }

    fn plan_with(
        repository: Repository,
        folder: &Path,
        config: &Config,
        watched: &BTreeSet<PathBuf>,
    ) -> io::Result<Self> {
        let mut files: BTreeSet<PathBuf> = repository.files_under(folder)?.into_iter().collect();
        files.extend(watched.iter().filter(|file| file.starts_with(folder)).cloned());
        let unclaimed: Vec<_> = UNCLAIMED.iter().filter_map(|tail| glob(&format!("**/{tail}"))).collect();
        let patterns = [format!("*{ARCHIVE_SUFFIX}")].into();
        let mut setup = Self { repository, patterns, warnings: Vec::new() };
        for file in files.iter().filter(|file| !is_archive(file) && !file.is_symlink()) {
            let is_known = watched.contains(file)
                || config.profiles.matching(&[file]).is_some()
                || unclaimed.iter().any(|glob| glob.matches_any_case(file));
            if is_known || is_named_as_text(file) {
                let rules = config.rules_for(file, &Overrides::default()).map_err(io::Error::other)?;
                let content = read::read(file, config.max_file_size.amount).unwrap_or_default();
                if is_known || archive_links(&content).next().is_some() {
                    setup.cover(&rules, &content)?;
                }
            }
        }
        Ok(setup)
    }

    /// For each repository that tracks a watched file, and has not been set up for it.
    pub fn for_watched_files(config: &Config) -> Vec<Self> {
        let watched = watched_by(config);
        let mut files: BTreeMap<Repository, Vec<&PathBuf>> = BTreeMap::new();
        for file in &watched {
            let is_open =
                config.rules_for(file, &Overrides::default()).is_ok_and(|rules| rules.profile.protected.is_empty());
            if let Some(repository) = Repository::around(file).filter(|_| is_open) {
                files.entry(repository).or_default().push(file);
            }
        }
        let plan = |(repository, files): (Repository, Vec<&PathBuf>)| {
            files.iter().find(|file| repository.tracking(file) == Some(Tracking::Tracked))?;
            let root = repository.root.clone();
            Self::plan_with(repository, &root, config, &watched).ok().filter(|setup| !setup.additions().is_empty())
        };
        files.into_iter().filter_map(plan).collect()
    }

    fn cover(&mut self, rules: &Rules, content: &[u8]) -> io::Result<()> {
        let Ok(name) = rules.path.strip_prefix(&self.repository.root) else { return Ok(()) };
        let archive = Archive::of(rules, content);
        let warning = git::archive_warning(&rules.path, &archive.path);
        self.warnings.extend(warning.map(|why| format!("{}: {why}", name.display())));
        let renamed = archive.path.strip_prefix(&self.repository.root).ok().filter(|path| !is_archive(path));
        self.patterns.extend(renamed.map(pattern_for));
        // A conflict in the agent's orders is for a person to settle.
        if !rules.profile.protected.is_empty() {
            return Ok(());
        }
        match self.repository.merge_attribute(name)?.filter(|chosen| !["union", DRIVER].contains(&chosen.as_str())) {
            Some(chosen) => {
                self.warnings.push(format!("{}: its attributes say merge={chosen}, which stays", name.display()))
            }
            None => drop(self.patterns.insert(pattern_for(name))),
        }
        Ok(())
    }

    /// Each attributes file that lacks lines, with those lines.
    pub fn additions(&self) -> Vec<(PathBuf, Vec<String>)> {
        let private = self.repository.common_folder().join("info/attributes");
        let lacking = |(file, driver): (PathBuf, &str)| {
            let present = content_of(&file);
            let lines = self.patterns.iter().map(|pattern| format!("{pattern} merge={driver}"));
            let lines: Vec<String> = lines.filter(|line| !present.lines().any(|found| found.trim() == line)).collect();
            (!lines.is_empty()).then_some((file, lines))
        };
        [(self.repository.root.join(".gitattributes"), "union"), (private, DRIVER)]
            .into_iter()
            .filter_map(lacking)
            .collect()
    }

    pub fn apply(&self) -> Result<(), WriteError> {
        // The driver comes first, so that no attribute names one that git does not know.
        let set = driver_command().and_then(|command| self.repository.set(DRIVER_KEY, OsStr::from_bytes(&command)));
        let path = self.repository.common_folder().join("config");
        set.map_err(|source| WriteError::Io { action: "add the merge driver to", path, source })?;
        for (file, lines) in self.additions() {
            let present = content_of(&file);
            let end_of_last_line = (!present.is_empty() && !present.ends_with('\n')).then_some("");
            let comment = (!present.contains(COMMENT)).then_some(COMMENT);
            let lines = end_of_last_line.into_iter().chain(comment).chain(lines.iter().map(String::as_str));
            own_files::append(&file, lines.flat_map(|line| [line, line_end(&present)]).collect::<String>().as_bytes())?;
        }
        Ok(())
    }
}

/// Whether this clone has been told to merge with our driver.
pub fn is_set_up(repository: &Repository) -> bool {
    content_of(&repository.common_folder().join("info/attributes")).contains(&format!(" merge={DRIVER}"))
}

fn watched_by(config: &Config) -> BTreeSet<PathBuf> {
    discover::survey(config).files.into_keys().collect()
}

fn content_of(file: &Path) -> String {
    with_stand_ins(&read::read(file, usize::MAX).unwrap_or_default()).into_owned()
}

/// For the shell. If this program has gone or fails, git's union merge steps in.
fn driver_command() -> io::Result<Vec<u8>> {
    let escaped = |byte: u8| match byte {
        b'\'' => br"'\''".to_vec(),
        b'%' => b"%%".to_vec(),
        _ => vec![byte],
    };
    let program: Vec<u8> = std::env::current_exe()?.as_os_str().as_bytes().iter().copied().flat_map(escaped).collect();
    Ok([&b"'"[..], &program, b"' git-merge -- %O %A %B %P || git merge-file --union %A %O %B"].concat())
}

/// Matches this path from the top of the working tree, and no other.
fn pattern_for(name: &Path) -> String {
    let bytes = name.as_os_str().as_bytes();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
    let quoted = |byte: &u8| match byte {
        b'*' | b'?' | b'[' | b'\\' => format!("\\\\\\{byte:03o}"),
        _ if is_plain(byte) || *byte == b' ' => char::from(*byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    let text: String = bytes.iter().map(quoted).collect();
    if bytes.iter().all(is_plain) { format!("/{text}") } else { format!("\"/{text}\"") }
}
