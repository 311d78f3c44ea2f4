//! The only code that writes users' data: the commit, its journal, the archive, the state and git's settings.

pub mod archive;
pub mod commit;
pub mod conversations;
pub mod copy;
pub mod daemon_lock;
mod disk;
mod error;
pub mod git;
pub mod holders;
pub mod hook_log;
pub mod host_lock;
mod in_place;
pub mod index;
pub mod journal;
pub mod own_files;
pub mod read;
pub mod records;
pub mod recovery;
pub mod removed;
mod renamed;
pub mod scrub;
pub mod state;
mod sys;
pub mod vectors;

pub use error::WriteError;
pub use sys::is_on_shared_file_system;
