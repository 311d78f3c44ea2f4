//! Bullets as markdown, and back. This is a stored format:
//!
//! ```text
//! - 2026-03-01: [Subject] A fact alone under its date.
//! - 2026-03-02:
//!   * A lasting fact: a lesson, a decision or a rule.
//!   - [Subject]
//!     - Two facts that share the date above
//!     - and this subject.
//!     - [A part of it] A fact whose subject is "Subject › A part of it".
//! ```

use std::borrow::Cow;
use std::fmt::Write;

use super::brief::Bullet;
use crate::memory::keep;
use crate::text::date::Date;
use crate::text::words::list;

/// Whole lines, each ending in `line_end`; empty for no bullets. The first line is never blank.
pub fn render(bullets: &[Bullet], line_end: &str) -> String {
    let mut ordered: Vec<&Bullet> = bullets.iter().filter(|bullet| !bullet.text.trim().is_empty()).collect();
    ordered.sort_by_key(|bullet| bullet.position);
    let mut body = String::new();
    for day in ordered.chunk_by(|a, b| a.date == b.date) {
        write_level(&mut body, day, Level { date: day[0].date, ..Level::default() }, line_end);
    }
    body
}

/// What stands between a subject and a part of it.
pub const SUBJECT_JOINT: &str = " › ";
/// A subject with more parts has the rest on one line.
const DEEPEST: usize = 8;

#[derive(Clone, Copy, Default)]
struct Level {
    depth: usize,
    /// The date, until a line has shown it.
    date: Option<Date>,
    /// How many bytes of each subject the lines above have shown.
    shown: usize,
}

fn write_level(body: &mut String, bullets: &[&Bullet], mut level: Level, line_end: &str) {
    let rest = |bullet: &'_ Bullet| -> usize { level.shown.min(bullet.subject.len()) };
    let part = |bullet: &Bullet, from: usize| {
        bullet.subject[from..].find(SUBJECT_JOINT).map_or(bullet.subject.len(), |at| from + at)
    };
    let is_shared = |a: &Bullet, b: &Bullet, from: usize| {
        from < a.subject.len() && from < b.subject.len() && a.subject[..part(a, from)] == b.subject[..part(b, from)]
    };
    let runs: Vec<_> = bullets
        .chunk_by(|a, b| level.depth < DEEPEST && is_shared(a, b, level.shown))
        .map(|run| (run, rest(run[0])))
        .collect();
    if level.date.is_some() && runs.len() > 1 {
        write_line(body, level.depth, level.date.take(), "", None);
        body.push_str(line_end);
        level.depth += 1;
    }
    for (run, from) in runs {
        let (subject, only) = (&run[0].subject, (run.len() == 1).then_some(run[0]));
        let mut end = if only.is_some() { subject.len() } else { part(run[0], from) };
        while only.is_none() && run.iter().all(|other| is_shared(run[0], other, end + SUBJECT_JOINT.len())) {
            end = part(run[0], end + SUBJECT_JOINT.len());
        }
        write_line(body, level.depth, level.date, &subject[from..end], only);
        body.push_str(line_end);
        if only.is_none() {
            write_level(
                body,
                run,
                Level { depth: level.depth + 1, date: None, shown: end + SUBJECT_JOINT.len() },
                line_end,
            );
        }
    }
}

fn write_line(body: &mut String, depth: usize, date: Option<Date>, subject: &str, bullet: Option<&Bullet>) {
    body.extend(std::iter::repeat_n("  ", depth));
    body.push(if bullet.is_some_and(|bullet| bullet.lasting) { '*' } else { '-' });
    if let Some(date) = date {
        let _ = write!(body, " {date}:");
    }
    if !subject.is_empty() {
        let _ = write!(body, " [{}]", one_line(subject).replace('[', "(").replace(']', ")"));
    }
    if let Some(text) = bullet.map(|bullet| one_line(&bullet.text)) {
        body.extend([if needs_escape(&text) { " \\" } else { " " }, &text]);
    }
}

const COMMENT: &str = "<!--";
const ESCAPED_COMMENT: &str = "<\\!--";

