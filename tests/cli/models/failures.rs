//! What is tried again, what is not, and who steps in.

use std::net::TcpListener;
use std::time::Duration;

use serde_json::json;

use super::*;
use crate::support::detail;
use crate::support::diaries::{entries, head};

fn error(status: u16, error: Value) -> Answer {
    Answer::json(status, json!({ "error": error }))
}

fn slow_down(header: &str) -> Answer {
    Answer::Http(429, vec![header.to_owned()], json!({"error": {"code": "rate_limit_exceeded"}}).to_string())
}

#[test]
fn what_may_pass_is_tried_again() {
    for (wire, first) in [
        (Wire::OpenAi, Answer::HangUp),
        (Wire::OpenAi, error(200, json!({"code": 502, "message": "Provider returned error"}))),
        (Wire::Anthropic, error(529, json!({"type": "overloaded_error", "message": "Overloaded"}))),
        (Wire::Anthropic, Answer::Http(400, vec!["x-should-retry: true".to_owned()], String::new())),
        (Wire::Ollama, error(503, json!("server busy"))),
    ] {
        let answer = move |call: &Call| if call.number == 1 { first.clone() } else { call.faithful() };
        let setup = Setup::new(wire, "context_tokens = 30000", answer);
        setup.condense("condensed", &[]);
        assert_eq!(setup.calls(), 2);
    }
}

#[test]
fn a_short_retry_after_is_waited_out_and_a_long_one_is_stored() {
    let short = |call: &Call| if call.number == 1 { slow_down("Retry-After: 2") } else { call.faithful() };
    let setup = Setup::new(Wire::OpenAi, "", short);
    setup.condense("condensed", &[]);
    let calls = setup.model.calls();
    assert!(calls[1].time - calls[0].time >= Duration::from_secs(2));

    let setup = Setup::new(Wire::Anthropic, "", |_| slow_down("Retry-After: 7200"));
    let report = setup.condense("engine-failed", &[]);
    let until: jiff::Timestamp = detail(&report).rsplit(' ').next().unwrap().trim_end_matches('.').parse().unwrap();
    assert!(setup.calls() == 1 && until.as_second() - jiff::Timestamp::now().as_second() > 3600, "{report}");
}

#[test]
fn a_clock_that_is_behind_lengthens_no_wait() {
    let setup = Setup::new(Wire::OpenAi, "", |_| error(401, json!("no such key")));
    setup.condense("engine-failed", &OVER);
    setup.condense("backing-off", &OVER);
    // As the waits look once the clock has been put back three hours.
    let database = rusqlite::Connection::open(setup.home.state_folder().join("state.db")).unwrap();
    let end = "'$.until.time.millisecond'";
    for table in ["files", "engines"] {
        let later = format!("UPDATE {table} SET backoff = json_set(backoff, {end}, (backoff ->> {end}) + 10800000)");
        assert_eq!(database.execute(&later, []), Ok(1));
    }
    setup.condense("engine-failed", &OVER);

    let dates = ["Date: Thu, 01 Jan 2099 10:00:00 GMT", "Retry-After: Thu, 01 Jan 2099 10:00:01 GMT"];
    let soon = Answer::Http(429, dates.map(String::from).into(), String::new());
    let setup = Setup::new(Wire::OpenAi, "", move |call| if call.number == 1 { soon.clone() } else { call.faithful() });
    setup.condense("condensed", &[]);
}

#[test]
fn retries_are_few() {
    let setup = Setup::new(Wire::OpenAi, "", |_| Answer::Http(502, Vec::new(), "<h1>Bad\u{1b}[2J gateway</h1>".into()));
    let report = setup.condense("engine-failed", &[]);
    assert!(detail(&report).contains("HTTP 502") && !detail(&report).contains('\u{1b}') && report["exit"] == 1);
    assert_eq!(setup.calls(), 4);
}

