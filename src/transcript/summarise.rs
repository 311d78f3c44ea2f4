//! Stage 3: one message in place of the older conversation.

use super::digest::{Digest, Entry, Kind};
use super::document::Document;
use super::error::Hazard;
use super::gather::Material;
use super::json::{self, Json};
use super::options::Options;
use super::reading::{PartKind, texts};
use super::record::{Compaction, Record};
use super::requests::{self, Rooms};
use super::{cut, exchange, marks};
use crate::memory::room::{self, OVERFLOW_SHARE, Ratios, Sizes};
use crate::memory::summary::{self, Brief, Bullet, Passage, Room};
use crate::text::size::{Size, Unit};

/// Turns passages into bullets, best first. `None` when it failed; the caller knows why.
pub type Summariser<'s> = &'s mut dyn FnMut(&Brief) -> Option<Vec<Bullet>>;

// Percentages of the ceiling. What these leave unused goes to the engine.
const HISTORY_SHARE: usize = 70;
const SPARE_SHARE: usize = 50;
const TODOS_SHARE: usize = 50;
const FILES_SHARE: usize = 15;

const BYTES_PER_TOKEN: usize = 4;
/// The most that a log's tail grows by when it is joined to the summary: a parent's id, or a few digits.
const JOINT_BYTES: usize = 40;

/// A place to cut, and the room that it leaves for a summary. Sizes are in the budget's unit.
pub struct Draft {
    pub cut: usize,
    material: Material,
    budget: Size,
    ratios: Ratios,
    /// The result with no more than the first request, and which one is open.
    fixed: usize,
    /// What the summary must quote to lose nothing that matters.
    needed: usize,
    ceiling: usize,
}

impl Draft {
    /// `None` if nothing older than the kept messages is left to summarise.
    pub fn best(document: &Document, options: &Options, budget: Size, ratios: Ratios) -> Option<Self> {
        let at = |cut| Self::at(document, cut, options, budget, ratios);
        let mut last_cut = cut::find(&document.records, options.keep_tokens);
        let mut best = last_cut.map(at);
        let is_roomy = |draft: &Self| draft.meets_budget() && draft.least() <= ratios.second_goal.of(budget.amount);
        if !options.scales_tail() || best.as_ref().is_some_and(is_roomy) {
            return best;
        }
        let mut keep_tokens = options.keep_tokens;
        while keep_tokens > 0 {
            keep_tokens = keep_tokens * 2 / 3;
            let cut = cut::find(&document.records, keep_tokens);
            let is_new = std::mem::replace(&mut last_cut, cut) != cut;
            let Some(cut) = cut.filter(|_| is_new) else { continue };
            let size_from = |cut| document.size_with(document.records[cut..].iter().filter(|r| r.live), budget.unit);
            let tail = size_from(cut) - size_from(document.records.len());
            if tail > budget.amount {
                continue;
            }
            let draft = at(cut);
            if draft.fixed.saturating_sub(tail) > budget.amount {
                break;
            }
            // The tail takes at most half of what the rest leaves, so that there is room to go on.
            if draft.meets_budget() && draft.least() + tail <= budget.amount {
                return Some(draft);
            }
            best = Some(draft).filter(Self::meets_budget).or(best);
        }
        best
    }

    fn at(document: &Document, cut: usize, options: &Options, budget: Size, ratios: Ratios) -> Self {
        let mut material = Material::of(Compaction { records: &document.records, cut, old_tokens: 0 }, &options.tools);
        material.digest.standing = standing(&material, options.kept_in.as_deref());
        // The room arithmetic of memory files, in the budget's own unit. Nothing is pinned here.
        let min_ceiling_bytes = ratios.min_ceiling_bytes.div_ceil(bytes_each(budget.unit) as u16);
        let ratios = Ratios { min_ceiling_bytes, pin_bytes: 0, ..ratios };
        let mut draft = Self { cut, material, budget, ratios, fixed: 0, needed: 0, ceiling: 0 };
        let most = budget.amount / OVERFLOW_SHARE;
        draft.fixed = draft.size_with(document, &draft.quoting(0, 0));
        draft.needed = draft.size_with(document, &draft.quoting(most, 0)).saturating_sub(draft.fixed);
        let (old, fixed) = (document.size(budget.unit), draft.fixed);
        let ceiling = |wanted| {
            room::ceiling(Sizes { old, fixed, budget: budget.amount, guarded_summary: 0, wanted }, &ratios).bytes
        };
        draft.ceiling = ceiling(0).max(ceiling(draft.needed * 100 / HISTORY_SHARE));
        draft
    }

