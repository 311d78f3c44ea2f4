//! The sentences that compete for a place, each with what it needs in order to stand alone.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::label::Filing;
use super::terms::{Census, SentenceShape};
use crate::text::date::Date;
use crate::text::words::{self, Conflict, Language, Term, Token};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// A bullet of the summary so far.
    Earlier,
    #[default]
    Passage,
    /// A bullet that a model has just written.
    Given,
    /// Text that stays in the file, and so is never chosen.
    Kept,
}

#[derive(Clone, Debug, Default)]
pub struct Fact {
    pub text: Range<usize>,
    pub terms: Range<usize>,
    pub shape: SentenceShape,
    pub origin: Origin,
    pub date: Option<Date>,
    /// Facts of one entry share it, and a later entry's is higher.
    pub entry: u32,
    /// An index into `Facts::subjects`; 0 for none.
    pub subject: u32,
    pub role: Filing,
    /// The first sentence under its label.
    pub is_lead: bool,
    /// It has its role from a heading, not from a label of its own or of its list.
    pub is_inferred: bool,
    pub is_title: bool,
    /// Said in reply to a question.
    pub is_answer: bool,
    /// The fact that it makes no sense without.
    pub leans_on: Option<u32>,
    /// It leans on something that cannot be kept with it, or is cut short.
    pub is_fragment: bool,
    /// For an action, the lesson that it goes with.
    pub lesson: Option<u32>,
    /// A later fact that may overrule it, without which it is not kept.
    pub sequel: Option<u32>,
    /// How many other entries say the same.
    pub repeats: u16,
    /// Repeated or overruled elsewhere.
    pub is_dropped: bool,
}

impl Fact {
    pub fn is_lesson(&self) -> bool {
        self.role == Filing::Lesson && self.is_lead
    }
}

#[derive(Default)]
pub struct Subject {
    pub text: String,
    pub terms: Vec<Term>,
}

pub struct Facts {
    pub all: Vec<Fact>,
    pub subjects: Vec<Subject>,
    pub census: Census,
    text: String,
    terms: Vec<Term>,
    subject_ids: FxHashMap<String, u32>,
    tokens: FxHashMap<usize, Vec<Token>>,
}

/// No more of a sentence is read.
pub const LONGEST_BYTES: usize = 1200;
/// Comparing is not linear in length, so a longer fact is taken to conflict in the way that drops neither side.
const MOST_COMPARED_TOKENS: usize = 80;
const SHORT_FACT_BYTES: usize = 64;
const SHORT_TERM_BYTES: usize = 8;

impl Facts {
    /// `bytes` is how much will be read. Room that is never used costs nothing, but growing copies and leaves holes.
    pub fn new(language: Language, bytes: usize) -> Self {
        Self {
            all: Vec::with_capacity(bytes / SHORT_FACT_BYTES),
            subjects: vec![Subject::default()],
            census: Census::new(language),
            text: String::with_capacity(bytes),
            terms: Vec::with_capacity(bytes / SHORT_TERM_BYTES),
            subject_ids: FxHashMap::from_iter([(String::new(), 0)]),
            tokens: FxHashMap::default(),
        }
    }

    pub fn text(&self, fact: &Fact) -> &str {
        &self.text[fact.text.clone()]
    }

    pub fn terms(&self, fact: &Fact) -> &[Term] {
        &self.terms[fact.terms.clone()]
    }

    /// How the facts at these indexes conflict, if they do. Few facts come to this, so it reads their clauses itself.
    pub fn conflict(&mut self, pair: [usize; 2]) -> Option<Conflict> {
        for index in pair {
            let text = &self.text[self.all[index].text.clone()];
            self.tokens.entry(index).or_insert_with(|| words::tokens(text, &mut self.census.vocabulary));
        }
        let [one, other] = pair.map(|index| self.tokens[&index].as_slice());
        let is_too_long = one.len().max(other.len()) > MOST_COMPARED_TOKENS;
        if is_too_long { Some(Conflict::Opposite) } else { words::conflict(one, &[other], &[other]) }
    }

    /// Gives a fact its text, terms and shape. It is not yet one of `all`.
    pub fn scan(&mut self, parts: &[&str], fact: Fact) -> Fact {
        let (text, terms) = (self.text.len(), self.terms.len());
        self.text.extend(parts.iter().copied());
        let read = &self.text[text..self.text.floor_char_boundary(text + 4 * LONGEST_BYTES)];
        let shape = self.census.scan(read, fact.entry, &mut self.terms);
        Fact { text: text..self.text.len(), terms: terms..self.terms.len(), shape, ..fact }
    }

    pub fn subject(&mut self, text: &str, entry: u32) -> u32 {
        if let Some(&id) = self.subject_ids.get(text) {
            return id;
        }
        let mut terms = Vec::new();
        self.census.scan(&text[..text.floor_char_boundary(LONGEST_BYTES)], entry, &mut terms);
        let id = self.subjects.len() as u32;
        self.subjects.push(Subject { text: text.to_owned(), terms });
        self.subject_ids.insert(text.to_owned(), id);
        id
    }
}
