//! A tool's result together with the call that it answers.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::arguments;
use super::json::Json;
use super::marks;
use super::reading::{Id, Part, PartKind, joined, texts};
use super::record::Record;
use super::tools::Tools;
use crate::text::display::clipped;
use crate::text::secrets;

/// Enough of a result to hold any phrase that it may start with.
const OPENING_BYTES: usize = 256;
const LONGEST_LABEL_CHARS: usize = 200;

pub type Place<'r> = (&'r Record<'r>, &'r Part);

#[derive(Clone, Copy)]
pub struct Exchange<'r> {
    /// Missing from a damaged transcript.
    pub call: Option<Place<'r>>,
    pub record: &'r Record<'r>,
    pub result: &'r Part,
}

/// The calls that wait for their results.
#[derive(Default)]
pub struct Waiting<'r>(FxHashMap<Id, Vec<Place<'r>>>);

impl<'r> Waiting<'r> {
    /// Takes each part in order, and gives the exchange that it completes.
    pub fn meet(&mut self, record: &'r Record<'r>, part: &'r Part) -> Option<Exchange<'r>> {
        if let (PartKind::Call { .. }, Some(id)) = (part.kind, part.call) {
            // Ids can repeat, and a call that was never answered must not take a later one's result.
            let calls = self.0.entry(id).or_default();
            calls.retain(|(earlier, _)| earlier.index == record.index);
            calls.push((record, part));
        }
        let call = part.call.filter(|_| part.is_result()).and_then(|id| {
            let mut calls = self.0.remove(&id)?;
            let oldest = calls.remove(0);
            self.0.extend((!calls.is_empty()).then_some((id, calls)));
            Some(oldest)
        });
        part.is_result().then_some(Exchange { call, record, result: part })
    }
}

pub fn all<'r>(records: impl Iterator<Item = &'r Record<'r>>) -> impl Iterator<Item = Exchange<'r>> {
    let mut waiting = Waiting::default();
    let parts = records.flat_map(|record| record.reading.parts.iter().map(move |part| (record, part)));
    parts.filter_map(move |(record, part)| waiting.meet(record, part))
}

impl<'r> Exchange<'r> {
    pub fn tool(&self) -> Cow<'r, str> {
        self.call.map(|(record, call)| call.name(record.json()).text()).unwrap_or_default()
    }

    pub fn arguments(&self) -> Json<'r> {
        self.call.map(|(record, call)| call.value(record.json())).unwrap_or_default()
    }

    pub fn body(&self) -> Json<'r> {
        self.result.value(self.record.json())
    }

    /// The result as the model read it. Empty if an earlier run removed it.
    pub fn text(&self) -> String {
        let body = self.body();
        let text = if body.is_object() || texts(body).next().is_none() && self.result.tokens() > 0 {
            body.shown().into_owned()
        } else {
            joined(body)
        };
        if marks::is_emptied(&text) { String::new() } else { text }
    }

    /// How the result starts, without the cost of reading all of it.
    pub fn opening(&self) -> String {
        let escaped = texts(self.body()).next().unwrap_or_default().escaped();
        let start = [b"\"", &escaped[..escaped.len().min(OPENING_BYTES)], b"\""].concat();
        Json::parsed_before(&start).text().into_owned()
    }

    /// The call, in one line.
    pub fn label(&self) -> String {
        let subject = arguments::subject(self.arguments());
        label(&format!("{} {}", self.tool(), if subject == "{}" { "" } else { &subject }))
    }

    /// Whether the result shows what someone else wrote: a file, a page or what a search found.
    pub fn reads(&self, tools: &Tools) -> bool {
        let is_reader = |command: String| {
            let step = command.split("&&").find(|step| !step.trim_start().starts_with("cd ")).unwrap_or_default();
            let program = step.split_whitespace().find(|word| !word.contains('='));
            program.is_some_and(|program| tools.names(|tools| &tools.readers, program))
        };
        self.tool_reads(tools) || arguments::command(self.arguments()).is_some_and(is_reader)
    }

    /// Whether it does so whatever its arguments are.
    pub fn tool_reads(&self, tools: &Tools) -> bool {
        let is_reader = |word: &str| tools.names(|tools| &tools.readers, word);
        let mut name = String::new();
        for letter in self.tool().chars() {
            if letter.is_uppercase() && name.ends_with(char::is_lowercase) {
                name.push('_');
            }
            name.push(letter);
        }
        is_reader(&self.tool()) || name.split(|letter: char| !letter.is_alphanumeric()).any(is_reader)
    }
}

/// One short line that can stand between double quotes.
pub fn label(text: &str) -> String {
    let masked = secrets::mask(text);
    let words = Vec::from_iter(masked.split_whitespace().take(LONGEST_LABEL_CHARS));
    clipped(&words.join(" ").replace('"', "'"), LONGEST_LABEL_CHARS)
}
