//! Which part of a file its host counts against its limits.

use std::borrow::Cow;
use std::ops::Range;

use crate::text::markdown::{Outline, Shape, front_matter};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Counting {
    #[default]
    All,
    /// Without the white space at either end.
    Trimmed,
    /// Also without front matter, and without comments that stand on lines of their own.
    Content,
}

/// The ranges of one text that are not counted, in order.
pub struct Uncounted(Vec<Range<usize>>);

impl Counting {
    pub fn of(self, text: &str) -> Cow<'_, str> {
        self.leaves_out(text).rest_of(text, 0..text.len())
    }

    pub fn leaves_out(self, text: &str) -> Uncounted {
        if self == Self::All {
            return Uncounted(Vec::new());
        }
        let (mut ranges, mut counted) = (Vec::new(), None::<Range<usize>>);
        let hidden = if self == Self::Content { hidden(text) } else { Vec::new() };
        let mut from = 0;
        for gap in hidden.into_iter().chain(std::iter::once(text.len()..text.len())) {
            let shown = &text[from..gap.start];
            if !shown.trim().is_empty() {
                let start = counted.map_or(gap.start - shown.trim_start().len(), |counted| counted.start);
                counted = Some(start..from + shown.trim_end().len());
            }
            from = gap.end;
            ranges.push(gap);
        }
        let counted = counted.unwrap_or_default();
        ranges.retain(|gap| counted.start < gap.start && gap.start < counted.end);
        ranges.insert(0, 0..counted.start);
        ranges.push(counted.end..text.len());
        Uncounted(ranges)
    }
}

impl Uncounted {
    /// What is counted of a range of that text.
    pub fn rest_of<'a>(&self, text: &'a str, range: Range<usize>) -> Cow<'a, str> {
        let later = &self.0[self.0.partition_point(|gap| gap.end <= range.start)..];
        let (mut parts, mut from) = (Vec::new(), range.start);
        for gap in later.iter().take_while(|gap| gap.start < range.end) {
            parts.extend((from < gap.start).then(|| &text[from..gap.start]));
            from = gap.end.min(range.end);
        }
        parts.extend((from < range.end).then(|| &text[from..range.end]));
        if let [whole] = parts[..] { whole.into() } else { parts.concat().into() }
    }
}

/// A comment takes the blank lines after it along.
fn hidden(text: &str) -> Vec<Range<usize>> {
    let body = front_matter(0, text).filter(|_| text.starts_with("---")).map_or(0, |inside| inside.end);
    let mut ranges = Vec::from_iter((body > 0).then_some(0..body));
    if !text.lines().any(|line| line.trim_start().starts_with("<!--")) {
        return ranges;
    }
    let blocks = Outline::new(text, false).blocks;
    for (at, block) in blocks.iter().enumerate().filter(|(_, block)| block.start >= body) {
        let close = block.text.find("-->").filter(|_| block.shape == Shape::Comment && block.is_top && !block.is_aside);
        ranges.extend(close.map(|close| close + "-->".len()).map(|end| match block.text[end..].trim() {
            "" => block.start..blocks.get(at + 1).map_or(text.len(), |next| next.start),
            _ => block.start..block.start + end,
        }));
    }
    ranges
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn content_is_what_claude_code_shows_its_model() {
        let file = "---\nname: x\n---\n\nA\n\n<!-- a\nb -->\n\n\nB\n<!-- c -->\n- C <!-- inline -->\n  <!-- nested -->\n\
                    <!-- d -->\n- D\n\n<!-- e --> E\n```\n<!-- code -->\n```\n\n<!-- last -->\n\n";
        let shown = "A\n\nB\n- C <!-- inline -->\n  <!-- nested -->\n- D\n\n E\n```\n<!-- code -->\n```";
        assert_eq!(Counting::Content.of(file), shown);
        assert_eq!(Counting::Content.of("a\n\n<!-- never closed\nb\n"), "a\n\n<!-- never closed\nb");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() })]

        #[test]
        fn parts_add_up_to_the_whole(text in "(---\n|a: b\n|\n|\r\n|\u{feff}| |<!--|-->|- |```|é){0,24}", cut in 0usize..60) {
            prop_assert_eq!((Counting::All.of(&text), Counting::Trimmed.of(&text)), (text[..].into(), text.trim().into()));
            let (left_out, cut) = (Counting::Content.leaves_out(&text), text.floor_char_boundary(cut));
            let parts = [0..cut, cut..text.len()].map(|range| left_out.rest_of(&text, range)).concat();
            prop_assert_eq!(parts.trim(), Counting::Content.of(&text));
        }
    }
}
