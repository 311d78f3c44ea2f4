//! Keeping the secrets of a brief from a model, and out of the summary.

use std::borrow::Cow;

use aho_corasick::{AhoCorasick, MatchKind};

use super::secrets::{self, MASK};

/// A value that was named as a secret once is one wherever else it stands.
pub struct Redactor {
    values: Option<AhoCorasick>,
    /// One for each value.
    masks: Vec<&'static str>,
}

impl Redactor {
    pub fn new<'a>(texts: impl Iterator<Item = &'a str>, api_key: Option<&'a str>) -> Self {
        let values: Vec<&str> = texts.flat_map(secrets::distinctive).chain(api_key).collect();
        let matcher = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&values).ok();
        Self { values: (!values.is_empty()).then(matcher).flatten(), masks: vec![MASK; values.len()] }
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = secrets::mask(text);
        let values = self.values.as_ref().filter(|values| values.is_match(&*text));
        values.map(|values| values.replace_all(&text, &self.masks).into()).unwrap_or(text)
    }

    pub fn finds_any(&self, text: &str) -> bool {
        matches!(self.mask(text), Cow::Owned(_))
    }
}
