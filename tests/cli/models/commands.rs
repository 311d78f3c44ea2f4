//! Commands as back ends. `claude` and `codex` here are always scripts that the test wrote.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::*;
use crate::support::{detail, wait_until};

/// A home whose engine is this shell script, with `bullets(3)` in `~/reply`.
fn running(script: &str, keys: &str) -> Home {
    let home = Home::new();
    let path = home.write("model.sh", script);
    let command = json!(["/bin/sh", path]);
    home.configure(&format!(
        "engine = 'own'\n[engines.own]\nkind = 'command'\ncommand = {command}\nfallback = 'none'\n{keys}"
    ));
    home.write("reply", bullets(3));
    home.write(FILE, diary(100));
    home
}

/// Starts a grandchild that would outlive the script, and notes its number.
const LINGER: &str = "sleep 120 & echo $! > ~/starting; mv ~/starting ~/pid\n";

fn wait_for_its_end(home: &Home) {
    let pid = home.read("pid");
    wait_until("the command's child has ended", || {
        std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).map_or(true, |state| state.contains(") Z "))
    });
}

#[test]
fn a_command_reads_the_prompt_in_an_empty_folder_and_no_shell_reads_the_text() {
    let home = running("cat > ~/prompt; { pwd; ls -A; echo \"${NOTIFY_SOCKET-unset}\"; } > ~/seen; cat ~/reply", "");
    home.write(FILE, diary(100).replace("request 5 ", "request $(touch ~/owned) @notes/private.md "));
    let done = home.command(&["condense", FILE]).env("NOTIFY_SOCKET", home.root.join("none")).output().unwrap();
    assert!(done.status.success() && home.read(FILE).contains("Noted:") && !home.root.join("owned").exists());
    let prompt = home.read("prompt");
    assert!(prompt.starts_with("You condense") && prompt.contains("$(touch ~/owned) \\@notes/private.md"));
    let seen = home.read("seen");
    let [folder, "unset"] = seen.lines().collect::<Vec<_>>()[..] else { panic!("{seen}") };
    assert!(!std::path::Path::new(folder).exists());
    assert!(home.one(&["log"])["input_tokens"].is_null());
}

#[test]
fn a_command_that_fails_floods_or_is_missing_leaves_the_file_alone() {
    for (script, outcome, why) in [
        ("cat ~/reply; echo 'Error: no key' >&2; exit 2", "engine-failed", "exit status: 2; Error: no key"),
        ("cat ~/reply; kill -9 $$", "engine-failed", "signal: 9"),
        ("echo 'Limit reached, try tomorrow'", "rejected", "Limit reached"),
        ("exec yes -- '- again'", "rejected", "over 2 MiB"),
    ] {
        let home = running(script, "");
        let report = home.expect(outcome, &["condense", FILE]);
        assert!(detail(&report).contains(why) && home.read(FILE) == diary(100), "{report}");
    }
    let home = Home::new();
    home.configure("[engines.own]\nkind = 'command'\ncommand = ['./absent']");
    assert!(detail(&home.expect("engine-failed", &["engine", "test"])).contains("memcondense/absent (No such file"));
}

#[test]
fn a_chatty_command_that_ignores_a_large_input_still_answers() {
    let home = running("head -c 3000000 /dev/zero >&2; cat ~/reply", "context_tokens = 500000");
    home.write(FILE, diary(1000));
    home.expect("condensed", &["condense", FILE]);
}

#[test]
fn the_whole_group_ends_at_the_time_out_and_after_an_answer() {
    for (rest, timeout, outcome) in [("wait", "3s", "engine-failed"), ("cat ~/reply", "100s", "condensed")] {
        let home = running(&format!("{LINGER}{rest}"), &format!("timeout = '{timeout}'"));
        home.expect(outcome, &["condense", FILE]);
        wait_for_its_end(&home);
    }
}

#[test]
fn a_command_does_not_outlive_an_interrupted_pass() {
    for signal in [Signal::INT, Signal::KILL] {
        let home = running(&format!("cat > /dev/null; {LINGER}wait"), "");
        let mut pass =
            home.command(&["condense", FILE]).env("TMPDIR", &home.root).stdout(Stdio::null()).spawn().unwrap();
        wait_until("the command runs", || home.root.join("pid").exists());
        kill_process(Pid::from_child(&pass), signal).unwrap();
        pass.wait().unwrap();
        wait_for_its_end(&home);
        assert_eq!(home.read(FILE), diary(100));
    }
}

