//! Hosts' own variables and settings decide where their files are, and how large they may be.

use std::fs;

use serde_json::{Value, json};

use crate::support::daemon::Daemon;
use crate::support::diaries::{diary, lesson};
use crate::support::{Home, Ran, wait_until};

const HERMES: &str = ".hermes/memories/MEMORY.md";

fn notes(count: usize) -> String {
    Vec::from_iter((0..count).map(lesson)).join("\n§\n")
}

/// The variable's value is a folder in the home.
fn run_with(home: &Home, (name, folder): (&str, &str), arguments: &[&str]) -> Ran {
    home.command(arguments).env(name, home.root.join(folder)).output().unwrap().into()
}

fn profile_and_limit(status: &Value) -> (&str, u64) {
    (status["profile"].as_str().unwrap(), status["fill"]["limit"].as_u64().unwrap())
}

#[track_caller]
fn expect(home: &Home, file: &str, profile: &str, limit: u64) {
    home.write(file, lesson(1).repeat(3));
    assert_eq!(profile_and_limit(&home.one(&["status", file])), (profile, limit), "{file}");
}

#[test]
fn a_variable_moves_its_hosts_files_whether_it_is_set_or_recorded() {
    for (variable, file, profile) in [
        ("CLAUDE_CONFIG_DIR", "projects/-shop/memory/MEMORY.md", "claude-code"),
        ("CLAUDE_CONFIG_DIR", "agent-memory/tester/MEMORY.md", "claude-code"),
        ("CLAUDE_CODE_REMOTE_MEMORY_DIR", "projects/-shop/memory/MEMORY.md", "claude-code"),
        ("CLAUDE_COWORK_MEMORY_PATH_OVERRIDE", "MEMORY.md", "claude-code"),
        ("CODEX_HOME", "memories/MEMORY.md", "codex-memories"),
        ("OPENCLAW_STATE_DIR", "workspace-ops/USER.md", "openclaw-user"),
        ("OPENCLAW_WORKSPACE_DIR", "AGENTS.md", "openclaw-instructions"),
        ("HERMES_HOME", "memories/USER.md", "hermes-user"),
    ] {
        let (home, file) = (Home::new(), format!("moved/{file}"));
        home.write(&file, "- A fact.\n");
        assert_ne!(home.one(&["status", &file])["profile"], profile);
        let ran = run_with(&home, (variable, "moved"), &["status", "--json", &file]);
        assert!(ran.out.contains(&format!("\"profile\":\"{profile}\"")), "{variable}: {ran:?}");
        home.configure(&format!("[variables]\n{variable} = \"~/moved\"\n"));
        assert_eq!(home.one(&["status", &file])["profile"], profile);
    }
}

#[test]
fn a_variable_that_no_host_reads_is_a_mistake() {
    let home = Home::new();
    home.configure("[variables]\nCLAUDE_DIR = \"~/moved\"\n");
    let ran = home.run(&["status"]);
    assert!(ran.exit == 78 && ran.err.contains("CLAUDE_CONFIG_DIR"), "{ran:?}");
}

#[test]
fn claude_codes_memory_folder_is_set_by_the_user_or_a_project() {
    let home = Home::new();
    let moved_to = |folder: &str| json!({"autoMemoryDirectory": folder}).to_string();
    home.write(".claude/settings.json", moved_to("~/mine/"));
    home.write("shop/.claude/settings.json", moved_to("~/shop/docs/memory"));
    home.write("blog/.claude/settings.local.json", moved_to("~/far"));
    home.write(".claude.json", json!({"projects": {home.root.join("blog").to_str().unwrap(): {}}}).to_string());
    for folder in ["mine", "shop/docs/memory", "far"] {
        expect(&home, &format!("{folder}/MEMORY.md"), "claude-code", 25_000);
    }
    for file in ["mine/topic.md", "mine/below/MEMORY.md", "shop/MEMORY.md"] {
        expect(&home, file, "generic", 32_768);
    }
    home.write("far/MEMORY.md", diary(100));
    home.expect("condensed", &["condense", "far/MEMORY.md"]);
    assert!(home.read("far/MEMORY.md").contains("`memcondense recall ~/far/MEMORY.md QUERY`"));
}

