//! The bullets of a summary that its owner marked to keep. No engine sees them as its own to rank or drop.

use std::ops::Range;

use super::body::parse;
use crate::memory::keep;
use crate::text::markdown::list_item;

/// Whole lines, as they were written. A date or a subject that stands over both kinds is in both.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Divided {
    pub kept: String,
    pub rest: String,
}

/// A marker holds for the bullet that it is on or above, with all that is nested in it.
pub fn divide(body: &str) -> Divided {
    if !keep::is_in(body) {
        return Divided { kept: String::new(), rest: body.to_owned() };
    }
    let (bullets, mut open) = (bullets(body), Vec::<(usize, usize)>::new());
    let (mut is_marked, mut sides) = (vec![false; bullets.len()], vec![[false; 2]; bullets.len()]);
    for (at, &(indent, text)) in bullets.iter().enumerate() {
        open.truncate(open.partition_point(|&(above, _)| above < indent));
        is_marked[at] = keep::is_in(text) || open.last().is_some_and(|&(_, parent)| is_marked[parent]);
        open.push((indent, at));
        if is_marked[at] || !parse(text).is_empty() {
            open.iter().for_each(|&(_, bullet)| sides[bullet][usize::from(is_marked[at])] = true);
        }
    }
    let side =
        |side: usize| bullets.iter().zip(&sides).filter(|(_, on)| on[side]).map(|(bullet, _)| bullet.1).collect();
    Divided { kept: side(1), rest: side(0) }
}

/// Each bullet's indent and lines: a marker on the line above it, itself, and the lines that it is wrapped onto.
fn bullets(body: &str) -> Vec<(usize, &str)> {
    let (mut found, mut start, mut end, mut filled) = (Vec::<(usize, Range<usize>)>::new(), None, 0, 0);
    for line in body.split_inclusive('\n') {
        let (content, at) = (line.trim(), end);
        end += line.len();
        filled = if content.is_empty() { filled } else { end };
        let indent = line.len() - line.trim_start().len();
        match found.last_mut() {
            _ if content.is_empty() => {}
            Some((_, last)) if last.end == at && indent > 0 && list_item(content).is_none() => last.end = end,
            _ if keep::unmarked(content).is_empty() => start = start.or(Some(at)),
            _ => found.push((indent, start.take().unwrap_or(at)..end)),
        }
    }
    // A marker with nothing below it is about the bullet above.
    found.last_mut().filter(|_| start.is_some()).into_iter().for_each(|(_, last)| last.end = filled);
    found.into_iter().map(|(indent, lines)| (indent, &body[lines])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marked_bullet_takes_its_date_and_subject_and_what_is_under_it() {
        for (body, kept, rest) in [
            ("- A.\n- B. @\n", "- B. @\n", "- A.\n"),
            ("- 2026-03:\n  - [S]\n    - A. @\n  - B.\n", "- 2026-03:\n  - [S]\n    - A. @\n", "- 2026-03:\n  - B.\n"),
            ("- [S] @\r\n  - A.\r\n  - B.\r\n\r\n- C.\r\n", "- [S] @\r\n  - A.\r\n  - B.\r\n", "- C.\r\n"),
            ("- A.\n@\n- B.\n- C that\n  wraps. @\n- D.\n", "@\n- B.\n- C that\n  wraps. @\n", "- A.\n- D.\n"),
            ("- A.\n- B.\n@\n\n", "- B.\n@\n", "- A.\n"),
            ("- Write `@` to keep.\n", "", "- Write `@` to keep.\n"),
        ] {
            let [body, kept, rest] = [body, kept, rest].map(|text| text.replace('@', "<!--Memcondense: keep-->"));
            assert_eq!(divide(&body), Divided { kept, rest });
        }
    }
}
