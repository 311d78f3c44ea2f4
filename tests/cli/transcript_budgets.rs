//! Meeting the budget: a shorter tail, images, a huge recent result, old calls, and advice that works.

use memcondense::transcript::{Format, Options, Report, Trim};
use serde_json::{Value, json};

use crate::support::{Home, detail};
use crate::transcript_fixtures::*;
use crate::transcript_keeping::{call, recorded, says, user, work, written};

/// The words of the command line that a report advises.
fn advised(detail: &str) -> Vec<&str> {
    let flags = detail.split_once("run it with ").expect(detail).1.trim_end_matches('.');
    match flags.strip_prefix("--budget ") {
        Some(size) => vec!["--budget", size.trim_matches('"')],
        None => flags.split(' ').collect(),
    }
}

pub fn follow(detail: &str, options: &mut Options) {
    let mut words = advised(detail).into_iter();
    while let Some(flag) = words.next() {
        match flag {
            "--trim" => options.trim = Some(Trim::default()),
            "--budget" => options.budget = Some(words.next().unwrap().parse().unwrap()),
            "--keep-tokens" => options.keep_tokens = words.next().unwrap().parse().unwrap(),
            _ => panic!("{detail}"),
        }
    }
}

fn within(budget: &str) -> Options {
    options(|options| options.budget = Some(budget.parse().unwrap()))
}

/// The budget is met, and a second run changes nothing.
fn met(before: &str, options: &Options) -> (String, Report) {
    let (after, report) = shrink(before, options);
    assert!(!report.over_budget && !report.refused, "{report:?}");
    assert!(shrink(&after, options).0 == after);
    (after, report)
}

#[test]
fn the_default_tail_gives_way_to_a_small_budget() {
    for format in FORMATS {
        for (calls, budget) in [(90, "15000 tokens"), (20, "3000 tokens"), (90, "40KiB")] {
            let (after, _) = met(&write(format, &session(calls, 300, false)), &within(budget));
            let messages = loaded(format, &after);
            assert!(results(&messages).len() >= 2 && summary(&messages).contains("must flush"), "{format} {budget}");
        }
    }
}

#[test]
fn the_tail_makes_room_for_a_large_skill() {
    let skill = format!("{} Tag the canary first.", tokens(7000));
    let before = written(Format::Anthropic, &[vec![call("load_skill", json!({}), skill)], work(90, 300)].concat());
    assert!(met(&before, &within("30000 tokens")).0.contains("Tag the canary first."));
}

pub fn image(format: Format, number: usize) -> Value {
    let data = format!("image{number}x{}", "QUJD".repeat(5000));
    match format {
        Format::OpenAi => json!({"type": "image_url", "image_url": {"url": data}}),
        Format::Codex => json!({"type": "input_image", "image_url": data}),
        Format::PydanticAi => json!({"kind": "binary", "media_type": "image/png", "data": data}),
        _ => json!({"type": "image", "source": {"type": "base64", "data": data}}),
    }
}

fn images_in(text: &str) -> Vec<usize> {
    (0..20).filter(|number| text.contains(&format!("image{number}x"))).collect()
}

