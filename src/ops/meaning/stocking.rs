//! Reading the cached vectors of some memories, and bringing them up to date.

use std::time::Duration;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::model::Model;
use super::survey::{Memory, Survey};
use crate::backend::Fault;
use crate::search::Vector;
use crate::store::index::{Folder, Trouble};
use crate::store::vectors::Vectors;
use crate::text::redact::Redactor;

/// For whoever will write, and for whoever only reads.
const LOCK_WAITS: (Duration, Duration) = (Duration::from_secs(2), Duration::from_millis(50));

/// How many pieces of text there are, how many have a vector, and how many of those got it just now.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Coverage {
    pub passages: usize,
    pub embedded: usize,
    pub added: usize,
}

pub struct Stocking<'a> {
    model: &'a Model<'a>,
    mark: Vector,
    redactor: Redactor,
    /// To each memory. With none, nothing is written or sent.
    most_added: usize,
    coverage: Coverage,
}

enum Setback {
    Cache(Trouble),
    Engine(Fault),
}

impl From<Trouble> for Setback {
    fn from(trouble: Trouble) -> Self {
        Self::Cache(trouble)
    }
}

impl From<Fault> for Setback {
    fn from(fault: Fault) -> Self {
        Self::Engine(fault)
    }
}

impl<'a> Stocking<'a> {
    pub fn new(model: &'a Model<'a>, mark: Vector, redactor: Redactor, most_added: usize) -> Self {
        Self { model, mark, redactor, most_added, coverage: Coverage::default() }
    }

    /// `take` is shown each vector. A fault ends the adding but hides none that are there. To run out of time is none.
    pub fn run(mut self, survey: &Survey, mut take: impl FnMut(u64, &Vector)) -> (Coverage, Option<Fault>) {
        let mut first = None;
        for memory in &survey.memories {
            self.coverage.passages += memory.keys.len();
            let (before, mut result) = (self.coverage, self.stock(memory, &mut take));
            if let Err(Setback::Cache(Trouble::Wrong)) = result {
                // The damaged file is gone.
                self.coverage = before;
                result = self.stock(memory, &mut take);
            }
            let fault = match result {
                Ok(()) => continue,
                Err(Setback::Engine(_)) if self.model.is_out_of_time() => continue,
                Err(Setback::Engine(fault)) => fault,
                Err(Setback::Cache(_)) => Fault::Unavailable(
                    "its vectors cannot be cached; check that memcondense's cache folder can be written".into(),
                ),
            };
            (self.most_added, first) = (0, first.or(Some(fault)));
        }
        (self.coverage, first)
    }

    fn stock(&mut self, memory: &Memory, take: &mut dyn FnMut(u64, &Vector)) -> Result<(), Setback> {
        let (model, coverage) = (self.model, &mut self.coverage);
        let (may_add, path) = (self.most_added > 0 && !model.is_out_of_time(), &memory.rules.path);
        let folder = Folder::of_vectors(&model.context.config).ok_or(Trouble::Hindered)?;
        if !may_add && !Vectors::exist(&folder, path, model.fingerprint()) {
            return Ok(());
        }
        let lock_wait = if may_add { LOCK_WAITS.0 } else { LOCK_WAITS.1 };
        let vectors = Vectors::open(&folder, path, model.fingerprint(), lock_wait)?;
        if !vectors.are_marked(&self.mark) {
            if !may_add {
                return Ok(());
            }
            model.check_sense()?;
            vectors.begin_with(&self.mark)?;
        }
        let (mut missing, mut gone) = (FxHashSet::from_iter(memory.keys.iter().copied()), Vec::new());
        vectors.each(|key, vector| match vector.filter(|_| missing.remove(&key)) {
            Some(vector) => take(key, &vector),
            None => gone.push(key),
        })?;
        coverage.embedded += memory.keys.len() - missing.len();
        if may_add && memory.is_whole && !gone.is_empty() {
            vectors.remove(&gone)?;
        }
        if !may_add || missing.is_empty() {
            return Ok(());
        }
        folder.prune();
        let wanted = memory.keys.iter().copied().filter(|key| missing.contains(key)).take(self.most_added);
        let texts = memory.texts(model.context, &Vec::from_iter(wanted), &self.redactor);
        model.embed(&texts, &self.mark, |batch| {
            vectors.add(&batch)?;
            batch.iter().for_each(|(key, vector)| take(*key, vector));
            (coverage.embedded, coverage.added) = (coverage.embedded + batch.len(), coverage.added + batch.len());
            Ok(())
        })
    }
}
