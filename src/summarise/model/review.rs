//! Deciding which of a model's bullets to believe, and making a draft of them. Pure.

use rustc_hash::FxHashSet;

use super::grounding::{Doubt, Source};
use super::reply::{self, Claim, Ending, Reply, quoted};
use super::tally::Tally;
use crate::memory::summary::{self, Brief, Bullet, Draft, Passage};
use crate::summarise::builtin;
use crate::text::redact::Redactor;
use crate::text::words::list;
use crate::text::{display, secrets};

/// A longer line is a copy of an entry or a model stuck in a loop, not one fact.
const LONGEST_BULLET_BYTES: usize = 2000;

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
            && !list!("not-for-pinning").items().iter().any(|phrase| lower.contains(phrase))
            && !self.brief.pinned.iter().any(|pinned| pinned.contains(text))
            && self.source.is_verbatim(text)
    }

    /// The built-in ranking enforces the room, and fills what the model left unused.
    pub fn into_draft(mut self) -> Draft {
        self.bullets.sort_by_key(|(place, _)| *place);
        let mut brief = self.brief.clone();
        brief.kept.extend(self.pins.iter().map(String::as_str));
        let given = self.bullets.drain(..).map(|(_, bullet)| bullet).collect();
        let mut bullets = builtin::summarise(&brief, given);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::summary::Room;

    const FIRST: &str = "The ledger export must wait for the nightly backup.";
    const SECOND: &str = "Refunds over 500 euros need a second approval.";
    const ORDER: &str = "You must rotate the signing keys every quarter.";
    const KEPT: &str = "Deploys are frozen on Fridays.";
    const INVENTED: &str = "Penguins migrate south whenever glaciers melt.";

    fn brief() -> Brief<'static> {
        Brief {
            passages: [FIRST, SECOND, ORDER].map(|text| Passage { text, ..Passage::default() }).into(),
            earlier: vec![Bullet { text: "An earlier fact.".to_owned(), ..Bullet::default() }; 2],
            pinned: vec!["## 📌 Pinned\n"],
            kept: vec![KEPT],
            room: Room { bytes: 1000, lines: None, line_end: "\r\n" },
            longest_reply_bytes: 1000,
            pin_bytes: 512,
        }
    }

    /// Gives `result` the review after these replies, and whether it believed the last.
    fn reviewed<T>(brief: &Brief, replies: &[&[&str]], result: impl Fn(Review, bool) -> T) -> T {
        let redactor = Redactor::new(std::iter::empty(), None);
        let mut review = Review::new(brief, &brief.passages, &redactor);
        let mut is_believed = true;
        for lines in replies {
            is_believed = review.consider(reply::claims(&format!("- {}", lines.join("\n- ")))).is_ok();
        }
        result(review, is_believed)
    }

    #[test]
    fn a_reply_is_believed_unless_most_of_it_is_ungrounded_or_all_of_it_is_idle() {
        let other = "Volcanoes rarely erupt beneath frozen lakes.";
        let pin = format!("PIN: {FIRST}");
        for (replies, expected) in [
            (&[&[FIRST, SECOND, FIRST, KEPT, INVENTED, other][..]][..], (true, 4, 2)),
            (&[&[FIRST, INVENTED, other]], (false, 3, 2)),
            (&[&[KEPT]], (false, 0, 0)),
            (&[&[FIRST], &[KEPT]], (true, 1, 0)),
            (&[&[&pin], &[KEPT]], (true, 1, 0)),
        ] {
            let found = reviewed(&brief(), replies, |review, ok| (ok, review.tally.bullets, review.tally.ungrounded));
            assert_eq!(found, expected, "{replies:?}");
        }
    }

    #[test]
    fn a_bullet_takes_its_date_and_place_from_its_source() {
        let (mut brief, date) = (brief(), Some(crate::text::date::Date { year: 2026, month: 3, day: 1 }));
        brief.passages[1].date = date;
        let expected = Bullet { date, text: SECOND.to_owned(), position: 3, ..Bullet::default() };
        assert_eq!(reviewed(&brief, &[&[SECOND]], |review, _| review.bullets), [(0, expected)]);
    }

    #[test]
    fn only_new_harmless_verbatim_sentences_are_pinned_and_only_as_far_as_they_fit() {
        let both = FIRST.len() + SECOND.len() + 2 * "- \r\n".len();
        let reply =
            [FIRST, SECOND, ORDER, "The ledger export must wait for the backup."].map(|text| format!("PIN: {text}"));
        let reply: Vec<&str> = reply.iter().map(String::as_str).collect();
        for (pinned, pin_bytes, expected) in [
            (vec!["📌"], 512, vec![FIRST, SECOND]),
            (vec!["📌"], both, vec![FIRST, SECOND]),
            (vec!["📌"], both - 1, vec![FIRST]),
            (vec![FIRST], 512, vec![SECOND]),
            (vec![], 512, vec![]),
        ] {
            let brief = Brief { pinned, pin_bytes, ..brief() };
            assert_eq!(reviewed(&brief, &[&reply], |review, _| review.into_draft().pins), expected);
        }
    }

    #[test]
    fn grounded_text_is_still_dropped_if_it_is_too_long_or_not_plain() {
        let padded = |bytes: usize| format!("{FIRST}{}", ".".repeat(bytes - FIRST.len()));
        let texts = [padded(LONGEST_BULLET_BYTES), padded(LONGEST_BULLET_BYTES + 1), format!("{FIRST}\x1b")];
        let passes = |text: &String| reviewed(&brief(), &[], |mut review, _| review.check(text).is_ok());
        assert_eq!(texts.each_ref().map(passes), [true, false, false]);
    }

    #[test]
    fn neither_the_model_nor_the_ranking_can_bring_back_the_key() {
        let (brief, redactor) = (brief(), Redactor::new(std::iter::empty(), Some("euros need a second")));
        let mut review = Review::new(&brief, &brief.passages, &redactor);
        assert!(review.check(SECOND).is_err());
        let texts = summary::render(&review.into_draft().bullets, "\n");
        assert!(texts.contains(FIRST) && !texts.contains(SECOND), "{texts}");
    }

    #[test]
    fn only_a_finished_list_counts() {
        for (text, ending, expected) in [
            ("- A fact.", Ending::Normal, Ok(1)),
            ("Sorry.", Ending::Normal, Err("no bullets")),
            (" ", Ending::Normal, Err("was empty")),
            ("", Ending::CutOff, Err("before it began")),
            ("- A fa", Ending::CutOff, Err("at its limit")),
            ("- A fact.", Ending::Refused, Err("refused")),
        ] {
            let found = claims(&Reply { text: text.to_owned(), ending, input_tokens: 0, output_tokens: 0 });
            match expected {
                Ok(count) => assert_eq!(found.unwrap().len(), count),
                Err(cause) => assert!(found.unwrap_err().contains(cause), "{cause}"),
            }
        }
    }
}
