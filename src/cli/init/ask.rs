//! Questions, which go to standard error so that they are seen wherever the output goes.

use std::io::{self, Write};

/// `None` if the input has ended.
pub fn line(question: &str) -> io::Result<Option<String>> {
    crate::cli::output::prompt(question)?;
    let mut answer = String::new();
    match io::stdin().read_line(&mut answer) {
        Ok(1..) => Ok(Some(answer.trim().to_owned())),
        _ => writeln!(io::stderr()).map(|()| None),
    }
}

pub fn yes_or_no(question: &str) -> io::Result<Option<bool>> {
    Ok(line(&format!("{question} [y/N]"))?.map(|answer| matches!(answer.to_lowercase().as_str(), "y" | "yes")))
}
