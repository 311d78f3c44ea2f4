//! The one reading of prose: sentences, then words, then their stems and signs, then whether two texts conflict.

mod bytes;
mod clauses;
mod fold;
mod language;
mod lists;
mod polarity;
mod scan;
mod sentence;
#[cfg(test)]
mod tests;
mod vocabulary;

pub use bytes::ByteSet;
pub use clauses::{Token, terms, tokens};
pub use fold::{composed, fold, is_boundary, is_hiragana, is_in_word, is_unspaced};
pub use language::Language;
pub(crate) use lists::list;
pub use lists::{FILES, ListIndex, WordList, sides};
pub use polarity::{Conflict, conflict};
pub use scan::{Word, WordForm, groups_digits, is_identifier, scan, scan_with_parts};
pub use sentence::{ends_sentence, is_finished, join, last_break, sentence_spans, sentences};
pub use vocabulary::{Sign, Term, Vocabulary};
