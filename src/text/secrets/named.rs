//! Secrets that are known by what introduces them.
//!
//! Letters alone may be a password or the rest of a sentence. A word is told from a made-up string by the tokenizer's
//! vocabulary, which is in the program already and has the common words of many languages.

use std::ops::Range;

use super::runs::{LONGEST_VALUE, in_word, run, short_run};
use crate::text::tokens;
use crate::text::words::{WordList, list};

pub static PASSWORD_NAMES: &WordList = list!("password-name");
pub static KEY_NAMES: &WordList = list!("key-name");

const SHORTEST_PASSWORD: usize = 4;
const SHORTEST_KEY: usize = 8;
/// How far before a name its verb, or the edge of its table cell, may stand.
const LOOK_BACK_BYTES: usize = 40;
const DECORATION: [char; 11] = [' ', '\t', '“', '”', '‘', '’', '"', '\'', '`', '*', '\\'];

#[derive(Clone, Copy, PartialEq)]
enum Name {
    Password,
    /// `API key`, `client_secret`.
    SecretKey,
    /// `token`, `sort_key`: often no credential at all.
    OtherKey,
    /// `Bearer`.
    Scheme,
}

/// What stands between the name and the value.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// `NAME=value`, with no space.
    Assignment,
    /// `name: value`, `name = value`.
    Label,
    /// `name is value`, `--name value`.
    Statement,
    Space,
}

/// The password of `scheme://user:password@host`, within what follows the scheme.
pub fn in_address(rest: &str) -> Option<Range<usize>> {
    let authority = rest.strip_prefix("://")?;
    let authority = &authority[..short_run(authority, |byte| byte.is_ascii_graphic() && !b"/\"'`".contains(&byte))];
    let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
    let start = "://".len() + user.len() + 1;
    (!stands_in(password) && !password.contains(['[', ']'])).then_some(start..start + password.len())
}

/// The value of `API_KEY=value`, `"password": "value"`, `--token value`, `the password is value` or `Bearer value`,
/// within what follows the word.
pub fn value_after(before: &str, word: &str, rest: &str) -> Option<Range<usize>> {
    let name = name_of(before, word)?;
    let lead = &before[before.ceil_char_boundary(before.len().saturating_sub(LOOK_BACK_BYTES))..];
    let lead = lead.rsplit('\n').next()?;
    let is_credential = matches!(name, Name::Password | Name::SecretKey) || ends_with(word, "token");
    let is_being_set = is_credential && lead.split(' ').any(|word| list!("setting").has(word));
    let aside = if is_credential { remark(rest).or_else(|| purpose(rest, is_being_set)).unwrap_or(0) } else { 0 };
    let named = &rest[aside..];
    let loosely = || is_credential.then(|| loose_link(lead, named, is_being_set)).flatten();
    let (link, start) = loosely().map(|start| (Link::Statement, start)).or_else(|| link_in(word, named))?;
    let start = aside + start;
    let onwards = &rest[start..];
    let in_value = |byte: u8| byte.is_ascii_graphic() && !b"\"'`,;\\|".contains(&byte);
    let value = &onwards[..short_run(onwards, in_value)];
    let value = if name == Name::Password { value } else { value.split('&').next()? };
    let cut_short = value.len() == LONGEST_VALUE;
    let value = value.trim_end_matches(['.', ')', ']', '}', '*', ':']);
    if stands_in(value) {
        return None;
    }
    let quote = rest[..start].chars().next_back().and_then(closing_quote);
    if name == Name::Password
        && link != Link::Space
        && let Some(length) = phrase(onwards, quote, ends_with(word, "phrase"))
    {
        return Some(start..start + length);
    }
    let after = onwards[value.len()..].trim_start_matches('\\');
    let is_quoted = quote.is_some_and(|quote| after.starts_with(quote));
    let is_owner = quote.is_none() && ["'s", "’s"].iter().any(|ending| after.starts_with(ending));
    if is_owner && value.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return None;
    }
    let goes_on = after.strip_prefix(' ').is_some_and(|next| next.starts_with(char::is_alphanumeric));
    let letters = value.trim_end_matches(['!', '?']);
    let is_set_apart = match link {
        Link::Assignment => true,
        Link::Label => is_quoted || (name == Name::Password && !goes_on),
        Link::Statement => is_quoted,
        Link::Space => false,
    };
    let is_chosen = || (link != Link::Space || is_quoted) && is_own_choice(letters, name, is_set_apart);
    let is_weakly_named =
        name == Name::OtherKey && word.eq_ignore_ascii_case("key") || name != Name::Scheme && link == Link::Space;
    let is_secret = match name {
        Name::Password | Name::SecretKey if link != Link::Space && is_encoded(value) => true,
        Name::Password if value.contains('(') => false,
        Name::Password if value.contains('/') => link != Link::Space && is_scrambled(value),
        Name::Password if is_set_apart && is_dotted_choice(value) => true,
        Name::Password if value.len() >= 6 && (link == Link::Assignment || looks_like_password(value)) => true,
        Name::Password => value.len() >= SHORTEST_PASSWORD && is_chosen(),
        Name::SecretKey if value.len() >= SHORTEST_KEY && is_chosen() => true,
        _ => looks_like_key(value, is_weakly_named),
    };
    // Long words of other languages look made up too, and one may well follow `key`.
    let is_introduced = link != Link::Space || matches!(name, Name::Password | Name::Scheme);
    (is_secret || (is_introduced && is_made_up(value)))
        .then(|| start..start + if cut_short { run(onwards, in_value) } else { value.len() })
}

