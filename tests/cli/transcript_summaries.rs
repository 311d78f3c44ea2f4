//! Stage 3 and signed thinking, through the library call.

use memcondense::transcript::Format;
use serde_json::{Value, json};

use crate::transcript_fixtures::*;

#[test]
fn a_summary_holds_the_goal_standing_requests_decisions_and_files_in_that_order() {
    let rule = "Never touch the production database.";
    for format in FORMATS {
        let mut steps = session(40, 200, false);
        steps.insert(5, Step::User(rule.to_owned()));
        let (after, report) = shrink(&write(format, &steps), &summarising(3000, 1000));
        assert!((1000..=2100).contains(&report.new_tokens) && !report.over_budget, "{report:?}");
        let messages = loaded(format, &after);
        let places = [GOAL, rule, "must flush `batch_", "- src/stage_37.rs"].map(|text| summary(&messages).find(text));
        assert!(places[0] == Some(0) && places.is_sorted(), "{format}: {}", summary(&messages));
        assert_eq!(results(&messages).len(), 4);
    }
}

#[test]
fn a_second_summary_carries_the_first_word_for_word_and_orphans_nothing() {
    for format in FORMATS {
        let mut steps = session(60, 200, false);
        steps.insert(3, Step::User("Always run the linter.".to_owned()));
        let (once, _) = shrink(&write(format, &steps), &summarising(13_000, 6000));
        let (twice, report) = shrink(&once, &summarising(6000, 500));
        assert!(report.first_kept_entry.is_some(), "{report:?}");
        let (first, second) = (loaded(format, &once), loaded(format, &twice));
        assert!(unpaired(&second).is_empty());
        assert!(summary(&second).starts_with(GOAL) && summary(&second).contains("Always run the linter."));
        let notes = Vec::from_iter(summary(&first).lines().filter(|line| line.contains("must flush")));
        assert!(!notes.is_empty() && notes.iter().all(|note| summary(&second).contains(note)), "{format}");
        assert_eq!(json!(second).to_string().matches(SYSTEM).count(), json!(first).to_string().matches(SYSTEM).count());
    }
}

#[test]
fn claude_code_gets_its_own_compaction_records_and_loses_no_line() {
    let before = records(Format::ClaudeCode, &session(20, 200, false));
    let (after, report) = shrink(&join(Format::ClaudeCode, &before), &summarising(2000, 500));
    let (after, cut) = (parse(Format::ClaudeCode, &after), report.first_kept_entry.unwrap());
    let [boundary, summary, first_kept] = [0, 1, 2].map(|offset| &after[cut + offset]);
    assert_eq!((&after[..cut], &after[cut + 3..]), (&before[..cut], &before[cut + 1..]));
    assert_eq!(boundary["subtype"], "compact_boundary");
    assert_eq!(boundary["compactMetadata"], json!({"trigger": "manual", "preTokens": report.old_tokens}));
    assert_eq!([&boundary["parentUuid"], &boundary["logicalParentUuid"]], [&Value::Null, &before[cut - 1]["uuid"]]);
    assert_eq!([&summary["isCompactSummary"], &summary["sessionId"]], [&json!(true), &json!("s")]);
    assert_eq!([&summary["parentUuid"], &first_kept["parentUuid"]], [&boundary["uuid"], &summary["uuid"]]);
}

#[test]
fn the_hosts_own_summary_and_preserved_records_are_carried_on() {
    let mut session = records(Format::ClaudeCode, &session(30, 200, false));
    let segment = json!({"headUuid": "u4", "anchorUuid": "summary", "tailUuid": "u6"});
    let host_summary = json!({"role": "user", "content": "The ledger lock is held by the mailer."});
    session[7]["parentUuid"] = json!("summary");
    session.insert(
        7,
        json!({"type": "user", "uuid": "summary", "parentUuid": "b", "isCompactSummary": true,
        "message": host_summary}),
    );
    session.insert(
        7,
        json!({"type": "system", "subtype": "compact_boundary", "uuid": "b",
        "compactMetadata": {"preservedSegment": segment}}),
    );
    let (after, _) = shrink(&join(Format::ClaudeCode, &session), &summarising(6000, 500));
    let messages = loaded(Format::ClaudeCode, &after);
    let text = summary(&messages);
    assert!(text.starts_with(GOAL) && text.contains("The ledger lock is held by the mailer."), "{text}");
    assert!(text.contains("src/stage_2.rs") && !text.contains("src/stage_1.rs"), "{text}");
}

#[test]
fn what_a_host_sends_in_the_users_name_is_not_the_goal() {
    for (format, injected) in [
        (Format::ClaudeCode, "<command-name>/clear</command-name><command-args></command-args>"),
        (Format::Codex, "<environment_context>/srv/import</environment_context>"),
    ] {
        let steps = [vec![Step::User(injected.to_owned())], session(20, 200, false)].concat();
        let messages = loaded(format, &shrink(&write(format, &steps), &summarising(2000, 500)).0);
        assert!(summary(&messages).starts_with(GOAL));
        assert!(!json!(messages).to_string().contains(injected));
    }
}

