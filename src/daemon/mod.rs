//! The long-running service. One thread sleeps until something happens, asks the queue what is due, and hands scans
//! and passes to other threads.

mod announce;
mod embedder;
mod files;
mod inbox;
mod manager;
mod metrics;
mod queue;
mod rescan;
mod scanner;
mod service;
mod worker;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};

use crate::config::Config;
use crate::store::{WriteError, daemon_lock};

const SPARE_THREADS_LAST: Duration = Duration::from_secs(1);

/// Why the daemon cannot start. Once it has, it survives its errors.
#[derive(Debug, thiserror::Error)]
pub enum Fatal {
    #[error("{0} is already running with this state folder; stop it first, or send it SIGHUP to reload its settings")]
    AlreadyRunning(String),
    #[error("there is no home folder {}; make it, or set XDG_CONFIG_HOME and XDG_STATE_HOME", .0.display())]
    NoHome(PathBuf),
    #[error(transparent)]
    State(#[from] WriteError),
    #[error("cannot start: {0}; check the limits on open files and threads")]
    System(#[from] io::Error),
}

impl Fatal {
    /// Whether a service manager started us, and would start us again to no end.
    pub fn forbids_restart(&self) -> bool {
        use io::ErrorKind::{AlreadyExists, NotADirectory, PermissionDenied, ReadOnlyFilesystem};

        let is_lasting = match self {
            Self::AlreadyRunning(_) | Self::NoHome(_) => true,
            Self::State(WriteError::Io { source, .. }) => {
                matches!(source.kind(), AlreadyExists | NotADirectory | PermissionDenied | ReadOnlyFilesystem)
            }
            Self::State(_) | Self::System(_) => false,
        };
        is_lasting && manager::socket_name().is_some()
    }
}

/// Returns after SIGTERM or SIGINT.
pub fn run(config: Config) -> Result<(), Fatal> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().thread_keep_alive(SPARE_THREADS_LAST).build()?;
    let result = runtime.block_on(async {
        let signals = service::Signals {
            terminate: signal(SignalKind::terminate())?,
            interrupt: signal(SignalKind::interrupt())?,
            hang_up: signal(SignalKind::hangup())?,
        };
        let Some(_lock) = daemon_lock::take(&config.state_folder).map_err(|error| no_state(error, &config))? else {
            let pid = daemon_lock::running(&config.state_folder).and_then(|running| running.pid);
            return Err(Fatal::AlreadyRunning(
                pid.map_or("a daemon".to_owned(), |pid| format!("a daemon (pid {pid})")),
            ));
        };
        service::Service::new(config).run(signals).await;
        Ok(())
    });
    // A scan of a dead mount would never end.
    runtime.shutdown_background();
    result
}

fn no_state(error: WriteError, config: &Config) -> Fatal {
    let missing = config.folders.home.clone().filter(|home| config.state_folder.starts_with(home) && !home.is_dir());
    missing.map_or(Fatal::State(error), Fatal::NoHome)
}
