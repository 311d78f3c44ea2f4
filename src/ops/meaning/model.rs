//! Calls to the model that gives vectors: in batches that it accepts, within a time and the daily cap.

use std::cell::Cell;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::backend::{self, Backend, Fault};
use crate::config::engines::ModelSettings;
use crate::config::meaning::MeaningSettings;
use crate::ops::context::Context;
use crate::search::Vector;

/// Sent with each query. Its vector tells one model from another.
const MARK: &str = "The nightly export failed because the disk was full.";
/// Each must come out nearer to its partner than to any other. Chance does that once in 256 times.
const PAIRS: [(&str, &str); 4] = [
    ("She drinks a cup of coffee every morning.", "Every morning she drinks coffee."),
    ("Renew the server certificate before it expires.", "The server certificate expires soon."),
    ("Our dog barks at passing bicycles.", "Passing bicycles make our dog bark."),
    ("Trains to Lisbon leave from platform nine.", "Lisbon trains leave from platform two."),
];
/// A batch that is cut short is lost, so the first is small. Many servers refuse more than the second.
const BATCHES: (usize, usize) = (4, 32);
/// A text that is refused is halved until it is this short.
const SHORTEST_BYTES: usize = 100;

pub struct Model<'a> {
    pub context: &'a Context,
    meaning: &'a MeaningSettings,
    settings: &'a ModelSettings,
    backend: Backend<'a>,
    /// When a search stops waiting. Without it, calls that may pass are tried again.
    until: Option<Instant>,
    makes_sense: Cell<bool>,
}

impl<'a> Model<'a> {
    pub fn new(
        context: &'a Context,
        (meaning, settings): (&'a MeaningSettings, &'a ModelSettings),
        wait: Option<Duration>,
    ) -> Result<Self, Fault> {
        let (backend, until) = (Backend::new(settings)?, wait.map(|wait| Instant::now() + wait));
        Ok(Self { context, meaning, settings, backend, until, makes_sense: Cell::new(false) })
    }

    pub fn key(&self) -> Option<&str> {
        self.backend.key()
    }

    pub fn fingerprint(&self) -> u64 {
        self.meaning.fingerprint(self.settings)
    }

    pub fn is_out_of_time(&self) -> bool {
        self.time_left().is_some_and(|left| left.is_zero())
    }

    fn time_left(&self) -> Option<Duration> {
        self.until.map(|until| until.saturating_duration_since(Instant::now()))
    }

    fn call(&self, texts: &[String]) -> Result<Vec<Vector>, Fault> {
        let count = |cap| self.context.state.count_call(&self.meaning.engine, cap, Timestamp::now());
        let may_call = || self.settings.max_calls_per_day.is_none_or(count);
        self.backend.embed(texts, self.until, if self.until.is_some() { 0 } else { backend::RETRIES }, &may_call)
    }

    fn as_passage(&self, text: &str) -> String {
        [&self.meaning.passage_prefix, text].concat()
    }

    fn as_query(&self, text: &str) -> String {
        [&self.meaning.query_prefix, text].concat()
    }

    pub fn mark(&self) -> Result<Vector, Fault> {
        Ok(self.call(&[self.as_passage(MARK)])?.remove(0))
    }

    /// In one call. The query is masked already.
    pub fn mark_and_query(&self, query: &str) -> Result<(Vector, Vector), Fault> {
        let mut vectors = self.call(&[self.as_passage(MARK), self.as_query(query)])?;
        Ok((vectors.remove(0), vectors.remove(0)))
    }

    pub fn check_sense(&self) -> Result<(), Fault> {
        if self.makes_sense.get() {
            return Ok(());
        }
        let texts = PAIRS.map(|(passage, query)| [self.as_passage(passage), self.as_query(query)]);
        let vectors = self.call(texts.as_flattened())?;
        let cosine = |query: usize, passage: usize| vectors[2 * query + 1].cosine(&vectors[2 * passage]);
        let finds_its_own = |own| (0..PAIRS.len()).all(|other| other == own || cosine(own, own) > cosine(own, other));
        self.makes_sense.set((0..PAIRS.len()).all(finds_its_own));
        let why = "its vectors do not put like sentences together; check that `model` is one for embeddings";
        if self.makes_sense.get() { Ok(()) } else { Err(Fault::Unavailable(why.into())) }
    }

    /// Hands on the vectors of masked passages, a batch at a time, until the time is up.
    pub fn embed<E: From<Fault>>(
        &self,
        mut passages: &[(u64, String)],
        mark: &Vector,
        mut take: impl FnMut(Vec<(u64, Vector)>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut size, mut largest) = BATCHES;
        while !passages.is_empty() && !self.is_out_of_time() {
            let (batch, rest) = passages.split_at(size.min(passages.len()));
            let started = Instant::now();
            let vectors = match self.call(&Vec::from_iter(batch.iter().map(|(_, text)| self.as_passage(text)))) {
                Ok(vectors) if vectors[0].dimensions() == mark.dimensions() => vectors,
                Ok(_) => {
                    return Err(Fault::Unavailable("its vectors changed their length; check `model`".into()).into());
                }
                Err(fault) => {
                    self.unless_the_engine_is_to_blame(fault)?;
                    if batch.len() > 1 {
                        (size, largest) = (batch.len() / 2, batch.len() / 2);
                        continue;
                    }
                    largest = BATCHES.1;
                    vec![self.shortened(&batch[0].1)?]
                }
            };
            take(batch.iter().map(|&(key, _)| key).zip(vectors).collect())?;
            let has_time = self.time_left().unwrap_or(self.settings.timeout) > started.elapsed() * 4;
            (size, passages) = (if has_time { largest.min(size * 2) } else { size.div_ceil(2) }, rest);
        }
        Ok(())
    }

    /// Servers refuse too many texts, or one that is too long, with any status and in any words. So ask if it works.
    fn unless_the_engine_is_to_blame(&self, fault: Fault) -> Result<(), Fault> {
        match fault {
            Fault::Stopped | Fault::CapSpent => Err(fault),
            _ if fault.asks_for_a_wait().is_some() => Err(fault),
            _ => self.mark().map(drop),
        }
    }

    /// One text that is always refused must not hold up the others for ever, so it ends with a vector like no other.
    fn shortened(&self, mut text: &str) -> Result<Vector, Fault> {
        loop {
            match self.call(&[self.as_passage(text)]) {
                Ok(mut vectors) => return Ok(vectors.remove(0)),
                Err(fault) => self.unless_the_engine_is_to_blame(fault)?,
            }
            if text.len() <= SHORTEST_BYTES {
                return Ok(Vector::default());
            }
            text = &text[..text.floor_char_boundary(text.len() / 2)];
        }
    }
}
