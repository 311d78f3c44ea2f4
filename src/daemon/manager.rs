//! Telling systemd how we are. A send never blocks: a manager that has stopped reading must not stop the passes.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::time::{Duration, Instant};

use sd_notify::NotifyState;

use crate::text::display::{clipped, inert};

const RETRY_AFTER: Duration = Duration::from_secs(1);
const LONGEST_STATUS: usize = 400;
const PINGS_PER_LIMIT: u32 = 3;

pub struct Manager {
    socket: Option<(UnixDatagram, SocketAddr)>,
    /// The lines that have not gone out yet.
    phase: Option<String>,
    is_status_unsent: bool,
    status: String,
    /// The time between pings, and the next one.
    watchdog: Option<(Duration, Instant)>,
    retry: Option<Instant>,
}

pub fn socket_name() -> Option<OsString> {
    std::env::var_os("NOTIFY_SOCKET")
}

fn open(name: &OsStr) -> io::Result<(UnixDatagram, SocketAddr)> {
    let address = match name.as_encoded_bytes().strip_prefix(b"@") {
        #[cfg(target_os = "linux")]
        Some(name) => <SocketAddr as std::os::linux::net::SocketAddrExt>::from_abstract_name(name)?,
        _ => SocketAddr::from_pathname(name)?,
    };
    let socket = UnixDatagram::unbound()?;
    socket.set_nonblocking(true)?;
    Ok((socket, address))
}

impl Manager {
    /// Outside systemd it does nothing.
    pub fn from_environment(now: Instant) -> Self {
        let socket = socket_name()
            .and_then(|name| open(&name).inspect_err(|error| tracing::warn!("cannot use NOTIFY_SOCKET: {error}")).ok());
        let limit = sd_notify::watchdog_enabled().filter(|limit| socket.is_some() && !limit.is_zero());
        let watchdog = limit.map(|limit| (limit / PINGS_PER_LIMIT, now));
        Self { socket, phase: None, is_status_unsent: false, status: String::new(), watchdog, retry: None }
    }

    pub fn ready(&mut self) {
        self.phase = Some(format!("{}\n", NotifyState::Ready));
    }

    pub fn reloading(&mut self, now: Instant) {
        let time = NotifyState::monotonic_usec_now().map(|time| format!("{time}\n")).unwrap_or_default();
        self.phase = Some(format!("{}\n{time}", NotifyState::Reloading));
        self.flush(now);
    }

    pub fn stopping(&mut self, now: Instant) {
        self.phase = Some(format!("{}\n", NotifyState::Stopping));
        self.flush(now);
    }

    pub fn set_status(&mut self, status: &str) {
        let status = clipped(&inert(status), LONGEST_STATUS);
        self.is_status_unsent |= status != self.status;
        self.status = status;
    }

    pub fn next_flush(&self) -> Option<Instant> {
        self.retry.or(self.watchdog.map(|(_, due)| due))
    }

    /// Sends what is waiting, with a ping for the watchdog if one is due.
    pub fn flush(&mut self, now: Instant) {
        let Some((socket, address)) = &self.socket else { return };
        let ping = self.watchdog.filter(|&(_, due)| due <= now);
        let mut message = self.phase.clone().unwrap_or_default();
        let status = self.is_status_unsent.then_some(NotifyState::Status(&self.status));
        message.extend(status.into_iter().chain(ping.map(|_| NotifyState::Watchdog)).map(|line| format!("{line}\n")));
        if message.is_empty() {
            return;
        }
        match socket.send_to_addr(message.as_bytes(), address) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => self.retry = Some(now + RETRY_AFTER),
            _ => {
                (self.phase, self.is_status_unsent, self.retry) = (None, false, None);
                self.watchdog = ping.map(|(every, _)| (every, now + every)).or(self.watchdog);
            }
        }
    }
}
