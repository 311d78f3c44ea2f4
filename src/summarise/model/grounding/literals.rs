//! The parts of a bullet that admit no paraphrase: paths, identifiers, hashes, names and numbers.

use crate::text::words::{composed, groups_digits, is_boundary, is_in_word, is_unspaced, list};

/// Each is in small letters.
#[derive(Debug, PartialEq)]
pub enum Literal {
    /// A path, address, identifier, flag, version or hash.
    Exact(String),
    /// A word with a capital inside a sentence, or a plain word in a code span. Any form of it will do.
    Name(String),
    Amount(Amount),
}

#[derive(Debug, PartialEq)]
pub struct Amount {
    number: String,
    unit: Option<&'static str>,
}

impl Amount {
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.number == other.number && (self.unit.is_none() || other.unit.is_none() || self.unit == other.unit)
    }
}

impl Literal {
    pub fn into_text(self) -> String {
        let (Self::Exact(text) | Self::Name(text) | Self::Amount(Amount { number: text, .. })) = self;
        text
    }
}

/// "One" and "two" are as often grammar as they are counts, so a bullet claims nothing by them.
const LEAST_CLAIMED_IN_WORDS: usize = 3;

/// Text as literals are looked for in it: in small letters, without markdown's escapes.
pub fn normal(text: &str) -> String {
    plain(text).to_lowercase()
}

/// Without markdown's escapes, and with `３` as `3`.
fn plain(text: &str) -> String {
    let narrow =
        |c: char| if matches!(c, '０'..='９') { char::from(b'0' + (c as u32 - '０' as u32) as u8) } else { c };
    composed(text).chars().filter(|&c| c != '\\').map(narrow).collect()
}

/// Whether the literal is in the text, and not as part of a longer word. A hash may be shortened.
pub fn occurs(literal: &str, text: &str) -> bool {
    let is_hash = literal.len() >= 7 && literal.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut places = memchr::memmem::find_iter(text.as_bytes(), literal);
    places.any(|at| is_boundary(text, at) && (is_hash || is_boundary(text, at + literal.len())))
}

pub fn of(bullet: &str) -> Vec<Literal> {
    let mut literals = Vec::new();
    let mut prose = String::new();
    let mut starts_sentence = true;
    let bullet = plain(bullet);
    for (index, span) in bullet.split('`').enumerate() {
        let in_code = index % 2 == 1;
        // Words in a bold label are often capitalised as a title's are.
        for (part, text) in span.split("**").enumerate() {
            for piece in pieces(text) {
                let word = piece.trim_end_matches(|c: char| !is_in_word(c) && c != '%');
                let word = word.trim_start_matches([':', '#', '+', '~', '_']);
                if piece.starts_with('%') {
                    // The unit of `40 %`. Without it the number would take the next word for its unit.
                    prose.push_str("% ");
                }
                if word.contains(char::is_alphanumeric) {
                    let free_capital = !in_code && (starts_sentence || part % 2 == 1);
                    classify(word, in_code, free_capital, &mut literals, &mut prose);
                    starts_sentence = false;
                }
                let after = piece.rsplit(char::is_alphanumeric).next().unwrap_or_default();
                starts_sentence |= after.contains(['.', ':', '!', '?', '—', '"', '“', '(', '。']);
                if piece.ends_with(is_unspaced)
                    || (after.starts_with(',') && word.ends_with(|c: char| c.is_ascii_digit()))
                {
                    // What follows is not this number's unit.
                    prose.push_str(", ");
                }
            }
        }
    }
    let claimed = amounts(&prose.to_lowercase(), LEAST_CLAIMED_IN_WORDS);
    literals.extend(claimed.into_iter().map(Literal::Amount));
    literals
}

/// Each word with the character that ends it. The comma of `1,500` ends nothing.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let in_literal = |c| is_in_word(c) || "_./:@#~+-%".contains(c);
    let breaks = text.char_indices().filter(move |&(at, c)| !in_literal(c) && !groups_digits(text, at));
    let ends = breaks.map(|(at, c)| at + c.len_utf8()).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end]))
}

