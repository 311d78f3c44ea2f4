//! What is done for each of a host's events. Each step returns what it did, in words that hold none of a user's text.

pub mod event;

use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, io};

use super::context::Context;
use super::scope::{Claim, Memory, Scope};
use super::trigger;
use crate::config::engines::Fallback;
use crate::config::hosts::Host;
use crate::config::rules::{Overrides, Rules, real_path};
use crate::store::conversations::Conversation;
use crate::store::daemon_lock;
use crate::text::display::counted;
use event::Event;

/// One event, from one host.
pub struct Hook<'a> {
    context: &'a Context,
    host: Option<&'a Host>,
    event: &'a Event,
    folder: PathBuf,
}

impl<'a> Hook<'a> {
    pub fn new(context: &'a Context, named: Option<&'a Host>, event: &'a Event) -> Self {
        // Codex also runs plugins that were written for Claude Code, and must not be given that one's memory.
        let keeps_transcript = |host: &&Host| event.transcript.as_deref().is_some_and(|path| host.keeps(path));
        let host = named.into_iter().chain(context.config.hosts()).find(keeps_transcript).or(named);
        // An agent's `cd` changes the event's folder, but not the project.
        let began_in = host.and_then(|host| env::var_os(host.hooks()?.project_variable.as_ref()?)).map(PathBuf::from);
        let folder = began_in.as_deref().filter(|start| start.is_absolute()).or(event.folder.as_deref());
        let folder = real_path(folder.unwrap_or(Path::new(".")));
        Self { context, host, event, folder }
    }

    fn scope(&self) -> Scope {
        self.context.memory_of_project(&self.folder, self.host, self.event.transcript.as_deref())
    }

    fn files(&self) -> Vec<PathBuf> {
        self.scope().files.into_iter().map(|file| file.named).collect()
    }

    fn conversation(&self) -> Option<Conversation> {
        Some(Conversation::named(&self.context.config.state_folder, self.event.conversation.as_ref()?))
    }

    /// Lets the conversation be given its notes again.
    pub fn forget_notes(&self) {
        self.conversation().inspect(|conversation| conversation.forget());
    }

    /// Hands the notes that bear on a request to `deliver`, if there are any.
    pub fn add_notes(&self, request: &str, deliver: impl FnOnce(&str) -> io::Result<()>) -> String {
        if !self.context.config.hook.recall {
            return "recall is off in [hook]".to_owned();
        }
        let files = self.files();
        if files.is_empty() {
            return "the project has no memory file".to_owned();
        }
        // A note that comes twice does less harm than one that never comes.
        let given = self.conversation().and_then(|conversation| conversation.open().ok());
        let already = given.iter().flat_map(|given| given.marks.iter().copied()).collect();
        let Some(notes) = self.context.notes_for(&files, request, &already) else {
            return format!("nothing new in the archives of {} bears on it", counted(files.len(), "file", "files"));
        };
        if let Err(error) = deliver(&notes.text) {
            return format!("the host did not take the notes: {error}");
        }
        let is_remembered = given.is_some_and(|given| given.add(&notes.marks).is_ok());
        let caveat = if is_remembered { "" } else { ", and could not remember that" };
        format!("added {} characters of notes{caveat}", notes.text.chars().count())
    }

    /// Makes the first request's search a quick one.
    pub fn index(&self, until: Instant) {
        if self.context.config.hook.recall {
            self.context.warm_indexes(&self.files(), until);
        }
    }

    /// Only the files that need it.
    pub fn condense(&self) -> String {
        if !self.context.config.hook.condense {
            return "condense is off in [hook]".to_owned();
        }
        let ours = self.scope().files.into_iter().filter(|file| file.claim != Claim::KnownName);
        let mut outcomes: Vec<String> = ours.map(|file| self.condense_one(&file)).collect();
        if outcomes.is_empty() {
            return "no file here is watched or the host's own, so none is condensed".to_owned();
        }
        outcomes.sort();
        let with_count = |same: &[String]| format!("{}: {}", counted(same.len(), "file", "files"), same[0]);
        Vec::from_iter(outcomes.chunk_by(String::eq).map(with_count)).join("; ")
    }

    fn condense_one(&self, file: &Memory) -> String {
        let rules = match self.context.config.rules_for(&file.named, &Overrides::default()) {
            Ok(rules) => rules,
            Err(error) => return error.to_string(),
        };
        let outcome = || self.context.condense_at_once(&rules).report.outcome.name();
        self.left_to_its_model(file, &rules).unwrap_or_else(outcome).to_owned()
    }

    /// A model writes the better summary, so it is waited for while that costs the agent nothing.
    fn left_to_its_model(&self, file: &Memory, rules: &Rules) -> Option<&'static str> {
        let Context { config, .. } = self.context;
        if config.engines.get(&rules.engine)?.fallback != Fallback::Builtin {
            return Some("left to its model, whose fallback is none");
        }
        daemon_lock::running(&config.state_folder).filter(|_| file.claim == Claim::Watched)?;
        let seen = trigger::seen(&self.context.read(&rules.path).ok()?.text(), 0, rules);
        (seen.past_trigger && !seen.is_urgent()).then_some("left to the daemon and its model")
    }
}
