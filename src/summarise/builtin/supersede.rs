//! Drops what is said twice or overruled later, and ties a claim to a later one that may overrule it.
//!
//! Facts are taken newest first. Each is compared only with the few newer ones that share one of its rarest terms.

use super::cues::Cues;
use super::facts::{Fact, Facts, Origin, Showing};
use super::label::Label;
use super::terms::TermKind;
use crate::text::markdown::Shape;
use crate::text::words::{Conflict, Term};

const NONE: u32 = u32::MAX;
/// A term in more sentences than this is too common to find a fact by, and one in more entries to show one matter.
const RARE_SENTENCES: u32 = 40;
const RARE_ENTRIES: u32 = 6;
const TERMS_TO_NAME_A_MATTER: u16 = 5;
/// More facts than this are about more than their title says.
const FACTS_IN_ONE_DECISION: usize = 16;

// How much of the older fact's weight the two share, and of the newer's where a second share is given.
const REPEATED: (f32, f32) = (0.85, 0.6);
const CORRECTED: f32 = 0.5;
const CORRECTED_BY_NAME: (f32, f32) = (0.2, 0.55);
const CONTRADICTED: f32 = 0.7;
const RIVALLED: f32 = 0.55;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Relation {
    MayOverrule,
    Repeats,
    Overrules,
}

/// How much two facts have in common, by the rarity of their terms.
struct Overlap {
    shared_terms: usize,
    of_older: f32,
    of_newer: f32,
    shares_name: bool,
    /// The number of entries that hold the rarest shared term.
    rarest: u32,
    lost_names: usize,
    lost_numbers: usize,
    /// Their subjects differ, and one of them is too short to say what it is about.
    is_elsewhere: bool,
    /// Each is a lesson, a rule or a decision.
    both_decide: bool,
}

/// The last few facts filed under each term.
struct Recent(Vec<[u32; 3]>);

impl Recent {
    fn file(&mut self, keys: &[(u32, Term)], fact: u32) {
        for &(_, term) in keys {
            let slots = &mut self.0[term as usize];
            *slots = [fact, slots[0], slots[1]];
        }
    }

    fn find(&self, keys: &[(u32, Term)], found: &mut Vec<u32>) {
        keys.iter()
            .flat_map(|key| self.0[key.1 as usize])
            .filter(|&fact| fact != NONE)
            .for_each(|fact| found.push(fact));
    }
}

/// A sentence that only says its title again gives way to it.
fn drop_echoes(facts: &mut Facts) {
    for index in 0..facts.all.len() {
        let fact = &facts.all[index];
        let Some(title) = facts.path(fact).find_map(|subject| facts.subject(subject).stated_by) else { continue };
        let [own, shown] = [fact, &facts.all[title as usize]].map(|fact| facts.terms(&fact.terms));
        let is_echo = own == shown && fact.shape.signs == facts.all[title as usize].shape.signs;
        if is_echo && !fact.is_dropped && !facts.subject(fact.filed_under).is_aside {
            let chance = fact.chance.max(facts.all[title as usize].chance);
            facts.all[index].is_dropped = true;
            (facts.all[title as usize].chance, facts.all[title as usize].is_dropped) = (chance, false);
        }
    }
}

