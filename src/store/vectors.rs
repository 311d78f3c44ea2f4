//! The vectors that one model has given for one memory's passages. A cache: it holds no words, and may go at any time.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior, params};

use super::index::{Folder, Trouble, packed, unpacked};
use crate::search::Vector;

/// Part of each file's name. Raise it for a change to the table, or to what a piece's key stands for.
const FORMAT: u32 = 1;
/// The key of the model's answer to a fixed text.
const MARK: u64 = 0;
/// One model's answers to one text differ a little with the machine and the batch. Two models' have nothing in common.
const SAME_MODEL: f32 = 0.9;

/// Nothing is synced: each record has a checksum, and a file that is damaged is made again.
const SCHEMA: &str = "
    PRAGMA synchronous = OFF;
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS vectors (key INTEGER PRIMARY KEY, record BLOB NOT NULL);";

pub struct Vectors<'a> {
    folder: &'a Folder,
    name: PathBuf,
    db: Connection,
}

impl<'a> Vectors<'a> {
    /// Text that is read after this is safe to add: if `forget` comes between, it removes the file.
    pub fn open(folder: &'a Folder, memory: &Path, model: u64, lock_wait: Duration) -> Result<Self, Trouble> {
        let name = name_of(memory, model);
        let connect = || {
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            let db = Connection::open_with_flags(folder.private_file(&name, &memory.metadata()?)?, flags)?;
            db.busy_timeout(lock_wait)?;
            db.execute_batch(SCHEMA)?;
            Ok(db)
        };
        let db = match connect() {
            Err(Trouble::Wrong) => {
                folder.discard(&name);
                connect()
            }
            connected => connected,
        }?;
        Ok(Self { folder, name, db })
    }

    pub fn exist(folder: &Folder, memory: &Path, model: u64) -> bool {
        folder.existing(&name_of(memory, model)).is_some()
    }

    /// Whether they are of the model that gives this mark. A server may run another model under the same name.
    pub fn are_marked(&self, mark: &Vector) -> bool {
        let record = self.db.query_row("SELECT record FROM vectors WHERE key = ?1", [MARK as i64], |row| row.get(0));
        let stored = record.ok().and_then(|record: Vec<u8>| vector_in(MARK, &record));
        stored.and_then(|stored| stored.cosine(mark)).is_some_and(|cosine| cosine >= SAME_MODEL)
    }

    /// Removes them all, unless another process has just done the same.
    pub fn begin_with(&self, mark: &Vector) -> Result<(), Trouble> {
        self.change(|| {
            if !self.are_marked(mark) {
                self.db.execute("DELETE FROM vectors", [])?;
                self.insert(MARK, mark)?;
            }
            Ok(())
        })
    }

    /// A record that is damaged is given as `None`.
    pub fn each(&self, mut take: impl FnMut(u64, Option<Vector>)) -> Result<(), Trouble> {
        self.unless_damaged(|| {
            let mut query = self.db.prepare("SELECT key, record FROM vectors WHERE key != ?1")?;
            let mut rows = query.query([MARK as i64])?;
            while let Some(row) = rows.next()? {
                let key = row.get::<_, i64>(0)? as u64;
                take(key, row.get_ref(1)?.as_blob().ok().and_then(|record| vector_in(key, record)));
            }
            Ok(())
        })
    }

    pub fn add(&self, vectors: &[(u64, Vector)]) -> Result<(), Trouble> {
        self.change(|| vectors.iter().try_for_each(|(key, vector)| self.insert(*key, vector)))
    }

    pub fn remove(&self, keys: &[u64]) -> Result<(), Trouble> {
        self.change(|| {
            let mut remove = self.db.prepare("DELETE FROM vectors WHERE key = ?1")?;
            Ok(keys.iter().try_for_each(|&key| remove.execute([key as i64]).map(drop))?)
        })
    }

    fn insert(&self, key: u64, vector: &Vector) -> Result<(), Trouble> {
        let mut insert = self.db.prepare_cached("INSERT OR REPLACE INTO vectors VALUES (?1, ?2)")?;
        Ok(insert.execute(params![key as i64, packed(&(key, vector))?]).map(drop)?)
    }

    fn change(&self, work: impl FnOnce() -> Result<(), Trouble>) -> Result<(), Trouble> {
        self.unless_damaged(|| {
            let change = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
            work()?;
            Ok(change.commit()?)
        })
    }

    fn unless_damaged(&self, work: impl FnOnce() -> Result<(), Trouble>) -> Result<(), Trouble> {
        let result = work();
        if result == Err(Trouble::Wrong) {
            self.folder.discard(&self.name);
        }
        result
    }
}

fn name_of(memory: &Path, model: u64) -> PathBuf {
    memory.join(format!("{FORMAT}-{model}"))
}

fn vector_in(key: u64, record: &[u8]) -> Option<Vector> {
    unpacked::<(u64, Vector)>(record).ok().filter(|(stored, _)| *stored == key).map(|(_, vector)| vector)
}
