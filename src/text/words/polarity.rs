//! Whether one text denies what another affirms, or the reverse.
//!
//! Counting negations would not do: "use A, not B" is an honest way to say "B is slow; use A".

use super::clauses::{Token, terms};
use super::vocabulary::{Sign, Term};

/// How many terms after a negation are taken for what it denies.
const DENIED_TERMS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conflict {
    /// `after a restart` for `before a restart`. Both may be true.
    Opposite,
    /// One denies what the other affirms.
    Denial,
    /// Each denies what the other affirms: "A, not B" and "B, not A".
    Swap,
}

/// `sources` are the sentences that the text is set against, and `claims` those of them that are not just a heading.
pub fn conflict(text: &[Token], sources: &[&[Token]], claims: &[&[Token]]) -> Option<Conflict> {
    let affirms_the_denied = sources.iter().any(|source| denies_the_affirmed(source, &[text], sources));
    match (denies_the_affirmed(text, claims, &[text]), affirms_the_denied) {
        (true, true) => Some(Conflict::Swap),
        (false, false) => has_opposite(text, sources).then_some(Conflict::Opposite),
        _ => Some(Conflict::Denial),
    }
}

/// Whether `text` denies something that `others` plainly affirm. `own` is all that is on the side of `text`.
fn denies_the_affirmed(text: &[Token], others: &[&[Token]], own: &[&[Token]]) -> bool {
    let mut denials = text.iter().enumerate().filter(|(_, token)| token.sign == Sign::Denies);
    denials.any(|(at, denial)| {
        let (mut before, following) = neighbours(text, at);
        let mut after: Vec<Term> = denial.term.into_iter().chain(following).take(DENIED_TERMS).collect();
        // "The cache is not used" denies its subject.
        after.extend(before.take_if(|_| after.is_empty()));
        let Some(&head) = after.first() else { return false };
        if places(others, head).next().is_none() || places(others, head).any(|(other, at)| is_denied(other, at)) {
            return false;
        }
        // Blame stands in for a denial, unless both sides have the word, as in "never retry a failed job".
        let blames = |theirs: &[Token], own: &[Token]| {
            let is_shared = |token: &Token| own.iter().any(|own| own.sign == token.sign && own.term == token.term);
            theirs.iter().any(|token| matches!(token.sign, Sign::Faults | Sign::Opposite(..-1)) && !is_shared(token))
        };
        let denying = clause_at(text, at);
        // The same words with the denial put in or taken out.
        let phrase: Vec<Term> = before.into_iter().chain(after.iter().copied().take(2)).collect();
        // "Never use the page cache as a write lock" does not deny every "page cache".
        let has_most =
            |clause: &[Token]| after.iter().filter(|&&term| terms(clause).any(|t| t == term)).count() * 2 > after.len();
        let affirmed = |side: &[&[Token]]| {
            let mut clauses = side.iter().flat_map(|tokens| tokens.chunk_by(|a, b| a.clause == b.clause));
            clauses.any(|clause| {
                affirms(clause, &phrase) && (before.is_some() || has_most(clause)) && !blames(clause, denying)
            })
        };
        if phrase.len() >= 2 && affirmed(others) && !affirmed(own) {
            return true;
        }
        let said_both_ways = places(own, head).any(|(tokens, at)| !is_denied(tokens, at));
        !said_both_ways
            && places(others, head).any(|(other, at)| has_most(clause_at(other, at)))
            && places(others, head).all(|(other, at)| !blames(other, text) && !blames(clause_at(other, at), denying))
    })
}

fn clause_at(text: &[Token], at: usize) -> &[Token] {
    let clause = text[at].clause;
    &text[text.partition_point(|token| token.clause < clause)..text.partition_point(|token| token.clause <= clause)]
}

/// The term before a token in its clause, and those after it.
fn neighbours(text: &[Token], at: usize) -> (Option<Term>, impl Iterator<Item = Term>) {
    let in_clause = move |token: &&Token| token.clause == text[at].clause;
    let before = text[..at].iter().rev().take_while(in_clause).find_map(|token| token.term);
    (before, text[at + 1..].iter().take_while(in_clause).filter_map(|token| token.term))
}

fn places<'a>(texts: &[&'a [Token]], term: Term) -> impl Iterator<Item = (&'a [Token], usize)> {
    texts
        .iter()
        .flat_map(move |&text| (0..text.len()).filter(move |&at| text[at].term == Some(term)).map(move |at| (text, at)))
}

/// A denial anywhere in the clause counts, since "B does not work" may become "never use B".
fn is_denied(text: &[Token], at: usize) -> bool {
    text.iter().any(|token| token.sign == Sign::Denies && token.clause == text[at].clause)
}

/// Whether the clause has these terms in a row, before any denial.
fn affirms(clause: &[Token], phrase: &[Term]) -> bool {
    let plain = clause.split(|token| token.sign == Sign::Denies).next().unwrap_or_default();
    terms(plain).collect::<Vec<_>>().windows(phrase.len()).any(|window| window == phrase)
}

/// Whether a source has the opposite word in the same place.
fn has_opposite(own: &[Token], sources: &[&[Token]]) -> bool {
    let has = |text: &[Token], side: i16| text.iter().any(|token| token.sign == Sign::Opposite(side));
    own.iter().enumerate().any(|(at, token)| {
        let Sign::Opposite(side) = token.sign else { return false };
        if has(own, -side) || sources.iter().any(|source| has(source, side)) {
            return false;
        }
        let (before, mut following) = neighbours(own, at);
        let after = following.next();
        sources.iter().any(|source| {
            (0..source.len()).filter(|&there| source[there].sign == Sign::Opposite(-side)).any(|there| {
                let (was_before, mut was_after) = neighbours(source, there);
                let same_place =
                    if after.is_some() { after == was_after.next() } else { before.is_some() && before == was_before };
                // "Not before" may honestly become "after".
                same_place && is_denied(source, there) == is_denied(own, at)
            })
        })
    })
}