/// Adds the word to `literals`, or else to `prose`, where numbers are read with their units.
fn classify(word: &str, in_code: bool, free_capital: bool, literals: &mut Vec<Literal>, prose: &mut String) {
    let lower = word.to_lowercase();
    let is_amount = |text: &str| {
        let suffix = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ',');
        let is_number = text.starts_with(|c: char| c.is_ascii_digit()) && text.matches('.').count() <= 1;
        is_number && (suffix.is_empty() || list!("number-suffix").items().contains(&suffix) || unit(suffix).is_some())
    };
    let is_compound = word.contains(['-', '/', ':', '+']) && !word.starts_with(['-', '/', '.', '@']);
    let is_ticket = word.split_once('-').is_some_and(|(project, number)| {
        project.bytes().all(|byte| byte.is_ascii_uppercase()) && number.bytes().all(|byte| byte.is_ascii_digit())
    });
    let is_path = word.contains('/') && (word.contains('.') || (in_code && !word.contains(':')));
    let is_one_name = is_ticket || is_path || (in_code && word.contains('-'));
    if list!("not-literal").items().contains(&lower.as_str()) {
        // Neither a literal nor a unit.
    } else if is_amount(&lower) {
        prose.push_str(word);
    } else if is_compound && !is_one_name {
        // `read/write`, `3-tier`, `10:30` and `Node-based` are judged by their parts.
        for (index, part) in word.split(['-', '/', ':', '+']).filter(|part| !part.is_empty()).enumerate() {
            classify(part, in_code, free_capital && index == 0, literals, prose);
        }
    } else if !word.chars().all(char::is_alphabetic) {
        literals.push(Literal::Exact(lower.trim_start_matches("./").to_owned()));
        // It parts a number before it from a unit after it.
        prose.push('_');
    } else if in_code || word.chars().skip(usize::from(free_capital)).any(char::is_uppercase) {
        literals.push(Literal::Name(lower));
    } else {
        prose.push_str(word);
    }
    prose.push(' ');
}

fn unit(word: &str) -> Option<&'static str> {
    list!("unit").head_of(word)
}

/// Every number in a text that is in small letters, but those under `least_spelt` only if they are in digits.
pub fn amounts(text: &str, least_spelt: usize) -> Vec<Amount> {
    let mut amounts = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find(|c: char| c.is_ascii_alphanumeric()) {
        rest = &rest[start..];
        let (word, after) = rest.split_at(number_length(rest).unwrap_or_else(|| letters(rest)));
        let number = if word.starts_with(|c: char| c.is_ascii_digit()) {
            let digits = word.replace(',', "");
            let digits = if digits.contains('.') { digits.trim_end_matches('0') } else { &digits };
            Some(digits.trim_end_matches('.').trim_start_matches('0').to_owned())
        } else {
            let is_claimed = |digits: &&str| digits.parse().is_ok_and(|value: usize| value >= least_spelt);
            list!("number").head_of(word).filter(is_claimed).map(str::to_owned)
        };
        if let Some(number) = number {
            let next = after.trim_start_matches([' ', '-']);
            let unit = unit(if next.starts_with('%') { "%" } else { &next[..letters(next)] });
            amounts.push(Amount { number: if number.is_empty() { "0".to_owned() } else { number }, unit });
        }
        rest = after;
    }
    amounts
}

fn letters(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_alphabetic).count()
}

/// The length of `1,234.5` at the start of the text.
fn number_length(text: &str) -> Option<usize> {
    let digits = |from: usize| text.bytes().skip(from).take_while(u8::is_ascii_digit).count();
    let mut length = Some(digits(0)).filter(|&length| length > 0)?;
    while groups_digits(text, length) {
        length += 4;
    }
    if text[length..].starts_with('.') && digits(length + 1) > 0 {
        length += 1 + digits(length + 1);
    }
    Some(length)
}
