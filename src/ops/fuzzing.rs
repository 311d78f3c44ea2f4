//! What must hold for any bytes, for each parser. The targets in `fuzz/` call these; so do the tests below, with the
//! inputs that fuzzing found fault with.

use crate::memory::layout::{Hints, Layout};
use crate::memory::plan::{Fate, Plan, Terms};
use crate::memory::summary::{self, Brief, Draft, Passage, Room};
use crate::memory::{ArchiveLink, merge, rebuild, splice};
use crate::store::journal::Journal;
use crate::store::recovery::{self, Left};
use crate::summarise::builtin;
use crate::summarise::model::{reply, review};
use crate::text::date::{self, DayOrder};
use crate::text::decode;
use crate::text::size::{Budget, Size};
use crate::transcript;

/// What is made of a reply that ended normally, with no model behind it.
fn draft_from_reply(brief: &Brief, reply: &str) -> Option<Draft> {
    let redactor = brief.redactor(None);
    let mut review = review::Review::new(brief, &brief.passages, Default::default(), &redactor);
    review.consider(reply::claims(reply::answer(reply), "")).ok()?;
    Some(review.draft())
}

/// The first byte chooses settings, and the rest is the input.
fn settings_and_rest(data: &[u8]) -> (usize, &[u8]) {
    data.split_first().map_or((0, data), |(&first, rest)| (first.into(), rest))
}

/// A whole pass with the built-in engine, but for the disk.
pub fn layout(data: &[u8]) {
    let (settings, bytes) = settings_and_rest(data);
    let Ok(text) = decode::decode(bytes) else { return };
    let mut hints = Hints::default();
    (hints.often_newest_first, hints.only_marked) = (settings & 1 == 1, settings == 254);
    (hints.is_notes, hints.longest_note) = (settings & 12 == 12, (settings & 12 == 12).then_some(200));
    let layout = Layout::of(&text, &hints);
    let tiled =
        layout.regions.iter().try_fold(0, |end, region| (region.range.start == end).then_some(region.range.end));
    assert_eq!(tiled, Some(text.len()));

    let budget = Budget { size: Size::bytes(400 + settings * 16), max_lines: (settings & 2 == 2).then_some(40) };
    let link = ArchiveLink { path: "a.md".to_owned(), file_name: "m.md".to_owned(), whole_path: None };
    let plan = Plan::new(layout, &Terms { keep: settings % 4, link, ..Terms::new(budget, builtin::topics) });
    plan.what_takes_the_room();
    if !plan.evicts_anything() || !plan.has_room() {
        return;
    }
    let bullets = if plan.needs_engine() { builtin::summarise(&plan.brief(), Vec::new()) } else { Vec::new() };
    let Ok(rewrite) = rebuild::rewrite(&plan, Draft { bullets, ..Draft::default() }, &hints) else { return };
    let new = splice::apply(bytes, &rewrite.splices);
    assert!(new.len() <= plan.fixed_bytes + plan.ceiling.bytes);
    for (region, _) in plan.layout.regions.iter().zip(&plan.fates).filter(|(_, fate)| **fate == Fate::Evicted) {
        assert!(rewrite.moved.iter().any(|moved| moved.text == region.range));
    }
    assert_eq!(splice::apply_to_current(bytes, &rewrite.splices, bytes).as_ref(), Some(&new));
    assert_eq!(merge::take_back(bytes, &new, &new), bytes);
}

/// A date lies on character boundaries, and reads back from how we write it.
pub fn dates(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let Some(found) = date::find(&text, DayOrder::shown_by(text.lines())) else { return };
    assert!(text.get(found.span).is_some());
    if let Some(known) = found.stamp.known_date() {
        assert_eq!(date::find(&known.to_string(), DayOrder::Unknown).map(|again| again.stamp.date), Some(known));
    }
}

/// A size reads back from how we write it.
pub fn sizes(data: &[u8]) {
    if let Ok(size) = String::from_utf8_lossy(data).parse::<Size>() {
        assert!(size.amount > 0);
        assert_eq!(size.to_string().parse::<Size>().ok(), Some(size));
    }
}

