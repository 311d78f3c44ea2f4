//! What a fact is worth: as a lesson, for the names it explains, and for what else it says that is new.

use rustc_hash::FxHashSet;

use super::cues::Cues;
use super::facts::{Fact, Facts, Origin};
use super::label::Filing;
use super::terms::{TermKind, Usage};
use crate::text::words::{Term, sentences};

// Worth is counted in words: one that occurs nowhere else in the text is worth 1.
const LESSON: f32 = 50.0;
/// For a name that is sure to be needed again.
const NAME: f32 = 50.0;
/// What is left of a word's worth each time it is said.
const FADE: f32 = 0.7;

/// The part of a fact's worth that no choice changes.
#[derive(Clone, Copy, Default)]
struct Prior {
    /// 1 for one lesson.
    lesson: f32,
    /// 1 for an ordinary statement.
    substance: f32,
    /// Scales the whole.
    trust: f32,
}

pub struct Worth<'a> {
    facts: &'a Facts,
    priors: Vec<Prior>,
    /// What each term would add if it were said (again).
    unsaid: Vec<f32>,
    said_pairs: FxHashSet<(Term, Term)>,
}

impl<'a> Worth<'a> {
    pub fn new(facts: &'a Facts, rarities: &[f32]) -> Self {
        let entries =
            facts.all.iter().filter(|fact| fact.origin != Origin::Kept).map(|fact| fact.entry).max().unwrap_or(0);
        let technical = facts.all.iter().filter(|fact| fact.shape.names > 0 || fact.role > Filing::Plain).count();
        let text = Text {
            technical: (5.0 * technical as f32 / facts.all.len().max(1) as f32).min(1.0),
            has_given: facts.all.iter().any(|fact| fact.origin == Origin::Given),
        };
        let mut worth = Self {
            facts,
            priors: facts.all.iter().map(|fact| text.prior(facts, fact)).collect(),
            unsaid: facts
                .census
                .usage
                .iter()
                .zip(rarities)
                .map(|(usage, &rarity)| weight(usage, rarity, entries))
                .collect(),
            said_pairs: FxHashSet::default(),
        };
        // A name in a bare list is not explained by it.
        for fact in facts.all.iter().filter(|fact| fact.origin == Origin::Kept && fact.shape.words >= 6) {
            worth.say(facts.terms(fact));
        }
        worth
    }

    pub fn of(&self, index: usize) -> f32 {
        let (prior, terms) = (self.priors[index], self.facts.terms(&self.facts.all[index]));
        let (mut names, mut words) = (0.0, 0.0);
        for &term in terms {
            let is_name = self.facts.census.usage[term as usize].kind == TermKind::Name;
            *(if is_name { &mut names } else { &mut words }) += self.unsaid[term as usize];
        }
        // A heap of names explains none of them.
        let shape = &self.facts.all[index].shape;
        names *= (f32::from(shape.prose_words) / f32::from(3 * shape.names).max(1.0)).min(1.0);
        let mut lesson = prior.lesson * LESSON;
        if lesson > 0.0 && terms.len() > 1 && !self.said_pairs.is_empty() {
            let said = terms.windows(2).filter(|pair| self.said_pairs.contains(&(pair[0], pair[1]))).count();
            lesson *= 1.0 - 0.9 * (said as f32 / (terms.len() - 1) as f32).powi(2);
        }
        prior.trust * (lesson + names * prior.substance.clamp(0.7, 1.0) + words * prior.substance)
    }

    /// Whether a later pass should rank it as a lesson, when its label is gone.
    pub fn is_lasting(&self, index: usize) -> bool {
        let fact = &self.facts.all[index];
        fact.is_lesson() && (self.priors[index].lesson >= 0.5 || fact.origin != Origin::Passage)
    }

    pub fn say(&mut self, terms: &[Term]) {
        self.said_pairs.extend(terms.windows(2).map(|pair| (pair[0], pair[1])));
        for &term in terms {
            let is_name = self.facts.census.usage[term as usize].kind == TermKind::Name;
            let unsaid = &mut self.unsaid[term as usize];
            *unsaid = if is_name { unsaid.min(1.0) } else { *unsaid } * FADE;
        }
    }
}

/// A name that many entries use, and lately, is likely to be needed again.
fn weight(usage: &Usage, rarity: f32, entries: u32) -> f32 {
    match usage.kind {
        TermKind::Word | TermKind::Number => rarity,
        TermKind::Pair => 0.4 * rarity,
        TermKind::Proper => 1.5 * rarity,
        TermKind::Name => {
            let mentions = usage.entries as f32 + 0.25 * (usage.sentences - usage.entries).min(4) as f32 - 1.0;
            let recency = (usage.last_entry as f32 / entries.max(1) as f32).min(1.0);
            NAME * (0.25 + 0.75 * mentions / (mentions + 2.0)) * (0.5 + recency)
        }
    }
}

/// What kind of text the facts come from.
struct Text {
    /// From 0, for prose about people, where "always" and "can't" are seldom rules, to 1.
    technical: f32,
    has_given: bool,
}

