//! Searching by meaning, against a loopback service whose vectors count words and know a few synonyms.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::mcp::Session;
use crate::support::daemon::{Daemon, settings};
use crate::support::diaries::{diary, entries};
use crate::support::hook::notes;
use crate::support::model::{Answer, Call, MockModel, Wire};
use crate::support::{Home, Ran, detail, wait_until};

const COFFEE: &str = "- Dana takes no coffee after noon.";
const FILE: &str = "agents/dana/memory.md";
const ARCHIVE: &str = "agents/dana/memory.archive.md";
const SYNONYMS: [(&str, &str); 2] = [("caffeine", "coffee"), ("puppy", "dog")];

fn inputs(call: &Call) -> Vec<&str> {
    call.body["input"].as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect()
}

/// Each `model` puts the words in other dimensions.
fn vector(text: &str, model: u64) -> Vec<f32> {
    let mut vector = vec![0.0; 256];
    for word in text.to_lowercase().split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        let word = SYNONYMS.iter().find(|(other, _)| *other == word).map_or(word, |(_, usual)| usual);
        let weight = if SYNONYMS.iter().any(|(_, usual)| *usual == word) { 5.0 } else { 1.0 };
        vector[xxh3_64_with_seed(word.as_bytes(), model) as usize % 256] += weight;
    }
    vector
}

fn ollama(call: &Call, vector: impl Fn(&str) -> Value) -> Answer {
    Answer::json(200, json!({"embeddings": Vec::from_iter(inputs(call).into_iter().map(vector))}))
}

fn sound(call: &Call) -> Answer {
    ollama(call, |text| vector(text, 0).into())
}

struct Setup {
    home: Home,
    model: MockModel,
}

