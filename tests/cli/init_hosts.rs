//! `init` and `uninstall` on the hosts' own settings.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::init::{OPENCLAW, init};
use crate::support::diaries::diary;
use crate::support::terminal::WIDTHS;
use crate::support::{BINARY, Home, Ran};

pub const CLAUDE: &str = ".claude/settings.json";
pub const CLAUDE_SERVERS: &str = ".claude.json";
pub const CODEX: &str = ".codex/config.toml";
pub const CODEX_HOOKS: &str = ".codex/hooks.json";
pub const GEMINI: &str = ".gemini/settings.json";
pub const OPENCLAW_SETTINGS: &str = ".openclaw/openclaw.json";
pub const HERMES: &str = ".hermes/config.yaml";
pub const FILES: [&str; 7] = [CLAUDE, CLAUDE_SERVERS, CODEX, CODEX_HOOKS, GEMINI, OPENCLAW_SETTINGS, HERMES];

pub fn home_with_hosts() -> Home {
    let home = Home::new();
    FILES.iter().for_each(|file| fs::create_dir_all(home.root.join(file).parent().unwrap()).unwrap());
    home
}

pub fn parsed(name: &str, text: &str) -> Value {
    let text = text.trim_start_matches('\u{feff}');
    match name.rsplit('.').next() {
        Some("toml") => toml::from_str(text).unwrap(),
        Some("yaml") => yaml_serde::from_str(text).unwrap(),
        _ => json5::from_str(text).unwrap(),
    }
}

pub fn settings(home: &Home, name: &str) -> Value {
    parsed(name, &home.read(name))
}

pub fn all_settings(home: &Home) -> [Option<String>; 7] {
    FILES.map(|name| fs::read_to_string(home.root.join(name)).ok())
}

/// The objects that are about hosts.
pub fn set_up(home: &Home, hosts: &str, flags: &[&str]) -> Vec<Value> {
    let rows = home.rows(&[&["init", "--yes", "--hosts", hosts], flags].concat());
    rows.into_iter().filter(|row| row["host"].is_string()).collect()
}

fn outcomes(rows: &[Value]) -> Vec<&str> {
    rows.iter().map(|row| row["outcome"].as_str().unwrap()).collect()
}

/// Each as `outcome kind`.
fn uninstall(home: &Home, flags: &[&str]) -> Vec<String> {
    let rows = home.rows(&[&["uninstall"], flags].concat());
    let of_hosts = rows.iter().filter(|row| ["hooks", "mcp", "plugin"].iter().any(|kind| row["kind"] == *kind));
    of_hosts.map(|row| format!("{} {}", row["outcome"], row["kind"]).replace('"', "")).collect()
}

fn hook(home: &Home, file: &str) -> String {
    settings(home, file)["hooks"]["SessionStart"][0]["hooks"][0]["command"].as_str().unwrap().to_owned()
}

fn run_copy(home: &Home, name: &str, arguments: &[&str]) -> Ran {
    let copy = home.root.join(name);
    fs::create_dir_all(copy.parent().unwrap()).unwrap();
    assert!(home.program("cp").arg(BINARY).arg(&copy).status().unwrap().success());
    home.program(copy).args(arguments).env("PATH", home.root.join("bin")).output().unwrap().into()
}

