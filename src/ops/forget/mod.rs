//! Removing text from a memory file, its topic files and every copy that we keep of them. The text is never logged or stored.

mod copies;
mod reach;
mod removed;

use std::io::Read;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

pub use self::copies::{CopyKind, Excerpt, ForgetError, Forgetting, KeptCopy};
use self::removed::InRemoved;
use super::context::Context;
use super::protection::conflict_in;
use super::save::Saving;
use super::sources::Gaps;
use super::stop::Stop;
use crate::config::rules::{Overrides, Rules, folder_of, is_archive};
use crate::memory::forget::{Cut, Unwanted, cuts, without};
use crate::store::archive::{self, Archive};
use crate::store::commit::Locked;
use crate::store::journal::Operation;
use crate::store::read::Unreadable;
use crate::store::records::Records;
use crate::store::scrub::{self, Record, Role};
use crate::store::state::Outcome;
use crate::store::{host_lock, index};
use crate::text::decode::{readable, with_stand_ins};

/// One fact or secret is seldom in more different passages than this.
const MOST_FOR_ONE_FACT: usize = 10;

struct Search<'a> {
    context: &'a Context,
    rules: &'a Rules,
    records: Records,
    archive: Archive<'a>,
    unwanted: Unwanted,
}

/// Where the text is, and how much would go with it.
#[derive(Default)]
struct Findings {
    copies: Vec<KeptCopy>,
    all_bytes: usize,
    leaving_bytes: usize,
}

impl Findings {
    /// The log and what a crash left are shared, and are listed once.
    fn add_topic(&mut self, topic: Self) {
        for copy in topic.copies {
            if self.copies.iter().all(|known| known.path != copy.path) {
                let kind = if copy.kind == CopyKind::File { CopyKind::Topic } else { copy.kind };
                self.copies.push(KeptCopy { kind, ..copy });
            }
        }
        self.all_bytes += topic.all_bytes;
        self.leaving_bytes += topic.leaving_bytes;
    }

    fn report(self, path: &Path, out_of_reach: Vec<String>) -> Forgetting {
        let excerpts = self.copies.iter().flat_map(|copy| &copy.excerpts);
        let passages = excerpts.map(|excerpt| &excerpt.text).collect::<FxHashSet<_>>().len();
        Forgetting {
            path: path.to_owned(),
            forgotten: false,
            passages,
            broad: passages > MOST_FOR_ONE_FACT,
            percent: self.leaving_bytes * 100 / self.all_bytes.max(1),
            copies: self.copies,
            out_of_reach,
        }
    }
}

impl Context {
    /// Finds every copy, and removes the text from them all if `confirm` agrees. No lock is held while that asks.
    pub fn forget(
        &self,
        rules: &Rules,
        text: &str,
        confirm: impl FnOnce(&Forgetting) -> bool,
    ) -> Result<Forgetting, ForgetError> {
        let unwanted = Unwanted::new(text).ok_or(ForgetError::NoWords)?;
        let stopped_in =
            |path: &Path, Stop(outcome, reason)| ForgetError::Stopped { path: path.to_owned(), outcome, reason };
        let stopped = |stop| stopped_in(&rules.path, stop);
        let archives = self.removed_output().of(&rules.path);
        if !archives.is_empty() {
            let found = self.forget_in_transcript(rules, &unwanted, &archives, confirm).map_err(stopped)?;
            return found.ok_or_else(|| ForgetError::Nowhere { path: rules.path.clone() });
        }
        let search = Search::begin(self, rules, unwanted.clone()).map_err(stopped)?;
        let mut findings = search.find().map_err(stopped)?;
        let is_in_own_copies = !findings.copies.is_empty();
        let (topics, Gaps { skipped, .. }) = self.topics_with(&unwanted, rules);
        let topics: Result<Vec<_>, _> =
            topics.iter().map(|topic| self.config.rules_for(topic, &Overrides::default())).collect();
        let (topics, mut searches) = (topics?, Vec::new());
        for topic in &topics {
            let stopped = |stop| stopped_in(&topic.path, stop);
            let search = Search::begin(self, topic, unwanted.clone()).map_err(stopped)?;
            findings.add_topic(search.find().map_err(stopped)?);
            searches.push(search);
        }
        let removed = InRemoved::find(self, rules, &unwanted, &[]).map_err(stopped)?;
        findings.add_topic(Findings { copies: removed.copies.clone(), ..Findings::default() });
        if findings.copies.is_empty() {
            rules.path.metadata().map_err(|error| stopped(Unreadable::from(error).into()))?;
            // An index keeps the words of what was deleted by hand until the next search.
            self.clear_indexes().map_err(stopped)?;
            return Err(ForgetError::Nowhere { path: rules.path.clone() });
        }
        let mut out_of_reach = self.out_of_reach(rules, &search.archive, &topics);
        out_of_reach.extend(skipped.iter().map(|(path, _)| format!("{}, which cannot be read", path.display())));
        out_of_reach.extend(removed.out_of_reach());
        let mut found = findings.report(&rules.path, out_of_reach);
        if confirm(&found) {
            removed.remove().and_then(|()| self.clear_indexes()).map_err(stopped)?;
            // The memory file goes last, since it may lose the link that leads to a topic file.
            for search in searches.iter().chain(is_in_own_copies.then_some(&search)) {
                search.remove().map_err(|stop| stopped_in(&search.rules.path, stop))?;
            }
            found.forgotten = true;
        }
        Ok(found)
    }

