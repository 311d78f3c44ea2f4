//! What a summary is made from: the user's words, the assistant's, and the tool output that cannot be had again.
//!
//! Other tool output is left out. It is where secrets and planted instructions come from.

use rustc_hash::{FxHashMap, FxHashSet};

use super::arguments::{self, field};
use super::digest::{Digest, Entry, Kind};
use super::exchange::{self, Exchange, Waiting};
use super::meaning::{self, Meaning, Trust};
use super::messages::{self, Message, Typed};
use super::reading::{Author, Part, PartKind, ResultBody, joined};
use super::record::{Compaction, Record};
use super::tools::Tools;
use super::{marks, replies, results, todos};
use crate::memory::summary;
use crate::text::secrets;

const LONGEST_PATH: usize = 300;
const INTERRUPTED: &str = "The user interrupted this turn before it was finished.";
const HOST_SUMMARISED: &str = "Not recorded: the host summarised the conversation here. See the findings.";

#[derive(Default)]
pub struct Material {
    /// An earlier summary, with all that happened since. Files come best first.
    pub digest: Digest,
    /// What the assistant said, oldest first.
    pub replies: Vec<String>,
    /// How many requests the kept messages hold.
    pub later_requests: usize,
}

impl Material {
    pub fn of(compaction: Compaction, tools: &Tools) -> Self {
        let mut gatherer = Gatherer::new(tools);
        if let Some(first) = compacted_first_request(compaction, tools) {
            gatherer.request(first);
        }
        let mut waiting = Waiting::default();
        for record in compaction.older() {
            for part in &record.reading.parts {
                match waiting.meet(record, part) {
                    Some(exchange) => gatherer.exchange(&exchange),
                    None => gatherer.part(record, part),
                }
            }
            // The provider's own tools are answered within the reply, which may then end the turn.
            let calls = record.reading.parts.iter().filter(|part| matches!(part.kind, PartKind::Call { .. }));
            if calls.count() > record.parts(PartKind::Result(ResultBody::Fixed)).count() {
                gatherer.last_reply = None;
            }
        }
        gatherer.look_ahead(compaction);
        gatherer.finish()
    }
}

struct Gatherer<'t> {
    tools: &'t Tools,
    material: Material,
    /// The assistant's last words, unless it has called a tool since.
    last_reply: Option<String>,
    command: Option<(Typed, bool)>,
    /// The skill whose text the host's next message may be.
    loading: Option<String>,
    /// By call: how many entries there were when it last succeeded.
    successes: FxHashMap<String, usize>,
    has_failures: bool,
    /// The calls whose results the kept messages point to.
    pointed_to: FxHashSet<String>,
    changed: Vec<String>,
    read: Vec<String>,
}

impl<'t> Gatherer<'t> {
    fn new(tools: &'t Tools) -> Self {
        Self {
            tools,
            material: Material::default(),
            last_reply: None,
            command: None,
            loading: None,
            successes: FxHashMap::default(),
            has_failures: false,
            pointed_to: FxHashSet::default(),
            changed: Vec::new(),
            read: Vec::new(),
        }
    }

    fn add(&mut self, kind: Kind, about: &str, text: &str) {
        self.has_failures |= kind == Kind::Failure;
        if !text.trim().is_empty() {
            self.material.digest.entries.push(Entry::new(kind, about, &secrets::mask(text)));
        }
    }

    fn part(&mut self, record: &Record, part: &Part) {
        let value = part.value(record.json());
        if record.reading.author == Author::Assistant {
            self.settle_command(false);
            self.loading = None;
        }
        match part.kind {
            PartKind::Summary => self.absorb(&joined(value)),
            PartKind::Request => messages::read(value, self.tools).into_iter().for_each(|said| self.message(said)),
            PartKind::Context if record.reading.author == Author::User => {
                messages::read(value, self.tools).into_iter().for_each(|said| self.hosts_message(said));
            }
            PartKind::Guidance => {
                let source = field(part.block(record.json()), ["path", "name"]).unwrap_or_default();
                self.add(Kind::Instructions, &exchange::label(&source), &joined(value));
            }
            PartKind::Reply if !joined(value).trim().is_empty() => {
                self.material.replies.push(replies::without_narration(&joined(value)));
                self.last_reply = Some(joined(value));
            }
            _ => {}
        }
    }

