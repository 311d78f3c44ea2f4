//! Sharing pure work among the processor's cores. If no thread can be had, the caller's does it all.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::thread;

const MOST_THREADS: usize = 8;
/// Less text than this is worked through faster than a thread starts.
const FEWEST_BYTES: usize = 64 << 10;

/// `bytes` is the size of the text that all the parts are about.
pub fn for_each<T>(bytes: usize, parts: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
    let cores = || thread::available_parallelism().map_or(1, NonZeroUsize::get).min(MOST_THREADS);
    let threads = if bytes < FEWEST_BYTES { 1 } else { cores().min(parts.size_hint().1.unwrap_or(usize::MAX)) };
    let parts = Mutex::new(parts);
    let drain = || {
        while let Some(part) = parts.lock().ok().and_then(|mut parts| parts.next()) {
            work(part);
        }
    };
    thread::scope(|scope| {
        (1..threads).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, drain)));
        drain();
    });
}

/// The results of both, made side by side.
pub fn both<A, B: Send>(bytes: usize, first: impl FnOnce() -> A, second: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let other = (bytes >= FEWEST_BYTES).then(|| thread::Builder::new().spawn_scoped(scope, &second).ok()).flatten();
        (first(), other.and_then(|other| other.join().ok()).unwrap_or_else(&second))
    })
}
