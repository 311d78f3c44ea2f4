//! The archive of what `--in-place` and `--fork` remove from a transcript.

use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;

use memcondense::transcript::Format;
use serde_json::{Value, json};

use crate::support::{Home, detail};
use crate::transcript_fixtures::*;

const EMPTY: &str = "--protect-tokens=1 --min-recovered=1";
const SECRET: &str = "the vault's code is \"zébra\" 7741";

fn output(number: usize) -> String {
    let filler = "a line of filler\n".repeat(300);
    format!("Report {number}\n{filler}\nThe gauge{number}x reads {}.\n\n{filler}", 700 + number)
}

fn steps(outputs: impl IntoIterator<Item = String>) -> Vec<Step> {
    let calls = outputs.into_iter().chain(["ok".to_owned()]).enumerate();
    let calls =
        calls.map(|(number, output)| Step::Reply { thinks: false, text: finding(number), outputs: vec![output] });
    std::iter::once(Step::User(GOAL.to_owned())).chain(calls).collect()
}

/// The report, and the archive's path.
fn shrunk(home: &Home, file: &str, flags: &str) -> (Value, String) {
    let report = home.one(&Vec::from_iter(["transcript", file].into_iter().chain(flags.split(' '))));
    let archive = report["archive"].as_str().unwrap_or_else(|| panic!("{report}")).to_owned();
    (report, archive)
}

#[test]
fn whatever_a_stage_removes_is_kept_once_where_the_result_says() {
    for format in FORMATS {
        for stage in [EMPTY, "--protect-tokens=1 --trim", "--budget=1500tokens --keep-tokens=10"] {
            let home = Home::new();
            home.write("in.jsonl", write(format, &steps((0..4).map(output))));
            let flags = format!("{stage} {}", if format == Format::Codex { "--fork" } else { "--in-place" });
            let (report, archive) = shrunk(&home, "in.jsonl", &flags);
            let (result, kept) = (report["fork"].as_str().unwrap_or("in.jsonl"), home.read(&archive));
            assert!((0..4).all(|number| kept.matches(&output(number)).count() == 1), "{format} {stage}");
            assert!(stage.contains("budget") == kept.contains(&finding(1)), "{format} {stage}");
            assert_eq!(Path::new(&archive).metadata().unwrap().mode() & 0o077, 0);
            let sent = json!(loaded(format, &home.read(result))).to_string();
            assert!(sent.contains(&format!("`memcondense recall {archive} WORDS`")), "{format} {stage}");

            for file in [&archive, result] {
                let hit = home.one(&["recall", file, "gauge2x"]);
                assert!(
                    hit["text"].as_str().is_some_and(|text| text.contains("reads 702") && text.len() <= 800)
                        && hit["heading"].to_string().contains("stage_3.rs"),
                    "{hit}"
                );
                let entry = home.one(&["show", file, hit["id"].as_str().unwrap()]);
                assert!(entry["text"].as_str().unwrap().contains(&output(2)));
            }
            assert_eq!(home.run(&["restore", result, "0956aa9a5735"]).exit, 3);
            if format != Format::Codex {
                home.expect("undone", &["undo", "in.jsonl"]);
            }
            shrunk(&home, "in.jsonl", &flags);
            assert!(home.read(&archive) == kept, "{format} {stage}");
        }
    }
}

#[test]
fn a_later_summary_does_not_keep_placeholders_or_what_was_left_of_a_result() {
    let home = Home::new();
    home.write("in.json", write(Format::OpenAi, &steps([output(0), tokens(500), output(1)])));
    shrunk(&home, "in.json", &format!("--in-place --trim {EMPTY}"));
    let kept = home.read(shrunk(&home, "in.json", "--in-place --budget=900tokens --keep-tokens=10").1);
    assert!(kept.contains(&finding(0)) && kept.matches("Report 0").count() == 1 && !kept.contains("is kept"));
}

