//! A record's bytes. An edited one holds only what differs from the input, so that memory does not double.

use std::sync::OnceLock;

#[derive(Debug)]
pub enum Bytes<'a> {
    Original(&'a [u8]),
    Edited(Box<Edited<'a>>),
}

#[derive(Debug)]
pub struct Edited<'a> {
    start: &'a [u8],
    middle: Box<[u8]>,
    end: &'a [u8],
    /// Made only for the few records that a later stage looks into again.
    whole: OnceLock<Box<[u8]>>,
}

impl Bytes<'_> {
    /// No character is split between two of them.
    pub fn pieces(&self) -> [&[u8]; 3] {
        match self {
            Self::Original(bytes) => [bytes, b"", b""],
            Self::Edited(edited) => [edited.start, &edited.middle, edited.end],
        }
    }

    pub fn len(&self) -> usize {
        self.pieces().iter().map(|piece| piece.len()).sum()
    }

    pub fn whole(&self) -> &[u8] {
        match self {
            Self::Original(bytes) => bytes,
            Self::Edited(edited) => edited.whole.get_or_init(|| self.pieces().concat().into()),
        }
    }

    pub fn change_to(&mut self, new: &[u8]) {
        let (start, end) = match self {
            Self::Original(bytes) => (*bytes, *bytes),
            Self::Edited(edited) => (edited.start, edited.end),
        };
        let is_boundary = |&at: &usize| new.get(at).is_none_or(|byte| byte & 0xC0 != 0x80);
        let same_start = start.iter().zip(new).take_while(|(old, new)| old == new).count();
        let from = (0..=same_start).rfind(is_boundary).unwrap_or(0);
        let same_end = end.iter().rev().zip(new[from..].iter().rev()).take_while(|(old, new)| old == new).count();
        let to = (new.len() - same_end..new.len()).find(is_boundary).unwrap_or(new.len());
        let (start, end) = (&start[..from], &end[end.len() - (new.len() - to)..]);
        *self = Self::Edited(Box::new(Edited { start, middle: new[from..to].into(), end, whole: OnceLock::new() }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_characters_that_differ_are_held() {
        let mut bytes = Bytes::Original("a é and ŉ z".as_bytes());
        bytes.change_to("a è or ɉ z".as_bytes());
        assert_eq!(bytes.pieces(), ["a ", "è or ɉ", " z"].map(str::as_bytes));
        bytes.change_to(b"a z");
        assert_eq!((bytes.whole(), bytes.len()), (b"a z".as_slice(), 3));
    }
}
