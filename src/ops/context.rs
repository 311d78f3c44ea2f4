//! What every operation needs besides its file, and the reading of that file.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use super::stop::Stop;
use crate::config::Config;
use crate::store::read;
use crate::store::removed::RemovedOutput;
use crate::store::state::State;
use crate::text::decode;

/// Each operation is a method of this, in a file of its own. It is not shared between threads.
pub struct Context {
    pub config: Arc<Config>,
    pub state: State,
    /// Told how many of a model's chunks are done, and of how many.
    pub progress: fn(usize, usize),
}

/// A memory file that is known to be text.
pub struct Content {
    pub bytes: Vec<u8>,
}

impl Content {
    /// With the same offsets as the bytes.
    pub fn text(&self) -> Cow<'_, str> {
        decode::with_stand_ins(&self.bytes)
    }
}

impl Context {
    pub fn new(config: impl Into<Arc<Config>>) -> Self {
        let config = config.into();
        Self { state: State::in_folder(&config.state_folder), config, progress: |_, _| {} }
    }

    pub(super) fn removed_output(&self) -> RemovedOutput {
        RemovedOutput::in_folder(&self.config.state_folder)
    }

    pub(super) fn read(&self, path: &Path) -> Result<Content, Stop> {
        let bytes = read::read(path, self.config.max_file_size.amount)?;
        decode::decode(&bytes)?;
        Ok(Content { bytes })
    }
}
