//! What a pass adds to an archive.

use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::marks::{DROPPED, MOVED, Piece};
use super::repeats::not_yet_in;

/// What leaves a file in one pass.
pub struct Batch<'a> {
    /// The rest of the file, but for its summary, which may quote text that has left.
    pub staying: Vec<&'a [u8]>,
    pub pieces: Vec<Piece<'a>>,
    /// Lines that leave the summary.
    pub dropped: &'a str,
}

impl Batch<'_> {
    pub fn file_bytes(&self) -> usize {
        self.staying.iter().chain(self.pieces.iter().map(|piece| &piece.text)).map(|text| text.len()).sum()
    }

    /// The bytes to append to an archive that ends in `recent`. There are none if it holds everything already.
    pub fn render(&self, recent: &[u8], now: Timestamp) -> Vec<u8> {
        let pieces = not_yet_in(recent, &self.staying, &self.pieces);
        let mut out = Vec::from_iter(recent.last().filter(|&&last| last != b'\n').map(|_| b'\n'));
        out.reserve(self.file_bytes());
        let unwritten = out.len();
        write_pieces(&mut out, &format!("\n{MOVED}{now:.0} -->\n\n"), &pieces);
        let dropped = [" -->\n\n", self.dropped].concat();
        if !self.dropped.trim().is_empty() && memchr::memmem::find(recent, dropped.as_bytes()).is_none() {
            out.extend(format!("\n{DROPPED}{now:.0}{dropped}").bytes());
        }
        // A union merge keeps once whatever two branches' additions end in, so an empty batch makes them end differently.
        if out.len() > unwritten {
            let digest = pieces.iter().fold(0, |digest, piece| xxh3_64_with_seed(piece.text, digest));
            out.extend(format!("{MOVED}up to here, {:08x} -->\n", digest as u32).bytes());
        }
        out
    }
}

fn write_pieces(out: &mut Vec<u8>, opening: &str, pieces: &[&Piece]) {
    if !pieces.is_empty() {
        out.extend_from_slice(opening.as_bytes());
    }
    // Headings are told apart by where they are in the file, not by their words.
    let mut open: Vec<*const u8> = Vec::new();
    for piece in pieces {
        let shared = piece.under.iter().zip(&open).take_while(|(heading, open)| heading.as_ptr() == **open).count();
        for text in piece.under[shared..].iter().chain([&piece.text]) {
            out.extend_from_slice(text);
            out.extend((!text.ends_with(b"\n")).then_some(b'\n'));
        }
        open.clear();
        open.extend(piece.under.iter().chain([&piece.text]).map(|text| text.as_ptr()));
    }
}
