//! From entries and bullets to facts: each sentence gets its role and its subject from the labels above it.

use super::blocks;
use super::context::{self, Leaning};
use super::cues::Cues;
use super::facts::{Fact, Facts, LONGEST_BYTES, Origin};
use super::frames::{Frame, Frames, LONGEST_SUBJECT, PARAGRAPH_DEPTH, heading_frame};
use super::label::{self, Filing, Label};
use super::prose;
use crate::memory::summary::{Bullet, Passage};
use crate::text::date::Date;
use crate::text::markdown::Shape;
use crate::text::words::{self, list};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Prose,
    /// After a speaker's name.
    Speech,
    /// After a semicolon in a long sentence.
    Clause,
}

/// Deeper lists are read as flat, so that looking up through the frames stays cheap.
const DEEPEST_NESTING: u8 = 8;
const SHORTEST_BLOCK: usize = 4;
const LONGEST_BYLINE: usize = 80;
const LONGEST_BINDING_LABEL: usize = 40;
/// What a heading needs to be a fact at all.
const SHORTEST_TITLE: usize = 20;
const FEWEST_TITLE_TERMS: u16 = 3;
/// The words that it then needs if it has a verb, if it is over a lesson, and if it is only its entry's title.
const WORDS_IN_STATEMENT: u16 = 5;
const WORDS_OVER_LESSON: u16 = 6;
const WORDS_IN_TITLE: u16 = 8;
/// The words that a sentence needs: with one term; with no subject, to count and to be whole; not to lean on the last.
const WORDS_WITH_ONE_TERM: u16 = 3;
const WORDS_TO_COUNT: u16 = 2;
const WORDS_TO_BE_WHOLE: u16 = 4;
const WORDS_TO_STAND_ALONE: u16 = 10;

pub fn bullet(facts: &mut Facts, bullet: &Bullet, origin: Origin, entry: u32) {
    let shown = label::split(&bullet.text).map_or(bullet.subject.as_str(), |(label, _)| label);
    let role = match label::classify(&shown[..shown.floor_char_boundary(LONGEST_SUBJECT)]).role {
        _ if bullet.lasting || origin == Origin::Given => Filing::Lesson,
        Some(Filing::Lesson) => Filing::Advice,
        Some(Filing::Byline) | None => Filing::Plain,
        Some(role) => role,
    };
    let subject = facts.subject(&bullet.subject, entry);
    let fact = Fact { origin, entry, date: bullet.date, subject, role, is_lead: true, ..Fact::default() };
    let fact = facts.scan(&[&bullet.text], fact);
    facts.all.push(fact);
}

/// Returns the number of the last entry: text that is kept may hold several.
pub fn passage(facts: &mut Facts, passage: &Passage, origin: Origin, entry: u32) -> u32 {
    let first = facts.all.len();
    let own = heading_frame(passage.title);
    let mut title = Frame { date: passage.date, ..own.clone() };
    title.label.is_binding |= matches!(passage.title, "user" | "assistant");
    let frames = Frames(vec![title]);
    let mut reader = Reader { facts, origin, entry, frames, last_lesson: None, is_withdrawn: false, was_asked: false };
    blocks::statements(&passage.blocks(), |shape, depth, text| match shape {
        Shape::Heading(level) if text == passage.title => reader.heading(Frame { depth: level.into(), ..own.clone() }),
        Shape::Heading(level) => reader.heading(Frame { depth: level.into(), ..heading_frame(text) }),
        Shape::Item => reader.block(PARAGRAPH_DEPTH + 1 + usize::from(depth.min(DEEPEST_NESTING)), text, false),
        Shape::Row => reader.block(PARAGRAPH_DEPTH + 1, text, true),
        Shape::Rule => reader.frames.0.retain(|frame| frame.depth < PARAGRAPH_DEPTH),
        _ => reader.block(PARAGRAPH_DEPTH, text, false),
    });
    let Reader { is_withdrawn, entry, .. } = reader;
    if origin == Origin::Passage {
        weigh_title(facts, first);
        facts.all[first..].iter_mut().for_each(|fact| fact.is_dropped |= is_withdrawn);
    }
    entry
}

