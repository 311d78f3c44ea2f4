//! A rewrite as replacements of byte ranges, so that everything else stays exactly as it was.

use std::ops::Range;

use super::merge;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

/// `splices` are in order and do not overlap.
pub fn apply(old: &[u8], splices: &[Splice]) -> Vec<u8> {
    let mut new = Vec::new();
    let mut copied = 0;
    for splice in splices {
        new.extend_from_slice(&old[copied..splice.range.start]);
        new.extend_from_slice(splice.text.as_bytes());
        copied = splice.range.end;
    }
    new.extend_from_slice(&old[copied..]);
    new
}

/// Applies splices that were planned on `old` to `current`, which someone may have written to since.
/// `None` if they touched a range that was to be replaced.
pub fn apply_to_current(old: &[u8], splices: &[Splice], current: &[u8]) -> Option<Vec<u8>> {
    let common = merge::common_runs(old, current);
    let moved = |splice: &Splice| {
        let run = common.iter().find(|run| run.base.start <= splice.range.start && splice.range.end <= run.base.end)?;
        let start = run.other + splice.range.start - run.base.start;
        Some(Splice { range: start..start + splice.range.len(), text: splice.text.clone() })
    };
    let splices: Option<Vec<Splice>> = splices.iter().map(moved).collect();
    Some(apply(current, &splices?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rebased(current: &str) -> Option<String> {
        let splices = [Splice { range: 4..12, text: "summary\n".to_owned() }];
        apply_to_current(b"top\none\ntwo\nend\n", &splices, current.as_bytes())
            .map(|new| String::from_utf8(new).unwrap())
    }

    #[test]
    fn writes_elsewhere_are_kept() {
        assert_eq!(rebased("top\none\ntwo\nend\nmore").unwrap(), "top\nsummary\nend\nmore");
        assert_eq!(rebased("new top\nmore\none\ntwo\nnew end\n").unwrap(), "new top\nmore\nsummary\nnew end\n");
    }

    #[test]
    fn a_write_inside_the_range_stops_it() {
        assert_eq!(rebased("top\none\nhalf\ntwo\nend\n"), None);
        assert_eq!(rebased("top\none\ntwo!\nend\n"), None);
        assert_eq!(rebased(""), None);
    }
}
