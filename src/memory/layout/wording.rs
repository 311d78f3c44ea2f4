//! The features of a unit's words. Which words count is the fit's choice, among those that many owners use.

use super::names::{self, Lists};
use super::verdict::Sums;
use crate::text::markdown::list_item;
use crate::text::words::{WordForm, composed, fold, is_unspaced, scan};

/// The start of a word is much the same in all its forms, and often in related languages.
const STEM_CHARACTERS: usize = 5;
/// What a unit is for shows in its first lines.
const READ_BYTES: usize = 640;
const TITLE_BYTES: usize = 200;

fn stem(word: &str) -> String {
    let mut folded = fold(word);
    folded.truncate(folded.char_indices().nth(STEM_CHARACTERS).map_or(folded.len(), |(at, _)| at));
    folded
}

/// The stems of words, pairs of characters where there are no spaces, and signs such as `⚠`. Each counts once.
fn terms(text: &str) -> Vec<String> {
    let mut terms: Vec<String> = text.chars().filter(|&c| is_sign(c)).map(String::from).collect();
    for word in scan(text) {
        match word.form {
            WordForm::Run => terms.extend(word.characters().filter_map(|(_, pair)| Some(pair?.text.to_owned()))),
            WordForm::Plain => terms.push(stem(word.text)),
            _ => {}
        }
    }
    terms.sort_unstable();
    terms.dedup();
    terms
}

fn is_sign(c: char) -> bool {
    matches!(c, '\u{2300}'..='\u{2bff}' | '\u{1f300}'..='\u{1faff}')
}

fn add_terms(sums: &mut Sums, family: &str, text: &str, total: f32) {
    let terms = terms(text);
    let each = total / (terms.len() as f32 + 1.0).sqrt();
    terms.iter().for_each(|term| sums.add(family, term, each));
}

pub fn add_lists(sums: &mut Sums, family: &str, lists: Lists) {
    lists.iter_names().for_each(|(name, _)| sums.add(family, name, 1.0));
}

/// A heading, or the label that an item opens with.
pub fn add_title(sums: &mut Sums, title: &str, lists: Lists) {
    let title = composed(&title[..title.floor_char_boundary(TITLE_BYTES)]);
    add_terms(sums, "title", &title, 2.0);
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
    add_terms(sums, "text", &body, 2.0);
    let mut bits: Vec<u32> = scan(&body).map(|word| names::INDEX.get(word.text)).collect();
    if body.contains(is_unspaced) {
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
            sums.add("line-opens", &stem(first.text), each);
            sums.add("line", "past-tense", if first.text.ends_with("ed") { each } else { 0.0 });
        }
    }
    let share = |wanted: fn(&u8) -> bool| {
        (body.bytes().filter(wanted).count() as f32 * 10.0 / (body.len() as f32 + 40.0)).sqrt()
    };
    sums.add("text-form", "digits", share(u8::is_ascii_digit));
    sums.add("text-form", "code", share(|byte| matches!(byte, b'`' | b'/' | b'_')));
    sums.add("text-form", "bold", share(|&byte| byte == b'*'));
}