/// The title of an entry that holds a lesson is often the lesson in short.
fn weigh_title(facts: &mut Facts, first: usize) {
    let Some(lesson) = facts.all[first..].iter().find(|fact| fact.is_lesson()).filter(|_| facts.all[first].is_title)
    else {
        return;
    };
    if facts.text(lesson) == facts.text(&facts.all[first]) {
        // Under that subject, a detail would say the lesson a second time.
        let title = facts.text(lesson).to_owned();
        for fact in &mut facts.all[first..] {
            fact.is_fragment |= facts.subjects[fact.subject as usize].text.starts_with(&title);
        }
    }
    let title = &mut facts.all[first];
    title.role = title.role.max(Filing::Advice);
    title.is_dropped &= title.shape.words < WORDS_OVER_LESSON || title.shape.is_title_case();
}

/// A block, taken apart. The name of its label may be empty.
struct Field {
    date: Option<Date>,
    name: String,
    label: Label,
    body: String,
}

impl Field {
    fn of(text: &str, is_row: bool) -> Self {
        let text = prose::undecorated(text);
        let (date, text) = prose::split_stamp(text).unwrap_or((None, text));
        let to_do = text.strip_prefix("[ ] ").map(|task| ("TODO", task));
        let text = prose::undecorated(text.strip_prefix("[x] ").or(text.strip_prefix("[X] ")).unwrap_or(text));
        let (name, body) = to_do.or_else(|| label::split(text).filter(|_| !is_row)).unwrap_or(("", text));
        let name = if name.is_empty() { String::new() } else { prose::bare_title(name) };
        let (label, mut body) = (label::classify(&name), prose::plain(prose::undecorated(body)));
        if label.is_silent {
            prose::capitalise(&mut body);
        }
        Self { date, name, label, body }
    }
}

struct Reader<'a> {
    facts: &'a mut Facts,
    origin: Origin,
    entry: u32,
    frames: Frames,
    last_lesson: Option<u32>,
    /// Its status says that it no longer holds.
    is_withdrawn: bool,
    /// The last turn of a conversation ended in a question.
    was_asked: bool,
}

