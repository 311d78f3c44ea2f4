//! Words that say what was moved, and that grep will find in the archive.

use rustc_hash::FxHashMap;

use super::label;
use super::lexicon::{self, Cues};
use super::terms::{is_ideograph, is_unspaced, stem};
use crate::summary::Passage;
use crate::text::secrets;

const MOST_TOPICS: usize = 8;
/// An even sample of this many entries, and the start of each, tells as much as all of them.
const SAMPLED_PASSAGES: usize = 150;
const SAMPLED_BYTES: usize = 500;

#[derive(Default)]
struct Word<'a> {
    spelling: &'a str,
    passages: usize,
    last_passage: usize,
    weight: f32,
}

/// A few words for what the passages are about, best first, for the line that points to the archive.
///
/// `earlier` are the topics that the line named before.
pub fn topics(passages: &[Passage], earlier: &[&str]) -> Vec<String> {
    let sample: Vec<&Passage> = passages.iter().step_by(passages.len().div_ceil(SAMPLED_PASSAGES).max(1)).collect();
    let mut words: FxHashMap<u64, Word> = FxHashMap::default();
    for (number, passage) in (1..).zip(&sample) {
        for (text, weight) in [(passage.title, 3.0), (passage.text, 1.0)] {
            let lines = text[..text.floor_char_boundary(SAMPLED_BYTES)].lines();
            for spelling in lines.map(without_label).flat_map(candidates) {
                let word = words.entry(lexicon::hash(stem(spelling))).or_default();
                if word.spelling.is_empty() || (spelling.len(), word.spelling) < (word.spelling.len(), spelling) {
                    word.spelling = spelling;
                }
                if word.last_passage != number {
                    (word.last_passage, word.passages) = (number, word.passages + 1);
                    word.weight += weight;
                }
            }
        }
    }
    // A word that is in nearly every entry belongs to their template.
    let score = |word: &Word| word.weight * (1.05 - word.passages as f32 / sample.len() as f32).powi(2);
    let mut ranked: Vec<(f32, &str)> = words.values().map(|word| (score(word), word.spelling)).collect();
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    let is_secret = |word: &str| sample.iter().any(|passage| is_in_secret(passage.text, word));
    let mut new = ranked
        .into_iter()
        .map(|(_, word)| word)
        .filter(|word| is_topic(word))
        .take(4 * MOST_TOPICS)
        .filter(|word| !is_secret(word));

    // Taking turns, earlier ones first, keeps the line true of the whole archive and not just of the last pass.
    let (mut earlier, mut topics) = (earlier.iter().copied(), Vec::<String>::new());
    while topics.len() < MOST_TOPICS {
        let turn = [earlier.next(), new.next()];
        if turn == [None, None] {
            break;
        }
        for word in turn.into_iter().flatten() {
            if !topics.iter().any(|topic| stem(topic).eq_ignore_ascii_case(stem(word))) {
                topics.push(word.to_owned());
            }
        }
    }
    topics.truncate(MOST_TOPICS);
    topics
}

fn without_label(line: &str) -> &str {
    let line = line.trim_start_matches([' ', '-', '#']);
    label::split(line).filter(|_| line.starts_with("**")).map_or(line, |(_, rest)| rest)
}

fn candidates(line: &str) -> impl Iterator<Item = &str> {
    let spaced = line.split(|c: char| !(c.is_alphanumeric() || c == '_') || is_unspaced(c));
    let unspaced = if line.is_ascii() { "" } else { line }.split(|c| !is_ideograph(c));
    let is_word = |word: &&str| (3..=24).contains(&word.len()) && word.starts_with(char::is_alphabetic);
    spaced.filter(is_word).chain(unspaced.filter(|run| (6..=18).contains(&run.len())))
}

fn is_topic(word: &str) -> bool {
    const COMMON: &str = "add fix run set new call check issue phase part item line case first last full existing \
        support write read default only via two not src lib com http https packages implement create already today quick start setup pre code user comprehensive \
 historical custom system internal json recent project team cross process owner utc pdt pst est cet jst \
        修正 追加 更新 変更 対応 添加 新增 修改";
    let cues = lexicon::cues(lexicon::hash(word));
    let is_common = COMMON.split_whitespace().any(|common| stem(common).eq_ignore_ascii_case(stem(word)));
    let has_cue = cues != Cues::default() && cues != Cues::ENDS_PHRASE;
    !has_cue
        && !is_common
        && !word.to_ascii_lowercase().ends_with("ed")
        && !word.ends_with("ly")
        && !label::classify(word).is_generic
}

/// Only the line of the first mention in each entry is looked at: a secret is not also an everyday word.
fn is_in_secret(text: &str, word: &str) -> bool {
    let sampled = &text[..text.floor_char_boundary(2 * SAMPLED_BYTES)];
    let line = || sampled.lines().find(|line| line.contains(word));
    sampled.contains(word) && line().is_some_and(|line| secrets::all(line).any(|secret| secret.contains(word)))
}