    fn message(&mut self, message: Message) {
        match message {
            Message::Typed(typed) => {
                self.settle_command(false);
                self.loading = None;
                self.request(typed);
            }
            Message::Command { typed, has_arguments } => {
                self.settle_command(false);
                self.loading = Some(exchange::label(&typed.words));
                self.command = Some((typed, has_arguments));
            }
            Message::CommandOutput => (self.command, self.loading) = (None, None),
            Message::Instructions(text) => {
                self.settle_command(true);
                // The call's own result only said that this was coming.
                let call = self.loading.take();
                self.material.digest.entries.pop_if(|last| Some(&last.about) == call.as_ref());
                // Its opening names the skill, as the call that came last may not.
                let source = text.lines().take(2).take_while(|line| !line.is_empty());
                self.add(Kind::Instructions, &exchange::label(&Vec::from_iter(source).join(" ")), &text);
            }
            Message::Interruption => {
                self.last_reply = None;
                self.end_turn(INTERRUPTED);
            }
            Message::FromHost => {}
        }
    }

    /// Whatever it looks like, the user did not type it.
    fn hosts_message(&mut self, message: Message) {
        match message {
            Message::Typed(typed) => {
                if let Some(source) = self.loading.take() {
                    self.settle_command(true);
                    self.add(Kind::Instructions, &source, &typed.whole);
                }
            }
            Message::Command { .. } => {}
            other => self.message(other),
        }
    }

    fn settle_command(&mut self, loaded_instructions: bool) {
        if let Some((typed, _)) = self.command.take().filter(|command| command.1 || loaded_instructions) {
            self.request(typed);
        }
    }

    fn request(&mut self, Typed { whole, words }: Typed) {
        self.end_turn_with_reply();
        let digest = &mut self.material.digest;
        if digest.goal.is_empty() {
            digest.goal = whole;
        } else if !(digest.entries.is_empty() && digest.goal == whole) {
            self.add(Kind::Request, "", &words);
        }
    }

    fn end_turn_with_reply(&mut self) {
        if let Some(outcome) = self.last_reply.take().and_then(|reply| replies::outcome(&secrets::mask(&reply))) {
            self.end_turn(&outcome);
        }
    }

    fn end_turn(&mut self, outcome: &str) {
        if !self.material.digest.goal.is_empty() {
            self.material.digest.entries.pop_if(|last| last.kind == Kind::Outcome);
            self.add(Kind::Outcome, "", outcome);
        }
    }

    fn exchange(&mut self, exchange: &Exchange) {
        let tools = self.tools;
        let meaning = meaning::of(exchange, tools);
        for Entry { kind, about, text } in results::entries(exchange, meaning, tools) {
            self.add(kind, &about, &text);
        }
        if !matches!(meaning, Meaning::Refusal(Trust::Confirmed | Trust::Unconfirmed)) {
            self.note_files(exchange);
        }
        match meaning {
            Meaning::Todo => todos::apply(&mut self.material.digest.todos, exchange, tools, false),
            Meaning::Instructions if !exchange.reads(tools) => self.loading = Some(exchange.label()),
            _ => self.note_success(exchange, meaning),
        }
    }

    fn note_files(&mut self, exchange: &Exchange) {
        let changes_files = exchange.call.is_some_and(|(_, call)| call.kind == PartKind::Call { changes_files: true });
        self.changed.extend(arguments::patched_files(exchange.arguments()));
        let files = if changes_files { &mut self.changed } else { &mut self.read };
        files.extend(arguments::named_files(exchange.arguments()));
    }

    fn note_success(&mut self, exchange: &Exchange, meaning: Meaning) {
        if self.has_failures && meaning == Meaning::Ordinary && !meaning::has_failed(exchange, self.tools) {
            self.successes.insert(exchange.label(), self.material.digest.entries.len());
        }
    }

    fn absorb(&mut self, text: &str) {
        let earlier = Digest::parse(text).unwrap_or_else(|| {
            self.last_reply = None;
            self.end_turn(HOST_SUMMARISED);
            Digest { notes: summary::parse(text), ..Digest::default() }
        });
        if !earlier.goal.is_empty() {
            self.request(Typed { whole: earlier.goal.clone(), words: earlier.goal });
        }
        earlier.entries.iter().for_each(|entry| self.add(entry.kind, &entry.about, &entry.text));
        let digest = &mut self.material.digest;
        digest.todos.extend(earlier.todos);
        digest.files.extend(earlier.files);
        for mut note in earlier.notes.into_iter().filter(|note| !secrets::contains(&note.text)) {
            note.position = digest.notes.len();
            digest.notes.push(note);
        }
    }

