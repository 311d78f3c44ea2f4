//! Text that is not markdown, such as a tool's output, as entries of an archive.
//!
//! Each is a batch of its own, with a heading and one fenced block, so nothing in one can change how another is read.

use jiff::Timestamp;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_128;

use super::marks::{MOVED, OUTPUT, batches, is_batch_mark};
use super::split::first_part;
use crate::text::decode::mark_length;
use crate::text::display::inert;

/// Longer text goes in parts, since an entry must fit one of the reader's windows.
const LONGEST_BYTES: usize = 256 << 10;

/// The blocks that an archive holds.
pub struct Quoted(FxHashSet<u128>);

impl Quoted {
    pub fn of(archive: &[u8]) -> Self {
        let block = |batch: &[u8]| Some(xxh3_128(&batch[memchr::memmem::find(batch, b"\n```")? + 1..]));
        Self(batches(archive).into_iter().filter_map(|batch| block(&archive[batch])).collect())
    }

    /// What to append to the archive, which is nothing if it holds this text already.
    pub fn add(&mut self, title: &str, mut text: &str, now: Timestamp) -> String {
        let (mut added, title) = (String::new(), inert(title));
        for number in 1.. {
            let (part, rest) = text.split_at(first_part(text, LONGEST_BYTES));
            let block = fenced(part);
            if self.0.insert(xxh3_128(block.as_bytes())) {
                let which = if number == 1 && rest.is_empty() { String::new() } else { format!(", part {number}") };
                added += &format!("\n{MOVED}{now:.0} -->\n\n## {title}{which}\n\n{block}");
            }
            text = rest;
            if text.is_empty() {
                break;
            }
        }
        added
    }
}

/// Word for word, but for a space before a line that the reader would take for the start of a batch.
fn fenced(text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    let mut block = format!("{fence}{OUTPUT}");
    for line in text.split_inclusive('\n') {
        block.extend([if is_batch_mark(line.as_bytes()) || mark_length(line.as_bytes()) > 0 { " " } else { "" }, line]);
    }
    block.extend([if text.ends_with('\n') { "" } else { "\n" }, &fence, "\n"]);
    block
}