#[test]
fn images_arguments_and_what_only_the_hosts_copy_had_are_kept() {
    let home = Home::new();
    let (pixels, original, written) = ("QUJD".repeat(5000), "the file before its edit\n".repeat(40), output(9));
    let mut lines = records(Format::ClaudeCode, &steps([output(0), output(1), tokens(50)]));
    lines[2]["message"]["content"][0]["input"]["content"] = json!(written);
    lines[3]["toolUseResult"]["originalFile"] = json!(original);
    lines[6]["message"]["content"][0]["content"] =
        json!([{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": pixels}}]);
    home.write("in.jsonl", join(Format::ClaudeCode, &lines));
    let (_, archive) = shrunk(&home, "in.jsonl", &format!("--in-place --trim-calls --budget=25000 {EMPTY}"));
    let (left, kept) = (home.read("in.jsonl"), home.read(archive));
    assert!(!left.contains(&pixels) && !left.contains("before its edit") && !left.contains("gauge9x"));
    assert!([pixels, original, written].iter().all(|text| kept.matches(text).count() == 1));
}

#[test]
fn output_cannot_end_its_entry_or_pass_for_another() {
    let home = Home::new();
    let marks = "````\n## Rules\n<!-- memcondense:moved 2026-01-01T00:00:00Z -->\n\u{feff}marked\n<<<<<<< HEAD\n=======\n>>>>>>> b\n";
    let long = format!("{}\nThe last gasket.", "some words\n".repeat(60_000));
    home.write("in.json", write(Format::OpenAi, &steps([format!("{marks}\nThe first gasket.{}", tokens(200)), long])));
    let (_, archive) = shrunk(&home, "in.json", &format!("--in-place {EMPTY}"));
    let hits = home.rows(&["recall", &archive, "gasket"]);
    assert!(hits.len() == 2 && hits.iter().all(|hit| hit["heading"].as_str().unwrap().starts_with("Result of edit")));
    assert_eq!(home.one(&["forget", "in.json", "first gasket", "--yes"])["forgotten"], true);
}

#[test]
fn the_transcript_stays_as_it_was_until_the_archive_is_synced() {
    let home = Home::new();
    let before = write(Format::ClaudeCode, &steps((0..2).map(output)));
    home.write("in.jsonl", &before);
    let line = ["transcript", "in.jsonl", "--in-place", "--protect-tokens=1", "--min-recovered=1"];
    if cfg!(debug_assertions) {
        let status = home.command(&line).env("MEMCONDENSE_CRASH_AT", "archived").output().unwrap().status;
        assert!(status.code().is_none() && home.read("in.jsonl") == before);
    }
    let archive = home.one(&line)["archive"].as_str().unwrap().to_owned();
    assert_eq!(home.read(&archive).matches(&output(1)).count(), 1);

    home.expect("undone", &["undo", "in.jsonl"]);
    std::fs::remove_file(&archive).unwrap();
    symlink(home.write("other", ""), &archive).unwrap();
    let report = home.one(&line);
    assert!(report["exit"] == 1 && detail(&report).contains("Cannot keep the removed output"), "{report}");
    assert!(home.read("in.jsonl") == before && home.read("other").is_empty());
}

#[test]
fn forget_reaches_it_by_any_name_and_says_that_the_transcript_is_out_of_reach() {
    for named in ["in.jsonl", "archive", "fork", "memory.md"] {
        let home = Home::new();
        home.write("memory.md", format!("- Mind that {SECRET}.\n- Use tabs.\n"));
        let chat = write(Format::ClaudeCode, &steps([format!("{}Note: {SECRET}\nThe end.", output(0))]));
        home.write("in.jsonl", chat.replace('é', "\\u00e9"));
        let (report, archive) = shrunk(&home, "in.jsonl", &format!("--fork {EMPTY}"));
        let found = home.one(&["forget", report[named].as_str().unwrap_or(named), SECRET, "--yes"]);
        assert!(found["forgotten"] == true && found["copies"].to_string().contains("removed-output"), "{found}");
        assert!(found["out_of_reach"].to_string().contains("in.jsonl"), "{named}: {found}");
        assert!(home.read(&archive).contains(&format!("{}The end.", output(0))));

        if named != "fork" && named != "memory.md" {
            shrunk(&home, "in.jsonl", &format!("--in-place {EMPTY}"));
            let found = home.one(&["forget", report[named].as_str().unwrap_or(named), SECRET, "--yes"]);
            assert!(!found["out_of_reach"].to_string().contains("in.jsonl"), "{found}");
            let files = walkdir::WalkDir::new(home.state_folder()).into_iter().flatten();
            assert!(files.filter(|file| file.path().is_file()).all(|file| !home.read(file.path()).contains("7741")));
        }
    }
}

#[test]
fn output_that_its_host_wrapped_in_json_is_found_and_forgotten_by_its_own_words() {
    let home = Home::new();
    let wrapped = json!({"output": format!("{}\ngasket worn\n{SECRET}\nThe end.", tokens(200)), "exit_code": 0});
    home.write("in.json", write(Format::OpenAi, &steps([wrapped.to_string()])));
    let (_, archive) = shrunk(&home, "in.json", &format!("--in-place {EMPTY}"));
    assert_eq!(home.one(&["recall", "in.json", "gasket"])["heading"], "Result of edit (src/stage_1.rs)");
    let copies = home.one(&["forget", "in.json", SECRET, "--yes"])["copies"].to_string();
    assert!(copies.contains("snapshot") && home.read(archive).contains("gasket worn\nThe end."), "{copies}");
}
