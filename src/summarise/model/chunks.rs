//! Cutting the input into calls that fit the model's window, each with its share of the ceiling. Pure.

use crate::memory::summary::{self, Brief, Passage, Room};
use crate::summarise::builtin;
use crate::text::date::Date;
use crate::text::words;

/// Replies overshoot, and one that is cut off is wasted, so the limit on output is about twice the ceiling.
const CEILING_BYTES_PER_TOKEN: usize = 2;
const SPARE_OUTPUT_TOKENS: usize = 200;
/// No chunk's ceiling is more than a model could write at this rate.
const DENSEST_BYTES_PER_TOKEN: usize = 3;
/// A call that may write less than this is not worth paying for.
const LEAST_SHARE_BYTES: usize = 400;
/// A window with less space than this for entries and their bullets is of no use.
const LEAST_SPACE_TOKENS: usize = 100;

/// More than most tokenizers would count, without loading one: each model has its own.
pub fn estimate_tokens(text: &str) -> usize {
    let sixths = |byte: u8| if byte.is_ascii_alphabetic() || byte == b' ' { 2 } else { 3 };
    text.bytes().map(sixths).sum::<usize>().div_ceil(6)
}

/// A passage, or part of one, as it is sent.
#[derive(Clone, Debug)]
pub struct Piece {
    /// Which of the passages it is from, if from just one.
    pub passage: Option<usize>,
    pub date: Option<Date>,
    pub title: String,
    pub text: String,
}

impl Piece {
    pub fn as_passage(&self) -> Passage<'_> {
        Passage { date: self.date, title: &self.title, text: &self.text, outline: &[] }
    }

    /// Under the mark that cites it, and a heading unless it has its own, so that the model knows what it is about.
    pub fn shown(&self) -> String {
        let mark = self.passage.map(|passage| format!("[^{}]\n", passage + 1)).unwrap_or_default();
        let first_line = self.text.trim_start().lines().next().unwrap_or_default();
        let text: String =
            self.text.trim_end().split_inclusive('\n').flat_map(|line| [escape_for(line), line]).collect();
        if self.title.is_empty() || first_line.contains(&self.title) {
            return format!("{mark}{text}\n\n");
        }
        format!("{mark}## {}\n{text}\n\n", &self.title[..self.title.floor_char_boundary(120)])
    }
}

/// A backslash for a line that would pass for the mark of another entry.
fn escape_for(line: &str) -> &'static str {
    let seen = line.chars().filter(|c| !c.is_whitespace() && !c.is_control());
    if seen.take(2).eq("[^".chars()) { "\\" } else { "" }
}

#[derive(Debug, Default)]
pub struct Chunk {
    pub pieces: Vec<Piece>,
    pub text: String,
    pub ceiling_bytes: usize,
    pub ceiling_lines: Option<usize>,
}

/// What one call can hold, in tokens.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// For the entries and the reply together.
    pub space: usize,
    pub output: usize,
}

impl Window {
    pub fn output_limit(self, chunk: &Chunk) -> usize {
        (chunk.ceiling_bytes / CEILING_BYTES_PER_TOKEN + SPARE_OUTPUT_TOKENS).min(self.output)
    }

    /// Half of what a chunk that overflowed took.
    pub fn halved(self, chunk: &Chunk) -> Self {
        let taken = estimate_tokens(&chunk.text) + self.output_limit(chunk).saturating_sub(SPARE_OUTPUT_TOKENS);
        Self { space: (taken / 2 + SPARE_OUTPUT_TOKENS).min(self.space), ..self }
    }
}