#[test]
fn quota_credentials_and_wrong_settings_stop_the_engine_for_every_file() {
    let spent = json!({"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}});
    for (wire, answer, why) in [
        (Wire::OpenAi, error(429, json!({"code": "insufficient_quota", "message": "Top up"})), "quota or credit"),
        (Wire::OpenAi, error(401, json!({"message": "Who are you?"})), "credentials"),
        (Wire::OpenAi, error(200, json!({"code": 402, "message": "Top up"})), "quota or credit"),
        (Wire::OpenAi, Answer::Http(200, Vec::new(), "<title>Sign in</title>".into()), "check `kind` and `url`"),
        (Wire::OpenAi, Answer::Http(200, Vec::new(), " ".repeat(9 << 20)), "over 8 MiB"),
        (Wire::Anthropic, error(400, json!({"message": "Your credit balance is too low"})), "quota or credit"),
        (Wire::Anthropic, error(429, spent), "quota or credit"),
        (Wire::Anthropic, error(400, json!({"details": {"error_code": "organization_on_hold"}})), "this account"),
        (Wire::Anthropic, error(400, json!({"details": {"error_code": "inference_geo_required"}})), "this account"),
        (Wire::Anthropic, Answer::Http(529, vec!["x-should-retry: false".to_owned()], String::new()), "overloaded"),
        (Wire::Ollama, error(404, json!("model 'small' not found")), "model 'small' not found"),
    ] {
        let setup = Setup::new(wire, "", move |_| answer.clone());
        let report = setup.condense("engine-failed", &NEARLY_FULL);
        assert!(detail(&report).contains(why), "{report}");
        setup.home.write("other.md", diary(100));
        setup.home.expect("backing-off", &[&["condense", "other.md"], &NEARLY_FULL[..]].concat());
        assert_eq!(setup.calls(), 1, "{why}");
    }
}

#[test]
fn a_request_refused_for_its_content_holds_back_only_that_file() {
    let setup = Setup::new(Wire::OpenAi, "", |call| match call.number {
        1 => error(400, json!({"message": "The prompt was flagged"})),
        _ => call.faithful(),
    });
    assert!(detail(&setup.condense("rejected", &NEARLY_FULL)).contains("The prompt was flagged"));
    setup.condense("backing-off", &NEARLY_FULL);
    setup.home.write("other.md", diary(100));
    setup.home.expect("condensed", &[&["condense", "other.md"], &NEARLY_FULL[..]].concat());
    assert_eq!(setup.calls(), 2);
}

#[test]
fn a_silent_service_times_out_and_is_not_asked_twice() {
    let setup = Setup::new(Wire::OpenAi, "timeout = \"1s\"", |_| Answer::Silence);
    assert!(detail(&setup.condense("engine-failed", &[])).contains("timed out after 1s"));
    assert!(setup.calls() <= 1);
}

#[test]
fn a_service_that_is_not_running_is_named() {
    // The port of a connection's near end is ours for the whole test, and nothing listens on it.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let held = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (home, address) = (Home::new(), held.local_addr().unwrap());
    home.configure(&format!("[engines.local]\nkind = \"ollama\"\nmodel = \"m\"\nurl = \"http://{address}\"\n"));
    let verdict = home.expect("engine-failed", &["engine", "test"]);
    assert!(detail(&verdict).contains(&format!("{address} failed (Connection refused")), "{verdict}");
}

#[test]
fn the_daily_cap_counts_across_runs() {
    let setup = Setup::new(Wire::OpenAi, "max_calls_per_day = 2", Call::faithful);
    for outcome in ["condensed", "condensed", "engine-failed"] {
        setup.home.write(FILE, diary(100));
        let report = setup.condense(outcome, &[]);
        assert_eq!(detail(&report).contains("max_calls_per_day"), outcome == "engine-failed");
    }
    assert_eq!(setup.calls(), 2);
}

#[test]
fn the_builtin_engine_steps_in_only_over_the_budget_and_the_log_says_so() {
    let setup = Setup::new(Wire::OpenAi, "fallback = \"builtin\"", |_| error(401, json!({"message": "Wrong key"})));
    setup.condense("engine-failed", &NEARLY_FULL);
    assert_eq!(setup.condense("condensed", &OVER)["engine"], "builtin");
    assert_eq!(setup.calls(), 1, "a model that is backed off is not called");
    setup.home.append(FILE, &entries(100..200));
    assert_eq!(setup.condense("condensed", &OVER[1..])["engine"], "builtin");
    for logged in &setup.home.rows(&["log"])[1..] {
        assert!(detail(logged).contains("stepped in") && detail(logged).contains("Wrong key"), "{logged}");
    }

    let unaided = Setup::new(Wire::OpenAi, "", |_| error(401, json!({"message": "Wrong key"})));
    unaided.condense("engine-failed", &OVER);
    unaided.condense("backing-off", &OVER);
}

#[test]
fn a_pass_that_cannot_be_committed_costs_no_call() {
    let setup = Setup::new(Wire::OpenAi, "", Call::faithful);
    let held = std::fs::File::options().append(true).open(setup.home.root.join(FILE)).unwrap();
    setup.condense("busy", &[]);
    drop(held);
    let host = std::fs::File::create(setup.home.root.join(format!("{FILE}.lock"))).unwrap();
    host.lock().unwrap();
    setup.home.append(".config/memcondense/config.toml", "\n[profiles.locking]\nflock = \"{file}.lock\"\n");
    setup.condense("busy", &["--profile", "locking"]);
    std::os::unix::fs::symlink("elsewhere", setup.home.root.join(FILE).with_extension("archive.md")).unwrap();
    setup.condense("write-failed", &[]);
    setup.home.write(FILE, head(90_000) + &entries(0..14));
    setup.condense("no-room", &[]);
    assert_eq!(setup.calls(), 0);
}
