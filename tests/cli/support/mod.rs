//! What the tests share: a throw-away home, made-up diaries, and the check that nothing was lost.

pub mod agent;
pub mod daemon;
pub mod diaries;
pub mod git;
pub mod hook;
pub mod model;
pub mod terminal;

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use model::{Answer, MockModel, Wire};
use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_memcondense");

pub struct Home {
    pub root: PathBuf,
    _folder: tempfile::TempDir,
}

/// A finished run.
#[derive(Debug)]
pub struct Ran {
    pub exit: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { exit: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
    }
}

impl Home {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { root: folder.path().canonicalize().unwrap(), _folder: folder }
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// A shell script in `~/bin`.
    pub fn install(&self, name: &str, script: &str) {
        let path = self.write(Path::new("bin").join(name), format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&fs::read(self.root.join(name)).unwrap()).into_owned()
    }

    pub fn append(&self, name: impl AsRef<Path>, text: &str) {
        fs::File::options().append(true).open(self.root.join(name)).unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn configure(&self, toml: &str) {
        self.write(".config/memcondense/config.toml", toml);
    }

    pub fn state_folder(&self) -> PathBuf {
        self.root.join(".local/state/memcondense")
    }

    /// A program that runs in this home, with nothing of the caller's environment but `PATH`.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", &self.root).env("PATH", std::env::var_os("PATH").unwrap()).env("TZ", "UTC");
        command.current_dir(&self.root).stdin(Stdio::null());
        command
    }

    /// `init` and `uninstall` find only the programs in `~/bin`, and an Ollama with no models, so never this machine's own.
    pub fn command(&self, arguments: &[&str]) -> Command {
        static OLLAMA: LazyLock<MockModel> = LazyLock::new(|| MockModel::start(Wire::Ollama, |_| Answer::HangUp));
        let mut command = self.program(BINARY);
        command.args(arguments);
        if arguments.contains(&"init") || arguments.contains(&"uninstall") {
            command.env("PATH", self.root.join("bin")).env("OLLAMA_HOST", &OLLAMA.url);
        }
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        let ran = Ran::from(self.command(arguments).output().unwrap());
        assert!([0, 1, 2, 3, 78].contains(&ran.exit), "{arguments:?}: {ran:?}");
        ran
    }

    /// Everything in the home, and a copy of the binary that they can reach. Only root can.
    pub fn give_to_nobody(&self) {
        let copied = self.program("cp").args([BINARY, "./memcondense"]).status().unwrap();
        assert!(copied.success() && self.program("chown").args(["-R", "65534:65534", "."]).status().unwrap().success());
    }

    pub fn run_as_nobody(&self, arguments: &[&str]) -> Ran {
        self.program(self.root.join("memcondense")).args(arguments).uid(65534).gid(65534).output().unwrap().into()
    }

    /// Runs with `--json`. Each object also gets the run's `exit`.
    pub fn rows(&self, arguments: &[&str]) -> Vec<Value> {
        let ran = self.run(&[arguments, &["--json"]].concat());
        let row = |line| {
            let mut row: Value = serde_json::from_str(line).unwrap();
            row["exit"] = ran.exit.into();
            row
        };
        assert!(!ran.out.is_empty() || ran.err.is_empty(), "{arguments:?}: {ran:?}");
        ran.out.lines().map(row).collect()
    }

    pub fn one(&self, arguments: &[&str]) -> Value {
        let mut rows = self.rows(arguments);
        assert_eq!(rows.len(), 1, "{arguments:?}");
        rows.remove(0)
    }

    /// Runs, and checks the outcome.
    #[track_caller]
    pub fn expect(&self, outcome: &str, arguments: &[&str]) -> Value {
        let report = self.one(arguments);
        assert_eq!(report["outcome"], outcome, "{report}");
        report
    }

    /// Every line of `written` is in the file or in the archive beside it.
    #[track_caller]
    pub fn assert_nothing_lost(&self, written: &str, name: impl AsRef<Path>) {
        self.assert_nothing_lost_in(written, &name, name.as_ref().with_extension("archive.md"));
    }

    #[track_caller]
    pub fn assert_nothing_lost_in(&self, written: &str, name: impl AsRef<Path>, archive: impl AsRef<Path>) {
        let file = self.read(name);
        let archive = if self.root.join(&archive).is_file() { self.read(archive) } else { String::new() };
        let lines = |text| str::lines(text).map(|line| line.trim_start_matches('\u{feff}').trim_end_matches('\r'));
        let have: HashSet<&str> = lines(&file).chain(lines(&archive)).collect();
        let lost: Vec<&str> = lines(written).filter(|line| !line.trim().is_empty() && !have.contains(line)).collect();
        assert!(lost.is_empty(), "lost {} lines, first {:?}", lost.len(), lost[0]);
    }
}

/// Says so if a test cannot be run for want of that.
pub fn is_root(needed_for: &str) -> bool {
    let is_root = rustix::process::geteuid().is_root();
    if !is_root {
        eprintln!("not tested: only root can make {needed_for}");
    }
    is_root
}

pub fn detail(report: &Value) -> &str {
    report["detail"].as_str().unwrap()
}

/// The limit only ends a test that has already failed, so it is generous.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
