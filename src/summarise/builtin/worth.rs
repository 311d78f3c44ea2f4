//! What a fact is worth: as a lesson, for the names it explains, and for what else it says that is new.

use rustc_hash::FxHashSet;

use super::cues::Cues;
use super::facts::{Fact, Facts, Origin};
use super::label::Filing;
use super::terms::{TermKind, Usage};
use crate::text::words::{Term, sentences};

macro_rules! weights {
    ($($name:ident = $value:literal,)*) => { $(const $name: f32 = $value;)* };
}

weights! {
    // Worth is counted in words: one that occurs nowhere else in the text is worth 1. A name is worth `NAME` if it is
    // sure to be needed again, and `FADE` of a word's worth is left each time it is said.
    LESSON = 50.0, NAME = 50.0, FADE = 0.7, PAIR = 0.4, PROPER = 1.5, LESSON_SAID = 0.9, LEAST_NAME_SUBSTANCE = 0.7,
    SAME_ENTRY = 0.25, NAME_ONCE = 0.25, NAME_OFTEN = 0.75, HALF_OFTEN = 2.0, NAME_OLD = 0.5,
    // How much of a lesson a fact is, by its label.
    INFERRED_PHRASE = 0.45, INFERRED = 0.85, ADVICE = 0.3, FOLLOWING = 0.05, WITH_ACTION = 1.7, FILED_WORK = 0.8,
    LASTING = 0.5,
    // The same by its wording, and by being repeated.
    RULE = 0.3, CAUSE = 0.15, TRAP = 0.15, DECISION = 0.15, CORRECTION = 0.35, GENERAL = 0.12, MOST_WORDED = 0.65,
    WORK_OR_LEANING = 0.5, WORDED = 0.7, WORDED_ANYWHERE = 0.15, WORDED_TECHNICAL = 0.85, REPEATED = 0.12,
    FILED_AND_WORDED = 0.25, FULL_LESSON_TERMS = 7.0,
    // Factors of trust.
    BESIDE_A_MODEL = 0.3, EARLIER = 1.05, GIVEN = 1.2, FRAGMENT = 0.4,
    // Factors of substance.
    QUESTION = 0.2, FROM_THE_USER = 1.5, ASIDE = 0.5, CHATTER = 0.25, PATHS = 0.4, ANSWER = 1.2, FEW_WORDS = 0.7,
    FEW_TERMS = 0.5, WORK_DONE = 0.3, PLEASANTRY = 2.0, ALL_PLEASANTRY = 0.2,
    // What substance gains or loses in prose about people, which a text is not if one fact in `TECHNICAL` is technical.
    OF_THE_LISTENER = 0.55, OF_THE_SPEAKER = 0.3, LIFE = 0.4, TIME = 0.6, PROPER_NAMES = 0.3, QUANTITY = 0.3,
    TECHNICAL = 5.0,
}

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
            technical: (TECHNICAL * technical as f32 / facts.all.len().max(1) as f32).min(1.0),
            has_given: facts.all.iter().any(|fact| fact.origin == Origin::Given),
        };
        let priors = facts.all.iter().map(|fact| text.prior(facts, fact)).collect();
        let unsaid = facts.census.usage.iter().zip(rarities).map(|(usage, &rarity)| weight(usage, rarity, entries));
        let mut worth = Self { facts, priors, unsaid: unsaid.collect(), said_pairs: FxHashSet::default() };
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
            lesson *= 1.0 - LESSON_SAID * (said as f32 / (terms.len() - 1) as f32).powi(2);
        }
        prior.trust * (lesson + names * prior.substance.clamp(LEAST_NAME_SUBSTANCE, 1.0) + words * prior.substance)
    }

    /// Whether a later pass should rank it as a lesson, when its label is gone.
    pub fn is_lasting(&self, index: usize) -> bool {
        let fact = &self.facts.all[index];
        fact.is_lesson() && (self.priors[index].lesson >= LASTING || fact.origin != Origin::Passage)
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
        TermKind::Pair => PAIR * rarity,
        TermKind::Proper => PROPER * rarity,
        TermKind::Name => {
            let mentions = usage.entries as f32 + SAME_ENTRY * (usage.sentences - usage.entries).min(4) as f32 - 1.0;
            let recency = (usage.last_entry as f32 / entries.max(1) as f32).min(1.0);
            NAME * (NAME_ONCE + NAME_OFTEN * mentions / (mentions + HALF_OFTEN)) * (NAME_OLD + recency)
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
        let substance = self.substance(fact)
            * if is_question { QUESTION } else { 1.0 }
            * if is_users { FROM_THE_USER } else { 1.0 };
        let worded = if is_question { 0.0 } else { WORDED * wording(fact) };
        let filed = match (fact.role, fact.is_lead) {
            (Filing::Lesson, true) if fact.is_inferred && !fact.shape.is_statement() => INFERRED_PHRASE,
            (Filing::Lesson, true) if fact.is_inferred => INFERRED,
            // A stored bullet may hold a lesson and its action.
            (Filing::Lesson, true) if fact.origin != Origin::Passage && sentences(text).count() > 1 => WITH_ACTION,
            (Filing::Lesson, true) => 1.0,
            (Filing::Advice, true) if !fact.is_title => ADVICE,
            (Filing::Lesson | Filing::Advice, _) => FOLLOWING,
            _ => 0.0,
        };
        let worded = worded
            * if is_users { 1.0 } else { WORDED_ANYWHERE + WORDED_TECHNICAL * self.technical }
            * substance.min(1.0);
        let repeats = if is_chatter(fact) { 0 } else { fact.repeats.min(4) };
        let repeated = REPEATED * f32::from(repeats) * substance.min(1.0) * self.technical;
        let filed = filed * if is_chatter(fact) || fact.shape.opening.any(Cues::WORK) { FILED_WORK } else { 1.0 };
        // Very short lessons would otherwise always win, by the byte.
        let size = (f32::from(fact.shape.terms + fact.shape.names) / FULL_LESSON_TERMS).min(1.0);
        let lesson = (filed.max(worded) + FILED_AND_WORDED * filed.min(worded) + repeated) * size;
        let trust = match fact.origin {
            Origin::Passage if self.has_given => BESIDE_A_MODEL,
            Origin::Earlier => EARLIER,
            Origin::Given => GIVEN,
            _ => 1.0,
        };
        Prior { lesson, substance, trust: trust * if fact.is_fragment { FRAGMENT } else { 1.0 } }
    }

    fn substance(&self, fact: &Fact) -> f32 {
        let (shape, personal) = (&fact.shape, 1.0 - self.technical);
        let has = |cues| shape.cues.any(cues);
        let is_concrete = personal > 0.5 && (shape.propers + shape.numbers > 0 || has(Cues::LIFE));
        let is_event = has(Cues::TIME) || (has(Cues::LIFE) && has(Cues::SPEAKER));
        let pleasantry = PLEASANTRY * f32::from(shape.pleasantries) / f32::from(shape.words.max(4));
        let factors = [
            (fact.role == Filing::Aside, ASIDE),
            (is_chatter(fact) && !(is_event && personal > 0.5), CHATTER),
            (shape.path_parts * 4 > shape.words, PATHS),
            (shape.opening.any(Cues::WORK), 1.0 - WORK_DONE * self.technical),
            (shape.pleasantries > 0 && !is_event, (1.0 - pleasantry).max(ALL_PLEASANTRY)),
            (has(Cues::LISTENER) && !has(Cues::SPEAKER), 1.0 - OF_THE_LISTENER * personal),
            (has(Cues::SPEAKER), 1.0 + OF_THE_SPEAKER * personal),
            (has(Cues::LIFE) || shape.past_tense, 1.0 + LIFE * personal),
            (has(Cues::TIME), 1.0 + TIME * personal),
            (shape.propers > 0 && shape.pleasantries == 0, 1.0 + PROPER_NAMES * personal),
            (shape.numbers > 0 || has(Cues::QUANTITY), 1.0 + QUANTITY * personal),
            (fact.is_answer, ANSWER),
            (shape.words < 6 && !is_concrete, FEW_WORDS),
            (shape.terms < 3 && !is_concrete, FEW_TERMS),
        ];
        factors.iter().filter(|factor| factor.0).map(|factor| factor.1).product()
    }
}

/// How much a sentence reads like a lesson, whatever it was filed under.
fn wording(fact: &Fact) -> f32 {
    let (cues, opening) = (fact.shape.cues, fact.shape.opening);
    let weights = [
        (cues.any(Cues::RULE), RULE),
        (cues.any(Cues::CAUSE), CAUSE),
        (cues.any(Cues::TRAP), TRAP),
        (cues.any(Cues::DECISION), DECISION),
        (cues.any(Cues::CORRECTION), CORRECTION),
        (cues.any(Cues::GENERAL) || opening.any(Cues::ORDER), GENERAL),
    ];
    let sum: f32 = weights.iter().filter(|weight| weight.0).map(|weight| weight.1).sum();
    sum.min(MOST_WORDED) * if opening.any(Cues::WORK) || fact.leans_on.is_some() { WORK_OR_LEANING } else { 1.0 }
}

fn is_chatter(fact: &Fact) -> bool {
    let shape = &fact.shape;
    let reports = shape.status_words + u16::from(shape.numbers > 0 && shape.status_words > 0) >= 2
        && shape.status_words * 8 >= shape.words;
    (fact.role == Filing::Status || reports) && !shape.cues.any(Cues::RULE | Cues::CAUSE | Cues::CORRECTION)
}
