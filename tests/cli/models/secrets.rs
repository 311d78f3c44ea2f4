//! Keys reach only the service that was named, and secrets in memory reach no one.

use serde_json::json;

use super::*;
use crate::support::{Ran, detail};

/// With no issuer's prefix, so that only knowing it hides it.
const KEY: &str = "plainwordsthatopenthedoor";

fn condense_with(setup: &Setup, variable: &str, value: &str) -> Ran {
    setup.home.command(&["condense", FILE]).env(variable, value).output().unwrap().into()
}

#[test]
fn a_key_comes_from_a_variable_a_file_or_a_credential() {
    let setup = Setup::new(Wire::OpenAi, "api_key_env = \"MY_KEY\"", Call::faithful);
    assert!(detail(&setup.condense("engine-failed", &[])).contains("MY_KEY is not set"));
    assert_eq!(condense_with(&setup, "MY_KEY", KEY).exit, 0);
    assert_eq!(setup.model.calls()[0].headers["authorization"], format!("Bearer {KEY}"));

    let setup = Setup::new(Wire::Anthropic, "api_key_file = \"~/key\"", Call::faithful);
    setup.home.write("key", format!("{KEY}\nand more"));
    let report = setup.condense("engine-failed", &[]);
    assert!(detail(&report).contains("more than a key") && !detail(&report).contains(KEY));
    setup.home.write("key", format!("{KEY}\r\n"));
    setup.condense("condensed", &[]);
    let headers = &setup.model.calls()[0].headers;
    assert!(headers["x-api-key"] == KEY && headers.contains_key("anthropic-version"));

    let setup = Setup::new(Wire::Ollama, "api_key_credential = \"model\"", Call::faithful);
    assert!(detail(&setup.condense("engine-failed", &[])).contains("LoadCredential=model"));
    let file = setup.home.write("credentials/model", KEY);
    assert_eq!(condense_with(&setup, "CREDENTIALS_DIRECTORY", file.parent().unwrap().to_str().unwrap()).exit, 0);
    assert!(setup.model.calls()[0].headers["authorization"].ends_with(KEY));
}

#[test]
fn a_vendors_usual_key_is_not_sent_to_another_address() {
    let setup = Setup::new(Wire::OpenAi, "", Call::faithful);
    assert_eq!(condense_with(&setup, "OPENAI_API_KEY", KEY).exit, 0);
    assert!(!setup.model.calls()[0].headers.contains_key("authorization"));
}

#[test]
fn a_key_that_the_service_repeats_is_not_logged() {
    let answer = |_: &Call| Answer::json(401, json!({"error": {"message": format!("{KEY} is revoked")}}));
    let setup = Setup::new(Wire::OpenAi, "api_key_env = \"MY_KEY\"", answer);
    let ran = condense_with(&setup, "MY_KEY", KEY);
    assert!(ran.out.contains("[REDACTED] is revoked") && !format!("{ran:?}").contains(KEY), "{ran:?}");
    for entry in walkdir::WalkDir::new(setup.home.state_folder()).into_iter().flatten() {
        assert!(!entry.path().is_file() || !setup.home.read(entry.path()).contains(KEY));
    }
}

#[test]
fn a_key_put_in_the_configuration_is_refused_and_not_shown() {
    let (home, key) = (Home::new(), ["sk", "q7Zp2Lm9Xw4Rt8Vbq7Zp2Lm9"].join("-"));
    for line in ["api_key = '@'", "api_key_env = '@'", "api_key_file = '@'", "url = 'http://me:@%40127.0.0.1'"] {
        home.configure(&format!(
            "[engines.x]\nkind = 'ollama'\nmodel = 'm'\n{}",
            line.replace('@', &key).replace("%40", "@")
        ));
        let ran = home.run(&["log"]);
        assert!(ran.exit == 78 && ran.err.contains("api_key_") && !ran.err.contains(&key), "{ran:?}");
    }
}

#[test]
fn neither_a_redirect_nor_a_proxy_takes_a_local_call_elsewhere() {
    let elsewhere = MockModel::start(Wire::OpenAi, Call::faithful);
    let location = format!("Location: {}/v1/chat/completions", elsewhere.url);
    let setup = Setup::new(Wire::OpenAi, "", move |_| Answer::Http(307, vec![location.clone()], String::new()));
    let ran = condense_with(&setup, "http_proxy", &elsewhere.url);
    assert!(ran.exit == 1 && ran.out.contains("never followed"), "{ran:?}");
    assert_eq!((setup.calls(), elsewhere.calls().len()), (1, 0));
}

#[test]
fn secrets_in_memory_are_masked_both_ways_and_archived_as_they_were() {
    let (token, password) = (["ghp", "q7Zp2Lm9Xw4Rt8Vbq7Zp2Lm9Xw4Rt8Vb1234"].join("_"), "Tr0ub4dor-horse");
    let notes = format!(
        "- Always deploy the billing service with {token} or it fails.\n- The staging password: {password}\n\
         - Never forget that {password} also unlocks the reports service.\n"
    );
    let reply = format!("{}{notes}", bullets(5));
    let setup = Setup::new(Wire::OpenAi, "", move |_| Answer::Text(reply.clone()));
    let pinned = format!("- Signing uses {token}.\n- Standing order 00000");
    setup.home.write(
        FILE,
        diary(100).replace("Change 5\n", &format!("Change 5\n{notes}")).replace("- Standing order 00000", &pinned),
    );
    setup.condense("condensed", &[]);
    let sent = setup.model.calls()[0].body.to_string();
    assert!(sent.contains("service with [REDACTED] or it fails"));
    for text in [sent, summary(&setup.file())] {
        assert!(!text.contains(&token) && !text.contains(password), "{text}");
    }
}

#[test]
fn a_password_of_letters_is_hidden_wherever_it_stands_and_prose_is_not() {
    let notes = "- Lesson: the replica's password is gooseberryteapot and must never be shared.\n\
        - Lesson: always type gooseberryteapot at the backup prompt too.\n- The password is required there.\n";
    let setup = Setup::new(Wire::OpenAi, "", Call::faithful);
    let text = diary(100).replace("Change 5\n", &format!("Change 5\n{notes}"));
    for engine in ["mock", "builtin"] {
        setup.home.write(FILE, &text);
        setup.condense("condensed", &["--engine", engine]);
        assert!(!setup.file().contains("gooseberry"));
    }
    let sent = setup.model.calls()[0].body.to_string();
    assert!(!sent.contains("gooseberry") && sent.contains("The password is required there."));
}