    fn least(&self) -> usize {
        self.fixed + self.needed
    }

    pub fn is_smaller(&self) -> bool {
        self.ceiling > 0
    }

    pub fn meets_budget(&self) -> bool {
        self.is_smaller() && self.fixed + self.ceiling <= self.budget.amount
    }

    fn compaction<'r, 'a>(&self, document: &'r Document<'a>) -> Compaction<'r, 'a> {
        Compaction { records: &document.records, cut: self.cut, old_tokens: document.size(Unit::Tokens) }
    }

    fn records<'a>(&self, document: &Document<'a>, digest: &Digest) -> Vec<Record<'a>> {
        let next = &document.records[self.cut];
        let new = document.format.summary_records(self.compaction(document), &digest.render());
        new.iter().map(|bytes| next.preceded_by(document.format.reader(), bytes)).collect()
    }

    fn size_with(&self, document: &Document, digest: &Digest) -> usize {
        let (compaction, new) = (self.compaction(document), self.records(document, digest));
        let standing = compaction.older().filter(|record| document.format.outlasts_summary(record));
        let joint = if document.format.is_log() && self.budget.unit != Unit::Tokens { JOINT_BYTES } else { 0 };
        document.size_with(standing.chain(&new).chain(compaction.tail()), self.budget.unit) + joint
    }

    /// A summary without its findings, whose quotes take about `room`. What is not needed may fill it up to `spare`.
    fn quoting(&self, room: usize, spare: usize) -> Digest {
        let (all, unit) = (&self.material.digest, self.budget.unit);
        let size = |text: &str| unit.measure(&if unit == Unit::Tokens { text.into() } else { json::quoted(text) });
        let share = |room: usize, percent: usize| room * percent / 100;
        let listed = |lines: &mut dyn Iterator<Item = String>, room: usize| {
            let sizes =
                lines.scan(0, |used, line| Some(*used + size(&line) + size("- \n")).inspect(|sum| *used = *sum));
            sizes.take_while(|&used| used <= room).fold((0, 0), |(count, _), used| (count + 1, used))
        };
        let (todos, used) = listed(&mut all.todos.iter().map(|todo| todo.line()), share(room, TODOS_SHARE));
        let [vital, history, fill] =
            [room, share(room, HISTORY_SHARE), share(spare, SPARE_SHARE)].map(|room| room.saturating_sub(used));
        let (later_turns, rooms) = (self.material.later_requests, Rooms { vital, history, spare: fill });
        let (files, _) = listed(&mut all.files.iter().cloned(), share(spare, FILES_SHARE));
        Digest {
            goal: all.goal.clone(),
            entries: match room {
                0 => Vec::new(),
                _ => requests::choose(&all.entries, later_turns, rooms, &|entry| size(&entry.render())),
            },
            standing: all.standing.clone(),
            todos: all.todos[..todos].to_vec(),
            notes: Vec::new(),
            files: all.files[..files].to_vec(),
        }
    }

    /// The summary's records, ready to stand before the cut. `None` if the engine gave no findings.
    pub fn write<'a>(&self, document: &Document<'a>, summariser: Summariser) -> Option<Vec<Record<'a>>> {
        let Material { digest: all, replies, .. } = &self.material;
        let (largest, size_with) = (self.fixed + self.ceiling, |digest: &Digest| self.size_with(document, digest));
        let mut room = self.ceiling;
        let mut digest = self.quoting(room, room);
        while size_with(&digest) > largest && room > 0 {
            if digest.files.pop().is_none() {
                room = room * 9 / 10;
                digest = Digest { files: Vec::new(), ..self.quoting(room, room) };
            }
        }

        let is_request = |entry: &&Entry| entry.kind == Kind::Request;
        let unquoted = all.entries.iter().filter(is_request).filter(|request| !digest.entries.contains(request));
        let texts = unquoted.map(|request| &request.text).chain(replies);
        let passages = Vec::from_iter(texts.map(|text| Passage { text, ..Passage::default() }));
        let tail_text = said(self.compaction(document).tail());
        let (old, used, bytes_each) =
            (document.size(self.budget.unit), size_with(&digest), bytes_each(self.budget.unit));
        let mut notes = if passages.is_empty() {
            all.notes.clone()
        } else {
            let quoted = digest.entries.iter().filter(|entry| matches!(entry.kind, Kind::Request | Kind::Outcome));
            let kept = std::iter::once(&digest.goal).chain(quoted.map(|entry| &entry.text)).chain(&tail_text);
            summariser(&Brief {
                passages,
                earlier: all.notes.clone(),
                pinned: Vec::new(),
                kept: kept.map(String::as_str).collect(),
                newest: tail_text.iter().rev().map(String::as_str).collect(),
                room: Room { bytes: largest.saturating_sub(used) * bytes_each, lines: None, line_end: "\n" },
                longest_reply_bytes: self.ratios.largest_accepted(old).saturating_sub(used) * bytes_each,
                pin_bytes: 0,
            })?
        };
        summary::fit(&mut notes, |notes| size_with(&Digest { notes: notes.to_vec(), ..digest.clone() }) <= largest);
        digest.notes = notes;
        Some(self.records(document, &digest))
    }
}

