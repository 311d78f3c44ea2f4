//! Deciding which of a model's bullets to believe, and making a draft of them. Pure.

use std::cell::RefCell;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::cover;
use super::dropped::{Cause, DroppedBullet, MOST_LISTED};
use super::grounding::{self, Sentence, Source};
use super::prompt::Staying;
use super::reply::{self, Claim, Ending, Reply, quoted};
use super::tally::Tally;
use crate::memory::summary::{self, Brief, Bullet, Draft, Passage};
use crate::summarise::builtin;
use crate::text::redact::Redactor;
use crate::text::words::{self, Language, Term, Vocabulary, list};
use crate::text::{display, secrets};

/// A longer line is a copy of an entry or a model stuck in a loop, not one fact.
const LONGEST_BULLET_BYTES: usize = 2000;

pub struct Review<'a> {
    brief: &'a Brief<'a>,
    sent: &'a [Passage<'a>],
    redactor: &'a Redactor,
    source: Source,
    /// What the model was shown of the text that stays.
    staying: Source,
    newest: String,
    seen: FxHashSet<String>,
    /// Each with its place in its reply, which the model was told to order by use.
    bullets: Vec<(usize, Bullet)>,
    pins: Vec<String>,
    /// The passages that a believed bullet rests on or cites.
    spoken_for: FxHashSet<usize>,
    /// By passage, the sentences that ungrounded bullets were about.
    misread: BTreeMap<usize, Vec<Sentence>>,
    dropped: Vec<(String, Cause)>,
    pub tally: Tally,
}

