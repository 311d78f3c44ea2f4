//! A text as tokens: its terms, and the small words that deny them or divide them into clauses.

use std::sync::LazyLock;

use super::fold::{composed, is_hiragana};
use super::lists::{ListIndex, list};
use super::scan::{Word, WordForm, scan};
use super::sentence::sentence_spans;
use super::vocabulary::{Sign, Term, Vocabulary};

#[derive(Clone, Copy, Debug, Default)]
pub struct Token {
    /// `None` for a word that says nothing of its own.
    pub term: Option<Term>,
    pub sign: Sign,
    /// The parts of a path or an identifier weigh one word between them, and so do two pairs of characters.
    pub weight: f32,
    pub clause: u32,
    /// Counts sentences, semicolons and dashes.
    pub statement: u32,
}

pub fn terms(tokens: &[Token]) -> impl Iterator<Item = Term> {
    tokens.iter().filter_map(|token| token.term)
}

pub fn tokens(text: &str, vocabulary: &mut Vocabulary) -> Vec<Token> {
    let mut reader = Clauses { vocabulary, tokens: Vec::new(), at: Token::default(), signed: None, supposed: None };
    let (text, mut in_code) = (composed(text), false);
    for sentence in sentence_spans(&text) {
        for chunk in sentence.split_inclusive(|c: char| {
            c.is_whitespace() || matches!(c, '，' | '。' | '；' | '、' | '：' | '（' | '）' | '—')
        }) {
            reader.at.clause +=
                u32::from(chunk.starts_with('(') || ["-", "--", "–", "→", "->"].contains(&chunk.trim()));
            reader.chunk(chunk, in_code || chunk.contains('`'));
            in_code ^= chunk.matches('`').count() % 2 == 1;
            let end = if in_code { "" } else { chunk.trim_end().trim_end_matches(['*', '"', '”']) };
            reader.at.clause +=
                u32::from(end.ends_with([',', ':', ')', '.', ';', '!', '?', '—', '，', '。', '；', '、', '：']));
            reader.at.statement += u32::from(end.ends_with([';', '—', '；']));
        }
        reader.at.clause += 1;
        reader.at.statement += 1;
    }
    reader.tokens
}

struct Clauses<'a> {
    vocabulary: &'a mut Vocabulary,
    tokens: Vec<Token>,
    /// The clause and the statement that are being read.
    at: Token,
    /// The word before, if it has a sign, as the first of `not only` and `instead of` do.
    signed: Option<&'a str>,
    /// The last clause that says what would happen otherwise.
    supposed: Option<u32>,
}

impl<'a> Clauses<'a> {
    /// What stands between two spaces.
    fn chunk(&mut self, chunk: &'a str, is_code: bool) {
        let (first, mut has_run) = (self.tokens.len(), false);
        for word in scan(chunk) {
            if word.form == WordForm::Run {
                has_run = true;
                self.run(word);
            } else {
                let is_prose = !is_code && word.form != WordForm::Identifier;
                word.parts().for_each(|part| self.word(part, is_prose, chunk[part.end()..].starts_with('-')));
            }
        }
        let added = self.tokens.get_mut(first..).filter(|_| !has_run).unwrap_or_default();
        let parts = terms(added).count().max(1) as f32;
        added.iter_mut().for_each(|token| token.weight /= parts);
    }

    fn word(&mut self, word: Word<'a>, is_prose: bool, is_prefix: bool) {
        let (lexeme, text) = (self.vocabulary.look_up(word), word.text);
        let signed = std::mem::replace(&mut self.signed, (lexeme.sign != Sign::Plain).then_some(text));
        let pair = signed.map(|before| [before, text].join(" "));
        if pair.as_ref().is_some_and(|pair| list!("not-negation").has(pair)) {
            self.tokens.pop_if(|last| last.sign == Sign::Denies);
        }
        let is_supposed = self.supposed == Some(self.at.clause) && list!("supposed-negation").has(text);
        let sign = match lexeme.sign {
            Sign::Denies if !is_prose => Sign::Plain,
            // `no-op` and `not-found` are names of things.
            Sign::Denies if is_prefix || is_supposed => Sign::Faults,
            _ if pair.is_some_and(|pair| list!("negation-by-contrast").has(&pair)) => Sign::Denies,
            sign => sign,
        };
        let joins = list!("conjunction").has(text);
        self.at.clause += u32::from(is_prose && (joins || list!("negating-conjunction").has(text)));
        if joins && list!("supposing").has(text) {
            self.supposed = Some(self.at.clause);
        }
        let is_weighty = !lexeme.is_light || matches!(sign, Sign::Opposite(_));
        let says_something = is_weighty && !joins && !list!("interchangeable").has(text);
        if says_something || sign != Sign::Plain {
            self.tokens.push(Token { term: says_something.then_some(lexeme.term), sign, weight: 1.0, ..self.at });
        }
    }

    fn run(&mut self, run: Word) {
        static NEGATIONS: LazyLock<ListIndex> =
            LazyLock::new(|| ListIndex::of([list!("negation"), list!("not-negation")]));
        const ONLY_NEGATION: u32 = 1;
        let mut listed = vec![0; run.text.len()];
        NEGATIONS.within(run.text).for_each(|(at, bits)| listed[at] |= bits);
        let (first, mut may_pair) = (self.tokens.len(), false);
        for (character, pair) in run.characters() {
            let denies = listed[character.start - run.start] == ONLY_NEGATION;
            if denies {
                // Japanese denies what came before.
                let back = usize::from(character.text.starts_with(is_hiragana) && self.tokens.len() > first);
                self.tokens.insert(self.tokens.len() - back, Token { sign: Sign::Denies, ..self.at });
            }
            let says_something = !denies && !list!("interchangeable").has(character.text);
            let pair = pair.filter(|_| may_pair && says_something).map(|pair| self.vocabulary.look_up(pair));
            if let Some(pair) = pair.filter(|pair| !pair.is_light) {
                self.tokens.push(Token { term: Some(pair.term), weight: 0.5, ..self.at });
            }
            may_pair = says_something;
        }
    }
}
