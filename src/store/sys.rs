//! File leases, which no safe crate offers. All of the crate's `unsafe` code is here.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;

pub use system::is_on_shared_file_system;

pub enum Refusal {
    /// Another descriptor is open on the file.
    InUse,
    /// This system, file system or user cannot have leases.
    Unsupported,
}

/// While this lives, any other process that opens the file waits.
pub struct Lease<'a>(&'a File);

impl<'a> Lease<'a> {
    pub fn take(file: &'a File) -> Result<Self, Refusal> {
        match system::take(file) {
            Ok(()) => Ok(Self(file)),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Err(Refusal::InUse),
            Err(_) => Err(Refusal::Unsupported),
        }
    }

    /// False once another process is waiting to open the file.
    pub fn is_undisturbed(&self) -> bool {
        system::is_held(self.0)
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        system::release(self.0);
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;

    /// NFS, SMB, CIFS, SMB2, 9P, Ceph and FUSE: a lease there knows nothing of other machines' writers.
    const SHARED_FILE_SYSTEMS: [u32; 7] =
        [0x6969, 0x517B, 0xFF53_4D42, 0xFE53_4D42, 0x0102_1997, 0x00C3_6400, 0x6573_5546];

    pub fn is_on_shared_file_system(path: &std::path::Path) -> bool {
        rustix::fs::statfs(path).is_ok_and(|found| SHARED_FILE_SYSTEMS.contains(&(found.f_type as u32)))
    }

    fn control(file: &File, command: libc::c_int, argument: libc::c_int) -> io::Result<libc::c_int> {
        // SAFETY: the descriptor is open for as long as `file` is borrowed, and both lease commands take a plain integer.
        match unsafe { libc::fcntl(file.as_raw_fd(), command, argument) } {
            -1 => Err(io::Error::last_os_error()),
            value => Ok(value),
        }
    }

    /// The kernel announces a waiting opener with SIGIO, whose default action ends the process.
    fn ignore_sigio() {
        // SAFETY: `sigaction` is plain data, valid when zeroed; a null new action only reads the current one.
        let current = unsafe {
            let mut current: libc::sigaction = std::mem::zeroed();
            libc::sigaction(libc::SIGIO, std::ptr::null(), &raw mut current);
            current.sa_sigaction
        };
        // A program that uses this library may have a handler of its own.
        if current == libc::SIG_DFL {
            // SAFETY: ignoring a signal installs no code.
            unsafe { libc::signal(libc::SIGIO, libc::SIG_IGN) };
        }
    }

    pub fn take(file: &File) -> io::Result<()> {
        if SHARED_FILE_SYSTEMS.contains(&(rustix::fs::fstatfs(file)?.f_type as u32)) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        ignore_sigio();
        control(file, libc::F_SETLEASE, libc::F_WRLCK).map(drop)
    }

    pub fn is_held(file: &File) -> bool {
        control(file, libc::F_GETLEASE, 0).is_ok_and(|kind| kind == libc::F_WRLCK)
    }

    pub fn release(file: &File) {
        // If this fails, closing the file releases the lease.
        let _ = control(file, libc::F_SETLEASE, libc::F_UNLCK);
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::fs::File;
    use std::io;

    pub fn is_on_shared_file_system(_: &std::path::Path) -> bool {
        false
    }

    pub fn take(_: &File) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn is_held(_: &File) -> bool {
        false
    }

    pub fn release(_: &File) {}
}
