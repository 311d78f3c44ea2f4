//! Help, and faults in the arguments.

use std::error::Error;
use std::num::{IntErrorKind, ParseIntError};
use std::process::ExitCode;

use super::output::Voice;

/// clap folds the descriptions in its help, but not its usage lines or its errors.
pub fn say(error: &clap::Error) -> ExitCode {
    let mut text = error.render().ansi().to_string();
    if let Some(number) = error.source().and_then(|cause| cause.downcast_ref::<ParseIntError>()) {
        let plain = match number.kind() {
            IntErrorKind::Zero => "write a whole number above zero",
            IntErrorKind::PosOverflow => "it is too large",
            _ => "write a whole number, like 3",
        };
        text = text.replace(&number.to_string(), plain);
    }
    let _ = Voice { is_aside: error.use_stderr() }.tell(text.trim_end());
    ExitCode::from(if error.use_stderr() { 2 } else { 0 })
}