#[test]
fn openclaws_workspaces_and_limits_are_each_agents_own() {
    let home = Home::new();
    home.write(
        ".openclaw/openclaw.json",
        "\u{feff}// Mine.\r\n{agents: {\r\n defaults: {workspace: '~/claw', bootstrapMaxChars: 30000,},\r\n\
         entries: {ops: {workspace: '~/ops', bootstrapMaxChars: 3000, bootstrapTotalMaxChars: 7000},\r\n\
         docs: {bootstrapMaxChars: 9000}}}}\r\n",
    );
    for (file, profile, limit) in [
        ("claw/MEMORY.md", "openclaw", 30_000),
        ("claw/AGENTS.md", "openclaw-instructions", 30_000),
        ("claw/USER.md", "openclaw-user", 4000),
        ("claw/docs/MEMORY.md", "openclaw", 9000),
        ("claw/clone/MEMORY.md", "generic", 32_768),
        ("ops/MEMORY.md", "openclaw", 3000),
        ("ops/USER.md", "openclaw-user", 3000),
    ] {
        expect(&home, file, profile, limit);
    }
    assert_eq!(home.one(&["status", "ops/USER.md"])["total"]["limit"], 7000);
}

#[test]
fn codex_and_each_profile_of_hermes_have_their_own_limits() {
    let home = Home::new();
    home.write(".codex/config.toml", "project_doc_max_bytes = 65536 # more\n[tools]\nsince = 2026-01-01\n");
    home.write(".hermes/config.yaml", "# Mine.\r\nmemory:\r\n  memory_char_limit: 8000 # more\r\nports: {1: a}\r\n");
    home.write(".hermes/profiles/work/config.yaml", "memory: {user_char_limit: 3000, memory_char_limit: -1}");
    expect(&home, "shop/AGENTS.md", "codex-instructions", 65_536);
    expect(&home, HERMES, "hermes", 8000);
    expect(&home, ".hermes/memories/USER.md", "hermes-user", 1375);
    expect(&home, ".hermes/profiles/work/memories/USER.md", "hermes-user", 3000);
    expect(&home, ".hermes/profiles/work/memories/MEMORY.md", "hermes", 2200);
}

#[test]
fn the_users_own_budget_outranks_the_hosts_settings() {
    for table in ["[profiles.hermes]", "[[watch]]\npaths = [\"~/.hermes/memories/MEMORY.md\"]"] {
        let home = Home::new();
        home.write(".hermes/config.yaml", "memory:\n  memory_char_limit: 8000\n");
        home.configure(&format!("{table}\nbudget = \"3000 chars\"\n"));
        expect(&home, HERMES, "hermes", 3000);
    }
}

#[test]
fn broken_settings_are_named_once_and_never_quoted() {
    let deep = "[".repeat(100_000);
    for (settings, file, limit) in [
        (".hermes/config.yaml", HERMES, 2200),
        (".openclaw/openclaw.json", ".openclaw/workspace/MEMORY.md", 20_000),
        (".codex/config.toml", "shop/AGENTS.md", 32_768),
    ] {
        for content in [&b"{key: \"hunter2\n]"[..], b"\xff\xfe{\0", deep.as_bytes()] {
            let home = Home::new();
            home.write(settings, content);
            expect(&home, file, home.one(&["status", file])["profile"].as_str().unwrap(), limit);
            let ran = home.run(&["status", file, file]);
            assert!(ran.err.matches(settings).count() == 1 && !ran.err.contains("hunter2"), "{ran:?}");
        }
    }
}

