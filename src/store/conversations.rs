//! The marks of the notes that each conversation has been given: one private file each, of hexadecimal lines.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::disk::{make_private_folder, open_lock};
use super::read;
use crate::config::rules::folder_of;

const MOST_CONVERSATIONS: usize = 300;
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);
/// Far more notes than a model's window holds.
const MOST_MARKS: usize = 8192;
const LINE_BYTES: usize = 17;

pub struct Conversation(PathBuf);

/// Holds a lock, so that a hook that is installed twice does not give a note twice.
pub struct Given {
    file: File,
    /// Oldest first.
    pub marks: Vec<u64>,
}

impl Conversation {
    pub fn named(state_folder: &Path, name: &str) -> Self {
        Self(state_folder.join(format!("conversations/{:032x}", xxhash_rust::xxh3::xxh3_128(name.as_bytes()))))
    }

    pub fn forget(&self) {
        let _ = fs::remove_file(&self.0);
    }

    pub fn open(&self) -> io::Result<Given> {
        if !self.0.exists() {
            make_private_folder(folder_of(&self.0))?;
            make_room(folder_of(&self.0))?;
        }
        let file = open_lock(&self.0)?;
        file.lock()?;
        let stored = read::read(&self.0, MOST_MARKS * LINE_BYTES).unwrap_or_default();
        let marks = String::from_utf8_lossy(&stored).lines().flat_map(|line| u64::from_str_radix(line, 16)).collect();
        Ok(Given { file, marks })
    }
}

impl Given {
    pub fn add(mut self, marks: &[u64]) -> io::Result<()> {
        self.marks.extend(marks);
        let newest = &self.marks[self.marks.len().saturating_sub(MOST_MARKS)..];
        self.file.set_len(0)?;
        self.file.write_all(String::from_iter(newest.iter().map(|mark| format!("{mark:016x}\n"))).as_bytes())
    }
}

/// For one more conversation.
fn make_room(folder: &Path) -> io::Result<()> {
    let with_age = |entry: fs::DirEntry| {
        Some((entry.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default(), entry.path()))
    };
    let mut files: Vec<(Duration, PathBuf)> = folder.read_dir()?.flatten().filter_map(with_age).collect();
    files.sort();
    let kept = files.partition_point(|(age, _)| *age < LIFETIME).min(MOST_CONVERSATIONS - 1);
    files[kept..].iter().for_each(|(_, file)| drop(fs::remove_file(file)));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_marks_of_the_newest_conversations_are_kept() {
        let state = tempfile::tempdir().unwrap();
        let open = |number: usize| Conversation::named(state.path(), &number.to_string()).open().unwrap();
        let count = || state.path().join("conversations").read_dir().unwrap().count();
        open(0).file.set_modified(std::time::SystemTime::now() - LIFETIME).unwrap();
        open(1).add(&Vec::from_iter(0..MOST_MARKS as u64)).unwrap();
        open(1).add(&[u64::MAX]).unwrap();
        assert_eq!(open(1).marks, Vec::from_iter((1..MOST_MARKS as u64).chain([u64::MAX])));
        assert_eq!(count(), 1);
        (2..MOST_CONVERSATIONS + 9).for_each(|number| drop(open(number)));
        assert_eq!(count(), MOST_CONVERSATIONS);
    }
}
