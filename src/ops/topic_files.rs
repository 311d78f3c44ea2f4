//! The topic files and daily notes that belong to a memory file.
//!
//! A memory file may come from a cloned repository, so neither its links nor symbolic ones are trusted to stay within it.

use std::collections::{BTreeSet, VecDeque};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::status::around;
use super::status::targets::{self, Resolver};
use crate::config::Config;
use crate::config::rules::{Rules, folder_of, is_archive};
use crate::store::archive::{self, Archive};
use crate::text::date::{self, DayOrder};
use crate::text::decode;

/// A file of this name has its notes in a folder of this name, which it stands beside or in.
const MEMORY: &str = "memory";
/// Of an archive's lines with links, only so many of the last are followed.
const MOST_ARCHIVED_LINES: usize = 5000;
const CHUNK_BYTES: u64 = 256 << 10;

/// With symbolic links followed, in order of name. `text` is the memory file's.
pub fn of(config: &Config, rules: &Rules, text: &str, archive: &Archive) -> BTreeSet<PathBuf> {
    let root = folder_of(&rules.named);
    let is_memory = |name: Option<&std::ffi::OsStr>| name.is_some_and(|name| name.eq_ignore_ascii_case(MEMORY));
    let has_notes = is_memory(rules.named.file_stem());
    let is_all_memory = rules.profile.index || has_notes && is_memory(root.file_name());
    let notes = if is_all_memory { Some(root.to_owned()) } else { has_notes.then(|| root.join(MEMORY)) };

    let mut resolver = Resolver::close_below(root);
    let in_notes = notes.iter().filter(|folder| !folder.is_symlink()).flat_map(|folder| around::files_below(folder));
    let beside = has_notes.then(|| root.read_dir().ok()).flatten().into_iter().flatten().flatten();
    let by_place = in_notes.chain(beside.map(|entry| entry.path()).filter(|path| is_named_by_a_day(path)));
    let mut found: BTreeSet<PathBuf> = by_place.filter_map(|path| resolver.real(&path)).collect();
    // A symbolic link among the notes is held to the rules of any other link.
    found.retain(|real| real.starts_with(notes.as_deref().unwrap_or(root)) || is_as_open_as(real, &rules.path));
    if !is_all_memory {
        let archived = archive.existing().filter_map(|path| archive::open_to_read(path, rules).and_then(links_in).ok());
        let links = archived.flat_map(|lines| targets::in_text(&lines)).chain(targets::in_text(text));
        let linked = links.filter_map(|target| resolver.find(root, &target));
        found.extend(linked.filter(|real| is_as_open_as(real, &rules.path)));
    }
    found.retain(|real| belongs(real, config, rules, notes.as_deref()));
    found
}

fn is_named_by_a_day(file: &Path) -> bool {
    let found = date::find(&file.file_stem().unwrap_or_default().to_string_lossy(), DayOrder::Unknown);
    found.is_some_and(|found| found.span.start == 0 && found.stamp.known_date().is_some())
}

/// False for a file that is its owner's alone, unless the memory file is too.
fn is_as_open_as(file: &Path, memory: &Path) -> bool {
    let sole_reader =
        |path: &Path| path.metadata().ok().filter(|found| found.mode() & 0o044 == 0).map(|found| found.uid());
    sole_reader(file).is_none_or(|owner| sole_reader(memory) == Some(owner))
}

/// Whether it is markdown in the memory's folder, and not hidden, excluded, an agent's instructions, or another project's or agent's.
fn belongs(real: &Path, config: &Config, rules: &Rules, notes: Option<&Path>) -> bool {
    let root = folder_of(&rules.named);
    let is_in_view = |below: &Path| below.iter().all(|name| !name.as_encoded_bytes().starts_with(b"."));
    let is_topic = around::is_markdown(real) && !is_archive(real) && real != rules.path && real.is_file();
    let is_excluded = config.watch.iter().any(|watch| watch.excludes(real));
    if !is_topic || is_excluded || !real.strip_prefix(root).is_ok_and(is_in_view) {
        return false;
    }
    let is_own = |folder: &Path| folder == root || Some(folder) == notes;
    let marks_another = [".git".as_ref(), rules.named.file_name().unwrap_or_default()];
    let is_anothers = |folder: &Path| !is_own(folder) && marks_another.iter().any(|name| folder.join(name).exists());
    let profile = config.profiles.matching(&[real]);
    let is_a_memory = || profile.is_some() || config.watch.iter().any(|watch| watch.matches(real));
    !profile.is_some_and(|profile| profile.instructions)
        && (is_own(folder_of(real)) || !is_a_memory())
        && !folder_of(real).ancestors().take_while(|folder| *folder != root).any(is_anothers)
}

/// The lines that may link to a topic file, from their first bracket. Parsing a whole archive would take too long.
fn links_in(archive: File) -> io::Result<String> {
    let (mut reader, mut chunk, mut lines) = (BufReader::new(archive), Vec::new(), VecDeque::new());
    while reader.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)? > 0 {
        reader.by_ref().take(CHUNK_BYTES).read_until(b'\n', &mut chunk)?;
        let mut rest = &chunk[..];
        while let Some(start) = memchr::memchr(b'[', rest) {
            let line;
            (line, rest) = rest[start..].split_at(memchr::memchr(b'\n', &rest[start..]).unwrap_or(rest.len() - start));
            let line = decode::lossy(line);
            if line.contains("[[") || line.contains("](") && line.contains(".md") {
                lines.push_back(line.into_owned());
            }
        }
        lines.drain(..lines.len().saturating_sub(MOST_ARCHIVED_LINES));
        chunk.clear();
    }
    Ok(lines.make_contiguous().join("\n\n"))
}
