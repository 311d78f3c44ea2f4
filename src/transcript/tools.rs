//! Which tools and phrases mark what cannot be had again.

use std::sync::LazyLock;

use serde::Deserialize;

/// Tools and phrases to recognise besides the built-in ones, which are in `config/tools.toml`.
///
/// A tool's name matches whole, in any case. A phrase matches as it is written.
///
/// ```
/// let mut options = memcondense::transcript::Options::default();
/// options.tools.questions.push("ask_operator".to_owned());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Tools {
    /// Tools whose result is the user's answer.
    pub questions: Vec<String>,
    /// Tools whose result is the user's verdict on a plan.
    pub plans: Vec<String>,
    /// Tools that load instructions.
    pub skills: Vec<String>,
    /// Tools whose arguments hold the whole to-do list.
    pub todo_lists: Vec<String>,
    /// Tools that add one to-do item.
    pub todo_adds: Vec<String>,
    /// Tools that change one to-do item.
    pub todo_updates: Vec<String>,
    /// Any other tools whose results must stay.
    pub kept: Vec<String>,
    /// Words in the names of tools, and commands, that show what others wrote.
    pub readers: Vec<String>,
    /// Statuses of a to-do item that is no longer open.
    pub todo_done: Vec<String>,
    /// Names of files that hold instructions.
    pub instruction_files: Vec<String>,
    /// How the result of a refused call starts.
    pub refusals: Vec<String>,
    /// What comes before the user's own words in a refusal.
    pub reasons: Vec<String>,
    /// How the result of a failed call starts.
    pub failures: Vec<String>,
    /// What comes before an exit status in a result.
    pub exit_codes: Vec<String>,
    /// How a result starts that only points to an earlier one.
    pub repeats: Vec<String>,
    /// How a message starts that the host wrote in the user's name.
    pub host_messages: Vec<String>,
    /// How a message starts that says the user stopped the turn.
    pub interruptions: Vec<String>,
    /// How a message starts that holds a skill.
    pub instructions: Vec<String>,
    /// How a message starts that wraps what the user typed during a turn.
    pub interjections: Vec<String>,
    /// What comes before the user's words, after an editor's account of its open files.
    pub request_headings: Vec<String>,
    /// Where the host's words start again, after a reason or an interjection.
    pub closings: Vec<String>,
}

static BUILT_IN: LazyLock<Tools> =
    LazyLock::new(|| toml::from_str(include_str!("../../config/tools.toml")).expect("the built-in tools are valid"));

/// One of the lists.
pub type List = fn(&Tools) -> &Vec<String>;

impl Tools {
    /// An empty phrase would match everything.
    pub(super) fn all(&self, list: List) -> impl Iterator<Item = &str> {
        list(&BUILT_IN).iter().chain(list(self)).map(String::as_str).filter(|item| !item.is_empty())
    }

    pub(super) fn names(&self, list: List, name: &str) -> bool {
        self.all(list).any(|item| item.eq_ignore_ascii_case(name))
    }

    /// What follows the phrase that `text` starts with.
    pub(super) fn opening<'t>(&self, list: List, text: &'t str) -> Option<&'t str> {
        let text = text.trim_start();
        self.all(list).find_map(|phrase| text.strip_prefix(phrase))
    }

    /// What follows the first of the phrases in `text`.
    pub(super) fn after<'t>(&self, list: List, text: &'t str) -> Option<&'t str> {
        self.all(list).filter_map(|phrase| Some(text.split_once(phrase)?.1)).max_by_key(|rest| rest.len())
    }

    /// The user's words, without the host's that follow them.
    pub(super) fn before_closing<'t>(&self, text: &'t str) -> &'t str {
        let end = self.all(|tools| &tools.closings).filter_map(|phrase| text.find(phrase)).min();
        text[..end.unwrap_or(text.len())].trim()
    }
}
