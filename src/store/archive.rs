//! The archive: plain markdown that only ever grows.

use std::fs::{DirBuilder, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};
use rustix::fs::{Access, access};

use super::read::open_without_blocking;
use super::{Doing, WriteError, host_lock, reached, sync_folder_of};
use crate::config::rules::Rules;
pub use crate::memory::archive::{DROPPED, HEADER, MOVED};
use crate::text::display::inert;

/// Text comes back through a stale writer or an undo, so soon after it left. Looking only this far back, plus twice the
/// batch, keeps a pass from costing more as the archive grows.
const RECENT_BYTES: usize = 1 << 20;
/// How many places with the same longest line are compared before a piece is taken to be new.
const MOST_CANDIDATES: usize = 16;

#[derive(Default)]
pub struct Piece<'a> {
    /// The heading lines that it stood under, outermost first. The same words can mean the opposite under another.
    pub under: Vec<&'a [u8]>,
    pub text: &'a [u8],
    /// It heads pieces that follow, so it is written however often it has been before.
    pub is_heading: bool,
}

/// Appends what the archive does not already hold, and syncs it.
pub fn append(rules: &Rules, pieces: &[Piece], dropped: &str, now: Timestamp) -> Result<(), WriteError> {
    let path = &rules.archive;
    let mut archive = open(rules).doing("write the archive", path)?;
    if !host_lock::lock_soon(&archive).doing("lock the archive", path)? {
        return Err(WriteError::Busy(format!("waiting for its archive, {}, which is locked", path.display())));
    }
    let length = archive.metadata().doing("read the archive", path)?.len();
    let reach = RECENT_BYTES + 2 * pieces.iter().map(|piece| piece.text.len()).sum::<usize>();
    let mut recent = vec![0; length.min(reach as u64) as usize];
    let from = length - recent.len() as u64;
    archive.read_exact_at(&mut recent, from).doing("read the archive", path)?;

    let mut out = if length == 0 { introduction(rules).into_bytes() } else { Vec::new() };
    if recent.last().is_some_and(|&last| last != b'\n') {
        out.push(b'\n');
    }
    let dropped = Piece { text: dropped.as_bytes(), ..Piece::default() };
    for (mark, pieces) in [(MOVED, pieces), (DROPPED, &[dropped])] {
        write_batch(&mut out, &format!("\n{mark}{now:.0} -->\n\n"), &not_yet_in(&recent, pieces));
    }
    // Synced even when nothing is new: the pass that wrote it may have been killed before it could.
    let written = archive.write_all(&out).and_then(|()| archive.sync_data());
    if written.is_err() {
        let _ = archive.set_len(length);
    }
    written.and_then(|()| if from == 0 { sync_folder_of(path) } else { Ok(()) }).doing("write the archive", path)?;
    reached("archived");
    Ok(())
}

fn introduction(rules: &Rules) -> String {
    let file = rules.file_from_archive();
    let shown = |path: &Path| inert(&path.to_string_lossy()).replace('`', "'");
    let elsewhere = file.parent().filter(|folder| !folder.as_os_str().is_empty());
    let links = elsewhere.map(|folder| format!(" Relative links start from `{}/`.", shown(folder))).unwrap_or_default();
    format!("{HEADER}\n# Archive of `{}`\n\nText moved out of that file, word for word.{links}\n", shown(&file))
}

fn write_batch(out: &mut Vec<u8>, opening: &str, pieces: &[&Piece]) {
    if !pieces.is_empty() {
        out.extend_from_slice(opening.as_bytes());
    }
    // Headings are told apart by where they are in the file, not by their words.
    let mut open: Vec<*const u8> = Vec::new();
    for piece in pieces {
        let shared = piece.under.iter().zip(&open).take_while(|(heading, open)| heading.as_ptr() == **open).count();
        for text in piece.under[shared..].iter().chain([&piece.text]) {
            out.extend_from_slice(text);
            out.extend((!text.ends_with(b"\n")).then_some(b'\n'));
        }
        open.clear();
        open.extend(piece.under.iter().chain([&piece.text]).map(|text| text.as_ptr()));
    }
}

/// Each line with its offset, without its line end.
fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text)
        .chain([text.len()])
        .map(move |end| (std::mem::replace(&mut start, end + 1), end))
        .map(|(start, end)| (start, &text[start..end]))
}

fn content(text: &[u8]) -> &[u8] {
    let last_line = text.trim_ascii_end().len();
    &text[..memchr::memchr(b'\n', &text[last_line..]).map_or(text.len(), |end| last_line + end)]
}

/// Where a line is in the archive, with the headings over it from `##` down.
struct Place<'a> {
    start: usize,
    under: [&'a [u8]; 5],
}