#[test]
fn old_images_go_only_when_over_the_budget() {
    // Gemini's images stand beside a result, not in it.
    for format in FORMATS.into_iter().filter(|format| *format != Format::Gemini) {
        let shots = (0..10).map(|number| call("screenshot", json!({}), json!([image(format, number)])));
        let before = written(format, &Vec::from_iter(shots.chain([says("Done.")])));
        assert!(shrink(&before, &within("1MiB")).0 == before);
        let (after, report) = met(&before, &within("100KiB"));
        assert_eq!((images_in(&after), report.images_removed, report.first_kept_entry), (vec![7, 8, 9], 7, None));
        assert_eq!(after.contains(r#""input_text","text":"[Old image"#), format == Format::Codex);
        assert_eq!(images_in(&met(&before, &within("40KiB")).0), [9], "{format}");
    }
}

#[test]
fn the_users_image_goes_after_the_tools_and_the_hosts_copy_goes_too() {
    let format = Format::ClaudeCode;
    let shot = call("screenshot", json!({}), json!([{"type": "text", "text": tokens(99)}, image(format, 1)]));
    let mut log = recorded(format, &[shot, says("Done.")]);
    log[0]["message"]["content"] = json!([{"type": "text", "text": GOAL}, image(format, 0)]);
    log[3]["toolUseResult"] = json!({"type": "image", "file": {"base64": image(format, 1)["source"]["data"]}});
    for (budget, left) in [("30KiB", vec![0]), ("10KiB", vec![])] {
        let mut options = within(budget);
        (options.protect_tokens, options.min_recovered) = (0, 0);
        assert_eq!(images_in(&met(&join(format, &log), &options).0), left);
    }
}

#[test]
fn a_huge_recent_result_is_cut_only_with_trim_and_only_as_a_last_resort() {
    let mut options = within("20000 tokens");
    options.trim = Some(Trim::default());
    for format in FORMATS {
        let before = written(format, &[work(3, 100), work(1, 50_000)].concat());
        assert!(shrink(&before, &within("20000 tokens")).1.over_budget);
        let (_, report) = met(&before, &options);
        assert_eq!((report.trimmed, report.first_kept_entry), (1, None));
        let (_, report) = met(&written(format, &[work(60, 300), work(1, 5000)].concat()), &options);
        assert!(report.trimmed == 0 && report.first_kept_entry.is_some());
        let answer = written(format, &[call("ask_user", json!({}), tokens(30_000))]);
        assert!(shrink(&answer, &options).0 == answer);
    }
}

#[test]
fn old_calls_are_cut_and_stay_valid() {
    let content = format!("é\"\\\n😀{}", tokens(3000));
    let arguments = json!({"file_path": "src/a.py", "edits": [{"content": content, "count": 2}]});
    let cut = format!("é\"\\\n😀{:.4091}\n\n[... sent whole; pruned later ...]\n\n{}", tokens(900), &tokens(205)[1..]);
    let mut expected = vec![json!({"file_path": "src/a.py", "edits": [{"content": cut, "count": 2}]}); 3];
    expected.extend([arguments.clone(), arguments.clone()]);
    let options = options(|options| (options.trim_calls, options.protect_tokens) = (Some(Trim::default()), 5000));
    for format in FORMATS {
        let before = written(format, &vec![call("Write", arguments.clone(), "ok"); 5]);
        assert!(shrink(&before, &emptying()).0 == before);
        let (after, report) = met(&before, &options);
        let messages = loaded(format, &after);
        let found = objects(&messages).into_iter().filter_map(|object| match object["arguments"].as_str() {
            Some(text) => serde_json::from_str(text).ok(),
            None => object.get("input").or(object.get("args")).cloned(),
        });
        assert!(report.calls_trimmed == 3 && Vec::from_iter(found) == expected, "{format}");
    }
}

#[test]
fn a_call_that_has_not_run_keeps_its_arguments() {
    let mut messages = recorded(Format::OpenAi, &[call("Write", json!({"content": tokens(3000)}), "ok")]);
    messages.pop();
    let options = options(|options| (options.trim_calls, options.protect_tokens) = (Some(Trim::default()), 0));
    assert_eq!(shrink(&join(Format::OpenAi, &messages), &options).1.calls_trimmed, 0);
}

#[test]
fn printed_advice_meets_the_budget_from_the_original_and_from_the_result() {
    let home = Home::new();
    for (events, keep, expected) in [
        (work(40, 200), "6000", "--keep-tokens"),
        (work(1, 9000), "20000", "--trim"),
        ([work(20, 200), vec![user(&tokens(9000))]].concat(), "20000", "--budget"),
    ] {
        home.write("in.json", written(Format::ClaudeCode, &events));
        let given = [["--budget", "3000 tokens"], ["--keep-tokens", keep]];
        let report = home.one(&[&["transcript", "in.json", "--out", "once.json"], given.as_flattened()].concat());
        let detail = detail(&report);
        let advice = advised(detail);
        assert!(report["exit"] == 3 && advice[0] == expected, "{report}");
        let others = given.iter().filter(|[flag, _]| !advice.contains(flag)).flatten();
        for file in ["in.json", "once.json"] {
            let line = ["transcript", file, "--out", "twice.json"].into_iter().chain(others.clone().copied());
            let report = home.one(&Vec::from_iter(line.chain(advice.iter().copied())));
            assert!(report["exit"] == 0 && report["over_budget"] == false, "{file}: {report}");
        }
    }
}

#[test]
fn an_advised_budget_is_near_the_least_that_can_be_met() {
    let before = write(Format::OpenAi, &session(40, 200, false));
    let mut options = options(|options| options.budget = "20 tokens".parse().ok());
    let detail = shrink(&before, &options).1.detail.unwrap();
    assert!(detail.contains("what must stay word for word fills it"), "{detail}");
    follow(&detail, &mut options);
    assert!(!shrink(&before, &options).1.over_budget, "{detail}");
    options.budget.iter_mut().for_each(|budget| budget.amount = budget.amount * 2 / 3);
    assert!(shrink(&before, &options).1.over_budget, "{detail}");
}

#[test]
fn a_budget_is_advised_though_the_result_no_longer_shows_its_format() {
    let home = Home::new();
    let result = json!({"functionResponse": {"id": "c", "name": "glob", "response": {"output": "a file ".repeat(40)}}});
    let records = [
        json!({"sessionId": "s"}),
        json!({"id": "g", "type": "gemini", "content": "Looking."}),
        json!({"id": "r", "type": "user", "content": [result]}),
        json!({"id": "g", "type": "unknown", "toolCalls": [{"id": "c", "name": "glob", "args": {}}]}),
    ];
    home.write("chat.jsonl", records.map(|record| format!("{record}\n")).concat());
    let flags = "--protect-tokens 0 --min-recovered 0 --budget 50 --out out.jsonl".split(' ');
    let report = home.one(&Vec::from_iter(["transcript", "chat.jsonl"].into_iter().chain(flags)));
    assert_eq!(advised(detail(&report))[0], "--budget");
    assert!(!home.read("out.jsonl").contains("gemini"));
}
