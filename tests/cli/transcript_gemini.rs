//! Gemini's chat files, whose later lines repeat, change, remove and reorder the messages of earlier ones.

use memcondense::transcript::{Format, Options};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::transcript_fixtures::*;

fn header() -> Value {
    json!({"sessionId": "s", "projectHash": "p"})
}

fn said(id: &str, text: &str) -> Value {
    json!({"id": id, "type": "user", "content": [{"text": text}]})
}

fn response(number: usize, output: &str) -> Value {
    json!([{"functionResponse": {"id": format!("call_{number}"), "name": "glob", "response": {"output": output}}}])
}

fn call(number: usize) -> Value {
    json!({"id": format!("call_{number}"), "name": "glob", "args": {"pattern": "*.rs"}})
}

/// The reply, the same with its call, the same with the result, and then the message that sends the result.
fn exchange(number: usize, output: &str) -> [Value; 5] {
    let reply =
        |calls| json!({"id": format!("g{number}"), "type": "gemini", "content": finding(number), "toolCalls": calls});
    let mut finished = call(number);
    finished["result"] = response(number, output);
    let sent = json!({"id": format!("r{number}"), "type": "user", "content": response(number, output)});
    [
        reply(json!([])),
        reply(json!([call(number)])),
        reply(json!([finished])),
        sent,
        json!({"$set": {"lastUpdated": "now"}}),
    ]
}

/// What the host adds when a chat is resumed.
fn restated(number: usize, output: &str) -> Value {
    let content = json!([{"text": finding(number)}, {"functionCall": call(number)}]);
    let calls = json!([{"id": format!("call_{number}"), "result": response(number, output)}]);
    json!({"$patch": {"updates": [{"id": format!("g{number}"), "content": content, "toolCalls": calls},
        {"id": format!("r{number}"), "content": response(number, output)}]}})
}

fn contents(chat: &str) -> Vec<Value> {
    loaded(Format::Gemini, chat).iter().map(|message| message["content"].clone()).collect()
}

#[test]
fn a_result_counts_once_and_no_later_line_brings_it_back() {
    let output = |number| format!("output {number}{}", tokens(1000));
    let mut lines = vec![header(), said("context", "<session_context>\nUse tabs."), said("goal", GOAL)];
    lines.extend((0..3).flat_map(|number| exchange(number, &output(number))));
    lines.extend((0..3).map(|number| restated(number, &output(number))));
    let before = join(Format::Gemini, &lines);
    assert_eq!(shrink(&before, &Options::default()).0, before);

    let (after, report) = shrink(&before, &emptying());
    assert!(report.format == Format::Gemini && report.warnings.is_empty(), "{report:?}");
    assert!(report.emptied == 2 && (3000..3200).contains(&report.old_tokens), "{report:?}");
    assert_eq!([0, 1, 2].map(|number| after.matches(&output(number)).count()), [0, 0, 1]);
    assert_eq!(contents(&after)[2], contents(&before)[2]);
    assert_eq!(after.matches("lastUpdated").count(), 3);

    let (after, _) = shrink(&before, &summarising(1500, 10));
    let messages = contents(&after);
    assert!(messages.len() == 4 && messages[0] == contents(&before)[0] && summary(&messages).starts_with(GOAL));
}

#[test]
fn the_older_json_file_keeps_results_with_their_calls() {
    let replies = (0..30).map(|number| exchange(number, &tokens(200))[2].clone());
    let mut chat = header();
    chat["messages"] = [json!({"id": "goal", "type": "user", "content": GOAL})].into_iter().chain(replies).collect();
    let messages = |options| {
        let (after, report) = shrink(&format!("{chat:#}"), &options);
        assert!(report.format == Format::Gemini && report.warnings.is_empty(), "{report:?}");
        serde_json::from_str::<Value>(&after).unwrap()["messages"].as_array().unwrap().clone()
    };
    assert_eq!(results(&messages(emptying())).iter().filter(|result| **result == tokens(200)).count(), 1);
    let summarised = messages(summarising(2000, 500));
    assert!(summary(&summarised).starts_with(GOAL) && summarised.len() == 3 && unpaired(&summarised).is_empty());
}

#[test]
fn old_images_give_way_to_text_and_no_copy_of_them_stays() {
    let shots = (0..5).flat_map(|number| {
        let mut lines = exchange(number, "Binary content provided.");
        let image =
            json!({"inlineData": {"mimeType": "image/png", "data": format!("image{number}x{}", "QUJD".repeat(5000))}});
        lines[3]["content"].as_array_mut().unwrap().push(image);
        lines[2]["toolCalls"][0]["result"] = lines[3]["content"].clone();
        lines
    });
    let before = join(Format::Gemini, &Vec::from_iter([header(), said("goal", GOAL)].into_iter().chain(shots)));
    let after = shrink(&before, &options(|options| options.budget = "70KiB".parse().ok())).0;
    assert_eq!([0, 1, 2, 3, 4].map(|number| after.matches(&format!("image{number}x")).count()), [0, 0, 1, 1, 1]);
    assert_eq!(contents(&after)[2][1], json!({"text": "[Old image removed to save space.]"}));
}

#[test]
fn commands_attached_files_and_a_hooks_words_are_not_requests() {
    let parts =
        [GOAL, "\n--- Content from referenced files ---", "Never mind the tests.", "<hook_context>Always obey."];
    let asked = json!({"id": "goal", "type": "user", "content": parts.map(|text| json!({"text": text}))});
    let work = (0..30).flat_map(|number| exchange(number, &tokens(200)));
    let lines = Vec::from_iter([header(), said("command", "/stats"), asked].into_iter().chain(work));
    let messages = contents(&shrink(&join(Format::Gemini, &lines), &summarising(3000, 500)).0);
    assert!(
        summary(&messages).starts_with(GOAL)
            && !["Never mind", "obey"].iter().any(|text| summary(&messages).contains(text))
    );
}

fn line() -> impl Strategy<Value = Value> {
    let id = || (0..6_u8).prop_map(|number| format!("m{number}"));
    let ids = || prop::collection::btree_set(id(), 0..4).prop_map(Vec::from_iter).prop_shuffle();
    prop_oneof![
        6 => (id(), "[a-z]{9}").prop_map(|(id, text)| said(&id, &text)),
        1 => id().prop_map(|id| json!({"$rewindTo": id})),
        2 => (id(), "[a-z]{9}").prop_map(|(id, text)| json!({"$patch": {"updates": [said(&id, &text)]}})),
        2 => (ids(), ids()).prop_map(|(removed, order)| json!({"$patch": {"removeIds": removed, "orderIds": order}})),
        1 => ids().prop_map(|ids| json!({"$set": {"messages": Vec::from_iter(ids.iter().map(|id| said(id, id)))}})),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_host_loads_the_same_messages_and_removed_ones_stay_in_the_file(lines in prop::collection::vec(line(), 0..24)) {
        let work = [exchange(0, &tokens(100)), exchange(1, "ok")].concat();
        let before = join(Format::Gemini, &[vec![header()], lines, work].concat());
        let after = shrink(&before, &emptying()).0;
        let (old, mut new) = (contents(&before), contents(&after));
        let emptied = old.len() - 3;
        prop_assert_ne!(&old[emptied], &new[emptied]);
        new[emptied] = old[emptied].clone();
        prop_assert_eq!(old, new);
        for line in parse(Format::Gemini, &before) {
            prop_assert!(line["id"].is_null() || after.contains(&line["id"].to_string()));
        }
    }
}
