//! `memcondense transcript`: its streams, files, engines and exit statuses.

use std::fs::File;
use std::os::unix::fs::{MetadataExt, symlink};

use memcondense::transcript::{Format, Options};
use serde_json::{Value, json};

use crate::support::{Home, Ran, detail};
use crate::transcript_fixtures::*;

const SUMMARISE: [&str; 8] =
    ["transcript", "in.json", "--budget", "3000 tokens", "--keep-tokens", "1000", "--engine", "mock"];

fn prunable(format: Format) -> String {
    write(format, &session(8, 10_000, false))
}

/// A home with a long chat in `in.json`, and a model that notes each call in `calls` and then runs `script`.
fn with_model(script: &str, fallback: &str) -> Home {
    let home = Home::new();
    let command = json!(["sh", "-c", format!("cat >> {0}/prompts; echo >> {0}/calls; {script}", home.root.display())]);
    home.configure(&format!("[engines.mock]\nkind = \"command\"\ncommand = {command}\nfallback = \"{fallback}\"\n"));
    home.write("in.json", write(Format::OpenAi, &session(40, 200, false)));
    home
}

fn summarise(home: &Home, flags: &[&str]) -> Value {
    home.one(&[&SUMMARISE, flags].concat())
}

#[test]
fn standard_input_goes_to_standard_output_and_the_report_to_standard_error() {
    let home = Home::new();
    for format in FORMATS {
        let input = File::open(home.write("in", prunable(format))).unwrap();
        let ran = Ran::from(home.command(&["transcript", "-", "--json"]).stdin(input).output().unwrap());
        let report: Value = serde_json::from_str(&ran.err).unwrap();
        assert!(ran.exit == 0 && ran.out == shrink(&prunable(format), &Options::default()).0);
        assert_eq!(
            [&report["format"], &report["emptied"], &report["first_kept_entry"]],
            [&json!(format.to_string()), &json!(4), &Value::Null]
        );
    }
    assert!(!home.state_folder().exists());
}

#[test]
fn with_nothing_to_do_a_private_copy_is_written_byte_for_byte() {
    let home = Home::new();
    for text in ["\u{feff}[ {\"role\" : \"user\", \"content\":\"\\u0068i\"} ]\r\n\r\n", "[]"] {
        home.write("in.json", text);
        let ran = home.run(&["transcript", "in.json", "--out", "out.json"]);
        assert!(ran.exit == 0 && ran.out.contains("Nothing to do.") && home.read("out.json") == text, "{ran:?}");
    }
    assert_eq!(home.root.join("out.json").metadata().unwrap().mode() & 0o077, 0);
}

#[test]
fn the_trim_flags_set_the_cut() {
    let home = Home::new();
    home.write("in.json", write(Format::OpenAi, &session(2, 30, false)));
    let flags = "transcript in.json --protect-tokens 1 --trim-over 100 --trim-head 5 --trim-tail 2";
    let flags = Vec::from_iter(flags.split(' '));
    assert!(home.run(&flags).err.contains("do nothing without --trim"));
    let ran = home.run(&[&flags[..], &["--trim"]].concat());
    assert_eq!(results(&parse(Format::OpenAi, &ran.out)), [format!(" word{MARKER}rd"), tokens(30)]);
}

#[test]
fn a_budget_that_cannot_be_met_is_exit_3_with_the_smallest_result() {
    let home = Home::new();
    home.write("in.json", write(Format::OpenAi, &session(40, 200, false)));
    let report =
        home.one(&["transcript", "in.json", "--out", "out.json", "--budget", "900 tokens", "--keep-tokens", "2000"]);
    assert!(report["exit"] == 3 && report["over_budget"] == true && detail(&report).contains("--keep-tokens"));
    assert!(summary(&parse(Format::OpenAi, &home.read("out.json"))).starts_with(GOAL));
}

#[test]
fn utf16_is_an_error_of_encoding_even_without_its_mark() {
    use memcondense::transcript::{Error, Options, shrink};

    for input in [b"[\0]\0".as_slice(), b"\0[\0]", b"\xff\xfe[\0]\0"] {
        assert!(matches!(shrink(input, &Options::default()), Err(Error::Encoding(_))), "{input:?}");
    }
}

