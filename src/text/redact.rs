//! Keeping the secrets of a brief from a model, and out of the summary.

use std::borrow::Cow;
use std::ops::Range;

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
        Self::of_values(texts.flat_map(secrets::distinctive).chain(api_key).collect())
    }

    pub fn of_values(values: Vec<&str>) -> Self {
        let matcher = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&values).ok();
        Self { values: (!values.is_empty()).then(matcher).flatten(), masks: vec![MASK; values.len()] }
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = secrets::mask(text);
        let values = self.values.as_ref().filter(|values| values.is_match(&*text));
        values.map(|values| values.replace_all(&text, &self.masks).into()).unwrap_or(text)
    }

    /// Where the secrets stand, by their starts. They may overlap.
    pub fn places(&self, text: &str) -> Vec<Range<usize>> {
        let known = self.values.iter().flat_map(|values| values.find_iter(text)).map(|found| found.range());
        let mut places: Vec<_> = secrets::spans(text).chain(known).collect();
        places.sort_by_key(|place| place.start);
        places
    }

    pub fn finds_any(&self, text: &str) -> bool {
        matches!(self.mask(text), Cow::Owned(_))
    }
}

/// A part of a text, without whatever it has of the secrets at these [`Redactor::places`].
pub fn masked_part(text: &str, part: Range<usize>, places: &[Range<usize>]) -> String {
    let (mut masked, mut done) = (String::new(), part.start);
    for place in places.iter().take_while(|place| place.start < part.end) {
        if place.end > done {
            masked.extend([&text[done..place.start.max(done)], MASK]);
            done = place.end.min(part.end);
        }
    }
    masked + &text[done..part.end]
}
