//! Forgetting text in what was removed from transcripts, and in their snapshots. A transcript itself is never edited.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::copies::{CopyKind, Excerpt, KeptCopy};
use crate::config::rules::Rules;
use crate::memory::forget::{Unwanted, cuts, without};
use crate::ops::context::Context;
use crate::ops::stop::Stop;
use crate::store::archive::{self, Archive};
use crate::store::read;
use crate::store::records::Records;
use crate::store::scrub::{self, Record};
use crate::text::decode::readable;
use crate::transcript::{self, any_text};

pub(super) const ELSEWHERE: [&str; 3] = [
    "any model that was sent it",
    "copies and forks of the transcript, the host's other files, and a running session",
    "backups and the disk's free space",
];

pub(super) struct InRemoved<'a> {
    context: &'a Context,
    rules: &'a Rules,
    unwanted: &'a Unwanted,
    /// Those that the text was removed from, and the one that was named.
    transcripts: BTreeSet<PathBuf>,
    pub copies: Vec<KeptCopy>,
    pub all_bytes: usize,
    pub leaving_bytes: usize,
}

impl<'a> InRemoved<'a> {
    /// `own` are the archives of the transcript that was named. With none, a memory file was, which an agent may have read
    /// in any session.
    pub fn find(context: &'a Context, rules: &'a Rules, unwanted: &'a Unwanted, own: &[PathBuf]) -> Result<Self, Stop> {
        let transcripts = own.first().filter(|&first| *first != rules.path).map(|_| rules.path.clone());
        let transcripts = BTreeSet::from_iter(transcripts);
        let mut found =
            Self { context, rules, unwanted, transcripts, copies: Vec::new(), all_bytes: 0, leaving_bytes: 0 };
        let reader = Archive::of(rules, b"");
        for path in if own.is_empty() { Vec::from_iter(context.removed_output().all()) } else { own.to_vec() } {
            let content = reader.read_whole(&path)?;
            let cuts = cuts(&content, unwanted, false);
            if !own.is_empty() {
                found.all_bytes += content.len();
                found.leaving_bytes +=
                    cuts.iter().flat_map(|cut| &cut.splices).map(|cut| cut.range.len()).sum::<usize>();
            }
            if !own.is_empty() || !cuts.is_empty() {
                found.transcripts.extend(archive::introduction(&path).map(|introduction| introduction.file));
            }
            let excerpts = cuts.into_iter().map(|cut| Excerpt { line: Some(cut.line), text: readable(&cut.excerpt) });
            let copy = KeptCopy { kind: CopyKind::RemovedOutput, path, other_file: None, excerpts: excerpts.collect() };
            found.copies.extend((!copy.excerpts.is_empty()).then_some(copy));
        }
        for transcript in found.transcripts.clone() {
            let copy = |path| KeptCopy { kind: CopyKind::Snapshot, path, other_file: None, excerpts: Vec::new() };
            found.copies.extend(found.each_snapshot(&transcript, |_| Ok(()))?.into_iter().map(copy));
        }
        Ok(found)
    }

    fn is_in(&self, transcript: &[u8]) -> bool {
        any_text(transcript, |text| self.unwanted.is_in(text))
    }

    /// Returns those that hold the text. One is read at a time, since each may be large.
    fn each_snapshot(
        &self,
        transcript: &Path,
        act: impl Fn(&Record) -> Result<(), Stop>,
    ) -> Result<Vec<PathBuf>, Stop> {
        let (records, mut holding) = (Records::of(&self.context.config.state_folder, transcript), Vec::new());
        for listed in scrub::list(&records, &[]).into_iter().filter(|(path, _)| records.owns(path)) {
            if let Some(record) =
                Record::read(listed)?.filter(|record| record.versions().iter().any(|held| self.is_in(held)))
            {
                act(&record)?;
                holding.push(record.path);
            }
        }
        Ok(holding)
    }

    /// Each stands as an item of a list.
    pub fn out_of_reach(&self) -> impl Iterator<Item = String> {
        let holds =
            |path: &&PathBuf| read::read(path, transcript::LARGEST_BYTES).is_ok_and(|content| self.is_in(&content));
        let advice = "which `forget` never edits; delete that, or edit it by hand";
        self.transcripts.iter().filter(holds).map(move |path| format!("the transcript {}, {advice}", path.display()))
    }

    /// The snapshots go first, and whole, so that after a crash the archive still leads to them.
    pub fn remove(&self) -> Result<(), Stop> {
        for transcript in &self.transcripts {
            let mut rules = self.rules.clone();
            rules.path.clone_from(transcript);
            let _locked = self.context.lock(&rules, None)?;
            self.each_snapshot(transcript, |record| Ok(record.rewrite(|_| Vec::new())?))?;
        }
        let writer = Archive::of(self.rules, b"");
        let mut archives = self.copies.iter().filter(|copy| copy.kind == CopyKind::RemovedOutput);
        Ok(archives.try_for_each(|copy| writer.rewrite(&copy.path, |old| without(old, self.unwanted, false)))?)
    }
}