#[test]
fn each_host_gets_what_it_takes_once() {
    let home = home_with_hosts();
    assert_eq!(outcomes(&set_up(&home, "all", &["--dry-run"])), ["would-add"; 8]);
    assert!(all_settings(&home).iter().all(Option::is_none) && !home.state_folder().exists());
    let rows = set_up(&home, "all", &[]);
    assert_eq!(outcomes(&rows), ["added"; 8]);
    assert!(rows[1]["to_do"].as_str().unwrap().contains("/permissions") && rows[0]["exit"] == 0);
    assert!(rows[2]["to_do"].as_str().unwrap().contains("trust") && !home.read(CODEX).contains("trust"));

    for (file, host) in [(CLAUDE, "claude-code"), (CODEX_HOOKS, "codex"), (GEMINI, "gemini")] {
        assert!(hook(&home, file).contains(&format!(" hook {host} ")));
    }
    let memory = |name: &str| home.root.join(name);
    for (file, at, arguments) in [
        (CLAUDE_SERVERS, "/mcpServers", json!(["mcp", "--project"])),
        (CODEX, "/mcp_servers", json!(["mcp", "--project"])),
        (GEMINI, "/mcpServers", json!(["mcp", "--project"])),
        (OPENCLAW_SETTINGS, "/mcp/servers", json!(["mcp", memory(OPENCLAW)])),
        (
            HERMES,
            "/mcp_servers",
            json!(["mcp", memory(".hermes/memories/MEMORY.md"), memory(".hermes/memories/USER.md")]),
        ),
    ] {
        let server = settings(&home, file).pointer(at).unwrap()["memcondense"].clone();
        assert_eq!((&server["command"], &server["args"]), (&json!(BINARY), &arguments));
        assert_eq!(home.root.join(file).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }

    let before = all_settings(&home);
    assert_eq!(outcomes(&set_up(&home, "all", &[])), ["present"; 8]);
    assert!(uninstall(&home, &["--dry-run"]).iter().filter(|it| it.starts_with("would-remove")).count() == 8);
    assert_eq!(all_settings(&home), before);
    assert!(uninstall(&home, &[]).iter().filter(|it| it.starts_with("removed")).count() == 8);
    assert!(all_settings(&home).iter().all(Option::is_none) && uninstall(&home, &[]).is_empty());
}

#[test]
fn no_host_is_touched_unless_it_is_named_or_a_person_agrees() {
    let home = home_with_hosts();
    for (arguments, answers, exit) in [
        (&["--hosts", "all"][..], "n\n", 3),
        (&["--hosts", "claude", "--yes"], "", 2),
        (&[], "y\ny\ny\n", 0),
        (&["--yes"], "", 0),
        (&["--yes", "--hosts", "none"], "", 0),
    ] {
        assert_eq!(init(&home, arguments, answers).exit, exit, "{arguments:?}");
        assert!(all_settings(&home).iter().all(Option::is_none));
    }
    assert!(init(&home, &["--yes"], "").out.contains("--hosts all"));
    let shown = init(&home, &["--dry-run", "--json"], "");
    assert!(shown.out.is_empty() && shown.err.matches("To add the ").count() == 8, "{shown:?}");

    set_up(&home, "codex,claude-code", &["--no-mcp"]);
    set_up(&home, "hermes", &["--no-hooks"]);
    assert_eq!(all_settings(&home).map(|text| text.is_some()), [true, false, false, true, false, false, true]);
}

#[test]
fn a_host_that_is_named_need_not_have_run_yet() {
    let home = Home::new();
    assert_eq!(outcomes(&set_up(&home, "gemini", &[])), ["added"; 2]);
}

#[test]
fn a_program_that_has_moved_is_found_again_and_its_path_stays_text() {
    let home = home_with_hosts();
    let odd = "my \"own\" bin's `touch ran`; #é\\/other-name";
    let ran = run_copy(&home, odd, &["init", "--yes", "--hosts", "all", "--config", "my settings.toml"]);
    assert_eq!(ran.exit, 0, "{ran:?}");
    assert_eq!(settings(&home, HERMES)["mcp_servers"]["memcondense"]["command"], json!(home.root.join(odd)));
    let by_shell = || Ran::from(home.program("sh").args(["-c", &hook(&home, GEMINI)]).output().unwrap());
    fs::write(home.root.join(odd), "#!/bin/sh\nprintf '%s|' \"$@\"").unwrap();
    assert_eq!(by_shell().out, format!("--config|{}/my settings.toml|hook|gemini|", home.root.display()));
    fs::remove_file(home.root.join(odd)).unwrap();
    assert!(by_shell().exit == 0 && !home.root.join("ran").exists());

    home.write(GEMINI, home.read(GEMINI).replace("30000", "9000"));
    assert!(init(&home, &["--yes"], "").out.matches("Mended").count() == 8);
    assert!(all_settings(&home).into_iter().flatten().all(|text| text.contains(BINARY) && !text.contains("my ")));
    assert!(home.read(GEMINI).contains("9000"));
    uninstall(&home, &[]);
    assert!(all_settings(&home).iter().all(Option::is_none));
}

#[test]
fn a_dollar_in_the_path_is_never_left_for_a_host_to_fill_in() {
    let home = home_with_hosts();
    let ran = run_copy(&home, "$HOME/${PATH}", &["init", "--yes", "--hosts", "gemini"]);
    assert!(
        ran.exit == 3 && ran.out.contains("for a variable") && !home.read(GEMINI).contains("mcpServers"),
        "{ran:?}"
    );
    assert!(!home.read(GEMINI).contains("$H") && !home.read(GEMINI).contains("${"));
    fs::write(home.root.join("$HOME/${PATH}"), "#!/bin/sh\necho found").unwrap();
    assert_eq!(home.program("sh").args(["-c", &hook(&home, GEMINI)]).output().unwrap().stdout, b"found\n");
}

#[test]
fn a_file_that_cannot_be_edited_is_left_with_the_cause_and_what_to_add() {
    for (name, content, cause) in [
        (CLAUDE, &b"{\n\"a\": 1\n\"b\": 2}"[..], "not valid JSON (Expected comma on line 2"),
        (CLAUDE, b"[]", "not a table of settings"),
        (CLAUDE, b"{\"hooks\": [1]}", "`hooks` is not a table"),
        (CLAUDE, b"{\"hooks\": {\"UserPromptSubmit\": {}}}", "`hooks.UserPromptSubmit` is not a list"),
        (CLAUDE, b"{\"hooks\": {}, \"hooks\": {}}", "written twice"),
        (CLAUDE, b"\xff\xfe{\0}\0", "UTF-16"),
        (CODEX, b"a = 1\nb = = 2", "on line 2"),
        (CODEX, b"mcp_servers = { other = { command = 'x' } }", "an edit would disturb"),
        (HERMES, b"a: [1", "not valid YAML"),
        (HERMES, b"a: caf\xe9", "not UTF-8"),
    ] {
        let home = home_with_hosts();
        let file = home.write(name, content);
        let ran = init(&home, &["--yes", "--hosts", "all"], "");
        assert!(ran.exit == 3 && ran.out.contains(cause) && ran.out.contains(BINARY), "{cause}: {ran:?}");
        assert!(ran.out.matches("Added the").count() == 7 && fs::read(&file).unwrap() == content);
        assert!(home.run(&["uninstall"]).exit == 0 && fs::read(&file).unwrap() == content);
    }
}

#[test]
fn half_an_emoji_that_a_host_wrote_is_no_fault_and_stays() {
    let (home, old) = (home_with_hosts(), r#"{"projects": {"/shop": {"lastPrompt": "Ship it \ud83d"}}}"#);
    home.write(CLAUDE_SERVERS, old);
    let ran = init(&home, &["--yes", "--hosts", "claude-code"], "");
    assert!(ran.exit == 0 && !ran.err.contains(CLAUDE_SERVERS), "{ran:?}");
    assert!([BINARY, r"it \ud83d"].iter().all(|part| home.read(CLAUDE_SERVERS).contains(part)));
    uninstall(&home, &[]);
    assert_eq!(home.read(CLAUDE_SERVERS), old);
}

#[test]
fn links_and_modes_stay() {
    let home = home_with_hosts();
    let real = home.write("dotfiles/claude.json", "{}\n");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, home.root.join(CLAUDE)).unwrap();
    symlink("nowhere", home.root.join(CLAUDE_SERVERS)).unwrap();
    fs::set_permissions(home.write(CODEX_HOOKS, "{}"), fs::Permissions::from_mode(0o444)).unwrap();
    fs::hard_link(home.write(CODEX, ""), home.root.join("dotfiles/codex.toml")).unwrap();
    assert_eq!(outcomes(&set_up(&home, "claude-code,codex", &[])), ["added", "by-hand", "by-hand", "by-hand"]);
    assert!(home.read(&real).contains("hook claude-code"));
    uninstall(&home, &[]);
    assert!(home.root.join(CLAUDE).is_symlink() && home.read(&real) == "{}\n");
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn what_the_user_wrote_for_memcondense_is_neither_doubled_nor_removed() {
    let home = home_with_hosts();
    let own = json!([{"hooks": [{"type": "command", "command": "memcondense hook claude-code"}]}]);
    home.write(CLAUDE, json!({"hooks": {"SessionStart": own, "UserPromptSubmit": own}}).to_string());
    home.write(CLAUDE_SERVERS, json!({"mcpServers": {"notes": {"command": "/bin/memcondense"}}}).to_string());
    let before = all_settings(&home);
    assert_eq!(outcomes(&set_up(&home, "claude-code", &[])), ["present"; 2]);
    assert_eq!(uninstall(&home, &[]), ["left hooks", "left mcp"]);
    assert_eq!(all_settings(&home), before);
}

#[test]
fn what_was_written_around_ours_since_stays() {
    let home = home_with_hosts();
    home.write(CODEX, "model = 'a'\n");
    set_up(&home, "claude-code,codex", &[]);
    let mut changed = settings(&home, CLAUDE);
    changed["hooks"]["SessionStart"][0]["hooks"].as_array_mut().unwrap().push(json!({"command": "mine"}));
    home.write(CLAUDE, changed.to_string());
    home.write(CODEX_HOOKS, home.read(CODEX_HOOKS).replacen("\"hooks\": {", "\"hooks\": {\n// Mine", 1));
    home.append(
        CODEX,
        "\n# Mine\n[other]\na = 1\n\n[mcp_servers.memcondense.tools.recall]\napproval_mode = 'approve'\n",
    );
    fs::remove_dir_all(home.state_folder()).unwrap();
    uninstall(&home, &[]);
    assert_eq!(settings(&home, CLAUDE), json!({"hooks": {"SessionStart": [{"hooks": [{"command": "mine"}]}]}}));
    assert!(home.read(CODEX_HOOKS).contains("// Mine") && !home.read(CODEX_HOOKS).contains("memcondense"));
    assert_eq!(home.read(CODEX), "model = 'a'\n\n# Mine\n[other]\na = 1\n");
}

#[test]
fn a_file_that_has_broken_since_is_a_failure_to_uninstall() {
    let home = home_with_hosts();
    set_up(&home, "hermes", &[]);
    let good = home.read(HERMES);
    home.append(HERMES, "a: [");
    assert!(uninstall(&home, &[]) == ["failed mcp"] && home.run(&["uninstall"]).exit == 1);
    home.write(HERMES, good);
    assert!(uninstall(&home, &[]) == ["removed mcp"] && !home.root.join(HERMES).exists());
}

#[test]
fn a_plugin_stands_in_for_what_init_adds() {
    let home = home_with_hosts();
    home.write(CLAUDE, r#"{"enabledPlugins": {"memcondense@mine": false}}"#);
    set_up(&home, "claude-code", &[]);
    home.write(CLAUDE, home.read(CLAUDE).replace("false", "true"));
    home.write(CODEX, "[plugins.\"memcondense@memcondense\"]\nenabled = true\n");
    home.write(".gemini/extensions/memcondense/gemini-extension.json", "{}");
    let rows = set_up(&home, "claude-code,codex,gemini", &[]);
    assert_eq!(outcomes(&rows), [&["mended"; 2][..], &["in-plugin"; 4]].concat());
    assert!(all_settings(&home).into_iter().flatten().all(|text| !text.contains(BINARY)));
    assert_eq!(uninstall(&home, &[]), ["left plugin"; 3]);
}

#[test]
fn a_moved_folder_is_set_up_and_is_found_again_without_its_variable() {
    let home = Home::new();
    let moved = home.write("work/settings.json", "{}").with_file_name("");
    let ran = home.command(&["init", "--yes", "--hosts", "all"]).env("CLAUDE_CONFIG_DIR", &moved).output().unwrap();
    assert!(ran.status.success() && home.read("work/.claude.json").contains(BINARY), "{ran:?}");
    assert_eq!(uninstall(&home, &[]), ["removed mcp", "removed hooks"]);
    assert!(home.read("work/settings.json") == "{}" && !moved.join(".claude.json").exists());
}

#[test]
fn screens() {
    for columns in WIDTHS {
        let home = Home::new();
        home.write(".claude/CLAUDE.md", diary(1));
        home.write(CODEX, "");
        home.write(GEMINI, "{}");
        let asked = home.on_terminal(columns, &["init"], "y\ny\ny\nn\n");
        assert_eq!(all_settings(&home).map(|text| text.is_some_and(|text| text.contains(BINARY)))[3..5], [true, false]);
        let offer = &asked.out[asked.out.find("Hooks condense").unwrap()..];
        assert_snapshot!(format!("hosts-{columns}"), format!("{offer}\n{}", home.screens(columns, &["uninstall"])));
    }
}
