//! A summary by a model: mask, cut into chunks, ask, and review each reply.

use std::borrow::Cow;
use std::collections::VecDeque;

use crate::backend::{self, Backend, Failure, Fault, Meter, Request};
use crate::config::engines::ModelSettings;
use crate::memory::summary::{Brief, Draft, Passage, Room};
use crate::summarise::model::chunks::{self, Chunk, Piece, Window};
use crate::summarise::model::review::{self, Review};
use crate::summarise::model::{prompt, reply};
use crate::text::display::inert;

/// Enough to come down from a window stated 64 times too large.
const MOST_HALVINGS: usize = 6;
/// The pinned facts are only context, and are paid for in every call.
const MOST_PINNED_BYTES: usize = 8192;

pub struct Model<'a> {
    settings: &'a ModelSettings,
    instructions: Cow<'static, str>,
    pub backend: Backend<'a>,
}

impl<'a> Model<'a> {
    pub fn new(settings: &'a ModelSettings) -> Result<Self, Fault> {
        let instructions = match &settings.prompt_file {
            None => prompt::INSTRUCTIONS.into(),
            Some(path) => std::fs::read_to_string(path).map(Cow::Owned).map_err(|error| {
                let path = inert(&path.to_string_lossy());
                Fault::Unavailable(format!("the prompt {path} cannot be read ({error}); check `prompt_file`"))
            })?,
        };
        Ok(Self { settings, instructions, backend: Backend::new(settings)? })
    }

    pub fn summarise(&self, brief: &Brief, meter: &mut dyn Meter) -> Result<Draft, Failure> {
        let redactor = brief.redactor(self.backend.key());
        let mask = |text| redactor.mask(text).into_owned();
        let pieces: Vec<Piece> =
            brief.passages.iter().map(|p| Piece { date: p.date, title: mask(p.title), text: mask(p.text) }).collect();
        let sent: Vec<Passage> = pieces.iter().map(Piece::as_passage).collect();
        let mut review = Review::new(brief, &sent, &redactor);
        let pinned = redactor.mask(&brief.pinned.concat()).into_owned();
        let outcome = self.ask_all(brief, &pieces, &pinned, &mut review, meter);
        meter.progress(review.tally.replies, review.tally.replies);
        meter.reviewed(review.tally);
        outcome.map(|()| review.into_draft())
    }

    fn ask_all(
        &self,
        brief: &Brief,
        pieces: &[Piece],
        pinned: &str,
        review: &mut Review,
        meter: &mut dyn Meter,
    ) -> Result<(), Failure> {
        let mut window = self.window();
        let mut pinned = whole_lines(pinned, MOST_PINNED_BYTES.min(window.space / 3));
        window.space = window.space.saturating_sub(chunks::estimate_tokens(pinned));
        let mut waiting = plan(pieces, brief.room, window, self.settings.max_chunks)?;
        let (mut halvings, mut reply_bytes) = (0, 0);
        while let Some(chunk) = waiting.pop_front() {
            let done = review.tally.replies;
            meter.progress(done, done + 1 + waiting.len());
            let reply = match self.backend.call(&self.request(pinned, &chunk, window), backend::RETRIES, meter) {
                Err(Fault::Overflow) if halvings < MOST_HALVINGS => {
                    // Every later chunk would overflow too, so they are all cut again.
                    (halvings, window) = (halvings + 1, window.halved(&chunk));
                    pinned = whole_lines(pinned, pinned.len() / 2);
                    waiting.push_front(chunk);
                    let mut room = brief.room;
                    room.bytes = waiting.iter().map(|chunk| chunk.ceiling_bytes).sum();
                    room.lines = waiting.iter().map(|chunk| chunk.ceiling_lines).sum();
                    let rest: Vec<Piece> = waiting.into_iter().flat_map(|chunk| chunk.pieces).collect();
                    waiting = plan(&rest, room, window, self.settings.max_chunks - done)?;
                    continue;
                }
                result => result?,
            };
            let length = reply::answer(&reply.text).len();
            review.tally.replies += 1;
            review.tally.overshot += usize::from(length > chunk.ceiling_bytes);
            let verdict = match review::claims(&reply) {
                Ok(_) if reply_bytes + length > brief.longest_reply_bytes => {
                    return Err(Failure::NotSmaller { reply_bytes: reply_bytes + length });
                }
                Ok(claims) => review.consider(claims),
                Err(why) => Err(why),
            };
            match verdict {
                Ok(()) => reply_bytes += length,
                // One bad reply does not waste the good ones that were paid for; the ranking covers its entries.
                Err(why) => {
                    review.tally.discarded += 1;
                    if review.tally.discarded * 2 > review.tally.replies {
                        return Err(Failure::Rejected(why));
                    }
                }
            }
        }
        Ok(())
    }

    pub fn window(&self) -> Window {
        let reasoning = self.settings.reasoning_tokens();
        let fixed = chunks::estimate_tokens(&self.instructions) + prompt::FRAME_TOKENS + reasoning;
        Window {
            space: self.settings.context_tokens().saturating_sub(fixed),
            output: self.settings.max_output_tokens.saturating_sub(reasoning),
        }
    }

    pub fn request(&self, pinned: &str, chunk: &Chunk, window: Window) -> Request<'_> {
        let max_tokens = window.output_limit(chunk) + self.settings.reasoning_tokens();
        Request { instructions: &self.instructions, input: prompt::input(pinned, chunk), max_tokens }
    }
}

fn plan(pieces: &[Piece], room: Room, window: Window, most: usize) -> Result<VecDeque<Chunk>, Fault> {
    chunks::plan(pieces, room, window, most).map(VecDeque::from).ok_or(Fault::Overflow)
}

/// The first lines, within `bytes`.
fn whole_lines(text: &str, bytes: usize) -> &str {
    if text.len() <= bytes {
        return text;
    }
    &text[..text[..text.floor_char_boundary(bytes)].rfind('\n').unwrap_or(0)]
}
