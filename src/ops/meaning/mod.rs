//! Searching by meaning, if the configuration names an engine for it. Whatever fails here, the words still search.

mod model;
mod stocking;
mod survey;

use std::time::Duration;

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::context::Context;
use super::sources::Text;
use crate::backend::Fault;
use crate::config::rules::Rules;
use crate::search::{Likeness, Piece, Vector};
use crate::store::index::Folder;
use crate::store::state::Backoff;
use crate::store::vectors::Vectors;
use crate::text::display::grouped;
use model::Model;
use stocking::{Coverage, Stocking};
use survey::Survey;

/// Of each memory. More would only be made ready and not sent.
const MOST_IN_A_SEARCH: usize = 4096;
/// A hook waits no longer for its one call. Meaning reads all of a memory, so a larger one is left to the words' index.
const HOOK_WAIT: Duration = Duration::from_millis(500);
const HOOK_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub struct Embedded {
    pub coverage: Coverage,
    pub failure: Option<String>,
    /// A sentence for each file that could not be read.
    pub unread: Vec<String>,
}

/// What meaning gives one search.
#[derive(Default)]
pub(super) struct Compared {
    pub likeness: Option<Likeness>,
    /// A sentence, if the search is the worse for something.
    pub warning: Option<String>,
}

impl Context {
    /// Embeds the query, and as much as `wait` allows of what has no vector yet.
    pub(super) fn compare_meaning(&self, files: &[Rules], query: &str) -> Compared {
        let Some((meaning, settings)) = self.config.meaning_engine() else { return Compared::default() };
        let name = &meaning.engine;
        let words_alone = |why| Compared { likeness: None, warning: Some(format!("searched by words alone: {why}")) };
        if let Some((_, why)) = self.engine_wait(name) {
            return words_alone(format!(
                "{why}, and is left alone for a while; `memcondense engine test` tries it now"
            ));
        }
        let failed = |fault: Fault| {
            let (asked, detail) = (fault.asks_for_a_wait(), fault.into_words());
            // What fails at once costs the next search nothing, and may be mended by then.
            if asked.is_some() {
                let wait = Backoff::of_engine(None, asked, settings.fingerprint(), Timestamp::now());
                self.state.set_engine(name, Some((wait, &detail)));
            }
            format!("engine {name} failed ({detail})")
        };
        match self.compare(files, query, meaning.wait, MOST_IN_A_SEARCH) {
            Err(fault) | Ok((_, Coverage { embedded: 0, .. }, Some(fault))) => words_alone(failed(fault)),
            Ok((likeness, Coverage { passages, embedded, .. }, fault)) => {
                let more = "each search adds some, and the daemon or `memcondense engine embed` adds the rest";
                let why = fault.map_or_else(|| more.to_owned(), failed);
                let (some, all) = (grouped(embedded), grouped(passages));
                let warning = format!("only {some} of {all} passages were searched by meaning as well: {why}");
                Compared { likeness, warning: (embedded < passages).then_some(warning) }
            }
        }
    }

    /// For a hook: from the vectors that are cached and one short call, if the user allows that.
    pub(super) fn compare_meaning_quickly(&self, files: &[Rules], request: &str) -> Option<Likeness> {
        let (meaning, settings) = self.config.meaning_engine().filter(|(meaning, _)| meaning.hooks)?;
        let (folder, mut bytes) = (Folder::of_vectors(&self.config)?, 0);
        files.iter().find(|rules| Vectors::exist(&folder, &rules.path, meaning.fingerprint(settings)))?;
        self.read_sources(files, |_, text| {
            bytes += match text {
                Text::Read(read) => read.len() as u64,
                Text::Archive(file) => file.metadata()?.len(),
            };
            Ok(())
        });
        if bytes > HOOK_BYTES || self.engine_wait(&meaning.engine).is_some() {
            return None;
        }
        self.compare(files, request, meaning.wait.min(HOOK_WAIT), 0).ok()?.0
    }

    /// A fault that comes after the query has its vector only ends the adding, and is returned with the rest.
    fn compare(
        &self,
        files: &[Rules],
        query: &str,
        wait: Duration,
        most_added: usize,
    ) -> Result<(Option<Likeness>, Coverage, Option<Fault>), Fault> {
        let (survey, mut cosines) = (Survey::of(self, files), FxHashMap::default());
        let Some(engine) = self.config.meaning_engine().filter(|_| !survey.memories.is_empty()) else {
            return Ok(Default::default());
        };
        let model = Model::new(self, engine, Some(wait))?;
        let redactor = survey.redactor(model.key());
        let (mark, query) = model.mark_and_query(&Piece::of_query(query, &redactor))?;
        let take = |key, vector: &Vector| cosines.extend(vector.cosine(&query).map(|cosine| (key, cosine)));
        let (coverage, fault) = Stocking::new(&model, mark, redactor, most_added).run(&survey, take);
        Ok((Likeness::new(cosines), coverage, fault))
    }

    /// Embeds all that has no vector yet, however long that takes. What is done before a failure is kept.
    pub fn embed(&self, files: &[Rules]) -> Embedded {
        let Some(engine) = self.config.meaning_engine() else { return Embedded::default() };
        let survey = Survey::of(self, files);
        let embed = || {
            let model = Model::new(self, engine, None)?;
            Ok(Stocking::new(&model, model.mark()?, survey.redactor(model.key()), usize::MAX).run(&survey, |_, _| {}))
        };
        let (coverage, fault) = match survey.memories.is_empty() {
            true => Default::default(),
            false => embed().unwrap_or_else(|fault| (Coverage::default(), Some(fault))),
        };
        let failure = fault.map(|fault| format!("engine {} failed ({})", engine.0.engine, fault.into_words()));
        Embedded { coverage, failure, unread: survey.unread }
    }

    /// Embeds a few fixed sentences, and returns how many dimensions they got. An answer ends the engine's wait.
    pub fn try_meaning(&self) -> Result<usize, String> {
        let Some(engine) = self.config.meaning_engine() else { return Ok(0) };
        let tried = Model::new(self, engine, Some(engine.1.timeout)).and_then(|model| {
            model.check_sense()?;
            model.mark()
        });
        let mark = tried.map_err(Fault::into_words)?;
        if self.state.engine(&engine.0.engine).is_some() {
            self.state.set_engine(&engine.0.engine, None);
        }
        Ok(mark.dimensions())
    }
}
