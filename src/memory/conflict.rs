//! The markers that git leaves where it could not merge.

use crate::text::decode::with_stand_ins;
use crate::text::markdown::{Block, Outline, Shape, lines_from};

/// The line, counted from 1, that opens the first conflict. One that is quoted whole in a code block is an example,
/// unless the file `is_unmerged`.
pub fn first_line(content: &[u8], is_unmerged: impl Fn() -> bool) -> Option<usize> {
    memchr::memmem::find(content, b"\n>>>>>>>")?;
    let text = with_stand_ins(content);
    let blocks = Outline::of(&text).blocks;
    let is_closed_code = |block: &Block| block.shape == Shape::Code && block.text.trim_end().ends_with(['`', '~']);
    let is_quoted = |start: usize, end: usize| {
        let around = blocks[..blocks.partition_point(|block| block.start < start)].last();
        around.is_some_and(|block| block.range().contains(&end) && is_closed_code(block))
    };
    let (mut opened, mut has_middle) = (None, false);
    for (number, (at, line)) in (1..).zip(lines_from(0, &text)) {
        if line.starts_with("<<<<<<<") {
            (opened, has_middle) = (Some((number, at)), false);
        } else if let Some((number, start)) = opened.take_if(|_| has_middle && line.starts_with(">>>>>>>"))
            && (!is_quoted(start, at) || is_unmerged())
        {
            return Some(number);
        }
        has_middle |= line.starts_with("=======");
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_conflict_that_is_not_an_example_counts() {
        let conflict = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> side\n";
        for (text, line) in [
            (format!("top\r\n{}", conflict.replace('\n', "\r\n")), Some(2)),
            (format!("```\n{conflict}```\n"), None),
            (format!("```\n{conflict}```\n{conflict}"), Some(8)),
            (format!("```\n{}", conflict.replace("a\n", "a\n```\n")), Some(2)),
            (format!("````\n```\n{conflict}```\n````\n"), None),
            ("Title\n=======\n>>>>>>> deep quote\n".to_owned(), None),
        ] {
            assert_eq!(first_line(text.as_bytes(), || false), line, "{text}");
        }
    }
}