fn ends_with(word: &str, ending: &str) -> bool {
    let start = word.len().checked_sub(ending.len());
    start.is_some_and(|start| word.as_bytes()[start..].eq_ignore_ascii_case(ending.as_bytes()))
}

fn name_of(before: &str, word: &str) -> Option<Name> {
    if PASSWORD_NAMES.items().iter().any(|name| ends_with(word, name)) {
        return Some(Name::Password);
    }
    if word.eq_ignore_ascii_case("bearer") || word == "Basic" {
        return Some(Name::Scheme);
    }
    let name = KEY_NAMES.items().iter().find(|name| ends_with(word, name))?;
    let owner = if name.len() == word.len() { before } else { &word[..word.len() - name.len()] };
    let owner = owner.strip_suffix([' ', '_', '-']).unwrap_or(owner);
    let is_variable = word.contains('_') && ends_with(word, "token") && !word.contains(char::is_lowercase);
    let is_secret =
        *name == "secret" || is_variable || list!("key-kind").items().iter().any(|kind| ends_with(owner, kind));
    Some(if is_secret { Name::SecretKey } else { Name::OtherKey })
}

fn closing_quote(opening: char) -> Option<char> {
    match opening {
        '“' => Some('”'),
        '‘' => Some('’'),
        _ => "\"'`".contains(opening).then_some(opening),
    }
}

/// The length of ` (staging)`.
fn remark(rest: &str) -> Option<usize> {
    let inside = rest.trim_start_matches(['*', '`']).strip_prefix(" (")?;
    let after = inside[short_run(inside, |byte| in_word(byte) || b" ,.".contains(&byte))..].strip_prefix(')')?;
    Some(rest.len() - after.len())
}

/// The length of ` for the replica`, if a value is given next.
fn purpose(rest: &str, is_being_set: bool) -> Option<usize> {
    let words = &rest[..short_run(rest, |byte| in_word(byte) || b" :`@".contains(&byte))];
    let (first, _) = words.strip_prefix(' ')?.split_once(' ')?;
    let signs = [" is ", " was ", ": "].into_iter().chain(is_being_set.then_some(" to "));
    let end = signs.filter_map(|sign| words.find(sign)).min()?;
    (list!("before-purpose").has(first) && words[..end].split(' ').count() <= 6).then_some(end)
}

/// Where the value starts after `is now`, `was changed to`, the `to` of `set … to`, a dash or the edge of a cell.
fn loose_link(lead: &str, rest: &str, is_being_set: bool) -> Option<usize> {
    let after_name = rest.trim_start_matches(DECORATION);
    let said = ["is ", "was ", "has been "].iter().find_map(|verb| after_name.strip_prefix(verb));
    let onwards = said.unwrap_or(after_name);
    let first = onwards[..onwards.floor_char_boundary(LOOK_BACK_BYTES)].split_once(' ')?.0;
    let onwards = &onwards[first.len() + 1..];
    let onwards = match first {
        "now" | "still" if said.is_some() => onwards,
        "to" if is_being_set => onwards,
        "-" | "–" | "—" => onwards,
        "|" if lead.contains('|') => onwards,
        _ => onwards.strip_prefix("to ").filter(|_| list!("setting").has(first))?,
    };
    Some(rest.len() - onwards.trim_start_matches(DECORATION).len())
}

/// And where the value starts.
fn link_in(word: &str, rest: &str) -> Option<(Link, usize)> {
    let after_name = rest.trim_start_matches(DECORATION);
    let after_any = |signs: &[&str]| signs.iter().find_map(|sign| after_name.strip_prefix(sign));
    let (link, onwards) = match (after_any(&["=>", ":=", "=", ":", "："]), after_any(&["is:", "is ", "was "])) {
        (Some(onwards), _) if rest.starts_with('=') => (Link::Assignment, onwards),
        (Some(onwards), _) => (Link::Label, onwards),
        (_, Some(onwards)) => (Link::Statement, onwards),
        _ if word.starts_with("--") && rest.starts_with(' ') => (Link::Statement, after_name),
        _ => (Link::Space, after_name),
    };
    let start = rest.len() - onwards.trim_start_matches(DECORATION).len();
    (start > 0).then_some((link, start))
}

