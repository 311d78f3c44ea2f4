//! Which archives belong to a file. It writes to one that no other file does, and reads all that it has had.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::access::introduction;
use crate::config::rules::{ARCHIVE_SUFFIX, Rules, folder_of, is_archive, relative, without_dots};
use crate::memory;
use crate::store::read;

/// The search for another file that points to an archive reads no more neighbours than this, and none larger.
const MOST_NEIGHBOURS: usize = 1000;
const LARGEST_NEIGHBOUR_BYTES: usize = 4 << 20;
const MOST_EARLIER: usize = 64;

pub struct Archive<'a> {
    pub(super) rules: &'a Rules,
    /// Where text goes now. It may not exist yet.
    pub path: PathBuf,
    /// Other archives that hold text of this file's.
    pub earlier: Vec<PathBuf>,
    /// Archives that the file or one of its archives links to, and that are gone.
    pub missing: Vec<PathBuf>,
    /// Some file's pass had begun it when it was chosen.
    pub(super) was_begun: bool,
}

impl<'a> Archive<'a> {
    /// `content` is the file's, whose pointer counts before its name does.
    pub fn of(rules: &'a Rules, content: &[u8]) -> Self {
        let (usual, spare) = (&rules.archive, spare_name(rules));
        let mut promised = promised_by(&[&rules.named, &rules.path], content, usual);
        if let Some(first) = begun_for(usual).filter(|first| came_along(usual, first, rules)) {
            // The pointer still has the old name, which may be another file's by now.
            promised.retain(|link| !is_named_after(link, &first));
        }
        // Whoever can write the file chooses its pointer, and must not reach another project's archive with it.
        let is_kin = |path: &&PathBuf| {
            let is_near = |file: PathBuf| {
                file.parent() == rules.path.parent() || path.parent() == usual.parent() && !file.exists()
            };
            *path == usual || begun_for(path).is_some_and(is_near)
        };
        let is_free = |path: &PathBuf| is_free(path, rules, promised.contains(path));
        let is_continued = |path: &&PathBuf| {
            let was_renamed = path.parent() == usual.parent() && begun_for(path).is_some_and(|file| file != rules.path);
            let has_rival = !rules.archive_is_configured && usual.exists();
            (**path == spare || *path != usual && (was_renamed || has_rival)) && is_free(path)
        };
        let continued = promised.iter().filter(is_kin).find(is_continued);
        let path = continued.or(Some(usual).filter(|usual| is_free(usual))).unwrap_or(&spare).clone();

        let own = Some(usual).filter(|usual| begun_for(usual).is_some_and(|file| file == rules.path));
        let (mut found, mut missing) = (vec![path.clone()], Vec::new());
        let mut pending: Vec<PathBuf> = promised.iter().chain(own).cloned().chain(earlier_than(&path)).collect();
        while let Some(next) = pending.pop().filter(|_| found.len() + missing.len() < MOST_EARLIER) {
            if next.symlink_metadata().is_err() {
                missing.extend(Some(next).filter(|next| !missing.contains(next)));
            } else if !found.contains(&next) && is_kin(&&next) {
                pending.extend(earlier_than(&next));
                found.push(next);
            }
        }
        Self { rules, was_begun: introduction(&path).is_some(), path, earlier: found.split_off(1), missing }
    }

    /// The present archive, and then the earlier ones.
    pub fn all(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.path].into_iter().chain(&self.earlier)
    }

    /// Those of `all` that are there, if only as a link.
    pub fn existing(&self) -> impl Iterator<Item = &PathBuf> {
        self.all().filter(|path| path.symlink_metadata().is_ok())
    }

    /// What is missing and what to do about it, to stand as a sentence.
    pub fn missing_in_words(&self) -> Option<String> {
        let names: Vec<_> = self.missing.iter().map(|path| path.to_string_lossy()).collect();
        let remedy =
            "put it back from git or a backup, or bring it along if the file was moved, but overwrite no archive";
        (!names.is_empty()).then(|| format!("its archive {} is missing; {remedy}", names.join(" and ")))
    }
}

