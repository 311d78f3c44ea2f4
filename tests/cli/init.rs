//! `init`, with a stand-in for `systemctl`.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use crate::support::daemon::Daemon;
use crate::support::diaries::diary;
use crate::support::model::{MockModel, Wire};
use crate::support::{BINARY, Home, Ran, wait_until};

pub const CONFIG: &str = ".config/memcondense/config.toml";
pub const UNIT: &str = ".config/systemd/user/memcondense.service";
pub const OPENCLAW: &str = ".openclaw/workspace/MEMORY.md";

/// `systemctl` notes its arguments, and fails if its command is `refused`.
pub fn home_with_systemd(refused: &str) -> Home {
    let home = Home::new();
    let script = format!("echo \"$*\" >> \"$HOME/calls\"\n[ \"$2\" != '{refused}' ] || {{ echo No bus >&2; exit 1; }}");
    home.install("systemctl", &script);
    home.write(OPENCLAW, diary(150));
    home
}

pub fn init(home: &Home, arguments: &[&str], answer: &str) -> Ran {
    let mut command = home.command(&[&["init"], arguments].concat());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(answer.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

pub fn is_untouched(home: &Home) -> bool {
    [".config", ".local", "calls"].iter().all(|name| !home.root.join(name).exists())
}

#[test]
fn it_finds_every_hosts_files_and_watches_just_those() {
    let home = home_with_systemd("");
    let mut wanted = vec![
        (OPENCLAW, "openclaw"),
        (".claude/CLAUDE.md", "instructions"),
        (".claude/projects/-shop/memory/MEMORY.md", "claude-code"),
        (".codex/AGENTS.md", "codex-instructions"),
        (".codex/memories/old/summary.md", "codex-memories"),
        (".gemini/GEMINI.md", "instructions"),
        (".hermes/memories/USER.md", "hermes-user"),
        (".hermes/profiles/work/memories/MEMORY.md", "hermes"),
        (".qwen/projects/shop/memory/MEMORY.md", "qwen"),
        ("hive/agents/tester/memory.md", "hive"),
        ("code/a \"b\" [c]*/.squad/agents/lead/history.md", "squad"),
        ("code/shop/.claude/agent-memory/reviewer/MEMORY.md", "claude-code"),
        ("code/shop/.jules/bolt.md", "generic"),
        ("code/shop/.squad/decisions.md", "squad-decisions"),
        ("code/shop/AGENTS.md", "codex-instructions"),
        ("code/shop/memory-bank/activeContext.md", "memory-bank"),
        ("code/shop/scripts/ralph/progress.txt", "ralph"),
        ("code/shop/Learnings.md", "generic"),
    ];
    let others =
        ["code/shop/README.md", "code/shop/node_modules/x/AGENTS.md", "code/.venv/AGENTS.md", "far/progress.txt"];
    for name in wanted.iter().skip(1).map(|(name, _)| name).chain(&others) {
        home.write(name, diary(2));
    }
    let ran = init(&home, &["--yes", "code"], "");
    assert_eq!(ran.exit, 0, "{ran:?}");
    assert!(!home.read(CONFIG).contains("**"), "the daemon would crawl");

    wanted.push(("code/a \"b\" [c]*/.squad/agents/later/history.md", "squad"));
    home.write(wanted.last().unwrap().0, diary(2));
    let rows = home.rows(&["status"]);
    let below_home = home.root.as_os_str().len() + 1;
    let mut watched: Vec<_> = rows
        .iter()
        .map(|row| (&row["path"].as_str().unwrap()[below_home..], row["profile"].as_str().unwrap()))
        .collect();
    watched.sort();
    wanted.sort();
    assert_eq!(watched, wanted);
}

#[test]
fn it_installs_a_unit_for_this_binary_whose_daemon_does_what_was_shown() {
    let home = home_with_systemd("");
    let shown: serde_json::Value = serde_json::from_str(&init(&home, &["--dry-run", "--json"], "").out).unwrap();
    let ran = init(&home, &[], "y\n");
    assert!(ran.exit == 0 && ran.out.contains("condenses it to") && ran.out.contains("is running"), "{ran:?}");
    assert_eq!(home.read("calls"), "--user daemon-reload\n--user enable --now memcondense.service\n");
    let start = format!("\nExecStart=\"{BINARY}\" daemon --config \"{}\"\n", home.root.join(CONFIG).display());
    assert!(home.read(UNIT).contains(&start), "{}", home.read(UNIT));

    fs::File::open(home.root.join(OPENCLAW)).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let _daemon = Daemon::start(&home);
    wait_until("it is as shown", || shown["new_bytes"] == home.read(OPENCLAW).len());
    assert!(init(&home, &["--yes"], "").exit == 0 && home.read("calls").contains("try-restart"));
}

#[test]
fn nothing_is_written_without_a_yes() {
    let home = home_with_systemd("");
    for (arguments, answer, exit) in [
        (&["--dry-run", "--yes"][..], "", 0),
        (&[], "n\n", 3),
        (&[], "\n", 3),
        (&[], "", 2),
        (&["--yes", "gone"], "", 2),
    ] {
        assert_eq!(init(&home, arguments, answer).exit, exit, "{arguments:?} {answer:?}");
        assert!(is_untouched(&home) && home.read(OPENCLAW) == diary(150));
    }
}

#[test]
fn a_users_settings_and_unit_stay_and_no_model_is_called() {
    let (home, model) = (home_with_systemd(""), MockModel::start(Wire::OpenAi, |call| call.faithful()));
    let own = format!("engine = \"mock\"\n[[watch]]\npaths = [\"~/notes.md\"]\n{}", model.table());
    home.configure(&own);
    home.write("notes.md", diary(300));
    home.write(UNIT, "[Service]\nExecStart=/opt/mine\n");
    let ran = init(&home, &["--yes"], "");
    assert!(ran.exit == 0 && ran.out.contains("1 file that it leaves out"), "{ran:?}");
    assert!(ran.out.contains("\"~/.openclaw/workspace*/MEMORY.md\""));
    assert!(home.read(CONFIG).starts_with(&own) && home.rows(&["status"]).len() == 2);
    assert_eq!(home.read(UNIT), "[Service]\nExecStart=/opt/mine\n");
    assert!(model.calls().is_empty());
}

#[test]
fn without_systemd_it_says_how_to_run_the_daemon() {
    let (no_bus, none) = (home_with_systemd("daemon-reload"), Home::new());
    let ran = init(&no_bus, &["--yes"], "");
    assert!(ran.exit == 0 && ran.out.contains("No bus") && ran.out.contains("    memcondense daemon\n"), "{ran:?}");
    none.write(OPENCLAW, diary(1));
    let ran = init(&none, &["--yes", "--config", "new/mine.toml"], "");
    assert!(ran.exit == 0 && ran.out.contains("memcondense daemon --config '"), "{ran:?}");
    assert!(none.read("new/mine.toml").contains("[[watch]]") && is_untouched(&none));
}

#[test]
fn a_service_that_does_not_start_is_a_failure() {
    let home = home_with_systemd("");
    let failure = "printf 'Created symlink a → b.\\nJob for memcondense.service failed.\\n' >&2; exit 1";
    home.install("systemctl", &format!("[ \"$2\" != enable ] || {{ {failure}; }}"));
    let ran = init(&home, &["--yes"], "");
    assert!(ran.exit == 1 && ran.out.contains("journalctl") && !ran.out.contains("is running"), "{ran:?}");
    assert!(ran.out.contains("did not start: Job for") && !ran.out.contains("symlink"), "{ran:?}");
}

fn init_beside_system_unit(home: &Home, states: &str) -> Ran {
    let answer = format!("case \"$*\" in --system*' memcondense@agent.service') printf '%s\\n' {states};; esac");
    home.install("systemctl", &format!("echo \"$*\" >> \"$HOME/calls\"\n{answer}"));
    let ran = Ran::from(home.command(&["init", "--yes"]).env("USER", "agent").output().unwrap());
    assert_eq!(ran.exit, 0, "{ran:?}");
    ran
}

#[test]
fn a_running_system_unit_gets_the_settings_and_no_rival() {
    let home = home_with_systemd("");
    let mut daemon = Daemon::start(&home);
    let ran = init_beside_system_unit(&home, "active disabled");
    assert!(ran.out.contains("memcondense@agent.service serves you"), "{ran:?}");
    daemon.hear("STATUS=Watching 1 file");
    assert!(!home.root.join(UNIT).exists() && !home.read("calls").contains("--user"));
}

#[test]
fn a_stopped_system_unit_counts_only_if_it_is_enabled() {
    for (states, counts) in [("inactive enabled", true), ("failed enabled", true), ("inactive disabled", false)] {
        let home = home_with_systemd("");
        let ran = init_beside_system_unit(&home, states);
        assert_eq!(ran.out.contains("    systemctl restart memcondense@agent.service\n"), counts, "{ran:?}");
        assert_eq!(home.root.join(UNIT).exists(), !counts);
    }
}

#[test]
fn a_host_with_no_memory_yet_is_enough_but_no_host_is_not() {
    let home = Home::new();
    assert!(init(&home, &["--yes"], "").exit == 3 && is_untouched(&home));
    home.write(".hermes/config.yaml", "");
    assert_eq!(init(&home, &["--yes"], "").exit, 0);
    home.write(".hermes/memories/MEMORY.md", "A note.");
    assert_eq!(home.one(&["status"])["profile"], "hermes");
}

const CONTROLS: &str = "\x1b[2J\x07\r\n\t\x7f\u{9b}\u{202e}";

fn has_controls(text: &str) -> bool {
    text.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}')
}

#[test]
fn the_files_that_it_writes_spell_out_control_characters() {
    let home = home_with_systemd("");
    let memory = home.write(format!("code/a'\"\\{CONTROLS}b/MEMORY.md"), diary(5));
    let config = format!("c{CONTROLS}.toml");
    let ran = init(&home, &["code", "--yes", "--config", &config], "");
    assert_eq!(ran.exit, 0, "{ran:?}");
    for text in [home.read(&config), home.read(UNIT), ran.out] {
        assert!(!has_controls(&text), "{text:?}");
    }
    assert!(home.read(UNIT).contains(r"c\x1b[2J\x07\x0d\x0a\x09\x7f\xc2\x9b\xe2\x80\xae.toml"));
    assert!(home.rows(&["status", "--config", &config]).iter().any(|row| row["path"] == memory.to_str().unwrap()));
}

#[test]
fn usage_errors_spell_out_control_characters() {
    let home = Home::new();
    let (word, flag, joined) = (format!("a{CONTROLS}"), format!("--a{CONTROLS}"), format!("--keep=a{CONTROLS}"));
    for arguments in [
        &[&*word][..],
        &["condense", &flag],
        &["condense", "a.md", &joined],
        &["condense", "a.md", "--budget", &word],
        &["condense", "a.md", "--profile", &word],
        &["completions", &word],
        &["init", &word],
    ] {
        let ran = home.run(arguments);
        assert!(ran.exit == 2 && !has_controls(&ran.err) && ran.err.contains(r"a\u{1b}[2J\u{7}\r\n"), "{ran:?}");
    }
}