#[test]
fn what_is_not_a_transcript_is_named_and_nothing_is_written() {
    let home = Home::new();
    let chat = write(Format::OpenAi, &session(2, 5, false));
    for (content, cause) in [
        (b"".as_slice(), "it is empty"),
        (b"# Notes\n", "not a transcript in a known format"),
        (b"[1, 2]", "not a transcript in a known format"),
        (b"\xff\xfe[\0]\0", "it is UTF-16 text"),
        (b"[\0]\0", "probably UTF-16"),
        (&chat.as_bytes()[..200], "not valid JSON (EOF while parsing"),
        (b"[\n{\"role\":\"user\",\"content\":\"cut off\"}\n", "not valid JSON"),
    ] {
        home.write("in.json", content);
        let ran = home.run(&["transcript", "in.json", "--out", "out.json"]);
        assert!(ran.exit == 1 && ran.err.contains(cause), "{ran:?}");
    }
    home.write("in.json", chat);
    File::create(home.root.join("huge")).unwrap().set_len(3 << 30).unwrap();
    for (arguments, cause) in [
        (["in.json", "--format=codex"], "in the openai format, not codex"),
        (["missing", "--in-place"], "does not exist"),
        ([".", "--json"], "a folder"),
        (["huge", "--json"], "limit of 2 GiB"),
        (["in.json", "--out=no/such/folder"], "cannot write"),
    ] {
        let ran = home.run(&[&["transcript"], &arguments[..]].concat());
        assert!(ran.exit == 1 && ran.err.contains(cause), "{ran:?}");
    }
    assert!(!home.root.join("out.json").exists());
}

#[test]
fn flags_that_cannot_work_are_usage_errors() {
    let home = Home::new();
    let before = prunable(Format::OpenAi);
    symlink(home.write("in.json", &before), home.root.join("link")).unwrap();
    for arguments in [
        ["-", "--in-place"],
        ["-", "--fork"],
        ["in.json", "--out=link"],
        ["in.json", "--budget=9 lines"],
        ["in.json", "--format=unknown"],
        ["in.json", "--engine=unknown"],
    ] {
        assert_eq!(home.run(&[&["transcript"], &arguments[..]].concat()).exit, 2, "{arguments:?}");
    }
    assert!(home.read("in.json") == before);
}

#[test]
fn in_place_keeps_the_file_and_its_link_and_undo_keeps_later_lines() {
    let home = Home::new();
    let before = prunable(Format::ClaudeCode);
    let path = home.write("session.jsonl", &before);
    symlink(&path, home.root.join("link")).unwrap();
    let inode = path.metadata().unwrap().ino();
    let report = home.one(&["transcript", "link", "--in-place"]);
    assert!(report["exit"] == 0 && report["emptied"] == 4 && home.root.join("link").is_symlink());
    let kept =
        format!("It is kept; search it with `memcondense recall {} WORDS`.", report["archive"].as_str().unwrap());
    let plain = shrink(&before, &Options::default()).0;
    assert!(home.read("session.jsonl") == plain.replace("Run the tool again if you need it.", &kept));
    assert!(cfg!(not(target_os = "linux")) || path.metadata().unwrap().ino() == inode);
    assert_eq!(home.one(&["transcript", "link", "--in-place"])["emptied"], 0);
    assert!(detail(&home.one(&["log"])).contains("transcript"));

    let later = "{\"type\":\"summary\"}\n";
    home.append("session.jsonl", later);
    home.expect("undone", &["undo", "session.jsonl"]);
    assert!(home.read("session.jsonl") == before + later);
}

#[test]
fn in_place_and_undo_are_not_bound_by_the_limit_on_memory_files() {
    let home = Home::new();
    home.configure("max_file_size = \"64KiB\"\n");
    let before = prunable(Format::Anthropic);
    home.write("in.json", &before);
    assert_eq!(home.one(&["transcript", "in.json", "--in-place"])["emptied"], 4);
    home.expect("undone", &["undo", "in.json"]);
    assert!(home.read("in.json") == before);
}

#[test]
fn in_place_refuses_an_open_file_and_a_codex_rollout() {
    let home = Home::new();
    let _held = File::options().append(true).open(home.write("session.jsonl", prunable(Format::ClaudeCode))).unwrap();
    home.write("rollout.jsonl", prunable(Format::Codex));
    for (name, format, cause) in
        [("session.jsonl", Format::ClaudeCode, "open"), ("rollout.jsonl", Format::Codex, "byte offsets")]
    {
        let report = home.one(&["transcript", name, "--in-place"]);
        assert!(report["exit"] == 3 && report["emptied"] == 0 && detail(&report).contains(cause), "{report}");
        assert!(home.read(name) == prunable(format));
    }
}

