//! The text of a settings file, ours or a host's.

use std::io::{self, Read};
use std::path::Path;

use crate::text::decode::{NotText, decode, without_mark};

pub fn read(path: &Path, most_bytes: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(most_bytes + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > most_bytes {
        return Err(io::Error::other(format!("it is over {} MiB, too large for settings", most_bytes >> 20)));
    }
    if let Err(wide @ (NotText::Wide(_) | NotText::Nul(_))) = decode(&bytes) {
        return Err(io::Error::other(wide));
    }
    let text = String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8; save it as UTF-8"))?;
    Ok(without_mark(&text).to_owned())
}
