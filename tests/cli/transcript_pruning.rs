//! Stages 1 and 2, and reading, through the library call.

use memcondense::transcript::{self, Format, Options, Trim};
use serde_json::{Value, json};

use crate::transcript_fixtures::*;

fn trimming() -> Options {
    options(|options| (options.trim, options.protect_tokens) = (Some(Trim::default()), 0))
}

/// One call and its result, with `body` as written.
fn exchange(body: &str) -> String {
    format!(
        r#"[{{"role":"assistant","tool_calls":[{{"id":"call_1"}}]}},
            {{"role":"tool","tool_call_id":"call_1","content":{body}}}]"#
    )
}

#[test]
fn each_format_is_detected_and_keeps_the_newest_forty_thousand_tokens() {
    for format in FORMATS {
        let (after, report) = shrink(&write(format, &session(8, 10_000, false)), &Options::default());
        assert_eq!((report.format, report.emptied), (format, 4));
        let messages = loaded(format, &after);
        let kept = Vec::from_iter(results(&messages).iter().map(|result| result.len() == 50_000));
        assert_eq!(kept, [false, false, false, false, true, true, true, true]);
        assert!(results(&messages)[0].contains("Run the tool again"));
    }
}

#[test]
fn a_gain_under_the_minimum_net_of_placeholders_changes_nothing() {
    let before = write(Format::OpenAi, &session(6, 10_005, false));
    let (after, report) = shrink(&before, &Options::default());
    assert_eq!(after, before);
    assert!(report.detail.unwrap().contains("--min-recovered"));
}

#[test]
fn only_the_result_is_spliced() {
    let body = format!("\"{}\"", tokens(50));
    let wrap = |body: &str| {
        format!("\u{feff}{{ \"n\": 1.10e+2,\r\n \"messages\":\t{},\"x\":\"\\u00e9\\/\" }}\r\n", exchange(body))
    };
    let (after, _) = shrink(&wrap(&body), &options(|options| (options.protect_tokens, options.min_recovered) = (0, 1)));
    assert_eq!(after, wrap("\"[Old tool result removed to save space. Run the tool again if you need it.]\""));
}

#[test]
fn a_log_keeps_its_mark_line_ends_and_bad_lines() {
    for format in [Format::ClaudeCode, Format::Codex] {
        let clean = write(format, &session(4, 200, false));
        let messy = |text: &str| {
            [b"\xEF\xBB\xBF{\"cut off\r\n\r\n", text.replace('\n', "\r\n").as_bytes(), b"\xff\x00 junk"].concat()
        };
        let input = messy(&clean);
        let shrunk = transcript::shrink(&input, &emptying()).unwrap();
        assert_eq!(shrunk.to_vec(), messy(&shrink(&clean, &emptying()).0));
        assert_eq!(shrunk.report().emptied, 3);
        assert_eq!(shrunk.report().warnings, ["line 1 and 1 more are not valid JSON, and were kept as they are"]);
    }
}

#[test]
fn a_trim_never_parts_a_surrogate_pair_and_keeps_a_lone_half() {
    let (head, tail) =
        (format!(r"\udc00{}\ud83d\ude00", "a".repeat(4094)), format!(r"\ud83d\ude00{}", "z".repeat(1023)));
    let (after, _) = shrink(&exchange(&format!("\"{head}{}{tail}\"", "m".repeat(5000))), &trimming());
    assert_eq!(after, exchange(&format!("\"{head}{}{tail}\"", MARKER.escape_default())));
}

#[test]
fn a_trim_counts_code_points_and_spares_the_result_stage_two() {
    let body = |count| json!("😀".repeat(count)).to_string();
    let mut trim_only = trimming();
    trim_only.min_recovered = usize::MAX;
    assert_eq!(shrink(&exchange(&body(8192)), &trim_only).1.trimmed, 0);
    trim_only.min_recovered = 1;
    let (after, report) = shrink(&exchange(&body(8193)), &trim_only);
    assert_eq!((report.trimmed, report.emptied), (1, 0));
    assert_eq!(
        results(&parse(Format::OpenAi, &after)),
        [format!("{}{MARKER}{}", "😀".repeat(4096), "😀".repeat(1024))]
    );
}

#[test]
fn a_trim_cuts_across_text_blocks_and_leaves_the_others() {
    let text = |text: String| json!({"type": "text", "text": text});
    let image = json!({"type": "image", "source": {"data": "A".repeat(9000)}});
    let body = json!([text("a".repeat(5000)), image, text("b".repeat(5000)), text("c".repeat(2000))]);
    let (after, _) = shrink(&exchange(&body.to_string()), &trimming());
    let expected = json!([text("a".repeat(4096) + MARKER), image, text("c".repeat(1024))]);
    assert_eq!(parse(Format::OpenAi, &after)[1]["content"], expected);
}

#[test]
fn trim_settings_that_could_lengthen_a_result_turn_the_stage_off() {
    let mut options = trimming();
    options.trim.as_mut().unwrap().over = 5158;
    let (_, report) = shrink(&exchange(&json!(tokens(3000)).to_string()), &options);
    assert_eq!(report.trimmed, 0);
    assert!(report.warnings[0].contains("5,159 characters"));
}

