//! What `status` says of the files around one: totals, topic files, wiki links and imports.

use serde_json::{Value, json};

use crate::support::Home;

const INDEX: &str = ".claude/projects/shop/memory/MEMORY.md";

fn fill(home: &Home, files: &[(&str, usize)]) {
    for (name, size) in files {
        home.write(name, "x".repeat(*size));
    }
}

fn file_name(row: &Value) -> &str {
    row["path"].as_str().unwrap().rsplit('/').next().unwrap()
}

/// Each import's name, and why it is not loaded.
fn imports(home: &Home, file: &str) -> Vec<String> {
    let said = |row: &Value| {
        file_name(row).to_owned() + &row["not_loaded"].as_str().map_or(String::new(), |why| format!(": {why}"))
    };
    home.one(&["status", file])["imports"].as_array().unwrap().iter().map(said).collect()
}

#[test]
fn a_memory_bank_has_one_total_for_every_page_watched_or_not() {
    let home = Home::new();
    let pages = [("progress.md", 3000), ("activeContext.md", 200), ("projectbrief.md", 40), ("api/auth.md", 5)];
    for (name, size) in pages.into_iter().chain([(".DS_Store", 9), ("../memory-archive/progress.archive.md", 9)]) {
        home.write(format!("shop/memory-bank/{name}"), "x".repeat(size));
    }
    home.write("shop/memory-bank/logo.png", b"\x89PNG\0\0");
    home.configure(
        "[[watch]]\npaths = [\"~/shop/memory-bank/progress.md\", \"~/shop/memory-bank/activeContext.md\"]\n",
    );
    let rows = home.rows(&["status"]);
    assert_eq!(Vec::from_iter(rows.iter().map(|row| &row["total"]["used"])), [3245, 3245]);
    assert_eq!(home.run(&["status"]).out.matches("3,245 bytes in 4 files").count(), 1);
    home.write("alone.md", "x");
    assert_eq!(home.one(&["status", "alone.md"])["total"], Value::Null);
}

#[test]
fn start_up_files_are_counted_as_their_host_cuts_them() {
    let home = Home::new();
    let sizes = [("MEMORY", 19_000), ("AGENTS", 25_000), ("SOUL", 18_000), ("USER", 5000), ("other", 900)];
    for (name, size) in sizes {
        home.write(format!(".openclaw/workspace/{name}.md"), "é".repeat(size));
    }
    let command = ["status", ".openclaw/workspace/MEMORY.md"];
    let total = home.one(&command)["total"].clone();
    assert_eq!([&total["used"], &total["limit"], &total["files"][0]["cut_at"]], [61_000, 60_000, 20_000]);
    let out = home.run(&command).out;
    assert!(out.contains("loads only 60,000") && out.contains("USER.md (the host loads only 4,000"), "{out}");
    let rules = ".openclaw/workspace/AGENTS.md";
    assert!(home.run(&["status", rules]).out.contains("25,000 / 20,000 characters"));
    assert_eq!(home.one(&["condense", rules])["outcome"], "protected");
    home.configure("[start_up.openclaw]\nbudget = \"90000 utf16\"\n");
    assert!(home.run(&command).out.contains("61,000 characters in 4 files, of the 90,000"));

    fill(&home, &[("repo/.git/HEAD", 0), ("AGENTS.md", 1), ("repo/AGENTS.md", 700), ("repo/web/AGENTS.md", 50)]);
    let total = home.one(&["status", "repo/web/AGENTS.md"])["total"].clone();
    assert_eq!([&total["used"], &total["limit"]], [750, 32_768]);
}

#[test]
fn claude_codes_total_has_each_file_once_from_the_home_folder_down() {
    let home = Home::new();
    let project = home.root.join("code/shop").to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let memory = format!(".claude/projects/{project}/memory/MEMORY.md");
    fill(
        &home,
        &[(".claude/CLAUDE.md", 10_000), ("code/CLAUDE.md", 2000), (&memory, 300), ("code/other/CLAUDE.md", 7)],
    );
    fill(&home, &[("code/shop/.claude/rules/style.md", 40)]);
    home.write("code/shop/.claude/rules/api.md", "---\npaths: src/api/**\n---\nLoaded only on demand.\n");
    let own = "@../CLAUDE.md @.claude/rules/style.md\n";
    home.write("code/shop/CLAUDE.md", own);
    let row = home.one(&["status", "code/shop/CLAUDE.md"]);
    assert_eq!([&row["total"]["used"], &row["with_imports"]], [12_340 + own.len(), 2040 + own.len()]);
    assert_eq!(row["bytes"], own.len());
}