impl Text {
    fn prior(&self, facts: &Facts, fact: &Fact) -> Prior {
        let text = facts.text(fact);
        let is_question = text.trim_end_matches(['"', ')']).ends_with(['?', '？']);
        let is_users = facts.subjects[fact.subject as usize].text.eq_ignore_ascii_case("user");
        let substance = self.substance(fact) * if is_question { 0.2 } else { 1.0 } * if is_users { 1.5 } else { 1.0 };
        let worded = if is_question { 0.0 } else { 0.7 * wording(fact) };
        let filed = match (fact.role, fact.is_lead) {
            (Filing::Lesson, true) if fact.is_inferred && !fact.shape.is_statement() => 0.45,
            (Filing::Lesson, true) if fact.is_inferred => 0.85,
            (Filing::Lesson, true) if fact.origin == Origin::Passage => 1.0,
            (Filing::Lesson, true) => lessons_in(text),
            (Filing::Advice, true) if !fact.is_title => 0.3,
            (Filing::Lesson | Filing::Advice, _) => 0.05,
            _ => 0.0,
        };
        let worded = worded * if is_users { 1.0 } else { 0.15 + 0.85 * self.technical } * substance.min(1.0);
        let repeated = if is_chatter(fact) {
            0.0
        } else {
            0.12 * f32::from(fact.repeats.min(4)) * substance.min(1.0) * self.technical
        };
        let filed = filed * if is_chatter(fact) || fact.shape.opening.any(Cues::WORK) { 0.8 } else { 1.0 };
        // Very short lessons would otherwise always win, by the byte.
        let size = (f32::from(fact.shape.terms + fact.shape.names) / 7.0).min(1.0);
        let lesson = (filed.max(worded) + 0.25 * filed.min(worded) + repeated) * size;
        let trust = match fact.origin {
            Origin::Passage if self.has_given => 0.3,
            Origin::Earlier => 1.05,
            Origin::Given => 1.2,
            _ => 1.0,
        };
        Prior { lesson, substance, trust: trust * if fact.is_fragment { 0.4 } else { 1.0 } }
    }

    fn substance(&self, fact: &Fact) -> f32 {
        let (shape, personal) = (&fact.shape, 1.0 - self.technical);
        let has = |cues| shape.cues.any(cues);
        let is_concrete = personal > 0.5 && (shape.propers + shape.numbers > 0 || has(Cues::LIFE));
        let is_event = has(Cues::TIME) || (has(Cues::LIFE) && has(Cues::SPEAKER));
        let factors = [
            (fact.role == Filing::Aside, 0.5),
            (is_chatter(fact) && !(is_event && personal > 0.5), 0.25),
            (shape.path_parts * 4 > shape.words, 0.4),
            (shape.opening.any(Cues::WORK), 1.0 - 0.3 * self.technical),
            (
                shape.pleasantries > 0 && !is_event,
                (1.0 - 2.0 * f32::from(shape.pleasantries) / f32::from(shape.words.max(4))).max(0.2),
            ),
            (has(Cues::LISTENER) && !has(Cues::SPEAKER), 1.0 - 0.55 * personal),
            (has(Cues::SPEAKER), 1.0 + 0.3 * personal),
            (has(Cues::LIFE) || shape.past_tense, 1.0 + 0.4 * personal),
            (has(Cues::TIME), 1.0 + 0.6 * personal),
            (shape.propers > 0 && shape.pleasantries == 0, 1.0 + 0.3 * personal),
            (shape.numbers > 0 || has(Cues::QUANTITY), 1.0 + 0.3 * personal),
            (fact.is_answer, 1.2),
            (shape.words < 6 && !is_concrete, 0.7),
            (shape.terms < 3 && !is_concrete, 0.5),
        ];
        factors.iter().filter(|factor| factor.0).map(|factor| factor.1).product()
    }
}

/// How much a sentence reads like a lesson, whatever it was filed under.
fn wording(fact: &Fact) -> f32 {
    let weights =
        [(Cues::RULE, 0.3), (Cues::CAUSE, 0.15), (Cues::TRAP, 0.15), (Cues::DECISION, 0.15), (Cues::CORRECTION, 0.35)];
    let sum: f32 = weights.iter().filter(|weight| fact.shape.cues.any(weight.0)).map(|weight| weight.1).sum();
    let is_general = fact.shape.opening.any(Cues::ORDER) || fact.shape.cues.any(Cues::GENERAL);
    let sum = sum + if is_general { 0.12 } else { 0.0 };
    sum.min(0.65) * if fact.shape.opening.any(Cues::WORK) || fact.leans_on.is_some() { 0.5 } else { 1.0 }
}

/// A stored bullet may hold a lesson and its action.
fn lessons_in(bullet: &str) -> f32 {
    if sentences(bullet).nth(1).is_some() { 1.7 } else { 1.0 }
}

fn is_chatter(fact: &Fact) -> bool {
    let shape = &fact.shape;
    let reports = shape.status_words + u16::from(shape.numbers > 0 && shape.status_words > 0) >= 2
        && shape.status_words * 8 >= shape.words;
    (fact.role == Filing::Status || reports) && !shape.cues.any(Cues::RULE | Cues::CAUSE | Cues::CORRECTION)
}
