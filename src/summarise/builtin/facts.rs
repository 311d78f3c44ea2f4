//! The sentences that compete for a place, and the subjects that they stand under.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::label::Label;
use super::terms::{Census, Evidence, SentenceShape};
use super::title;
use crate::text::date::Date;
use crate::text::markdown::Shape;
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

/// Where a sentence stood.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub shape: Shape,
    /// Of its block, in its file.
    pub start: usize,
    pub nesting: u8,
    /// How many sentences of its block come before it, and how many blocks under the same heading or label.
    pub sentence: u16,
    pub block: u16,
    pub is_last: bool,
    pub is_bold: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Fact {
    pub text: Range<usize>,
    /// The host's tag that says where it applies, with a space before it.
    pub scope: Range<usize>,
    pub terms: Range<usize>,
    pub shape: SentenceShape,
    pub place: Place,
    pub origin: Origin,
    /// Facts of one entry share it, and a later entry's is higher.
    pub entry: u32,
    /// The nearest subject that is shown with it, and the nearest of any kind, as indexes into `Facts::subjects`.
    pub subject: u32,
    pub filed_under: u32,
    /// How likely a later agent is to need it.
    pub chance: f32,
    /// It was stored as a lasting fact, or a model wrote it.
    pub is_lasting: bool,
    /// Its words are those of the subject of what follows it.
    pub is_title: bool,
    /// The fact that it makes no sense without.
    pub leans_on: Option<u32>,
    /// A later fact that may overrule it, without which it is not kept.
    pub sequel: Option<u32>,
    /// It is too short, or asks a question, and so is kept only for one that leans on it.
    pub is_slight: bool,
    /// It says nothing alone, or is repeated or overruled elsewhere.
    pub is_dropped: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Showing {
    /// A date, which is the root of its subjects.
    #[default]
    Date,
    /// In brackets, above its facts.
    Above,
    /// A label at the start of a line, which its sentences then share.
    Before,
    /// A label such as `Learnings`, without which its facts read as well.
    Hidden,
}

/// A date, a title, a heading, a label or the words that lead in to a list.
#[derive(Clone, Default)]
pub struct Subject {
    pub text: Range<usize>,
    pub terms: Range<usize>,
    pub showing: Showing,
    pub label: Label,
    pub evidence: Evidence,
    pub date: Option<Date>,
    /// The nearest subject above that is shown, and the nearest of any kind. A date is its own.
    pub parent: u32,
    pub filed_under: u32,
    /// The fact that has the same words.
    pub stated_by: Option<u32>,
    /// It, or one above it, says that what follows was rejected, proposed or is still to do.
    pub is_aside: bool,
    /// It, or one above it, says what its facts are about.
    pub has_topic: bool,
}

pub struct Facts {
    pub all: Vec<Fact>,
    /// What the words of each fact say for it.
    pub evidence: Vec<Evidence>,
    pub subjects: Vec<Subject>,
    pub census: Census,
    text: String,
    terms: Vec<Term>,
    dates: FxHashMap<Option<Date>, u32>,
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
            evidence: Vec::with_capacity(bytes / SHORT_FACT_BYTES),
            subjects: Vec::with_capacity(bytes / SHORT_FACT_BYTES),
            census: Census::new(language),
            text: String::with_capacity(bytes),
            terms: Vec::with_capacity(bytes / SHORT_TERM_BYTES),
            dates: FxHashMap::default(),
            tokens: FxHashMap::default(),
        }
    }

    /// Adds the facts of later entries, which were read apart.
    pub fn append(&mut self, later: Self) {
        let (text_start, terms_start, first_fact) = (self.text.len(), self.terms.len(), self.all.len() as u32);
        let moved = |range: Range<usize>, by: usize| range.start + by..range.end + by;
        let own_terms = self.census.absorb(&later.census);
        self.text.push_str(&later.text);
        self.terms.extend(later.terms.into_iter().map(|term| own_terms[term as usize]));
        self.evidence.extend(later.evidence);
        let mut own_subjects = Vec::with_capacity(later.subjects.len());
        for subject in later.subjects {
            if subject.showing == Showing::Date {
                own_subjects.push(self.date(subject.date));
                continue;
            }
            own_subjects.push(self.subjects.len() as u32);
            self.subjects.push(Subject {
                text: moved(subject.text, text_start),
                terms: moved(subject.terms, terms_start),
                parent: own_subjects[subject.parent as usize],
                filed_under: own_subjects[subject.filed_under as usize],
                stated_by: subject.stated_by.map(|fact| first_fact + fact),
                ..subject
            });
        }
        self.all.extend(later.all.into_iter().map(|fact| Fact {
            text: moved(fact.text, text_start),
            scope: moved(fact.scope, text_start),
            terms: moved(fact.terms, terms_start),
            subject: own_subjects[fact.subject as usize],
            filed_under: own_subjects[fact.filed_under as usize],
            leans_on: fact.leans_on.map(|fact| first_fact + fact),
            ..fact
        }));
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    pub fn text(&self, range: &Range<usize>) -> &str {
        &self.text[range.clone()]
    }

    pub fn terms(&self, range: &Range<usize>) -> &[Term] {
        &self.terms[range.clone()]
    }

    pub fn subject(&self, index: u32) -> &Subject {
        &self.subjects[index as usize]
    }

    /// The subjects that are shown with a fact, nearest first, and last its date.
    pub fn path(&self, fact: &Fact) -> impl Iterator<Item = u32> + Clone {
        let above = |&index: &u32| Some(self.subject(index).parent).filter(|&parent| parent != index);
        std::iter::successors(Some(fact.subject), above)
    }

    /// Whether it is the first sentence after a label such as `Lesson` or `Decision`.
    pub fn is_filed_as_lesson(&self, fact: &Fact) -> bool {
        let label = self.subject(fact.filed_under).label;
        label.is_generic()
            && label.intersects(Label::LESSON | Label::DECISION)
            && !label.is_aside()
            && fact.place.sentence == 0
            && !matches!(fact.place.shape, Shape::Heading(_))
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

    pub fn store(&mut self, text: &str) -> Range<usize> {
        self.text.push_str(text);
        self.text.len() - text.len()..self.text.len()
    }

    /// Adds the fact with this text, under the subject that it is filed under.
    pub fn add(&mut self, text: &str, fact: Fact) -> &mut Fact {
        let (first, read) = (self.terms.len(), &text[..text.floor_char_boundary(4 * LONGEST_BYTES)]);
        let (shape, evidence) = self.census.scan(read, fact.entry, &mut self.terms);
        let (text, terms, subject) = (self.store(text), first..self.terms.len(), self.shown(fact.filed_under));
        self.evidence.push(evidence);
        self.all.push(Fact { text, terms, shape, subject, ..fact });
        let last = self.all.len() - 1;
        &mut self.all[last]
    }

    fn shown(&self, index: u32) -> u32 {
        if self.subject(index).showing == Showing::Hidden { self.subject(index).parent } else { index }
    }

    /// The subject that a fact's line stands under.
    pub fn line_subject(&self, fact: &Fact) -> u32 {
        let nearest = self.subject(fact.subject);
        if nearest.showing == Showing::Before { nearest.parent } else { fact.subject }
    }

    pub fn date(&mut self, date: Option<Date>) -> u32 {
        *self.dates.entry(date).or_insert_with(|| {
            let own = self.subjects.len() as u32;
            self.subjects.push(Subject { date, parent: own, filed_under: own, ..Subject::default() });
            own
        })
    }

    pub fn add_subject(&mut self, text: &str, label: Label, showing: Showing, filed_under: u32) -> u32 {
        let (first, above) = (self.terms.len(), self.subject(filed_under));
        let (date, is_aside) = (above.date, above.is_aside || label.is_aside());
        let has_topic = above.has_topic || (label.contains(Label::TOPIC) && title::is_telling(text));
        let evidence = self.census.scan_subject(&text[..text.floor_char_boundary(LONGEST_BYTES)], &mut self.terms);
        let (text, terms, parent) = (self.store(text), first..self.terms.len(), self.shown(filed_under));
        let own = Subject { text, terms, showing, label, evidence, date, is_aside, has_topic, ..Subject::default() };
        self.subjects.push(Subject { parent, filed_under, ..own });
        self.subjects.len() as u32 - 1
    }

    /// The same subjects under another date.
    pub fn redated(&mut self, index: u32, date: Option<Date>) -> u32 {
        let subject = self.subject(index).clone();
        if subject.date == date {
            return index;
        }
        if subject.showing == Showing::Date {
            return self.date(date);
        }
        let filed_under = self.redated(subject.filed_under, date);
        self.subjects.push(Subject { date, filed_under, parent: self.shown(filed_under), ..subject });
        self.subjects.len() as u32 - 1
    }
}
