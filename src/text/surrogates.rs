//! JavaScript writes `\ud83d` into JSON for a string that it cut inside an emoji. Rust's parsers refuse that.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// A code point that is never a character. It stands in for the `\u` of half a surrogate pair.
const STAND_IN: &str = "\u{fdd0}";

/// JSON that any parser reads, and in which all else means what it did.
pub fn hide_halves(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u([dD][89a-fA-F])").expect("it is a constant")
    });
    if json.contains(STAND_IN) || !ESCAPE.captures_iter(json).any(|found| found.get(1).is_some()) {
        return json.into();
    }
    ESCAPE.replace_all(json, |found: &Captures| match found.get(1) {
        Some(half) => [STAND_IN, half.as_str()].concat(),
        None => found[0].to_owned(),
    })
}

/// Lets a parser edit the text, and leaves the halves as they were written.
pub fn with_halves_hidden(json: &str, edit: impl FnOnce(&str) -> Option<String>) -> Option<String> {
    match hide_halves(json) {
        Cow::Borrowed(json) => edit(json),
        Cow::Owned(hidden) => Some(edit(&hidden)?.replace(STAND_IN, r"\u")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_escapes_can_be_read_and_come_back_as_they_were() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces = [r"\ud83d", r"\uDE00", r"\ud55c", r"\\", "ud83d", r#"\""#, "é"];
        for _ in 0..500 {
            let json = format!("\"{}\"", String::from_iter((0..6).flat_map(|_| random.choice(pieces))));
            let read: String = serde_json::from_str(&hide_halves(&json)).unwrap();
            assert!(serde_json::from_str::<String>(&json).ok().is_none_or(|whole| whole == read), "{json}");
            assert_eq!(with_halves_hidden(&json, |hidden| Some(hidden.to_owned())), Some(json));
        }
    }
}
