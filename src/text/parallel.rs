//! Sharing pure work among the processor's cores. If no thread can be had, the caller's does it all.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::thread;

const MOST_THREADS: usize = 8;
/// Less text than this is worked through faster than a thread starts.
pub const FEWEST_BYTES: usize = 64 << 10;

/// A build for fitting records features as they are scored, and must do so in the same order each time.
fn is_shared(bytes: usize) -> bool {
    bytes >= FEWEST_BYTES && !cfg!(feature = "fitting")
}

/// `bytes` is the size of the text that all the parts are about.
pub fn for_each<T>(bytes: usize, parts: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
    let cores = || thread::available_parallelism().map_or(1, NonZeroUsize::get).min(MOST_THREADS);
    let threads = if is_shared(bytes) { cores().min(parts.size_hint().1.unwrap_or(usize::MAX)) } else { 1 };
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

/// A result for each part, in order.
pub fn map<T: Sync, R: Send>(bytes: usize, parts: &[T], work: impl Fn(usize, &T) -> R + Sync) -> Vec<R> {
    let mut results = Vec::from_iter(parts.iter().map(|_| None));
    for_each(bytes, results.iter_mut().enumerate(), |(at, result)| *result = Some(work(at, &parts[at])));
    results.into_iter().flatten().collect()
}

/// The results of both, made side by side.
pub fn both<A, B: Send>(bytes: usize, first: impl FnOnce() -> A, second: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let other = is_shared(bytes).then(|| thread::Builder::new().spawn_scoped(scope, &second).ok()).flatten();
        (first(), other.and_then(|other| other.join().ok()).unwrap_or_else(&second))
    })
}