/// At most `most` chunks that share the room, or `None` if the window is too small for any.
///
/// Where the pieces need more chunks than that, the built-in ranking chooses the sentences that are sent.
pub fn plan(pieces: &[Piece], mut room: Room, window: Window, most: usize) -> Option<Vec<Chunk>> {
    let space = window.space.checked_sub(SPARE_OUTPUT_TOKENS).filter(|&space| space >= LEAST_SPACE_TOKENS)?;
    let most = most.min(room.bytes / LEAST_SHARE_BYTES).min(room.lines.unwrap_or(most)).max(1);
    let writable = window.output * DENSEST_BYTES_PER_TOKEN;
    let mut chunks = pack(pieces, room, space, writable);
    if chunks.len() > 1 {
        // No call is made for the sake of a reply longer than its input, and replies get at most half of the window.
        let all_bytes = chunks.iter().map(|chunk| chunk.text.len()).sum();
        let in_all_calls = writable.min(space / 2 * CEILING_BYTES_PER_TOKEN).saturating_mul(most);
        room.bytes = room.bytes.min(all_bytes).min(in_all_calls);
        chunks = pack(pieces, room, space, writable);
    }
    let mut digest_bytes = (most.saturating_mul(space) - room.bytes / CEILING_BYTES_PER_TOKEN).saturating_mul(5) / 2;
    for _ in 0..4 {
        let digest = if chunks.len() > most { digest(pieces, digest_bytes) } else { Vec::new() };
        if digest.is_empty() {
            break;
        }
        chunks = pack(&digest, room, space, writable);
        digest_bytes = digest.iter().map(|piece| piece.text.len()).sum::<usize>() * most / chunks.len().max(1);
    }
    chunks.drain(..chunks.len().saturating_sub(most));
    for chunk in &mut chunks {
        let beside_the_text = space.saturating_sub(estimate_tokens(&chunk.text)) * CEILING_BYTES_PER_TOKEN;
        chunk.ceiling_bytes = chunk.ceiling_bytes.min(beside_the_text).min(writable);
    }
    Some(chunks)
}

/// A brief with nothing but passages and a ceiling.
pub fn bare_brief(passages: Vec<Passage>, bytes: usize) -> Brief {
    let (earlier, pinned, kept, newest) = Default::default();
    let room = Room { bytes, lines: None, line_end: "\n" };
    Brief { passages, earlier, pinned, kept, newest, room, longest_reply_bytes: bytes, pin_bytes: 0 }
}

fn digest(pieces: &[Piece], bytes: usize) -> Vec<Piece> {
    let brief = bare_brief(pieces.iter().map(Piece::as_passage).collect(), bytes);
    let mut bullets = builtin::summarise(&brief, Vec::new());
    bullets.sort_by_key(|bullet| bullet.position);
    let days = bullets.chunk_by(|a, b| a.date == b.date).flat_map(|day| day.chunks(8));
    days.map(|day| Piece { passage: None, date: day[0].date, title: String::new(), text: summary::render(day, "\n") })
        .collect()
}

/// Fills chunks evenly, in order. A piece costs its own tokens and those of its share of the reply.
fn pack(pieces: &[Piece], room: Room, space: usize, writable: usize) -> Vec<Chunk> {
    let all_bytes = pieces.iter().map(|piece| piece.shown().len()).sum::<usize>().max(1);
    let reply_rate = room.bytes as f64 / all_bytes as f64;
    let load = |text: &str| {
        let reply = text.len() as f64 * reply_rate;
        let in_window = (estimate_tokens(text) as f64 + reply / CEILING_BYTES_PER_TOKEN as f64) / space as f64;
        in_window.max(reply / writable as f64)
    };
    let mut parts: Vec<(Piece, String, f64)> = Vec::new();
    let mut waiting: Vec<Piece> = pieces.iter().rev().cloned().collect();
    while let Some(piece) = waiting.pop() {
        let shown = piece.shown();
        let load = load(&shown);
        let part = |text: &str| Piece { title: piece.title.clone(), text: text.to_owned(), ..piece };
        match middle(&piece.text).filter(|_| load > 0.5) {
            Some(at) => waiting.extend([&piece.text[at..], &piece.text[..at]].map(part)),
            None => parts.push((piece, shown, load)),
        }
    }
    let total: f64 = parts.iter().map(|part| part.2).sum();
    let even = total / (total - 1e-6).ceil().max(1.0);
    let (mut chunks, mut filled) = (Vec::<Chunk>::new(), 0.0);
    for (piece, shown, load) in parts {
        if chunks.is_empty() || filled + load > 1.0 + 1e-6 || filled > even + 1e-6 {
            chunks.push(Chunk::default());
            filled = 0.0;
        }
        if let Some(chunk) = chunks.last_mut() {
            chunk.text.push_str(&shown);
            chunk.pieces.push(piece);
        }
        filled += load;
    }
    share_out(&mut chunks, room);
    chunks
}

