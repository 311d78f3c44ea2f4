//! The preset for `claude -p`, which uses the login of Claude Code.

use super::fault::Fault;
use super::{anthropic, fault};
use crate::summarise::model::reply::Reply;
use crate::transcript::Json;

/// No tools, hooks, servers or CLAUDE.md, and no saved session.
pub const ARGUMENTS: &[&str] =
    &["-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence", "--output-format", "json"];

/// Left alone it retries an overloaded service for so long that the call ends as a time-out.
pub const FEW_RETRIES: (&str, &str) = ("CLAUDE_CODE_MAX_RETRIES", "2");

/// `None` if the output holds no result. A spent limit comes as a result, even with exit status 0.
pub fn reply(output: &str) -> Option<Result<Reply, Fault>> {
    let mut texts = std::iter::once(output).chain(output.lines().rev());
    let printed = texts.find_map(|text| Json::parse(text.as_bytes()).ok())?;
    // With `verbose` in the user's settings it prints every message.
    let result = printed.items().filter(|message| message.get("type").tag() == "result").last().unwrap_or(printed);
    let [text, is_error, subtype, stop_reason, usage, errors] =
        result.pick(["result", "is_error", "subtype", "stop_reason", "usage", "errors"]);
    if !is_error.is_set() {
        return None;
    }
    if !is_error.is_true() && subtype.as_text().is_none_or(|subtype| subtype == "success") {
        let stop_reason = stop_reason.as_text().unwrap_or("end_turn".into());
        return Some(Ok(anthropic::reply(text.text().into_owned(), &stop_reason, usage)));
    }
    let message = [text, errors.first(), subtype].into_iter().find_map(Json::as_text).unwrap_or_default();
    Some(Err(fault::of_agent("the command claude", &message)))
}
