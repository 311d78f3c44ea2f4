//! What a model is sent: constant instructions, then the memory text as fenced data, then the ceiling. Pure.

use std::fmt::Write;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::chunks::Chunk;

pub const INSTRUCTIONS: &str = include_str!("../../../config/prompt.md");

/// What `input` and a server's chat template add to the text itself.
pub const FRAME_TOKENS: usize = 160;

/// Local servers read these in a message as the end of a turn, which no fence would survive.
const CONTROL_TOKENS: &[&str] =
    &["<|", "<｜", "[INST]", "[/INST]", "<<SYS>>", "<start_of_turn>", "<end_of_turn>", "<s>", "</s>"];

pub fn input(pinned: &str, chunk: &Chunk) -> String {
    let (pinned, entries) = (defused(pinned), defused(&chunk.text));
    // Text cannot close a fence whose code depends on that text.
    let code = format!("{:08x}", xxh3_64_with_seed(entries.as_bytes(), xxh3_64_with_seed(pinned.as_bytes(), 0)) >> 24);
    let mut input = String::new();
    for (tag, text) in [("pinned", pinned), ("entries", entries)] {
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