/// The input is a source, a NUL, and a model's reply to it.
pub fn replies(data: &[u8]) {
    let (settings, rest) = settings_and_rest(data);
    let text = String::from_utf8_lossy(rest);
    let (source, reply) = text.split_once('\0').unwrap_or((&text, &text));
    let brief = Brief {
        passages: source.split("\n\n").map(|text| Passage { text, ..Passage::default() }).collect(),
        earlier: Vec::new(),
        pinned: vec!["## 📌 Pinned\n"],
        kept: Vec::new(),
        newest: Vec::new(),
        room: Room { bytes: 128 + settings * 4, lines: None, line_end: "\n" },
        longest_reply_bytes: usize::MAX,
        pin_bytes: 512,
    };
    let Some(draft) = draft_from_reply(&brief, reply) else { return };
    let body = summary::render(&draft.bullets, "\n");
    assert!(brief.room.holds(&body));
    assert!(body.lines().all(|line| line.trim_start().starts_with(['-', '*'])));
    assert!(draft.pins.iter().all(|pin| !pin.contains('\n')));
}

/// Whatever is written can be read again.
pub fn transcripts(data: &[u8]) {
    let (settings, bytes) = settings_and_rest(data);
    let options = transcript::Options {
        protect_tokens: settings % 8 * 4,
        min_recovered: 1,
        keep_tokens: 10,
        budget: (settings & 8 == 8).then_some(Size::bytes(600)),
        strip_thinking: settings & 16 == 16,
        ..transcript::Options::default()
    };
    let Ok(shrunk) = transcript::shrink(bytes, &options) else { return };
    let output = shrunk.to_vec();
    assert!(shrunk.changed() || output == bytes);
    let again = transcript::Options { format: Some(shrunk.report().format), ..transcript::Options::default() };
    // The first telling record decides the format, so a file that mixes two may come out as the other.
    let format_of = |line| transcript::format_of(line, &transcript::Options::default()).ok();
    let holds = |format| bytes.split(|&byte| byte == b'\n').any(|line| format_of(line) == Some(format));
    match transcript::shrink(&output, &again) {
        Err(transcript::Error::OtherFormat { found, .. }) => assert!(holds(found)),
        result => assert!(result.is_ok()),
    }
}

/// The input is a journal, and also three contents between NULs: before, after and found.
pub fn journal(data: &[u8]) {
    if let Ok(entry) = Journal::parse(data) {
        assert!(data.ends_with(entry.after));
    }
    let [old, new, current] = data.splitn(3, |&byte| byte == 0).collect::<Vec<_>>()[..] else { return };
    if let Left::Torn { later } = recovery::judge(old, new, current) {
        assert!(
            later.len() <= current.len() && later.ends_with(current.get(old.len().max(new.len())..).unwrap_or(&[]))
        );
    }
    let merged = merge::take_back(old, new, current);
    let has = |text: &[u8], line: &[u8]| memchr::memmem::find(text, line).is_some();
    let is_ours = |line: &&[u8]| has(new, line);
    let written_since = current.strip_prefix(new).unwrap_or(current);
    assert!(written_since.split(|&byte| byte == b'\n').filter(|line| !is_ours(line)).all(|line| has(&merged, line)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_seeds_and_findings_pass() {
        type Target = fn(&[u8]);
        let targets: [(&str, Target); 6] = [
            ("layout", layout),
            ("dates", dates),
            ("sizes", sizes),
            ("replies", replies),
            ("transcripts", transcripts),
            ("journal", journal),
        ];
        for (name, target) in targets {
            let folder = format!("{}/tests/fixtures/fuzz/{name}", env!("CARGO_MANIFEST_DIR"));
            let inputs = std::fs::read_dir(folder).unwrap().map(|input| std::fs::read(input.unwrap().path()).unwrap());
            assert!(inputs.inspect(|input| target(input)).count() > 0, "{name}");
        }
    }
}