#[test]
fn imports_are_read_from_prose_however_the_file_was_saved() {
    let text = "@first.md\n\n- See @docs/second_one.md#setup and **@docs/my\\ third.md** or @~/mine.md\n\n\
                Ask @maria or maria@first.md about @types/node, `@code.md` and @gone.md\n\n\
                ```\n@code.md\n```\n\n    @code.md\n\n<!-- @comment.md -->\n";
    for saved in [text.to_owned(), format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))] {
        let home = Home::new();
        for name in ["first", "docs/second_one", "docs/my third", "../mine", "code", "comment"] {
            home.write(format!("shop/{name}.md"), "Text.\n");
        }
        for name in ["CLAUDE", "GEMINI", "AGENTS"] {
            home.write(format!("shop/{name}.md"), &saved);
        }
        let gone = "gone.md: it does not exist";
        assert_eq!(imports(&home, "shop/CLAUDE.md"), ["first.md", "second_one.md", "my third.md", "mine.md", gone]);
        assert_eq!(imports(&home, "shop/GEMINI.md")[3..], ["mine.md: it is outside the project", gone, "comment.md"]);
        assert_eq!(imports(&home, "shop/AGENTS.md"), [""; 0], "its host has no imports");
    }
}

#[test]
fn an_import_that_ends_a_sentence_is_told_why_it_fails() {
    let home = Home::new();
    home.write("shop/style.md", "Text.\n");
    home.write("shop/CLAUDE.md", "Read @gone.md, and then @style.md.\n");
    let stop = "style.md.: the punctuation counts as part of the name; put a space before it";
    assert_eq!(imports(&home, "shop/CLAUDE.md"), ["gone.md,: it does not exist", stop]);
}

#[test]
fn imports_stop_where_each_host_stops() {
    let home = Home::new();
    for step in 1..8 {
        home.write(format!("deep/{step}.md"), format!("@{}.md", step + 1));
    }
    home.write("back.md", "@round.md @same.md");
    home.write("round.md", "@back.md");
    home.write("same.md", "Text.");
    home.write("logo.png", b"\0\0");
    let circle = "back.md: the imports go round in a circle";
    for (host, depth, again) in [("CLAUDE.md", 4, None), ("GEMINI.md", 5, Some("same.md"))] {
        home.write(host, "@back.md @same.md");
        assert_eq!(
            imports(&home, host),
            Vec::from_iter(["back.md", "round.md", circle, "same.md"].into_iter().chain(again))
        );
        home.write(host, "@deep/1.md");
        assert_eq!(
            imports(&home, host)[depth..],
            [format!("{}.md: the host follows imports only {depth} deep", depth + 1)]
        );
        home.write(host, "@logo.png @./deep");
        let said = imports(&home, host);
        assert!(said[0].contains("binary") && said[1] == "deep: it is a folder", "{said:?}");
    }

    for step in 1..6 {
        home.write(format!("deep/{step}.md"), format!("@{}.md ", step + 1).repeat(50));
    }
    home.write("GEMINI.md", "@deep/1.md");
    assert!(imports(&home, "GEMINI.md").last().unwrap().ends_with("after the first 1,000 are not counted"));
}

#[test]
fn wiki_links_are_followed_by_path_by_name_and_onwards() {
    let home = Home::new();
    let beside = |name: &str, text: &str| home.write(INDEX.replace("MEMORY.md", name), text);
    beside("deploys.md", "See [[second-hand]].");
    beside("feedback_tests.md", "---\nname: run-tests-first\n---\n");
    for name in ["second-hand.md", "people/Ana Silva.md", "cafe\u{301}.md", "v1.2.md", "chart.png", "stray.md"] {
        beside(name, "");
    }
    let links = "- [[deploys#Friday|Deploys]]\n- [[ana silva]]\n- [[Café]]\n- [[v1.2]] ![[chart.png]]\n- [[run-tests-first]]\n\
                 - [[gone]] and `[[stray]]`, if [[ -f lock ]]\n";
    home.write(INDEX, links);
    let row = home.one(&["status", INDEX]);
    assert_eq!([&row["dead_links"], &row["unlinked"]], [&json!(["[[gone]]"]), &json!(["stray.md"])]);
}

#[test]
fn a_topic_file_past_its_hosts_limit_is_flagged() {
    let home = Home::new();
    home.write(INDEX, "- [Large](large.md) — x\n- [Full](full.md) — x\n");
    for (name, size) in [("large.md", 25_001), ("full.md", 25_000), ("MEMORY.archive.md", 90_000)] {
        home.write(INDEX.replace("MEMORY.md", name), "é".repeat(size));
    }
    let flagged = || home.one(&["status", INDEX])["oversized_topics"].clone();
    assert_eq!(flagged(), json!([{"path": "large.md", "size": 25_001, "limit": 25_000, "unit": "utf16"}]));
    home.configure("[profiles.claude-code]\ntopic_budget = \"4KiB\"\n");
    assert_eq!(Vec::from_iter(flagged().as_array().unwrap().iter().map(file_name)), ["large.md", "full.md"]);
}

#[test]
fn the_library_gives_what_the_command_does() {
    let home = Home::new();
    fill(&home, &[("memory-bank/progress.md", 30), ("memory-bank/brief.md", 12)]);
    let mut options = memcondense::Options::default();
    (options.config_file, options.state_home) = (Some(home.write("empty.toml", "")), Some(home.root.clone()));
    options.budget = Some("20".parse().unwrap());
    let status = memcondense::status(home.root.join("memory-bank/progress.md"), &options).unwrap();
    assert_eq!((status.over_budget, status.total.unwrap().used), (Some(true), 42));
}
