//! Which pieces a memory has, and what would be sent for them.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::config::rules::Rules;
use crate::memory::archive::{self, Group};
use crate::ops::context::Context;
use crate::ops::sources::{Gaps, Text};
use crate::search::Piece;
use crate::text::redact::Redactor;
use crate::text::secrets;

/// Of one memory. This bounds its cache and the time to read that; older pieces are found by their words alone.
const MOST_PIECES: usize = 100_000;

/// A memory file with its archives and topic files.
pub struct Memory<'a> {
    pub rules: &'a Rules,
    /// Each once: the file's own, then the topic files', then the archives' from the newest.
    pub keys: Vec<u64>,
    /// Nothing failed to be read, so a piece that is not here is gone.
    pub is_whole: bool,
}

pub struct Survey<'a> {
    pub memories: Vec<Memory<'a>>,
    /// A sentence for each file that could not be read.
    pub unread: Vec<String>,
    secrets: BTreeSet<String>,
}

impl<'a> Survey<'a> {
    pub fn of(context: &Context, files: &'a [Rules]) -> Self {
        let (mut secrets, mut unread) = (BTreeSet::new(), Vec::new());
        let survey = |rules| {
            let (mut keys, mut archived) = (Vec::new(), Vec::new());
            let gaps = read(context, rules, |is_archive, groups| {
                secrets.extend(secrets::distinctive(groups[0].text).map(str::to_owned));
                let found = groups.iter().flat_map(pieces).map(|piece| piece.key);
                (if is_archive { &mut archived } else { &mut keys }).extend(found);
            });
            let is_whole = gaps.unread.is_empty() && gaps.missing.is_empty();
            unread.extend(gaps.unread.iter().map(|(path, why)| format!("cannot read {}: {why}", path.display())));
            let mut seen = FxHashSet::default();
            let keys = keys.into_iter().chain(archived.into_iter().rev()).filter(|&key| seen.insert(key));
            Memory { rules, keys: keys.take(MOST_PIECES).collect(), is_whole }
        };
        let memories = files.iter().map(survey).filter(|memory| memory.rules.path.exists()).collect();
        Self { memories, unread, secrets }
    }

    pub fn redactor(&self, api_key: Option<&str>) -> Redactor {
        Redactor::of_values(self.secrets.iter().map(String::as_str).chain(api_key).collect())
    }
}

impl Memory<'_> {
    /// Masked, in the order of `keys`. Those that have gone since the survey are left out.
    pub fn texts(&self, context: &Context, keys: &[u64], redactor: &Redactor) -> Vec<(u64, String)> {
        let mut texts: FxHashMap<u64, Option<String>> = keys.iter().map(|&key| (key, None)).collect();
        read(context, self.rules, |_, groups| {
            let mut secrets = None;
            for (group, piece) in groups.iter().flat_map(|group| pieces(group).map(move |piece| (group, piece))) {
                if let Some(text @ None) = texts.get_mut(&piece.key) {
                    let secrets = secrets.get_or_insert_with(|| redactor.places(group.text));
                    *text = Some(piece.text(group, redactor, secrets));
                }
            }
        });
        keys.iter().filter_map(|&key| Some((key, texts.remove(&key)??))).collect()
    }
}

fn pieces(group: &Group) -> impl Iterator<Item = Piece> {
    (0..group.passages.len()).flat_map(|index| Piece::all_of(group, index))
}

/// Gives the groups of each window that has any, and whether it is of an archive.
fn read(context: &Context, rules: &Rules, mut take: impl FnMut(bool, &[Group])) -> Gaps {
    context.read_sources(std::slice::from_ref(rules), |source, text| {
        let is_archive = matches!(text, Text::Archive(_));
        archive::read_from(text.reader(), source.start(), |stretch| {
            if !stretch.window.groups.is_empty() {
                take(is_archive, &stretch.window.groups);
            }
            ControlFlow::Continue(())
        })
    })
}