    /// `None` if the text is nowhere.
    fn forget_in_transcript(
        &self,
        rules: &Rules,
        unwanted: &Unwanted,
        archives: &[PathBuf],
        confirm: impl FnOnce(&Forgetting) -> bool,
    ) -> Result<Option<Forgetting>, Stop> {
        let removed = InRemoved::find(self, rules, unwanted, archives)?;
        let mut out_of_reach = Vec::from_iter(removed.out_of_reach());
        if removed.copies.is_empty() {
            let only_in = |place| Err(Stop(Outcome::Protected, format!("it is only in {place}")));
            return out_of_reach.first().map_or(Ok(None), only_in);
        }
        out_of_reach.extend(removed::ELSEWHERE.map(String::from));
        let InRemoved { all_bytes, leaving_bytes, .. } = removed;
        let mut found =
            Findings { copies: removed.copies.clone(), all_bytes, leaving_bytes }.report(&rules.path, out_of_reach);
        if confirm(&found) {
            removed.remove().and_then(|()| self.clear_indexes())?;
            found.forgotten = true;
        }
        Ok(Some(found))
    }

    /// The topic files and daily notes that hold the text, or whose archives do.
    fn topics_with(&self, unwanted: &Unwanted, rules: &Rules) -> (Vec<PathBuf>, Gaps) {
        let mut topics = Vec::new();
        let gaps = self.read_sources(std::slice::from_ref(rules), |source, text| {
            let (Some(topic), mut bytes) = (source.topic(), Vec::new()) else { return Ok(()) };
            text.reader().read_to_end(&mut bytes)?;
            topics.extend(unwanted.is_in(&with_stand_ins(&bytes)).then(|| topic.to_owned()));
            Ok(())
        });
        topics.dedup();
        (topics, gaps)
    }

    fn clear_indexes(&self) -> Result<(), Stop> {
        let folders = [index::Folder::of(&self.config), index::Folder::of_vectors(&self.config)];
        Ok(folders.iter().flatten().try_for_each(index::Folder::clear)?)
    }

    /// A journal that has to be set aside is no reason to stop: it is one more copy.
    fn lock_to_forget(&self, rules: &Rules, set_aside: Option<&Path>) -> Result<Locked, Stop> {
        self.lock(rules, set_aside).or_else(|stop| match stop {
            Stop(Outcome::Changed, why) => self.lock(rules, None).inspect(|_| tracing::warn!("{why}")),
            stop => Err(stop),
        })
    }

    /// Empty if the file has been deleted, which leaves its archive and its snapshots.
    fn content_if_any(&self, rules: &Rules) -> Result<Vec<u8>, Stop> {
        Ok(if matches!(rules.path.try_exists(), Ok(false)) { Vec::new() } else { self.read(&rules.path)?.bytes })
    }
}

fn check_is_memory(file: &Path) -> Result<(), Stop> {
    let why = if is_archive(file) || archive::introduction(file).is_some() {
        "it is an archive; name its memory file, and the text goes from both"
    } else if file.extension().is_some_and(|end| end == "json" || end == "jsonl") {
        "it is JSON, which has no bullets or paragraphs to remove; name a markdown or text file"
    } else {
        return Ok(());
    };
    Err(Stop(Outcome::Protected, why.to_owned()))
}

impl<'a> Search<'a> {
    fn begin(context: &'a Context, rules: &'a Rules, unwanted: Unwanted) -> Result<Self, Stop> {
        check_is_memory(&rules.path)?;
        let records = Records::of(&context.config.state_folder, &rules.path);
        // Half a write can hold half the text.
        let set_aside = records.set_aside_that_fits().filter(|_| !records.has_journal());
        if records.has_journal() || set_aside.is_some() {
            context.lock_to_forget(rules, set_aside.as_deref())?;
        }
        let content = context.content_if_any(rules)?;
        let mut search = Self { context, rules, records, archive: Archive::of(rules, &content), unwanted };
        search.unwanted.study(&with_stand_ins(&content));
        for path in search.archives() {
            search.unwanted.study(&with_stand_ins(&search.archive.read_whole(&path)?));
        }
        for listed in search.listed_records() {
            for version in Record::read(listed)?.iter().flat_map(Record::versions) {
                search.unwanted.study(&with_stand_ins(version));
            }
        }
        Ok(search)
    }

    fn archives(&self) -> Vec<PathBuf> {
        self.archive.existing().cloned().collect()
    }

    fn listed_records(&self) -> Vec<(PathBuf, Role)> {
        let folders = [&self.rules.path].into_iter().chain(self.archive.all()).map(|path| folder_of(path));
        scrub::list(&self.records, &Vec::from_iter(folders))
    }

