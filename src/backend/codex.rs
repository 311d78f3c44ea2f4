//! The preset for `codex exec`, which uses the login of Codex.

use super::call::tokens;
use crate::summarise::model::reply::{Ending, Reply};
use crate::transcript::Json;

/// No saved session, and none of the user's servers or hooks. No one flag turns its tools off, so each that could read
/// a file or reach the network is named. It refuses a name that it does not know, and so never runs with one left on.
pub const ARGUMENTS: &str = "exec --json --ephemeral --ignore-user-config --ignore-rules --skip-git-repo-check \
    --sandbox read-only --disable shell_tool --disable unified_exec --disable view_image --disable image_generation \
    --disable hooks --disable apps --disable plugins --disable multi_agent -c agents.enabled=false \
    -c web_search=disabled";

fn events(output: &str) -> impl DoubleEndedIterator<Item = Json<'_>> {
    output.lines().filter_map(|line| Json::parse(line.as_bytes()).ok())
}

/// `None` unless its turn was completed.
pub fn reply(output: &str) -> Option<Reply> {
    let usage = events(output).rfind(|event| event.get("type").tag() == "turn.completed")?.get("usage");
    let message = events(output).map(|event| event.get("item")).rfind(|item| item.get("type").tag() == "agent_message");
    Some(Reply {
        text: message.unwrap_or_default().get("text").text().into_owned(),
        ending: Ending::Normal,
        input_tokens: tokens(usage, &["input_tokens"]),
        output_tokens: tokens(usage, &["output_tokens"]),
    })
}

/// It also reports each failure that it means to try again.
pub fn last_error(output: &str) -> Option<String> {
    events(output).rev().find_map(|event| match event.get("type").tag() {
        "turn.failed" => Some(event.get("error").get("message").text().into_owned()),
        "error" => Some(event.get("message").text().into_owned()),
        _ => None,
    })
}