#[test]
fn a_call_that_never_got_its_result_is_reported_and_made_no_worse() {
    let mut before = records(Format::OpenAi, &session(20, 200, false));
    before.remove(before.len() - 4);
    let (after, report) = shrink(&join(Format::OpenAi, &before), &summarising(2000, 800));
    assert!(report.first_kept_entry.is_some() && report.warnings[0].contains("unpaired tool calls (1)"));
    assert_eq!(unpaired(&parse(Format::OpenAi, &after)), ["call_19_0"]);
}

#[test]
fn a_server_tool_and_its_result_stay_or_go_together() {
    let mut before = records(Format::Anthropic, &session(10, 200, false));
    before.extend([
        json!({"role": "user", "content": "Look it up."}),
        json!({"role": "assistant", "content": [{"type": "server_tool_use", "id": "call_web", "name": "web_search",
            "input": {"query": tokens(60)}}]}),
        json!({"role": "assistant", "content": [{"type": "web_search_tool_result", "tool_use_id": "call_web",
            "content": []}, {"type": "text", "text": "Found."}]}),
    ]);
    let (after, report) = shrink(&join(Format::Anthropic, &before), &summarising(1000, 10));
    assert_eq!(report.first_kept_entry, Some(before.len() - 2));
    assert!(unpaired(&parse(Format::Anthropic, &after)).is_empty());
}

#[test]
fn a_retry_prompt_answers_its_call_and_ids_may_repeat() {
    let call = json!({"kind": "response", "parts": [{"part_kind": "tool-call", "tool_name": "sh",
        "tool_call_id": "same", "args": tokens(100)}]});
    let retry = json!({"kind": "request", "parts": [{"part_kind": "retry-prompt", "tool_name": "sh",
        "tool_call_id": "same", "content": tokens(100)}]});
    let before = Vec::from_iter([call, retry].into_iter().cycle().take(20));
    let (_, report) = shrink(&json!(before).to_string(), &summarising(1000, 350));
    assert_eq!((report.first_kept_entry, report.warnings.len()), (Some(18), 0));
}

#[test]
fn secrets_stay_out_of_a_summary() {
    let key = format!("sk-ant-api03-{}", "Zx81Qw73Lp".repeat(5));
    let mut steps = session(20, 200, false);
    let text = format!("We decided that the loader must use {key}, because the old key expired.");
    steps.insert(1, Step::Reply { thinks: false, text, outputs: vec![format!("API_KEY={key}")] });
    steps.insert(1, Step::User(format!("Always use {key} for staging.")));
    let (after, _) = shrink(&write(Format::OpenAi, &steps), &summarising(4000, 500));
    assert!(after.contains("for staging.") && !after.contains("Zx81Qw73Lp"));
}

#[test]
fn a_budget_in_bytes_is_met_by_the_file() {
    let mut options = summarising(1, 500);
    options.budget = Some("8000".parse().unwrap());
    let (after, report) = shrink(&write(Format::OpenAi, &session(40, 200, false)), &options);
    assert!(after.len() <= 8000 && !report.over_budget);
}

#[test]
fn anthropic_thinking_goes_from_the_first_edit_on() {
    let before = write(Format::Anthropic, &session(3, 200, true));
    let (after, report) = shrink(&before, &emptying());
    assert_eq!((signatures(&parse(Format::Anthropic, &after)), report.thinking_removed), (vec!["signed-1"], 3));
    let (after, _) = shrink(&before, &summarising(600, 300));
    assert!(summary(&parse(Format::Anthropic, &after)).starts_with(GOAL) && !after.contains("signed-"));
}

#[test]
fn an_anthropic_turn_that_waits_on_its_tools_is_left_as_received() {
    let before = write(Format::Anthropic, &session(6, 200, true)[..7]);
    for mut options in [emptying(), summarising(900, 300)] {
        let (after, report) = shrink(&before, &options);
        assert!(after == before && report.refused && report.emptied == 0);
        assert!(report.detail.unwrap().contains("when the turn has ended"));
        options.strip_thinking = true;
        assert!(!shrink(&before, &options).0.contains("signed-6"));
    }
}

#[test]
fn a_hosts_thinking_is_kept_with_a_warning_unless_stripping_is_asked_for() {
    for format in [Format::ClaudeCode, Format::PydanticAi] {
        let (before, mut options) = (write(format, &session(3, 200, true)), emptying());
        let (after, report) = shrink(&before, &options);
        assert_eq!(signatures(&loaded(format, &after)).len(), 4);
        assert!(report.warnings[0].contains("--strip-thinking"));
        options.strip_thinking = true;
        let (after, report) = shrink(&before, &options);
        let messages = loaded(format, &after);
        assert_eq!((signatures(&messages), results(&messages).len(), report.warnings.len()), (vec!["signed-1"], 3, 0));
    }
}

#[test]
fn a_thinking_record_that_the_host_names_is_not_removed() {
    let mut before = records(Format::ClaudeCode, &session(3, 200, true));
    before.insert(0, json!({"type": "summary", "summary": "Import", "leafUuid": "u5"}));
    let mut options = emptying();
    options.strip_thinking = true;
    let after = parse(Format::ClaudeCode, &shrink(&join(Format::ClaudeCode, &before), &options).0);
    assert_eq!([&after[6]["uuid"], &after[6]["message"]["content"][0]["type"]], ["u5", "text"]);
}
