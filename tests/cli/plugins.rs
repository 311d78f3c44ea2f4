//! The repository as a plugin for Claude Code and Codex, and as an extension for Gemini CLI.

use std::path::Path;

use regex::Regex;
use serde_json::Value;

use crate::init_hosts::{CLAUDE, CLAUDE_SERVERS, CODEX, CODEX_HOOKS, GEMINI, home_with_hosts, set_up, settings};
use crate::support::Home;

const FOR_CLAUDE: &str = "plugin/.claude-plugin/plugin.json";
const FOR_CODEX: &str = "plugin/.codex-plugin/plugin.json";
const FOR_GEMINI: &str = "gemini-extension.json";

fn shipped(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(name)).unwrap()).unwrap()
}

fn all_hooks() -> [Value; 3] {
    [shipped(FOR_CLAUDE), shipped(FOR_CODEX)["hooks"].take(), shipped("hooks/hooks.json")]
        .map(|mut it| it["hooks"].take())
}

#[test]
fn the_manifests_have_the_crates_name_and_version() {
    let listed = shipped(".claude-plugin/marketplace.json")["plugins"][0].take();
    let reached = format!("{}/.claude-plugin/plugin.json", listed["source"].as_str().unwrap());
    for manifest in [&reached, FOR_CLAUDE, FOR_CODEX, FOR_GEMINI].map(shipped) {
        assert!(manifest["name"] == env!("CARGO_PKG_NAME") && manifest["name"] == listed["name"]);
        assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
    }
}

#[test]
fn they_bring_what_init_adds() {
    let home = home_with_hosts();
    set_up(&home, "all", &[]);
    let command = Regex::new(r#""[^"]* (hook \S+ \|\| true) #[^"]*""#).unwrap();
    for (hooks, file) in all_hooks().iter().zip([CLAUDE, CODEX_HOOKS, GEMINI]) {
        assert_eq!(
            hooks.to_string(),
            command.replace_all(&settings(&home, file)["hooks"].to_string(), r#""memcondense $1""#)
        );
    }
    let servers = [
        (FOR_CLAUDE, CLAUDE_SERVERS, "mcpServers"),
        (FOR_CODEX, CODEX, "mcp_servers"),
        (FOR_GEMINI, GEMINI, "mcpServers"),
    ];
    for (manifest, file, key) in servers {
        let mut added = settings(&home, file)[key].take();
        added["memcondense"]["command"] = "memcondense".into();
        added["memcondense"].as_object_mut().unwrap().remove("env");
        assert_eq!(shipped(manifest)["mcpServers"], added);
    }
}

#[test]
fn a_missing_program_fails_no_hook() {
    let home = Home::new();
    for hooks in all_hooks() {
        for event in hooks.as_object().unwrap().values() {
            let command = event[0]["hooks"][0]["command"].as_str().unwrap();
            let ran = home.program("/bin/sh").args(["-c", command]).env("PATH", &home.root).output().unwrap();
            assert!(ran.status.success() && ran.stdout.is_empty(), "{ran:?}");
        }
    }
}
