//! `memcondense mcp`, spoken to as a host would.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::Home;

pub struct Session {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Session {
    pub fn start(home: &Home, files: &[&str]) -> Self {
        Self::start_as("test", home, files)
    }

    fn start_as(client: &str, home: &Home, files: &[&str]) -> Self {
        let mut command = home.command(&[&["mcp"], files].concat());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut session = Self { replies: BufReader::new(child.stdout.take().unwrap()), child };
        let client = json!({ "name": client, "version": "1" });
        session.ask("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }));
        session.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        session
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        self.reply()
    }

    fn reply(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// What the model reads: the reply, or why there is none.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<Value, String> {
        let result = self.ask("tools/call", json!({ "name": tool, "arguments": arguments }))["result"].take();
        let text = result["content"][0]["text"].as_str().unwrap();
        if result["isError"] == true { Err(text.to_owned()) } else { Ok(serde_json::from_str(text).unwrap()) }
    }

    fn texts(&mut self, arguments: Value) -> Vec<String> {
        let reply = self.call("recall", arguments).unwrap();
        reply["results"].as_array().unwrap().iter().map(|hit| hit["text"].as_str().unwrap().to_owned()).collect()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let exit = self.child.wait().unwrap();
        assert!(exit.success() || std::thread::panicking());
    }
}

#[test]
fn watched_files_are_served_and_no_others() {
    let home = Home::new();
    home.configure("[[watch]]\npaths = [\"~/notes/*.md\"]\n");
    home.write("notes/a.md", "- The relay hangs.\n");
    let outside = home.write("outside.md", "- The relay key.\n");
    symlink(&outside, home.root.join("notes/link.md")).unwrap();
    symlink(home.write("notes/.env", "The relay token.\n"), home.root.join("notes/env.md")).unwrap();
    let mut session = Session::start(&home, &[]);
    assert_eq!(session.texts(json!({ "query": "relay" })), ["- The relay hangs."]);
    for file in [outside.to_str().unwrap(), "notes/../outside.md", "notes/link.md", "env.md"] {
        for (tool, arguments) in
            [("recall", json!({ "query": "relay", "file": file })), ("status", json!({ "file": file }))]
        {
            assert!(session.call(tool, arguments).unwrap_err().contains("not served"), "{file}");
        }
    }
    home.write("notes/b.md", "- The relay is new.\n");
    assert_eq!(session.texts(json!({ "query": "relay", "file": "~/notes/b.md" })), ["- The relay is new."]);
    assert_eq!(session.call("status", json!({})).unwrap()["files"].as_array().unwrap().len(), 2);
    assert!(!home.state_folder().exists());
}

#[test]
fn a_named_file_is_served_alone_until_it_becomes_a_link() {
    let home = Home::new();
    home.configure("[[watch]]\npaths = [\"~/*.md\"]\n");
    let (named, other) = (home.write("a.md", "- The relay hangs.\n"), home.write("b.md", "- The relay key.\n"));
    let mut session = Session::start(&home, &["a.md"]);
    assert_eq!(session.texts(json!({ "query": "relay" })), ["- The relay hangs."]);
    std::fs::remove_file(&named).unwrap();
    symlink(other, named).unwrap();
    assert!(session.call("recall", json!({ "query": "relay" })).unwrap_err().contains("no memory file"));
}

#[test]
fn replies_are_bounded_and_bad_calls_are_survived() {
    let home = Home::new();
    home.write("a.md", (0..50).map(|number| format!("- {number} {}\n", "relay ".repeat(900))).collect::<String>());
    let mut session = Session::start(&home, &["a.md"]);
    for (arguments, cause) in [(json!({}), "query"), (json!({ "query": "?" }), "no words"), (json!({ "q": 1 }), "`q`")]
    {
        assert!(session.call("recall", arguments).unwrap_err().contains(cause));
    }
    assert_eq!(session.ask("tools/call", json!({ "name": "condense" }))["error"]["code"], -32602);
    let reply = session.call("recall", json!({ "query": "relay", "limit": 1000 })).unwrap();
    assert_eq!((reply["results"].as_array().unwrap().len(), &reply["left_out"]), (4, &16.into()));
}

#[test]
fn a_line_that_cannot_be_read_gets_an_error_with_its_id() {
    let home = Home::new();
    home.write("a.md", "- The relay hangs.\n");
    let mut session = Session::start(&home, &["a.md"]);
    let call = |query: &[u8]| {
        let start = br#"{"jsonrpc":"2.0","method":"tools/call","params":{"name":"recall","arguments":{"query":""#;
        [start, query, br#""}},"id":7}"#].concat()
    };
    for (line, code, id) in [
        (call(br"relay \ud83d"), -32700, json!(7)),
        (call(b"relay \xff"), -32700, json!(7)),
        (br#"{"jsonrpc":"2.0","id":"a","method":"tools/ca"#.to_vec(), -32700, json!("a")),
        (b"hello".to_vec(), -32700, Value::Null),
        (b"[".repeat(100_000), -32700, Value::Null),
        (br#"{"id":8,"method":"ping"}"#.to_vec(), -32600, json!(8)),
        ([&br#"{"id":9,"method":""#[..], &vec![b'a'; 17 << 20]].concat(), -32600, json!(9)),
    ] {
        // The blank line and the faulty notification get no answer. The ping shows that the line had just one.
        let quiet = b"\n\r\n{\"method\":\"notifications/other\"}\n";
        session.child.stdin.as_mut().unwrap().write_all(&[&line[..], quiet].concat()).unwrap();
        let error = session.ask("ping", json!({}));
        assert_eq!((&error["error"]["code"], &error["id"]), (&json!(code), &id), "{error}");
        assert_eq!(session.reply()["result"], json!({}));
    }
    assert_eq!(session.texts(json!({ "query": "relay" })), ["- The relay hangs."]);
}

#[test]
fn with_no_host_it_prints_nothing_and_ends() {
    let ran = Home::new().run(&["mcp"]);
    assert!(ran.exit == 0 && ran.out.is_empty() && ran.err.contains("memcondense init"), "{ran:?}");
}

#[test]
fn a_whole_entry_is_read_in_parts_from_served_files_only() {
    let home = Home::new();
    let entry = format!("## 2026-03-01 Relay\n{}- The relay hangs.", "- 詳細は別の記録にある。\n".repeat(1500));
    home.write("memory.md", &entry);
    home.write("other.md", "- The relay key.\n");
    let mut session = Session::start(&home, &["memory.md"]);
    let id = session.call("recall", json!({ "query": "hangs" })).unwrap()["results"][0]["id"].take();
    let (mut parts, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let mut part = session.call("show", json!({ "id": id, "offset": offset })).unwrap();
        offset = part["next_offset"].take();
        parts.push(part["text"].as_str().unwrap().to_owned());
    }
    assert_eq!((parts.len(), parts.concat()), (3, entry));
    let other = home.one(&["recall", "other.md", "key"])["id"].take();
    for (arguments, cause) in [
        (json!({ "id": other }), "no entry has the id"),
        (json!({ "id": other, "file": "other.md" }), "not served"),
        (json!({ "id": id, "offset": 23 }), "no part starts"),
        (json!({ "id": "relay" }), "is not an id"),
    ] {
        assert!(session.call("show", arguments).unwrap_err().contains(cause), "{cause}");
    }
}

#[test]
fn a_project_is_served_with_the_memory_of_the_host_that_asks() {
    let home = Home::new();
    home.configure("[[watch]]\npaths = [\"~/*/log.md\", \"~/.claude/projects/*/memory/MEMORY.md\"]\n");
    home.write("shop/log.md", "- The relay hangs.\n");
    home.write("shop/CLAUDE.md", "@../diary/log.md\n");
    home.write("diary/log.md", "- The relay key.\n");
    home.write(home.claude_memory("shop"), "- The relay is slow.\n");
    home.write(home.claude_memory("diary"), "- The relay token.\n");
    let secret = home.one(&["recall", "diary/log.md", "relay"])["id"].take();
    for (client, flags, count) in [
        ("claude-code", &[][..], 2),
        ("codex-mcp-client", &[], 1),
        ("test", &[], 1),
        ("test", &["--host", "claude-code"], 2),
    ] {
        let mut session = Session::start_as(client, &home, &[&["--project", "shop"], flags].concat());
        let mut texts = session.texts(json!({ "query": "relay" }));
        texts.sort();
        assert_eq!(texts, ["- The relay hangs.", "- The relay is slow."][..count], "{client}");
        assert!(session.call("show", json!({ "id": secret })).is_err());
        assert!(session.call("recall", json!({ "query": "relay", "file": "diary/log.md" })).is_err());
        let status = session.call("status", json!({})).unwrap();
        assert!(
            status["files"].as_array().unwrap().len() == count + 1 && !status.to_string().contains("diary"),
            "{status}"
        );
    }
    let mut at_home = Session::start(&home, &["--project"]);
    assert!(at_home.call("recall", json!({ "query": "relay" })).unwrap_err().contains("no memory file"));
    for flags in [&["--project", "gone"][..], &["--project", "--host", "cursor"], &["--host", "codex"]] {
        assert_eq!(home.run(&[&["mcp"], flags].concat()).exit, 2);
    }
}
