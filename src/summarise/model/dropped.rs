//! The bullets of a model that a pass did not keep, as a report carries them.

use serde::{Deserialize, Serialize};

use super::grounding::Doubt;
use super::reply::quoted;
use crate::text::display;
use crate::text::redact::Redactor;

/// The log keeps thousands of reports.
pub const MOST_LISTED: usize = 40;
const LONGEST_TEXT_BYTES: usize = 300;

/// A bullet that a model wrote and that is not in the summary.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DroppedBullet {
    /// Up to 300 bytes of it, with secrets masked.
    pub text: String,
    /// `invented`, `unsupported`, `reversed`, `swapped`, `unsafe`, `repeated`, `discarded` or `outranked`.
    pub reason: String,
    /// The reason in words.
    pub detail: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    Ungrounded(Doubt),
    Unsafe,
    Repeated,
    Discarded,
    Outranked,
}

impl Cause {
    pub fn is_ungrounded(&self) -> bool {
        matches!(self, Self::Ungrounded(_) | Self::Unsafe)
    }

    /// Its name, and what the bullet does.
    pub fn explained(&self) -> (&'static str, String) {
        let (reason, detail) = match self {
            Self::Ungrounded(Doubt::Invented(literal)) => {
                return ("invented", format!("has \"{}\", which its source does not", quoted(literal)));
            }
            Self::Ungrounded(Doubt::Misplaced(literal)) => {
                return ("swapped", format!("has \"{}\" where its source has another", quoted(literal)));
            }
            Self::Ungrounded(Doubt::Unsupported) => ("unsupported", "shares too few words with any entry"),
            Self::Ungrounded(Doubt::Flipped) => ("reversed", "reverses what its source says"),
            Self::Ungrounded(Doubt::Disowned) => ("reversed", "states what its source rejects"),
            Self::Ungrounded(Doubt::Swapped) => ("swapped", "has two things in each other's places"),
            Self::Unsafe => ("unsafe", "is far too long, or holds a secret, a control character or orders to a model"),
            Self::Repeated => ("repeated", "says what stays in the file"),
            Self::Discarded => ("discarded", "came in a reply that the entries mostly do not support"),
            Self::Outranked => ("outranked", "did not fit the ceiling, or other text repeats or overrules it"),
        };
        (reason, detail.to_owned())
    }

    pub fn listed(&self, bullet: &str, redactor: &Redactor) -> DroppedBullet {
        let (reason, detail) = self.explained();
        // Masked whole, since part of a secret would not be recognised.
        let mut text = redactor.mask(&bullet.replace(display::is_obeyed, "")).into_owned();
        if text.len() > LONGEST_TEXT_BYTES {
            text = format!("{}…", &text[..text.floor_char_boundary(LONGEST_TEXT_BYTES - '…'.len_utf8())]);
        }
        DroppedBullet { text, reason: reason.to_owned(), detail: format!("it {detail}") }
    }
}
