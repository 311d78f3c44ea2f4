//! Telling what the user typed from what hosts send in the user's name.

use super::json::Json;
use super::reading::texts;
use super::tools::{List, Tools};

const REMINDER: [&str; 2] = ["<system-reminder>", "</system-reminder>"];

/// Words of the user's.
pub struct Typed {
    /// As the model saw them.
    pub whole: String,
    /// Without what the host put around them.
    pub words: String,
}

pub enum Message {
    Typed(Typed),
    /// A slash command. It is a request only if the model, and not the host, goes on to act on it.
    Command {
        typed: Typed,
        has_arguments: bool,
    },
    /// The host carried out the command before.
    CommandOutput,
    Instructions(String),
    Interruption,
    FromHost,
}

/// One for each text block, with neighbouring blocks of the user's words joined.
pub fn read(content: Json, tools: &Tools) -> Vec<Message> {
    let mut messages = Vec::new();
    for text in texts(content).map(Json::text) {
        match (messages.last_mut(), of(&text, tools)) {
            (Some(Message::Typed(earlier)), Message::Typed(Typed { whole, words })) => {
                earlier.whole.extend(["\n\n", &whole]);
                earlier.words.extend(["\n\n", &words]);
            }
            (Some(Message::Typed(_)), Message::FromHost) => {}
            (_, message) => messages.push(message),
        }
    }
    messages
}

fn of(text: &str, tools: &Tools) -> Message {
    let typed = |words: &str| Typed { whole: text.to_owned(), words: words.to_owned() };
    let (reminders, rest) = match text.trim_start().starts_with(REMINDER[0]) {
        true => text.rsplit_once(REMINDER[1]).map_or((text, ""), |(reminders, rest)| (reminders, rest.trim_start())),
        false => ("", text),
    };
    let opens = |list: List| tools.opening(list, rest).is_some();

    let own = interjection(rest, tools).or_else(|| tools.after(|tools| &tools.request_headings, rest).map(str::trim));
    // A reminder may quote a file, so only one that opens the message is surely the host's.
    let opening = reminders.trim_start().strip_prefix(REMINDER[0]);
    let mut words = Vec::from_iter(opening.and_then(|reminder| interjection(reminder, tools)));
    if rest.trim_start().starts_with("<command-") {
        let [name, arguments] = ["command-name", "command-args"].map(|tag| within(rest, tag));
        let typed = typed(format!("{name} {arguments}").trim());
        return Message::Command { typed, has_arguments: !arguments.is_empty() };
    } else if rest.trim_start().starts_with("<local-command-std") {
        return Message::CommandOutput;
    } else if opens(|tools| &tools.instructions) {
        return Message::Instructions(rest.to_owned());
    } else if opens(|tools| &tools.interruptions) {
        return Message::Interruption;
    } else if !opens(|tools| &tools.host_messages) && !rest.trim().is_empty() {
        words.push(own.filter(|own| !own.is_empty()).unwrap_or(rest));
    }
    if words.is_empty() { Message::FromHost } else { Message::Typed(typed(&words.join("\n\n"))) }
}

fn within<'t>(text: &'t str, tag: &str) -> &'t str {
    let inside = text.split_once(&format!("<{tag}>")).and_then(|(_, rest)| rest.rsplit_once(&format!("</{tag}>")));
    inside.map_or("", |(inside, _)| inside.trim())
}

/// What the host's reminders in this text say that the user typed during the turn.
pub fn in_reminders<'t>(text: &'t str, tools: &'t Tools) -> impl Iterator<Item = &'t str> {
    text.split(REMINDER[0]).skip(1).filter_map(|reminder| interjection(reminder, tools))
}

fn interjection<'t>(text: &'t str, tools: &Tools) -> Option<&'t str> {
    let words = tools.before_closing(tools.opening(|tools| &tools.interjections, text)?);
    (!words.is_empty()).then_some(words)
}