impl Reader<'_> {
    fn heading(&mut self, frame: Frame) {
        self.frames.0.retain(|above| above.depth < frame.depth);
        self.last_lesson = None;
        self.entry += u32::from(self.origin == Origin::Kept);
        let title = frame.subject.as_str();
        let is_own = self.frames.0.len() == 1 && self.frames.0[0].subject == frame.subject;
        if is_own {
            self.frames.0[0].label = Label { is_generic: frame.label.is_generic, ..Label::default() };
        }
        if !frame.label.is_generic && title.len() >= SHORTEST_TITLE {
            let (label, rest) =
                label::split(title).map_or((Label::default(), ""), |(label, rest)| (label::classify(label), rest));
            let mut fact = self.facts.scan(&[if label.is_silent { rest } else { title }], self.blank());
            let shape = fact.shape;
            fact.role = label.filing().unwrap_or_default();
            // A heading that only names a topic is of use as a subject, not as a fact.
            let is_statement =
                shape.cues.any(Cues::VERB | Cues::RULE | Cues::NEGATION) || shape.opening.any(Cues::ORDER);
            let says_enough = fact.role == Filing::Lesson
                || (is_statement && shape.words >= WORDS_IN_STATEMENT)
                || (is_own && shape.words >= WORDS_IN_TITLE);
            fact.is_dropped = !says_enough || shape.is_title_case();
            if let Some(subject) = self.subject(false, "").filter(|_| shape.terms >= FEWEST_TITLE_TERMS) {
                self.facts.all.push(Fact { subject, is_inferred: true, is_title: true, is_lead: true, ..fact });
            }
        }
        self.frames.0.push(frame);
    }

    fn block(&mut self, depth: usize, text: &str, is_row: bool) {
        if text.len() < SHORTEST_BLOCK {
            return;
        }
        let Field { date, name, mut label, body } = Field::of(text, is_row);
        self.frames.leave(depth, !name.is_empty());
        if label.role == Some(Filing::Byline) {
            if body.len() < LONGEST_BYLINE && !body.ends_with(['.', '。']) && name != "Agent" {
                return;
            }
            label = Label::default();
        }
        if name.eq_ignore_ascii_case("status") {
            let word = body.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty()).unwrap_or("");
            self.is_withdrawn |= list!("withdrawn").has(word);
        }
        let speaker = label.role.is_none().then(|| context::speaker(&name)).flatten();
        let (is_speaker, name) = (speaker.is_some(), speaker.unwrap_or(&name));
        let role = self.frames.role(label, depth);
        // Context is how things stood before, which must not pass for how they stand.
        let is_subject =
            is_speaker || (label.is_binding && label.is_generic) || (name == "Context" && !body.is_empty());
        self.frames.0.push(Frame {
            depth,
            label: Label { role: Some(role), is_binding: is_subject, ..label },
            date,
            covers_siblings: body.is_empty(),
            files_lessons: label.role == Some(Filing::Lesson),
            subject: if is_subject { name.to_owned() } else { String::new() },
            ..Frame::default()
        });
        let is_inferred = !self.frames.0.iter().any(|frame| frame.files_lessons);
        let top = self.frames.0.len() - 1;

        // A field such as `Why:` may lean on the lesson before it.
        let continues =
            label.is_generic && self.facts.all.last().is_some_and(|last| last.entry == self.entry && last.is_lesson());
        let (mut before, mut last) = (continues.then(|| self.facts.all.len() - 1), "");
        for (index, sentence) in words::sentences(&body).enumerate() {
            let is_lead = index == 0;
            let shown = if is_lead && !is_subject && !label.is_silent { name } else { "" };
            let is_answer = is_speaker && self.was_asked;
            let fact = Fact { role, is_lead, is_inferred, is_fragment: is_row, is_answer, ..self.blank() };
            let place = match is_lead || words::is_finished(last) {
                false => Place::Clause,
                true if is_speaker => Place::Speech,
                true => Place::Prose,
            };
            before = self.sentence(shown, sentence, fact, before, place);
            if is_lead && !label.is_generic {
                self.frames.0[top].subject = name.to_owned();
                self.frames.0[top].label.is_binding |= label.is_binding && name.len() < LONGEST_BINDING_LABEL;
            }
            if is_lead && before.is_some() && label.is_generic && role >= Filing::Advice {
                self.pair(name);
            }
            last = sentence;
        }
        self.was_asked = is_speaker && last.ends_with(['?', '？']);
        self.frames.open_for_children(label, name, last);
    }

    /// Ties an action to the lesson before it.
    fn pair(&mut self, name: &str) {
        let index = self.facts.all.len() - 1;
        let name = name.to_lowercase();
        let is_action = list!("label-action").items().iter().any(|start| name.starts_with(start));
        let lesson = std::mem::replace(&mut self.last_lesson, (!is_action).then_some(index as u32));
        self.facts.all[index].lesson = lesson.filter(|_| is_action);
    }

    /// Adds a sentence, if it says anything, and returns its index. `before` is the fact that it may lean on.
    fn sentence(&mut self, label: &str, text: &str, fact: Fact, before: Option<usize>, place: Place) -> Option<usize> {
        let is_lead_in = text.ends_with([':', '：']);
        let (mut text, mut ellipsis) = (text.trim_end_matches([':', '：']), "");
        if text.len() > LONGEST_BYTES {
            let start = &text[..text.floor_char_boundary(LONGEST_BYTES / 4)];
            (text, ellipsis) = (start.trim_end_matches(|c: char| c.is_ascii_alphanumeric()), "…");
        }
        let mut fact = self.facts.scan(&[label, if label.is_empty() { "" } else { ": " }, text, ellipsis], fact);
        let shape = fact.shape;
        let is_named = place == Place::Speech && shape.propers + shape.numbers > 0 && shape.pleasantries == 0;
        let is_setting = place == Place::Speech && fact.is_lead && shape.words == 1;
        let one_term_will_do = is_setting
            || (shape.words >= WORDS_WITH_ONE_TERM && (shape.cues.any(Cues::RULE | Cues::SPEAKER) || is_named));
        if shape.terms < if one_term_will_do { 1 } else { 2 } {
            return None;
        }
        // "So I moved to Porto" stands alone, as "So the lock is needless" does not.
        let tells_of_self = shape.cues.any(Cues::SPEAKER) && list!("own-story-opening").opens(text);
        let leaning = context::leaning(text)
            .filter(|_| !tells_of_self)
            .or((place == Place::Clause).then_some(Leaning::OnPrevious));
        let is_personal = shape.cues.any(Cues::SPEAKER | Cues::LISTENER);
        let is_doubtful = fact.is_inferred && fact.role == Filing::Lesson && !shape.cues.any(Cues::RULE);
        let is_weak = !is_personal
            && (fact.is_fragment
                || context::needs_subject(&shape, if is_doubtful { Filing::Plain } else { fact.role }));
        let continues = is_weak && !fact.is_lead && place == Place::Prose && shape.prose_words < WORDS_TO_STAND_ALONE;
        fact.leans_on =
            before.and_then(|before| self.antecedent(before, leaning.or(continues.then_some(Leaning::OnPrevious))?));
        fact.subject = match fact.leans_on {
            Some(antecedent) => self.facts.all[antecedent as usize].subject,
            None => self.subject(is_weak || leaning.is_some(), text)?,
        };
        let is_lost = leaning.is_some() && fact.leans_on.is_none();
        let is_bare = fact.subject == 0 && fact.leans_on.is_none();
        fact.is_fragment |= (is_lost && !is_named)
            || (is_lead_in && fact.role != Filing::Lesson)
            || (is_bare && shape.prose_words < WORDS_TO_BE_WHOLE)
            || (shape.is_title_case()
                && fact.is_lead
                && !words::is_finished(text)
                && (fact.is_inferred || !label.is_empty())
                && place == Place::Prose)
            || !ellipsis.is_empty()
            || shape.cues.any(Cues::POINTS);
        fact.is_dropped = (fact.role != Filing::Lesson && context::is_code(text))
            || (is_lead_in && context::is_cut_short(text, &shape))
            || (is_bare && (is_lost && !fact.is_lead || shape.prose_words < WORDS_TO_COUNT));
        self.facts.all.push(fact);
        Some(self.facts.all.len() - 1)
    }

    /// A chain of more than three sentences costs more than its last link is worth.
    fn antecedent(&self, before: usize, leaning: Leaning) -> Option<u32> {
        let all = &self.facts.all;
        let chain = std::iter::successors(Some(before as u32), |&index| all[index as usize].leans_on);
        let (length, first) = chain.enumerate().last()?;
        let antecedent = match leaning {
            Leaning::OnPerson => first,
            Leaning::OnPrevious if length < 2 => before as u32,
            Leaning::OnPrevious => return None,
        };
        (!all[antecedent as usize].is_dropped).then_some(antecedent)
    }

    /// A fact of this entry and date, which says nothing yet.
    fn blank(&self) -> Fact {
        let date = self.frames.0.iter().rev().find_map(|frame| frame.date);
        Fact { date, origin: self.origin, entry: self.entry, ..Fact::default() }
    }

    /// `None` if the labels that the sentence must not lose are too long to show.
    fn subject(&mut self, is_weak: bool, sentence: &str) -> Option<u32> {
        if self.origin == Origin::Kept && !self.frames.0.iter().any(|frame| frame.label.is_binding) {
            return Some(0);
        }
        let subject = self.frames.subject(is_weak, sentence);
        (subject.len() <= 2 * LONGEST_SUBJECT).then(|| self.facts.subject(&subject, self.entry))
    }
}