const LONGEST_TAG: usize = 200;

/// The comment that the text opens with, if its host reads it as where a fact applies: `<!-- project: shop -->`.
pub fn scope_tag(text: &str) -> Option<&str> {
    let (inside, _) = text[..text.floor_char_boundary(LONGEST_TAG)].strip_prefix(COMMENT)?.split_once("-->")?;
    let (name, _) = inside.split_once(':').filter(|_| !inside.contains('<'))?;
    list!("scope-tag").has(name.trim()).then(|| &text[..COMMENT.len() + inside.len() + "-->".len()])
}

fn one_line(text: &str) -> Cow<'_, str> {
    let text = text.trim();
    if memchr::memchr3(b'\n', b'\r', b'<', text.as_bytes()).is_some() {
        let mut line = text.replace(['\n', '\r'], " ");
        let comments = line.rmatch_indices(COMMENT).filter(|&(at, _)| scope_tag(&line[at..]).is_none());
        comments.map(|(at, _)| at).collect::<Vec<_>>().into_iter().for_each(|at| line.insert(at + 1, '\\'));
        return line.into();
    }
    text.into()
}

/// Whether the text would be read as a markdown block of its own, a date or a subject.
fn needs_escape(text: &str) -> bool {
    let text = text.trim_start_matches('\\');
    let after_hashes = text.trim_start_matches('#');
    (after_hashes.len() < text.len() && (after_hashes.is_empty() || after_hashes.starts_with([' ', '\t'])))
        || text.starts_with(['>', '<', '§'])
        || ["```", "~~~", "- ", "* ", "+ "].iter().any(|opener| text.starts_with(opener))
        || text.chars().all(|c| matches!(c, '-' | '*' | '+' | '_' | ' ' | '\t'))
        || split_date(text).is_some()
        || split_subject(text).is_some()
}

/// The bullets of a body that `render` wrote, and that its owner may have edited since.
pub fn parse(body: &str) -> Vec<Bullet> {
    let mut bullets: Vec<Bullet> = Vec::new();
    let mut parents: Vec<(usize, Option<Date>, String)> = Vec::new();
    let mut may_continue = false;
    for line in body.lines() {
        let content = keep::unmarked(line.trim());
        let indent = line.len() - line.trim_start().len();
        let item = ["- ", "* ", "+ "].iter().find_map(|marker| content.strip_prefix(marker));
        if content.is_empty() || matches!(content, "-" | "*" | "+") {
            may_continue = false;
            continue;
        }
        // An editor or a formatter has wrapped the line before.
        if let Some(last) = bullets.last_mut().filter(|_| may_continue && item.is_none() && indent > 0) {
            last.text.extend([" ", content]);
            continue;
        }
        parents.truncate(parents.partition_point(|parent| parent.0 < indent));
        let (_, date, mut subject) = parents.last().cloned().unwrap_or_default();
        let rest = item.unwrap_or(content).trim_start();
        let (date, rest) = split_date(rest).map_or((date, rest), |(date, rest)| (Some(date), rest));
        let (part, rest) = split_subject(rest).unwrap_or(("", rest));
        subject.extend([if subject.is_empty() || part.is_empty() { "" } else { SUBJECT_JOINT }, part]);
        parents.push((indent, date, subject.clone()));
        may_continue = !rest.is_empty();
        if may_continue {
            let text = rest.strip_prefix('\\').filter(|text| needs_escape(text)).unwrap_or(rest);
            bullets.push(Bullet {
                date,
                subject: subject.replace(ESCAPED_COMMENT, COMMENT),
                text: text.replace(ESCAPED_COMMENT, COMMENT),
                lasting: content.starts_with("* "),
                position: bullets.len(),
            });
        }
    }
    bullets
}

/// `2026-03-01: rest`, `2026-03: rest` or `2026: rest`.
fn split_date(line: &str) -> Option<(Date, &str)> {
    let colon = line.bytes().take(11).position(|byte| byte == b':')?;
    let mut parts = line[..colon].split('-');
    let year = parts.next()?.parse().ok()?;
    let mut part = || parts.next().map_or(Some(0), |part| part.parse().ok());
    let date = Date { year, month: part()?, day: part()? };
    (year >= 1000 && date.to_string() == line[..colon]).then_some((date, after_gap(&line[colon + 1..])?))
}