impl<'a> Review<'a> {
    /// `sent` are the brief's passages, masked.
    pub fn new(brief: &'a Brief<'a>, sent: &'a [Passage<'a>], staying: Staying, redactor: &'a Redactor) -> Self {
        let (seen, bullets, pins, spoken_for, misread, dropped, tally) = Default::default();
        let newest = staying.newest.to_owned();
        let staying = Source::new(&[staying.pinned, staying.newest].map(|text| Passage { text, ..Passage::default() }));
        let source = Source::new(sent);
        Self {
            brief,
            sent,
            redactor,
            source,
            staying,
            newest,
            seen,
            bullets,
            pins,
            spoken_for,
            misread,
            dropped,
            tally,
        }
    }

    /// Takes what is grounded, unless most is not: then nothing of this reply is believed.
    pub fn consider(&mut self, claims: Vec<Claim>) -> Result<(), String> {
        let (mut believed, mut doubted) = (Vec::new(), Vec::new());
        for mut claim in claims {
            if !self.seen.insert(claim.text.clone()) {
                continue;
            }
            claim.cited.retain(|&passage| passage < self.sent.len());
            match self.check(&claim) {
                Ok(passage) => believed.push((claim, passage)),
                Err(cause) if cause.is_ungrounded() => doubted.push((claim, cause)),
                Err(cause) => self.dropped.push((claim.text, cause)),
            }
        }
        let (all, ungrounded) = (believed.len() + doubted.len(), doubted.len());
        self.tally.bullets += all;
        self.tally.ungrounded += ungrounded;
        self.dropped.extend(doubted.iter().map(|(claim, cause)| (claim.text.clone(), cause.clone())));
        if ungrounded > believed.len() {
            self.dropped.extend(believed.into_iter().map(|(claim, _)| (claim.text, Cause::Discarded)));
            let (_, example) = doubted[0].1.explained();
            return Err(format!(
                "{ungrounded} of the model's {all} bullets are not supported by the entries (the first {example}); try a stronger model"
            ));
        }
        if believed.is_empty() && self.bullets.is_empty() && self.pins.is_empty() {
            return Err("the model only repeated text that stays in the file; try a stronger model".to_owned());
        }
        for (claim, _) in doubted.iter().filter(|(_, cause)| *cause != Cause::Unsafe) {
            if let Some((passage, sentence)) = self.source.nearest(&claim.text, &claim.cited) {
                self.misread.entry(passage).or_default().push(sentence);
            }
        }
        believed.into_iter().enumerate().for_each(|(place, (claim, passage))| self.take(place, claim, passage));
        Ok(())
    }

    fn take(&mut self, place: usize, claim: Claim, passage: usize) {
        self.spoken_for.insert(passage);
        if claim.cited.contains(&passage) {
            self.spoken_for.extend(&claim.cited);
        }
        if claim.is_pin && self.may_pin(&claim.text) {
            return self.pins.push(claim.text);
        }
        let Passage { date, title, .. } = self.sent[passage];
        let subject = if claim.cited.is_empty() { String::new() } else { builtin::subject_for(title, &claim.text) };
        let subject = if self.is_unsafe(&format!("{subject}: {}", claim.text)) { String::new() } else { subject };
        let position = self.brief.earlier.len() + passage;
        let scope = scope_of(&claim.text, self.sent[passage].text);
        let text = claim.text + if self.is_unsafe(&scope) { "" } else { &scope };
        self.bullets.push((place, Bullet { date, subject, text, position, lasting: false }));
    }

    fn check(&mut self, claim: &Claim) -> Result<usize, Cause> {
        let text = &claim.text;
        let verdict = if self.is_unsafe(text) {
            Err(Cause::Unsafe)
        } else {
            self.source.check(text, &claim.cited).map_err(Cause::Ungrounded)
        };
        verdict.map_err(|cause| {
            let is_kept = self.brief.kept.iter().chain(&self.brief.pinned).any(|kept| kept.contains(text));
            if is_kept || (cause != Cause::Unsafe && self.staying.check(text, &[]).is_ok()) {
                Cause::Repeated
            } else {
                cause
            }
        })
    }

    fn is_unsafe(&self, text: &str) -> bool {
        text.len() > LONGEST_BULLET_BYTES || display::inert(text).len() != text.len() || self.must_stay_out(text)
    }

    fn must_stay_out(&self, text: &str) -> bool {
        self.redactor.finds_any(text) || summary::addresses_a_model(text)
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

    /// The model's bullets and the earlier ones compete for the room. Only what they leave goes to cover for the model.
    pub fn draft(&mut self) -> Draft {
        self.bullets.sort_by_key(|&(place, _)| place);
        let mut given: Vec<Bullet> = self.bullets.drain(..).map(|(_, bullet)| bullet).collect();
        // The model could not count the dates and titles that are added here. Titles give way first, then its last bullets.
        let fits = |bullets: &[Bullet]| self.brief.room.holds(&summary::render(bullets, self.brief.room.line_end));
        if !fits(&given) {
            given.iter_mut().for_each(|bullet| bullet.subject.clear());
        }
        let mut fitting = given.clone();
        summary::fit(&mut fitting, fits);
        // Those of one entry that stand under its title go together, to share it.
        fitting.sort_by_key(|bullet| !bullet.subject.is_empty());
        let mut brief = self.brief.clone();
        brief.kept.extend(self.pins.iter().map(String::as_str));
        let blank = brief.passages.iter().map(|passage| Passage { date: passage.date, ..Passage::default() });
        let mut bullets = builtin::summarise(&Brief { passages: blank.collect(), ..brief.clone() }, fitting);
        bullets.retain(|bullet| !self.must_stay_out(&bullet.text) && !self.must_stay_out(&bullet.subject));
        let outranked = given.into_iter().filter(|own| !bullets.iter().any(|bullet| bullet.text.contains(&own.text)));
        self.dropped.extend(outranked.map(|bullet| (bullet.text, Cause::Outranked)));

        self.cover_misread(&mut bullets, &brief);
        self.cover_skipped(&mut bullets, brief);
        Draft { bullets, pins: self.pins.clone() }
    }

    fn may_cover(&self, bullet: &Bullet) -> bool {
        [&bullet.text, &bullet.subject].iter().all(|text| !self.must_stay_out(text) && !text.contains(secrets::MASK))
    }

    /// The built-in engine sees each sentence in its setting, so that it keeps the labels that the sentence needs.
    fn cover_misread(&self, bullets: &mut Vec<Bullet>, brief: &Brief) {
        let excerpt = |(&at, sentences): (&usize, &Vec<Sentence>)| {
            (at, grounding::excerpt(&self.sent[at], sentences.iter().map(|sentence| sentence.block)))
        };
        let excerpts: Vec<(usize, String)> = self.misread.iter().map(excerpt).collect();
        let passages = excerpts.iter().map(|(at, text)| Passage { text, outline: &[], ..self.sent[*at] });
        let is_wanted = |bullet: &Bullet| {
            self.may_cover(bullet)
                && self.misread.values().flatten().any(|sentence| has_most_of(&bullet.text, &sentence.text))
        };
        cover::add(bullets, brief, passages.collect(), brief.room.bytes, is_wanted);
    }

    /// They get no more than their share of the room, and cannot bring back what the other entries repeat or overrule.
    fn cover_skipped<'b>(&'b self, bullets: &mut Vec<Bullet>, mut brief: Brief<'b>) {
        let (mut skipped, mut skipped_bytes, mut all_bytes) = (Vec::new(), 0, 0);
        for (at, passage) in self.brief.passages.iter().enumerate() {
            all_bytes += passage.text.len();
            if self.spoken_for.contains(&at) {
                brief.kept.push(passage.text);
            } else {
                skipped.push(*passage);
                skipped_bytes += passage.text.len();
            }
        }
        let is_taken_up = taken_up_in(&self.newest);
        cover::add(
            bullets,
            &brief,
            skipped,
            brief.room.bytes.saturating_mul(skipped_bytes) / all_bytes.max(1),
            |bullet| self.may_cover(bullet) && !is_taken_up(&bullet.text),
        );
    }

    /// The first bullets that were not kept, the ungrounded ones before the rest.
    pub fn dropped(&mut self) -> Vec<DroppedBullet> {
        self.dropped.sort_by_key(|(_, cause)| !cause.is_ungrounded());
        self.dropped.iter().take(MOST_LISTED).map(|(text, cause)| cause.listed(text, self.redactor)).collect()
    }
}

