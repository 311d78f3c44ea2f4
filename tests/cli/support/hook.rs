//! Sending events to the hook, as a host would.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::diaries::entries;
use super::{Home, Ran};

pub const QUESTION: &str = "Why does the zebrafish feeder jam in the aquarium?";

/// What `Home::remember` archives.
pub fn answer(owner: &str) -> String {
    format!("The zebrafish feeder jam in the aquarium was seen by {owner}")
}

/// Checks what every run owes its host: status 0, and one reply or none.
pub fn feed(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert!(ran.exit == 0 && (ran.out.is_empty() || serde_json::from_str::<Value>(&ran.out).is_ok()), "{ran:?}");
    ran
}

pub fn notes(ran: &Ran) -> String {
    let reply: Value = serde_json::from_str(&ran.out).unwrap_or_default();
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}

impl Home {
    /// A small file whose archive alone answers `QUESTION`.
    pub fn remember(&self, name: &str, owner: &str) -> PathBuf {
        let file =
            self.write(name, format!("# Notes\n\n## 2024-12-01 Tanks\n- {}.\n\n{}", answer(owner), entries(0..40)));
        self.expect("condensed", &["condense", name, "--budget", "2500"]);
        let text = self.read(name);
        self.write(name, String::from_iter(text.split_inclusive('\n').filter(|line| !line.contains("zebrafish"))));
        file
    }

    /// An empty repository, as far as the hook looks.
    pub fn repository(&self, folder: &str) {
        self.write(format!("{folder}/.git/HEAD"), "ref: refs/heads/main\n");
    }

    /// Where Claude Code keeps the memory of the project in this folder.
    pub fn claude_memory(&self, folder: &str) -> String {
        let dashed = self.root.join(folder).to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        format!(".claude/projects/{dashed}/memory/MEMORY.md")
    }

    /// `more` has the fields beside the usual ones, or in their place.
    pub fn event(&self, name: &str, folder: &str, more: Value) -> String {
        let mut event = json!({ "hook_event_name": name, "cwd": self.root.join(folder), "prompt": QUESTION });
        event.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        event.to_string()
    }

    pub fn hook(&self, host: &str, name: &str, folder: &str, more: Value) -> Ran {
        feed(&mut self.command(&["hook", host]), self.event(name, folder, more))
    }

    /// What a new conversation in this folder is given for `QUESTION`.
    pub fn recalled(&self, host: &str, folder: &str) -> String {
        notes(&self.hook(host, "UserPromptSubmit", folder, Value::Null))
    }

    pub fn explained(&self, host: &str, folder: &str) -> String {
        let ran =
            Ran::from(self.command(&["hook", host, "--explain"]).current_dir(self.root.join(folder)).output().unwrap());
        ran.out + &ran.err
    }
}
