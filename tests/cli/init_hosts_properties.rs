//! Whatever the settings look like, `init` only adds to them and `uninstall` gives them back.

use fastrand::Rng;
use serde_json::Value;

use crate::init_hosts::{CODEX, FILES, HERMES, OPENCLAW_SETTINGS, all_settings, home_with_hosts, parsed, set_up};

const CASES: u64 = 40;
const KEY: &str = "made-up-key";

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

/// One choice from some of the groups, in any order.
fn some<'a>(random: &mut Rng, groups: &[&[&'a str]]) -> Vec<&'a str> {
    let mut chosen = Vec::from_iter(groups.iter().map(|choices| pick(random, choices)));
    random.shuffle(&mut chosen);
    chosen.split_off(random.usize(..=groups.len()))
}

/// `<` and `>` stand for the space inside brackets, and `|` for a comma and the space after it.
fn json(random: &mut Rng, is_json5: bool) -> String {
    let members = some(
        random,
        &[
            &[r#""env": {<"TOKEN": "made-up-key">}"#],
            &[r#""z\u00e9ro" : [1.50, 1e3, "é\/😀", null]"#],
            &[
                r#""hooks": {}"#,
                r#""hooks": null"#,
                r#""hooks": {<"SessionStart": [ ]>}"#,
                r#""hooks": {<"Stop": []|"SessionStart": [<{"hooks": [{"command": "other hook codex || true"}]}>]>}"#,
            ],
            &[r#""mcpServers": { /* later */ }"#, r#""mcpServers":{<"other": {<"command": "x"|"args": []>}>}"#],
            &[r#""mcp": {}"#, r#""mcp": {<"servers": {<"other": {"command": "x"}>}>}"#],
        ],
    );
    let (mut text, mut depth) = (String::new(), 0);
    let (indent, is_one_line) = (pick(random, &["  ", "    ", "\t"]), random.u8(..4) == 0);
    let template = if members.is_empty() {
        pick(random, &["{}", "{\n}", "{ }"]).to_owned()
    } else {
        format!("{{<{}>}}", members.join("|"))
    };
    for c in template.replace("||", "\0").chars() {
        match c {
            '<' => depth += 1,
            '>' => depth -= 1,
            '|' => text.push(','),
            _ => {
                text.push(c);
                continue;
            }
        }
        if c == '>' && is_json5 && random.bool() {
            text.push(',');
        }
        if !is_one_line {
            text +=
                &format!("{}\n{}", pick(random, &["", "", "", " // note", " /* note */", "\n"]), indent.repeat(depth));
        }
    }
    let text = if is_json5 { text.replace("\"mcp\"", "mcp").replace("\"x\"", "'x'") } else { text };
    format!("{}{}\n", pick(random, &["", "// note\n"]), text.replace('\0', "||"))
}

fn toml(random: &mut Rng) -> String {
    let top = some(
        random,
        &[&["features.a = true\nmodel='m' # note\nfeatures.b = 1\n"], &["text = \"\"\"\n[a]\n\"\"\"\n\n"]],
    );
    let tables = some(
        random,
        &[
            &[
                "[mcp_servers]\n",
                "# note\n[mcp_servers.other]\n  command = \"x\"\n  env = { TOKEN = 'made-up-key' }\n\n",
            ],
            &["[projects.\"/é\"]\ntrust_level = \"trusted\"\n\n\n"],
            &["[[hooks.Stop]]\nsince = 2026-01-01\n# note\n"],
        ],
    );
    [top, tables].concat().concat()
}

fn yaml(random: &mut Rng) -> String {
    let members = some(
        random,
        &[
            &["model:\n  api_key: 'made-up-key'  # note\n\n"],
            &["# note\ntoolsets:\n- a\n- é\n", "base: &base {a: 1}\nother: *base\n"],
            &["prompt: |\n  One.\n\n  Two.\nchannels:\n  12: on\n"],
            &[
                "mcp_servers: {}\n",
                "mcp_servers:\n",
                "mcp_servers:\n  other:\n    command: x\n    args: [a, b]\n",
                "mcp_servers:\n    # note\n    other: {command: x}\n\n",
            ],
        ],
    );
    [pick(random, &["", "", "---\n", "# note\n"]), &members.concat(), pick(random, &["", "# note\n"])].concat()
}

fn settings_file(random: &mut Rng, name: &str) -> String {
    let text = match name {
        CODEX => toml(random),
        HERMES => yaml(random),
        _ => json(random, name == OPENCLAW_SETTINGS),
    };
    let text = match random.u8(..5) {
        0 => text.replace('\n', "\r\n"),
        1 => text.replacen('\n', "\r\n", 1),
        2 => text.trim_end().to_owned(),
        _ => text,
    };
    format!("{}{text}", pick(random, &["", "", "", "\u{feff}"]))
}

/// Whether `new` has all that `old` has.
fn holds(new: &Value, old: &Value) -> bool {
    match old {
        Value::Object(table) => table.iter().all(|(key, value)| new.get(key).is_some_and(|it| holds(it, value))),
        Value::Array(list) => new.as_array().is_some_and(|it| it.starts_with(list)),
        _ => old.is_null() || new == old,
    }
}

/// The letters of all words and comments, in their order.
fn only_adds(old: &str, new: &str) -> bool {
    let mut rest = new.chars();
    old.replace("\"hooks\": null", "").chars().filter(|c| c.is_alphanumeric()).all(|c| rest.any(|it| it == c))
}

#[test]
fn init_only_adds_and_uninstall_gives_back_every_byte() {
    for seed in 0..CASES {
        let (home, mut random) = (home_with_hosts(), Rng::with_seed(seed));
        let old = FILES.map(|name| settings_file(&mut random, name));
        FILES.iter().zip(&old).for_each(|(name, text)| drop(home.write(name, text)));
        match random.u8(..4) {
            0 => drop(set_up(&home, "all", &["--no-hooks"])),
            1 => drop(set_up(&home, "all", &["--config", "first.toml"])),
            _ => {}
        }
        let rows = set_up(&home, "all", &[]);
        for (name, old) in FILES.iter().zip(&old) {
            let (new, row) = (home.read(name), rows.iter().find(|row| row["path"].as_str().unwrap().ends_with(name)));
            let case = format!("seed {seed}: {}\n{old:?}\n{new}", row.unwrap()["detail"]);
            assert!(new.contains("memcondense init") && !new.contains("first.toml"), "{case}");
            assert!(holds(&parsed(name, &new), &parsed(name, old)) && only_adds(old, &new), "{case}");
            let is_windows = |text: &str| text.contains('\n') && !text.replace("\r\n", "").contains('\n');
            assert!(is_windows(&new) == is_windows(old) || old.contains('\r') && !is_windows(old), "{case}");
            assert_eq!(new.starts_with('\u{feff}'), old.starts_with('\u{feff}'), "{case}");
        }
        let mut receipts = home.state_folder().join("receipts").read_dir().unwrap();
        assert!(receipts.all(|file| !home.read(file.unwrap().path()).contains(KEY)));
        assert_eq!(home.run(&["uninstall"]).exit, 0, "seed {seed}");
        assert_eq!(all_settings(&home), old.map(Some), "seed {seed}");
    }
}

#[test]
fn uninstall_keeps_what_has_changed_since() {
    let changed = |text: &str| text.replace("note", "a new note").replace(KEY, "a-new-key");
    for seed in CASES..CASES * 3 / 2 {
        let (home, mut random) = (home_with_hosts(), Rng::with_seed(seed));
        let old = FILES.map(|name| settings_file(&mut random, name));
        FILES.iter().zip(&old).for_each(|(name, text)| drop(home.write(name, text)));
        set_up(&home, "all", &[]);
        FILES.iter().for_each(|name| drop(home.write(name, changed(&home.read(name)))));
        assert_eq!(home.run(&["uninstall"]).exit, 0, "seed {seed}");
        for (name, wanted) in FILES.iter().zip(old.map(|text| changed(&text))) {
            let new = home.read(name);
            let case = format!("seed {seed}\n{wanted:?}\n{new:?}");
            assert!(parsed(name, &new) == parsed(name, &wanted), "{case}");
            assert_eq!(new.matches("note").count(), wanted.matches("note").count(), "{case}");
        }
    }
}
