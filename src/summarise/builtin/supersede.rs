//! Drops what is said twice or overruled later, and ties a claim to a later one that may overrule it.
//!
//! Facts are taken newest first. Each is compared only with the few newer ones that share one of its rarest terms.

use super::cues::Cues;
use super::facts::{Fact, Facts, Origin};
use super::label::Filing;
use super::terms::TermKind;
use crate::text::words::{Conflict, Term};

const NONE: u32 = u32::MAX;
/// A term in more sentences than this is too common to find a fact by, and one in more entries to show one matter.
const RARE_SENTENCES: u32 = 40;
const RARE_ENTRIES: u32 = 6;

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

pub fn resolve(facts: &mut Facts, rarities: &[f32]) {
    let mut order: Vec<u32> = (0..facts.all.len() as u32).collect();
    order.sort_by_key(|&index| facts.all[index as usize].entry);
    // A correction shares few words with its claim, so it is filed under more of them, where nothing pushes it out.
    let [mut said, mut changes] = [(); 2].map(|()| Recent(vec![[NONE; 3]; rarities.len()]));
    let mut marks = vec![NONE; rarities.len()];
    let (mut keys, mut others, mut reversed_entries) = (Vec::new(), Vec::new(), Vec::new());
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
            facts.terms(fact).iter().for_each(|&term| marks[term as usize] = index);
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
            if relation == Relation::Overrules && states_its_entry(facts, index as usize) {
                reversed_entries.push(facts.all[index as usize].entry);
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
    reversed_entries.sort_unstable();
    for fact in facts.all.iter_mut().filter(|fact| fact.origin == Origin::Passage) {
        fact.is_dropped |= reversed_entries.binary_search(&fact.entry).is_ok();
    }
}

/// The fact's terms that occur elsewhere too, each after the number of sentences that hold it, rarest first.
fn rarest_shared(facts: &Facts, fact: &Fact, keys: &mut Vec<(u32, Term)>) {
    keys.clear();
    let counted = facts.terms(fact).iter().map(|&term| (facts.census.usage[term as usize].sentences, term));
    keys.extend(counted.filter(|key| key.0 > 1));
    keys.sort_unstable();
}

fn have_other_subjects(older: &Fact, newer: &Fact) -> bool {
    older.subject != newer.subject && older.subject != 0 && newer.subject != 0
}

/// A correction comes under a title of its own, but one speaker's "I" is not another's.
fn is_apart(older: &Fact, newer: &Fact) -> bool {
    let are_personal = newer.shape.cues.any(Cues::SPEAKER) && older.shape.cues.any(Cues::SPEAKER);
    let may_correct = newer.shape.cues.any(Cues::CORRECTION | Cues::CHANGE) && !are_personal;
    (have_other_subjects(older, newer) && !may_correct)
        || (older.role == Filing::Aside) != (newer.role == Filing::Aside)
}

fn overlap(facts: &Facts, pair: [&Fact; 2], rarities: &[f32], in_older: impl Fn(Term) -> bool) -> Option<Overlap> {
    let [older, newer] = Some(pair).filter(|[older, newer]| !is_apart(older, newer))?;
    let shared = || facts.terms(newer).iter().filter(|&&term| in_older(term));
    let shared_terms = shared().count();
    if shared_terms < 2 || shared_terms * 2 < facts.terms(older).len().min(facts.terms(newer).len()) {
        return None;
    }
    let weight = |term: &Term| rarities[*term as usize];
    let usage = |term: &Term| facts.census.usage[*term as usize];
    let count = |kind| shared().filter(|term| usage(term).kind == kind).count();
    let (common, names) = (shared().map(weight).sum::<f32>(), count(TermKind::Name));
    Some(Overlap {
        shared_terms,
        of_older: common / facts.terms(older).iter().map(weight).sum::<f32>(),
        of_newer: common / facts.terms(newer).iter().map(weight).sum::<f32>(),
        shares_name: names > 0,
        rarest: shared().map(|term| usage(term).entries).min()?,
        lost_names: usize::from(older.shape.names).saturating_sub(names),
        lost_numbers: usize::from(older.shape.numbers).saturating_sub(count(TermKind::Number)),
    })
}

fn relation(older: &Fact, newer: &Fact, overlap: &Overlap, conflict: Option<Conflict>) -> Option<Relation> {
    let &Overlap { shared_terms, of_older, of_newer, shares_name, rarest, lost_names, lost_numbers } = overlap;
    let (corrects, changes) = (newer.shape.cues.any(Cues::CORRECTION), newer.shape.cues.any(Cues::CHANGE));
    let swaps_sides = conflict == Some(Conflict::Swap);
    if of_older >= REPEATED.0
        && (of_newer >= REPEATED.1 || newer.origin == Origin::Kept)
        && lost_names + lost_numbers == 0
        && conflict.is_none()
        && !have_other_subjects(older, newer)
    {
        return Some(Relation::Repeats);
    }
    if older.entry == newer.entry || (!corrects && (newer.role <= Filing::Aside || newer.is_fragment)) {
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
    let decides = |fact: &Fact| fact.is_lesson() || fact.shape.cues.any(Cues::RULE | Cues::DECISION);
    // "Before each test" and "after each test" may both hold, so an opposite alone overrules nothing.
    let is_rival = ((changes || conflict.is_some()) && of_older >= RIVALLED && shared_terms >= 3)
        || (decides(older) && decides(newer) && of_older.min(of_newer) >= RIVALLED);
    (is_rival && is_one_matter && lost_names <= 1).then_some(Relation::MayOverrule)
}

/// Whether the fact is the title of an entry that records one decision, so that the rest falls with it.
fn states_its_entry(facts: &Facts, index: usize) -> bool {
    let fact = &facts.all[index];
    let lessons =
        facts.all[index..].iter().take(64).take_while(|next| next.entry == fact.entry).filter(|next| next.is_lesson());
    fact.is_title && fact.origin == Origin::Passage && (1..=2).contains(&lessons.count())
}

fn settle(facts: &mut [Fact], older: usize, newer: usize, relation: Relation) {
    if relation == Relation::MayOverrule {
        facts[older].sequel = Some(newer as u32);
        return;
    }
    let standing = |fact: &Fact| {
        let stands_alone = fact.leans_on.is_none() && !fact.is_fragment;
        (fact.origin == Origin::Kept, fact.origin == Origin::Given, stands_alone, fact.is_lesson())
    };
    let keeps_older =
        relation == Relation::Repeats && !facts[newer].is_dropped && standing(&facts[older]) > standing(&facts[newer]);
    let (winner, loser) = if keeps_older { (older, newer) } else { (newer, older) };
    facts[loser].is_dropped = true;
    let lost = facts[loser].clone();
    let winner = &mut facts[winner];
    if lost.is_lesson() {
        (winner.role, winner.is_lead) = (Filing::Lesson, true);
    }
    if relation == Relation::Repeats {
        winner.repeats =
            winner.repeats.saturating_add(lost.repeats).saturating_add(u16::from(lost.entry != winner.entry));
        winner.sequel = winner.sequel.or(lost.sequel);
    } else {
        winner.shape.cues |= Cues::CORRECTION;
    }
}
