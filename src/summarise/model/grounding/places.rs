//! Whether a bullet has its source's words in each other's places.

use std::ops::Range;

use super::wording::{Item, Kind, Wording};
use crate::text::words::list;

/// The longest phrase, in items, that is compared.
const LONGEST_PHRASE: usize = 8;
/// How many words it takes to say whose place a name is in, and to give that name another use.
const TELLING_WORDS: f32 = 2.0;

fn is_same(one: &[Item], other: &[Item]) -> bool {
    one.iter().map(|item| item.term).eq(other.iter().map(|item| item.term))
}

fn common<'a>(
    one: impl Iterator<Item = &'a Item>,
    other: impl Iterator<Item = &'a Item>,
) -> impl Iterator<Item = &'a Item> {
    one.zip(other).take_while(|(one, other)| one.term == other.term).map(|pair| pair.0)
}

fn weight<'a>(items: impl IntoIterator<Item = &'a Item>) -> f32 {
    items.into_iter().map(Item::weight).sum()
}

/// Whether the item reads the same from both sides, as "and" does.
fn is_even(wording: &Wording, at: usize) -> bool {
    wording.items[at].is_mark() || list!("reads-both-ways").has(wording.word(at))
}

/// Whether the source has `A … B`, and the bullet has `B … A` with the same words between.
pub fn are_exchanged(bullet: &Wording, source: &Wording) -> bool {
    let (own, theirs) = (&bullet.items[..], &source.items[..]);
    let starts = (1..own.len()).flat_map(|here| (1..theirs.len()).map(move |there| (here, there)));
    starts
        .filter(|&(here, there)| own[here].term == theirs[there].term && own[here - 1].term != theirs[there - 1].term)
        .any(|(here, there)| {
            let between = common(own[here..].iter(), theirs[there..].iter()).count();
            let Some(before) = overlap(&own[..here], &theirs[there + between..]) else { return false };
            let Some(after) = overlap(&theirs[..there], &own[here + between..]) else { return false };
            let as_written = &own[here - before..here + between + after];
            // "A x and B it" may become "B x and A it".
            let rest = source.clause_from(there + between + before);
            let joins_clauses = is_even(source, there + between - 1) && weight(&theirs[rest]) == 0.0;
            has_direction(source, there..there + between)
                && !joins_clauses
                && bullet.denies(bullet.clause_before(here)) == source.denies(source.clause_before(there))
                && !theirs.windows(as_written.len()).any(|window| is_same(window, as_written))
        })
}

/// The length of a phrase that ends one row and opens the other.
fn overlap(ending: &[Item], opening: &[Item]) -> Option<usize> {
    (1..=LONGEST_PHRASE.min(ending.len()).min(opening.len())).find(|&length| {
        let phrase = &opening[..length];
        is_same(&ending[ending.len() - length..], phrase) && weight(phrase) >= 1.0
    })
}

/// The members of a list may come in any order, with whatever words each of them repeats.
fn has_direction(source: &Wording, between: Range<usize>) -> bool {
    if between.len() == 1 && list!("loose-preposition").has(source.word(between.start)) {
        return false;
    }
    let outside = || source.items[..between.start].iter().chain(&source.items[between.end..]);
    let is_repeated = |at: usize| outside().any(|item| item.term == source.items[at].term);
    let mut own = between.clone().filter(|&at| is_even(source, at) || !is_repeated(at));
    own.next().into_iter().chain(own.next_back()).any(|at| !is_even(source, at))
}

/// A name or number of the bullet that stands where the source has another, and that the source uses for something else.
pub fn misplaced<'a>(bullet: &Wording<'a>, sources: &[&Wording]) -> Option<&'a str> {
    let places = || sources.iter().flat_map(|&source| (0..source.items.len()).map(move |there| (source, there)));
    let is_misplaced = |&here: &usize| {
        let (item, said) = (&bullet.items[here], bullet.terms(bullet.clause_around(here, LONGEST_PHRASE)));
        let fit = |(source, there): (&Wording, usize)| {
            let before = common(bullet.items[..here].iter().rev(), source.items[..there].iter().rev());
            let after = common(bullet.items[here + 1..].iter(), source.items[there + 1..].iter());
            let near = before.take(LONGEST_PHRASE).take_while(|item| !item.is_mark());
            weight(near.chain(after.take(LONGEST_PHRASE).take_while(|item| !item.is_mark())))
        };
        let has_other_use = |(source, there): (&Wording, usize)| {
            weight(
                source.items[source.clause_around(there, LONGEST_PHRASE)]
                    .iter()
                    .filter(|item| !said.contains(&item.term)),
            ) >= TELLING_WORDS
        };
        let own = || places().filter(|(source, there)| source.items[*there].term == item.term);
        let Some(own_fit) = own().map(fit).reduce(f32::max).filter(|_| own().all(has_other_use)) else { return false };
        places().any(|(source, there)| {
            let rival = &source.items[there];
            are_alike(item.kind, rival.kind)
                && fit((source, there)) >= TELLING_WORDS.max(own_fit + 1.0)
                && !listed_with(source, there).any(|other| other.term == item.term)
                && !listed_with(bullet, here).any(|other| other.term == rival.term)
        })
    };
    let is_literal = |&here: &usize| matches!(bullet.items[here].kind, Kind::Name | Kind::Opening | Kind::Number);
    (0..bullet.items.len()).filter(is_literal).find(is_misplaced).map(|here| bullet.word(here))
}

fn are_alike(one: Kind, other: Kind) -> bool {
    use Kind::{Name, Number, Opening};
    matches!((one, other), (Number, Number) | (Name, Name | Opening) | (Opening, Name))
}

/// The names and numbers that only commas and "and" part from this one.
fn listed_with<'a>(wording: &'a Wording, at: usize) -> impl Iterator<Item = &'a Item> {
    let belongs = move |&at: &usize| {
        matches!(wording.items[at].kind, Kind::Name | Kind::Opening | Kind::Number) || is_even(wording, at)
    };
    let (before, after) = ((0..at).rev().take_while(belongs), (at..wording.items.len()).take_while(belongs));
    before.chain(after).map(|at| &wording.items[at])
}
