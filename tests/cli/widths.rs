//! What each command shows on a narrow and on a wide terminal.

use insta::assert_snapshot;
use regex::Regex;
use serde_json::{Value, json};

use crate::support::Home;
use crate::support::diaries::{entries, head};
use crate::support::terminal::WIDTHS;

const FILE: &str = "code/配送状況を追跡するサービス/a-project-with-a-long-name/.squad/agents/reviewer/history.md";
const INDEX: &str = ".claude/projects/-shop/memory/MEMORY.md";
const NOTES: &str = ".hermes/memories/MEMORY.md";

/// Files in bytes, in lines and in characters, one of which cannot fit.
fn home_with_files() -> Home {
    let home = Home::new();
    home.write(FILE, include_str!("../../docs/sample/MEMORY.md"));
    home.write("LEARNINGS.md", head(90_000) + &entries(0..14));
    let link = |n| format!("- [[topic-{n}]] — 配送状況の確認は毎朝九時に行い、遅延があれば担当者に連絡する\n");
    home.write(INDEX, (0..203).map(link).collect::<String>());
    for topic in 1..204 {
        home.write(INDEX.replace("MEMORY", &format!("topic-{topic}")), "x".repeat(if topic == 7 { 30_000 } else { 1 }));
    }
    let note = |n| format!("Zoë’s café {n} opens at nine, and its façade must be washed on day {n} of the year.");
    home.write(NOTES, Vec::from_iter((1..40).map(note)).join("\n§\n"));
    home.write(".hermes/memories/USER.md", "Zoë answers in the evening.");
    home.write("shop/CLAUDE.md", "Read @docs/style.md and @docs/gone.md first.\n");
    home.write("shop/docs/style.md", "x".repeat(40_000));
    home.configure(&format!(
        "[[watch]]\npaths = [\"~/{FILE}\"]\nbudget = 3500\n\n\
         [[watch]]\npaths = [\"~/LEARNINGS.md\", \"~/{INDEX}\", \"~/{NOTES}\", \"~/shop/CLAUDE.md\"]\n"
    ));
    home
}

fn snapshots(name: &str, make_home: fn() -> Home, commands: &[&str]) {
    let private = Regex::new(r"utf16|\bstands\b|usize|\bregions?\b|code points|backoff|non-zero").unwrap();
    for columns in WIDTHS {
        let shown = make_home().screens(columns, commands);
        assert_eq!(private.find(&shown).map(|word| word.as_str()), None, "{shown}");
        assert_snapshot!(format!("{name}-{columns}"), shown);
    }
}

#[test]
fn status_and_log() {
    let commands = ["condense LEARNINGS.md", "status", &format!("condense {FILE} {NOTES} {INDEX}"), "log"];
    snapshots("status", home_with_files, &commands);
}

#[test]
fn a_file_is_told_of_in_one_unit_only() {
    let home = home_with_files();
    let pinned = format!("## 📌 Façades\n{}\n{}", "- Wash the façade.\n".repeat(200), entries(0..9));
    home.write("pinned.md", pinned);
    let units = Regex::new(r"\d (byte|character|line|token)s").unwrap();
    for (file, flags, unit) in [(NOTES, &[][..], "character"), ("pinned.md", &["--budget", "500 tokens"], "token")] {
        let said = ["plan", "condense", "condense"].map(|command| home.run(&[&[command, file], flags].concat()).out);
        let undone = if flags.is_empty() { home.run(&["undo", file]).out } else { String::new() };
        let said = said.concat() + &undone + &home.run(&["log", "--file", file]).out;
        let found = Vec::from_iter(units.captures_iter(&said).map(|found| found[1].to_owned()));
        assert!(found.len() > 4 && found.iter().all(|found| found == unit), "{said}");
    }
}

#[test]
fn plan() {
    let commands = [FILE, INDEX, NOTES, "LEARNINGS.md"].map(|file| format!("plan {file}"));
    snapshots("plan", home_with_files, &commands.each_ref().map(String::as_str));
}

#[test]
fn recall() {
    snapshots(
        "recall",
        home_with_files,
        &[&format!("recall {FILE} pool -n 2"), &format!("recall {INDEX} topic-7 -n 1")],
    );
}

