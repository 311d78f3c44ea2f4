//! What a host needs in order to resume a shrunk session: its stored usage, its instructions once, and `--fork`.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use memcondense::transcript::{Format, Options};
use serde_json::{Value, json};

use crate::support::Home;
use crate::transcript_fixtures::*;

const OLD_ID: &str = "0199aaaa-bbbb-7ccc-8ddd-eeeeeeeeeeee";

fn last_line(format: Format, text: &str) -> Value {
    parse(format, text).pop().unwrap()
}

#[test]
fn only_claude_codes_last_usage_is_lowered_and_the_cache_gives_way_first() {
    let usage = json!({"input_tokens": 7, "cache_creation_input_tokens": 993, "cache_read_input_tokens": 189_000,
        "output_tokens": 10});
    let mut lines = records(Format::ClaudeCode, &session(8, 10_000, false));
    lines
        .iter_mut()
        .filter(|line| line["type"] == "assistant")
        .for_each(|line| line["message"]["usage"] = usage.clone());
    lines.last_mut().unwrap()["message"]["usage"]["iterations"] = json!([{"input_tokens": 5}, usage]);
    let before = join(Format::ClaudeCode, &lines);
    let (after, report) = shrink(&before, &Options::default());
    let mut lowered = last_line(Format::ClaudeCode, &after)["message"]["usage"].take();
    let iterations = lowered.as_object_mut().unwrap().remove("iterations").unwrap();
    assert_eq!(iterations, json!([{"input_tokens": 5}, lowered]));
    let share = (190_000 * report.new_tokens).div_ceil(report.old_tokens);
    assert_eq!(std::mem::replace(&mut lowered["cache_read_input_tokens"], json!(189_000)), share - 1000);
    assert_eq!(lowered, usage);
    assert_eq!(after.matches(&usage.to_string()).count(), before.matches(&usage.to_string()).count() - 1);
    assert!(shrink(&after, &Options::default()).0 == after);
}

#[test]
fn of_codexs_usage_only_the_total_that_it_decides_by_is_lowered() {
    let counts = json!({"input_tokens": 190_000, "total_tokens": 190_010});
    let info = json!({"total_token_usage": counts, "last_token_usage": counts});
    let mut lines = records(Format::Codex, &session(40, 200, false));
    lines.last_mut().unwrap()["payload"]["info"] = info.clone();
    for options in [emptying(), summarising(3000, 1000)] {
        let (after, report) = shrink(&join(Format::Codex, &lines), &options);
        let mut lowered = last_line(Format::Codex, &after)["payload"]["info"].take();
        let total = std::mem::replace(&mut lowered["last_token_usage"]["total_tokens"], json!(190_010));
        assert_eq!((total, &lowered), (json!((190_010 * report.new_tokens).div_ceil(report.old_tokens)), &info));
    }
}

#[test]
fn codexs_replacement_history_has_only_what_codex_does_not_say_again() {
    let message = |role: &str, texts: &[&str]| {
        let content = Vec::from_iter(texts.iter().map(|text| json!({"type": "input_text", "text": text})));
        json!({"type": "response_item", "payload": {"type": "message", "role": role, "content": content}})
    };
    let own = [
        message("developer", &["Answer in Dutch.", "<permissions instructions>\nRead only."]),
        message("user", &["# AGENTS.md instructions for /app\nUse tabs.", "<environment_context>\n/app"]),
    ];
    for has_new_turn in [false, true] {
        let mut lines = records(Format::Codex, &session(40, 200, false));
        lines.splice(2..2, own.clone());
        lines.extend(has_new_turn.then(|| json!({"type": "turn_context", "payload": {}})));
        lines.iter_mut().enumerate().for_each(|(index, line)| line["ordinal"] = json!(index));
        let sent = json!(loaded(Format::Codex, &shrink(&join(Format::Codex, &lines), &summarising(3000, 1000)).0));
        let is_sent =
            [SYSTEM, "in Dutch", "Read only", "Use tabs", "<environment"].map(|text| sent.to_string().contains(text));
        assert_eq!(is_sent, [true, has_new_turn, false, false, false]);
    }
}

#[test]
fn a_rollout_whose_older_messages_are_in_another_gets_no_summary() {
    let mut lines = records(Format::Codex, &session(40, 200, false));
    lines[0]["payload"]["history_base"] = json!({"thread_id": OLD_ID, "end_byte_offset": 5000});
    let mut options = summarising(3000, 1000);
    (options.protect_tokens, options.min_recovered) = (7000, 1);
    let report = shrink(&join(Format::Codex, &lines), &options).1;
    assert!(report.emptied > 0 && report.first_kept_entry.is_none() && report.warnings[0].contains("forked"));
}