#[test]
fn in_place_keeps_what_was_written_while_the_model_worked() {
    let home = with_model(&format!("echo >> \"$HOME/in.json\"; echo '- {}'", finding(3)), "none");
    let before = home.read("in.json");
    let report = summarise(&home, &["--in-place"]);
    assert!(report["exit"] == 3 && detail(&report).contains("written to meanwhile"), "{report}");
    assert!(home.read("in.json") == before + "\n");
}

#[test]
fn a_model_writes_the_findings_and_never_sees_tool_output() {
    let reworded = "The indexer must flush `batch_3` first, as it holds 121 rows.";
    let home = with_model(&format!("echo '- {reworded}'"), "none");
    let report = summarise(&home, &["--out", "out.json"]);
    assert!(report["exit"] == 0 && report["engine"] == "mock", "{report}");
    assert!(summary(&parse(Format::OpenAi, &home.read("out.json"))).contains(reworded));
    assert!(home.read("prompts").contains(&finding(3)) && !home.read("prompts").contains(&tokens(5)));
}

#[test]
fn a_refusal_or_an_error_never_becomes_the_summary_and_is_not_paid_for_again() {
    for (script, exit) in [("echo 'I cannot help with that.'", 3), ("echo '- Error 529: overloaded'", 3), ("exit 9", 1)]
    {
        let home = with_model(script, "none");
        let before = home.read("in.json");
        let report = summarise(&home, &["--in-place", "--protect-tokens", "7000", "--min-recovered", "1"]);
        assert!(report["exit"] == exit && report["emptied"] == 0 && home.read("in.json") == before, "{report}");
        let calls = home.read("calls");
        let report = summarise(&home, &["--out", "out.json"]);
        assert!(report["exit"] == 3 && detail(&report).contains("not asked again until"), "{report}");
        assert!(home.read("out.json") == before && home.read("calls") == calls);
    }
}

#[test]
fn the_built_in_engine_steps_in_and_says_so() {
    let home = with_model("exit 9", "builtin");
    for _ in 0..2 {
        let report = summarise(&home, &["--out", "out.json"]);
        assert!(report["exit"] == 0 && report["engine"] == "builtin", "{report}");
        assert!(report["warnings"][0].as_str().unwrap().contains("stepped in"));
        assert!(home.read("out.json").contains("must flush"));
    }
}

/// How many more bytes of memory the second transcript takes than the first. The peak is read while the program waits
/// for its output to be taken, when all its work is done.
#[cfg(target_os = "linux")]
fn growth_in_memory(transcripts: [&str; 2]) -> usize {
    use std::io::Read;

    let home = Home::new();
    let [small, large] = transcripts.map(|transcript| {
        home.write("session.jsonl", transcript);
        let mut command = home.command(&["transcript", "session.jsonl"]);
        let mut child =
            command.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::null()).spawn().unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        assert!(child.wait_with_output().unwrap().status.success());
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
        peak.unwrap().parse::<usize>().unwrap() * 1024
    });
    large - small
}

#[cfg(target_os = "linux")]
#[test]
fn memory_stays_under_twice_the_input() {
    let [small, large] = [200, 1800].map(|calls| write(Format::ClaudeCode, &session(calls, 500, false)));
    let growth = growth_in_memory([&small, &large]);
    assert!(growth < 2 * (large.len() - small.len()), "{growth} for {} bytes more", large.len() - small.len());
}

const TINY: &str = "{\"role\":\"user\",\"content\":\"a\"}\n";

#[cfg(target_os = "linux")]
#[test]
fn a_tiny_message_takes_no_more_memory_than_is_documented() {
    let each = growth_in_memory([&TINY.repeat(20_000), &TINY.repeat(120_000)]) / 100_000;
    assert!(each < TINY.len() + 200, "{each} bytes each");
}

#[test]
fn more_than_a_million_messages_are_refused() {
    let home = Home::new();
    home.write("in.jsonl", TINY.repeat(1_000_001));
    let ran = home.run(&["transcript", "in.jsonl"]);
    assert!(ran.exit == 1 && ran.out.is_empty() && ran.err.contains("limit of 1,000,000"), "{ran:?}");
}
