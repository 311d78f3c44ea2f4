//! The words of a result, for comparing it with another's.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag};
use xxhash_rust::xxh3::xxh3_64;

use crate::text::diff;
use crate::text::words::{self, Conflict, Language, Token, Vocabulary, list};

pub struct Wording {
    pub text: String,
    heading: String,
    /// In order, the heading's first. Each with whether it says what the text is about.
    stems: Vec<(Stem, bool)>,
    /// Sorted, each once.
    distinct: Vec<Stem>,
    /// Those of `distinct` that are such terms, and stand outside its heading.
    terms: Vec<Stem>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stem {
    hash: u64,
    is_number: bool,
}

/// Makes wordings. It stems each spelling once, since results share most of their words.
#[derive(Default)]
pub struct Reader {
    /// Each with whether it is a term.
    known: RefCell<FxHashMap<u64, (Stem, bool)>>,
}

/// What a text says in place of another's words.
pub struct Changes {
    pub places: usize,
    pub has_number: bool,
}

impl Reader {
    pub fn wording(&self, heading: &str, text: String) -> Wording {
        // A bullet has its source's own words, so any one stemmer will do.
        let (language, mut known) = (Language::default(), self.known.borrow_mut());
        let (mut stems, mut terms) = (Vec::new(), Vec::new());
        for (part, is_in_heading) in [(heading, true), (text.as_str(), false)] {
            words::scan_with_parts(part, |word| {
                let (stem, is_term) = *known.entry(word.spelling()).or_insert_with(|| {
                    let text = language.stem(word.text);
                    let is_number = text.starts_with(|c: char| c.is_ascii_digit());
                    let hash = xxh3_64(text.as_bytes());
                    (Stem { hash, is_number }, is_number || !language.is_stop(word.text))
                });
                stems.push((stem, is_term));
                terms.extend((is_term && !is_in_heading).then_some(stem));
            });
        }
        let distinct = as_set(stems.iter().map(|&(stem, _)| stem).collect());
        Wording { text, heading: heading.to_owned(), stems, distinct, terms: as_set(terms) }
    }
}

fn as_set(mut stems: Vec<Stem>) -> Vec<Stem> {
    stems.sort_unstable();
    stems.dedup();
    stems
}

fn without<'a>(stems: &'a [Stem], set: &'a [Stem]) -> impl Iterator<Item = &'a Stem> {
    stems.iter().filter(|stem| set.binary_search(stem).is_err())
}

impl Wording {
    /// In distinct words.
    pub fn len(&self) -> usize {
        self.distinct.len()
    }

    pub fn shared_with(&self, other: &Self) -> usize {
        self.len() - without(&self.distinct, &other.distinct).count()
    }

    /// How many of its terms the other has, and how many it has.
    pub fn terms_in(&self, other: &Self) -> (usize, usize) {
        (self.terms.len() - without(&self.terms, &other.distinct).count(), self.terms.len())
    }

    pub fn has_the_numbers_of(&self, other: &Self) -> bool {
        !without(&other.distinct, &self.distinct).any(|stem| stem.is_number)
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
        self.stems.iter().all(|own| theirs.any(|stem| stem.0 == own.0)) && !self.conflicts_with(source)
    }

    pub fn changes_from(&self, source: &Self) -> Changes {
        let hashes =
            [source, self].map(|one| Vec::from_iter(one.stems.iter().map(|(stem, _)| stem.hash.to_le_bytes())));
        let [old, new] = hashes.each_ref().map(|hashes| Vec::from_iter(hashes.iter().map(|hash| hash.as_slice())));
        let steps = diff::steps(Algorithm::Myers, &old, &new, None);
        let added = steps.iter().filter(|step| step.tag() != DiffTag::Equal).map(|step| &self.stems[step.new_range()]);
        Changes {
            places: added.filter(|stems| stems.iter().any(|&(_, is_term)| is_term)).count(),
            has_number: without(&self.distinct, &source.distinct).any(|stem| stem.is_number),
        }
    }

    /// Whether the other gives a number in place of one of its own, or tells of a change to a new one.
    pub fn has_another_number_in(&self, other: &Self) -> bool {
        let (lost_numbers, lost_words): (Vec<Stem>, Vec<Stem>) =
            without(&self.terms, &other.terms).partition(|term| term.is_number);
        without(&other.terms, &self.terms).any(|term| term.is_number)
            && self.terms.iter().any(|term| term.is_number)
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
