//! The chance that a later agent needs a fact: a logistic score, with the weights of `config/weights/facts.tsv`.

use std::ops::Range;

use super::cues::Cues;
use super::facts::{Fact, Facts, Origin, Showing};
use super::terms::{Evidence, SentenceShape, TermKind};
use crate::text::markdown::Shape;
use crate::text::parallel;

/// A fact with this chance is marked as lasting, and a later pass gives it no less.
pub const LASTING: f32 = 0.2;
/// A sentence with less of a chance is left out, however much room there is.
pub const WORTH_KEEPING: f32 = 0.035;
/// Added to the log of the odds where an author said that a fact should last, with a label or a `*`.
const VOUCHED_FOR: f32 = 1.5;
/// Added for a bullet, which has lost the features of its place and would otherwise give way to any new sentence.
const STORED: f32 = 2.4;

/// A text is about people if less than one sentence in this many has an identifier.
const FEW_NAMES: usize = 12;

/// Each feature of this kind is named by the highest of these that its count reaches.
const STEPS: [(usize, &str); 12] = [
    (0, "0"),
    (1, "1"),
    (2, "2"),
    (3, "3"),
    (4, "4"),
    (6, "6"),
    (9, "9"),
    (13, "13"),
    (18, "18"),
    (26, "26"),
    (40, "40"),
    (80, "80"),
];

pub fn all(facts: &mut Facts, rarities: &[f32]) {
    let leaving = &facts.all[..facts.all.partition_point(|fact| fact.origin != Origin::Kept)];
    let is_about_people = facts.all.iter().filter(|fact| fact.shape.names > 0).count() * FEW_NAMES < facts.all.len();
    let opens_entry = |&at: &usize| leaving[at - 1].entry != leaving[at].entry;
    let half = (leaving.len() / 2 + 1..leaving.len()).find(opens_entry).unwrap_or(leaving.len());
    let of = |entries| chances(facts, entries, rarities, is_about_people);
    let (older, newer) = parallel::both(facts.bytes(), || of(0..half), || of(half..leaving.len()));
    facts.all.iter_mut().zip(older.into_iter().chain(newer)).for_each(|(fact, chance)| fact.chance = chance);
}

/// `entries` are the facts of whole entries.
fn chances(facts: &Facts, entries: Range<usize>, rarities: &[f32], is_about_people: bool) -> Vec<f32> {
    let mut chances = Vec::with_capacity(entries.len());
    // For each term, the last entry that has it and in how many of its sentences, and the last subject that has it.
    let (mut in_entry, mut in_subject) = (vec![(usize::MAX, 0_u32); rarities.len()], vec![usize::MAX; rarities.len()]);
    for entry in facts.all[entries.clone()].chunk_by(|a, b| a.entry == b.entry) {
        let first = entries.start + chances.len();
        for &term in entry.iter().flat_map(|fact| facts.terms(&fact.terms)) {
            let count = &mut in_entry[term as usize];
            *count = (first, if count.0 == first { count.1 + 1 } else { 1 });
        }
        for (index, fact) in (first..).zip(entry) {
            let mut evidence = facts.evidence[index].clone();
            evidence.0.add("all", "bias", 1.0);
            add_form(&mut evidence, fact, facts.text(&fact.text));
            add_subjects(&mut evidence, facts, fact);
            if fact.origin == Origin::Passage {
                add_place(&mut evidence, fact, index - first, entry.len());
            }
            for subject in facts.path(fact) {
                facts.terms(&facts.subject(subject).terms).iter().for_each(|&term| in_subject[term as usize] = index);
            }
            let (mut rarity, mut central, mut titled, mut recurring) = (0.0, 0.0, 0.0, 0.0);
            for term in facts.terms(&fact.terms).iter().map(|&term| term as usize) {
                let usage = &facts.census.usage[term];
                rarity += rarities[term];
                central += if in_entry[term].1 > 1 { rarities[term] } else { 0.0 };
                titled += if in_subject[term] == index { rarities[term] } else { 0.0 };
                recurring += f32::from(usage.kind == TermKind::Name && usage.entries > 1);
            }
            let terms = f32::from(fact.shape.terms.max(1));
            evidence.0.add("terms", "rare", rarity / terms);
            evidence.0.add("terms", "elsewhere in its entry", central / terms);
            evidence.0.add("terms", "in its subject", titled / terms);
            evidence.0.add("terms", "names that recur", recurring.ln_1p());
            let [odds] = evidence
                .0
                .totals(|| format!("{} {}", fact.place.start, facts.text(&fact.text).replace(char::is_control, " ")));
            let is_vouched_for = fact.is_lasting || facts.is_filed_as_lesson(fact);
            let odds =
                odds + VOUCHED_FOR * f32::from(is_vouched_for) + STORED * f32::from(fact.origin != Origin::Passage);
            let least = match fact.origin {
                _ if fact.is_lasting => LASTING,
                Origin::Earlier => WORTH_KEEPING,
                _ if is_about_people => chance_in_life(&fact.shape, facts.text(&fact.text)),
                _ => 0.0,
            };
            chances.push((1.0 + (-odds).exp()).recip().max(least));
        }
    }
    chances
}

