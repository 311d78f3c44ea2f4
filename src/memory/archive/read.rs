//! Reading an archive or a memory file of any size, a window at a time.

use std::io::{self, BufRead, Read};
use std::ops::ControlFlow;

use super::marks::{DROPPED, HEADER, MOVED};
use super::place::Place;
use super::split::{self, Window};
use crate::text::decode::{mark_length, with_stand_ins};
use crate::text::markdown::{Block, Outline, Shape};

/// A file or a batch of up to this size is outlined whole, just as a pass outlines it.
const WINDOW_BYTES: usize = 512 << 10;
/// The end of a window is read again with the next, since what follows it can change what it means.
const OVERLAP_BYTES: usize = 32 << 10;

/// A window with its bytes as they are stored.
pub struct Stretch<'a> {
    pub window: &'a Window<'a>,
    /// Of its bytes in the file.
    pub offset: usize,
    /// Its bytes, and those after them that were read to decide where it ends.
    pub seen: &'a [u8],
    /// Where it ends. Reading can go on from there.
    pub next: &'a Place,
    /// Adding to the file would not change it.
    pub is_settled: bool,
}

/// Each batch of an archive owes nothing to the one before: no open fence, heading or date.
pub fn read(reader: impl BufRead, mut take: impl FnMut(&Window)) -> io::Result<()> {
    read_from(reader, Place::default(), |stretch| {
        take(stretch.window);
        ControlFlow::Continue(())
    })
}

/// `reader` is at `place`.
pub fn read_from(
    mut reader: impl BufRead,
    mut place: Place,
    mut take: impl FnMut(&Stretch) -> ControlFlow<()>,
) -> io::Result<()> {
    let mut window = Vec::new();
    loop {
        let held = window.len();
        let length = reader.by_ref().take(OVERLAP_BYTES as u64).read_until(b'\n', &mut window)?;
        let line = &window[held + mark_length(&window[held..])..];
        let opens = |mark: &str| line.starts_with(mark.as_bytes());
        let (is_header, is_dropped) = (place.offset + held == 0 && opens(HEADER), opens(DROPPED));
        // A file's byte-order mark goes to the archive with its first entry.
        let ends_batch = length == 0 || line.len() < length || is_header || is_dropped || opens(MOVED);
        if !ends_batch && window.len() <= WINDOW_BYTES {
            continue;
        }
        let text = with_stand_ins(&window[..if ends_batch { held } else { window.len() }]);
        let mut outline = Outline::of(&text);
        let end = if ends_batch { text.len() } else { cut(&text, &mut outline) };
        let offset = place.offset;
        let found = split::split(&text[..end], &outline, &mut place);
        let found = if place.in_introduction { Window::default() } else { found };
        if ends_batch {
            place = place.at_new_batch(is_dropped, is_header);
        }
        let is_settled = length == OVERLAP_BYTES || line.ends_with(b"\n");
        if take(&Stretch { window: &found, offset, seen: &window, next: &place, is_settled }).is_break() || length == 0
        {
            return Ok(());
        }
        window.drain(..end);
    }
}

/// Where a full window ends: at the likeliest start of an entry near its end, or else as little inside anything as can be.
fn cut(text: &str, Outline { blocks, day_order, .. }: &mut Outline) -> usize {
    let limit = text.len() - OVERLAP_BYTES;
    let depth = |&at: &usize| match &blocks[at] {
        _ if blocks[at - 1].ends_note() => (0, 0),
        Block { shape: Shape::Heading(level), is_top: true, .. } => (0, *level),
        block if block.is_top => (1, u8::from(block.stamp(*day_order).is_none())),
        block => (2, block.depth),
    };
    let mut places = (1..blocks.partition_point(|block| block.start < limit)).rev();
    let near = places.clone().take_while(|&at| blocks[at].start >= limit - OVERLAP_BYTES).min_by_key(depth);
    let end = near.or(places.next()).map_or_else(|| split::first_part(text, limit), |at| blocks[at].start);
    blocks.retain(|block| block.start < end);
    if let Some(last) = blocks.last_mut() {
        last.text = &last.text[..last.text.len().min(end - last.start)];
    }
    end
}
