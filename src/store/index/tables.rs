//! One archive's index in SQLite. It only grows: after any change but an append, the archive gets a new one.

use std::io;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior, params};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use crate::search::{Postings, Sought};

/// Reading the archive is quicker than a longer wait.
const LOCK_WAIT: Duration = Duration::from_millis(150);
/// A key is common in a part if it stands there more than once, and more than once in so many rows.
const COMMON_IN: usize = 64;

/// `keys` holds which rows have each key, but neither their text nor the order of their words. It gives them one at a
/// time, which is slow for many. So a part's common keys are in `common` instead, each with the gaps between its rows.
const SCHEMA: &str = "
    PRAGMA auto_vacuum = FULL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS parts (start INTEGER PRIMARY KEY, record BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS groups (first_row INTEGER PRIMARY KEY, record BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS common (key TEXT NOT NULL, record BLOB NOT NULL);
    CREATE INDEX IF NOT EXISTS common_keys ON common (key);
    CREATE VIRTUAL TABLE IF NOT EXISTS keys USING fts5(key, content='', detail=none, columnsize=0, tokenize=ascii);
    CREATE VIRTUAL TABLE IF NOT EXISTS instances USING fts5vocab(keys, instance);";

/// Why an index cannot be used.
#[derive(Debug, PartialEq, Eq)]
pub enum Trouble {
    /// It is damaged, or was made of other text or by another version.
    Wrong,
    /// It is locked, read-only or on a full disk, so a new one would do no better.
    Hindered,
}

impl From<rusqlite::Error> for Trouble {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::*;
        match error.sqlite_error_code() {
            Some(DatabaseBusy | DatabaseLocked | DiskFull | ReadOnly | CannotOpen | SystemIoFailure) => Self::Hindered,
            _ => Self::Wrong,
        }
    }
}

impl From<io::Error> for Trouble {
    fn from(_: io::Error) -> Self {
        Self::Hindered
    }
}

/// With a checksum, since SQLite notices damage to its own structure alone.
pub fn packed(value: &impl Serialize) -> Result<Vec<u8>, Trouble> {
    let mut bytes = postcard::to_extend(value, Vec::new()).map_err(|_| Trouble::Wrong)?;
    bytes.extend(checksum(&bytes));
    Ok(bytes)
}

pub fn unpacked<T: DeserializeOwned>(record: &[u8]) -> Result<T, Trouble> {
    let checked = record.split_last_chunk().filter(|&(bytes, &sum)| checksum(bytes) == sum);
    checked.and_then(|(bytes, _)| postcard::from_bytes(bytes).ok()).ok_or(Trouble::Wrong)
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    (xxh3_64(bytes) as u32).to_le_bytes()
}

pub struct Tables(Connection);

impl Tables {
    /// `version` is not zero.
    pub fn open(path: &Path, version: i32) -> Result<Self, Trouble> {
        let db =
            Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        db.busy_timeout(LOCK_WAIT)?;
        db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY")?;
        match db.pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0))? {
            0 => db.execute_batch(&format!("{SCHEMA} PRAGMA user_version = {version}; COMMIT"))?,
            found if found != version => return Err(Trouble::Wrong),
            _ => {}
        }
        Ok(Self(db))
    }

    pub fn parts<T: DeserializeOwned>(&self) -> Result<Vec<T>, Trouble> {
        let mut query = self.0.prepare("SELECT record FROM parts ORDER BY start")?;
        query.query_map([], |row| row.get::<_, Vec<u8>>(0))?.map(|record| unpacked(&record?)).collect()
    }

    /// Adds the part that begins at byte `start`, all or nothing. Each group is its record and its rows' keys.
    pub fn add(
        &self,
        start: usize,
        part: &impl Serialize,
        mut row: u32,
        groups: &[(Vec<u8>, Vec<String>)],
    ) -> Result<(), Trouble> {
        let change = Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate)?;
        if change.execute("INSERT OR IGNORE INTO parts VALUES (?1, ?2)", params![start as i64, packed(part)?])? == 0 {
            // Another process has got there first.
            return Err(Trouble::Hindered);
        }
        let common = common_keys(row, groups);
        let mut add_common = self.0.prepare("INSERT INTO common VALUES (?1, ?2)")?;
        for (key, rows) in &common {
            let gaps = Vec::from_iter(rows.iter().scan(0, |last, &row| Some(row - std::mem::replace(last, row))));
            add_common.execute(params![key, packed(&gaps)?])?;
        }
        let mut add_group = self.0.prepare("INSERT INTO groups VALUES (?1, ?2)")?;
        let mut add_row = self.0.prepare("INSERT INTO keys (rowid, key) VALUES (?1, ?2)")?;
        for (record, rows) in groups {
            add_group.execute(params![row, record])?;
            for keys in rows {
                let rare = Vec::from_iter(keys.split_terminator(' ').filter(|key| !common.contains_key(key)));
                add_row.execute(params![row, rare.join(" ")])?;
                row += 1;
            }
        }
        Ok(change.commit()?)
    }

    /// Each key is then looked up in one place, and not in one for each part.
    pub fn merge(&self) -> Result<(), Trouble> {
        Ok(self.0.execute_batch("INSERT INTO keys (keys) VALUES ('optimize')")?)
    }

    /// While this lasts, no read takes a lock of its own.
    pub fn reading(&self) -> Result<Transaction<'_>, Trouble> {
        Ok(self.0.unchecked_transaction()?)
    }

    pub fn postings(&self, sought: &Sought) -> Result<Postings, Trouble> {
        let (same, mut related) = (self.rows_with_any(&sought.same)?, self.rows_with_any(&sought.related)?);
        let mut longer = self.0.prepare_cached("SELECT doc FROM instances WHERE term >= ?1 AND term <= ?2")?;
        for opening in &sought.openings {
            let (first, last) = (format!("{opening}a"), format!("{opening}{}", char::MAX));
            for row in longer.query_map([&first, &last], |row| row.get(0))? {
                related.push(row?);
            }
            self.add_common_rows(&first, &last, &mut related)?;
        }
        Ok(Postings { same, related })
    }

    fn rows_with_any(&self, keys: &[String]) -> Result<Vec<u32>, Trouble> {
        let any = format!("\"{}\"", keys.join("\" OR \""));
        let mut rare = self.0.prepare_cached("SELECT rowid FROM keys WHERE keys MATCH ?1")?;
        let mut rows = rare.query_map([any], |row| row.get(0))?.collect::<rusqlite::Result<Vec<u32>>>()?;
        keys.iter().try_for_each(|key| self.add_common_rows(key, key, &mut rows))?;
        Ok(rows)
    }

    /// Those of the keys from `first` to `last`.
    fn add_common_rows(&self, first: &str, last: &str, rows: &mut Vec<u32>) -> Result<(), Trouble> {
        let mut query = self.0.prepare_cached("SELECT record FROM common WHERE key BETWEEN ?1 AND ?2")?;
        for record in query.query_map([first, last], |row| row.get::<_, Vec<u8>>(0))? {
            let mut row = 0_u32;
            rows.extend(unpacked::<Vec<u32>>(&record?)?.into_iter().map(|gap| {
                row = row.saturating_add(gap);
                row
            }));
        }
        Ok(())
    }

    pub fn group<T: DeserializeOwned>(&self, first_row: u32) -> Result<T, Trouble> {
        let mut query = self.0.prepare_cached("SELECT record FROM groups WHERE first_row = ?1")?;
        unpacked(&query.query_row([first_row], |row| row.get::<_, Vec<u8>>(0))?)
    }
}

/// Each with its rows, in order.
fn common_keys(first_row: u32, groups: &[(Vec<u8>, Vec<String>)]) -> FxHashMap<&str, Vec<u32>> {
    let (mut by_key, mut count) = (FxHashMap::<&str, Vec<u32>>::default(), 0_usize);
    for (row, keys) in (first_row..).zip(groups.iter().flat_map(|(_, rows)| rows)) {
        keys.split_terminator(' ').for_each(|key| by_key.entry(key).or_default().push(row));
        count += 1;
    }
    by_key.retain(|_, rows| rows.len() > (count / COMMON_IN).max(1));
    by_key
}
