//! The two doors that `benches/judgement` needs. Only a build with the feature `fitting` has them.

use std::{env, fs, io};

use crate::text::linear::fitting::{RECORD, REPLACED};

/// Runs a command with the weights in the folder `MEMCONDENSE_WEIGHTS`, and writes the features that it scored to the
/// file `MEMCONDENSE_FEATURES`. Either may be unset.
pub fn around<T>(command: impl FnOnce() -> T) -> io::Result<T> {
    if let Some(folder) = env::var_os("MEMCONDENSE_WEIGHTS") {
        let table = |entry: io::Result<fs::DirEntry>| {
            let path = entry?.path();
            Ok((path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), fs::read_to_string(path)?))
        };
        let tables = fs::read_dir(folder)?.map(table).collect::<io::Result<_>>()?;
        REPLACED.get_or_init(|| tables);
    }
    let Some(file) = env::var_os("MEMCONDENSE_FEATURES") else { return Ok(command()) };
    let (record, result) = (RECORD.get_or_init(Default::default), command());
    fs::write(file, record.lock().map_err(|_| io::Error::other("a thread failed while it scored"))?.as_bytes())?;
    Ok(result)
}
