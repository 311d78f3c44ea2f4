//! `memcondense completions` and `memcondense man`, for packagers and for those who install with cargo.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, Command};
use clap_complete::Shell;

use super::exit::{Abort, Exit};

#[derive(Args)]
pub struct Completions {
    /// The shell to print them for
    shell: Shell,
}

#[derive(Args)]
pub struct Man {
    /// Write a page for every command into this folder, instead of printing the main one
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

pub fn completions(arguments: &Completions, mut command: Command) -> Result<Exit, Abort> {
    // The generator panics if its writer fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "memcondense", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Exit::Done)
}

pub fn man(arguments: &Man, command: Command) -> Result<Exit, Abort> {
    match &arguments.out {
        Some(folder) => std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(command, folder)),
        None => clap_mangen::Man::new(command).render(&mut io::stdout()),
    }?;
    Ok(Exit::Done)
}
