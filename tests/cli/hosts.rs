//! Each host keeps adding entries beside the daemon, with its own lock, way of saving and cap. It must never have to cut
//! or refuse one, and no line may be lost.

use std::fs::{self, File};
use std::path::Path;

use crate::support::daemon::Daemon;
use crate::support::diaries::{entry, lesson, stamp};
use crate::support::{Home, wait_until};

/// Each test goes on until the file has been condensed this often.
const PASSES: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Save {
    Appending,
    Truncating,
    Renaming,
    RenamingUnderFlock,
}

struct Host {
    file: &'static str,
    archive: &'static str,
    /// Each of its lines must stay in the file.
    head: &'static str,
    entry: fn(usize) -> String,
    between: &'static str,
    is_newest_first: bool,
    saves: Save,
    /// The share of the host's cap that a text takes, by the host's own count.
    fill: fn(&str) -> f64,
    trigger: f64,
}

const PLAIN: Host = Host {
    file: "shop/LEARNINGS.md",
    archive: "LEARNINGS.archive.md",
    head: "# Learnings\n\n",
    entry,
    between: "",
    is_newest_first: false,
    saves: Save::Appending,
    fill: |text| text.len() as f64 / 32_768.0,
    trigger: 0.9,
};

fn utf16(text: &str) -> f64 {
    text.encode_utf16().count() as f64
}

impl Host {
    /// Returns the file as the host saved it.
    fn add(&self, home: &Home, entry: &str) -> String {
        let path = home.root.join(self.file);
        let _lock = (self.saves == Save::RenamingUnderFlock).then(|| {
            let lock = File::create(path.with_extension("md.lock")).unwrap();
            lock.lock().unwrap();
            lock
        });
        let old = home.read(&path);
        assert!(self.head.lines().all(|line| old.contains(line)), "{old}");
        let new = match old.strip_prefix(self.head) {
            rest if self.is_newest_first => [self.head, entry, rest.unwrap()].concat(),
            Some("") => [self.head, entry].concat(),
            _ => [&old, self.between, entry].concat(),
        };
        match self.saves {
            Save::Appending => home.append(&path, entry),
            Save::Truncating => fs::write(&path, &new).unwrap(),
            _ => fs::rename(home.write(path.with_extension("tmp"), &new), &path).unwrap(),
        }
        new
    }

    fn start(&self) -> (Home, Daemon) {
        let home = Home::new();
        home.configure(&format!("[daemon]\nquiet = \"10ms\"\n[[watch]]\npaths = [\"~/{}\"]\n", self.file));
        home.write(self.file, self.head);
        let daemon = Daemon::start(&home);
        (home, daemon)
    }

    /// An agent thinks between entries. Here it does so only when the daemon has work, which keeps the test short.
    fn run(&self) -> Home {
        let (home, daemon) = self.start();
        let (mut written, mut number) = (self.head.to_owned(), 0);
        while daemon.said().matches(" condensed ").count() < PASSES {
            let entry = (self.entry)(number);
            let fill = (self.fill)(&self.add(&home, &entry));
            assert!(fill <= 1.0, "the host cut or refused entry {number}: {}", daemon.said());
            if fill >= self.trigger {
                wait_until("there is room", || {
                    assert!(!daemon.said().contains("backing-off"), "{}", daemon.said());
                    (self.fill)(&home.read(self.file)) < self.trigger
                });
            }
            assert!(home.read(self.file).contains(entry.trim_end()), "entry {number} left the file at once");
            (written, number) = (written + &entry + "\n", number + 1);
        }
        daemon.stop();
        home.assert_nothing_lost_in(&written, self.file, Path::new(self.file).with_file_name(self.archive));
        assert!(home.one(&["status"])["host_cut"].is_null());
        home
    }
}

const CLAUDE_CODE: Host = Host {
    file: ".claude/projects/-shop/memory/MEMORY.md",
    archive: "MEMORY.archive.md",
    head: "# Memory\n\n",
    entry: |number| format!("- [Flag {number}](flag-{number}.md) — when to set flag {number}\n"),
    saves: Save::Truncating,
    // It asks for a clean-up of its own at 160 lines or 20,000 characters.
    fill: |text| (text.lines().count() as f64 / 160.0).max(utf16(text.trim()) / 20_000.0),
    trigger: 0.95,
    ..PLAIN
};

#[test]
fn claude_code_under_its_line_cap() {
    let home = CLAUDE_CODE.run();
    assert!(!home.read(CLAUDE_CODE.file).contains("Condensed history"), "an index stays an index");
}

#[test]
fn claude_code_under_its_size_cap() {
    let entry =
        |number| format!("- [Flag {number}](flag-{number}.md) — 🚩 {} {}\n", lesson(number), lesson(number + 9000));
    Host { entry, ..CLAUDE_CODE }.run();
}

