//! `memcondense hook`: what each event does, and that nothing fails the host.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::daemon::Daemon;
use crate::support::diaries::entries;
use crate::support::hook::{QUESTION, answer, feed, notes};
use crate::support::model::{Answer, MockModel, Wire};
use crate::support::{BINARY, Home, Ran, detail, wait_until};

const WATCH: &str = "[[watch]]\npaths = [\"~/shop/log.md\"]\nbudget = 8000\n";

fn shop() -> Home {
    let home = Home::new();
    home.repository("shop");
    home.remember("shop/MEMORY.md", "Ana");
    home
}

fn start(home: &Home) -> Ran {
    home.hook("claude-code", "SessionStart", "shop", json!({ "source": "startup" }))
}

fn log(home: &Home) -> String {
    std::fs::read_to_string(home.state_folder().join("hook.log")).unwrap_or_default()
}

#[test]
fn each_host_is_answered_in_the_name_of_its_event() {
    let home = shop();
    for (host, event) in [("claude-code", "UserPromptSubmit"), ("codex", "UserPromptSubmit"), ("gemini", "BeforeAgent")]
    {
        let ran = home.hook(host, event, "shop", json!({ "transcript_path": null }));
        assert!(notes(&ran).contains(&answer("Ana")) && ran.err.is_empty(), "{ran:?}");
        assert_eq!(serde_json::from_str::<Value>(&ran.out).unwrap()["hookSpecificOutput"]["hookEventName"], event);
        for (event, more) in [(event, json!({ "prompt": "Translate my poem into Welsh." })), ("Stop", Value::Null)] {
            let ran = home.hook(host, event, "shop", more);
            assert_eq!((&*ran.out, &*ran.err), ("", ""));
        }
    }
    assert!(log(&home).contains("nothing new in the archives") && !log(&home).contains("zebrafish"));
}

