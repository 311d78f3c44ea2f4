use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config as Cases, RngSeed};

use super::*;
use crate::config::Config;
use crate::config::folders::Folders;

const WORDS: &str = "the relay relays restarted mentor mentorship bought buying car rowCount row_count 1,200 1.25 Košice \
    die Häuser sind nicht alt und ёлки 東京タワー we I yesterday not cache caches? é \u{1a}";
const OPENINGS: [&str; 14] = [
    "- ",
    "- ",
    "  - ",
    "\n",
    "Ann: ",
    "Bob: ",
    "- 2026-03-09 ",
    "## 2026-03-01 ",
    "## 2025-07-04 ",
    "### ",
    "```",
    "§\n",
    "<!-- memcondense:moved 2026-04-01T00:00:00Z -->\n",
    "<!-- memcondense:dropped-from-summary 2026-04-01T00:00:00Z -->\n",
];
const CLOSING: &str = "<!-- memcondense:moved 2026-04-02T00:00:00Z -->\n";

#[derive(Clone, Debug)]
enum Change {
    Append(String),
    Pass(String),
    /// In place, and the size stays.
    Overwrite(prop::sample::Index),
    Truncate(prop::sample::Index),
    Replace(String),
    CutIndexShort(prop::sample::Index),
}

fn words() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(Vec::from_iter(WORDS.split(' '))), 1..7)
        .prop_map(|words| words.join(" "))
}

fn text() -> impl Strategy<Value = String> {
    let line =
        (prop::sample::select(&OPENINGS[..]), words()).prop_map(|(opening, words)| format!("{opening}{words}\n"));
    prop::collection::vec(line, 1..25).prop_map(|lines| lines.concat())
}

fn change() -> impl Strategy<Value = Change> {
    prop_oneof![
        text().prop_map(Change::Append),
        text().prop_map(Change::Pass),
        text().prop_map(Change::Pass),
        any::<prop::sample::Index>().prop_map(Change::Overwrite),
        any::<prop::sample::Index>().prop_map(Change::Truncate),
        text().prop_map(Change::Replace),
        any::<prop::sample::Index>().prop_map(Change::CutIndexShort),
    ]
}

struct Disk {
    folder: Folder,
    archive: PathBuf,
    _root: tempfile::TempDir,
}

impl Disk {
    fn with(text: &str) -> Self {
        let root = tempfile::tempdir().unwrap();
        let home = Some(root.path().to_owned());
        let folders = Folders { state_home: home.clone(), cache_home: home, ..Folders::default() };
        let folder = Folder::of(&Config::parse("", None, folders).unwrap()).unwrap();
        let archive = root.path().join("memory.archive.md");
        fs::write(&archive, [text, CLOSING].concat()).unwrap();
        Self { folder, archive, _root: root }
    }

    fn apply(&self, change: Change) {
        let mut bytes = fs::read(&self.archive).unwrap();
        let (size, index) = (bytes.len(), self.folder.existing(&self.archive));
        match change {
            Change::Append(text) => bytes.extend(text.bytes()),
            Change::Pass(text) => bytes.extend([&text, CLOSING].concat().bytes()),
            Change::Overwrite(at) => {
                bytes[at.index(size)..].iter_mut().zip(b" car ").for_each(|(old, new)| *old = *new)
            }
            Change::Truncate(at) => bytes.truncate(at.index(size) + 1),
            Change::Replace(text) => {
                fs::remove_file(&self.archive).unwrap();
                bytes.splice(..0, text.bytes());
            }
            Change::CutIndexShort(at) => index.into_iter().for_each(|index| {
                let index = File::options().write(true).open(index).unwrap();
                index.set_len(at.index(index.metadata().unwrap().len() as usize + 1) as u64 & !4095).unwrap();
            }),
        }
        fs::write(&self.archive, bytes).unwrap();
    }

    /// Each result but for its score, and the scores.
    fn search(&self, query: &str, folder: Option<&Folder>) -> (Vec<String>, Vec<f32>) {
        let Some(mut search) = Search::new(query, 500) else { return Default::default() };
        let archive = Indexed { folder, path: &self.archive, file: &File::open(&self.archive).unwrap() };
        archive.search(&mut search, 0, Instant::now() + Duration::from_secs(600)).unwrap();
        let mut found = search.finish();
        found.sort_by_key(|found| found.line);
        let described = |found: crate::search::Found| {
            (format!("{:?}", (found.line, found.id, found.text, found.heading, found.date)), found.score)
        };
        found.into_iter().map(described).unzip()
    }
}

proptest! {
    #![proptest_config(Cases { cases: 48, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Cases::default() })]

    #[test]
    fn an_index_finds_what_reading_does_whatever_becomes_of_the_archive(
        first in text(),
        steps in prop::collection::vec((change(), words(), any::<bool>()), 1..7),
    ) {
        let disk = Disk::with(&first);
        disk.search("relay", Some(&disk.folder));
        prop_assert!(disk.folder.existing(&disk.archive).is_some());
        for (change, words, names_a_time) in steps {
            disk.apply(change);
            let query = if names_a_time { format!("When did {words} in March 2026?") } else { words };
            let (read, indexed) = (disk.search(&query, None), disk.search(&query, Some(&disk.folder)));
            prop_assert_eq!(&read.0, &indexed.0);
            let is_near = |(read, indexed): (&f32, &f32)| (read - indexed).abs() <= read * 0.001;
            prop_assert!(read.1.iter().zip(&indexed.1).all(is_near), "{query}: {:?} {:?}", read.1, indexed.1);
        }
    }
}

#[test]
fn an_append_leaves_the_parts_that_there_are_and_another_version_does_not() {
    let disk = Disk::with("## 2026-03-01 Relay\n- It hangs.\n");
    let parts = || {
        let archive = File::open(&disk.archive).unwrap();
        let indexed = Indexed { folder: Some(&disk.folder), path: &disk.archive, file: &archive };
        Vec::from_iter(indexed.current(Instant::now()).unwrap().parts.iter().map(|part| part.rows.count()))
    };
    assert_eq!(parts(), [2]);
    disk.apply(Change::Pass("- One.\n- Two.\n".to_owned()));
    assert_eq!(parts(), [2, 3]);
    let db = rusqlite::Connection::open(disk.folder.existing(&disk.archive).unwrap()).unwrap();
    db.pragma_update(None, "user_version", version::current() ^ 2).unwrap();
    assert_eq!(parts(), [5]);
}
