//! A file of any size, outlined a window at a time.

use std::io::{self, BufRead, Read};

use super::entries::{self, Group, Place};
use crate::memory::archive::{DROPPED, HEADER, MOVED};
use crate::text::decode::{mark_length, with_stand_ins};
use crate::text::markdown::{Block, Outline, Shape};

/// A file or a batch of up to this size is outlined whole, just as a pass outlines it.
const WINDOW_BYTES: usize = 512 << 10;
/// The end of a window is read again with the next, since what follows it can change what it means.
const OVERLAP_BYTES: usize = 32 << 10;

/// Each batch of an archive owes nothing to the one before: no open fence, heading or date.
pub fn read(mut reader: impl BufRead, mut take: impl FnMut(&Group)) -> io::Result<()> {
    let (mut window, mut place, mut in_introduction) = (Vec::new(), Place::default(), false);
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
        let Outline { mut blocks, day_order, .. } = Outline::of(&text);
        let end = if ends_batch { text.len() } else { cut(&text, &mut blocks) };
        let groups = entries::split(&text[..end], &blocks, day_order, &mut place);
        groups.iter().filter(|_| !in_introduction).for_each(&mut take);
        if length == 0 {
            return Ok(());
        } else if ends_batch {
            (place, in_introduction) = (place.at_new_batch(is_dropped), is_header);
        }
        window.drain(..end);
    }
}

/// Where a full window ends: before the highest heading near its end, or else as little inside anything as can be.
fn cut(text: &str, blocks: &mut Vec<Block>) -> usize {
    let limit = text.len() - OVERLAP_BYTES;
    let depth = |block: &&Block| match block.shape {
        Shape::Heading(level) if block.is_top => (0, level),
        _ => (1 + u8::from(!block.is_top), block.depth),
    };
    let near = blocks.iter().rev().filter(|block| (limit - OVERLAP_BYTES..limit).contains(&block.start));
    let last = || blocks.iter().skip(1).rfind(|block| block.start < limit);
    let end =
        near.min_by_key(depth).or_else(last).map_or_else(|| entries::first_part(text, limit), |block| block.start);
    blocks.retain(|block| block.start < end);
    if let Some(last) = blocks.last_mut() {
        last.text = &last.text[..last.text.len().min(end - last.start)];
    }
    end
}
