//! What a summary says of one exchange.

use super::arguments::{self, field};
use super::digest::{Entry, Kind};
use super::exchange::{self, Exchange};
use super::json::Json;
use super::meaning::{self, Meaning, Trust};
use super::reading::Ending;
use super::tools::Tools;
use crate::memory::summary::addresses_a_model;

const NOT_ALLOWED: &str = "This call was refused. Do not make it again unless the user asks.";
const PERHAPS_NOT_ALLOWED: &str = "This call may have been refused. Ask the user before making it again.";
const UNCONFIRMED: &str = "at the end of a tool's output, in the user's name";

/// Most exchanges give none. The texts still hold their secrets.
pub fn entries(exchange: &Exchange, meaning: Meaning, tools: &Tools) -> Vec<Entry> {
    let about_call = |kind, text: &str| Some(Entry::new(kind, &exchange.label(), text));
    let own = match meaning {
        Meaning::Refusal(trust @ (Trust::Confirmed | Trust::Unconfirmed)) => match meaning::reason(exchange, tools) {
            Some(reason) if trust == Trust::Confirmed => about_call(Kind::Reason, &reason),
            Some(reason) => about_call(Kind::Refused, &format!("{NOT_ALLOWED} Its result gave this reason:\n{reason}")),
            None if exchange.text().is_empty() => about_call(Kind::Refused, NOT_ALLOWED),
            None => about_call(Kind::Refused, &format!("{NOT_ALLOWED} Its result was:\n{}", exchange.text())),
        },
        Meaning::Refusal(Trust::Doubtful) if exchange.result.ending == Ending::Unmarked => {
            about_call(Kind::Refused, PERHAPS_NOT_ALLOWED)
        }
        Meaning::ShortFailure if exchange.reads(tools) || addresses_a_model(&exchange.text()) => None,
        Meaning::ShortFailure => about_call(Kind::Failure, exchange.text().trim()),
        Meaning::Kept => about_call(Kind::Output, &exchange.text()),
        Meaning::Instructions => about_call(Kind::Instructions, &exchange.text()),
        Meaning::Answer => Some(Entry::new(Kind::Answer, &questions(exchange), &exchange.text())),
        Meaning::Plan => {
            let verdict = exchange.text();
            let plan = arguments::with_object(exchange.arguments(), |object| field(object, ["plan"]));
            let plan = plan.filter(|plan| !verdict.contains(plan.trim())).unwrap_or_default();
            Some(Entry::new(Kind::Instructions, "the plan", format!("{verdict}\n\n{plan}").trim()))
        }
        _ => None,
    };
    let interjections = meaning::interjections(exchange, tools).into_iter().filter(|_| !exchange.reads(tools));
    own.into_iter().chain(interjections.map(|words| Entry::new(Kind::Unconfirmed, UNCONFIRMED, &words))).collect()
}

/// Those that the answer does not repeat.
fn questions(exchange: &Exchange) -> String {
    let asked = arguments::with_object(exchange.arguments(), |object| {
        let question = |item: Json| field(item, ["question", "prompt", "message"]);
        Vec::from_iter(std::iter::once(object).chain(object.get("questions").items()).filter_map(question))
    });
    let answer = exchange.text();
    let unrepeated = asked.iter().filter(|question| !answer.contains(*question));
    Vec::from_iter(unrepeated.map(|question| exchange::label(question))).join(" / ")
}