    /// The kept messages may end a turn, close an item, mend a failure, or point back to a result.
    fn look_ahead(&mut self, compaction: Compaction) {
        let tools = self.tools;
        self.settle_command(false);
        if compaction.tail().next().is_some_and(|first| first.reading.author == Author::User) {
            self.end_turn_with_reply();
        }
        self.material.later_requests = compaction.tail().filter_map(|record| typed_in(record, tools)).count();
        let mut has_repeats = false;
        for exchange in exchange::all(compaction.tail()) {
            match meaning::of(&exchange, tools) {
                Meaning::Todo => todos::apply(&mut self.material.digest.todos, &exchange, tools, true),
                Meaning::Repeat => has_repeats = true,
                meaning => self.note_success(&exchange, meaning),
            }
        }
        let first_kept = compaction.records[compaction.cut].index;
        let live = compaction.older().chain(compaction.tail()).filter(|_| has_repeats);
        for (repeat, earlier) in meaning::repeats(exchange::all(live), tools) {
            if repeat.record.index >= first_kept && earlier.is_none_or(|earlier| earlier.record.index < first_kept) {
                self.pointed_to.insert(repeat.label());
                self.add(Kind::Output, &repeat.label(), &earlier.map(|earlier| earlier.text()).unwrap_or_default());
            }
        }
    }

    fn finish(self) -> Material {
        let Self { tools, mut material, successes, pointed_to, changed, read, .. } = self;
        let digest = &mut material.digest;
        let mut seen = FxHashSet::default();
        let mut is_current = |index: usize, Entry { kind, about, text }: &Entry| {
            let mut is_newest = |text: &str| seen.insert((*kind, about.clone(), text.to_owned()));
            let is_wanted = || tools.names(|tools| &tools.kept, about.split(' ').next().unwrap_or_default());
            match kind {
                Kind::Failure => successes.get(about).is_none_or(|&since| since <= index) && is_newest(""),
                Kind::Instructions => is_newest(""),
                Kind::Output => (pointed_to.contains(about) || is_wanted()) && is_newest(text),
                Kind::Refused => is_newest(text),
                _ => true,
            }
        };
        let newest_first = std::mem::take(&mut digest.entries).into_iter().enumerate().rev();
        digest.entries = newest_first.filter(|(index, entry)| is_current(*index, entry)).map(|pair| pair.1).collect();
        digest.entries.reverse();

        let files = changed.into_iter().rev().chain(std::mem::take(&mut digest.files)).chain(read.into_iter().rev());
        let is_path = |path: &String| {
            (1..=LONGEST_PATH).contains(&path.len()) && !path.contains(char::is_control) && !secrets::contains(path)
        };
        let mut seen = FxHashSet::default();
        digest.files = files.filter(|path| is_path(path) && seen.insert(path.clone())).collect();
        material.replies.retain(|reply| !reply.trim().is_empty());
        material
    }
}

/// A log still holds it after the host has compacted it away. A summary of ours has it too.
fn compacted_first_request(compaction: Compaction, tools: &Tools) -> Option<Typed> {
    let is_ours = |record: &Record| {
        record.parts(PartKind::Summary).any(|part| marks::is_summary(&joined(part.value(record.json()))))
    };
    let compacted = compaction.older().any(|record| record.reading.link.boundary) && !compaction.older().any(is_ours);
    let older = compaction.records[..compaction.cut].iter().take_while(|_| compacted);
    older.filter(|record| record.live || !record.reading.link.aside).find_map(|record| typed_in(record, tools))
}

fn typed_in(record: &Record, tools: &Tools) -> Option<Typed> {
    let mut said = record.parts(PartKind::Request).flat_map(|part| messages::read(part.value(record.json()), tools));
    said.find_map(|message| match message {
        Message::Typed(typed) | Message::Command { typed, has_arguments: true } => Some(typed),
        _ => None,
    })
}
