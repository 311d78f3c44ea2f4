//! `init` offers a model. Each `claude`, `codex`, Ollama and vendor here is a stand-in that the test made.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use serde_json::json;

use crate::init::{CONFIG, home_with_systemd, is_untouched};
use crate::support::model::{Answer, Call, MockModel, Wire};
use crate::support::{Home, Ran};

const ENVIRONMENT: &str = ".config/memcondense/environment";
const REPLY: &str = "- Old reports must be deleted before each export.";
const KEY: &str = "a\"key$that`opens\\doors";

/// Offered in this order: claude, codex, Ollama's two models, and the key.
struct Machine {
    home: Home,
    ollama: MockModel,
    gateway: MockModel,
}

impl Machine {
    fn new() -> Self {
        let home = home_with_systemd("");
        // As those that npm installs, these need an interpreter that is only on the shell's PATH.
        home.install("interpreter", "echo \"$1\" >> ~/asked; /bin/cat ~/\"$1\".reply");
        for name in ["claude", "codex"] {
            home.install(name, &format!("interpreter {name}"));
        }
        home.write("claude.reply", json!({"is_error": false, "result": REPLY}).to_string());
        let message = json!({"type": "item.completed", "item": {"type": "agent_message", "text": REPLY}});
        home.write("codex.reply", format!("{message}\n{}\n", json!({"type": "turn.completed"})));
        let models = json!({"models": [
            {"name": "tiny\u{1b}[2J", "size": 1},
            {"name": "large", "size": 9},
            {"name": "far", "size": 10, "remote_host": "https://cloud.example"},
            {"name": "vectors", "size": 11, "details": {"family": "nomic-bert"}},
        ]});
        let ollama = MockModel::start(Wire::Ollama, move |call| match call.body["model"].as_str() {
            None => Answer::json(200, models.clone()),
            Some("large") => call.faithful(),
            Some(_) => Answer::Text("What a nice note!".to_owned()),
        });
        Self { home, ollama, gateway: MockModel::start(Wire::OpenAi, Call::faithful) }
    }

    fn command(&self, flags: &[&str]) -> Command {
        let mut command = self.home.command(&[&["init"], flags].concat());
        command.env("OLLAMA_HOST", self.ollama.url.trim_start_matches("http://"));
        command.env("OPENAI_API_KEY", KEY).env("OPENAI_BASE_URL", &self.gateway.url);
        command
    }

    fn init(&self, flags: &[&str], answers: &str) -> Ran {
        typing(self.command(flags), answers)
    }

    fn was_anything_sent(&self) -> bool {
        let calls = [self.ollama.calls(), self.gateway.calls()].concat();
        self.home.root.join("asked").exists() || calls.iter().any(|call| !call.body.is_null())
    }

    fn has_engine(&self, name: &str) -> bool {
        self.home.read(CONFIG).contains(&format!("\nengine = \"{name}\"\n"))
    }

    /// As systemd would start it. Its file of variables quotes as a shell does.
    fn test_as_a_service(&self) -> bool {
        let script = format!("set -a; [ ! -e {ENVIRONMENT} ] || . ./{ENVIRONMENT}; exec \"$0\" engine test");
        let mut shell = self.home.program("/bin/sh");
        shell.env("PATH", self.home.root.join("nowhere")).args(["-c", &script, crate::support::BINARY]);
        String::from_utf8_lossy(&shell.output().unwrap().stdout).contains("a usable summary")
    }
}

/// On a terminal, with Ctrl-D for any further question.
fn typing(mut command: Command, answers: &str) -> Ran {
    let keyboard = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
    let terminal =
        rustix::fs::open(ptsname(&keyboard, Vec::new()).unwrap(), OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())
            .unwrap();
    let mut keyboard = File::from(keyboard);
    write!(keyboard, "{answers}\x04\x04\x04").unwrap();
    command.stdin(terminal).output().unwrap().into()
}

#[test]
fn each_kind_of_model_is_tested_and_then_works_without_the_shell() {
    for (answers, engine) in [("1\n", "claude"), ("2\n", "codex"), ("3\n", "ollama"), ("5\nmine\n", "openai")] {
        let machine = Machine::new();
        let ran = machine.init(&[], &format!("{answers}y\n"));
        assert!(ran.exit == 0 && ran.err.contains("It works.") && machine.has_engine(engine), "{ran:?}");
        assert!(machine.test_as_a_service(), "{engine}");
        let calls = [machine.ollama.calls(), machine.gateway.calls()].concat();
        assert!(calls.iter().all(|call| call.body.is_null() || call.entries().contains("Nightly export")));
    }
}