#[test]
fn init_records_the_variables_for_a_daemon_that_does_not_get_them() {
    let home = Home::new();
    home.configure("[daemon]\nquiet = \"10ms\"\n");
    for folder in ["first", "second"] {
        home.write(format!("{folder}/memories/MEMORY.md"), notes(30));
        let ran = run_with(&home, ("HERMES_HOME", folder), &["init", "--yes", "--no-service"]);
        assert_eq!((ran.exit, home.one(&["status"])["profile"].as_str()), (0, Some("hermes")), "{ran:?}");
    }
    let _daemon = Daemon::start(&home);
    wait_until("it is condensed", || home.read("second/memories/MEMORY.md").chars().count() < 2200);
    assert_eq!(home.read("first/memories/MEMORY.md"), notes(30));
}

#[test]
fn the_daemon_follows_a_hosts_settings_as_they_change() {
    let home = Home::new();
    let paths = format!("[\"~/{HERMES}\", \"~/.claude/projects/*/memory/MEMORY.md\"]");
    home.configure(&format!("[daemon]\nquiet = \"10ms\"\nsweep = \"1s\"\n[[watch]]\npaths = {paths}\n"));
    home.write(".hermes/config.yaml", "memory:\n  memory_char_limit: 8000\n");
    home.write(HERMES, notes(100));
    home.write("notes/MEMORY.md", diary(130));
    let _daemon = Daemon::start(&home);
    wait_until("it is condensed", || (3000..8000).contains(&home.read(HERMES).chars().count()));
    fs::remove_file(home.root.join(".hermes/config.yaml")).unwrap();
    wait_until("it has the lower limit", || home.read(HERMES).chars().count() < 2200);
    home.write(".claude/settings.json", r#"{"autoMemoryDirectory": "~/notes"}"#);
    wait_until("the moved file is watched", || home.read("notes/MEMORY.md").len() < 20_000);
}

#[test]
fn init_finds_geminis_memory_and_the_common_names() {
    let home = Home::new();
    let common =
        ["tasks/lessons.md", ".learnings/ERRORS.md", "claude-progress.txt", ".planning/STATE.md", "WORKLOG.md"];
    let mut files = Vec::from_iter(common.into_iter().chain(["HANDOFF.md"]).map(|name| format!("code/shop/{name}")));
    files.push(".gemini/tmp/shop/memory/MEMORY.md".to_owned());
    let mut files = Vec::from_iter(files.iter().map(|file| home.write(file, diary(3)).to_str().unwrap().to_owned()));
    home.write("code/shop/tasks/todo.md", diary(3));
    assert_eq!(home.run(&["init", "code", "--yes", "--no-service"]).exit, 0);
    let watched = home.rows(&["status"]);
    files.sort();
    assert_eq!(Vec::from_iter(watched.iter().map(|file| file["path"].as_str().unwrap())), files);
    assert_eq!(watched[0]["profile"], "gemini");
}

#[test]
fn a_projects_memory_is_found_by_the_name_that_its_host_gives_it() {
    let home = Home::new();
    home.write("shop/.git/worktrees/fix/commondir", "../..\n");
    home.write("shop/.git/worktrees/fix/gitdir", format!("{}/fix/.git\n", home.root.display()));
    home.write("fix/.git", format!("gitdir: {}/shop/.git/worktrees/fix\n", home.root.display()));
    let dashed = home.root.join("shop").to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let listed = json!({"projects": {home.root.join("fix").to_str().unwrap(): "fix-1"}});
    home.write(".gemini/projects.json", listed.to_string());
    for (instructions, memory) in
        [("fix/CLAUDE.md", format!(".claude/projects/{dashed}")), ("fix/GEMINI.md", ".gemini/tmp/fix-1".to_owned())]
    {
        home.write(instructions, "Be brief.\n");
        let memory = home.write(format!("{memory}/memory/MEMORY.md"), diary(3));
        assert_eq!(home.one(&["status", instructions])["total"]["files"][0]["path"], memory.to_str().unwrap());
    }
}