pub fn resolve(facts: &mut Facts, rarities: &[f32]) {
    drop_echoes(facts);
    let mut order: Vec<u32> = (0..facts.all.len() as u32).collect();
    order.sort_by_key(|&index| facts.all[index as usize].entry);
    // A correction shares few words with its claim, so it is filed under more of them, where nothing pushes it out.
    let [mut said, mut changes] = [(); 2].map(|()| Recent(vec![[NONE; 3]; rarities.len()]));
    let mut marks = vec![NONE; rarities.len()];
    let (mut keys, mut others) = (Vec::new(), Vec::new());
    for &index in order.iter().rev() {
        let fact = &facts.all[index as usize];
        if fact.is_dropped {
            continue;
        }
        rarest_shared(facts, fact, &mut keys);
        let rare = keys.partition_point(|key| key.0 <= RARE_SENTENCES);
        let [rarest, rarer] = [rare.clamp(1, 4), rare.clamp(2, 8)].map(|count| &keys[..count.min(keys.len())]);
        others.clear();
        if fact.origin != Origin::Kept {
            said.find(rarest, &mut others);
            changes.find(&keys, &mut others);
            others.sort_unstable();
            others.dedup();
            facts.terms(&fact.terms).iter().for_each(|&term| marks[term as usize] = index);
        }
        let mut related = Vec::new();
        for &other in &others {
            let pair = [index as usize, other as usize];
            let [older, newer] = pair.map(|index| &facts.all[index]);
            let in_older = |term| marks[term as usize] == index;
            let Some(overlap) = overlap(facts, [older, newer], rarities, in_older) else { continue };
            // Reading both again is slow, so it is done only where the strongest conflict would change the answer.
            let is_open =
                || relation(older, newer, &overlap, None) != relation(older, newer, &overlap, Some(Conflict::Swap));
            let conflict =
                (older.shape.signs != newer.shape.signs && is_open()).then(|| facts.conflict(pair)).flatten();
            let [older, newer] = pair.map(|index| &facts.all[index]);
            let leaves = newer.origin != Origin::Kept;
            related.extend(relation(older, newer, &overlap, conflict).map(|relation| (relation, leaves, other)));
        }
        // What stays in the file has no order, so two of its lines are not played off against each other.
        let is_kept = related.iter().any(|found| matches!(found, (Relation::Repeats, false, _)));
        related.retain(|&(relation, leaves, _)| !is_kept || leaves || relation == Relation::Repeats);
        related.sort_by_key(|&(relation, leaves, _)| (relation, leaves == (relation == Relation::Overrules)));
        if let Some((relation, _, newer)) = related.pop() {
            if relation == Relation::Overrules {
                drop_what_stands_under(facts, index);
            }
            settle(&mut facts.all, index as usize, newer as usize, relation);
            if facts.all[index as usize].is_dropped && !(is_kept && relation == Relation::Repeats) {
                continue;
            }
        }
        said.file(rarest, index);
        if facts.all[index as usize].shape.cues.any(Cues::CORRECTION | Cues::CHANGE) {
            changes.file(rarer, index);
        }
    }
}

/// The fact's terms that occur elsewhere too, each after the number of sentences that hold it, rarest first.
fn rarest_shared(facts: &Facts, fact: &Fact, keys: &mut Vec<(u32, Term)>) {
    keys.clear();
    let counted = facts.terms(&fact.terms).iter().map(|&term| (facts.census.usage[term as usize].sentences, term));
    keys.extend(counted.filter(|key| key.0 > 1));
    keys.sort_unstable();
}

/// Whether the words of their subjects differ where that could make two like sentences both true.
fn is_elsewhere(facts: &Facts, pair: [&Fact; 2]) -> bool {
    let named = |fact: &Fact| {
        let mut subjects = facts.path(fact).map(|index| facts.subject(index));
        subjects.find(|subject| subject.label.contains(Label::TOPIC))
    };
    let [Some(one), Some(other)] = pair.map(named) else { return false };
    let is_field = one.showing == Showing::Before && other.showing == Showing::Before;
    (is_field || pair.iter().any(|fact| fact.shape.terms < TERMS_TO_NAME_A_MATTER))
        && facts.text(&one.text) != facts.text(&other.text)
}

fn decides(facts: &Facts, fact: &Fact) -> bool {
    fact.is_lasting || facts.is_filed_as_lesson(fact) || fact.shape.cues.any(Cues::RULE | Cues::DECISION)
}

fn overlap(facts: &Facts, pair: [&Fact; 2], rarities: &[f32], in_older: impl Fn(Term) -> bool) -> Option<Overlap> {
    let [older, newer] = pair;
    let shared = || facts.terms(&newer.terms).iter().filter(|&&term| in_older(term));
    let shared_terms = shared().count();
    if shared_terms < 2 || shared_terms * 2 < facts.terms(&older.terms).len().min(facts.terms(&newer.terms).len()) {
        return None;
    }
    // A correction comes under a title of its own, but one speaker's "I" is not another's.
    let is_elsewhere = is_elsewhere(facts, pair);
    let are_personal = newer.shape.cues.any(Cues::SPEAKER) && older.shape.cues.any(Cues::SPEAKER);
    let may_correct = newer.shape.cues.any(Cues::CORRECTION | Cues::CHANGE) && !are_personal;
    let [was_aside, is_aside] = pair.map(|fact| facts.subject(fact.filed_under).is_aside);
    if (is_elsewhere && !may_correct) || was_aside != is_aside {
        return None;
    }
    let weight = |term: &Term| rarities[*term as usize];
    let usage = |term: &Term| facts.census.usage[*term as usize];
    let count = |kind| shared().filter(|term| usage(term).kind == kind).count();
    let (common, names) = (shared().map(weight).sum::<f32>(), count(TermKind::Name));
    Some(Overlap {
        shared_terms,
        of_older: common / facts.terms(&older.terms).iter().map(weight).sum::<f32>(),
        of_newer: common / facts.terms(&newer.terms).iter().map(weight).sum::<f32>(),
        shares_name: names > 0,
        rarest: shared().map(|term| usage(term).entries).min()?,
        lost_names: usize::from(older.shape.names).saturating_sub(names),
        lost_numbers: usize::from(older.shape.numbers).saturating_sub(count(TermKind::Number)),
        is_elsewhere,
        both_decide: !are_personal && pair.iter().all(|fact| decides(facts, fact)),
    })
}

