//! The words of a result, for comparing it with another's.

use rustc_hash::FxHashSet;
use similar::{Algorithm, DiffTag};

use crate::text::diff;
use crate::text::words::{self, Conflict, Language, Token, Vocabulary, list};

pub struct Wording {
    pub text: String,
    heading: String,
    /// In order, the heading's first.
    stems: Vec<Stem>,
    distinct: FxHashSet<String>,
}

struct Stem {
    text: String,
    /// It says what the text is about.
    is_term: bool,
    is_in_heading: bool,
}

/// What a text says in place of another's words.
pub struct Changes {
    pub places: usize,
    pub has_number: bool,
}

fn is_number(stem: &str) -> bool {
    stem.starts_with(|c: char| c.is_ascii_digit())
}

impl Wording {
    pub fn of(heading: &str, text: String) -> Self {
        // A bullet has its source's own words, so any one stemmer will do.
        let (language, mut stems) = (Language::default(), Vec::new());
        for (part, is_in_heading) in [(heading, true), (text.as_str(), false)] {
            words::scan_with_parts(part, |word| {
                let text = language.stem(word.text);
                stems.push(Stem { is_term: is_number(&text) || !language.is_stop(word.text), text, is_in_heading });
            });
        }
        let distinct = stems.iter().map(|stem| stem.text.clone()).collect();
        Self { text, heading: heading.to_owned(), stems, distinct }
    }

    /// In distinct words.
    pub fn len(&self) -> usize {
        self.distinct.len()
    }

    pub fn shared_with(&self, other: &Self) -> usize {
        self.distinct.intersection(&other.distinct).count()
    }

    fn terms(&self) -> FxHashSet<&str> {
        self.stems.iter().filter(|stem| stem.is_term && !stem.is_in_heading).map(|stem| stem.text.as_str()).collect()
    }

    /// How many of its terms the other has, and how many it has.
    pub fn terms_in(&self, other: &Self) -> (usize, usize) {
        let terms = self.terms();
        (terms.iter().filter(|&&term| other.distinct.contains(term)).count(), terms.len())
    }

    pub fn says_it_corrects(&self) -> bool {
        [&self.heading, &self.text].iter().any(|text| list!("cue-correction").occurs_in(text))
    }

    pub fn tells_of_a_change(&self) -> bool {
        list!("cue-change").occurs_in(&self.text)
    }

    /// Whether it only leaves words of the source out, and none that turns the sense.
    pub fn is_quoted_from(&self, source: &Self) -> bool {
        let mut theirs = source.stems.iter();
        self.stems.iter().all(|own| theirs.any(|stem| stem.text == own.text)) && !self.conflicts_with(source)
    }

    pub fn changes_from(&self, source: &Self) -> Changes {
        let [old, new] = [source, self].map(|one| Vec::from_iter(one.stems.iter().map(|stem| stem.text.as_bytes())));
        let steps = diff::steps(Algorithm::Myers, &old, &new, None);
        let added = steps.iter().filter(|step| step.tag() != DiffTag::Equal).map(|step| &self.stems[step.new_range()]);
        let is_new_number = |stem: &Stem| is_number(&stem.text) && !source.distinct.contains(&stem.text);
        Changes {
            places: added.filter(|stems| stems.iter().any(|stem| stem.is_term)).count(),
            has_number: self.stems.iter().any(is_new_number),
        }
    }

    /// Whether the other gives a number in place of one of its own, or tells of a change to a new one.
    pub fn has_another_number_in(&self, other: &Self) -> bool {
        let (own, theirs) = (self.terms(), other.terms());
        let (lost_numbers, lost_words): (Vec<&str>, Vec<&str>) =
            own.difference(&theirs).partition(|term| is_number(term));
        let has_new = theirs.difference(&own).any(|term| is_number(term));
        has_new
            && own.iter().any(|term| is_number(term))
            && (other.tells_of_a_change() || lost_numbers.len() == 1 && lost_words.is_empty())
    }

    pub fn is_denied_by(&self, other: &Self) -> bool {
        other.conflict_with(self).is_some_and(|conflict| conflict != Conflict::Opposite)
    }

    pub fn conflicts_with(&self, source: &Self) -> bool {
        self.conflict_with(source).is_some()
    }

    /// With the sentence of the other that is most like it.
    fn conflict_with(&self, other: &Self) -> Option<Conflict> {
        let mut vocabulary = Vocabulary::new(Language::default(), None);
        let own = words::tokens(&self.text, &mut vocabulary);
        let terms: FxHashSet<_> = words::terms(&own).collect();
        let sentences = words::sentences(&other.text).map(|sentence| words::tokens(sentence, &mut vocabulary));
        let likeness = |tokens: &Vec<Token>| words::terms(tokens).filter(|term| terms.contains(term)).count();
        let nearest = sentences.max_by_key(likeness)?;
        words::conflict(&own, &[&nearest], &[&nearest])
    }
}