#[test]
fn text_blocks_are_emptied_but_structured_and_short_results_are_not() {
    let everything = options(|options| (options.protect_tokens, options.min_recovered) = (0, 0));
    let block = json!({"type": "text", "text": tokens(99), "cache_control": {"type": "ephemeral"}});
    let (after, _) = shrink(&exchange(&json!([{"type": "text", "text": "first"}, block]).to_string()), &everything);
    let body = &parse(Format::OpenAi, &after)[1]["content"];
    assert!(body[1].is_null() && body[0]["text"].as_str().unwrap().len() < 99 && body[0]["cache_control"].is_object());
    for body in [
        json!([block, {"type": "image"}]),
        json!({"rows": tokens(99)}),
        json!("ok"),
        json!("1 2 3 4 5 6 7 8 9 1 2 3"),
        json!([]),
        Value::Null,
    ] {
        let before = exchange(&body.to_string());
        assert_eq!(shrink(&before, &everything).0, before);
    }
}

#[test]
fn claude_codes_copy_shrinks_and_keeps_its_shape() {
    let mut before = records(Format::ClaudeCode, &session(2, 200, false));
    let (path, line) = ("deep/".repeat(30), tokens(9));
    before[3]["toolUseResult"] = json!({"type": "text", "file": {"filePath": path, "content": tokens(200),
        "numLines": 1}, "patch": [{"lines": [line, line]}]});
    let after = parse(Format::ClaudeCode, &shrink(&join(Format::ClaudeCode, &before), &emptying()).0);
    let placeholder = &after[3]["message"]["content"][0]["content"];
    let expected = json!({"type": "text", "file": {"filePath": path, "content": placeholder, "numLines": 1},
        "patch": [{"lines": ["", ""]}]});
    assert_eq!(after[3]["toolUseResult"], expected);
    assert_eq!(after[4..], before[4..]);
}

#[test]
fn what_the_host_has_compacted_is_not_counted_and_cannot_pay_for_a_live_edit() {
    let mut before = records(Format::ClaudeCode, &session(4, 1000, false));
    let boundary = json!({"type": "system", "subtype": "compact_boundary", "uuid": "b", "parentUuid": null});
    before[7]["parentUuid"] = json!("b");
    before.insert(7, boundary);
    let options = options(|options| (options.protect_tokens, options.min_recovered) = (1, 1500));
    let (after, report) = shrink(&join(Format::ClaudeCode, &before), &options);
    assert!((2000..2200).contains(&report.old_tokens) && report.new_tokens == report.old_tokens);
    assert_eq!((report.emptied, &parse(Format::ClaudeCode, &after)[7..]), (2, &before[7..]));
}

#[test]
fn parallel_branches_count_but_abandoned_ones_and_subagents_do_not() {
    let tokens_of = |records: &[Value]| shrink(&join(Format::ClaudeCode, records), &Options::default()).1.old_tokens;
    let mut steps = session(0, 0, false);
    steps.insert(1, Step::Reply { thinks: false, text: finding(0), outputs: vec![tokens(100), tokens(100)] });
    let mut session = records(Format::ClaudeCode, &steps);
    let straight = tokens_of(&session);
    // Each result hangs from its own call, and the session goes on from the first of them.
    for (child, parent) in [(4, "u2"), (5, "u3"), (6, "u4")] {
        session[child]["parentUuid"] = json!(parent);
    }
    let stray = |uuid, aside| {
        json!({"type": "user", "uuid": uuid, "parentUuid": "u0", "isSidechain": aside,
        "message": {"content": tokens(50)}})
    };
    session.insert(1, stray("abandoned", false));
    session.push(stray("subagent", true));
    assert_eq!(tokens_of(&session), straight);
}

#[test]
fn nesting_has_no_limit() {
    let deep = "[".repeat(300_000) + &"]".repeat(300_000);
    let before = write(Format::ClaudeCode, &session(2, 200, false))
        .replace("\"interrupted\":false", &format!("\"interrupted\":{deep}"));
    let (after, report) = shrink(&before, &emptying());
    assert_eq!((report.emptied, after.matches(&deep).count()), (1, 2));
}

#[test]
fn a_request_bodys_system_prompt_counts_and_stays() {
    let messages = records(Format::Anthropic, &session(3, 100, false));
    let bare = shrink(&json!(messages).to_string(), &emptying()).1;
    let (after, report) = shrink(&json!({"system": tokens(70), "messages": messages}).to_string(), &emptying());
    assert_eq!((report.old_tokens, report.emptied), (bare.old_tokens + 70, 2));
    assert_eq!(serde_json::from_str::<Value>(&after).unwrap()["system"], tokens(70));
}

#[test]
fn responses_items_are_read_as_openai() {
    let items = loaded(Format::Codex, &write(Format::Codex, &session(3, 100, true)));
    let (_, report) = shrink(&json!({"input": items}).to_string(), &emptying());
    assert_eq!((report.format, report.emptied), (Format::OpenAi, 2));
}
