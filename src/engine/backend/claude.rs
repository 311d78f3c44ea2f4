//! The preset for `claude -p`, which uses the login of Claude Code.

use serde_json::Value;

use super::{Fault, Reply, anthropic, fault, quoted};
use crate::config::engines::ModelSettings;

/// No tools, hooks, servers or CLAUDE.md, and no saved session.
const ARGUMENTS: &[&str] =
    &["-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence", "--output-format", "json"];

/// The user's `command`, if any, says where the program is.
pub fn command_line(settings: &ModelSettings) -> Vec<&str> {
    let mut line: Vec<&str> = settings.command.iter().map(String::as_str).collect();
    if line.is_empty() {
        line.push("claude");
    }
    line.extend(ARGUMENTS);
    line.extend(settings.model.iter().flat_map(|model| ["--model", model]));
    line
}

/// `None` if the output holds no result. A spent limit comes as a result, even with exit status 0.
pub fn reply(output: &str) -> Option<Result<Reply, Fault>> {
    let parse = |text| serde_json::from_str::<Value>(text).ok();
    let result = match parse(output).or_else(|| output.lines().rev().find_map(parse))? {
        // With `verbose` in the user's settings it prints every message.
        Value::Array(messages) => messages.into_iter().rfind(|message| message["type"] == "result")?,
        result => result,
    };
    let text = result["result"].as_str();
    if !result["is_error"].as_bool()? && result["subtype"].as_str().is_none_or(|subtype| subtype == "success") {
        let stop_reason = result["stop_reason"].as_str().unwrap_or("end_turn");
        return Some(Ok(anthropic::reply(text.unwrap_or_default().to_owned(), stop_reason, &result["usage"])));
    }
    let message = text.or(result["errors"][0].as_str()).or(result["subtype"].as_str()).unwrap_or_default();
    Some(Err(if fault::is_overflow(message) {
        Fault::Overflow
    } else {
        Fault::Unavailable(format!(
            "the command claude reported an error ({}); check its login and limits",
            quoted(message)
        ))
    }))
}
