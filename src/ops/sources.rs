//! Everything that holds a memory's text, read in turn. `recall`, `show`, `restore` and `forget` look in the same places.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::context::{Content, Context};
use super::stop::Stop;
use super::topic_files;
use crate::config::rules::{Overrides, Rules, is_archive};
use crate::memory::{self, archive::Place};
use crate::store::archive::{self, Archive};

/// One file that holds some of a memory.
#[derive(Clone)]
pub(super) struct Source {
    pub path: PathBuf,
    pub kind: SourceKind,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum SourceKind {
    /// The memory file. Its other sources follow it.
    File,
    Archive,
    /// A topic file or a daily note.
    Topic,
    /// The archive of this topic file.
    TopicArchive(PathBuf),
}

pub(super) enum Text<'a> {
    Read(&'a [u8]),
    /// It may be of any size.
    Archive(&'a File),
}

/// What could not be read. One bad file does not hide what the others hold.
#[derive(Default)]
pub(super) struct Gaps {
    /// Each memory file or archive with the cause.
    pub unread: Vec<(PathBuf, String)>,
    /// A sentence for each file whose archive is gone.
    pub missing: Vec<String>,
    /// Each topic file with the cause. Nobody named these, so they fail nothing.
    pub skipped: Vec<(PathBuf, String)>,
}

impl Source {
    /// A daily note's date and a topic file's subject are in its name.
    pub fn start(&self) -> Place {
        match self.kind {
            SourceKind::Topic => Place::in_file_named(&self.path.file_stem().unwrap_or_default().to_string_lossy()),
            _ => Place::default(),
        }
    }

    /// The topic file that it is, or is the archive of.
    pub fn topic(&self) -> Option<&Path> {
        match &self.kind {
            SourceKind::Topic => Some(&self.path),
            SourceKind::TopicArchive(topic) => Some(topic),
            SourceKind::File | SourceKind::Archive => None,
        }
    }
}

impl<'a> Text<'a> {
    pub fn reader(self) -> Box<dyn BufRead + 'a> {
        match self {
            Self::Read(bytes) => Box::new(bytes),
            Self::Archive(file) => Box::new(BufReader::with_capacity(1 << 16, file)),
        }
    }
}

struct Reading<F> {
    take: F,
    seen: FxHashSet<PathBuf>,
    gaps: Gaps,
}

impl Context {
    /// `take` is given each file, then its archives, then its topic files and daily notes.
    pub(super) fn read_sources(&self, files: &[Rules], take: impl FnMut(&Source, Text) -> io::Result<()>) -> Gaps {
        let mut reading = Reading { take, seen: FxHashSet::default(), gaps: Gaps::default() };
        let named: FxHashSet<&PathBuf> = files.iter().map(|rules| &rules.path).collect();
        for rules in files {
            let file = Source { path: rules.path.clone(), kind: SourceKind::File };
            if is_archive(&rules.path) {
                reading.archive(&file, rules);
                continue;
            }
            // A transcript stands for what was removed from it.
            let removed = self.removed_output().of(&rules.path);
            if !removed.is_empty() {
                removed.into_iter().for_each(|path| reading.archive(&Source { path, ..file.clone() }, rules));
                continue;
            }
            // The file is read first: a pass between the two reads then repeats text, and cannot hide any.
            let content = reading.file(&file, self);
            let archive = Archive::of(rules, content.as_ref().map_or(&[][..], |content| &content.bytes));
            reading.archives(&archive, rules, &SourceKind::Archive);
            let topics = content.map(|content| topic_files::of(&self.config, rules, &content.text(), &archive));
            for topic in topics.into_iter().flatten().filter(|topic| !named.contains(topic)) {
                reading.topic(topic, self);
            }
        }
        reading.gaps
    }
}

impl<F: FnMut(&Source, Text) -> io::Result<()>> Reading<F> {
    fn offer(&mut self, source: &Source, text: Result<Text, String>) {
        if self.seen.insert(source.path.clone())
            && let Err(why) = text.and_then(|text| (self.take)(source, text).map_err(|error| error.to_string()))
        {
            let gaps = if source.topic().is_some() { &mut self.gaps.skipped } else { &mut self.gaps.unread };
            gaps.push((source.path.clone(), why));
        }
    }

    fn file(&mut self, source: &Source, context: &Context) -> Option<Content> {
        let content = context.read(&source.path);
        let text = content.as_ref().map(|content| Text::Read(&content.bytes));
        self.offer(source, text.map_err(|Stop(_, why)| why.clone()));
        content.ok()
    }

    fn archive(&mut self, source: &Source, rules: &Rules) {
        let file = archive::open_to_read(&source.path, rules);
        self.offer(source, file.as_ref().map(Text::Archive).map_err(ToString::to_string));
    }

    fn archives(&mut self, archive: &Archive, rules: &Rules, kind: &SourceKind) {
        self.gaps.missing.extend(archive.missing_in_words().map(|why| format!("{}: {why}", rules.path.display())));
        archive.existing().for_each(|path| self.archive(&Source { path: path.clone(), kind: kind.clone() }, rules));
    }

    fn topic(&mut self, path: PathBuf, context: &Context) {
        if self.seen.contains(&path) {
            return;
        }
        let source = Source { path, kind: SourceKind::Topic };
        if let Some(Content { bytes }) = self.file(&source, context)
            && memory::archive_links(&bytes).next().is_some()
            && let Ok(rules) = context.config.rules_for(&source.path, &Overrides::default())
        {
            self.archives(&Archive::of(&rules, &bytes), &rules, &SourceKind::TopicArchive(source.path));
        }
    }
}
