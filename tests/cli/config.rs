//! The configuration file, and the flags that override it.

use crate::support::Home;
use crate::support::diaries::diary;

const WATCH: &str = "[[watch]]\npaths = [\"~/agents/*/memory.md\"]\nexclude = [\"old\"]\nbudget = \"8 kB\"\nkeep = 2\n";

fn result_size(home: &Home, file: &str, flags: &[&str]) -> u64 {
    home.write(file, diary(300));
    let plan = home.one(&[&["plan", file], flags].concat());
    plan["fixed_bytes"].as_u64().unwrap() + plan["ceiling_bytes"].as_u64().unwrap()
}

#[test]
fn flags_outrank_a_watch_and_a_watch_outranks_the_profile() {
    let home = Home::new();
    home.configure(&format!(
        "{WATCH}[profiles.mine]\npaths = [\"**/diary.md\"]\nbudget = 20000\n[profiles.squad]\nbudget = 30000\n"
    ));
    assert_eq!(result_size(&home, "agents/a/memory.md", &[]), 5600);
    assert_eq!(result_size(&home, "agents/a/memory.md", &["--budget", "10000"]), 7000);
    assert_eq!(result_size(&home, "agents/old/memory.md", &[]), 32_768 * 7 / 10);
    assert_eq!(result_size(&home, "agents/a/b/memory.md", &["--profile", "squad"]), 21_000);
    assert_eq!(result_size(&home, "Diary.md", &[]), 14_000);
    home.expect("condensed", &["condense", "agents/a/memory.md"]);
    assert_eq!(home.read("agents/a/memory.md").matches("\n## 2025").count(), 2);
}

#[test]
fn the_ratios_can_be_changed_and_the_file_named_anywhere_on_the_line() {
    let home = Home::new();
    home.write("other.toml", "[room]\ngoal = 0.5\n");
    assert_eq!(result_size(&home, "memory.md", &["--config", "other.toml"]), 16_384);
    assert_eq!(home.run(&["--config", "other.toml", "log"]).exit, 0);
    assert_eq!(home.run(&["--config", "missing.toml", "log"]).exit, 78);
}

#[test]
fn it_reads_the_same_as_windows_saves_it() {
    let home = Home::new();
    home.configure(&format!("\u{feff}{}", WATCH.replace('\n', "\r\n")));
    assert_eq!(result_size(&home, "agents/a/memory.md", &[]), 5600);
    home.write(
        ".config/memcondense/config.toml",
        format!("\u{feff}{WATCH}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    assert!(home.run(&["log"]).err.contains("UTF-16"));
}

#[test]
fn a_bad_setting_is_named_with_what_would_do() {
    for (text, expected) in [
        ("[[watch]]\npaths = [\"a.md\"]\nbugdet = 1", "line 3: there is no setting `bugdet` here"),
        ("[[watch]]\npaths = [\"a.md\"]\nkeep = \"ten\"", "line 3: `keep` must be a whole number"),
        ("watch = [{ paths = [\"a.md\"], max_lines = 0 }]", "`max_lines` must be a whole number above zero"),
        ("[[watch]]\npaths = \"a.md\"", "`paths` must be a list in square brackets"),
        ("[[watch]]\npaths = [\n  3,\n]", "line 3: `paths` must be text in quotes"),
        ("[[watch]]\npaths = [\"a.md\"]\nbudget = true", "`budget` must be a size like"),
        ("[engines.a]\nmodel = \"m\"", "`kind` is missing"),
        ("[watch]\npaths = [\"a.md\"]", "write [[watch]]"),
        ("[[daemon]]\nevents = true", "write [daemon]"),
        ("daemon = 3", "`daemon` must be a table"),
        ("[daemon]\nquiet = 30", "\"90s\""),
        ("leases = \"no\"", "`leases` must be true or false"),
        ("leases = true\nleases = false", "line 2: this is set twice"),
        ("engine = local", "`engine` needs quotes"),
        ("engine = \"local", "a quote is not closed"),
        ("[engines.a]\nkind = \"gpt\"", "`kind` cannot be `gpt`; choose one of \"openai\""),
        ("[engines.a]\nkind = 3", "`kind` must be a name in quotes"),
        ("[room]\npin_bytes = 70000", "`pin_bytes` must be a whole number from 0 to 65535"),
        ("[profiles.squad]\nmax_lines = -1", "[profiles.squad]: `max_lines` must be a whole number above zero"),
        ("[start_up.gemini]\nimports = { depth = 900 }", "[start_up.gemini]: `imports.depth` must be a whole"),
        ("[[watch]]\npaths = [\"a.md\"]\nbudget = \"lots\"", "32KiB"),
        ("[[watch]]\npaths = []", "no paths"),
        ("[[watch]]\npaths = [\"$HOME/a.md\"]", "start it with ~/"),
        ("[[watch]]\npaths = [\"~/notes/\"]", "*.md"),
        ("[[watch]]\npaths = [\"a[.md\"]", "not a path pattern"),
        ("[[watch]]\npaths = [\"a.md\"]\nprofile = \"claude\"", "claude-code"),
        ("[[watch]]\npaths = [\"~/*/../a.md\"]", "after a wildcard"),
        ("engine = \"local\"", "[engines.local]"),
        ("[room]\ntarget = 80", "like 0.8"),
        ("[room]\ngoal = 0.9\nsecond_goal = 0.9", "below room.trigger"),
        ("[profiles.squad]\nbudgett = 5", "[profiles.squad]"),
        ("max_file_size = \"9 tokens\"", "in bytes"),
    ] {
        let home = Home::new();
        home.configure(text);
        let ran = home.run(&["log"]);
        assert!(ran.exit == 78 && ran.err.contains(expected) && ran.err.contains("config.toml"), "{ran:?}");
        assert!(!ran.err.contains("expected"), "{ran:?}");
    }
}

#[test]
fn a_bad_flag_is_a_usage_error() {
    for flags in [["--budget", "0"], ["--max-lines", "0"], ["--engine", "nope"], ["--profile", "nope"]] {
        assert_eq!(Home::new().run(&[&["condense", "memory.md"], &flags[..]].concat()).exit, 2, "{flags:?}");
    }
}

#[test]
fn the_example_is_valid_and_its_commented_defaults_are_the_defaults() {
    let (home, example) = (Home::new(), include_str!("../../config/config.example.toml"));
    home.configure(example);
    let usual = result_size(&home, "memory.md", &[]);
    let room = example.split_once("[room]\n").unwrap().1.split("\n\n").next().unwrap();
    home.configure(&format!("[room]\n{}", room.lines().map(|line| format!("{}\n", &line[2..])).collect::<String>()));
    assert_eq!(result_size(&home, "memory.md", &[]), usual);
}

#[test]
fn completions_and_the_manual_need_no_configuration() {
    let home = Home::new();
    home.configure("not toml");
    assert!(home.run(&["completions", "bash"]).out.contains("--if-needed"));
    assert!(home.run(&["man"]).out.contains(".TH memcondense"));
}