#[test]
fn the_claude_preset_turns_tools_off_and_reads_the_result() {
    let home = running("printf '[%s]' \"$@\" > ~/arguments; cat ~/reply", "preset = 'claude'\nmodel = 'haiku'");
    let usage = json!({"input_tokens": 5, "cache_read_input_tokens": 95, "output_tokens": 10});
    let result =
        json!({"type": "result", "subtype": "success", "is_error": false, "result": bullets(3), "usage": usage});
    for printed in [result.clone(), json!([{"type": "system"}, result])] {
        home.write("reply", printed.to_string());
        home.write(FILE, diary(100));
        assert_eq!(home.expect("condensed", &["condense", FILE])["input_tokens"], 100);
    }
    assert_eq!(
        home.read("arguments"),
        "[-p][--safe-mode][--tools][][--strict-mcp-config][--no-session-persistence][--output-format][json][--model][haiku]"
    );
}

#[test]
fn the_claude_preset_sees_an_error_that_exits_zero() {
    let limit = json!({"type": "result", "subtype": "success", "is_error": true, "result": "Weekly limit reached"});
    for (printed, status) in [(limit.to_string(), 0), (limit.to_string(), 1), ("Weekly limit reached".to_owned(), 0)] {
        let home = running(&format!("cat ~/reply; exit {status}"), "preset = 'claude'");
        home.write("reply", printed);
        let report = home.expect("engine-failed", &["condense", FILE]);
        assert!(detail(&report).contains("Weekly limit reached") && home.read(FILE) == diary(100), "{report}");
    }
}

#[test]
fn the_claude_preset_gives_up_on_an_overloaded_service_and_says_so() {
    let home = running("[ \"$CLAUDE_CODE_MAX_RETRIES\" -lt 5 ] && cat ~/reply; exit 1", "preset = 'claude'");
    home.write("reply", json!({"is_error": true, "result": "API Error: Repeated 529 Overloaded errors."}).to_string());
    let report = home.expect("engine-failed", &["condense", FILE]);
    assert!(detail(&report).contains("failing or overloaded") && !detail(&report).contains("login"), "{report}");
}

fn said_by_codex(text: &str) -> Value {
    json!({"type": "item.completed", "item": {"type": "agent_message", "text": text}})
}

#[test]
fn the_codex_preset_turns_tools_off_and_takes_the_last_message_of_a_completed_turn() {
    let home = running("echo \"$*\" > ~/arguments; cat > ~/prompt; cat ~/reply", "preset = 'codex'\nmodel = 'small'");
    let events = [
        json!({"type": "error", "message": "Reconnecting... 1/5"}),
        said_by_codex("I will read the entries."),
        said_by_codex(&bullets(3)),
        json!({"type": "turn.completed", "usage": {"input_tokens": 100, "cached_input_tokens": 40, "output_tokens": 9}}),
    ];
    home.write("reply", events.map(|event| format!("{event}\n")).concat());
    assert_eq!(home.expect("condensed", &["condense", FILE])["input_tokens"], 100);
    assert!(home.read(FILE).contains("Noted:") && home.read("prompt").contains(&lesson(0)));
    let arguments = home.read("arguments");
    for part in ["exec --json --ephemeral", "--sandbox read-only", "--disable shell_tool", "--model small -\n"] {
        assert!(arguments.contains(part), "{arguments}");
    }
}

#[test]
fn the_codex_preset_says_why_a_turn_was_not_completed() {
    let limit = json!({"type": "turn.failed", "error": {"message": "You've hit your usage limit"}});
    let retrying = json!({"type": "error", "message": "Reconnecting... 2/5 (503 Service Unavailable)"});
    for (last, ending, timeout, why) in [
        (limit, "echo A warning >&2; exit 1", "100s", "hit your usage limit"),
        (json!({"type": "turn.started"}), "exit 0", "100s", "gave no reply"),
        (retrying, "sleep 120", "3s", "failing or overloaded"),
    ] {
        let home = running(&format!("cat ~/reply; {ending}"), &format!("preset = 'codex'\ntimeout = '{timeout}'"));
        home.write("reply", format!("{}\n{last}\n", said_by_codex(&bullets(3))));
        let report = home.expect("engine-failed", &["condense", FILE]);
        assert!(detail(&report).contains(why) && home.read(FILE) == diary(100), "{report}");
    }
}
