//! What users see, in full. After a deliberate change, run with `INSTA_UPDATE=always` and read the diff.

use std::fs;
use std::path::Path;

use insta::assert_snapshot;
use serde_json::Value;

use crate::support::Home;

/// A sample in this repository, and a budget that it is over.
const SHAPES: [(&str, &str); 7] = [
    ("docs/sample/MEMORY.md", "3500"),
    ("tests/fixtures/shapes/index.md", "900"),
    ("tests/fixtures/shapes/newest-first.md", "1200"),
    ("tests/fixtures/shapes/notes.md", "750"),
    ("tests/fixtures/shapes/subjects.md", "1800"),
    ("tests/fixtures/shapes/timestamps.md", "1100"),
    ("tests/fixtures/shapes/underlined.md", "1100"),
];

/// A home with a watched copy of the sample, and the copy's name.
fn home_with((sample, budget): (&'static str, &str)) -> (Home, &'static str) {
    let (home, name) = (Home::new(), sample.rsplit('/').next().unwrap());
    home.write(name, fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(sample)).unwrap());
    home.configure(&format!("[[watch]]\npaths = [\"~/{name}\"]\nbudget = {budget}\n"));
    (home, name)
}

/// Each command, with its output piped. JSON gets a line for each field.
fn session(home: &Home, commands: &[&str]) -> String {
    let shown = |command: &&str| {
        let ran = home.run(&command.split(' ').collect::<Vec<_>>());
        let pretty = |line| format!("{:#}\n", serde_json::from_str::<Value>(line).unwrap());
        let out = if command.ends_with("--json") { ran.out.lines().map(pretty).collect() } else { ran.out };
        format!("$ memcondense {command}\n{out}{}[exit {}]\n\n", ran.err, ran.exit)
    };
    home.steady(&commands.iter().map(shown).collect::<String>())
}

#[test]
fn help() {
    let commands =
        "init daemon condense plan diff undo status recall show restore mcp hook log engine transcript completions man";
    let each: Vec<String> = commands.split(' ').map(|command| format!("{command} --help")).collect();
    let all: Vec<&str> = ["--help"].into_iter().chain(each.iter().map(String::as_str)).collect();
    assert_snapshot!(session(&Home::new(), &all));
}

#[test]
fn each_shape_is_planned_and_condensed() {
    for shape in SHAPES {
        let (home, name) = home_with(shape);
        let original = home.read(name);
        let said = session(&home, &[&format!("plan {name}"), &format!("condense {name}")]);
        home.assert_nothing_lost(&original, name);
        assert_snapshot!(format!("shape-{}", name.trim_end_matches(".md").to_lowercase()), said + &home.read(name));
    }
}

#[test]
fn archive() {
    let (home, name) = home_with(SHAPES[2]);
    home.expect("condensed", &["condense", name]);
    assert_snapshot!(home.steady(&home.read("newest-first.archive.md")));
}

#[test]
fn status() {
    let (home, _) = home_with(SHAPES[0]);
    assert_snapshot!(session(&home, &["status", "condense MEMORY.md", "status", "log", "undo MEMORY.md"]));
}

#[test]
fn json() {
    let (home, _) = home_with(SHAPES[4]);
    let commands = [
        "plan subjects.md --json",
        "condense subjects.md --json",
        "condense subjects.md --if-needed --json",
        "condense missing.md --json",
        "status --json",
        "recall subjects.md divider --json",
        "undo subjects.md --json",
        "log --json",
    ];
    assert_snapshot!(session(&home, &commands));
}

#[test]
fn transcript() {
    let home = Home::new();
    let call = |id: usize| {
        let call = serde_json::json!({"id": id.to_string(), "type": "function", "function": {"name": "ls", "arguments": "{}"}});
        [
            serde_json::json!({"role": "user", "content": format!("List folder {id}.")}),
            serde_json::json!({"role": "assistant", "tool_calls": [call]}),
            serde_json::json!({"role": "tool", "tool_call_id": id.to_string(), "content": "a file\n".repeat(900)}),
        ]
    };
    home.write("chat.json", Value::from_iter((0..12).flat_map(call)).to_string());
    assert_snapshot!(session(
        &home,
        &["transcript chat.json --protect-tokens 5000 --min-recovered 1000 --out small.json --json"]
    ));
}

#[test]
fn recall() {
    let searches = [(0, "webhook"), (3, "VPN"), (4, "refunds"), (4, "fault"), (5, "boiler"), (6, "shellac")];
    let found = searches.map(|(shape, query)| {
        let (home, name) = home_with(SHAPES[shape]);
        home.expect("condensed", &["condense", name]);
        session(&home, &[&format!("recall {name} {query}")])
    });
    assert_snapshot!(found.concat());
}