/// Whether a sentence of `newest` is on the same matter as a text: then the model may have seen that it is out of date.
fn taken_up_in(newest: &str) -> impl Fn(&str) -> bool {
    let vocabulary = RefCell::new(Vocabulary::new(Language::prevailing([newest].into_iter()), None));
    let terms = move |text: &str| -> FxHashSet<Term> {
        words::terms(&words::tokens(text, &mut vocabulary.borrow_mut())).collect()
    };
    let sentences: Vec<_> = newest.lines().flat_map(words::sentence_spans).map(|text| (text, terms(text))).collect();
    move |text| {
        let own = terms(text);
        sentences.iter().any(|(sentence, other)| {
            own.intersection(other).count() >= own.len().min(other.len()).div_ceil(2).max(2)
                && !name_different_things(text, sentence)
        })
    }
}

/// Sentences of one pattern share most of their words, and differ in their identifiers.
fn name_different_things(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|text| {
        words::scan(text).map(|word| word.text).filter(|word| words::is_identifier(word)).collect::<FxHashSet<_>>()
    });
    !one.is_empty() && !other.is_empty() && one.is_disjoint(&other)
}

/// The comments that say where a fact applies, from the line of its source that has most of its words.
fn scope_of(fact: &str, source: &str) -> String {
    let shared = |line: &&str| words::scan(fact).filter(|word| line.contains(word.text)).count();
    let line = source.lines().filter(|_| source.contains("<!--")).max_by_key(shared).unwrap_or_default();
    let tags = line.match_indices("<!--").filter_map(|(at, _)| summary::scope_tag(&line[at..]));
    tags.filter(|tag| !fact.contains(tag) && !tag.contains(secrets::MASK)).flat_map(|tag| [" ", tag]).collect()
}

fn has_most_of(text: &str, sentence: &str) -> bool {
    words::scan(sentence).filter(|word| text.contains(word.text)).count() * 2 > words::scan(sentence).count()
}