/// The pieces that do not already stand, whole and under the same headings, in `archived`.
fn not_yet_in<'a, 'b>(archived: &[u8], pieces: &'a [Piece<'b>]) -> Vec<&'a Piece<'b>> {
    let longest_line = |text: &'b [u8]| lines(text).max_by_key(|(_, line)| line.len()).unwrap_or_default();
    let mut places: FxHashMap<&[u8], Vec<Place>> = FxHashMap::default();
    if !archived.is_empty() {
        places.extend(pieces.iter().map(|piece| (longest_line(content(piece.text)).1, Vec::new())));
        let mut under: [&[u8]; 5] = Default::default();
        for (start, line) in lines(archived) {
            if let level @ 2..=6 = line.iter().take_while(|&&byte| byte == b'#').count() {
                under[level - 2..].fill(b"");
                under[level - 2] = line;
            }
            if let Some(found) = places.get_mut(line) {
                found.push(Place { start, under });
            }
        }
    }
    let is_archived = |piece: &Piece<'b>| {
        let text = content(piece.text);
        let (offset, line) = longest_line(text);
        places.get(line).into_iter().flatten().rev().take(MOST_CANDIDATES).any(|place| {
            let Some(before) = place.start.checked_sub(offset + 1) else { return false };
            let after = archived[before..].strip_prefix(b"\n").and_then(|rest| rest.strip_prefix(text));
            after.is_some_and(|after| after.starts_with(b"\n"))
                && piece.under.iter().all(|heading| place.under.contains(&content(heading)))
        })
    };
    let mut seen = FxHashSet::default();
    let is_new = |piece: &&'a Piece<'b>| {
        // A bullet that comes again after another may be a decision taken back, but a whole section is a copy.
        let mut is_a_copy = || piece.text.starts_with(b"#") && !seen.insert((&piece.under, content(piece.text)));
        piece.is_heading
            || !(piece.text.trim_ascii().is_empty() || is_a_copy() || !archived.is_empty() && is_archived(piece))
    };
    pieces.iter().filter(is_new).collect()
}

/// Fails now if `append` would, as far as can be told without making anything.
pub fn check_writable(rules: &Rules) -> Result<(), WriteError> {
    let path = &rules.archive;
    let check = || match path.ancestors().find(|part| part.symlink_metadata().is_ok()) {
        Some(folder) if folder != path => check_folder(rules).and_then(|()| Ok(access(folder, Access::WRITE_OK)?)),
        _ => open(rules).map(drop),
    };
    check().doing("write the archive", path)
}

fn refusal(why: &str) -> io::Error {
    io::Error::other(format!("{why}, and memory is not written through one; remove it or set `archive`"))
}

fn check_folder(rules: &Rules) -> io::Result<()> {
    let is_planted = !rules.archive_is_configured && rules.archive.parent().is_some_and(Path::is_symlink);
    if is_planted { Err(refusal("its folder is a link")) } else { Ok(()) }
}

fn open(rules: &Rules) -> io::Result<File> {
    let (path, file) = (&rules.archive, rules.path.metadata()?);
    check_folder(rules)?;
    if let Some(folder) = path.parent().filter(|folder| !folder.exists()) {
        DirBuilder::new().recursive(true).mode(0o755).create(folder)?;
        // Only root can give it away, and only root needs to.
        let _ = std::os::unix::fs::lchown(folder, Some(file.uid()), None);
        sync_folder_of(folder)?;
    }
    let is_new = match path.symlink_metadata() {
        Ok(found) if found.is_symlink() => return Err(refusal("it is a symbolic link")),
        found => found.is_err(),
    };
    let mut options = File::options();
    let archive =
        open_without_blocking(options.read(true).append(true).create(true).mode(0o600), libc::O_NOFOLLOW, path)?;
    let found = archive.metadata()?;
    let is_trusted = [file.uid(), rustix::process::geteuid().as_raw()].contains(&found.uid());
    if !found.is_file() || found.nlink() > 1 || !is_trusted || (found.dev(), found.ino()) == (file.dev(), file.ino()) {
        return Err(refusal("it is a hard link, a special file, another user's file or the memory file itself"));
    }
    match_access(&archive, &file, is_new).map(|()| archive)
}

/// The archive is never more readable than the file.
fn match_access(archive: &File, file: &Metadata, is_new: bool) -> io::Result<()> {
    if is_new {
        let _ =
            fchown(archive, Some(file.uid()), Some(file.gid())).or_else(|_| fchown(archive, None, Some(file.gid())));
    }
    let found = archive.metadata()?;
    let allowed = 0o600 | file.mode() & if found.gid() == file.gid() { 0o066 } else { 0o006 };
    let mode = if is_new { allowed } else { found.mode() & allowed };
    if mode == found.mode() & 0o7777 { Ok(()) } else { archive.set_permissions(Permissions::from_mode(mode)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn new_among(archived: &str, texts: &[&'static str]) -> Vec<&'static str> {
        let pieces: Vec<Piece> = texts.iter().map(|text| Piece { text: text.as_bytes(), ..Piece::default() }).collect();
        not_yet_in(archived.as_bytes(), &pieces).iter().map(|piece| std::str::from_utf8(piece.text).unwrap()).collect()
    }

    #[test]
    fn only_whole_lines_in_order_count_as_archived() {
        let archived = "header\n## One\n- a long line\n- b\n\n";
        assert!(new_among(archived, &["## One\n- a long line\n- b\n\n\n", "- b", "\n"]).is_empty());
        let unlike = ["One\n- a long line\n", "- a long line\n-\n", "## Two\n- a long line\n", "- b \n"];
        assert_eq!(new_among(archived, &unlike), unlike);
    }

    #[test]
    fn within_a_batch_only_a_repeated_section_is_left_out() {
        assert_eq!(
            new_among("", &["## A\n- a\n", "- b\n", "## A\n- a\n\n", "- b\n"]),
            ["## A\n- a\n", "- b\n", "- b\n"]
        );
    }

    #[test]
    fn the_same_words_under_another_heading_are_new() {
        let archived = b"header\n## Decided\n### Early\n- Use a queue.\n## Rejected\n- Polling.\n";
        let is_new = |under: &[&'static str]| {
            let under = under.iter().map(|heading| heading.as_bytes()).collect();
            not_yet_in(archived, &[Piece { under, text: b"- Use a queue.\n", is_heading: false }]).len() == 1
        };
        assert_eq!([&["## Decided\n", "### Early\n"][..], &["## Rejected\n"], &[]].map(is_new), [false, true, false]);
    }
}