/// The length of a password of several words: in quotes, or to the end of its clause if it is called a phrase.
fn phrase(onwards: &str, quote: Option<char>, is_called_one: bool) -> Option<usize> {
    let ends =
        |byte: u8| quote.map_or(b",;(\"'`|*".contains(&byte), |quote| char::from(byte) == quote || byte == b'\\');
    let text = &onwards[..short_run(onwards, |byte| (byte.is_ascii_graphic() || byte == b' ') && !ends(byte))];
    let text = if quote.is_some() { text } else { text.split(". ").next()?.trim_end_matches([' ', '.', ')']) };
    let is_whole =
        quote.map_or(is_called_one, |quote| onwards[text.len()..].trim_start_matches('\\').starts_with(quote));
    let words = || text.split(' ').map(|word| word.trim_matches(['.', ',', '!', '?', ':']));
    let is_prose = || words().any(|word| is_about_secrets(word) || list!("stop").has(word));
    let has_password = || words().any(|word| word.contains(char::is_alphabetic) && looks_like_password(word));
    let is_phrase = || words().count() >= 3 && !is_prose();
    (is_whole && (is_phrase() || quote.is_some() && text.contains(' ') && has_password())).then_some(text.len())
}

/// Unlike a path, it has a part that mixes capitals with a digit among its letters.
fn is_scrambled(value: &str) -> bool {
    let has_inner_digit =
        |part: &str| part.as_bytes().windows(2).any(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic());
    value.split('/').any(|part| part.contains(char::is_uppercase) && has_inner_digit(part))
}

/// `quokka.jam`, unlike `user.password` or `secrets.yaml`.
fn is_dotted_choice(value: &str) -> bool {
    value.contains('.')
        && value.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'.')
        && !value.split('.').all(is_word)
        && !PASSWORD_NAMES.items().iter().chain(KEY_NAMES.items()).any(|name| ends_with(value, name))
}

/// Whether it is a value, and neither the rest of a sentence nor the name of a variable that holds one.
fn is_own_choice(value: &str, name: Name, is_set_apart: bool) -> bool {
    let names = if name == Name::Password { PASSWORD_NAMES } else { KEY_NAMES };
    let is_variable = value.starts_with(char::is_lowercase)
        && value.contains(|c: char| c == '_' || c.is_uppercase())
        && names.items().iter().any(|name| ends_with(value, name));
    let is_prose = || value.split('-').count() <= 2 && value.split('-').all(is_word);
    value.bytes().all(in_word)
        && value.contains(char::is_alphabetic)
        && !(is_variable || is_about_secrets(value))
        && (is_set_apart || !is_prose())
}

fn is_about_secrets(word: &str) -> bool {
    [list!("secret-state"), list!("placeholder"), list!("light")].iter().any(|list| list.has(word))
}

/// Whether other sentences might use it too.
pub fn is_word(text: &str) -> bool {
    let has_hump = text.as_bytes().windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let most_pieces = if list!("word-ending").items().iter().any(|ending| ends_with(text, ending)) { 3 } else { 1 };
    text.bytes().all(|byte| byte.is_ascii_alphabetic())
        && !has_hump
        && tokens::count(&format!(" {}", text.to_lowercase())) <= most_pieces
}

/// Base64, and not a path, whose words would take fewer tokens.
fn is_encoded(value: &str) -> bool {
    let is_base64 = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
    is_base64 && value.len() >= 20 && tokens::count(value) * 2 >= value.len()
}

/// Letters that are too many, and too far from any word or identifier, to be anything but a secret.
fn is_made_up(value: &str) -> bool {
    if value.len() < 12 || !value.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return false;
    }
    let pieces = tokens::count(&format!(" {value}"));
    if value[1..].contains(char::is_uppercase) { pieces * 5 >= value.len() * 2 && !is_word(value) } else { pieces >= 4 }
}

/// A reference to a secret, or a gap left for one.
fn stands_in(value: &str) -> bool {
    let starts_with = |prefix: &str| value.get(..prefix.len()).is_some_and(|head| head.eq_ignore_ascii_case(prefix));
    value.is_empty()
        || value.starts_with(['$', '<', '{', '[', '%', '(', '*', '~', '/', '.'])
        || list!("placeholder-opening").items().iter().copied().any(starts_with)
        || list!("placeholder").items().iter().any(|word| value.eq_ignore_ascii_case(word))
        || (value.contains('_') && value.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_'))
}

fn looks_like_password(value: &str) -> bool {
    let is_date = value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') && value.contains('-');
    let inner = value.trim_end_matches(['!', '?']);
    !is_date && inner.bytes().any(|byte| byte.is_ascii_digit() || b"!@#$%^&*+".contains(&byte))
}

/// With `weakly_named`, as in `cache key 3f2a…`, a hash or a UUID is more likely than a credential.
fn looks_like_key(value: &str, weakly_named: bool) -> bool {
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let plain = value.bytes().all(|byte| in_word(byte) || b"+/=.".contains(&byte));
    let hexadecimal = value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let digit_then_letter = |pair: &[u8]| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic();
    let random = |piece: &str| piece.len() >= 12 && piece.as_bytes().windows(2).any(digit_then_letter);
    plain
        && value.len() >= 16
        && has(u8::is_ascii_alphabetic)
        && !(weakly_named && (hexadecimal || !has(u8::is_ascii_uppercase) || value.len() < 24))
        && (value.split(['_', '-', '.', '/']).any(random) || (hexadecimal && value.len() >= 32))
}