#[test]
fn it_says_where_text_would_go_and_sends_none_without_a_number() {
    for answers in ["\ny\n", "no\ny\n", "y\n0\n6\n\ny\n", "5\n\x04y\n"] {
        let machine = Machine::new();
        let ran = machine.init(&[], answers);
        assert!(ran.exit == 0 && machine.has_engine("builtin") && !machine.was_anything_sent(), "{ran:?}");
        let (local, billed) =
            (format!("{}, on this machine", machine.ollama.url), format!("{}, and is billed", machine.gateway.url));
        for part in
            ["the entries that leave", "goes to Anthropic", "goes to OpenAI", "3  Ollama's large", &local, &billed]
        {
            assert!(ran.err.contains(part), "{part}: {}", ran.err);
        }
        assert!(["Ollama's far", "vectors", "\u{1b}"].iter().all(|part| !ran.err.contains(part)), "{}", ran.err);
        assert!(!machine.home.root.join(ENVIRONMENT).exists());
    }
}

#[test]
fn with_nobody_to_ask_no_model_is_looked_for() {
    let machine = Machine::new();
    let answers = File::open(machine.home.write("answers", "y\n1\n")).unwrap();
    for ran in [
        machine.init(&["--dry-run"], "1\n"),
        machine.init(&["--yes"], "1\n"),
        machine.command(&[]).stdin(answers).output().unwrap().into(),
    ] {
        assert!(ran.exit == 0 && ran.out.contains("to be offered one"), "{ran:?}");
    }
    assert!(machine.has_engine("builtin") && machine.ollama.calls().is_empty() && !machine.was_anything_sent());
}

#[test]
fn a_model_that_fails_or_answers_badly_gives_way_to_the_builtin_engine() {
    let machine = Machine::new();
    machine.home.write("claude.reply", json!({"is_error": true, "result": "Not logged in"}).to_string());
    machine.home.install("codex", "[ -n \"$ONLY_IN_THE_SHELL\" ] && interpreter codex");
    let mut command = machine.command(&[]);
    command.env("ONLY_IN_THE_SHELL", "1");
    let ran = typing(command, "1\n1\n2\n4\n\ny\n");
    assert_eq!(ran.err.matches("Not logged in").count(), 2, "{ran:?}");
    assert!(["Not logged in", "gave no reply", "no bullets"].iter().all(|why| ran.err.contains(why)), "{ran:?}");
    assert!(ran.exit == 0 && machine.has_engine("builtin") && !machine.home.read(CONFIG).contains("[engines"));
}

#[test]
fn a_key_is_copied_only_for_a_service_after_a_yes_and_only_its_owner_can_read_it() {
    let machine = Machine::new();
    assert!(machine.init(&[], "5\n\nn\n").exit == 3 && is_untouched(&machine.home));
    let ran = machine.init(&["--no-service", "--config", "mine.toml"], "5\n\ny\n");
    assert!(ran.out.contains("shell has them: OPENAI_API_KEY") && is_untouched(&machine.home), "{ran:?}");

    let file = machine.home.write(ENVIRONMENT, "MINE=1");
    let ran = machine.init(&[], "5\n\ny\n");
    assert!(ran.out.contains("only you can read: OPENAI_API_KEY\n") && machine.test_as_a_service(), "{ran:?}");
    assert!(machine.gateway.calls().iter().all(|call| call.headers["authorization"] == format!("Bearer {KEY}")));
    assert!(![ran.out, ran.err, machine.home.read(CONFIG)].concat().contains("doors"));
    assert!(machine.home.read(ENVIRONMENT).starts_with("MINE=1\n"));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    assert!(machine.home.run(&["uninstall"]).out.contains("copy of OPENAI_API_KEY."));
    assert_eq!(machine.home.read(ENVIRONMENT), "MINE=1\n");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_configuration_that_exists_gets_the_model_unless_it_has_one() {
    let machine = Machine::new();
    machine.home.configure("# Mine\nengine = 'builtin' # For now\n");
    let ran = machine.init(&[], "3\ny\n");
    assert!(ran.out.contains("    [engines.ollama]\n") && machine.test_as_a_service(), "{ran:?}");
    assert!(machine.home.read(CONFIG).starts_with("# Mine\nengine = \"ollama\" # For now\n"));
    machine.home.configure(&machine.gateway.table());
    let ran = machine.init(&[], "y\n");
    assert!(ran.exit == 0 && !ran.err.contains("Type a number"), "{ran:?}");
}

#[test]
fn with_no_model_to_offer_it_says_what_would_do() {
    let home = home_with_systemd("");
    home.write("bin/claude", "Not a program.");
    let ran = typing(home.command(&["init"]), "y\n");
    assert!(ran.exit == 0 && ran.err.contains("none was found"), "{ran:?}");
}
