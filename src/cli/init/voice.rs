//! What `init` says, which with `--json` goes to standard error.

use std::io::{self, Write};

use crate::cli::output;
use crate::text::display::inert;

/// Where the prose goes.
#[derive(Clone, Copy)]
pub struct Voice {
    pub is_aside: bool,
}

impl Voice {
    /// Users' text must have been through `inert`.
    pub fn tell(self, line: impl std::fmt::Display) -> io::Result<()> {
        if self.is_aside { writeln!(anstream::stderr(), "{line}") } else { output::say(line) }
    }

    pub fn quote(self, text: &str) -> io::Result<()> {
        text.lines().try_for_each(|line| self.tell(format!("    {}", inert(line)).trim_end()))
    }
}