#[test]
fn claude_code_is_left_alone_while_it_consolidates() {
    let (home, daemon) = CLAUDE_CODE.start();
    let lock =
        home.write(Path::new(CLAUDE_CODE.file).with_file_name(".consolidate-lock"), std::process::id().to_string());
    let (taken, lines) = (lock.metadata().unwrap().modified().unwrap(), (0..190).map(CLAUDE_CODE.entry));
    let saved = CLAUDE_CODE.add(&home, &lines.collect::<String>());
    wait_until("it waits for the host", || daemon.said().contains("locked by its host"));
    assert_eq!((home.read(CLAUDE_CODE.file), lock.metadata().unwrap().modified().unwrap()), (saved, taken));
    fs::remove_file(lock).unwrap();
    wait_until("there is room", || (CLAUDE_CODE.fill)(&home.read(CLAUDE_CODE.file)) < 0.9);
}

#[test]
fn openclaw() {
    Host {
        file: ".openclaw/workspace/MEMORY.md",
        archive: "memory/MEMORY.archive.md",
        head: "# Long-term memory\n\n",
        entry: |number| {
            let (day, lesson) = (&stamp(number * 24)[..10], lesson(number));
            format!("## Promoted on {day}\n\n<!-- openclaw-memory-promotion:note-{number} -->\n- {lesson}\n\n")
        },
        saves: Save::Renaming,
        fill: |text| utf16(text) / 10_000.0,
        ..PLAIN
    }
    .run();
}

const HERMES: Host = Host {
    file: ".hermes/memories/MEMORY.md",
    archive: "MEMORY.archive.md",
    head: "",
    entry: lesson,
    between: "\n§\n",
    saves: Save::RenamingUnderFlock,
    fill: |text| text.chars().count() as f64 / 2200.0,
    ..PLAIN
};

#[test]
fn hermes() {
    let text = HERMES.run().read(HERMES.file);
    assert!(
        text.split("\n§\n").all(|note| !note.is_empty() && note == note.trim() && !note.starts_with('#')),
        "{text}"
    );
}

#[test]
fn hermes_user() {
    let fill = |text: &str| text.chars().count() as f64 / 1375.0;
    Host { file: ".hermes/memories/USER.md", archive: "USER.archive.md", fill, ..HERMES }.run();
}

const HIVE: Host = Host {
    file: "hive/agents/tester/memory.md",
    archive: "memory.archive.md",
    head: "# Memory of the tester\n\n## 📌 Durable facts (pinned — never condensed)\n_(none yet)_\n\n",
    fill: |text| {
        let (sections, bytes) = (text.lines().filter(|line| line.starts_with("## ")).count(), text.len() as f64);
        (sections as f64 / 50.0).min(bytes / 16_384.0).max(bytes / 65_536.0)
    },
    ..PLAIN
};

#[test]
fn hive_with_many_short_sections() {
    HIVE.run();
}

#[test]
fn hive_with_few_long_sections() {
    let entry =
        |number| entry(number) + &(0..25).map(|n| format!("- {}\n", lesson(number * 25 + n))).collect::<String>();
    Host { entry, ..HIVE }.run();
}

const SQUAD: Host = Host {
    file: "shop/.squad/agents/lead/history.md",
    archive: "history.archive.md",
    head: "# Lead\n\n## Project Context\n- A shop, written in Go.\n\n## Learnings\n\n",
    entry: |number| format!("#{}", entry(number)),
    fill: |text| text.len() as f64 / 15_360.0,
    ..PLAIN
};

#[test]
fn squad() {
    SQUAD.run();
}

#[test]
fn squad_decisions() {
    Host {
        file: "shop/.squad/decisions.md",
        archive: "decisions.archive.md",
        head: "# Decisions\n\n## Governance\n- Two reviews for each change.\n\n",
        fill: |text| text.len() as f64 / 20_480.0,
        ..SQUAD
    }
    .run();
}

#[test]
fn ralph() {
    Host {
        file: "shop/progress.txt",
        archive: "progress.txt.archive.md",
        head: "## Codebase Patterns\n- Migrations run in one transaction.\n\n",
        entry: |number| format!("{}---\n", entry(number)),
        ..PLAIN
    }
    .run();
}

#[test]
fn memory_bank() {
    let home = Host {
        file: "shop/memory-bank/progress.md",
        archive: "../memory-archive/progress.archive.md",
        head: "# Progress\n\n",
        is_newest_first: true,
        saves: Save::Truncating,
        ..PLAIN
    }
    .run();
    assert_eq!(fs::read_dir(home.root.join("shop/memory-bank")).unwrap().count(), 1, "the host loads the whole folder");
}

#[test]
fn generic() {
    PLAIN.run();
}