#[test]
fn errors() {
    let commands = [
        "condense a.md --budget a-good-deal-smaller",
        "condense a.md --max-lines 0",
        "plan a.md --profile nope",
        "log --since whenever-it-was",
        &format!("plan {FILE}"),
        "engine test",
        "engine test nope",
        "recall pool",
    ];
    snapshots("errors", Home::new, &commands);
}

#[test]
fn transcript() {
    let make_home = || {
        let home = Home::new();
        let turn = |id: usize| {
            let call = json!({"id": id.to_string(), "type": "function", "function": {"name": "ls", "arguments": "{}"}});
            [
                json!({"role": "user", "content": format!("List folder {id}.")}),
                json!({"role": "assistant", "tool_calls": [call]}),
                json!({"role": "tool", "tool_call_id": id.to_string(), "content": "a file\n".repeat(900)}),
            ]
        };
        home.write("chat.json", Value::from_iter((0..12).flat_map(turn)).to_string());
        home
    };
    let shrink =
        "transcript chat.json --protect-tokens 5000 --min-recovered 1000 --trim-over 9 --budget 50 --out small.json";
    snapshots("transcript", make_home, &[shrink]);
}

#[test]
fn git_setup() {
    let make_home = || {
        let home = Home::new();
        home.write("code/.squad/agents/reviewer/history.md", entries(0..3));
        home.write(FILE, entries(0..3));
        for arguments in [["init", "-q"], ["add", "code/.squad"]] {
            assert!(home.program("git").args(arguments).status().unwrap().success());
        }
        home
    };
    snapshots("git-setup", make_home, &["git-setup --dry-run", "git-setup", "git-setup"]);
    for columns in WIDTHS {
        let home = make_home();
        assert!(home.program("git").args(["add", "code"]).status().unwrap().success());
        assert!(home.on_terminal(columns, &["git-setup"], "").out.contains("long-name"));
    }
}

#[test]
fn all_help_fits() {
    let home = Home::new();
    let overview = home.run(&["--help"]).out;
    let listed = Regex::new(r"(?m)^  ([a-z][a-z-]+)  ").unwrap();
    let commands = Vec::from_iter(listed.captures_iter(&overview).map(|found| found.get(1).unwrap().as_str()));
    assert!(commands.len() > 12, "{overview}");
    for columns in WIDTHS {
        assert!(home.on_terminal(columns, &["--help"], "").out.contains("Commands:"));
        for command in commands.iter().copied().chain(["engine test"]).filter(|&command| command != "help") {
            assert_eq!(home.on_terminal(columns, &Vec::from_iter(command.split(' ').chain(["--help"])), "").exit, 0);
        }
    }
    snapshots("help", Home::new, &["plan --help", "transcript --help"]);
}

#[test]
fn what_names_the_home_folder_fits_too() {
    for columns in WIDTHS {
        let home = home_with_files();
        assert!(home.on_terminal(columns, &["condense", FILE, "--dry-run"], "").out.contains("dry run"));
        home.configure("[[watch]]\npaths = [\"a.md\"]\nbugdet = 1");
        assert_eq!(home.on_terminal(columns, &["status"], "").exit, 78);
        std::fs::remove_dir_all(home.root.join(".config")).unwrap();
        assert!(home.on_terminal(columns, &["init", "code", "--dry-run"], "").out.contains("[[watch]]"));
    }
}

#[test]
fn a_split_path_pastes_into_a_shell_and_a_pipe_gets_it_whole() {
    let home = home_with_files();
    let shown = home.on_terminal(80, &["plan", FILE], "").out;
    let pasted = Vec::from_iter(shown.lines().take(2)).join("\n");
    assert!(home.program("sh").args(["-c", &format!("test -f {pasted}")]).status().unwrap().success(), "{pasted}");
    let piped = home.run(&["status"]).out;
    assert!(piped.lines().any(|line| line.starts_with(FILE) && line.contains("/ 3,500 bytes")), "{piped}");
    let json = crate::support::terminal::on_terminal(home.command(&["status", FILE, "--json"]), 80, "").out;
    assert_eq!(json.lines().count(), 1);
}