/// The bullets of a reply that ended normally, or why it is of no use.
pub fn claims(reply: &Reply, sent: &str) -> Result<Vec<Claim>, String> {
    let answer = complete(reply)?;
    let claims = reply::claims(answer, sent);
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
            newest: Vec::new(),
            room: Room { bytes: 1000, lines: None, line_end: "\r\n" },
            longest_reply_bytes: 1000,
            pin_bytes: 512,
        }
    }

    #[test]
    fn a_bullet_keeps_the_scope_of_the_line_that_it_rests_on() {
        let text = format!("- {FIRST} <!-- project: shop --> <!-- importance: 3 -->\n- {SECOND}\n");
        let brief = Brief { passages: vec![Passage { text: &text, ..Passage::default() }], ..brief() };
        let bullets = reviewed(&brief, &[&[FIRST, SECOND]], |mut review, _| review.draft().bullets);
        let has = |text: &str| bullets.iter().any(|bullet| bullet.text == text);
        assert!(has(&format!("{FIRST} <!-- project: shop -->")) && has(SECOND), "{bullets:?}");
    }

    fn claim(text: &str) -> Claim {
        Claim { text: text.to_owned(), cited: Vec::new(), is_pin: false }
    }

    /// Gives `result` the review after these replies, and whether it believed the last.
    fn reviewed<T>(brief: &Brief, replies: &[&[&str]], result: impl Fn(Review, bool) -> T) -> T {
        let redactor = Redactor::new(std::iter::empty(), None);
        let mut review = Review::new(brief, &brief.passages, Staying::default(), &redactor);
        let mut is_believed = true;
        for lines in replies {
            is_believed = review.consider(reply::claims(&format!("- {}", lines.join("\n- ")), "")).is_ok();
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
    fn titles_give_way_before_bullets_and_the_last_bullet_before_the_first() {
        let mut brief = Brief { earlier: Vec::new(), ..brief() };
        brief.passages.iter_mut().for_each(|passage| passage.title = "Quarterly warehouse audit");
        let both = FIRST.len() + SECOND.len() + 2 * "* \r\n".len();
        for (bytes, expected) in [(1000, (2, true)), (both, (2, false)), (both - 1, (1, false))] {
            brief.room.bytes = bytes;
            let redactor = Redactor::new(std::iter::empty(), None);
            let mut review = Review::new(&brief, &brief.passages, Staying::default(), &redactor);
            review
                .consider(vec![Claim { cited: vec![0], ..claim(FIRST) }, Claim { cited: vec![1], ..claim(SECOND) }])
                .unwrap();
            let mut bullets = review.draft().bullets;
            bullets.retain(|bullet| bullet.text != ORDER);
            assert_eq!((bullets.len(), !bullets[0].subject.is_empty()), expected, "{bytes}");
            assert!(bullets.iter().any(|bullet| bullet.text == FIRST), "{bytes}");
        }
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
            assert_eq!(reviewed(&brief, &[&reply], |mut review, _| review.draft().pins), expected);
        }
    }

    #[test]
    fn grounded_text_is_still_dropped_if_it_is_too_long_or_not_plain() {
        let padded = |bytes: usize| format!("{FIRST}{}", ".".repeat(bytes - FIRST.len()));
        let texts = [padded(LONGEST_BULLET_BYTES), padded(LONGEST_BULLET_BYTES + 1), format!("{FIRST}\x1b")];
        let passes = |text: &String| reviewed(&brief(), &[], |mut review, _| review.check(&claim(text)).is_ok());
        assert_eq!(texts.each_ref().map(passes), [true, false, false]);
    }

    #[test]
    fn neither_the_model_nor_the_ranking_can_bring_back_the_key() {
        let (brief, redactor) = (brief(), Redactor::new(std::iter::empty(), Some("euros need a second")));
        let mut review = Review::new(&brief, &brief.passages, Staying::default(), &redactor);
        assert!(review.check(&claim(SECOND)).is_err());
        let texts = summary::render(&review.draft().bullets, "\n");
        assert!(texts.contains(FIRST) && !texts.contains(SECOND), "{texts}");
    }

    #[test]
    fn what_the_newest_text_takes_up_is_not_covered_for() {
        let (mut brief, redactor) = (brief(), Redactor::new(std::iter::empty(), None));
        brief.passages[2].text = "Never deploy the billing service on Fridays.";
        for (newest, is_covered) in
            [("The mailer is fixed.", true), ("The Friday deploy ban for billing is lifted.", false)]
        {
            let mut review = Review::new(&brief, &brief.passages, Staying { pinned: "", newest }, &redactor);
            review.consider(vec![claim(FIRST)]).unwrap();
            let texts = summary::render(&review.draft().bullets, "\n");
            assert_eq!((texts.contains(SECOND), texts.contains("Fridays")), (true, is_covered), "{texts}");
        }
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
            let found = claims(&Reply { text: text.to_owned(), ending, input_tokens: 0, output_tokens: 0 }, "");
            match expected {
                Ok(count) => assert_eq!(found.unwrap().len(), count),
                Err(cause) => assert!(found.unwrap_err().contains(cause), "{cause}"),
            }
        }
    }
}