#[test]
fn a_note_is_given_once_until_the_host_drops_the_history() {
    let home = shop();
    let is_given = |session: &str| {
        notes(&home.hook("codex", "UserPromptSubmit", "shop", json!({ "session_id": session }))).contains("Ana")
    };
    let session = "../../../../escape\n";
    assert_eq!([session, session, "another"].map(is_given), [true, false, true]);
    for (event, field, value, is_dropped) in [
        ("SessionStart", "source", "resume", false),
        ("SessionStart", "source", "compact", true),
        ("SessionStart", "source", "clear", true),
        ("PreCompress", "trigger", "auto", false),
        ("PreCompress", "trigger", "manual", true),
    ] {
        home.hook("codex", event, "shop", json!({ "session_id": session, field: value }));
        assert_eq!([session, session, "another"].map(is_given), [is_dropped, false, false], "{value}");
    }
    let stored = Vec::from_iter(home.state_folder().join("conversations").read_dir().unwrap().flatten());
    assert_eq!(stored.len(), 2);
    for file in stored.iter().map(|file| file.path()) {
        assert!(home.read(&file).chars().all(|c| c.is_ascii_hexdigit() || c == '\n'));
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn a_hook_that_is_installed_twice_gives_a_note_once() {
    let home = shop();
    let ask = || notes(&home.hook("codex", "UserPromptSubmit", "shop", json!({ "session_id": "1" }))).contains("Ana");
    let given = std::thread::scope(|scope| [(); 3].map(|()| scope.spawn(ask)).map(|asked| asked.join().unwrap()));
    assert_eq!(given.iter().filter(|&&is_given| is_given).count(), 1);
}

#[test]
fn a_start_condenses_what_is_watched_or_the_hosts_own_and_no_more() {
    let (home, long) = (Home::new(), entries(0..250));
    home.repository("shop");
    home.configure(&format!("{WATCH}[[watch]]\npaths = [\"~/diary/log.md\"]\n"));
    let (own, others) = (home.claude_memory("shop"), home.claude_memory("diary"));
    let files = [&own, "shop/log.md", "shop/MEMORY.md", "diary/log.md", &others];
    files.iter().for_each(|file| drop(home.write(file, &long)));
    assert_eq!(start(&home).out, "");
    assert_eq!(files.map(|file| home.read(file) != long), [true, true, false, false, false]);
    home.assert_nothing_lost(&long, &own);
    start(&home);
    assert!(log(&home).contains("2 files: condensed\n") && log(&home).ends_with("2 files: within-budget\n"));
}

#[test]
fn either_half_can_be_turned_off() {
    let (home, long) = (shop(), entries(0..60));
    for (key, [condenses, recalls]) in [("condense", [false, true]), ("recall", [true, false])] {
        home.configure(&format!("[hook]\n{key} = false\n{WATCH}"));
        home.write("shop/log.md", &long);
        start(&home);
        assert_eq!(
            [home.read("shop/log.md") != long, home.recalled("codex", "shop").contains("Ana")],
            [condenses, recalls]
        );
        assert!(home.explained("codex", "shop").contains(&format!("`{key}` is off")));
    }
}

#[test]
fn no_model_is_waited_for_and_its_wait_stays() {
    let (home, model) = (Home::new(), MockModel::start(Wire::OpenAi, |_| Answer::json(401, json!({}))));
    let configure = |more: &str| home.configure(&format!("engine = \"mock\"\n{WATCH}{}{more}", model.table()));
    let long = entries(0..60);
    home.write("shop/log.md", &long);
    configure("fallback = \"none\"\n");
    start(&home);
    assert!(home.read("shop/log.md") == long && log(&home).contains("fallback is none"));

    configure("");
    start(&home);
    let pass = home.one(&["log"]);
    assert!(pass["engine"] == "builtin" && detail(&pass).contains("a conversation was waiting"), "{pass}");
    assert!(model.calls().is_empty());

    home.write("shop/other.md", &long);
    home.expect("engine-failed", &["condense", "shop/other.md"]);
    home.append("shop/log.md", &entries(60..120));
    start(&home);
    assert!(home.read("shop/log.md").len() < 8000);
    home.write("shop/log.md", &long[..7600]);
    home.expect("backing-off", &["condense", "--if-needed", "shop/log.md"]);
    assert_eq!(model.calls().len(), 1);
}

#[test]
fn a_daemons_model_keeps_a_file_that_still_fits() {
    let (home, model) = (Home::new(), MockModel::start(Wire::OpenAi, |call| call.faithful()));
    home.configure(&format!("engine = \"mock\"\n[daemon]\nquiet = \"9m\"\n{WATCH}{}", model.table()));
    home.write("shop/log.md", "");
    let _daemon = Daemon::start(&home);
    let long = entries(0..60);
    home.write("shop/log.md", &long[..7600]);
    start(&home);
    assert!(log(&home).contains("left to the daemon") && home.read("shop/log.md").len() == 7600);
    home.write("shop/log.md", &long);
    start(&home);
    assert!(home.read("shop/log.md").len() < 8000 && model.calls().is_empty());
}

#[test]
fn a_host_that_an_engine_starts_is_given_nothing() {
    let home = shop();
    let event = home.write("event.json", home.event("UserPromptSubmit", "shop", Value::Null));
    home.install("agent", &format!("'{BINARY}' hook codex < {} > ~/given; exit 1", event.display()));
    home.configure(&format!(
        "[engines.agent]\nkind = \"command\"\ncommand = [\"{}/bin/agent\"]\n",
        home.root.display()
    ));
    home.run(&["engine", "test", "agent"]);
    assert!(home.read("given").is_empty() && home.recalled("codex", "shop").contains("Ana"));
}

#[test]
fn every_fault_ends_with_status_0_and_can_be_looked_up() {
    let home = shop();
    let event = home.event("UserPromptSubmit", "shop", Value::Null);
    let refused = |arguments: &[&str], input: &str, cause: &str| {
        let ran = feed(&mut home.command(arguments), input);
        assert!(ran.out.is_empty() && ran.err.contains(cause), "{ran:?}");
        assert!(home.explained("codex", "shop").lines().last().unwrap().contains(cause), "{cause}");
    };
    refused(&["hook"], &event, "<HOST>");
    refused(&["hook", "cursor"], &event, "one of claude-code, codex, gemini");
    refused(&["hook", "hermes"], &event, "one of claude-code, codex, gemini");
    refused(&["--fast", "hook", "codex"], &event, "--fast");
    refused(&["hook", "codex", "--config", "gone.toml"], &event, "gone.toml");
    refused(&["hook", "codex"], &format!("{{\"prompt\":\"{}\"}}", "x".repeat(33 << 20)), "over 32 MiB");
    for (input, cause) in [("", "not JSON"), ("{\"a\":", "not JSON"), ("[1]", "hook_event_name")] {
        refused(&["hook", "codex"], input, cause);
    }
    assert!(feed(home.command(&["hook", "codex"]).env("HOME", "nowhere"), &event).err.contains("set HOME"));
    home.configure("engin = 1\n");
    refused(&["hook", "codex"], &event, "engin");
}

#[test]
fn odd_events_are_still_answered() {
    let home = shop();
    let event = home.event("UserPromptSubmit", "shop", json!({ "session_id": "1" }));
    let pasted = format!("{} {QUESTION}", "at frame\\n".repeat(200_000));
    // With no folder for its state, every note is new.
    home.write("state", "");
    for input in [event.replace("Why", "\\ud83d Why"), event.replace(QUESTION, &pasted), format!("\u{feff}{event}\r\n")]
    {
        let ran = feed(home.command(&["hook", "codex"]).env("XDG_STATE_HOME", home.root.join("state")), input);
        assert!(notes(&ran).contains("Ana"), "{ran:?}");
    }
}

#[test]
fn input_that_stays_open_holds_nothing_up() {
    let home = shop();
    let event = home.event("UserPromptSubmit", "shop", Value::Null);
    for (input, is_answered) in [(&event[..], true), (&event[..20], false)] {
        let mut child = home
            .command(&["hook", "codex"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut open = child.stdin.take().unwrap();
        open.write_all(input.as_bytes()).unwrap();
        let ran = Ran::from(child.wait_with_output().unwrap());
        assert_eq!((ran.exit, notes(&ran).contains("Ana")), (0, is_answered));
    }
    assert!(log(&home).contains("no event came in time"));
}

#[test]
fn a_slow_pass_outlives_the_hook() {
    let (home, long) = (Home::new(), entries(0..60));
    home.repository("shop");
    home.configure(WATCH);
    home.write("shop/log.md", &long);
    home.install("git", "while [ -d ~/shop ] && [ ! -e ~/go ]; do /bin/sleep 0.1; done; exit 1");
    feed(
        home.command(&["hook", "codex"]).env("PATH", home.root.join("bin")),
        home.event("SessionStart", "shop", Value::Null),
    );
    assert!(log(&home).contains("in the background") && home.read("shop/log.md") == long);
    home.write("go", "");
    wait_until("the pass ends", || log(&home).contains("1 file: condensed"));
    home.assert_nothing_lost(&long, "shop/log.md");
}

#[test]
fn a_start_indexes_a_large_archive() {
    let home = shop();
    home.append("shop/MEMORY.archive.md", &entries(40..1800));
    start(&home);
    let indexes = || home.root.join(".cache/memcondense/index").read_dir().into_iter().flatten().count();
    wait_until("the archive has an index", || indexes() > 0);
    assert!(home.recalled("codex", "shop").contains("Ana"));
}
