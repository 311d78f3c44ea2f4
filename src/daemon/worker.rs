//! One file's turn, on a thread of its own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::rules::Overrides;
use crate::ops::{Context, Finished, Mode};
use crate::store::read;

pub struct Job {
    pub path: Arc<Path>,
    pub named: PathBuf,
    /// A file that is still at this version needs nothing.
    pub settled: Option<u64>,
}

pub enum Done {
    /// The event was for our own write, or for one that a pass has seen.
    Unchanged,
    /// It is gone, or its name now leads elsewhere.
    Moved,
    Passed {
        finished: Box<Finished>,
        /// The version that this pass dealt with.
        settled: u64,
    },
    Panicked,
}

impl Job {
    /// Blocks.
    pub fn run(&self, context: &Context) -> Done {
        catch_unwind(AssertUnwindSafe(|| self.pass(context))).unwrap_or(Done::Panicked)
    }

    fn pass(&self, context: &Context) -> Done {
        let before = read::version(&self.path);
        if self.settled == Some(before) {
            return Done::Unchanged;
        }
        // Only a scan may decide to follow a link that has taken the file's place.
        let rules = context.config.rules_for(&self.named, &Overrides::default()).ok();
        // A file that cannot be looked at has not moved: its pass says why it is unreadable.
        let is_there = self.path.try_exists().unwrap_or(true) && !self.path.is_dir();
        let Some(rules) = rules.filter(|rules| *rules.path == *self.path && is_there) else {
            return Done::Moved;
        };
        let is_rigged = || std::env::var_os("MEMCONDENSE_PANIC_ON").is_some_and(|path| *path == *self.path);
        debug_assert!(!is_rigged(), "a test asked for this panic");

        let finished = context.condense(&rules, Mode { if_needed: true, ..Mode::default() });
        // The size is read after the version, so that a write between the two cannot pass for ours.
        let after = read::version(&self.path);
        let is_as_we_left_it = finished
            .report
            .new_bytes
            .is_some_and(|bytes| self.path.metadata().is_ok_and(|now| now.len() == bytes as u64));
        Done::Passed { finished: Box::new(finished), settled: if is_as_we_left_it { after } else { before } }
    }
}
