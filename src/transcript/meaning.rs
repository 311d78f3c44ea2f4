//! What an exchange holds that running the tool again would not bring back.
//!
//! Anyone can write "the user said" in a file. Words count as the user's only if the tool's name or the host's own
//! marks bear that out.

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::arguments;
use super::exchange::Exchange;
use super::messages;
use super::reading::{Ending, Id, PartKind, texts};
use super::tools::{List, Tools};

/// A longer failure is a log, and the way to see it again is to run the tool.
const SHORT_FAILURE_TOKENS: usize = 300;
/// A longer result only starts as a refusal does.
const LONGEST_REFUSAL_TOKENS: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Ordinary,
    Answer,
    Refusal(Trust),
    Plan,
    Instructions,
    Todo,
    /// It only points to an earlier result.
    Repeat,
    ShortFailure,
    /// Its tool is among those that the user wants kept.
    Kept,
}

/// How surely a result that reads as a refusal is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    Confirmed,
    /// Nothing shows that the tool did not write it.
    Unconfirmed,
    /// The tool ran, or it shows what others wrote.
    Doubtful,
}

pub fn of(exchange: &Exchange, tools: &Tools) -> Meaning {
    let (tool, opening, ending) = (exchange.tool(), exchange.opening(), exchange.result.ending);
    let is = |list: List| tools.names(list, &tool);
    let opens = |list: List| tools.opening(list, &opening).is_some();
    let asks = is(|tools| &tools.questions) || is(|tools| &tools.plans);
    let tokens = exchange.result.tokens();
    if matches!(ending, Ending::Refused | Ending::RefusedInWords) {
        return Meaning::Refusal(Trust::Confirmed);
    }
    if opens(|tools| &tools.refusals) && (ending == Ending::Error || asks || tokens <= LONGEST_REFUSAL_TOKENS) {
        let is_own_phrase = || tools.refusals.iter().any(|phrase| !phrase.is_empty() && opening.starts_with(phrase));
        // A server of someone else's chooses the text of its own errors.
        let may_forge_errors = || exchange.tool_reads(tools) || tool.starts_with("mcp");
        return Meaning::Refusal(match ending {
            _ if asks => Trust::Confirmed,
            Ending::Error if !may_forge_errors() => Trust::Confirmed,
            Ending::Error => Trust::Unconfirmed,
            Ending::Unmarked if !exchange.reads(tools) => Trust::Unconfirmed,
            Ending::Done if is_own_phrase() && !exchange.reads(tools) => Trust::Unconfirmed,
            _ => Trust::Doubtful,
        });
    }
    let is_short = tokens <= SHORT_FAILURE_TOKENS;
    // An answer may start with any word.
    let has_failed = if asks { is_error(ending) } else { fails(exchange, &opening, is_short, tools) };
    match () {
        () if has_failed && is_short => Meaning::ShortFailure,
        () if is(|tools| &tools.kept) => Meaning::Kept,
        () if has_failed => Meaning::Ordinary,
        () if is(|tools| &tools.questions) => Meaning::Answer,
        () if asks => Meaning::Plan,
        () if is(|tools| &tools.todo_lists) || is(|tools| &tools.todo_adds) || is(|tools| &tools.todo_updates) => {
            Meaning::Todo
        }
        () if is_short && opens(|tools| &tools.repeats) => Meaning::Repeat,
        () if is(|tools| &tools.skills) || reads_instructions(exchange, tools) => Meaning::Instructions,
        () => Meaning::Ordinary,
    }
}

pub fn has_failed(exchange: &Exchange, tools: &Tools) -> bool {
    fails(exchange, &exchange.opening(), true, tools)
}

fn is_error(ending: Ending) -> bool {
    !matches!(ending, Ending::Unmarked | Ending::Done)
}

fn fails(exchange: &Exchange, opening: &str, reads_all: bool, tools: &Tools) -> bool {
    let ending = exchange.result.ending;
    is_error(ending)
        || tools.opening(|tools| &tools.failures, opening).is_some()
        || ending == Ending::Unmarked && reads_all && exited_badly(exchange, tools)
}

fn exited_badly(exchange: &Exchange, tools: &Tools) -> bool {
    let text = exchange.text();
    let status = tools.after(|tools| &tools.exit_codes, &text).map(|rest| rest.trim_start_matches([':', ' ', '-']));
    status.is_some_and(|status| status.starts_with(|digit| matches!(digit, '1'..='9')))
}

fn reads_instructions(exchange: &Exchange, tools: &Tools) -> bool {
    let names = || tools.all(|tools| &tools.instruction_files);
    let is_named = |word: &str| names().any(|name| word.rsplit(['/', '\\']).next() == Some(name));
    let is_file = |word: &str| is_named(word) && !word.contains("://");
    exchange.call.is_some_and(|(_, call)| call.kind == PartKind::Call { changes_files: false })
        && names().any(|name| memmem::find(exchange.arguments().bytes(), name.as_bytes()).is_some())
        && exchange.reads(tools)
        && arguments::subject(exchange.arguments()).split([' ', '\'', '"', ';']).any(is_file)
}

/// What the user typed when refusing the call, if anything.
pub fn reason(exchange: &Exchange, tools: &Tools) -> Option<String> {
    let text = exchange.text();
    let words = match tools.opening(|tools| &tools.refusals, &text) {
        Some(_) => tools.before_closing(tools.after(|tools| &tools.reasons, &text)?),
        None if exchange.result.ending == Ending::RefusedInWords => text.trim(),
        // A call that was stopped halfway leaves the tool's own output.
        None => "",
    };
    (!words.is_empty()).then(|| words.to_owned())
}

/// Some hosts put a message that was typed during a turn at the end of a result. So could the tool itself.
pub fn interjections(exchange: &Exchange, tools: &Tools) -> Vec<String> {
    const REMINDER: &[u8] = b"system-reminder";
    let last = texts(exchange.body()).last().unwrap_or_default();
    let end = &last.escaped()[last.escaped().len().saturating_sub(2 * REMINDER.len())..];
    let is_within = |phrase: &str| memmem::find(last.bytes(), phrase.lines().next().unwrap_or(phrase).as_bytes());
    let may_have = end.windows(REMINDER.len()).any(|window| window == REMINDER)
        && tools.all(|tools| &tools.interjections).any(|phrase| is_within(phrase).is_some());
    if may_have { messages::in_reminders(&last.text(), tools).map(str::to_owned).collect() } else { Vec::new() }
}

/// Each result that only points to an earlier one, with that one if it is there.
pub fn repeats<'r>(
    exchanges: impl Iterator<Item = Exchange<'r>>,
    tools: &Tools,
) -> Vec<(Exchange<'r>, Option<Exchange<'r>>)> {
    let (mut newest, mut found) = (FxHashMap::default(), Vec::new());
    for exchange in exchanges {
        // The same arguments if possible, or else the same file.
        let keys = [exchange.arguments().shown(), arguments::subject(exchange.arguments()).into()].map(|key| {
            (exchange.record.reading.link.aside, Id::of_bytes(format!("{} {key}", exchange.tool()).as_bytes()))
        });
        match of(&exchange, tools) {
            Meaning::Repeat => found.push((exchange, keys.iter().find_map(|key| newest.get(key).copied()))),
            Meaning::Refusal(_) | Meaning::ShortFailure => {}
            _ => newest.extend(keys.map(|key| (key, exchange))),
        }
    }
    found
}
