//! The features of a unit's words. Which words count is the fit's choice, among those that many owners use.

use super::names::{self, Lists};
use super::verdict::Sums;
use crate::text::markdown::list_item;
use crate::text::words::{WordForm, composed, fold, is_unspaced, scan};

/// The start of a word is much the same in all its forms, and often in related languages.
const STEM_CHARACTERS: usize = 5;
/// What a unit is for shows in its first lines.
const READ_BYTES: usize = 300;
const TITLE_BYTES: usize = 200;

/// A few characters, held as a number so that a text's terms are gathered and sorted without the heap.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Term(u128);

impl Term {
    fn new(text: &str) -> Self {
        let bytes = text[..text.floor_char_boundary(size_of::<u128>())].bytes();
        Self(bytes.rev().fold(0, |term, byte| term << 8 | u128::from(byte.to_ascii_lowercase())))
    }

    fn stem_of(word: &str) -> Self {
        let start =
            |word: &str| Self::new(word.char_indices().nth(STEM_CHARACTERS).map_or(word, |(at, _)| &word[..at]));
        if word.bytes().all(|byte| byte.is_ascii_alphanumeric()) { start(word) } else { start(&fold(word)) }
    }

    fn add_to(self, sums: &mut Sums, family: &str, value: f32) {
        let bytes = self.0.to_le_bytes();
        let length = bytes.len() - self.0.leading_zeros() as usize / 8;
        sums.add(family, str::from_utf8(&bytes[..length]).unwrap_or_default(), value);
    }
}

fn is_sign(c: char) -> bool {
    matches!(c, '\u{2300}'..='\u{2bff}' | '\u{1f300}'..='\u{1faff}')
}

/// The stems of words, pairs of characters where there are no spaces, and signs such as `⚠`. Each counts once.
fn add_terms(sums: &mut Sums, family: &str, text: &str, mut each_word: impl FnMut(&str)) {
    let mut terms = Vec::with_capacity(text.len() / 4);
    if !text.is_ascii() {
        terms.extend(text.matches(is_sign).map(Term::new));
    }
    for word in scan(text) {
        each_word(word.text);
        match word.form {
            WordForm::Run => terms.extend(word.characters().filter_map(|(_, pair)| Some(Term::new(pair?.text)))),
            WordForm::Plain => terms.push(Term::stem_of(word.text)),
            _ => {}
        }
    }
    terms.sort_unstable();
    terms.dedup();
    let each = 2.0 / (terms.len() as f32 + 1.0).sqrt();
    terms.into_iter().for_each(|term| term.add_to(sums, family, each));
}

pub fn add_lists(sums: &mut Sums, family: &str, lists: Lists) {
    lists.iter_names().for_each(|(name, _)| sums.add(family, name, 1.0));
}

/// A heading, or the label that an item opens with.
pub fn add_title(sums: &mut Sums, title: &str, lists: Lists) {
    let title = composed(&title[..title.floor_char_boundary(TITLE_BYTES)]);
    add_terms(sums, "title", &title, |_| {});
    add_lists(sums, "title-has", lists);
    let main = names::main_clause(&title);
    if names::is_short(main) {
        add_lists(sums, "title-is", if main.len() == title.len() { lists } else { names::lists(main) });
    }
    let is_shouted = |word: &str| word.chars().nth(3).is_some() && word.chars().all(char::is_uppercase);
    let shouted = title.split(|c: char| !c.is_alphabetic()).filter(|word| is_shouted(word));
    add_lists(sums, "title-shouts", shouted.map(|word| Lists::from_bits_truncate(names::INDEX.get(word))).collect());
    sums.add_if("title-form", "exclaims", title.contains(['!', '！']));
    sums.add_if("title-form", "warns", title.contains(['⚠', '🚨', '🔴', '⛔', '🚫', '❗', '🛑', '🔒', '⭐']));
}

pub fn add_body(sums: &mut Sums, body: &str) {
    let body = composed(&body[..body.floor_char_boundary(READ_BYTES)]);
    let mut bits: Vec<u32> = Vec::new();
    add_terms(sums, "text", &body, |word| bits.extend(Some(names::INDEX.get(word)).filter(|&bits| bits != 0)));
    if !body.is_ascii() && body.contains(is_unspaced) {
        bits.extend(names::INDEX.within(&body).map(|(_, bits)| bits));
    }
    let per_line = |count: usize| (count as f32 * 80.0 / (body.len() as f32 + 40.0)).min(2.0).sqrt();
    for (name, list) in Lists::ABOUT.iter_names() {
        sums.add("text-has", name, per_line(bits.iter().filter(|&&bits| bits & list.bits() != 0).count()));
    }
    let lines = || body.lines().map(str::trim).filter(|line| !line.is_empty());
    let each = 1.0 / (lines().count() as f32).sqrt();
    for line in lines().map(|line| list_item(line).unwrap_or(line)) {
        sums.add("line", "open-box", if line.starts_with("[ ]") { each } else { 0.0 });
        sums.add("line", "ticked-box", if line.starts_with("[x]") || line.starts_with("[X]") { each } else { 0.0 });
        sums.add("line", "struck", if line.starts_with("~~") { each } else { 0.0 });
        if let Some(first) = scan(line).next().filter(|word| word.form == WordForm::Plain) {
            Term::stem_of(first.text).add_to(sums, "line-opens", each);
            sums.add("line", "past-tense", if first.text.ends_with("ed") { each } else { 0.0 });
        }
    }
    let (mut digits, mut code, mut bold) = (0u16, 0u16, 0u16);
    for byte in body.bytes() {
        digits += u16::from(byte.is_ascii_digit());
        code += u16::from(matches!(byte, b'`' | b'/' | b'_'));
        bold += u16::from(byte == b'*');
    }
    for (name, count) in [("digits", digits), ("code", code), ("bold", bold)] {
        sums.add("text-form", name, (f32::from(count) * 10.0 / (body.len() as f32 + 40.0)).sqrt());
    }
}