/// Where to cut a text in two: at the line, sentence or word that ends nearest before its middle.
fn middle(text: &str) -> Option<usize> {
    let half = text.floor_char_boundary(text.len() / 2);
    let quarter = text.floor_char_boundary(half / 2);
    (half >= 32).then(|| words::last_break(&text[quarter..half]).map_or(half, |at| quarter + at))
}

fn share_out(chunks: &mut [Chunk], room: Room) {
    let all_bytes: usize = chunks.iter().map(|chunk| chunk.text.len()).sum();
    let mut before = 0;
    for chunk in chunks {
        let after = before + chunk.text.len();
        let up_to = |whole: usize, bytes: usize| (whole as u128 * bytes as u128 / all_bytes as u128) as usize;
        let share = |whole: usize| up_to(whole, after) - up_to(whole, before);
        chunk.ceiling_bytes = share(room.bytes);
        chunk.ceiling_lines = room.lines.map(|lines| share(lines).max(1));
        before = after;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(3), cases: 64, ..Default::default() })]

        #[test]
        fn chunks_fit_the_window_and_share_the_ceiling(
            texts in prop::collection::vec(("(- The queue [a-z]{3,9} must drain\\. |日本語。|x|\n){1,8}", 1..200_usize), 1..30),
            bytes in 128..40_000_usize,
            space in 400..6000_usize,
            most in 1..200_usize,
        ) {
            let piece = |(text, times): &(String, usize)| Piece { passage: Some(0), date: None, title: "T".into(), text: text.repeat(*times) };
            let pieces: Vec<Piece> = texts.iter().map(piece).collect();
            let window = Window { space, output: 1000 };
            let chunks = plan(&pieces, Room { bytes, lines: None, line_end: "\n" }, window, most).unwrap();
            prop_assert!((1..=most).contains(&chunks.len()));
            prop_assert!(chunks.iter().map(|chunk| chunk.ceiling_bytes).sum::<usize>() <= bytes);
            for chunk in &chunks {
                prop_assert!(estimate_tokens(&chunk.text) + window.output_limit(chunk) <= space + 1);
            }
        }
    }

    #[test]
    fn a_line_of_the_text_cannot_pass_for_a_mark() {
        let piece = Piece { passage: Some(0), date: None, title: String::new(), text: "One [^2].\n[^3]\nTwo.".into() };
        assert_eq!(piece.shown(), "[^1]\nOne [^2].\n\\[^3]\nTwo.\n\n");
    }

    #[test]
    fn input_within_the_cap_is_sent_whole() {
        let pieces = [Piece {
            passage: Some(0),
            date: None,
            title: String::new(),
            text: "Drain the queue first. ".repeat(2000),
        }];
        let room = Room { bytes: 8000, lines: Some(40), line_end: "\n" };
        let chunks = plan(&pieces, room, Window { space: 4000, output: 4000 }, 12).unwrap();
        let sent: String = chunks.iter().flat_map(|chunk| &chunk.pieces).map(|piece| piece.text.as_str()).collect();
        assert!(chunks.len() > 4 && sent == pieces[0].text);
        assert_eq!(chunks.iter().map(|chunk| chunk.ceiling_bytes).sum::<usize>(), 8000);
    }
}
