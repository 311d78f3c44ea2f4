//! `memcondense completions` and `memcondense man`, for packagers and for those who install with cargo.

use std::io::{self, Write};
use std::path::Path;

use clap::Command;
use clap_complete::Shell;

use super::exit::{Abort, Exit};

pub fn completions(shell: Shell, mut command: Command) -> Result<Exit, Abort> {
    // The generator panics if its writer fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "memcondense", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Exit::Done)
}

pub fn man(out: Option<&Path>, command: Command) -> Result<Exit, Abort> {
    match out {
        Some(folder) => std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(command, folder)),
        None => clap_mangen::Man::new(command).render(&mut io::stdout()),
    }?;
    Ok(Exit::Done)
}
