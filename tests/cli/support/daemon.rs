//! A daemon as systemd runs it, with the test as its manager.

use std::fs::{self, File};
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};

use super::{Home, wait_until};

pub const BUDGET: u64 = 8000;

/// Watches `~/agents/*/memory.md`. `daemon` and `watch` are further keys for those tables.
pub fn settings(daemon: &str, watch: &str) -> String {
    format!(
        "[daemon]\nquiet = \"50ms\"\n{daemon}\n[[watch]]\npaths = [\"~/agents/*/memory.md\"]\nbudget = {BUDGET}\n{watch}\n"
    )
}

pub fn fits(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.len() <= BUDGET)
}

/// Killed when dropped.
pub struct Daemon {
    pub child: Child,
    socket: UnixDatagram,
    heard: String,
    errors: PathBuf,
}

impl Daemon {
    /// Returns once it is ready.
    pub fn start(home: &Home) -> Self {
        Self::start_as(home, &mut home.command(&["daemon"]))
    }

    pub fn start_as(home: &Home, command: &mut Command) -> Self {
        let (address, errors) = (home.root.join("notify"), home.root.join("daemon.err"));
        let _ = fs::remove_file(&address);
        let socket = UnixDatagram::bind(&address).unwrap();
        socket.set_nonblocking(true).unwrap();
        let child = command.env("NOTIFY_SOCKET", address).stderr(File::create(&errors).unwrap()).spawn().unwrap();
        let mut daemon = Self { child, socket, heard: String::new(), errors };
        daemon.hear("READY=1");
        daemon
    }

    /// Waits for a notification that comes after the last one waited for.
    #[track_caller]
    pub fn hear(&mut self, wanted: &str) {
        wait_until(&format!("it notifies {wanted}"), || {
            let mut message = [0; 4096];
            while let Ok(length) = self.socket.recv(&mut message) {
                self.heard += &String::from_utf8_lossy(&message[..length]);
            }
            let is_heard = self.heard.contains(wanted);
            assert!(is_heard || self.child.try_wait().unwrap().is_none(), "it ended: {}", self.said());
            is_heard
        });
        self.heard = self.heard.split_once(wanted).unwrap().1.to_owned();
    }

    /// Its standard error so far.
    pub fn said(&self) -> String {
        fs::read_to_string(&self.errors).unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn reload(&mut self) {
        self.signal(Signal::HUP);
        self.hear("RELOADING=1");
        self.hear("READY=1");
    }

    /// Checks that it ends cleanly, and returns all that it said.
    #[track_caller]
    pub fn stop(mut self) -> String {
        self.signal(Signal::TERM);
        wait_until("it ends", || self.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().code(), Some(0), "{}", self.said());
        self.said()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