/// A session that quotes its own id, begun in `folder`.
fn stored(home: &Home, format: Format, folder: &Path) -> (String, String) {
    let mut steps = session(8, 10_000, false);
    steps.push(Step::User(OLD_ID.to_owned()));
    let mut lines = records(format, &steps);
    let name = match format {
        Format::ClaudeCode => {
            lines.iter_mut().for_each(|line| (line["sessionId"], line["cwd"]) = (json!(OLD_ID), json!(folder)));
            format!(".claude/projects/-app/{OLD_ID}.jsonl")
        }
        Format::Codex => {
            lines[0]["payload"] = json!({"id": OLD_ID, "session_id": OLD_ID, "cwd": folder});
            lines[4]["payload"]["thread_id"] = json!(OLD_ID);
            format!(".codex/sessions/2026/03/01/rollout-2026-03-01T09-30-00-{OLD_ID}.jsonl")
        }
        _ => {
            lines[0]["sessionId"] = json!(OLD_ID);
            lines.push(json!({"$set": {"sessionId": OLD_ID}}));
            home.write(".gemini/tmp/app/.project_root", folder.to_str().unwrap());
            ".gemini/tmp/app/chats/session-2026-03-01T09-30-0199aaaa.jsonl".to_owned()
        }
    };
    home.write(&name, join(format, &lines));
    (name, join(format, &lines))
}

#[test]
fn a_fork_is_private_has_a_new_id_throughout_and_its_command_resumes_it() {
    for (format, program, words, start) in [
        (Format::ClaudeCode, "claude", "--resume", ""),
        (Format::Codex, "codex", "resume", "rollout-2026-03-01T09-30-00-"),
        (Format::Gemini, "gemini", "--resume", "session-"),
    ] {
        let home = Home::new();
        let project = home.write("it's $(touch planted) `a` \"b\"; c/file", "").parent().unwrap().to_owned();
        let (name, before) = stored(&home, format, &project);
        let report = home.one(&["transcript", &name, "--fork"]);
        assert!(report["exit"] == 0 && report["emptied"] == 4 && report["warnings"] == json!([]), "{report}");
        let (path, id) = (Path::new(report["fork"].as_str().unwrap()), report["session_id"].as_str().unwrap());
        let (copy, file_name) = (home.read(path), path.file_name().unwrap().to_str().unwrap());
        assert!(home.read(&name) == before && path.parent() == home.root.join(&name).parent());
        let end = format!("{}.jsonl", if format == Format::Gemini { &id[..8] } else { id });
        assert!(file_name.starts_with(start) && file_name.ends_with(&end), "{file_name}");
        assert_eq!([OLD_ID, id].map(|id| copy.matches(id).count()), [1, before.matches(OLD_ID).count() - 1]);
        assert!(unpaired(&loaded(format, &copy)).is_empty() && path.metadata().unwrap().mode() & 0o077 == 0);

        home.install(program, "echo \"$PWD\" \"$@\"");
        let mut shell = home.program("/bin/sh");
        let ran =
            shell.args(["-c", report["resume"].as_str().unwrap()]).env("PATH", home.root.join("bin")).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&ran.stdout), format!("{} {words} {id}\n", project.display()));

        let ran = home.run(&["transcript", &name, "--fork"]);
        assert!(ran.out.contains("Resume it with:") && ran.out.contains(program), "{ran:?}");
        assert!(home.read(path) == copy && path.parent().unwrap().read_dir().unwrap().count() == 3);
    }
}

#[test]
fn a_fork_that_no_host_would_find_is_refused_or_warned_of() {
    let home = Home::new();
    home.write("chat.json", write(Format::OpenAi, &session(2, 5, false)));
    let ran = home.run(&["transcript", "chat.json", "--fork"]);
    assert!(ran.exit == 3 && ran.err.contains("--out") && home.root.read_dir().unwrap().count() == 1, "{ran:?}");

    let chat = json!({"sessionId": OLD_ID, "projectHash": "p", "messages": []});
    home.write("saved.json", format!("{chat:#}"));
    let report = home.one(&["transcript", "saved.json", "--fork"]);
    let (path, id) = (report["fork"].as_str().unwrap(), report["session_id"].as_str().unwrap());
    assert!(path.ends_with(".json") && home.read(path) == format!("{chat:#}").replace(OLD_ID, id));
    assert!(report["warnings"][0].as_str().unwrap().contains("chats") && report["archive"].is_null(), "{report}");
}
