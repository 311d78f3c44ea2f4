//! Input that is larger than the model's window.

use serde_json::json;

use super::*;
use crate::support::detail;
use crate::support::diaries::stamp;

#[test]
fn chunks_cover_every_entry_share_the_ceiling_and_show_progress() {
    let setup = Setup::new(Wire::Ollama, "context_tokens = 3000", Call::faithful);
    let ceiling = setup.home.one(&["plan", FILE, "--budget", "12000"])["ceiling_bytes"].as_u64().unwrap() as usize;
    let ran = setup.home.run(&["condense", FILE, "--budget", "12000"]);
    let calls = setup.model.calls();
    assert!(ran.exit == 0 && calls.len() > 2 && ran.err.contains(&format!("part 2 of {}", calls.len())), "{ran:?}");
    assert_eq!(calls.iter().map(Call::ceiling).sum::<usize>(), ceiling);
    let sent: String = calls.iter().map(Call::entries).collect();
    assert!((0..88).all(|number| sent.matches(&lesson(number)).count() == 1));
    for call in &calls {
        assert!((call.instructions().len() + call.input().len()) / 3 + call.output_limit() <= 3000);
    }
    assert_eq!(setup.home.one(&["log"])["input_tokens"], 100 * calls.len());
}

#[test]
fn half_a_megabyte_reaches_its_budget_in_one_pass_and_few_calls() {
    let long_line =
        |n: usize| format!("[{}] {}\n", stamp(n), (n * 14..n * 14 + 14).map(lesson).collect::<Vec<_>>().join(" "));
    for text in [diary(2700), (0..400).map(long_line).collect()] {
        let setup = Setup::new(Wire::OpenAi, "context_tokens = 4096\nmax_chunks = 5", Call::faithful);
        setup.home.write(FILE, &text);
        assert!(text.len() > 480_000);
        assert_eq!(setup.condense("condensed", &["--budget", "32KiB"])["over_budget"], false);
        assert!((3..=5).contains(&setup.calls()) && setup.file().contains("Noted:"), "{}", setup.calls());
        assert!(setup.model.calls().iter().all(|call| call.input().len() < 4096 * 3));
    }
}

#[test]
fn an_overflow_halves_the_chunks_in_each_services_words() {
    for (wire, status, error) in [
        (Wire::OpenAi, 400, json!({"code": "context_length_exceeded", "message": "Too many tokens"})),
        (Wire::OpenAi, 500, json!({"type": "exceed_context_size_error", "n_ctx": 2048})),
        (Wire::Anthropic, 400, json!({"type": "invalid_request_error", "message": "prompt is too long: 9 > 8"})),
        (Wire::Ollama, 400, json!("the input length exceeds the context length")),
    ] {
        let setup = Setup::new(wire, "context_tokens = 100000", move |call| match call.entries().len() > 5000 {
            true => Answer::json(status, json!({ "error": error })),
            false => call.faithful(),
        });
        setup.condense("condensed", &[]);
        let (refused, taken): (Vec<_>, Vec<_>) =
            setup.model.calls().into_iter().partition(|call| call.entries().len() > 5000);
        assert!(refused.len() == 2 && taken.len() <= 8, "{} and {}", refused.len(), taken.len());
        assert!((0..88).all(|number| taken.iter().any(|call| call.entries().contains(&lesson(number)))));
    }
}

#[test]
fn a_window_that_nothing_fits_is_given_up() {
    let setup =
        Setup::new(Wire::OpenAi, "", |_| Answer::json(400, json!({"error": {"code": "context_length_exceeded"}})));
    assert!(detail(&setup.condense("engine-failed", &[])).contains("`context_tokens`"));
    assert!(setup.calls() <= 7);
}

#[test]
fn one_bad_reply_is_covered_for_and_a_bad_start_ends_the_spending() {
    let failing = |bad: usize| {
        let answer = move |call: &Call| if call.number == bad { Answer::CutOff(bullets(1)) } else { call.faithful() };
        Setup::new(Wire::OpenAi, "context_tokens = 3000", answer)
    };
    let report = failing(2).condense("condensed", &[]);
    assert!(detail(&report).contains("covered for 1 of") && report["model"]["discarded"] == 1, "{report}");
    let setup = failing(1);
    setup.condense("rejected", &[]);
    assert_eq!(setup.calls(), 1);
}
