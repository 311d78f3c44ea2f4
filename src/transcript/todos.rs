//! The agent's to-do list, as its calls left it.

use super::arguments::{self, field};
use super::exchange::Exchange;
use super::json::Json;
use super::tools::Tools;
use crate::text::display::{clipped, in_one_line};
use crate::text::secrets;

const LONGEST_CHARS: usize = 400;
const STARTED: &str = " (in progress)";

/// An open item.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Todo {
    /// What later calls name it by. Empty if they restate the whole list.
    id: String,
    text: String,
    started: bool,
}

impl Todo {
    pub fn line(&self) -> String {
        let id = if self.id.is_empty() { String::new() } else { format!("[#{}] ", self.id) };
        format!("{id}{}{}", self.text, if self.started { STARTED } else { "" })
    }

    pub fn from_line(line: &str) -> Self {
        let (id, text) = line.strip_prefix("[#").and_then(|rest| rest.split_once("] ")).unwrap_or(("", line));
        let bare = text.strip_suffix(STARTED);
        Self { id: id.to_owned(), text: bare.unwrap_or(text).to_owned(), started: bare.is_some() }
    }
}

/// Carries out a call of a to-do tool. One among the kept messages speaks for itself, so it only takes items away.
pub fn apply(todos: &mut Vec<Todo>, exchange: &Exchange, tools: &Tools, is_kept: bool) {
    let tool = exchange.tool();
    arguments::with_object(exchange.arguments(), |object| {
        if !tools.names(|tools| &tools.todo_lists, &tool) {
            let adds = tools.names(|tools| &tools.todo_adds, &tool);
            let id = adds.then(|| new_id(&exchange.text()));
            return set(todos, object, id, tools, adds && !is_kept);
        }
        // With no list, the call only reads.
        let lists = object.pick(["todos", "plan", "items", "tasks", "steps"]);
        let Some(list) = lists.into_iter().find(|list| list.is_array()) else { return };
        if !object.get("merge").is_true() {
            todos.clear();
        }
        list.items().for_each(|item| set(todos, item, None, tools, !is_kept));
    });
}

fn set(todos: &mut Vec<Todo>, item: Json, id: Option<String>, tools: &Tools, may_add: bool) {
    let id = one_line(&id.or_else(|| field(item, ["taskId", "task_id", "id"])).unwrap_or_default());
    let title = field(item, ["content", "step", "subject", "title", "text", "task"]).or(item.as_text().map(Into::into));
    let (detail, status) = (field(item, ["description"]), field(item, ["status"]));
    let known = todos.iter().position(|todo| !id.is_empty() && todo.id == id);
    if status.as_ref().is_some_and(|status| tools.names(|tools| &tools.todo_done, status)) {
        return drop(known.map(|index| todos.remove(index)));
    }
    let started = status.map(|status| status == "in_progress");
    let renames = title.is_some();
    let mut texts = Vec::from_iter([title, detail].into_iter().flatten().filter(|text| !text.trim().is_empty()));
    texts.dedup();
    let text = one_line(&texts.join(": "));
    match known.map(|index| &mut todos[index]) {
        Some(todo) => {
            todo.started = started.unwrap_or(todo.started);
            if renames {
                todo.text = text;
            }
        }
        None if may_add && !text.is_empty() => todos.push(Todo { id, text, started: started == Some(true) }),
        None => {}
    }
}

/// The word after "task" or "id", as in "Task #4 created" and "Created task a1b2c3: …".
fn new_id(result: &str) -> String {
    let words = result.split(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_')).filter(|word| !word.is_empty());
    let is_lead = |word: &&str| ["task", "id"].iter().any(|lead| lead.eq_ignore_ascii_case(word));
    words.skip_while(|word| !is_lead(word)).find(|word| !is_lead(word)).unwrap_or_default().to_owned()
}

fn one_line(text: &str) -> String {
    clipped(&in_one_line(&secrets::mask(text)), LONGEST_CHARS)
}