/// For a file whose usual archive is another's. It is the same in every clone.
fn spare_name(rules: &Rules) -> PathBuf {
    let name = rules.archive.file_name().unwrap_or_default().as_bytes();
    let stem = [ARCHIVE_SUFFIX, ".md"].iter().find_map(|end| name.strip_suffix(end.as_bytes())).unwrap_or(name);
    let hash = xxhash_rust::xxh3::xxh3_64(relative(&rules.path, folder_of(&rules.archive)).as_os_str().as_bytes());
    let mut name = OsString::from(std::ffi::OsStr::from_bytes(stem));
    name.push(format!("-{:08x}{ARCHIVE_SUFFIX}", hash as u32));
    rules.archive.with_file_name(name)
}

fn is_named_after(archive: &Path, file: &Path) -> bool {
    let rest = archive
        .file_name()
        .zip(file.file_stem())
        .and_then(|(name, stem)| name.as_bytes().strip_prefix(stem.as_bytes()));
    rest.is_some_and(|rest| rest.starts_with(b"."))
}

/// Whether an archive that was begun for `first` has since been renamed or copied along with its file.
fn came_along(archive: &Path, first: &Path, rules: &Rules) -> bool {
    is_named_after(archive, &rules.path) && !is_named_after(archive, first)
}

/// Where the pointers in a file lead. `names` are the paths that it is known by.
fn promised_by(names: &[&Path], content: &[u8], usual: &Path) -> Vec<PathBuf> {
    let resolve = |link: PathBuf| {
        let as_written = || names.iter().map(|name| without_dots(&folder_of(name).join(&link)));
        // The link may have been written from another folder, or have been unable to spell the name.
        let name = link.file_name()?;
        let is_usual = usual.file_name()?.to_string_lossy() == name.to_string_lossy();
        let nearby = if is_usual { usual.to_owned() } else { usual.with_file_name(name) };
        as_written().chain([nearby]).find(|place| place.exists()).or_else(|| as_written().next())
    };
    memory::archive_links(content).filter_map(resolve).collect()
}

fn begun_for(archive: &Path) -> Option<PathBuf> {
    let file = introduction(archive)?.file;
    file.file_name().map(|_| without_dots(&folder_of(archive).join(&file)))
}

fn earlier_than(archive: &Path) -> Vec<PathBuf> {
    let earlier = introduction(archive).unwrap_or_default().earlier;
    earlier.iter().map(|link| without_dots(&folder_of(archive).join(link))).collect()
}

/// An archive stays with the file that it was begun for while that points to it. Otherwise it goes with the first file
/// that does, as after a rename.
fn is_free(archive: &Path, rules: &Rules, is_promised: bool) -> bool {
    let Some(first) = begun_for(archive) else { return true };
    let points_to_it = |file: &Path| {
        let content = read::read(file, LARGEST_NEIGHBOUR_BYTES).unwrap_or_default();
        promised_by(&[file], &content, file).iter().any(|promised| promised == archive)
    };
    let is_another = first.is_file()
        && first.canonicalize().is_ok_and(|real| real != rules.path)
        && !came_along(archive, &first, rules);
    if first == rules.path && is_promised {
        return true;
    } else if is_another && (!is_promised || first.parent() != rules.path.parent() || points_to_it(&first)) {
        return false;
    }
    let listed = folder_of(&rules.path).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let is_rival = |file: &PathBuf| {
        let comes_first = if is_promised { *file < rules.path } else { *file != rules.path };
        comes_first && file.extension() == rules.path.extension() && !is_archive(file) && !file.is_symlink()
    };
    !listed.filter(is_rival).take(MOST_NEIGHBOURS).any(|file| points_to_it(&file))
}