/// The labelled files are about work, and cannot teach what matters in prose about people: what they tell of their lives.
fn chance_in_life(shape: &SentenceShape, text: &str) -> f32 {
    let is_personal = shape.cues.any(Cues::SPEAKER) || (shape.cues.any(Cues::LIFE) && !shape.cues.any(Cues::STATUS));
    if !is_personal || text.ends_with(['?', '？']) {
        return 0.0;
    }
    let told = shape.cues.intersection(Cues::SPEAKER | Cues::TIME | Cues::LIFE).bits().count_ones();
    let details = told + u32::from(shape.propers + shape.numbers > 0) - u32::from(shape.cues.any(Cues::PLEASANTRY));
    LASTING * (details as f32 / 3.0).powi(3)
}

fn add_count(evidence: &mut Evidence, family: &str, count: usize) {
    let step = STEPS.partition_point(|step| step.0 <= count) - 1;
    evidence.0.add(family, STEPS[step].1, 1.0);
}

fn add_form(evidence: &mut Evidence, fact: &Fact, text: &str) {
    let shape = &fact.shape;
    shape.cues.names().for_each(|name| evidence.0.add("cue", name, 1.0));
    add_count(evidence, "words", shape.words.into());
    for (name, count) in [
        ("prose words", shape.prose_words),
        ("terms", shape.terms),
        ("names", shape.names),
        ("numbers", shape.numbers),
        ("capitals", shape.propers),
        ("shouts", shape.shouts),
    ] {
        evidence.0.add("count", name, f32::from(count).ln_1p());
    }
    let mut seen = [0_u8; 256];
    text.bytes().for_each(|byte| seen[usize::from(byte)] = seen[usize::from(byte)].saturating_add(1));
    const MARKS: &str = "`(,;:/=\"?!%#+[<>|*";
    for (at, mark) in MARKS.bytes().enumerate().filter(|&(_, mark)| seen[usize::from(mark)] > 0) {
        evidence.0.add("mark", &MARKS[at..=at], f32::from(seen[usize::from(mark)]).ln_1p());
    }
    if !text.is_ascii() {
        ["—", "→", "✅", "⚠", "❌", "，", "、", "（"]
            .iter()
            .for_each(|mark| evidence.0.add_if("mark", mark, text.contains(mark)));
    }
    evidence.0.add_if("form", "opens with code", text.starts_with('`'));
    evidence.0.add_if("form", "opens small", text.starts_with(char::is_lowercase));
    evidence.0.add_if("form", "to do", text.starts_with("[ ]"));
    evidence.0.add_if("form", "leads in", text.ends_with([':', '：']));
    evidence.0.add_if("form", "full stop", text.ends_with(['.', '。']));
    evidence.0.add_if("form", "title case", shape.is_title_case());
}

fn add_place(evidence: &mut Evidence, fact: &Fact, before: usize, in_entry: usize) {
    let place = fact.place;
    let shape = match place.shape {
        Shape::Heading(_) => "heading",
        Shape::Item if place.nesting > 0 => "nested item",
        Shape::Item => "item",
        Shape::Row => "row",
        _ => "paragraph",
    };
    evidence.0.add("shape", shape, 1.0);
    add_count(evidence, "sentences before", place.sentence.into());
    add_count(evidence, "blocks before", place.block.into());
    add_count(evidence, "facts in entry", in_entry);
    evidence.0.add("place", "in entry", before as f32 / in_entry as f32);
    evidence.0.add_if("place", "opens a longer block", place.sentence == 0 && !place.is_last);
    evidence.0.add_if("place", "ends a longer block", place.sentence > 0 && place.is_last);
    evidence.0.add_if("place", "bold", place.is_bold);
    evidence.0.add_if("place", "over others", fact.is_title);
    evidence.0.add_if("place", "leans", fact.leans_on.is_some());
}

/// The nearest subject counts in full, and each one above it half as much as the last.
fn add_subjects(evidence: &mut Evidence, facts: &Facts, fact: &Fact) {
    let (mut subject, mut share) = (facts.subject(fact.filed_under), if fact.place.sentence == 0 { 1.0 } else { 0.5 });
    evidence.0.add_if("label", "own", subject.showing == Showing::Before && fact.place.sentence == 0);
    if subject.label.is_generic() && fact.place.sentence == 0 && !matches!(fact.place.shape, Shape::Heading(_)) {
        subject.label.iter_names().for_each(|(name, _)| evidence.0.add("label just above", name, 1.0));
    }
    while subject.showing != Showing::Date {
        evidence.0.include(&subject.evidence.0, share);
        let family = if subject.label.is_generic() { "label" } else { "label in a topic" };
        subject.label.iter_names().for_each(|(name, _)| evidence.0.add(family, name, share));
        (subject, share) = (facts.subject(subject.filed_under), share / 2.0);
    }
}
