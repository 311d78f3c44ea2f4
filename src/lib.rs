//! Keeps AI agents' markdown memory files within budget, and loses nothing.
//!
//! [`condense`] runs the same pass as the `memcondense condense` command: it keeps a file's standing sections and newest
//! entries word for word, summarises the rest under a hard ceiling, and moves what left to an archive beside the file.
//!
//! ```
//! use memcondense::{Options, Outcome};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let file = folder.path().join("MEMORY.md");
//! # let entry = |day| format!("## 2026-03-{day:02}\n- The nightly import must wait for job {day}, which holds the lock.\n\n");
//! # std::fs::write(&file, (1..=31).map(entry).collect::<String>())?;
//! let mut options = Options::default();
//! options.budget = Some("2000".parse()?);
//! # options.config_file = Some("/dev/null".into());
//! # options.state_home = Some(folder.path().into());
//! let report = memcondense::condense(&file, &options)?;
//! assert_eq!(report.outcome, Outcome::Condensed);
//! assert!(report.new_bytes <= Some(2000));
//! # Ok(())
//! # }
//! ```

mod backend;
mod cli;
mod config;
mod daemon;
mod mcp;
mod memory;
mod ops;
mod search;
mod store;
mod summarise;
mod text;
pub mod transcript;

#[doc(hidden)]
pub use cli::run as run_command_line;
pub use config::ConfigError;
pub use memory::changes::MovedEntry;
pub use ops::diff::{Diff, DiffError};
pub use ops::forget::{CopyKind, Excerpt, ForgetError, Forgetting, KeptCopy};
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub use ops::fuzzing;
pub use ops::library::{Options, condense, diff, forget, recall, restore, show, status, undo, undo_back};
pub use ops::recall::{Hit, RecallError};
pub use ops::restore::Restored;
pub use ops::setup::removal::{Removal, RemovalOutcome};
pub use ops::setup::uninstall::uninstall;
pub use ops::show::{Entry, EntryError};
pub use ops::status::{FileStatus, Fill, HostCut, Import, Loaded, OversizedTopic, Total, Unseen, Wait};
pub use store::state::{Outcome, Report};
pub use summarise::model::{DroppedBullet, Tally};
pub use text::size::{Size, SizeError, Unit};
