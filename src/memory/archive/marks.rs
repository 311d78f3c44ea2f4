//! The lines of an archive that are ours, and the pieces of a file that stand between them.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::memory::link;
use crate::memory::merge::lines_at;
use crate::text::display::inert;

pub const HEADER: &str = "<!-- memcondense:archive 1 -->";
pub const MOVED: &str = "<!-- memcondense:moved ";
pub const DROPPED: &str = "<!-- memcondense:dropped-from-summary ";
pub(super) const OUR_COMMENT: &str = "<!-- memcondense:";
/// Follows the opening fence of text that was removed from a transcript.
pub(super) const OUTPUT: &str = "removed\n";
const TITLE: &str = "# Archive of `";
const EARLIER: &str = "Earlier text is in ";

#[derive(Default)]
pub struct Piece<'a> {
    /// The heading lines that it stood under, outermost first. The same words can mean the opposite under another.
    pub under: Vec<&'a [u8]>,
    pub text: &'a [u8],
    /// It heads pieces that follow, so it is written however often it has been before.
    pub is_heading: bool,
}

/// What an archive says of itself. Paths start from its folder.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Introduction {
    /// The file that it was begun for, as far as its name can be shown.
    pub file: PathBuf,
    /// The archives that the file had before this one.
    pub earlier: Vec<PathBuf>,
}

impl Introduction {
    pub fn new(file: &Path, earlier: Vec<PathBuf>) -> Self {
        Self { file: inert(&file.to_string_lossy()).replace('`', "'").into(), earlier }
    }

    /// `None` if `start` is not the start of an archive.
    pub fn read(start: &str) -> Option<Self> {
        start.lines().next().filter(|first| first.contains(HEADER))?;
        let lines = || start.lines().take_while(|line| !is_batch_mark(line.as_bytes()));
        let file = lines().find_map(|line| line.strip_prefix(TITLE)?.strip_suffix('`')).unwrap_or_default();
        let earlier = lines().filter(|line| line.starts_with(EARLIER)).filter_map(link::first_path);
        Some(Self { file: file.into(), earlier: earlier.collect() })
    }

    pub fn render(&self) -> String {
        let elsewhere = self.file.parent().filter(|folder| !folder.as_os_str().is_empty());
        let links = elsewhere.map(|folder| format!(" Relative links start from `{}/`.", folder.display()));
        let earlier =
            |path: &PathBuf| format!("{EARLIER}[another archive]({}).\n", link::target(&path.to_string_lossy()));
        format!(
            "{HEADER}\n{TITLE}{}`\n\nText moved out of that file, word for word.{}\n{}",
            self.file.display(),
            links.unwrap_or_default(),
            self.earlier.iter().map(earlier).collect::<String>()
        )
    }
}

pub fn is_batch_mark(line: &[u8]) -> bool {
    [MOVED, DROPPED].iter().any(|mark| line.starts_with(mark.as_bytes()))
}

/// The introduction and each batch, with the blank line above it. They tile the archive.
pub fn batches(archive: &[u8]) -> Vec<Range<usize>> {
    let marks = lines_at(archive).filter(|(_, line)| is_batch_mark(line)).map(|(start, _)| {
        let blank = [&b"\n\n"[..], b"\n\r\n"].into_iter().find(|blank| archive[..start].ends_with(blank));
        start - blank.map_or(0, |blank| blank.len() - 1)
    });
    let cuts: Vec<usize> = [0].into_iter().chain(marks).chain([archive.len()]).collect();
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// The batches that reach into the archive's last `bytes`.
pub fn last_batches(archive: &[u8], bytes: usize) -> Vec<u8> {
    let first = batches(archive).into_iter().skip(1).find(|batch| batch.end + bytes > archive.len());
    archive[first.map_or(archive.len(), |batch| batch.start)..].to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_introduction_reads_back_whatever_its_line_ends() {
        let written = Introduction::new(Path::new("../a `b`.md"), vec!["../old (1) 100%.archive.md".into()]);
        for line_end in ["\n", "\r\n"] {
            let archive =
                format!("{}\n{MOVED}-->\n{EARLIER}[quoted](x.md).\n", written.render()).replace('\n', line_end);
            assert_eq!(Introduction::read(&archive).as_ref(), Some(&written));
        }
        assert_eq!(Introduction::read("# Archive of `notes.md`\n"), None);
    }
}
