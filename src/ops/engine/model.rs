//! A summary by a model: mask, cut into chunks, ask, and review each reply.

use std::borrow::Cow;
use std::collections::VecDeque;

use crate::backend::{self, Backend, Failure, Fault, Meter, Request};
use crate::config::engines::ModelSettings;
use crate::memory::summary::{Brief, Draft, Passage, Room};
use crate::summarise::model::chunks::{self, Chunk, Piece, Window};
use crate::summarise::model::prompt::{self, Staying};
use crate::summarise::model::reply;
use crate::summarise::model::review::{self, Review};
use crate::text::display::inert;

/// Enough to come down from a window stated 64 times too large.
const MOST_HALVINGS: usize = 6;
/// The text that stays is only context, and is paid for in every call.
const MOST_PINNED_BYTES: usize = 8192;
const MOST_NEWEST_BYTES: usize = 16_384;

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
        let mask = |text: &str| redactor.mask(text).into_owned();
        let piece = |(at, p): (usize, &Passage)| Piece {
            passage: Some(at),
            date: p.date,
            title: mask(p.title),
            text: mask(p.text),
        };
        let pieces: Vec<Piece> = brief.passages.iter().enumerate().map(piece).collect();
        let sent: Vec<Passage> = pieces.iter().map(Piece::as_passage).collect();
        let (pinned, newest, space) =
            (mask(&brief.pinned.concat()), mask(&brief.newest.join("\n")), self.window().space);
        let staying = Staying { pinned: &pinned, newest: &newest }
            .within(MOST_PINNED_BYTES.min(space / 3), MOST_NEWEST_BYTES.min(space / 2));
        let mut review = Review::new(brief, &sent, staying, &redactor);
        let outcome = self.ask_all(brief, &pieces, staying, &mut review, meter);
        meter.progress(review.tally.replies, review.tally.replies);
        let draft = outcome.map(|()| review.draft());
        meter.reviewed(review.tally, review.dropped());
        draft
    }

    fn ask_all(
        &self,
        brief: &Brief,
        pieces: &[Piece],
        mut staying: Staying,
        review: &mut Review,
        meter: &mut dyn Meter,
    ) -> Result<(), Failure> {
        let mut window = self.window();
        let context = chunks::estimate_tokens(staying.pinned) + chunks::estimate_tokens(staying.newest);
        window.space = window.space.saturating_sub(context);
        let mut waiting = plan(pieces, brief.room, window, self.settings.max_chunks)?;
        let (mut halvings, mut reply_bytes) = (0, 0);
        while let Some(chunk) = waiting.pop_front() {
            let done = review.tally.replies;
            meter.progress(done, done + 1 + waiting.len());
            let reply = match self.backend.call(&self.request(staying, &chunk, window), backend::RETRIES, meter) {
                Err(Fault::Overflow) if halvings < MOST_HALVINGS => {
                    // Every later chunk would overflow too, so they are all cut again.
                    (halvings, window) = (halvings + 1, window.halved(&chunk));
                    staying = staying.within(staying.pinned.len() / 2, staying.newest.len() / 2);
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
            let verdict = match review::claims(&reply, &chunk.text) {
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

    pub fn request(&self, staying: Staying, chunk: &Chunk, window: Window) -> Request<'_> {
        let max_tokens = window.output_limit(chunk) + self.settings.reasoning_tokens();
        Request { instructions: &self.instructions, input: prompt::input(staying, chunk), max_tokens }
    }
}

fn plan(pieces: &[Piece], room: Room, window: Window, most: usize) -> Result<VecDeque<Chunk>, Fault> {
    chunks::plan(pieces, room, window, most).map(VecDeque::from).ok_or(Fault::Overflow)
}