fn relation(older: &Fact, newer: &Fact, overlap: &Overlap, conflict: Option<Conflict>) -> Option<Relation> {
    let &Overlap {
        shared_terms,
        of_older,
        of_newer,
        shares_name,
        rarest,
        lost_names,
        lost_numbers,
        is_elsewhere,
        both_decide,
    } = overlap;
    let (corrects, changes) = (newer.shape.cues.any(Cues::CORRECTION), newer.shape.cues.any(Cues::CHANGE));
    let swaps_sides = conflict == Some(Conflict::Swap);
    if of_older >= REPEATED.0
        && (of_newer >= REPEATED.1 || newer.origin == Origin::Kept)
        && lost_names + lost_numbers == 0
        && conflict.is_none()
        && !is_elsewhere
    {
        return Some(Relation::Repeats);
    }
    if older.entry == newer.entry || (!corrects && newer.place.shape == Shape::Row) {
        return None;
    }
    // Lines made from one template differ in a name or a number, and are all true.
    let is_one_matter = rarest <= RARE_ENTRIES || swaps_sides || (shares_name && lost_names == 0);
    let quotes_value = older.shape.numbers > 0 && lost_numbers == 0;
    if corrects
        && is_one_matter
        && ((of_older >= CORRECTED && shared_terms >= 3)
            || (shares_name && of_older >= CORRECTED_BY_NAME.0 && (of_newer >= CORRECTED_BY_NAME.1 || quotes_value)))
    {
        return Some(Relation::Overrules);
    }
    let denies = swaps_sides || conflict == Some(Conflict::Denial);
    let differs = denies || (lost_numbers == 1 && newer.shape.numbers > 0 && newer.shape.names == older.shape.names);
    let is_later = newer.origin != Origin::Kept || changes || !older.shape.cues.any(Cues::CORRECTION | Cues::CHANGE);
    if differs
        && is_later
        && is_one_matter
        && lost_names == 0
        && shared_terms >= 3
        && of_older.min(of_newer) >= if swaps_sides { RIVALLED } else { CONTRADICTED }
    {
        return Some(Relation::Overrules);
    }
    // "Before each test" and "after each test" may both hold, so an opposite alone overrules nothing.
    let is_rival = ((changes || conflict.is_some()) && of_older >= RIVALLED && shared_terms >= 3)
        || (both_decide && of_older.min(of_newer) >= RIVALLED);
    (is_rival && is_one_matter && lost_names <= 1).then_some(Relation::MayOverrule)
}

/// A title that records one decision takes its reasons with it.
fn drop_what_stands_under(facts: &mut Facts, title: u32) {
    let is_under = |fact: &&Fact| facts.path(fact).any(|subject| facts.subject(subject).stated_by == Some(title));
    let count = facts.all[title as usize + 1..].iter().take(FACTS_IN_ONE_DECISION + 1).take_while(is_under).count();
    if count <= FACTS_IN_ONE_DECISION {
        facts.all[title as usize + 1..][..count].iter_mut().for_each(|fact| fact.is_dropped = true);
    }
}

/// What replaces a fact, or may, is needed as much as that fact was.
fn settle(facts: &mut [Fact], older: usize, newer: usize, relation: Relation) {
    let standing =
        |fact: &Fact| (fact.origin == Origin::Kept, fact.origin == Origin::Given, fact.leans_on.is_none(), fact.chance);
    let keeps_older =
        relation == Relation::Repeats && !facts[newer].is_dropped && standing(&facts[older]) > standing(&facts[newer]);
    let (winner, loser) = if keeps_older { (older, newer) } else { (newer, older) };
    facts[winner].chance = facts[winner].chance.max(facts[loser].chance);
    facts[winner].is_lasting |= facts[loser].is_lasting;
    match relation {
        Relation::MayOverrule => facts[loser].sequel = Some(winner as u32),
        Relation::Repeats => facts[winner].sequel = facts[winner].sequel.or(facts[loser].sequel),
        Relation::Overrules => facts[winner].shape.cues |= Cues::CORRECTION,
    }
    facts[loser].is_dropped |= relation != Relation::MayOverrule;
}
