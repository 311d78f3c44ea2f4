//! What a model is sent: constant instructions, then the memory text as fenced data, then the ceiling. Pure.

use std::fmt::Write;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::chunks::Chunk;
use crate::text::words;

pub const INSTRUCTIONS: &str = include_str!("../../../config/prompt.md");

/// What `input` and a server's chat template add to the text itself.
pub const FRAME_TOKENS: usize = 180;

/// Local servers read these in a message as the end of a turn, which no fence would survive.
const CONTROL_TOKENS: &[&str] =
    &["<|", "<｜", "[INST]", "[/INST]", "<<SYS>>", "<start_of_turn>", "<end_of_turn>", "<s>", "</s>"];

/// Text that stays in the file, which a model is shown so that it neither repeats nor contradicts it.
#[derive(Clone, Copy, Default)]
pub struct Staying<'a> {
    pub pinned: &'a str,
    /// Newest first.
    pub newest: &'a str,
}

impl Staying<'_> {
    /// The start of each.
    pub fn within(self, pinned_bytes: usize, newest_bytes: usize) -> Self {
        Self { pinned: start(self.pinned, pinned_bytes), newest: start(self.newest, newest_bytes) }
    }
}

fn start(text: &str, bytes: usize) -> &str {
    if text.len() <= bytes {
        return text;
    }
    &text[..words::last_break(&text[..text.floor_char_boundary(bytes)]).unwrap_or(0)]
}

pub fn input(staying: Staying, chunk: &Chunk) -> String {
    let parts = [("pinned", staying.pinned), ("newest", staying.newest), ("entries", &chunk.text)];
    let parts = parts.map(|(tag, text)| (tag, defused(text)));
    // Text cannot close a fence whose code depends on that text.
    let code =
        format!("{:08x}", parts.iter().fold(0, |seed, (_, text)| xxh3_64_with_seed(text.as_bytes(), seed)) >> 24);
    let mut input = String::new();
    for (tag, text) in parts {
        if !text.is_empty() {
            let _ = write!(input, "<{tag}-{code}>\n{}\n</{tag}-{code}>\n\n", text.trim_end());
        }
    }
    let lines = chunk.ceiling_lines.map(|lines| format!(" and {lines} lines")).unwrap_or_default();
    // Models count words better than bytes. Small ones follow this plain wording, and recite a more exact one.
    let (bytes, words) = (chunk.ceiling_bytes, chunk.ceiling_bytes.div_ceil(8));
    let _ = write!(
        input,
        "In at most {bytes} bytes (about {words} words){lines}, list the key points of the entries above as bullet points."
    );
    input
}

fn defused(text: &str) -> String {
    let text = text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
    CONTROL_TOKENS.iter().fold(text, |text, token| text.replace(token, &format!("{} {}", &token[..1], &token[1..])))
}
