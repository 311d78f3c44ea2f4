//! The operations, which the command line, the daemon, the MCP server and the library all run through one context.

mod condense;
mod context;
pub mod diff;
pub mod discover;
mod engine;
mod finish;
pub mod forget;
mod fork;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod gate;
mod git;
mod history;
pub mod hook;
pub mod library;
mod lock;
mod meaning;
mod notes;
mod plan;
mod protection;
pub mod recall;
pub mod restore;
mod save;
pub mod scope;
pub mod setup;
pub mod show;
mod sources;
pub mod status;
mod stop;
mod topic_files;
mod topics;
pub mod transcript;
mod trigger;
mod undo;

pub use context::Context;
pub use finish::{Finished, Mode};
pub use stop::Stop;
