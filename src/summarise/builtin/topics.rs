//! Words that say what was moved, and that grep will find in the archive.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cues::Cues;
use super::label::Label;
use crate::memory::summary::Passage;
use crate::text::words::{self, Language, Term, Vocabulary, Word, WordForm, list};
use crate::text::{parallel, secrets};

const MOST_TOPICS: usize = 8;
/// An even sample of this many entries, and the start of each, tells as much as all of them.
const SAMPLED_PASSAGES: usize = 150;
const SAMPLED_BYTES: usize = 500;
/// What a word in a title counts for, beside one in the text.
const IN_TITLE: f32 = 3.0;

#[derive(Default)]
struct Mentions<'a> {
    spelling: &'a str,
    passages: usize,
    last_passage: usize,
    weight: f32,
}

/// The words of a sample of the passages, best first, and its language.
fn ranked<'a>(passages: &[Passage<'a>]) -> (Language, Vec<(f32, &'a str)>) {
    let sample: Vec<&Passage> = passages.iter().step_by(passages.len().div_ceil(SAMPLED_PASSAGES).max(1)).collect();
    let language = Language::prevailing(sample.iter().map(|passage| passage.text));
    let mut vocabulary = Vocabulary::new(language, None);
    let mut words: FxHashMap<Term, Mentions> = FxHashMap::default();
    for (number, passage) in (1..).zip(&sample) {
        for (text, weight) in [(passage.title, IN_TITLE), (passage.text, 1.0)] {
            let lines = text[..text.floor_char_boundary(SAMPLED_BYTES)].lines();
            for candidate in lines.map(without_label).flat_map(candidates) {
                let (spelling, word) = (candidate.text, words.entry(vocabulary.look_up(candidate).term).or_default());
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
    let score = |word: &Mentions| word.weight * (1.05 - word.passages as f32 / sample.len() as f32).powi(2);
    let mut ranked: Vec<(f32, &str)> = words.values().map(|word| (score(word), word.spelling)).collect();
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    (language, ranked)
}

/// A few words for what the passages are about, best first, for the line that points to the archive.
///
/// `earlier` are the topics that the line named before.
pub fn topics(passages: &[Passage], earlier: &[&str]) -> Vec<String> {
    // Unlike a sentence, a topic is cheap to lose: any part of any secret goes, however short or common.
    let texts = || passages.iter().flat_map(|passage| [passage.title, passage.text]);
    let find_secrets = || FxHashSet::from_iter(texts().flat_map(secrets::all).map(str::to_lowercase));
    let ((language, ranked), hidden) = parallel::both(texts().map(str::len).sum(), || ranked(passages), find_secrets);
    let common: Vec<_> = list!("common-topic").items().iter().map(|word| language.stem(word)).collect();
    let is_secret = |word: &str| {
        let word = word.to_lowercase();
        hidden.iter().any(|secret| secret.contains(&word) || word.contains(secret))
    };
    let mut new = ranked
        .into_iter()
        .map(|(_, word)| word)
        .filter(|word| !language.is_light(word) && is_topic(word) && !common.contains(&language.stem(word)))
        .take(4 * MOST_TOPICS)
        .filter(|word| !is_secret(word));

    // Taking turns, earlier ones first, keeps the line true of the whole archive and not just of the last pass.
    let (mut earlier, mut stems) = (earlier.iter().copied().filter(|word| !is_secret(word)), FxHashSet::default());
    let turns = std::iter::from_fn(|| Some([earlier.next(), new.next()]).filter(|turn| *turn != [None, None]));
    let distinct = turns.flatten().flatten().filter(|word| stems.insert(language.stem(word)));
    distinct.take(MOST_TOPICS).map(str::to_owned).collect()
}

fn without_label(line: &str) -> &str {
    let line = line.trim_start_matches([' ', '-', '#']);
    let field =
        line.strip_prefix("**").and_then(|inside| inside.split_once(":**").or_else(|| inside.split_once("**:")));
    field.map_or(line, |(_, rest)| rest)
}

/// Of unspaced text, only a short stretch between marks or hiragana is likely to be a word.
fn candidates(line: &str) -> impl Iterator<Item = Word<'_>> {
    let is_word = |word: &Word| match word.form {
        WordForm::Run => (6..=18).contains(&word.text.len()),
        _ => (3..=24).contains(&word.text.len()) && word.text.starts_with(char::is_alphabetic),
    };
    let has_login = |part: &str| part.contains('@') && part.contains("://");
    let parts = line.split(|c| words::is_hiragana(c) || matches!(c, ' ' | '\'' | '’'));
    parts.filter(move |part| !has_login(part)).flat_map(words::scan).filter(is_word)
}

fn is_topic(word: &str) -> bool {
    [Cues::default(), Cues::ENDS_PHRASE].contains(&Cues::of(word))
        && !word.to_ascii_lowercase().ends_with("ed")
        && !word.ends_with("ly")
        && !Label::of(word).is_generic()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_login_is_a_topic() {
        let text = "Type quokkajam at the prompt.\nDB password: quokkajam\nThe ledger is at redis://bob:tulip77@cache";
        let found = topics(&[Passage { text, ..Passage::default() }], &["quokkajam", "payroll"]);
        let has = |word: &str| found.iter().any(|topic| topic.contains(word));
        assert_eq!(["payroll", "ledger", "quokkajam", "bob"].map(has), [true, true, false, false], "{found:?}");
    }
}
