//! Secrets that their own shape gives away.
//!
//! The prefixes come from a scanner's rules, but not its regular expressions: compiling those takes longer than a pass.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::runs::{in_word, run, short_run};
use crate::text::tokens;

const PREFIXES: &str = include_str!("../../../config/token-prefixes.txt");
/// In that file's form: issuers that it lacks, and prefixes that more issuers or lengths use than it knows of.
const MORE_PREFIXES: &str = "sk- 20 -_\nsk_ 20 -_\nrk_live_ 16\nwhsec_ 20 +/=\ntvly- 20 -_\nGOCSPX- 20 -_\ntskey- 20 -_\n\
    gho_ 20 -_\nghu_ 20 -_\nghs_ 20 -_\nghr_ 20 -_\ngithub_pat_ 20 -_\nglpat- 18 -_\nsb_secret_ 20 -_\nsbp_ 30 -_\n\
    dckr_pat_ 20 -_\nr8_ 30 -_\nhf_ 30 -_\ngsk_ 30 -_\nxai- 30 -_\npplx- 30 -_\nnvapi- 30 -_\nnpm_ 30 -_\n\
    dop_v1_ 30 -_\nshpat_ 30 -_\nlin_api_ 30 -_\nntn_ 30 -_\nAGE-SECRET-KEY- 40 -_\n\
    ghp_ 20 -_\nxoxa- 16 -\nxoxb- 16 -\nxoxp- 16 -\nxoxs- 16 -\nxapp- 16 -\nAIza 30 -_\npypi- 40 -_\n\
    eyJ 37 -._\nSG. 37 -._\nya29. 35 -._\nhvs. 24 -_";

/// Addresses whose path is the credential.
const WEBHOOKS: &[&str] = &["hooks.slack.com/services/", "discord.com/api/webhooks/"];

struct Shape {
    prefix: &'static str,
    /// The fewest characters after the prefix.
    least: usize,
    /// What may stand among its letters and digits.
    marks: &'static str,
}

/// By the first three bytes of the prefix.
static SHAPES: LazyLock<FxHashMap<[u8; 3], Vec<Shape>>> = LazyLock::new(|| {
    let mut shapes = FxHashMap::<_, Vec<_>>::default();
    for (opening, shape) in PREFIXES.lines().chain(MORE_PREFIXES.lines()).filter_map(Shape::parse) {
        shapes.entry(opening).or_default().push(shape);
    }
    shapes
});

impl Shape {
    fn parse(line: &'static str) -> Option<([u8; 3], Self)> {
        let mut fields = line.split(' ');
        let (prefix, least) = (fields.next()?, fields.next()?.parse().ok()?);
        Some((*prefix.as_bytes().first_chunk()?, Self { prefix, least, marks: fields.next().unwrap_or_default() }))
    }

    fn length_in(&self, text: &str) -> Option<usize> {
        let tail = text.strip_prefix(self.prefix)?;
        let in_token = |byte: u8| byte.is_ascii_alphanumeric() || self.marks.as_bytes().contains(&byte);
        let start = &tail[..short_run(tail, in_token)];
        // A path is made of words, which take a model few tokens.
        let is_path = || start.contains(['.', '/']) && tokens::count(start) * 3 < start.len();
        let is_token = start.len() >= self.least && has_long_piece(start) && !is_path();
        let whole = || &tail[..run(tail, |byte| in_token(byte) || in_word(byte))];
        is_token.then(|| self.prefix.len() + whole().trim_end_matches('.').len())
    }
}

/// The length of a token that its prefix gives away. `onwards` starts with `word`.
pub fn token(word: &str, onwards: &str) -> Option<usize> {
    let emphasis = run(word, |byte| matches!(byte, b'_' | b'-'));
    let bare = &onwards[emphasis..];
    let shapes = bare.as_bytes().first_chunk().and_then(|opening| SHAPES.get(opening));
    if let Some(length) = shapes.into_iter().flatten().filter_map(|shape| shape.length_in(bare)).max() {
        return Some(emphasis + length);
    }
    // A Telegram bot's token is its number, a colon and 35 characters.
    let tail = onwards[word.len()..].strip_prefix(":AA").map(|tail| short_run(tail, in_word))?;
    (word.len() >= 8 && tail >= 30 && word.ends_with(|c: char| c.is_ascii_digit())).then_some(word.len() + 3 + tail)
}

/// Tells `sk-learn-pipeline-for-the-nightly-job` from a key.
fn has_long_piece(tail: &str) -> bool {
    let mixed = |piece: &str| {
        piece.bytes().any(|b| b.is_ascii_digit()) && piece.bytes().filter(u8::is_ascii_uppercase).count() >= 2
    };
    tail.split(['_', '-', '.']).any(|piece| piece.len() >= 16 || (piece.len() >= 8 && mixed(piece)))
}

/// The length of a PEM private key, to its closing line or as far as its data goes.
pub fn private_key(word: &str, onwards: &str) -> Option<usize> {
    if word != "-----BEGIN" {
        return None;
    }
    let end_of_label = |start: usize| {
        let end = start + short_run(&onwards[start..], |byte| byte.is_ascii_uppercase() || byte == b' ');
        end + run(&onwards[end..], |byte| byte == b'-')
    };
    let mut end = Some(end_of_label(word.len())).filter(|&end| onwards[..end].contains("PRIVATE KEY"))?;
    let header = end;
    let in_data = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=\\:,-".contains(&byte);
    let (mut at, mut short_pieces) = (end, 0);
    while short_pieces < 8 {
        at += run(&onwards[at..], |byte| byte.is_ascii_whitespace() || byte == b'>');
        let piece = &onwards[at..at + run(&onwards[at..], in_data)];
        if let Some(closing) = piece.find("-----END") {
            return Some(end_of_label(at + closing + "-----END".len()));
        }
        at += piece.len();
        if piece.len() >= 24 { (end, short_pieces) = (at, 0) } else { short_pieces += 1 }
    }
    (end > header).then_some(end)
}

pub fn webhook(onwards: &str, word_length: usize) -> Option<Range<usize>> {
    let prefix = WEBHOOKS.iter().find(|&prefix| onwards.starts_with(prefix))?;
    let length = short_run(&onwards[prefix.len()..], |byte| in_word(byte) || byte == b'/');
    let start = prefix.len() - word_length;
    (length >= 24).then_some(start..start + length)
}
