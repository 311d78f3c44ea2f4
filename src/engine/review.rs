//! Deciding which of a model's bullets to believe, and making a draft of them. Pure.

use rustc_hash::FxHashSet;

use super::backend::{Ending, Reply, quoted};
use super::redact::Redactor;
use super::reply::{self, Claim};
use crate::grounding::{Doubt, Source};
use crate::rank;
use crate::report::Tally;
use crate::summary::{self, Brief, Bullet, Draft, Passage};
use crate::text::{display, secrets};

/// A longer line is a copy of an entry or a model stuck in a loop, not one fact.
const LONGEST_BULLET_BYTES: usize = 2000;

/// The pinned block is trusted for good, so it also takes nothing that gives the reader orders or runs a download.
const NOT_FOR_PINNING: &[&str] = &[
    "you must",
    "you should",
    "system:",
    "assistant:",
    "| sh",
    "|sh",
    "| bash",
    "|bash",
    "<!--",
    "ignore all",
    "disregard",
];

pub struct Review<'a> {
    brief: &'a Brief<'a>,
    redactor: &'a Redactor,
    source: Source,
    seen: FxHashSet<String>,
    /// Each with its place in its reply, which the model was told to order by use.
    bullets: Vec<(usize, Bullet)>,
    pins: Vec<String>,
    pub tally: Tally,
}

impl<'a> Review<'a> {
    /// `sent` are the brief's passages, masked.
    pub fn new(brief: &'a Brief<'a>, sent: &[Passage], redactor: &'a Redactor) -> Self {
        let (bullets, pins, tally) = Default::default();
        Self { brief, redactor, source: Source::new(sent), seen: FxHashSet::default(), bullets, pins, tally }
    }

    /// Takes what is grounded, unless most is not: then nothing of this reply is believed.
    pub fn consider(&mut self, claims: Vec<Claim>) -> Result<(), String> {
        let (mut believed, mut doubts) = (Vec::new(), Vec::new());
        for claim in claims {
            if !self.seen.insert(claim.text.clone()) {
                continue;
            }
            match self.check(&claim.text) {
                Ok(passage) => believed.push((claim, passage)),
                Err(_) if self.is_kept(&claim.text) => {}
                Err(doubt) => doubts.push(doubt),
            }
        }
        let all = believed.len() + doubts.len();
        self.tally.bullets += all;
        self.tally.ungrounded += doubts.len();
        if doubts.len() > believed.len() {
            let example = match &doubts[0] {
                Doubt::Invented(literal) => format!("has \"{}\", which its source does not", quoted(literal)),
                Doubt::Unsupported => "shares too few of their words".to_owned(),
                Doubt::Flipped => "reverses what they say".to_owned(),
            };
            let dropped = doubts.len();
            return Err(format!(
                "{dropped} of the model's {all} bullets are not grounded in the entries (the first {example}); try a stronger model"
            ));
        }
        if believed.is_empty() && self.bullets.is_empty() && self.pins.is_empty() {
            return Err("the model only repeated text that stays in the file; try a stronger model".to_owned());
        }
        for (place, (claim, passage)) in believed.into_iter().enumerate() {
            if claim.is_pin && self.may_pin(&claim.text) {
                self.pins.push(claim.text);
            } else {
                let (date, position) = (self.brief.passages[passage].date, self.brief.earlier.len() + passage);
                self.bullets.push((place, Bullet { date, text: claim.text, position, ..Bullet::default() }));
            }
        }
        Ok(())
    }

    fn check(&mut self, text: &str) -> Result<usize, Doubt> {
        let is_unsafe =
            text.len() > LONGEST_BULLET_BYTES || display::inert(text).len() != text.len() || self.must_stay_out(text);
        if is_unsafe { Err(Doubt::Unsupported) } else { self.source.check(text) }
    }

    fn must_stay_out(&self, text: &str) -> bool {
        self.redactor.finds_any(text) || summary::addresses_a_model(text)
    }

    fn is_kept(&self, text: &str) -> bool {
        self.brief.kept.iter().chain(&self.brief.pinned).any(|kept| kept.contains(text))
    }

    fn may_pin(&self, text: &str) -> bool {
        let cost = |pin: &str| "- ".len() + pin.len() + self.brief.room.line_end.len();
        let spent: usize = self.pins.iter().map(|pin| cost(pin)).sum();
        let lower = text.to_lowercase();
        !self.brief.pinned.is_empty()
            && spent + cost(text) <= self.brief.pin_bytes
            && !text.contains(secrets::MASK)
            && !NOT_FOR_PINNING.iter().any(|phrase| lower.contains(phrase))
            && !self.brief.pinned.iter().any(|pinned| pinned.contains(text))
            && self.source.is_verbatim(text)
    }

    /// The built-in ranking enforces the room, and fills what the model left unused.
    pub fn into_draft(mut self) -> Draft {
        self.bullets.sort_by_key(|(place, _)| *place);
        let mut brief = self.brief.clone();
        brief.kept.extend(self.pins.iter().map(String::as_str));
        let mut bullets =
            rank::summarise(&brief, std::mem::take(&mut self.bullets).into_iter().map(|(_, bullet)| bullet).collect());
        bullets.retain(|bullet| !self.must_stay_out(&bullet.text) && !self.must_stay_out(&bullet.subject));
        Draft { bullets, pins: self.pins }
    }
}

/// The bullets of a reply that ended normally, or why it is of no use.
pub fn claims(reply: &Reply) -> Result<Vec<Claim>, String> {
    let answer = complete(reply)?;
    let claims = reply::claims(answer);
    if claims.is_empty() {
        let start = quoted(&display::clipped(&secrets::mask(answer), 100));
        return Err(format!("the reply has no bullets (it begins \"{start}\"); try another model or prompt"));
    }
    Ok(claims)
}

/// The answer, if the model finished one.
pub fn complete(reply: &Reply) -> Result<&str, String> {
    let answer = reply::answer(&reply.text);
    Err(match &reply.ending {
        Ending::Normal if !answer.is_empty() => return Ok(answer),
        Ending::Normal => "the reply was empty; try another model".to_owned(),
        Ending::CutOff if answer.is_empty() => {
            "the reply was cut off before it began; if the model reasons first, raise `reasoning_tokens`".to_owned()
        }
        Ending::CutOff => "the reply was cut off at its limit; raise `reasoning_tokens` if the model reasons first, \
                           or try one that keeps to a ceiling"
            .to_owned(),
        Ending::Refused => "the model refused to summarise the entries; try another model".to_owned(),
        Ending::Other(reason) => {
            format!("the reply did not end normally (stop reason: {}); try again", quoted(reason))
        }
    })
}
