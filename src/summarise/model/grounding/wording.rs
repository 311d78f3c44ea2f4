//! A sentence as the row of its words. Tokens would not do: they leave out the small words and take names apart.

use std::ops::Range;

use crate::text::words::{self, Sign, Term, Vocabulary, Word, WordForm, list};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A comma or a bracket.
    Pause,
    /// The end of a statement or of a label.
    Stop,
    Light,
    Word,
    /// Of an unspaced script.
    Character,
    /// A word whose capital may only be that of its sentence.
    Opening,
    Name,
    Number,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub term: Term,
    pub kind: Kind,
    pub denies: bool,
    pub span: Range<usize>,
}

impl Item {
    pub fn is_mark(&self) -> bool {
        matches!(self.kind, Kind::Pause | Kind::Stop)
    }

    /// How much it says, in words.
    pub fn weight(&self) -> f32 {
        match self.kind {
            Kind::Pause | Kind::Stop | Kind::Light => 0.0,
            Kind::Character => 0.5,
            _ => 1.0,
        }
    }
}

pub struct Wording<'a> {
    pub text: &'a str,
    /// Without articles.
    pub items: Vec<Item>,
}

impl<'a> Wording<'a> {
    pub fn of(text: &'a str, vocabulary: &mut Vocabulary) -> Self {
        let (mut items, mut end, mut in_code) = (Vec::<Item>::new(), 0, false);
        for word in words::scan(text) {
            let gap = &text[end..word.start];
            let was_code = in_code;
            in_code ^= gap.matches('`').count() % 2 == 1;
            let is_glued = matches!(gap, "." | "/" | ":" | "::" | "@") || (in_code && !gap.contains([' ', '`']));
            let last = items.last_mut().filter(|last| last.span.end == end && last.kind != Kind::Character);
            if let Some(last) = last.filter(|_| is_glued && word.form != WordForm::Run) {
                last.span.end = word.end();
                (last.term, last.kind, last.denies) = (vocabulary.name(&text[last.span.clone()]), Kind::Name, false);
            } else {
                if let Some(kind) = mark(gap).filter(|_| !(was_code && in_code) || gap.contains('`')) {
                    items.push(Item { term: vocabulary.name(","), kind, denies: false, span: end..word.start });
                }
                let follows_a_stop = items.last().is_some_and(|last| last.kind == Kind::Stop && last.span.start == end);
                let capital = match end == 0 || follows_a_stop {
                    // A heading may give every word one.
                    _ if text.starts_with('#') => Kind::Word,
                    true => Kind::Opening,
                    false => Kind::Name,
                };
                push_word(&mut items, word, in_code, capital, vocabulary);
            }
            end = word.end();
        }
        Self { text, items }
    }

    pub fn word(&self, at: usize) -> &'a str {
        self.items.get(at).map_or("", |item| &self.text[item.span.clone()])
    }

    /// The items up to the nearest mark or conjunction, going back from `end`.
    pub fn clause_before(&self, end: usize) -> Range<usize> {
        (0..end).rfind(|&at| self.divides(at)).map_or(0, |at| at + 1)..end
    }

    pub fn clause_from(&self, start: usize) -> Range<usize> {
        start..(start..self.items.len()).find(|&at| self.divides(at)).unwrap_or(self.items.len().max(start))
    }

    /// At most `reach` items of it on each side.
    pub fn clause_around(&self, at: usize, reach: usize) -> Range<usize> {
        let (start, end) = (at.saturating_sub(reach), self.items.len().min(at + reach + 1));
        let after = (at..end).find(|&at| self.divides(at));
        (start..at).rfind(|&at| self.divides(at)).map_or(start, |at| at + 1)..after.unwrap_or(end)
    }

    fn divides(&self, at: usize) -> bool {
        self.items[at].is_mark() || list!("conjunction").has(self.word(at))
    }

    /// The terms that say something.
    pub fn terms(&self, range: Range<usize>) -> Vec<Term> {
        self.items[range].iter().filter(|item| item.weight() > 0.0).map(|item| item.term).collect()
    }

    pub fn denies(&self, range: Range<usize>) -> bool {
        self.items[range].iter().any(|item| item.denies)
    }
}

fn mark(gap: &str) -> Option<Kind> {
    if gap.contains([';', ':', '—', '。', '；', '：']) || gap.contains(". ") || gap.contains(" - ") {
        return Some(Kind::Stop);
    }
    gap.replace("()", "").contains([',', '(', ')', '，', '、', '（', '）']).then_some(Kind::Pause)
}

/// `capital` is what a word with a capital is here.
fn push_word(items: &mut Vec<Item>, word: Word, in_code: bool, capital: Kind, vocabulary: &mut Vocabulary) {
    let mut push =
        |word: Word, term, kind, denies| items.push(Item { term, kind, denies, span: word.start..word.end() });
    match word.form {
        WordForm::Run => {
            word.characters().for_each(|(own, _)| push(own, vocabulary.name(own.text), Kind::Character, false));
        }
        WordForm::Number => {
            let digits = word.text.trim_end_matches(char::is_alphabetic).replace(',', "");
            push(word, vocabulary.name(&digits), Kind::Number, false);
        }
        _ if !in_code && list!("article").has(word.text) => {}
        _ => {
            let lexeme = vocabulary.look_up(word);
            let kind = match word.text.starts_with(char::is_uppercase) {
                _ if in_code || word.form == WordForm::Identifier => Kind::Name,
                _ if lexeme.is_light => Kind::Light,
                true => capital,
                false => Kind::Word,
            };
            push(word, lexeme.term, kind, !in_code && lexeme.sign == Sign::Denies);
        }
    }
}
