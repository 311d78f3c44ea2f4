//! Replies that are small in bytes, but made of millions of parts.

use serde_json::json;

use super::*;
use crate::support::{BINARY, Ran};

/// Runs a pass that aborts if it needs over 100 MB, and returns its outcome.
fn outcome_in_little_memory(home: &Home) -> String {
    let mut shell = home.program("sh");
    shell.args(["-c", "ulimit -d 100000 && exec \"$@\"", "sh", BINARY, "condense", FILE, "--json"]);
    let ran = Ran::from(shell.output().unwrap());
    let report: Value = serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{ran:?}"));
    report["outcome"].as_str().unwrap().to_owned()
}

/// The object, with a list of tiny objects in place of its string `"TINY"`.
fn padded(object: Value, bytes: usize) -> String {
    object.to_string().replace("\"TINY\"", &format!("[{}{{}}]", r#"{"":0},"#.repeat(bytes / 7)))
}

#[test]
fn tiny_objects_from_a_service_take_little_memory() {
    let message = json!({"content": bullets(3), "extra": "TINY"});
    for (wire, status, body, outcome) in [
        (Wire::OpenAi, 200, json!({"choices": [{"message": message, "finish_reason": "stop"}]}), "condensed"),
        (Wire::Ollama, 200, json!({"message": message, "done_reason": "stop"}), "condensed"),
        (Wire::Anthropic, 200, json!({"content": "TINY", "stop_reason": "end_turn"}), "rejected"),
        (Wire::OpenAi, 401, json!({"error": "TINY"}), "engine-failed"),
    ] {
        let answer = Answer::Http(status, Vec::new(), padded(body, 8_000_000));
        let setup = Setup::new(wire, "context_tokens = 30000", move |_| answer.clone());
        assert_eq!(outcome_in_little_memory(&setup.home), outcome, "{wire:?}");
    }
}

#[test]
fn tiny_objects_from_a_command_take_little_memory() {
    let home = Home::new();
    home.write(FILE, diary(100));
    let reply =
        home.write("reply", padded(json!({"is_error": false, "result": bullets(3), "extra": "TINY"}), 2_000_000));
    let command = json!(["/bin/sh", "-c", "cat \"$0\"", reply]);
    home.configure(&format!(
        "engine = 'own'\n[engines.own]\nkind = 'command'\npreset = 'claude'\ncommand = {command}\nfallback = 'none'\n"
    ));
    assert_eq!(outcome_in_little_memory(&home), "condensed");
}

#[test]
fn tiny_bullets_take_little_memory() {
    assert_eq!(outcome_in_little_memory(&Setup::saying("- a\n".repeat(1_600_000)).home), "not-smaller");
}