fn bytes_each(unit: Unit) -> usize {
    if unit == Unit::Tokens { BYTES_PER_TOKEN } else { 1 }
}

/// Says which request is open, so that a finished one does not read as the task.
fn standing(Material { digest, later_requests, .. }: &Material, kept_in: Option<&str>) -> String {
    const ENDED: &str = "ended as their outcomes say: do not repeat what is done.";
    let last_outcome = digest.entries.iter().rposition(|entry| entry.kind == Kind::Outcome);
    let mut since = digest.entries[last_outcome.unwrap_or(0)..].iter().filter(|entry| entry.kind == Kind::Request);
    let open = match last_outcome {
        None => (!digest.goal.is_empty()).then(|| "the first request".to_owned()),
        Some(_) => since.next().map(|request| format!("\"{}\"", exchange::label(&request.text))),
    };
    let additions = if since.next().is_some() { ", with what the user added since" } else { "" };
    let later = if *later_requests > 0 { ", and hold a later request" } else { "" };
    let earlier = last_outcome.map(|_| format!(" The requests before it {ENDED}")).unwrap_or_default();
    let state = match open {
        Some(open) => {
            Some(format!("Open at this point: {open}{additions}. The next messages go on with it{later}.{earlier}"))
        }
        None => last_outcome.map(|_| format!("The requests above {ENDED} Any open work is in the next messages.")),
    };
    let kept = kept_in.map(|file| format!("What was removed is kept; {}", marks::how_to_search(file)));
    Vec::from_iter(state.into_iter().chain(kept)).join("\n")
}

fn said<'r, 'a: 'r>(records: impl Iterator<Item = &'r Record<'a>>) -> Vec<String> {
    let contents = records.flat_map(|record| {
        let parts = record.reading.parts.iter().filter(|part| matches!(part.kind, PartKind::Request | PartKind::Reply));
        parts.map(|part| part.value(record.json()))
    });
    contents.flat_map(texts).map(|text| Json::text(text).into_owned()).collect()
}

/// Puts the summary's records before record `cut`, and lets go of what they replace.
pub fn insert<'a>(document: &mut Document<'a>, cut: usize, summary: Vec<Record<'a>>) -> Result<(), Hazard> {
    let (format, records) = (document.format, &mut document.records);
    let live_messages = |records: &[Record]| records.iter().filter(|record| record.live && record.is_message()).count();
    let (tail_len, tail_messages) = (records.len() - cut, live_messages(&records[cut..]));
    let mut indices = 0..;
    records.retain(|record| indices.next() >= Some(cut) || format.is_log() || format.outlasts_summary(record));
    let at = records.len() - tail_len;
    records.splice(at..at, summary);
    let tail = records.len() - tail_len;
    format.join_tail(records, tail);
    format.mark_live(records);
    if live_messages(&records[tail..]) < tail_messages {
        return Err(Hazard::Unsound("recent messages that the host no longer loads"));
    }
    Ok(())
}
