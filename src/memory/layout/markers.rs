//! HTML comments that mean something: ours, and the pairs that other tools put around what they manage.

use rustc_hash::FxHashMap;

use crate::text::markdown::{Block, Shape};
use crate::text::words::list;

pub const KEEP: &str = "keep";
pub const ENTRIES: &str = "entries";

/// Whether the text has the comment `<!-- memcondense:NAME -->`, however it is spaced or cased, outside a code span.
pub fn has(text: &str, name: &str) -> bool {
    memchr::memchr_iter(b'<', text.as_bytes()).filter(|&at| text[at..].starts_with("<!--")).any(|at| {
        let inside = text[at + 4..].bytes().take(LONGEST_MARKER).filter(|byte| !byte.is_ascii_whitespace());
        let wanted = "memcondense:".bytes().chain(name.bytes()).chain(*b"-->");
        let length = wanted.clone().count();
        !text[..at].ends_with('`') && inside.take(length).map(|byte| byte.to_ascii_lowercase()).eq(wanted)
    })
}

pub fn has_marked_entries(text: &str) -> bool {
    has(text, ENTRIES)
}

/// Markers that recur more often than this wrap entries, not a managed block.
const MOST_REPEATS: usize = 3;
/// How many comments back a closing marker looks for its opener.
const REACH: usize = 64;
const LONGEST_MARKER: usize = 200;
/// A notice that a file is generated is within this many lines, each shorter than this.
const NOTICE_LINES: usize = 12;
const LONGEST_NOTICE: usize = 400;

struct Marker {
    block: usize,
    name: Vec<String>,
    opens: bool,
    closes: bool,
}

fn marker(block: usize, line: &str) -> Option<Marker> {
    let inside = line.strip_prefix("<!--")?.strip_suffix("-->").filter(|inside| inside.len() < LONGEST_MARKER)?.trim();
    let words = inside.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let (roles, name): (Vec<_>, Vec<_>) =
        words.map(str::to_lowercase).partition(|word| ["start", "begin", "end", "stop"].contains(&word.as_str()));
    let opens = roles.first().is_some_and(|role| role == "start" || role == "begin");
    Some(Marker { block, name, opens, closes: !opens && (!roles.is_empty() || inside.starts_with('/')) })
}

fn pairs(opener: &Marker, closer: &Marker) -> bool {
    !opener.closes && opener.name.starts_with(&closer.name) && (opener.opens || !closer.name.is_empty())
}

/// For each span from an opening marker to its closing one, its first block and its last.
pub fn managed_spans(blocks: &[Block]) -> FxHashMap<usize, usize> {
    let comments =
        blocks.iter().enumerate().filter(|(_, block)| block.shape == Shape::Comment && block.is_top && !block.is_aside);
    let markers: Vec<Marker> = comments.filter_map(|(index, block)| marker(index, block.title())).collect();
    let mut repeats: FxHashMap<&[String], usize> = FxHashMap::default();
    for closer in markers.iter().filter(|marker| marker.closes) {
        *repeats.entry(&closer.name).or_default() += 1;
    }
    let mut last_of_span: FxHashMap<usize, usize> = FxHashMap::default();
    for (index, closer) in markers.iter().enumerate() {
        if closer.closes && repeats[closer.name.as_slice()] <= MOST_REPEATS {
            let opener = markers[..index].iter().rev().take(REACH).find(|opener| pairs(opener, closer));
            last_of_span.extend(opener.map(|opener| (opener.block, closer.block)));
        }
    }
    last_of_span
}

/// Whether the top of the file says that a program writes it.
pub fn says_generated(text: &str) -> bool {
    let before_sections = text.lines().take(NOTICE_LINES).take_while(|line| !line.starts_with("##"));
    let about_the_file = before_sections.take_while(|line| !marker(0, line.trim()).is_some_and(|marker| marker.opens));
    let top: String = about_the_file.filter(|line| line.len() < LONGEST_NOTICE && !line.starts_with("- ")).collect();
    let top = top.to_lowercase();
    top.contains("@generated")
        || (top.contains("generated") && list!("forbids-editing").items().iter().any(|phrase| top.contains(phrase)))
}