fn split_subject(line: &str) -> Option<(&str, &str)> {
    let (subject, rest) = line.strip_prefix('[')?.split_once(']')?;
    (!subject.trim().is_empty() && !subject.contains('[')).then_some((subject, after_gap(rest)?))
}

fn after_gap(rest: &str) -> Option<&str> {
    (rest.is_empty() || rest.starts_with(' ')).then(|| rest.trim_start())
}

/// Drops whole bullets from the end of a best-first list until `fits` accepts the rest.
pub fn fit(bullets: &mut Vec<Bullet>, mut fits: impl FnMut(&[Bullet]) -> bool) {
    if !fits(bullets) {
        bullets.truncate(most_that_fit(bullets.len(), |count| fits(&bullets[..count])));
    }
}

/// The largest count under `too_many` that fits, given that fewer always do.
pub fn most_that_fit(mut too_many: usize, mut fits: impl FnMut(usize) -> bool) -> usize {
    let mut fitting = 0;
    while too_many - fitting > 1 {
        let middle = fitting.midpoint(too_many);
        if fits(middle) {
            fitting = middle;
        } else {
            too_many = middle;
        }
    }
    fitting
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use pulldown_cmark::{Event, Parser, Tag};

    use super::*;

    const STORED: &str = "\
- An undated fact.
- 2026-03-01: [Billing] A fact alone.
- 2026-03-02:
  * A lesson.
  - [Importer]
    - One.
    * Two.
- 2026-04: [Mailer]
  - Three.
  - Four.
";

    #[test]
    fn the_stored_format_is_read_and_written() {
        let bullets = parse(STORED);
        let day = Some(Date { year: 2026, month: 3, day: 2 });
        let two = Bullet { date: day, subject: "Importer".into(), text: "Two.".into(), lasting: true, position: 4 };
        assert_eq!((bullets.len(), &bullets[4]), (7, &two));
        assert_eq!(render(&bullets, "\n"), STORED);
        assert_eq!(parse(&render(&bullets, "\r\n")), bullets);
    }

    #[test]
    fn an_owners_edits_are_read() {
        let bullets = parse("- 2026-03-02:\n\n\t+ A line that\n\t  was wrapped.\n-\nA bare line.\n- 2026-03-03:\n");
        let read: Vec<_> = bullets.iter().map(|bullet| (bullet.date.is_some(), bullet.text.as_str())).collect();
        assert_eq!(read, [(true, "A line that was wrapped."), (false, "A bare line.")]);
    }

    fn bullets() -> impl Strategy<Value = Vec<Bullet>> {
        let text = "(# |> |---|```|<!--|<p>|§|\\\\|\\[a\\]|\\[|2026-01-02:|- |\\*|:| |word|語){1,4}";
        let one = (0..3u8, "(|||Queue|Queue › In|Queue › In › Old|Queue › Out|Queues|a: b|<!--)", text, any::<bool>());
        prop::collection::vec(one, 0..8).prop_map(|all| {
            let bullet = |(position, (day, subject, text, lasting)): (usize, (u8, String, String, bool))| {
                let date = (day > 0).then_some(Date { year: 2026, month: 1, day: day - day.min(1) });
                Bullet { date, subject, text: text.trim().to_owned(), lasting, position }
            };
            all.into_iter().filter(|one| !one.2.trim().is_empty()).enumerate().map(bullet).collect()
        })
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_text_comes_back_and_stays_a_list(bullets in bullets()) {
            let body = render(&bullets, "\n");
            prop_assert_eq!(parse(&body), bullets);
            prop_assert!(!body.contains(COMMENT));
            for event in Parser::new(&body) {
                let block = matches!(
                    event,
                    Event::Rule | Event::Start(Tag::Heading { .. } | Tag::CodeBlock(_) | Tag::BlockQuote(_) | Tag::HtmlBlock)
                );
                prop_assert!(!block, "{event:?} in {body}");
            }
        }
    }
}
