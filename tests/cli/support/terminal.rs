//! Running the binary on a pseudo-terminal, to see what a person sees.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Command;

use regex::Regex;
use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, OptionalActions, Winsize, tcgetattr, tcsetattr, tcsetwinsize};
use unicode_width::UnicodeWidthStr;

use super::{Home, Ran};

/// Each command has a snapshot at these.
pub const WIDTHS: [u16; 2] = [80, 120];

/// `out` is the whole screen, without colours. `typed` is not echoed, and Ctrl-D answers any further question.
pub fn on_terminal(mut command: Command, columns: u16, typed: &str) -> Ran {
    let ours = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&ours).and_then(|()| unlockpt(&ours)).unwrap();
    let (name, flags) = (ptsname(&ours, Vec::new()).unwrap(), OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC);
    let theirs = File::from(rustix::fs::open(name, flags, Mode::empty()).unwrap());
    tcsetwinsize(&theirs, Winsize { ws_row: 50, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    let mut modes = tcgetattr(&theirs).unwrap();
    modes.local_modes.remove(LocalModes::ECHO);
    tcsetattr(&theirs, OptionalActions::Now, &modes).unwrap();
    let mut ours = File::from(ours);
    write!(ours, "{typed}\x04\x04\x04").unwrap();

    command.env("TERM", "xterm").stdin(theirs.try_clone().unwrap()).stdout(theirs.try_clone().unwrap()).stderr(theirs);
    let mut child = command.spawn().unwrap();
    drop(command);
    // On Linux the end of a terminal's output is an error.
    let mut screen = Vec::new();
    let _ = ours.read_to_end(&mut screen);
    let colours = Regex::new(r"\x1b\[[\d;]*m").unwrap();
    let out = colours.replace_all(&String::from_utf8_lossy(&screen), "").replace("\r\n", "\n");
    Ran { exit: child.wait().unwrap().code().unwrap_or(-1), out, err: String::new() }
}

impl Home {
    /// Fails if a line is too wide.
    #[track_caller]
    pub fn on_terminal(&self, columns: u16, arguments: &[&str], typed: &str) -> Ran {
        let ran = on_terminal(self.command(arguments), columns, typed);
        let too_wide = ran.out.lines().find(|line| line.width() > columns.into());
        assert_eq!(too_wide, None, "{arguments:?} at {columns} columns:\n{}", ran.out);
        ran
    }

    /// For a snapshot: each command, split at its spaces, with what it shows and its exit status.
    #[track_caller]
    pub fn screens(&self, columns: u16, commands: &[&str]) -> String {
        let mut all = String::new();
        for command in commands {
            let ran = self.on_terminal(columns, &Vec::from_iter(command.split(' ')), "");
            all += &format!("$ memcondense {command}\n{}[exit {}]\n\n", ran.out, ran.exit);
        }
        self.steady(&all)
    }

    /// The text without what differs from one run to the next.
    pub fn steady(&self, text: &str) -> String {
        let time = Regex::new(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.\d]*Z?").unwrap();
        time.replace_all(text, "[time]").replace(self.root.to_str().unwrap(), "[home]")
    }
}