    fn cuts(&self, content: &[u8]) -> Vec<Cut> {
        cuts(content, &self.unwanted, self.rules.profile.notes)
    }

    fn without(&self, content: &[u8]) -> Vec<u8> {
        without(content, &self.unwanted, self.rules.profile.notes)
    }

    fn find(&self) -> Result<Findings, Stop> {
        let (mut copies, mut all_bytes, mut leaving_bytes) = (Vec::new(), 0, 0);
        let excerpt = |cut: Cut| Excerpt { line: Some(cut.line), text: readable(&cut.excerpt) };
        let mut look_in = |kind, path: &Path, content: &[u8]| {
            let cuts = self.cuts(content);
            // The lines that mark a conflict would pass for a part of the bullet above them.
            if let Some(why) = conflict_in(path, content).filter(|_| !cuts.is_empty()) {
                return Err(Stop(Outcome::Protected, format!("{}: {why}", path.display())));
            }
            all_bytes += content.len();
            leaving_bytes += cuts.iter().flat_map(|cut| &cut.splices).map(|splice| splice.range.len()).sum::<usize>();
            let excerpts = cuts.into_iter().map(excerpt).collect();
            copies.push(KeptCopy { kind, path: path.to_owned(), other_file: None, excerpts });
            Ok(())
        };
        look_in(CopyKind::File, &self.rules.path, &self.context.content_if_any(self.rules)?)?;
        for path in self.archives() {
            look_in(CopyKind::Archive, &path, &self.archive.read_whole(&path)?)?;
        }
        for listed in self.listed_records() {
            let Some(record) = Record::read(listed)? else { continue };
            let mut seen = FxHashSet::default();
            let cuts = record.versions().into_iter().flat_map(|version| self.cuts(version));
            let distinct = cuts.filter(|cut| seen.insert(cut.excerpt.clone()));
            let excerpts = distinct.map(|cut| Excerpt { line: None, ..excerpt(cut) }).collect();
            let kind = match record.role {
                Role::Snapshot => CopyKind::Snapshot,
                Role::SetAside => CopyKind::Journal,
                Role::Leftover => CopyKind::Leftover,
            };
            let other_file = record.other_file(&self.records).map(|file| file.to_string_lossy().into_owned());
            copies.push(KeptCopy { kind, path: record.path, other_file, excerpts });
        }
        copies.retain(|copy| !copy.excerpts.is_empty());
        let archives = copies.iter().filter(|copy| copy.kind == CopyKind::Archive);
        let indexes = archives.filter_map(|archive| index::Folder::of(&self.context.config)?.existing(&archive.path));
        let whole = Vec::from_iter(indexes.map(|path| (CopyKind::Index, path)).chain(self.find_in_log()?));
        copies.extend(whole.into_iter().map(|(kind, path)| KeptCopy {
            kind,
            path,
            other_file: None,
            excerpts: Vec::new(),
        }));
        Ok(Findings { copies, all_bytes, leaving_bytes })
    }

    fn find_in_log(&self) -> Result<impl Iterator<Item = (CopyKind, PathBuf)>, Stop> {
        let state = &self.context.state;
        let log = state.holds(&self.unwanted)?.then(|| (CopyKind::Log, state.path().to_owned()));
        let damaged = state.damaged_copy(&self.unwanted).map(|path| (CopyKind::Leftover, path));
        Ok(log.into_iter().chain(damaged))
    }

    /// Each copy changes in one step, and those that the owner can see go last. So after a crash the text is either gone
    /// or still in view, and what is left of it is enough for another try.
    fn remove(&self) -> Result<(), Stop> {
        let locked = self.context.lock_to_forget(self.rules, None)?;
        let copies = self.find()?.copies;
        let of_kind = |kind| copies.iter().filter(move |copy| copy.kind == kind).map(|copy| &copy.path);
        let is_in_file = of_kind(CopyKind::File).next().is_some();
        if is_in_file {
            host_lock::take(&self.rules.named, &self.rules.profile)?;
            locked.check_writable()?;
        }
        of_kind(CopyKind::Archive).try_for_each(|path| Archive::check_replaceable(path))?;

        self.context.clear_indexes()?;
        self.context.state.scrub(&self.unwanted)?;
        for listed in self.listed_records().into_iter().filter(|(path, _)| copies.iter().any(|to| to.path == *path)) {
            Record::read(listed)?.map_or(Ok(()), |record| record.rewrite(|version| self.without(version)))?;
        }
        if is_in_file {
            let saving = Saving { locked: &locked, rules: self.rules, operation: Operation::Edit, leaving: None };
            saving.run(|current| Ok(self.without(current)))?;
        }
        of_kind(CopyKind::Archive).try_for_each(|path| self.archive.rewrite(path, |old| self.without(old)))?;
        // Again, since a search may have made one meanwhile.
        self.context.clear_indexes()?;

        self.find()?.copies.first().map_or(Ok(()), |left| {
            let why = format!("{} holds it again, or still; run the same command once more", left.path.display());
            Err(Stop(Outcome::Changed, why))
        })
    }
}
