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
    #[error(transparent)]
    State(#[from] WriteError),
    #[error("cannot start: {0}; check the limits on open files and threads")]
    System(#[from] io::Error),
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
        let Some(_lock) = daemon_lock::take(&config.state_folder)? else {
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
