//! Everything that holds a memory file's text, read in turn. `recall`, `show` and `restore` all look in the same places.

use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::context::Context;
use super::stop::Stop;
use crate::config::rules::{Rules, is_archive};
use crate::store::archive::{self, Archive};

/// What could not be read. One bad file does not hide what the others hold.
#[derive(Default)]
pub(super) struct Gaps {
    /// Each path with the cause.
    pub unread: Vec<(PathBuf, String)>,
    /// A sentence for each file whose archive is gone.
    pub missing: Vec<String>,
}

impl Context {
    /// `take` is given each file and then its archives, with the rules of that file.
    pub(super) fn read_sources(
        &self,
        files: &[Rules],
        mut take: impl FnMut(&Rules, &Path, &mut dyn BufRead) -> io::Result<()>,
    ) -> Gaps {
        let (mut seen, mut gaps) = (FxHashSet::default(), Gaps::default());
        for rules in files {
            // An archive that is named as the file may be of any size, so it is streamed like the others.
            let content = (!is_archive(&rules.path)).then(|| self.read(&rules.path));
            let mut bytes = content.iter().flatten().next().map_or(&[][..], |content| &content.bytes);
            let archive = content.as_ref().map(|_| Archive::of(rules, bytes));
            let missing = archive.as_ref().and_then(Archive::missing_in_words);
            gaps.missing.extend(missing.map(|why| format!("{}: {why}", rules.path.display())));
            // The file was read first: a pass between the two reads then repeats text, and cannot hide any.
            let archives = archive.iter().flat_map(Archive::existing);
            for path in [&rules.path].into_iter().chain(archives).filter(|&path| seen.insert(path.clone())) {
                let taken = match content.as_ref().filter(|_| *path == rules.path) {
                    None => archive::open_to_read(path, rules)
                        .and_then(|file| take(rules, path, &mut BufReader::with_capacity(1 << 16, file))),
                    Some(Ok(_)) => take(rules, path, &mut bytes),
                    Some(Err(Stop(_, why))) => Err(io::Error::other(why.as_str())),
                };
                gaps.unread.extend(taken.err().map(|error| (path.clone(), error.to_string())));
            }
        }
        gaps
    }
}