impl Setup {
    /// The line about coffee is in the archive.
    fn new(answer: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> Self {
        Self::with(Wire::Ollama, answer)
    }

    fn with(wire: Wire, answer: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> Self {
        let setup = Self { home: Home::new(), model: MockModel::start(wire, answer) };
        setup.home.write(FILE, diary(30));
        setup.home.expect("condensed", &["condense", FILE, "--budget", "2000"]);
        setup.home.append(ARCHIVE, &format!("\n## 2026-01-02 Habits\n{COFFEE}\n"));
        setup.configure("", "wait = \"1m\"");
        setup
    }

    /// With further keys of the engine and of `[meaning]`.
    fn configure(&self, engine: &str, meaning: &str) {
        let (watch, table) = (settings("sweep = \"100ms\"", ""), self.model.table());
        self.home.configure(&format!("{watch}{table}{engine}\n[meaning]\nengine = \"mock\"\n{meaning}\n"));
    }

    /// The first result, and what was said aside, in one line.
    #[track_caller]
    fn first(&self, query: &str) -> (String, String) {
        first_of(self.home.run(&["recall", FILE, query, "--json"]))
    }

    #[track_caller]
    fn assert_finds_coffee(&self) {
        assert_eq!(self.first("caffeine"), (COFFEE.to_owned(), String::new()));
    }

    #[track_caller]
    fn assert_words_alone(&self, because: &str) {
        let (text, warning) = self.first("coffee");
        assert!(text == COFFEE && warning.contains("words alone") && warning.contains(because), "{text}: {warning}");
    }

    fn sent(&self) -> Vec<String> {
        self.model.calls().iter().flat_map(inputs).map(str::to_owned).collect()
    }

    fn times_sent(&self, words: &str) -> usize {
        self.sent().iter().filter(|text| text.contains(words)).count()
    }

    fn caches(&self) -> Vec<PathBuf> {
        let listed = fs::read_dir(self.home.root.join(".cache/memcondense/vectors")).into_iter().flatten();
        listed.map(|entry| entry.unwrap().path()).collect()
    }
}

#[track_caller]
fn first_of(ran: Ran) -> (String, String) {
    assert_eq!(ran.exit, 0, "{ran:?}");
    let first: Value = serde_json::from_str(ran.out.lines().next().unwrap_or("{}")).unwrap();
    (first["text"].as_str().unwrap_or_default().to_owned(), Vec::from_iter(ran.err.split_whitespace()).join(" "))
}

#[test]
fn caffeine_finds_coffee_through_both_services() {
    Setup::new(sound).assert_finds_coffee();
    let in_reverse = |call: &Call| {
        let item = |(index, text)| json!({"index": index, "embedding": vector(text, 0)});
        Answer::json(200, json!({"data": Vec::from_iter(inputs(call).into_iter().enumerate().map(item).rev())}))
    };
    Setup::with(Wire::OpenAi, in_reverse).assert_finds_coffee();
}

#[test]
fn mcp_and_the_library_search_by_meaning_too() {
    let setup = Setup::new(sound);
    let ask = |setup: &Setup, query| Session::start(&setup.home, &[]).call("recall", json!({"query": query})).unwrap();
    let reply = ask(&setup, "caffeine");
    assert!(reply["results"][0]["text"] == COFFEE && reply["warning"].is_null(), "{reply}");
    let reply = ask(&Setup::new(|_| Answer::HangUp), "coffee");
    assert!(reply["results"][0]["text"] == COFFEE && reply["warning"].to_string().contains("words alone"), "{reply}");

    let (root, mut options) = (&setup.home.root, memcondense::Options::default());
    (options.config_file, options.state_home) =
        (Some(root.join(".config/memcondense/config.toml")), Some(root.clone()));
    assert_eq!(memcondense::recall(root.join(FILE), "caffeine", 1, &options).unwrap()[0].text, COFFEE);
}

#[test]
fn a_hook_makes_one_call_if_it_may_and_has_vectors() {
    let setup = Setup::new(|call| match inputs(call).concat().contains("zebrafish feeder jam in the aquarium?") {
        true => Answer::Silence,
        false => sound(call),
    });
    setup.home.repository("agents/dana");
    setup.home.remember("agents/dana/MEMORY.md", "Ana");
    let calls_for_a_request = || {
        let before = setup.model.calls().len();
        let ran = setup.home.hook("claude-code", "UserPromptSubmit", "agents/dana", Value::Null);
        assert!(notes(&ran).contains("seen by Ana") && ran.err.is_empty(), "{ran:?}");
        setup.model.calls().len() - before
    };
    setup.configure("", "hooks = true");
    assert_eq!(calls_for_a_request(), 0, "nothing is cached");
    setup.home.one(&["engine", "embed"]);
    assert_eq!(calls_for_a_request(), 1);
    setup.configure("", "");
    assert_eq!(calls_for_a_request(), 0, "hooks are not asked for");
}

#[test]
fn meaning_leads_a_long_query_but_gives_an_unrelated_request_no_notes() {
    let (setup, request) = (Setup::new(sound), "Compose limericks celebrating caffeine, sailors, walruses");
    setup.home.repository("agents/dana");
    setup.configure("", "hooks = true\nwait = \"1m\"");
    assert_eq!(setup.first(request).0, COFFEE);
    let ran = setup.home.hook("claude-code", "UserPromptSubmit", "agents/dana", json!({"prompt": request}));
    assert_eq!((ran.out.as_str(), setup.times_sent("walruses")), ("", 2));
}

#[test]
fn nothing_is_sent_unless_the_configuration_asks() {
    let setup = Setup::new(sound);
    setup.home.configure(&format!("engine = \"mock\"\n{}", setup.model.table()));
    assert_eq!(setup.first("caffeine"), Default::default());
    assert_eq!(setup.home.run(&["engine", "embed", FILE]).exit, 2);
    assert!(setup.model.calls().is_empty() && setup.caches().is_empty());
}

#[test]
fn a_bad_table_is_explained() {
    let (home, ollama) = (Home::new(), "[engines.e]\nkind = 'ollama'\nmodel = 'm'\nurl = 'http://127.0.0.1:1'\n");
    for (before, keys, said) in [
        ("", "engine = 'builtin'", "no [engines.builtin]"),
        ("[engines.e]\nkind = 'command'\ncommand = ['true']\n", "engine = 'e'", "gives no embeddings"),
        (&format!("engine = 'e'\n{ollama}"), "engine = 'e'", "writes summaries"),
        (ollama, "engine = 'e'\nwait = '0s'", "`wait` must"),
        (ollama, "", "`engine`"),
    ] {
        home.configure(&format!("{before}[meaning]\n{keys}\n"));
        let ran = home.run(&["status"]);
        assert!(ran.exit == 78 && Vec::from_iter(ran.err.split_whitespace()).join(" ").contains(said), "{ran:?}");
    }
}

#[test]
fn a_passage_is_sent_once_wherever_it_moves_and_however_its_lines_end() {
    let setup = Setup::new(sound);
    setup.home.append(FILE, "\n## 2026-03-01 Pets\n- The dog sleeps in\n  the hall.\n\n");
    setup.assert_finds_coffee();
    let calls = setup.model.calls().len();
    setup.home.write(FILE, setup.home.read(FILE).replace('\n', "\r\n"));
    assert!(setup.first("puppy").0.contains("dog sleeps"));
    assert_eq!(setup.model.calls().len(), calls + 1, "only the query is new");

    setup.home.append(FILE, &entries(200..230));
    setup.home.expect("condensed", &["condense", FILE, "--budget", "2000"]);
    assert!(setup.first("puppy").0.contains("dog sleeps"));
    assert_eq!(setup.sent().iter().filter(|text| *text == "Pets: The dog sleeps in the hall.").count(), 1);
}

#[test]
fn secrets_are_masked_in_passages_headings_and_queries() {
    let setup = Setup::new(sound);
    let (password, key, line) =
        ("tr0ub4dor-x9k2", "k3y-of-this-service", "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEA");
    let lines = format!("{line}\n").repeat(30);
    let pem = format!("-----BEGIN {0}-----\n{lines}\n{lines}-----END {0}-----\n", "PRIVATE KEY");
    let across_a_cut = format!("{}{password}", "z".repeat(592));
    setup
        .home
        .append(FILE, &format!("\n## Trying {password}\n- It took {password} and {key}.\n- {across_a_cut}\n\n{pem}"));
    setup.home.append(ARCHIVE, &format!("\n- The router's password: {password}\n"));
    setup.home.write("key", key);
    setup.configure("api_key_file = \"~/key\"", "wait = \"1m\"");
    setup.first(&format!("where is {password} used, or token=ghp_{}", "a1B2".repeat(9)));
    for secret in [&password[..7], &password[8..], key, line, "a1B2"] {
        assert_eq!(setup.times_sent(secret), 0, "{secret}");
    }
    assert_eq!(setup.times_sent("Trying [REDACTED]: It took [REDACTED] and [REDACTED]."), 1);
    assert_eq!(setup.times_sent("where is [REDACTED] used"), 1);
}

#[test]
fn an_engine_that_fails_or_talks_nonsense_leaves_the_words() {
    let random = |text: &str| {
        let mut random = fastrand::Rng::with_seed(xxh3_64_with_seed(text.as_bytes(), 0));
        Value::from_iter((0..64).map(|_| random.f32() - 0.5))
    };
    Setup::new(move |call| ollama(call, random)).assert_words_alone("like sentences");
    Setup::new(|call| ollama(call, |_| json!([1, 2]))).assert_words_alone("like sentences");
    for bad in [json!([]), json!([0, 0]), json!([1e300, 1]), json!(["1"]), json!("AAAA"), Value::Null] {
        Setup::new(move |call| ollama(call, |_| bad.clone())).assert_words_alone("did not answer as a model");
    }
    for (answer, because) in [
        (Answer::json(200, json!({"embeddings": [[1]]})), "did not answer as a model"),
        (Answer::Http(200, Vec::new(), "<html>".into()), "did not answer as a model"),
        (Answer::json(404, json!({"error": "model not found"})), "check `model`"),
        (Answer::json(500, json!({})), "failing"),
        (Answer::HangUp, "connection"),
    ] {
        let setup = Setup::new(move |_| answer.clone());
        setup.assert_words_alone(because);
        assert_eq!(setup.model.calls().len(), 1, "a search tries once");
    }
}

#[test]
fn a_silent_engine_is_waited_for_once_and_a_test_ends_its_rest() {
    let mended = Arc::new(AtomicUsize::new(0));
    let state = mended.clone();
    let setup = Setup::new(move |call| if state.load(Ordering::SeqCst) == 0 { Answer::Silence } else { sound(call) });
    setup.configure("", "wait = \"100ms\"");
    setup.assert_words_alone("raise `wait`");
    mended.store(1, Ordering::SeqCst);
    setup.configure("", "wait = \"1m\"");
    setup.assert_words_alone("left alone");

    let tested = setup.home.expect("ok", &["engine", "test"]);
    assert!(detail(&tested).contains("256 dimensions"), "{tested}");
    setup.assert_finds_coffee();
}

#[test]
fn engine_test_fails_a_model_that_gives_no_sense() {
    let setup = Setup::new(|call| ollama(call, |_| json!([1, 2])));
    let tested = setup.home.expect("engine-failed", &["engine", "test", "mock"]);
    assert!(tested["exit"] == 1 && detail(&tested).contains("for embeddings"), "{tested}");
    assert_eq!(setup.times_sent("Dana"), 0);
}

#[test]
fn what_one_search_cannot_embed_is_added_later() {
    let stalls = Arc::new(AtomicUsize::new(1));
    let state = stalls.clone();
    let setup = Setup::new(move |call| match call.number > 3 && state.load(Ordering::SeqCst) == 1 {
        true => Answer::Silence,
        false => sound(call),
    });
    setup.configure("", "wait = \"3s\"");
    let (text, warning) = setup.first("coffee");
    assert!(text == COFFEE && warning.contains("only 4 of") && warning.contains("engine embed"), "{text}: {warning}");

    stalls.store(0, Ordering::SeqCst);
    let done = setup.home.one(&["engine", "embed"]);
    assert!(done["passages"] == done["embedded"] && done["added"] == done["passages"].as_u64().unwrap() - 4, "{done}");
    setup.assert_finds_coffee();
    assert_eq!(setup.home.run(&["engine", "embed", "absent.md"]).exit, 1);
}

#[test]
fn a_service_that_refuses_large_batches_or_some_texts_gets_the_rest() {
    let setup = Setup::new(|call| {
        let is_refused = |text: &&str| text.len() > 400 || text.contains("poison");
        match inputs(call).len() > 10 || inputs(call).iter().any(is_refused) {
            true => Answer::json(500, json!({"error": "input is too large to process"})),
            false => sound(call),
        }
    });
    setup.home.append(FILE, &format!("\n## Odd\n- A poison text.\n- The dog {}barked.\n", "ran and ".repeat(60)));
    setup.assert_finds_coffee();
    let refused = setup.times_sent("poison");
    assert!(setup.first("puppy").0.contains("barked") && setup.first("poison text").0.contains("poison"));
    assert_eq!(setup.times_sent("A poison"), refused);
}

#[test]
fn only_a_cap_that_the_user_gave_limits_the_calls() {
    let setup = Setup::new(sound);
    setup.configure("max_calls_per_day = 3", "wait = \"1m\"");
    assert!(setup.first("coffee").1.contains("max_calls_per_day"));
    setup.assert_words_alone("max_calls_per_day");
    assert_eq!(setup.model.calls().len(), 3);
}

#[test]
fn vectors_of_another_model_are_never_used() {
    let model = Arc::new(AtomicUsize::new(0));
    let state = model.clone();
    let setup = Setup::new(move |call| ollama(call, |text| vector(text, state.load(Ordering::SeqCst) as u64).into()));
    setup.assert_finds_coffee();
    model.store(1, Ordering::SeqCst);
    setup.assert_finds_coffee();
    setup.configure("", "wait = \"1m\"\nquery_prefix = \"query: \"\npassage_prefix = \"passage: \"");
    setup.assert_finds_coffee();
    assert_eq!((setup.times_sent("query: caffeine"), setup.times_sent("passage: Habits: Dana")), (1, 1));
}

#[test]
fn the_cache_is_private_and_outlives_any_damage() {
    let (setup, mut random) = (Setup::new(sound), fastrand::Rng::with_seed(3));
    setup.assert_finds_coffee();
    let cache = setup.caches().remove(0);
    let (whole, mode) = (fs::read(&cache).unwrap(), |path: &std::path::Path| path.metadata().unwrap().permissions());
    assert_eq!((mode(&cache).mode() & 0o777, mode(cache.parent().unwrap()).mode() & 0o777), (0o600, 0o700));
    assert!(!String::from_utf8_lossy(&whole).contains("coffee"));
    for round in 0..12 {
        let mut damaged = whole[..if round % 3 == 0 { random.usize(..whole.len()) } else { whole.len() }].to_vec();
        let start = if round == 1 { 0 } else { random.usize(..=damaged.len()) };
        damaged[start..].iter_mut().take(3000).for_each(|byte| *byte = random.u8(..));
        fs::write(&cache, damaged).unwrap();
        setup.assert_finds_coffee();
    }
    fs::remove_dir_all(setup.home.root.join(".cache")).unwrap();
    setup.assert_finds_coffee();

    fs::remove_dir_all(setup.home.root.join(".cache")).unwrap();
    setup.home.write(".cache", "not a folder");
    setup.assert_words_alone("cannot be cached");
}

#[test]
fn searches_at_once_share_one_cache() {
    let setup = Setup::new(sound);
    let start = |_| {
        let mut command = setup.home.command(&["recall", FILE, "coffee", "--json"]);
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    for search in Vec::from_iter((0..4).map(start)) {
        assert_eq!(first_of(search.wait_with_output().unwrap().into()).0, COFFEE);
    }
    setup.assert_finds_coffee();
    assert_eq!(setup.caches().len(), 1);
}

#[test]
fn forget_removes_the_vectors_even_when_meaning_is_off_again() {
    let setup = Setup::new(sound);
    setup.assert_finds_coffee();
    setup.home.configure("");
    assert_eq!(setup.home.run(&["forget", FILE, "no coffee after noon", "--yes"]).exit, 0);
    assert_eq!(setup.caches(), [""; 0].map(PathBuf::from));
}

#[test]
fn a_vector_goes_when_its_passage_is_deleted_by_hand() {
    let setup = Setup::new(sound);
    let (without, embed) = (setup.home.read(FILE), || setup.home.one(&["engine", "embed"])["added"].take());
    let with = format!("{without}\n## Pets\n- The dog sleeps.\n");
    embed();
    let added = [&with, &with, &without, &with].map(|text| (setup.home.write(FILE, text), embed()).1);
    assert_eq!(added, [1, 0, 0, 1]);
}

#[test]
fn the_daemon_embeds_what_is_watched_and_tries_again_after_a_failure() {
    let setup = Setup::new(|call| if call.number == 1 { Answer::json(404, json!({})) } else { sound(call) });
    let daemon = Daemon::start(&setup.home);
    wait_until("it has embedded all", || daemon.said().contains("embedded"));
    setup.home.append(FILE, "\n## Pets\n- The dog sleeps.\n");
    wait_until("it has embedded what is new", || daemon.said().contains("embedded 1 passage"));
    assert!(daemon.stop().contains("cannot embed for now"));
    assert_eq!(setup.home.one(&["engine", "embed"])["added"], 0);
}

#[test]
fn meaning_reaches_into_an_archive_that_is_large_enough_for_an_index() {
    let setup = Setup::new(sound);
    let filler = format!("## Routine\n{}\n", "- Ran the tests, and all of them passed as they always do.\n".repeat(40));
    setup.home.append(ARCHIVE, &filler.repeat(130));
    setup.assert_finds_coffee();
}
