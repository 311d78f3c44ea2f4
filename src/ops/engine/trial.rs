//! One tiny call, made as a pass would make it, to show whether a model works.

use super::model::Model;
use crate::backend::{Failure, Meter};
use crate::config::engines::ModelSettings;
use crate::memory::summary::Passage;
use crate::summarise::model::chunks::{self, Chunk, Piece};
use crate::summarise::model::prompt::Staying;
use crate::summarise::model::review::{self, Review};
use crate::text::redact::Redactor;

const ENTRY: &str = "## Nightly export\n\
    - The export failed because the disk was full. Old reports must be deleted before each export.\n\
    - Ran the tests, and they all pass.\n";
pub const CEILING_BYTES: usize = 200;

/// `Ok` if the model finished a reply, with the reason why a pass would not have used it, if there is one.
pub fn run(settings: &ModelSettings, meter: &mut dyn Meter) -> Result<Option<String>, Failure> {
    let model = Model::new(settings)?;
    let piece = Piece { passage: Some(0), date: None, title: String::new(), text: ENTRY.to_owned() };
    let chunk = Chunk { text: piece.shown(), ceiling_bytes: CEILING_BYTES, ..Chunk::default() };
    let reply = model.backend.call(&model.request(Staying::default(), &chunk, model.window()), 0, meter)?;
    review::complete(&reply).map_err(Failure::Rejected)?;
    let brief = chunks::bare_brief(vec![Passage { text: ENTRY, ..Passage::default() }], CEILING_BYTES);
    let redactor = Redactor::new(std::iter::empty(), None);
    let mut review = Review::new(&brief, &brief.passages, Staying::default(), &redactor);
    Ok(review::claims(&reply, "").and_then(|claims| review.consider(claims)).err())
}
