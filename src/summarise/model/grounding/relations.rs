//! What a sentence puts before what: in time ("A before B") or by choice ("A instead of B").

use std::ops::Range;
use std::sync::LazyLock;

use super::wording::{Item, Kind, Wording};
use crate::text::words::{Term, list, sides};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Link {
    Order,
    Choice,
    /// "From B to A" may be a choice of A, or only a direction.
    Move,
}

#[derive(Debug)]
pub struct Relation {
    link: Link,
    /// What is earlier, or chosen. Neither side has the terms that they share.
    first: Vec<Term>,
    second: Vec<Term>,
    is_denied: bool,
    /// For a choice, the bytes that name what was passed over.
    passed_over: Option<Range<usize>>,
}

/// Words that stand between the two sides, and those of which one must open the left side, if any.
struct Pivot {
    words: Vec<&'static str>,
    openers: Vec<&'static str>,
    link: Link,
    is_left_first: bool,
}

static PIVOTS: LazyLock<Vec<Pivot>> = LazyLock::new(|| {
    let lists = [
        (list!("left-is-earlier"), Link::Order, true),
        (list!("right-is-earlier"), Link::Order, false),
        (list!("left-is-chosen"), Link::Choice, true),
        (list!("right-is-chosen"), Link::Choice, false),
        (list!("left-is-goal"), Link::Move, true),
        (list!("right-is-goal"), Link::Move, false),
    ];
    let mut pivots = Vec::new();
    for (list, link, is_left_first) in lists {
        for [phrases, openers] in list.lines().map(|(_, line)| sides(line)) {
            let pivot = |phrase: &'static str| Pivot {
                words: phrase.split(' ').collect(),
                openers: openers.clone().collect(),
                link,
                is_left_first,
            };
            pivots.extend(phrases.map(pivot));
        }
    }
    pivots
});

pub fn of(wording: &Wording) -> Vec<Relation> {
    let stands =
        |pivot: &Pivot, at| (at..).zip(&pivot.words).all(|(at, word)| wording.word(at).eq_ignore_ascii_case(word));
    let at_place = |at| PIVOTS.iter().filter(|pivot| stands(pivot, at)).find_map(|pivot| relation(wording, pivot, at));
    (0..wording.items.len()).filter_map(at_place).collect()
}

fn relation(wording: &Wording, pivot: &Pivot, at: usize) -> Option<Relation> {
    let items = &wording.items;
    let is_pause = |at: usize| items.get(at).is_some_and(|item| item.kind == Kind::Pause);
    if items[at].denies && !at.checked_sub(1).is_some_and(is_pause) {
        return None;
    }
    let (mut left, right) = (wording.clause_before(at), wording.clause_from(at + pivot.words.len()));
    let mut is_denied = wording.denies(left.clone());
    if !pivot.openers.is_empty() {
        let opens = |&at: &usize| pivot.openers.iter().any(|word| wording.word(at).eq_ignore_ascii_case(word));
        left.start = left.clone().rfind(opens)?;
    } else if wording.terms(left.clone()).is_empty() {
        // "Before B, do A", or else "Do A, then B".
        let leads = left.start == 0 || items[left.start - 1].kind == Kind::Stop;
        left = match leads {
            true if is_pause(right.end) => wording.clause_from(right.end + 1),
            true => return None,
            false => wording.clause_before(left.start - 1),
        };
        is_denied |= wording.denies(left.clone());
    }
    let left_terms = wording.terms(left.start + usize::from(!pivot.openers.is_empty())..left.end);
    let right_terms = wording.terms(right.clone());
    let apart = |own: &[Term], other: &[Term]| own.iter().filter(|t| !other.contains(t)).copied().collect::<Vec<_>>();
    let (mut first, mut second) = (apart(&left_terms, &right_terms), apart(&right_terms, &left_terms));
    if first.is_empty() || second.is_empty() {
        return None;
    }
    // "Never B before A" puts A first.
    if pivot.is_left_first == is_denied {
        std::mem::swap(&mut first, &mut second);
    }
    let loser = if pivot.is_left_first { at..right.end } else { left.start..right.start };
    let is_choice = pivot.link == Link::Choice && !is_denied && !loser.is_empty();
    let passed_over = is_choice.then(|| items[loser.start].span.start..items[loser.end - 1].span.end);
    Some(Relation { link: pivot.link, first, second, is_denied, passed_over })
}

/// The text with only what it chooses. A preference does not say that the other way is false.
pub fn without_passed_over(text: &str, relations: &[Relation]) -> String {
    let mut cuts: Vec<_> = relations.iter().filter_map(|relation| relation.passed_over.clone()).collect();
    cuts.sort_by_key(|cut| cut.start);
    let (mut rest, mut from) = (String::new(), 0);
    for cut in cuts {
        rest.push_str(&text[from..cut.start.max(from)]);
        from = cut.end.max(from);
    }
    rest + &text[from..]
}

fn shared(one: &[Term], other: &[Term]) -> usize {
    one.iter().filter(|term| other.contains(term)).count()
}

impl Relation {
    /// Whether the source relates the same two things, and only the other way round.
    pub fn is_turned_round(&self, source: &[&Relation]) -> bool {
        let best = |first: &[Term], second: &[Term]| {
            let is_order = self.link == Link::Order;
            let alike = source
                .iter()
                .filter(|other| (other.link == Link::Order, other.is_denied) == (is_order, self.is_denied));
            let both = alike.map(|other| (shared(first, &other.first), shared(second, &other.second)));
            both.filter(|&(one, other)| one > 0 && other > 0).map(|(one, other)| one + other).max()
        };
        best(&self.second, &self.first) > best(&self.first, &self.second)
    }

    /// Whether one says "A before B" and the other "never B before A".
    pub fn restates(&self, other: &Self) -> bool {
        [self.link, other.link] == [Link::Order; 2]
            && self.is_denied != other.is_denied
            && shared(&self.first, &other.first) > 0
            && shared(&self.second, &other.second) > 0
    }

    /// Whether these terms have what was passed over in the place of what was chosen.
    pub fn is_overturned_by(&self, terms: &[Term]) -> bool {
        self.is_choice()
            && terms.contains(&self.second[0])
            && shared(&self.second, terms) * 2 >= self.second.len()
            && (1..self.first.len()).contains(&shared(&self.first, terms))
    }

    /// Whether this is "A, not B" and the source has "A and B".
    pub fn parts_a_pair_of(&self, source: &Wording) -> bool {
        let is_pair = |(at, row): (usize, &[Item])| {
            let has = |side: &[Term]| side.contains(&row[0].term) || side.contains(&row[2].term);
            list!("pairing").has(source.word(at + 1)) && has(&self.first) && has(&self.second)
        };
        self.is_choice() && source.items.windows(3).enumerate().any(is_pair)
    }

    pub fn passes_over(&self, byte: usize) -> bool {
        self.passed_over.as_ref().is_some_and(|bytes| bytes.contains(&byte))
    }

    pub fn is_choice(&self) -> bool {
        self.passed_over.is_some()
    }
}
