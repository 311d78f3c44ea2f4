//! Whether a bullet that is made of its source's words turns their meaning round.

use super::doubt::Doubt;
use super::sentences::{self, Sentence};
use super::wording::{Item, Wording};
use super::{places, relations};
use crate::text::words::{self, Sign, Token, Vocabulary, list};
use relations::Relation;

struct Reading<'a> {
    wording: Wording<'a>,
    relations: Vec<Relation>,
    /// Without what a choice passes over.
    tokens: Vec<Token>,
}

impl<'a> Reading<'a> {
    fn of(text: &'a str, vocabulary: &mut Vocabulary) -> Self {
        let wording = Wording::of(text, vocabulary);
        let relations = relations::of(&wording);
        let tokens = words::tokens(&relations::without_passed_over(text, &relations), vocabulary);
        Self { wording, relations, tokens }
    }

    fn swaps(&self, sources: &[&Reading]) -> bool {
        let stated: Vec<&Relation> = sources.iter().flat_map(|source| &source.relations).collect();
        self.relations.iter().any(|relation| relation.is_turned_round(&stated))
            || sources.iter().any(|source| places::are_exchanged(&self.wording, &source.wording))
    }

    /// Whether it denies or blames something that the source's own words do not.
    fn objects_to(&self, source: &Reading) -> bool {
        let denials = |tokens: &[Token]| tokens.iter().filter(|token| token.sign == Sign::Denies).count();
        let blames = |token: &Token| {
            matches!(token.sign, Sign::Faults | Sign::Opposite(..0))
                && !source.tokens.iter().any(|theirs| (theirs.sign, theirs.term) == (token.sign, token.term))
        };
        denials(&self.tokens) != denials(&source.tokens)
            || self.tokens.iter().any(blames)
            || list!("label-denying").occurs_in(self.wording.text)
    }

    fn takes_what_was_passed_over(&self, source: &Reading) -> bool {
        let is_chosen = |item: &&Item| !self.relations.iter().any(|relation| relation.passes_over(item.span.start));
        let terms: Vec<_> = self.wording.items.iter().filter(is_chosen).map(|item| item.term).collect();
        source.relations.iter().any(|relation| relation.is_overturned_by(&terms)) && !self.objects_to(source)
    }
}

/// `supports` are the sentences that the bullet rests on, best first, and `near` those around the best.
pub fn check(
    bullet: &str,
    supports: &[&Sentence],
    near: &[&Sentence],
    vocabulary: &mut Vocabulary,
) -> Result<(), Doubt> {
    let denied = sentences::after_denying_label(bullet).map(|rest| format!("not {rest}"));
    let bullet = Reading::of(denied.as_deref().unwrap_or(bullet), vocabulary);
    if let Some(main) = supports.first().filter(|main| main.is_disowned) {
        let main = Reading::of(sentences::after_denying_label(&main.text).unwrap_or(&main.text), vocabulary);
        let chooses = |reading: &Reading| reading.relations.iter().any(Relation::is_choice);
        let stands_apart = denied.is_some() || bullet.objects_to(&main) || (chooses(&bullet) && !chooses(&main));
        if !stands_apart && !bullet.swaps(&[&main]) {
            return Err(Doubt::Disowned);
        }
    }
    let held = supports.iter().filter(|sentence| !sentence.is_disowned);
    let sources: Vec<Reading> = held.map(|sentence| Reading::of(&sentence.text, vocabulary)).collect();
    let sources: Vec<&Reading> = sources.iter().collect();
    if sources.iter().any(|source| source.wording.text == bullet.wording.text) {
        return Ok(());
    }
    let said: Vec<&[Token]> = sources.iter().map(|source| source.tokens.as_slice()).collect();
    let claims = sources.iter().filter(|source| !source.wording.text.starts_with('#'));
    let claims: Vec<&[Token]> = claims.map(|source| source.tokens.as_slice()).collect();
    let mut stated = sources.iter().flat_map(|source| &source.relations);
    let restates = stated.any(|other| bullet.relations.iter().any(|own| own.restates(other)));
    if !restates && words::conflict(&bullet.tokens, &said, if claims.is_empty() { &said } else { &claims }).is_some() {
        return Err(Doubt::Flipped);
    }
    if bullet.swaps(&sources) {
        return Err(Doubt::Swapped);
    }
    if sources.first().is_some_and(|main| bullet.relations.iter().any(|own| own.parts_a_pair_of(&main.wording))) {
        return Err(Doubt::Flipped);
    }
    if sources.first().is_some_and(|main| bullet.takes_what_was_passed_over(main)) {
        return Err(Doubt::Disowned);
    }
    let near: Vec<Wording> = near.iter().map(|sentence| Wording::of(&sentence.text, vocabulary)).collect();
    let around: Vec<&Wording> = sources.iter().map(|source| &source.wording).chain(&near).collect();
    places::misplaced(&bullet.wording, &around).map_or(Ok(()), |literal| Err(Doubt::Misplaced(literal.to_owned())))
}
