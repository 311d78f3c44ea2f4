//! The `memcondense` command.

fn main() -> std::process::ExitCode {
    memcondense::run_command_line()
}
